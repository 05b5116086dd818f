//! What follows a failure: `retry` and `on_error`, time limits, and retrying or skipping by hand.

use std::time::Duration;

use xivmcp_messages::call::AttributedText;
use xivmcp_messages::job::StepState;
use xivmcp_messages::step::OnError;
use xivmcp_messages::text;

use super::{Cursor, Phase, RetryWait, StepTree};
use crate::clock;
use crate::scheduler::log::host_words;

/// How much a job may do about a failure by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The tool's own failure, or a time limit: `retry` applies, and then `on_error`.
    Retryable,
    /// Another attempt would fail alike, or do something twice: only `on_error` applies.
    NotRetryable,
    /// A refusal, a flag or an unknown outcome. The job is pending, whatever the step says.
    NeedsAttention,
}

impl StepTree {
    /// The steps around the cursor whose time limit is running, innermost first.
    fn timed(&self) -> impl Iterator<Item = (usize, Duration)> {
        // A new attempt has its whole time, so the delay before it counts only further out.
        let counts = |&index: &usize| {
            self.position.retry_wait.is_none_or(|wait| {
                index < wait.step || (index == wait.step && self.records[index].repeat().is_some())
            })
        };
        self.outwards(self.position.cursor).filter(counts).filter_map(|index| {
            let record = &self.records[index];
            Some((index, record.step.options.time_limit()?.saturating_sub(record.run.time_used)))
        })
    }

    /// Until the nearest time limit.
    pub fn time_left(&self) -> Option<Duration> {
        self.timed().map(|(_, left)| left).min()
    }

    /// The steps whose time limit has passed, innermost first.
    fn out_of_time(&self) -> Vec<usize> {
        self.timed().filter(|(_, left)| left.is_zero()).map(|(index, _)| index).collect()
    }
}

