//! A Unix socket, in a folder that only the user can enter.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};
use nix::unistd::geteuid;
use tokio::task::spawn_blocking;

use crate::data_dir::CHECK_FILES_EVERY;

/// What every system's `sockaddr_un` can hold.
const MAX_PATH_BYTES: usize = 100;

pub fn bind(data_dir: &Path) -> io::Result<(Listener, String)> {
    // The data folder's path may be too long, or its file system may hold no sockets.
    bind_in(&data_dir.join("ipc"), "host.sock").or_else(|_| {
        let folder = format!("/tmp/xivmcp-{}", geteuid());
        bind_in(folder.as_ref(), &format!("{}.sock", super::fingerprint(data_dir)?))
    })
}

fn bind_in(folder: &Path, name: &str) -> io::Result<(Listener, String)> {
    let path = folder.join(name);
    let address = path.to_str().filter(|path| path.len() <= MAX_PATH_BYTES);
    let address = address.ok_or(ErrorKind::InvalidFilename)?.to_owned();
    make_private(folder)?;
    if path.symlink_metadata().is_ok() {
        fs::remove_file(&path)?;
    }
    Ok((listen(&path)?, address))
}

fn listen(path: &Path) -> io::Result<Listener> {
    let name = path.to_fs_name::<GenericFilePath>()?;
    let listener = ListenerOptions::new().name(name).create_tokio()?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// A cleaner of `/tmp` may delete the socket, and no plugin could then connect.
pub async fn rebind_once_deleted(address: &str) -> Listener {
    loop {
        tokio::time::sleep(CHECK_FILES_EVERY).await;
        let path = PathBuf::from(address);
        // Whatever is there may be another host's, so only a free name is taken.
        let rebind = move || {
            path.parent()
                .filter(|_| !path.exists())
                .map(|folder| make_private(folder).and_then(|()| listen(&path)))
        };
        match spawn_blocking(rebind).await {
            Ok(Some(Ok(listener))) => return listener,
            Ok(Some(Err(error))) => {
                tracing::debug!(%error, "the deleted socket was not made again")
            }
            Ok(None) | Err(_) => {}
        }
    }
}

fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // Anyone can have made a folder in /tmp, or a link in its place.
    let found = folder.symlink_metadata()?;
    if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("{} is not this user's alone", folder.display())));
    }
    Ok(())
}

/// The path of a process's executable. Only Linux has `/proc`.
pub fn executable_path(pid: i32) -> Option<String> {
    Some(fs::read_link(format!("/proc/{pid}/exe")).ok()?.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_others_can_enter_or_a_link_is_not_used() {
        let root = tempfile::tempdir().unwrap();
        let [own, open, link] = ["own", "open", "link"].map(|name| root.path().join(name));
        make_private(&own).unwrap();
        make_private(&open).unwrap();
        fs::set_permissions(&open, Permissions::from_mode(0o755)).unwrap();
        std::os::unix::fs::symlink(&own, &link).unwrap();
        assert_eq!([own, open, link].map(|path| make_private(&path).is_ok()), [true, false, false]);
    }
}
