//! One job's state. [`Job::apply`] is the only way that it changes, live and in recovery alike.

use jiff::Timestamp;
use xivmcp_messages::call::{AttributedText, JobInfo};
use xivmcp_messages::effect::{self, Effect};
use xivmcp_messages::job::{Controller, JobState, StepState};
use xivmcp_messages::json_text::JsonText;

use super::event::{
    Character, Event, JobSnapshot, JobSpec, JournalEntry, Pause, PauseKind, StepOutcome,
};
use super::log::{JobLog, host_words};
use super::tree::{Cursor, FailureKind, Next, StepCounts, StepRun, StepTree};

const CUT_OFF: &str = "was cut off, with an unknown outcome";
const UNKNOWN_OUTCOME: &str = "xivmcp ended while this step ran, so its outcome is unknown.";

/// An event that cannot follow those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct OutOfOrder;

#[derive(Debug, Clone)]
pub(super) struct Job {
    pub info: JobInfo,
    pub handed_over: bool,
    pub disowned: bool,
    pub character: Option<Character>,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub pause: Option<Pause>,
    pub end: Option<JobEnd>,
    pub inputs: JsonText,
    pub tree: StepTree,
    pub log: JobLog,
    /// The last progress line of the latest call, and when it came.
    pub last_progress: Option<(Timestamp, AttributedText)>,
    /// What is left of the tree after [`Job::drop_details`].
    last_counts: Option<StepCounts>,
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct JobEnd {
    pub state: JobState,
    /// The title of the step whose failure cancelled the job. `reason` is then its error.
    pub failed_step: Option<String>,
    pub reason: Option<AttributedText>,
}

impl Job {
    pub fn new(spec: JobSpec, at: Timestamp) -> Self {
        let JobSpec { id, name, owner, order, handed_over, steps, finally, inputs } = spec;
        let mut job = Self {
            info: JobInfo { id, name, owner, order },
            handed_over,
            disowned: false,
            character: None,
            created: at,
            updated: at,
            pause: None,
            end: None,
            inputs,
            tree: StepTree::new(&steps, &finally, at),
            log: JobLog::default(),
            last_progress: None,
            last_counts: None,
        };
        job.cursor(at).start();
        job
    }

    /// What makes this unfinished job again, without its history.
    pub fn snapshot(&self) -> (JobSpec, JobSnapshot) {
        let JobInfo { id, name, owner, order } = self.info.clone();
        let spec = JobSpec {
            id,
            name,
            owner,
            order,
            handed_over: self.handed_over,
            steps: self.tree.steps(self.tree.main()),
            finally: self.tree.steps(self.tree.finally()),
            inputs: self.inputs.clone(),
        };
        let snapshot = JobSnapshot {
            character: self.character.clone(),
            pause: self.pause.clone(),
            tree: self.tree.snapshot(),
            log: self.log.clone(),
            end: self.end.clone(),
            disowned: self.disowned,
        };
        (spec, snapshot)
    }

    pub fn state(&self) -> JobState {
        match (&self.end, self.step_state(), &self.pause) {
            (Some(end), ..) => end.state,
            (_, Some(StepState::Failed), _) => JobState::Pending,
            (.., Some(_)) => JobState::Paused,
            (_, Some(StepState::Running), _) => JobState::Running,
            _ => JobState::Queued,
        }
    }

    /// Whether it goes on without anybody's help.
    pub fn is_active(&self) -> bool {
        matches!(self.state(), JobState::Queued | JobState::Running)
    }

