//! How the cursor moves. After each move it rests where an event is needed to go on.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use xivmcp_messages::ids::CallId;
use xivmcp_messages::job::StepState;
use xivmcp_messages::json_text::JsonList;
use xivmcp_messages::step::{RepeatKind, Step};
use xivmcp_messages::text;

use super::{Phase, Position, StepRun, StepTree};
use crate::scheduler::event::StepResult;
use crate::scheduler::log::JobLog;

/// A tree that is being changed by one event. Except for `start`, the tree must not be over.
pub struct Cursor<'a> {
    pub tree: &'a mut StepTree,
    pub log: &'a mut JobLog,
    pub at: Timestamp,
}

impl Cursor<'_> {
    pub fn start(&mut self) {
        self.enter(0);
    }

    pub fn current(&mut self) -> &mut StepRun {
        self.run(self.tree.cursor())
    }

    pub(super) fn run(&mut self, index: usize) -> &mut StepRun {
        &mut self.tree.records[index].run
    }

    pub(super) fn note(&mut self, index: usize, what: &str) {
        self.log.note(format!("{} {what}.", self.tree.title(index)));
    }

    /// Gives the current step a new state, and logs what happened to it.
    pub fn mark(&mut self, state: StepState, what: &str) -> &mut StepRun {
        self.note(self.tree.cursor(), what);
        self.set_state(self.tree.cursor(), state)
    }

    pub(super) fn set_state(&mut self, index: usize, state: StepState) -> &mut StepRun {
        let at = self.at;
        let run = self.run(index);
        run.state = state;
        run.since = at;
        run
    }

    pub fn begin_call(&mut self, call: CallId) {
        self.renew_time(self.tree.cursor());
        let run = self.mark(StepState::Running, "started");
        run.attempts = run.attempts.saturating_add(1);
        run.call = Some(call);
        run.error = None;
        run.invoke_begun = false;
        run.ended_early = false;
        run.flagged.clear();
    }

    /// The cursor stays on the step until [`Cursor::go_on`].
    pub fn keep_result(&mut self, result: StepResult, what: &str) -> &mut StepRun {
        let run = self.mark(StepState::Done, what);
        run.result = Some(result);
        run.failed = false;
        run
    }

    pub fn go_on(&mut self) {
        self.end_round(self.tree.cursor(), StepState::Done);
    }

    /// Takes what the current step's `if`, `while` or `until` gave.
    pub fn tested(&mut self, holds: bool) {
        let index = self.tree.cursor();
        let record = &self.tree.records[index];
        if record.run.phase == Phase::LoopTest {
            let goes_on = holds != matches!(record.repeat(), Some(RepeatKind::Until(_)));
            return if goes_on { self.begin_round(index) } else { self.end_loop(index) };
        }
        self.run(index).if_was = Some(holds);
        let [then, otherwise] = self.tree.branches(index);
        if holds {
            self.note(index, "runs, since its condition is true");
            self.pass_over(otherwise);
            self.begin_loop(index);
        } else if otherwise.is_empty() {
            self.note(index, "is skipped, since its condition is false");
            self.pass_over(index..then.end);
            self.leave(index, StepState::Skipped);
        } else {
            self.note(index, "runs its else, since its condition is false");
            self.pass_over(then);
            self.begin_round(index);
        }
    }

    pub fn items_listed(&mut self, items: JsonList) {
        let index = self.tree.cursor();
        let is_empty = items.count() == 0;
        self.run(index).items = Some(items);
        if is_empty { self.end_loop(index) } else { self.begin_round(index) }
    }

    /// Replaces the steps at the top, except for the first `kept`.
    pub fn replace(&mut self, kept: usize, new: Vec<Arc<Step>>) {
        let from = self.tree.index_after(kept);
        let steps = [self.tree.steps(0..from), new].concat();
        let new_tree = StepTree::new(&steps, &self.tree.steps(self.tree.finally()), self.at);
        let old = std::mem::replace(self.tree, new_tree);
        for (index, record) in old.records.into_iter().enumerate().take(from) {
            *self.run(index) = record.run;
        }
        if old.position.cursor < from {
            self.tree.position = old.position;
        } else {
            self.enter(from);
        }
    }

    pub(super) fn enter(&mut self, index: usize) {
        let cancelled_by = self.tree.position.cancelled_by;
        self.tree.position = Position { cursor: index, cancelled_by, ..Position::default() };
        let Some(record) = self.tree.records.get_mut(index) else { return };
        if record.step.options.condition.is_some() {
            record.run.phase = Phase::Condition;
        } else {
            self.begin_loop(index);
        }
    }

    fn begin_loop(&mut self, index: usize) {
        match self.tree.records[index].repeat() {
            Some(RepeatKind::ForEach(_)) => self.run(index).phase = Phase::Items,
            Some(RepeatKind::While(_)) => self.run(index).phase = Phase::LoopTest,
            _ => self.begin_round(index),
        }
    }

    pub(super) fn begin_round(&mut self, index: usize) {
        let run = self.run(index);
        run.phase = Phase::Round;
        run.retries = 0;
        let record = &self.tree.records[index];
        if record.run.rounds_done >= record.rounds_allowed() {
            return self.reach_max(index);
        }
        if let Some(round) = record.round() {
            self.note(index, &format!("begins round {}", text::grouped(round.number.into())));
        }
        self.begin_attempt(index);
    }

    /// Starts a step's round from its beginning.
    pub(super) fn begin_attempt(&mut self, index: usize) {
        self.tree.position.cursor = index;
        let run = self.run(index);
        run.state = StepState::Queued;
        run.deadline = None;
        let body = self.body(index);
        if !body.is_empty() {
            self.run(index).error = None;
            body.clone().for_each(|inner| self.rewind(inner));
            self.enter(body.start);
        }
    }

    /// The branch that a group runs.
    fn body(&self, index: usize) -> Range<usize> {
        let [then, otherwise] = self.tree.branches(index);
        if self.tree.records[index].run.if_was == Some(false) { otherwise } else { then }
    }

    /// Readies a step for another round. How it last ended stays, for expressions to read.
    fn rewind(&mut self, index: usize) {
        let since = self.at;
        let run = self.run(index);
        let StepRun { attempts, call, result, failed, .. } = std::mem::take(run);
        *run = StepRun { since, attempts, call, result, failed, ..StepRun::default() };
    }

    /// Skips steps whose condition was false. No result of an earlier round is left to mislead.
    fn pass_over(&mut self, range: Range<usize>) {
        for index in range {
            let run = self.set_state(index, StepState::Skipped);
            run.phase = Phase::Over;
            run.result = None;
            run.failed = false;
        }
    }

    /// `state` is what a step without a loop ends as.
    pub(super) fn end_round(&mut self, index: usize, state: StepState) {
        self.tree.position.cursor = index;
        let record = &mut self.tree.records[index];
        if record.step.is_group() {
            record.run.failed = false;
        }
        if record.repeat().is_none() {
            return self.leave(index, state);
        }
        record.run.rounds_done = record.run.rounds_done.saturating_add(1);
        record.run.outcome_unknown = false;
        match record.rounds_wanted() {
            Some(wanted) if record.run.rounds_done >= wanted => self.end_loop(index),
            Some(_) => self.begin_round(index),
            None => self.set_state(index, StepState::Queued).phase = Phase::LoopTest,
        }
    }

    fn end_loop(&mut self, index: usize) {
        let rounds = text::count(self.run(index).rounds_done, "round");
        self.note(index, &format!("has ended after {rounds}"));
        if self.run(index).rounds_done == 0 {
            self.pass_over(index..self.tree.records[index].end);
        }
        self.leave(index, StepState::Done);
    }

    /// Ends a step, and moves to what follows it.
    pub(super) fn leave(&mut self, index: usize, state: StepState) {
        self.set_state(index, state).phase = Phase::Over;
        // The steps that it never came to keep no result of an earlier round.
        let end = self.tree.records[index].end;
        for inner in &mut self.tree.records[index + 1..end] {
            if inner.run.phase == Phase::Ahead {
                inner.run.result = None;
            }
        }
        self.tree.position.failed_step = None;
        self.tree.position.retry_wait = None;
        let (next, parent) = (self.tree.records[index].end, self.tree.records[index].parent);
        match parent.filter(|&group| self.body(group).end == next) {
            Some(group) => self.end_round(group, StepState::Done),
            None => self.enter(next),
        }
    }
}
