//! The gate: it holds the player's decisions, and no call passes without its permit.
//!
//! Its state is four machines, [`registry`], [`grants`], [`questions`] and [`calls`], and
//! [`decision::decide`] is a pure function of them. [`events`] takes each event through them. This
//! actor gives them the time, carries out their commands, and holds each answer back until what it
//! promises is on the disk.

mod arguments;
mod calls;
mod commands;
mod decision;
mod dependencies;
mod events;
mod grants;
mod handlers;
mod permit;
mod questions;
mod registry;
mod saver;
pub(crate) mod store;
mod summary;
mod views;

use std::collections::HashMap;
use std::sync::Arc;

use actix::prelude::*;
use tokio::sync::{oneshot, watch};
use tokio_util::task::TaskTracker;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::AskOutcome;
use xivmcp_messages::actor::observer::{ClaimChanges, StopJudging, UpdateWatch, WatchRules};
use xivmcp_messages::actor::scheduler::{DisownJobs, PauseCause, PauseJobs};
use xivmcp_messages::actor::supervisor::{Lifted, Suspend};
use xivmcp_messages::ids::CallId;
use xivmcp_messages::overview::SpendingApproval;
use xivmcp_messages::tool::Tool;

use self::commands::{Command, Commands};
pub(crate) use self::dependencies::check_repo;
use self::events::{Machines, Transition};
pub(crate) use self::permit::{Launch, Permit};
pub use self::registry::Version;
pub(crate) use self::registry::declared_tool;
use self::saver::Saver;
use crate::connected_plugins::ConnectedPlugins;
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::ledger::RecentSpending;
use crate::port::{AuditPort, PendingReplies, Port, port};
use crate::timer::{HasTimer, Timer};

pub(crate) struct Ports {
    pub observer: ObserverPort,
    pub supervisor: SupervisorPort,
    pub scheduler: SchedulerPort,
    pub audit: AuditPort,
    pub game: GameLink,
    pub recent_spending: watch::Receiver<RecentSpending>,
    pub watch_rules: watch::Sender<WatchRules>,
    pub plugins: ConnectedPlugins,
    /// Signals that the assistant's list of tools has changed.
    pub tool_changes: watch::Sender<()>,
}

port!(ObserverPort: UpdateWatch, ClaimChanges, StopJudging);
port!(SupervisorPort: Suspend, Lifted);
port!(SchedulerPort: PauseJobs, DisownJobs);

/// The way back to each call that waits for the player.
type Waiting<T> = HashMap<CallId, oneshot::Sender<Result<T, Refusal>>>;

pub(crate) struct Gate {
    ports: Ports,
    env: Environment,
    machines: Machines,
    /// What loading led to, to be carried out once the actor runs.
    first_commands: Commands,
    asking: Waiting<AskOutcome>,
    asking_to_spend: Waiting<SpendingApproval>,
    saver: Saver,
    timer: Timer,
}

impl Actor for Gate {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        let commands = std::mem::take(&mut self.first_commands);
        self.carry_out(commands, ctx);
        self.show_stop_reason();
        for plugin in self.ports.plugins.all() {
            let link = plugin.link.clone();
            if self.apply(ctx, |gate| gate.take_over(plugin)).0.is_err() {
                link.close();
            }
        }
        self.on_timer(ctx);
    }
}

impl Gate {
    pub fn new(
        stored: store::StoredDecisions,
        own_tools: Vec<Arc<Tool>>,
        ports: Ports,
        env: Environment,
        disk: TaskTracker,
    ) -> Self {
        let store::StoredDecisions { folder, host, plugins } = stored;
        let mut first_commands = Commands::default();
        Self {
            machines: Machines::new(
                host,
                plugins,
                own_tools,
                &env.settings,
                env.clock.both(),
                &mut first_commands,
            ),
            first_commands,
            saver: Saver::new(folder, disk, &env),
            ports,
            env,
            asking: HashMap::new(),
            asking_to_spend: HashMap::new(),
            timer: Timer::default(),
        }
    }

