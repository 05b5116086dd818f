//! What the environment tells a plugin. A host that starts the program sets it.

use std::env;
use std::path::PathBuf;

#[derive(Default)]
pub struct Environment {
    pub ipc: Option<String>,
    pub data_dir: Option<PathBuf>,
    pub plugin: Option<String>,
    pub secret: Option<String>,
}

impl Environment {
    pub fn read() -> Self {
        Self {
            ipc: env::var("XIVMCP_IPC").ok(),
            data_dir: env::var_os("XIVMCP_DATA_DIR").map(PathBuf::from),
            plugin: env::var("XIVMCP_PLUGIN").ok(),
            secret: env::var("XIVMCP_SECRET").ok(),
        }
    }
}
