//! Writes batches of lines to the log, on the write-behind queue's blocking task.

use std::io;

use xivmcp_messages::actor::audit_writer::Durability;
use xivmcp_messages::{Refusal, refusal};

use super::line::NewLine;
use super::log::AuditLog;
use super::pending::{LineBatch, PendingLines};
use crate::storage;
use crate::storage::write_behind::{self, Waiter, WriteError, Writer};

/// A file can pass its size limit by this many lines before it is rotated.
const LINES_PER_WRITE: usize = 256;

pub struct LineWriter {
    log: AuditLog,
    is_failing: bool,
}

impl LineWriter {
    pub fn new(log: AuditLog) -> Self {
        Self { log, is_failing: false }
    }

    fn try_write(&mut self, batch: &mut LineBatch, waiters: &mut Vec<Waiter>) -> io::Result<()> {
        if batch.sync {
            // An intent must not go to a file that has since been deleted or made read-only.
            self.log.close();
        }
        // Also with no lines, since the log may have notes of its own to write.
        loop {
            let count = batch.lines.len().min(LINES_PER_WRITE);
            if self.log.append(&batch.lines[..count])? {
                self.log.warnings.redraw.request();
            }
            batch.lines.drain(..count);
            if batch.lines.is_empty() {
                break;
            }
        }
        if batch.sync {
            let satisfied = waiters.extract_if(.., |it| it.durability == Durability::Written);
            write_behind::answer(satisfied, &Ok(()));
            self.log.sync()?;
            self.log.close();
        }
        // The lines are stored either way, and an older end raises no alarm.
        if batch.keep_end
            && let Err(error) = self.log.keep_end()
        {
            tracing::debug!(%error, "the log's end was not noted");
        }
        Ok(())
    }
}

impl Writer for LineWriter {
    type Pending = PendingLines;

    fn write(
        &mut self,
        batch: &mut LineBatch,
        waiters: &mut Vec<Waiter>,
    ) -> Result<(), WriteError> {
        let outcome = self.try_write(batch, waiters);
        let was_failing = std::mem::replace(&mut self.is_failing, outcome.is_err());
        let Err(error) = outcome else { return Ok(()) };
        // Besides telling of the outage, this line gives each retry something to write.
        if !was_failing {
            let detail =
                format!("The log could not be written ({error}), so acting calls were refused.");
            batch.lines.push(NewLine::note(self.log.clock.now(), detail));
        }
        let refusal = unwritable(&error);
        let warning = format!("{refusal} The log is {}.", self.log.path().display());
        Err(WriteError { refusal, warning })
    }
}

fn unwritable(error: &io::Error) -> Refusal {
    let fix = storage::remedy(error);
    refusal!(
        "The audit log cannot be written: {error}. Acting calls are refused until it can. The player can {fix}; xivmcp then goes on by itself."
    )
}
