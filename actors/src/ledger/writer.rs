//! Takes the ledger's lines to the disk, through the write-behind queue, and bounds its size.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use xivmcp_messages::ledger::LedgerEntry;
use xivmcp_messages::refusal;

use super::files::{self, Segment};
use super::format::{self, Checkpoint, Line};
use crate::storage;
use crate::storage::write_behind::{Pending, Waiter, WriteError, Writer};
use crate::warnings::Warnings;

/// Further lines are dropped while the disk takes none, which leaves a gap in the numbers.
const MAX_WAITING_LINES: usize = 50_000;

#[derive(Debug, Clone, Copy)]
pub(super) struct Retention {
    /// A file that has reached this size is not added to.
    pub segment_bytes: u64,
    pub segments: usize,
    pub total_bytes: u64,
}

impl Retention {
    pub const DEFAULT: Self = Self { segment_bytes: 1 << 20, segments: 256, total_bytes: 64 << 20 };
}

#[derive(Default)]
pub(super) struct UnwrittenLines {
    being_written: Arc<Vec<Line>>,
    waiting: Vec<Line>,
}

impl UnwrittenLines {
    pub fn push(&mut self, line: Line) {
        if self.waiting.len() < MAX_WAITING_LINES {
            self.waiting.push(line);
        }
    }

    pub fn to_vec(&self) -> Vec<Line> {
        [self.being_written.as_slice(), &self.waiting].concat()
    }
}

impl Pending for UnwrittenLines {
    type Batch = Arc<Vec<Line>>;

    fn take(&mut self) -> Option<Self::Batch> {
        self.being_written = Arc::new(mem::take(&mut self.waiting));
        (!self.being_written.is_empty()).then(|| self.being_written.clone())
    }

    fn put_back(&mut self, batch: Self::Batch) {
        self.being_written = Arc::default();
        self.waiting.splice(..0, Arc::unwrap_or_clone(batch));
        self.waiting.truncate(MAX_WAITING_LINES);
    }
}

pub(super) struct LedgerFiles {
    pub data_dir: PathBuf,
    pub retention: Retention,
    /// The number of the oldest line that is kept.
    pub first: u64,
    /// The file to add to, as it was left.
    pub newest: Option<Segment>,
    pub warnings: Warnings,
}

impl Writer for LedgerFiles {
    type Pending = UnwrittenLines;

    fn write(&mut self, lines: &mut Arc<Vec<Line>>, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        self.append(lines).map_err(|error| {
            let refusal = refusal!(
                "The ledger cannot be stored: {error}. xivmcp keeps trying. The player can {}.",
                storage::remedy(&error)
            );
            WriteError { warning: refusal.to_string(), refusal }
        })
    }
}

impl LedgerFiles {
    /// On return the lines are with the operating system, and those that need it are on the disk.
    pub fn append(&mut self, lines: &[Line]) -> io::Result<()> {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return Ok(()) };
        let bytes = lines.iter().map(format::encode).collect::<Result<Vec<_>, _>>()?.concat();
        let (mut segment, mut file) = match self.reopen()? {
            Some(open) => open,
            None => self.create(first.seq)?,
        };
        let is_new = segment.bytes == 0;
        file.write_all(&bytes)?;
        segment.bytes += bytes.len() as u64;
        let is_full = segment.bytes >= self.retention.segment_bytes;
        if is_new || is_full || lines.iter().any(|line| needs_checkpoint(&line.entry)) {
            file.sync_data()?;
            let expired = if is_new { self.expire()? } else { Vec::new() };
            let checkpoint = Checkpoint { first: self.first, last: last.seq };
            files::write_checkpoint(&self.data_dir, checkpoint)?;
            for Segment { path, .. } in expired {
                if let Err(error) = storage::remove(&path) {
                    tracing::warn!(path = %path.display(), %error, "an old ledger file stays");
                }
            }
        }
        self.newest = Some(segment);
        Ok(())
    }

    /// `None` if the newest file is full, or is not as it was left, as after a failed write.
    fn reopen(&self) -> io::Result<Option<(Segment, File)>> {
        let has_room = |segment: &Segment| segment.bytes < self.retention.segment_bytes;
        let Some(segment) = self.newest.clone().filter(has_room) else { return Ok(None) };
        let open = || OpenOptions::new().read(true).append(true).open(&segment.path);
        let file = storage::if_there(storage::patiently(open))?;
        let bytes = file.as_ref().map(File::metadata).transpose()?.map_or(0, |it| it.len());
        if bytes < segment.bytes {
            let warning = format!(
                "While xivmcp ran, another program cut or deleted {}, so the report lacks what that held. Restore a backup, or from the next start daily caps count as reached for up to 24 hours.",
                segment.path.display()
            );
            self.warnings.warn("ledger changed", warning);
        }
        Ok(file.filter(|_| bytes == segment.bytes).map(|file| (segment, file)))
    }

    /// A file of that name can only hold an earlier try at the same lines.
    fn create(&self, first: u64) -> io::Result<(Segment, File)> {
        let folder = files::folder(&self.data_dir);
        storage::create_folder(&folder)?;
        let segment = Segment::new(&self.data_dir, first);
        let mut options = storage::private_options();
        options.write(true).create(true).truncate(true);
        let file = storage::patiently(|| options.open(&segment.path))?;
        storage::sync_parent(&segment.path)?;
        Ok((segment, file))
    }

    /// Gives up the oldest files that do not fit, and returns them.
    fn expire(&mut self) -> io::Result<Vec<Segment>> {
        let mut segments = files::segments(&self.data_dir)?;
        let mut bytes: u64 = segments.iter().map(|segment| segment.bytes).sum();
        let mut expired = Vec::new();
        let Retention { segments: max_segments, total_bytes: max_bytes, .. } = self.retention;
        while segments.len() > 1 && (segments.len() > max_segments || bytes > max_bytes) {
            let oldest = segments.remove(0);
            bytes -= oldest.bytes;
            self.first = self.first.max(segments[0].first);
            expired.push(oldest);
        }
        Ok(expired)
    }
}

/// What the daily caps rest on, and the last line before a stop.
fn needs_checkpoint(entry: &LedgerEntry) -> bool {
    match entry {
        LedgerEntry::Change(change) => change.counts_towards_cap().is_some(),
        LedgerEntry::NotWatching => true,
        LedgerEntry::Watching { .. } | LedgerEntry::ClaimedByPlayer(_) => false,
    }
}
