//! A group of tasks that is asked to stop, and can then be waited for.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Clone, Default)]
pub struct Tasks {
    stop: CancellationToken,
    tracker: TaskTracker,
}

impl Tasks {
    /// A task that winds down by itself.
    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.tracker.spawn_local(task);
    }

    /// A task that is dropped at the stop.
    pub fn spawn_until_stop(&self, task: impl Future<Output = ()> + 'static) {
        let task = self.stop.clone().run_until_cancelled_owned(task);
        self.tracker.spawn_local(task);
    }

    pub fn stop(&self) {
        self.stop.cancel();
        self.tracker.close();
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

/// An accept fails when descriptors run out, and would fail again at once.
pub async fn outwait_failed_accept(error: &io::Error) {
    tracing::warn!(%error, "a connection could not be accepted");
    tokio::time::sleep(Duration::from_millis(250)).await;
}
