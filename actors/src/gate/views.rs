//! The gate's state as the player, the assistant and each plugin see it.

use std::collections::BTreeMap;
use std::sync::Arc;

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{Identity, PluginSession};
use xivmcp_messages::capability::{Capabilities, Capability, Mode};
use xivmcp_messages::ids::ToolName;
use xivmcp_messages::overview::{
    ConsentNotification, Decisions, ModuleView, PluginState, PluginView, Section, SpendingApproval,
    ToolView,
};
use xivmcp_messages::tool::{Access, Module, Tool, Wording, deciding};
use xivmcp_messages::wire::plugin::{CapabilityMode, Permission, Status, ToolStatus};

use super::card::Card;
use super::declaration::name_warning;
use super::policy::Policy;
use super::records::Switch;

/// More plugins than this share one notification.
const SEPARATE_NOTIFICATIONS: usize = 3;

impl Policy {
    pub fn listed_tools(&self) -> Vec<Arc<Tool>> {
        let is_on =
            |tool: &&Arc<Tool>| tool.module().is_some_and(|module| self.host.module(module).on);
        let listed = self.cards.values().filter_map(|card| card.published.listed.as_ref());
        self.own_tools
            .iter()
            .filter(is_on)
            .chain(listed.flat_map(|tools| tools.values()))
            .cloned()
            .collect()
    }

    pub fn status(&mut self, session: &PluginSession) -> Result<Status, Refusal> {
        self.in_session(session)?;
        let card = self.card(&session.plugin)?;
        let tool_status =
            |view: ToolView| ToolStatus { name: view.name, mode: view.mode, own: view.own };
        let mode_of = |section: Section| CapabilityMode { id: section.id, mode: section.mode };
        Ok(Status {
            state: card.state(),
            can_run: card.may_run().is_ok(),
            suspend_reason: suspend_reason(card),
            tools: tool_views(card).into_iter().map(tool_status).collect(),
            capabilities: self.sections(card).into_iter().map(mode_of).collect(),
            dependencies: self.dependency_views(card),
        })
    }

    pub fn permission(
        &mut self,
        session: &PluginSession,
        capability: Capability,
    ) -> Result<Permission, Refusal> {
        let card = self.in_session(session)?;
        let state = card.state();
        let enabled = state == PluginState::Enabled;
        let mode = if enabled { card.record.section_mode(capability) } else { Mode::Deny };
        Ok(Permission { mode, enabled, suspended: state == PluginState::Suspended, state })
    }

    pub fn spending_approvals(&mut self) -> Vec<SpendingApproval> {
        self.expire_spending();
        self.host.spending.iter().map(|standing| standing.approval.clone()).collect()
    }

    pub fn decisions(&mut self) -> Decisions {
        self.cards.values_mut().for_each(Card::draw);
        Decisions {
            spending: self.spending_approvals(),
            plugins: self.cards.values().map(|card| self.plugin_view(card)).collect(),
            modules: Module::ALL.map(|module| self.module_view(module)).into(),
            questions: self.questions.iter().map(|open| open.question.clone()).collect(),
            notifications: self.notifications(),
            remembered: self.host.remembered.clone(),
            calls_in_flight: self.calls.len(),
            stopped: self.host.stopped,
            browser_grants: self.browser_grants(),
        }
    }

    fn notifications(&self) -> Vec<ConsentNotification> {
        let open = self.cards.values().filter_map(|card| {
            Some(ConsentNotification {
                id: card.notification.clone()?,
                plugins: vec![card.record.plugin.clone()],
            })
        });
        let open: Vec<_> = open.collect();
        if open.len() <= SEPARATE_NOTIFICATIONS {
            return open;
        }
        let plugins = open.into_iter().flat_map(|notification| notification.plugins).collect();
        vec![ConsentNotification { id: "several".to_owned(), plugins }]
    }

