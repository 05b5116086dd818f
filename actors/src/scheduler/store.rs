//! The folder of journals. Everything here blocks.

use std::fs::{self, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use xivmcp_messages::ids::JobId;

use super::backlog::FULL_BYTES;
use super::event::Event;
use super::job::Job;
use super::journal::{self, Tail, Unreadable};
use super::slot::Slot;
use crate::clock::Clock;
use crate::storage;
use crate::warnings::Warnings;

const FOLDER: &str = "jobs";
const EXTENSION: &str = "jsonl";
/// A journal can pass its limit only by what it takes to end a step and stop the job.
const MAX_FILE_BYTES: u64 = 2 * FULL_BYTES;

#[derive(Debug, thiserror::Error)]
pub(super) enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Content(#[from] Unreadable),
    #[error("it holds another job than its name says")]
    Misnamed,
}

impl ReadError {
    /// As opposed to a file that another day, or another version, may well read.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Io(error) => error.kind() == io::ErrorKind::FileTooLarge,
            Self::Content(content) => matches!(content, Unreadable::Damaged(_)),
            Self::Misnamed => true,
        }
    }
}

/// The jobs that were on the disk at the start.
pub(crate) struct Stored {
    pub(super) folder: PathBuf,
    pub(super) slots: Vec<Slot>,
}

/// Reads every journal, and pauses what was under way. An unreadable one costs that job alone.
pub(crate) fn load(data_dir: &Path, clock: &Clock, warnings: &Warnings) -> io::Result<Stored> {
    let folder = data_dir.join(FOLDER);
    fs::create_dir_all(&folder)?;
    storage::sync_parent(&folder)?;
    storage::sweep(&folder)?;
    let mut slots = Vec::new();
    let mut losses = Vec::new();
    for path in journals(&folder)? {
        match read(&path) {
            Ok((mut job, tail)) => {
                job.shed();
                let mut slot = Slot::stored(job, tail);
                if slot.job.was_cut_off() {
                    slot.record(clock.now(), Event::Recovered);
                }
                slots.push(slot);
            }
            Err(error) => losses.push(give_up(&path, &error)),
        }
    }
    report(&losses, warnings);
    Ok(Stored { folder, slots })
}

/// What is wrong with the journals, a line for each. It changes nothing.
pub(crate) fn check(data_dir: &Path) -> Vec<String> {
    let problem = |path: PathBuf| match read(&path) {
        Err(ReadError::Io(error)) if error.kind() == io::ErrorKind::NotFound => None,
        outcome => {
            outcome.err().map(|error| format!("{} cannot be read: {error}.", path.display()))
        }
    };
    journals(&data_dir.join(FOLDER)).unwrap_or_default().into_iter().filter_map(problem).collect()
}

fn journals(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    Ok(paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION)).collect())
}

/// `id` must be one that the scheduler holds, never one from outside.
pub(super) fn path_of(folder: &Path, id: &JobId) -> PathBuf {
    folder.join(format!("{id}.{EXTENSION}"))
}

pub(super) fn read(path: &Path) -> Result<(Job, Tail), ReadError> {
    let (job, tail) = journal::replay(&storage::read(path, MAX_FILE_BYTES)?)?;
    if path.file_stem().is_none_or(|stem| stem != job.ticket.id.as_str()) {
        return Err(ReadError::Misnamed);
    }
    Ok((job, tail))
}

/// Sets a damaged journal aside, and says what became of an unreadable one.
pub(super) fn give_up(path: &Path, error: &ReadError) -> String {
    let fate = match error.is_damage().then(|| storage::set_aside(path, "damaged")) {
        Some(Ok(aside)) => format!("It was set aside as {}.", aside.display()),
        _ => format!("It stays untouched at {}.", path.display()),
    };
    let job = path.file_stem().unwrap_or_default().display();
    let loss = format!("The journal of {job} cannot be read: {error}. {fate}");
    tracing::warn!("{loss}");
    loss
}

pub(super) fn report(losses: &[String], warnings: &Warnings) {
    const NAMED: usize = 3;
    if losses.is_empty() {
        return;
    }
    let mut warning = losses[..losses.len().min(NAMED)].join(" ");
    if losses.len() > NAMED {
        warning.push_str(&format!(" The traces name {} more.", losses.len() - NAMED));
    }
    warnings.warn("job journals", warning + " Start such a job again if you still need it.");
}

/// Puts `bytes` after the first `stored` bytes of a journal. On return they are on the disk.
pub(super) fn append(path: &Path, stored: u64, bytes: &[u8]) -> io::Result<()> {
    if stored == 0 {
        return storage::replace(path, bytes);
    }
    let mut file = storage::patiently(|| OpenOptions::new().write(true).open(path))?;
    match file.metadata()?.len() {
        length if length < stored => return Err(io::Error::other("another program has cut it")),
        // A torn line, from a kill or a full disk.
        length if length > stored => file.set_len(stored)?,
        _ => {}
    }
    file.seek(SeekFrom::Start(stored))?;
    file.write_all(bytes)?;
    file.sync_data()
}