impl Cursor<'_> {
    pub fn use_time(&mut self, time: Duration) {
        for (index, _) in self.tree.timed().collect::<Vec<_>>() {
            let run = self.run(index);
            run.time_used = run.time_used.saturating_add(time);
        }
    }

    /// Each attempt has the whole time limit, except in a loop, whose limit is for all rounds.
    pub(super) fn renew_time(&mut self, index: usize) {
        if self.tree.records[index].repeat().is_none() {
            self.run(index).time_used = Duration::ZERO;
        }
    }

    /// Fails the outermost step whose time limit has passed.
    pub fn time_out(&mut self) {
        let Some(index) = self.tree.out_of_time().pop() else { return };
        let record = &self.tree.records[index];
        let limit = record.step.options.timeout_seconds.unwrap_or_default();
        let unit = if limit == 1.0 { "second" } else { "seconds" };
        let error = format!("{} passed its time limit of {limit} {unit}.", self.tree.title(index));
        // A loop's limit is for all of its rounds, and a tool that gave a result may have finished.
        let repeats = record.repeat().is_some();
        let kind = match repeats || self.current().state == StepState::Done {
            true => FailureKind::NotRetryable,
            false => FailureKind::Retryable,
        };
        self.tree.position.failed_step = Some(index);
        self.fail_step(index, kind, host_words(error));
    }

    pub(super) fn reach_max(&mut self, index: usize) {
        let max = text::count(self.tree.records[index].rounds_allowed(), "round");
        let error = format!("Its loop reached its max of {max}, and was not finished.");
        self.tree.position.failed_step = Some(index);
        self.fail_step(index, FailureKind::NotRetryable, host_words(error));
    }

    /// The current step's call failed, or one of its expressions.
    pub fn fail(&mut self, kind: FailureKind, error: AttributedText) {
        let index = self.tree.cursor();
        if self.run(index).phase != Phase::Round {
            self.tree.position.failed_step = Some(index);
        }
        self.fail_step(index, kind, error);
    }

    /// The failure goes outwards until a step says what to do about it.
    fn fail_step(&mut self, failed: usize, kind: FailureKind, error: AttributedText) {
        self.note(failed, "failed");
        self.log.add(error.clone());
        self.tree.position.retry_wait = None;
        let cursor = self.tree.cursor();
        let inner: Vec<_> = self.tree.outwards(cursor).take_while(|&it| it > failed).collect();
        let outer: Vec<_> = self.tree.outwards(failed).collect();
        for (passed, &index) in outer.iter().enumerate() {
            let record = &self.tree.records[index];
            let retries = record.step.options.max_retries() > record.run.retries;
            let on_error = match (kind, record.step.options.on_error) {
                (FailureKind::NeedsAttention, _) => break,
                (FailureKind::Retryable, _) if retries && record.run.phase == Phase::Round => None,
                (_, Some(OnError::Wait)) => break,
                (_, None) => continue,
                (_, on_error) => on_error,
            };
            for &ended in inner.iter().chain(&outer[..=passed]) {
                self.mark_failed(ended, &error);
            }
            return match on_error {
                None => self.plan_retry(index),
                Some(OnError::Cancel) => self.cancel_job(index),
                Some(_) => {
                    self.note(index, "lets the job go on");
                    self.leave(index, StepState::Failed);
                }
            };
        }
        self.mark_failed(failed, &error);
        self.mark_failed(cursor, &error);
    }

    fn mark_failed(&mut self, index: usize, error: &AttributedText) {
        let run = self.set_state(index, StepState::Failed);
        // Any other result is from an earlier round.
        if !run.ended_early {
            run.result = None;
        }
        run.failed = true;
        run.error = Some(error.clone());
    }

    fn plan_retry(&mut self, index: usize) {
        let record = &mut self.tree.records[index];
        let Some(retry) = record.step.options.retry else { return };
        record.run.retries += 1;
        let what = format!("is tried again, retry {} of {}", record.run.retries, retry.times);
        self.note(index, &what);
        self.renew_time(index);
        self.tree.position.failed_step = None;
        self.begin_attempt(index);
        let until = clock::after(self.at, retry.delay());
        self.tree.position.retry_wait =
            (until > self.at).then_some(RetryWait { step: index, until });
    }

    /// A group's retry would run the current step again, which only somebody's word may.
    pub fn forbid_group_retries(&mut self) {
        for group in self.tree.outwards(self.tree.cursor()).skip(1).collect::<Vec<_>>() {
            let record = &mut self.tree.records[group];
            record.run.retries = record.step.options.max_retries();
        }
    }

    pub fn end_retry_wait(&mut self) {
        self.tree.position.retry_wait = None;
    }

    /// Moves to `finally`, or past it if that is where the failure was.
    fn cancel_job(&mut self, index: usize) {
        self.note(index, "cancels the job");
        for group in self.tree.outwards(index).skip(1).collect::<Vec<_>>() {
            self.set_state(group, StepState::Failed).failed = true;
        }
        self.tree.position.cancelled_by.get_or_insert(index);
        let finally = self.tree.finally();
        self.enter(if index < finally.start { finally.start } else { finally.end });
    }

    /// Goes on at the same place. A step that ran out of time or rounds gets them anew.
    pub fn retry_by_hand(&mut self) {
        self.mark(StepState::Queued, "is to run again");
        self.renew_time(self.tree.cursor());
        let Some(index) = self.tree.position.failed_step.take() else { return };
        for timed_out in self.tree.out_of_time() {
            self.run(timed_out).time_used = Duration::ZERO;
        }
        let record = &mut self.tree.records[index];
        record.run.state = StepState::Queued;
        if record.step.is_group() {
            record.run.error = None;
        }
        if record.run.phase == Phase::Round && record.run.rounds_done >= record.rounds_allowed() {
            record.run.extra_rounds = record.rounds_allowed();
            self.begin_round(index);
        }
    }

    /// Skips a step that failed as a whole, or else this one call, so that a loop goes on.
    pub fn skip_by_hand(&mut self) {
        let failed_step = self.tree.position.failed_step;
        let index = failed_step.unwrap_or(self.tree.cursor());
        self.note(index, "was skipped");
        self.forbid_group_retries();
        if failed_step.is_some() || self.run(index).phase != Phase::Round {
            return self.leave(index, StepState::Skipped);
        }
        // What an earlier round gave is not this one's result.
        self.run(index).result = None;
        self.end_round(index, StepState::Skipped);
    }
}
