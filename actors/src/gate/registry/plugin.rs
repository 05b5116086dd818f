//! All that the registry knows of one plugin.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::Identity;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::{LinkId, PluginId, ToolName};
use xivmcp_messages::overview::{Addition, DependencyState, PluginState, Suspension};
use xivmcp_messages::tool::{Tool, Wording};
use xivmcp_messages::wire::plugin::Notice;

use crate::gate::commands::{Command, Commands};
use crate::gate::dependencies::Dependency;

pub type Registration = Arc<BTreeMap<ToolName, Arc<Tool>>>;

/// Tools, each with the acting capabilities that it had at some moment.
pub type ToolCapabilities = BTreeMap<ToolName, Capabilities>;

/// What is stored of a plugin.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginRecord {
    pub plugin: PluginId,
    pub name: String,
    pub version: String,
    pub program: Option<String>,
    /// `None` from Forget until the player next decides anything. Such a record is not stored.
    pub identity: Option<Identity>,
    pub switch: Switch,
    pub ever_enabled: bool,
    pub consented: BTreeMap<ToolName, ConsentedTool>,
    /// What was on screen at Keep disabled, or at Keep as it was.
    pub declined: ToolCapabilities,
    /// What a notification has told of.
    pub announced: ToolCapabilities,
    pub suspension: Option<Suspension>,
    /// The tools of others that its jobs have used.
    pub used: ToolCapabilities,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    Undecided,
    Enabled,
    KeptDisabled,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ConsentedTool {
    pub capabilities: Capabilities,
    /// As the player last saw it.
    pub wording: Wording,
}

impl PluginRecord {
    pub(super) fn new(plugin: PluginId, identity: Option<Identity>) -> Self {
        Self {
            name: plugin.to_string(),
            plugin,
            version: String::new(),
            program: None,
            identity,
            switch: Switch::Undecided,
            ever_enabled: false,
            consented: BTreeMap::new(),
            declined: BTreeMap::new(),
            announced: BTreeMap::new(),
            suspension: None,
            used: BTreeMap::new(),
        }
    }
}

/// Others read its fields. Only the registry changes them.
pub struct Plugin {
    pub record: PluginRecord,
    pub connection: Option<(LinkId, Identity)>,
    /// Empty while the plugin is away.
    pub tools: Registration,
    /// The id of `tools` as they are now.
    pub shown: String,
    /// The registrations that were on screen, newest first. A click names one by its id.
    pub(super) drawn: VecDeque<(String, Registration)>,
    pub dependencies: Vec<Dependency>,
    pub dependency_states: Vec<DependencyState>,
    /// The id of its open consent notification.
    pub notification: Option<String>,
    /// Kept current by [`publish`](Self::publish), since every call needs it.
    pub state: PluginState,
    /// The tools that the assistant sees.
    pub listed: Vec<Arc<Tool>>,
}

impl Plugin {
    pub(super) fn new(record: PluginRecord, shown: String) -> Self {
        let mut plugin = Self {
            record,
            connection: None,
            tools: Registration::default(),
            shown,
            drawn: VecDeque::new(),
            dependencies: Vec::new(),
            dependency_states: Vec::new(),
            notification: None,
            state: PluginState::Undecided,
            listed: Vec::new(),
        };
        plugin.publish(&mut Commands::default());
        plugin
    }

    pub fn id(&self) -> &PluginId {
        &self.record.plugin
    }

    pub fn link(&self) -> Option<LinkId> {
        self.connection.as_ref().map(|(link, _)| *link)
    }

    pub fn identity(&self) -> Option<&Identity> {
        let connected = self.connection.as_ref().map(|(_, identity)| identity);
        self.record.identity.as_ref().or(connected)
    }

    /// Follows any change: works its state out again, and tells whom that concerns.
    pub(super) fn publish(&mut self, out: &mut Commands) {
        let has_additions = self.additions_in(&self.tools).next().is_some();
        let consent = match self.record.switch {
            Switch::KeptDisabled => PluginState::KeptDisabled,
            Switch::Undecided => PluginState::Undecided,
            Switch::Enabled if has_additions => PluginState::AwaitingConsent,
            Switch::Enabled => PluginState::Enabled,
        };
        let is_listed =
            |tool: &&Arc<Tool>| consent == PluginState::Enabled && self.has_consent_for(tool);
        let listed: Vec<_> = self.tools.values().filter(is_listed).cloned().collect();
        if !listed.iter().map(Arc::as_ptr).eq(self.listed.iter().map(Arc::as_ptr)) {
            self.listed = listed;
            out.push(Command::ToolsChanged);
        }
        if !has_additions {
            self.notification = None;
        }
        let state = if self.record.suspension.is_some() { PluginState::Suspended } else { consent };
        if std::mem::replace(&mut self.state, state) != state {
            self.notify_status(out);
        }
    }

