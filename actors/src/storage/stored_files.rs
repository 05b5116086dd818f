//! The files that the host has stored, so that it notices when another program changes one.
//!
//! While the host runs, a file is compared with how the host left it. Between two runs,
//! `files.json` tells a file that was deleted or cut from one that was never there. That list may
//! lag behind the disk, but never claims more than the host left on it.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use xivmcp_messages::text;

use super::{if_there, lock, unsaved};
use crate::storage;
use crate::warnings::Warnings;

const LIST: &str = "files.json";
const FORMAT: u32 = 1;
const MAX_LIST_BYTES: u64 = 16 << 20;

/// Asks an actor to write those of these files again that are its own.
#[derive(Clone)]
pub(crate) struct RestoreFiles(pub Arc<[PathBuf]>);

impl actix::Message for RestoreFiles {
    type Result = ();
}

/// The methods that return an [`io::Result`] block, and so do those that say so.
#[derive(Clone, Default)]
pub struct StoredFiles(Arc<Shared>);

#[derive(Default)]
struct Shared {
    data_dir: PathBuf,
    warnings: Warnings,
    /// Actors take this lock too, so it is never kept during I/O.
    state: Mutex<State>,
    /// Locked while the list is written.
    saved: Mutex<SavedList>,
}

/// The fewest bytes that each file has. It is 0 where a cut shows in the file itself.
type Lengths = BTreeMap<PathBuf, u64>;

type IsIntact = fn(&[u8]) -> bool;

#[derive(Default)]
struct State {
    lengths: Lengths,
    watched: BTreeMap<PathBuf, Condition>,
    /// What other programs did to which file, newest first.
    changes: VecDeque<String>,
    unnamed_changes: usize,
    /// A folder whose files show any edit by themselves, and how to check one.
    self_checking: Option<(PathBuf, IsIntact)>,
}

#[derive(Default)]
struct SavedList {
    lengths: Lengths,
    stamp: Option<Stamp>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    AsLeft(Stamp),
    Changed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    /// `None` if the file is not there.
    fn of(path: &Path) -> io::Result<Option<Self>> {
        let found = if_there(fs::metadata(path))?;
        Ok(found.map(|file| Self { bytes: file.len(), modified: file.modified().ok() }))
    }
}

#[derive(Serialize, Deserialize)]
struct ListFile {
    format: u32,
    files: BTreeMap<String, u64>,
}

impl StoredFiles {
    /// Reads the list that the last run left, or begins one. A damaged one is set aside.
    ///
    /// Every start leaves the file `always_there`, so that is expected even if the list is lost.
    pub(crate) fn open(
        data_dir: &Path,
        always_there: &Path,
        warnings: Warnings,
    ) -> io::Result<Self> {
        let path = data_dir.join(LIST);
        let lost = |how: String| {
            let warning = format!(
                "The list of stored files, {LIST}, was {how}. Another file that was deleted since the last run may go unnoticed, so check your settings."
            );
            warnings.warn(LIST, warning);
            Lengths::from([(always_there.to_owned(), 0)])
        };
        let lengths = match read_list(data_dir) {
            Ok(Some(lengths)) => lengths,
            // That file is made after the list, and earlier releases made neither.
            Ok(None) if data_dir.join(unsaved::FILE).exists() => lost("deleted".to_owned()),
            Ok(None) => Lengths::new(),
            Err(error) if storage::is_damage(&error) => {
                let aside = storage::set_aside(&path, "damaged")?;
                lost(format!("damaged ({error}), and is set aside as {}", aside.display()))
            }
            Err(error) => return Err(storage::naming(&path)(error)),
        };
        let saved = Mutex::new(SavedList { lengths: lengths.clone(), stamp: Stamp::of(&path)? });
        let state = Mutex::new(State { lengths, ..State::default() });
        let files =
            Self(Arc::new(Shared { data_dir: data_dir.to_owned(), warnings, state, saved }));
        files.save_list().map_err(storage::naming(&path))?;
        Ok(files)
    }

    /// From now on a file in `folder` that has its length and is intact was only touched.
    pub(crate) fn check_with(&self, folder: &Path, is_intact: IsIntact) {
        lock(&self.0.state).self_checking = Some((folder.to_owned(), is_intact));
    }

