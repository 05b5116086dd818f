//! The player's limits, and changing them.

use std::collections::BTreeMap;

use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::game::Game;
use xivmcp_messages::limits::{DAILY_CAPS, PROTECTED_ITEMS};
use xivmcp_messages::player_limits::{LimitsChange, PlayerLimits};
use xivmcp_messages::text::{count, grouped};
use xivmcp_messages::{Refusal, refuse};

use crate::gate::commands::{Command, Commands};
use crate::gate::store::Key;

pub struct Limits(PlayerLimits);

impl Limits {
    pub fn new(stored: PlayerLimits) -> Self {
        Self(stored)
    }

    pub fn get(&self) -> &PlayerLimits {
        &self.0
    }

    /// The limits as a change would leave them.
    fn after(&self, change: &LimitsChange, game: &Game) -> Result<PlayerLimits, Refusal> {
        let mut limits = self.0.clone();
        limits.gil_floor = change.gil_floor.unwrap_or(limits.gil_floor);
        limits.quiet_in = change.quiet_in.unwrap_or(limits.quiet_in);
        limits.protected_items = change.protected_items.clone().unwrap_or(limits.protected_items);
        if let Some(caps) = &change.daily_caps {
            limits.daily_caps = BTreeMap::new();
            for (currency, cap) in caps {
                let (id, name) = game.currency(currency)?;
                if limits.daily_caps.insert(id, *cap).is_some() {
                    refuse!("There are two caps for {name}. Give one.");
                }
            }
        }
        if limits.daily_caps.len() > DAILY_CAPS || limits.protected_items.len() > PROTECTED_ITEMS {
            refuse!(
                "There can be {} and {} at most. Remove some.",
                count(DAILY_CAPS, "cap"),
                count(PROTECTED_ITEMS, "protected item")
            );
        }
        Ok(limits)
    }

    /// Whether a change lets anything happen that could not before.
    pub fn is_loosened_by(&self, change: &LimitsChange, game: &Game) -> bool {
        let Ok(new) = self.after(change, game) else { return false };
        let old = &self.0;
        new.gil_floor < old.gil_floor
            || old
                .daily_caps
                .iter()
                .any(|(id, cap)| new.daily_caps.get(id).is_none_or(|new| new > cap))
            || !new.protected_items.is_superset(&old.protected_items)
            || !new.quiet_in.is_superset(old.quiet_in)
    }

    pub fn change(
        &mut self,
        change: &LimitsChange,
        game: &Game,
        out: &mut Commands,
    ) -> Result<(), Refusal> {
        self.0 = self.after(change, game)?;
        out.audit(AuditEntry::new(AuditKind::Setting, self.describe(game)));
        out.push(Command::Store(Key::Limits));
        out.store_host();
        out.push(Command::WatchRulesChanged);
        Ok(())
    }

    fn describe(&self, game: &Game) -> String {
        let PlayerLimits { gil_floor, daily_caps, protected_items, quiet_in } = &self.0;
        let floor = gil_floor.iter().map(|floor| format!("a gil floor of {}", grouped(*floor)));
        let caps = daily_caps
            .iter()
            .map(|(id, cap)| format!("{} {} a day", grouped(*cap), game.currency_name(id)));
        let items =
            (!protected_items.is_empty()).then(|| count(protected_items.len(), "protected item"));
        let quiet = quiet_in.iter().map(|condition| format!("quiet {}", condition.phrase()));
        let all: Vec<_> = floor.chain(caps).chain(items).chain(quiet).collect();
        format!(
            "The player's limits are now: {}.",
            if all.is_empty() { "none".to_owned() } else { all.join("; ") }
        )
    }
}