    pub fn notify_status(&self, out: &mut Commands) {
        out.push(Command::Notify(self.id().clone(), Notice::StatusChanged { state: self.state }));
    }

    /// Why its tools and jobs cannot run, if they cannot.
    pub fn may_run(&self) -> Result<(), Refusal> {
        let plugin = self.id().clone();
        Err(match (self.state, &self.record.suspension) {
            (_, Some(suspension)) => {
                Refusal::Suspended { plugin, reason: suspension.reason.clone() }
            }
            (PluginState::Enabled, _) => return Ok(()),
            (PluginState::KeptDisabled, _) => Refusal::KeptDisabled(plugin),
            (PluginState::AwaitingConsent, _) => Refusal::AwaitingConsent(plugin),
            _ => Refusal::NotEnabled(plugin),
        })
    }

    pub fn may_run_tool(&self, tool: &Tool) -> Result<(), Refusal> {
        self.may_run()?;
        if !self.has_consent_for(tool) {
            return Err(Refusal::AdditionRefused {
                plugin: self.id().clone(),
                tool: tool.name.clone(),
            });
        }
        Ok(())
    }

    fn has_consent_for(&self, tool: &Tool) -> bool {
        self.record
            .consented
            .get(&tool.name)
            .is_some_and(|it| tool.capabilities.is_subset(it.capabilities))
    }

    /// What the player is asked about. Enable would turn on every tool of a disabled plugin.
    pub fn awaiting_consent(&self) -> Vec<Addition> {
        let additions: Vec<_> = self.additions_in(&self.tools).collect();
        if additions.is_empty() || self.record.switch == Switch::Enabled {
            return additions;
        }
        let whole = |tool: &Arc<Tool>| Addition {
            tool: tool.name.clone(),
            capabilities: tool.capabilities,
            new_tool: true,
        };
        self.tools.values().map(whole).collect()
    }

    /// The additions of an enabled plugin that the player turned down.
    pub fn refused(&self) -> Vec<Addition> {
        let is_refused = |tool: &&Arc<Tool>| {
            self.record.switch == Switch::Enabled && self.record.declined.contains_key(&tool.name)
        };
        self.tools
            .values()
            .filter(is_refused)
            .filter_map(|tool| self.addition(tool, None))
            .collect()
    }

    /// What a tool has beyond its consent and beyond `declined`.
    fn addition(&self, tool: &Tool, declined: Option<Capabilities>) -> Option<Addition> {
        let consented = self.record.consented.get(&tool.name).map(|known| known.capabilities);
        let known = consented.into_iter().chain(declined).reduce(|a, b| a | b);
        // All that Enable would turn on is shown, also what was turned down before.
        let capabilities = tool.capabilities - consented.unwrap_or_default();
        let addition =
            Addition { tool: tool.name.clone(), capabilities, new_tool: consented.is_none() };
        known.is_none_or(|known| !tool.capabilities.is_subset(known)).then_some(addition)
    }

    /// What `tools` hold beyond all that the player has enabled or turned down.
    pub fn additions_in<'a>(&'a self, tools: &'a Registration) -> impl Iterator<Item = Addition> {
        tools
            .values()
            .filter_map(|tool| self.addition(tool, self.record.declined.get(&tool.name).copied()))
    }

    /// A tool that dropped a capability is still decided by it, until the player accepts that.
    pub fn acting_capabilities(&self, tool: &ToolName) -> Capabilities {
        let offered = self.tools.get(tool).map(|tool| tool.capabilities);
        let consented = self.record.consented.get(tool).map(|tool| tool.capabilities);
        offered.unwrap_or_default() | consented.unwrap_or_default()
    }
}

/// Adds a tool, and says whether that was news. A full list starts over.
pub(super) fn add_tool(known: &mut ToolCapabilities, tool: &Tool) -> bool {
    const MAX_TOOLS: usize = 1024;
    if known.len() >= MAX_TOOLS {
        known.clear();
    }
    let all = known.get(&tool.name).copied().unwrap_or_default() | tool.capabilities;
    known.insert(tool.name.clone(), all) != Some(all)
}
