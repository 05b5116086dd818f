//! Why something was not done.

use std::fmt::Display;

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

/// Why something was not done. `Display` words it for the caller: the cause, then the next step.
/// The player reads [`for_player`](Self::for_player).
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
    #[error("The step's time limit has passed.")]
    TimeLimit,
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
    /// A failure after which the work may or may not have been done.
    #[error(transparent)]
    UnknownOutcome(Box<Refusal>),
    /// Like `Other`, with a next step that only the assistant can take.
    #[error("{cause} {advice}")]
    Advised { cause: String, advice: &'static str },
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

impl LimitReached {
    fn for_player(&self) -> String {
        match self {
            Self::GilFloor(floor) => format!("Your gil floor of {} is reached.", grouped(*floor)),
            Self::DailyCap { currency, cap } => {
                format!("Your cap of {} {currency} in 24 hours is reached.", grouped(*cap))
            }
            Self::Unknown(why) => {
                format!("What is left under your limits is unknown, since {why}.")
            }
            Self::ProtectedItem(_) => self.to_string(),
            Self::Quiet(condition) => {
                format!("You asked for quiet while the character is {}.", condition.phrase())
            }
        }
    }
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

    /// The same, said to the player, and without the advice that is meant for the caller.
    pub fn for_player(&self) -> String {
        let denied = |what: &dyn Display, place: &str| {
            format!("You set {what} to Deny. You can change that {place}")
        };
        match self {
            Self::Suspended { plugin, reason } => {
                format!("{plugin} is suspended: {reason} You can lift the suspension {IN_PLUGINS}")
            }
            Self::Held(plugin) => format!("{plugin} is held until you answer \"Was that you?\"."),
            Self::AdditionRefused { plugin, tool } => {
                format!(
                    "You kept {plugin} as it was, without {tool}. You can enable that {IN_PLUGINS}"
                )
            }
            Self::Limit(limit) => {
                format!("{} You can change that in /xivmcp → Limits.", limit.for_player())
            }
            Self::NotEnabled(plugin) | Self::KeptDisabled(plugin) | Self::Disabled(plugin) => {
                format!("{plugin} is not enabled. You can enable it {IN_PLUGINS}")
            }
            Self::AwaitingConsent(plugin) => {
                format!("{plugin} added something new. You can review it {IN_PLUGINS}")
            }
            Self::ModuleOff(module) => {
                format!("The {} module is off. You can switch it on {IN_MODULES}", module.title())
            }
            Self::CapabilityDenied { plugin, capability } => {
                denied(&format!("{} for {plugin}", capability.title()), IN_PLUGINS)
            }
            Self::PluginToolDenied { tool, .. } => denied(tool, IN_PLUGINS),
            Self::ModuleDenied { module, access } => {
                denied(&format!("{} for the {} module", access.title(), module.title()), IN_MODULES)
            }
            Self::OwnToolDenied(tool) => denied(tool, IN_MODULES),
            Self::Stopped => "You pressed Stop everything.".into(),
            Self::Declined(tool) => format!("You declined {tool}."),
            Self::NotAnswered(tool) => {
                format!("You did not answer about {tool} in time, so it counts as declined.")
            }
            Self::Withdrawn => "The question was withdrawn.".into(),
            Self::Forgotten(plugin) => format!("You chose to forget {plugin}."),
            Self::ApprovalRevoked => "The spending approval was revoked.".into(),
            Self::ApprovalBroken(why) => format!("The spending approval ended: {why}."),
            Self::TooManyQuestions(_) => "Too many questions are open. Answer some first.".into(),
            Self::CharacterChanged => "Another character logged in before you answered.".into(),
            Self::TokenRenewed => "The assistant's token was replaced meanwhile.".into(),
            Self::Cancelled(why) | Self::UnknownOutcome(why) => why.for_player(),
            Self::Advised { cause, .. } => cause.clone(),
            Self::TooManyCalls { .. }
            | Self::NoSuchCall(_)
            | Self::NoSuchPlugin(_)
            | Self::SessionEnded
            | Self::TimeLimit
            | Self::AssistantCancelled
            | Self::PluginDisconnected(_)
            | Self::PluginRestarted { .. }
            | Self::HostRestarted
            | Self::HostStopping
            | Self::ActorGone
            | Self::DiskHung
            | Self::Other(_) => self.to_string(),
        }
    }

    /// Whether it is a plain failure, and no decision of the player's or the host's.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Other(_) | Self::Advised { .. })
    }

    pub fn with_unknown_outcome(self) -> Self {
        Self::UnknownOutcome(Box::new(self))
    }

    pub fn is_time_limit(&self) -> bool {
        match self {
            Self::Cancelled(reason) => reason.is_time_limit(),
            other => *other == Self::TimeLimit,
        }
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
///
/// `refusal!("No flag is set."; caller: "Use set_map_flag.")` builds a [`Refusal::Advised`].
#[macro_export]
macro_rules! refusal {
    ($cause:literal $(, $value:expr)*; caller: $advice:literal) => {
        $crate::Refusal::Advised { cause: format!($cause $(, $value)*), advice: $advice }
    };
    ($($words:tt)*) => { $crate::Refusal::new(format!($($words)*)) };
}

/// Returns early with a [`refusal!`].
#[macro_export]
macro_rules! refuse {
    ($($words:tt)*) => { return Err($crate::refusal!($($words)*).into()) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_player_reads_no_advice_for_the_caller() {
        let declined = Refusal::Declined("sell_item".parse().unwrap());
        let zone = "Ul'dah";
        let advised = refusal!("No flag is set in {zone}."; caller: "Use set_map_flag.");
        assert_eq!(advised.to_string(), "No flag is set in Ul'dah. Use set_map_flag.");
        let cases = [
            (Refusal::Cancelled(Box::new(declined)), "You declined sell_item."),
            (advised, "No flag is set in Ul'dah."),
            (refusal!("The disk is full. Free some space."), "The disk is full. Free some space."),
            (
                LimitReached::GilFloor(5000).into(),
                "Your gil floor of 5,000 is reached. You can change that in /xivmcp → Limits.",
            ),
        ];
        for (refusal, words) in cases {
            assert_eq!(refusal.for_player(), words);
        }
    }
}
