//! Finds where the chain ends, by reading the newest file alone.

use std::io;
use std::path::Path;

use jiff::Timestamp;
use xivmcp_messages::text::grouped;

use super::chain::Chain;
use super::end::LogEnd;
use super::files::{self, Archive, LIVE, LogFile};
use super::line::{ChainLinks, GENESIS, MAX_BYTES, NewLine, OPENING};
use crate::storage;
use crate::warnings::Warnings;

/// The host rotates well below this. Of a larger file, such as an import, only the end is read.
const READ_WHOLE_BYTES: u64 = 32 << 20;
const READ_END_BYTES: u64 = 8 << 20;

/// Where the log ends, which is all that it takes to go on with it.
#[derive(Default)]
pub struct LogState {
    pub chain: Chain,
    /// The `seq` of the live file's first line.
    pub first: u64,
    /// The length of the live file's whole lines.
    pub bytes: u64,
    /// After them comes part of a write, to be cut off.
    pub torn: bool,
    /// What was found, to be written before any other line.
    pub notes: Vec<NewLine>,
}

/// Changes nothing on the disk, except to set aside a live file that cannot be continued.
///
/// `kept_end` is a line that the log is known to have had.
pub fn recover(
    folder: &Path,
    kept_end: Option<&LogEnd>,
    now: Timestamp,
    warnings: &Warnings,
) -> io::Result<LogState> {
    storage::create_folder(folder)?;
    let path = folder.join(LIVE);
    let archives = files::archives(folder)?;
    let live = files::if_there(LogFile::open(&path, false))?;
    let mut found = FileScan::of(live.as_ref(), Chain::default(), kept_end)?;
    if found.bytes > 0 && found.damage.is_none() && !found.continues(archives.last()) {
        found.damage = Some("its first lines are missing".to_owned());
    }
    let mut state = LogState::default();
    if found.damage.is_none() && found.bytes > 0 {
        state.chain = found.chain;
        state.first = found.first;
        state.bytes = found.bytes;
    } else {
        state.chain = end_of_archives(folder, &archives)?;
    }

    if let Some(kept) = kept_end.filter(|_| found.damage.is_none())
        && (found.differs_from_kept_end || state.chain.head.seq < kept.seq)
    {
        let what = match live {
            _ if found.differs_from_kept_end => "that line is another now: it was edited".into(),
            Some(_) => format!("it ends at line {} now: it was cut", grouped(state.chain.head.seq)),
            None => "it was deleted".to_owned(),
        };
        let detail = format!(
            "{LIVE} had reached line {}, with the hash {}, but {what} while xivmcp was stopped. If that was not you, find out who did it.",
            grouped(kept.seq),
            xivmcp_messages::text::line(&kept.hash, 64)
        );
        warnings.warn("audit log end", &detail);
        state.notes.push(NewLine::note(now, detail));
    }
    if let Some(damage) = found.damage {
        // Whatever can still be read tells which calls never ended.
        state.chain.open_intents =
            FileScan::of(live.as_ref(), state.chain.clone(), None)?.chain.open_intents;
        drop(live);
        let (why, what) = match found.bytes {
            0 => ("foreign", "was not written by this version of xivmcp".to_owned()),
            _ => ("damaged", format!("is damaged: {damage}")),
        };
        let aside = files::name(&storage::set_aside(&path, why)?);
        let detail =
            format!("{LIVE} {what}. It was set aside whole as {aside}, and a new one begun.");
        warnings.warn("audit log set aside", &detail);
        state.notes.push(NewLine::note(now, detail));
    } else if found.torn_bytes > 0 {
        state.torn = true;
        let detail = format!("An unfinished last line of {} bytes was dropped.", found.torn_bytes);
        state.notes.push(NewLine::note(now, detail));
    } else if found.bytes == 0 && !archives.is_empty() {
        let detail =
            format!("{LIVE} was missing or empty. The log goes on from the file before it.");
        warnings.warn("audit log missing", &detail);
        state.notes.push(NewLine::note(now, detail));
    }
    Ok(state)
}

/// The chain as the newest archive leaves it. Damage there is for `verify` to name.
fn end_of_archives(folder: &Path, archives: &[Archive]) -> io::Result<Chain> {
    let (Some(oldest), Some(newest)) = (archives.first(), archives.last()) else {
        return Ok(Chain::default());
    };
    let mut chain = FileScan::of(Some(&newest.open(folder)?), Chain::default(), None)?.chain;
    // Even if nothing in it can be read, no later file may take its name.
    chain.head.seq = chain.head.seq.max(newest.first);
    // The lost file's header told of the last removal, so now only the files can.
    let whole = archives.iter().find(|archive| !archive.kept);
    chain.removed.thinned_through =
        whole.map_or(chain.head.seq, |whole| whole.first.saturating_sub(1));
    let first = oldest.open(folder)?.first_line()?;
    if oldest.kept && ChainLinks::of(&first).is_ok_and(|links| links.prev_kept != Some(GENESIS)) {
        chain.removed.dropped_through = oldest.first.saturating_sub(1);
    }
    Ok(chain)
}

/// What one file holds.
#[derive(Default)]
struct FileScan {
    chain: Chain,
    first: u64,
    has_header: bool,
    /// Where its last readable line ends.
    bytes: u64,
    torn_bytes: u64,
    differs_from_kept_end: bool,
    /// The first thing that is wrong with it.
    damage: Option<String>,
}

impl FileScan {
    fn of(file: Option<&LogFile>, chain: Chain, kept_end: Option<&LogEnd>) -> io::Result<Self> {
        let mut scan = Self { chain, ..Self::default() };
        let Some(file) = file else { return Ok(scan) };
        if let Ok(links) = ChainLinks::of(&file.first_line()?) {
            scan.first = links.seq;
            scan.has_header = links.carried.is_some();
        }
        let start = if file.bytes > READ_WHOLE_BYTES { file.bytes - READ_END_BYTES } else { 0 };
        let mut lines = file.lines(start)?;
        while let Some(line) = lines.next()? {
            if !line.whole && line.end == file.bytes && scan.could_be_torn(line.bytes) {
                scan.torn_bytes = line.bytes.len() as u64;
                break;
            }
            let Some(links) = ChainLinks::of(line.bytes).ok().filter(|_| line.whole) else {
                scan.damage.get_or_insert_with(|| format!("line {} cannot be read", line.number));
                continue;
            };
            let head = &scan.chain.head;
            if scan.bytes > 0 && (links.seq != head.seq + 1 || links.prev != head.hash) {
                let damage = || format!("line {} does not follow the one before", line.number);
                scan.damage.get_or_insert_with(damage);
            }
            scan.chain.replay(&links, line.bytes);
            scan.differs_from_kept_end |= kept_end
                .is_some_and(|kept| kept.seq == links.seq && kept.hash != scan.chain.head.hash);
            scan.bytes = line.end;
        }
        Ok(scan)
    }

    /// With no line before it, only its opening tells a torn write from another program's file.
    fn could_be_torn(&self, tail: &[u8]) -> bool {
        let opens_well = tail.starts_with(OPENING) || OPENING.starts_with(tail);
        (tail.len() as u64) < MAX_BYTES && (self.bytes > 0 || opens_well)
    }

    fn continues(&self, newest: Option<&Archive>) -> bool {
        match newest {
            Some(archive) => self.has_header && self.first > archive.first,
            None => self.has_header || self.first <= 1,
        }
    }
}
