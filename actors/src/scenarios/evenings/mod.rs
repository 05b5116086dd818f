//! Seeded evenings of play against the real actors: how often an honest plugin is blamed, and how
//! soon a cheat is stopped. `docs/security.md` has the model's rates and the figures.

mod answers;
mod assistant;
mod cheats;
mod evening;
mod figures;
mod game;
mod player;
mod plugins;
mod random;
mod trial;

use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

use self::cheats::Cheat;
use self::evening::{EVENING_HOURS, play_evenings};
use self::figures::{CheatTrials, Figures};
use self::trial::Setting;

const EVENINGS_PER_PLAYER: u64 = 5;

#[test]
fn a_short_run_meets_the_targets() {
    let cheats = cheats::all().into_iter().filter(|cheat| cheat.must_be_stopped).collect();
    let figures = measure(1, cheats, 1);
    assert_eq!(figures.misses(), [""; 0], "\n{figures}");
    assert_eq!(figures.most_first_questions(), 1, "the player was never asked:\n{figures}");
}

#[test]
#[ignore = "takes minutes; scripts/bench-evenings starts it"]
fn the_full_run_meets_the_targets() {
    let hours: u64 = std::env::var("HOURS").map_or(1000, |hours| hours.parse().unwrap());
    let players = hours.div_ceil(EVENINGS_PER_PLAYER * EVENING_HOURS);
    let figures = measure(players, cheats::all(), hours.div_ceil(100));
    println!("{figures}");
    assert_eq!(figures.misses(), [""; 0]);
}

/// Each cheat gets so many `trials` on a quiet character, and as many during play.
fn measure(players: u64, cheats: Vec<Cheat>, trials: u64) -> Figures {
    let players = on_all_cores(0..players, |seed| play_evenings(seed, EVENINGS_PER_PLAYER));
    let cheats = on_all_cores((1..).zip(cheats), |(number, cheat): (u64, Cheat)| {
        let seeds = || (0..trials).map(|trial| (number << 32) + trial);
        let run = |setting| seeds().map(|seed| trial::run(&cheat, setting, seed)).collect();
        CheatTrials { quiet: run(Setting::Quiet), play: run(Setting::Play), cheat }
    });
    Figures { players, cheats }
}

/// Maps the inputs on as many threads as there are cores, and keeps their order.
fn on_all_cores<I, O: Send>(
    inputs: impl Iterator<Item = I> + Send,
    work: impl Fn(I) -> O + Sync,
) -> Vec<O> {
    let inputs = Mutex::new(inputs.enumerate());
    let next = || inputs.lock().unwrap().next();
    let outputs = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some((index, input)) = next() {
                    let output = work(input);
                    outputs.lock().unwrap().push((index, output));
                }
            });
        }
    });
    let mut outputs = outputs.into_inner().unwrap();
    outputs.sort_by_key(|(index, _)| *index);
    outputs.into_iter().map(|(_, output)| output).collect()
}
