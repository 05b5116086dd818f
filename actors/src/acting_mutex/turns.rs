//! Who may act now, and who is next.

use std::collections::VecDeque;

use xivmcp_messages::actor::acting_mutex::TurnStatus;
use xivmcp_messages::call::JobInfo;

/// The way back to a job that waits for the turn.
pub(super) trait Waiter {
    fn has_left(&self) -> bool;
}

/// What a turn was given to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    DirectCall,
    Job,
}

/// Either one job acts, or any number of direct calls do.
pub(super) struct Turns<W> {
    job: Option<JobInfo>,
    direct_calls: usize,
    /// Oldest job first.
    waiting: VecDeque<(JobInfo, W)>,
}

impl<W> Default for Turns<W> {
    fn default() -> Self {
        Self { job: None, direct_calls: 0, waiting: VecDeque::new() }
    }
}

impl<W: Waiter> Turns<W> {
    /// Admits a direct call, or names the job in its way.
    ///
    /// Waiting jobs are no obstacle: the call may be the one that stops what they wait for.
    pub fn take_direct(&mut self) -> Result<(), &JobInfo> {
        if let Some(job) = &self.job {
            return Err(job);
        }
        self.direct_calls += 1;
        Ok(())
    }

    pub fn enqueue(&mut self, job: JobInfo, waiter: W) {
        self.waiting.retain(|(_, waiter)| !waiter.has_left());
        let place = self.waiting.partition_point(|(other, _)| other.order <= job.order);
        self.waiting.insert(place, (job, waiter));
    }

    pub fn release(&mut self, holder: Holder) {
        match holder {
            Holder::DirectCall => self.direct_calls = self.direct_calls.saturating_sub(1),
            Holder::Job => self.job = None,
        }
    }

    /// Gives a free turn to the oldest job that still wants it.
    pub fn grant(&mut self) -> Option<W> {
        if self.job.is_some() || self.direct_calls > 0 {
            return None;
        }
        let (job, waiter) = std::iter::from_fn(|| self.waiting.pop_front())
            .find(|(_, waiter)| !waiter.has_left())?;
        self.job = Some(job);
        Some(waiter)
    }

    pub fn status(&self) -> TurnStatus {
        let waiting = self.waiting.iter().filter(|(_, waiter)| !waiter.has_left());
        TurnStatus {
            held_by: self.job.as_ref().map(|job| job.id.clone()),
            direct_calls: self.direct_calls,
            waiting: waiting.map(|(job, _)| job.id.clone()).collect(),
        }
    }
}
