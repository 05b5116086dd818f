//! Tools, as the host holds them once they have passed its checks.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::Refusal;
use crate::capability::{Capabilities, READING};
use crate::ids::{PluginId, ToolName};

/// The own tool that carries a call of a plugin's tool. The gate looks through it.
pub const CALL_PLUGIN_TOOL: &str = "call_plugin_tool";
/// The own tool whose permission an expression needs to read the game.
pub const GET_GAME_STATUS: &str = "get_game_status";
/// The own tool whose argument is an expression.
pub const WAIT_FOR: &str = "wait_for";
/// The own tools that follow a call that was handed over. That happens with the Jobs module off
/// too, so its switch leaves them listed.
const FOR_SLOW_CALLS: [&str; 2] = ["get_job", "cancel_job"];

pub type Args = Map<String, Value>;

#[derive(Debug)]
pub struct Tool {
    pub name: ToolName,
    pub provider: Provider,
    pub wording: Wording,
    pub kind: ToolKind,
    /// What it declares beyond reading.
    pub capabilities: Capabilities,
    /// A hint to the assistant, and nothing more.
    pub destructive: bool,
    pub arguments: Box<dyn ArgumentRules>,
}

impl Tool {
    pub fn read_only(&self) -> bool {
        self.kind == ToolKind::Reads
    }

    pub fn plugin(&self) -> Option<&PluginId> {
        match &self.provider {
            Provider::Plugin(plugin) => Some(plugin),
            Provider::Host(_) => None,
        }
    }

    pub fn module(&self) -> Option<Module> {
        match &self.provider {
            Provider::Plugin(_) => None,
            Provider::Host(traits) => Some(traits.module),
        }
    }

    /// The module whose switch hides and refuses it.
    pub fn switched_with(&self) -> Option<Module> {
        self.module().filter(|_| !FOR_SLOW_CALLS.contains(&self.name.as_str()))
    }
}

/// The capabilities whose settings decide a tool that declares `declared`.
pub fn deciding(declared: Capabilities) -> Capabilities {
    if declared.is_empty() { READING } else { declared }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Provider {
    Plugin(PluginId),
    Host(OwnToolInfo),
}

/// What only the host's own tools have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OwnToolInfo {
    pub module: Module,
    pub usable_in: UsableIn,
    /// Capabilities that only some calls need, such as gil for a teleport.
    pub sometimes: Capabilities,
    pub helpers: &'static [HelperPlugin],
}

/// Whose jobs may use an own tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UsableIn {
    NoJob,
    AssistantJobs,
    AnyJob,
}

/// A Dalamud plugin that an own tool works with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HelperPlugin {
    pub plugin: &'static str,
    pub name: &'static str,
    pub repo: &'static str,
    /// The tool cannot do without it.
    pub needed: bool,
    pub reason: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    Reads,
    /// Changes what the host is doing, or stops something. Needs neither the game nor the turn.
    Manages,
    /// Only leads to a question or a call with checks of its own, so Ask adds no second question.
    Defers,
    /// Acts in the game: watched, recorded beforehand, and subject to the acting turn.
    Acts,
}

/// What a tool says about itself. The schema stays text, a tenth the size of its parsed form.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wording {
    pub description: Arc<str>,
    pub schema: Arc<RawValue>,
}

impl Wording {
    pub fn bytes(&self) -> usize {
        self.description.len() + self.schema.get().len()
    }
}

impl PartialEq for Wording {
    fn eq(&self, other: &Self) -> bool {
        self.description == other.description && self.schema.get() == other.schema.get()
    }
}

/// A tool's input schema, ready to validate arguments.
pub trait ArgumentRules: fmt::Debug + Send + Sync {
    /// The arguments that will run: coerced where the schema leaves no doubt, then validated.
    fn accept(&self, args: Value) -> Result<Args, Refusal>;

    /// Why a job step's arguments cannot fit, whatever its placeholders bring.
    ///
    /// `has_placeholder` says which strings hold a placeholder, and so may yet become any value.
    fn problems(&self, args: Value, has_placeholder: &dyn Fn(&str) -> bool) -> Vec<String>;

    /// Whether checking so many bytes of arguments would hold up nobody on the actors' thread.
    fn is_quick(&self, bytes: usize) -> bool;

    /// What its author should know: where the schema was repaired, or has no portable form.
    fn warning(&self) -> Option<&str> {
        None
    }
}

/// A group of own tools that the player switches and sets together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Module {
    GameData,
    Navigation,
    Market,
    Jobs,
    PluginTools,
}

impl Module {
    pub const ALL: [Self; 5] =
        [Self::GameData, Self::Navigation, Self::Market, Self::Jobs, Self::PluginTools];

    pub fn title(self) -> &'static str {
        match self {
            Self::GameData => "Game data",
            Self::Navigation => "Navigation",
            Self::Market => "Market",
            Self::Jobs => "Jobs",
            Self::PluginTools => "Plugin tools",
        }
    }
}

/// Which of a module's two settings a tool follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Reading,
    Changes,
}

impl Access {
    pub fn of(tool: &Tool) -> Self {
        if tool.read_only() { Self::Reading } else { Self::Changes }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Reading => "Reading",
            Self::Changes => "Changes",
        }
    }
}
