//! The root of the supervision tree: it builds the core actors, and rebuilds one that dies.

use std::io;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, Context};
use enumset::EnumSet;
use tokio::sync::{broadcast, watch};
use tokio::time::{Instant, timeout};
use tokio_util::task::TaskTracker;
use xivmcp_messages::actor::gate::CancelCalls;
use xivmcp_messages::actor::scheduler::{PauseCause, PauseJobs};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::Cancellation;
use xivmcp_messages::limits::DISK_ANSWER;
use xivmcp_messages::overview::ActorStatus;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::actor::Supervisor;
use super::core_rules::{CoreActor, CoreRules};
use super::fault_budget;
use super::mailbox::{Death, Mailbox};
use super::wiring::Wiring;
use crate::acting_mutex::ActingMutex;
use crate::audit_writer::AuditWriter;
use crate::environment::Environment;
use crate::gate::{self, Gate};
use crate::ledger::Ledger;
use crate::observer::Observer;
use crate::own_tools::OwnTools;
use crate::port::AuditPort;
use crate::saved_jobs::{self, SavedJobs};
use crate::scheduler::{self, Scheduler};
use crate::storage;
use crate::storage::unsaved::Store;

const REPORT_IT: &str = "Please report this, with the traces in the data folder.";
/// Far longer than the largest data folder takes to read.
const LOAD_WITHIN: Duration = Duration::from_mins(5);

pub(crate) struct Tree {
    pub wiring: Wiring,
    /// Cancelled with the reason, if the actors cannot be kept running.
    pub failure: Cancellation,
    rules: watch::Sender<CoreRules>,
    /// Names the living actors that are to be rebuilt because another died.
    dependents: broadcast::Sender<EnumSet<CoreActor>>,
}

/// A core actor, as the tree sees it.
trait Child: Actor<Context = Context<Self>> {
    const NAME: CoreActor;

    /// Makes it from what is stored. What it starts on `work` ends before its successor is made.
    async fn build(wiring: &Wiring, work: TaskTracker, is_rebuild: bool) -> io::Result<Self>;
}

impl Tree {
    pub async fn start(env: Environment) -> Result<Arc<Self>, Refusal> {
        let (audit, audit_mailbox) = Mailbox::new();
        let (observer, observer_mailbox) = Mailbox::new();
        let (mutex, mutex_mailbox) = Mailbox::new();
        let (gate, gate_mailbox) = Mailbox::new();
        let (supervisor, supervisor_mailbox) = Mailbox::new();
        let (scheduler, scheduler_mailbox) = Mailbox::new();
        let (saved_jobs, saved_jobs_mailbox) = Mailbox::new();
        let wiring = Wiring {
            audit,
            observer,
            mutex,
            gate,
            supervisor,
            scheduler,
            saved_jobs,
            env,
            game: Default::default(),
            recent_spending: Default::default(),
            watch_rules: Default::default(),
            turn_holder: Default::default(),
            plugins: Default::default(),
            plugin_actors: Default::default(),
            own_tools: Arc::new(OwnTools::new()?),
            tool_changes: Default::default(),
            calls: Default::default(),
        };
        let end_unless_all_start = wiring.env.ended.clone().drop_guard();
        let tree = Arc::new(Self {
            wiring,
            failure: Cancellation::default(),
            rules: watch::Sender::default(),
            dependents: broadcast::Sender::new(EnumSet::<CoreActor>::all().len()),
        });
        tree.wiring.env.warnings.list().iter().for_each(|loss| note(&tree.wiring, loss));
        tree.start_child(audit_mailbox).await?;
        tree.start_child(observer_mailbox).await?;
        tree.start_child(mutex_mailbox).await?;
        tree.start_child(gate_mailbox).await?;
        tree.start_child(supervisor_mailbox).await?;
        tree.start_child(scheduler_mailbox).await?;
        tree.start_child(saved_jobs_mailbox).await?;
        end_unless_all_start.disarm();
        Ok(tree)
    }

    pub fn statuses(&self) -> Vec<ActorStatus> {
        self.rules.borrow().statuses()
    }

    async fn start_child<A: Child>(self: &Arc<Self>, mailbox: Mailbox<A>) -> Result<(), Refusal> {
        let (mut actor, mut work) = self.build::<A>(false).await?;
        let tree = self.clone();
        let supervise = async move {
            loop {
                let backoff = tree.run_child(&mailbox, actor).await;
                match async { tree.rebuild(backoff?, &work).await }.await {
                    Ok(successor) => (actor, work) = successor,
                    Err(reason) => break tree.failure.cancel(reason),
                }
            }
            tree.wiring.env.ended.cancel();
        };
        actix::spawn(self.wiring.env.until_ended(supervise));
        Ok(())
    }

