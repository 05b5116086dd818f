//! Reads the ledger a line at a time, and finds what is missing from it. Everything here blocks.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use xivmcp_messages::ids::ChangeId;
use xivmcp_messages::ledger::LedgerEntry;
use xivmcp_messages::limits::MESSAGE_BYTES;

use super::REPEAT_WATCHING;
use super::files::{self, CHECKPOINT, Segment};
use super::format::{self, Checkpoint, Line};
use crate::clock::before;
use crate::storage;

/// A line holds less than two of the game link's messages did.
const MAX_LINE_BYTES: u64 = 4 * MESSAGE_BYTES as u64;

pub(super) enum Found {
    Line(Line),
    Gap(Gap),
}

/// Lines that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    pub cause: GapCause,
    /// The time of the next line, which none of them is newer than. `None` at the ledger's end.
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GapCause {
    /// They were deleted to bound the ledger's size.
    Retention,
    Damage(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match self.until {
            Some(time) => format!("before {}", time.strftime("%Y-%m-%d %H:%M:%S UTC")),
            None => "at its end".to_owned(),
        };
        match &self.cause {
            GapCause::Retention => {
                write!(formatter, "The ledger no longer keeps what was {place}.")
            }
            GapCause::Damage(what) => write!(formatter, "The ledger has a gap {place}: {what}."),
        }
    }
}

/// The part of the ledger that tells of the time from `since` on.
pub(super) struct Reader {
    since: Timestamp,
    pub checkpoint: Option<Checkpoint>,
    /// The number of the oldest line that should be there.
    pub first: u64,
    /// Oldest first.
    pub segments: Vec<Segment>,
    /// They follow those in the files, and may be in the files by now.
    unwritten: Vec<Line>,
}

/// How the ledger ends.
pub(super) struct End {
    /// The highest number that a line is known to have had.
    pub last: u64,
    pub is_damaged: bool,
    pub has_line_end: bool,
    /// The files with an unreadable line that are not set aside yet.
    pub damaged_files: BTreeSet<PathBuf>,
}

impl Reader {
    pub fn open(data_dir: &Path, since: Timestamp, unwritten: Vec<Line>) -> io::Result<Self> {
        // The checkpoint is read first, since a running host writes it last.
        let checkpoint = files::read_checkpoint(data_dir)?;
        let mut segments = files::segments(data_dir)?;
        let oldest = segments.first().map_or(1, |segment| segment.first);
        let first = checkpoint.map_or(oldest, |checkpoint| checkpoint.first);
        // A little earlier, a line says who was being watched.
        let start = before(since, 2 * REPEAT_WATCHING);
        let needed_from = segments.iter().rposition(|segment| begins_before(segment, start));
        segments.drain(..needed_from.unwrap_or(0));
        Ok(Self { since, checkpoint, first, segments, unwritten })
    }

    /// Visits each line once, oldest first, and each gap that may reach past `since`.
    /// The first lines may be older than `since`.
    pub fn read(&self, mut visit: impl FnMut(Found)) -> io::Result<End> {
        let mut sequence = Sequence {
            since: self.since,
            last: self.first.saturating_sub(1),
            gap: (self.first > 1).then_some(GapCause::Retention),
        };
        let mut has_line_end = false;
        let mut damaged_files = BTreeSet::new();
        for segment in &self.segments {
            for (number, bytes) in (1u64..).zip(lines_of(segment)?) {
                let bytes = bytes?;
                has_line_end = bytes.ends_with(b"\n");
                let is_torn = !has_line_end && (bytes.len() as u64) < MAX_LINE_BYTES;
                match Line::parse(&bytes) {
                    Ok(line) => sequence.add(line, &mut visit),
                    Err(_) if is_torn || format::trimmed(&bytes).is_empty() => {}
                    Err(error) => {
                        let file = segment.path.file_name().unwrap_or_default().display();
                        sequence.damage(format!("line {number} of {file} {error}"));
                        if !segment.is_set_aside() {
                            damaged_files.insert(segment.path.clone());
                        }
                    }
                }
            }
        }
        for line in &self.unwritten {
            sequence.add(line.clone(), &mut visit);
        }

        let before_newest = self.segments.last().map(|newest| newest.first.saturating_sub(1));
        sequence.expect_up_to(before_newest.unwrap_or(0));
        match self.checkpoint {
            Some(checkpoint) => sequence.expect_up_to(checkpoint.last),
            None if self.segments.is_empty() => {}
            None => sequence.damage(format!("{CHECKPOINT} is missing or damaged")),
        }
        let end = End {
            last: sequence.last,
            is_damaged: sequence.gap.is_some(),
            has_line_end,
            damaged_files,
        };
        if let Some(cause) = sequence.gap {
            visit(Found::Gap(Gap { cause, until: None }));
        }
        Ok(end)
    }

    /// The changes that the player said were their own. The answer can come any time after them.
    pub fn claimed_by_player(&self) -> io::Result<HashSet<ChangeId>> {
        let key = memchr::memmem::Finder::new("claimed_by_player");
        let mut claimed = HashSet::new();
        let mut add = |line: &Line| {
            if let LedgerEntry::ClaimedByPlayer(changes) = &line.entry {
                claimed.extend(changes.iter().cloned());
            }
        };
        for segment in &self.segments {
            for bytes in lines_of(segment)? {
                let bytes = bytes?;
                if key.find(&bytes).is_some()
                    && let Ok(line) = Line::parse(&bytes)
                {
                    add(&line);
                }
            }
        }
        self.unwritten.iter().for_each(add);
        Ok(claimed)
    }
}

/// Follows the lines' numbers.
struct Sequence {
    since: Timestamp,
    last: u64,
    /// The gap since the last line. The next line says how new it can be.
    gap: Option<GapCause>,
}

impl Sequence {
    fn add(&mut self, line: Line, visit: &mut impl FnMut(Found)) {
        // A write that failed halfway is made again in a new file.
        if line.seq <= self.last {
            return;
        }
        self.expect_up_to(line.seq - 1);
        if let Some(cause) = self.gap.take().filter(|_| line.time >= self.since) {
            visit(Found::Gap(Gap { cause, until: Some(line.time) }));
        }
        self.last = line.seq;
        visit(Found::Line(line));
    }

    fn expect_up_to(&mut self, seq: u64) {
        if seq > self.last {
            self.damage("lines are missing".to_owned());
            self.last = seq;
        }
    }

    /// The first damage of a gap is the one that is named.
    fn damage(&mut self, what: String) {
        if !matches!(self.gap, Some(GapCause::Damage(_))) {
            self.gap = Some(GapCause::Damage(what));
        }
    }
}

fn begins_before(segment: &Segment, time: Timestamp) -> bool {
    let first = lines_of(segment).ok().and_then(|mut lines| lines.next()?.ok());
    first.is_some_and(|bytes| Line::parse(&bytes).is_ok_and(|line| line.time < time))
}

/// With their line ends. One that is too long comes in pieces, and a file that is gone has none.
fn lines_of(segment: &Segment) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>> + use<>> {
    let file = storage::if_there(storage::patiently(|| File::open(&segment.path)))
        .map_err(storage::naming(&segment.path))?;
    let mut file = file.map(BufReader::new);
    Ok(std::iter::from_fn(move || {
        let mut bytes = Vec::new();
        let read = file.as_mut()?.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes);
        // Whatever a running host appends to a half-written line is no line of its own.
        if !bytes.ends_with(b"\n") && (bytes.len() as u64) < MAX_LINE_BYTES {
            file = None;
        }
        read.map(|count| (count > 0).then_some(bytes)).transpose()
    }))
}
