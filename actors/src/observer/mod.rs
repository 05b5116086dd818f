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
use crate::services::{Consequences, Services};

pub(crate) struct Observer {
    services: Services,
    lookout: Lookout,
    game: tokio::sync::watch::Sender<Game>,
    alarm: Alarm,
}

impl Actor for Observer {
    type Context = Context<Self>;
}

impl Observer {
    pub fn new(services: Services) -> Self {
        let (lookout, game) =
            (Lookout::new(services.settings.clone()), services.game.state_writer());
        // An earlier observer's link ended with it.
        game.send_modify(|game| *game = Game { breaks: game.breaks, ..Game::default() });
        Self { services, lookout, game, alarm: Alarm::default() }
    }

    fn conclude(&mut self, ctx: &mut Context<Self>) -> Consequences {
        let services = &self.services;
        let mut consequences = Consequences::default();
        for command in self.lookout.conclude(Instant::now()) {
            match command {
                Command::Audit(entry) => services.note(*entry),
                Command::Ask { subject, kind, summary } => {
                    services.gate.do_send(AskWasItYou { subject, kind, summary });
                }
                Command::Suspend { subject, offence, effects } => {
                    let Some(plugin) = subject.plugin else { continue };
                    let suspension = Suspension {
                        reason: format!("{} {offence} ({}).", subject.tool, details(&effects)),
                        since: services.clock.now(),
                        call_id: Some(subject.call),
                        effects,
                    };
                    consequences.add(services.supervisor.send(Suspend { plugin, suspension }));
                }
                Command::Restart(plugin) => services.supervisor.do_send(RestartWhenIdle { plugin }),
                Command::Metered(approval, reading) => {
                    services.gate.do_send(Metered { approval, reading });
                }
            }
        }
        self.ring_by(self.lookout.next_deadline(), ctx);
        consequences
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
        self.game.send_modify(|game| self.lookout.report(report, game, Instant::now()));
        if installed {
            self.services.gate.do_send(InstalledChanged {});
        }
        self.services.bulletin.changed();
        self.conclude(ctx);
    }
}

impl Handler<BeginWatch> for Observer {
    type Result = ();

    fn handle(&mut self, message: BeginWatch, _: &mut Context<Self>) {
        self.lookout.begin(message, &self.game.borrow(), Instant::now());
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