    async fn build<A: Child>(&self, is_rebuild: bool) -> Result<(A, TaskTracker), Refusal> {
        let work = TaskTracker::new();
        let built = A::build(&self.wiring, work.clone(), is_rebuild).await;
        Ok((built.map_err(|error| unusable(&self.wiring.env.data_dir, &error))?, work))
    }

    /// Runs an actor until it is to be rebuilt, and says how long to back off first.
    async fn run_child<A: Child>(
        &self,
        mailbox: &Mailbox<A>,
        actor: A,
    ) -> Result<Duration, Refusal> {
        let mut orders = self.dependents.subscribe();
        let ordered_to_end =
            async { while !orders.recv().await.is_ok_and(|actors| actors.contains(A::NAME)) {} };
        // Dropped only after `died`, so that jobs pause before the actor's calls are cancelled.
        let mut running = pin!(mailbox.run(actor));
        tokio::select! {
            death = &mut running => self.died(A::NAME, death),
            () = ordered_to_end => Ok(Duration::ZERO),
        }
    }

    fn died(&self, actor: CoreActor, death: Death) -> Result<Duration, Refusal> {
        let Wiring { env, audit, gate, scheduler, plugin_actors, .. } = &self.wiring;
        let death = format!("The {actor} {death}");
        tracing::error!("{death}");
        let mut recovery = None;
        self.rules.send_modify(|rules| recovery = rules.died(actor, Instant::now()));
        let Some(recovery) = recovery else {
            refuse!("{death}, the fifth such fault in five minutes, so xivmcp stops. {REPORT_IT}");
        };
        let mut notice = format!("{death}, and is rebuilt from what is stored.");
        if recovery.stops_calls {
            notice += " Calls were cancelled, and jobs paused.";
            scheduler.do_send(PauseJobs { cause: PauseCause::ActorDied, reason: notice.clone() });
            if actor == CoreActor::Supervisor {
                plugin_actors.fail_all_calls(&Refusal::HostRestarted);
            }
            let stored = gate.send(CancelCalls { reason: Refusal::HostRestarted, close: false });
            let dependents = self.dependents.clone();
            // A gate that still lives stores its decisions before it is ended.
            env.spawn(async move {
                timeout(DISK_ANSWER, stored).await.ok();
                dependents.send(recovery.dependents).ok();
            });
        }
        AuditPort::from(audit).note(AuditEntry::new(AuditKind::Restart, &notice));
        self.warn_until_quiet(notice);
        env.redraw.request();
        Ok(recovery.backoff)
    }

    /// Shows a death for as long as it counts towards stopping the host.
    fn warn_until_quiet(&self, notice: String) {
        let (warnings, mut rules) = (self.wiring.env.warnings.clone(), self.rules.subscribe());
        warnings.warn("rebuilt", notice);
        self.wiring.env.spawn(async move {
            while let Ok(Ok(())) = timeout(fault_budget::WINDOW, rules.changed()).await {}
            warnings.clear("rebuilt");
        });
    }

    async fn rebuild<A: Child>(
        &self,
        backoff: Duration,
        old_work: &TaskTracker,
    ) -> Result<(A, TaskTracker), Refusal> {
        let env = &self.wiring.env;
        tokio::time::sleep(backoff).await;
        old_work.close();
        // A cancelled call keeps its turn through its grace, and then waits for the game and the disk.
        let longest = env.settings.cancel_grace + 3 * DISK_ANSWER;
        if timeout(longest, old_work.wait()).await.is_err() {
            refuse!("What the {} left running does not end, so xivmcp stops. {REPORT_IT}", A::NAME);
        }
        let successor = self.build(true).await?;
        self.rules.send_modify(|rules| rules.rebuilt(A::NAME));
        env.redraw.request();
        Ok(successor)
    }
}

pub(crate) fn unusable(data_dir: &Path, error: &io::Error) -> Refusal {
    refusal!(
        "The data folder {} cannot be used: {error}. You can {}, or pass another with --data-dir.",
        data_dir.display(),
        storage::remedy(error)
    )
}

