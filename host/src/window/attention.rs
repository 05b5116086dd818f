//! What waits for the player in jobs and calls: a task to do by hand, or a step that failed.

use xivmcp_messages::job::{JobState, JobView};
use xivmcp_messages::overview::{ActiveCall, Overview};
use xivmcp_messages::text::count;
use xivmcp_messages::ui::{Button, Label, Style, Tone};

use super::parts::{label, styled_button};
use super::view::{TabId, ViewChange};

/// Whether the call is this job's running step. One that was handed over does not know its job.
fn is_step_of(call: &ActiveCall, job: &JobView) -> bool {
    let is_adopted = || {
        let tool = job.current_step.as_ref().map(|step| step.tool.as_str());
        job.handed_over && job.state == JobState::Running && tool == Some(call.tool.as_str())
    };
    call.job_id.as_ref().map_or_else(is_adopted, |id| *id == job.id)
}

/// What the player must do by hand for the job to go on.
pub fn task<'a>(overview: &'a Overview, job: &JobView) -> Option<&'a str> {
    let calls = overview.decisions.active_calls.iter().filter(|call| is_step_of(call, job));
    calls.filter(|_| job.state == JobState::Running).find_map(|call| call.task.as_deref())
}

pub fn needs_player(overview: &Overview, job: &JobView) -> bool {
    job.state == JobState::Pending || task(overview, job).is_some()
}

pub fn waiting_jobs(overview: &Overview) -> impl Iterator<Item = &JobView> {
    overview.jobs.iter().filter(|job| needs_player(overview, job))
}

/// The active calls that no job shows.
pub fn direct_calls(overview: &Overview) -> impl Iterator<Item = &ActiveCall> {
    let calls = overview.decisions.active_calls.iter();
    calls.filter(|call| !overview.jobs.iter().any(|job| is_step_of(call, job)))
}

/// "2 jobs", or else "1 call". `None` if nothing waits.
fn waiting(overview: &Overview) -> Option<String> {
    let calls = direct_calls(overview).filter(|call| call.task.is_some());
    match (waiting_jobs(overview).count(), calls.count()) {
        (0, 0) => None,
        (0, calls) => Some(count(calls, "call")),
        (jobs, _) => Some(count(jobs, "job")),
    }
}

/// For the status line.
pub fn status(overview: &Overview) -> Option<Label> {
    waiting(overview).map(|what| label(&format!("{what} waiting for you"), Tone::Warning))
}

pub fn reminder(overview: &Overview) -> Option<Button> {
    let to_jobs = ViewChange::ToTab(TabId::Jobs);
    waiting(overview).map(|what| styled_button(&format!("See {what}…"), Style::Normal, to_jobs))
}
