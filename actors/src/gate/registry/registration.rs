//! Plugins adding, changing and removing tools, and naming those of others that they use.

use std::sync::Arc;

use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::titles;
use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::limits::TOOLS_PER_PLUGIN;
use xivmcp_messages::overview::DependencyState;
use xivmcp_messages::tool::{Tool, deciding};
use xivmcp_messages::{Refusal, refuse};

use super::plugin::{ConsentedTool, add_tool};
use super::{Plugin, Registry};
use crate::gate::commands::Commands;
use crate::gate::dependencies::Dependency;

const MAX_USED_TOOLS: usize = 256;

/// What a registration did to the tool of that name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolChange {
    None,
    /// It can now do something that the player has not seen.
    GainedCapability,
    Other,
}

impl Registry {
    pub fn register(
        &mut self,
        session: &PluginSession,
        tool: &Arc<Tool>,
        out: &mut Commands,
    ) -> Result<ToolChange, Refusal> {
        let name = &tool.name;
        if self.own_tool(name.as_str()).is_some() {
            refuse!(
                "{name} is one of xivmcp's own tools. Put your plugin's prefix before the name."
            );
        }
        if self.holder(name.as_str()).is_some_and(|holder| *holder != session.plugin) {
            refuse!("Another plugin holds the name {name}. Put your plugin's prefix before it.");
        }
        let shown = self.new_id();
        let plugin = self.plugin_in_mut(session)?;
        match plugin.tools.get(name) {
            None if plugin.tools.len() >= TOOLS_PER_PLUGIN => {
                refuse!(
                    "A plugin can have {TOOLS_PER_PLUGIN} tools, and no more. Remove one first."
                )
            }
            Some(old) if is_same(old, tool) => return Ok(ToolChange::None),
            _ => {}
        }
        let earlier = earlier_form(plugin, name);
        Arc::make_mut(&mut plugin.tools).insert(name.clone(), tool.clone());
        plugin.shown = shown.clone();
        let is_addition = plugin.additions_in(&plugin.tools).any(|added| added.tool == *name);
        if is_addition && add_tool(&mut plugin.record.announced, tool) {
            plugin.notification.get_or_insert(shown);
            out.store_plugin(&session.plugin);
        }
        let gained =
            earlier.as_ref().is_some_and(|had| !tool.capabilities.is_subset(had.capabilities));
        if let Some(detail) = describe_change(earlier, tool) {
            out.audit(registration_line(&session.plugin, Some(name), detail));
        }
        plugin.publish(out);
        self.offered.insert(name.clone(), session.plugin.clone());
        Ok(if gained && is_addition { ToolChange::GainedCapability } else { ToolChange::Other })
    }

    /// Removes one tool, or with no name all, and says how many went.
    pub fn unregister(
        &mut self,
        session: &PluginSession,
        name: Option<&str>,
        out: &mut Commands,
    ) -> Result<usize, Refusal> {
        let shown = self.new_id();
        let plugin = self.plugin_in_mut(session)?;
        let is_meant = |tool: &ToolName| name.is_none_or(|name| name == tool.as_str());
        let removed: Vec<_> = plugin.tools.keys().filter(|tool| is_meant(tool)).cloned().collect();
        out.audit(match removed.as_slice() {
            [] => return Ok(0),
            [tool] => registration_line(&session.plugin, Some(tool), "Removed.".to_owned()),
            all => registration_line(
                &session.plugin,
                None,
                format!("Removed all its {} tools.", all.len()),
            ),
        });
        Arc::make_mut(&mut plugin.tools).retain(|tool, _| !is_meant(tool));
        plugin.shown = shown;
        plugin.publish(out);
        self.offered.retain(|tool, _| removed.binary_search(tool).is_err());
        Ok(removed.len())
    }

    pub fn declare(
        &mut self,
        session: &PluginSession,
        dependencies: Vec<Dependency>,
        states: Vec<DependencyState>,
    ) -> Result<(), Refusal> {
        let plugin = self.plugin_in_mut(session)?;
        plugin.dependencies = dependencies;
        plugin.dependency_states = states;
        Ok(())
    }

    /// Tells a plugin that its declared tools have come or gone.
    pub fn dependencies_changed(
        &mut self,
        id: &PluginId,
        states: Vec<DependencyState>,
        out: &mut Commands,
    ) {
        if let Some(plugin) = self.plugins.get_mut(id) {
            plugin.dependency_states = states;
            plugin.notify_status(out);
        }
    }

    /// Gives a plugin's card the sections of another's tool that one of its jobs uses.
    pub fn note_use(&mut self, id: &PluginId, tool: &Tool, out: &mut Commands) {
        let capabilities = self.possible_capabilities(tool);
        let Some(plugin) = self.plugins.get_mut(id).filter(|_| tool.plugin() != Some(id)) else {
            return;
        };
        let used = &mut plugin.record.used;
        if used.insert(tool.name.clone(), capabilities) != Some(capabilities) {
            if used.len() > MAX_USED_TOOLS {
                used.retain(|name, _| *name == tool.name);
            }
            out.store_plugin(id);
        }
    }
}

fn registration_line(plugin: &PluginId, tool: Option<&ToolName>, detail: String) -> AuditEntry {
    let tool = tool.map(ToolName::to_string);
    AuditEntry { tool, ..AuditEntry::about(AuditKind::Registration, plugin, detail) }
}

fn is_same(old: &Tool, new: &Tool) -> bool {
    old.capabilities == new.capabilities
        && old.destructive == new.destructive
        && old.wording == new.wording
}

/// The tool as it was a moment ago, or else as it was consented to.
fn earlier_form(plugin: &Plugin, name: &ToolName) -> Option<ConsentedTool> {
    let form = |tool: &Arc<Tool>| ConsentedTool {
        capabilities: tool.capabilities,
        wording: tool.wording.clone(),
    };
    plugin.tools.get(name).map(form).or_else(|| plugin.record.consented.get(name).cloned())
}

fn describe_change(earlier: Option<ConsentedTool>, tool: &Tool) -> Option<String> {
    let Some(ConsentedTool { capabilities: had, wording }) = earlier else {
        return Some(format!("Added, with: {}.", titles(deciding(tool.capabilities))));
    };
    let (gained, dropped) = (tool.capabilities - had, had - tool.capabilities);
    let changes = [
        (!gained.is_empty()).then(|| format!("Gained: {}.", titles(gained))),
        (!dropped.is_empty()).then(|| format!("Dropped: {}.", titles(dropped))),
        (wording.description != tool.wording.description)
            .then(|| "Changed its description.".into()),
        (wording.schema.get() != tool.wording.schema.get()).then(|| "Changed its schema.".into()),
    ];
    changes.into_iter().flatten().reduce(|all, change| format!("{all} {change}"))
}
