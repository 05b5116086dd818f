//! Who may do what to a job, and the events that follow from it.

use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobState};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::{Refusal, refuse};

use super::event::{Event, Pause, PauseKind};
use super::job::Job;
use super::steps::{CheckedSteps, NewSteps};
use super::tree::StepRecord;
use super::view::StepActivity;

const WINDING_DOWN: &str = "The step is still winding down. Try again once it has stopped.";

/// A job that has ended stays as it is.
pub(super) fn cancel(job: &Job, reason: &str) -> Vec<Event> {
    (!job.has_ended()).then(|| Event::Cancelled(reason.to_owned())).into_iter().collect()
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
#[derive(Clone)]
pub(super) enum JobChange {
    Resume,
    Retry,
    Skip,
    Append(Vec<JsonText>),
    ReplaceRemaining(Vec<JsonText>),
}

impl JobChange {
    /// The steps that it brings, if it does.
    pub fn new_steps(&self, job: &Job) -> Option<NewSteps> {
        let (steps, earlier_at_top) = match self {
            Self::Append(steps) => (steps, job.counts().total),
            Self::ReplaceRemaining(steps) => (steps, job.steps_kept()),
            Self::Resume | Self::Retry | Self::Skip => return None,
        };
        let records = job.tree.records();
        let ids = |records: &[StepRecord]| records.iter().map(|it| it.step.id.clone()).collect();
        Some(NewSteps {
            steps: steps.clone(),
            finally: Vec::new(),
            inputs: job.inputs.clone(),
            earlier: ids(&records[..job.tree.index_after(earlier_at_top)]),
            later: ids(&records[job.tree.finally()]),
            earlier_at_top,
        })
    }
}

/// What the gate allows at this moment, to a job that is to start, resume or get new steps.
pub(super) struct GateChecks {
    pub may_run: Result<(), Refusal>,
    /// The new steps, if there are any, or every problem with them.
    pub steps: Result<CheckedSteps, Refusal>,
}

/// The events that make the whole change.
///
/// If `resume` is `None`, a change that gets the job past a failed step also resumes it.
pub(super) fn change(
    job: &Job,
    activity: Option<StepActivity>,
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
    let winds_down = activity == Some(StepActivity::WindingDown);
    let event = match &change {
        JobChange::Resume if pending => {
            refuse!(
                "The job is pending after a failed step. The player or the assistant can retry or skip that step."
            )
        }
        JobChange::Resume => None,
        JobChange::Retry | JobChange::Skip => retry_or_skip(job, activity, by, &change)?,
        JobChange::Append(steps) if steps.is_empty() => {
            refuse!("There is nothing to append. Give steps.")
        }
        JobChange::ReplaceRemaining(_) if winds_down && job.step_is_with_its_tool() => {
            refuse!("{WINDING_DOWN}")
        }
        // Whether that would replace the group or follow it would depend on the very moment.
        JobChange::ReplaceRemaining(_) if job.is_active() && job.tree.is_in_group_or_loop() => {
            refuse!("The job is inside a group or a loop. Pause it, then replace the steps.")
        }
        JobChange::Append(_) | JobChange::ReplaceRemaining(_) => change
            .new_steps(job)
            .map(|new| replace(job, new.earlier_at_top, checks.steps))
            .transpose()?,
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
    // The change may complete the job, so a pause comes before it. A resume goes past a step that
    // ended early, so it comes after.
    let pause = (job.pause.is_none() && stopped && !resume).then(|| pause_by(by));
    let resume = (job.pause.is_some() && resume).then_some(Event::Resumed);
    Ok([pause, event, resume].into_iter().flatten().collect())
}

fn replace(
    job: &Job,
    from: usize,
    checked: Result<CheckedSteps, Refusal>,
) -> Result<Event, Refusal> {
    if let Asker::Plugin(plugin) = &job.info.owner {
        refuse!(
            "This job is {plugin}'s, so its steps cannot be changed. Retry, skip or cancel it, or start a job of your own."
        );
    }
    if job.is_in_finally() {
        refuse!(
            "The job has reached its finally, so its steps cannot be changed. Start a new one."
        );
    }
    Ok(Event::StepsReplaced { from, steps: checked?.steps })
}

fn check_changeable(job: &Job) -> Result<(), Refusal> {
    if job.has_ended() {
        refuse!("The job is already {}. Start a new one to do more.", job.state().id());
    }
    if job.handed_over {
        refuse!("This job is a direct call that was handed over. Wait for it, or cancel it.");
    }
    Ok(())
}

fn retry_or_skip(
    job: &Job,
    activity: Option<StepActivity>,
    by: &Controller,
    change: &JobChange,
) -> Result<Option<Event>, Refusal> {
    if let Controller::Plugin(_) = by {
        refuse!("A plugin cannot retry or skip a step. The player or the assistant can.");
    }
    match (activity, change) {
        (Some(StepActivity::WindingDown), _) => refuse!("{WINDING_DOWN}"),
        (None, JobChange::Retry) if job.step_is_stuck() || job.step_ended_early() => {
            Ok(Some(Event::Retried))
        }
        (None, _) if job.step_is_stuck() => Ok(Some(Event::Skipped)),
        // It is done, so going on is all that there is to skipping it.
        (None, _) if job.step_ended_early() => Ok(None),
        _ => refuse!(
            "Only a failed or interrupted step can be retried or skipped, and this {} job is at none. Look at the job again.",
            job.state().id()
        ),
    }
}

fn pause_by(by: &Controller) -> Event {
    let is_player = *by == Controller::Player;
    Event::Paused(Pause {
        kind: if is_player { PauseKind::Player } else { PauseKind::Ordinary },
        reason: format!("{} paused it.", name_of(by)),
        for_player: is_player.then(|| "You paused it.".to_owned()),
    })
}

pub(super) fn name_of(by: &Controller) -> &str {
    match by {
        Controller::Player => "The player",
        Controller::Assistant => "The assistant",
        Controller::Plugin(plugin) => plugin.as_str(),
    }
}
