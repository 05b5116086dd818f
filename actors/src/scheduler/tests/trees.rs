//! Random trees of steps, run with restarts, against a plain recursive reading of the same job.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use tokio::time::Instant;
use xivmcp_messages::call::{AttributedText, CallReply, Outcome, ToolResult};
use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::job::{Controller, JobState};

use super::{allowed, seeded};
use crate::clock::Now;
use crate::scheduler::control::JobChange;
use crate::scheduler::event::{Event, JournalEntry};
use crate::scheduler::journal::{self, JournalTail};
use crate::scheduler::machine::{CharacterState, Command, Machine, TaskEnd, TaskOutcome, Work};

/// Each loop has two rounds, and each call names the round of the innermost loop around it.
fn any_step() -> impl Strategy<Value = Value> {
    let loops = [
        json!({"times": 2}),
        json!({"while": "index < 2", "max": 2}),
        json!({"until": "index == 1", "max": 2}),
        json!({"for_each": "[7, 8]", "max": 2}),
    ];
    let repeat = prop::option::weighted(0.4, select(loops.to_vec()));
    let condition = prop::option::of(select(vec!["index == 0", "index == 1"]));
    let on_error =
        prop::option::of(select(vec!["continue", "continue", "continue", "cancel", "wait"]));
    let options = (repeat, condition, 0..2u8, on_error).prop_map(|(repeat, condition, retries, on_error)| {
        json!({"repeat": repeat, "if": condition, "retry": {"times": retries}, "on_error": on_error})
    });
    let call = (options.clone(), any::<u32>()).prop_map(|(mut step, name)| {
        step["tool"] = json!("dig");
        step["args"] = json!({"at": format!("{name} {{{{index}}}}")});
        step
    });
    call.prop_recursive(3, 12, 3, move |inner| {
        let lists =
            (prop::collection::vec(inner.clone(), 1..4), prop::collection::vec(inner, 0..2));
        (options.clone(), lists).prop_map(|(mut step, (steps, otherwise))| {
            step["steps"] = json!(steps);
            step["else"] = json!(step["if"].is_string().then_some(otherwise));
            step
        })
    })
}

#[derive(Debug, PartialEq)]
enum Stop {
    Failed,
    Pending,
    Cancelled,
}

/// The calls so far. Which of them fail is settled by their number.
#[derive(Clone)]
struct Calls {
    made: Vec<String>,
    failing: Vec<bool>,
}

impl Calls {
    fn make(&mut self, at: &str) -> Result<(), Stop> {
        self.made.push(at.to_owned());
        if self.failing[self.made.len() % self.failing.len()] { Err(Stop::Failed) } else { Ok(()) }
    }

    fn read_steps(&mut self, steps: &Value, index: u8) -> Result<(), Stop> {
        steps.as_array().into_iter().flatten().try_for_each(|step| self.read_step(step, index))
    }

    fn read_step(&mut self, step: &Value, index: u8) -> Result<(), Stop> {
        let holds = step["if"].as_str().is_none_or(|test| test == format!("index == {index}"));
        let rounds = if holds && step["repeat"].is_object() { vec![0, 1] } else { vec![index] };
        let mut attempt = |index: u8| match step["args"]["at"].as_str() {
            _ if !holds => self.read_steps(&step["else"], index),
            Some(at) => self.make(&at.replace("{{index}}", &index.to_string())),
            None => self.read_steps(&step["steps"], index),
        };
        let outcome = rounds.into_iter().try_for_each(|index| match attempt(index) {
            Err(Stop::Failed) if step["retry"]["times"] == 1 => attempt(index),
            outcome => outcome,
        });
        match (outcome, step["on_error"].as_str()) {
            (Err(Stop::Failed), Some("continue")) => Ok(()),
            (Err(Stop::Failed), Some("cancel")) => Err(Stop::Cancelled),
            (Err(Stop::Failed), Some(_)) => Err(Stop::Pending),
            (outcome, _) => outcome,
        }
    }
}

struct Host {
    machine: Machine,
    journal: Vec<u8>,
    now: Now,
}

