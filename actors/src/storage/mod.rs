//! Files that must survive a kill. The functions here block, so actors write through a
//! [`write_behind::WriteBehind`] queue.

pub(crate) mod write_behind;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use atomicwrites::{AllowOverwrite, AtomicFile};

/// Options under which a new file is for the user alone.
pub fn private_options() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Replaces a file. On return the new bytes are on the disk; until then the old ones are whole.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    patiently(|| {
        let mut options = private_options();
        options.write(true).create(true).truncate(true);
        let file = AtomicFile::new(path, AllowOverwrite);
        Ok(file.write_with_options(|file| file.write_all(bytes), options)?)
    })
}

/// Removes a file, if it is there. On return it stays gone.
pub fn remove(path: &Path) -> io::Result<()> {
    match patiently(|| fs::remove_file(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.and_then(|()| sync_parent(path)),
    }
}

/// Makes a file's creation, renaming or removal durable. Windows does that by itself.
pub fn sync_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

/// Reads a whole file, unless it is larger than anything that the host would have written.
pub fn read(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    patiently(|| File::open(path))?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// The text of a RON file that a person saved, whatever their editor's encoding and line ends.
pub fn ron_text(bytes: &[u8]) -> String {
    // A byte order mark overrides the encoding, which covers Notepad's UTF-16.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // RON ends a comment only at a line feed.
    text.replace("\r\n", "\n").replace('\r', "\n") + "\n"
}

/// Renames a file to `NAME.why`, or `NAME.why-2` and so on, so that nothing is overwritten.
pub fn set_aside(path: &Path, why: &str) -> io::Result<PathBuf> {
    let aside = (1..10_000)
        .map(|n| if n == 1 { why.to_owned() } else { format!("{why}-{n}") })
        .map(|suffix| path.with_added_extension(suffix))
        .find(|candidate| !candidate.exists())
        .ok_or(io::ErrorKind::AlreadyExists)?;
    patiently(|| fs::rename(path, &aside))?;
    sync_parent(path)?;
    Ok(aside)
}

/// Removes what a kill in the middle of [`replace`] left in a folder.
pub fn sweep(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(".atomicwrite")
            && let Err(error) = fs::remove_dir_all(entry.path())
        {
            tracing::debug!(path = %entry.path().display(), %error, "a leftover stays");
        }
    }
    Ok(())
}

/// Tries again for some seconds while a Windows virus scanner has the file open.
pub fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let is_locked = |error: &io::Error| {
        cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
    };
    for _ in 0..60 {
        match attempt() {
            Err(error) if is_locked(&error) => std::thread::sleep(Duration::from_millis(50)),
            outcome => return outcome,
        }
    }
    attempt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_aside_never_overwrites() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.json");
        let asides = [b"first", b"other"].map(|bytes| {
            replace(&path, bytes).unwrap();
            set_aside(&path, "damaged").unwrap()
        });
        assert_eq!(asides.map(|aside| read(&aside, 5).unwrap()), [b"first", b"other"]);
        assert!(!path.exists());
    }

    #[test]
    fn an_oversized_file_is_not_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, b"123456").unwrap();
        assert_eq!(read(file.path(), 5).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }
}
