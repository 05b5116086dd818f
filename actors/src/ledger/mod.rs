//! The ledger: each change of gil, a currency or an item, stored once. The observer owns it.
//!
//! The report and the daily caps are both made from it. A damaged file is set aside, but still
//! read: its other lines count, and every reader finds the same gap in it.

mod cached_sums;
mod files;
mod format;
mod job_costs;
mod reader;
mod recent;
pub(crate) mod report;
mod tally;
#[cfg(test)]
mod tests;
mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use actix::prelude::*;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;
use xivmcp_messages::ledger::LedgerEntry;
use xivmcp_messages::report::{JobCosts, Period, Report};
use xivmcp_messages::{Refusal, refusal};

use self::cached_sums::CachedSums;
use self::format::{Checkpoint, Line};
use self::job_costs::RunningCosts;
use self::reader::{Found, Reader};
pub use self::reader::{Gap, GapCause};
use self::recent::DAY;
pub(crate) use self::recent::RecentSpending;
use self::writer::{LedgerFiles, Retention, UnwrittenLines};
use crate::clock::before;
use crate::environment::Environment;
use crate::storage;
use crate::storage::unsaved::Store;
use crate::storage::write_behind::WriteBehind;

/// How often `Watching` is written again, so that after a kill it is known when watching ended.
pub(crate) const REPEAT_WATCHING: Duration = Duration::from_mins(1);
const READ_WITHIN: Duration = Duration::from_secs(30);

pub(crate) struct Ledger {
    data_dir: PathBuf,
    queue: Arc<WriteBehind<LedgerFiles>>,
    last_seq: u64,
    /// The `Watching` that is in force, with the gil as it is now.
    watching: Option<LedgerEntry>,
    /// One report is read at a time.
    reading: Arc<Semaphore>,
    /// `None` until somebody asks.
    job_costs: Option<RunningCosts>,
    cached_sums: Option<CachedSums>,
}

impl Ledger {
    /// Opens the ledger, and reads what calls spent in the last 24 hours. It blocks.
    ///
    /// `was_begun` is asked if no file is there, to tell a first start from a deleted ledger.
    /// `was_unsaved` says that the last lines could not be written.
    pub fn open(
        env: &Environment,
        tasks: TaskTracker,
        was_unsaved: bool,
        was_begun: impl FnOnce() -> bool,
    ) -> io::Result<(Self, RecentSpending)> {
        let data_dir = env.data_dir.clone();
        let now = env.clock.now();
        let mut reader = Reader::open(&data_dir, before(now, DAY.unsigned_abs()), Vec::new())?;
        let checkpoint_path = data_dir.join(files::CHECKPOINT);
        if reader.checkpoint.is_none() && checkpoint_path.exists() {
            storage::set_aside(&checkpoint_path, "damaged")?;
        }
        if reader.checkpoint.is_none() && reader.segments.is_empty() {
            // A ledger that was begun had at least one line.
            let was_begun = env.files.least_bytes(&checkpoint_path).is_some() || was_begun();
            let checkpoint = Checkpoint { first: 1, last: was_begun.into() };
            files::write_checkpoint(&data_dir, checkpoint)?;
            reader.checkpoint = Some(checkpoint);
        }

        let mut recent = RecentSpending::default();
        let mut watched_until = None;
        let mut end = reader.read(|found| match found {
            Found::Line(Line { time, entry, .. }) => {
                recent.add(time, &entry);
                watched_until = match entry {
                    LedgerEntry::Watching { .. } => Some(time),
                    LedgerEntry::NotWatching => None,
                    LedgerEntry::Change(_) => watched_until.and(Some(time)),
                    LedgerEntry::ClaimedByPlayer(_) => watched_until,
                };
            }
            Found::Gap(gap) => {
                recent.mark_damaged(gap.until.unwrap_or(now));
                let caps = "Every daily cap counts as reached until that is 24 hours ago.";
                env.warnings.warn("ledger gap", format!("{gap} {caps}"));
            }
        })?;

        if was_unsaved {
            end.is_damaged = true;
            recent.mark_damaged(now);
        }
        for path in &end.damaged_files {
            storage::set_aside(path, "damaged")?;
        }

        let files = LedgerFiles {
            data_dir: data_dir.clone(),
            retention: Retention::DEFAULT,
            first: reader.first,
            newest: reader
                .segments
                .pop()
                .filter(|newest| end.has_line_end && !newest.is_set_aside()),
            warnings: env.warnings.clone(),
        };
        let disk = env.disk(tasks, Store::Ledger);
        let mut ledger = Self {
            data_dir,
            queue: WriteBehind::new(files, UnwrittenLines::default(), disk),
            last_seq: end.last,
            watching: None,
            reading: Arc::new(Semaphore::new(1)),
            job_costs: None,
            cached_sums: None,
        };
        if let Some(time) = watched_until.filter(|_| !end.is_damaged) {
            ledger.push(time, LedgerEntry::NotWatching);
        }
        if end.is_damaged {
            // A skipped number keeps the gap in the files, and the line after it dates it.
            ledger.last_seq = ledger.last_seq.saturating_add(1);
            ledger.push(now, LedgerEntry::NotWatching);
            ledger.queue.flush_blocking();
        }
        if checkpoint_path.exists() {
            env.files.list(&checkpoint_path, 0);
        }
        Ok((ledger, recent))
    }

