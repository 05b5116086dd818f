//! The gate's state as the player, the assistant and each plugin see it.

use std::collections::BTreeMap;
use std::sync::Arc;

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{Identity, PluginSession};
use xivmcp_messages::capability::{Capabilities, Capability, Mode, READING};
use xivmcp_messages::ids::ToolName;
use xivmcp_messages::overview::{
    ActiveCall, ConsentNotification, GateView, ModuleView, PluginState, PluginView, Section,
    ToolView,
};
use xivmcp_messages::player_limits::LimitsView;
use xivmcp_messages::tool::{Access, Module, Tool, Wording, deciding};
use xivmcp_messages::wire::plugin::{CapabilityMode, Permission, Registered, Status, ToolStatus};

use super::calls::AdmittedCall;
use super::decision::Facts;
use super::dependencies;
use super::registry::{Plugin, Switch, name_warning};

/// More plugins than this share one notification.
const SEPARATE_NOTIFICATIONS: usize = 3;

pub fn listed_tools(facts: Facts) -> Vec<Arc<Tool>> {
    let is_on =
        |tool: &&Arc<Tool>| tool.switched_with().is_none_or(|it| facts.grants.modes.module(it).on);
    let of_plugins = facts.registry.plugins().flat_map(|plugin| &plugin.listed);
    facts.registry.own_tools().filter(is_on).chain(of_plugins).cloned().collect()
}

/// `offered` is the tool of that name, unless its plugin is away.
fn warning(facts: Facts, name: &ToolName, offered: Option<&Tool>) -> Option<String> {
    let of_name = facts.registry.kept_name_notice(name.as_str()).or_else(|| name_warning(name));
    let of_schema = offered.and_then(|tool| tool.arguments.warning()).map(str::to_owned);
    of_name.into_iter().chain(of_schema).reduce(|first, second| format!("{first} {second}"))
}

pub fn registered(
    facts: Facts,
    session: &PluginSession,
    tool: &Tool,
) -> Result<Registered, Refusal> {
    let state = facts.registry.plugin_in(session)?.state;
    let mode_of =
        |id| CapabilityMode { id, mode: facts.grants.modes.capability_mode(&session.plugin, id) };
    Ok(Registered {
        name: tool.name.clone(),
        enabled: state == PluginState::Enabled,
        awaiting_consent: matches!(state, PluginState::Undecided | PluginState::AwaitingConsent),
        state,
        capabilities: (READING | tool.capabilities).iter().map(mode_of).collect(),
        warning: warning(facts, &tool.name, Some(tool)),
    })
}

pub fn status(facts: Facts, session: &PluginSession) -> Result<Status, Refusal> {
    let plugin = facts.registry.plugin_in(session)?;
    let view = plugin_view(facts, plugin);
    let tool_status =
        |tool: ToolView| ToolStatus { name: tool.name, mode: tool.mode, own: tool.own };
    let mode_of = |section: Section| CapabilityMode { id: section.id, mode: section.mode };
    Ok(Status {
        state: view.state,
        can_run: plugin.may_run().is_ok() && !view.held,
        held: view.held,
        suspend_reason: view.suspend_reason,
        tools: view.tools.into_iter().map(tool_status).collect(),
        capabilities: view.sections.into_iter().map(mode_of).collect(),
        dependencies: view.dependencies,
        adaptive_jobs: true,
    })
}

pub fn permission(
    facts: Facts,
    session: &PluginSession,
    capability: Capability,
) -> Result<Permission, Refusal> {
    let state = facts.registry.plugin_in(session)?.state;
    let enabled = state == PluginState::Enabled;
    let mode = if enabled {
        facts.grants.modes.capability_mode(&session.plugin, capability)
    } else {
        Mode::Deny
    };
    Ok(Permission { mode, enabled, suspended: state == PluginState::Suspended, state })
}

pub fn limits(facts: Facts) -> LimitsView {
    LimitsView { limits: facts.grants.limits.get().clone(), spent_today: facts.spent_today() }
}

pub fn decisions(facts: Facts, browser_grants: Option<bool>) -> GateView {
    GateView {
        spending: facts.grants.spending.iter().cloned().collect(),
        plugins: facts.registry.plugins().map(|plugin| plugin_view(facts, plugin)).collect(),
        modules: Module::ALL.map(|module| module_view(facts, module)).into(),
        questions: facts.questions.iter().map(|open| open.question.clone()).collect(),
        notifications: notifications(facts),
        remembered: facts.grants.remembered.all().to_vec(),
        excuses: facts.grants.excuses.all().to_vec(),
        limits: limits(facts),
        calls_in_flight: facts.calls.iter().count(),
        active_calls: active_calls(facts),
        stopped: facts.grants.modes.is_stopped(),
        browser_grants,
    }
}

fn active_calls(facts: Facts) -> Vec<ActiveCall> {
    let running = facts.calls.iter().filter(|call| call.launched);
    let mut active: Vec<_> =
        running.filter(|call| call.task.is_some() || facts.registry.acts(&call.tool)).collect();
    active.sort_by_key(|call| call.order);
    let view = |AdmittedCall { info, task, .. }: &AdmittedCall| ActiveCall {
        call_id: info.id.clone(),
        tool: info.tool.clone(),
        asker: info.asker.clone(),
        job_id: info.job.clone(),
        task: task.clone(),
    };
    active.into_iter().map(view).collect()
}

