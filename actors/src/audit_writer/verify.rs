//! Checks the chain through every file, and names the first line that breaks it. Blocks.

use std::path::Path;
use std::{fmt, fs, io};

use serde::Serialize;

use super::files::{self, LIVE, Part, RawLine};
use super::line::{self, GENESIS, Links, MAX_BYTES, Removed};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub files: usize,
    /// How many lines were found in order.
    pub lines: u64,
    pub last_seq: u64,
    /// Kept elsewhere, it shows a later cut or rewrite, which the chain alone cannot.
    pub last_hash: String,
    #[serde(flatten)]
    pub removed: Removed,
    /// The live file ends in part of a line: one being written, or one that the next start drops.
    pub torn: bool,
    /// Earlier live files that were foreign or damaged. They are no part of the chain.
    pub set_aside: Vec<String>,
    pub broken: Option<Break>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Break {
    pub fault: Fault,
    /// The `seq` that the line has, or should have.
    pub seq: u64,
    pub file: String,
    /// Where in the file it is, or should be, counted from 1.
    pub line: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Edited,
    Removed,
    Reordered,
    /// An earlier line stands here again.
    Inserted,
    Unreadable,
    /// Among thinned lines, a gap in `seq` is no clue to what happened.
    EvidenceChanged,
}

impl fmt::Display for Break {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.fault {
            Fault::Edited => "was edited",
            Fault::Removed => "was removed",
            Fault::Reordered => "was reordered: it stands later in the log",
            Fault::Inserted => "has another line inserted before it",
            Fault::Unreadable => "was edited or damaged, and is no audit line",
            Fault::EvidenceChanged => "was edited, or evidence next to it was removed or reordered",
        };
        write!(formatter, "line {} (seq {}) of {} {what}", self.line, self.seq, self.file)
    }
}

pub fn verify(folder: &Path) -> io::Result<Report> {
    let parts = files::snapshot(folder)?;
    if parts.is_empty() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no {LIVE}")));
    }
    let mut walk = Walk::new(&parts)?;
    for part in &parts {
        let mut lines = part.lines(0)?;
        while let Some(line) = lines.next()? {
            if walk.step(part, &line).is_break() {
                return walk.finish(folder, &parts);
            }
        }
    }
    walk.finish(folder, &parts)
}

type Flow = std::ops::ControlFlow<()>;

/// A break whose first reading a later line may correct.
enum Doubt {
    /// A `seq` was skipped. If it turns up, it was moved.
    Missing,
    /// A line disagrees with the one before, which is blamed. But if the next line holds
    /// `hash_if_restored`, it was this line's own `prev` that was edited.
    Disagreement { this: Break, hash_if_restored: String },
}

struct Walk {
    report: Report,
    /// The `seq` of the first archive that has all its lines.
    whole_from: u64,
    /// Where the newest line stands, unless it is in a kept file.
    last: Option<Place>,
    /// The newest evidence, and its hash.
    last_kept: Option<(Place, String)>,
    doubt: Option<Doubt>,
}

#[derive(Clone)]
struct Place {
    seq: u64,
    file: String,
    line: u64,
}

impl Place {
    fn with(&self, fault: Fault) -> Break {
        Break { fault, seq: self.seq, file: self.file.clone(), line: self.line }
    }
}

impl Walk {
    fn new(parts: &[Part]) -> io::Result<Self> {
        // The newest heading says what may be missing. The walk vouches for it on the way.
        let mut removed = Removed::default();
        for part in parts.iter().rev() {
            if let Some(carried) =
                Links::of(&part.first_line()?).ok().and_then(|links| links.carried)
            {
                removed = carried.removed;
                break;
            }
        }
        let whole = parts.iter().find(|part| !part.kept);
        Ok(Self {
            report: Report { files: parts.len(), removed, ..Report::default() },
            whole_from: whole.and_then(|part| part.first).unwrap_or(u64::MAX),
            last: None,
            last_kept: None,
            doubt: None,
        })
    }

    fn step(&mut self, part: &Part, line: &RawLine) -> Flow {
        let links = Links::of(line.bytes).ok().filter(|_| line.whole);
        if self.doubt.is_some() {
            return self.settle_doubt(links.as_ref());
        }
        let place = |seq| Place { seq, file: part.name.clone(), line: line.number };
        let Some(links) = links else {
            let is_short = (line.bytes.len() as u64) < MAX_BYTES;
            self.report.torn = !line.whole && is_short && part.first.is_none();
            if self.report.torn {
                return Flow::Continue(());
            }
            return self.stop(place(self.report.last_seq + 1).with(Fault::Unreadable));
        };
        // A thinning that was cut short leaves evidence in two files.
        if part.kept && links.seq >= self.whole_from {
            return Flow::Continue(());
        }
        let here = place(links.seq);
        if !part.kept {
            self.check_order(&here, &links, line.bytes)?;
        }
        if self.doubt.is_some() {
            return Flow::Continue(());
        }
        self.check_evidence(&here, &links, part.kept)?;

        self.report.lines += 1;
        self.report.last_seq = links.seq;
        self.report.last_hash = line::hash(line.bytes);
        if links.prev_kept.is_some() {
            self.last_kept = Some((here.clone(), self.report.last_hash.clone()));
        }
        self.last = (!part.kept).then_some(here);
        Flow::Continue(())
    }