fn machine_from(journal: &[u8], now: Now) -> Machine {
    let stored = (!journal.is_empty()).then(|| journal::replay(journal).unwrap());
    let game = CharacterState { link_breaks: 0, character: None };
    Machine::new(stored.into_iter().collect(), game, Duration::ZERO, now)
}

impl Host {
    fn handle<T>(&mut self, event: impl FnOnce(&mut Machine, &JobId) -> T) -> T {
        let (answer, commands) = self.machine.handle(self.now, |it| event(it, &"job-1".into()));
        for command in commands {
            if let Command::Append { bytes, .. } = command {
                self.journal.extend(bytes);
            }
        }
        answer
    }

    fn restart(&mut self, from_snapshot: bool) {
        if from_snapshot {
            let (spec, snapshot) = journal::replay(&self.journal).unwrap().0.snapshot();
            let mut tail = JournalTail::default();
            self.journal.clear();
            for event in [Event::Created(spec), Event::Snapshot(snapshot.into())] {
                tail.append(&JournalEntry { at: self.now.wall, event }, &mut self.journal).unwrap();
            }
        }
        self.machine = machine_from(&self.journal, self.now);
        self.handle(|it, id| {
            it.change(id, &Controller::Player, JobChange::Resume, None, allowed(json!([])))
        })
        .unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..seeded() })]

    #[test]
    fn no_round_runs_twice_or_is_lost_and_none_beyond_what_was_stated(
        steps in prop::collection::vec(any_step(), 1..4),
        failing in prop::collection::vec(prop::bool::weighted(0.15), 1..30),
        mut restarts in prop::collection::vec(prop::option::weighted(0.2, any::<bool>()), 0..60),
    ) {
        let steps = json!([{"repeat": {"times": 2}, "steps": steps}]);
        let mut calls = Calls { made: Vec::new(), failing };
        let mut expected = calls.clone();
        let end = match expected.read_steps(&steps, 0) {
            Ok(()) => JobState::Completed,
            Err(Stop::Cancelled) => JobState::Cancelled,
            Err(Stop::Failed | Stop::Pending) => JobState::Pending,
        };

        let now = Now { steady: Instant::now(), wall: Timestamp::UNIX_EPOCH };
        let mut host = Host { machine: machine_from(&[], now), journal: Vec::new(), now };
        host.handle(|it, id| it.start(id.clone(), Asker::Assistant, "Dig", allowed(steps))).unwrap();
        let mut runs_left = HashMap::<String, u64>::new();
        let mut ended = None;
        while let Some(task) = host.handle(|it, id| it.advance(id, ended.take(), "call".into())) {
            if let Some(from_snapshot) = restarts.pop().flatten() {
                host.restart(from_snapshot);
                continue;
            }
            let outcome = match task.work {
                Work::Evaluate { source, scope, .. } => TaskOutcome::Evaluated(source.evaluate(&scope)),
                Work::Wait(_) => TaskOutcome::Waited,
                Work::Call { id, args, origin } => {
                    let later = origin.later.iter().map(|it| (&it.step.id, it.max_runs));
                    for (step, stated) in later.chain([(&origin.step.id, origin.max_runs)]) {
                        let left = runs_left.entry(step.clone()).or_insert(stated);
                        *left = stated.min(*left);
                    }
                    let left = runs_left.get_mut(&origin.step.id).unwrap();
                    *left = left.checked_sub(1).expect("it ran more often than a question stated");
                    let outcome = match calls.make(args.parse()["at"].as_str().unwrap()) {
                        Ok(()) => Outcome::Done(ToolResult::Own(json!(1))),
                        Err(_) => Outcome::Failed(AttributedText::new(None, "No.")),
                    };
                    TaskOutcome::Called(CallReply { may_retry: true, ..CallReply::without_tool(id, outcome) })
                }
            };
            ended = Some(TaskEnd { outcome, worked: Duration::ZERO });
        }
        prop_assert_eq!(calls.made, expected.made);
        prop_assert_eq!(journal::parse(&host.journal).unwrap().state, end);
    }
}
