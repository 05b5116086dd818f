//! Bounds the disk use without letting a flood push evidence out.
//!
//! When the archives outgrow their limit, the oldest is thinned: its evidence moves, byte for
//! byte, to the kept files, which have a limit of their own. Only newer evidence pushes it out.

use std::io;
use std::path::Path;

use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::capability::Mode;

use super::files::{self, Archive};
use super::line::{ChainLinks, RemovedLines};
use crate::storage;

/// How large the files of the log may grow.
#[derive(Debug, Clone, Copy)]
pub struct SizeLimits {
    /// The live file is rotated at this size.
    pub file_bytes: u64,
    /// For the archives that have all their lines: over a million ordinary ones.
    pub whole_bytes: u64,
    /// For the archives that have only evidence.
    pub kept_bytes: u64,
}

impl Default for SizeLimits {
    fn default() -> Self {
        Self { file_bytes: 8 << 20, whole_bytes: 448 << 20, kept_bytes: 64 << 20 }
    }
}

/// Whether a line outlasts the routine ones. Nothing that can be repeated at will, without the
/// player's permission, may count. `acted` is set for the end of a call that had an intent.
pub fn is_evidence(entry: &AuditEntry, acted: bool) -> bool {
    use AuditKind as K;
    let refused = entry.was_refused();
    let changed_the_game = entry.effects.iter().flatten().any(|seen| seen.explained_by.is_none());
    entry.flagged == Some(true)
        || match entry.kind {
            K::Call => changed_the_game || (acted && entry.plugin.is_some() && !refused),
            K::Intent | K::Registration | K::Job => false,
            // A plugin can bring about any number of denials and timeouts.
            K::Answer => {
                !entry.was_decided(Mode::Deny) && !entry.was_decided(AuditDecision::Timeout)
            }
            K::Flag | K::Consent | K::Setting | K::Spending => true,
            K::Hold | K::Limit | K::Suspension | K::Lift | K::Restart | K::Note => true,
        }
}

/// What one rotation removes.
pub struct RemovalPlan {
    thin: Vec<Archive>,
    drop: Vec<Archive>,
    /// All that is gone once it is carried out.
    pub removed: RemovedLines,
}

impl RemovalPlan {
    pub fn new(archives: &[Archive], limits: SizeLimits, earlier: RemovedLines) -> Self {
        let (kept, whole): (Vec<_>, Vec<_>) = archives.iter().partition(|archive| archive.kept);
        let (thin, thinned_through) = excess(&whole, limits.whole_bytes);
        let (drop, dropped_through) = excess(&kept, limits.kept_bytes);
        let removed = RemovedLines {
            thinned_through: thinned_through.max(earlier.thinned_through),
            dropped_through: dropped_through.max(earlier.dropped_through),
        };
        Self { thin, drop, removed }
    }

    /// Safe to cut short at any point, and to repeat.
    pub fn carry_out(&self, folder: &Path, limits: SizeLimits) -> io::Result<()> {
        for archive in &self.drop {
            storage::remove(&archive.path(folder))?;
        }
        for archive in &self.thin {
            keep_evidence(folder, archive, limits)?;
            storage::remove(&archive.path(folder))?;
        }
        Ok(())
    }
}

/// The oldest archives that must go for the rest to fit, never the newest; and their last `seq`.
fn excess(archives: &[Archive], limit: u64) -> (Vec<Archive>, u64) {
    let mut total: u64 = archives.iter().map(|archive| archive.bytes).sum();
    let mut excess = Vec::new();
    let mut through = 0;
    for [archive, next] in archives.array_windows() {
        if total <= limit {
            break;
        }
        total -= archive.bytes;
        excess.push(*archive);
        through = next.first.saturating_sub(1);
    }
    (excess, through)
}

fn keep_evidence(folder: &Path, archive: &Archive, limits: SizeLimits) -> io::Result<()> {
    let newest = files::archives(folder)?.into_iter().rfind(|archive| archive.kept);
    let already_kept = match newest {
        Some(newest) => newest.open(folder)?.last_seq()?.unwrap_or(0),
        None => 0,
    };
    let marker = memchr::memmem::Finder::new(br#""prevKept":"#);
    let mut evidence = Vec::new();
    let mut first = None;
    let file = archive.open(folder)?;
    let mut lines = file.lines(0)?;
    while let Some(line) = lines.next()? {
        if marker.find(line.bytes).is_some()
            && let Ok(links) = ChainLinks::of(line.bytes)
            && links.prev_kept.is_some()
            && links.seq > already_kept
        {
            first.get_or_insert(links.seq);
            evidence.extend_from_slice(line.bytes);
            evidence.push(b'\n');
        }
    }
    let Some(first) = first else { return Ok(()) };
    match newest.filter(|newest| newest.bytes + evidence.len() as u64 <= limits.file_bytes) {
        Some(newest) => {
            let mut bytes = storage::read(&newest.path(folder), limits.file_bytes)?;
            bytes.append(&mut evidence);
            storage::replace(&newest.path(folder), &bytes)
        }
        None => storage::replace(&Archive { kept: true, first, bytes: 0 }.path(folder), &evidence),
    }
}
