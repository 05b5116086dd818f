//! Finds where the chain ends, by reading the newest file alone.

use std::io;
use std::path::Path;

use jiff::Timestamp;

use super::chain::Chain;
use super::files::{self, Archive, LIVE, Part};
use super::line::{Draft, GENESIS, Links, MAX_BYTES, OPENING};
use crate::storage;
use crate::warnings::Warnings;

/// The host rotates well below this. Of a larger file, such as an import, only the end is read.
const READ_WHOLE_BYTES: u64 = 32 << 20;
const READ_END_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub struct Recovered {
    pub chain: Chain,
    /// The `seq` of the live file's first line.
    pub first: u64,
    /// The length of the live file's whole lines.
    pub bytes: u64,
    /// After them comes part of a write, to be cut off.
    pub torn: bool,
    /// What was found, to be written before any other line.
    pub notes: Vec<Draft>,
}

/// Changes nothing on the disk, except to set aside a live file that cannot be continued.
pub fn recover(folder: &Path, now: Timestamp, warnings: &Warnings) -> io::Result<Recovered> {
    let path = folder.join(LIVE);
    let archives = files::archives(folder)?;
    let live = files::if_there(Part::open(&path, false))?;
    let mut found = Replay::of(live.as_ref(), Chain::default())?;
    if found.bytes > 0 && found.damage.is_none() && !found.continues(archives.last()) {
        found.damage = Some("its first lines are missing".to_owned());
    }
    let mut state = Recovered::default();
    if found.damage.is_none() && found.bytes > 0 {
        (state.chain, state.first, state.bytes) = (found.chain, found.first, found.bytes);
    } else {
        state.chain = end_of_archives(folder, &archives)?;
    }

    if let Some(damage) = found.damage {
        // Whatever can still be read tells which calls never ended.
        state.chain.open = Replay::of(live.as_ref(), state.chain.clone())?.chain.open;
        drop(live);
        let (why, what) = match found.bytes {
            0 => ("foreign", "was not written by this version of xivmcp".to_owned()),
            _ => ("damaged", format!("is damaged: {damage}")),
        };
        let aside = files::name(&storage::set_aside(&path, why)?);
        let detail =
            format!("{LIVE} {what}. It was set aside whole as {aside}, and a new one begun.");
        warnings.warn("audit log set aside", &detail);
        state.notes.push(Draft::note(now, detail));
    } else if found.torn_bytes > 0 {
        state.torn = true;
        let detail = format!("An unfinished last line of {} bytes was dropped.", found.torn_bytes);
        state.notes.push(Draft::note(now, detail));
    } else if found.bytes == 0 && !archives.is_empty() {
        let detail =
            format!("{LIVE} was missing or empty. The log goes on from the file before it.");
        warnings.warn("audit log missing", &detail);
        state.notes.push(Draft::note(now, detail));
    }
    Ok(state)
}

/// The chain as the newest archive leaves it. Damage there is for `verify` to name.
fn end_of_archives(folder: &Path, archives: &[Archive]) -> io::Result<Chain> {
    let (Some(oldest), Some(newest)) = (archives.first(), archives.last()) else {
        return Ok(Chain::default());
    };
    let mut chain = Replay::of(Some(&newest.open(folder)?), Chain::default())?.chain;
    // Even if nothing in it can be read, no later file may take its name.
    chain.tip.seq = chain.tip.seq.max(newest.first);
    // The lost file's heading told of the last removal, so now only the files can.
    let whole = archives.iter().find(|archive| !archive.kept);
    chain.removed.thinned_through =
        whole.map_or(chain.tip.seq, |whole| whole.first.saturating_sub(1));
    let first = oldest.open(folder)?.first_line()?;
    if oldest.kept && Links::of(&first).is_ok_and(|links| links.prev_kept != Some(GENESIS)) {
        chain.removed.dropped_through = oldest.first.saturating_sub(1);
    }
    Ok(chain)
}

/// What one file holds.
#[derive(Default)]
struct Replay {
    chain: Chain,
    first: u64,
    has_heading: bool,
    /// Where its last readable line ends.
    bytes: u64,
    torn_bytes: u64,
    /// The first thing that is wrong with it.
    damage: Option<String>,
}

impl Replay {
    fn of(part: Option<&Part>, chain: Chain) -> io::Result<Self> {
        let mut replay = Self { chain, ..Self::default() };
        let Some(part) = part else { return Ok(replay) };
        if let Ok(links) = Links::of(&part.first_line()?) {
            (replay.first, replay.has_heading) = (links.seq, links.carried.is_some());
        }
        let start = if part.bytes > READ_WHOLE_BYTES { part.bytes - READ_END_BYTES } else { 0 };
        let mut lines = part.lines(start)?;
        while let Some(line) = lines.next()? {
            if !line.whole && line.end == part.bytes && replay.could_be_torn(line.bytes) {
                replay.torn_bytes = line.bytes.len() as u64;
                break;
            }
            let Some(links) = Links::of(line.bytes).ok().filter(|_| line.whole) else {
                replay.damage.get_or_insert_with(|| format!("line {} cannot be read", line.number));
                continue;
            };
            let tip = &replay.chain.tip;
            if replay.bytes > 0 && (links.seq != tip.seq + 1 || links.prev != tip.hash) {
                let damage = || format!("line {} does not follow the one before", line.number);
                replay.damage.get_or_insert_with(damage);
            }
            replay.chain.replay(&links, line.bytes);
            replay.bytes = line.end;
        }
        Ok(replay)
    }

    /// With no line before it, only its opening tells a torn write from another program's file.
    fn could_be_torn(&self, tail: &[u8]) -> bool {
        let opens_well = tail.starts_with(OPENING) || OPENING.starts_with(tail);
        (tail.len() as u64) < MAX_BYTES && (self.bytes > 0 || opens_well)
    }

    fn continues(&self, newest: Option<&Archive>) -> bool {
        match newest {
            Some(archive) => self.has_heading && self.first > archive.first,
            None => self.has_heading || self.first <= 1,
        }
    }
}
