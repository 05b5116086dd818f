//! What the ledger's files hold. Nothing here touches the disk.
//!
//! A line and the checkpoint are each one JSON object that ends in a checksum of the bytes before it.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xivmcp_messages::ledger::LedgerEntry;

use crate::storage::BYTE_ORDER_MARK;

const VERSION: u32 = 1;
const ENDING_BYTES: usize = r#","sum":"01234567"}"#.len();

/// Lines are numbered from 1 without a gap, so a lost one shows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub seq: u64,
    pub time: Timestamp,
    pub entry: LedgerEntry,
}

/// Which lines must be there. It is kept outside the ledger's folder, so a lost end shows too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    /// The lines before it were deleted to bound the ledger's size.
    pub first: u64,
    /// The lines up to it are on the disk. More may follow.
    pub last: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FormatError {
    #[error("is damaged")]
    Damaged,
    #[error("is in format {0}, and this xivmcp reads format {VERSION}")]
    OtherVersion(u32),
}

impl Line {
    pub fn parse(bytes: &[u8]) -> Result<Self, FormatError> {
        decode(bytes)
    }
}

/// With its line end.
pub(super) fn encode(content: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        v: u32,
        #[serde(flatten)]
        content: T,
    }

    let mut bytes = serde_json::to_vec(&Versioned { v: VERSION, content })?;
    let _closing_brace = bytes.pop();
    bytes.extend(ending(&bytes).bytes().chain([b'\n']));
    Ok(bytes)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, FormatError> {
    #[derive(Deserialize)]
    struct Version {
        v: u32,
    }

    let json = trimmed(bytes);
    let (start, end) = json.split_at(json.len().saturating_sub(ENDING_BYTES));
    if end != ending(start).as_bytes() {
        return Err(FormatError::Damaged);
    }
    match serde_json::from_slice(json) {
        Ok(Version { v: VERSION }) => serde_json::from_slice(json).or(Err(FormatError::Damaged)),
        Ok(Version { v }) => Err(FormatError::OtherVersion(v)),
        Err(_) => Err(FormatError::Damaged),
    }
}

/// Without the line end, and what an editor may have added.
pub(super) fn trimmed(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii()
}

fn ending(start: &[u8]) -> String {
    format!(r#","sum":"{}"}}"#, hex::encode(&Sha256::digest(start)[..4]))
}
