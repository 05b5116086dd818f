//! `practice.json`: the world and the tour's milestones, replaced as a whole after each change.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use anyhow::{bail, ensure};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};
use xivmcp_actors::storage::{self, StoredFiles};
use xivmcp_actors::warnings::Warnings;
use xivmcp_messages::text::line;

use super::world::{SavedWorld, World};
use super::{Milestone, Practice};

const FILE: &str = "practice.json";
const FORMAT: u32 = 1;
/// A full chat log, and room to spare.
const MAX_FILE_BYTES: u64 = 2 << 20;
const CAUSE_CHARS: usize = 300;
const READING: &str = "reading the practice world";
const WRITING: &str = "storing the practice world";
/// How long the game waits for a write. It then goes on, so that a stuck disk stops nothing.
const SLOW_WRITE: Duration = Duration::from_secs(1);
/// How soon a failed write is tried again, or a deleted file written again.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// The stored revision of a world that is not stored, or cannot be just now.
pub(super) const NO_WAITING: u64 = u64::MAX;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    format: u32,
    world: SavedWorld,
    milestones: BTreeSet<Milestone>,
}

impl Practice {
    /// Takes up the world that is stored in this folder, and keeps it stored there. Call it before
    /// [`run`](Self::run), and with the folder locked.
    pub fn store_in(&self, folder: &Path, files: &StoredFiles, warnings: &Warnings) {
        let path = folder.join(FILE);
        if files.least_bytes(&path).is_some() && matches!(path.try_exists(), Ok(false)) {
            warnings.warn(
                READING,
                format!("The practice world starts afresh, since {FILE} was deleted."),
            );
        }
        if let Err(cause) = self.load(&path) {
            let cause = line(&cause.to_string(), CAUSE_CHARS);
            let problem = format!(
                "The practice world starts afresh, since {FILE} cannot be read ({}).",
                cause.trim_end_matches('.')
            );
            match storage::set_aside(&path, "damaged") {
                Ok(aside) => {
                    warnings.warn(
                        READING,
                        format!("{problem} It is set aside as {}.", aside.display()),
                    );
                }
                Err(error) => {
                    let next = format!("Move {} away, and start the demo again.", path.display());
                    let warning = format!(
                        "{problem} Nor can it be set aside ({error}), so nothing is stored. {next}"
                    );
                    return warnings.warn(READING, warning);
                }
            }
        }
        self.0.stored_revision.send_replace(*self.0.revision.borrow());
        tokio::spawn(self.clone().keep_stored(
            path,
            self.contents(),
            files.clone(),
            warnings.clone(),
        ));
    }

    /// Waits until every change so far is on the disk, unless that is slow or fails.
    pub(super) async fn stored(&self) {
        let revision = *self.0.revision.borrow();
        self.0.stored_revision.subscribe().wait_for(|stored| *stored >= revision).await.ok();
    }

    /// Without a file, or after an error, it changes nothing.
    fn load(&self, path: &Path) -> anyhow::Result<()> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let text = match storage::read(path, MAX_FILE_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            bytes => storage::ron_text(&bytes?),
        };
        let Version { format } = match serde_json::from_str(text.trim_end()) {
            Err(error) if error.is_eof() => bail!("it is cut short"),
            version => version?,
        };
        ensure!(format <= FORMAT, "a newer xivmcp wrote it");
        let Contents { world, milestones, .. } = serde_json::from_str(&text)?;
        *self.0.world.lock() = World::restore(world, Instant::now())?;
        *self.0.milestones.lock() = milestones;
        Ok(())
    }

    fn contents(&self) -> Contents {
        let world = self.0.world.lock().save();
        Contents { format: FORMAT, world, milestones: self.milestones() }
    }

    /// One write at a time, of the newest contents.
    async fn keep_stored(
        self,
        path: PathBuf,
        mut written: Contents,
        files: StoredFiles,
        warnings: Warnings,
    ) -> Infallible {
        let mut changes = self.changes();
        loop {
            let revision = *changes.borrow_and_update();
            let (contents, file) = (self.contents(), path.clone());
            let is_new = contents != written;
            let write = move || {
                if is_new || !file.exists() {
                    storage::replace(&file, &serde_json::to_vec_pretty(&contents)?)?;
                }
                Ok(contents)
            };
            match self.on_disk(write).await {
                Ok(contents) => {
                    written = contents;
                    files.list(&path, 0);
                    warnings.clear(WRITING);
                    self.0.stored_revision.send_replace(revision);
                    timeout(LOOK_INTERVAL, changes.changed()).await.ok();
                }
                Err(error) => {
                    let warning = format!(
                        "The practice world cannot be stored in {} ({error}). xivmcp keeps trying. \
                         Until that works, what changes in it is lost when the demo stops.",
                        path.display()
                    );
                    warnings.warn(WRITING, warning);
                    self.0.stored_revision.send_replace(NO_WAITING);
                    sleep(LOOK_INTERVAL).await;
                }
            }
        }
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let mut working = pin!(spawn_blocking(work));
        if let Ok(outcome) = timeout(SLOW_WRITE, &mut working).await {
            return outcome?;
        }
        self.0.stored_revision.send_replace(NO_WAITING);
        working.await?
    }
}

#[cfg(test)]
mod tests;
