//! What calls have spent in the last 24 hours, which the daily caps are measured against.

use std::collections::{BTreeMap, VecDeque};

use jiff::{SignedDuration, Timestamp};
use xivmcp_messages::ids::CurrencyId;
use xivmcp_messages::ledger::{Asset, LedgerChange, Who};

pub(super) const DAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, Default)]
pub(crate) struct RecentSpending {
    /// For each character and currency, oldest first. What is spent in one minute shares an entry.
    spent: BTreeMap<(String, CurrencyId), VecDeque<(Timestamp, u64)>>,
    /// The ledger may lack spending up to this time.
    damaged: Option<Timestamp>,
}

impl RecentSpending {
    /// Counts a change, if it is a call's spending.
    pub fn add(&mut self, at: Timestamp, change: &LedgerChange) {
        let is_calls = matches!(change.who, Who::Caller(_)) || change.call.is_some();
        let (Asset::Currency(currency), true, ..0) = (&change.asset, is_calls, change.amount)
        else {
            return;
        };
        let spent = self.spent.entry((change.character.clone(), currency.clone())).or_default();
        spent.retain(|(time, _)| at.duration_since(*time) < DAY);
        let same_minute =
            spent.pop_back_if(|(time, _)| time.as_second() / 60 == at.as_second() / 60);
        let before = same_minute.map_or(0, |(_, amount)| amount);
        spent.push_back((at, before.saturating_add(change.amount.unsigned_abs())));
    }

    pub fn mark_damaged(&mut self, at: Timestamp) {
        self.damaged = self.damaged.max(Some(at));
    }

    /// `None` if the ledger was damaged within the last 24 hours.
    pub fn today(&self, character: &str, now: Timestamp) -> Option<BTreeMap<CurrencyId, u64>> {
        let is_today = |time: &Timestamp| now.duration_since(*time) < DAY;
        let of_character = self.spent.iter().filter(|((whose, _), _)| whose == character);
        let sums = of_character.map(|((_, currency), spent)| {
            let amounts =
                spent.iter().filter(|(time, _)| is_today(time)).map(|(_, amount)| *amount);
            (currency.clone(), amounts.fold(0, u64::saturating_add))
        });
        (!self.damaged.as_ref().is_some_and(is_today))
            .then(|| sums.filter(|(_, sum)| *sum > 0).collect())
    }
}
