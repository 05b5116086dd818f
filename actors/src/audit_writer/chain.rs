//! The hash chain, and all else that the next line depends on. No I/O.
//!
//! Every line holds the hash of the line before. Evidence also holds the hash of the evidence
//! before, so it still forms a chain once the routine lines between are gone.

use std::collections::BTreeMap;

use jiff::Timestamp;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::ids::CallId;
use xivmcp_messages::text::grouped;

use super::line::{self, Carried, Draft, GENESIS, Links, Removed, Role, Written};

/// The newest line.
#[derive(Debug, Clone)]
pub struct Tip {
    pub seq: u64,
    pub hash: String,
    last_kept: String,
}

impl Default for Tip {
    fn default() -> Self {
        Self { seq: 0, hash: GENESIS.to_owned(), last_kept: GENESIS.to_owned() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Chain {
    pub tip: Tip,
    pub removed: Removed,
    /// The intents that no `call` line has ended.
    pub open: BTreeMap<CallId, AuditEntry>,
}

impl Chain {
    /// The bytes that append `drafts`, and the tip to [`commit`](Self::commit) once they are written.
    pub fn encode(&self, drafts: &[Draft]) -> serde_json::Result<(Vec<u8>, Tip)> {
        let mut tip = self.tip.clone();
        let mut bytes = Vec::with_capacity(drafts.len() * 512);
        for Draft { time, entry, role } in drafts {
            let is_evidence = matches!(role, Role::Evidence);
            let start = bytes.len();
            let written = Written {
                v: line::VERSION,
                seq: tip.seq + 1,
                time: *time,
                prev: &tip.hash,
                entry,
                prev_kept: is_evidence.then_some(&tip.last_kept),
                carried: if let Role::Heading(carried) = role { Some(carried) } else { None },
                running: matches!(role, Role::StillRunning),
            };
            serde_json::to_writer(&mut bytes, &written)?;
            tip.advance(tip.seq + 1, &bytes[start..], is_evidence);
            bytes.push(b'\n');
        }
        Ok((bytes, tip))
    }

    pub fn commit(&mut self, drafts: &[Draft], tip: Tip) {
        self.tip = tip;
        for Draft { entry, role, .. } in drafts {
            match (role, entry.kind, &entry.call_id) {
                (Role::Heading(carried), ..) => self.removed = carried.removed,
                (_, AuditKind::Intent, Some(call)) => {
                    self.open.insert(call.clone(), entry.clone());
                }
                (_, AuditKind::Call, Some(call)) => {
                    self.open.remove(call);
                }
                _ => {}
            }
        }
    }

    /// Takes in a line that was read back, whether or not it follows the tip.
    pub fn replay(&mut self, links: &Links, bytes: &[u8]) {
        if let Some(carried) = &links.carried {
            self.tip.last_kept.clone_from(&carried.last_kept);
            self.removed = carried.removed;
        }
        self.tip.advance(links.seq, bytes, links.prev_kept.is_some());
        let Some(call) = links.call_id else { return };
        if links.kind == AuditKind::Call {
            self.open.remove(&call.into());
        } else if (links.kind == AuditKind::Intent || links.running)
            && let Ok(line) = line::parse(bytes)
        {
            self.open.insert(call.into(), line.entry);
        }
    }

    /// The lines that begin a later file, and make it complete by itself.
    pub fn heading(&self, time: Timestamp, removed: Removed) -> Vec<Draft> {
        let mut detail = "The log goes on in a new file.".to_owned();
        if removed.thinned_through > 0 {
            let through = grouped(removed.thinned_through);
            detail += &format!(" To bound its size, routine lines up to {through} were removed.");
        }
        if removed.dropped_through > 0 {
            detail += &format!(" So were all lines up to {}.", grouped(removed.dropped_through));
        }
        let carried = Carried { last_kept: self.tip.last_kept.clone(), removed };
        let first = Draft { role: Role::Heading(carried), ..Draft::note(time, detail) };
        let running = self.open.values().map(|intent| Draft {
            time,
            entry: AuditEntry {
                kind: AuditKind::Note,
                detail: Some("This call had not ended when the file began.".to_owned()),
                ..intent.clone()
            },
            role: Role::StillRunning,
        });
        std::iter::once(first).chain(running).collect()
    }

    /// A `call` line for each intent that an earlier run left open.
    pub fn unknown_ends(&self, time: Timestamp) -> impl Iterator<Item = Draft> {
        const WHY: &str = "The host stopped during this call, so it may or may not have acted.";
        self.open.values().map(move |intent| Draft {
            time,
            entry: AuditEntry {
                kind: AuditKind::Call,
                outcome: Some("unknown".to_owned()),
                observed: Some(false),
                detail: Some(WHY.to_owned()),
                ..intent.clone()
            },
            role: Role::Evidence,
        })
    }
}

impl Tip {
    fn advance(&mut self, seq: u64, bytes: &[u8], is_evidence: bool) {
        self.seq = seq;
        self.hash = line::hash(bytes);
        if is_evidence {
            self.last_kept.clone_from(&self.hash);
        }
    }
}
