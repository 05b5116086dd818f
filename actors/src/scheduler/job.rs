//! One job's state. [`Job::apply`] is the only way that it changes, live and in recovery alike.

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::Timestamp;
use xivmcp_messages::call::{AttributedText, JobInfo};
use xivmcp_messages::effect::{self, Effect};
use xivmcp_messages::ids::CallId;
use xivmcp_messages::job::{Controller, JobState, Step, StepState};
use xivmcp_messages::limits::JOB_LOG_LINES;

use super::event::{
    Character, Event, JobSpec, JournalEntry, Pause, PauseKind, StepOutcome, StepResult,
};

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
    /// The steps before this index are done or skipped, and it never goes down.
    pub cursor: usize,
    /// The number of steps, also once [`Job::drop_details`] has emptied `steps`.
    pub total: usize,
    pub steps: Vec<StepRecord>,
    pub log: VecDeque<AttributedText>,
}

#[derive(Debug, Clone)]
pub(super) struct JobEnd {
    pub state: JobState,
    pub reason: Option<AttributedText>,
}

/// A step, and how it has gone so far.
#[derive(Debug, Clone)]
pub(super) struct StepRecord {
    pub step: Arc<Step>,
    pub state: StepState,
    pub since: Timestamp,
    pub attempts: u32,
    pub call: Option<CallId>,
    pub result: Option<StepResult>,
    pub error: Option<AttributedText>,
    pub flagged: Vec<Effect>,
    /// The running attempt may have reached its tool.
    pub invoke_begun: bool,
    pub outcome_unknown: bool,
    /// When a `wait` ends, however often it is started again.
    pub deadline: Option<Timestamp>,
}

impl StepRecord {
    fn new(step: Arc<Step>, since: Timestamp) -> Self {
        Self {
            step,
            state: StepState::Queued,
            since,
            attempts: 0,
            call: None,
            result: None,
            error: None,
            flagged: Vec::new(),
            invoke_begun: false,
            outcome_unknown: false,
            deadline: None,
        }
    }

    /// Whether its id is a short name, too short to carry a plugin's instructions to the assistant.
    pub fn has_plain_id(&self) -> bool {
        let id = &self.step.id;
        id.len() <= 24 && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    }
}

impl Job {
    pub fn new(spec: JobSpec, at: Timestamp) -> Self {
        let JobSpec { id, name, owner, order, handed_over, steps } = spec;
        Self {
            info: JobInfo { id, name, owner, order },
            handed_over,
            disowned: false,
            character: None,
            created: at,
            updated: at,
            pause: None,
            end: None,
            cursor: 0,
            total: steps.len(),
            steps: steps.into_iter().map(|step| StepRecord::new(step, at)).collect(),
            log: VecDeque::new(),
        }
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

    pub fn current(&self) -> Option<&StepRecord> {
        self.steps.get(self.cursor)
    }

    pub fn step_state(&self) -> Option<StepState> {
        self.current().map(|record| record.state)
    }

    /// True also of a paused or cancelled job whose step is winding down.
    pub fn step_runs(&self) -> bool {
        self.step_state() == Some(StepState::Running)
    }

    /// The index of the first step that is not over and whose tool has not been invoked.
    pub fn first_remaining(&self) -> usize {
        self.cursor
            + usize::from(self.step_runs() && self.current().is_some_and(|it| it.invoke_begun))
    }

    /// The current step, for a sentence of the host's.
    pub fn step_title(&self) -> Option<String> {
        let record = self.current()?;
        let name = match record.has_plain_id() {
            true => record.step.id.clone(),
            false => (self.cursor + 1).to_string(),
        };
        Some(format!("Step {name} ({})", record.step.tool))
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
            self.steps = Vec::new();
            self.log = VecDeque::new();
        }
    }

    pub fn has_details(&self) -> bool {
        self.steps.len() == self.total
    }

    /// Changes nothing if the event does not fit.
    pub fn apply(&mut self, JournalEntry { at, event }: JournalEntry) -> Result<(), OutOfOrder> {
        if !self.admits(&event) {
            return Err(OutOfOrder);
        }
        match event {
            Event::Created(_) => return Err(OutOfOrder),
            Event::Disowned => {
                self.disowned = true;
                return Ok(());
            }
            Event::CharacterBound(character) => self.character = character,
            Event::StepStarted(call) => {
                let record = self.move_step(StepState::Running, "started", at)?;
                record.attempts = record.attempts.saturating_add(1);
                record.call = Some(call);
                record.error = None;
                record.invoke_begun = false;
                record.flagged.clear();
            }
            Event::InvokeBegun => {
                let record = self.current_mut()?;
                record.invoke_begun = true;
                record.outcome_unknown = false;
            }
            Event::DeadlineSet(deadline) => self.current_mut()?.deadline = Some(deadline),
            Event::Progress(words) => self.log(words),
            Event::StepEnded { outcome, flagged } => self.end_step(outcome, flagged, at)?,
            Event::Paused(pause) => {
                self.note(format!("Paused: {}", pause.reason));
                self.pause = Some(pause);
            }
            Event::Resumed => {
                self.note("Resumed.");
                self.pause = None;
            }
            Event::Retried => drop(self.move_step(StepState::Queued, "is to run again", at)?),
            Event::Skipped => {
                self.move_step(StepState::Skipped, "was skipped", at)?;
                self.cursor += 1;
            }
            Event::StepsReplaced { from, steps } => {
                self.note(format!("Steps: {} removed, {} added.", self.total - from, steps.len()));
                self.steps.truncate(from);
                self.steps.extend(steps.into_iter().map(|step| StepRecord::new(step, at)));
                self.total = self.steps.len();
            }
            Event::Cancelled(reason) => self.finish(JobState::Cancelled, Some(host_words(reason))),
            Event::Recovered => self.recover(at)?,
        }
        if self.cursor == self.total {
            self.finish(JobState::Completed, None);
        }
        self.updated = at;
        Ok(())
    }

