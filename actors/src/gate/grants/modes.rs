//! Allow, Ask or Deny, as set for capabilities, modules and single tools; and the host's switches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capabilities, Capability, Mode, always_asks};
use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::tool::{Access, Module, Tool};
use xivmcp_messages::{Refusal, refuse};

use crate::gate::commands::{Command, Commands};

pub struct Modes {
    host: HostModes,
    plugins: BTreeMap<PluginId, PluginModes>,
}

/// The settings that belong to no one plugin, as they are stored.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostModes {
    modules: BTreeMap<Module, ModuleSetting>,
    own_modes: BTreeMap<ToolName, Mode>,
    stopped: bool,
    /// Why the host itself turned Stop everything on. It is shown until the player releases that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stop_reason: Option<String>,
    browser_grants: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ModuleSetting {
    pub on: bool,
    pub reading: Mode,
    pub changes: Mode,
}

/// One plugin's settings, as they are stored.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginModes {
    modes: BTreeMap<Capability, Mode>,
    own_modes: BTreeMap<ToolName, ToolSetting>,
}

/// A tool's own setting, with what the tool could do when it was made.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct ToolSetting {
    mode: Mode,
    capabilities: Capabilities,
}

impl HostModes {
    /// Stands in for a damaged file, which may have denied anything: nothing starts at Allow.
    pub fn all_ask() -> Self {
        let setting = ModuleSetting { on: true, reading: Mode::Ask, changes: Mode::Ask };
        Self { modules: Module::ALL.map(|module| (module, setting)).into(), ..Self::default() }
    }

    pub fn stop_everything(&mut self, reason: String) {
        self.stopped = true;
        self.stop_reason = Some(reason);
    }
}

impl Modes {
    pub fn new(host: HostModes, plugins: BTreeMap<PluginId, PluginModes>) -> Self {
        Self { host, plugins }
    }

    pub fn of_host(&self) -> HostModes {
        self.host.clone()
    }

    pub fn of_plugin(&self, plugin: &PluginId) -> PluginModes {
        self.plugins.get(plugin).cloned().unwrap_or_default()
    }

    pub fn is_stopped(&self) -> bool {
        self.host.stopped
    }

    pub fn stop_reason(&self) -> Option<&str> {
        self.host.stop_reason.as_deref()
    }

    pub fn browser_grants(&self) -> bool {
        self.host.browser_grants
    }

    pub fn module(&self, module: Module) -> ModuleSetting {
        let changes = if module == Module::Jobs { Mode::Allow } else { Mode::Ask };
        let default = ModuleSetting { on: true, reading: Mode::Allow, changes };
        self.host.modules.get(&module).copied().unwrap_or(default)
    }

    pub fn module_mode(&self, module: Module, access: Access) -> Mode {
        match access {
            Access::Reading => self.module(module).reading,
            Access::Changes => self.module(module).changes,
        }
    }

    pub fn own_tool_mode(&self, tool: &ToolName) -> Option<Mode> {
        self.host.own_modes.get(tool).copied()
    }

    pub fn capability_mode(&self, plugin: &PluginId, capability: Capability) -> Mode {
        let set = self.plugins.get(plugin).and_then(|set| set.modes.get(&capability));
        never_allow_destroying(set.copied().unwrap_or(capability.info().default), capability.into())
    }

    pub fn plugin_tool_mode(
        &self,
        plugin: &PluginId,
        tool: &ToolName,
        capabilities: Capabilities,
    ) -> Option<Mode> {
        let setting = self.plugins.get(plugin)?.own_modes.get(tool)?;
        Some(never_allow_destroying(setting.mode, capabilities))
    }

    pub fn set_stopped(&mut self, stopped: bool, out: &mut Commands) {
        self.host.stopped = stopped;
        self.host.stop_reason.take_if(|_| !stopped);
        match stopped {
            true => {
                host_changed("The player pressed Stop everything.", AuditDecision::StopAll, out)
            }
            false => {
                host_changed("The player released Stop everything.", AuditDecision::Release, out)
            }
        }
    }

    pub fn set_browser_grants(&mut self, on: bool, out: &mut Commands) {
        self.host.browser_grants = on;
        let decision = AuditDecision::switched(on);
        host_changed(&format!("Granting from the browser was switched {decision}."), decision, out);
    }

