//! The one door into the actors, for the program around them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::time::timeout;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::audit_writer::{FlushAudit, ReadAudit};
use xivmcp_messages::actor::gate::{
    Act, CheckStorable, CloseGate, Expect, IsSuspended, ListTools, ShowDecisions,
};
use xivmcp_messages::actor::scheduler::{ControlJob, GetJob, ListJobs, PauseCause, PauseJobs};
use xivmcp_messages::actor::supervisor::{Fault, ReportFault, ShowChildren};
use xivmcp_messages::audit::{AuditPage, AuditQuery};
use xivmcp_messages::call::{AssistantReply, Cancellation, ListedTool};
use xivmcp_messages::ids::{JobId, PluginId};
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::overview::{ActorStatus, Overview};
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::settings::Settings;
use xivmcp_messages::wire::Frame;
use xivmcp_messages::wire::plugin::Notice;

use crate::bulletin::Bulletin;
use crate::call::{direct, listing};
use crate::clock::Clock;
use crate::connection::{Connection, identity_of};
use crate::game_link::GameLink;
use crate::own_tools::OwnTools;
use crate::runtime::{self, CORE_ACTORS};
use crate::services::{Foundation, Services, within_disk_patience};

/// How long a stopping host waits for calls to wind down, and then for each further stage.
const STOPPING_PATIENCE: Duration = Duration::from_secs(2);

pub struct Setup {
    pub data_dir: PathBuf,
    pub settings: Settings,
    pub player_key: String,
    pub clock: Clock,
}

/// A handle on the running actors. It stays valid when they are rebuilt.
#[derive(Clone)]
pub struct Core {
    current: watch::Receiver<Services>,
    player_key: Arc<str>,
    failure: Cancellation,
    actions: Arc<Mutex<()>>,
}

impl Core {
    /// Loads what is stored and starts the actors. It must be called inside an actix system.
    pub async fn start(setup: Setup) -> Result<Self, Refusal> {
        let Setup { data_dir, settings, player_key, clock } = setup;
        let foundation = Foundation {
            data_dir,
            settings,
            clock,
            bulletin: Bulletin::default(),
            tool_changes: watch::Sender::default(),
            own_tools: Arc::new(OwnTools::new()?),
            game: GameLink::default(),
        };
        let living = runtime::build(&foundation, 0).await?;
        let (publish, current) = watch::channel(living.services.clone());
        let core = Self {
            current,
            player_key: player_key.into(),
            failure: Cancellation::default(),
            actions: Arc::default(),
        };
        let failure = core.failure.clone();
        actix::spawn(async move {
            if let Err(reason) = runtime::supervise(foundation, living, publish).await {
                failure.cancel(reason);
            }
        });
        Ok(core)
    }

    pub(crate) fn services(&self) -> Services {
        self.current.borrow().clone()
    }

    /// Resolves if the actors cannot be kept running. The host must then stop.
    pub async fn failed(&self) -> Refusal {
        self.failure.cancelled().await
    }

    /// Stops in order: jobs pause, plugins are told, calls wind down, and all is written.
    pub async fn shutdown(&self) {
        let services = self.services();
        let pause = || {
            let reason = "xivmcp was stopped.".to_owned();
            services.scheduler.send(PauseJobs { cause: PauseCause::HostStopping, reason })
        };
        let store = async || {
            let stored = async { tokio::join!(pause(), services.gate.send(CloseGate {})) };
            timeout(STOPPING_PATIENCE, stored).await.ok();
        };
        services.calls.close();
        store().await;
        services.plugins.notify_all(&Notice::Disposing {});
        if timeout(STOPPING_PATIENCE, services.calls.wait()).await.is_err() {
            services.plugins.abandon_calls();
            timeout(STOPPING_PATIENCE, services.calls.wait()).await.ok();
        }
        // Calls that ended meanwhile may have finished a step, or earned a suspension.
        store().await;
        timeout(STOPPING_PATIENCE, services.audit.send(FlushAudit {})).await.ok();
        services.ended.cancel();
    }

    pub async fn list_tools(&self) -> Result<Arc<[ListedTool]>, Refusal> {
        let tools = self.services().gate.send(ListTools {}).await?;
        Ok(tools.iter().map(|tool| listing::listed(tool)).collect())
    }

    pub fn tool_changes(&self) -> watch::Receiver<()> {
        self.services().tool_changes.subscribe()
    }

