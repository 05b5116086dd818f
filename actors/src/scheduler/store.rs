//! The folder of journals. Everything here blocks.

use std::cmp::Reverse;
use std::fs::{self, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::mem;
use std::path::{Path, PathBuf};

use xivmcp_messages::ids::JobId;
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::limits::JOURNAL_BYTES;
use xivmcp_messages::refusal;

use super::job::Job;
use super::journal::{self, JournalError, JournalTail};
use super::view::Viewed;
use crate::storage;
use crate::storage::write_behind::{Pending, Waiter, WriteError, Writer};
use crate::warnings::Warnings;

const FOLDER: &str = "jobs";
const EXTENSION: &str = "jsonl";
/// A journal can pass its limit only by what it takes to end a step and stop the job.
const MAX_FILE_BYTES: u64 = 2 * JOURNAL_BYTES as u64;

#[derive(Debug, thiserror::Error)]
pub(super) enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Content(#[from] JournalError),
    #[error("it holds another job than its name says")]
    Misnamed,
}

impl ReadError {
    /// Whether the file itself is bad. Otherwise a later try or a later version may read it.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Io(error) => error.kind() == io::ErrorKind::FileTooLarge,
            Self::Content(content) => matches!(content, JournalError::Damaged(_)),
            Self::Misnamed => true,
        }
    }
}

/// The jobs that were on the disk at the start.
pub(crate) struct StoredJobs {
    pub(super) folder: PathBuf,
    pub(super) jobs: Vec<(Job, JournalTail)>,
}

/// Reads every journal. An unreadable one costs that job alone.
pub(crate) fn load(data_dir: &Path, warnings: &Warnings) -> io::Result<StoredJobs> {
    let folder = data_dir.join(FOLDER);
    fs::create_dir_all(&folder)?;
    storage::sync_parent(&folder)?;
    storage::sweep(&folder)?;
    let mut jobs = Vec::new();
    let mut losses = Vec::new();
    for path in journals(&folder)? {
        match read(&path) {
            Ok((mut job, tail)) => {
                job.drop_details();
                jobs.push((job, tail));
            }
            Err(error) => losses.push(set_aside_if_damaged(&path, &error)),
        }
    }
    warn_of(&losses, warnings);
    Ok(StoredJobs { folder, jobs })
}

/// What is wrong with the journals, a line for each. It changes nothing.
pub fn check(data_dir: &Path) -> Vec<String> {
    let problem = |path: PathBuf| match read(&path) {
        Err(ReadError::Io(error)) if error.kind() == io::ErrorKind::NotFound => None,
        outcome => {
            outcome.err().map(|error| format!("{} cannot be read: {error}.", path.display()))
        }
    };
    journals(&data_dir.join(FOLDER)).unwrap_or_default().into_iter().filter_map(problem).collect()
}

/// The jobs whose journals can be read, newest first. It changes and locks nothing.
///
/// With an `id` it gives that job alone, with its steps and log. If the host has ended, a job that
/// it cut off is shown as the next start will find it.
pub fn list(data_dir: &Path, id: Option<&str>, host_has_ended: bool) -> Vec<JobView> {
    let view = |path: PathBuf| {
        let (mut job, _) = read(&path).ok()?;
        if host_has_ended {
            job.assume_host_ended();
        }
        let viewed = Viewed::stored(&job, &Controller::Player);
        Some(if id.is_some() { viewed.whole() } else { viewed.summary() })
    };
    let is_wanted = |path: &PathBuf| id.is_none_or(|id| path.file_stem() == Some(id.as_ref()));
    let paths = journals(&data_dir.join(FOLDER)).unwrap_or_default();
    let mut jobs: Vec<_> = paths.into_iter().filter(is_wanted).filter_map(view).collect();
    jobs.sort_by_key(|job| Reverse(job.created));
    jobs
}

fn journals(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    Ok(paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION)).collect())
}

/// `id` must be that of a job of the scheduler, never one from outside.
pub(super) fn path_of(folder: &Path, id: &JobId) -> PathBuf {
    folder.join(format!("{id}.{EXTENSION}"))
}

/// Reads the journal of a finished job. One that is damaged is set aside and reported.
pub(super) fn read_again(path: &Path, warnings: &Warnings) -> Result<Job, ReadError> {
    read(path).map(|(job, _)| job).inspect_err(|error| {
        if error.is_damage() {
            warn_of(&[set_aside_if_damaged(path, error)], warnings);
        }
    })
}

fn read(path: &Path) -> Result<(Job, JournalTail), ReadError> {
    let (job, tail) = journal::replay(&storage::read(path, MAX_FILE_BYTES)?)?;
    if path.file_stem().is_none_or(|stem| stem != job.info.id.as_str()) {
        return Err(ReadError::Misnamed);
    }
    Ok((job, tail))
}

/// Sets a damaged journal aside, and says what became of an unreadable one.
fn set_aside_if_damaged(path: &Path, error: &ReadError) -> String {
    let fate = match error.is_damage().then(|| storage::set_aside(path, "damaged")) {
        Some(Ok(aside)) => format!("It was set aside as {}.", aside.display()),
        _ => format!("It stays untouched at {}.", path.display()),
    };
    let job = path.file_stem().unwrap_or_default().display();
    let loss = format!("The journal of {job} cannot be read: {error}. {fate}");
    tracing::warn!("{loss}");
    loss
}

fn warn_of(losses: &[String], warnings: &Warnings) {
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

pub(super) fn delete(path: &Path) {
    if let Err(error) = storage::remove(path) {
        tracing::warn!(path = %path.display(), %error, "an old journal stays");
    }
}

/// The end of a journal that is not yet written, and where in the file it begins.
pub(super) struct UnwrittenBytes {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

impl UnwrittenBytes {
    /// Bytes at offset 0 are a whole new journal, which outdates all before it.
    pub fn add(&mut self, newer: Self) {
        if newer.offset == 0 {
            *self = newer;
        } else {
            self.bytes.extend(newer.bytes);
        }
    }
}

impl Pending for UnwrittenBytes {
    type Batch = Self;

    fn take(&mut self) -> Option<Self> {
        let rest = Self { offset: self.offset + self.bytes.len() as u64, bytes: Vec::new() };
        (!self.bytes.is_empty()).then(|| mem::replace(self, rest))
    }

    fn put_back(&mut self, batch: Self) {
        let newer = mem::replace(self, batch);
        self.add(newer);
    }
}

pub(super) struct JournalFile(pub PathBuf);

impl Writer for JournalFile {
    type Pending = UnwrittenBytes;

    fn write(&mut self, batch: &mut UnwrittenBytes, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        let Self(path) = self;
        append(path, batch.offset, &batch.bytes).map_err(|error| WriteError {
            refusal: refusal!(
                "The job cannot be stored: {error}. Free some space for xivmcp's data folder, or make it writable."
            ),
            warning: format!(
                "Jobs cannot be stored in {}, so they are paused. Free some space there, or make it writable.",
                path.parent().unwrap_or(path).display()
            ),
        })
    }
}

/// Puts `bytes` after the first `stored` bytes of a journal. On return they are on the disk.
fn append(path: &Path, stored: u64, bytes: &[u8]) -> io::Result<()> {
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
