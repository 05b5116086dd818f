//! The one door into the actors, for the program around them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::actor::audit_writer::{FlushAudit, ReadAudit};
use xivmcp_messages::actor::gate::{
    Act, CancelCalls, CheckAction, IsSuspended, ListTools, ReserveName, ShowGate,
};
use xivmcp_messages::actor::observer::{CloseLedger, SumJobCosts, SumLedger, SumLedgerCached};
use xivmcp_messages::actor::saved_jobs::{DeleteSavedJob, ListSavedJobs, RunSavedJob, SetSchedule};
use xivmcp_messages::actor::scheduler::{ControlJob, GetJob, ListJobs, PauseCause, PauseJobs};
use xivmcp_messages::actor::supervisor::{Fault, ListPluginActors, ReportFault};
use xivmcp_messages::audit::{AuditPage, AuditQuery};
use xivmcp_messages::call::{AssistantReply, ListedTool};
use xivmcp_messages::ids::{JobId, PluginId};
use xivmcp_messages::job::{Controller, JobView};
use xivmcp_messages::overview::{ActorState, Overview};
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::report::{JobCosts, Period, Report};
use xivmcp_messages::settings::Settings;
use xivmcp_messages::wire::Frame;
use xivmcp_messages::wire::plugin::Notice;
use xivmcp_messages::{Refusal, refusal};

use crate::call::{self, direct};
use crate::clock::Clock;
use crate::connection::{self, Connection, identity_of};
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::ledger::report::{self, NeedsPlayer};
use crate::notes::Notes;
use crate::own_tools::OwnTools;
use crate::port::unless_disk_hangs;
use crate::supervisor::{CoreActor, Tree};
use crate::warnings::Warnings;
use crate::{bridge, gate, listing, scheduler};

/// How long a stopping host waits for calls to wind down, and then for each further stage.
const STOP_STAGE_LIMIT: Duration = Duration::from_secs(2);

pub struct Setup {
    pub data_dir: PathBuf,
    pub settings: Settings,
    pub player_key: String,
    pub clock: Clock,
}

/// A handle on the running actors. It stays valid when they are rebuilt.
#[derive(Clone)]
pub struct Core {
    pub(crate) tree: Arc<Tree>,
    call_ports: Arc<call::Ports>,
    connection_ports: Arc<connection::Ports>,
    player_key: Arc<str>,
    /// Held while an action is on its way to its actor, so that actions keep their order.
    action_order: Arc<Mutex<()>>,
}

impl Core {
    /// Loads what is stored and starts the actors. It must be called inside an actix system.
    pub async fn start(setup: Setup) -> Result<Self, Refusal> {
        let Setup { data_dir, settings, player_key, clock } = setup;
        let warnings = Warnings::default();
        let redraw = warnings.redraw.clone();
        let ended = CancellationToken::new();
        let notes = Notes::new(redraw.clone());
        let env = Environment { data_dir, settings, clock, warnings, notes, redraw, ended };
        let tree = Tree::start(env).await?;
        let connection_ports = Arc::new(tree.wiring.connection_ports());
        let env = &tree.wiring.env;
        env.spawn(bridge::offer_bridges(bridge::Ports {
            connection: connection_ports.clone(),
            env: env.clone(),
        }));
        Ok(Self {
            call_ports: Arc::new(tree.wiring.call_ports()),
            connection_ports,
            tree,
            player_key: player_key.into(),
            action_order: Arc::default(),
        })
    }

    /// Resolves if the actors cannot be kept running. The host must then stop.
    pub async fn failed(&self) -> Refusal {
        self.tree.failure.cancelled().await
    }

    /// Stops in order: jobs pause, plugins are told, calls wind down, and all is written.
    pub async fn shutdown(&self) {
        let wiring = &self.tree.wiring;
        let pause = || {
            let reason = "xivmcp was stopped.".to_owned();
            wiring.scheduler.send(PauseJobs { cause: PauseCause::HostStopping, reason })
        };
        let store = async || {
            let stored = async {
                tokio::join!(
                    pause(),
                    wiring.gate.send(CancelCalls { reason: Refusal::HostStopping, close: true })
                )
            };
            timeout(STOP_STAGE_LIMIT, stored).await.ok();
        };
        wiring.calls.close();
        store().await;
        wiring.plugins.notify_all(&Notice::Disposing {});
        if timeout(STOP_STAGE_LIMIT, wiring.calls.wait()).await.is_err() {
            let reason = refusal!("xivmcp stopped before the call had wound down. Check the game.");
            wiring.plugin_actors.fail_all_calls(&reason);
            timeout(STOP_STAGE_LIMIT, wiring.calls.wait()).await.ok();
        }
        // Calls that ended meanwhile may have finished a step, or earned a suspension.
        store().await;
        let written = async {
            tokio::join!(wiring.observer.send(CloseLedger {}), wiring.audit.send(FlushAudit {}))
        };
        timeout(STOP_STAGE_LIMIT, written).await.ok();
        wiring.env.ended.cancel();
    }

