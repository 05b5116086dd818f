//! What calls have spent in the last 24 hours, which the daily caps are measured against.

use std::collections::{BTreeMap, VecDeque};

use jiff::{SignedDuration, Timestamp};
use xivmcp_messages::ids::{ChangeId, CurrencyId};
use xivmcp_messages::ledger::{LedgerChange, LedgerEntry, Who};

pub(super) const DAY: SignedDuration = SignedDuration::from_hours(24);
const MAX_CLAIMABLE: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct RecentSpending {
    /// For each character and currency, oldest first.
    spent: BTreeMap<(String, CurrencyId), VecDeque<Spending>>,
    /// The ledger may lack spending up to this time.
    damaged: Option<Timestamp>,
}

/// One change that the player may yet claim, or else all that calls spent in one minute.
#[derive(Debug)]
struct Spending {
    at: Timestamp,
    amount: u64,
    claimable: Option<ChangeId>,
}

impl RecentSpending {
    pub fn add(&mut self, at: Timestamp, entry: &LedgerEntry) {
        match entry {
            LedgerEntry::Change(change) => self.add_change(at, change),
            LedgerEntry::ClaimedByPlayer(ids) => {
                for spent in self.spent.values_mut() {
                    spent.retain(|it| it.claimable.as_ref().is_none_or(|id| !ids.contains(id)));
                }
            }
            LedgerEntry::Watching { .. } | LedgerEntry::NotWatching => {}
        }
    }

    fn add_change(&mut self, at: Timestamp, change: &LedgerChange) {
        let Some(currency) = change.counts_towards_cap() else { return };
        let spent = self.spent.entry((change.character.clone(), currency.clone())).or_default();
        spent.retain(|it| at.duration_since(it.at) < DAY);
        let is_claimable = change.who == Who::Unexplained && spent.len() < MAX_CLAIMABLE;
        let same_minute = spent.pop_back_if(|it| {
            !is_claimable && it.claimable.is_none() && it.at.as_second() / 60 == at.as_second() / 60
        });
        let amount =
            change.amount.unsigned_abs().saturating_add(same_minute.map_or(0, |it| it.amount));
        spent.push_back(Spending {
            at,
            amount,
            claimable: is_claimable.then(|| change.id.clone()),
        });
    }

    pub fn mark_damaged(&mut self, at: Timestamp) {
        self.damaged = self.damaged.max(Some(at));
    }

    /// `None` if the ledger was damaged within the last 24 hours.
    pub fn today(&self, character: &str, now: Timestamp) -> Option<BTreeMap<CurrencyId, u64>> {
        let is_today = |time: &Timestamp| now.duration_since(*time) < DAY;
        let of_character = self.spent.iter().filter(|((whose, _), _)| whose == character);
        let sums = of_character.map(|((_, currency), spent)| {
            let amounts = spent.iter().filter(|it| is_today(&it.at)).map(|it| it.amount);
            (currency.clone(), amounts.fold(0, u64::saturating_add))
        });
        (!self.damaged.as_ref().is_some_and(is_today))
            .then(|| sums.filter(|(_, sum)| *sum > 0).collect())
    }
}
