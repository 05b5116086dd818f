//! Puts this server into AI apps' settings, and leaves the rest of their files as it was.
//!
//! Every function that takes or finds a path blocks on the disk.

mod apps;
mod file;
mod json;
#[cfg(test)]
mod tests;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::{Map, Value};
use xivmcp_messages::{Refusal, refusal};

pub use apps::App;
use file::SettingsFile;

use crate::config::Config;
use crate::data_dir::DataDir;

/// The server's name in the apps' settings.
const NAME: &str = "ffxiv";

/// How an app reaches this host. It holds the token, so it has no `Debug`.
#[derive(Clone)]
pub struct Server {
    pub url: String,
    pub token: String,
    /// This program, which apps without HTTP start as `xivmcp stdio`.
    pub program: PathBuf,
    pub data_dir: PathBuf,
}

impl Server {
    pub fn new(
        url: impl Into<String>,
        token: impl Into<String>,
        data_dir: impl Into<PathBuf>,
    ) -> Self {
        let program = std::env::current_exe().unwrap_or_else(|_| "xivmcp".into());
        Self { url: url.into(), token: token.into(), program, data_dir: data_dir.into() }
    }

    /// The host that runs on a data folder, or else the one that would.
    pub fn of(data_dir: &DataDir) -> anyhow::Result<Self> {
        let url = match data_dir.running_host() {
            Some(host) => host.addresses.mcp_url,
            None => {
                let port = Config::load(None, data_dir.path())?.port;
                ensure!(
                    port != 0,
                    "With port: 0 the address changes at each start. Set a port in config.ron."
                );
                format!("http://127.0.0.1:{port}/mcp")
            }
        };
        Ok(Self::new(url, data_dir.assistant_token()?.expose(), data_dir.path()))
    }

    /// A copy with the token masked, to show on a screen.
    pub fn hidden(&self) -> Self {
        Self { token: "•".repeat(12), ..self.clone() }
    }
}

/// What one settings file says of this server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SetupState {
    NotSetUp,
    Current,
    /// It has another address, token or program.
    Outdated,
    Unreadable(Refusal),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileChange {
    None,
    /// A new file has no backup.
    Written {
        backup: Option<PathBuf>,
    },
}

/// What this server's entry must hold. Whatever else the user put there stays.
struct ServerEntry {
    fields: Map<String, Value>,
    /// Keys of the other transport, which would contradict `fields`.
    conflicting_keys: &'static [&'static str],
}

impl ServerEntry {
    fn matches(&self, found: &Value) -> bool {
        fn holds(found: &Value, wanted: &Map<String, Value>) -> bool {
            wanted.iter().all(|(key, wanted)| match wanted {
                Value::Object(inner) => holds(&found[key], inner),
                _ => found[key] == *wanted,
            })
        }
        holds(found, &self.fields)
            && self.conflicting_keys.iter().all(|key| found.get(key).is_none())
    }
}

/// JSON or TOML. `servers_key` is the top-level key of the servers. An error says what is wrong
/// with the text, and never quotes it, since it may hold other servers' secrets.
trait SettingsFormat {
    fn find(&self, text: &str, servers_key: &str) -> Result<Option<Value>, String>;
    fn set(&self, text: &str, servers_key: &str, entry: &ServerEntry) -> Result<String, String>;
    fn remove(&self, text: &str, servers_key: &str) -> Result<String, String>;
}

impl App {
    /// A settings file with this server alone, for a person to copy from.
    pub fn snippet(self, server: &Server) -> String {
        self.format().set("", self.servers_key(), &self.entry(server)).unwrap_or_default()
    }

    /// The state of each of the app's settings files that exists.
    pub fn check(self, server: &Server) -> Vec<(PathBuf, SetupState)> {
        let existing = self.files().into_iter().filter(|path| path.exists());
        existing.map(|path| (path.clone(), self.setup_state(&path, server))).collect()
    }

    pub fn setup_state(self, path: &Path, server: &Server) -> SetupState {
        match self.open(path) {
            Ok((_, None)) => SetupState::NotSetUp,
            Ok((_, Some(found))) if self.entry(server).matches(&found) => SetupState::Current,
            Ok(_) => SetupState::Outdated,
            Err(refusal) => SetupState::Unreadable(refusal),
        }
    }

    /// Adds this server to a settings file, or brings its entry up to date.
    pub fn add(self, path: &Path, server: &Server) -> Result<FileChange, Refusal> {
        let (file, found) = self.open(path)?;
        let entry = self.entry(server);
        if found.is_some_and(|found| entry.matches(&found)) {
            return Ok(FileChange::None);
        }
        let edited = self.format().set(file.text(), self.servers_key(), &entry);
        self.save(&file, edited, |found| found.is_some_and(|found| entry.matches(&found)))
    }

    pub fn remove(self, path: &Path) -> Result<FileChange, Refusal> {
        let (file, Some(_)) = self.open(path)? else { return Ok(FileChange::None) };
        self.save(&file, self.format().remove(file.text(), self.servers_key()), |found| {
            found.is_none()
        })
    }

    fn open(self, path: &Path) -> Result<(SettingsFile, Option<Value>), Refusal> {
        let file = SettingsFile::read(path).map_err(|why| self.left_alone(path, &why))?;
        let found = self.format().find(file.text(), self.servers_key());
        Ok((file, found.map_err(|why| self.left_alone(path, &why))?))
    }

    /// Writes an edit only if reading it back shows that it did what was meant.
    fn save(
        self,
        file: &SettingsFile,
        edited: Result<String, String>,
        is_right: impl FnOnce(Option<Value>) -> bool,
    ) -> Result<FileChange, Refusal> {
        let saved = edited.and_then(|text| {
            let found = self.format().find(&text, self.servers_key());
            if !is_right(found.map_err(|why| format!("the edit would have broken it ({why})"))?) {
                return Err(format!("its entry {NAME} could not be edited safely"));
            }
            file.replace(&text)
        });
        let backup = saved.map_err(|why| self.left_alone(file.path(), &why))?;
        Ok(FileChange::Written { backup })
    }

    fn left_alone(self, path: &Path, why: &str) -> Refusal {
        refusal!(
            "{} was left alone: {why}. Fix that and try again, or edit it yourself with the \
             settings from `xivmcp connect {} --print`.",
            path.display(),
            self.id()
        )
    }
}
