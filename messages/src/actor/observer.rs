//! Messages to the observer, which watches the game around each call.

use std::sync::Arc;

use serde_json::Value;

use super::message;
use crate::audit::{AuditEntry, AuditKind};
use crate::capability::{Capabilities, Capability};
use crate::effect::{Effect, EffectKind};
use crate::game::InstalledPlugin;
use crate::ids::{Asker, CallId, GrantId, JobId, PluginId, ToolName};
use crate::question::Answer;
use crate::wire::game::StateUpdate;

/// The call that a watch, a flag or a question is about.
#[derive(Debug, Clone, PartialEq)]
pub struct Subject {
    pub call: CallId,
    pub tool: ToolName,
    /// `None` for an own tool.
    pub plugin: Option<PluginId>,
    pub asker: Asker,
    pub job: Option<JobId>,
    pub args: Arc<Value>,
}

impl Subject {
    pub fn entry(&self, kind: AuditKind) -> AuditEntry {
        AuditEntry {
            kind,
            plugin: self.plugin.clone(),
            tool: Some(self.tool.to_string()),
            asker: Some(self.asker.clone()),
            call_id: Some(self.call.clone()),
            job_id: self.job.clone(),
            ..AuditEntry::default()
        }
    }
}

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
    BeginWatch { subject: Subject, declared: Capabilities, acts: bool, meter: Option<Meter> } -> ()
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
    /// What the gate learned about a call under watch. Answered once it has had its consequences.
    Inform { call: CallId, news: News } -> ()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum News {
    /// The player said no in mid-call, so this capability explains nothing more.
    Denied(Capability),
    AskedForUndeclared(Capability),
    Metered(Meter),
    Unmetered,
    /// The answer to "Was that you?", or `None` for silence.
    Verdict(EffectKind, Option<Answer>),
}

message! {
    /// The plugin is suspended or forgotten, so its calls under watch can earn nothing more.
    CloseCases { plugin: PluginId } -> ()
}
