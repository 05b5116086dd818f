//! The lines of `audit.jsonl`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::capability::Mode;
use crate::effect::Effect;
use crate::ids::{Asker, CallId, JobId, PluginId};
use crate::question::Answer;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditKind {
    /// An acting call is about to be invoked.
    Intent,
    /// A call ended.
    Call,
    /// A change that was seen after its call ended, or what became of a flag.
    Flag,
    Registration,
    Consent,
    Setting,
    Answer,
    Spending,
    Job,
    /// A plugin is held until "Was that you?" is answered.
    Hold,
    /// A call passed one of the player's limits.
    Limit,
    Suspension,
    Lift,
    Restart,
    /// About the log itself, or of a kind that this version does not know.
    #[default]
    #[serde(other)]
    Note,
}

/// What was decided, by the gate, the player or whoever controls a job.
#[derive(Debug, Clone, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AuditDecision {
    /// What a setting was set to, or what it said to a call.
    #[strum(transparent)]
    Mode(Mode),
    #[strum(transparent)]
    Answer(Answer),

    // About a call.
    Refuse,
    Remembered,
    Spending,
    Approve,
    Withdrawn,
    Timeout,
    Wait,

    // About a plugin.
    Enable,
    KeepDisabled,
    AcceptChanges,
    Displaced,
    Forget,
    Lift,
    RefuseAdditions,

    // About a setting or a grant.
    On,
    Off,
    FollowSections,
    StopAll,
    Release,
    Revoke,
    Granted,
    Ended,

    // About a job.
    Start,
    Refused,
    Pause,
    Resume,
    Retry,
    Skip,
    Append,
    ReplaceRemaining,
    Cancel,
    End,
}

/// How a call or a job ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AuditOutcome {
    Ok,
    Failed,
    Refused,
    Cancelled,
    Unknown,
}

impl AuditDecision {
    pub fn switched(on: bool) -> Self {
        if on { Self::On } else { Self::Off }
    }
}

impl From<Mode> for AuditDecision {
    fn from(mode: Mode) -> Self {
        Self::Mode(mode)
    }
}

impl From<Answer> for AuditDecision {
    fn from(answer: Answer) -> Self {
        Self::Answer(answer)
    }
}

/// What happened. The audit writer adds its place in the chain.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AuditEntry {
    pub kind: AuditKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<PluginId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asker: Option<Asker>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_id: Option<JobId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Value>,
    /// An [`AuditDecision`]. It is kept as text, since a later release may have written another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// An [`AuditOutcome`], likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flagged: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Effect>>,
    /// One sentence for a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl AuditEntry {
    pub fn new(kind: AuditKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: Some(detail.into()), ..Self::default() }
    }

    pub fn about(kind: AuditKind, plugin: &PluginId, detail: impl Into<String>) -> Self {
        Self { plugin: Some(plugin.clone()), ..Self::new(kind, detail) }
    }

    pub fn decided(self, decision: impl Into<AuditDecision>) -> Self {
        Self { decision: Some(decision.into().to_string()), ..self }
    }

    pub fn was_decided(&self, decision: impl Into<AuditDecision>) -> bool {
        self.decision == Some(decision.into().to_string())
    }

    pub fn was_refused(&self) -> bool {
        self.outcome == Some(AuditOutcome::Refused.to_string())
    }

    /// Whether it is listed under this plugin: as the tool's, or as the one that asked.
    pub fn concerns(&self, plugin: &PluginId) -> bool {
        self.plugin.as_ref() == Some(plugin)
            || self.asker.as_ref().and_then(Asker::plugin) == Some(plugin)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditLine {
    pub v: u32,
    pub seq: u64,
    pub time: Timestamp,
    /// SHA-256, in hex, of the line before.
    pub prev: String,
    #[serde(flatten)]
    pub entry: AuditEntry,
}

/// Which lines to read. Every filter that is set must match.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct AuditQuery {
    pub plugin: Option<PluginId>,
    pub tool: Option<String>,
    pub kind: Option<AuditKind>,
    pub call: Option<CallId>,
    pub job: Option<JobId>,
    pub flagged_only: bool,
    /// Only lines older than this `seq`.
    pub before: Option<u64>,
    pub limit: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AuditPage {
    /// Newest first.
    pub lines: Vec<AuditLine>,
    /// The `before` of the next page, if there may be one.
    pub older: Option<u64>,
}