    pub fn switch_module(&mut self, module: Module, on: bool, out: &mut Commands) {
        self.host.modules.insert(module, ModuleSetting { on, ..self.module(module) });
        out.push(Command::ToolsChanged);
        let decision = AuditDecision::switched(on);
        let detail = format!("The {} module was switched {decision}.", module.title());
        host_changed(&detail, decision, out);
    }

    pub fn set_module(&mut self, module: Module, access: Access, mode: Mode, out: &mut Commands) {
        let setting = match access {
            Access::Reading => ModuleSetting { reading: mode, ..self.module(module) },
            Access::Changes => ModuleSetting { changes: mode, ..self.module(module) },
        };
        self.host.modules.insert(module, setting);
        let detail = format!(
            "{} was set to {} for the {} module.",
            access.title(),
            mode.title(),
            module.title()
        );
        host_changed(&detail, mode.into(), out);
    }

    pub fn set_own_tool(&mut self, tool: &ToolName, mode: Option<Mode>, out: &mut Commands) {
        self.host.own_modes.remove(tool);
        self.host.own_modes.extend(mode.map(|mode| (tool.clone(), mode)));
        out.store_host();
        out.audit(tool_line(None, tool, mode));
    }

    pub fn set_plugin_tool(
        &mut self,
        plugin: &PluginId,
        tool: &ToolName,
        capabilities: Capabilities,
        mode: Option<Mode>,
        out: &mut Commands,
    ) -> Result<(), Refusal> {
        mode.map_or(Ok(()), |mode| check_settable(mode, capabilities))?;
        let settings = &mut self.plugins.entry(plugin.clone()).or_default().own_modes;
        settings.remove(tool);
        settings.extend(mode.map(|mode| (tool.clone(), ToolSetting { mode, capabilities })));
        out.audit(tool_line(Some(plugin), tool, mode));
        Ok(())
    }

    pub fn set_capability(
        &mut self,
        plugin: &PluginId,
        capability: Capability,
        mode: Mode,
        out: &mut Commands,
    ) -> Result<(), Refusal> {
        check_settable(mode, capability.into())?;
        self.plugins.entry(plugin.clone()).or_default().modes.insert(capability, mode);
        let detail = format!("{} was set to {}.", capability.title(), mode.title());
        out.audit(AuditEntry::about(AuditKind::Setting, plugin, detail).decided(mode));
        Ok(())
    }

    /// A tool that can do more than when it was set to Allow loses that setting.
    pub fn tool_changed(&mut self, plugin: &PluginId, tool: &Tool, out: &mut Commands) {
        let outgrown = |set: &ToolSetting| {
            set.mode == Mode::Allow && !tool.capabilities.is_subset(set.capabilities)
        };
        if let Some(settings) = self.plugins.get_mut(plugin)
            && settings.own_modes.get(&tool.name).is_some_and(outgrown)
        {
            settings.own_modes.remove(&tool.name);
            out.store_plugin(plugin);
        }
    }

    pub(super) fn forget(&mut self, is_gone: impl Fn(&PluginId) -> bool) {
        self.plugins.retain(|plugin, _| !is_gone(plugin));
    }
}

fn host_changed(detail: &str, decision: AuditDecision, out: &mut Commands) {
    out.store_host();
    out.audit(AuditEntry::new(AuditKind::Setting, detail).decided(decision));
}

fn tool_line(plugin: Option<&PluginId>, tool: &ToolName, mode: Option<Mode>) -> AuditEntry {
    let detail = match mode {
        Some(mode) => format!("{tool} was set to {}.", mode.title()),
        None => format!("{tool} follows its section again."),
    };
    let entry = AuditEntry::new(AuditKind::Setting, detail);
    let entry = entry.decided(mode.map_or(AuditDecision::FollowSections, Into::into));
    AuditEntry { plugin: plugin.cloned(), tool: Some(tool.to_string()), ..entry }
}

/// Applied where modes are read, so that it holds for an edited file too.
fn never_allow_destroying(mode: Mode, capabilities: Capabilities) -> Mode {
    if always_asks(capabilities) { mode.max(Mode::Ask) } else { mode }
}

fn check_settable(mode: Mode, capabilities: Capabilities) -> Result<(), Refusal> {
    if never_allow_destroying(mode, capabilities) != mode {
        refuse!("Destroying items can never be set to Allow. Choose Ask or Deny.");
    }
    Ok(())
}
