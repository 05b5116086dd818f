//! The lines that are not yet written, and who waits for them. Bounded; no I/O.

use std::collections::{HashSet, VecDeque};

use jiff::Timestamp;
use tokio::sync::oneshot;
use xivmcp_messages::actor::audit_writer::Durability;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::ids::CallId;
use xivmcp_messages::text::grouped;
use xivmcp_messages::{Refusal, refusal};

use super::line::{Draft, Role};
use super::retention::is_evidence;

/// Routine lines may fill this much, which leaves the rest to evidence.
pub const ROUTINE_LINES: usize = 8192;
pub const ALL_LINES: usize = 2 * ROUTINE_LINES;
const BATCH_LINES: usize = 256;

pub struct Waiter {
    pub durability: Durability,
    pub reply: Option<oneshot::Sender<Result<(), Refusal>>>,
}

impl Waiter {
    pub fn nobody(durability: Durability) -> Self {
        Self { durability, reply: None }
    }

    pub fn answer(self, outcome: Result<(), Refusal>) {
        if let Some(reply) = self.reply {
            // A sender that has stopped waiting needs no answer.
            drop(reply.send(outcome));
        }
    }
}

#[derive(Default)]
pub struct Batch {
    pub drafts: Vec<Draft>,
    pub waiters: Vec<Waiter>,
}

#[derive(Default)]
pub struct Queue {
    drafts: VecDeque<Draft>,
    /// Each with the number of lines, counted like `taken`, that must be written before its answer.
    waiters: VecDeque<(usize, Waiter)>,
    /// How many lines have left the front.
    taken: usize,
    /// The calls whose intent was accepted and whose end was not yet.
    acting: HashSet<CallId>,
    /// How many lines found no room since a line last said so.
    lost: u64,
    /// The blocking task is at work, and will look here again before it ends.
    pub draining: bool,
}

impl Queue {
    pub fn push(&mut self, time: Timestamp, entry: Option<AuditEntry>, waiter: Waiter) {
        if let Some(entry) = entry
            && let Err(refusal) = self.push_line(time, entry)
        {
            return waiter.answer(Err(refusal));
        }
        if waiter.reply.is_some() || waiter.durability == Durability::Synced {
            self.waiters.push_back((self.taken + self.drafts.len(), waiter));
        }
    }

    fn push_line(&mut self, time: Timestamp, entry: AuditEntry) -> Result<(), Refusal> {
        let call = entry.call_id.as_ref();
        let acted = entry.kind == AuditKind::Call && call.is_some_and(|id| self.acting.remove(id));
        let is_evidence = is_evidence(&entry, acted);
        if self.drafts.len() >= if is_evidence || acted { ALL_LINES } else { ROUTINE_LINES } {
            // A refused intent is no loss: its call does not run.
            self.lost += u64::from(entry.kind != AuditKind::Intent);
            return Err(refusal!(
                "The audit log is {} lines behind, because its disk is full or slow. Free some space, or try again in a moment.",
                grouped(self.drafts.len() as u64)
            ));
        }
        if entry.kind == AuditKind::Intent {
            self.acting.extend(call.cloned());
        }
        let role = if is_evidence { Role::Evidence } else { Role::Routine };
        self.drafts.push_back(Draft { time, entry, role });
        Ok(())
    }

    /// Queues the writer's own lines, of which there are few, past any bound.
    pub fn extend(&mut self, drafts: impl IntoIterator<Item = Draft>) {
        self.drafts.extend(drafts);
    }

    /// The oldest lines, and those who wait for no later ones.
    pub fn take(&mut self, now: Timestamp) -> Option<Batch> {
        if self.lost > 0 && self.drafts.len() < ROUTINE_LINES / 2 {
            let lost = grouped(std::mem::take(&mut self.lost));
            let detail = format!("{lost} lines were lost, because the disk was full or too slow.");
            self.drafts.push_back(Draft::note(now, detail));
        }
        let drafts: Vec<_> = self.drafts.drain(..self.drafts.len().min(BATCH_LINES)).collect();
        self.taken += drafts.len();
        let due = self.waiters.partition_point(|(after, _)| *after <= self.taken);
        let waiters: Vec<_> = self.waiters.drain(..due).map(|(_, waiter)| waiter).collect();
        (!drafts.is_empty() || !waiters.is_empty()).then_some(Batch { drafts, waiters })
    }

    /// Takes back a batch that could not be written, and refuses everyone who waits.
    ///
    /// Intents go, since their calls will not run. Every other line is written later.
    pub fn put_back(&mut self, batch: Batch, refusal: &Refusal) {
        batch.drafts.into_iter().rev().for_each(|draft| self.drafts.push_front(draft));
        self.drafts.retain(|Draft { entry, .. }| {
            let is_intent = entry.kind == AuditKind::Intent;
            if is_intent && let Some(call) = &entry.call_id {
                self.acting.remove(call);
            }
            !is_intent
        });
        let later = self.waiters.drain(..).map(|(_, waiter)| waiter);
        for waiter in batch.waiters.into_iter().chain(later) {
            waiter.answer(Err(refusal.clone()));
        }
    }
}
