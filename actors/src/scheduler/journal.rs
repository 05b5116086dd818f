//! The format of a job's journal: a version line, then one JSON line for each event.
//!
//! Each line carries a checksum over the checksum before it and its own entry, so an edited,
//! removed or reordered line shows. Nothing here touches the disk.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::limits::{JOB_LOG_LINES, JOURNAL_BYTES};

use super::event::{Event, JobSpec, JournalEntry};
use super::job::Job;
use super::view::Viewed;

/// Format 1 is format 2 without groups, options and the events that they bring.
const VERSION: u32 = 2;
const BEFORE_SUM: &[u8] = br#"{"sum":""#;
const BEFORE_ENTRY: &[u8] = br#"","entry":"#;
const AFTER_ENTRY: &[u8] = b"}\n";
/// From this length on, progress lines are stored only when the job ends, so they never fill it.
const DEFER_PROGRESS_BYTES: u64 = JOURNAL_BYTES as u64 / 16;
/// From this length on, the journal of a job with a loop is written anew as a snapshot.
const SHORTEN_BYTES: u64 = JOURNAL_BYTES as u64 / 4;

/// Why a journal gives no job.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum JournalError {
    #[error("line {0} is damaged")]
    Damaged(usize),
    #[error("it is in format {0}, and this xivmcp reads up to format {VERSION}")]
    OtherVersion(u32),
}

/// The first 64 bits of a SHA-256, in hex.
type Sum = [u8; 16];

/// Where a journal ends, which is all that it takes to go on with it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct JournalTail {
    pub length: u64,
    sum: Sum,
}

impl JournalTail {
    /// Writes the journal's next line to `bytes`.
    pub fn append(&mut self, entry: &JournalEntry, bytes: &mut Vec<u8>) -> serde_json::Result<()> {
        let json = serde_json::to_vec(entry)?;
        let before = bytes.len();
        if self.length == 0 {
            bytes.extend(format!("{{\"v\":{VERSION}}}\n").bytes());
        }
        self.sum = self.sum_with(&json);
        for part in [BEFORE_SUM, &self.sum, BEFORE_ENTRY, &json, AFTER_ENTRY] {
            bytes.extend_from_slice(part);
        }
        self.length += (bytes.len() - before) as u64;
        Ok(())
    }

    fn read(&mut self, line: &[u8]) -> Option<JournalEntry> {
        let (sum, rest) = line.strip_prefix(BEFORE_SUM)?.split_first_chunk()?;
        let json = rest.strip_prefix(BEFORE_ENTRY)?.strip_suffix(AFTER_ENTRY)?;
        if *sum != self.sum_with(json) {
            return None;
        }
        *self = Self { length: self.length + line.len() as u64, sum: *sum };
        serde_json::from_slice(json).ok()
    }

    fn sum_with(&self, json: &[u8]) -> Sum {
        let digest = Sha256::new().chain_update(self.sum).chain_update(json).finalize();
        let digits = hex::encode(&digest[..size_of::<Sum>() / 2]);
        std::array::from_fn(|index| digits.as_bytes()[index])
    }
}

/// Turns a job's events into the bytes that continue its journal.
#[derive(Default)]
pub(super) struct Journal {
    tail: JournalTail,
    /// The last bytes up to `tail`, which nobody has been given to write yet.
    new_bytes: Vec<u8>,
    /// Progress lines are not worth a write of their own, so they go with the next other event.
    progress_lines: VecDeque<JournalEntry>,
    /// Its length when it was last shortened, if it was since the host started.
    shortened_to: Option<u64>,
}

impl Journal {
    pub fn begin(spec: JobSpec, at: Timestamp) -> Self {
        let mut journal = Self::default();
        journal.append(&JournalEntry { at, event: Event::Created(spec) });
        journal
    }

    pub fn after(tail: JournalTail) -> Self {
        Self { tail, ..Self::default() }
    }

    pub fn length(&self) -> u64 {
        self.tail.length
    }

    /// Keeps a loop's journal bounded however many rounds it has. The new bytes replace the file.
    pub fn shorten_if_long(&mut self, job: &Job) {
        // Twice the last snapshot, so that a job with large results is not rewritten at each step.
        let long = SHORTEN_BYTES.max(2 * self.shortened_to.unwrap_or(0));
        if self.length() >= long && !job.has_ended() && job.tree.has_loop() {
            self.shorten(job);
        }
    }

    /// Begins anew with the job as it is now. The new bytes replace the file.
    pub fn shorten(&mut self, job: &Job) {
        let (spec, snapshot) = job.snapshot();
        *self = Self::begin(spec, job.created);
        self.append(&JournalEntry { at: job.updated, event: Event::Snapshot(snapshot.into()) });
        self.shortened_to = Some(self.length());
    }

    pub fn was_shortened(&self) -> bool {
        self.shortened_to.is_some()
    }

    pub fn add(&mut self, entry: JournalEntry, job_has_ended: bool) {
        if let Event::Progress(_) = entry.event {
            if self.progress_lines.len() == JOB_LOG_LINES {
                self.progress_lines.pop_front();
            }
            return self.progress_lines.push_back(entry);
        }
        if self.length() < DEFER_PROGRESS_BYTES || job_has_ended {
            std::mem::take(&mut self.progress_lines).iter().for_each(|line| self.append(line));
        }
        self.append(&entry);
    }

    /// The bytes that were added since the last call, if any, after their offset in the file.
    pub fn take_new_bytes(&mut self) -> Option<(u64, Vec<u8>)> {
        let bytes = std::mem::take(&mut self.new_bytes);
        (!bytes.is_empty()).then(|| (self.length() - bytes.len() as u64, bytes))
    }

    fn append(&mut self, entry: &JournalEntry) {
        if let Err(error) = self.tail.append(entry, &mut self.new_bytes) {
            tracing::error!(%error, "an event has no JSON form");
        }
    }
}

/// The job that a journal holds. A last line without its line end was torn, and is left out.
pub(super) fn replay(bytes: &[u8]) -> Result<(Job, JournalTail), JournalError> {
    #[derive(Deserialize)]
    struct Header {
        v: u32,
    }

    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let header = lines.next().unwrap_or_default();
    match serde_json::from_slice(header) {
        Ok(Header { v: 1..=VERSION }) => {}
        Ok(Header { v }) => return Err(JournalError::OtherVersion(v)),
        Err(_) => return Err(JournalError::Damaged(1)),
    }
    let mut tail = JournalTail { length: header.len() as u64, ..JournalTail::default() };
    // A journal is created whole, so its first entry is never torn.
    let mut job = match lines.next().and_then(|line| tail.read(line)) {
        Some(JournalEntry { at, event: Event::Created(spec) }) => Job::new(spec, at),
        _ => return Err(JournalError::Damaged(2)),
    };
    for (number, line) in (3..).zip(lines.filter(|line| line.ends_with(b"\n"))) {
        let applied = tail.read(line).and_then(|entry| job.apply(entry).ok());
        applied.ok_or(JournalError::Damaged(number))?;
    }
    Ok((job, tail))
}

/// The job that a journal holds, as the player would see it.
pub fn parse(bytes: &[u8]) -> Result<JobView, JournalError> {
    replay(bytes).map(|(job, _)| Viewed::stored(&job, &Controller::Player).whole())
}