    fn check_order(&mut self, here: &Place, links: &Links, bytes: &[u8]) -> Flow {
        let expecting = |seq, fault| Break { seq, ..here.with(fault) };
        let Some(last) = &self.last else {
            let due = self.report.removed.thinned_through.saturating_add(1);
            return match links.seq > due {
                true if links.prev == GENESIS => self.stop(expecting(due, Fault::Edited)),
                true => self.suspect(expecting(due, Fault::Removed), Doubt::Missing),
                false if links.seq == 0 => self.stop(expecting(due, Fault::Edited)),
                false => Flow::Continue(()),
            };
        };
        let due = last.seq + 1;
        match (links.seq.cmp(&due), links.prev == self.report.last_hash) {
            (std::cmp::Ordering::Equal, true) => Flow::Continue(()),
            (_, true) => self.stop(expecting(due, Fault::Edited)),
            (std::cmp::Ordering::Less, _) => self.stop(expecting(due, Fault::Inserted)),
            (std::cmp::Ordering::Greater, _) => {
                self.suspect(expecting(due, Fault::Removed), Doubt::Missing)
            }
            (std::cmp::Ordering::Equal, false) => {
                // As it is spelled in the line, where an edit may have made an escape of it.
                let text = String::from_utf8_lossy(bytes);
                let prev = text.split(r#""prev":""#).nth(1).and_then(|rest| rest.split('"').next());
                let restored =
                    text.replacen(prev.unwrap_or(&links.prev), &self.report.last_hash, 1);
                let hash_if_restored = line::hash(restored.as_bytes());
                let doubt =
                    Doubt::Disagreement { this: here.with(Fault::Edited), hash_if_restored };
                self.suspect(last.with(Fault::Edited), doubt)
            }
        }
    }

    /// Follows the second chain as far as the first whole line. From there the first covers it.
    fn check_evidence(&mut self, here: &Place, links: &Links, is_kept: bool) -> Flow {
        if self.last.is_some() {
            return Flow::Continue(());
        }
        let carried = links.carried.as_ref().map(|carried| carried.last_kept.as_str());
        let claimed = links.prev_kept.or(carried);
        let follows = match &self.last_kept {
            Some((_, hash)) => claimed == Some(hash),
            None if is_kept
                && here.seq <= self.report.removed.dropped_through.saturating_add(1) =>
            {
                claimed.is_some()
            }
            None => claimed.map_or(!is_kept, |hash| hash == GENESIS),
        };
        if follows {
            return Flow::Continue(());
        }
        let blamed = self.last_kept.as_ref().map_or(here, |(place, _)| place);
        self.stop(blamed.with(Fault::EvidenceChanged))
    }

    fn settle_doubt(&mut self, links: Option<&Links>) -> Flow {
        match (&self.doubt, &mut self.report.broken, links) {
            (Some(Doubt::Missing), Some(broken), Some(links)) if links.seq == broken.seq => {
                broken.fault = Fault::Reordered;
            }
            (Some(Doubt::Missing), ..) => return Flow::Continue(()),
            (Some(Doubt::Disagreement { this, hash_if_restored }), Some(broken), Some(links))
                if links.prev == *hash_if_restored =>
            {
                *broken = this.clone();
            }
            _ => {}
        }
        Flow::Break(())
    }

    fn suspect(&mut self, broken: Break, doubt: Doubt) -> Flow {
        (self.report.broken, self.doubt) = (Some(broken), Some(doubt));
        Flow::Continue(())
    }

    fn stop(&mut self, broken: Break) -> Flow {
        self.report.broken = Some(broken);
        Flow::Break(())
    }

    fn finish(mut self, folder: &Path, parts: &[Part]) -> io::Result<Report> {
        // An archive is always followed by a live file that has at least its heading.
        if self.report.broken.is_none()
            && parts.iter().any(|part| part.first.is_some())
            && self.last.is_none_or(|last| last.file != LIVE)
        {
            let place = Place { seq: self.report.last_seq + 1, file: LIVE.to_owned(), line: 1 };
            self.report.broken = Some(place.with(Fault::Removed));
        }
        let names = fs::read_dir(folder)?.flatten().map(|entry| files::name(&entry.path()));
        self.report.set_aside = names.filter(|name| name.starts_with("audit.jsonl.")).collect();
        self.report.set_aside.sort();
        Ok(self.report)
    }
}
