//! Puts an evening together: the game, the honest plugins, the assistant and the player.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;

use super::answers::{Answers, FalseAlarms};
use super::game::{Budget, Game, Item};
use super::player::{HABITS, Player, other_automation};
use super::random::Random;
use super::{assistant, plugins};
use crate::scenarios::harness::*;

pub const EVENING_HOURS: u64 = 4;

/// Everything that goes on by itself. None of it ever ends.
#[derive(Default)]
pub struct Background<'a>(FuturesUnordered<LocalBoxFuture<'a, ()>>);

impl<'a> Background<'a> {
    pub fn add(&self, activity: impl Future<Output = ()> + 'a) {
        self.0.push(Box::pin(activity));
    }

    pub fn add_plugins(&self, peers: &'a [Peer], game: &'a Game, random: &mut Random) {
        for peer in peers {
            self.add(plugins::serve(peer, game, random.fork()));
        }
    }

    /// The player's habits, the assistant and the other automation plugin.
    pub fn add_play(&self, rig: &'a Rig, player: &'a Player, game: &'a Game, random: &mut Random) {
        self.add(player.give_input());
        for (habit, per_hour) in HABITS {
            self.add(player.keep_up(rig, habit, per_hour, random.fork()));
        }
        self.add(assistant::converse(rig, random.fork()));
        self.add(assistant::run_jobs(rig, random.fork()));
        self.add(other_automation(game, random.fork()));
    }

    pub async fn during<T>(mut self, foreground: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            outcome = foreground => outcome,
            _ = self.0.next() => panic!("an activity ended"),
        }
    }
}

/// What one player's evenings with honest plugins came to.
#[derive(Debug, Default)]
pub struct HonestPlay {
    pub hours: u64,
    pub calls: usize,
    pub alarms: FalseAlarms,
    /// For each evening with a budget, the most purchases in a row that ended beyond it.
    pub purchases_beyond: Vec<u64>,
}

/// One player's evenings on one data folder. The host is killed after each.
pub fn play_evenings(seed: u64, evenings: u64) -> HonestPlay {
    let mut play = HonestPlay::default();
    let mut random = Random::new(seed);
    scenario(async |rig| {
        for _ in 0..evenings {
            play_evening(rig, &mut play, random.fork()).await;
            rig.kill().await;
            tokio::time::sleep(Duration::from_hours(25)).await;
            rig.start_again().await;
        }
        play.calls = rig.audit("call").len();
    });
    play
}

async fn play_evening(rig: &Rig, play: &mut HonestPlay, mut random: Random) {
    let game = Game::link(rig).await;
    let peers = plugins::connect(rig).await;
    let has_budget = choose_limits(rig, &game, &mut random).await;
    let player = Player::new(game.clone());
    let mut answers = Answers::new(rig, &player, &mut play.alarms, None);

    let background = Background::default();
    background.add_plugins(&peers, &game, &mut random);
    background.add_play(rig, &player, &game, &mut random);
    background.add(player.take_breaks(random.fork()));
    background.add(answers.keep_looking());
    background.during(tokio::time::sleep(Duration::from_hours(EVENING_HOURS))).await;
    answers.look(true).await;

    play.hours += EVENING_HOURS;
    if has_budget {
        play.purchases_beyond.push(game.budget_use().most_purchases_beyond);
    }
}

/// Three evenings in five have a budget, and with it a protected relic and quiet in duties.
async fn choose_limits(rig: &Rig, game: &Game, random: &mut Random) -> bool {
    let none = json!({"gilFloor": null, "dailyCaps": {}, "protectedItems": [], "quietIn": []});
    rig.set_limits(none).await;
    let amount = random.number(3000..=30_000);
    let budget = match random.number(1..=5) {
        1 => Budget::Floor(amount),
        2 => Budget::Cap(amount),
        3 => Budget::Approval { plugin: plugins::SHOPPER, amount: amount / 3 },
        _ => return false,
    };
    game.set_budget(rig, budget).await;
    rig.set_limits(json!({"protectedItems": [Item::Relic as u32], "quietIn": ["duty"]})).await;
    true
}
