//! A job as the scheduler holds it: its state, its running step, and who watches it.

use jiff::Timestamp;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;
use xivmcp_messages::call::{Cancellation, Stage};
use xivmcp_messages::job::{Controller, JobView};

use super::backlog::Backlog;
use super::event::{Charter, Entry, Event};
use super::job::Job;
use super::journal::Tail;
use super::view::{self, Activity};

pub(super) struct Slot {
    pub job: Job,
    pub journal: Backlog,
    /// A task runs its steps. There is never a second, so no two attempts overlap.
    pub has_runner: bool,
    pub attempt: Option<Attempt>,
    /// Until then, a change of character is the late effect of its own step.
    pub login_settles: Option<Instant>,
    /// Dropped when the job ends or needs attention.
    pub watchers: Vec<oneshot::Sender<()>>,
}

/// The call of the step that is under way.
pub(super) struct Attempt {
    pub cancel: Cancellation,
    pub stage: watch::Receiver<Stage>,
    /// The scheduler stopped it, so its end is no failure.
    pub stopped: bool,
    pub declares_login: bool,
}

impl Attempt {
    pub fn new(cancel: Cancellation, stage: watch::Receiver<Stage>) -> Self {
        Self { cancel, stage, stopped: false, declares_login: false }
    }

    pub fn is_logging_in(&self) -> bool {
        self.declares_login && *self.stage.borrow() == Stage::Running
    }
}

impl Slot {
    pub fn stored(job: Job, tail: Tail) -> Self {
        Self {
            job,
            journal: Backlog::after(tail),
            has_runner: false,
            attempt: None,
            login_settles: None,
            watchers: Vec::new(),
        }
    }

    pub fn create(charter: Charter, at: Timestamp) -> Self {
        let mut slot = Self::stored(Job::new(charter.clone(), at), Tail::default());
        slot.journal.add(Entry { at, event: Event::Created(charter) }, false);
        slot
    }

    /// Applies an event, and adds it to what is to be stored.
    pub fn record(&mut self, at: Timestamp, event: Event) {
        let entry = Entry { at, event };
        if self.job.apply(entry.clone()).is_err() {
            tracing::error!(job = %self.job.ticket.id, "an event did not fit its job, and was dropped");
            return;
        }
        self.journal.add(entry, self.job.end.is_some());
    }

    pub fn activity(&self) -> Option<Activity> {
        self.attempt.as_ref().map(|attempt| match attempt.stopped {
            true => Activity::WindingDown,
            false => Activity::At(*attempt.stage.borrow()),
        })
    }

    pub fn summary(&self, viewer: &Controller) -> JobView {
        view::summary(&self.job, self.activity(), viewer)
    }

    /// Finished, with nothing left to wind down or to write.
    pub fn is_at_rest(&self) -> bool {
        self.job.end.is_some() && !self.has_runner && !self.journal.is_writing()
    }
}
