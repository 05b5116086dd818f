//! The player's consent to a plugin, and its suspension.

use std::sync::Arc;

use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::effect::EffectKind;
use xivmcp_messages::ids::{CallId, PluginId, ToolName};
use xivmcp_messages::overview::Suspension;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::plugin::{ConsentedTool, Registration, add_tool};
use super::{Plugin, Registry, Switch};
use crate::gate::commands::Commands;

/// How many registrations that were on screen can still be answered.
const DRAWN_KEPT: usize = 16;

impl Registry {
    /// Notes that the registrations are on screen, so that a click can name one after it has changed.
    pub fn mark_drawn(&mut self) {
        for plugin in self.plugins.values_mut() {
            if plugin.drawn.front().is_none_or(|(shown, _)| *shown != plugin.shown) {
                plugin.drawn.truncate(DRAWN_KEPT - 1);
                plugin.drawn.push_front((plugin.shown.clone(), plugin.tools.clone()));
            }
        }
    }

    fn on_screen(&self, id: &PluginId, shown: &str) -> Result<Registration, Refusal> {
        let plugin = self.plugin(id)?;
        let drawn = plugin.drawn.iter().find(|(name, _)| name == shown);
        let outdated =
            || refusal!("That view of {} is out of date. Look at it again.", plugin.id());
        drawn.map(|(_, tools)| tools.clone()).ok_or_else(outdated)
    }

    /// Consents to what was on screen. That accepts its other changes only when there was nothing
    /// else to answer: neither additions nor a switch to turn on.
    pub fn enable(
        &mut self,
        id: &PluginId,
        shown: &str,
        out: &mut Commands,
    ) -> Result<(), Refusal> {
        let mut on_screen = self.on_screen(id, shown)?;
        // A name that was on screen may have been given up since, and taken by another plugin.
        let is_its_own =
            |name: &ToolName| self.holder(name.as_str()).is_none_or(|holder| holder == id);
        Arc::make_mut(&mut on_screen).retain(|name, _| is_its_own(name));

        let plugin = self.edit(id, out)?;
        if plugin.record.switch == Switch::Enabled {
            let added: Vec<_> = plugin.additions_in(&on_screen).map(|added| added.tool).collect();
            if !added.is_empty() {
                // What was turned down earlier was not part of this question.
                let declined = &plugin.record.declined;
                Arc::make_mut(&mut on_screen)
                    .retain(|name, _| added.contains(name) || !declined.contains_key(name));
            } else if plugin.refused().is_empty() {
                plugin.accept_changes(&on_screen);
            }
            plugin.record.declined.retain(|name, _| !on_screen.contains_key(name));
        } else {
            plugin.record.declined.clear();
        }
        for tool in on_screen.values() {
            let consented = plugin.record.consented.entry(tool.name.clone()).or_insert_with(|| {
                ConsentedTool { capabilities: tool.capabilities, wording: tool.wording.clone() }
            });
            consented.capabilities |= tool.capabilities;
        }
        plugin.record.switch = Switch::Enabled;
        plugin.record.ever_enabled = true;
        let names: Vec<_> = on_screen.keys().map(ToolName::as_str).collect();
        let detail = format!("The player enabled it, with: {}.", names.join(", "));
        plugin.consent_changed(AuditDecision::Enable, &detail, out);
        Ok(())
    }

    pub fn keep_disabled(
        &mut self,
        id: &PluginId,
        shown: &str,
        out: &mut Commands,
    ) -> Result<(), Refusal> {
        // A no must never fail. If its view is too old, the player is merely asked again.
        let on_screen = self.on_screen(id, shown).unwrap_or_default();
        let plugin = self.edit(id, out)?;
        for tool in on_screen.values() {
            add_tool(&mut plugin.record.declined, tool);
        }
        plugin.record.switch = Switch::KeptDisabled;
        plugin.consent_changed(AuditDecision::KeepDisabled, "The player keeps it disabled.", out);
        Ok(())
    }