    /// Whether it is active, or will be again as soon as its journal can be written.
    pub fn would_go_on(&self) -> bool {
        self.is_active() || self.pause_kind() == Some(PauseKind::Disk)
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn pause_kind(&self) -> Option<PauseKind> {
        self.pause.as_ref().map(|pause| pause.kind)
    }

    pub fn current(&self) -> Option<&StepRun> {
        self.tree.current().map(|record| &record.run)
    }

    pub fn step_state(&self) -> Option<StepState> {
        self.current().map(|run| run.state)
    }

    /// True also of a paused or cancelled job whose step is winding down.
    pub fn step_runs(&self) -> bool {
        self.step_state() == Some(StepState::Running)
    }

    pub fn step_is_with_its_tool(&self) -> bool {
        self.step_runs() && self.current().is_some_and(|run| run.invoke_begun)
    }

    /// The cursor stays on such a step until the job is resumed, so that it can be retried.
    pub fn step_ended_early(&self) -> bool {
        self.step_state() == Some(StepState::Done)
    }

    /// How many steps at the top are over, or have reached their tool.
    pub fn steps_kept(&self) -> usize {
        let is_done = self.step_ended_early() && !self.tree.is_in_group_or_loop();
        self.tree.steps_passed() + usize::from(self.step_is_with_its_tool() || is_done)
    }

    pub fn is_in_finally(&self) -> bool {
        !self.tree.main().contains(&self.tree.cursor())
    }

    pub fn counts(&self) -> StepCounts {
        self.last_counts.unwrap_or_else(|| self.tree.counts())
    }

    pub fn is_visible_to(&self, viewer: &Controller) -> bool {
        match viewer {
            Controller::Player | Controller::Assistant => true,
            Controller::Plugin(name) => !self.disowned && self.info.owner.plugin() == Some(name),
        }
    }

    /// Frees the steps and the log of a job that is over. The journal still has them.
    pub fn drop_details(&mut self) {
        if self.end.is_some() && !self.step_runs() {
            self.last_counts = Some(self.counts());
            self.tree = StepTree::default();
            self.inputs = JsonText::empty_object();
            self.log = JobLog::default();
            self.last_progress = None;
        }
    }

    pub fn has_details(&self) -> bool {
        self.last_counts.is_none()
    }

    /// Changes nothing if the event does not fit.
    pub fn apply(&mut self, JournalEntry { at, event }: JournalEntry) -> Result<(), OutOfOrder> {
        if !self.admits(&event, at) {
            return Err(OutOfOrder);
        }
        match event {
            Event::Created(_) => return Err(OutOfOrder),
            Event::Snapshot(snapshot) => {
                let JobSnapshot { character, pause, tree, log, end, disowned } = *snapshot;
                self.character = character;
                self.pause = pause;
                self.tree.restore(tree);
                self.log = log;
                self.end = end;
                self.disowned = disowned;
            }
            Event::Disowned => {
                self.disowned = true;
                return Ok(());
            }
            Event::CharacterBound(character) => self.character = character,
            Event::Tested(holds) => self.cursor(at).tested(holds),
            Event::ItemsListed(items) => self.cursor(at).items_listed(items),
            Event::NotEvaluated(error) => self.cursor(at).fail(FailureKind::NotRetryable, error),
            Event::GameRefused(error) => self.cursor(at).fail(FailureKind::NeedsAttention, error),
            Event::TimeUsed(time) => self.cursor(at).use_time(time),
            Event::TimedOut => self.cursor(at).time_out(),
            Event::RetriesForbidden => self.cursor(at).forbid_group_retries(),
            Event::RetryDue => self.cursor(at).end_retry_wait(),
            Event::StepStarted(call) => {
                self.last_progress = None;
                self.cursor(at).begin_call(call);
            }
            Event::InvokeBegun => {
                let mut cursor = self.cursor(at);
                cursor.current().invoke_begun = true;
                cursor.current().outcome_unknown = false;
            }
            Event::DeadlineSet(deadline) => self.cursor(at).current().deadline = Some(deadline),
            Event::Progress(words) => {
                self.last_progress = Some((at, words.clone()));
                self.log.add(words);
            }
            Event::StepEnded { outcome, flagged } => self.end_step(outcome, flagged, at),
            Event::Paused(pause) => {
                self.log.note(format!("Paused: {}", pause.reason));
                self.pause = Some(pause);
            }
            // The change that it came with has completed the job.
            Event::Resumed if self.has_ended() => {}
            Event::Resumed => {
                self.log.note("Resumed.");
                self.pause = None;
                if self.step_ended_early() {
                    self.cursor(at).go_on();
                }
            }
            Event::Retried => self.cursor(at).retry_by_hand(),
            Event::Skipped => self.cursor(at).skip_by_hand(),
            Event::StepsReplaced { from, steps } => {
                let removed = self.counts().total - from;
                self.log.note(format!("Steps: {removed} removed, {} added.", steps.len()));
                self.cursor(at).replace(from, steps);
            }
            Event::Cancelled(reason) => self.finish(JobState::Cancelled, host_words(reason)),
            Event::Recovered => self.recover(at),
        }
        if self.tree.is_over() {
            self.finish_with(self.end_after_last_step());
        }
        self.updated = at;
        Ok(())
    }

    fn admits(&self, event: &Event, at: Timestamp) -> bool {
        let open = self.end.is_none();
        let is_ready = self.state() == JobState::Queued && !self.step_ended_early();
        let next = || self.tree.next(at).filter(|_| is_ready);
        match event {
            Event::Created(_) => false,
            Event::Snapshot(snapshot) => open && self.tree.fits(&snapshot.tree),
            Event::Disowned | Event::Recovered | Event::Progress(_) | Event::TimeUsed(_) => true,
            Event::CharacterBound(_) | Event::Cancelled(_) => open,
            Event::Tested(_) => matches!(next(), Some(Next::Test(_))),
            Event::ItemsListed(_) => matches!(next(), Some(Next::List(_))),
            Event::NotEvaluated(_) | Event::GameRefused(_) => next().is_some(),
            Event::TimedOut => {
                self.state() == JobState::Queued
                    && matches!(self.tree.next(at), Some(Next::TimeOut))
            }
            Event::RetryDue => matches!(next(), Some(Next::Wait(_))),
            Event::StepStarted(_) => matches!(next(), Some(Next::Call)),
            Event::InvokeBegun
            | Event::DeadlineSet(_)
            | Event::RetriesForbidden
            | Event::StepEnded { .. } => self.step_runs(),
            Event::Paused(_) => open && !self.handed_over,
            Event::Resumed => self.pause.is_some() || !open,
            Event::Retried => open && (self.step_is_stuck() || self.step_ended_early()),
            Event::Skipped => open && self.step_is_stuck(),
            Event::StepsReplaced { from, .. } => {
                open && !self.is_in_finally()
                    && (self.steps_kept()..=self.counts().total).contains(from)
            }
        }
    }

    /// Whether the current step has failed or was interrupted.
    pub fn step_is_stuck(&self) -> bool {
        matches!(self.step_state(), Some(StepState::Failed | StepState::Interrupted))
    }

    fn cursor(&mut self, at: Timestamp) -> Cursor<'_> {
        Cursor { tree: &mut self.tree, log: &mut self.log, at }
    }

