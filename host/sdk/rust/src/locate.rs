//! Finding the host.

use std::path::{Path, PathBuf};

use directories::BaseDirs;
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ToFsName};
use serde::Deserialize;

#[derive(Debug, Clone)]
pub enum Location {
    Ipc(String),
    DataDir(PathBuf),
}

#[derive(Deserialize)]
struct HostFile {
    ipc: String,
}

impl Location {
    /// Where to look when the plugin names no place, in order.
    pub fn usual() -> Vec<Self> {
        if let Ok(ipc) = std::env::var("XIVMCP_IPC") {
            return vec![Self::Ipc(ipc)];
        }
        if let Some(data_dir) = std::env::var_os("XIVMCP_DATA_DIR") {
            return vec![Self::DataDir(data_dir.into())];
        }
        let Some(base) = BaseDirs::new() else { return Vec::new() };
        let own = base.data_local_dir().join("xivmcp");
        let in_game = base.data_dir().join("XIVLauncher/pluginConfigs/XivMcp");
        // Whoever runs the demo wants to try things there, not on their character.
        [own.join("demo"), own, in_game].map(Self::DataDir).into()
    }

    /// Connects, if a host listens there.
    pub async fn connect(&self) -> Option<Stream> {
        let ipc = match self.clone() {
            Self::Ipc(ipc) => ipc,
            Self::DataDir(path) => {
                tokio::task::spawn_blocking(move || ipc_of(&path)).await.ok()??
            }
        };
        Stream::connect(ipc.to_fs_name::<GenericFilePath>().ok()?).await.ok()
    }
}

fn ipc_of(data_dir: &Path) -> Option<String> {
    let file = std::fs::read(data_dir.join("host.json")).ok()?;
    serde_json::from_slice(&file).ok().map(|HostFile { ipc }| ipc)
}
