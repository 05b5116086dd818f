//! Messages to the gate, which holds the player's decisions and applies them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::message;
use crate::Refusal;
use crate::call::{CallInfo, CallRequest, Obstacle};
use crate::capability::{Capabilities, Capability};
use crate::change::ChangeTotals;
use crate::effect::EffectKind;
use crate::ids::{Asker, CallId, CurrencyId, GrantId, JobId, LinkId, PluginId, QuestionId};
use crate::json_text::JsonText;
use crate::overview::{DependencyView, GateView, SpendingApproval, Suspension};
use crate::player::{Action, SpendingTerms, Surface};
use crate::player_limits::LimitsView;
use crate::question::{Answer, ApprovalState};
use crate::tool::Tool;
use crate::wire::plugin::{
    Approval, DependencySpec, Permission, Registered, RequestApproval, Status,
};

/// How a plugin shows that it is the one that the player knows by its name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    /// By the Dalamud plugin, with the player key.
    Vouched,
    SecretHash(String),
    /// By being run by the host. `digest` is that of the player's file, and `None` for a built-in one.
    Bridge {
        target: PluginId,
        digest: Option<String>,
    },
}

/// A plugin on one connection. Whatever an earlier connection still sends counts for nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PluginSession {
    pub plugin: PluginId,
    pub link: LinkId,
}

message! {
    /// Answered with the name as it is remembered, once a first secret is stored.
    #[derive(Clone)]
    Connect {
        session: PluginSession,
        identity: Identity,
        name: String,
        version: String,
        program: Option<String>,
    } -> Result<PluginId, Refusal>
}

message! {
    /// Reserves a name for a program that the host is about to start.
    ///
    /// With `replace_unused`, it takes the name from an absent program that was never enabled.
    ReserveName { plugin: PluginId, identity: Identity, replace_unused: bool } -> Result<(), Refusal>
}

message! {
    Disconnect { session: PluginSession } -> ()
}

message! {
    Register { session: PluginSession, tool: Arc<Tool> } -> Result<Registered, Refusal>
}

message! {
    /// Removes one tool, or with no name all, and says how many went.
    Unregister { session: PluginSession, name: Option<String> } -> Result<usize, Refusal>
}

message! {
    SetDependencies { session: PluginSession, tools: Vec<DependencySpec> } -> Result<Vec<DependencyView>, Refusal>
}

message! {
    GetStatus { session: PluginSession } -> Result<Status, Refusal>
}

message! {
    GetPermission { session: PluginSession, capability: Capability } -> Result<Permission, Refusal>
}

message! {
    AskMidCall { session: PluginSession, request: RequestApproval } -> Result<Approval, Refusal>
}

message! {
    GetApprovalState { session: PluginSession, approval: QuestionId } -> Result<ApprovalState, Refusal>
}

message! {
    /// Looks a call's tool up and checks its arguments. The call then counts until [`Finish`].
    Admit { request: CallRequest } -> Admission
}

#[derive(Debug)]
pub struct Admission {
    pub tool: Option<Arc<Tool>>,
    /// Known even while it is away, so that a refusal is recorded under it.
    pub plugin: Option<PluginId>,
    pub outcome: Result<Admitted, Refusal>,
}

#[derive(Debug, Clone)]
pub struct Admitted {
    pub tool: Arc<Tool>,
    /// The very arguments that will run.
    pub args: JsonText,
    pub acts: bool,
}

