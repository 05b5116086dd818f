//! The write-behind queue, which takes an actor's changes to the disk without blocking the actor.
//!
//! One blocking task at a time writes whatever has gathered, answers those who wait for it, and
//! goes on until nothing is left. After a failure the changes are kept and tried again, and a
//! warning is shown meanwhile.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use actix::prelude::*;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::TaskTracker;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::audit_writer::Durability;
use xivmcp_messages::limits::DISK_ANSWER;

use super::lock;
use super::unsaved::{Store, Unsaved};
use crate::warnings::Warnings;

const RETRY_AFTER: Duration = Duration::from_secs(1);
/// How long the player's view and Stop everything wait for a write, before they go on without it.
pub const BRIEF_WAIT: Duration = Duration::from_millis(750);

/// Changes that are not yet written. The actor shares them with the blocking task, so no I/O.
pub trait Pending: Send + 'static {
    type Batch: Send;

    /// Removes every change, if there is one.
    fn take(&mut self) -> Option<Self::Batch>;

    /// Takes back a batch that could not be written. It is older than the other changes.
    fn put_back(&mut self, batch: Self::Batch);
}

/// Writes batches, on the blocking task.
pub trait Writer: Send + 'static {
    type Pending: Pending;

    /// After an error, `batch` holds what is still to be written. The queue answers the `waiters`
    /// when this returns, so a writer takes out only those that it can answer sooner.
    fn write(
        &mut self,
        batch: &mut Batch<Self>,
        waiters: &mut Vec<Waiter>,
    ) -> Result<(), WriteError>;
}

type Batch<W> = <<W as Writer>::Pending as Pending>::Batch;

pub struct WriteError {
    /// For those who wait.
    pub refusal: Refusal,
    /// For the player.
    pub warning: String,
}

/// Somebody who waits for every earlier change.
pub struct Waiter {
    pub durability: Durability,
    pub reply: oneshot::Sender<Result<(), Refusal>>,
}

pub fn answer(waiters: impl IntoIterator<Item = Waiter>, outcome: &Result<(), Refusal>) {
    for waiter in waiters {
        waiter.reply.send(outcome.clone()).ok();
    }
}

/// What the queues of one actor share: the tracker of their tasks, and one warning.
#[derive(Clone)]
pub struct Disk {
    pub tasks: TaskTracker,
    warnings: Warnings,
    unsaved: Unsaved,
    store: Store,
    failing_queues: Arc<AtomicUsize>,
}

impl Disk {
    pub fn new(tasks: TaskTracker, warnings: Warnings, unsaved: Unsaved, store: Store) -> Self {
        Self { tasks, warnings, unsaved, store, failing_queues: Arc::default() }
    }
}

/// Why a queue's last write failed. The warning is shown until the last of these is dropped.
struct Failure {
    refusal: Refusal,
    disk: Disk,
}

impl Failure {
    fn new(error: WriteError, disk: &Disk) -> Self {
        disk.failing_queues.fetch_add(1, Ordering::Relaxed);
        disk.warnings.warn(disk.store.name(), error.warning);
        Self { refusal: error.refusal, disk: disk.clone() }
    }
}

impl Drop for Failure {
    fn drop(&mut self) {
        if self.disk.failing_queues.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.disk.warnings.clear(self.disk.store.name());
        }
    }
}

pub struct WriteBehind<W: Writer> {
    /// The actor takes this lock too, so it is never kept during I/O.
    state: Mutex<State<W::Pending>>,
    /// Locked by the blocking task alone.
    writer: Mutex<W>,
    disk: Disk,
}

struct State<P> {
    pending: P,
    waiters: Vec<Waiter>,
    /// A blocking task is at work, and looks for more changes before it ends.
    writing: bool,
    /// When the newest write began.
    began: Instant,
    failure: Option<Failure>,
    /// [`Unsaved`] counts this queue as failing. Unlike the warning, that outlasts the queue.
    is_unsaved: bool,
    retry_is_planned: bool,
}

impl<P> State<P> {
    fn last_outcome(&self) -> Result<(), Refusal> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(failure.refusal.clone()))
    }
}

/// What a blocking task leaves behind when a write fails.
struct FailedWrite<W: Writer> {
    batch: Batch<W>,
    waiters: Vec<Waiter>,
    error: WriteError,
}

impl<W: Writer> WriteBehind<W> {
    pub fn new(writer: W, pending: W::Pending, disk: Disk) -> Arc<Self> {
        let state = State {
            pending,
            waiters: Vec::new(),
            writing: false,
            began: Instant::now(),
            failure: None,
            is_unsaved: false,
            retry_is_planned: false,
        };
        Arc::new(Self { state: Mutex::new(state), writer: Mutex::new(writer), disk })
    }

    /// Reads the pending changes, or adds to them. What is added needs a [`flush`](Self::flush).
    pub fn pending<T>(&self, access: impl FnOnce(&mut W::Pending) -> T) -> T {
        access(&mut lock(&self.state).pending)
    }

    /// Starts writing the pending changes, unless a task is at it already.
    pub fn flush<A: Actor<Context = Context<A>>>(self: &Arc<Self>, ctx: &mut Context<A>) {
        self.flush_then(ctx, |_, _, _| {});
    }

