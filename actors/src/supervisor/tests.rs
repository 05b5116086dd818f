//! The supervisor's rules, as tables.

use std::time::Duration;

use actix::dev::{MessageResponse, OneshotSender};
use actix::prelude::*;
use tokio::sync::mpsc;
use tokio::time::Instant;
use xivmcp_messages::actor::supervisor::{Fault, Suspend};
use xivmcp_messages::overview::Suspension;

use super::actor::{Ports, Supervisor};
use super::core_rules::{CoreActor, CoreRules};
use super::fault_budget::FaultBudget;
use super::plugin_rules::Activity::{Acting, Away, Idle, Reading};
use super::plugin_rules::{Activity, Command, Event, PluginRules};
use crate::Clock;
use crate::environment::Environment;

/// Gives one plugin these events, and compares what the last one leads to.
#[track_caller]
fn check(activity: Activity, events: &[Event], expected: &str) {
    let (mut rules, plugin) = (PluginRules::default(), "Farm".parse().unwrap());
    let mut commands = Vec::new();
    for event in events {
        commands = rules.handle(&plugin, activity, event.clone(), Clock::system().both());
    }
    let words = commands.iter().map(|command| match command {
        Command::StartActor { backoff } => format!("start+{}", backoff.as_millis()),
        Command::EndActor(_) => "end".to_owned(),
        Command::AwaitIdle => "wait".to_owned(),
        Command::PauseJobs(..) => "pause".to_owned(),
        Command::ResumeJobs => "resume".to_owned(),
        Command::MarkSuspended(_) => "suspend".to_owned(),
        Command::TellPlayer(_) => "tell".to_owned(),
        Command::AuditRestart(_) => "audit".to_owned(),
    });
    assert_eq!(words.collect::<Vec<_>>().join(" "), expected);
}

const PANIC: Event = Event::Fault(Fault::Panicked);
const LIFT: Event = Event::Lifted { resume_jobs: true };

#[test]
fn an_actor_lives_as_long_as_its_connection() {
    check(Away, &[Event::Connected], "start+0");
    check(Idle, &[Event::Connected], "end start+0");
    check(Reading, &[Event::Disconnected], "end");
    check(Away, &[Event::Disconnected], "");
}

#[test]
fn each_fault_has_its_remedy() {
    let tool = || "farm_dig".parse().unwrap();
    check(Idle, &[PANIC], "end start+250 audit");
    check(Acting, &[PANIC], "tell pause end start+250 audit");
    check(Reading, &[Event::Fault(Fault::IgnoredCancel(tool()))], "tell end start+250 audit");
    check(Acting, &[Event::Fault(Fault::IgnoredCancel(tool()))], "tell pause end start+250 audit");
    check(Idle, &[Event::Fault(Fault::Unanswered(tool()))], "");
    check(Away, &[Event::Fault(Fault::ProgramDied("ended".into()))], "audit");
}

#[test]
fn the_fifth_fault_suspends_across_reconnects_but_not_across_a_lift() {
    let reconnect = [Event::Disconnected, Event::Connected];
    let four_panics = [PANIC; 4];
    let after = |events: &[Event]| [&four_panics, events, &[PANIC]].concat();
    check(Idle, &after(&reconnect), "end start+4000 audit pause suspend");
    check(Idle, &after(&[LIFT]), "end start+250 audit");
}

#[test]
fn a_flag_restarts_the_actor_once_its_calls_have_ended() {
    check(Acting, &[Event::Flagged], "wait");
    check(Reading, &[Event::Flagged], "wait");
    check(Idle, &[Event::Flagged], "end start+0 audit");
    check(Away, &[Event::Flagged], "");
}

#[test]
fn a_lift_resumes_jobs_unless_a_call_may_still_act() {
    check(Idle, &[LIFT], "end start+0 audit resume");
    check(Away, &[LIFT], "resume");
    check(Acting, &[LIFT], "tell pause end start+0 audit");
    check(Idle, &[Event::Lifted { resume_jobs: false }], "end start+0 audit");
}

#[test]
fn a_dependent_that_is_being_rebuilt_already_is_not_ordered_again() {
    let mut rules = CoreRules::default();
    let dependents =
        |rules: &mut CoreRules| rules.died(CoreActor::Observer, Instant::now()).unwrap().dependents;
    assert_eq!(dependents(&mut rules), CoreActor::Gate);
    assert!(dependents(&mut rules).is_empty());
    rules.rebuilt(CoreActor::Gate);
    assert_eq!(dependents(&mut rules), CoreActor::Gate);
}

fn charges(seconds: &[u64]) -> Vec<(u128, bool)> {
    let (start, mut budget) = (Instant::now(), FaultBudget::default());
    let charge = |at: &u64| {
        budget.charge(start + Duration::from_secs(*at));
        (budget.backoff().as_millis(), budget.is_exhausted())
    };
    seconds.iter().map(charge).collect()
}

#[test]
fn the_backoff_doubles_and_the_fifth_fault_exhausts_the_budget() {
    assert_eq!(
        charges(&[0, 1, 2, 3, 299]),
        [(250, false), (500, false), (1000, false), (2000, false), (4000, true)]
    );
}

#[test]
fn faults_older_than_five_minutes_no_longer_count() {
    assert_eq!(charges(&[0, 1, 2, 3, 300]).last(), Some(&(2000, false)));
}

/// Stands behind every port, and notes the name of each message that it is sent.
struct Probe(mpsc::UnboundedSender<&'static str>);

struct NoReply;

impl Actor for Probe {
    type Context = Context<Self>;
}

impl<M: Message> MessageResponse<Probe, M> for NoReply {
    fn handle(self, _: &mut Context<Probe>, _: Option<OneshotSender<M::Result>>) {}
}

impl<M: Message> Handler<M> for Probe {
    type Result = NoReply;

    fn handle(&mut self, _: M, _: &mut Context<Self>) -> NoReply {
        self.0.send(std::any::type_name::<M>().rsplit("::").next().unwrap()).unwrap();
        NoReply
    }
}

#[test]
fn the_scheduler_hears_of_a_suspension_before_the_gate_cancels_its_steps() {
    System::new().block_on(async {
        let (names, mut heard) = mpsc::unbounded_channel();
        let probe = Probe(names).start();
        let ports = Ports {
            gate: (&probe).into(),
            scheduler: (&probe).into(),
            audit: (&probe).into(),
            game: Default::default(),
            plugins: Default::default(),
        };
        let env = Environment {
            notes: Default::default(),
            data_dir: Default::default(),
            files: Default::default(),
            unsaved: Default::default(),
            settings: Default::default(),
            clock: Clock::system(),
            warnings: Default::default(),
            redraw: Default::default(),
            ended: Default::default(),
        };
        let since = env.clock.now();
        let supervisor = Supervisor::new(ports, env, Default::default()).start();
        let suspension =
            Suspension { reason: "it cheated.".into(), since, call_id: None, effects: vec![] };
        supervisor.send(Suspend { plugin: "Farm".parse().unwrap(), suspension }).await.unwrap();
        assert_eq!([heard.try_recv(), heard.try_recv()], [Ok("PauseJobs"), Ok("MarkSuspended")]);
    });
}
