//! The programs under `plugins` in the config: started, restarted, and stopped with the host.

mod output;
mod process;

use std::path::PathBuf;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use xivmcp_actors::Core;

use crate::config::Program;
use crate::data_dir::Secret;
use crate::tasks::Tasks;
use process::{Launch, Process};

/// How long a program whose name is refused waits before it asks again.
const ASK_AGAIN: Duration = Duration::from_secs(5);

pub struct Programs {
    core: Core,
    ipc: String,
    player_key: Secret,
    /// The config file's folder.
    folder: PathBuf,
    tasks: Tasks,
    told: CancellationToken,
}

impl Programs {
    pub fn new(core: Core, ipc: String, player_key: Secret, folder: PathBuf) -> Self {
        Self {
            core,
            ipc,
            player_key,
            folder,
            tasks: Tasks::default(),
            told: CancellationToken::new(),
        }
    }

    pub fn start(&self, program: Program) {
        // The host remembers a name's secret, so it must be the same at every launch.
        let purpose = format!("program {}", program.plugin.as_str().to_ascii_lowercase());
        let launch = Launch {
            program,
            folder: self.folder.clone(),
            ipc: self.ipc.clone(),
            secret: self.player_key.derive(&purpose),
        };
        let (core, tasks, told) = (self.core.clone(), self.tasks.clone(), self.told.clone());
        self.tasks.spawn(async move {
            let mut running = None;
            tokio::select! {
                biased;
                () = tasks.stopping() => {}
                () = keep_running(&core, &launch, &mut running) => {}
            }
            if let Some(process) = running {
                told.cancelled().await;
                process.stop().await;
            }
        });
    }

    /// From now on a program that ends is neither at fault nor started again.
    pub fn stop_restarting(&self) {
        self.tasks.stop();
    }

    /// Ends the programs, once the actors have told them that the host is stopping.
    pub async fn stop(&self) {
        self.told.cancel();
        self.tasks.ended(process::LONGEST_STOP).await;
    }
}

async fn keep_running(core: &Core, launch: &Launch, running: &mut Option<Process>) {
    let plugin = &launch.program.plugin;
    loop {
        let mut reported = false;
        while let Err(refusal) = core.expect_program(plugin.clone(), launch.secret.expose()).await {
            if !std::mem::replace(&mut reported, true) {
                tracing::warn!(%plugin, "its program is not started: {refusal}");
            }
            tokio::time::sleep(ASK_AGAIN).await;
        }
        let how = match Process::start(launch) {
            Ok(process) => format!("ended ({})", running.insert(process).ended().await),
            Err(error) => {
                format!("could not be started ({error}); check its command in config.ron")
            }
        };
        *running = None;
        tracing::warn!(%plugin, "its program {how}");
        core.program_died(plugin.clone(), how).await;
    }
}
