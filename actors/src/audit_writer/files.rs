//! The files of the log, and reading them while the host writes.
//!
//! Oldest first: `audit-kept-N.jsonl` (evidence alone), `audit-N.jsonl` (every line) and the live
//! `audit.jsonl`. `N` is the `seq` of a file's first line.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::line::{ChainLinks, MAX_BYTES};
use crate::storage;
pub use crate::storage::if_there;

pub const LIVE: &str = "audit.jsonl";
pub const LOCK: &str = "audit.lock";
const BLOCK_BYTES: u64 = 128 * 1024;

/// Whether a host has ever kept its log here, even if the log is gone.
pub fn was_begun(folder: &Path) -> bool {
    [LIVE, LOCK].iter().any(|name| folder.join(name).exists())
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file that is no longer appended to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Archive {
    /// It has only evidence.
    pub kept: bool,
    /// The `seq` of its first line.
    pub first: u64,
    pub bytes: u64,
}

impl Archive {
    fn named(name: &str) -> Option<Self> {
        let middle = name.strip_prefix("audit-")?.strip_suffix(".jsonl")?;
        let first = middle.trim_start_matches("kept-").parse().ok()?;
        let archive = Self { kept: middle.starts_with("kept-"), first, bytes: 0 };
        (archive.name() == name && first < 1 << 53).then_some(archive)
    }

    fn name(&self) -> String {
        format!("audit-{}{:012}.jsonl", if self.kept { "kept-" } else { "" }, self.first)
    }

    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(self.name())
    }

    pub fn open(&self, folder: &Path) -> io::Result<LogFile> {
        Ok(LogFile { first: Some(self.first), ..LogFile::open(&self.path(folder), self.kept)? })
    }
}

/// Oldest first.
pub fn archives(folder: &Path) -> io::Result<Vec<Archive>> {
    let mut archives = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some(archive) = entry.file_name().to_str().and_then(Archive::named)
            && let Some(metadata) = if_there(entry.metadata())?
        {
            archives.push(Archive { bytes: metadata.len(), ..archive });
        }
    }
    archives.sort_by_key(|archive| (!archive.kept, archive.first));
    Ok(archives)
}

/// Opens the files of the log as they were at one moment, oldest first.
pub fn snapshot(folder: &Path) -> io::Result<Vec<LogFile>> {
    let mut tries_left = 20;
    loop {
        let listed = archives(folder)?;
        let opened: io::Result<Vec<_>> =
            listed.iter().map(|archive| archive.open(folder)).collect();
        let live = if_there(LogFile::open(&folder.join(LIVE), false))?;
        let is_rotating = !listed.is_empty() && live.as_ref().is_none_or(|live| live.bytes == 0);
        if tries_left == 0 || (!is_rotating && archives(folder)? == listed) {
            return Ok(opened?.into_iter().chain(live).collect());
        }
        tries_left -= 1;
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// One file, as long as it was when it was opened.
pub struct LogFile {
    file: File,
    pub name: String,
    pub bytes: u64,
    pub kept: bool,
    /// The `seq` in its name; `None` for the live file.
    pub first: Option<u64>,
}

impl LogFile {
    pub fn open(path: &Path, kept: bool) -> io::Result<Self> {
        let file = storage::patiently(|| File::open(path)).map_err(storage::naming(path))?;
        Ok(Self { bytes: file.metadata()?.len(), file, name: name(path), kept, first: None })
    }

    /// The lines that begin at `start` or later.
    pub fn lines(&self, start: u64) -> io::Result<Lines<'_>> {
        let mut offset = start.saturating_sub(1);
        (&self.file).seek(SeekFrom::Start(offset))?;
        let mut reader = BufReader::new((&self.file).take(self.bytes - offset));
        if start > 0 {
            offset += reader.skip_until(b'\n')? as u64;
        } else if reader.fill_buf()?.starts_with(storage::BYTE_ORDER_MARK) {
            reader.consume(storage::BYTE_ORDER_MARK.len());
            offset += storage::BYTE_ORDER_MARK.len() as u64;
        }
        Ok(Lines { reader, offset, number: 0, buffer: Vec::new() })
    }

    pub fn first_line(&self) -> io::Result<Vec<u8>> {
        Ok(self.lines(0)?.next()?.map(|line| line.bytes.to_vec()).unwrap_or_default())
    }

    pub fn last_seq(&self) -> io::Result<Option<u64>> {
        for index in self.blocks().rev() {
            if let Some(seq) = split(&self.block(index)?).rev().find_map(seq_of) {
                return Ok(Some(seq));
            }
        }
        Ok(None)
    }

    pub fn blocks(&self) -> std::ops::Range<u64> {
        0..self.bytes.div_ceil(BLOCK_BYTES)
    }

    /// The whole lines that begin in one stretch of the file, so that it can be read from its end.
    pub fn block(&self, index: u64) -> io::Result<Vec<u8>> {
        let Lines { mut reader, offset, .. } = self.lines(index * BLOCK_BYTES)?;
        let length = ((index + 1) * BLOCK_BYTES).saturating_sub(offset);
        let mut block = Vec::with_capacity(length as usize + 4096);
        (&mut reader).take(length).read_to_end(&mut block)?;
        if block.last().is_some_and(|last| *last != b'\n') {
            reader.take(MAX_BYTES).read_until(b'\n', &mut block)?;
        }
        block.truncate(memchr::memrchr(b'\n', &block).map_or(0, |end| end + 1));
        Ok(block)
    }
}

pub fn split(block: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    block.split_inclusive(|byte| *byte == b'\n')
}

pub fn seq_of(line: &[u8]) -> Option<u64> {
    ChainLinks::of(line).ok().map(|links| links.seq)
}

/// Reads a file line by line.
pub struct Lines<'a> {
    reader: BufReader<Take<&'a File>>,
    offset: u64,
    number: u64,
    buffer: Vec<u8>,
}

/// A line that is not parsed.
pub struct RawLine<'a> {
    /// Without its line end.
    pub bytes: &'a [u8],
    /// Otherwise it is too long, or the file ends within it.
    pub whole: bool,
    /// Counted from 1.
    pub number: u64,
    /// The offset after it.
    pub end: u64,
}

impl Lines<'_> {
    pub fn next(&mut self) -> io::Result<Option<RawLine<'_>>> {
        self.buffer.clear();
        let read = (&mut self.reader).take(MAX_BYTES).read_until(b'\n', &mut self.buffer)?;
        if read == 0 {
            return Ok(None);
        }
        let whole = self.buffer.strip_suffix(b"\n");
        let skipped = if whole.is_none() { self.reader.skip_until(b'\n')? } else { 0 };
        self.offset += (read + skipped) as u64;
        self.number += 1;
        Ok(Some(RawLine {
            bytes: whole.map_or(&self.buffer, |line| line.strip_suffix(b"\r").unwrap_or(line)),
            whole: whole.is_some(),
            number: self.number,
            end: self.offset,
        }))
    }
}
