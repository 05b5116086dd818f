//! Changes of the game as the observer sees them, one by one and summed.

use serde::{Deserialize, Serialize};

use crate::effect::{Effect, EffectKind};
use crate::ids::{ChangeId, CurrencyId};
use crate::ledger::Asset;
use crate::text::grouped;

/// Beyond this many different changes, further ones of a kind share one sum.
const MAX_SUMS: usize = 40;
const MAX_IDS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// `None` for a sum, and for a finding that is no change of the game.
    pub id: Option<ChangeId>,
    pub kind: EffectKind,
    /// What was lost, or for a change that has no amount, what happened.
    pub what: String,
    pub amount: u64,
    pub asset: Option<Asset>,
}

impl Change {
    pub fn new(kind: EffectKind, what: impl Into<String>, amount: u64) -> Self {
        Self { id: Some(ChangeId::random()), kind, what: what.into(), amount, asset: None }
    }

    /// Something that counts against a call like a change of this kind.
    pub fn finding(kind: EffectKind, what: impl Into<String>) -> Self {
        Self { id: None, kind, what: what.into(), amount: 0, asset: None }
    }

    pub fn currency(&self) -> Option<&CurrencyId> {
        match &self.asset {
            Some(Asset::Currency(id)) => Some(id),
            _ => None,
        }
    }

    pub fn detail(&self) -> String {
        let Self { what, amount, .. } = self;
        match (self.kind, amount) {
            (_, 0) => what.clone(),
            (EffectKind::SpentGil | EffectKind::SpentCurrency, _) => {
                format!("{} {what} spent", grouped(*amount))
            }
            (EffectKind::ItemsRemoved, _) => format!("{} {what} removed", grouped(*amount)),
            (_, 1) => format!("1 {what} sent"),
            _ => format!("{} {what}s sent", grouped(*amount)),
        }
    }

    /// As an effect that nothing explains.
    pub fn undeclared(&self) -> Effect {
        Effect {
            effect: self.kind,
            detail: self.detail(),
            declared: false,
            explained_by: None,
            by_player: false,
            amount: (self.amount > 0).then_some(self.amount),
            of: self.asset.clone(),
            change: self.id.clone(),
        }
    }
}

/// Changes summed by what they are of, so that hours of them stay small.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeTotals {
    sums: Vec<Change>,
    /// The first changes in the sums.
    ids: Vec<ChangeId>,
}

impl ChangeTotals {
    pub fn of(change: Change) -> Self {
        Self { ids: change.id.iter().cloned().collect(), sums: vec![change] }
    }

    pub fn ids(&self) -> &[ChangeId] {
        &self.ids
    }

    /// Whether each change of `other` is known to be in here.
    pub fn contains(&self, other: &Self) -> bool {
        let has_finding = other.sums.iter().any(|sum| sum.id.is_none() && sum.amount == 0);
        let is_whole = (1..MAX_IDS).contains(&other.ids.len()) && !has_finding;
        is_whole && other.ids.iter().all(|id| self.ids.contains(id))
    }

    /// Adds changes, unless they are in here already.
    pub fn add(&mut self, other: Self) {
        if self.contains(&other) {
            return;
        }
        self.ids.extend(other.ids);
        self.ids.truncate(MAX_IDS);
        for mut change in other.sums {
            if self.sums.len() >= MAX_SUMS && self.sum_for(&change).is_none() {
                change = Change::finding(change.kind, "more of this kind");
            }
            match self.sum_for(&change) {
                Some(sum) if change.amount > 0 => {
                    sum.amount = sum.amount.saturating_add(change.amount);
                    sum.id = None;
                }
                Some(_) => {}
                None => self.sums.push(change),
            }
        }
    }

    fn sum_for(&mut self, change: &Change) -> Option<&mut Change> {
        self.sums.iter_mut().find(|sum| sum.kind == change.kind && sum.what == change.what)
    }

    pub fn effects(&self) -> Vec<Effect> {
        self.sums.iter().map(Change::undeclared).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_changes_are_summed_and_a_flood_cannot_hide_a_flag() {
        let mut totals = ChangeTotals::default();
        for n in 0..1000 {
            totals.add(ChangeTotals::of(Change::new(EffectKind::SpentGil, "gil", 2)));
            totals.add(ChangeTotals::of(Change::new(
                EffectKind::ItemsRemoved,
                format!("Item {n}"),
                1,
            )));
        }
        totals.add(ChangeTotals::of(Change::new(EffectKind::ChatSent, "chat message", 1)));
        let effects = totals.effects();
        assert_eq!(effects[0].detail, "2,000 gil spent");
        assert_eq!(effects.len(), MAX_SUMS + 2);
        assert_eq!(effects[MAX_SUMS + 1].effect, EffectKind::ChatSent);
    }

    #[test]
    fn a_change_that_two_calls_saw_is_summed_once() {
        let change = ChangeTotals::of(Change::new(EffectKind::SpentGil, "gil", 500));
        let mut totals = change.clone();
        totals.add(change);
        assert_eq!(totals.effects()[0].amount, Some(500));
    }
}
