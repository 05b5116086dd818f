//! Messages to the observer, which watches the game around each call.

use super::message;
use crate::call::CallInfo;
use crate::capability::{Capabilities, Capability};
use crate::effect::{Effect, EffectKind};
use crate::game::InstalledPlugin;
use crate::ids::{CallId, GrantId, PluginId};
use crate::question::Answer;
use crate::wire::game::StateUpdate;

/// A spending approval, as the observer measures it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Meter {
    pub approval: GrantId,
    /// `None` for gil.
    pub currency_id: Option<String>,
    pub left: u64,
}

message! {
    GameEvent { report: GameReport } -> ()
}

#[derive(Debug, Clone)]
pub enum GameReport {
    Linked {
        practice: bool,
    },
    State(Box<StateUpdate>),
    Installed(Vec<InstalledPlugin>),
    /// A line was unreadable, so a change may have been missed.
    Gap,
    Unlinked,
}

message! {
    BeginWatch { call: CallInfo, declared: Capabilities, acts: bool, meter: Option<Meter> } -> ()
}

message! {
    /// Answered once any suspension that the call earned is in force.
    EndWatch { call: CallId, synced: bool } -> Findings
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    pub observed: bool,
    pub effects: Vec<Effect>,
    /// Those of the effects that still count against the call.
    pub flagged: Vec<Effect>,
}

message! {
    /// What the gate learned about a call under watch. Answered once any suspension is in force.
    UpdateWatch { call: CallId, update: WatchUpdate } -> ()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WatchUpdate {
    /// The player said no in mid-call, so this capability explains nothing more.
    Denied(Capability),
    AskedForUndeclared(Capability),
    Metered(Meter),
    Unmetered,
    /// The answer to "Was that you?", or `None` for silence.
    Answered(EffectKind, Option<Answer>),
}

message! {
    /// The plugin is suspended or forgotten, so its calls under watch lead to no further question or suspension.
    StopJudging { plugin: PluginId } -> ()
}
