//! Checks the chain through every file, and names the first line that breaks it. Blocks.

use std::path::Path;
use std::{fmt, fs, io};

use serde::Serialize;

use super::end::LogEnd;
use super::files::{self, LIVE, LogFile, RawLine};
use super::line::{self, ChainLinks, GENESIS, MAX_BYTES, RemovedLines};

/// What [`verify`] found.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    pub files: usize,
    /// How many lines were found in order.
    pub lines: u64,
    pub last_seq: u64,
    /// The hash of the last line. A copy of it shows a later cut or rewrite, which the chain cannot.
    pub last_hash: String,
    #[serde(flatten)]
    pub removed: RemovedLines,
    /// The live file ends in part of a line: one being written, or one that the next start drops.
    pub torn: bool,
    /// Earlier live files that were foreign or damaged. They are no part of the chain.
    pub set_aside: Vec<String>,
    pub broken: Option<ChainBreak>,
}

/// The first line that breaks the chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ChainBreak {
    #[serde(rename = "fault")]
    pub kind: BreakKind,
    /// The `seq` that the line has, or should have.
    pub seq: u64,
    pub file: String,
    /// Where in the file it is, or should be, counted from 1.
    pub line: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BreakKind {
    Edited,
    Removed,
    Reordered,
    /// An earlier line stands here again.
    Inserted,
    Unreadable,
    /// Among thinned lines, where gaps in `seq` are normal, these cases cannot be told apart.
    EvidenceChanged,
}

impl fmt::Display for ChainBreak {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            BreakKind::Edited => "was edited",
            BreakKind::Removed => "was removed",
            BreakKind::Reordered => "was reordered: it stands later in the log",
            BreakKind::Inserted => "has another line inserted before it",
            BreakKind::Unreadable => "was edited or damaged, and is no audit line",
            BreakKind::EvidenceChanged => {
                "was edited, or evidence next to it was removed or reordered"
            }
        };
        write!(formatter, "line {} (seq {}) of {} {what}", self.line, self.seq, self.file)
    }
}

pub fn verify(folder: &Path) -> io::Result<Verification> {
    // Read first, since a running host writes it last. A start reports one that is damaged.
    let kept_end = LogEnd::read(folder).ok().flatten().filter(|end| end.seq > 0);
    let log_files = files::snapshot(folder)?;
    if log_files.is_empty() && kept_end.is_none() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no {LIVE}")));
    }
    let mut verifier = Verifier::new(&log_files, kept_end)?;
    for file in &log_files {
        let mut lines = file.lines(0)?;
        while let Some(line) = lines.next()? {
            if verifier.step(file, &line).is_break() {
                return verifier.finish(folder, &log_files);
            }
        }
    }
    verifier.finish(folder, &log_files)
}

type Flow = std::ops::ControlFlow<()>;

/// What is noted about a break whose kind or position a later line may still correct.
enum Suspicion {
    /// A `seq` was skipped. If it turns up, it was moved.
    Missing,
    /// A line disagrees with the one before, which is blamed. But if the next line holds
    /// `hash_if_restored`, it was this line's own `prev` that was edited.
    Disagreement { this: ChainBreak, hash_if_restored: String },
}

/// Goes through the lines, oldest first.
struct Verifier {
    found: Verification,
    /// The `seq` of the first archive that has all its lines.
    whole_from: u64,
    /// Where the newest line stands, unless it is in a kept file.
    last: Option<LinePosition>,
    /// The newest evidence, and its hash.
    last_kept: Option<(LinePosition, String)>,
    suspicion: Option<Suspicion>,
    kept_end: Option<LogEnd>,
    /// The line that has the number of `kept_end`, if it has another hash.
    edited_end: Option<ChainBreak>,
}

#[derive(Clone)]
struct LinePosition {
    seq: u64,
    file: String,
    line: u64,
}

impl LinePosition {
    fn with(&self, kind: BreakKind) -> ChainBreak {
        ChainBreak { kind, seq: self.seq, file: self.file.clone(), line: self.line }
    }
}

impl Verifier {
    fn new(log_files: &[LogFile], kept_end: Option<LogEnd>) -> io::Result<Self> {
        // The newest header says what may be missing. Its line is checked like any other.
        let mut removed = RemovedLines::default();
        for file in log_files.iter().rev() {
            if let Some(carried) =
                ChainLinks::of(&file.first_line()?).ok().and_then(|links| links.carried)
            {
                removed = carried.removed;
                break;
            }
        }
        let whole = log_files.iter().find(|file| !file.kept);
        Ok(Self {
            found: Verification { files: log_files.len(), removed, ..Verification::default() },
            whole_from: whole.and_then(|file| file.first).unwrap_or(u64::MAX),
            last: None,
            last_kept: None,
            suspicion: None,
            kept_end,
            edited_end: None,
        })
    }

    fn step(&mut self, file: &LogFile, line: &RawLine) -> Flow {
        let links = ChainLinks::of(line.bytes).ok().filter(|_| line.whole);
        if self.suspicion.is_some() {
            return self.settle_suspicion(links.as_ref());
        }
        let position = |seq| LinePosition { seq, file: file.name.clone(), line: line.number };
        let Some(links) = links else {
            let is_short = (line.bytes.len() as u64) < MAX_BYTES;
            self.found.torn = !line.whole && is_short && file.first.is_none();
            if self.found.torn {
                return Flow::Continue(());
            }
            return self.stop(position(self.found.last_seq + 1).with(BreakKind::Unreadable));
        };
        // A thinning that was cut short leaves evidence in two files.
        if file.kept && links.seq >= self.whole_from {
            return Flow::Continue(());
        }
        let here = position(links.seq);
        if !file.kept {
            self.check_order(&here, &links, line.bytes)?;
        }
        if self.suspicion.is_some() {
            return Flow::Continue(());
        }
        self.check_evidence(&here, &links, file.kept)?;

        self.found.lines += 1;
        self.found.last_seq = links.seq;
        self.found.last_hash = line::hash(line.bytes);
        if let Some(end) = &self.kept_end
            && end.seq == links.seq
            && end.hash != self.found.last_hash
        {
            self.edited_end = Some(here.with(BreakKind::Edited));
        }
        if links.prev_kept.is_some() {
            self.last_kept = Some((here.clone(), self.found.last_hash.clone()));
        }
        self.last = (!file.kept).then_some(here);
        Flow::Continue(())
    }

