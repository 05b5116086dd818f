//! Jobs: tool calls that the host runs in order, with or without the plugin.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One call in a job.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    id: Option<String>,
    tool: String,
    args: Value,
    note: Option<String>,
}

impl Step {
    /// A call of `tool`. A string such as `"{{mine.count}}"` in `args` reads the result of the
    /// earlier step whose [`id`](Self::id) is `mine`.
    pub fn new(tool: &str, args: Value) -> Self {
        Self { id: None, tool: tool.into(), args, note: None }
    }

    /// Names the step, for later steps' placeholders.
    #[must_use]
    pub fn id(self, id: &str) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Tells the player what the step is for.
    #[must_use]
    pub fn note(self, note: &str) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

/// A job as it stood when the host was asked.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Job {
    /// Names it to the [`Host`](crate::Host), also after a restart.
    pub id: String,
    /// The name that it was started with.
    pub name: String,
    /// How it stands.
    pub state: JobState,
    /// Why it waits, or why it ended.
    pub reason: Option<String>,
    /// Such as `1/3`.
    pub progress: String,
    /// Empty in a list of jobs.
    #[serde(default)]
    pub steps: Vec<StepReport>,
    /// Its latest progress lines. Empty in a list of jobs.
    #[serde(default)]
    pub log: Vec<String>,
}

/// How a job stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// It waits for its turn.
    Queued,
    /// A step runs, or the player is being asked about one.
    Running,
    /// It waits to be resumed.
    Paused,
    /// A step failed. The player or the assistant can retry or skip it; a plugin cannot.
    Pending,
    /// Every step is done or skipped.
    Completed,
    /// Somebody cancelled it.
    Cancelled,
    /// Only a slow call of the assistant ends so, never a plugin's job.
    Failed,
}

/// How one step went.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct StepReport {
    /// The id that it was given, else `s1`, `s2` and so on.
    pub id: String,
    /// The tool that it calls.
    pub tool: String,
    /// How it stands.
    pub state: StepState,
    /// Null until it is done.
    #[serde(default)]
    pub result: Value,
    /// Why it failed.
    pub error: Option<String>,
    /// How often it was started.
    pub attempts: u32,
}

/// How a step stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    /// It has not started.
    Queued,
    /// It runs now.
    Running,
    /// It gave its result.
    Done,
    /// It failed, or was refused or declined.
    Failed,
    /// It was stopped, and runs again from its start when the job resumes.
    Interrupted,
    /// The job went on without it.
    Skipped,
}