    fn plugin_view(&self, card: &Card) -> PluginView {
        let record = &card.record;
        let identity =
            card.presence.as_ref().map(|present| &present.identity).or(record.identity.as_ref());
        PluginView {
            plugin: record.plugin.clone(),
            name: record.name.clone(),
            version: record.version.clone(),
            connected: card.presence.is_some(),
            vouched: identity == Some(&Identity::Vouched),
            program: record.program.clone(),
            state: card.state(),
            switched_on: record.switch == Switch::Enabled,
            suspend_reason: suspend_reason(card),
            suspension: record.suspension.clone(),
            shown: card.shown.clone(),
            additions: card.additions_in(&card.tools).collect(),
            sections: self.sections(card),
            tools: tool_views(card),
            dependencies: self.dependency_views(card),
            calls_in_flight: self.calls_in_flight(Some(&record.plugin)),
        }
    }

    fn sections(&self, card: &Card) -> Vec<Section> {
        let declared = card.dependencies.iter().filter_map(|dependency| {
            let tool = self.tool(dependency.tool.as_str()).ok()?;
            let is_its_own = tool.plugin() == Some(&card.record.plugin);
            (!is_its_own).then(|| (tool.name.clone(), self.possible_capabilities(&tool)))
        });
        let used: BTreeMap<_, _> = card.record.used.clone().into_iter().chain(declared).collect();
        let all = used.values().fold(card.own_sections(), |all, capabilities| all | *capabilities);
        let section = |id| {
            let brings_it =
                used.iter().filter(|(_, capabilities)| deciding(**capabilities).contains(id));
            let used_tools = brings_it.map(|(tool, _)| tool.clone()).collect();
            Section { id, mode: card.record.section_mode(id), used_tools }
        };
        all.iter().map(section).collect()
    }

    fn module_view(&self, module: Module) -> ModuleView {
        let setting = self.host.module(module);
        let view = |tool: &Arc<Tool>| ToolView {
            name: tool.name.clone(),
            wording: tool.wording.clone(),
            read_only: tool.read_only(),
            destructive: tool.destructive,
            capabilities: if tool.read_only() {
                deciding(tool.capabilities)
            } else {
                self.possible_capabilities(tool)
            },
            dropped: Capabilities::empty(),
            mode: self.own_tool_mode(tool),
            own: self.host.own_modes.get(&tool.name).copied(),
            earlier_wording: None,
            warning: None,
        };
        let tools =
            self.own_tools.iter().filter(|tool| tool.module() == Some(module)).map(view).collect();
        ModuleView {
            module,
            on: setting.on,
            reading: setting.reading,
            changes: setting.changes,
            tools,
        }
    }

    fn own_tool_mode(&self, tool: &Tool) -> Mode {
        let module = tool.module().map(|module| self.host.module(module).mode(Access::of(tool)));
        self.host.own_modes.get(&tool.name).copied().or(module).unwrap_or(Mode::Deny)
    }
}

fn suspend_reason(card: &Card) -> Option<String> {
    card.record.suspension.as_ref().map(|suspension| suspension.reason.clone())
}

fn tool_views(card: &Card) -> Vec<ToolView> {
    let view = |name: &ToolName, wording: &Wording, declared: Capabilities, destructive: bool| {
        let consented = card.record.consented.get(name);
        let acting = declared | consented.map(|tool| tool.capabilities).unwrap_or_default();
        ToolView {
            name: name.clone(),
            wording: wording.clone(),
            read_only: acting.is_empty(),
            destructive,
            capabilities: deciding(acting),
            dropped: acting - declared,
            mode: card.tool_mode(name, acting),
            own: card.record.own_mode(name, acting),
            earlier_wording: consented
                .map(|tool| &tool.wording)
                .filter(|seen| *seen != wording)
                .cloned(),
            warning: name_warning(name),
        }
    };
    if card.presence.is_some() {
        let offered = card.tools.values();
        offered
            .map(|tool| view(&tool.name, &tool.wording, tool.capabilities, tool.destructive))
            .collect()
    } else {
        let consented = card.record.consented.iter();
        consented.map(|(name, tool)| view(name, &tool.wording, tool.capabilities, false)).collect()
    }
}