fn notifications(facts: Facts) -> Vec<ConsentNotification> {
    let open = facts.registry.plugins().filter_map(|plugin| {
        Some(ConsentNotification {
            id: plugin.notification.clone()?,
            plugins: vec![plugin.id().clone()],
        })
    });
    let open: Vec<_> = open.collect();
    if open.len() <= SEPARATE_NOTIFICATIONS {
        return open;
    }
    let plugins = open.into_iter().flat_map(|notification| notification.plugins).collect();
    vec![ConsentNotification { id: "several".to_owned(), plugins }]
}

fn plugin_view(facts: Facts, plugin: &Plugin) -> PluginView {
    let record = &plugin.record;
    let tools = tool_views(facts, plugin);
    PluginView {
        plugin: record.plugin.clone(),
        name: record.name.clone(),
        version: record.version.clone(),
        connected: plugin.link().is_some(),
        vouched: plugin.identity() == Some(&Identity::Vouched),
        program: record.program.clone(),
        state: plugin.state,
        switched_on: record.switch == Switch::Enabled,
        suspend_reason: record.suspension.as_ref().map(|suspension| suspension.reason.clone()),
        suspension: record.suspension.clone(),
        shown: plugin.shown.clone(),
        additions: plugin.awaiting_consent(),
        refused: plugin.refused(),
        held: facts.questions.holds(plugin.id()),
        sections: sections(facts, plugin, &tools),
        tools,
        dependencies: dependencies::views(facts, &plugin.dependencies),
        calls_in_flight: facts.calls.in_flight(Some(plugin.id())),
        notes: Vec::new(),
    }
}

fn sections(facts: Facts, plugin: &Plugin, tools: &[ToolView]) -> Vec<Section> {
    let declared = plugin.dependencies.iter().filter_map(|dependency| {
        let tool = facts.registry.tool(dependency.tool.as_str()).ok()?;
        let is_its_own = tool.plugin() == Some(plugin.id());
        (!is_its_own).then(|| (tool.name.clone(), facts.registry.possible_capabilities(&tool)))
    });
    let used: BTreeMap<_, _> = plugin.record.used.clone().into_iter().chain(declared).collect();
    let all: Capabilities = tools
        .iter()
        .map(|tool| &tool.capabilities)
        .chain(used.values())
        .copied()
        .flatten()
        .collect();
    let section = |id| {
        let bringing_it =
            used.iter().filter(|(_, capabilities)| deciding(**capabilities).contains(id));
        let used_tools = bringing_it.map(|(tool, _)| tool.clone()).collect();
        Section { id, mode: facts.grants.modes.capability_mode(plugin.id(), id), used_tools }
    };
    (READING | all).iter().map(section).collect()
}

fn tool_views(facts: Facts, plugin: &Plugin) -> Vec<ToolView> {
    let modes = &facts.grants.modes;
    let view = |name: &ToolName, wording: &Wording, declared: Capabilities, destructive: bool| {
        let acting = plugin.acting_capabilities(name);
        let own = modes.plugin_tool_mode(plugin.id(), name, acting);
        let strictest =
            deciding(acting).iter().map(|id| modes.capability_mode(plugin.id(), id)).max();
        let last_seen = plugin.record.consented.get(name).map(|tool| &tool.wording);
        ToolView {
            name: name.clone(),
            wording: wording.clone(),
            read_only: acting.is_empty(),
            destructive,
            capabilities: deciding(acting),
            dropped: acting - declared,
            mode: own.or(strictest).unwrap_or(Mode::Deny),
            own,
            earlier_wording: last_seen.filter(|seen| *seen != wording).cloned(),
            warning: warning(facts, name, plugin.tools.get(name).map(Arc::as_ref)),
        }
    };
    if plugin.link().is_some() {
        let offered = plugin.tools.values();
        offered
            .map(|tool| view(&tool.name, &tool.wording, tool.capabilities, tool.destructive))
            .collect()
    } else {
        let consented = plugin.record.consented.iter();
        consented.map(|(name, tool)| view(name, &tool.wording, tool.capabilities, false)).collect()
    }
}

fn module_view(facts: Facts, module: Module) -> ModuleView {
    let modes = &facts.grants.modes;
    let view = |tool: &Arc<Tool>| ToolView {
        name: tool.name.clone(),
        wording: tool.wording.clone(),
        read_only: tool.read_only(),
        destructive: tool.destructive,
        capabilities: if tool.read_only() {
            READING
        } else {
            facts.registry.possible_capabilities(tool)
        },
        dropped: Capabilities::empty(),
        mode: modes
            .own_tool_mode(&tool.name)
            .unwrap_or(modes.module_mode(module, Access::of(tool))),
        own: modes.own_tool_mode(&tool.name),
        earlier_wording: None,
        warning: None,
    };
    let tools = facts.registry.own_tools().filter(|tool| tool.module() == Some(module));
    let setting = modes.module(module);
    ModuleView {
        module,
        on: setting.on,
        reading: setting.reading,
        changes: setting.changes,
        tools: tools.map(view).collect(),
    }
}
