//! Takes changed decisions to the disk, through the write-behind queue.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use actix::prelude::*;
use tokio_util::task::TaskTracker;
use xivmcp_messages::{Refusal, refusal};

use super::Gate;
use super::store::{self, Key, Write};
use crate::storage::write_behind::{Disk, Pending, Waiter, WriteBehind, WriteError, Writer};
use crate::warnings::Warnings;

/// A plugin registers its tools one by one, and nobody waits for that to be stored.
const GATHER_FOR: Duration = Duration::from_millis(200);

pub(super) struct Saver {
    /// The files whose decisions have changed since they were last queued.
    pub dirty: BTreeSet<Key>,
    queue: Arc<WriteBehind<DecisionFiles>>,
    save_is_planned: bool,
}

impl Saver {
    pub fn new(folder: PathBuf, tasks: TaskTracker, warnings: Warnings) -> Self {
        let disk = Disk::new(tasks, warnings, "decisions");
        let queue = WriteBehind::new(DecisionFiles { folder }, Writes::new(), disk);
        Self { dirty: BTreeSet::new(), queue, save_is_planned: false }
    }
}

impl Gate {
    /// Resolves once every change so far is on the disk, or could not be put there.
    pub(super) fn stored(
        &mut self,
        ctx: &mut Context<Self>,
    ) -> impl Future<Output = Result<(), Refusal>> + use<> {
        self.save_now(ctx);
        self.saver.queue.stored()
    }

    pub(super) fn save_soon(&mut self, ctx: &mut Context<Self>) {
        if !self.saver.dirty.is_empty() && !mem::replace(&mut self.saver.save_is_planned, true) {
            ctx.run_later(GATHER_FOR, |gate, ctx| {
                gate.saver.save_is_planned = false;
                gate.save_now(ctx);
            });
        }
    }

    pub(super) fn save_now(&mut self, ctx: &mut Context<Self>) {
        if self.saver.dirty.is_empty() {
            return;
        }
        let dirty = mem::take(&mut self.saver.dirty).into_iter();
        let mut writes = dirty.map(|key| (key.clone(), self.machines.to_write(&key))).collect();
        // All at once, so that a running task never takes some of them without the others.
        self.saver.queue.pending(|pending| pending.append(&mut writes));
        self.saver.queue.flush(ctx);
    }
}

/// The newest content of each changed file.
type Writes = BTreeMap<Key, Write>;

impl Pending for Writes {
    type Batch = Self;

    fn take(&mut self) -> Option<Self> {
        (!self.is_empty()).then(|| mem::take(self))
    }

    fn put_back(&mut self, batch: Self) {
        let mut newer = mem::replace(self, batch);
        self.append(&mut newer);
    }
}

struct DecisionFiles {
    folder: PathBuf,
}

impl Writer for DecisionFiles {
    type Pending = Writes;

    fn write(&mut self, writes: &mut Writes, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        store::save(&self.folder, writes.values()).map_err(|error| {
            let refusal = refusal!(
                "Decisions cannot be stored ({}). They hold until xivmcp stops, and it keeps trying. Free some disk space, or make the data folder writable.",
                error.kind()
            );
            WriteError { warning: refusal.to_string(), refusal }
        })
    }
}
