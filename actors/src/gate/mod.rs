//! The gate: it holds the player's decisions, and no call passes without its permit.
//!
//! [`policy::Policy`] is the state machine. This actor gives it the time, carries out its
//! commands, and holds each answer back until what it promises is on the disk.

mod actions;
mod calls;
mod card;
mod declaration;
mod dependencies;
mod doubts;
mod handlers;
mod identity;
mod mid_call;
mod permissions;
mod permit;
mod policy;
mod questions;
mod records;
mod registration;
mod remembered;
mod saver;
mod spending;
mod steps;
pub(crate) mod store;
mod version;
mod views;

use std::sync::Arc;

use actix::prelude::*;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::observer::{CloseCases, Inform};
use xivmcp_messages::actor::scheduler::{DisownJobs, PauseCause, PauseJobs};
use xivmcp_messages::actor::supervisor::{Lifted, Suspend};
use xivmcp_messages::game::Game;
use xivmcp_messages::tool::Tool;

pub(crate) use self::declaration::declared_tool;
pub(crate) use self::permit::{Launch, Permit};
use self::policy::{Command, Policy};
use self::saver::Saver;
pub use self::version::Version;
use crate::alarm::{Alarm, Alarmed};
use crate::connected_plugins::ConnectedPlugins;
use crate::environment::Environment;
use crate::port::{AuditPort, PendingReplies, Port, port};

pub(crate) struct Ports {
    pub observer: ObserverPort,
    pub supervisor: SupervisorPort,
    pub scheduler: SchedulerPort,
    pub audit: AuditPort,
    pub game: watch::Receiver<Game>,
    pub plugins: ConnectedPlugins,
    /// Signals that the assistant's list of tools has changed.
    pub tool_changes: watch::Sender<()>,
}

port!(ObserverPort: Inform, CloseCases);
port!(SupervisorPort: Suspend, Lifted);
port!(SchedulerPort: PauseJobs, DisownJobs);

pub(crate) struct Gate {
    ports: Ports,
    env: Environment,
    policy: Policy,
    saver: Saver,
    alarm: Alarm,
}

impl Actor for Gate {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.ring(ctx);
    }
}

impl Gate {
    pub fn new(
        stored: store::Stored,
        own_tools: Vec<Arc<Tool>>,
        ports: Ports,
        env: Environment,
        disk: TaskTracker,
    ) -> Self {
        let (settings, game) = (env.settings.clone(), ports.game.clone());
        let mut policy =
            Policy::new(stored.host, stored.plugins, settings, own_tools, game, env.clock.both());
        let loaded = policy.commands.len();
        for plugin in ports.plugins.all() {
            let session = plugin.hello.session.clone();
            let restored = policy.connect(plugin.hello).and_then(|_| {
                plugin
                    .tools
                    .into_values()
                    .try_for_each(|tool| policy.register(&session, tool).map(drop))?;
                policy.declare(&session, plugin.dependencies)
            });
            if restored.is_err() {
                plugin.link.close();
            }
        }
        policy
            .commands
            .extract_if(loaded.., |command| matches!(command, Command::Audit(_)))
            .count();
        let saver = Saver::new(stored.folder, disk, env.warnings.clone());
        Self { ports, env, policy, saver, alarm: Alarm::default() }
    }

    fn apply<T>(
        &mut self,
        ctx: &mut Context<Self>,
        event: impl FnOnce(&mut Policy) -> T,
    ) -> (T, PendingReplies) {
        self.policy.now = self.env.clock.both();
        let reply = event(&mut self.policy);
        let mut replies = PendingReplies::default();
        if !self.policy.commands.is_empty() {
            for command in std::mem::take(&mut self.policy.commands) {
                self.carry_out(command, &mut replies);
            }
            self.env.redraw.request();
            self.save_soon(ctx);
            self.ring_by(self.policy.next_deadline(), ctx);
        }
        (reply, replies)
    }

    fn carry_out(&mut self, command: Command, replies: &mut PendingReplies) {
        let ports = &self.ports;
        match command {
            Command::Audit(entry) => ports.audit.note(*entry),
            Command::Store(key) => drop(self.saver.dirty.insert(key)),
            Command::Notify(plugin, notice) => ports.plugins.notify(&plugin, notice),
            Command::Redraw => {}
            Command::ToolsChanged => ports.tool_changes.send_replace(()),
            Command::Inform(call, news) => replies.add(ports.observer.send(Inform { call, news })),
            Command::CloseCases(plugin) => ports.observer.do_send(CloseCases { plugin }),
            Command::Suspend(plugin, suspension) => {
                replies.add(ports.supervisor.send(Suspend { plugin, suspension }));
            }
            Command::Lifted { plugin, resume_jobs } => {
                replies.add(ports.supervisor.send(Lifted { plugin, resume_jobs }));
            }
            Command::DisownJobs(plugin) => replies.add(ports.scheduler.send(DisownJobs { plugin })),
            Command::PauseAllJobs(reason) => {
                let (cause, reason) = (PauseCause::StopEverything, reason.to_string());
                replies.add(ports.scheduler.send(PauseJobs { cause, reason }));
            }
        }
    }
}

/// No call goes on without the gate that could stop it.
impl Drop for Gate {
    fn drop(&mut self) {
        self.policy.calls.values().for_each(|call| call.cancel.cancel(Refusal::HostRestarted));
    }
}

impl Alarmed for Gate {
    fn alarm(&mut self) -> &mut Alarm {
        &mut self.alarm
    }

    fn ring(&mut self, ctx: &mut Context<Self>) {
        self.apply(ctx, Policy::tick);
        self.ring_by(self.policy.next_deadline(), ctx);
    }
}
