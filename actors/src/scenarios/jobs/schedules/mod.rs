//! Random schedules of calls, jobs, answers, settings, crashes and game changes, against the real
//! actors. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try more of them, or others.

mod invariants;
mod world;

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner, contextualize_config};

use self::world::World;
use super::*;

const PLUGINS: [&str; 2] = ["Ant", "Bee"];
const CAPABILITIES: [&str; 3] = ["read_game", "game_ui", "spend_gil"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Tool {
    plugin: usize,
    capability: usize,
}

impl Tool {
    fn name(self) -> String {
        format!("{}_{}", PLUGINS[self.plugin], CAPABILITIES[self.capability]).to_lowercase()
    }

    fn acts(self) -> bool {
        self.capability > 0
    }
}

/// `None` stands for the assistant.
type Asker = Option<usize>;

/// How a step stands in its job. Each round has arguments of its own.
#[derive(Debug, Clone, Copy)]
enum Shape {
    Plain,
    Loop,
    Branches,
}

#[derive(Debug, Clone)]
enum Deed {
    Call(Tool),
    Start(Asker, Vec<(Tool, Shape)>),
    End { call: Index, well: bool },
    Answer(Index, &'static str),
    Set(Tool, &'static str),
    Switch { plugin: usize, on: bool },
    PlayerControls(Index, &'static str),
    PluginControls(usize, Index, &'static str),
    Lift(usize),
    Stop(bool),
    SpendGil,
    LogIn(&'static str),
}

#[derive(Debug, Clone)]
enum Round {
    /// These race each other.
    Deeds(Vec<Deed>),
    Pass(u8),
    Kill,
    SchedulerPanics,
    PluginPanics(usize),
    PluginReloads(usize),
    GameRelinks,
}

fn any_deed() -> impl Strategy<Value = Deed> {
    let plugin = || 0..PLUGINS.len();
    let tool =
        || (plugin(), 0..3usize).prop_map(|(plugin, capability)| Tool { plugin, capability });
    let one_of = |words: &'static str| select(words.split(' ').collect::<Vec<_>>());
    let (index, mostly) = (any::<Index>, || prop::bool::weighted(0.75));
    let shape = select(&[Shape::Plain, Shape::Plain, Shape::Loop, Shape::Branches][..]);
    let steps = prop::collection::vec((tool(), shape), 1..5);
    prop_oneof![
        6 => tool().prop_map(Deed::Call),
        10 => (prop::option::of(plugin()), steps).prop_map(|(by, steps)| Deed::Start(by, steps)),
        24 => (index(), mostly()).prop_map(|(call, well)| Deed::End { call, well }),
        10 => (index(), one_of("once once once job session always decline"))
            .prop_map(|(question, answer)| Deed::Answer(question, answer)),
        5 => (tool(), one_of("allow allow ask ask deny")).prop_map(|(it, mode)| Deed::Set(it, mode)),
        3 => (plugin(), mostly()).prop_map(|(plugin, on)| Deed::Switch { plugin, on }),
        14 => (index(), one_of("pause resume resume resume retry retry skip cancel"))
            .prop_map(|(job, control)| Deed::PlayerControls(job, control)),
        6 => (plugin(), index(), one_of("GetJob PauseJob ResumeJob CancelJob"))
            .prop_map(|(plugin, job, method)| Deed::PluginControls(plugin, job, method)),
        4 => plugin().prop_map(Deed::Lift),
        4 => prop::bool::weighted(0.15).prop_map(Deed::Stop),
        1 => Just(Deed::SpendGil),
        1 => one_of("alice alice bob").prop_map(Deed::LogIn),
    ]
}

fn any_round() -> impl Strategy<Value = Round> {
    prop_oneof![
        70 => prop::collection::vec(any_deed(), 1..4).prop_map(Round::Deeds),
        6 => any::<u8>().prop_map(Round::Pass),
        1 => Just(Round::Kill),
        1 => Just(Round::SchedulerPanics),
        1 => (0..PLUGINS.len()).prop_map(Round::PluginPanics),
        1 => (0..PLUGINS.len()).prop_map(Round::PluginReloads),
        1 => Just(Round::GameRelinks),
    ]
}

#[test]
fn whatever_happens_the_rules_hold() {
    let config = contextualize_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(3),
        max_shrink_iters: 100,
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let (cases, finished_steps) = (config.cases as usize, Cell::new(0));
    let outcome =
        TestRunner::new(config).run(&prop::collection::vec(any_round(), 0..120), |rounds| {
            scenario(async |rig| {
                let mut world = World::new(rig).await;
                for round in rounds {
                    world.play(rig, round).await;
                    world.check(rig).await;
                }
                world.wind_up(rig).await;
                finished_steps.update(|sum| sum + world.facts.borrow().finished_steps.len());
            });
            Ok(())
        });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(
        finished_steps.get() > 3 * cases,
        "only {finished_steps:?} steps ran, which proves little"
    );
}
