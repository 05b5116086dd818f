//! Puts this server into AI apps' settings, and leaves the rest of their files as it was.
//!
//! Every function that takes or finds a path blocks on the disk.

mod apps;
mod entry;
mod file;
mod json;
mod locations;
pub mod relay_copy;
mod state;
#[cfg(test)]
mod tests;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::Value;
use xivmcp_messages::{Refusal, refusal, refuse};

pub use apps::App;
use entry::ServerEntry;
use file::SettingsFile;
pub use state::{Setup, SetupReader, SetupState, Staleness};

use crate::config::Config;
use crate::data_dir::DataDir;

/// The server's name in the apps' settings.
const NAME: &str = "ffxiv";

/// How an app reaches this host. It may hold the token, so it has no `Debug`.
#[derive(Clone)]
pub enum Server {
    /// The app starts `xivmcp stdio`, which finds the host whenever one runs on this folder.
    Relay {
        data_dir: PathBuf,
    },
    Http {
        url: String,
        token: String,
    },
}

impl Server {
    /// The relay, with the program that it names in place.
    pub fn installed_relay(data_dir: &DataDir) -> Result<Self, Refusal> {
        let data_dir = data_dir.path();
        if data_dir.to_str().is_none() {
            refuse!("No settings file can hold the path {}. Rename it.", data_dir.display());
        }
        relay_copy::install(data_dir).map_err(|error| {
            refusal!(
                "xivmcp cannot be copied to {} ({error}). Free some disk space, or make the folder writable.",
                relay_copy::path(data_dir).display()
            )
        })?;
        Ok(Self::Relay { data_dir: data_dir.into() })
    }

    /// The address of the host that runs on a data folder, or else of the one that would.
    pub fn http(data_dir: &DataDir) -> anyhow::Result<Self> {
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
        Ok(Self::Http { url, token: data_dir.assistant_token()?.expose().into() })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileChange {
    None,
    /// A new file has no backup.
    Written {
        backup: Option<PathBuf>,
    },
}

/// JSON or TOML. An error says what is wrong with the text, and never quotes it, since it may hold
/// other servers' secrets.
trait SettingsFormat {
    fn find(&self, text: &str, servers_key: &str) -> Result<Option<Value>, String>;
    fn set(&self, text: &str, servers_key: &str, entry: &ServerEntry) -> Result<String, String>;
    fn remove(&self, text: &str, servers_key: &str) -> Result<String, String>;
}

/// A settings file that was understood.
struct Settings {
    file: SettingsFile,
    servers_key: &'static str,
    /// This server's entry.
    entry: Option<Value>,
}

impl App {
    /// A settings file with this server alone, for a person to copy from.
    pub fn snippet(self, server: &Server) -> String {
        let entry = self.entry(server, &Value::Null);
        self.servers_key("").and_then(|key| self.format().set("", key, &entry)).unwrap_or_default()
    }

    /// Adds this server to a settings file, or brings its entry up to date.
    pub fn add(self, path: &Path, server: &Server) -> Result<FileChange, Refusal> {
        let settings = self.open(path)?;
        let found = settings.entry.as_ref().unwrap_or(&Value::Null);
        let entry = self.entry(server, found);
        if entry.matches(found) {
            return Ok(FileChange::None);
        }
        let edited = self.format().set(settings.file.text(), settings.servers_key, &entry);
        self.save(&settings, edited, |found| found.is_some_and(|found| entry.matches(&found)))
    }

    pub fn remove(self, path: &Path) -> Result<FileChange, Refusal> {
        let settings = self.open(path)?;
        if settings.entry.is_none() {
            return Ok(FileChange::None);
        }
        let edited = self.format().remove(settings.file.text(), settings.servers_key);
        self.save(&settings, edited, |found| found.is_none())
    }

    fn open(self, path: &Path) -> Result<Settings, Refusal> {
        let opened = SettingsFile::read(path).and_then(|file| {
            let servers_key = self.servers_key(file.text())?;
            let entry = self.format().find(file.text(), servers_key)?;
            Ok(Settings { file, servers_key, entry })
        });
        opened.map_err(|why| left_alone(path, &why))
    }

    /// Writes an edit only if reading it back shows that it did what was meant.
    fn save(
        self,
        Settings { file, servers_key, .. }: &Settings,
        edited: Result<String, String>,
        is_right: impl FnOnce(Option<Value>) -> bool,
    ) -> Result<FileChange, Refusal> {
        let saved = edited.and_then(|text| {
            let found = self.format().find(&text, servers_key);
            if !is_right(found.map_err(|why| format!("the edit would have broken it ({why})"))?) {
                return Err(format!("its entry {NAME} could not be edited safely"));
            }
            file.replace(&text)
        });
        let backup = saved.map_err(|why| left_alone(file.path(), &why))?;
        Ok(FileChange::Written { backup })
    }
}

fn left_alone(path: &Path, why: &str) -> Refusal {
    refusal!(
        "{} was left alone: {why}. Fix that and try again, or edit it yourself with the settings \
         from --print or the window's Connect tab.",
        path.display()
    )
}
