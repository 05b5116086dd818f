//! The sums that the Report tab shows. It is redrawn far more often than the ledger grows.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use jiff::Timestamp;
use xivmcp_messages::Refusal;
use xivmcp_messages::report::{Period, Report};

use super::Ledger;

pub(super) struct CachedSums {
    since: Timestamp,
    /// The number of the ledger's last line when they were read.
    last_seq: u64,
    sums: Shared<BoxFuture<'static, Result<Report, Refusal>>>,
}

impl Ledger {
    /// Reads the files only if a line was added, the period begins elsewhere or the last read failed.
    pub fn cached_sums(
        &mut self,
        period: Period,
    ) -> impl Future<Output = Result<Report, Refusal>> + use<> {
        let (since, last_seq) = (period.since, self.last_seq);
        let current = self.cached_sums.take().filter(|cached| {
            (cached.since, cached.last_seq) == (since, last_seq)
                && cached.sums.peek().is_none_or(Result::is_ok)
        });
        let read = || CachedSums { since, last_seq, sums: self.sums(period).shared() };
        let cached = current.unwrap_or_else(read);
        self.cached_sums.insert(cached).sums.clone()
    }
}
