//! `saved-jobs.json`, which is replaced as a whole. Everything here blocks.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xivmcp_messages::limits::{SAVED_JOB_BYTES, SAVED_JOBS};
use xivmcp_messages::refusal;

use super::saved_job::SavedJob;
use crate::storage;
use crate::storage::write_behind::{Pending, Waiter, WriteError, Writer};
use crate::warnings::Warnings;

const FILE: &str = "saved-jobs.json";
const FORMAT: u32 = 1;
/// A job, its schedule's inputs, and room to spare.
const MAX_FILE_BYTES: u64 = (3 * SAVED_JOBS * SAVED_JOB_BYTES) as u64;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    jobs: T,
}

/// A damaged file is set aside, and the player is warned.
pub(crate) fn load(data_dir: &Path, warnings: &Warnings) -> io::Result<Vec<SavedJob>> {
    let path = data_dir.join(FILE);
    match read(&path) {
        Err(error) if is_damage(&error) => {
            let aside = storage::set_aside(&path, "damaged")?;
            let warning = format!(
                "The saved jobs were damaged ({error}), and are set aside as {}. No schedule runs. Ask the assistant to save them again.",
                aside.display()
            );
            warnings.warn(FILE, warning);
            Ok(Vec::new())
        }
        read => read,
    }
}

/// What is wrong with the file. It changes nothing.
pub(crate) fn check(data_dir: &Path) -> Vec<String> {
    let path = data_dir.join(FILE);
    let problem = read(&path).err().map(|error| {
        let what = if is_damage(&error) { "is damaged" } else { "cannot be read" };
        format!("{} {what}: {error}", path.display())
    });
    problem.into_iter().collect()
}

fn read(path: &Path) -> io::Result<Vec<SavedJob>> {
    let bytes = match storage::read(path, MAX_FILE_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        bytes => bytes?,
    };
    let file: Versioned<&RawValue> = serde_json::from_slice(&bytes)?;
    if file.format > FORMAT {
        return Err(io::Error::other(format!(
            "{FILE} was written by a newer xivmcp. Update xivmcp"
        )));
    }
    Ok(serde_json::from_str(file.jobs.get())?)
}

fn is_damage(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, InvalidData, UnexpectedEof};
    matches!(error.kind(), FileTooLarge | InvalidData | UnexpectedEof)
}

/// The newest content that is not yet written.
#[derive(Default)]
pub(super) struct Unwritten(pub Option<Vec<SavedJob>>);

impl Pending for Unwritten {
    type Batch = Vec<SavedJob>;

    fn take(&mut self) -> Option<Self::Batch> {
        self.0.take()
    }

    fn put_back(&mut self, batch: Self::Batch) {
        self.0.get_or_insert(batch);
    }
}

pub(super) struct SavedJobsFile(PathBuf);

impl SavedJobsFile {
    pub fn in_folder(data_dir: &Path) -> Self {
        Self(data_dir.join(FILE))
    }
}

impl Writer for SavedJobsFile {
    type Pending = Unwritten;

    fn write(&mut self, jobs: &mut Vec<SavedJob>, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        let bytes =
            serde_json::to_vec(&Versioned { format: FORMAT, jobs }).map_err(io::Error::from);
        bytes.and_then(|bytes| storage::replace(&self.0, &bytes)).map_err(|error| {
            let refusal = refusal!(
                "Saved jobs cannot be stored ({}). They hold until xivmcp stops, and it keeps trying. Free some disk space, or make the data folder writable.",
                error.kind()
            );
            WriteError { warning: refusal.to_string(), refusal }
        })
    }
}
