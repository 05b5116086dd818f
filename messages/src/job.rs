//! Jobs: steps that run in order, for as long as they take, and what can be seen of them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::effect::Effect;
use crate::ids::{Asker, CallId, JobId, PluginId};
use crate::json_text::JsonText;
use crate::step::StepOptions;

/// A job as its author wrote it. The scheduler reads the steps, so that it can list every mistake.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JobRequest {
    pub name: String,
    pub steps: Vec<JsonText>,
    /// Run when the job completes or cancels itself.
    pub finally: Vec<JsonText>,
    /// What expressions read as `inputs`.
    pub inputs: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Queued,
    Running,
    Paused,
    /// A step failed, and somebody must retry or skip it.
    Pending,
    Completed,
    Cancelled,
    /// Only a call that was handed over ends so.
    Failed,
}

impl JobState {
    pub fn id(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Pending => "pending",
            Self::Completed => "completed",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Cancelled | Self::Failed)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    #[default]
    Queued,
    Running,
    Done,
    Failed,
    Interrupted,
    Skipped,
}

/// Who looks at or controls a job. That decides what they see and may do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Controller {
    Player,
    Assistant,
    Plugin(PluginId),
}

impl From<Asker> for Controller {
    fn from(asker: Asker) -> Self {
        match asker {
            Asker::Assistant => Self::Assistant,
            Asker::Plugin(plugin) => Self::Plugin(plugin),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobControl {
    Pause,
    Resume,
    Cancel,
    Retry,
    Skip,
}

/// A job as one [`Controller`] sees it. Lists leave out `steps`, `finally` and `log`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JobView {
    pub id: JobId,
    pub name: String,
    pub owner: Asker,
    pub state: JobState,
    /// Why it waits, or why it ended.
    pub reason: Option<String>,
    /// "1/3". Like the counts after it, it takes a group or a loop as one step, and leaves out `finally`.
    pub progress: String,
    /// The steps that are over: done, skipped, or failed with the job going on.
    pub steps_done: usize,
    pub steps_skipped: usize,
    pub steps_failed: usize,
    pub steps_total: usize,
    pub current_step: Option<CurrentStep>,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// The plugin whose suspension paused it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_by_suspension: Option<PluginId>,
    /// It is a direct call that took too long, so it can only be cancelled.
    pub handed_over: bool,
    /// Only in the player's view of a job that is not over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<JobWait>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<StepView>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finally: Vec<StepView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CurrentStep {
    pub id: String,
    /// Empty for a group, whose condition or loop is being evaluated, or has failed.
    pub tool: String,
    pub state: StepState,
    pub since: Timestamp,
    pub error: Option<String>,
    /// Of the innermost loop that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
    /// The last progress line of the call that is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<String>,
    /// It returned a result after it was told to stop. It can be retried before the job goes on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ended_early: bool,
}

/// What has to happen for a job to move on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobWait {
    #[serde(rename = "for")]
    pub cause: WaitCause,
    pub since: Timestamp,
    /// The current step's last call.
    pub call_id: Option<CallId>,
    /// That call's last progress line, also once it has ended.
    pub progress: Option<String>,
    pub progress_at: Option<Timestamp>,
    /// The job that has the turn to act, which may be this one.
    pub turn_holder: Option<JobId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitCause {
    /// The step's tool is at work.
    Tool,
    /// An own tool waits for a time, a condition or the player.
    Condition,
    Answer,
    Turn,
    Hold,
    Quiet,
    OtherSpending,
    Loading,
    RetryDelay,
    WindDown,
    RetryOrSkip,
    /// The player paused it, or stopped everything.
    PlayerResume,
    /// The host, the assistant or its plugin paused it.
    Resume,
    Suspension,
    Disk,
    /// The host prepares the step. Also any cause that this version does not know.
    #[serde(other)]
    Host,
}

/// Where a loop stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Round {
    /// The round that is under way, or else the last that was. The first is 1.
    pub number: u32,
    /// How many there are, if that is known: for `times`, and for `for_each` once it has its list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<u32>,
}

/// A step or a group. In a loop it shows the latest round.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepView {
    pub id: String,
    /// What `reason` and the log call it: its id, or its number if the id is no plain name.
    #[serde(skip)]
    pub name: String,
    /// Empty for a group.
    pub tool: String,
    pub note: Option<String>,
    pub args: JsonText,
    pub state: StepState,
    pub result: JsonText,
    pub error: Option<String>,
    pub attempts: u32,
    /// The plugin whose words `result` holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<PluginId>,
    /// It was cut off while it ran, so it may or may not have taken effect.
    pub outcome_unknown: bool,
    /// `result` is a string that holds only the start of the real one, or none of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// Its last attempt, as the audit log and the traces know it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<CallId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flagged: Vec<Effect>,
    /// It returned its result after it was told to stop, so it may not have done all of its work.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ended_early: bool,
    #[serde(flatten)]
    pub options: StepOptions,
    /// What its `if` gave, once that was evaluated. For a group it tells which branch was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_was: Option<bool>,
    /// Of its own loop, once that has begun.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepView>,
    #[serde(rename = "else", skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Vec<StepView>,
}

/// What a job would do if it were started now.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DryRun {
    /// Why starting it would be refused. `None` if it would start.
    pub refusal: Option<String>,
    /// Each step that calls a tool, in the order of the job.
    pub steps: Vec<DryRunStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DryRunStep {
    pub id: String,
    pub tool: String,
    pub would: Would,
    /// Why it would be refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// With every round and every retry.
    pub max_runs: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Would {
    Run,
    Ask,
    BeRefused,
}