    /// Like [`flush`](Self::flush). Whenever the writing stops, also after a retry, `report` is
    /// told how it went. It learns of a failure before any waiter does.
    pub fn flush_then<A: Actor<Context = Context<A>>>(
        self: &Arc<Self>,
        ctx: &mut Context<A>,
        report: impl Fn(&mut A, Result<(), Refusal>, &mut Context<A>) + 'static,
    ) {
        let mut state = lock(&self.state);
        if mem::replace(&mut state.writing, true) {
            return;
        }
        state.began = Instant::now();
        drop(state);
        let (queue, writing) = (Arc::clone(self), self.disk.unsaved.writing(self.disk.store));
        let task = self.disk.tasks.spawn_blocking(move || {
            let _writing = writing;
            queue.write_all()
        });
        let queue = Arc::clone(self);
        ctx.spawn(fut::wrap_future(task).map(move |joined, actor: &mut A, ctx| {
            match joined.map_err(|error| error.try_into_panic()) {
                Ok(None) => {}
                Ok(Some(failed)) => queue.keep(failed),
                // The task's panic is the actor's, so that it is rebuilt from the disk.
                Err(Ok(panic)) => std::panic::resume_unwind(panic),
                Err(Err(_runtime_is_ending)) => return,
            }
            let Some(outcome) = queue.outcome_if_idle() else { return };
            report(actor, outcome.clone(), ctx);
            if outcome.is_err() && !mem::replace(&mut lock(&queue.state).retry_is_planned, true) {
                // A queue that its owner has dropped is not tried again.
                let queue = Arc::downgrade(&queue);
                ctx.run_later(RETRY_AFTER, move |_, ctx| {
                    let Some(queue) = queue.upgrade() else { return };
                    lock(&queue.state).retry_is_planned = false;
                    queue.flush_then(ctx, report);
                });
            }
        }));
    }

    /// Writes on this thread, before the actor has started. After a failure it needs a flush.
    pub fn flush_blocking(&self) {
        if let Some(failed) = self.write_all() {
            self.keep(failed);
        }
    }

    /// Answers `waiter` once all that was flushed so far is stored, or cannot be.
    pub fn wait(&self, waiter: Waiter) {
        let mut state = lock(&self.state);
        if state.writing {
            // Those who gave up on a disk that hangs would pile up.
            if state.waiters.len() == state.waiters.capacity() {
                state.waiters.retain(|waiter| !waiter.reply.is_closed());
            }
            state.waiters.push(waiter);
        } else {
            answer([waiter], &state.last_outcome());
        }
    }

    /// Resolves once all that was flushed so far is stored, or cannot be.
    pub fn stored(&self) -> impl Future<Output = Result<(), Refusal>> + Send + use<W> {
        self.stored_within(DISK_ANSWER)
    }

    /// The limit counts from the start of the write under way, so a disk that hangs is given up once.
    pub fn stored_within(
        &self,
        limit: Duration,
    ) -> impl Future<Output = Result<(), Refusal>> + Send + use<W> {
        let deadline = lock(&self.state).began + limit;
        let (reply, answered) = oneshot::channel();
        self.wait(Waiter { durability: Durability::Synced, reply });
        async move {
            let answer = timeout_at(deadline, answered).await.map_err(|_| Refusal::DiskHung)?;
            answer.map_err(|_| MailboxError::Closed)?
        }
    }

    /// Says that what could not be written is no longer wanted.
    pub fn abandon(&self) {
        self.set_unsaved(false);
    }

    /// Returns whether that is news.
    fn set_unsaved(&self, is_unsaved: bool) -> bool {
        let Disk { unsaved, store, .. } = &self.disk;
        let was_unsaved = mem::replace(&mut lock(&self.state).is_unsaved, is_unsaved);
        match (was_unsaved, is_unsaved) {
            (false, true) => unsaved.queue_failed(*store),
            (true, false) => unsaved.queue_recovered(*store),
            _ => return false,
        }
        true
    }

    fn outcome_if_idle(&self) -> Option<Result<(), Refusal>> {
        let state = lock(&self.state);
        (!state.writing).then(|| state.last_outcome())
    }

    /// The blocking task: writes until nothing is pending or a write fails.
    fn write_all(&self) -> Option<FailedWrite<W>> {
        let mut writer = lock(&self.writer);
        loop {
            let mut state = lock(&self.state);
            let mut waiters = mem::take(&mut state.waiters);
            let batch = state.pending.take();
            state.writing = batch.is_some();
            state.began = Instant::now();
            drop(state);

            let Some(mut batch) = batch else {
                answer(waiters, &Ok(()));
                return None;
            };
            let outcome = writer.write(&mut batch, &mut waiters);
            if self.set_unsaved(outcome.is_err()) {
                self.disk.unsaved.save();
            }
            if let Err(error) = outcome {
                return Some(FailedWrite { batch, waiters, error });
            }
            lock(&self.state).failure = None;
            answer(waiters, &Ok(()));
        }
    }

    /// Keeps what could not be written, and refuses everyone who waits.
    fn keep(&self, FailedWrite { batch, waiters, error }: FailedWrite<W>) {
        let mut state = lock(&self.state);
        state.pending.put_back(batch);
        state.failure = Some(Failure::new(error, &self.disk));
        state.writing = false;
        let later_waiters = mem::take(&mut state.waiters);
        answer(waiters.into_iter().chain(later_waiters), &state.last_outcome());
    }
}

#[cfg(test)]
mod tests;
