//! A group of tasks that is asked to stop, and can then be waited for.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Clone, Default)]
pub struct TaskGroup {
    stop: CancellationToken,
    tracker: TaskTracker,
}

impl TaskGroup {
    /// Starts a task that ends by itself.
    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.tracker.spawn_local(task);
    }

    /// Starts a task that is dropped at the stop.
    pub fn spawn_until_stop(&self, task: impl Future<Output = ()> + 'static) {
        let task = self.stop.clone().run_until_cancelled_owned(task);
        self.tracker.spawn_local(task);
    }

    pub fn stop(&self) {
        self.stop.cancel();
        self.tracker.close();
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Resolves once the group is asked to stop.
    pub async fn stopping(&self) {
        self.stop.cancelled().await;
    }

    /// Waits for the tasks to end after the stop, but no longer than `deadline`.
    pub async fn ended(&self, deadline: Duration) {
        if tokio::time::timeout(deadline, self.tracker.wait()).await.is_err() {
            tracing::debug!(tasks = self.tracker.len(), "not waiting for what is still running");
        }
    }
}

/// Accepts the next connection. It pauses after a failure, since descriptors may have run out.
pub async fn accept_with_retries<T>(accept: impl AsyncFn() -> io::Result<T>) -> T {
    loop {
        match accept().await {
            Ok(connection) => return connection,
            Err(error) => tracing::warn!(%error, "a connection could not be accepted"),
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}
