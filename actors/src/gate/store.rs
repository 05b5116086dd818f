//! The decisions on disk: one file for each plugin, and one for the rest. Everything here blocks.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xivmcp_messages::ids::PluginId;

use super::records::{HostRecord, PluginRecord};
use crate::storage;
use crate::warnings::Warnings;

const FORMAT: u32 = 1;
const FOLDER: &str = "decisions";
const HOST_FILE: &str = "host.json";
const PLUGIN_PREFIX: &str = "plugin-";
const MAX_FILE_BYTES: u64 = 256 * 1024 * 1024;

/// Which file. The host's sorts first, so grants are gone from the disk before their plugin is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Host,
    Plugin(PluginId),
}

pub(super) enum Write {
    Host(HostRecord),
    Plugin(Box<PluginRecord>),
    Remove(PluginId),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    decisions: T,
}

pub(crate) struct Stored {
    pub(super) folder: PathBuf,
    pub(super) host: HostRecord,
    pub(super) plugins: Vec<PluginRecord>,
}

enum Unreadable {
    Damaged(String),
    /// Not the file's fault, so it stays where it is and the host does not start.
    Fatal(io::Error),
}

pub(crate) fn load(data_dir: &Path, warnings: &Warnings) -> io::Result<Stored> {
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

    let host_path = folder.join(HOST_FILE);
    let host = match read(&host_path) {
        Ok(host) => host,
        Err(Unreadable::Fatal(error)) if error.kind() == io::ErrorKind::NotFound => {
            // One that was set aside may have denied anything, and nothing was decided since.
            let was_damaged = host_path.with_added_extension("damaged").exists();
            if was_damaged { HostRecord::wary() } else { HostRecord::default() }
        }
        Err(Unreadable::Fatal(error)) => return Err(error),
        Err(Unreadable::Damaged(damage)) => {
            set_aside(&host_path, damage, "Every module asks now; set them again in /xivmcp.")?;

            HostRecord::wary()
        }
    };
    let mut plugins = Vec::new();
    for path in plugin_files(&folder)? {
        match read_plugin(&folder, &path) {
            Ok(record) => plugins.push(record),
            Err(Unreadable::Fatal(error)) => return Err(error),
            Err(Unreadable::Damaged(damage)) => {
                set_aside(&path, damage, "That plugin needs your consent again.")?;
            }
        }
    }
    Ok(Stored { folder, host, plugins })
}

/// What is wrong with the stored decisions. It changes nothing.
pub(crate) fn check(data_dir: &Path) -> Vec<String> {
    let folder = data_dir.join(FOLDER);
    let host = folder.join(HOST_FILE);
    let plugins = plugin_files(&folder).unwrap_or_default().into_iter();
    let readings = plugins.map(|path| (read_plugin(&folder, &path).err(), path));
    let problem = |(unreadable, path): (Option<Unreadable>, PathBuf)| match unreadable? {
        Unreadable::Fatal(error) if error.kind() == io::ErrorKind::NotFound => None,
        Unreadable::Fatal(error) => Some(format!("{} cannot be read: {error}", path.display())),
        Unreadable::Damaged(damage) => Some(format!("{} is damaged: {damage}", path.display())),
    };
    readings.chain([(read::<HostRecord>(&host).err(), host)]).filter_map(problem).collect()
}

/// On return every write is on the disk.
pub(super) fn save<'a>(
    folder: &Path,
    writes: impl IntoIterator<Item = &'a Write>,
) -> io::Result<()> {
    writes.into_iter().try_for_each(|write| match write {
        Write::Host(record) => write_file(&folder.join(HOST_FILE), record),
        Write::Plugin(record) => write_file(&plugin_path(folder, &record.plugin), record),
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

fn read_plugin(folder: &Path, path: &Path) -> Result<PluginRecord, Unreadable> {
    let record: PluginRecord = read(path)?;
    if record.identity.is_none() || plugin_path(folder, &record.plugin) != path {
        return Err(Unreadable::Damaged("it does not say whose it is".to_owned()));
    }
    Ok(record)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Unreadable> {
    let bytes = storage::read(path, MAX_FILE_BYTES).map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => Unreadable::Damaged("it is too large".to_owned()),
        _ => Unreadable::Fatal(error),
    })?;
    let damaged = |error: serde_json::Error| Unreadable::Damaged(error.to_string());
    let file: Versioned<&RawValue> = serde_json::from_slice(&bytes).map_err(damaged)?;
    if file.format > FORMAT {
        let newer = format!("{} was written by a newer xivmcp. Update xivmcp", path.display());
        return Err(Unreadable::Fatal(io::Error::other(newer)));
    }
    serde_json::from_str(file.decisions.get()).map_err(damaged)
}

fn write_file(path: &Path, decisions: &impl Serialize) -> io::Result<()> {
    storage::replace(path, &serde_json::to_vec_pretty(&Versioned { format: FORMAT, decisions })?)
}