    /// Starts writing an entry.
    pub fn record<A: Actor<Context = Context<A>>>(
        &mut self,
        now: Timestamp,
        entry: LedgerEntry,
        ctx: &mut Context<A>,
    ) {
        match (&entry, &mut self.watching) {
            (LedgerEntry::Watching { .. }, _) => self.watching = Some(entry.clone()),
            (LedgerEntry::NotWatching, _) => self.watching = None,
            (LedgerEntry::Change(change), Some(LedgerEntry::Watching { character, gil, .. }))
                if tally::is_gil(&change.asset) && change.character == *character =>
            {
                *gil = Some(change.balance);
            }
            _ => {}
        }
        self.job_costs = self.job_costs.take().and_then(|costs| costs.add(&entry));
        self.push(now, entry);
        self.flush(ctx);
    }

    /// To be called every [`REPEAT_WATCHING`]. It writes nothing while nobody is watched.
    pub fn repeat_watching<A: Actor<Context = Context<A>>>(
        &mut self,
        now: Timestamp,
        ctx: &mut Context<A>,
    ) {
        if let Some(watching) = self.watching.clone() {
            self.record(now, watching, ctx);
        }
    }

    /// Starts writing what waits, such as the line that [`open`](Self::open) added.
    pub fn flush<A: Actor<Context = Context<A>>>(&self, ctx: &mut Context<A>) {
        self.queue.flush(ctx);
    }

    /// Ends the watching, and resolves once every line is on the disk.
    pub fn close<A: Actor<Context = Context<A>>>(
        &mut self,
        now: Timestamp,
        ctx: &mut Context<A>,
    ) -> impl Future<Output = Result<(), Refusal>> + use<A> {
        self.record(now, LedgerEntry::NotWatching, ctx);
        self.queue.stored()
    }

    /// The sums of every entry so far, written or not.
    pub fn sums(&self, period: Period) -> BoxFuture<'static, Result<Report, Refusal>> {
        self.read(move |data_dir, unwritten| report::sums(data_dir, period, Some(unwritten)))
    }

    /// Cheap enough for every redraw, since only the first time reads the files.
    pub fn job_costs(
        &mut self,
        since: Timestamp,
    ) -> impl Future<Output = Result<JobCosts, Refusal>> + use<> {
        let costs =
            self.job_costs.take().filter(|costs| costs.covers(since)).unwrap_or_else(|| {
                let last = self.last_seq;
                let stored = self.read(move |data_dir, unwritten| {
                    job_costs::read(data_dir, since, last, unwritten).map_err(report::unreadable)
                });
                RunningCosts::new(since, stored)
            });
        self.job_costs.insert(costs).sum()
    }

    /// Runs `sum` on another thread, with the data folder and the lines that are not yet written.
    fn read<T: Send + 'static>(
        &self,
        sum: impl FnOnce(&Path, Vec<Line>) -> Result<T, Refusal> + Send + 'static,
    ) -> BoxFuture<'static, Result<T, Refusal>> {
        let data_dir = self.data_dir.clone();
        let queue = self.queue.clone();
        let reading = self.reading.clone();
        let read = async move {
            let turn = reading.acquire_owned().await;
            let unwritten = queue.pending(|lines| lines.to_vec());
            let task = tokio::task::spawn_blocking(move || {
                let _turn = turn;
                sum(&data_dir, unwritten)
            });
            task.await.map_err(|_| refusal!("Reading the ledger broke. Please report this."))?
        };
        Box::pin(async {
            tokio::time::timeout(READ_WITHIN, read).await.map_err(|_| {
                refusal!("The ledger takes too long to read. Try again, or ask for less time.")
            })?
        })
    }

    fn push(&mut self, time: Timestamp, entry: LedgerEntry) {
        self.last_seq = self.last_seq.saturating_add(1);
        self.queue.pending(|lines| lines.push(Line { seq: self.last_seq, time, entry }));
    }
}

/// What `xivmcp doctor` finds in the ledger.
#[derive(Debug, Default)]
pub struct Health {
    pub lines: u64,
    /// The newest gap that damage left.
    pub damage: Option<Gap>,
}

impl Health {
    /// Reads the whole ledger, and changes nothing. It blocks.
    pub fn check(data_dir: &Path) -> io::Result<Self> {
        let mut health = Self::default();
        Reader::open(data_dir, Timestamp::MIN, Vec::new())?.read(|found| match found {
            Found::Line(_) => health.lines += 1,
            Found::Gap(Gap { cause: GapCause::Retention, .. }) => {}
            Found::Gap(gap) => health.damage = Some(gap),
        })?;
        Ok(health)
    }
}

impl Gap {
    /// Whether it makes the daily caps count as reached.
    pub fn is_recent(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| now.duration_since(until) < DAY)
    }
}
