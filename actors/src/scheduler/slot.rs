//! A job as the scheduler holds it: its state, what of it is not yet stored, and who waits for it.

use std::collections::VecDeque;

use jiff::Timestamp;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;
use xivmcp_messages::call::{Cancellation, Stage};
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::limits::{JOB_LOG_LINES, JOURNAL_BYTES};
use xivmcp_messages::{Refusal, refuse};

use super::event::{Charter, Entry, Event};
use super::job::Job;
use super::journal::Tail;
use super::view::{self, Activity};

/// From here on a job runs no more steps.
pub(super) const FULL_BYTES: u64 = JOURNAL_BYTES as u64;
/// From here on progress lines are stored only when the job ends, so that they never fill it.
const TALKATIVE_BYTES: u64 = FULL_BYTES / 16;

pub(super) struct Slot {
    pub job: Job,
    pub journal: Journal,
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

#[derive(Default)]
pub(super) struct Journal {
    tail: Tail,
    /// The last bytes up to `tail`, which are not known to be on the disk.
    unsaved: Vec<u8>,
    /// Progress lines are not worth a write of their own, so they go with the next event.
    chatter: VecDeque<Entry>,
    writing: bool,
    /// Why the last write failed, until one succeeds.
    pub trouble: Option<Refusal>,
    /// Each waits for the journal to be stored up to a length.
    waiters: Vec<(u64, oneshot::Sender<Result<(), Refusal>>)>,
}

impl Slot {
    pub fn stored(job: Job, tail: Tail) -> Self {
        Self {
            job,
            journal: Journal { tail, ..Journal::default() },
            has_runner: false,
            attempt: None,
            login_settles: None,
            watchers: Vec::new(),
        }
    }

    pub fn create(charter: Charter, at: Timestamp) -> Self {
        let mut slot = Self::stored(Job::new(charter.clone(), at), Tail::default());
        slot.journal.append(&Entry { at, event: Event::Created(charter) });
        slot
    }

    /// Applies an event, and adds it to what is to be stored.
    pub fn record(&mut self, at: Timestamp, event: Event) {
        let entry = Entry { at, event };
        if self.job.apply(entry.clone()).is_err() {
            tracing::error!(job = %self.job.ticket.id, "an event did not fit its job, and was dropped");
            return;
        }
        let journal = &mut self.journal;
        if let Event::Said(_) = entry.event {
            if journal.chatter.len() == JOB_LOG_LINES {
                journal.chatter.pop_front();
            }
            return journal.chatter.push_back(entry);
        }
        if journal.length() < TALKATIVE_BYTES || self.job.end.is_some() {
            std::mem::take(&mut journal.chatter).iter().for_each(|line| journal.append(line));
        }
        journal.append(&entry);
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
        self.job.end.is_some() && !self.has_runner && !self.journal.writing
    }
}

impl Journal {
    pub fn length(&self) -> u64 {
        self.tail.length
    }

    pub fn stored_length(&self) -> u64 {
        self.tail.length - self.unsaved.len() as u64
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    /// Whether it can take more than the events that stop its job.
    pub fn check_room(&self) -> Result<(), Refusal> {
        if self.length() >= FULL_BYTES {
            refuse!(
                "The job's journal has reached its limit of {} MiB. Cancel the job, and start the remaining steps as a new one.",
                FULL_BYTES >> 20
            );
        }
        self.trouble.clone().map_or(Ok(()), Err)
    }

    fn append(&mut self, entry: &Entry) {
        if let Err(error) = self.tail.append(entry, &mut self.unsaved) {
            tracing::error!(%error, "an event has no JSON form");
        }
    }

    /// What to write and where, unless a write is under way or there is nothing to write.
    pub fn begin_write(&mut self) -> Option<(u64, Vec<u8>)> {
        (!self.writing && !self.is_saved()).then(|| {
            self.writing = true;
            (self.stored_length(), self.unsaved.clone())
        })
    }

    /// What could not be written stays, for the next try.
    pub fn end_write(&mut self, written: Result<usize, Refusal>) {
        self.writing = false;
        self.unsaved = self.unsaved.split_off(*written.as_ref().unwrap_or(&0));
        self.trouble = written.err();
        let reached = if self.trouble.is_some() { u64::MAX } else { self.stored_length() };
        for (_, waiter) in self.waiters.extract_if(.., |(length, _)| *length <= reached) {
            waiter.send(self.trouble.clone().map_or(Ok(()), Err)).ok();
        }
    }

    /// Resolves once all that has happened so far is on the disk, or cannot be put there.
    pub fn saved(&mut self) -> impl Future<Output = Result<(), Refusal>> + Send + use<> {
        let trouble = self.trouble.clone();
        let pending = (trouble.is_none() && !self.is_saved()).then(|| {
            let (waiter, pending) = oneshot::channel();
            self.waiters.push((self.length(), waiter));
            pending
        });
        async move {
            match pending {
                Some(pending) => pending.await.map_err(|_| actix::MailboxError::Closed)?,
                None => trouble.map_or(Ok(()), Err),
            }
        }
    }
}
