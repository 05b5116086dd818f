//! Messages to the observer, which watches the game around each call.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::message;
use crate::Refusal;
use crate::call::CallInfo;
use crate::capability::{Capabilities, Capability};
use crate::effect::{Effect, EffectKind, EffectKinds};
use crate::game::InstalledPlugin;
use crate::ids::{CallId, ChangeId, CurrencyId, GrantId, ItemId, PluginId};
use crate::report::{JobCosts, Report};
use crate::wire::game::StateUpdate;

/// Those of the player's decisions that the observer applies. The gate keeps them current.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WatchRules {
    pub protected_items: BTreeSet<ItemId>,
    /// The kinds of change that were answered with `me_while_playing`.
    pub while_playing: EffectKinds,
}

/// A spending approval, as the observer measures it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Meter {
    pub approval: GrantId,
    pub currency: CurrencyId,
    pub left: u64,
}

/// What a plugin says that it is about to spend.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StatedAmount {
    pub currency: CurrencyId,
    pub amount: u64,
}

message! {
    GameEvent { report: GameReport } -> ()
}

#[derive(Debug, Clone)]
pub enum GameReport {
    Linked {
        practice: bool,
    },
    /// What could be read of a `State`, and what could not.
    State(Box<StateUpdate>, Vec<UnreadableField>),
    Installed(Vec<InstalledPlugin>),
    /// A line was unreadable, so a change may have been missed.
    Gap,
    Unlinked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnreadableField {
    pub field: String,
    /// Set if only this entry of `items` or `currencies` is unreadable.
    pub entry: Option<String>,
    pub why: String,
}

message! {
    BeginWatch {
        call: CallInfo,
        declared: Capabilities,
        acts: bool,
        /// The call may spend, so the gate wants to hear when its watch has ended.
        spends: bool,
        meter: Option<Meter>,
        /// The tool runs only if no `State` comes before it. So the watch is withdrawn if the next
        /// one does not name the call.
        is_conditional: bool,
    } -> ()
}

message! {
    /// The tool did not run after all.
    WithdrawWatch { call: CallId } -> ()
}

message! {
    /// Answered once any hold or suspension that the call earned is in force.
    EndWatch { call: CallId, synced: bool } -> Findings
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    pub observed: bool,
    /// For the call's audit line, change by change.
    pub effects: Vec<Effect>,
    /// The sums of all that still counts against the call.
    pub flagged: Vec<Effect>,
}

message! {
    /// What the gate learned about a call under watch. Answered once any suspension is in force.
    UpdateWatch { call: CallId, update: WatchUpdate } -> ()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WatchUpdate {
    /// The answer in mid-call was no, so this capability explains only the amounts approved before.
    Denied(Capability),
    AskedForUndeclared(Capability),
    /// The call may spend this much more of a currency, and no more than it was so allowed.
    Allowed(StatedAmount),
    Metered(Meter),
    /// The player said yes to this much, which is therefore not taken from the spending approval.
    BeyondMeter(StatedAmount),
}

message! {
    /// The player answered "Was that you?" with a yes.
    ClaimChanges { claim: Claim } -> ()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    pub plugin: PluginId,
    /// `None` for a hold, which is about all calls of the plugin.
    pub call: Option<CallId>,
    pub kind: EffectKind,
    pub changes: Vec<ChangeId>,
    /// This kind of change is also excused for the rest of the call.
    pub for_call: bool,
}

message! {
    /// The plugin is suspended or forgotten, so its calls under watch lead to nothing further.
    StopJudging { plugin: PluginId } -> ()
}

message! {
    /// The ledger's part of a report: it has no job's name or state, and no `needs_you`.
    SumLedger { since: Timestamp } -> Result<Report, Refusal>
}

message! {
    /// Like [`SumLedger`], but the last answer serves again while the ledger has no new line.
    SumLedgerCached { since: Timestamp } -> Result<Report, Refusal>
}

message! {
    /// Whole for the jobs that were started from `since` on.
    SumJobCosts { since: Timestamp } -> Result<JobCosts, Refusal>
}

message! {
    /// The host stops. Answered once the whole ledger is on the disk.
    CloseLedger {} -> Result<(), Refusal>
}
