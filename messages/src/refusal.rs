//! Why something was not done.

use serde::{Serialize, Serializer};

use crate::capability::Capability;
use crate::game::Condition;
use crate::ids::{Asker, CallId, PluginId, ToolName};
use crate::limits::{DISK_ANSWER, QUESTIONS_PER_ASKER};
use crate::text::{duration, grouped, quoted};
use crate::tool::{Access, Module};

const IN_PLUGINS: &str = "in /xivmcp → Third-party plugins.";
const IN_MODULES: &str = "in /xivmcp → Modules.";
const CHECK_THE_GAME: &str = "It may have had effects, so check the game before trying again.";

/// Why something was not done. `Display` words it for a person: the cause, then the next step.
///
/// What the player decided, and each way that the host stops a call, has a variant. Code tells
/// refusals apart by variant, never by their words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{plugin} is suspended: {reason} The player can lift the suspension {IN_PLUGINS}")]
    Suspended { plugin: PluginId, reason: String },
    #[error(
        "{0} is held until the player answers \"Was that you?\" in /xivmcp. Try again after that."
    )]
    Held(PluginId),
    #[error(
        "The player kept {plugin} as it was, without {tool}. They can enable that {IN_PLUGINS}"
    )]
    AdditionRefused { plugin: PluginId, tool: ToolName },
    #[error("{0} The player can change that in /xivmcp → Limits.")]
    Limit(LimitReached),
    #[error("{0} has not been enabled. The player can enable it {IN_PLUGINS}")]
    NotEnabled(PluginId),
    #[error("{0} is kept disabled. The player can enable it {IN_PLUGINS}")]
    KeptDisabled(PluginId),
    #[error("{0} added something that awaits consent. The player can review it {IN_PLUGINS}")]
    AwaitingConsent(PluginId),
    #[error("The {} module is switched off. The player can change that {IN_MODULES}", .0.title())]
    ModuleOff(Module),
    #[error("{} is set to Deny for {plugin}. The player can change that {IN_PLUGINS}", capability.title())]
    CapabilityDenied { plugin: PluginId, capability: Capability },
    #[error("{tool} is set to Deny for {plugin}. The player can change that {IN_PLUGINS}")]
    PluginToolDenied { plugin: PluginId, tool: ToolName },
    #[error("{} is set to Deny for the {} module. The player can change that {IN_MODULES}", access.title(), module.title())]
    ModuleDenied { module: Module, access: Access },
    #[error("{0} is set to Deny. The player can change that {IN_MODULES}")]
    OwnToolDenied(ToolName),
    #[error("The player pressed Stop everything. Only they can release it, in /xivmcp.")]
    Stopped,
    #[error("The player declined {0}. Ask them before trying it again.")]
    Declined(ToolName),
    #[error(
        "The player did not answer about {0} in time, so it counts as declined. Try again when they are there."
    )]
    NotAnswered(ToolName),
    #[error("The question was withdrawn. Call the tool again.")]
    Withdrawn,
    #[error("The player disabled {0}.")]
    Disabled(PluginId),
    #[error("The player chose to forget {0}.")]
    Forgotten(PluginId),
    #[error("The spending approval was revoked. Ask the player for a new one.")]
    ApprovalRevoked,
    #[error("The spending approval ended: {0}. Ask the player for a new one.")]
    ApprovalBroken(String),

    #[error("{provider} has {limit} calls in flight, which is the limit. Wait for one to end.")]
    TooManyCalls { provider: String, limit: usize },
    #[error(
        "{QUESTIONS_PER_ASKER} questions are open for {0}, which is the limit. Wait for the player to answer some."
    )]
    TooManyQuestions(Asker),
    /// Also the answer about another plugin's call, so that none can learn of them.
    #[error("You have no running call {}. It may have ended already.", quoted(.0.as_str()))]
    NoSuchCall(CallId),
    #[error("There is no plugin {0}. /xivmcp → Third-party plugins lists them.")]
    NoSuchPlugin(PluginId),
    #[error("This connection no longer speaks for its plugin. Connect again.")]
    SessionEnded,

    #[error(
        "Another character logged in while the call waited for the player. Call it again if it still fits."
    )]
    CharacterChanged,
    #[error("The assistant's token was replaced while the call waited. Call it again.")]
    TokenRenewed,
    #[error("The assistant cancelled the call.")]
    AssistantCancelled,
    #[error("{0} disconnected during the call. {CHECK_THE_GAME}")]
    PluginDisconnected(PluginId),
    #[error("The call ended when {plugin} was restarted, because {why}. {CHECK_THE_GAME}")]
    PluginRestarted { plugin: PluginId, why: String },
    #[error("xivmcp restarted during the call. {CHECK_THE_GAME}")]
    HostRestarted,
    #[error("xivmcp is stopping. Try again once it runs.")]
    HostStopping,
    /// An actor did not answer. It has checked nothing, so what needed it is refused.
    #[error("xivmcp is restarting or stopping. Try again in a moment.")]
    ActorGone,
    #[error("The disk has not answered for {}. Try again once it does.", duration(DISK_ANSWER))]
    DiskHung,

    /// Work stopped because its [`Cancellation`](crate::call::Cancellation) said so, for this reason.
    #[error(transparent)]
    Cancelled(Box<Refusal>),
    /// Bad input or a failure, worded where it was found. No code acts on which one it is.
    #[error("{0}")]
    Other(String),
}

/// Which of the player's limits stands in the way.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LimitReached {
    #[error("The player's gil floor of {} is reached.", grouped(*.0))]
    GilFloor(u64),
    #[error("The player's cap of {} {currency} in 24 hours is reached.", grouped(*cap))]
    DailyCap { currency: String, cap: u64 },
    #[error("What is left under the player's limits is unknown, since {0}.")]
    Unknown(&'static str),
    #[error("{0} is a protected item.")]
    ProtectedItem(String),
    #[error("The player wants quiet while the character is {}. Try again afterwards.", .0.phrase())]
    Quiet(Condition),
}

impl From<LimitReached> for Refusal {
    fn from(limit: LimitReached) -> Self {
        Self::Limit(limit)
    }
}

impl Refusal {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Other(message.into())
    }
}

impl Serialize for Refusal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<actix::MailboxError> for Refusal {
    fn from(_: actix::MailboxError) -> Self {
        Self::ActorGone
    }
}

/// Builds a [`Refusal::Other`] the way `format!` builds a string.
#[macro_export]
macro_rules! refusal {
    ($($words:tt)*) => { $crate::Refusal::new(format!($($words)*)) };
}

/// Returns early with a [`Refusal::Other`].
#[macro_export]
macro_rules! refuse {
    ($($words:tt)*) => { return Err($crate::refusal!($($words)*).into()) };
}
