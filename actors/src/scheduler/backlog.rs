//! What of a job's journal is not yet on the disk, and who waits for it. No I/O.

use std::collections::VecDeque;

use tokio::sync::oneshot;
use xivmcp_messages::limits::{JOB_LOG_LINES, JOURNAL_BYTES};
use xivmcp_messages::{Refusal, refuse};

use super::event::{Entry, Event};
use super::journal::Tail;

/// From here on a job runs no more steps.
pub(super) const FULL_BYTES: u64 = JOURNAL_BYTES as u64;
/// From here on progress lines are stored only when the job ends, so that they never fill it.
const TALKATIVE_BYTES: u64 = FULL_BYTES / 16;

#[derive(Default)]
pub(super) struct Backlog {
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

impl Backlog {
    pub fn after(tail: Tail) -> Self {
        Self { tail, ..Self::default() }
    }

    pub fn add(&mut self, entry: Entry, job_has_ended: bool) {
        if let Event::Said(_) = entry.event {
            if self.chatter.len() == JOB_LOG_LINES {
                self.chatter.pop_front();
            }
            return self.chatter.push_back(entry);
        }
        if self.length() < TALKATIVE_BYTES || job_has_ended {
            std::mem::take(&mut self.chatter).iter().for_each(|line| self.append(line));
        }
        self.append(&entry);
    }

    pub fn is_writing(&self) -> bool {
        self.writing
    }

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
