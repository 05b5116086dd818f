//! Who may act now, and who is next.

use std::collections::VecDeque;

use actix::dev::OneshotSender;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::acting_mutex::{Turn, TurnStatus};
use xivmcp_messages::call::JobInfo;
use xivmcp_messages::ids::JobId;

/// The reply channel of a job that waits for the turn. It closes when the job stops waiting.
pub(super) type TurnSender = OneshotSender<Result<Turn, Refusal>>;

/// What a turn was given to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TurnHolder {
    DirectCall,
    Job,
}

/// Either one job acts, or any number of direct calls do.
#[derive(Default)]
pub(super) struct TurnQueue {
    job: Option<JobInfo>,
    direct_calls: usize,
    /// Oldest job first.
    waiting: VecDeque<(JobInfo, TurnSender)>,
}

impl TurnQueue {
    /// Gives a direct call a turn, or returns the job that is acting.
    ///
    /// Waiting jobs are no obstacle: the call may be the one that stops what they wait for.
    pub fn take_direct(&mut self) -> Result<(), &JobInfo> {
        if let Some(job) = &self.job {
            return Err(job);
        }
        self.direct_calls += 1;
        Ok(())
    }

    pub fn enqueue(&mut self, job: JobInfo, waiter: TurnSender) {
        self.waiting.retain(|(_, waiter)| !waiter.is_closed());
        let place = self.waiting.partition_point(|(other, _)| other.order <= job.order);
        self.waiting.insert(place, (job, waiter));
    }

    pub fn release(&mut self, holder: TurnHolder) {
        match holder {
            TurnHolder::DirectCall => self.direct_calls = self.direct_calls.saturating_sub(1),
            TurnHolder::Job => self.job = None,
        }
    }

    /// Gives a free turn to the oldest job that still wants it.
    pub fn grant(&mut self) -> Option<TurnSender> {
        if self.job.is_some() || self.direct_calls > 0 {
            return None;
        }
        let (job, waiter) = std::iter::from_fn(|| self.waiting.pop_front())
            .find(|(_, waiter)| !waiter.is_closed())?;
        self.job = Some(job);
        Some(waiter)
    }

    pub fn job(&self) -> Option<&JobId> {
        self.job.as_ref().map(|job| &job.id)
    }

    pub fn status(&self) -> TurnStatus {
        let waiting = self.waiting.iter().filter(|(_, waiter)| !waiter.is_closed());
        TurnStatus {
            held_by: self.job().cloned(),
            direct_calls: self.direct_calls,
            waiting: waiting.map(|(job, _)| job.id.clone()).collect(),
        }
    }
}
