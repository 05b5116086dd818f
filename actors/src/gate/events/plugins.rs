//! Plugins coming, registering, being suspended and going.

use std::sync::Arc;

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{Connect, Identity, PluginSession};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::overview::{DependencyView, Suspension};
use xivmcp_messages::tool::Tool;
use xivmcp_messages::wire::plugin::{DependencySpec, Registered};

use super::{Transition, was_it_you};
use crate::connected_plugins::ConnectedPlugin;
use crate::gate::commands::Command;
use crate::gate::registry::{Erased, ToolChange};
use crate::gate::{dependencies, views};

impl Transition<'_> {
    pub fn reserve_name(
        &mut self,
        plugin: &PluginId,
        identity: &Identity,
        replace_unused: bool,
    ) -> Result<(), Refusal> {
        let registry = &mut self.state.registry;
        if let Some(erased) = registry.reserve_name(plugin, identity, replace_unused, self.out)? {
            self.erased(erased);
        }
        Ok(())
    }

    /// Gives the name as it is remembered.
    pub fn connect(&mut self, hello: Connect) -> Result<PluginId, Refusal> {
        self.state.registry.check_room_to_connect(&hello.session.plugin)?;
        self.reserve_name(&hello.session.plugin, &hello.identity, false)?;
        let plugin = self.state.registry.connect(hello, self.out)?;
        self.state.questions.plugin_connected(&plugin);
        self.review();
        Ok(plugin)
    }

    /// Takes over a plugin from the gate before this one, which has audited its registration.
    pub fn take_over(&mut self, plugin: ConnectedPlugin) -> Result<(), Refusal> {
        let session = plugin.hello.session.clone();
        self.connect(plugin.hello)?;
        let audited = self.out.0.len();
        for tool in plugin.tools.values() {
            self.register(&session, tool)?;
        }
        self.out
            .0
            .extract_if(audited.., |command| matches!(command, Command::Audit(_)))
            .for_each(drop);
        self.declare(&session, plugin.dependencies).map(drop)
    }

    pub fn disconnect(&mut self, session: &PluginSession) {
        let Ok(erased) = self.state.registry.disconnect(session, self.out) else { return };
        self.state.questions.plugin_disconnected(&session.plugin);
        if let Some(erased) = erased {
            self.erased(erased);
        }
        self.review();
    }

    pub fn register(
        &mut self,
        session: &PluginSession,
        tool: &Arc<Tool>,
    ) -> Result<Registered, Refusal> {
        if let Some(bridge) = self.state.registry.displace_bridge(session, &tool.name, self.out) {
            self.erased(bridge);
        }
        let change = self.state.registry.register(session, tool, self.out)?;
        if change == ToolChange::GainedCapability {
            self.state.grants.remembered.forget(|answer| answer.tool == tool.name, self.out);
        }
        if change != ToolChange::None {
            self.state.grants.modes.tool_changed(&session.plugin, tool, self.out);
            self.review();
        }
        views::registered(self.facts(), session, tool)
    }

    pub fn unregister(
        &mut self,
        session: &PluginSession,
        name: Option<&str>,
    ) -> Result<usize, Refusal> {
        let removed = self.state.registry.unregister(session, name, self.out)?;
        self.review();
        Ok(removed)
    }

    pub fn declare(
        &mut self,
        session: &PluginSession,
        specs: Vec<DependencySpec>,
    ) -> Result<Vec<DependencyView>, Refusal> {
        let declared = dependencies::check(&self.state.registry, specs)?;
        let views = dependencies::views(self.facts(), &declared);
        self.state.registry.declare(
            session,
            declared,
            views.iter().map(|view| view.state).collect(),
        )?;
        self.out.push(Command::Redraw);
        Ok(views)
    }

    /// A plugin's actor began afresh, which ends its `session` answers.
    pub fn actor_restarted(&mut self, plugin: &PluginId) {
        self.state.grants.remembered.end_session_of(plugin, self.out);
    }

    pub fn suspend(&mut self, plugin: &PluginId, suspension: &Suspension) {
        let Some(reason) = self.state.registry.suspend(plugin, suspension.clone(), self.out) else {
            return self.out.push(Command::StopJudging(plugin.clone()));
        };
        let line = format!("{plugin} was suspended: {}", suspension.reason);
        self.out.push(Command::TellPlayer(format!("{line} See /xivmcp → Third-party plugins.")));
        self.stop_plugin(plugin, &reason);
        self.withdraw(|open| open.is_about(plugin) && !was_it_you::outlasts(open, suspension));
        self.review();
    }

    pub(super) fn lift(&mut self, plugin: PluginId, resume_jobs: bool) -> Result<(), Refusal> {
        self.state.registry.lift(&plugin, self.out)?;
        self.withdraw_suspicions_of(&plugin);
        self.out.push(Command::Lifted { plugin, resume_jobs });
        Ok(())
    }

    /// Ends all that belonged to a plugin that the registry has erased.
    pub(super) fn erased(&mut self, Erased { plugin, tools }: Erased) {
        self.out.push(Command::DisownJobs(plugin.clone()));
        self.stop_plugin(&plugin, &Refusal::Forgotten(plugin.clone()));
        self.withdraw(|open| open.is_about(&plugin));
        self.state.grants.drop_those_of(|other| *other == plugin, self.out);
        self.state.grants.spending.drop_tools(&tools, self.out);
    }

    fn stop_plugin(&mut self, plugin: &PluginId, reason: &Refusal) {
        self.out.push(Command::StopJudging(plugin.clone()));
        self.cancel_calls(|call| call.involves(plugin), reason);
    }
}
