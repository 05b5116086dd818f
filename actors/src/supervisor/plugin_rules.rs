//! The rules for plugins: when a plugin's actor is restarted, and when the plugin is suspended.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::scheduler::PauseCause;
use xivmcp_messages::actor::supervisor::Fault;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::REMEMBERED_PLUGINS;
use xivmcp_messages::overview::Suspension;

use super::fault_budget::FaultBudget;
use crate::clock::Now;

/// What a plugin's actor is doing when an event comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    /// The plugin is not connected, so it has no actor.
    Away,
    Idle,
    Reading,
    Acting,
}

#[derive(Debug, Clone)]
pub(super) enum Event {
    Connected,
    Disconnected,
    Fault(Fault),
    /// A call was flagged, and did not suspend the plugin.
    Flagged,
    Suspended(Suspension),
    Lifted {
        resume_jobs: bool,
    },
    /// The supervisor before this one died, and its plugins' actors with it.
    SupervisorRebuilt,
}

#[derive(Debug, PartialEq)]
pub(super) enum Command {
    /// Its mailbox takes messages while it backs off.
    StartActor {
        backoff: Duration,
    },
    /// Its calls fail with this reason.
    EndActor(Refusal),
    /// Sends [`Event::Flagged`] again once its calls have ended.
    AwaitIdle,
    PauseJobs(PauseCause, String),
    ResumeJobs,
    MarkSuspended(Suspension),
    TellPlayer(String),
    AuditRestart(String),
}

#[derive(Default)]
pub(super) struct PluginRules {
    /// Outlives connections, so that reconnecting wipes no fault away.
    histories: BTreeMap<PluginId, History>,
}

#[derive(Default)]
pub(super) struct History {
    pub faults: FaultBudget,
    pub restarts: u32,
    pub backing_off_until: Option<Instant>,
    connected: bool,
}

impl PluginRules {
    pub fn history(&self, plugin: &PluginId) -> Option<&History> {
        self.histories.get(plugin)
    }

    pub fn handle(
        &mut self,
        plugin: &PluginId,
        activity: Activity,
        event: Event,
        now: Now,
    ) -> Vec<Command> {
        if self.histories.len() >= REMEMBERED_PLUGINS {
            self.histories.retain(|_, history| history.connected);
        }
        let history = self.histories.entry(plugin.clone()).or_default();
        history.connected = activity != Activity::Away;
        let mut plugin = Supervised { name: plugin, activity, history, now, commands: Vec::new() };
        plugin.handle(event);
        plugin.commands
    }
}

/// One plugin, while it takes one event.
struct Supervised<'a> {
    name: &'a PluginId,
    activity: Activity,
    history: &'a mut History,
    now: Now,
    commands: Vec<Command>,
}

impl Supervised<'_> {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Connected => {
                // It may have displaced another plugin of its name.
                self.handle(Event::Disconnected);
                self.history.connected = true;
                self.commands.push(Command::StartActor { backoff: Duration::ZERO });
            }
            Event::Disconnected if self.activity == Activity::Away => {}
            Event::Disconnected => {
                self.history.connected = false;
                self.commands
                    .push(Command::EndActor(Refusal::PluginDisconnected(self.name.clone())));
            }
            Event::Fault(fault) => self.fault(&fault),
            Event::Flagged if matches!(self.activity, Activity::Reading | Activity::Acting) => {
                self.commands.push(Command::AwaitIdle);
            }
            Event::Flagged => self.restart("a call of it was flagged", Duration::ZERO),
            Event::Suspended(suspension) => self.suspend(suspension),
            Event::Lifted { resume_jobs } => {
                self.history.faults = FaultBudget::default();
                self.restart("its suspension was lifted", Duration::ZERO);
                // A call that the restart cut off may still be acting, so no job goes on beside it.
                if resume_jobs && self.activity != Activity::Acting {
                    self.commands.push(Command::ResumeJobs);
                }
            }
            Event::SupervisorRebuilt => self.restart("the supervisor was rebuilt", Duration::ZERO),
        }
    }

    fn fault(&mut self, fault: &Fault) {
        self.history.faults.charge(self.now.steady);
        let why = fault.to_string();
        if matches!(fault, Fault::IgnoredCancel(_)) && self.activity != Activity::Acting {
            self.commands.push(Command::TellPlayer(format!("{} was restarted: {why}.", self.name)));
        }
        match fault {
            Fault::Panicked | Fault::IgnoredCancel(_) => {
                self.restart(&why, self.history.faults.backoff());
            }
            Fault::ProgramDied(_) => {
                self.history.restarts += 1;
                let detail = format!("To be started again, because {why}.");
                self.commands.push(Command::AuditRestart(detail));
            }
            Fault::Unanswered(_) => {}
        }
        if self.history.faults.is_exhausted() {
            let reason = format!("it failed five times within five minutes. The last time, {why}.");
            self.suspend(Suspension {
                reason,
                since: self.now.wall,
                call_id: None,
                effects: vec![],
            });
        }
    }

    fn restart(&mut self, why: &str, backoff: Duration) {
        if self.activity == Activity::Away {
            return;
        }
        if self.activity == Activity::Acting {
            let reason = format!("{} may still be acting: {why}.", self.name);
            self.commands.push(Command::TellPlayer(format!("{reason} Check your character.")));
            // Before the restart frees the turn, so that no waiting job takes it.
            self.commands.push(Command::PauseJobs(PauseCause::MayStillBeActing, reason));
        }
        self.history.restarts += 1;
        self.history.backing_off_until = Some(self.now.steady + backoff);
        let reason = Refusal::PluginRestarted { plugin: self.name.clone(), why: why.to_owned() };
        self.commands.extend([
            Command::EndActor(reason),
            Command::StartActor { backoff },
            Command::AuditRestart(format!("Restarted, because {why}.")),
        ]);
    }

    fn suspend(&mut self, suspension: Suspension) {
        let reason = format!("{} was suspended: {}", self.name, suspension.reason);
        // The scheduler hears first, so that it takes the cancelled step for a pause, not a failure.
        self.commands.push(Command::PauseJobs(PauseCause::Suspended(self.name.clone()), reason));
        self.commands.push(Command::MarkSuspended(suspension));
    }
}
