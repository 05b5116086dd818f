//! The lines that are not yet written. Bounded; no I/O.

use std::collections::HashSet;
use std::mem;

use xivmcp_messages::Refusal;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::ids::CallId;
use xivmcp_messages::refuse;
use xivmcp_messages::text::grouped;

use super::line::{LineKind, NewLine};
use super::retention::is_evidence;
use crate::clock::Clock;
use crate::storage::write_behind::Pending;

/// Routine lines may fill this much, which leaves the rest to evidence.
pub const ROUTINE_LINES: usize = 8192;
pub const ALL_LINES: usize = 2 * ROUTINE_LINES;

#[derive(Default)]
pub struct LineBatch {
    pub lines: Vec<NewLine>,
    /// Whether the log is to be synced after these lines.
    pub sync: bool,
    /// Whether its end is then to be noted beside it.
    pub keep_end: bool,
}

pub struct PendingLines {
    next: LineBatch,
    /// The length of the batch that is being written. It counts towards the bounds.
    being_written: usize,
    /// The calls whose intent was accepted and whose end was not yet.
    acting: HashSet<CallId>,
    /// How many lines found no room since a line last said so.
    lost: u64,
    clock: Clock,
}

impl PendingLines {
    pub fn new(lines: Vec<NewLine>, clock: Clock) -> Self {
        let next = LineBatch { lines, sync: true, keep_end: true };
        Self { next, being_written: 0, acting: HashSet::new(), lost: 0, clock }
    }

    pub fn push(&mut self, entry: AuditEntry) -> Result<(), Refusal> {
        let call = entry.call_id.as_ref();
        let acted = entry.kind == AuditKind::Call && call.is_some_and(|id| self.acting.remove(id));
        let is_evidence = is_evidence(&entry, acted);
        let limit = if is_evidence || acted { ALL_LINES } else { ROUTINE_LINES };
        let unwritten = self.being_written + self.next.lines.len();
        if unwritten >= limit {
            // A refused intent is no loss: its call does not run.
            self.lost += u64::from(entry.kind != AuditKind::Intent);
            refuse!(
                "The audit log is {} lines behind, because its disk is full or slow. Free some space, or try again in a moment.",
                grouped(unwritten as u64)
            );
        }
        if entry.kind == AuditKind::Intent {
            self.acting.extend(call.cloned());
        }
        let kind = if is_evidence { LineKind::Evidence } else { LineKind::Routine };
        self.next.lines.push(NewLine::new(self.clock.now(), entry, kind));
        Ok(())
    }

    pub fn request_sync(&mut self) {
        self.next.sync = true;
    }

    pub fn request_kept_end(&mut self) {
        self.request_sync();
        self.next.keep_end = true;
    }
}

impl Pending for PendingLines {
    type Batch = LineBatch;

    fn take(&mut self) -> Option<LineBatch> {
        if self.lost > 0 && self.next.lines.len() < ROUTINE_LINES / 2 {
            let lost = grouped(mem::take(&mut self.lost));
            let detail = format!("{lost} lines were lost, because the disk was full or too slow.");
            self.next.lines.push(NewLine::note(self.clock.now(), detail));
            self.request_sync();
        }
        self.being_written = self.next.lines.len();
        (self.being_written > 0 || self.next.sync).then(|| mem::take(&mut self.next))
    }

    /// Intents are dropped, since their calls are refused. Every other line is written later.
    fn put_back(&mut self, batch: LineBatch) {
        self.being_written = 0;
        self.next.sync |= batch.sync;
        self.next.keep_end |= batch.keep_end;
        self.next.lines.splice(..0, batch.lines);
        let intents = self.next.lines.extract_if(.., |line| line.entry.kind == AuditKind::Intent);
        for call in intents.filter_map(|intent| intent.entry.call_id) {
            self.acting.remove(&call);
        }
    }
}
