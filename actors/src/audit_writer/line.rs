//! One line of the log, as bytes.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xivmcp_messages::audit::{AuditEntry, AuditKind, AuditLine};

pub const VERSION: u32 = 1;
/// No trimmed entry comes near this, so a longer line is damage.
pub const MAX_BYTES: u64 = 64 * 1024;
/// What the first line has in place of a hash.
pub const GENESIS: &str = "0000000000000000000000000000000000000000000000000000000000000000";
/// How every line that the host writes begins.
pub const OPENING: &[u8] = br#"{"v":1,"seq":"#;
/// Leaves room to count on from any `seq` that is read.
const MAX_SEQ: u64 = 1 << 53;

/// Reads a line, given without its line end.
pub fn parse(bytes: &[u8]) -> serde_json::Result<AuditLine> {
    let line: AuditLine = serde_json::from_slice(bytes)?;
    check(line.v, line.seq).map(|()| line)
}

fn check(version: u32, seq: u64) -> serde_json::Result<()> {
    if version != VERSION {
        return Err(serde_json::Error::custom(format_args!("format version {version} is unknown")));
    }
    if seq > MAX_SEQ {
        return Err(serde_json::Error::custom("seq is out of range"));
    }
    Ok(())
}

pub fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// What has been removed to bound the disk use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemovedLines {
    /// Up to this `seq`, only evidence is left.
    pub thinned_through: u64,
    /// Up to this `seq`, nothing is left.
    pub dropped_through: u64,
}

/// What the first line of a later file says of the files before it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CarriedOver {
    /// The hash of the newest line of evidence.
    pub last_kept: String,
    pub removed: RemovedLines,
}

/// A line that is not yet written, and so has no `seq` or hash.
#[derive(Debug, Clone)]
pub struct NewLine {
    pub time: Timestamp,
    pub entry: AuditEntry,
    pub kind: LineKind,
}

/// What a line is to the chain and to retention.
#[derive(Debug, Clone)]
pub enum LineKind {
    /// It is removed first when the log grows too large.
    Routine,
    /// It outlasts the routine lines around it.
    Evidence,
    /// It begins a file.
    Header(CarriedOver),
    /// It repeats an open intent, so that a start need read only the newest file.
    StillRunning,
}

impl NewLine {
    /// Rounds the time to milliseconds, which keeps lines short.
    pub fn new(time: Timestamp, entry: AuditEntry, kind: LineKind) -> Self {
        let time = Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time);
        Self { time, entry, kind }
    }

    /// Evidence about the log itself.
    pub fn note(time: Timestamp, detail: impl Into<String>) -> Self {
        Self::new(time, AuditEntry::new(AuditKind::Note, detail), LineKind::Evidence)
    }
}

/// A line as it is written.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredLine<'a> {
    pub v: u32,
    pub seq: u64,
    pub time: Timestamp,
    pub prev: &'a str,
    #[serde(flatten)]
    pub entry: &'a AuditEntry,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prev_kept: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried: Option<&'a CarriedOver>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub running: bool,
}

/// The fields that tie a line to others. Reading only these is several times faster.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChainLinks<'a> {
    v: u32,
    pub seq: u64,
    #[serde(borrow)]
    pub prev: Cow<'a, str>,
    pub kind: AuditKind,
    pub call_id: Option<&'a str>,
    /// Set on evidence: the hash of the evidence before it.
    pub prev_kept: Option<&'a str>,
    pub carried: Option<CarriedOver>,
    #[serde(default)]
    pub running: bool,
}

impl<'a> ChainLinks<'a> {
    pub fn of(bytes: &'a [u8]) -> serde_json::Result<Self> {
        let text = str::from_utf8(bytes).map_err(serde_json::Error::custom)?;
        let links: Self = serde_json::from_str(text)?;
        check(links.v, links.seq).map(|()| links)
    }
}