    fn end_step(&mut self, outcome: StepOutcome, flagged: Vec<Effect>, at: Timestamp) {
        if !flagged.is_empty() {
            self.log.note(format!("Flagged as undeclared: {}.", effect::details(&flagged)));
        }
        let end_of_handed_over = match &outcome {
            StepOutcome::Done(_) | StepOutcome::EndedEarly(_) => None,
            StepOutcome::ToolFailed(error) | StepOutcome::Failed(error) => {
                Some((JobState::Failed, error.clone()))
            }
            StepOutcome::Interrupted(error) | StepOutcome::CutOff(error) => {
                Some((JobState::Cancelled, error.clone()))
            }
        };
        let mut cursor = self.cursor(at);
        cursor.current().flagged = flagged;
        match outcome {
            StepOutcome::Done(result) => {
                cursor.keep_result(result, "is done");
                cursor.go_on();
            }
            StepOutcome::EndedEarly(result) => {
                cursor.keep_result(result, "is done, but may have ended early").ended_early = true;
            }
            StepOutcome::ToolFailed(error) => cursor.fail(FailureKind::Retryable, error),
            StepOutcome::Failed(error) => cursor.fail(FailureKind::NeedsAttention, error),
            StepOutcome::Interrupted(error) => {
                cursor.mark(StepState::Interrupted, "was stopped").error = Some(error);
            }
            StepOutcome::CutOff(error) => cut_off(&mut cursor, error),
        }
        if let Some((state, error)) = end_of_handed_over.filter(|_| self.handed_over) {
            self.finish(state, error);
        }
    }

    /// Makes a job that was read from its journal what the next start will make of it.
    pub fn assume_host_ended(&mut self) {
        let went_on = self.would_go_on();
        if went_on || self.step_runs() {
            self.recover(self.updated);
        }
        if let Some(pause) = self.pause.as_mut().filter(|_| went_on) {
            pause.reason = "xivmcp ended while this job ran.".to_owned();
        }
    }

    fn recover(&mut self, at: Timestamp) {
        let goes_on = self.would_go_on();
        if self.step_is_with_its_tool() {
            cut_off(&mut self.cursor(at), host_words(UNKNOWN_OUTCOME));
        } else if self.step_runs() {
            self.cursor(at).mark(StepState::Interrupted, "was stopped before it ran");
        }
        if self.handed_over {
            self.finish(JobState::Failed, host_words(UNKNOWN_OUTCOME));
        } else if goes_on {
            let reason = "xivmcp was restarted.".to_owned();
            self.pause = Some(Pause { kind: PauseKind::Ordinary, reason, for_player: None });
        }
    }

    fn end_after_last_step(&self) -> JobEnd {
        match self.tree.cancelled_by() {
            None => JobEnd { state: JobState::Completed, failed_step: None, reason: None },
            Some(index) => JobEnd {
                state: JobState::Cancelled,
                failed_step: Some(self.tree.title(index)),
                reason: self.tree.records()[index].run.error.clone(),
            },
        }
    }

    fn finish(&mut self, state: JobState, reason: AttributedText) {
        self.finish_with(JobEnd { state, failed_step: None, reason: Some(reason) });
    }

    /// Ends the job, unless it has ended already.
    fn finish_with(&mut self, end: JobEnd) {
        if self.end.is_none() {
            self.log.note(format!("The job is {}.", end.state.id()));
            self.end = Some(end);
            self.pause = None;
        }
    }
}

fn cut_off(cursor: &mut Cursor<'_>, error: AttributedText) {
    let run = cursor.mark(StepState::Interrupted, CUT_OFF);
    run.error = Some(error);
    run.outcome_unknown = true;
}