    fn is_intact(&self, path: &Path, bytes: u64) -> bool {
        let check = lock(&self.0.state).self_checking.clone();
        check.is_some_and(|(folder, is_intact)| {
            path.starts_with(folder) && storage::read(path, bytes).is_ok_and(|it| is_intact(&it))
        })
    }

    /// Notes that a file must be there from now on, with at least that many bytes.
    pub fn list(&self, path: &Path, least_bytes: u64) {
        lock(&self.0.state).lengths.insert(path.to_owned(), least_bytes);
    }

    /// Lists a file that was just read or written, and notes how it was left.
    pub(crate) fn watch(&self, path: &Path, least_bytes: u64) -> io::Result<()> {
        let condition = Stamp::of(path)?.map_or(Condition::Changed, Condition::AsLeft);
        self.list(path, least_bytes);
        lock(&self.0.state).watched.insert(path.to_owned(), condition);
        Ok(())
    }

    /// For a file that is being written, or that could not be written again from memory.
    pub fn stop_watching(&self, path: &Path) {
        lock(&self.0.state).watched.remove(path);
    }

    /// For a file that is gone, once the player has been told so.
    pub(crate) fn forget(&self, path: &Path) {
        self.stop_watching(path);
        lock(&self.0.state).lengths.remove(path);
    }

    /// `None` if the file is not listed.
    pub fn least_bytes(&self, path: &Path) -> Option<u64> {
        lock(&self.0.state).lengths.get(path).copied()
    }

    /// Forgets and returns the listed files that are gone, of those at or under `place`. It blocks.
    pub(crate) fn take_deleted(&self, place: &Path) -> Vec<PathBuf> {
        let mut paths: Vec<_> = lock(&self.0.state).lengths.keys().cloned().collect();
        paths.retain(|path| path.starts_with(place) && matches!(path.try_exists(), Ok(false)));
        paths.iter().for_each(|path| self.forget(path));
        paths
    }

    /// Notes that a file is not as it was left, until it is replaced.
    pub fn mark_changed(&self, path: &Path) {
        lock(&self.0.state).watched.insert(path.to_owned(), Condition::Changed);
    }

    pub(crate) fn is_marked_changed(&self, path: &Path) -> bool {
        lock(&self.0.state).watched.get(path) == Some(&Condition::Changed)
    }

    /// Whether another program has changed or deleted a watched file.
    pub(crate) fn has_changed(&self, path: &Path) -> io::Result<bool> {
        let condition = lock(&self.0.state).watched.get(path).copied();
        let Some(Condition::AsLeft(left)) = condition else { return Ok(condition.is_some()) };
        let found = match Stamp::of(path)? {
            Some(stamp) if stamp == left => return Ok(false),
            Some(stamp) if stamp.bytes == left.bytes && self.is_intact(path, stamp.bytes) => {
                Condition::AsLeft(stamp)
            }
            _ => Condition::Changed,
        };
        // The host itself may have written it meanwhile.
        if let Some(now) = lock(&self.0.state).watched.get_mut(path)
            && *now == Condition::AsLeft(left)
        {
            *now = found;
        }
        Ok(self.is_marked_changed(path))
    }

    /// Every watched file that has changed. It blocks.
    pub(crate) fn changed(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = lock(&self.0.state).watched.keys().cloned().collect();
        paths.retain(|path| self.has_changed(path).unwrap_or(false));
        paths
    }

    /// Like [`storage::replace`]. What another program made of the file is set aside and reported.
    pub fn replace(&self, path: &Path, bytes: &[u8], least_bytes: u64) -> io::Result<()> {
        storage::create_folder(path.parent().unwrap_or(path))?;
        if self.has_changed(path)? {
            match if_there(storage::read(path, bytes.len() as u64)) {
                Ok(Some(found)) if found == bytes => {}
                Ok(None) => self.report(path, "deleted", ""),
                _ => {
                    let aside = self.name(&storage::set_aside(path, "changed")?);
                    self.report(path, "changed", &format!(" (set aside as {aside})"));
                }
            }
        }
        self.stop_watching(path);
        if self.least_bytes(path).is_some_and(|listed| listed > least_bytes) {
            self.list(path, least_bytes);
        }
        let saved_bytes = lock(&self.0.saved).lengths.get(path).copied();
        if saved_bytes.is_some_and(|saved| saved > least_bytes) {
            self.save_list()?;
        }
        storage::replace(path, bytes)?;
        self.watch(path, least_bytes)
    }

