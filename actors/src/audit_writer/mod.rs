//! The audit writer: the one actor that appends to `audit.jsonl`.
//!
//! The actor only trims and queues lines. A blocking task takes them to the disk in batches and
//! answers the senders itself. [`read`], [`verify`] and [`parse`] need no running host.

mod chain;
mod files;
mod line;
mod log;
mod queue;
pub mod read;
mod recovery;
mod retention;
mod scribe;
#[cfg(test)]
mod tests;
mod trim;
pub mod verify;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use actix::dev::{MessageResponse, OneshotSender};
use actix::prelude::*;
use tokio::sync::{Semaphore, oneshot};
use xivmcp_messages::actor::audit_writer::{Durability, FlushAudit, ReadAudit, Record};
use xivmcp_messages::audit::{AuditEntry, AuditPage};
use xivmcp_messages::{Refusal, refusal};

pub use self::files::{LIVE as FILE_NAME, was_begun};
pub use self::line::parse;
use self::log::Log;
use self::queue::Waiter;
use self::read::Pager;
use self::retention::Budget;
use self::scribe::Scribe;
use crate::clock::Clock;
use crate::warnings::Warnings;

/// How long after a write the log is synced, and how often a failing disk is tried again.
const REST_AFTER: Duration = Duration::from_secs(1);
const READS_AT_ONCE: usize = 2;

pub struct AuditWriter {
    folder: PathBuf,
    scribe: Arc<Scribe>,
    pager: Arc<Pager>,
    reads: Arc<Semaphore>,
    rest_is_planned: bool,
}

impl AuditWriter {
    /// Mends what the last run left, and closes its open intents. Blocks.
    ///
    /// A folder has one writer at a time, so this waits a moment for an earlier one to be dropped.
    pub fn open(data_dir: &Path, clock: Clock, warnings: Warnings) -> io::Result<Self> {
        Self::open_within(Budget::default(), data_dir, clock, warnings)
    }

    /// Takes over from a writer that died. Open intents stay open, since their calls still run.
    pub(crate) fn reopen(folder: &Path, clock: Clock, warnings: Warnings) -> io::Result<Self> {
        let log = Log::open(folder, Budget::default(), clock.clone(), warnings.clone())?;
        Ok(Self::new(folder, Scribe::start(log, Vec::new(), clock, warnings)))
    }

    fn open_within(
        budget: Budget,
        folder: &Path,
        clock: Clock,
        warnings: Warnings,
    ) -> io::Result<Self> {
        let log = Log::open(folder, budget, clock.clone(), warnings.clone())?;
        let unknown_ends = log.unknown_ends().collect();
        Ok(Self::new(folder, Scribe::start(log, unknown_ends, clock, warnings)))
    }

    fn new(folder: &Path, scribe: Scribe) -> Self {
        Self {
            folder: folder.to_owned(),
            scribe: Arc::new(scribe),
            pager: Arc::default(),
            reads: Arc::new(Semaphore::new(READS_AT_ONCE)),
            rest_is_planned: false,
        }
    }

    fn plan_rest(&mut self, context: &mut Context<Self>) {
        if !std::mem::replace(&mut self.rest_is_planned, true) {
            context.run_later(REST_AFTER, |writer, context| {
                writer.rest_is_planned = false;
                submit(&writer.scribe, None, Waiter::nobody(Durability::Synced), context);
            });
        }
    }
}

impl Actor for AuditWriter {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.plan_rest(context);
    }
}

/// Queues a line, or only a waiter, and starts the blocking task unless it is at work.
fn submit(
    scribe: &Arc<Scribe>,
    entry: Option<AuditEntry>,
    waiter: Waiter,
    context: &mut Context<AuditWriter>,
) {
    if !scribe.accept(entry, waiter) {
        return;
    }
    let scribe = Arc::clone(scribe);
    let task = tokio::task::spawn_blocking(move || scribe.drain());
    context.spawn(fut::wrap_future(task).map(|ended, writer: &mut AuditWriter, context| {
        match ended.map_err(tokio::task::JoinError::try_into_panic) {
            Ok(scribe::Left::AtRest) => {}
            Ok(scribe::Left::Unsynced) => writer.plan_rest(context),
            // The task's panic is the actor's, so that the supervisor rebuilds it from the disk.
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            Err(Err(_runtime_is_ending)) => context.stop(),
        }
    }));
}

/// Hands the sender's reply channel to the blocking task, which saves a task for each line.
pub struct Submission {
    scribe: Arc<Scribe>,
    entry: Option<AuditEntry>,
    durability: Durability,
}

impl<M: Message<Result = Result<(), Refusal>>> MessageResponse<AuditWriter, M> for Submission {
    fn handle(self, context: &mut Context<AuditWriter>, reply: Option<OneshotSender<M::Result>>) {
        submit(&self.scribe, self.entry, Waiter { durability: self.durability, reply }, context);
    }
}

impl Handler<Record> for AuditWriter {
    type Result = Submission;

    fn handle(
        &mut self,
        Record { entry, durability }: Record,
        _: &mut Context<Self>,
    ) -> Submission {
        Submission { scribe: Arc::clone(&self.scribe), entry: Some(entry), durability }
    }
}

impl Handler<FlushAudit> for AuditWriter {
    type Result = Submission;

    fn handle(&mut self, _: FlushAudit, _: &mut Context<Self>) -> Submission {
        Submission { scribe: Arc::clone(&self.scribe), entry: None, durability: Durability::Synced }
    }
}

impl Handler<ReadAudit> for AuditWriter {
    type Result = ResponseFuture<Result<AuditPage, Refusal>>;

    fn handle(
        &mut self,
        ReadAudit { query }: ReadAudit,
        context: &mut Context<Self>,
    ) -> Self::Result {
        let (reply, written) = oneshot::channel();
        if self.scribe.is_draining() {
            let waiter = Waiter { durability: Durability::Written, reply: Some(reply) };
            submit(&self.scribe, None, waiter, context);
        }
        let (folder, pager, reads) = (self.folder.clone(), self.pager.clone(), self.reads.clone());
        Box::pin(async move {
            // Earlier lines are shown if they can be written; if not, the rest still is.
            drop(written.await);
            let permit = reads.acquire_owned().await;
            let page = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                pager.page(&folder, &query)
            });
            page.await.map_err(io::Error::other).flatten().map_err(|error| {
                refusal!("The audit log cannot be read: {error}. Run `xivmcp doctor`.")
            })
        })
    }
}
