//! Plugins adding, changing and removing tools.

use std::sync::Arc;

use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capabilities, Mode, READING, titles};
use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::limits::TOOLS_PER_PLUGIN;
use xivmcp_messages::overview::PluginState;
use xivmcp_messages::tool::{Tool, Wording, deciding};
use xivmcp_messages::wire::plugin::{CapabilityMode, Registered};
use xivmcp_messages::{Refusal, refuse};

use super::card::{Card, widen};
use super::declaration::name_warning;
use super::policy::{Command, Policy};
use super::store::Key;

impl Policy {
    pub fn register(
        &mut self,
        session: &PluginSession,
        tool: Arc<Tool>,
    ) -> Result<Registered, Refusal> {
        let (name, capabilities) = (tool.name.clone(), tool.capabilities);
        if self.own_tool(name.as_str()).is_some() {
            refuse!(
                "{name} is one of xivmcp's own tools. Put your plugin's prefix before the name."
            );
        }
        if self.holder(name.as_str()).is_some_and(|holder| *holder != session.plugin) {
            refuse!("Another plugin holds the name {name}. Put your plugin's prefix before it.");
        }
        let card = self.in_session(session)?;
        match card.tools.get(&name) {
            None if card.tools.len() >= TOOLS_PER_PLUGIN => {
                refuse!(
                    "A plugin can have {TOOLS_PER_PLUGIN} tools, and no more. Remove one first."
                )
            }
            Some(old) if is_same(old, &tool) => {}
            _ => self.put(session, tool)?,
        }
        let card = self.in_session(session)?;
        let mode_of = |id| CapabilityMode { id, mode: card.record.section_mode(id) };
        Ok(Registered {
            enabled: card.state() == PluginState::Enabled,
            awaiting_consent: matches!(
                card.state(),
                PluginState::Undecided | PluginState::AwaitingConsent
            ),
            state: card.state(),
            capabilities: (READING | capabilities).iter().map(mode_of).collect(),
            warning: name_warning(&name),
            name,
        })
    }

    /// The plugin that offers this name, or that is away from it and had consent for it.
    pub fn holder(&self, name: &str) -> Option<&PluginId> {
        self.offered.get(name).or_else(|| {
            let keeper = self.cards.values().find(|card| card.record.consented.contains_key(name));
            keeper.map(|card| &card.record.plugin)
        })
    }

    fn put(&mut self, session: &PluginSession, tool: Arc<Tool>) -> Result<(), Refusal> {
        let (plugin, token) = (&session.plugin, self.token());
        let card = self.in_session(session)?;
        let earlier = earlier_form(card, &tool.name);
        Arc::make_mut(&mut card.tools).insert(tool.name.clone(), tool.clone());
        card.shown = token.clone();

        let own_modes = &mut card.record.own_modes;
        let loses_allow = own_modes.get(&tool.name).is_some_and(|own| {
            own.mode == Mode::Allow && !tool.capabilities.is_subset(own.capabilities)
        });
        if loses_allow {
            own_modes.remove(&tool.name);
        }
        let is_addition = card.additions_in(&card.tools).any(|added| added.tool == tool.name);
        let is_news = is_addition && widen(&mut card.record.announced, [&*tool]);
        if is_news {
            card.notification.get_or_insert(token);
        }
        if loses_allow || is_news {
            self.commands.push(Command::Store(Key::Plugin(plugin.clone())));
        }
        self.offered.insert(tool.name.clone(), plugin.clone());
        if earlier.as_ref().is_some_and(|(had, _)| !tool.capabilities.is_subset(*had))
            && is_addition
        {
            self.forget_answers(|answer| answer.tool == tool.name);
        }
        if let Some(detail) = describe_change(earlier, &tool) {
            self.audit_registration(plugin, &tool.name, detail);
        }
        self.reconcile(plugin);
        Ok(())
    }

    pub fn unregister(
        &mut self,
        session: &PluginSession,
        name: Option<&str>,
    ) -> Result<usize, Refusal> {
        let shown = self.token();
        let card = self.in_session(session)?;
        let is_meant = |tool: &&ToolName| name.is_none_or(|name| name == tool.as_str());
        let removed: Vec<_> = card.tools.keys().filter(is_meant).cloned().collect();
        if removed.is_empty() {
            return Ok(0);
        }
        Arc::make_mut(&mut card.tools).retain(|tool, _| removed.binary_search(tool).is_err());
        card.shown = shown;
        self.offered.retain(|tool, _| removed.binary_search(tool).is_err());
        match removed.as_slice() {
            [tool] => self.audit_registration(&session.plugin, tool, "Removed.".to_owned()),
            all => {
                let detail = format!("Removed all its {} tools.", all.len());
                self.audit(AuditEntry::about(AuditKind::Registration, &session.plugin, detail));
            }
        }
        self.reconcile(&session.plugin);
        Ok(removed.len())
    }

    fn audit_registration(&mut self, plugin: &PluginId, tool: &ToolName, detail: String) {
        let entry = AuditEntry::about(AuditKind::Registration, plugin, detail);
        self.audit(AuditEntry { tool: Some(tool.to_string()), ..entry });
    }
}

fn is_same(old: &Tool, new: &Tool) -> bool {
    (old.capabilities, old.destructive, &old.wording)
        == (new.capabilities, new.destructive, &new.wording)
}

/// The tool as it was a moment ago, or else as it was consented to.
fn earlier_form(card: &Card, name: &ToolName) -> Option<(Capabilities, Wording)> {
    let live = card.tools.get(name).map(|tool| (tool.capabilities, tool.wording.clone()));
    live.or_else(|| {
        card.record.consented.get(name).map(|tool| (tool.capabilities, tool.wording.clone()))
    })
}

fn describe_change(earlier: Option<(Capabilities, Wording)>, tool: &Tool) -> Option<String> {
    let Some((had, wording)) = earlier else {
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
