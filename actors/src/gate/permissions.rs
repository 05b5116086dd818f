//! Allow, Ask or Deny: what the settings say to one asker using one tool.

use std::sync::Arc;

use xivmcp_messages::capability::{Capabilities, Capability, Mode};
use xivmcp_messages::ids::{Asker, PluginId};
use xivmcp_messages::tool::{Access, Conduct, Module, Provider, Tool, deciding};
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::policy::Policy;

const IN_PLUGINS: &str = "The player can change that in /xivmcp → Third-party plugins.";
const IN_MODULES: &str = "The player can change that in /xivmcp → Modules.";

impl Policy {
    /// The tool of that name, hidden or not.
    pub fn tool(&self, name: &str) -> Result<Arc<Tool>, Refusal> {
        let offered = || self.cards.get(self.offered.get(name)?)?.tools.get(name);
        self.own_tool(name).or_else(offered).cloned().ok_or_else(|| match self.holder(name) {
            Some(plugin) => refusal!(
                "{name} is a tool of {plugin}, which does not offer it now. Try again once that plugin is loaded."
            ),
            None => refusal!(
                "There is no tool {}. list_plugin_tools shows those that plugins offer now.",
                text::quoted(name)
            ),
        })
    }

    /// Refuses what is hidden or suspended, and what a plugin that may not run asks for.
    pub fn check_available(&self, asker: &Asker, tool: &Tool) -> Result<(), Refusal> {
        match &tool.provider {
            Provider::Plugin(plugin) => self.card(plugin)?.may_run()?,
            Provider::Host(traits) => self.check_module_on(traits.module)?,
        }
        asker.plugin().map_or(Ok(()), |plugin| self.card(plugin)?.may_run())
    }

    pub fn check_module_on(&self, module: Module) -> Result<(), Refusal> {
        if !self.host.module(module).on {
            refuse!("The {} module is switched off. {IN_MODULES}", module.title());
        }
        Ok(())
    }

    pub fn check_not_stopped(&self) -> Result<(), Refusal> {
        if self.host.stopped {
            refuse!("The player pressed Stop everything. Only they can release it, in /xivmcp.");
        }
        Ok(())
    }

    /// The acting capabilities that decide a tool.
    pub fn acting_capabilities(&self, tool: &Tool) -> Capabilities {
        let card = tool.plugin().and_then(|plugin| self.cards.get(plugin));
        card.map_or(tool.capabilities, |card| card.acting_capabilities(tool))
    }

    pub fn acts(&self, tool: &Tool) -> bool {
        tool.conduct == Conduct::Acts
            || (tool.plugin().is_some() && !self.acting_capabilities(tool).is_empty())
    }

    /// Which of `capabilities` are at Ask. One that is at Deny refuses them all.
    pub fn asking(
        &self,
        asker: &Asker,
        tool: &Tool,
        capabilities: Capabilities,
    ) -> Result<Capabilities, Refusal> {
        let mut asking = Capabilities::empty();
        for capability in deciding(capabilities) {
            let mut asks = self.provider_asks(tool, capability)?;
            if let Some(plugin) = asker.plugin().filter(|plugin| tool.plugin() != Some(plugin)) {
                asks |= self.section_asks(plugin, capability)?;
            }
            if asks {
                asking |= capability;
            }
        }
        Ok(asking)
    }

    fn provider_asks(&self, tool: &Tool, capability: Capability) -> Result<bool, Refusal> {
        let name = &tool.name;
        match &tool.provider {
            Provider::Plugin(plugin) => {
                match self.card(plugin)?.record.own_mode(name, capability.into()) {
                    Some(own) => {
                        asks(own, || refusal!("{name} is set to Deny for {plugin}. {IN_PLUGINS}"))
                    }
                    None => self.section_asks(plugin, capability),
                }
            }
            Provider::Host(traits) => {
                let (module, access) = (traits.module, Access::of(tool));
                let asks = match self.host.own_modes.get(name) {
                    Some(own) => asks(*own, || refusal!("{name} is set to Deny. {IN_MODULES}")),
                    None => asks(self.host.module(module).mode(access), || {
                        let (access, module) = (access.title(), module.title());
                        refusal!("{access} is set to Deny for the {module} module. {IN_MODULES}")
                    }),
                };
                Ok(asks? && tool.conduct != Conduct::Defers)
            }
        }
    }

    fn section_asks(&self, plugin: &PluginId, capability: Capability) -> Result<bool, Refusal> {
        asks(self.card(plugin)?.record.section_mode(capability), || {
            refusal!("{} is set to Deny for {plugin}. {IN_PLUGINS}", capability.title())
        })
    }
}

fn asks(mode: Mode, denial: impl FnOnce() -> Refusal) -> Result<bool, Refusal> {
    match mode {
        Mode::Allow => Ok(false),
        Mode::Ask => Ok(true),
        Mode::Deny => Err(denial()),
    }
}
