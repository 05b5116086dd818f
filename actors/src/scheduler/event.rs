//! What can happen to a job. A journal is a list of these, so their form is the stored format.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::effect::Effect;
use xivmcp_messages::ids::{Asker, CallId, JobId, PluginId};
use xivmcp_messages::json_text::{JsonList, JsonText};
use xivmcp_messages::step::Step;

use super::job::JobEnd;
use super::log::JobLog;
use super::tree::TreeSnapshot;

/// One line of a journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct JournalEntry {
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    Created(JobSpec),
    /// Follows `Created` in a journal that was shortened, in place of all that had happened.
    Snapshot(Box<JobSnapshot>),
    /// With no character, the job will belong to the next that logs in.
    #[serde(rename = "bound")]
    CharacterBound(Option<Character>),
    /// What the current step's `if`, `while` or `until` gave.
    Tested(bool),
    /// What its `for_each` gave.
    ItemsListed(JsonList),
    /// One of its expressions failed.
    NotEvaluated(AttributedText),
    /// One of its expressions was not allowed to read the game.
    GameRefused(AttributedText),
    /// Counts towards the time limits of the current step and the groups around it.
    TimeUsed(Duration),
    TimedOut,
    /// The running step was denied something, so no group around it starts this round again.
    RetriesForbidden,
    /// The delay before a retry is over.
    RetryDue,
    StepStarted(CallId),
    /// The step's tool is about to be invoked. Until this, it has heard nothing of the step.
    #[serde(rename = "step_cleared")]
    InvokeBegun,
    DeadlineSet(Timestamp),
    #[serde(rename = "said")]
    Progress(AttributedText),
    StepEnded {
        #[serde(rename = "ending")]
        outcome: StepOutcome,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        flagged: Vec<Effect>,
    },
    Paused(Pause),
    Resumed,
    Retried,
    Skipped,
    /// The steps at the top, from this one on, are replaced by these.
    StepsReplaced {
        from: usize,
        steps: Vec<Arc<Step>>,
    },
    Cancelled(String),
    /// Its plugin was forgotten, so whoever takes that name next must not see it.
    Disowned,
    /// The host ended without warning, and has started again.
    Recovered,
}

/// What a job starts with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct JobSpec {
    pub id: JobId,
    pub name: Arc<str>,
    pub owner: Asker,
    /// Lower is older. It is a count, since the wall clock can jump.
    pub order: u64,
    pub handed_over: bool,
    pub steps: Vec<Arc<Step>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub finally: Vec<Arc<Step>>,
    #[serde(default = "JsonText::empty_object", skip_serializing_if = "JsonText::is_empty_object")]
    pub inputs: JsonText,
}

/// All of a job that is not in its [`JobSpec`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct JobSnapshot {
    pub character: Option<Character>,
    pub pause: Option<Pause>,
    pub tree: TreeSnapshot,
    pub log: JobLog,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<JobEnd>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disowned: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Character {
    pub id: String,
    pub name: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StepOutcome {
    Done(StepResult),
    /// It gave a result after it was told to stop.
    EndedEarly(StepResult),
    /// The tool's own failure, to which `retry` and `on_error` apply.
    ToolFailed(AttributedText),
    /// Any other failure.
    Failed(AttributedText),
    Interrupted(AttributedText),
    /// It was asked to stop, and ended without saying that it had.
    CutOff(AttributedText),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct StepResult {
    pub json: JsonText,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<PluginId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pause {
    #[serde(rename = "hold")]
    pub kind: PauseKind,
    pub reason: String,
    /// What the player reads in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_player: Option<String>,
}

/// Who or what can end a pause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PauseKind {
    /// Anyone who may control the job resumes it.
    #[serde(rename = "open")]
    Ordinary,
    /// Only the player resumes it.
    Player,
    /// Lifting its plugin's suspension can resume it too.
    Suspension,
    /// It also resumes by itself, once its journal can be written.
    Disk,
}

impl Event {
    pub fn paused(kind: PauseKind, reason: impl Into<String>) -> Self {
        Self::Paused(Pause { kind, reason: reason.into(), for_player: None })
    }
}
