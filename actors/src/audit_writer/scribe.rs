//! Takes queued lines to the log in batches, and answers their senders.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use xivmcp_messages::actor::audit_writer::Durability;
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::{Refusal, refusal};

use super::line::Draft;
use super::log::Log;
use super::queue::{Batch, Queue, Waiter};
use super::trim;
use crate::clock::Clock;
use crate::warnings::Warnings;

const TOPIC: &str = "audit log";

/// How [`Scribe::drain`] left the log.
pub enum Left {
    AtRest,
    /// Some lines are not yet safe from a power cut, or not written at all.
    Unsynced,
}

pub struct Scribe {
    /// The actor takes this lock too, so it is never held across I/O.
    queue: Mutex<Queue>,
    /// For the one blocking task alone.
    desk: Mutex<Desk>,
    clock: Clock,
    warnings: Warnings,
}

struct Desk {
    log: Log,
    failing: bool,
}

impl Scribe {
    /// A disk that takes no more lines does not stop the start: the host can still read and refuse.
    pub fn start(log: Log, first: Vec<Draft>, clock: Clock, warnings: Warnings) -> Self {
        let mut queue = Queue::default();
        queue.extend(first);
        queue.push(clock.now(), None, Waiter::nobody(Durability::Synced));
        let scribe = Self {
            queue: Mutex::new(queue),
            desk: Mutex::new(Desk { log, failing: false }),
            clock,
            warnings,
        };
        scribe.drain();
        scribe
    }

    /// Returns whether the caller must now start [`drain`](Self::drain).
    pub fn accept(&self, entry: Option<AuditEntry>, waiter: Waiter) -> bool {
        let (time, entry) = (self.now(), entry.map(trim::entry));
        let mut queue = lock(&self.queue);
        queue.push(time, entry, waiter);
        !std::mem::replace(&mut queue.draining, true)
    }

    pub fn is_draining(&self) -> bool {
        lock(&self.queue).draining
    }

    /// Writes until the queue is empty or the disk fails. Blocks.
    pub fn drain(&self) -> Left {
        let mut desk = lock(&self.desk);
        while let Some(mut batch) = self.next_batch() {
            if let Err(error) = self.write(&mut desk.log, &mut batch) {
                self.fail(&mut desk, batch, &error);
                return Left::Unsynced;
            }
            if std::mem::take(&mut desk.failing) {
                self.warnings.clear(TOPIC);
            }
        }
        if desk.log.is_synced() { Left::AtRest } else { Left::Unsynced }
    }

    fn next_batch(&self) -> Option<Batch> {
        let now = self.now();
        let mut queue = lock(&self.queue);
        let batch = queue.take(now);
        queue.draining = batch.is_some();
        batch
    }

    /// On an error, `batch` holds what is not done.
    fn write(&self, log: &mut Log, batch: &mut Batch) -> io::Result<()> {
        let needs_sync = |waiter: &Waiter| waiter.durability == Durability::Synced;
        let syncs = batch.waiters.iter().any(needs_sync);
        if syncs {
            // An intent must not go to a file that has since been deleted or made read-only.
            log.close();
        }
        if log.append(&batch.drafts)? {
            self.warnings.redraw.request();
        }
        let written = batch.waiters.extract_if(.., |waiter| !needs_sync(waiter));
        written.for_each(|waiter| waiter.answer(Ok(())));
        batch.drafts.clear();
        if syncs {
            log.sync()?;
            batch.waiters.drain(..).for_each(|waiter| waiter.answer(Ok(())));
            log.close();
        }
        Ok(())
    }

    fn fail(&self, desk: &mut Desk, batch: Batch, error: &io::Error) {
        let refusal = unwritable(error);
        self.warnings.warn(TOPIC, format!("{refusal} The log is {}.", desk.log.path().display()));
        let now = self.now();
        let mut queue = lock(&self.queue);
        queue.put_back(batch, &refusal);
        // Besides telling of the outage, this line is what each later try has to write.
        if !std::mem::replace(&mut desk.failing, true) {
            let detail =
                format!("The log could not be written ({error}), so acting calls were refused.");
            queue.extend([Draft::note(now, detail)]);
        }
        queue.draining = false;
    }

    /// In whole milliseconds, which keeps lines short.
    fn now(&self) -> Timestamp {
        let now = self.clock.now();
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }
}

fn unwritable(error: &io::Error) -> Refusal {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let fix = match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "free some disk space",
        _ => "make xivmcp's data folder writable",
    };
    refusal!(
        "The audit log cannot be written: {error}. Acting calls are refused until it can. The player can {fix}; xivmcp then goes on by itself."
    )
}

/// A panic under either lock ends the actor, so nothing goes on with what it left.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
