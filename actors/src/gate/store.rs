//! The decisions on disk: one file for each plugin, and one for the rest. Everything here blocks.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xivmcp_messages::actor::gate::SuspicionCause;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::overview::{Excuse, RememberedAnswer};
use xivmcp_messages::player_limits::PlayerLimits;

use super::grants::{HostModes, PluginModes, StoredApproval};
use super::questions::StoredQuestion;
use super::registry::PluginRecord;
use crate::ledger::report::NeedsPlayer;
use crate::storage;
use crate::warnings::Warnings;

const FORMAT: u32 = 1;
const FOLDER: &str = "decisions";
const HOST_FILE: &str = "host.json";
const LIMITS_FILE: &str = "limits.json";
const PLUGIN_PREFIX: &str = "plugin-";
const MAX_FILE_BYTES: u64 = 256 * 1024 * 1024;

/// Which file. The host's sorts before the plugins', so grants are gone from the disk before their plugin is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Limits,
    Host,
    Plugin(PluginId),
}

pub enum Write {
    Limits(PlayerLimits),
    Host(HostFile),
    Plugin(Box<PluginFile>),
    Remove(PluginId),
}

/// The decisions that belong to no one plugin.
#[derive(Default, Serialize, Deserialize)]
pub struct HostFile {
    #[serde(flatten)]
    pub modes: HostModes,
    pub remembered: Vec<RememberedAnswer>,
    pub spending: Vec<StoredApproval>,
    #[serde(default)]
    pub excuses: Vec<Excuse>,
    /// A copy of their own file, so that damage to either lifts none.
    #[serde(default)]
    pub limits: PlayerLimits,
}

/// What each machine stores about one plugin.
#[derive(Serialize)]
pub struct PluginFile {
    #[serde(flatten)]
    pub record: PluginRecord,
    #[serde(flatten)]
    pub modes: PluginModes,
    #[serde(rename = "doubts")]
    pub questions: Vec<StoredQuestion>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    decisions: T,
}

pub(crate) struct StoredDecisions {
    pub(super) folder: PathBuf,
    pub(super) host: HostFile,
    pub(super) plugins: Vec<PluginFile>,
}

enum LoadError {
    Damaged(String),
    /// Not the file's fault, so it stays where it is and the host does not start.
    Fatal(io::Error),
}

impl From<serde_json::Error> for LoadError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

pub(crate) fn load(data_dir: &Path, warnings: &Warnings) -> io::Result<StoredDecisions> {
    let folder = data_dir.join(FOLDER);
    fs::create_dir_all(&folder)?;
    storage::sweep(&folder)?;
    let set_aside = |path: &Path, damage: String, consequence: &str| {
        let aside = storage::set_aside(path, "damaged")?;
        let warning = format!(
            "A file of your decisions was damaged ({damage}) and is set aside as {}. {consequence}",
            aside.display()
        );
        warnings.warn(&path.to_string_lossy(), warning);
        io::Result::Ok(())
    };

    let all_ask = || HostFile { modes: HostModes::all_ask(), ..HostFile::default() };
    let host_path = folder.join(HOST_FILE);
    let stored_host = read::<HostFile>(&host_path);
    let has_copy = stored_host.is_ok();
    let mut host = match stored_host {
        Ok(host) => host,
        Err(LoadError::Fatal(error)) if error.kind() == io::ErrorKind::NotFound => {
            // One that was set aside may have denied anything, and nothing was decided since.
            let was_damaged = host_path.with_added_extension("damaged").exists();
            if was_damaged { all_ask() } else { HostFile::default() }
        }
        Err(LoadError::Fatal(error)) => return Err(error),
        Err(LoadError::Damaged(damage)) => {
            set_aside(&host_path, damage, "Every module asks now; set them again in /xivmcp.")?;
            all_ask()
        }
    };
    let limits_path = folder.join(LIMITS_FILE);
    let are_limits_lost = match read(&limits_path) {
        Ok(limits) => {
            host.limits = limits;
            false
        }
        Err(LoadError::Fatal(error)) if error.kind() == io::ErrorKind::NotFound => {
            !has_copy && limits_path.with_added_extension("damaged").exists()
        }
        Err(LoadError::Fatal(error)) => return Err(error),
        Err(LoadError::Damaged(damage)) => {
            let consequence = match has_copy {
                true => "Your limits were taken from their copy.",
                false => {
                    "Your limits are lost, so Stop everything is on. Set them again, then release it."
                }
            };
            set_aside(&limits_path, damage, consequence)?;
            !has_copy
        }
    };
    if are_limits_lost {
        host.modes.stop_everything();
    }
    let mut plugins = Vec::new();
    for path in plugin_files(&folder)? {
        match read_plugin(&folder, &path) {
            Ok(record) => plugins.push(record),
            Err(LoadError::Fatal(error)) => return Err(error),
            Err(LoadError::Damaged(damage)) => {
                set_aside(&path, damage, "That plugin needs your consent again.")?;
            }
        }
    }
    Ok(StoredDecisions { folder, host, plugins })
}

