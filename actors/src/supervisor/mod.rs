//! The supervisor: it starts each plugin's actor, restarts it, and suspends the plugin.
//!
//! The core actors, this one among them, are in turn watched by [`crate::runtime`].

pub(crate) mod budget;
pub(crate) mod child;
mod directory;

use std::collections::BTreeMap;
use std::time::Duration;

use actix::prelude::*;

use tokio::time::Instant;
use xivmcp_messages::actor::gate::{ActorRestarted, MarkSuspended, Seat};
use xivmcp_messages::actor::scheduler::{PauseCause, PauseJobs};
use xivmcp_messages::actor::supervisor::{
    Fault, Lifted, ReportFault, RestartWhenIdle, ShowChildren, StopPlugin, Suspend,
};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::Cancellation;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::REMEMBERED_PLUGINS;
use xivmcp_messages::overview::{ActorStatus, Suspension};
use xivmcp_messages::{Refusal, refusal};

use self::budget::FaultBudget;
use self::child::Exit;
pub(crate) use self::directory::Directory;
use self::directory::Incarnation;
use crate::link::Link;
use crate::plugin::PluginActor;
use crate::services::Services;

pub(crate) struct Supervisor {
    services: Services,
    /// Outlives connections, so that reconnecting wipes no fault away.
    histories: BTreeMap<PluginId, History>,
}

#[derive(Default)]
struct History {
    faults: FaultBudget,
    restarts: u32,
    backing_off_until: Option<Instant>,
}

/// Gives a plugin that the gate has accepted an actor, in place of any that it displaced.
pub(crate) struct StartPlugin {
    pub plugin: PluginId,
    pub link: Link,
}

impl Message for StartPlugin {
    type Result = ();
}

impl Actor for Supervisor {
    type Context = Context<Self>;
}

impl Supervisor {
    pub fn new(services: Services) -> Self {
        Self { services, histories: BTreeMap::new() }
    }

    /// Builds a new actor from nothing. Its mailbox takes messages while it backs off.
    fn start(&mut self, plugin: &PluginId, link: Link, backoff: Duration, ctx: &mut Context<Self>) {
        let context = child::context();
        let actor = PluginActor::new(plugin.clone(), link.clone(), self.services.clone());
        let (ended, calls, acting): (Cancellation, _, _) = Default::default();
        let incarnation =
            Incarnation { actor: context.address(), link, ended: ended.clone(), calls, acting };
        self.services.plugins.0.insert(plugin.clone(), incarnation);
        self.services.bulletin.changed();

        let life = async move {
            if !backoff.is_zero() && ended.unless(tokio::time::sleep(backoff)).await.is_err() {
                return Exit::Aborted;
            }
            ended.unless(child::run(context, actor)).await.map_or(Exit::Aborted, Exit::from)
        };
        let plugin = plugin.clone();
        ctx.spawn(life.into_actor(self).map(move |exit, _, ctx| {
            if exit != Exit::Aborted {
                ctx.notify(ReportFault { plugin, fault: Fault::Panicked });
            }
        }));
    }

    /// Ends a plugin's actor, failing its calls, and gives its link.
    fn end(&mut self, plugin: &PluginId, reason: Refusal) -> Option<Link> {
        let (_, incarnation) = self.services.plugins.0.remove(plugin)?;
        incarnation.ended.cancel(reason);
        self.services.gate.do_send(ActorRestarted { plugin: plugin.clone() });
        Some(incarnation.link)
    }

    fn restart(
        &mut self,
        plugin: &PluginId,
        why: &str,
        backoff: Duration,
        ctx: &mut Context<Self>,
    ) {
        let reason = refusal!(
            "The call ended when {plugin} was restarted, because {why}. It may have had effects, so check the game before trying again."
        );
        if self.is_acting(plugin) {
            let reason = format!("{plugin} may still be acting: {why}.");
            self.services.game.print(&format!("{reason} Check your character."));
            // Sent before the restart frees the turn, so that no waiting job takes it.
            self.services
                .scheduler
                .do_send(PauseJobs { cause: PauseCause::MayStillBeActing, reason });
        }
        let Some(link) = self.end(plugin, reason) else { return };
        self.start(plugin, link, backoff, ctx);
        let history = self.history(plugin);
        history.restarts += 1;
        history.backing_off_until = Some(Instant::now() + backoff);
        tracing::info!(%plugin, why, "restarted a plugin's actor");
        let detail = format!("Restarted, because {why}.");
        self.services.note(AuditEntry::about(AuditKind::Restart, plugin, detail));
    }

    fn is_acting(&self, plugin: &PluginId) -> bool {
        self.services.plugins.get(plugin).is_some_and(|found| !found.acting.is_closed())
    }

    fn history(&mut self, plugin: &PluginId) -> &mut History {
        if self.histories.len() >= REMEMBERED_PLUGINS {
            self.histories.retain(|plugin, _| self.services.plugins.0.contains_key(plugin));
        }
        self.histories.entry(plugin.clone()).or_default()
    }

