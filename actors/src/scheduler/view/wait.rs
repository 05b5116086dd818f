//! What has to happen for a job to move on, and since when.

use jiff::Timestamp;
use xivmcp_messages::call::{Obstacle, Stage};
use xivmcp_messages::job::{Controller, JobState, JobWait, WaitCause};

use super::{StepActivity, Viewed};
use crate::scheduler::event::PauseKind;

impl Viewed<'_> {
    /// The assistant and plugins go without it: their replies must stay small, and have `reason`.
    pub(super) fn wait(self) -> Option<JobWait> {
        let job = self.job;
        if *self.viewer != Controller::Player || (job.has_ended() && !job.step_runs()) {
            return None;
        }
        let run = job.current()?;
        let (cause, since) = self.wait_cause(run.since);
        let progress = job.last_progress.as_ref().filter(|_| run.call.is_some());
        Some(JobWait {
            cause,
            since,
            call_id: run.call.clone(),
            progress: progress.map(|(_, line)| self.brief(line)),
            progress_at: progress.map(|(at, _)| *at),
            turn_holder: self.turn_holder.map(|holder| holder.info.id.clone()),
        })
    }

    fn wait_cause(self, step_since: Timestamp) -> (WaitCause, Timestamp) {
        let job = self.job;
        match (self.activity, job.pause_kind()) {
            (Some(StepActivity::WindingDown), _) => (WaitCause::WindDown, job.updated),
            _ if job.state() == JobState::Pending => (WaitCause::RetryOrSkip, step_since),
            (_, Some(kind)) => (of_pause(kind), job.updated),
            _ if job.tree.retry_wait().is_some() => (WaitCause::RetryDelay, job.updated),
            (Some(StepActivity::At(stage)), _) => {
                (of_stage(stage), self.activity_since.unwrap_or(step_since))
            }
            _ if job.step_is_with_its_tool() => (WaitCause::Tool, step_since),
            _ => (WaitCause::Host, job.updated),
        }
    }
}

fn of_pause(kind: PauseKind) -> WaitCause {
    match kind {
        PauseKind::Ordinary => WaitCause::Resume,
        PauseKind::Player => WaitCause::PlayerResume,
        PauseKind::Suspension => WaitCause::Suspension,
        PauseKind::Disk => WaitCause::Disk,
    }
}

fn of_stage(stage: Stage) -> WaitCause {
    match stage {
        Stage::Checking => WaitCause::Host,
        Stage::AwaitingAnswer => WaitCause::Answer,
        Stage::AwaitingTurn => WaitCause::Turn,
        Stage::Blocked(Obstacle::Held) => WaitCause::Hold,
        Stage::Blocked(Obstacle::Quiet(_)) => WaitCause::Quiet,
        Stage::Blocked(Obstacle::OtherSpending) => WaitCause::OtherSpending,
        Stage::Blocked(Obstacle::Loading) => WaitCause::Loading,
        Stage::Running => WaitCause::Tool,
        Stage::Waiting => WaitCause::Condition,
    }
}
