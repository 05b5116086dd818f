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
use crate::environment::Environment;
use crate::storage::stored_files::RestoreFiles;
use crate::storage::unsaved::Store;
use crate::storage::write_behind::{BRIEF_WAIT, Pending, Waiter, WriteBehind, WriteError, Writer};
use crate::storage::{self, StoredFiles};

/// A plugin registers its tools one by one, and nobody waits for that to be stored.
const GATHER_FOR: Duration = Duration::from_millis(200);

pub(super) struct Saver {
    /// The files whose decisions have changed since they were last queued.
    pub dirty: BTreeSet<Key>,
    folder: PathBuf,
    queue: Arc<WriteBehind<DecisionFiles>>,
    save_is_planned: bool,
}

impl Saver {
    pub fn new(folder: PathBuf, tasks: TaskTracker, env: &Environment) -> Self {
        let writer = DecisionFiles { folder: folder.clone(), files: env.files.clone() };
        let queue = WriteBehind::new(writer, Writes::new(), env.disk(tasks, Store::Decisions));
        Self { dirty: BTreeSet::new(), folder, queue, save_is_planned: false }
    }

    /// Resolves once the write under way has ended, or is slow.
    pub fn written(&self) -> impl Future<Output = Result<(), Refusal>> + use<> {
        self.queue.stored_within(BRIEF_WAIT)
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

impl Handler<RestoreFiles> for Gate {
    type Result = ();

    fn handle(&mut self, RestoreFiles(paths): RestoreFiles, ctx: &mut Context<Self>) {
        let Saver { dirty, folder, .. } = &mut self.saver;
        dirty.extend(paths.iter().filter_map(|path| Key::of(folder, path)));
        self.save_now(ctx);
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
    files: StoredFiles,
    folder: PathBuf,
}

impl Writer for DecisionFiles {
    type Pending = Writes;

    fn write(&mut self, writes: &mut Writes, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        store::save(&self.folder, writes.values(), &self.files).map_err(|error| {
            let refusal = refusal!(
                "Decisions cannot be stored: {error}. A no holds all the same, and xivmcp keeps trying to store it. The player can {}.",
                storage::remedy(&error)
            );
            WriteError { warning: refusal.to_string(), refusal }
        })
    }
}