    pub async fn list_tools(&self) -> Result<Arc<[ListedTool]>, Refusal> {
        let tools = self.tree.wiring.gate.send(ListTools {}).await?;
        Ok(tools.iter().map(|tool| listing::listed(tool)).collect())
    }

    pub fn tool_changes(&self) -> watch::Receiver<()> {
        self.tree.wiring.tool_changes.subscribe()
    }

    /// A call by the assistant. `cancelled` resolving cancels it, and so does dropping this future.
    pub async fn call(
        &self,
        tool: String,
        args: Value,
        cancelled: impl Future<Output = ()> + Send,
        progress: impl FnMut(String) + Send,
    ) -> AssistantReply {
        direct::run(&self.call_ports, tool, args, cancelled, progress).await
    }

    pub async fn overview(&self) -> Result<Overview, Refusal> {
        let wiring = &self.tree.wiring;
        // Taken first, since an actor that is being rebuilt answers only when it is back.
        let mut actors = self.tree.statuses();
        let (mut decisions, jobs, saved_jobs, plugin_actors) = tokio::try_join!(
            wiring.gate.send(ShowGate {}),
            wiring.scheduler.send(ListJobs { by: Controller::Player }),
            wiring.saved_jobs.send(ListSavedJobs { name: None }),
            wiring.supervisor.send(ListPluginActors {}),
        )?;
        let gate = CoreActor::Gate.to_string();
        for actor in actors.iter_mut().filter(|actor| actor.name == gate) {
            actor.calls_in_flight = decisions.calls_in_flight;
        }
        for mut actor in plugin_actors {
            let card =
                decisions.plugins.iter().find(|card| Some(&card.plugin) == actor.plugin.as_ref());
            if card.is_some_and(|card| card.suspension.is_some()) {
                actor.state = ActorState::Suspended;
            }
            actors.push(actor);
        }
        for card in &mut decisions.plugins {
            card.notes = wiring.env.notes.of(&card.plugin);
        }
        let game = wiring.game.state().borrow().clone();
        Ok(Overview {
            now: wiring.env.clock.now(),
            game,
            decisions,
            jobs,
            saved_jobs: saved_jobs?,
            actors,
            warnings: wiring.env.warnings.list(),
        })
    }

