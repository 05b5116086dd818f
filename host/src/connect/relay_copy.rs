//! The copy of this program that AI apps start as `xivmcp stdio`.
//!
//! Dalamud installs each version of the plugin in a new folder and deletes the old one, which
//! Windows refuses while a program in it runs. So apps start a copy in the data folder.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use uuid::Uuid;
use xivmcp_actors::storage;

/// Starts the names of copies that are half written or replaced.
const LEFTOVER: &str = "leftover-";

pub fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("relay").join(format!("xivmcp{EXE_SUFFIX}"))
}

/// Makes the copy, or brings it up to date.
pub fn install(data_dir: &Path) -> io::Result<()> {
    copy_if_different(&std::env::current_exe()?, &path(data_dir))
}

/// Brings the copy up to date, if an app was ever set up to start it.
pub fn refresh(data_dir: &Path) {
    if path(data_dir).parent().is_some_and(Path::exists)
        && let Err(error) = install(data_dir)
    {
        tracing::warn!(%error, "The relay that AI apps start cannot be brought up to date.");
    }
}

fn copy_if_different(program: &Path, copy: &Path) -> io::Result<()> {
    let folder = copy.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    // A host that starts and `xivmcp connect` may be here at once.
    let lock = File::create(folder.join("update.lock"))?;
    lock.lock()?;

    let outcome = match same_bytes(program, copy) {
        Ok(true) => Ok(()),
        _ => replace(program, copy),
    };
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(LEFTOVER) {
            // One that still runs goes another time.
            let _ = fs::remove_file(entry.path());
        }
    }
    outcome
}

fn replace(program: &Path, copy: &Path) -> io::Result<()> {
    let leftover = || copy.with_file_name(format!("{LEFTOVER}{}", Uuid::new_v4().simple()));
    let new = leftover();
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
    let mut file = options.write(true).create_new(true).open(&new)?;
    io::copy(&mut File::open(program)?, &mut file)?;
    file.sync_all()?;
    drop(file);

    // Windows cannot replace a program that runs, but can rename it.
    let old = (cfg!(windows) && copy.exists()).then(leftover);
    if let Some(old) = &old {
        storage::patiently(|| fs::rename(copy, old))?;
    }
    storage::patiently(|| fs::rename(&new, copy)).inspect_err(|_| {
        let _ = old.map(|old| fs::rename(old, copy));
    })?;
    storage::sync_parent(copy)
}

/// Two builds can have one size, and an archive can give them one date. This reads both in small
/// pieces, so it costs the host no memory.
fn same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let (mut one, mut other) = (BufReader::new(File::open(one)?), File::open(other)?);
    if one.get_ref().metadata()?.len() != other.metadata()?.len() {
        return Ok(false);
    }
    let mut piece = Vec::new();
    while !one.fill_buf()?.is_empty() {
        piece.resize(one.buffer().len(), 0);
        other.read_exact(&mut piece)?;
        if piece != one.buffer() {
            return Ok(false);
        }
        one.consume(piece.len());
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_is_rewritten_only_when_a_byte_differs_and_leaves_nothing_behind() {
        let data_dir = tempfile::tempdir().unwrap();
        let (program, copy) = (data_dir.path().join("program"), path(data_dir.path()));
        refresh(data_dir.path());
        assert!(!copy.exists());

        for version in ["1", "2", "10"] {
            let bytes = "x".repeat(100_000) + version;
            fs::write(&program, &bytes).unwrap();
            copy_if_different(&program, &copy).unwrap();
            assert_eq!(fs::read_to_string(&copy).unwrap(), bytes);
        }

        let long_ago = std::time::UNIX_EPOCH;
        File::options().write(true).open(&copy).unwrap().set_modified(long_ago).unwrap();
        fs::write(copy.with_file_name("leftover-1"), "half").unwrap();
        copy_if_different(&program, &copy).unwrap();
        assert_eq!(fs::metadata(&copy).unwrap().modified().unwrap(), long_ago);
        assert_eq!(fs::read_dir(copy.parent().unwrap()).unwrap().count(), 2);
    }
}
