//! Running a job: giving its runner one task after the other, and taking in how each ended.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use xivmcp_messages::call::{AttributedText, CallReply, JobInfo, Outcome, Stage, StepOrigin};
use xivmcp_messages::ids::{Asker, CallId, JobId};
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::step::Step;
use xivmcp_messages::{Refusal, refuse};

use super::{LiveJob, Machine};
use crate::clock::Now;
use crate::expression::{self, Scope};
use crate::scheduler::event::{Event, PauseKind, StepOutcome, StepResult};
use crate::scheduler::steps::CheckedSteps;
use crate::scheduler::tree::{Evaluated, Next, Source, game_reading_step};
use crate::scheduler::view::StepActivity;

/// What is known of the task that the runner has.
pub(super) struct Attempt {
    /// The step at the cursor when the task began.
    pub step: Arc<Step>,
    stage: Stage,
    /// When it reached that stage.
    pub since: Timestamp,
    /// The scheduler stopped it, so its end is no failure.
    pub stopped: bool,
    declares_login: bool,
    pub progress: Option<AttributedText>,
}

impl Attempt {
    fn new(step: Arc<Step>, stage: Stage, since: Timestamp) -> Self {
        Self { step, stage, since, stopped: false, declares_login: false, progress: None }
    }

    pub fn is_logging_in(&self) -> bool {
        self.declares_login && self.stage == Stage::Running
    }
}

/// What the runner is to do now.
#[derive(Debug)]
pub struct Task {
    pub work: Work,
    /// It is cancelled once it has worked for this long.
    pub time_left: Option<Duration>,
}

#[derive(Debug)]
pub enum Work {
    /// The placeholders of `args` are filled in.
    Call {
        id: CallId,
        args: JsonText,
        origin: StepOrigin,
    },
    /// If it reads the game, `game_call` is the call that gets the permission.
    Evaluate {
        source: Source,
        scope: Box<Scope>,
        game_call: Option<StepOrigin>,
    },
    Wait(Duration),
}

#[derive(Debug)]
pub struct TaskEnd {
    pub outcome: TaskOutcome,
    /// Without the time that it waited for the player, the game or its turn.
    pub worked: Duration,
}

#[derive(Debug)]
pub enum TaskOutcome {
    Called(CallReply),
    Evaluated(Result<Evaluated, AttributedText>),
    GameRefused(AttributedText),
    Waited,
    /// An evaluation or a wait was cancelled.
    Abandoned,
}

/// What the runner tells of a task that is under way.
#[derive(Debug)]
pub enum StepReport {
    Reached(Stage),
    Progress(AttributedText),
    /// Its tool may change the character.
    DeclaresLogin,
}

impl Machine {
    /// Ends the task that was under way, if there was one, and gives the next. If that is a call,
    /// its id is `call`. One write stores both. If no task is returned, the runner ends.
    pub fn advance(&mut self, id: &JobId, ended: Option<TaskEnd>, call: CallId) -> Option<Task> {
        let settle_time = self.login_settle_time;
        let is_logged_out = self.game.character.is_none();
        let was_active = self.is_active(id);
        let task = self.update(id, |live, Now { steady, wall }| {
            let mut args = None;
            // A step that was replaced has no attempt any more, and its end is dropped.
            if let (Some(ended), Some(attempt)) = (ended, live.attempt.take()) {
                if attempt.is_logging_in() && !live.job.has_ended() {
                    live.login_settles = Some(steady + settle_time);
                    if is_logged_out {
                        live.record(wall, Event::CharacterBound(None));
                    }
                }
                args = live.end_task(ended, attempt.stopped, wall);
            }
            live.journal.shorten_if_long(&live.job);
            let task = live.start_task(call, args, wall);
            live.has_runner = task.is_some();
            task
        })?;
        if was_active && self.jobs.get(id)?.job.pause.is_some() {
            self.tell_player_of(id);
        }
        task
    }

    pub fn step_reported(&mut self, id: &JobId, report: StepReport) {
        self.update(id, |live, now| match (report, live.attempt.as_mut()) {
            (StepReport::Progress(line), attempt) => {
                if let Some(attempt) = attempt {
                    attempt.progress = Some(line.clone());
                }
                live.record(now.wall, Event::Progress(line));
            }
            (StepReport::DeclaresLogin, Some(attempt)) => attempt.declares_login = true,
            (StepReport::Reached(stage), Some(attempt)) => {
                if std::mem::replace(&mut attempt.stage, stage) != stage {
                    attempt.since = now.wall;
                }
            }
            (_, None) => {}
        });
    }