    fn apply<T>(
        &mut self,
        ctx: &mut Context<Self>,
        event: impl FnOnce(&mut Transition) -> T,
    ) -> (T, PendingReplies) {
        let mut commands = Commands::default();
        let now = self.env.clock.both();
        let reply = {
            let game = self.ports.game.current();
            let recent_spending = self.ports.recent_spending.borrow();
            event(&mut self.machines.transition(&game, &recent_spending, now, &mut commands))
        };
        (reply, self.carry_out(commands, ctx))
    }

    fn show_stop_reason(&self) {
        match self.machines.stop_reason() {
            Some(reason) => self.env.warnings.warn(store::STOP_WARNING, reason),
            None => self.env.warnings.clear(store::STOP_WARNING),
        }
    }

    fn carry_out(
        &mut self,
        Commands(commands): Commands,
        ctx: &mut Context<Self>,
    ) -> PendingReplies {
        let mut replies = PendingReplies::default();
        if commands.is_empty() {
            return replies;
        }
        let Ports { observer, supervisor, scheduler, audit, plugins, tool_changes, .. } =
            &self.ports;
        for command in commands {
            match command {
                Command::Audit(entry) => audit.note(*entry),
                Command::Store(key) => {
                    self.saver.dirty.insert(key);
                    self.show_stop_reason();
                }
                Command::Notify(plugin, notice) => plugins.notify(&plugin, notice),
                Command::Redraw => {}
                Command::ToolsChanged => tool_changes.send_replace(()),
                Command::EndAsking(call, outcome) => reply(&mut self.asking, &call, outcome),
                Command::EndAskingToSpend(call, outcome) => {
                    reply(&mut self.asking_to_spend, &call, outcome)
                }
                Command::UpdateWatch(call, update) => {
                    replies.add(observer.send(UpdateWatch { call, update }))
                }
                Command::Claim(claim) => observer.do_send(ClaimChanges { claim }),
                Command::WatchRulesChanged => {
                    drop(self.ports.watch_rules.send_replace(self.machines.watch_rules()))
                }
                Command::TellPlayer(line) => {
                    tracing::warn!("{line}");
                    self.ports.game.print(&line);
                }
                Command::PauseJob(job, reason) => {
                    let pause = PauseJobs {
                        cause: PauseCause::LimitPassed(job),
                        reason: reason.to_string(),
                    };
                    replies.add(scheduler.send(pause));
                }
                Command::StopJudging(plugin) => observer.do_send(StopJudging { plugin }),
                Command::Suspend(plugin, suspension) => {
                    replies.add(supervisor.send(Suspend { plugin, suspension }))
                }
                Command::Lifted { plugin, resume_jobs } => {
                    replies.add(supervisor.send(Lifted { plugin, resume_jobs }))
                }
                Command::DisownJobs(plugin) => replies.add(scheduler.send(DisownJobs { plugin })),
                Command::PauseAllJobs => {
                    let reason =
                        "Stop everything paused it, so it can be resumed only in /xivmcp → Jobs."
                            .to_owned();
                    replies.add(
                        scheduler.send(PauseJobs { cause: PauseCause::StopEverything, reason }),
                    );
                }
            }
        }
        self.env.redraw.request();
        self.save_soon(ctx);
        self.wake_by(self.machines.next_deadline(), ctx);
        replies
    }
}

fn reply<T>(waiting: &mut Waiting<T>, call: &CallId, outcome: Result<T, Refusal>) {
    if let Some(waiter) = waiting.remove(call) {
        waiter.send(outcome).ok();
    }
}

/// No call goes on without the gate that could stop it.
impl Drop for Gate {
    fn drop(&mut self) {
        self.machines.calls().cancel(|_| true, &Refusal::HostRestarted);
    }
}

impl HasTimer for Gate {
    fn timer(&mut self) -> &mut Timer {
        &mut self.timer
    }

    fn on_timer(&mut self, ctx: &mut Context<Self>) {
        self.apply(ctx, |gate| gate.tick());
        self.wake_by(self.machines.next_deadline(), ctx);
    }
}
