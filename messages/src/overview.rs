//! Everything that the player can look at. The window and `GET /api/state` are made from it.
//!
//! A plugin's words in here are as it sent them; whoever shows them makes them plain.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::capability::{Capabilities, Capability, Mode};
use crate::effect::{Effect, EffectKind};
use crate::game::Game;
use crate::ids::{Asker, CallId, CurrencyId, GrantId, JobId, PluginId, ToolName};
use crate::job::JobView;
use crate::player_limits::LimitsView;
use crate::question::Question;
use crate::saved_job::SavedJobView;
use crate::tool::{Module, Wording};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub now: Timestamp,
    pub game: Game,
    #[serde(flatten)]
    pub decisions: GateView,
    /// Newest first, without steps and logs.
    pub jobs: Vec<JobView>,
    pub saved_jobs: Vec<SavedJobView>,
    pub actors: Vec<ActorStatus>,
    /// What went wrong outside any one call: a damaged file, a full disk.
    pub warnings: Vec<String>,
}

/// The gate's part of the overview.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GateView {
    pub plugins: Vec<PluginView>,
    pub modules: Vec<ModuleView>,
    /// Oldest first.
    pub questions: Vec<Arc<Question>>,
    pub notifications: Vec<ConsentNotification>,
    pub remembered: Vec<RememberedAnswer>,
    pub excuses: Vec<Excuse>,
    pub spending: Vec<SpendingApproval>,
    #[serde(flatten)]
    pub limits: LimitsView,
    /// Every call that the gate has admitted, waiting or running.
    pub calls_in_flight: usize,
    /// The running calls that act or have a task for the player, oldest first.
    pub active_calls: Vec<ActiveCall>,
    /// Stop everything is in force.
    pub stopped: bool,
    /// Whether the browser may grant; `None` where it always may.
    pub browser_grants: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ActiveCall {
    pub call_id: CallId,
    pub tool: ToolName,
    pub asker: Asker,
    /// `None` for a direct call, also once it was handed over.
    pub job_id: Option<JobId>,
    /// What the player must do by hand for it to go on.
    pub task: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PluginState {
    Suspended,
    KeptDisabled,
    Undecided,
    AwaitingConsent,
    Enabled,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginView {
    pub plugin: PluginId,
    pub name: String,
    pub version: String,
    pub connected: bool,
    /// The Dalamud plugin vouches for it; otherwise it runs outside the game.
    pub vouched: bool,
    pub program: Option<String>,
    pub state: PluginState,
    pub switched_on: bool,
    /// It waits for the answer to "Was that you?". Its `state` does not show that.
    pub held: bool,
    pub suspend_reason: Option<String>,
    pub suspension: Option<Suspension>,
    /// Names the registration in this view, for the actions that answer it.
    pub shown: String,
    /// All that Enable would turn on, if the player has not been asked about some of it.
    pub additions: Vec<Addition>,
    /// What Keep as it was turned down. With no `additions`, Enable turns these on.
    pub refused: Vec<Addition>,
    /// Reading, then each capability that its tools or its jobs use.
    pub sections: Vec<Section>,
    /// While it is away, the tools that the player consented to.
    pub tools: Vec<ToolView>,
    pub dependencies: Vec<DependencyView>,
    pub calls_in_flight: usize,
    pub notes: Vec<Note>,
}

/// A line that the host adds to the card of a plugin that it runs itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    /// It says what is wrong. Otherwise it says what the plugin is.
    pub problem: bool,
}

impl Note {
    pub fn fact(text: impl Into<String>) -> Self {
        Self { text: text.into(), problem: false }
    }

    pub fn problem(text: impl Into<String>) -> Self {
        Self { text: text.into(), problem: true }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suspension {
    pub reason: String,
    pub since: Timestamp,
    pub call_id: Option<CallId>,
    pub effects: Vec<Effect>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Addition {
    pub tool: ToolName,
    /// Those that are new for this tool.
    pub capabilities: Capabilities,
    pub new_tool: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Section {
    pub id: Capability,
    pub mode: Mode,
    /// Tools of others that its jobs use, and that bring this capability.
    pub used_tools: Vec<ToolName>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolView {
    pub name: ToolName,
    #[serde(flatten)]
    pub wording: Wording,
    pub read_only: bool,
    pub destructive: bool,
    /// The sections that decide it: `read_game` alone if it is read-only.
    pub capabilities: Capabilities,
    /// Those among them that it no longer declares, until the player accepts that.
    pub dropped: Capabilities,
    pub mode: Mode,
    /// Its own setting, which overrides its sections.
    pub own: Option<Mode>,
    /// What it said before, until the player has seen the change.
    pub earlier_wording: Option<Wording>,
    pub warning: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ModuleView {
    pub module: Module,
    pub on: bool,
    pub reading: Mode,
    pub changes: Mode,
    pub tools: Vec<ToolView>,
}

/// Asks for consent: about one plugin, or about all at once when more than three wait.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ConsentNotification {
    /// The same for as long as the notification is open.
    pub id: String,
    pub plugins: Vec<PluginId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RememberedAnswer {
    pub id: GrantId,
    pub asker: Asker,
    pub tool: ToolName,
    /// Whose tool it is; `None` for an own tool.
    pub plugin: Option<PluginId>,
    pub capabilities: Capabilities,
    /// Otherwise it ends with the session.
    pub always: bool,
}

/// The player's standing word that changes of one kind are their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excuse {
    pub id: GrantId,
    pub effect: EffectKind,
    /// `None` for `me_while_playing`. Otherwise the plugin whose pattern was answered with `me`.
    pub plugin: Option<PluginId>,
}

impl RememberedAnswer {
    /// The plugin that asked, and the one whose tool it is.
    pub fn plugins(&self) -> impl Iterator<Item = &PluginId> {
        self.asker.plugin().into_iter().chain(&self.plugin)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SpendingApproval {
    pub id: GrantId,
    pub owner: Asker,
    pub character: String,
    /// `None` if the game gave none, or an earlier release stored the approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub character_name: Option<String>,
    /// `gil`, or the currency's name in the game.
    pub currency: String,
    /// `None` for gil.
    pub currency_id: Option<CurrencyId>,
    pub amount: u64,
    pub spent: u64,
    pub expires: Timestamp,
    /// Empty for any tool.
    pub tools: Vec<ToolName>,
}

impl SpendingApproval {
    pub fn currency_id(&self) -> CurrencyId {
        self.currency_id.clone().unwrap_or_else(CurrencyId::gil)
    }
}

/// A tool that a plugin's jobs use, and whether it is there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct DependencyView {
    pub tool: ToolName,
    /// `None` for an own tool.
    pub plugin: Option<PluginId>,
    pub module: Option<Module>,
    pub state: DependencyState,
    pub message: String,
    pub install: Vec<InstallHint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DependencyState {
    Ok,
    PluginMissing,
    PluginNotLoaded,
    PluginOutdated,
    ToolMissing,
    NeedsPlugin,
    NotEnabled,
}

/// A plugin to install, enable or update. One that is not `needed` is only a hint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct InstallHint {
    pub plugin: String,
    pub name: String,
    /// An `https://` URL, or `official`.
    pub repo: String,
    pub needed: bool,
    pub installed: bool,
    pub outdated: bool,
    pub reason: String,
}

/// One node of the supervision tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActorStatus {
    pub name: String,
    /// Set for a plugin's actor, which is a child of the supervisor.
    pub plugin: Option<PluginId>,
    pub state: ActorState,
    pub restarts: u32,
    pub calls_in_flight: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActorState {
    Running,
    Restarting,
    Suspended,
    /// Its plugin is not connected.
    Away,
}

impl ActorState {
    pub fn restarting_if(restarting: bool) -> Self {
        if restarting { Self::Restarting } else { Self::Running }
    }
}
