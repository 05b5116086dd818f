//! Starts the programs and the servers that the config lists.

use std::io;
use std::path::{Path, PathBuf};

use xivmcp_actors::Core;

use crate::config::{Config, Endpoint};
use crate::data_dir::{DataDir, Secret};
use crate::programs::{PluginProgram, Programs};
use crate::samples::market;
use crate::servers::ServerPlugin;

/// So many refused entries are shown in the window, to leave room for other warnings.
const REFUSALS_SHOWN: usize = 8;

pub struct Launcher<'a> {
    pub core: &'a Core,
    pub programs: &'a Programs,
    pub key: &'a Secret,
    pub ipc: &'a str,
    /// The host's own.
    pub port: u16,
}

impl Launcher<'_> {
    pub fn start_all(&self, config: Config, data_dir: &DataDir, is_demo: bool) -> io::Result<()> {
        let folder = config_folder(&config, data_dir)?;
        // The host remembers a name's secret, so it must be the same at every launch.
        let start_server = |server, identity: &str| {
            let secret = self.key.derive(&format!("server {identity}"));
            let server = ServerPlugin::new(server, folder.clone(), secret);
            self.programs.start(self.core.clone(), server);
        };
        if is_demo {
            let market = market::server().map_err(io::Error::other)?;
            if !config.lists(&market.plugin) {
                // Not by its command, so that its consent outlives a move of this program.
                start_server(market, "practice market");
            }
        }
        for program in config.plugins {
            let purpose = format!("program {}", program.plugin.as_str().to_ascii_lowercase());
            let (secret, ipc) = (self.key.derive(&purpose), self.ipc.to_owned());
            let program = PluginProgram { program, folder: folder.clone(), ipc, secret };
            self.programs.start(self.core.clone(), program);
        }
        let mut refused: Vec<_> = config.refused.iter().map(ToString::to_string).collect();
        for server in config.servers {
            if matches!(&server.endpoint, Endpoint::Http { url, .. } if url.port() == Some(self.port))
            {
                let plugin = &server.plugin;
                refused.push(format!(
                    "The url of {plugin} is xivmcp's own. Give the other server's port."
                ));
            } else {
                let identity = server.endpoint.identity();
                start_server(server, &identity);
            }
        }
        if refused.len() > REFUSALS_SHOWN {
            refused.truncate(REFUSALS_SHOWN - 1);
            let check = data_dir.command("config check");
            refused.push(format!("More servers are left out. To see all, run: {check}"));
        }
        for (index, refusal) in refused.into_iter().enumerate() {
            self.core.warnings().warn(&format!("server entry {index}"), refusal);
        }
        Ok(())
    }
}

/// Where the config's programs run, and what their relative paths start from.
fn config_folder(config: &Config, data_dir: &DataDir) -> io::Result<PathBuf> {
    let file = config.file.as_deref().map(std::path::absolute).transpose()?;
    Ok(file.as_deref().and_then(Path::parent).unwrap_or(data_dir.path()).to_owned())
}
