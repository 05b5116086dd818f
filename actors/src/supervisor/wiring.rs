//! Which actor stands behind each port.

use std::sync::Arc;

use actix::Addr;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use xivmcp_messages::actor::observer::WatchRules;
use xivmcp_messages::ids::JobId;

use super::actor::{self, Supervisor};
use crate::acting_mutex::ActingMutex;
use crate::audit_writer::AuditWriter;
use crate::connected_plugins::ConnectedPlugins;
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::gate::{self, Gate};
use crate::ledger::RecentSpending;
use crate::observer::{self, Observer};
use crate::own_tools::{self, OwnTools};
use crate::plugin::Directory;
use crate::saved_jobs::{self, SavedJobs};
use crate::scheduler::{self, Scheduler};
use crate::{call, connection, job_runner};

/// All that outlives the actors: their addresses, and the links to the game and the plugins.
pub(crate) struct Wiring {
    pub audit: Addr<AuditWriter>,
    pub observer: Addr<Observer>,
    pub mutex: Addr<ActingMutex>,
    pub gate: Addr<Gate>,
    pub supervisor: Addr<Supervisor>,
    pub scheduler: Addr<Scheduler>,
    pub saved_jobs: Addr<SavedJobs>,
    pub env: Environment,
    pub game: GameLink,
    pub recent_spending: watch::Sender<RecentSpending>,
    pub watch_rules: watch::Sender<WatchRules>,
    /// The job that has the acting turn.
    pub turn_holder: watch::Sender<Option<JobId>>,
    pub plugins: ConnectedPlugins,
    pub plugin_actors: Directory,
    pub own_tools: Arc<OwnTools>,
    /// Signals that the assistant's list of tools has changed.
    pub tool_changes: watch::Sender<()>,
    /// The calls and steps under way, which a stopping host waits for.
    pub calls: TaskTracker,
}

impl Wiring {
    pub(super) fn observer_ports(&self) -> observer::Ports {
        observer::Ports {
            gate: self.gate.clone().recipient(),
            scheduler: self.scheduler.clone().recipient(),
            recent_spending: self.recent_spending.clone(),
            rules: self.watch_rules.subscribe(),
            supervisor: (&self.supervisor).into(),
            audit: (&self.audit).into(),
            game: self.game.state_writer(),
        }
    }

    pub(super) fn gate_ports(&self) -> gate::Ports {
        gate::Ports {
            observer: (&self.observer).into(),
            supervisor: (&self.supervisor).into(),
            scheduler: (&self.scheduler).into(),
            audit: (&self.audit).into(),
            game: self.game.clone(),
            recent_spending: self.recent_spending.subscribe(),
            watch_rules: self.watch_rules.clone(),
            plugins: self.plugins.clone(),
            tool_changes: self.tool_changes.clone(),
        }
    }

    pub(super) fn supervisor_ports(&self) -> actor::Ports {
        actor::Ports {
            gate: (&self.gate).into(),
            scheduler: (&self.scheduler).into(),
            audit: (&self.audit).into(),
            game: self.game.clone(),
            plugins: self.plugins.clone(),
        }
    }

    pub(super) fn scheduler_ports(&self) -> scheduler::Ports {
        let runner = job_runner::Ports { call: self.call_ports(), gate: (&self.gate).into() };
        let runner = Arc::new(runner);
        scheduler::Ports {
            gate: (&self.gate).into(),
            audit: (&self.audit).into(),
            game: self.game.clone(),
            turn_holder: self.turn_holder.subscribe(),
            plugins: self.plugins.clone(),
            start_runner: Box::new(move |run| job_runner::spawn(runner.clone(), run)),
        }
    }

    pub(super) fn saved_jobs_ports(&self) -> saved_jobs::Ports {
        saved_jobs::Ports {
            scheduler: (&self.scheduler).into(),
            audit: (&self.audit).into(),
            game: self.game.clone(),
        }
    }

    pub fn call_ports(&self) -> call::Ports {
        let own_tool_ports = own_tools::Ports {
            saved_jobs: (&self.saved_jobs).into(),
            gate: (&self.gate).into(),
            observer: (&self.observer).into(),
            scheduler: (&self.scheduler).into(),
            game: self.game.clone(),
            env: self.env.clone(),
        };
        call::Ports {
            gate: (&self.gate).into(),
            mutex: (&self.mutex).into(),
            observer: (&self.observer).into(),
            scheduler: (&self.scheduler).into(),
            supervisor: self.supervisor.clone().recipient(),
            audit: (&self.audit).into(),
            game: self.game.clone(),
            plugin_actors: self.plugin_actors.clone(),
            own_tools: self.own_tools.clone(),
            own_tool_ports: Arc::new(own_tool_ports),
            calls: self.calls.clone(),
            env: self.env.clone(),
        }
    }

    pub fn connection_ports(&self) -> connection::Ports {
        connection::Ports {
            gate: (&self.gate).into(),
            observer: self.observer.clone().recipient(),
            scheduler: (&self.scheduler).into(),
            supervisor: (&self.supervisor).into(),
            game: self.game.clone(),
            plugins: self.plugins.clone(),
            plugin_actors: self.plugin_actors.clone(),
        }
    }
}
