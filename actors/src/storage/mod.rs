//! Files that must survive a kill. The functions here block, so actors write through a
//! [`write_behind::WriteBehind`] queue.

pub(crate) mod stored_files;
pub(crate) mod unsaved;
pub(crate) mod write_behind;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use atomicwrites::{AllowOverwrite, AtomicFile};
use sha2::{Digest, Sha256};

pub use self::stored_files::StoredFiles;

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Options under which a new file is for the user alone.
pub fn private_options() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Makes a folder for the user alone, unless it is there.
pub fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => io::Error::new(
            io::ErrorKind::NotADirectory,
            format!("{} is a file, and not a folder", path.display()),
        ),
        _ => error,
    })?;
    sync_parent(path)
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

/// Reads a file that the host wrote, as it was before an editor saved it again.
pub fn read_text(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    read(path, max_bytes).map(|bytes| as_written(&bytes).unwrap_or(bytes))
}

/// The bytes in UTF-8, with no byte order mark and with plain line ends. `None` if they are so.
pub(crate) fn as_written(bytes: &[u8]) -> Option<Vec<u8>> {
    let is_resaved =
        encoding_rs::Encoding::for_bom(bytes).is_some() || memchr::memchr(b'\r', bytes).is_some();
    is_resaved.then(|| encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").into_bytes())
}

/// A checksum of JSON, whatever its layout. It shows accidents and edits, not forgery.
pub(crate) fn json_sum(json: &[u8]) -> String {
    let mut digest = Sha256::new();
    json.split(u8::is_ascii_whitespace).for_each(|part| digest.update(part));
    hex::encode(&digest.finalize()[..8])
}

/// Fails if the JSON has changed since its sum was made. Earlier releases stored no sum.
pub(crate) fn check_json_sum(json: &str, sum: Option<&str>) -> io::Result<()> {
    match sum.is_none_or(|sum| sum == json_sum(json.as_bytes())) {
        true => Ok(()),
        false => Err(io::Error::new(io::ErrorKind::InvalidData, "it was edited")),
    }
}

pub fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Whether reading failed because of what the file holds.
pub fn is_damage(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, InvalidData, UnexpectedEof};
    matches!(error.kind(), FileTooLarge | InvalidData | UnexpectedEof)
}

/// Puts a file's path in an error about it.
pub fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// What the player can do about a failed read or write. It follows "The player can".
pub(crate) fn remedy(error: &io::Error) -> &'static str {
    use io::ErrorKind as Kind;
    match error.kind() {
        Kind::StorageFull | Kind::QuotaExceeded | Kind::FileTooLarge => "free some disk space",
        Kind::PermissionDenied | Kind::ReadOnlyFilesystem => "make xivmcp's data folder writable",
        Kind::NotADirectory | Kind::IsADirectory => "move away what is in its place",
        _ => "check the disk that holds xivmcp's data folder",
    }
}

/// A panic under one of these locks ends its actor, so nothing goes on with what it left.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