    /// A call by the assistant. `cancelled` resolving cancels it, and so does dropping this future.
    pub async fn call(
        &self,
        tool: String,
        args: Value,
        cancelled: impl Future<Output = ()> + Send,
        progress: impl FnMut(String) + Send,
    ) -> AssistantReply {
        direct::run(&self.services(), tool, args, cancelled, progress).await
    }

    pub async fn overview(&self) -> Result<Overview, Refusal> {
        let services = self.services();
        let (decisions, jobs, children) = tokio::try_join!(
            services.gate.send(ShowDecisions {}),
            services.scheduler.send(ListJobs { by: Controller::Player }),
            services.supervisor.send(ShowChildren {}),
        )?;
        let core_actor = |name: &str| ActorStatus {
            name: name.to_owned(),
            plugin: None,
            state: "running".to_owned(),
            restarts: services.rebuilds,
            calls_in_flight: if name == "gate" { decisions.calls_in_flight } else { 0 },
        };
        let suspended = decisions.plugins.iter().filter(|view| view.suspension.is_some());
        let suspended: Vec<_> = suspended.map(|view| Some(view.plugin.clone())).collect();
        let mut actors: Vec<_> = CORE_ACTORS.map(core_actor).into_iter().chain(children).collect();
        for actor in actors.iter_mut().filter(|actor| suspended.contains(&actor.plugin)) {
            "suspended".clone_into(&mut actor.state);
        }
        let game = services.game.state().borrow().clone();
        Ok(Overview {
            now: services.clock.now(),
            game,
            decisions,
            jobs,
            actors,
            warnings: services.bulletin.warnings(),
        })
    }

    /// Signals whenever something that the player can see has changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.services().bulletin.subscribe()
    }

    /// Returns once the player's action is in force and stored.
    pub async fn act(&self, action: Action, from: Surface) -> Result<(), Refusal> {
        let services = self.services();
        // Only a grant waits for the disk, and a refusal behind it must not overtake it.
        let in_order = self.actions.lock().await;
        within_disk_patience(services.gate.send(CheckStorable { action: action.clone(), from }))
            .await?;
        match action {
            Action::Job { id, control } => {
                let done =
                    services.scheduler.send(ControlJob { id, by: Controller::Player, control });
                drop(in_order);
                done.await?.map(drop)
            }
            action => {
                let done = services.gate.send(Act { action, from });
                drop(in_order);
                done.await?
            }
        }
    }

    /// A job with its steps and its log, as the player sees it.
    pub async fn job(&self, id: JobId) -> Result<JobView, Refusal> {
        self.services().scheduler.send(GetJob { id, by: Controller::Player }).await?
    }

    pub async fn audit(&self, query: AuditQuery) -> Result<AuditPage, Refusal> {
        self.services().audit.send(ReadAudit { query }).await?
    }

    pub fn game(&self) -> GameLink {
        self.services().game.clone()
    }

    /// For a new IPC peer. The receiver holds the frames to write to it, and ends with the link.
    pub fn connection(&self, program: Option<String>) -> (Connection, mpsc::Receiver<Frame>) {
        Connection::open(self.services(), self.player_key.clone(), program)
    }

    /// Reserves a plugin's name for a program that the host is about to start with this secret.
    pub async fn expect_program(&self, plugin: PluginId, secret: &str) -> Result<(), Refusal> {
        self.services().gate.send(Expect { plugin, identity: identity_of(secret) }).await?
    }

    /// Counts a started program's death as a fault, and returns when it may be started again.
    ///
    /// `how` follows the words "its program".
    pub async fn program_died(&self, plugin: PluginId, how: String) {
        let fault = ReportFault { plugin: plugin.clone(), fault: Fault::ProgramDied(how) };
        let backoff = self.services().supervisor.send(fault).await;
        tokio::time::sleep(backoff.unwrap_or(STOPPING_PATIENCE)).await;
        let mut changes = self.changes();
        loop {
            let suspended = self.services().gate.send(IsSuspended { plugin: plugin.clone() }).await;
            if suspended == Ok(false) || changes.changed().await.is_err() {
                return;
            }
        }
    }
}

/// The own tools as the assistant sees them, for when no host runs.
pub fn own_tool_listing() -> Result<Vec<ListedTool>, Refusal> {
    Ok(OwnTools::new()?.iter().map(|tool| listing::listed(tool)).collect())
}
