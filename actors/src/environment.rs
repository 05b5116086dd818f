//! What every part of the actors is given. None of it leads to another actor.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use xivmcp_messages::settings::Settings;

use crate::clock::Clock;
use crate::notes::Notes;
use crate::storage::StoredFiles;
use crate::storage::unsaved::{Store, Unsaved};
use crate::storage::write_behind::Disk;
use crate::warnings::{Redraw, Warnings};

#[derive(Clone)]
pub(crate) struct Environment {
    pub data_dir: PathBuf,
    pub files: StoredFiles,
    pub unsaved: Unsaved,
    pub settings: Settings,
    pub clock: Clock,
    pub warnings: Warnings,
    pub notes: Notes,
    pub redraw: Redraw,
    /// Cancelled when the host ends, which ends every actor, call and link at once.
    pub ended: CancellationToken,
}

impl Environment {
    /// For the queues of one store, whose tasks `tasks` counts.
    pub fn disk(&self, tasks: TaskTracker, store: Store) -> Disk {
        Disk::new(tasks, self.warnings.clone(), self.unsaved.clone(), store)
    }

    /// Runs a task until the host ends, at the latest.
    ///
    /// Not in the actors' own queue: with two queues, concurrent calls take each stage together,
    /// which serves a seventh more of them a second.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.until_ended(task));
    }

    pub fn until_ended<F: Future>(&self, task: F) -> impl Future<Output = ()> + use<F> {
        let ended = self.ended.clone();
        async move {
            tokio::select! {
                biased;
                () = ended.cancelled() => {}
                _ = task => {}
            }
        }
    }
}
