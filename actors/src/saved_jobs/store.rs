//! `saved-jobs.json`, which is replaced as a whole. Everything here blocks.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xivmcp_messages::limits::{SAVED_JOB_BYTES, SAVED_JOBS};
use xivmcp_messages::refusal;

use super::saved_job::SavedJob;
use crate::environment::Environment;
use crate::storage::write_behind::{Pending, Waiter, WriteError, Writer};
use crate::storage::{self, StoredFiles, is_damage};

const FILE: &str = "saved-jobs.json";
const FORMAT: u32 = 1;
/// A job, its schedule's inputs, and room to spare.
const MAX_FILE_BYTES: u64 = (3 * SAVED_JOBS * SAVED_JOB_BYTES) as u64;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    sum: Option<String>,
    jobs: T,
}

/// A damaged file is set aside. The player is warned of that, and of a deleted one.
pub(crate) fn load(env: &Environment) -> io::Result<Vec<SavedJob>> {
    let path = env.data_dir.join(FILE);
    let loss = match read(&path) {
        Ok(Some(jobs)) => return env.files.watch(&path, 0).map(|()| jobs),
        Ok(None) if env.files.least_bytes(&path).is_none() => return Ok(Vec::new()),
        Ok(None) => "was deleted".to_owned(),
        Err(error) if is_damage(&error) => {
            let aside = storage::set_aside(&path, "damaged")?;
            format!("was damaged ({error}), and is set aside as {}", aside.display())
        }
        Err(error) => return Err(storage::naming(&path)(error)),
    };
    env.files.forget(&path);
    let advice = "No schedule runs. Ask the assistant to save the jobs again.";
    env.warnings.warn(FILE, format!("{FILE} {loss}. {advice}"));
    Ok(Vec::new())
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

fn read(path: &Path) -> io::Result<Option<Vec<SavedJob>>> {
    let Some(bytes) = storage::if_there(storage::read_text(path, MAX_FILE_BYTES))? else {
        return Ok(None);
    };
    let file: Versioned<&RawValue> = serde_json::from_slice(&bytes)?;
    if file.format > FORMAT {
        return Err(io::Error::other("it was written by a newer xivmcp. Update xivmcp"));
    }
    storage::check_json_sum(file.jobs.get(), file.sum.as_deref())?;
    Ok(Some(serde_json::from_str(file.jobs.get())?))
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

pub(super) fn path_in(data_dir: &Path) -> PathBuf {
    data_dir.join(FILE)
}

pub(super) struct SavedJobsFile {
    pub path: PathBuf,
    pub files: StoredFiles,
}

impl SavedJobsFile {
    fn replace(&self, jobs: &[SavedJob]) -> io::Result<()> {
        let sum = Some(storage::json_sum(&serde_json::to_vec(jobs)?));
        let bytes = serde_json::to_vec(&Versioned { format: FORMAT, sum, jobs })?;
        self.files.replace(&self.path, &bytes, 0)?;
        self.files.save_list_with(&self.path);
        Ok(())
    }
}

impl Writer for SavedJobsFile {
    type Pending = Unwritten;

    fn write(&mut self, jobs: &mut Vec<SavedJob>, _: &mut Vec<Waiter>) -> Result<(), WriteError> {
        self.replace(jobs).map_err(|error| {
            let refusal = refusal!(
                "Saved jobs cannot be stored: {error}. They hold until xivmcp stops, and it keeps trying. The player can {}.",
                storage::remedy(&error)
            );
            WriteError { warning: refusal.to_string(), refusal }
        })
    }
}
