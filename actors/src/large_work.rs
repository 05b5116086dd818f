//! Work on large values, which would hold up every other call if it ran on the actors' thread.
//!
//! It runs on another thread, one piece at a time. So it takes one core from the game at most, and
//! few values are in their parsed form at once.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::sync::Semaphore;
use tokio::task::{JoinError, spawn_blocking};
use xivmcp_messages::json_text;

/// Up to this much JSON is parsed, checked or written in about a millisecond.
pub const LARGE_BYTES: usize = 32 * 1024;
/// Work that took this long may have used many MiB.
const MUCH_WORK: Duration = Duration::from_millis(5);

/// The program's way to give freed memory back to the system, if its allocator needs telling.
pub static RELEASE_MEMORY: OnceLock<fn()> = OnceLock::new();

thread_local! {
    /// One for each thread that runs actors, so that hosts in one process do not wait for each other.
    static TURN: Arc<Semaphore> = Arc::new(Semaphore::new(1));
}

pub fn is_large(value: &impl Serialize) -> bool {
    json_text::is_longer_than(value, LARGE_BYTES)
}

/// Does small work in place. A panic is the caller's either way.
pub async fn run_if<T: Send + 'static>(
    is_large: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if !is_large {
        return work();
    }
    outcome_of(spawn(true, work)).await
}

/// On another thread, and beside the large work of others. The caller bounds how much that is.
pub async fn run_at_once<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    outcome_of(spawn(false, work)).await
}

async fn outcome_of<T>(task: impl Future<Output = Result<T, JoinError>>) -> T {
    match task.await.map_err(JoinError::try_into_panic) {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is ending, and drops the caller too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// For work that can take long however small its values are. Small work waits for no other.
pub async fn spawn<T: Send + 'static>(
    is_large: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    let turn = match is_large {
        true => TURN.with(Arc::clone).acquire_owned().await.ok(),
        false => None,
    };
    let task = spawn_blocking(move || {
        let _held_until_done = turn;
        let (began, outcome) = (Instant::now(), work());
        // The next piece may go to another thread, which could not use what this one has freed.
        if let Some(release) = RELEASE_MEMORY.get().filter(|_| began.elapsed() >= MUCH_WORK) {
            release();
        }
        outcome
    });
    task.await
}

/// Keeps all large work waiting for as long as it is held.
#[cfg(test)]
pub(crate) fn hold_turn() -> Option<tokio::sync::OwnedSemaphorePermit> {
    TURN.with(Arc::clone).try_acquire_owned().ok()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn large_work_waits_its_turn_on_another_thread_and_small_work_does_not() {
        let here = thread::current().id();
        let (release, released) = mpsc::channel::<()>();
        let mut first = run_if(true, move || released.recv().ok()).boxed();
        assert!((&mut first).now_or_never().is_none());
        // Its turn outlasts a caller that gives up.
        drop(first);
        assert_eq!(TURN.with(|turn| turn.available_permits()), 0);

        assert_eq!(run_if(false, || thread::current().id()).await, here);
        assert_ne!(spawn(false, || thread::current().id()).await.unwrap(), here);
        drop(release);
        assert_ne!(run_if(true, || thread::current().id()).await, here);
    }
}
