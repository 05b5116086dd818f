//! Who may do what to a job, and the events that follow from it.

use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobState, StepSpec, StepState};
use xivmcp_messages::{Refusal, refuse};

use super::event::{Event, PauseKind};
use super::job::Job;
use super::steps::{self, ToolChecks};

const WINDING_DOWN: &str = "The step is still winding down. Try again once it has stopped.";

pub(super) fn cancel(job: &Job, reason: &str) -> Result<Vec<Event>, Refusal> {
    if job.state() == JobState::Cancelled {
        return Ok(Vec::new());
    }
    check_not_ended(job)?;
    Ok(vec![Event::Cancelled(reason.to_owned())])
}

pub(super) fn pause(job: &Job, by: &Controller) -> Result<Vec<Event>, Refusal> {
    check_changeable(job)?;
    if job.state() == JobState::Pending {
        refuse!(
            "The job is pending after a failed step, so nothing runs. Retry, skip or cancel it."
        );
    }
    // A second pause counts only if it makes resuming harder.
    let is_paused_enough = match job.pause_kind() {
        Some(PauseKind::Player) => true,
        Some(PauseKind::Ordinary) => *by != Controller::Player,
        Some(PauseKind::Suspension | PauseKind::Disk) | None => false,
    };
    Ok(if is_paused_enough { Vec::new() } else { vec![pause_by(by)] })
}

/// What sets a job going again or changes its course.
pub(super) enum JobChange {
    Resume,
    Retry,
    Skip,
    Append(Vec<StepSpec>),
    ReplaceRemaining(Vec<StepSpec>),
}

/// What the gate allows at this moment, to a job that is to start, resume or get new steps.
pub(super) struct GateChecks {
    pub may_run: Result<(), Refusal>,
    /// For each new step.
    pub tools: ToolChecks,
}

/// The events that make the whole change.
///
/// If `resume` is `None`, a change that gets the job past a failed step also resumes it.
pub(super) fn change(
    job: &Job,
    winds_down: bool,
    by: &Controller,
    change: JobChange,
    resume: Option<bool>,
    checks: GateChecks,
) -> Result<Vec<Event>, Refusal> {
    check_changeable(job)?;
    let pending = job.state() == JobState::Pending;
    let unblocks = !matches!(change, JobChange::Append(_));
    let resume = resume.unwrap_or(match change {
        JobChange::Resume | JobChange::Retry | JobChange::Skip => true,
        JobChange::ReplaceRemaining(_) => pending,
        JobChange::Append(_) => false,
    });
    let event = match change {
        JobChange::Resume if pending => {
            refuse!(
                "The job is pending after a failed step. The player or the assistant can retry or skip that step."
            )
        }
        JobChange::Resume => None,
        JobChange::Retry => Some(check_may_retry_or_skip(job, by).map(|()| Event::Retried)?),
        JobChange::Skip => Some(check_may_retry_or_skip(job, by).map(|()| Event::Skipped)?),
        JobChange::Append(specs) if specs.is_empty() => {
            refuse!("There is nothing to append. Give steps.")
        }
        JobChange::Append(specs) => Some(replace(job, job.total, specs, &checks.tools)?),
        JobChange::ReplaceRemaining(_) if winds_down && job.first_remaining() > job.cursor => {
            refuse!("{WINDING_DOWN}")
        }
        JobChange::ReplaceRemaining(specs) => {
            Some(replace(job, job.first_remaining(), specs, &checks.tools)?)
        }
    };
    let stopped = job.pause.is_some() || (pending && unblocks);
    if stopped && resume {
        if job.pause_kind() == Some(PauseKind::Player) && *by != Controller::Player {
            refuse!(
                "The player paused this job, so only the player can resume it, in /xivmcp → Jobs."
            );
        }
        checks.may_run?;
    }
    // First, since the change itself may complete the job.
    let first = match (job.pause.is_some(), resume) {
        (true, true) => Some(Event::Resumed),
        (false, false) if stopped => Some(pause_by(by)),
        _ => None,
    };
    Ok(first.into_iter().chain(event).collect())
}

fn replace(
    job: &Job,
    from: usize,
    specs: Vec<StepSpec>,
    tools: &ToolChecks,
) -> Result<Event, Refusal> {
    if let Asker::Plugin(plugin) = &job.info.owner {
        refuse!(
            "This job is {plugin}'s, so its steps cannot be changed. Retry, skip or cancel it, or start a job of your own."
        );
    }
    let earlier = job.steps.get(..from).unwrap_or_default();
    Ok(Event::StepsReplaced { from, steps: steps::check(earlier, specs, tools)? })
}

fn check_not_ended(job: &Job) -> Result<(), Refusal> {
    if job.end.is_some() {
        refuse!("The job is already {}. Start a new one to do more.", job.state().id());
    }
    Ok(())
}

fn check_changeable(job: &Job) -> Result<(), Refusal> {
    check_not_ended(job)?;
    if job.handed_over {
        refuse!("This job is a direct call that was handed over. Wait for it, or cancel it.");
    }
    Ok(())
}

fn check_may_retry_or_skip(job: &Job, by: &Controller) -> Result<(), Refusal> {
    if let Controller::Plugin(_) = by {
        refuse!("A plugin cannot retry or skip a step. The player or the assistant can.");
    }
    match job.step_state() {
        Some(StepState::Failed | StepState::Interrupted) => Ok(()),
        Some(StepState::Running) if job.pause.is_some() => {
            refuse!("{WINDING_DOWN}")
        }
        _ => refuse!(
            "Only a failed or interrupted step can be retried or skipped, and this {} job is at none. Look at the job again.",
            job.state().id()
        ),
    }
}

fn pause_by(by: &Controller) -> Event {
    let kind = if *by == Controller::Player { PauseKind::Player } else { PauseKind::Ordinary };
    Event::paused(kind, format!("{} paused it.", name_of(by)))
}

pub(super) fn name_of(by: &Controller) -> &str {
    match by {
        Controller::Player => "The player",
        Controller::Assistant => "The assistant",
        Controller::Plugin(plugin) => plugin.as_str(),
    }
}