message! {
    /// Applies every setting as it stands now. `extra` is what this call needs beyond its tool.
    Decide { call: CallId, extra: Capabilities } -> Result<Decision, Refusal>
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    Allow(AllowedBy),
    Ask,
    Wait(Obstacle),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AllowedBy {
    /// All that the call needs is set to Allow.
    Setting,
    Remembered,
    SpendingApproval(GrantId),
    Answer(Answer),
}

message! {
    /// Asks the player, or waits for an obstacle to go. Answered when the call is worth deciding
    /// again, or with the player's no. If `decision` no longer holds, that is at once.
    AwaitDecision { call: CallId, decision: Decision } -> Result<AskOutcome, Refusal>
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AskOutcome {
    Approved,
    /// Something changed that settles the call, one way or the other, without an answer.
    DecideAgain,
}

message! {
    /// Answered once what the call spent under an approval is stored.
    /// If it was `watched`, its spending ends with its watch, and otherwise now.
    Finish { call: CallId, watched: bool } -> Result<Finished, Refusal>
}

#[derive(Debug, Clone, Copy)]
pub struct Finished {
    /// It asked for something in mid-call, and the player, a setting or a limit said no,
    /// or the player has yet to answer.
    pub was_denied: bool,
}

message! {
    /// The tools that the assistant sees.
    ListTools {} -> Vec<Arc<Tool>>
}

message! {
    MayRunJobs { owner: Asker } -> Result<(), Refusal>
}

message! {
    /// For each name, the tool, or why this owner's job cannot use it.
    CheckSteps { owner: Asker, tools: Vec<String> } -> Vec<Result<Arc<Tool>, Refusal>>
}

message! {
    /// For each name, whether a step of this owner's job would ask now, or why it would be refused.
    WouldAsk { owner: Asker, tools: Vec<String> } -> Vec<Result<bool, Refusal>>
}

message! {
    /// Drops what the answer `job` approved.
    DropJobApproval { job: JobId } -> ()
}

message! {
    /// Asks the player for a spending approval, and is answered once they have answered.
    AskToSpend { call: CallId, terms: SpendingTerms } -> Result<SpendingApproval, Refusal>
}

message! {
    ListSpending {} -> Vec<SpendingApproval>
}

message! {
    RevokeSpending { id: GrantId } -> Result<(), Refusal>
}

message! {
    /// Answered once what follows from it is in force and stored.
    Observed { observation: Observation } -> ()
}

/// What the observer tells the gate.
#[derive(Debug, Clone, PartialEq)]
pub enum Observation {
    /// The character, its conditions or the installed plugins changed.
    GameChanged,
    /// A currency went down while this call could have spent it. `amount` is what it explains.
    Spent {
        call: CallInfo,
        currency: CurrencyId,
        amount: u64,
    },
    /// This much was spent under a spending approval.
    Metered {
        approval: GrantId,
        amount: u64,
    },
    /// An approval's terms were broken, so it ends and its call stops.
    MeterBroken {
        approval: GrantId,
        why: String,
    },
    /// Nothing more can be this call's spending.
    WatchEnded(CallId),
    ProtectedItemLost {
        call: CallInfo,
        item: String,
    },
    /// Opens "Was that you?", or adds to the one that is open.
    Suspicion(CallInfo, Suspicion),
}

/// What a "Was that you?" is about. It is stored, so that no plugin escapes it by the host ending.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Suspicion {
    /// `None` in a question that an earlier release stored.
    pub kind: Option<EffectKind>,
    pub cause: SuspicionCause,
    pub changes: ChangeTotals,
}

impl Suspicion {
    /// Takes in a later one of the same kind and cause.
    pub fn add(&mut self, later: Self) {
        self.changes.add(later.changes);
        if self.cause != (SuspicionCause::Hold { is_minor: false }) {
            self.cause = later.cause;
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum SuspicionCause {
    /// The player is away, and the call goes on running. Silence suspends.
    #[default]
    LongCall,
    /// It may have been the player or another program. `is_minor`: `me_while_playing` would cover it.
    Hold { is_minor: bool },
    /// With its counts, in a sentence. It holds the plugin too.
    Pattern(String),
}

message! {
    /// Answered once the suspension is stored.
    MarkSuspended { plugin: PluginId, suspension: Suspension } -> Result<(), Refusal>
}

message! {
    IsSuspended { plugin: PluginId } -> bool
}

message! {
    /// A plugin's actor began afresh, which ends its `session` answers.
    ActorRestarted { plugin: PluginId } -> ()
}

message! {
    /// Refuses an action that the browser may not take, or that grants something lasting while the
    /// disk takes no write.
    CheckAction { action: Action, from: Surface } -> Result<(), Refusal>
}

message! {
    /// Answered once the change is in force and stored.
    Act { action: Action, from: Surface } -> Result<(), Refusal>
}

message! {
    /// Shows the player what they must do by hand for a call, until it says otherwise or ends.
    SetTask { call: CallId, task: Option<String> } -> ()
}

message! {
    CheckModuleOn { module: crate::tool::Module } -> Result<(), Refusal>
}

message! {
    GetLimits {} -> LimitsView
}

message! {
    ShowGate {} -> GateView
}

message! {
    /// Cancels every call, and with `close` admits no more. Answered once everything is stored.
    CancelCalls { reason: Refusal, close: bool } -> ()
}
