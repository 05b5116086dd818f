//! What the step at the cursor needs next, and what its expressions can read.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::value::to_raw_value;
use serde_json::{Map, Value};
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::step::RepeatKind;

use super::{Phase, StepRecord, StepTree};
use crate::expression::{self, Scope, StepValue};
use crate::scheduler::event::StepResult;

#[derive(Debug)]
pub enum Next {
    /// A time limit has passed.
    TimeOut,
    /// The delay before a retry.
    Wait(Duration),
    /// An `if`, `while` or `until`.
    Test(Source),
    /// The list of a `for_each`.
    List(Source),
    Call,
}

/// Something to evaluate.
#[derive(Debug)]
pub enum Source {
    Condition(String),
    Expression(String),
    /// JSON whose strings may hold placeholders.
    Template(Value),
}

impl Source {
    /// It can take some milliseconds, so it is not for the actors' thread.
    pub fn evaluate(&self, scope: &Scope) -> Result<Value, AttributedText> {
        match self {
            Self::Condition(source) => expression::is_true(source, scope).map(Value::Bool),
            Self::Expression(source) => expression::evaluate(source, scope),
            Self::Template(template) => expression::expand(template, scope),
        }
    }
}

impl StepRecord {
    /// The `index` and `item` of its loop. `until` looks at the round that has just ended.
    fn loop_values(&self) -> Map<String, Value> {
        let index = match (self.run.phase, self.repeat()) {
            (Phase::LoopTest, Some(RepeatKind::Until(_))) => self.run.rounds_done.saturating_sub(1),
            (Phase::LoopTest | Phase::Round, Some(_)) => self.run.rounds_done,
            _ => return Map::new(),
        };
        let item = self.run.items.as_ref().and_then(|items| items.get(index as usize));
        let item = item.map(|item| ("item".to_owned(), item.clone()));
        [("index".to_owned(), index.into())].into_iter().chain(item).collect()
    }

    /// A looping group's value is its `index` and `item`, which a loop inside it would hide.
    fn value(&self) -> StepValue {
        let of_loop = self.step.is_group().then(|| self.loop_values()).filter(|it| !it.is_empty());
        let of_loop = of_loop.and_then(|values| to_raw_value(&values).ok());
        let result = self.run.result.as_ref();
        StepValue {
            id: self.step.id.clone(),
            result: of_loop.map(Into::into).or(result.map(|StepResult { json, .. }| json.clone())),
            failed: self.run.failed,
            by: result.and_then(|result| result.by.clone()),
        }
    }
}

impl StepTree {
    pub fn next(&self, now: Timestamp) -> Option<Next> {
        let StepRecord { step, run, .. } = self.current()?;
        if self.time_left().is_some_and(|left| left.is_zero()) {
            return Some(Next::TimeOut);
        }
        if let Some(wait) = self.position.retry_wait {
            // No longer than the delay itself, in case the clock was set back.
            let delay = self.records[wait.step].step.options.retry?.delay();
            let left = wait.until.duration_since(now).try_into().unwrap_or_default();
            return Some(Next::Wait(delay.min(left)));
        }
        Some(match (run.phase, step.options.repeat.as_ref().map(|repeat| &repeat.kind)) {
            (Phase::Condition, _) => Next::Test(Source::Condition(step.options.condition.clone()?)),
            (Phase::LoopTest, Some(RepeatKind::While(test) | RepeatKind::Until(test))) => {
                Next::Test(Source::Condition(test.clone()))
            }
            (Phase::Items, Some(RepeatKind::ForEach(Value::String(list)))) => {
                Next::List(Source::Expression(list.clone()))
            }
            (Phase::Items, Some(RepeatKind::ForEach(list))) => {
                Next::List(Source::Template(list.clone()))
            }
            _ => Next::Call,
        })
    }

    /// Whether what is next, or the arguments of the next call, read the game.
    pub fn next_reads_game(&self) -> bool {
        self.current().is_some_and(|StepRecord { step, run, .. }| match run.phase {
            Phase::Condition => step.reads_game.condition,
            Phase::Items | Phase::LoopTest => step.reads_game.repeat,
            _ => step.reads_game.args,
        })
    }

    /// The steps before the cursor. A loop's test also sees the steps of the loop.
    pub fn scope(&self, inputs: &Map<String, Value>) -> Scope {
        let cursor = self.position.cursor;
        let visible = match self.current() {
            Some(record) if record.run.phase == Phase::LoopTest => record.end,
            _ => cursor,
        };
        let mut values = Map::from_iter([("inputs".to_owned(), inputs.clone().into())]);
        for index in self.outwards(cursor) {
            for (name, value) in self.records[index].loop_values() {
                values.entry(name).or_insert(value);
            }
        }
        let steps = self.records.iter().take(visible).map(StepRecord::value).collect();
        Scope { steps, values, game: None }
    }
}
