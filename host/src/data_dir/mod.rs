//! The data folder: where it is, who holds it, and how other programs find the running host.
//!
//! Everything here blocks on the disk.

mod lock;
mod secret;

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use serde::{Deserialize, Serialize};
use xivmcp_actors::storage;

pub use lock::DataDirLock;
pub use secret::{AssistantToken, Secret};

pub const ASSISTANT_TOKEN: &str = "assistant.token";
pub const PLAYER_KEY: &str = "player.key";
const LOCK: &str = "host.lock";
pub const RUNNING_HOST: &str = "host.json";
/// How soon a file that another program deleted or changed is made again.
pub const CHECK_FILES_EVERY: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct DataDir {
    path: PathBuf,
    is_default: bool,
}

/// Where a host listens: the first line of `serve --json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Addresses {
    pub mcp_url: String,
    /// Ends in a slash.
    pub window_url: String,
    pub ipc: String,
    pub data_dir: String,
}

/// `host.json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunningHost {
    #[serde(flatten)]
    pub addresses: Addresses,
    pub pid: u32,
    pub version: String,
    /// The absolute path of the config that it was started with, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
}

impl DataDir {
    /// The folder that `--data-dir` named, or else the platform's. It need not exist yet.
    pub fn choose(named: Option<PathBuf>) -> anyhow::Result<Self> {
        let is_default = named.is_none();
        let path = named
            .or_else(|| Some(directories::BaseDirs::new()?.data_local_dir().join("xivmcp")))
            .context("This user has no home folder. Name a data folder with --data-dir.")?;
        let path = std::path::absolute(path).context("--data-dir names no folder")?;
        Ok(Self { path, is_default })
    }

    /// The demo's folder: `demo/` in the default folder, apart from the real decisions, or the named one.
    pub fn for_demo(&self) -> Self {
        let path = if self.is_default { self.path.join("demo") } else { self.path.clone() };
        Self { path, is_default: false }
    }

    /// Always absolute.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a command finds this folder without `--data-dir`.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// A command for a person to type, so that it uses this folder.
    pub fn command(&self, subcommand: &str) -> String {
        if self.is_default {
            format!("xivmcp {subcommand}")
        } else {
            format!("xivmcp {subcommand} --data-dir \"{}\"", self.path.display())
        }
    }

    /// The token as stored now. The host makes it at its first start.
    pub fn assistant_token(&self) -> anyhow::Result<Secret> {
        self.secret(ASSISTANT_TOKEN)
    }

    pub fn player_key(&self) -> anyhow::Result<Secret> {
        self.secret(PLAYER_KEY)
    }

    fn secret(&self, name: &str) -> anyhow::Result<Secret> {
        let path = self.path.join(name);
        Secret::read(&path).map_err(|error| {
            let fix = format!("The host makes it when it starts: {}", self.command("serve"));
            anyhow!("{} cannot be read ({error}). {fix}", path.display())
        })
    }

    /// The host that runs on this folder, once it listens.
    pub fn running_host(&self) -> Option<RunningHost> {
        // A killed host leaves its file, and by now its port may be another program's.
        let lock = File::open(self.path.join(LOCK)).ok()?;
        if !matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)) {
            return None;
        }
        serde_json::from_slice(&storage::read_text(&self.path.join(RUNNING_HOST), 64 * 1024).ok()?)
            .ok()
    }

    /// The running host, or an error that says how to start one.
    pub fn require_host(&self) -> anyhow::Result<RunningHost> {
        self.running_host().with_context(|| {
            let demo = self.for_demo();
            let fix = match demo.running_host() {
                Some(_) => format!("For the demo, add: --data-dir \"{}\"", demo.path.display()),
                None => format!(
                    "Start the game with the XivMcp plugin, or run: {}",
                    self.command("serve")
                ),
            };
            format!("No host runs on {}. {fix}", self.path.display())
        })
    }

    /// The config that the running host was started with.
    pub fn running_config(&self) -> Option<PathBuf> {
        self.running_host()?.config.map(PathBuf::from)
    }

    /// Makes the folder if need be, and locks it for this process.
    pub fn lock(&self) -> anyhow::Result<DataDirLock> {
        let unwritable = |error| self.unwritable(&error);
        let lock = self.open_lock().map_err(unwritable)?;
        if !try_lock_with_retries(&lock).map_err(unwritable)? {
            let process = self.running_host().map(|host| format!(" (process {})", host.pid));
            bail!(
                "Another host{} already runs on {}. Use that one, stop it, or name another folder with --data-dir.",
                process.unwrap_or_default(),
                self.path.display()
            );
        }
        storage::remove(&self.path.join(RUNNING_HOST)).map_err(unwritable)?;
        storage::sweep(&self.path).map_err(unwritable)?;
        Ok(DataDirLock::new(self.clone(), lock))
    }

    fn open_lock(&self) -> io::Result<File> {
        storage::create_folder(&self.path)?;
        let path = self.path.join(LOCK);
        storage::patiently(|| storage::private_options().write(true).create(true).open(&path))
            .map_err(storage::naming(&path))
    }

    fn unwritable(&self, error: &io::Error) -> anyhow::Error {
        anyhow!(
            "The data folder {} cannot be written ({error}). Make it writable, or name another with --data-dir.",
            self.path.display()
        )
    }
}

/// Retries for a moment, since another process's [`DataDir::running_host`] takes the lock briefly.
fn try_lock_with_retries(lock: &File) -> io::Result<bool> {
    for _ in 0..25 {
        match lock.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Ok(false)
}