/// Reads a store, off the actors' thread. `read` is told whether its last changes were lost.
async fn load<T: Send + 'static>(
    wiring: &Wiring,
    store: Store,
    read: impl FnOnce(Environment, bool) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let env = wiring.env.clone();
    let was_unsaved = env.unsaved.take_over(store);
    let earlier_warnings = env.warnings.list();
    let loading = tokio::task::spawn_blocking(move || {
        let loaded = read(env.clone(), was_unsaved)?;
        env.unsaved.clear_lost(store);
        env.unsaved.save();
        io::Result::Ok(loaded)
    });
    let loaded = timeout(LOAD_WITHIN, loading).await???;
    // A warning lasts one run. The log and the ledger keep their own record of damage.
    if !matches!(store, Store::AuditLog | Store::Ledger) {
        let warnings = wiring.env.warnings.list().into_iter();
        warnings.filter(|it| !earlier_warnings.contains(it)).for_each(|it| note(wiring, &it));
    }
    if was_unsaved {
        let loss = format!(
            "xivmcp stopped or restarted while it could not write {}, so the last changes there are lost.",
            store.name()
        );
        note(wiring, &loss);
        wiring.env.warnings.warn(&format!("unsaved: {}", store.name()), loss);
    }
    Ok(loaded)
}

fn note(wiring: &Wiring, loss: &str) {
    AuditPort::from(&wiring.audit).note(AuditEntry::new(AuditKind::Note, loss));
}

impl Child for AuditWriter {
    const NAME: CoreActor = CoreActor::AuditWriter;

    async fn build(wiring: &Wiring, work: TaskTracker, is_rebuild: bool) -> io::Result<Self> {
        load(wiring, Store::AuditLog, move |env, _| Self::load(env, work, is_rebuild)).await
    }
}

impl Child for Observer {
    const NAME: CoreActor = CoreActor::Observer;

    async fn build(wiring: &Wiring, work: TaskTracker, is_rebuild: bool) -> io::Result<Self> {
        // A cap can only have been set by a host that had begun a ledger.
        let open = |env: Environment, was_unsaved: bool| {
            Ledger::open(&env, work, was_unsaved, || gate::store::has_caps(&env.data_dir))
        };
        let (ledger, recent_spending) = load(wiring, Store::Ledger, open).await?;
        // After a rebuild the one in memory is still there, and has what was never written too.
        if !is_rebuild {
            wiring.recent_spending.send_replace(recent_spending);
        }
        Ok(Self::new(ledger, wiring.observer_ports(), wiring.env.clone()))
    }
}

impl Child for ActingMutex {
    const NAME: CoreActor = CoreActor::ActingMutex;

    async fn build(wiring: &Wiring, work: TaskTracker, _: bool) -> io::Result<Self> {
        Ok(Self::new(work, wiring.turn_holder.clone()))
    }
}

impl Child for Gate {
    const NAME: CoreActor = CoreActor::Gate;

    async fn build(wiring: &Wiring, work: TaskTracker, _: bool) -> io::Result<Self> {
        let read = |env: Environment, was_unsaved: bool| gate::store::load(&env, was_unsaved);
        let stored = load(wiring, Store::Decisions, read).await?;
        let own_tools = wiring.own_tools.iter().cloned().collect();
        Ok(Self::new(stored, own_tools, wiring.gate_ports(), wiring.env.clone(), work))
    }
}

impl Child for Supervisor {
    const NAME: CoreActor = CoreActor::Supervisor;

    async fn build(wiring: &Wiring, _: TaskTracker, _: bool) -> io::Result<Self> {
        Ok(Self::new(wiring.supervisor_ports(), wiring.env.clone(), wiring.plugin_actors.clone()))
    }
}

impl Child for Scheduler {
    const NAME: CoreActor = CoreActor::Scheduler;

    async fn build(wiring: &Wiring, work: TaskTracker, _: bool) -> io::Result<Self> {
        let stored = load(wiring, Store::Jobs, |env, _| scheduler::load(&env)).await?;
        Ok(Self::new(stored, wiring.scheduler_ports(), wiring.env.clone(), work))
    }
}

impl Child for SavedJobs {
    const NAME: CoreActor = CoreActor::SavedJobs;

    async fn build(wiring: &Wiring, work: TaskTracker, _: bool) -> io::Result<Self> {
        let stored = load(wiring, Store::SavedJobs, |env, _| saved_jobs::store::load(&env)).await?;
        Ok(Self::new(stored, wiring.saved_jobs_ports(), wiring.env.clone(), work))
    }
}
