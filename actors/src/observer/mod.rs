//! The observer: it follows the game, and reports what no call declared.

mod allowance;
mod diff;
mod patterns;
mod watch;
mod watches;

use actix::prelude::*;
use tokio::sync::watch::{Receiver, Sender};
use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::Observed;
use xivmcp_messages::actor::observer::{
    BeginWatch, ClaimChanges, CloseLedger, EndWatch, Findings, GameEvent, GameReport, StopJudging,
    SumJobCosts, SumLedger, SumLedgerCached, UpdateWatch, WatchRules, WithdrawWatch,
};
use xivmcp_messages::actor::scheduler::{PauseCause, PauseJobs};
use xivmcp_messages::actor::supervisor::{RestartWhenIdle, Suspend};
use xivmcp_messages::effect::details;
use xivmcp_messages::game::Game;
use xivmcp_messages::ledger::LedgerEntry;
use xivmcp_messages::overview::Suspension;
use xivmcp_messages::report::{JobCosts, Period, Report};

use self::watches::{Command, Watches};
use crate::environment::Environment;
use crate::ledger::{self, Ledger, RecentSpending};
use crate::port::{AuditPort, PendingReplies, Port, port};
use crate::timer::{HasTimer, Timer};

const UNREADABLE_STATE: &str = "unreadable state";

pub(crate) struct Ports {
    pub gate: Recipient<Observed>,
    pub scheduler: Recipient<PauseJobs>,
    pub supervisor: SupervisorPort,
    pub audit: AuditPort,
    /// What is known of the game. It outlives the observer, since a link reports only changes.
    pub game: Sender<Game>,
    pub recent_spending: Sender<RecentSpending>,
    pub rules: Receiver<WatchRules>,
}

port!(SupervisorPort: Suspend, RestartWhenIdle);

pub(crate) struct Observer {
    ports: Ports,
    env: Environment,
    watches: Watches,
    ledger: Ledger,
    timer: Timer,
}

impl Actor for Observer {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.ledger.flush(ctx);
        ctx.run_interval(ledger::REPEAT_WATCHING, |observer, ctx| {
            let now = observer.env.clock.now();
            observer.ports.recent_spending.send_modify(|recent| recent.follow_clock(now));
            observer.ledger.repeat_watching(now, ctx);
        });
        self.conclude(ctx);
    }
}

impl Observer {
    pub fn new(ledger: Ledger, ports: Ports, env: Environment) -> Self {
        let watches = Watches::new(env.settings.clone(), &ports.game.borrow());
        Self { ports, env, watches, ledger, timer: Timer::default() }
    }

    fn conclude(&mut self, ctx: &mut Context<Self>) -> PendingReplies {
        let mut replies = PendingReplies::default();
        for command in self.watches.conclude(Instant::now()) {
            let ports = &self.ports;
            match command {
                Command::Audit(entry) => ports.audit.note(*entry),
                Command::Ledger(entry) => self.record(entry, ctx),
                Command::Tell(observation) => {
                    replies.add(ports.gate.send(Observed { observation }))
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
                Command::PauseJobs => {
                    let reason = "The game's server logged the character out.".to_owned();
                    ports.scheduler.do_send(PauseJobs { cause: PauseCause::Disconnected, reason });
                }
            }
        }
        self.wake_by(self.watches.next_deadline(), ctx);
        replies
    }

    fn record(&mut self, entry: LedgerEntry, ctx: &mut Context<Self>) {
        let now = self.env.clock.now();
        self.ports.recent_spending.send_modify(|recent| recent.add(now, &entry));
        self.ledger.record(now, entry, ctx);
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
        match &report {
            GameReport::State(_, unreadable) if let Some(first) = unreadable.first() => {
                let warning = format!(
                    "The game link sent a {} that cannot be read ({}), so it was taken as unknown. Update the xivmcp plugin.",
                    first.field, first.why
                );
                self.env.warnings.warn(UNREADABLE_STATE, warning);
            }
            GameReport::Unlinked => self.env.warnings.clear(UNREADABLE_STATE),
            _ => {}
        }
        // A watch that is over must not be given this change just because its timer is late.
        self.conclude(ctx);
        let Ports { game, rules, .. } = &self.ports;
        game.send_modify(|game| self.watches.report(report, game, &rules.borrow(), Instant::now()));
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

impl Handler<WithdrawWatch> for Observer {
    type Result = ();

    fn handle(&mut self, WithdrawWatch { call }: WithdrawWatch, _: &mut Context<Self>) {
        self.watches.withdraw(&call);
    }
}

impl Handler<EndWatch> for Observer {
    type Result = Response<Findings>;

    fn handle(&mut self, message: EndWatch, ctx: &mut Context<Self>) -> Self::Result {
        let findings = self.watches.end(&message.call, message.synced, Instant::now());
        self.conclude(ctx).then(findings)
    }
}

impl Handler<UpdateWatch> for Observer {
    type Result = Response<()>;

    fn handle(&mut self, message: UpdateWatch, ctx: &mut Context<Self>) -> Self::Result {
        self.watches.update(&message.call, message.update, Instant::now());
        self.conclude(ctx).then(())
    }
}

impl Handler<ClaimChanges> for Observer {
    type Result = ();

    fn handle(&mut self, ClaimChanges { claim }: ClaimChanges, ctx: &mut Context<Self>) {
        self.watches.claim(claim);
        self.conclude(ctx);
    }
}

impl Handler<StopJudging> for Observer {
    type Result = ();

    fn handle(&mut self, StopJudging { plugin }: StopJudging, ctx: &mut Context<Self>) {
        self.watches.stop_judging(&plugin);
        self.conclude(ctx);
    }
}

impl Handler<SumLedger> for Observer {
    type Result = ResponseFuture<Result<Report, Refusal>>;

    fn handle(&mut self, SumLedger { since }: SumLedger, _: &mut Context<Self>) -> Self::Result {
        self.ledger.sums(Period { since, until: self.env.clock.now() })
    }
}

impl Handler<SumLedgerCached> for Observer {
    type Result = ResponseFuture<Result<Report, Refusal>>;

    fn handle(&mut self, message: SumLedgerCached, _: &mut Context<Self>) -> Self::Result {
        let period = Period { since: message.since, until: self.env.clock.now() };
        Box::pin(self.ledger.cached_sums(period))
    }
}

impl Handler<SumJobCosts> for Observer {
    type Result = ResponseFuture<Result<JobCosts, Refusal>>;

    fn handle(&mut self, message: SumJobCosts, _: &mut Context<Self>) -> Self::Result {
        Box::pin(self.ledger.job_costs(message.since))
    }
}

impl Handler<CloseLedger> for Observer {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(&mut self, _: CloseLedger, ctx: &mut Context<Self>) -> Self::Result {
        Box::pin(self.ledger.close(self.env.clock.now(), ctx))
    }
}