    /// The task's call waits for nothing more, and is about to invoke its tool.
    pub fn begin_invoke(&mut self, id: &JobId) -> Result<(), Refusal> {
        let goes_on = |live: &&LiveJob| live.attempt.as_ref().is_some_and(|it| !it.stopped);
        let Some(live) = self.jobs.get(id).filter(goes_on) else {
            refuse!("Its job has stopped this step.");
        };
        // Otherwise it is the call that reads the game for an expression.
        if live.job.step_runs() {
            self.commit(id, [Event::InvokeBegun]);
        }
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

    /// What the running step's expressions can read, apart from the game.
    pub fn scope(&self, id: &JobId) -> Scope {
        self.jobs.get(id).map(|live| live.job.tree.scope(&live.job.inputs)).unwrap_or_default()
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
        args: JsonText,
        stage: Stage,
    ) -> (JobInfo, JobView) {
        let character = self.game.character.clone();
        let at = self.now.wall;
        let step =
            Arc::new(Step { id: "s1".to_owned(), tool: tool.to_owned(), args, ..Step::default() });
        let steps = CheckedSteps {
            steps: vec![step.clone()],
            finally: Vec::new(),
            inputs: JsonText::empty_object(),
        };
        let live = self.create(id.clone(), Asker::Assistant, tool, steps, true);
        live.attempt = Some(Attempt::new(step, stage, at));
        live.has_runner = true;
        live.record(at, Event::CharacterBound(character));
        live.record(at, Event::StepStarted(call));
        // A direct call does not announce its invoke, so that may come at any time.
        live.record(at, Event::InvokeBegun);
        let adopted = (live.job.info.clone(), live.viewed(&Controller::Assistant, None).whole());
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

    /// Returns the arguments of the next call, if the task was to fill them in.
    fn end_task(&mut self, ended: TaskEnd, stopped: bool, at: Timestamp) -> Option<JsonText> {
        let TaskEnd { outcome, worked } = ended;
        if self.job.tree.time_left().is_some() {
            self.record(at, Event::TimeUsed(worked));
        }
        let next = self.job.tree.next(at);
        let event = match (outcome, next) {
            (TaskOutcome::Called(reply), next) => {
                let timed_out = reply.may_retry && matches!(next, Some(Next::TimeOut));
                self.end_call(reply, stopped, timed_out, at);
                return None;
            }
            _ if stopped => return None,
            (TaskOutcome::Abandoned, _) | (_, Some(Next::TimeOut) | None) => return None,
            (TaskOutcome::Waited, _) => Event::RetryDue,
            (TaskOutcome::GameRefused(error), _) => Event::GameRefused(error),
            (TaskOutcome::Evaluated(Err(mut error)), _) => {
                // It repeats words of the result that was read, or else of the step's author.
                error.by = error.by.or(self.job.info.owner.plugin().cloned());
                Event::NotEvaluated(error)
            }
            (TaskOutcome::Evaluated(Ok(evaluated)), _) => match evaluated {
                Evaluated::Holds(holds) => Event::Tested(holds),
                Evaluated::Items(items) => Event::ItemsListed(items),
                Evaluated::NoList(error) => Event::NotEvaluated(error),
                Evaluated::Args(args) => return Some(args),
            },
        };
        self.record(at, event);
        None
    }

    fn end_call(&mut self, reply: CallReply, stopped: bool, timed_out: bool, at: Timestamp) {
        let CallReply { plugin, outcome, flagged, may_retry, told_to_stop, .. } = reply;
        let handed_over = self.job.handed_over;
        let outcome = match outcome {
            Outcome::Done(result) => {
                let result = StepResult { json: result.into_text(), by: plugin };
                match told_to_stop && !handed_over && !self.job.has_ended() {
                    true => StepOutcome::EndedEarly(result),
                    false => StepOutcome::Done(result),
                }
            }
            Outcome::Failed(words) if stopped => StepOutcome::CutOff(words),
            Outcome::Failed(words) if may_retry => StepOutcome::ToolFailed(words),
            Outcome::Failed(words) => StepOutcome::Failed(words),
            Outcome::Cancelled(why) if handed_over || (timed_out && why.is_time_limit()) => {
                StepOutcome::Interrupted(why.into())
            }
            Outcome::Cancelled(why) | Outcome::Refused(why) if stopped => {
                StepOutcome::Interrupted(why.into())
            }
            Outcome::Cancelled(why) | Outcome::Refused(why) => StepOutcome::Failed(why.into()),
        };
        if matches!(outcome, StepOutcome::EndedEarly(_)) && self.job.is_active() && !timed_out {
            self.record(at, Event::paused(PauseKind::Ordinary, "A step was told to stop."));
        }
        if !may_retry && self.job.tree.is_in_group_or_loop() {
            self.record(at, Event::RetriesForbidden);
        }
        self.record(at, Event::StepEnded { outcome, flagged });
    }

    fn start_task(
        &mut self,
        id: CallId,
        mut args: Option<JsonText>,
        at: Timestamp,
    ) -> Option<Task> {
        let work = loop {
            let next = self.job.tree.next(at).filter(|_| self.job.is_active())?;
            if let Err(refusal) = self.check_storable() {
                self.record(at, Event::paused(PauseKind::Ordinary, refusal.to_string()));
                return None;
            }
            let step = self.job.tree.current()?.step.clone();
            break match (next, args.take()) {
                (Next::TimeOut, _) => {
                    self.record(at, Event::TimedOut);
                    continue;
                }
                (Next::Wait(delay), _) => Work::Wait(delay),
                (Next::Test(source) | Next::List(source), _) => self.evaluation(source),
                (Next::Call, None) if expression::may_have_placeholder(&step.args) => {
                    self.evaluation(Source::Args(step.args.clone()))
                }
                (Next::Call, args) => {
                    self.record(at, Event::StepStarted(id.clone()));
                    let args = args.unwrap_or_else(|| step.args.clone());
                    Work::Call { id, args, origin: self.origin(step) }
                }
            };
        };
        self.attempt =
            Some(Attempt::new(self.job.tree.current()?.step.clone(), Stage::Checking, at));
        Some(Task { work, time_left: self.job.tree.time_left() })
    }

    fn evaluation(&self, source: Source) -> Work {
        let tree = &self.job.tree;
        let game_call = tree.next_reads_game().then(|| self.origin(game_reading_step()));
        Work::Evaluate { source, scope: tree.scope(&self.job.inputs).into(), game_call }
    }

    fn origin(&self, step: Arc<Step>) -> StepOrigin {
        let (this, later): (Vec<_>, Vec<_>) =
            self.job.tree.plan().into_iter().partition(|planned| planned.step == step);
        let max_runs = this.first().map_or(1, |planned| planned.max_runs);
        StepOrigin { job: self.job.info.clone(), step, max_runs, later: later.into() }
    }
}
