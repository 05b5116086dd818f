//! Whether each app's settings lead to this host.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use xivmcp_messages::Refusal;

use super::entry::command_line;
use super::{App, Server, relay_copy};
use crate::data_dir::DataDir;

/// What one settings file says of this server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SetupState {
    NotSetUp,
    Current,
    /// Setting the app up again would mend it.
    Stale(Staleness),
    Unreadable(Refusal),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Staleness {
    /// It has this host's address and token, and not the relay.
    Address,
    /// It starts the relay from another path than the copy's.
    OtherProgram,
    MissingCopy,
    OtherHost,
}

impl Staleness {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Address => {
                "It has this host's address, which works only if the host starts before the app."
            }
            Self::OtherProgram => "It starts xivmcp from a path that an update can take away.",
            Self::MissingCopy => "The program that it starts is gone.",
            Self::OtherHost => "It has another data folder, address or token than this host's.",
        }
    }
}

/// One settings file that exists.
pub struct Setup {
    pub app: App,
    pub file: PathBuf,
    pub state: SetupState,
}

/// Reads the apps' settings. The window asks at every redraw, so a file is parsed only when it
/// has changed.
#[derive(Default)]
pub struct SetupReader {
    known: HashMap<(App, PathBuf), KnownFile>,
}

struct KnownFile {
    /// When it was modified, and its size.
    version: (SystemTime, u64),
    entry: Option<Value>,
}

impl SetupReader {
    /// `http` is the host's address and token, if it has them yet.
    pub fn read(&mut self, data_dir: &DataDir, http: Option<&Server>) -> Vec<Setup> {
        let files =
            App::ALL.iter().flat_map(|&app| app.files().into_iter().map(move |file| (app, file)));
        let setups = files.filter(|(_, file)| file.exists()).map(|(app, file)| Setup {
            state: self.state(app, &file, data_dir, http),
            app,
            file,
        });
        setups.collect()
    }

    pub(super) fn state(
        &mut self,
        app: App,
        file: &Path,
        data_dir: &DataDir,
        http: Option<&Server>,
    ) -> SetupState {
        match self.entry(app, file) {
            Ok(None) => SetupState::NotSetUp,
            Ok(Some(found)) => staleness(app, &found, data_dir, http)
                .map_or(SetupState::Current, SetupState::Stale),
            Err(refusal) => SetupState::Unreadable(refusal),
        }
    }

    fn entry(&mut self, app: App, file: &Path) -> Result<Option<Value>, Refusal> {
        let version = fs::metadata(file).and_then(|it| Ok((it.modified()?, it.len()))).ok();
        let key = (app, file.to_owned());
        if let Some(known) = self.known.get(&key).filter(|known| Some(known.version) == version) {
            return Ok(known.entry.clone());
        }
        let entry = app.open(file)?.entry;
        self.known
            .extend(version.map(|version| (key, KnownFile { version, entry: entry.clone() })));
        Ok(entry)
    }
}

fn staleness(
    app: App,
    found: &Value,
    data_dir: &DataDir,
    http: Option<&Server>,
) -> Option<Staleness> {
    let program = match command_line(found)[..] {
        [program, "stdio", "--data-dir", named] if same_path(named, data_dir.path()) => program,
        [program, "stdio"] if data_dir.is_default() => program,
        _ if http.is_some_and(|http| app.entry(http, found).matches(found)) => {
            return Some(Staleness::Address);
        }
        _ => return Some(Staleness::OtherHost),
    };
    let copy = relay_copy::path(data_dir.path());
    if !same_path(program, &copy) {
        return Some(Staleness::OtherProgram);
    }
    (!copy.exists()).then_some(Staleness::MissingCopy)
}

fn same_path(written: &str, path: &Path) -> bool {
    let resolved = || Some(fs::canonicalize(written).ok()? == fs::canonicalize(path).ok()?);
    Path::new(written) == path || resolved() == Some(true)
}
