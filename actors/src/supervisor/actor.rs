//! The supervisor actor: it starts each plugin's actor, restarts it, and suspends the plugin.

use std::time::Duration;

use actix::prelude::*;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use xivmcp_messages::actor::gate::{ActorRestarted, MarkSuspended};
use xivmcp_messages::actor::scheduler::{PauseJobs, ResumeAfterLift};
use xivmcp_messages::actor::supervisor::{
    Fault, Lifted, ListPluginActors, ReportFault, RestartWhenIdle, StartPlugin, StopPlugin, Suspend,
};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::overview::{ActorState, ActorStatus};

use super::mailbox::Mailbox;
use super::plugin_rules::{Activity, Command, Event, PluginRules};
use crate::connected_plugins::ConnectedPlugins;
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::plugin::{self, Directory, PluginActor, PluginHandle};
use crate::port::{AuditPort, PendingReplies, Port, port};

pub(super) struct Ports {
    pub gate: GatePort,
    pub scheduler: SchedulerPort,
    pub audit: AuditPort,
    pub game: GameLink,
    pub plugins: ConnectedPlugins,
}

port!(GatePort: MarkSuspended, ActorRestarted);
port!(SchedulerPort: PauseJobs, ResumeAfterLift);

pub(crate) struct Supervisor {
    ports: Ports,
    env: Environment,
    children: Directory,
    rules: PluginRules,
}

impl Actor for Supervisor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        for plugin in self.children.plugins() {
            self.apply(&plugin, Event::SupervisorRebuilt, ctx);
        }
    }
}

impl Supervisor {
    pub(super) fn new(ports: Ports, env: Environment, children: Directory) -> Self {
        Self { ports, env, children, rules: PluginRules::default() }
    }

    fn apply(
        &mut self,
        plugin: &PluginId,
        event: Event,
        ctx: &mut Context<Self>,
    ) -> PendingReplies {
        let activity = match self.children.get(plugin) {
            None => Activity::Away,
            Some(child) if !child.acting_calls.is_closed() => Activity::Acting,
            Some(child) if !child.calls.is_closed() => Activity::Reading,
            Some(_) => Activity::Idle,
        };
        let mut replies = PendingReplies::default();
        for command in self.rules.handle(plugin, activity, event, self.env.clock.both()) {
            self.carry_out(plugin.clone(), command, &mut replies, ctx);
        }
        self.env.redraw.request();
        replies
    }

    fn carry_out(
        &self,
        plugin: PluginId,
        command: Command,
        replies: &mut PendingReplies,
        ctx: &mut Context<Self>,
    ) {
        let Ports { gate, scheduler, audit, game, .. } = &self.ports;
        match command {
            Command::StartActor { backoff } => self.start_actor(plugin, backoff, ctx),
            Command::EndActor(reason) => {
                self.children.remove(&plugin, reason);
                gate.do_send(ActorRestarted { plugin });
            }
            Command::AwaitIdle => {
                let Some(child) = self.children.get(&plugin) else { return };
                let idle = async move { child.ended.unless(child.calls.closed()).await };
                ctx.spawn(idle.into_actor(self).map(|idle, _, ctx| {
                    if idle.is_ok() {
                        ctx.notify(RestartWhenIdle { plugin });
                    }
                }));
            }
            Command::PauseJobs(cause, reason) => {
                replies.add(scheduler.send(PauseJobs { cause, reason }));
            }
            Command::ResumeJobs => replies.add(scheduler.send(ResumeAfterLift { plugin })),
            Command::MarkSuspended(suspension) => {
                replies.add(gate.send(MarkSuspended { plugin, suspension }));
            }
            Command::TellPlayer(line) => game.print(&line),
            Command::AuditRestart(detail) => {
                tracing::info!(%plugin, "{detail}");
                audit.note(AuditEntry::about(AuditKind::Restart, &plugin, detail));
            }
        }
    }

