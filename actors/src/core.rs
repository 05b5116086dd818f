//! The one door into the actors, for the program around them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::spawn_blocking;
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
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::limits::DISK_ANSWER;
use xivmcp_messages::overview::{ActorState, Overview};
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::report::{JobCosts, Period, Report};
use xivmcp_messages::settings::Settings;
use xivmcp_messages::wire::plugin::Notice;
use xivmcp_messages::{Refusal, refusal, refuse};

use crate::call::{self, direct};
use crate::clock::Clock;
use crate::connection::{self, Connection, identity_of};
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::ledger::report::{self, NeedsPlayer};
use crate::link::Outgoing;
use crate::notes::Notes;
use crate::own_tools::OwnTools;
use crate::port::unless_disk_hangs;
use crate::storage::StoredFiles;
use crate::storage::stored_files::RestoreFiles;
use crate::storage::unsaved::{Store, Unsaved};
use crate::storage::write_behind::BRIEF_WAIT;
use crate::supervisor::{CoreActor, Tree, unusable};
use crate::warnings::Warnings;
use crate::{bridge, gate, large_work, listing, scheduler};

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
    /// How often Stop everything has overtaken those actions.
    stops: Arc<AtomicU64>,
}

impl Core {
    /// Loads what is stored and starts the actors. It must be called inside an actix system.
    pub async fn start(setup: Setup) -> Result<Self, Refusal> {
        let Setup { data_dir, settings, player_key, clock } = setup;
        let warnings = Warnings::default();
        let redraw = warnings.redraw.clone();
        let ended = CancellationToken::new();
        let notes = Notes::new(redraw.clone());
        let (folder, for_files) = (data_dir.clone(), warnings.clone());
        let open = move || {
            let files = StoredFiles::open(&folder, &gate::store::host_path(&folder), for_files)?;
            Ok((files, Unsaved::open(&folder)?))
        };
        let opened = spawn_blocking(open).await.map_err(io::Error::from).flatten();
        let (files, unsaved) = opened.map_err(|error| unusable(&data_dir, &error))?;
        let env = Environment {
            data_dir,
            files,
            unsaved,
            settings,
            clock,
            warnings,
            notes,
            redraw,
            ended,
        };
        let tree = Tree::start(env).await?;
        let connection_ports = Arc::new(tree.wiring.connection_ports());
        let env = &tree.wiring.env;
        env.spawn(bridge::offer_bridges(bridge::Ports {
            connection: connection_ports.clone(),
            env: env.clone(),
        }));
        let core = Self {
            call_ports: Arc::new(tree.wiring.call_ports()),
            connection_ports,
            tree,
            player_key: player_key.into(),
            action_order: Arc::default(),
            stops: Arc::default(),
        };
        core.check_files().await;
        Ok(core)
    }

    /// Starts writing again what another program has changed or deleted, and brings the list of
    /// stored files up to date. To be called every few seconds. It waits as long as the disk takes.
    pub async fn check_files(&self) {
        let wiring = &self.tree.wiring;
        let env = wiring.env.clone();
        let check = move || {
            if let Err(error) = env.files.save_list() {
                tracing::debug!(%error, "the list of stored files lags behind");
            }
            env.unsaved.save();
            env.files.changed()
        };
        let changed = spawn_blocking(check).await.unwrap_or_default();
        if !changed.is_empty() {
            let restore = RestoreFiles(changed.into());
            let _answers = tokio::join!(
                wiring.gate.send(restore.clone()),
                wiring.scheduler.send(restore.clone()),
                wiring.saved_jobs.send(restore),
            );
        }
    }

    /// The list of stored files, for those that the program around the actors keeps.
    pub fn files(&self) -> &StoredFiles {
        &self.tree.wiring.env.files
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
        self.finish_writing().await;
        wiring.env.ended.cancel();
    }

