//! A job as one viewer sees it. For the assistant, each plugin's words are marked as its own.

mod reason;
mod steps;
mod wait;

use jiff::Timestamp;
use xivmcp_messages::call::{AttributedText, Stage};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::job::{Controller, CurrentStep, JobState, JobView, StepState};
use xivmcp_messages::{Refusal, refuse, text};

use super::event::PauseKind;
use super::job::Job;
use super::tree::StepRecord;

/// What a list shows of an error.
const BRIEF_CHARS: usize = 500;

/// What the job's runner does just now. It is never stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum StepActivity {
    At(Stage),
    WindingDown,
}

/// How much of a job to show.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Detail {
    Summary,
    /// The summary, and the step with this id.
    Step(String),
    Whole,
}

/// A job, who looks at it, and what is known of it only while the host runs.
#[derive(Clone, Copy)]
pub(super) struct Viewed<'a> {
    pub job: &'a Job,
    pub viewer: &'a Controller,
    pub activity: Option<StepActivity>,
    pub activity_since: Option<Timestamp>,
    /// The last line of the call that is under way.
    pub progress: Option<&'a AttributedText>,
    pub turn_holder: Option<&'a Job>,
}

impl<'a> Viewed<'a> {
    /// A job as its journal has it.
    pub fn stored(job: &'a Job, viewer: &'a Controller) -> Self {
        Self {
            job,
            viewer,
            activity: None,
            activity_since: None,
            progress: None,
            turn_holder: None,
        }
    }

    pub fn with(self, detail: &Detail) -> Result<JobView, Refusal> {
        let id = match detail {
            Detail::Summary => return Ok(self.summary()),
            Detail::Whole => return Ok(self.whole()),
            Detail::Step(id) => id,
        };
        let (tree, records) = (&self.job.tree, self.job.tree.records());
        let by_id = records.iter().position(|record| record.step.id == *id);
        let by_name = || (0..records.len()).find(|&at| tree.name(at).eq_ignore_ascii_case(id));
        let Some(index) = by_id.or_else(by_name) else {
            refuse!("The job has no step {}. Leave step out to see their ids.", text::quoted(id));
        };
        Ok(JobView { steps: Some(vec![self.one_step(index)]), ..self.summary() })
    }

    /// Without steps and log.
    pub fn summary(self) -> JobView {
        let job = self.job;
        let counts = job.counts();
        let current = job.tree.current().filter(|_| job.end.is_none() || job.step_runs());
        JobView {
            id: job.info.id.clone(),
            name: self.attributed(self.author(), &job.info.name),
            owner: job.info.owner.clone(),
            state: self.state(),
            reason: self.reason(),
            progress: format!("{}/{}", counts.over, counts.total),
            steps_done: counts.over,
            steps_skipped: counts.skipped,
            steps_failed: counts.failed,
            steps_total: counts.total,
            current_step: current.map(|record @ StepRecord { step, run, .. }| CurrentStep {
                id: self.id_of(record),
                tool: step.tool.clone(),
                state: self.state_of(job.tree.cursor()),
                since: run.since,
                error: run.error.as_ref().map(|error| self.brief(error)),
                round: job.tree.current_round(),
                progress: self.progress.map(|line| self.brief(line)),
                ended_early: job.step_ended_early(),
            }),
            created: job.created,
            updated: job.updated,
            paused_by_suspension: self
                .author()
                .filter(|_| job.pause_kind() == Some(PauseKind::Suspension))
                .cloned(),
            handed_over: job.handed_over,
            wait: self.wait(),
            steps: None,
            finally: Vec::new(),
            log: None,
        }
    }

    pub fn whole(self) -> JobView {
        let [steps, finally] = self.all_steps();
        let log = self.job.log.lines().map(|line| self.brief(line)).collect();
        JobView { steps: Some(steps), finally, log: Some(log), ..self.summary() }
    }

    fn state(self) -> JobState {
        match self.activity {
            _ if !self.job.is_active() => self.job.state(),
            Some(StepActivity::At(Stage::AwaitingTurn)) => JobState::Queued,
            Some(_) => JobState::Running,
            None => self.job.state(),
        }
    }

    /// A group is in the state of the step that it is at.
    fn state_of(self, index: usize) -> StepState {
        let (tree, job_state) = (&self.job.tree, self.state());
        let record = &tree.records()[index];
        match job_state {
            _ if !tree.holds_cursor(index) => record.run.state,
            JobState::Queued if self.job.step_runs() => StepState::Queued,
            _ if !record.step.is_group() => record.run.state,
            JobState::Running => StepState::Running,
            JobState::Pending => StepState::Failed,
            JobState::Queued => StepState::Queued,
            _ => StepState::Interrupted,
        }
    }

    /// The plugin that wrote the job.
    fn author(self) -> Option<&'a PluginId> {
        self.job.info.owner.plugin()
    }

    fn id_of(self, record: &StepRecord) -> String {
        self.attributed(self.author().filter(|_| !record.has_plain_id()), &record.step.id)
    }

    fn brief(self, words: &AttributedText) -> String {
        self.attributed(words.by.as_ref(), &text::shorten(self.text_of(words), BRIEF_CHARS))
    }

    fn text_of(self, words: &AttributedText) -> &str {
        if *self.viewer == Controller::Player { words.player_text() } else { &words.text }
    }

    fn attributed(self, by: Option<&PluginId>, words: &str) -> String {
        match by {
            Some(plugin) if *self.viewer == Controller::Assistant => {
                text::attributed(plugin, words)
            }
            _ => words.to_owned(),
        }
    }
}