    /// Keep as it was.
    pub fn refuse_additions(
        &mut self,
        id: &PluginId,
        shown: &str,
        out: &mut Commands,
    ) -> Result<(), Refusal> {
        let on_screen = self.on_screen(id, shown)?;
        let plugin = self.edit(id, out)?;
        if plugin.record.switch != Switch::Enabled {
            refuse!(
                "{id} is not enabled, so there is nothing to keep. Enable it, or keep it disabled."
            );
        }
        let added: Vec<_> = plugin.additions_in(&on_screen).map(|added| added.tool).collect();
        for tool in added.iter().filter_map(|name| on_screen.get(name)) {
            add_tool(&mut plugin.record.declined, tool);
        }
        let names: Vec<_> = added.iter().map(ToolName::as_str).collect();
        let detail = format!("The player keeps it as it was, without: {}.", names.join(", "));
        plugin.consent_changed(AuditDecision::RefuseAdditions, &detail, out);
        Ok(())
    }

    pub fn accept_changes(
        &mut self,
        id: &PluginId,
        shown: &str,
        out: &mut Commands,
    ) -> Result<(), Refusal> {
        let on_screen = self.on_screen(id, shown)?;
        let plugin = self.edit(id, out)?;
        plugin.accept_changes(&on_screen);
        plugin.consent_changed(
            AuditDecision::AcceptChanges,
            "The player accepted its changes.",
            out,
        );
        Ok(())
    }

    pub fn dismiss_notifications(&mut self, ids: &[PluginId]) {
        for plugin in self.plugins.values_mut().filter(|plugin| ids.contains(plugin.id())) {
            plugin.notification = None;
        }
    }

    /// Gives what its calls are now refused with, unless it was suspended already.
    pub fn suspend(
        &mut self,
        id: &PluginId,
        suspension: Suspension,
        out: &mut Commands,
    ) -> Option<Refusal> {
        let plugin = self.edit(id, out).ok().filter(|it| it.record.suspension.is_none())?;
        out.audit(AuditEntry {
            call_id: suspension.call_id.clone(),
            flagged: Some(true),
            effects: Some(suspension.effects.clone()),
            ..AuditEntry::about(
                AuditKind::Suspension,
                id,
                format!("Suspended: {}", suspension.reason),
            )
        });
        plugin.record.suspension = Some(suspension);
        plugin.publish(out);
        plugin.may_run().err()
    }

    /// Takes a kind of change out of the suspension that a call earned. Says whether none is left.
    pub fn excuse_suspension(
        &mut self,
        id: &PluginId,
        call: &CallId,
        kind: EffectKind,
        out: &mut Commands,
    ) -> bool {
        let suspension = self.edit(id, out).ok().and_then(|it| it.record.suspension.as_mut());
        let Some(suspension) = suspension.filter(|it| it.call_id.as_ref() == Some(call)) else {
            return false;
        };
        suspension.effects.retain(|effect| effect.effect != kind);
        suspension.effects.is_empty()
    }

    pub fn lift(&mut self, id: &PluginId, out: &mut Commands) -> Result<(), Refusal> {
        let plugin = self.edit(id, out)?;
        if plugin.record.suspension.take().is_none() {
            refuse!("{id} is not suspended, so there is nothing to lift.");
        }
        let entry =
            AuditEntry::about(AuditKind::Lift, plugin.id(), "The player lifted its suspension.");
        out.audit(entry.decided(AuditDecision::Lift));
        plugin.publish(out);
        Ok(())
    }
}

impl Plugin {
    fn accept_changes(&mut self, on_screen: &Registration) {
        for tool in on_screen.values() {
            let Some(consented) = self.record.consented.get_mut(&tool.name) else { continue };
            if !consented.capabilities.is_subset(tool.capabilities) {
                // Should it take the capability up again, that is news.
                self.record.announced.remove(&tool.name);
                self.record.declined.remove(&tool.name);
            }
            consented.capabilities &= tool.capabilities;
            consented.wording = tool.wording.clone();
        }
    }

    fn consent_changed(&mut self, decision: AuditDecision, detail: &str, out: &mut Commands) {
        out.audit(AuditEntry::about(AuditKind::Consent, self.id(), detail).decided(decision));
        self.publish(out);
    }
}
