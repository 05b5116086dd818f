//! `config.ron`: the operator's settings. The player's decisions are not among them.

mod errors;
mod server;
mod server_entries;
#[cfg(test)]
mod tests;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::{Deserialize, Serialize};
use xivmcp_actors::storage;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::settings::{AtControls, LongCalls, Settings};
use xivmcp_messages::{Refusal, refusal, refuse};

pub use self::server::{Endpoint, PrivateValues, Server};

pub const FILE_NAME: &str = "config.ron";
const DEFAULT_PORT: u16 = 37521;
const MAX_BYTES: u64 = 1024 * 1024;

/// Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "values::port")]
    pub port: u16,
    #[serde(deserialize_with = "values::seconds")]
    pub approval_timeout_secs: u64,
    #[serde(deserialize_with = "values::seconds")]
    pub handover_after_secs: u64,
    #[serde(deserialize_with = "values::seconds")]
    pub cancel_grace_secs: u64,
    #[serde(deserialize_with = "values::milliseconds")]
    pub settle_ms: u64,
    #[serde(deserialize_with = "values::seconds")]
    pub long_call_secs: u64,
    #[serde(deserialize_with = "values::long_calls")]
    pub long_calls: LongCalls,
    #[serde(deserialize_with = "values::at_controls")]
    pub at_controls: AtControls,
    #[serde(deserialize_with = "values::milliseconds")]
    pub at_controls_ms: u64,
    #[serde(deserialize_with = "values::milliseconds")]
    pub follow_ms: u64,
    #[serde(deserialize_with = "values::programs")]
    pub plugins: Vec<Program>,
    /// Read in a pass of their own, in which a mistake costs one entry.
    #[serde(deserialize_with = "values::read_later")]
    pub servers: Vec<Server>,
    #[serde(deserialize_with = "values::http_url")]
    pub otlp_endpoint: Option<String>,
    /// The file that was read, if there was one.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// Why entries of `servers` were left out, each with its place in the file.
    #[serde(skip)]
    pub refused: Vec<Refusal>,
}

/// A plugin that the host starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
            at_controls: settings.at_controls,
            at_controls_ms: settings.at_controls_for.as_millis() as u64,
            follow_ms: settings.follow.as_millis() as u64,
            plugins: Vec::new(),
            servers: Vec::new(),
            otlp_endpoint: None,
            file: None,
            refused: Vec::new(),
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
        let in_file = |mistake: &Refusal| refusal!("{shown}:{mistake}");
        let config = Self::from_bytes(&bytes).map_err(|mistake| in_file(&mistake))?;
        let refused = config.refused.iter().map(in_file).collect();
        Ok(Self { file: Some(path), refused, ..config })
    }

    /// Reads a file's contents. A refusal starts with `LINE:COLUMN: `.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Refusal> {
        let text = storage::ron_text(bytes);
        let mut parser = ron::Deserializer::from_str_with_options(&text, &ron_options())
            .map_err(|error| errors::syntax(&text, &error))?;
        if parser.remainder().is_empty() {
            return Ok(Self::default());
        }
        let mut config: Self = serde_path_to_error::deserialize(&mut parser)
            .map_err(|error| errors::explain(&text, &parser, error))?;
        parser.end().map_err(|error| errors::syntax(&text, &parser.span_error(error)))?;
        server_entries::read(&text, &mut config);
        Ok(config)
    }

    /// Whether a program or a server has this name.
    pub fn lists(&self, plugin: &PluginId) -> bool {
        self.plugins.iter().any(|program| program.plugin == *plugin)
            || self.servers.iter().any(|server| server.plugin == *plugin)
    }

    pub fn settings(&self) -> Settings {
        Settings {
            approval_timeout: Duration::from_secs(self.approval_timeout_secs),
            handover_after: Duration::from_secs(self.handover_after_secs),
            cancel_grace: Duration::from_secs(self.cancel_grace_secs),
            settle: Duration::from_millis(self.settle_ms),
            long_call: Duration::from_secs(self.long_call_secs),
            long_calls: self.long_calls,
            at_controls: self.at_controls,
            at_controls_for: Duration::from_millis(self.at_controls_ms),
            follow: Duration::from_millis(self.follow_ms),
            ..Settings::default()
        }
    }
}

/// The settings as a `config.ron` would give them, but for the values that may be secret.
impl fmt::Display for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = PrettyConfig::new().depth_limit(2).new_line("\n");
        ron_options().to_writer_pretty(out, self, style).map_err(|_| fmt::Error)
    }
}

fn ron_options() -> ron::Options {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_NEWTYPES)
        .with_recursion_limit(32)
}