    /// Gives every store a last chance, and notes for the next start which did not take it.
    async fn finish_writing(&self) {
        let unsaved = &self.tree.wiring.env.unsaved;
        let all_saved = async {
            self.check_files().await;
            while !unsaved.stores().is_empty() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        timeout(STOP_STAGE_LIMIT, all_saved).await.ok();
        let lost_earlier = unsaved.lost();
        let note_the_rest = async || {
            unsaved.set_lost(lost_earlier | unsaved.stores());
            timeout(STOP_STAGE_LIMIT, self.check_files()).await.ok();
        };
        // Noted before a slow write is waited for, since the host may be killed meanwhile.
        note_the_rest().await;
        if unsaved.lost() != lost_earlier {
            let written = async {
                while unsaved.is_writing() {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            };
            timeout(DISK_ANSWER, written).await.ok();
            note_the_rest().await;
        }
    }

    /// After [`shutdown`](Self::shutdown): fails if something could not be written.
    pub fn all_was_saved(&self) -> Result<(), Refusal> {
        let lost = self.tree.wiring.env.unsaved.lost();
        if lost.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = lost.iter().map(|store| store.name()).collect();
        refuse!(
            "Stopped without the last changes to {}, which could not be written. Free some disk space or make the data folder writable, and check your settings after the next start.",
            names.join(", ")
        );
    }

    pub async fn list_tools(&self) -> Result<Arc<[ListedTool]>, Refusal> {
        let tools = self.tree.wiring.gate.send(ListTools {}).await?;
        let bytes: usize = tools.iter().map(|tool| tool.wording.bytes()).sum();
        let list = move || tools.iter().map(|tool| listing::listed(tool)).collect();
        Ok(large_work::run_if(bytes > large_work::LARGE_BYTES, list).await)
    }

    pub fn tool_changes(&self) -> watch::Receiver<()> {
        self.tree.wiring.tool_changes.subscribe()
    }

    /// A call by the assistant. `cancelled` resolving cancels it, and so does dropping this future.
    pub async fn call(
        &self,
        tool: String,
        args: impl Into<JsonText>,
        cancelled: impl Future<Output = ()> + Send,
        progress: impl FnMut(String) + Send,
    ) -> AssistantReply {
        self.call_with(tool, args.into(), cancelled, progress, std::convert::identity).await
    }

    /// Like [`call`](Self::call). `prepare` makes the reply ready to send while the call's audit
    /// line is written, and must send nothing itself.
    pub async fn call_with<T>(
        &self,
        tool: String,
        args: JsonText,
        cancelled: impl Future<Output = ()>,
        progress: impl FnMut(String),
        prepare: impl Fn(AssistantReply) -> T,
    ) -> T {
        direct::run(&self.call_ports, tool, args, cancelled, progress, prepare).await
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
        if matches!(action, Action::StopAll) {
            return self.stop_everything(from).await;
        }
        let stops = self.stops.load(Ordering::Relaxed);
        // Only a grant waits for the disk, and a refusal behind it must not overtake it.
        let in_order = self.action_order.lock().await;
        unless_disk_hangs(wiring.gate.send(CheckAction { action: action.clone(), from })).await?;
        if matches!(action, Action::Release) && stops != self.stops.load(Ordering::Relaxed) {
            refuse!("Stop everything was pressed again meanwhile, so it stays on.");
        }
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

    /// Overtakes every action that waits for the disk, and does not wait long for the disk itself.
    async fn stop_everything(&self, from: Surface) -> Result<(), Refusal> {
        const TOPIC: &str = "stop not stored";
        self.stops.fetch_add(1, Ordering::Relaxed);
        let wiring = &self.tree.wiring;
        let mut stored = done(wiring.gate.send(Act { action: Action::StopAll, from }));
        if let Ok(outcome) = timeout(BRIEF_WAIT, &mut stored).await {
            return outcome;
        }
        let (warnings, unsaved) = (wiring.env.warnings.clone(), wiring.env.unsaved.clone());
        warnings
            .warn(TOPIC, "Stop everything is on, but the disk is slow and has yet to store that.");
        wiring.env.spawn(async move {
            if stored.await.is_err() {
                while unsaved.stores().contains(Store::Decisions) {
                    tokio::time::sleep(DISK_ANSWER).await;
                }
            }
            warnings.clear(TOPIC);
        });
        Ok(())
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
    pub fn connection(&self, program: Option<String>) -> (Connection, mpsc::Receiver<Outgoing>) {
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
