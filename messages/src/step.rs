//! The steps of a job that was accepted. Journals store them in this form.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::json_text::JsonText;

/// A call of a tool, or a group of steps.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    /// Empty for a group.
    pub tool: String,
    /// They may hold placeholders.
    pub args: JsonText,
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Arc<Step>>,
    /// Run in place of `steps` when the condition is false.
    #[serde(rename = "else", default, skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Vec<Arc<Step>>,
    #[serde(flatten)]
    pub options: StepOptions,
    #[serde(default, skip_serializing_if = "ReadsGame::is_none")]
    pub reads_game: ReadsGame,
}

/// Which of a step's expressions read the game.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadsGame {
    pub condition: bool,
    pub repeat: bool,
    pub args: bool,
}

impl ReadsGame {
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

impl Step {
    pub fn is_group(&self) -> bool {
        !self.steps.is_empty()
    }
}

/// What a call and a group both take. The keys are those that an author writes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepOptions {
    /// Evaluated once, before any round.
    #[serde(rename = "if", default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<f64>,
    /// Without one, a failure goes to the group around the step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_error: Option<OnError>,
}

impl StepOptions {
    pub fn max_rounds(&self) -> u32 {
        self.repeat.as_ref().map_or(1, |repeat| repeat.max.max(1))
    }

    /// The further attempts that each round may get.
    pub fn max_retries(&self) -> u32 {
        self.retry.map_or(0, |retry| retry.times)
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.timeout_seconds.map(seconds)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    #[serde(flatten)]
    pub kind: RepeatKind,
    pub max: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepeatKind {
    Times(u32),
    /// Tested before each round.
    While(String),
    /// Tested after each round.
    Until(String),
    /// An expression that gives a list, or a list whose strings may hold placeholders.
    ForEach(#[serde(deserialize_with = "JsonText::deserialize_parsed")] JsonText),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    pub times: u32,
    pub delay_seconds: f64,
}

impl Retry {
    pub fn delay(self) -> Duration {
        seconds(self.delay_seconds)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    /// The job is pending.
    Wait,
    /// The job goes on after the step.
    Continue,
    /// The job cancels itself.
    Cancel,
}

/// A step that may still call its tool, and how often at most.
#[derive(Debug, Clone, PartialEq)]
pub struct PlannedStep {
    pub step: Arc<Step>,
    pub max_runs: u64,
}

fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
