//! How a job stands, as the host tells it.

use serde::Deserialize;
use serde_json::Value;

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
    /// The steps of [`JobPlan::finally`](crate::JobPlan::finally). Empty in a list of jobs.
    #[serde(default)]
    pub finally: Vec<StepReport>,
    /// Its latest progress lines. Empty in a list of jobs.
    #[serde(default)]
    pub log: Vec<String>,
}

impl Job {
    /// The step with this id, at any depth.
    pub fn step(&self, id: &str) -> Option<&StepReport> {
        self.steps.iter().chain(&self.finally).find_map(|step| step.find(id))
    }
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

/// How one step or group went. In a loop, it tells of the latest round.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct StepReport {
    /// The id that it was given, else `s1`, `s2` and so on.
    pub id: String,
    /// The tool that it calls. Empty for a group.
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
    /// What its condition gave, once that is known. For a group it tells which branch was taken.
    #[serde(rename = "ifWas")]
    pub condition_was: Option<bool>,
    /// Where its own loop stands, once that has begun.
    pub round: Option<Round>,
    /// A group's steps.
    #[serde(default)]
    pub steps: Vec<StepReport>,
    /// A group's other branch.
    #[serde(default, rename = "else")]
    pub otherwise: Vec<StepReport>,
}

impl StepReport {
    fn find(&self, id: &str) -> Option<&Self> {
        let mut inner = self.steps.iter().chain(&self.otherwise);
        if self.id == id { Some(self) } else { inner.find_map(|step| step.find(id)) }
    }
}

/// Where a loop stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Round {
    /// The round that is under way, or else the last that was. The first is 1.
    pub number: u32,
    /// How many there are, if that is known.
    pub of: Option<u32>,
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

/// What a job would do if it were started now.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct DryRun {
    /// Why it would not start.
    pub refusal: Option<String>,
    /// Each step that calls a tool, in the order of the job.
    pub steps: Vec<DryRunStep>,
}

/// What would become of one step.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DryRunStep {
    /// The id that it was given, else `s1`, `s2` and so on.
    pub id: String,
    /// The tool that it calls.
    pub tool: String,
    /// What the player's settings say to it now.
    pub would: Would,
    /// Why it would be refused.
    pub reason: Option<String>,
    /// How often it can run, with every round and every retry.
    pub max_runs: u64,
}

/// What the player's settings say to a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Would {
    /// It runs without a question.
    Run,
    /// The player is asked first.
    Ask,
    /// It is refused.
    BeRefused,
}