    /// Like [`storage::remove`], so that the next start does not miss the file.
    pub(crate) fn remove(&self, path: &Path) -> io::Result<()> {
        self.forget(path);
        if lock(&self.0.saved).lengths.contains_key(path) {
            self.save_list()?;
        }
        storage::remove(path)
    }

    /// Tries to write the list at once if it lacks this file. The file is stored either way.
    pub(crate) fn save_list_with(&self, path: &Path) {
        let is_saved = lock(&self.0.saved).lengths.contains_key(path);
        if !is_saved && let Err(error) = self.save_list() {
            tracing::debug!(%error, "the list of stored files lags behind");
        }
    }

    /// Writes the list, unless it is on the disk as it is.
    pub(crate) fn save_list(&self) -> io::Result<()> {
        let path = self.0.data_dir.join(LIST);
        let mut saved = lock(&self.0.saved);
        let stamp = Stamp::of(&path)?;
        let state = lock(&self.0.state);
        if state.lengths == saved.lengths && stamp.is_some() && stamp == saved.stamp {
            return Ok(());
        }
        let lengths = state.lengths.clone();
        drop(state);
        let files = lengths.iter().map(|(path, bytes)| (self.name(path), *bytes)).collect();
        storage::create_folder(&self.0.data_dir)?;
        storage::replace(&path, &serde_json::to_vec(&ListFile { format: FORMAT, files })?)?;
        *saved = SavedList { lengths, stamp: Stamp::of(&path)? };
        Ok(())
    }

    /// The path within the data folder, the same on every system.
    fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.0.data_dir).unwrap_or(path).to_string_lossy().replace('\\', "/")
    }

    fn report(&self, path: &Path, verb: &str, remark: &str) {
        const NAMED: usize = 4;
        let mut state = lock(&self.0.state);
        state.changes.push_front(format!("{verb} {}{remark}", self.name(path)));
        if state.changes.len() > NAMED {
            state.changes.pop_back();
            state.unnamed_changes += 1;
        }
        let mut changes = Vec::from(state.changes.clone()).join(", ");
        if state.unnamed_changes > 0 {
            changes += &format!(" and {} more", state.unnamed_changes);
        }
        let warning = format!(
            "While xivmcp ran, another program {changes}. xivmcp writes such files again from memory, so stop it before you edit, restore or delete one."
        );
        self.0.warnings.warn("changed files", warning);
    }
}

/// The listed files that are gone or cut, a line for each. It blocks, and changes nothing.
pub(crate) fn check(data_dir: &Path) -> Vec<String> {
    let problem = |(path, least_bytes): (PathBuf, u64)| match Stamp::of(&path).ok()? {
        None => Some(format!("{} was deleted.", path.display())),
        Some(found) => (found.bytes < least_bytes).then(|| format!("{} was cut.", path.display())),
    };
    match read_list(data_dir) {
        Ok(lengths) => lengths.into_iter().flatten().filter_map(problem).collect(),
        Err(error) => vec![format!("{} cannot be read: {error}", data_dir.join(LIST).display())],
    }
}

fn read_list(data_dir: &Path) -> io::Result<Option<Lengths>> {
    let Some(bytes) = if_there(storage::read_text(&data_dir.join(LIST), MAX_LIST_BYTES))? else {
        return Ok(None);
    };
    let list: ListFile = serde_json::from_slice(&bytes)?;
    if list.format > FORMAT {
        return Err(io::Error::other("it was written by a newer xivmcp. Update xivmcp"));
    }
    let entry = |(name, bytes): (String, u64)| (data_dir.join(text::line(&name, 200)), bytes);
    Ok(Some(list.files.into_iter().map(entry).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_not_shortened_while_the_list_cannot_say_so() {
        let folder = tempfile::tempdir().unwrap();
        let [path, list] = ["journal", LIST].map(|name| folder.path().join(name));
        let files = StoredFiles::open(folder.path(), &path, Warnings::default()).unwrap();
        files.replace(&path, b"long", 4).unwrap();
        files.save_list().unwrap();
        fs::remove_file(&list).unwrap();
        fs::create_dir(&list).unwrap();
        for _ in 0..2 {
            files.replace(&path, b"a", 1).unwrap_err();
        }
        assert_eq!(fs::read(&path).unwrap(), b"long");
    }
}
