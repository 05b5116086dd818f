//! Excuses: the player's standing word that changes of one kind are their own.

use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::effect::{EffectKind, EffectKinds};
use xivmcp_messages::ids::{GrantId, PluginId};
use xivmcp_messages::overview::Excuse;

use crate::gate::commands::{Command, Commands};

pub struct Excuses(Vec<Excuse>);

impl Excuses {
    pub fn new(stored: Vec<Excuse>) -> Self {
        Self(stored)
    }

    pub fn all(&self) -> &[Excuse] {
        &self.0
    }

    /// The kinds excused for a plugin's patterns, or with `None` while the player is playing.
    pub fn kinds(&self, plugin: Option<&PluginId>) -> EffectKinds {
        self.0
            .iter()
            .filter(|excuse| excuse.plugin.as_ref() == plugin)
            .map(|excuse| excuse.effect)
            .collect()
    }

    pub fn add(&mut self, effect: EffectKind, plugin: Option<&PluginId>, out: &mut Commands) {
        if !self.kinds(plugin).contains(effect) {
            self.0.push(Excuse { id: GrantId::random(), effect, plugin: plugin.cloned() });
            changed(out);
        }
    }

    /// Says whether there was such an excuse.
    pub fn revoke(&mut self, id: &GrantId, out: &mut Commands) -> bool {
        let Some(excuse) = self.0.iter().find(|excuse| excuse.id == *id) else { return false };
        let detail = format!("The player no longer excuses {}.", excuse.effect.title());
        let entry = AuditEntry::new(AuditKind::Setting, detail).decided(AuditDecision::Revoke);
        out.audit(AuditEntry { plugin: excuse.plugin.clone(), ..entry });
        self.forget(|excuse| excuse.id == *id, out);
        true
    }

    pub(super) fn forget(&mut self, is_meant: impl Fn(&Excuse) -> bool, out: &mut Commands) {
        if self.0.extract_if(.., |excuse| is_meant(excuse)).count() > 0 {
            changed(out);
        }
    }
}

fn changed(out: &mut Commands) {
    out.store_host();
    out.push(Command::WatchRulesChanged);
}
