//! The files of the one host that holds a data folder: the lock, the keys and `host.json`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use xivmcp_actors::storage::{self, StoredFiles};
use xivmcp_actors::warnings::Warnings;

use super::secret::{Origin, RANDOM_BYTES};
use super::{
    ASSISTANT_TOKEN, Addresses, AssistantToken, DataDir, PLAYER_KEY, RUNNING_HOST, RunningHost,
    Secret,
};

/// This process's lock on a data folder. The system releases it even if the process is killed.
pub struct DataDirLock {
    data_dir: DataDir,
    lock: Mutex<File>,
    /// Each key with its file, and what was in that.
    key_files: Mutex<Vec<(PathBuf, Secret, Origin)>>,
    host_file: OnceLock<Vec<u8>>,
}

impl DataDirLock {
    pub(super) fn new(data_dir: DataDir, lock: File) -> Self {
        let (key_files, host_file) = Default::default();
        Self { data_dir, lock: Mutex::new(lock), key_files, host_file }
    }

    /// The player's key and the assistant's token, made now if this is the first start.
    pub fn keys(&self) -> anyhow::Result<(Secret, AssistantToken)> {
        let load = |name: &str| {
            let path = self.data_dir.path.join(name);
            let (secret, origin) =
                Secret::load_or_make(&path).map_err(|error| self.data_dir.unwritable(&error))?;
            self.key_files.lock().push((path.clone(), secret.clone(), origin));
            anyhow::Ok((secret, path))
        };
        let ((player_key, _), (token, path)) = (load(PLAYER_KEY)?, load(ASSISTANT_TOKEN)?);
        Ok((player_key, AssistantToken::new(token, path)))
    }

    /// Lists the keys among the stored files, and warns of each that replaced a lost one.
    pub fn list_keys(&self, files: &StoredFiles, warnings: &Warnings) {
        for (path, key, origin) in self.key_files.lock().drain(..) {
            // A key that the player typed may be longer than the next one that the host makes.
            let length = key.expose().len().min(2 * RANDOM_BYTES) as u64;
            let loss = match (origin, files.least_bytes(&path)) {
                (Origin::Damaged(damage), _) => Some(damage),
                (Origin::Missing, Some(_)) => Some("deleted".to_owned()),
                (Origin::Stored, Some(listed)) if length < listed => {
                    Some("cut, or replaced by a shorter key".to_owned())
                }
                (Origin::Missing | Origin::Stored, _) => None,
            };
            files.list(&path, length);
            let Some(loss) = loss else { continue };
            let path = path.display().to_string();
            let warning = format!(
                "{path} was {loss}. Give the key that it has now to whatever had the old one."
            );
            warnings.warn(&path, warning);
        }
    }

    /// Writes `host.json`, by which other programs find this host.
    pub fn write_host_file(
        &self,
        addresses: &Addresses,
        config: Option<&Path>,
    ) -> anyhow::Result<()> {
        let config = config.map(std::path::absolute).transpose()?;
        let host = RunningHost {
            addresses: addresses.clone(),
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            config: config.map(|file| file.display().to_string()),
        };
        let bytes = serde_json::to_vec(&host)?;
        storage::replace(
            &self.data_dir.path.join(RUNNING_HOST),
            self.host_file.get_or_init(|| bytes),
        )
        .map_err(|error| self.data_dir.unwritable(&error))
    }

    /// Writes again each of these files that another program has deleted or damaged.
    pub fn restore(
        &self,
        (player_key, token): &(Secret, AssistantToken),
        files: &StoredFiles,
        warnings: &Warnings,
    ) -> io::Result<()> {
        // Only a new file can be locked a second time, and a second host could do that too.
        let lock = self.data_dir.open_lock()?;
        if lock.try_lock().is_ok() {
            *self.lock.lock() = lock;
        }
        let path = self.data_dir.path.join(RUNNING_HOST);
        if let Some(bytes) = self.host_file.get()
            && !storage::read(&path, bytes.len() as u64).is_ok_and(|found| found == *bytes)
        {
            storage::replace(&path, bytes)?;
        }
        player_key.restore(&self.data_dir.path.join(PLAYER_KEY), files, warnings)?;
        token.restore(files, warnings)
    }
}

impl Drop for DataDirLock {
    fn drop(&mut self) {
        if let Err(error) = storage::remove(&self.data_dir.path.join(RUNNING_HOST)) {
            tracing::debug!(%error, "host.json stays until the next start");
        }
    }
}
