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
use crate::environment::Environment;
use crate::ledger::report::NeedsPlayer;
use crate::storage::{self, StoredFiles};

/// The topic of the warning that says why the host turned Stop everything on.
pub(super) const STOP_WARNING: &str = "stopped by the host";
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

impl Key {
    /// `None` if `path` is not one of the decisions in `folder`.
    pub(super) fn of(folder: &Path, path: &Path) -> Option<Self> {
        match path.strip_prefix(folder).ok()?.to_str()? {
            HOST_FILE => Some(Self::Host),
            LIMITS_FILE => Some(Self::Limits),
            name => name
                .strip_prefix(PLUGIN_PREFIX)?
                .strip_suffix(".json")?
                .parse()
                .ok()
                .map(Self::Plugin),
        }
    }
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
    sum: Option<String>,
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

/// Reads the decisions. If one that is lost may have been a no, Stop everything is turned on.
///
/// `was_unsaved` says that the last gate ended with changes that it could not write.
pub(crate) fn load(env: &Environment, was_unsaved: bool) -> io::Result<StoredDecisions> {
    let Environment { files, warnings, .. } = env;
    let folder = env.data_dir.join(FOLDER);
    storage::create_folder(&folder)?;
    storage::sweep(&folder).map_err(storage::naming(&folder))?;

    let (host_path, limits_path) = (folder.join(HOST_FILE), folder.join(LIMITS_FILE));
    let stored_host = take(&host_path, read::<HostFile>(&host_path), files)?;
    let stored_limits = take(&limits_path, read::<PlayerLimits>(&limits_path), files)?;
    let has_copy = matches!(stored_host, Found::Whole(_));
    let mut stop_reasons = Vec::new();
    let mut host = match stored_host {
        Found::Whole(host) => host,
        Found::Nothing => HostFile::default(),
        Found::Loss(loss) => {
            stop_reasons.push(format!(
                "{loss} It held your settings for the modules, which all ask now, your remembered answers and your spending approvals."
            ));
            HostFile { modes: HostModes::all_ask(), ..HostFile::default() }
        }
    };
    let are_limits_lost = matches!(stored_limits, Found::Loss(_));
    match stored_limits {
        Found::Whole(limits) => host.limits = limits,
        Found::Nothing => {}
        Found::Loss(loss) if has_copy => {
            warnings.warn(LIMITS_FILE, format!("{loss} Your limits were taken from their copy."));
        }
        Found::Loss(loss) => stop_reasons.push(format!("{loss} Your limits are lost.")),
    }
    if was_unsaved {
        stop_reasons.push("A Deny or a limit that you set last may be lost.".to_owned());
    }
    if !stop_reasons.is_empty() {
        let advice = "So Stop everything is on. Check your settings, then choose Release.";
        let reason = format!("{} {advice}", stop_reasons.join(" "));
        warnings.warn(STOP_WARNING, &reason);
        host.modes.stop_everything(reason);
    }
    if !has_copy || !stop_reasons.is_empty() {
        write_file(&host_path, &host, files)?;
    }
    if are_limits_lost {
        write_file(&limits_path, &host.limits, files)?;
    }

    let mut plugins = Vec::new();
    let mut losses = Vec::new();
    for path in plugin_files(&folder)? {
        match take(&path, read_plugin(&folder, &path), files)? {
            Found::Whole(plugin) => plugins.push(plugin),
            Found::Loss(loss) => losses.push(loss),
            Found::Nothing => {}
        }
    }
    let deleted = files.take_deleted(&folder).into_iter();
    losses.extend(deleted.map(|path| format!("{} was deleted.", path.display())));
    let advice =
        "Such a plugin needs your consent again, and its settings and any suspension are gone.";
    warnings.warn_of_all("plugins' decisions", &losses, advice);
    Ok(StoredDecisions { folder, host, plugins })
}

/// The file that every start leaves.
pub(crate) fn host_path(data_dir: &Path) -> PathBuf {
    data_dir.join(FOLDER).join(HOST_FILE)
}

/// What a start finds in a file's place.
enum Found<T> {
    Whole(T),
    /// It was never written.
    Nothing,
    /// A sentence on what became of it.
    Loss(String),
}

/// Watches a file that could be read, and sets a damaged one aside.
fn take<T>(path: &Path, read: Result<T, LoadError>, files: &StoredFiles) -> io::Result<Found<T>> {
    let shown = path.display();
    let loss = match read {
        Ok(content) => return files.watch(path, 0).map(|()| Found::Whole(content)),
        Err(LoadError::Damaged(damage)) => {
            let aside = storage::set_aside(path, "damaged")?;
            format!("{shown} was damaged ({damage}), and is set aside as {}.", aside.display())
        }
        Err(LoadError::Fatal(error)) if error.kind() != io::ErrorKind::NotFound => {
            return Err(storage::naming(path)(error));
        }
        // A start that set it aside may have ended before it wrote a new one.
        Err(_) if path.with_added_extension("damaged").exists() => {
            format!("{shown} is missing, and a damaged one was set aside beside it.")
        }
        Err(_) if files.least_bytes(path).is_some() => format!("{shown} was deleted."),
        Err(_) => return Ok(Found::Nothing),
    };
    files.forget(path);
    Ok(Found::Loss(loss))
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
    files: &StoredFiles,
) -> io::Result<()> {
    writes.into_iter().try_for_each(|write| match write {
        Write::Limits(limits) => write_file(&folder.join(LIMITS_FILE), limits, files),
        Write::Host(record) => write_file(&folder.join(HOST_FILE), record, files),
        Write::Plugin(file) => write_file(&plugin_path(folder, &file.record.plugin), file, files),
        Write::Remove(plugin) => files.remove(&plugin_path(folder, plugin)),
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
    let bytes = storage::read_text(path, MAX_FILE_BYTES).map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => LoadError::Damaged("it is too large".to_owned()),
        _ => LoadError::Fatal(error),
    })?;
    let file: Versioned<&RawValue> = serde_json::from_slice(&bytes)?;
    if file.format > FORMAT {
        let newer = "it was written by a newer xivmcp. Update xivmcp";
        return Err(LoadError::Fatal(io::Error::other(newer)));
    }
    storage::check_json_sum(file.decisions.get(), file.sum.as_deref())
        .map_err(|error| LoadError::Damaged(error.to_string()))?;
    Ok(serde_json::from_str(file.decisions.get())?)
}

fn write_file(path: &Path, decisions: &impl Serialize, files: &StoredFiles) -> io::Result<()> {
    let sum = Some(storage::json_sum(&serde_json::to_vec(decisions)?));
    let bytes = serde_json::to_vec_pretty(&Versioned { format: FORMAT, sum, decisions })?;
    files.replace(path, &bytes, 0)?;
    files.save_list_with(path);
    Ok(())
}
