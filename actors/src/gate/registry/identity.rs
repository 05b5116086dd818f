//! Who may go by a plugin's name.

use std::sync::Arc;

use xivmcp_messages::actor::gate::{Connect, Identity, PluginSession};
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::limits::{CONNECTED_PLUGINS, REMEMBERED_PLUGINS};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::{Plugin, PluginRecord, Registry, Switch};
use crate::gate::commands::{Command, Commands};

const FORGET: &str = "The player can choose Forget on its card in /xivmcp → Third-party plugins.";

/// A plugin that the registry no longer knows, and the tool names that it has given up.
pub struct Erased {
    pub plugin: PluginId,
    pub tools: Vec<ToolName>,
}

impl From<&Plugin> for Erased {
    fn from(plugin: &Plugin) -> Self {
        let tools = plugin.tools.keys().chain(plugin.record.consented.keys()).cloned().collect();
        Self { plugin: plugin.id().clone(), tools }
    }
}

impl Registry {
    pub fn check_room_to_connect(&self, id: &PluginId) -> Result<(), Refusal> {
        let others = self.plugins().filter(|other| other.link().is_some() && other.id() != id);
        if others.count() >= CONNECTED_PLUGINS {
            refuse!(
                "{CONNECTED_PLUGINS} plugins are connected, which is the limit. Close one first."
            );
        }
        Ok(())
    }

    /// Gives a name to an identity that has a right to it. Returns the plugin erased to make way.
    pub fn reserve_name(
        &mut self,
        id: &PluginId,
        identity: &Identity,
        replace_unused: bool,
        out: &mut Commands,
    ) -> Result<Option<Erased>, Refusal> {
        let record = self.plugins.get(id).map(|plugin| &plugin.record);
        let ever_enabled = record.is_some_and(|record| record.ever_enabled);
        let is_away = self.plugins.get(id).is_none_or(|plugin| plugin.link().is_none());
        let mut suspension = None;
        let mut displaced = |detail: &str| {
            let entry = AuditEntry::about(AuditKind::Consent, id, detail);
            out.audit(entry.decided(AuditDecision::Displaced));
        };
        match (record.and_then(|record| record.identity.as_ref()), identity) {
            (Some(known), _) if known == identity => return Ok(None),
            (None, _) => {}
            (Some(Identity::Bridge { digest: Some(_), .. }), Identity::Bridge { .. }) => {
                // Editing the file is no way out of a suspension.
                suspension = record.and_then(|record| record.suspension.clone());
                displaced("Its file changed, so its consent and every grant are erased.");
            }
            (Some(_), Identity::Vouched) if !ever_enabled => {
                displaced("A plugin in the game displaced an outside program of the same name.");
            }
            (Some(Identity::SecretHash(_)), Identity::Bridge { digest: None, .. })
                if !ever_enabled =>
            {
                displaced("A built-in bridge displaced an outside program of the same name.");
            }
            (Some(Identity::Vouched), _) => refuse!("{id} is a plugin in the game. {FORGET}"),
            (Some(Identity::Bridge { .. }), _) => refuse!("{id} is a bridge. {FORGET}"),
            (Some(_), Identity::Vouched) => {
                refuse!("{id} is the name of an outside program that was enabled. {FORGET}")
            }
            (Some(_), Identity::Bridge { .. }) => {
                refuse!("{id} is the name of an outside program. {FORGET}")
            }
            (Some(_), _) if replace_unused && is_away && !ever_enabled => {
                displaced("A server in the config displaced what had its name before.");
            }
            (Some(_), _) => refuse!("{id} is known by another secret. {FORGET}"),
        }
        let is_full = record.is_none() && self.plugins.len() >= REMEMBERED_PLUGINS;
        let in_the_way = if is_full { self.dispensable()? } else { id.clone() };
        let erased = self.erase(&in_the_way, out);
        self.insert(PluginRecord {
            suspension,
            ..PluginRecord::new(id.clone(), Some(identity.clone()))
        });
        out.store_plugin(id);
        Ok(erased.as_ref().map(Erased::from))
    }