/// What is wrong with the stored decisions. It changes nothing.
pub(crate) fn check(data_dir: &Path) -> Vec<String> {
    let folder = data_dir.join(FOLDER);
    let host = folder.join(HOST_FILE);
    let limits = folder.join(LIMITS_FILE);
    let plugins = plugin_files(&folder).unwrap_or_default().into_iter();
    let readings = plugins.map(|path| (read_plugin(&folder, &path).err(), path));
    let problem = |(error, path): (Option<LoadError>, PathBuf)| match error? {
        LoadError::Fatal(error) if error.kind() == io::ErrorKind::NotFound => None,
        LoadError::Fatal(error) => Some(format!("{} cannot be read: {error}", path.display())),
        LoadError::Damaged(damage) => Some(format!("{} is damaged: {damage}", path.display())),
    };
    let others =
        [(read::<HostFile>(&host).err(), host), (read::<PlayerLimits>(&limits).err(), limits)];
    readings.chain(others).filter_map(problem).collect()
}

/// Whether the stored limits, or their copy, hold a daily cap. It changes nothing.
pub(crate) fn has_caps(data_dir: &Path) -> bool {
    let folder = data_dir.join(FOLDER);
    let copy = |_| read::<HostFile>(&folder.join(HOST_FILE)).map(|host| host.limits);
    let limits = read::<PlayerLimits>(&folder.join(LIMITS_FILE)).or_else(copy);
    limits.is_ok_and(|limits| !limits.daily_caps.is_empty())
}

/// What waits for the player in the files that can be read. It changes nothing.
pub(crate) fn needs_player(data_dir: &Path) -> Vec<NeedsPlayer> {
    let folder = data_dir.join(FOLDER);
    let mut paths = plugin_files(&folder).unwrap_or_default();
    paths.sort();
    let mut needs = Vec::new();
    for file in paths.iter().filter_map(|path| read_plugin(&folder, path).ok()) {
        let plugin = file.record.plugin;
        let (asking, holding): (Vec<_>, Vec<_>) = (file.questions.into_iter())
            .partition(|question| question.suspicion.cause == SuspicionCause::LongCall);
        needs.extend(asking.into_iter().map(|question| NeedsPlayer::WasItYou(question.tool)));
        needs.extend(holding.first().map(|_| NeedsPlayer::Held(plugin.clone())));
        if let Some(suspension) = file.record.suspension {
            needs.push(NeedsPlayer::Suspended { plugin, reason: suspension.reason });
        }
    }
    needs
}

/// On return every write is on the disk.
pub(super) fn save<'a>(
    folder: &Path,
    writes: impl IntoIterator<Item = &'a Write>,
) -> io::Result<()> {
    writes.into_iter().try_for_each(|write| match write {
        Write::Limits(limits) => write_file(&folder.join(LIMITS_FILE), limits),
        Write::Host(record) => write_file(&folder.join(HOST_FILE), record),
        Write::Plugin(file) => write_file(&plugin_path(folder, &file.record.plugin), file),
        Write::Remove(plugin) => storage::remove(&plugin_path(folder, plugin)),
    })
}

fn plugin_path(folder: &Path, plugin: &PluginId) -> PathBuf {
    folder.join(format!("{PLUGIN_PREFIX}{}.json", plugin.as_str().to_ascii_lowercase()))
}

fn plugin_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(PLUGIN_PREFIX) && name.ends_with(".json") {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}

fn read_plugin(folder: &Path, path: &Path) -> Result<PluginFile, LoadError> {
    #[derive(Deserialize)]
    struct Rest {
        #[serde(flatten)]
        modes: PluginModes,
        doubts: Vec<StoredQuestion>,
    }
    // Read in two parts, since a flattened record could not keep its schemas as text.
    let text: Box<RawValue> = read(path)?;
    let record: PluginRecord = serde_json::from_str(text.get())?;
    let Rest { modes, doubts: questions } = serde_json::from_str(text.get())?;
    if record.identity.is_none() || plugin_path(folder, &record.plugin) != path {
        return Err(LoadError::Damaged("it does not say whose it is".to_owned()));
    }
    Ok(PluginFile { record, modes, questions })
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, LoadError> {
    let bytes = storage::read(path, MAX_FILE_BYTES).map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => LoadError::Damaged("it is too large".to_owned()),
        _ => LoadError::Fatal(error),
    })?;
    let file: Versioned<&RawValue> = serde_json::from_slice(&bytes)?;
    if file.format > FORMAT {
        let newer = format!("{} was written by a newer xivmcp. Update xivmcp", path.display());
        return Err(LoadError::Fatal(io::Error::other(newer)));
    }
    Ok(serde_json::from_str(file.decisions.get())?)
}

fn write_file(path: &Path, decisions: &impl Serialize) -> io::Result<()> {
    storage::replace(path, &serde_json::to_vec_pretty(&Versioned { format: FORMAT, decisions })?)
}
