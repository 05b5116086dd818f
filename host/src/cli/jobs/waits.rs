//! Why a job does not move, and what to do about it, for `jobs` and `doctor`.

use jiff::{SignedDuration, Timestamp};
use xivmcp_messages::job::{JobWait, WaitCause};
use xivmcp_messages::text;

use super::source::Source;
use crate::cli::show::{self, DIM, PLAIN, cell};
use crate::cli::state::{ActiveCall, HostState, JobSummary};
use crate::data_dir::DataDir;

/// The own tool that is meant to be silent for as long as it is told.
const WAIT_TOOL: &str = "wait";

pub struct Waiting<'a> {
    job: &'a JobSummary,
    wait: &'a JobWait,
    source: &'a Source,
    data_dir: &'a DataDir,
}

impl<'a> Waiting<'a> {
    /// `None` for a job that is over.
    pub fn of(job: &'a JobSummary, source: &'a Source, data_dir: &'a DataDir) -> Option<Self> {
        Some(Self { job, wait: job.wait.as_ref()?, source, data_dir })
    }

    pub fn table(&self, now: Timestamp) -> String {
        let step = self.job.current_step.as_ref().map(|step| format!("{} {}", step.id, step.tool));
        let rows = [
            ("Waits for", Some(self.cause().to_owned())),
            ("Since", Some(show::time_and_age(self.wait.since, now))),
            ("Reason", self.job.reason.clone()),
            ("Step", step),
            ("Call", self.wait.call_id.as_ref().map(ToString::to_string)),
            ("Progress", self.progress(now)),
            ("Turn", self.state().map(|state| self.turn_holder(state))),
            ("Next", Some(self.next_step())),
        ];
        let row = |(label, words): (&str, Option<String>)| {
            Some(vec![cell(format!("  {label}"), DIM), cell(words?, PLAIN)])
        };
        show::table(&rows.into_iter().filter_map(row).collect::<Vec<_>>())
    }

    /// The wait in a few sentences.
    pub fn summary(&self, now: Timestamp) -> String {
        let JobSummary { id, name, reason, .. } = self.job;
        let since = show::time_and_age(self.wait.since, now);
        let more = match reason {
            Some(reason) => format!(" {reason}"),
            None => self.progress(now).map(|it| format!(" Progress: {it}")).unwrap_or_default(),
        };
        format!("{id} {} has waited for {} since {since}.{more}", text::quoted(name), self.cause())
    }

    /// Whether it cannot go on by itself, or has given no sign of that for `patience`.
    pub fn is_stalled(&self, now: Timestamp, patience: SignedDuration) -> bool {
        use WaitCause as W;
        let JobWait { cause, since, progress_at, .. } = self.wait;
        let is_wait_tool = self.job.current_step.as_ref().is_some_and(|it| it.tool == WAIT_TOOL);
        match cause {
            W::RetryOrSkip | W::Resume | W::Suspension | W::Disk => true,
            // The player or the job's author has asked for these.
            W::PlayerResume | W::RetryDelay => false,
            W::Condition if is_wait_tool => false,
            _ => now.duration_since(progress_at.unwrap_or(*since).max(*since)) >= patience,
        }
    }

    pub fn next_step(&self) -> String {
        match self.source {
            Source::Host(_) => self.remedy(),
            Source::NoHost => format!("Start the host. {}", self.remedy()),
            Source::SilentHost => {
                "Stop the host and start it again. Then resume the job in the window.".to_owned()
            }
        }
    }

