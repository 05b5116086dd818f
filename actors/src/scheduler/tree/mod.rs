//! A job's steps as a tree, with a cursor on the one step where the job stands.
//!
//! The tree is a list in the order of the job's text: a group, then its steps, then its `else`.
//! A step has one record however often it runs, so a loop takes no more memory with each round.

mod cursor;
mod failure;
mod next;
mod plan;

use std::iter::successors;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::effect::Effect;
use xivmcp_messages::ids::CallId;
use xivmcp_messages::job::{Round, StepState};
use xivmcp_messages::json_text::JsonList;
use xivmcp_messages::step::{RepeatKind, Step};

pub(super) use self::cursor::Cursor;
pub(super) use self::failure::FailureKind;
pub(super) use self::next::Next;
pub(crate) use self::next::{Evaluated, Source};
pub(super) use self::plan::game_reading_step;
use super::event::StepResult;

#[derive(Debug, Clone, Default)]
pub(super) struct StepTree {
    records: Vec<StepRecord>,
    /// The index of the first step of `finally`.
    finally_at: usize,
    position: Position,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Position {
    /// The step that is to be evaluated or called, or has failed. Past the last, the job is over.
    cursor: usize,
    /// The step that failed as a whole, by its condition, loop or time limit. It holds the cursor.
    failed_step: Option<usize>,
    retry_wait: Option<RetryWait>,
    /// The step whose `on_error` cancelled the job.
    cancelled_by: Option<usize>,
}

/// The delay before a step is tried again.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct RetryWait {
    pub step: usize,
    pub until: Timestamp,
}

#[derive(Debug, Clone)]
pub(super) struct StepRecord {
    pub step: Arc<Step>,
    pub run: StepRun,
    parent: Option<usize>,
    /// The index at which its `else` begins.
    else_at: usize,
    /// The index after all that it holds.
    end: usize,
}

/// How a step has gone since the job last came to it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct StepRun {
    phase: Phase,
    /// `Running` only while its tool is being called, so never for a group.
    pub state: StepState,
    pub since: Timestamp,
    /// Its calls in the whole job.
    pub attempts: u32,
    pub call: Option<CallId>,
    /// The latest, which may be from an earlier round.
    pub result: Option<StepResult>,
    /// Its latest end was a failure.
    failed: bool,
    pub error: Option<AttributedText>,
    pub flagged: Vec<Effect>,
    /// The running attempt may have reached its tool.
    pub invoke_begun: bool,
    pub outcome_unknown: bool,
    pub ended_early: bool,
    /// When a `wait` ends, however often it is started again.
    pub deadline: Option<Timestamp>,
    pub if_was: Option<bool>,
    items: Option<JsonList>,
    rounds_done: u32,
    /// The rounds beyond `max` that retries by hand have granted.
    extra_rounds: u32,
    /// Those of this round.
    pub retries: u32,
    time_used: Duration,
}

/// What a step needs next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Ahead,
    Condition,
    /// The list of its `for_each`.
    Items,
    /// Its `while` or `until`.
    LoopTest,
    /// Its tool's call, or the steps that it holds.
    Round,
    Over,
}

/// All of a tree that is not in its steps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct TreeSnapshot {
    position: Position,
    runs: Vec<StepRun>,
}

/// Of the steps at the top, without `finally`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct StepCounts {
    pub total: usize,
    pub over: usize,
    pub skipped: usize,
    pub failed: usize,
}

impl StepRecord {
    /// Whether its id is a short name, too short to carry a plugin's instructions to the assistant.
    pub fn has_plain_id(&self) -> bool {
        let id = &self.step.id;
        id.len() <= 24 && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    }

    /// Its loop, unless its condition was false.
    fn repeat(&self) -> Option<&RepeatKind> {
        let repeat = self.step.options.repeat.as_ref();
        repeat.filter(|_| self.run.if_was != Some(false)).map(|repeat| &repeat.kind)
    }

    fn rounds_allowed(&self) -> u32 {
        self.step.options.max_rounds().saturating_add(self.run.extra_rounds)
    }

    /// How many rounds its loop has, if that is known ahead.
    fn rounds_wanted(&self) -> Option<u32> {
        match self.repeat()? {
            RepeatKind::Times(times) => Some(*times),
            _ => self.run.items.as_ref()?.count().try_into().ok(),
        }
    }

    pub fn round(&self) -> Option<Round> {
        self.repeat()?;
        let begun = self.run.rounds_done.saturating_add((self.run.phase == Phase::Round).into());
        let number = begun.min(self.rounds_allowed());
        (number > 0).then(|| Round { number, of: self.rounds_wanted() })
    }
}

impl StepTree {
    /// The cursor has yet to enter the first step.
    pub fn new(steps: &[Arc<Step>], finally: &[Arc<Step>], at: Timestamp) -> Self {
        let mut tree = Self::default();
        tree.push(steps, None, at);
        tree.finally_at = tree.records.len();
        tree.push(finally, None, at);
        tree
    }