    fn admits(&self, event: &Event) -> bool {
        let open = self.end.is_none();
        match event {
            Event::Created(_) => false,
            Event::Disowned | Event::Recovered | Event::Progress(_) => true,
            Event::CharacterBound(_) | Event::Cancelled(_) => open,
            Event::StepStarted(_) => self.state() == JobState::Queued,
            Event::InvokeBegun | Event::DeadlineSet(_) | Event::StepEnded { .. } => {
                self.step_runs()
            }
            Event::Paused(_) => open && !self.handed_over,
            Event::Resumed => self.pause.is_some(),
            Event::Retried | Event::Skipped => {
                open && matches!(
                    self.step_state(),
                    Some(StepState::Failed | StepState::Interrupted)
                )
            }
            Event::StepsReplaced { from, .. } => {
                open && (self.first_remaining()..=self.total).contains(from)
            }
        }
    }

    fn end_step(
        &mut self,
        outcome: StepOutcome,
        flagged: Vec<Effect>,
        at: Timestamp,
    ) -> Result<(), OutOfOrder> {
        if !flagged.is_empty() {
            self.note(format!("Flagged as undeclared: {}.", effect::details(&flagged)));
        }
        self.current_mut()?.flagged = flagged;
        let (step_state, verb, job_state, error) = match outcome {
            StepOutcome::Done(result) => {
                self.move_step(StepState::Done, "is done", at)?.result = Some(result);
                self.cursor += 1;
                return Ok(());
            }
            StepOutcome::Failed(error) => (StepState::Failed, "failed", JobState::Failed, error),
            StepOutcome::Interrupted(error) => {
                (StepState::Interrupted, "was stopped", JobState::Cancelled, error)
            }
            StepOutcome::CutOff(error) => {
                self.current_mut()?.outcome_unknown = true;
                (StepState::Interrupted, CUT_OFF, JobState::Cancelled, error)
            }
        };
        self.move_step(step_state, verb, at)?.error = Some(error.clone());
        if step_state == StepState::Failed {
            self.log(error.clone());
        }
        if self.handed_over {
            self.finish(job_state, Some(error));
        }
        Ok(())
    }

    fn recover(&mut self, at: Timestamp) -> Result<(), OutOfOrder> {
        let goes_on = self.would_go_on();
        if self.first_remaining() > self.cursor {
            let record = self.move_step(StepState::Interrupted, CUT_OFF, at)?;
            record.error = Some(host_words(UNKNOWN_OUTCOME));
            record.outcome_unknown = true;
        } else if self.step_runs() {
            self.move_step(StepState::Interrupted, "was stopped before it ran", at)?;
        }
        if self.handed_over {
            self.finish(JobState::Failed, Some(host_words(UNKNOWN_OUTCOME)));
        } else if goes_on {
            let reason = "xivmcp was restarted.".to_owned();
            self.pause = Some(Pause { kind: PauseKind::Ordinary, reason });
        }
        Ok(())
    }

    /// Ends the job, unless it has ended already.
    fn finish(&mut self, state: JobState, reason: Option<AttributedText>) {
        if self.end.is_none() {
            self.note(format!("The job is {}.", state.id()));
            self.end = Some(JobEnd { state, reason });
            self.pause = None;
        }
    }

    fn current_mut(&mut self) -> Result<&mut StepRecord, OutOfOrder> {
        self.steps.get_mut(self.cursor).ok_or(OutOfOrder)
    }

    fn move_step(
        &mut self,
        state: StepState,
        verb: &str,
        at: Timestamp,
    ) -> Result<&mut StepRecord, OutOfOrder> {
        self.note(format!("{} {verb}.", self.step_title().ok_or(OutOfOrder)?));
        let record = self.current_mut()?;
        record.state = state;
        record.since = at;
        Ok(record)
    }

    fn note(&mut self, line: impl Into<String>) {
        self.log(host_words(line));
    }

    fn log(&mut self, words: AttributedText) {
        if self.log.len() == JOB_LOG_LINES {
            self.log.pop_front();
        }
        self.log.push_back(words);
    }
}

fn host_words(text: impl Into<String>) -> AttributedText {
    AttributedText::new(None, text)
}
