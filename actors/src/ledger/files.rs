//! Where the ledger is in the data folder. Everything here blocks.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::format::{self, Checkpoint, FormatError};
use crate::storage;

const FOLDER: &str = "ledger";
pub(super) const CHECKPOINT: &str = "ledger.json";
const MAX_CHECKPOINT_BYTES: u64 = 4096;
const NAME_DIGITS: usize = 12;
const SET_ASIDE: &str = ".damaged";

/// One file of lines. It is named after the number of its first line.
#[derive(Debug, Clone)]
pub(super) struct Segment {
    pub first: u64,
    pub path: PathBuf,
    pub bytes: u64,
}

impl Segment {
    pub fn new(data_dir: &Path, first: u64) -> Self {
        let path = folder(data_dir).join(format!("{first:0NAME_DIGITS$}.jsonl"));
        Self { first, path, bytes: 0 }
    }

    pub fn is_set_aside(&self) -> bool {
        self.path.to_string_lossy().ends_with(SET_ASIDE)
    }
}

pub(super) fn folder(data_dir: &Path) -> PathBuf {
    data_dir.join(FOLDER)
}

/// Oldest first. One that was set aside is still among them, for the lines that can be read.
pub(super) fn segments(data_dir: &Path) -> io::Result<Vec<Segment>> {
    let segment = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let name = name.to_str()?;
        let name = name.strip_suffix(SET_ASIDE).unwrap_or(name);
        let digits = name.strip_suffix(".jsonl").filter(|it| it.len() == NAME_DIGITS)?;
        // Windows does not keep the size in a folder's entry current.
        let file = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file)?;
        Some(Segment { first: digits.parse().ok()?, path: entry.path(), bytes: file.len() })
    };
    let folder = folder(data_dir);
    let entries = storage::if_there(fs::read_dir(&folder))
        .map_err(storage::naming(&folder))?
        .into_iter()
        .flatten();
    let mut segments: Vec<_> = entries.flatten().filter_map(segment).collect();
    segments.sort_by_key(|segment| segment.first);
    Ok(segments)
}

/// `None` if it is missing or damaged.
pub(super) fn read_checkpoint(data_dir: &Path) -> io::Result<Option<Checkpoint>> {
    let path = data_dir.join(CHECKPOINT);
    let bytes = match storage::if_there(storage::read_text(&path, MAX_CHECKPOINT_BYTES)) {
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => None,
        read => read.map_err(storage::naming(&path))?,
    };
    match format::decode(&bytes.unwrap_or_default()) {
        Ok(checkpoint) => Ok(Some(checkpoint)),
        Err(FormatError::Damaged) => Ok(None),
        Err(newer) => Err(io::Error::other(format!("{} {newer}. Update xivmcp", path.display()))),
    }
}

/// On return it is on the disk.
pub(super) fn write_checkpoint(data_dir: &Path, checkpoint: Checkpoint) -> io::Result<()> {
    storage::replace(&data_dir.join(CHECKPOINT), &format::encode(&checkpoint)?)
}