    /// Erases the bridge that holds a tool's name, if the plugin that it stands in for wants it.
    pub fn displace_bridge(
        &mut self,
        session: &PluginSession,
        tool: &ToolName,
        out: &mut Commands,
    ) -> Option<Erased> {
        self.plugin_in(session).ok().filter(|it| it.identity() == Some(&Identity::Vouched))?;
        let holder = self.holder(tool.as_str())?.clone();
        let Identity::Bridge { target, .. } = self.plugins.get(&holder)?.identity()? else {
            return None;
        };
        if *target != session.plugin {
            return None;
        }
        let detail = format!("{target} now offers {tool} itself, and displaced its bridge.");
        let entry = AuditEntry::about(AuditKind::Consent, &holder, detail);
        out.audit(entry.decided(AuditDecision::Displaced));
        self.erase(&holder, out).as_ref().map(Erased::from)
    }

    /// A plugin that is away, and that the player never decided about.
    fn dispensable(&self) -> Result<PluginId, Refusal> {
        let fits =
            |plugin: &&Plugin| plugin.link().is_none() && plugin.record.switch == Switch::Undecided;
        self.plugins().find(fits).map(|plugin| plugin.id().clone()).ok_or_else(|| {
            refusal!("{REMEMBERED_PLUGINS} plugins are known, which is the limit. The player can Forget some.")
        })
    }

    /// For a name that was reserved. Gives it as it is remembered.
    pub fn connect(&mut self, hello: Connect, out: &mut Commands) -> Result<PluginId, Refusal> {
        let Connect { session, identity, name, version, program } = hello;
        let plugin = self.plugins.get_mut(&session.plugin).ok_or(Refusal::SessionEnded)?;
        if plugin.connection.is_some() {
            refuse!("{} is connected already. Close its other connection first.", plugin.id());
        }
        plugin.connection = Some((session.link, identity));
        let record = &mut plugin.record;
        if record.name != name || record.version != version || record.program != program {
            record.name = name;
            record.version = version;
            record.program = program;
            out.store_plugin(&session.plugin);
        }
        Ok(plugin.id().clone())
    }

    /// That erases a plugin that had been forgotten.
    pub fn disconnect(
        &mut self,
        session: &PluginSession,
        out: &mut Commands,
    ) -> Result<Option<Erased>, Refusal> {
        let shown = self.new_id();
        let plugin = self.plugin_in_mut(session)?;
        plugin.connection = None;
        plugin.tools = Default::default();
        plugin.shown = shown;
        // Only the registration that was last on screen is worth its memory now.
        plugin.drawn.truncate(1);
        plugin.publish(out);
        let was_forgotten = plugin.record.identity.is_none();
        self.offered.retain(|_, provider| *provider != session.plugin);
        let erased = if was_forgotten { self.erase(&session.plugin, out) } else { None };
        Ok(erased.as_ref().map(Erased::from))
    }

    /// A plugin that is connected stays so, as a stranger that any other may displace.
    pub fn forget(&mut self, id: &PluginId, out: &mut Commands) -> Result<Erased, Refusal> {
        let old = self.erase(id, out).ok_or_else(|| Refusal::NoSuchPlugin(id.clone()))?;
        let detail = "The player erased its secret, its consent and every grant.";
        out.audit(AuditEntry::about(AuditKind::Consent, id, detail).decided(AuditDecision::Forget));
        let erased = Erased::from(&old);
        if old.connection.is_some() {
            let PluginRecord { plugin, name, version, program, .. } = old.record;
            self.offered.extend(old.tools.keys().map(|tool| (tool.clone(), plugin.clone())));
            let new = self.insert(PluginRecord {
                name,
                version,
                program,
                ..PluginRecord::new(plugin, None)
            });
            new.connection = old.connection;
            new.tools = old.tools;
            new.dependencies = old.dependencies;
            new.notify_status(out);
        }
        Ok(erased)
    }

    fn erase(&mut self, id: &PluginId, out: &mut Commands) -> Option<Plugin> {
        let mut plugin = self.plugins.remove(id)?;
        out.store_plugin(id);
        for (name, _) in self.kept_names.extract_if(|_, keeper| keeper == id) {
            Arc::make_mut(&mut plugin.tools).remove(&name);
            out.push(Command::ToolsChanged);
        }
        self.offered.retain(|_, provider| provider != id);
        if !plugin.listed.is_empty() {
            out.push(Command::ToolsChanged);
        }
        Some(plugin)
    }
}