    fn push(&mut self, steps: &[Arc<Step>], parent: Option<usize>, at: Timestamp) {
        for step in steps {
            let index = self.records.len();
            let run = StepRun { since: at, ..StepRun::default() };
            self.records.push(StepRecord { step: step.clone(), run, parent, else_at: 0, end: 0 });
            self.push(&step.steps, Some(index), at);
            self.records[index].else_at = self.records.len();
            self.push(&step.otherwise, Some(index), at);
            self.records[index].end = self.records.len();
        }
    }

    pub fn records(&self) -> &[StepRecord] {
        &self.records
    }

    pub fn cursor(&self) -> usize {
        self.position.cursor
    }

    pub fn current(&self) -> Option<&StepRecord> {
        self.records.get(self.position.cursor)
    }

    pub fn is_over(&self) -> bool {
        self.current().is_none()
    }

    pub fn retry_wait(&self) -> Option<RetryWait> {
        self.position.retry_wait
    }

    pub fn cancelled_by(&self) -> Option<usize> {
        self.position.cancelled_by
    }

    pub fn main(&self) -> Range<usize> {
        0..self.finally_at
    }

    pub fn finally(&self) -> Range<usize> {
        self.finally_at..self.records.len()
    }

    /// A group's steps, and its `else`. Both are empty for a call.
    pub fn branches(&self, index: usize) -> [Range<usize>; 2] {
        let StepRecord { else_at, end, .. } = self.records[index];
        [index + 1..else_at, else_at..end]
    }

    /// The steps of a range, without those inside them.
    pub fn siblings(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| self.records.get(index).map(|record| record.end);
        successors(Some(range.start), next).take_while(move |index| range.contains(index))
    }

    pub fn steps(&self, range: Range<usize>) -> Vec<Arc<Step>> {
        self.siblings(range).map(|index| self.records[index].step.clone()).collect()
    }

    /// A step, and then each group around it.
    fn outwards(&self, index: usize) -> impl Iterator<Item = usize> {
        let first = (index < self.records.len()).then_some(index);
        successors(first, |&index| self.records[index].parent)
    }

    pub fn holds_cursor(&self, index: usize) -> bool {
        (index..self.records[index].end).contains(&self.position.cursor)
    }

    /// How many of the steps at the top lie before the one that holds the cursor.
    pub fn steps_passed(&self) -> usize {
        let is_passed = |&index: &usize| self.records[index].end <= self.position.cursor;
        self.siblings(self.main()).take_while(is_passed).count()
    }

    /// The index of the step at the top that has `count` others before it.
    pub fn index_after(&self, count: usize) -> usize {
        self.siblings(self.main()).nth(count).unwrap_or(self.finally_at)
    }

    /// Whether the cursor is inside a group, or a loop has begun.
    pub fn is_in_group_or_loop(&self) -> bool {
        self.current().is_some_and(|it| it.parent.is_some() || it.round().is_some())
    }

    /// That of the innermost loop around the cursor.
    pub fn current_round(&self) -> Option<Round> {
        self.outwards(self.position.cursor).find_map(|index| self.records[index].round())
    }

    pub fn has_loop(&self) -> bool {
        self.records.iter().any(|record| record.step.options.repeat.is_some())
    }

    pub fn counts(&self) -> StepCounts {
        let mut counts = StepCounts::default();
        for index in self.siblings(self.main()) {
            let StepRecord { run, step, .. } = &self.records[index];
            counts.total += 1;
            let ended_early = run.state == StepState::Done && step.options.repeat.is_none();
            if run.phase == Phase::Over || ended_early {
                counts.over += 1;
                counts.skipped += usize::from(run.state == StepState::Skipped);
                counts.failed += usize::from(run.state == StepState::Failed);
            }
        }
        counts
    }

    /// What the host's sentences call a step: its id, or else its number.
    pub fn name(&self, index: usize) -> String {
        let record = &self.records[index];
        if record.has_plain_id() { record.step.id.clone() } else { (index + 1).to_string() }
    }

    /// A step, for the start of a sentence of the host's.
    pub fn title(&self, index: usize) -> String {
        match &self.records[index].step {
            step if step.is_group() => format!("Group {}", self.name(index)),
            step => format!("Step {} ({})", self.name(index), step.tool),
        }
    }

    pub fn snapshot(&self) -> TreeSnapshot {
        let runs = self.records.iter().map(|record| record.run.clone()).collect();
        TreeSnapshot { position: self.position.clone(), runs }
    }

    /// Whether the snapshot can be one of this tree.
    pub fn fits(&self, TreeSnapshot { position, runs }: &TreeSnapshot) -> bool {
        let waits = position.retry_wait.map(|wait| wait.step);
        let mut named = [position.failed_step, position.cancelled_by, waits].into_iter().flatten();
        runs.len() == self.records.len() && named.all(|index| index < runs.len())
    }

    pub fn restore(&mut self, TreeSnapshot { position, runs }: TreeSnapshot) {
        self.position = position;
        self.records.iter_mut().zip(runs).for_each(|(record, run)| record.run = run);
    }
}
