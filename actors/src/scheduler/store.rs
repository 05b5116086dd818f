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
use crate::environment::Environment;
use crate::storage::write_behind::{Pending, Waiter, WriteError, Writer};
use crate::storage::{self, StoredFiles};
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
    #[error("its end was cut off, so steps that have run would run again")]
    Cut,
    #[error("it was deleted")]
    Deleted,
}

impl ReadError {
    /// Whether the file itself is bad. Otherwise a later try or a later version may read it.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Io(error) => error.kind() == io::ErrorKind::FileTooLarge,
            Self::Content(content) => matches!(content, JournalError::Damaged(_)),
            Self::Misnamed | Self::Cut | Self::Deleted => true,
        }
    }
}

/// The jobs that were on the disk at the start.
pub(crate) struct StoredJobs {
    pub(super) folder: PathBuf,
    pub(super) jobs: Vec<(Job, JournalTail)>,
}

/// Reads every journal. An unreadable one costs that job alone.
pub(crate) fn load(env: &Environment) -> io::Result<StoredJobs> {
    let Environment { files, warnings, .. } = env;
    let folder = env.data_dir.join(FOLDER);
    storage::create_folder(&folder)?;
    storage::sweep(&folder).map_err(storage::naming(&folder))?;
    files.check_with(&folder, |bytes| {
        journal::replay(bytes).is_ok_and(|(_, tail)| tail.length == bytes.len() as u64)
    });
    let mut jobs = Vec::new();
    let deleted = files.take_deleted(&folder).into_iter();
    let mut losses: Vec<_> =
        deleted.map(|path| give_up(&path, &ReadError::Deleted, files)).collect();
    for path in journals(&folder)? {
        match take(&path, files) {
            Ok(job) => jobs.push(job),
            Err(error) => losses.push(give_up(&path, &error, files)),
        }
    }
    warn_of(&losses, warnings);
    Ok(StoredJobs { folder, jobs })
}

/// Reads a journal that may be added to, and so undoes what an editor did to it.
fn take(path: &Path, files: &StoredFiles) -> Result<(Job, JournalTail), ReadError> {
    let found = storage::read(path, MAX_FILE_BYTES)?;
    let as_written = storage::as_written(&found);
    let least_bytes = files.least_bytes(path).unwrap_or(0);
    let (mut job, tail) = replay(path, as_written.as_ref().unwrap_or(&found), least_bytes)?;
    if let Some(bytes) = as_written {
        storage::replace(path, &bytes)?;
    }
    job.drop_details();
    match job.has_details() {
        true => files.watch(path, tail.length)?,
        false => files.list(path, tail.length),
    }
    Ok((job, tail))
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

/// Reads the journal of a finished job. One that is damaged or gone is reported.
pub(super) fn read_again(path: &Path, env: &Environment) -> Result<Job, ReadError> {
    let least_bytes = env.files.least_bytes(path).unwrap_or(0);
    let bytes = storage::if_there(storage::read_text(path, MAX_FILE_BYTES));
    let read = || replay(path, &bytes?.ok_or(ReadError::Deleted)?, least_bytes);
    read().map(|(job, _)| job).inspect_err(|error| {
        if error.is_damage() {
            warn_of(&[give_up(path, error, &env.files)], &env.warnings);
        }
    })
}

fn read(path: &Path) -> Result<(Job, JournalTail), ReadError> {
    replay(path, &storage::read_text(path, MAX_FILE_BYTES)?, 0)
}

fn replay(path: &Path, bytes: &[u8], least_bytes: u64) -> Result<(Job, JournalTail), ReadError> {
    let (job, tail) = journal::replay(bytes)?;
    if path.file_stem().is_none_or(|stem| stem != job.info.id.as_str()) {
        return Err(ReadError::Misnamed);
    }
    if tail.length < least_bytes {
        return Err(ReadError::Cut);
    }
    Ok((job, tail))
}

/// Sets a damaged journal aside, and says what became of an unreadable one.
fn give_up(path: &Path, error: &ReadError, files: &StoredFiles) -> String {
    let fate = match error.is_damage().then(|| storage::set_aside(path, "damaged")) {
        Some(Ok(aside)) => format!(" It was set aside as {}.", aside.display()),
        _ if path.exists() => format!(" It stays untouched at {}.", path.display()),
        _ => String::new(),
    };
    if !path.exists() {
        files.forget(path);
    }
    let file = path.file_name().unwrap_or_default().display();
    format!("The journal {FOLDER}/{file} cannot be read: {error}.{fate}")
}

fn warn_of(losses: &[String], warnings: &Warnings) {
    warnings.warn_of_all("job journals", losses, "Start such a job again if you still need it.");
}

pub(super) fn delete(path: &Path, files: &StoredFiles) {
    if let Err(error) = files.remove(path) {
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

pub(super) struct JournalFile {
    pub path: PathBuf,
    pub files: StoredFiles,
}

impl Writer for JournalFile {
    type Pending = UnwrittenBytes;

    fn write(&mut self, batch: &mut UnwrittenBytes, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        self.append(batch.offset, &batch.bytes).map_err(|error| {
            let next = match self.files.is_marked_changed(&self.path) {
                true => "It is written again from memory.".to_owned(),
                false => format!("The player can {}.", storage::remedy(&error)),
            };
            let folder = self.path.parent().unwrap_or(&self.path).display();
            WriteError {
                refusal: refusal!("The job cannot be stored: {error}. {next}"),
                warning: format!(
                    "Jobs cannot be stored in {folder}, so they are paused: {error}. {next}"
                ),
            }
        })
    }
}

impl JournalFile {
    /// Puts `bytes` after the first `stored` bytes of a journal. On return they are on the disk.
    fn append(&self, stored: u64, bytes: &[u8]) -> io::Result<()> {
        let Self { path, files } = self;
        let new_length = stored + bytes.len() as u64;
        if stored == 0 {
            return files.replace(path, bytes, new_length);
        }
        let changed = || {
            files.mark_changed(path);
            io::Error::other("another program changed or deleted its journal")
        };
        if files.has_changed(path).unwrap_or(false) {
            return Err(changed());
        }
        // Until a write succeeds, the file's length is all that is known of it.
        files.stop_watching(path);
        let open = || OpenOptions::new().write(true).open(path);
        let mut file = storage::if_there(storage::patiently(open))?.ok_or_else(changed)?;
        match file.metadata()?.len() {
            length if length < stored => return Err(changed()),
            // A torn line, from a kill or a full disk.
            length if length > stored => file.set_len(stored)?,
            _ => {}
        }
        file.seek(SeekFrom::Start(stored))?;
        file.write_all(bytes)?;
        file.sync_data()?;
        drop(file);
        files.watch(path, new_length)
    }
}