    fn suspend(&self, plugin: PluginId, suspension: Suspension) -> ResponseFuture<()> {
        let reason = format!("{plugin} was suspended: {}", suspension.reason);
        // The scheduler hears first, so that it takes the cancelled step for a pause, not a failure.
        let cause = PauseCause::Suspended(plugin.clone());
        let paused = self.services.scheduler.send(PauseJobs { cause, reason: reason.clone() });
        let marked = self.services.gate.send(MarkSuspended { plugin, suspension });
        let game = self.services.game.clone();
        let task = self.services.spawn(async move {
            if let (_, Ok(true)) = tokio::join!(paused, marked) {
                tracing::warn!("{reason}");
                game.print(&format!("{reason} See /xivmcp → Third-party plugins."));
            }
        });
        Box::pin(async move { drop(task.await) })
    }

    fn restart_when_idle(&mut self, plugin: PluginId, ctx: &mut Context<Self>) {
        let Some(Incarnation { calls, ended, .. }) = self.services.plugins.get(&plugin) else {
            return;
        };
        if calls.is_closed() {
            return self.restart(&plugin, "a call of it was flagged", Duration::ZERO, ctx);
        }
        let idle = async move { ended.unless(calls.closed()).await };
        ctx.spawn(idle.into_actor(self).map(|idle, supervisor, ctx| {
            if idle.is_ok() {
                supervisor.restart_when_idle(plugin, ctx);
            }
        }));
    }
}

impl Handler<StartPlugin> for Supervisor {
    type Result = ();

    fn handle(&mut self, StartPlugin { plugin, link }: StartPlugin, ctx: &mut Context<Self>) {
        if let Some(displaced) = self.end(&plugin, disconnected(&plugin)) {
            displaced.close();
        }
        self.start(&plugin, link, Duration::ZERO, ctx);
    }
}

impl Handler<StopPlugin> for Supervisor {
    type Result = ();

    fn handle(&mut self, StopPlugin { seat }: StopPlugin, _: &mut Context<Self>) {
        if self.services.plugins.actor(&seat).is_ok() {
            let Seat { plugin, .. } = seat;
            self.end(&plugin, disconnected(&plugin));
        }
    }
}

fn disconnected(plugin: &PluginId) -> Refusal {
    refusal!(
        "{plugin} disconnected during the call. It may have had effects, so check the game before trying again."
    )
}

impl Handler<Suspend> for Supervisor {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, message: Suspend, _: &mut Context<Self>) -> Self::Result {
        self.suspend(message.plugin, message.suspension)
    }
}

impl Handler<Lifted> for Supervisor {
    type Result = bool;

    fn handle(&mut self, Lifted { plugin }: Lifted, ctx: &mut Context<Self>) -> bool {
        let had_wound_down = !self.is_acting(&plugin);
        self.history(&plugin).faults = FaultBudget::default();
        self.restart(&plugin, "its suspension was lifted", Duration::ZERO, ctx);
        had_wound_down
    }
}

impl Handler<RestartWhenIdle> for Supervisor {
    type Result = ();

    fn handle(&mut self, message: RestartWhenIdle, ctx: &mut Context<Self>) {
        self.restart_when_idle(message.plugin, ctx);
    }
}

impl Handler<ReportFault> for Supervisor {
    type Result = ResponseFuture<Duration>;

    fn handle(&mut self, message: ReportFault, ctx: &mut Context<Self>) -> Self::Result {
        let ReportFault { plugin, fault } = message;
        tracing::warn!(%plugin, %fault, "a plugin's fault");
        let charge = self.history(&plugin).faults.charge(Instant::now());
        let why = fault.to_string();
        if matches!(fault, Fault::IgnoredCancel(_)) && !self.is_acting(&plugin) {
            self.services.game.print(&format!("{plugin} was restarted: {why}."));
        }
        match fault {
            Fault::Panicked | Fault::IgnoredCancel(_) => {
                self.restart(&plugin, &why, charge.backoff, ctx);
            }
            Fault::ProgramDied(_) => {
                self.history(&plugin).restarts += 1;
                let detail = format!("To be started again, because {why}.");
                self.services.note(AuditEntry::about(AuditKind::Restart, &plugin, detail));
            }
            Fault::Unanswered(_) => {}
        }
        let suspended = charge.exhausted.then(|| {
            let reason = format!("it failed five times within five minutes. The last time, {why}.");
            let since = self.services.clock.now();
            self.suspend(plugin, Suspension { reason, since, call_id: None, effects: Vec::new() })
        });
        Box::pin(async move {
            futures_util::future::OptionFuture::from(suspended).await;
            charge.backoff
        })
    }
}

impl Handler<ShowChildren> for Supervisor {
    type Result = Vec<ActorStatus>;

    fn handle(&mut self, _: ShowChildren, _: &mut Context<Self>) -> Self::Result {
        let now = Instant::now();
        let mut children: Vec<_> = (self.services.plugins.0.iter())
            .map(|child| {
                let history = self.histories.get(child.key());
                let backing_off = history.and_then(|history| history.backing_off_until) > Some(now);
                ActorStatus {
                    name: child.key().to_string(),
                    plugin: Some(child.key().clone()),
                    state: if backing_off { "restarting" } else { "running" }.to_owned(),
                    restarts: history.map_or(0, |history| history.restarts),
                    calls_in_flight: child.calls.receiver_count(),
                }
            })
            .collect();
        children.sort_by(|a, b| a.plugin.cmp(&b.plugin));
        children
    }
}