    fn start_actor(&self, plugin: PluginId, backoff: Duration, ctx: &mut Context<Self>) {
        let Some(link) = self.ports.plugins.link(&plugin) else { return };
        let ports = plugin::Ports { supervisor: ctx.address().recipient(), link: link.clone() };
        let actor = PluginActor::new(plugin.clone(), ports, self.env.settings.cancel_grace);
        let (address, mailbox) = Mailbox::new();
        let handle = PluginHandle {
            actor: address,
            link,
            ended: Default::default(),
            calls: Default::default(),
            acting_calls: Default::default(),
        };
        let ended = handle.ended.clone();
        self.children.insert(plugin.clone(), handle);

        let life = async move {
            if !backoff.is_zero() {
                tokio::time::sleep(backoff).await;
            }
            // In a task of its own, so that one plugin's messages never wake the supervisor.
            AbortOnDropHandle::new(actix::spawn(mailbox.run(actor))).await
        };
        let death = async move { ended.unless(life).await };
        ctx.spawn(death.into_actor(self).map(|death, _, ctx| {
            if death.is_ok() {
                ctx.notify(ReportFault { plugin, fault: Fault::Panicked });
            }
        }));
    }
}

impl Handler<StartPlugin> for Supervisor {
    type Result = ();

    fn handle(&mut self, StartPlugin { plugin }: StartPlugin, ctx: &mut Context<Self>) {
        self.apply(&plugin, Event::Connected, ctx);
    }
}

impl Handler<StopPlugin> for Supervisor {
    type Result = ();

    fn handle(&mut self, StopPlugin { session }: StopPlugin, ctx: &mut Context<Self>) {
        if self.children.actor(&session).is_ok() {
            self.apply(&session.plugin, Event::Disconnected, ctx);
        }
    }
}

impl Handler<Suspend> for Supervisor {
    type Result = Response<()>;

    fn handle(&mut self, message: Suspend, ctx: &mut Context<Self>) -> Self::Result {
        self.apply(&message.plugin, Event::Suspended(message.suspension), ctx).then(())
    }
}

impl Handler<Lifted> for Supervisor {
    type Result = Response<()>;

    fn handle(&mut self, message: Lifted, ctx: &mut Context<Self>) -> Self::Result {
        let Lifted { plugin, resume_jobs } = message;
        self.apply(&plugin, Event::Lifted { resume_jobs }, ctx).then(())
    }
}

impl Handler<RestartWhenIdle> for Supervisor {
    type Result = ();

    fn handle(&mut self, RestartWhenIdle { plugin }: RestartWhenIdle, ctx: &mut Context<Self>) {
        self.apply(&plugin, Event::Flagged, ctx);
    }
}

impl Handler<ReportFault> for Supervisor {
    type Result = Response<Duration>;

    fn handle(&mut self, message: ReportFault, ctx: &mut Context<Self>) -> Self::Result {
        let ReportFault { plugin, fault } = message;
        tracing::warn!(%plugin, %fault, "a plugin's fault");
        let replies = self.apply(&plugin, Event::Fault(fault), ctx);
        let backoff = self.rules.history(&plugin).map(|history| history.faults.backoff());
        replies.then(backoff.unwrap_or_default())
    }
}

impl Handler<ListPluginActors> for Supervisor {
    type Result = Vec<ActorStatus>;

    fn handle(&mut self, _: ListPluginActors, _: &mut Context<Self>) -> Self::Result {
        let status = |plugin: PluginId| {
            let history = self.rules.history(&plugin)?;
            Some(ActorStatus {
                name: plugin.to_string(),
                state: ActorState::restarting_if(history.backing_off_until > Some(Instant::now())),
                restarts: history.restarts,
                calls_in_flight: self.children.get(&plugin)?.calls.receiver_count(),
                plugin: Some(plugin),
            })
        };
        self.children.plugins().into_iter().filter_map(status).collect()
    }
}
