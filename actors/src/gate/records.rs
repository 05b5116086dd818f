//! The player's decisions, as they are stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xivmcp_messages::actor::gate::Identity;
use xivmcp_messages::capability::{Capabilities, Capability, Mode, always_asks};
use xivmcp_messages::ids::{Asker, CallId, PluginId, ToolName};
use xivmcp_messages::overview::{RememberedAnswer, SpendingApproval, Suspension};
use xivmcp_messages::tool::{Access, Module, Wording};

/// Tools, each with the acting capabilities that it had when the player looked.
pub(super) type Footprint = BTreeMap<ToolName, Capabilities>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PluginRecord {
    pub plugin: PluginId,
    pub name: String,
    pub version: String,
    pub program: Option<String>,
    /// `None` from Forget until the player next decides anything. Such a record is not stored.
    pub identity: Option<Identity>,
    pub switch: Switch,
    pub ever_enabled: bool,
    pub consented: BTreeMap<ToolName, ConsentedTool>,
    /// What was on screen at Keep disabled.
    pub declined: Footprint,
    /// What a notification has told of.
    pub announced: Footprint,
    pub suspension: Option<Suspension>,
    pub modes: BTreeMap<Capability, Mode>,
    pub own_modes: BTreeMap<ToolName, OwnMode>,
    /// The tools of others that its jobs have used.
    pub used: Footprint,
    /// Filled in only on the way to and from the disk. In between they are open questions.
    pub doubts: Vec<Doubt>,
}

/// A "Was that you?" that has no answer yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Doubt {
    pub call: CallId,
    pub tool: ToolName,
    pub asker: Asker,
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Switch {
    Undecided,
    Enabled,
    KeptDisabled,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct ConsentedTool {
    pub capabilities: Capabilities,
    /// As the player last saw it.
    pub wording: Wording,
}

/// A tool's own setting, with what the tool could do when it was made.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct OwnMode {
    pub mode: Mode,
    pub capabilities: Capabilities,
}

impl PluginRecord {
    pub fn new(plugin: PluginId) -> Self {
        Self {
            name: plugin.to_string(),
            plugin,
            version: String::new(),
            program: None,
            identity: None,
            switch: Switch::Undecided,
            ever_enabled: false,
            consented: BTreeMap::new(),
            declined: Footprint::new(),
            announced: Footprint::new(),
            suspension: None,
            modes: BTreeMap::new(),
            own_modes: BTreeMap::new(),
            used: Footprint::new(),
            doubts: Vec::new(),
        }
    }

    pub fn section_mode(&self, capability: Capability) -> Mode {
        let mode = self.modes.get(&capability).copied().unwrap_or(capability.info().default);
        at_least_ask_to_destroy(mode, capability.into())
    }

    pub fn own_mode(&self, tool: &ToolName, capabilities: Capabilities) -> Option<Mode> {
        self.own_modes.get(tool).map(|own| at_least_ask_to_destroy(own.mode, capabilities))
    }
}

/// Applied where modes are read, so that it holds for an edited file too.
fn at_least_ask_to_destroy(mode: Mode, capabilities: Capabilities) -> Mode {
    if always_asks(capabilities) { mode.max(Mode::Ask) } else { mode }
}

/// The decisions that belong to no one plugin.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HostRecord {
    pub modules: BTreeMap<Module, ModuleSetting>,
    pub own_modes: BTreeMap<ToolName, Mode>,
    pub remembered: Vec<RememberedAnswer>,
    pub spending: Vec<Standing>,
    pub stopped: bool,
    pub browser_grants: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct ModuleSetting {
    pub on: bool,
    pub reading: Mode,
    pub changes: Mode,
}

impl ModuleSetting {
    pub fn mode(self, access: Access) -> Mode {
        match access {
            Access::Reading => self.reading,
            Access::Changes => self.changes,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Standing {
    pub approval: SpendingApproval,
    /// A call may have spent under it unseen. Found so at a start, the approval ends.
    pub measuring: bool,
    /// The wall clock can be set back, so the steady one bounds it too.
    #[serde(skip)]
    pub ends_by: Option<tokio::time::Instant>,
}

impl HostRecord {
    /// Stands in for a damaged file, which may have denied anything: nothing starts at Allow.
    pub fn wary() -> Self {
        let setting = ModuleSetting { on: true, reading: Mode::Ask, changes: Mode::Ask };
        Self { modules: Module::ALL.map(|module| (module, setting)).into(), ..Self::default() }
    }

    pub fn module(&self, module: Module) -> ModuleSetting {
        let changes = if module == Module::Jobs { Mode::Allow } else { Mode::Ask };
        let default = ModuleSetting { on: true, reading: Mode::Allow, changes };
        self.modules.get(&module).copied().unwrap_or(default)
    }
}
