//! The programs under `plugins` in the config: started, restarted, and stopped with the host.

mod output;
mod process;

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use xivmcp_actors::Core;

use crate::tasks::TaskGroup;
pub use process::LaunchSpec;
use process::Process;

/// How long a program whose name is refused waits before it asks again.
const RETRY_AFTER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Programs {
    tasks: TaskGroup,
    /// Cancelled once the actors have sent `Disposing` to the programs.
    may_stop: CancellationToken,
}

impl Programs {
    pub fn start(&self, core: Core, launch: LaunchSpec) {
        let tasks = self.tasks.clone();
        let may_stop = self.may_stop.clone();
        self.tasks.spawn(async move {
            let mut running = None;
            tokio::select! {
                biased;
                () = tasks.stopping() => {}
                () = keep_running(&core, &launch, &mut running) => {}
            }
            if let Some(process) = running {
                may_stop.cancelled().await;
                process.stop().await;
            }
        });
    }

    /// From now on a program that ends is neither at fault nor started again.
    pub fn stop_restarting(&self) {
        self.tasks.stop();
    }

    /// Ends the programs. Call it once the actors have told them that the host is stopping.
    pub async fn stop(&self) {
        self.may_stop.cancel();
        self.tasks.ended(process::LONGEST_STOP).await;
    }
}

async fn keep_running(core: &Core, launch: &LaunchSpec, running: &mut Option<Process>) {
    let plugin = &launch.program.plugin;
    loop {
        let mut reported = false;
        while let Err(refusal) = core.expect_program(plugin.clone(), launch.secret.expose()).await {
            if !std::mem::replace(&mut reported, true) {
                tracing::warn!(%plugin, "its program is not started: {refusal}");
            }
            tokio::time::sleep(RETRY_AFTER).await;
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