    fn check_order(&mut self, here: &LinePosition, links: &ChainLinks, bytes: &[u8]) -> Flow {
        let expecting = |seq, kind| ChainBreak { seq, ..here.with(kind) };
        let Some(last) = &self.last else {
            let due = self.found.removed.thinned_through.saturating_add(1);
            return match links.seq > due {
                true if links.prev == GENESIS => self.stop(expecting(due, BreakKind::Edited)),
                true => self.suspect(expecting(due, BreakKind::Removed), Suspicion::Missing),
                false if links.seq == 0 => self.stop(expecting(due, BreakKind::Edited)),
                false => Flow::Continue(()),
            };
        };
        let due = last.seq + 1;
        match (links.seq.cmp(&due), links.prev == self.found.last_hash) {
            (std::cmp::Ordering::Equal, true) => Flow::Continue(()),
            (_, true) => self.stop(expecting(due, BreakKind::Edited)),
            (std::cmp::Ordering::Less, _) => self.stop(expecting(due, BreakKind::Inserted)),
            (std::cmp::Ordering::Greater, _) => {
                self.suspect(expecting(due, BreakKind::Removed), Suspicion::Missing)
            }
            (std::cmp::Ordering::Equal, false) => {
                // As it is spelled in the line, where an edit may have made an escape of it.
                let text = String::from_utf8_lossy(bytes);
                let prev = text.split(r#""prev":""#).nth(1).and_then(|rest| rest.split('"').next());
                let restored = text.replacen(prev.unwrap_or(&links.prev), &self.found.last_hash, 1);
                let hash_if_restored = line::hash(restored.as_bytes());
                let suspicion = Suspicion::Disagreement {
                    this: here.with(BreakKind::Edited),
                    hash_if_restored,
                };
                self.suspect(last.with(BreakKind::Edited), suspicion)
            }
        }
    }

    /// Checks the chain of evidence through the kept files. After them, the main chain covers it.
    fn check_evidence(&mut self, here: &LinePosition, links: &ChainLinks, is_kept: bool) -> Flow {
        if self.last.is_some() {
            return Flow::Continue(());
        }
        let carried = links.carried.as_ref().map(|carried| carried.last_kept.as_str());
        let claimed = links.prev_kept.or(carried);
        let follows = match &self.last_kept {
            Some((_, hash)) => claimed == Some(hash),
            None if is_kept && here.seq <= self.found.removed.dropped_through.saturating_add(1) => {
                claimed.is_some()
            }
            None => claimed.map_or(!is_kept, |hash| hash == GENESIS),
        };
        if follows {
            return Flow::Continue(());
        }
        let blamed = self.last_kept.as_ref().map_or(here, |(position, _)| position);
        self.stop(blamed.with(BreakKind::EvidenceChanged))
    }

    fn settle_suspicion(&mut self, links: Option<&ChainLinks>) -> Flow {
        match (&self.suspicion, &mut self.found.broken, links) {
            (Some(Suspicion::Missing), Some(broken), Some(links)) if links.seq == broken.seq => {
                broken.kind = BreakKind::Reordered;
            }
            (Some(Suspicion::Missing), ..) => return Flow::Continue(()),
            (
                Some(Suspicion::Disagreement { this, hash_if_restored }),
                Some(broken),
                Some(links),
            ) if links.prev == *hash_if_restored => {
                *broken = this.clone();
            }
            _ => {}
        }
        Flow::Break(())
    }

    fn suspect(&mut self, broken: ChainBreak, suspicion: Suspicion) -> Flow {
        self.found.broken = Some(broken);
        self.suspicion = Some(suspicion);
        Flow::Continue(())
    }

    fn stop(&mut self, broken: ChainBreak) -> Flow {
        self.found.broken = Some(broken);
        Flow::Break(())
    }

    fn finish(mut self, folder: &Path, log_files: &[LogFile]) -> io::Result<Verification> {
        self.found.broken = self.found.broken.or(self.edited_end);
        let last_line = self.last.filter(|last| last.file == LIVE).map_or(0, |last| last.line);
        // An archive is always followed by a live file that has at least its header.
        let lacks_live_file = last_line == 0 && log_files.iter().any(|file| file.first.is_some());
        let was_cut = self.kept_end.is_some_and(|end| end.seq > self.found.last_seq);
        if self.found.broken.is_none() && (lacks_live_file || was_cut) {
            let (seq, line) = (self.found.last_seq + 1, last_line + 1);
            let position = LinePosition { seq, file: LIVE.to_owned(), line };
            self.found.broken = Some(position.with(BreakKind::Removed));
        }
        let names = fs::read_dir(folder)?.flatten().map(|entry| files::name(&entry.path()));
        self.found.set_aside = names.filter(|name| name.starts_with("audit.jsonl.")).collect();
        self.found.set_aside.sort();
        Ok(self.found)
    }
}
