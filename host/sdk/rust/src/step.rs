//! Writing a job: tool calls that the host runs in order, with or without the plugin.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};

/// A whole job, for [`Host::start_plan`](crate::Host::start_plan) and
/// [`Host::dry_run`](crate::Host::dry_run).
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct JobPlan {
    name: String,
    steps: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    finally: Vec<Step>,
}

impl JobPlan {
    /// A job that runs `steps` in order.
    pub fn new(name: &str, steps: impl Into<Vec<Step>>) -> Self {
        Self { name: name.into(), steps: steps.into(), finally: Vec::new() }
    }

    /// Run when the job completes or cancels itself, and never after the player stopped it.
    #[must_use]
    pub fn finally(self, steps: impl Into<Vec<Step>>) -> Self {
        Self { finally: steps.into(), ..self }
    }

    /// Whether it is only a list of calls, which every host understands.
    pub(crate) fn is_plain(&self) -> bool {
        self.finally.is_empty() && self.steps.iter().all(|step| step.options.is_empty())
    }
}

/// One call in a job, or a group of steps.
///
/// Conditions and placeholders are MiniJinja expressions. They read earlier results by their step's
/// [`id`](Self::id), `game`, `count('Iron Ore')`, `failed('id')`, and in a loop `index` and `item`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    id: Option<String>,
    #[serde(flatten)]
    call: Option<ToolCall>,
    note: Option<String>,
    #[serde(flatten)]
    options: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
struct ToolCall {
    tool: String,
    args: Value,
}

impl Step {
    /// A call of `tool`. A string such as `"{{mine.count}}"` in `args` reads the result of the
    /// earlier step whose [`id`](Self::id) is `mine`.
    pub fn new(tool: &str, args: Value) -> Self {
        let call = Some(ToolCall { tool: tool.into(), args });
        Self { id: None, call, note: None, options: Map::new() }
    }

    /// Steps that share a condition, a loop, a time limit or what follows a failure.
    pub fn group(steps: impl Into<Vec<Step>>) -> Self {
        let group = Self { id: None, call: None, note: None, options: Map::new() };
        group.with("steps", json!(steps.into()))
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

    /// Skips it when the condition is false.
    #[must_use]
    pub fn only_if(self, condition: &str) -> Self {
        self.with("if", condition.into())
    }

    /// What a [`group`](Self::group) runs instead when its [condition](Self::only_if) is false.
    #[must_use]
    pub fn otherwise(self, steps: impl Into<Vec<Step>>) -> Self {
        self.with("else", json!(steps.into()))
    }

    /// Makes it a loop.
    #[must_use]
    pub fn repeat(self, repeat: Repeat) -> Self {
        self.with("repeat", repeat.0)
    }

    /// Gives a tool that fails this many further attempts. A refusal gets none.
    #[must_use]
    pub fn retry(self, times: u32, delay: Duration) -> Self {
        self.with("retry", json!({ "times": times, "delay_seconds": delay.as_secs_f64() }))
    }

    /// Cancels it after this long, and it fails.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        self.with("timeout_seconds", limit.as_secs_f64().into())
    }

    /// What its failure does to the job.
    #[must_use]
    pub fn on_error(self, on_error: OnError) -> Self {
        self.with("on_error", json!(on_error))
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.options.insert(key.into(), value);
        self
    }
}

/// How often a step runs.
#[derive(Debug, Clone, PartialEq)]
pub struct Repeat(Value);

impl Repeat {
    /// That many rounds.
    pub fn times(times: u32) -> Self {
        Self(json!({ "times": times }))
    }

    /// Tests the condition before each round.
    pub fn while_true(condition: &str) -> Self {
        Self(json!({ "while": condition }))
    }

    /// Tests the condition after each round.
    pub fn until(condition: &str) -> Self {
        Self(json!({ "until": condition }))
    }

    /// A round for each `item` of a list, or of the list that an expression gives.
    pub fn for_each(list: impl Into<Value>) -> Self {
        Self(json!({ "for_each": list.into() }))
    }

    /// The step fails if it needs more rounds. Without [`times`](Self::times) the default is 100.
    #[must_use]
    pub fn max(mut self, rounds: u32) -> Self {
        self.0["max"] = rounds.into();
        self
    }
}

/// What follows when a tool fails or runs out of time. After a refusal the job always waits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnError {
    /// The job is pending, until the player or the assistant retries or skips the step.
    Wait,
    /// The job goes on after the step.
    Continue,
    /// The job cancels itself.
    Cancel,
}
