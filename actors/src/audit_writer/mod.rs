//! The audit writer: the one actor that appends to `audit.jsonl`.
//!
//! The actor only trims and queues lines. The write-behind queue takes them to the disk and
//! answers the senders. [`read`], [`verify`] and [`parse`] need no running host.

mod chain;
mod end;
mod files;
mod line;
mod log;
mod pending;
pub mod read;
mod recovery;
mod retention;
#[cfg(test)]
mod tests;
pub(crate) mod trim;
pub mod verify;
mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use actix::dev::{MessageResponse, OneshotSender};
use actix::prelude::*;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use xivmcp_messages::actor::audit_writer::{Durability, FlushAudit, ReadAudit, Record};
use xivmcp_messages::audit::AuditPage;
use xivmcp_messages::limits::DISK_ANSWER;
use xivmcp_messages::{Refusal, refusal};

pub(crate) use self::end::check;
pub use self::files::{LIVE as FILE_NAME, was_begun};
use self::line::NewLine;
pub use self::line::parse;
use self::log::AuditLog;
use self::pending::PendingLines;
use self::read::Pager;
use self::retention::SizeLimits;
use self::writer::LineWriter;
use crate::clock::Clock;
use crate::environment::Environment;
use crate::storage::unsaved::{Store, Unsaved};
use crate::storage::write_behind::{BRIEF_WAIT, Disk, Waiter, WriteBehind};
use crate::warnings::Warnings;

/// How long a line that nobody needs synced may stay unsynced.
const SYNC_AFTER: Duration = Duration::from_secs(1);
const READS_AT_ONCE: usize = 2;

pub struct AuditWriter {
    folder: PathBuf,
    queue: Arc<WriteBehind<LineWriter>>,
    pager: Arc<Pager>,
    reads: Arc<Semaphore>,
    sync_is_planned: bool,
}

impl AuditWriter {
    /// Repairs what the last run left, and ends its open intents. Blocks.
    ///
    /// A folder has one writer at a time, so this waits a moment for an earlier one to be dropped.
    pub fn open(
        folder: &Path,
        clock: Clock,
        warnings: Warnings,
        tasks: TaskTracker,
    ) -> io::Result<Self> {
        let disk = Disk::new(tasks, warnings.clone(), Unsaved::default(), Store::AuditLog);
        let log = AuditLog::open(folder, SizeLimits::default(), clock, warnings)?;
        Ok(Self::new(log.unknown_ends(), log, disk))
    }

    /// Like [`open`](Self::open), in a host. After a rebuild open intents stay open, since their
    /// calls still run.
    pub(crate) fn load(env: Environment, tasks: TaskTracker, is_rebuild: bool) -> io::Result<Self> {
        let disk = env.disk(tasks, Store::AuditLog);
        let end = env.data_dir.join(end::FILE_NAME);
        if !env.files.take_deleted(&end).is_empty() {
            log::warn_of_lost_end("deleted", &env.warnings);
        }
        let log = AuditLog::open(&env.data_dir, SizeLimits::default(), env.clock, env.warnings)?;
        let writer = Self::new(if is_rebuild { Vec::new() } else { log.unknown_ends() }, log, disk);
        if end.exists() {
            env.files.list(&end, 0);
        }
        Ok(writer)
    }

    fn new(first_lines: Vec<NewLine>, log: AuditLog, disk: Disk) -> Self {
        let folder = log.folder.clone();
        let pending = PendingLines::new(first_lines, log.clock.clone());
        let queue = WriteBehind::new(LineWriter::new(log), pending, disk);
        // A disk that takes no lines does not stop the start: the host can still read and refuse.
        queue.flush_blocking();
        Self {
            folder,
            queue,
            pager: Arc::default(),
            reads: Arc::new(Semaphore::new(READS_AT_ONCE)),
            sync_is_planned: false,
        }
    }

    /// Starts writing the pending lines, and sees to it that they are synced now or soon.
    fn flush(&mut self, durability: Durability, ctx: &mut Context<Self>) {
        if durability == Durability::Synced {
            self.queue.pending(PendingLines::request_sync);
        }
        self.plan_sync(ctx);
        self.queue.flush(ctx);
    }

    /// Starts syncing the log, and noting its end.
    fn sync(&mut self, ctx: &mut Context<Self>) {
        self.queue.pending(PendingLines::request_kept_end);
        self.queue.flush(ctx);
    }

    fn plan_sync(&mut self, ctx: &mut Context<Self>) {
        if !std::mem::replace(&mut self.sync_is_planned, true) {
            ctx.run_later(SYNC_AFTER, |writer, ctx| {
                writer.sync_is_planned = false;
                writer.sync(ctx);
            });
        }
    }
}

impl Actor for AuditWriter {
    type Context = Context<Self>;

    /// Tries again whatever [`open`](Self::open) could not write.
    fn started(&mut self, ctx: &mut Context<Self>) {
        self.plan_sync(ctx);
    }
}

/// A response that hands the sender's reply channel to the queue, which saves a task for each line.
pub struct WhenStored {
    /// Or why the line was not queued.
    queue: Result<Arc<WriteBehind<LineWriter>>, Refusal>,
    durability: Durability,
}

impl<M: Message<Result = Result<(), Refusal>>> MessageResponse<AuditWriter, M> for WhenStored {
    fn handle(self, _: &mut Context<AuditWriter>, reply: Option<OneshotSender<M::Result>>) {
        let Some(reply) = reply else { return };
        match self.queue {
            Ok(queue) => queue.wait(Waiter { durability: self.durability, reply }),
            Err(refusal) => drop(reply.send(Err(refusal))),
        }
    }
}

impl Handler<Record> for AuditWriter {
    type Result = WhenStored;

    fn handle(&mut self, record: Record, ctx: &mut Context<Self>) -> WhenStored {
        let Record { entry, durability } = record;
        let entry = trim::entry(entry);
        let queued = self.queue.pending(|pending| pending.push(entry));
        self.flush(durability, ctx);
        WhenStored { queue: queued.map(|()| self.queue.clone()), durability }
    }
}

impl Handler<FlushAudit> for AuditWriter {
    type Result = WhenStored;

    fn handle(&mut self, _: FlushAudit, ctx: &mut Context<Self>) -> WhenStored {
        self.sync(ctx);
        WhenStored { queue: Ok(self.queue.clone()), durability: Durability::Synced }
    }
}

impl Handler<ReadAudit> for AuditWriter {
    type Result = ResponseFuture<Result<AuditPage, Refusal>>;

    fn handle(&mut self, ReadAudit { query }: ReadAudit, _: &mut Context<Self>) -> Self::Result {
        let (reply, written) = oneshot::channel();
        self.queue.wait(Waiter { durability: Durability::Written, reply });
        let folder = self.folder.clone();
        let pager = self.pager.clone();
        let reads = self.reads.clone();
        let read = async move {
            // Earlier lines are shown if they can be written; if not, the rest still is.
            drop(timeout(BRIEF_WAIT, written).await);
            let permit = reads.acquire_owned().await;
            let page = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                pager.page(&folder, &query)
            });
            page.await.map_err(io::Error::other).flatten().map_err(|error| {
                let fix = crate::storage::remedy(&error);
                refusal!("The audit log cannot be read: {error}. The player can {fix}.")
            })
        };
        // A search may go through every file of the log.
        Box::pin(async { timeout(3 * DISK_ANSWER, read).await.map_err(|_| Refusal::DiskHung)? })
    }
}
