//! The observer: it follows the game, and reports to the supervisor what no call declared.

mod diff;
mod ledger;
mod lookout;
mod watch;

use actix::prelude::*;
use tokio::time::Instant;
use xivmcp_messages::actor::gate::{AskWasItYou, InstalledChanged, Metered};
use xivmcp_messages::actor::observer::{
    BeginWatch, CloseCases, EndWatch, Findings, GameEvent, GameReport, Inform,
};
use xivmcp_messages::actor::supervisor::{RestartWhenIdle, Suspend};
use xivmcp_messages::effect::details;
use xivmcp_messages::game::Game;
use xivmcp_messages::overview::Suspension;

use self::lookout::{Command, Lookout};
use crate::alarm::{Alarm, Alarmed};
use crate::environment::Environment;
use crate::port::{AuditPort, PendingReplies, Port, port};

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
    lookout: Lookout,
    alarm: Alarm,
}

impl Actor for Observer {
    type Context = Context<Self>;
}

impl Observer {
    pub fn new(ports: Ports, env: Environment) -> Self {
        let lookout = Lookout::new(env.settings.clone(), &ports.game.borrow());
        Self { ports, env, lookout, alarm: Alarm::default() }
    }

    fn conclude(&mut self, ctx: &mut Context<Self>) -> PendingReplies {
        let ports = &self.ports;
        let mut replies = PendingReplies::default();
        for command in self.lookout.conclude(Instant::now()) {
            match command {
                Command::Audit(entry) => ports.audit.note(*entry),
                Command::Ask { subject, kind, summary } => {
                    ports.gate.do_send(AskWasItYou { subject, kind, summary });
                }
                Command::Suspend { subject, offence, effects } => {
                    let Some(plugin) = subject.plugin else { continue };
                    let suspension = Suspension {
                        reason: format!("{} {offence} ({}).", subject.tool, details(&effects)),
                        since: self.env.clock.now(),
                        call_id: Some(subject.call),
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
        self.ring_by(self.lookout.next_deadline(), ctx);
        replies
    }
}

impl Alarmed for Observer {
    fn alarm(&mut self) -> &mut Alarm {
        &mut self.alarm
    }

    fn ring(&mut self, ctx: &mut Context<Self>) {
        self.conclude(ctx);
    }
}

impl Handler<GameEvent> for Observer {
    type Result = ();

    fn handle(&mut self, GameEvent { report }: GameEvent, ctx: &mut Context<Self>) {
        let installed = matches!(report, GameReport::Installed(_) | GameReport::Unlinked);
        self.ports.game.send_modify(|game| self.lookout.report(report, game, Instant::now()));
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
        self.lookout.begin(message, &self.ports.game.borrow(), Instant::now());
    }
}

impl Handler<EndWatch> for Observer {
    type Result = ResponseFuture<Findings>;

    fn handle(&mut self, message: EndWatch, ctx: &mut Context<Self>) -> Self::Result {
        let findings = self.lookout.end(&message.call, message.synced, Instant::now());
        self.conclude(ctx).then(findings)
    }
}

impl Handler<Inform> for Observer {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, Inform { call, news }: Inform, ctx: &mut Context<Self>) -> Self::Result {
        self.lookout.inform(&call, news, Instant::now());
        self.conclude(ctx).then(())
    }
}

impl Handler<CloseCases> for Observer {
    type Result = ();

    fn handle(&mut self, CloseCases { plugin }: CloseCases, ctx: &mut Context<Self>) {
        self.lookout.close_cases(&plugin);
        self.conclude(ctx);
    }
}
