//! A program under `plugins`, which connects to the host by itself.

use std::path::PathBuf;

use xivmcp_actors::Core;
use xivmcp_messages::Refusal;
use xivmcp_messages::ids::PluginId;

use super::{Ended, LaunchSpec, Process, Redactor, Supervised, WAITING_NOTE, output};
use crate::config::Program;
use crate::data_dir::Secret;

pub struct PluginProgram {
    pub program: Program,
    /// The config file's folder.
    pub folder: PathBuf,
    pub ipc: String,
    pub secret: Secret,
}

impl Supervised for PluginProgram {
    fn plugin(&self) -> &PluginId {
        &self.program.plugin
    }

    async fn reserve(&self, core: &Core) -> Result<(), Refusal> {
        core.expect_program(self.plugin().clone(), self.secret.expose()).await
    }

    async fn run(&self, core: &Core, running: &mut Option<Process>) -> Ended {
        let Self { program: Program { plugin, command }, folder, ipc, secret } = self;
        let env = vec![
            ("XIVMCP_IPC", ipc.as_str()),
            ("XIVMCP_PLUGIN", plugin.as_str()),
            ("XIVMCP_SECRET", secret.expose()),
        ];
        let redactor = &Redactor::new([secret.expose()]);
        let process = match Process::start(LaunchSpec { plugin, command, folder, env, redactor }) {
            Ok(process) => running.insert(process),
            Err(ended) => return ended,
        };
        core.notes().set(plugin, WAITING_NOTE, []);
        output::trace(process.take_stdout(), "stdout", plugin, redactor);
        process.ended().await
    }
}
