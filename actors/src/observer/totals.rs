//! The changes seen during one call, summed so that hours of them stay small.

use xivmcp_messages::effect::{Effect, EffectKind, EffectKinds};
use xivmcp_messages::ids::CallId;

use super::diff::Change;

/// Beyond this many different changes, further ones of a kind share one entry.
const MAX_ENTRIES: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Attribution {
    Declared,
    DeclaredBy(CallId),
    /// Undeclared, and counted against the call.
    Flagged,
    /// Undeclared, but not the call's to answer for.
    Excused,
}

#[derive(Debug, Default)]
pub(super) struct ChangeTotals {
    entries: Vec<Total>,
}

#[derive(Debug)]
struct Total {
    change: Change,
    attribution: Attribution,
}

impl ChangeTotals {
    pub fn add(&mut self, mut change: Change, mut attribution: Attribution) {
        if self.entries.len() >= MAX_ENTRIES && self.find(&change, &attribution).is_none() {
            change = Change::new(change.kind, "more of this kind", 0);
            if let Attribution::DeclaredBy(_) = attribution {
                attribution = Attribution::Declared;
            }
        }
        match self.find(&change, &attribution) {
            Some(entry) => entry.change.amount = entry.change.amount.saturating_add(change.amount),
            None => self.entries.push(Total { change, attribution }),
        }
    }

    fn find(&mut self, change: &Change, attribution: &Attribution) -> Option<&mut Total> {
        self.entries.iter_mut().find(|entry| {
            (entry.change.kind, &entry.change.what) == (change.kind, &change.what)
                && entry.attribution == *attribution
        })
    }

    pub fn excuse(&mut self, kind: EffectKind) {
        let (excused, kept): (Vec<_>, _) = (self.entries.drain(..)).partition(|entry| {
            entry.change.kind == kind && entry.attribution == Attribution::Flagged
        });
        self.entries = kept;
        for entry in excused {
            self.add(entry.change, Attribution::Excused);
        }
    }

    pub fn all(&self) -> Vec<Effect> {
        self.effects(|_| true)
    }

    pub fn flagged(&self, kinds: EffectKinds) -> Vec<Effect> {
        self.effects(|entry| {
            entry.attribution == Attribution::Flagged && kinds.contains(entry.change.kind)
        })
    }

    fn effects(&self, wanted: impl Fn(&Total) -> bool) -> Vec<Effect> {
        let effect = |entry: &Total| Effect {
            effect: entry.change.kind,
            detail: entry.change.detail(),
            declared: matches!(
                entry.attribution,
                Attribution::Declared | Attribution::DeclaredBy(_)
            ),
            explained_by: match &entry.attribution {
                Attribution::DeclaredBy(call) => Some(call.clone()),
                _ => None,
            },
        };
        self.entries.iter().filter(|entry| wanted(entry)).map(effect).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_changes_are_summed_and_a_flood_cannot_hide_a_flag() {
        let mut totals = ChangeTotals::default();
        for n in 0..1000 {
            totals.add(Change::new(EffectKind::SpentGil, "gil", 2), Attribution::Declared);
            let item = Change::new(EffectKind::ItemsRemoved, format!("Item {n}"), 1);
            totals.add(item, Attribution::Declared);
        }
        totals.add(Change::new(EffectKind::ChatSent, "chat message", 1), Attribution::Flagged);
        assert_eq!(totals.all()[0].detail, "2000 gil spent");
        assert_eq!(totals.all().len(), MAX_ENTRIES + 2);
        assert_eq!(totals.flagged(EffectKinds::all())[0].effect, EffectKind::ChatSent);
    }
}