    /// Signals whenever something that the player can see has changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.tree.wiring.env.redraw.subscribe()
    }

    /// Returns once the player's action is in force and stored.
    pub async fn act(&self, action: Action, from: Surface) -> Result<(), Refusal> {
        let wiring = &self.tree.wiring;
        // Only a grant waits for the disk, and a refusal behind it must not overtake it.
        let in_order = self.action_order.lock().await;
        unless_disk_hangs(wiring.gate.send(CheckAction { action: action.clone(), from })).await?;
        let (by, saved_jobs) = (Controller::Player, &wiring.saved_jobs);
        let done = match action {
            Action::Job { id, control } => {
                done(wiring.scheduler.send(ControlJob { id, by, control }))
            }
            Action::RunSavedJob { name, shown, inputs } => {
                done(saved_jobs.send(RunSavedJob { name, inputs, shown, by }))
            }
            Action::SetSchedule { name, shown, schedule, inputs } => {
                done(saved_jobs.send(SetSchedule { name, shown, schedule, inputs }))
            }
            Action::DeleteSavedJob { name } => done(saved_jobs.send(DeleteSavedJob { name, by })),
            action => done(wiring.gate.send(Act { action, from })),
        };
        drop(in_order);
        done.await
    }

    /// A job with its steps and its log, as the player sees it.
    pub async fn job(&self, id: JobId) -> Result<JobView, Refusal> {
        self.tree.wiring.scheduler.send(GetJob { id, by: Controller::Player }).await?
    }

    /// What the jobs that were started from `since` on have spent and gained.
    pub async fn job_costs(&self, since: Timestamp) -> Result<JobCosts, Refusal> {
        self.tree.wiring.observer.send(SumJobCosts { since }).await?
    }

    pub async fn audit(&self, query: AuditQuery) -> Result<AuditPage, Refusal> {
        self.tree.wiring.audit.send(ReadAudit { query }).await?
    }

    /// What happened from `since` until now, as the player sees it.
    pub async fn report(&self, since: Timestamp) -> Result<Report, Refusal> {
        self.complete_report(self.tree.wiring.observer.send(SumLedger { since }).await??).await
    }

    /// The same for a redraw. While `since` and the ledger stay as they were, no file is read.
    pub async fn cached_report(&self, since: Timestamp) -> Result<Report, Refusal> {
        let sums = self.tree.wiring.observer.send(SumLedgerCached { since }).await??;
        self.complete_report(sums).await
    }

    async fn complete_report(&self, sums: Report) -> Result<Report, Refusal> {
        let wiring = &self.tree.wiring;
        let (gate, jobs) = tokio::try_join!(
            wiring.gate.send(ShowGate {}),
            wiring.scheduler.send(ListJobs { by: Controller::Player }),
        )?;
        Ok(report::complete(sums, &NeedsPlayer::all_in(&gate), &jobs))
    }

    /// Whether any call or job is under way.
    pub fn is_busy(&self) -> bool {
        !self.tree.wiring.calls.is_empty()
    }

    pub fn notes(&self) -> &Notes {
        &self.tree.wiring.env.notes
    }

    pub fn warnings(&self) -> &Warnings {
        &self.tree.wiring.env.warnings
    }

    pub fn game(&self) -> GameLink {
        self.tree.wiring.game.clone()
    }

    /// For a new IPC peer. The receiver holds the frames to write to it, and ends with the link.
    pub fn connection(&self, program: Option<String>) -> (Connection, mpsc::Receiver<Frame>) {
        let closed = self.tree.wiring.env.ended.child_token();
        Connection::open(self.connection_ports.clone(), closed, self.player_key.clone(), program)
    }

    /// Reserves a plugin's name for a program that the host is about to start with this secret.
    pub async fn expect_program(&self, plugin: PluginId, secret: &str) -> Result<(), Refusal> {
        let reserve = ReserveName { plugin, identity: identity_of(secret), replace_unused: false };
        self.tree.wiring.gate.send(reserve).await?
    }

    /// The same for an MCP server, whose secret changes with its command. Until it has been
    /// enabled there is no consent to protect, so a corrected command needs no Forget.
    pub async fn expect_server(&self, plugin: PluginId, secret: &str) -> Result<(), Refusal> {
        let reserve = ReserveName { plugin, identity: identity_of(secret), replace_unused: true };
        self.tree.wiring.gate.send(reserve).await?
    }

    /// Counts a started program's death as a fault, and returns when it may be started again.
    ///
    /// `how` follows the words "its program".
    pub async fn program_died(&self, plugin: PluginId, how: String) {
        let fault = ReportFault { plugin: plugin.clone(), fault: Fault::ProgramDied(how) };
        let backoff = self.tree.wiring.supervisor.send(fault).await;
        tokio::time::sleep(backoff.unwrap_or(STOP_STAGE_LIMIT)).await;
        let mut changes = self.changes();
        loop {
            let suspended =
                self.tree.wiring.gate.send(IsSuspended { plugin: plugin.clone() }).await;
            if suspended == Ok(false) || changes.changed().await.is_err() {
                return;
            }
        }
    }
}

/// Whether an actor did what it was sent, whatever else it answers.
fn done<T: Send + 'static>(
    reply: impl Future<Output = Result<Result<T, Refusal>, actix::MailboxError>> + Send + 'static,
) -> BoxFuture<'static, Result<(), Refusal>> {
    Box::pin(async { reply.await?.map(drop) })
}

/// The own tools as the assistant sees them, for when no host runs.
pub fn own_tool_listing() -> Result<Vec<ListedTool>, Refusal> {
    Ok(OwnTools::new()?.iter().map(|tool| listing::listed(tool)).collect())
}

/// The report from the stored files alone, for when no host runs. It blocks, and changes nothing.
pub fn stored_report(data_dir: &Path, period: Period) -> Result<Report, Refusal> {
    let mut sums = report::sums(data_dir, period, None)?;
    sums.warnings.extend([gate::store::check(data_dir), scheduler::check(data_dir)].concat());
    let jobs = scheduler::list(data_dir, None, true);
    Ok(report::complete(sums, &gate::store::needs_player(data_dir), &jobs))
}