    fn cause(&self) -> &'static str {
        match self.wait.cause {
            WaitCause::Tool => "its tool to end",
            WaitCause::Condition if self.task().is_some() => "you to do something in the game",
            WaitCause::Condition => "a time or a condition",
            WaitCause::Answer => "your answer to a question",
            WaitCause::Turn => "its turn to act",
            WaitCause::Hold => "your answer to \"Was that you?\"",
            WaitCause::Quiet => "the quiet that you asked for to end",
            WaitCause::OtherSpending => "another call's spending to be measured",
            WaitCause::Loading => "the loading screen to end",
            WaitCause::RetryDelay => "the delay before its next attempt to pass",
            WaitCause::WindDown => "its stopped step to wind down",
            WaitCause::RetryOrSkip => "its failed step to be retried or skipped",
            WaitCause::PlayerResume => "you to resume it",
            WaitCause::Resume => "someone to resume it",
            WaitCause::Suspension => "a plugin's suspension to be lifted",
            WaitCause::Disk => "its journal to be written",
            WaitCause::Host => "the host to begin its step",
        }
    }

    fn remedy(&self) -> String {
        use WaitCause as W;
        if let Some(task) = self.task().filter(|_| self.wait.cause == W::Condition) {
            return task.to_owned();
        }
        let is_stopped = self.state().is_some_and(|state| state.stopped);
        let words = match self.wait.cause {
            W::Tool | W::Host => {
                let id = self.wait.call_id.as_ref().map_or(self.job.id.as_str(), |id| id.as_str());
                let trace = self.data_dir.command(&format!("trace {id}"));
                return format!(
                    "If it hangs, cancel the job in the window, or pause and resume it to run the step again. For its timings, run: {trace}"
                );
            }
            W::Turn => {
                "It goes on when the turn is free. To free it now, pause or cancel what holds it."
            }
            W::Condition | W::RetryDelay | W::OtherSpending | W::Loading | W::WindDown => {
                "It goes on by itself when that is over. To end it sooner, cancel it in the window."
            }
            W::Answer | W::Hold => "Answer in the window.",
            W::Quiet => "Leave the duty or the fight, or change the Limits tab in the window.",
            W::RetryOrSkip => "Retry or skip the step in the window, or have the assistant do so.",
            W::PlayerResume if is_stopped => {
                "Release Stop everything in the window, then resume the job."
            }
            W::PlayerResume | W::Resume => "Resume the job in the window.",
            W::Suspension => {
                "Lift the suspension on the plugin's card, which offers to resume the job."
            }
            W::Disk => "Free some space for the data folder, or make it writable.",
        };
        words.to_owned()
    }

    fn progress(&self, now: Timestamp) -> Option<String> {
        match (&self.wait.progress, self.wait.progress_at) {
            (Some(line), Some(at)) => Some(format!("{}: {line}", show::time_and_age(at, now))),
            // A line is stored only with the job's next event.
            _ if self.state().is_none() => self.wait.call_id.as_ref().map(|_| "none stored".into()),
            _ => self.wait.call_id.as_ref().map(|_| "none reported".into()),
        }
    }

    fn turn_holder(&self, state: &HostState) -> String {
        if let Some(holder) = &self.wait.turn_holder {
            if *holder == self.job.id {
                return "held by this job".to_owned();
            }
            let name = state.jobs.iter().find(|job| job.id == *holder).map(|job| &job.name);
            return format!(
                "held by {holder} {}",
                name.map(|it| text::quoted(it)).unwrap_or_default()
            );
        }
        let direct = state.active_calls.iter().filter(|call| call.job_id.is_none());
        let direct: Vec<_> = direct.map(|call| format!("{} {}", call.call_id, call.tool)).collect();
        match direct.is_empty() {
            true => "free".to_owned(),
            false => format!("held by the assistant's direct call {}", direct.join(", ")),
        }
    }

    /// What the player must do by hand for the step to go on.
    fn task(&self) -> Option<&'a str> {
        let is_its_call = |call: &&ActiveCall| Some(&call.call_id) == self.wait.call_id.as_ref();
        self.state()?.active_calls.iter().find(is_its_call)?.task.as_deref()
    }

    fn state(&self) -> Option<&'a HostState> {
        match self.source {
            Source::Host(state) => Some(state),
            Source::NoHost | Source::SilentHost => None,
        }
    }
}
