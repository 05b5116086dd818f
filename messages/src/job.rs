//! Jobs: steps that run in order, for as long as they take.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::Effect;
use crate::ids::{Asker, CallId, JobId, PluginId};

/// A step as its author wrote it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepSpec {
    #[serde(default)]
    pub id: Option<String>,
    pub tool: String,
    #[serde(default)]
    pub args: Value,
    #[serde(default)]
    pub note: Option<String>,
}

/// A step of a job that was accepted. Its arguments may hold placeholders.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub tool: String,
    pub args: Value,
    pub note: Option<String>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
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

/// A job as one [`Controller`] sees it. Lists leave out `steps` and `log`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JobView {
    pub id: JobId,
    pub name: String,
    pub owner: Asker,
    pub state: JobState,
    /// Why it waits, or why it ended.
    pub reason: Option<String>,
    /// "1/3"
    pub progress: String,
    pub steps_done: usize,
    pub steps_total: usize,
    pub current_step: Option<CurrentStep>,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// The plugin whose suspension paused it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_by_suspension: Option<PluginId>,
    /// It is a direct call that took too long, so it can only be cancelled.
    pub handed_over: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<StepView>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CurrentStep {
    pub id: String,
    pub tool: String,
    pub state: StepState,
    pub since: Timestamp,
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepView {
    pub id: String,
    pub tool: String,
    pub note: Option<String>,
    pub args: Value,
    pub state: StepState,
    pub result: Value,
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
}
