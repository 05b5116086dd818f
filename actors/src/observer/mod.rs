//! The observer: it follows the game, and reports to the supervisor what no call declared.

mod diff;
mod totals;
mod watch;
mod watches;

use actix::prelude::*;
use tokio::time::Instant;
use xivmcp_messages::actor::gate::{AskWasItYou, InstalledChanged, Metered};
use xivmcp_messages::actor::observer::{
    BeginWatch, EndWatch, Findings, GameEvent, GameReport, StopJudging, UpdateWatch,
};
use xivmcp_messages::actor::supervisor::{RestartWhenIdle, Suspend};
use xivmcp_messages::effect::details;
use xivmcp_messages::game::Game;
use xivmcp_messages::overview::Suspension;

use self::watches::{Command, Watches};
use crate::environment::Environment;
use crate::port::{AuditPort, PendingReplies, Port, port};
use crate::timer::{HasTimer, Timer};

pub(crate) struct Ports {
    pub gate: GatePort,
    pub supervisor: SupervisorPort,
    pub audit: AuditPort,
    /// What is known of the game. It outlives the observer, since a link reports only changes.
    pub game: tokio::sync::watch::Sender<Game>,
}

port!(GatePort: AskWasItYou, Metered, InstalledChanged);
port!(SupervisorPort: Suspend, RestartWhenIdle);

pub(crate) struct Observer {
    ports: Ports,
    env: Environment,
    watches: Watches,
    timer: Timer,
}

impl Actor for Observer {
    type Context = Context<Self>;
}

impl Observer {
    pub fn new(ports: Ports, env: Environment) -> Self {
        let watches = Watches::new(env.settings.clone(), &ports.game.borrow());
        Self { ports, env, watches, timer: Timer::default() }
    }

    fn conclude(&mut self, ctx: &mut Context<Self>) -> PendingReplies {
        let ports = &self.ports;
        let mut replies = PendingReplies::default();
        for command in self.watches.conclude(Instant::now()) {
            match command {
                Command::Audit(entry) => ports.audit.note(*entry),
                Command::Ask { call, kind, summary } => {
                    ports.gate.do_send(AskWasItYou { call, kind, summary });
                }
                Command::Suspend { call, cause, effects } => {
                    let Some(plugin) = call.plugin else { continue };
                    let suspension = Suspension {
                        reason: format!("{} {cause} ({}).", call.tool, details(&effects)),
                        since: self.env.clock.now(),
                        call_id: Some(call.id),
                        effects,
                    };
                    replies.add(ports.supervisor.send(Suspend { plugin, suspension }));
                }
                Command::Restart(plugin) => ports.supervisor.do_send(RestartWhenIdle { plugin }),
                Command::Metered(approval, reading) => {
                    ports.gate.do_send(Metered { approval, reading });
                }
            }
        }
        self.wake_by(self.watches.next_deadline(), ctx);
        replies
    }
}

impl HasTimer for Observer {
    fn timer(&mut self) -> &mut Timer {
        &mut self.timer
    }

    fn on_timer(&mut self, ctx: &mut Context<Self>) {
        self.conclude(ctx);
    }
}

impl Handler<GameEvent> for Observer {
    type Result = ();

    fn handle(&mut self, GameEvent { report }: GameEvent, ctx: &mut Context<Self>) {
        let installed = matches!(report, GameReport::Installed(_) | GameReport::Unlinked);
        self.ports.game.send_modify(|game| self.watches.report(report, game, Instant::now()));
        if installed {
            self.ports.gate.do_send(InstalledChanged {});
        }
        self.env.redraw.request();
        self.conclude(ctx);
    }
}

impl Handler<BeginWatch> for Observer {
    type Result = ();

    fn handle(&mut self, message: BeginWatch, _: &mut Context<Self>) {
        self.watches.begin(message, &self.ports.game.borrow(), Instant::now());
    }
}

impl Handler<EndWatch> for Observer {
    type Result = ResponseFuture<Findings>;

    fn handle(&mut self, message: EndWatch, ctx: &mut Context<Self>) -> Self::Result {
        let findings = self.watches.end(&message.call, message.synced, Instant::now());
        self.conclude(ctx).then(findings)
    }
}

impl Handler<UpdateWatch> for Observer {
    type Result = ResponseFuture<()>;

    fn handle(
        &mut self,
        UpdateWatch { call, update }: UpdateWatch,
        ctx: &mut Context<Self>,
    ) -> Self::Result {
        self.watches.update(&call, update, Instant::now());
        self.conclude(ctx).then(())
    }
}

impl Handler<StopJudging> for Observer {
    type Result = ();

    fn handle(&mut self, StopJudging { plugin }: StopJudging, ctx: &mut Context<Self>) {
        self.watches.stop_judging(&plugin);
        self.conclude(ctx);
    }
}
