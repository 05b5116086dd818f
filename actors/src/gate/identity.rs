//! Who may go by a plugin's name.

use xivmcp_messages::actor::gate::{Connect, Identity, PluginSession};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::{CONNECTED_PLUGINS, REMEMBERED_PLUGINS};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::card::{Card, Presence};
use super::policy::{Command, Policy};
use super::records::{PluginRecord, Switch};
use super::store::Key;

const FORGET: &str = "The player can choose Forget on its card in /xivmcp → Third-party plugins.";

impl Policy {
    /// Gives the name as it is remembered.
    pub fn connect(&mut self, message: Connect) -> Result<PluginId, Refusal> {
        let Connect { session, identity, name, version, program } = message;
        let others = self
            .cards
            .iter()
            .filter(|(id, card)| card.presence.is_some() && **id != session.plugin);
        if others.count() >= CONNECTED_PLUGINS {
            refuse!(
                "{CONNECTED_PLUGINS} plugins are connected, which is the limit. Close one first."
            );
        }
        let card = self.claim(&session.plugin, &identity)?;
        let plugin = card.record.plugin.clone();
        if card.presence.is_some() {
            refuse!("{plugin} is connected already. Close its other connection first.");
        }
        card.presence = Some(Presence::new(session.link, identity));
        let record = &mut card.record;
        if (&record.name, &record.version, &record.program) != (&name, &version, &program) {
            (record.name, record.version, record.program) = (name, version, program);
            self.commands.push(Command::Store(Key::Plugin(plugin.clone())));
        }
        self.reconcile(&plugin);
        Ok(plugin)
    }

    /// The card for this name, if this identity has a right to it.
    pub fn claim(&mut self, plugin: &PluginId, identity: &Identity) -> Result<&mut Card, Refusal> {
        let record = self.cards.get(plugin).map(|card| &card.record);
        let ever_enabled = record.is_some_and(|record| record.ever_enabled);
        match (record.and_then(|record| record.identity.as_ref()), identity) {
            (Some(known), _) if known == identity => {}
            (None, _) => self.begin_record(plugin, identity)?,
            (Some(_), Identity::Vouched) if !ever_enabled => {
                let detail = "A plugin in the game displaced an outside program of the same name.";
                self.audit(
                    AuditEntry::about(AuditKind::Consent, plugin, detail).decided("displaced"),
                );
                self.begin_record(plugin, identity)?;
            }
            (Some(Identity::Vouched), _) => refuse!("{plugin} is a plugin in the game. {FORGET}"),
            (Some(_), Identity::Vouched) => {
                refuse!("{plugin} is the name of an outside program that was enabled. {FORGET}")
            }
            (Some(_), _) => refuse!("{plugin} is known by another secret. {FORGET}"),
        }
        self.cards.get_mut(plugin).ok_or(Refusal::SessionEnded)
    }

    fn begin_record(&mut self, plugin: &PluginId, identity: &Identity) -> Result<(), Refusal> {
        if !self.cards.contains_key(plugin) && self.cards.len() >= REMEMBERED_PLUGINS {
            let is_idle =
                |card: &&Card| card.presence.is_none() && card.record.switch == Switch::Undecided;
            let idle = self.cards.values().find(is_idle).ok_or_else(|| {
                refusal!("{REMEMBERED_PLUGINS} plugins are known, which is the limit. The player can Forget some.")
            })?;
            self.erase(&idle.record.plugin.clone());
        }
        self.erase(plugin);
        let record =
            PluginRecord { identity: Some(identity.clone()), ..PluginRecord::new(plugin.clone()) };
        let card = Card::new(record, self.token());
        self.cards.insert(plugin.clone(), card);
        Ok(())
    }

    pub fn disconnect(&mut self, session: &PluginSession) {
        let shown = self.token();
        let Ok(card) = self.in_session(session) else { return };
        card.leave(shown);
        if card.record.identity.is_none() {
            self.erase(&session.plugin);
        }
        self.offered.retain(|_, plugin| *plugin != session.plugin);
        self.reconcile(&session.plugin);
    }

    /// A plugin that is connected stays so, as a stranger that any other may displace.
    pub fn forget(&mut self, plugin: &PluginId) -> Result<(), Refusal> {
        self.card(plugin)?;
        let Some(old) = self.erase(plugin) else { return Ok(()) };
        if old.presence.is_some() {
            let PluginRecord { plugin, name, version, program, .. } = old.record;
            let record =
                PluginRecord { name, version, program, ..PluginRecord::new(plugin.clone()) };
            let mut card = Card::new(record, self.token());
            self.offered.extend(old.tools.keys().map(|tool| (tool.clone(), plugin.clone())));
            (card.presence, card.tools, card.dependencies) =
                (old.presence, old.tools, old.dependencies);
            self.cards.insert(plugin.clone(), card);
            self.status_changed(&plugin);
        }
        let detail = "The player erased its secret, its consent and every grant.";
        self.audit(AuditEntry::about(AuditKind::Consent, plugin, detail).decided("forget"));
        self.reconcile(plugin);
        Ok(())
    }

    fn erase(&mut self, plugin: &PluginId) -> Option<Card> {
        self.commands.push(Command::Store(Key::Plugin(plugin.clone())));
        let card = self.cards.remove(plugin)?;
        self.commands.push(Command::DisownJobs(plugin.clone()));
        self.stop_plugin(plugin, &refusal!("The player chose to forget {plugin}."));
        self.drop_grants_of(|holder| holder == plugin);
        self.offered.retain(|_, provider| provider != plugin);
        if card.published.listed.is_some() {
            self.commands.push(Command::ToolsChanged);
        }
        Some(card)
    }

    pub fn drop_grants_of(&mut self, is_gone: impl Fn(&PluginId) -> bool) {
        self.forget_answers(|answer| {
            answer.asker.plugin().into_iter().chain(&answer.plugin).any(&is_gone)
        });
        self.end_spending_where(
            |standing| standing.approval.owner.plugin().is_some_and(&is_gone),
            "its plugin is no longer known",
        );
    }
}
