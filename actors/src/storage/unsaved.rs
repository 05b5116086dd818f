//! Which stores have changes that are not on the disk, so that a stop and the next start can say so.
//!
//! The file `unsaved` has a digit for each store, which is 1 while its writes fail. It is kept open
//! and overwritten in place, which still works on a full disk and in a read-only folder.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use enumset::{EnumSet, EnumSetType};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::{if_there, lock};
use crate::storage;

pub(super) const FILE: &str = "unsaved";
const STORES: usize = EnumSet::<Store>::variant_count() as usize;

/// What one actor keeps on the disk, in the order of the file's digits.
#[derive(Debug, EnumSetType, strum::IntoStaticStr)]
pub(crate) enum Store {
    #[strum(serialize = "your decisions")]
    Decisions,
    #[strum(serialize = "the jobs")]
    Jobs,
    #[strum(serialize = "the saved jobs")]
    SavedJobs,
    #[strum(serialize = "the audit log")]
    AuditLog,
    #[strum(serialize = "the ledger")]
    Ledger,
}

impl Store {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Unsaved(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Actors take this lock too, so it is never kept during I/O.
    state: Mutex<State>,
    writes: [TaskTracker; STORES],
    file: Mutex<Option<(PathBuf, File)>>,
}

#[derive(Default)]
struct State {
    failing_queues: [usize; STORES],
    /// Their changes went with an earlier run or actor, and that has yet to be dealt with.
    lost: EnumSet<Store>,
}

impl State {
    fn marked(&self) -> EnumSet<Store> {
        self.lost | self.failing()
    }

    fn failing(&self) -> EnumSet<Store> {
        let is_failing = |store: &Store| self.failing_queues[*store as usize] > 0;
        EnumSet::<Store>::all().iter().filter(is_failing).collect()
    }
}

impl Unsaved {
    /// Reads what the last run left. It blocks.
    pub fn open(data_dir: &Path) -> io::Result<Self> {
        let path = data_dir.join(FILE);
        let digits = match if_there(storage::read_text(&path, 1024)) {
            Err(error) if storage::is_damage(&error) => Vec::new(),
            read => read.map_err(storage::naming(&path))?.unwrap_or_default(),
        };
        let stores = EnumSet::<Store>::all().iter().zip(digits);
        let lost = stores.filter(|(_, digit)| *digit == b'1').map(|(store, _)| store).collect();
        let file = create(&path, lost)?;
        Ok(Self(Arc::new(Shared {
            state: Mutex::new(State { lost, ..State::default() }),
            file: Mutex::new(Some((path, file))),
            ..Shared::default()
        })))
    }

    /// Held while a write is under way.
    pub fn writing(&self, store: Store) -> TaskTrackerToken {
        self.0.writes[store as usize].token()
    }

    pub fn queue_failed(&self, store: Store) {
        lock(&self.0.state).failing_queues[store as usize] += 1;
    }

    pub fn queue_recovered(&self, store: Store) {
        let count = &mut lock(&self.0.state).failing_queues[store as usize];
        *count = count.saturating_sub(1);
    }

    /// The stores whose writes fail or are under way.
    pub fn stores(&self) -> EnumSet<Store> {
        let is_writing = |store: &Store| !self.0.writes[*store as usize].is_empty();
        let writing: EnumSet<_> = EnumSet::<Store>::all().iter().filter(is_writing).collect();
        writing | lock(&self.0.state).failing()
    }

    pub fn is_writing(&self) -> bool {
        self.0.writes.iter().any(|writes| !writes.is_empty())
    }

    pub fn lost(&self) -> EnumSet<Store> {
        lock(&self.0.state).lost
    }

    pub fn set_lost(&self, stores: EnumSet<Store>) {
        lock(&self.0.state).lost = stores;
    }

    /// For a new actor: whether the one before it, in this run or the last, left changes unsaved.
    pub fn take_over(&self, store: Store) -> bool {
        let mut state = lock(&self.0.state);
        if std::mem::take(&mut state.failing_queues[store as usize]) > 0 {
            state.lost.insert(store);
        }
        state.lost.contains(store)
    }

    /// The loss has been dealt with.
    pub fn clear_lost(&self, store: Store) {
        lock(&self.0.state).lost.remove(store);
    }

    /// Brings the file up to date, also if another program has changed it. It blocks.
    pub fn save(&self) {
        let mut open = lock(&self.0.file);
        let Some((path, file)) = &mut *open else { return };
        let marked = lock(&self.0.state).marked();
        let is_current =
            |path: &Path| storage::read(path, 1024).is_ok_and(|found| found == digits(marked));
        if is_current(path) {
            return;
        }
        if overwrite(file, marked).is_err() || !is_current(path) {
            match create(path, marked) {
                Ok(created) => *file = created,
                Err(error) => tracing::debug!(%error, "what is unsaved cannot be noted"),
            }
        }
    }
}

fn digits(marked: EnumSet<Store>) -> Vec<u8> {
    let digit = |store: Store| b'0' + u8::from(marked.contains(store));
    EnumSet::<Store>::all().iter().map(digit).chain([b'\n']).collect()
}

fn create(path: &Path, marked: EnumSet<Store>) -> io::Result<File> {
    let open = || storage::private_options().write(true).create(true).open(path);
    let mut file = storage::patiently(open).map_err(storage::naming(path))?;
    overwrite(&mut file, marked)?;
    storage::sync_parent(path)?;
    Ok(file)
}

fn overwrite(file: &mut File, marked: EnumSet<Store>) -> io::Result<()> {
    let digits = digits(marked);
    file.rewind()?;
    file.write_all(&digits)?;
    file.set_len(digits.len() as u64)?;
    file.sync_data()
}
