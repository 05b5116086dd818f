//! What each job has cost. The files are read once, and later entries are added as they come.

use std::io;
use std::path::Path;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use jiff::Timestamp;
use xivmcp_messages::Refusal;
use xivmcp_messages::ledger::{Asset, LedgerChange, LedgerEntry};
use xivmcp_messages::report::JobCosts;

use super::format::Line;
use super::reader::{Found, Reader};

/// Reading afresh after this many jobs drops those that are no longer kept.
const MAX_JOBS_ADDED: usize = 1024;

pub(super) struct RunningCosts {
    since: Timestamp,
    stored: Shared<BoxFuture<'static, Result<JobCosts, Refusal>>>,
    /// The changes that came after `stored`.
    added: JobCosts,
}

impl RunningCosts {
    pub fn new(
        since: Timestamp,
        stored: impl Future<Output = Result<JobCosts, Refusal>> + Send + 'static,
    ) -> Self {
        Self { since, stored: stored.boxed().shared(), added: JobCosts::default() }
    }

    pub fn covers(&self, since: Timestamp) -> bool {
        self.since <= since && self.stored.peek().is_none_or(Result::is_ok)
    }

    /// `None` if the files must be read again: only they say whose a claimed change was.
    pub fn add(mut self, entry: &LedgerEntry) -> Option<Self> {
        match entry {
            LedgerEntry::Change(change) => count(&mut self.added, change),
            LedgerEntry::ClaimedByPlayer(_) => return None,
            LedgerEntry::Watching { .. } | LedgerEntry::NotWatching => {}
        }
        (self.added.jobs.len() <= MAX_JOBS_ADDED).then_some(self)
    }

    pub fn sum(&self) -> impl Future<Output = Result<JobCosts, Refusal>> + use<> {
        let added = self.added.clone();
        self.stored.clone().map(|stored| Ok(merged(stored?, added)))
    }
}

/// The costs in the lines up to the number `last`. It blocks.
pub(super) fn read(
    data_dir: &Path,
    since: Timestamp,
    last: u64,
    unwritten: Vec<Line>,
) -> io::Result<JobCosts> {
    let reader = Reader::open(data_dir, since, unwritten)?;
    let claimed = reader.claimed_by_player()?;
    let mut costs = JobCosts::default();
    reader.read(|found| {
        if let Found::Line(Line { seq, entry: LedgerEntry::Change(change), .. }) = found
            && seq <= last
            && !claimed.contains(&change.id)
        {
            count(&mut costs, &change);
        }
    })?;
    Ok(costs)
}

fn count(costs: &mut JobCosts, change: &LedgerChange) {
    if let (Some(job), Asset::Currency(currency)) = (&change.job, &change.asset) {
        costs.jobs.entry(job.clone()).or_default().count(currency, change.amount);
        costs.currencies.insert(currency.clone(), change.name.clone());
    }
}

fn merged(mut costs: JobCosts, added: JobCosts) -> JobCosts {
    for (job, more) in added.jobs {
        let totals = costs.jobs.entry(job).or_default();
        for (side, more) in [(&mut totals.spent, more.spent), (&mut totals.gained, more.gained)] {
            for (currency, amount) in more {
                let sum = side.entry(currency).or_default();
                *sum = sum.saturating_add(amount);
            }
        }
    }
    costs.currencies.extend(added.currencies);
    costs
}
