//! The changes seen during one call, summed so that hours of them stay small.

use xivmcp_messages::effect::{Effect, EffectKind, EffectKinds};
use xivmcp_messages::ids::CallId;

use super::diff::Change;

/// Beyond this many different changes, further ones of a kind share one entry.
const MAX_ENTRIES: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Account {
    Declared,
    DeclaredBy(CallId),
    /// Undeclared, and counted against the call.
    Flagged,
    /// Undeclared, but not the call's to answer for.
    Excused,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    change: Change,
    account: Account,
}

impl Ledger {
    pub fn add(&mut self, mut change: Change, mut account: Account) {
        if self.entries.len() >= MAX_ENTRIES && self.find(&change, &account).is_none() {
            change = Change::new(change.kind, "more of this kind", 0);
            if let Account::DeclaredBy(_) = account {
                account = Account::Declared;
            }
        }
        match self.find(&change, &account) {
            Some(entry) => entry.change.amount = entry.change.amount.saturating_add(change.amount),
            None => self.entries.push(Entry { change, account }),
        }
    }

    fn find(&mut self, change: &Change, account: &Account) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| {
            (entry.change.kind, &entry.change.what) == (change.kind, &change.what)
                && entry.account == *account
        })
    }

    pub fn excuse(&mut self, kind: EffectKind) {
        let (excused, kept): (Vec<_>, _) = (self.entries.drain(..))
            .partition(|entry| entry.change.kind == kind && entry.account == Account::Flagged);
        self.entries = kept;
        for entry in excused {
            self.add(entry.change, Account::Excused);
        }
    }

    pub fn all(&self) -> Vec<Effect> {
        self.effects(|_| true)
    }

    pub fn flagged(&self, kinds: EffectKinds) -> Vec<Effect> {
        self.effects(|entry| entry.account == Account::Flagged && kinds.contains(entry.change.kind))
    }

    fn effects(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<Effect> {
        let effect = |entry: &Entry| Effect {
            effect: entry.change.kind,
            detail: entry.change.detail(),
            declared: matches!(entry.account, Account::Declared | Account::DeclaredBy(_)),
            explained_by: match &entry.account {
                Account::DeclaredBy(call) => Some(call.clone()),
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
        let mut ledger = Ledger::default();
        for n in 0..1000 {
            ledger.add(Change::new(EffectKind::SpentGil, "gil", 2), Account::Declared);
            let item = Change::new(EffectKind::ItemsRemoved, format!("Item {n}"), 1);
            ledger.add(item, Account::Declared);
        }
        ledger.add(Change::new(EffectKind::ChatSent, "chat message", 1), Account::Flagged);
        assert_eq!(ledger.all()[0].detail, "2000 gil spent");
        assert_eq!(ledger.all().len(), MAX_ENTRIES + 2);
        assert_eq!(ledger.flagged(EffectKinds::all())[0].effect, EffectKind::ChatSent);
    }
}
