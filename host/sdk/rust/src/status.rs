//! What a plugin declares, and what the player has decided about it.

use serde::{Deserialize, Serialize};

/// Something that a tool does. The player sets each to Allow, Ask or Deny.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Capability {
    /// Looking without changing anything. Every tool has it.
    ReadGame,
    /// Opening the game's windows and clicking in them.
    GameUi,
    /// Walking, teleporting and changing worlds.
    MoveCharacter,
    /// Moving items between bags, retainers and other storage.
    MoveItems,
    /// Sending or fetching data outside the game.
    Network,
    /// Fighting and entering duties.
    Combat,
    /// Paying gil, for a teleport too.
    SpendGil,
    /// Paying with any other currency.
    SpendCurrency,
    /// Selling, listing or handing over items.
    TradeItems,
    /// Saying anything that other players can read.
    ChatSend,
    /// Logging out or switching character.
    Login,
    /// Changing the settings of the game or of plugins.
    EditSettings,
    /// Destroying items. The player is asked every time.
    DiscardItems,
    /// One that a newer host knows and this crate does not. No tool can declare it.
    #[serde(other)]
    #[doc(hidden)]
    Unknown,
}

/// The player's setting for a capability or a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// It runs without a question.
    Allow,
    /// The player is asked first.
    Ask,
    /// It is refused.
    Deny,
}

/// Where a plugin stands with the player.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PluginState {
    /// It did something undeclared, or kept failing. Only the player can lift that.
    Suspended,
    /// The player chose Keep disabled.
    KeptDisabled,
    /// The player has not chosen yet.
    Undecided,
    /// It added a tool or a capability, and waits for the player's yes.
    AwaitingConsent,
    /// Its tools can be called.
    Enabled,
}

/// What the host holds about this plugin.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Status {
    /// Where it stands.
    pub state: PluginState,
    /// Whether its tools can be called and its jobs started.
    pub can_run: bool,
    /// Whether it waits for the player to answer "Was that you?". Its `state` stays enabled.
    #[serde(default)]
    pub held: bool,
    /// Why it is suspended.
    pub suspend_reason: Option<String>,
    /// Its registered tools.
    pub tools: Vec<ToolStatus>,
    /// The capabilities that its tools and jobs use.
    pub capabilities: Vec<CapabilityStatus>,
    /// The tools that it declared with [`Plugin::uses`](crate::Plugin::uses).
    pub dependencies: Vec<DependencyStatus>,
}

/// The setting in force for one tool.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct ToolStatus {
    /// The tool's name.
    pub name: String,
    /// What happens when it is called.
    pub mode: Mode,
    /// Its own setting, if the player gave it one apart from its capabilities.
    pub own: Option<Mode>,
}

/// The setting for one capability.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct CapabilityStatus {
    /// The capability.
    pub id: Capability,
    /// What the player set it to.
    pub mode: Mode,
}

/// Whether a declared tool is there.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct DependencyStatus {
    /// The tool's name.
    pub tool: String,
    /// `ok`, or what is wrong: `plugin_missing`, `not_enabled` and so on.
    pub state: String,
    /// The same, for a person.
    pub message: String,
}
