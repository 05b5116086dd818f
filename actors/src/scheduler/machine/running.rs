//! Running a job's steps, one after the other, on what its runner reports.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use xivmcp_messages::call::{AttributedText, CallReply, JobInfo, Outcome, Stage, StepOrigin};
use xivmcp_messages::ids::{Asker, CallId, JobId};
use xivmcp_messages::job::{Controller, JobView, Step};
use xivmcp_messages::{Refusal, refuse};

use super::{Command, LiveJob, Machine};
use crate::clock::Now;
use crate::scheduler::event::{Event, PauseKind, StepOutcome, StepResult};
use crate::scheduler::steps;
use crate::scheduler::view::StepActivity;

/// The call of the step that is under way.
pub(super) struct Attempt {
    stage: Stage,
    /// The scheduler stopped it, so its end is no failure.
    pub stopped: bool,
    declares_login: bool,
}

impl Attempt {
    fn at(stage: Stage) -> Self {
        Self { stage, stopped: false, declares_login: false }
    }

    pub fn is_logging_in(&self) -> bool {
        self.declares_login && self.stage == Stage::Running
    }
}

/// A step that the runner is to call now.
#[derive(Debug)]
pub struct StepCall {
    /// With their placeholders filled in.
    pub args: Value,
    pub origin: StepOrigin,
}

/// What the runner tells of a step that is under way.
#[derive(Debug)]
pub enum StepReport {
    Reached(Stage),
    Progress(AttributedText),
    /// Its tool may change the character.
    DeclaresLogin,
}

impl Machine {
    /// Ends the step that was under way, if there was one, and starts the next as the call `next`.
    /// One write stores both. If no step is returned, the runner ends.
    pub fn advance(
        &mut self,
        id: &JobId,
        ended: Option<CallReply>,
        next: CallId,
    ) -> Option<StepCall> {
        let settle_time = self.login_settle_time;
        let is_logged_out = self.game.character.is_none();
        self.update(id, |live, Now { steady, wall }| {
            // A step that was replaced has no attempt any more, and its reply is dropped.
            if let (Some(reply), Some(attempt)) = (ended, live.attempt.take()) {
                if attempt.is_logging_in() && !live.job.has_ended() {
                    live.login_settles = Some(steady + settle_time);
                    if is_logged_out {
                        live.record(wall, Event::CharacterBound(None));
                    }
                }
                live.record(wall, step_ended(reply, attempt.stopped, live.job.handed_over));
            }
            let step = live.start_next_step(next, wall);
            live.has_runner = step.is_some();
            step
        })?
    }

    pub fn step_reported(&mut self, id: &JobId, report: StepReport) {
        let attempt = self.jobs.get_mut(id).and_then(|live| live.attempt.as_mut());
        match (report, attempt) {
            (StepReport::Progress(line), _) => self.commit(id, [Event::Progress(line)]),
            (StepReport::DeclaresLogin, Some(attempt)) => attempt.declares_login = true,
            (StepReport::Reached(stage), Some(attempt)) => {
                attempt.stage = stage;
                self.commands.push(Command::Redraw);
            }
            (_, None) => {}
        }
    }

    /// The running step waits for nothing more, and is about to invoke its tool.
    pub fn begin_invoke(&mut self, id: &JobId) -> Result<(), Refusal> {
        let attempt = self.jobs.get(id).and_then(|live| live.attempt.as_ref());
        if attempt.is_none_or(|attempt| attempt.stopped) {
            refuse!("Its job has stopped this step.");
        }
        self.commit(id, [Event::InvokeBegun]);
        Ok(())
    }

    /// The running step's deadline: the one that an earlier attempt set, or else this one.
    pub fn keep_deadline(&mut self, id: &JobId, deadline: Timestamp) -> Timestamp {
        let earlier = self.jobs.get(id).and_then(|live| live.job.current()?.deadline);
        if earlier.is_none() {
            self.commit(id, [Event::DeadlineSet(deadline)]);
        }
        earlier.unwrap_or(deadline)
    }

    /// Makes a one-step job of a direct call that is under way. The caller starts its runner.
    ///
    /// It refuses nothing, not even on a full disk: the call runs either way, and only a job lets
    /// the assistant reach it.
    pub fn adopt(
        &mut self,
        id: JobId,
        call: CallId,
        tool: &str,
        args: Value,
        stage: Stage,
    ) -> (JobInfo, JobView) {
        let character = self.game.character.clone();
        let at = self.now.wall;
        let step = Step { id: "s1".to_owned(), tool: tool.to_owned(), args, note: None };
        let live = self.create(id.clone(), Asker::Assistant, tool, vec![Arc::new(step)], true);
        live.attempt = Some(Attempt::at(stage));
        live.has_runner = true;
        live.record(at, Event::CharacterBound(character));
        live.record(at, Event::StepStarted(call));
        // A direct call does not announce its invoke, so that may come at any time.
        live.record(at, Event::InvokeBegun);
        let adopted = (live.job.info.clone(), live.whole(&Controller::Assistant));
        self.commit(&id, []);
        adopted
    }
}

impl LiveJob {
    pub(super) fn activity(&self) -> Option<StepActivity> {
        self.attempt.as_ref().map(|attempt| match attempt.stopped {
            true => StepActivity::WindingDown,
            false => StepActivity::At(attempt.stage),
        })
    }

    fn start_next_step(&mut self, call: CallId, at: Timestamp) -> Option<StepCall> {
        let step = self.job.current().filter(|_| self.job.is_active())?.step.clone();
        if let Err(refusal) = self.check_storable() {
            self.record(at, Event::paused(PauseKind::Ordinary, refusal.to_string()));
            return None;
        }
        self.record(at, Event::StepStarted(call));
        let (earlier, rest) = self.job.steps.split_at(self.job.cursor);
        match steps::arguments(&step, earlier, self.job.info.owner.plugin()) {
            Ok(args) => {
                let later = rest.iter().skip(1).map(|later| later.step.clone()).collect();
                let origin = StepOrigin { job: self.job.info.clone(), step, later };
                self.attempt = Some(Attempt::at(Stage::Checking));
                Some(StepCall { args, origin })
            }
            Err(problem) => {
                let outcome = StepOutcome::Failed(problem);
                self.record(at, Event::StepEnded { outcome, flagged: Vec::new() });
                None
            }
        }
    }
}

/// A tool that reports success has done its work, cancelled or not, and never runs again.
fn step_ended(reply: CallReply, stopped: bool, handed_over: bool) -> Event {
    let CallReply { plugin, outcome, flagged, .. } = reply;
    let outcome = match outcome {
        Outcome::Done(result) => {
            let json = to_raw_value(&result).unwrap_or_else(|_| RawValue::NULL.to_owned());
            StepOutcome::Done(StepResult { json: json.into(), by: plugin })
        }
        Outcome::Failed(words) if stopped => StepOutcome::CutOff(words),
        Outcome::Failed(words) => StepOutcome::Failed(words),
        Outcome::Cancelled(why) if handed_over => StepOutcome::Interrupted(why.into()),
        Outcome::Cancelled(why) | Outcome::Refused(why) if stopped => {
            StepOutcome::Interrupted(why.into())
        }
        Outcome::Cancelled(why) | Outcome::Refused(why) => StepOutcome::Failed(why.into()),
    };
    Event::StepEnded { outcome, flagged }
}
