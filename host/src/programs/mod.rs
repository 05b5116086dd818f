//! The programs and the servers in the config: started, restarted, and stopped with the host.

pub mod output;
mod plugin;
mod process;
mod redactor;

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use xivmcp_actors::Core;
use xivmcp_messages::Refusal;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::overview::Note;

pub use self::plugin::PluginProgram;
pub use self::process::{LaunchSpec, Process};
pub use self::redactor::Redactor;
use crate::tasks::TaskGroup;

/// The pause before another try, where the last one's end was no fault.
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// The topic of the note that says what a plugin waits for. Its run clears it once it is up.
pub const WAITING_NOTE: &str = "waiting";
const RESTART_NOTE: &str = "restart";

/// A plugin that the host keeps running.
pub trait Supervised: 'static {
    fn plugin(&self) -> &PluginId;

    /// Reserves its name.
    async fn reserve(&self, core: &Core) -> Result<(), Refusal>;

    /// One run. Its process goes into `running`, which outlives the future, to be stopped in order.
    async fn run(&self, core: &Core, running: &mut Option<Process>) -> Ended;
}

/// Why a run is over.
pub enum Ended {
    /// A fault. `how` follows the words "its program", and `detail` may hold the program's own.
    Died { how: String, detail: Option<String> },
    /// No fault: it is waited for. The text is for its card.
    Away(String),
}

impl Ended {
    pub fn died(how: impl Into<String>) -> Self {
        Self::Died { how: how.into(), detail: None }
    }
}

#[derive(Default)]
pub struct Programs {
    tasks: TaskGroup,
    /// Cancelled once the actors have sent `Disposing` to the programs.
    may_stop: CancellationToken,
}

impl Programs {
    pub fn start(&self, core: Core, supervised: impl Supervised) {
        let tasks = self.tasks.clone();
        let may_stop = self.may_stop.clone();
        self.tasks.spawn(async move {
            let mut running = None;
            let kept = keep_running(&core, &supervised, &tasks, &mut running);
            may_stop.run_until_cancelled(kept).await;
            if let Some(mut process) = running {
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

async fn keep_running(
    core: &Core,
    supervised: &impl Supervised,
    tasks: &TaskGroup,
    running: &mut Option<Process>,
) {
    let plugin = supervised.plugin();
    let note = |topic, note: Option<Note>| core.notes().set(plugin, topic, note);
    while !tasks.is_stopping() {
        let ended = match supervised.reserve(core).await {
            Ok(()) => supervised.run(core, running).await,
            Err(refusal) => {
                Ended::Away(format!("Its entry in config.ron is not in use. {refusal}"))
            }
        };
        if tasks.is_stopping() {
            return;
        }
        let output = match running.take() {
            Some(process) => process.last_output().await,
            None => None,
        };
        match ended {
            Ended::Away(why) => {
                note(WAITING_NOTE, Some(Note::problem(why)));
                tokio::time::sleep(RETRY_AFTER).await;
            }
            Ended::Died { how, detail } => {
                let detail = detail.map(|detail| format!(": {detail}")).unwrap_or_default();
                let output = output.map(|it| format!(" Its last output: {it}")).unwrap_or_default();
                let what = format!("program {how}{}.{output}", detail.trim_end_matches('.'));
                note(WAITING_NOTE, None);
                note(RESTART_NOTE, Some(Note::problem(format!("Its {what}"))));
                core.program_died(plugin.clone(), how).await;
                note(
                    RESTART_NOTE,
                    Some(Note::fact(format!("It was started again after its {what}"))),
                );
            }
        }
    }
}
