//! What calls have spent in the last 24 hours, which the daily caps are measured against.

use std::collections::{BTreeMap, VecDeque};

use jiff::{SignedDuration, Timestamp};
use xivmcp_messages::ids::{ChangeId, CurrencyId};
use xivmcp_messages::ledger::{LedgerChange, LedgerEntry, Who};

use crate::clock::is_ahead;

pub(super) const DAY: SignedDuration = SignedDuration::from_hours(24);
const MAX_CLAIMABLE: usize = 4096;
/// A watched character has a line each minute, so a longer step is a pause or a jump of the clock.
const LONGEST_STEP: SignedDuration = SignedDuration::from_mins(2);

#[derive(Debug, Default)]
pub(crate) struct RecentSpending {
    /// For each character and currency, oldest first.
    spent: BTreeMap<(String, CurrencyId), VecDeque<Spending>>,
    /// The ledger may lack spending up to each of these times.
    gaps: Vec<Moment>,
    last_line: Option<Timestamp>,
    /// How much time has surely passed since the first line, whatever the clock did.
    elapsed: SignedDuration,
}

/// One change that the player may yet claim, or else all that calls spent in one minute.
#[derive(Debug)]
struct Spending {
    moment: Moment,
    /// [`RecentSpending::elapsed`] at that moment.
    elapsed: SignedDuration,
    amount: u64,
    claimable: Option<ChangeId>,
}

/// A time, by a clock that may have been wrong.
#[derive(Debug)]
struct Moment {
    at: Timestamp,
    /// The time of the first later line that showed `at` to lie ahead.
    set_back_at: Option<Timestamp>,
}

impl Moment {
    /// What lies ahead counts for a day from when the clock was set back.
    fn is_today(&self, now: Timestamp) -> bool {
        let at = self.set_back_at.filter(|_| is_ahead(self.at, now)).unwrap_or(self.at);
        now.duration_since(at) < DAY
    }
}

impl RecentSpending {
    pub fn add(&mut self, at: Timestamp, entry: &LedgerEntry) {
        self.follow_clock(at);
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

    /// Notes the time of a line, or of the minute's tick that writes one.
    pub fn follow_clock(&mut self, now: Timestamp) {
        let Some(last) = self.last_line.replace(now) else { return };
        self.elapsed += now.duration_since(last).clamp(SignedDuration::ZERO, LONGEST_STEP);
        if now < last {
            let spending = self.spent.values_mut().flatten().map(|it| &mut it.moment);
            for moment in spending.chain(&mut self.gaps).filter(|it| is_ahead(it.at, now)) {
                moment.set_back_at = Some(moment.set_back_at.map_or(now, |at| at.min(now)));
            }
        }
    }

    fn add_change(&mut self, at: Timestamp, change: &LedgerChange) {
        let Some(currency) = change.counts_towards_cap() else { return };
        let spent = self.spent.entry((change.character.clone(), currency.clone())).or_default();
        // A clock that is ahead must not erase what counts again once it is set right.
        spent.retain(|it| it.moment.is_today(at) || self.elapsed - it.elapsed < DAY);
        let is_claimable = change.who == Who::Unexplained && spent.len() < MAX_CLAIMABLE;
        let same_minute = spent.pop_back_if(|it| {
            !is_claimable
                && it.claimable.is_none()
                && it.moment.at.as_second() / 60 == at.as_second() / 60
        });
        let amount =
            change.amount.unsigned_abs().saturating_add(same_minute.map_or(0, |it| it.amount));
        spent.push_back(Spending {
            moment: Moment { at, set_back_at: None },
            elapsed: self.elapsed,
            amount,
            claimable: is_claimable.then(|| change.id.clone()),
        });
    }

    pub fn mark_damaged(&mut self, at: Timestamp) {
        self.gaps.push(Moment { at, set_back_at: None });
    }

    /// `None` if the ledger was damaged within the last 24 hours.
    pub fn today(&self, character: &str, now: Timestamp) -> Option<BTreeMap<CurrencyId, u64>> {
        let of_character = self.spent.iter().filter(|((whose, _), _)| whose == character);
        let sums = of_character.map(|((_, currency), spent)| {
            let amounts = spent.iter().filter(|it| it.moment.is_today(now)).map(|it| it.amount);
            (currency.clone(), amounts.fold(0, u64::saturating_add))
        });
        (!self.gaps.iter().any(|gap| gap.is_today(now)))
            .then(|| sums.filter(|(_, sum)| *sum > 0).collect())
    }
}
