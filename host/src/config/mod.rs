//! `config.ron`: the operator's settings. The player's decisions are not among them.

mod parse;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use xivmcp_actors::storage;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::settings::{LongCalls, Settings};
use xivmcp_messages::{Refusal, refusal, refuse};

pub const FILE_NAME: &str = "config.ron";
const DEFAULT_PORT: u16 = 37521;
const MAX_BYTES: u64 = 1024 * 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Config {
    pub port: u16,
    pub approval_timeout_secs: u64,
    pub handover_after_secs: u64,
    pub cancel_grace_secs: u64,
    pub settle_ms: u64,
    pub long_call_secs: u64,
    pub long_calls: LongCalls,
    pub plugins: Vec<Program>,
    pub otlp_endpoint: Option<String>,
    /// Where these settings came from, unless they are the defaults for want of a file.
    pub file: Option<PathBuf>,
}

/// A plugin that the host starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    pub plugin: PluginId,
    /// The program and its arguments. Never empty.
    pub command: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        let settings = Settings::default();
        Self {
            port: DEFAULT_PORT,
            approval_timeout_secs: settings.approval_timeout.as_secs(),
            handover_after_secs: settings.handover_after.as_secs(),
            cancel_grace_secs: settings.cancel_grace.as_secs(),
            settle_ms: settings.settle.as_millis() as u64,
            long_call_secs: settings.long_call.as_secs(),
            long_calls: settings.long_calls,
            plugins: Vec::new(),
            otlp_endpoint: None,
            file: None,
        }
    }
}

impl Config {
    /// Reads `file`, or else the data folder's `config.ron` if there is one.
    pub fn load(file: Option<&Path>, data_dir: &Path) -> Result<Self, Refusal> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let path = file.map_or_else(|| data_dir.join(FILE_NAME), Path::to_owned);
        let shown = path.display();
        let bytes = match storage::read(&path, MAX_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if file.is_none() && matches!(error.kind(), NotFound | NotADirectory) => {
                return Ok(Self::default());
            }
            Err(error) => {
                refuse!("{shown} cannot be read ({error}). Check its path, permissions and size.")
            }
        };
        let config = Self::from_bytes(&bytes).map_err(|mistake| refusal!("{shown}:{mistake}"))?;
        Ok(Self { file: Some(path), ..config })
    }

    /// Reads a file's contents. A refusal starts with `LINE:COLUMN: `.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Refusal> {
        // A byte order mark overrides the encoding, which covers Notepad's UTF-16.
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        // RON ends a comment only at a line feed.
        parse::config(&(text.replace("\r\n", "\n").replace('\r', "\n") + "\n"))
    }

    pub fn settings(&self) -> Settings {
        Settings {
            approval_timeout: Duration::from_secs(self.approval_timeout_secs),
            handover_after: Duration::from_secs(self.handover_after_secs),
            cancel_grace: Duration::from_secs(self.cancel_grace_secs),
            settle: Duration::from_millis(self.settle_ms),
            long_call: Duration::from_secs(self.long_call_secs),
            long_calls: self.long_calls,
            ..Settings::default()
        }
    }
}

/// The settings as a `config.ron` would give them. RON writes strings the way Rust does.
impl fmt::Display for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "(\n    port: {},", self.port)?;
        writeln!(out, "    approval_timeout_secs: {},", self.approval_timeout_secs)?;
        writeln!(out, "    handover_after_secs: {},", self.handover_after_secs)?;
        writeln!(out, "    cancel_grace_secs: {},", self.cancel_grace_secs)?;
        writeln!(out, "    settle_ms: {},", self.settle_ms)?;
        writeln!(out, "    long_call_secs: {},", self.long_call_secs)?;
        writeln!(out, "    long_calls: {:?},", self.long_calls)?;
        write!(out, "    plugins: [")?;
        for Program { plugin, command } in &self.plugins {
            write!(out, "\n        (plugin: \"{plugin}\", command: {command:?}),")?;
        }
        writeln!(out, "{}],", if self.plugins.is_empty() { "" } else { "\n    " })?;
        match &self.otlp_endpoint {
            Some(endpoint) => write!(out, "    otlp_endpoint: {endpoint:?},\n)"),
            None => write!(out, "    otlp_endpoint: None,\n)"),
        }
    }
}
