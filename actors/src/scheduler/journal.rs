//! The format of a job's journal: a version line, then one JSON line for each event.
//!
//! Each line carries a checksum over the checksum before it and its own entry, so an edited,
//! removed or reordered line shows. Nothing here touches the disk.

use serde::Deserialize;
use sha2::{Digest, Sha256};
use xivmcp_messages::job::{Controller, JobView};

use super::event::{Entry, Event};
use super::job::Job;
use super::view;

const VERSION: u32 = 1;
const BEFORE_SUM: &[u8] = br#"{"sum":""#;
const BEFORE_ENTRY: &[u8] = br#"","entry":"#;
const AFTER_ENTRY: &[u8] = b"}\n";

/// Why a journal gives no job.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("line {0} is damaged")]
    Damaged(usize),
    #[error("it is in format {0}, and this xivmcp reads format {VERSION}")]
    OtherVersion(u32),
}

/// The first 64 bits of a SHA-256, in hex.
type Sum = [u8; 16];

/// Where a journal ends, which is all that it takes to go on with it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Tail {
    pub length: u64,
    sum: Sum,
}

impl Tail {
    /// Writes the journal's next line to `bytes`.
    pub fn append(&mut self, entry: &Entry, bytes: &mut Vec<u8>) -> serde_json::Result<()> {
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

    fn read(&mut self, line: &[u8]) -> Option<Entry> {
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

/// The job that a journal holds. A last line without its line end was torn, and is left out.
pub(super) fn replay(bytes: &[u8]) -> Result<(Job, Tail), Unreadable> {
    #[derive(Deserialize)]
    struct Header {
        v: u32,
    }

    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let header = lines.next().unwrap_or_default();
    match serde_json::from_slice(header) {
        Ok(Header { v: VERSION }) => {}
        Ok(Header { v }) => return Err(Unreadable::OtherVersion(v)),
        Err(_) => return Err(Unreadable::Damaged(1)),
    }
    let mut tail = Tail { length: header.len() as u64, ..Tail::default() };
    // A journal is created whole, so its first entry is never torn.
    let mut job = match lines.next().and_then(|line| tail.read(line)) {
        Some(Entry { at, event: Event::Created(charter) }) => Job::new(charter, at),
        _ => return Err(Unreadable::Damaged(2)),
    };
    for (number, line) in (3..).zip(lines.filter(|line| line.ends_with(b"\n"))) {
        let applied = tail.read(line).and_then(|entry| job.apply(entry).ok());
        applied.ok_or(Unreadable::Damaged(number))?;
    }
    Ok((job, tail))
}

/// The job that a journal holds, as the player would see it.
pub fn parse(bytes: &[u8]) -> Result<JobView, Unreadable> {
    replay(bytes).map(|(job, _)| view::whole(&job, None, &Controller::Player))
}
