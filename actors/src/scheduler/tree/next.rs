//! What the step at the cursor needs next, and what its expressions can read.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::json_text::{JsonList, JsonText};
use xivmcp_messages::step::RepeatKind;
use xivmcp_messages::text;

use super::{Phase, StepRecord, StepTree};
use crate::expression::{self, Scope, StepValue};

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
    /// An expression as a string, or a list whose strings may hold placeholders.
    List(JsonText),
    Args(JsonText),
}

#[derive(Debug)]
pub enum Evaluated {
    Holds(bool),
    Items(JsonList),
    /// What a `for_each` gave in place of a list, in nobody's words.
    NoList(AttributedText),
    Args(JsonText),
}

impl Source {
    /// It can take some milliseconds, so it is not for the actors' thread.
    pub fn evaluate(&self, scope: &Scope) -> Result<Evaluated, AttributedText> {
        Ok(match self {
            Self::Condition(source) => Evaluated::Holds(expression::is_true(source, scope)?),
            Self::List(list) if list.is_string() => {
                items_of(JsonText::try_of(&expression::evaluate(&list.unquoted(), scope)?)?)
            }
            Self::List(list) => items_of(expression::expand_text(list, scope)?),
            Self::Args(args) => Evaluated::Args(expression::expand_text(args, scope)?),
        })
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Condition(source) => source.len(),
            Self::List(json) | Self::Args(json) => json.bytes(),
        }
    }
}

fn items_of(list: JsonText) -> Evaluated {
    if let Ok(items) = JsonList::try_from(list.clone()) {
        return Evaluated::Items(items);
    }
    let kind = match list.parse() {
        Value::Object(fields) => format!("an object of {}", text::count(fields.len(), "key")),
        Value::String(_) => "text".to_owned(),
        plain => plain.to_string(),
    };
    let problem = format!("for_each gave {kind}, and takes a list, as in scan.rows.");
    Evaluated::NoList(AttributedText::new(None, problem))
}

#[derive(Serialize)]
struct LoopValues {
    index: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<JsonText>,
}

impl StepRecord {
    /// Those of its own loop. `until` looks at the round that has just ended.
    fn loop_values(&self) -> Option<LoopValues> {
        let index = match (self.run.phase, self.repeat()?) {
            (Phase::LoopTest, RepeatKind::Until(_)) => self.run.rounds_done.saturating_sub(1),
            (Phase::LoopTest | Phase::Round, _) => self.run.rounds_done,
            _ => return None,
        };
        let item = self.run.items.as_ref().and_then(|items| items.get(index as usize));
        Some(LoopValues { index, item })
    }

    /// A looping group's value is its `index` and `item`, which a loop inside it would hide.
    fn value(&self) -> StepValue {
        let of_loop = self.step.is_group().then(|| self.loop_values()).flatten();
        let result = self.run.result.as_ref();
        StepValue {
            id: self.step.id.clone(),
            result: of_loop.as_ref().map(JsonText::of).or(result.map(|it| it.json.clone())),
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
            (Phase::Items, Some(RepeatKind::ForEach(list))) => {
                Next::List(Source::List(list.clone()))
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
    pub fn scope(&self, inputs: &JsonText) -> Scope {
        let cursor = self.position.cursor;
        let visible = match self.current() {
            Some(record) if record.run.phase == Phase::LoopTest => record.end,
            _ => cursor,
        };
        let loops = self.outwards(cursor).filter_map(|index| self.records[index].loop_values());
        let mut loops = loops.peekable();
        let index = loops.peek().map(|it| ("index".to_owned(), Value::from(it.index)));
        let item = loops.find_map(|it| it.item).map(|item| ("item", item));
        Scope {
            steps: self.records.iter().take(visible).map(StepRecord::value).collect(),
            values: index.into_iter().collect(),
            texts: [("inputs", inputs.clone())].into_iter().chain(item).collect(),
            game: None,
        }
    }
}
