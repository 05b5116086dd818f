//! The hash chain, and all else that the next line depends on. No I/O.
//!
//! Every line holds the hash of the line before. Evidence also holds the hash of the evidence
//! before, so it still forms a chain once the routine lines between are gone.

use std::collections::BTreeMap;

use jiff::Timestamp;
use xivmcp_messages::audit::{AuditEntry, AuditKind, AuditOutcome};
use xivmcp_messages::ids::CallId;
use xivmcp_messages::text::grouped;

use super::line::{
    self, CarriedOver, ChainLinks, GENESIS, LineKind, NewLine, RemovedLines, StoredLine,
};

/// The newest line, and the hash of the newest evidence.
#[derive(Debug, Clone)]
pub struct ChainHead {
    pub seq: u64,
    pub hash: String,
    last_kept: String,
}

impl Default for ChainHead {
    fn default() -> Self {
        Self { seq: 0, hash: GENESIS.to_owned(), last_kept: GENESIS.to_owned() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Chain {
    pub head: ChainHead,
    pub removed: RemovedLines,
    /// The intents that no `call` line has ended.
    pub open_intents: BTreeMap<CallId, AuditEntry>,
}

impl Chain {
    /// The bytes that append `lines`, and the head to [`commit`](Self::commit) once they are written.
    pub fn encode(&self, lines: &[NewLine]) -> serde_json::Result<(Vec<u8>, ChainHead)> {
        let mut head = self.head.clone();
        let mut bytes = Vec::with_capacity(lines.len() * 512);
        for NewLine { time, entry, kind } in lines {
            let is_evidence = matches!(kind, LineKind::Evidence);
            let start = bytes.len();
            let stored = StoredLine {
                v: line::VERSION,
                seq: head.seq + 1,
                time: *time,
                prev: &head.hash,
                entry,
                prev_kept: is_evidence.then_some(&head.last_kept),
                carried: if let LineKind::Header(carried) = kind { Some(carried) } else { None },
                running: matches!(kind, LineKind::StillRunning),
            };
            serde_json::to_writer(&mut bytes, &stored)?;
            head.advance(head.seq + 1, &bytes[start..], is_evidence);
            bytes.push(b'\n');
        }
        Ok((bytes, head))
    }

    pub fn commit(&mut self, lines: &[NewLine], head: ChainHead) {
        self.head = head;
        for NewLine { entry, kind, .. } in lines {
            match (kind, entry.kind, &entry.call_id) {
                (LineKind::Header(carried), ..) => self.removed = carried.removed,
                (_, AuditKind::Intent, Some(call)) => {
                    self.open_intents.insert(call.clone(), entry.clone());
                }
                (_, AuditKind::Call, Some(call)) => {
                    self.open_intents.remove(call);
                }
                _ => {}
            }
        }
    }

    /// Takes in a line that was read back, whether or not it follows the head.
    pub fn replay(&mut self, links: &ChainLinks, bytes: &[u8]) {
        if let Some(carried) = &links.carried {
            self.head.last_kept.clone_from(&carried.last_kept);
            self.removed = carried.removed;
        }
        self.head.advance(links.seq, bytes, links.prev_kept.is_some());
        let Some(call) = links.call_id else { return };
        if links.kind == AuditKind::Call {
            self.open_intents.remove(&call.into());
        } else if (links.kind == AuditKind::Intent || links.running)
            && let Ok(line) = line::parse(bytes)
        {
            self.open_intents.insert(call.into(), line.entry);
        }
    }

    /// The lines that begin a later file, and make it complete by itself.
    pub fn header(&self, time: Timestamp, removed: RemovedLines) -> Vec<NewLine> {
        let mut detail = "The log goes on in a new file.".to_owned();
        if removed.thinned_through > 0 {
            let through = grouped(removed.thinned_through);
            detail += &format!(" To bound its size, routine lines up to {through} were removed.");
        }
        if removed.dropped_through > 0 {
            detail += &format!(" So were all lines up to {}.", grouped(removed.dropped_through));
        }
        let carried = CarriedOver { last_kept: self.head.last_kept.clone(), removed };
        let first = NewLine { kind: LineKind::Header(carried), ..NewLine::note(time, detail) };
        let running = self.open_intents.values().map(|intent| NewLine {
            time,
            entry: AuditEntry {
                kind: AuditKind::Note,
                detail: Some("This call had not ended when the file began.".to_owned()),
                ..intent.clone()
            },
            kind: LineKind::StillRunning,
        });
        std::iter::once(first).chain(running).collect()
    }

    /// A `call` line for each intent that an earlier run left open.
    pub fn unknown_ends(&self, time: Timestamp) -> impl Iterator<Item = NewLine> {
        const WHY: &str = "The host stopped during this call, so it may or may not have acted.";
        self.open_intents.values().map(move |intent| NewLine {
            time,
            entry: AuditEntry {
                kind: AuditKind::Call,
                outcome: Some(AuditOutcome::Unknown.to_string()),
                observed: Some(false),
                detail: Some(WHY.to_owned()),
                ..intent.clone()
            },
            kind: LineKind::Evidence,
        })
    }
}

impl ChainHead {
    fn advance(&mut self, seq: u64, bytes: &[u8], is_evidence: bool) {
        self.seq = seq;
        self.hash = line::hash(bytes);
        if is_evidence {
            self.last_kept.clone_from(&self.hash);
        }
    }
}
