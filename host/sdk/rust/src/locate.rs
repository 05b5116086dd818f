//! Finding the host.

use std::path::{Path, PathBuf};

use directories::BaseDirs;
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ToFsName};
use serde::Deserialize;

use crate::environment::Environment;

#[derive(Debug, Clone, PartialEq, Eq)]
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
    pub fn defaults(environment: &Environment) -> Vec<Self> {
        if let Some(ipc) = &environment.ipc {
            return vec![Self::Ipc(ipc.clone())];
        }
        if let Some(data_dir) = &environment.data_dir {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_named_by_the_environment_is_the_only_one_tried_and_otherwise_the_demo_is_first() {
        let mut environment = Environment::default();
        let defaults = Location::defaults(&environment);
        assert!(
            matches!(&defaults[..], [Location::DataDir(demo), _, _] if demo.ends_with("xivmcp/demo"))
        );
        environment.data_dir = Some("folder".into());
        assert_eq!(Location::defaults(&environment), [Location::DataDir("folder".into())]);
        environment.ipc = Some("socket".into());
        assert_eq!(Location::defaults(&environment), [Location::Ipc("socket".into())]);
    }
}
