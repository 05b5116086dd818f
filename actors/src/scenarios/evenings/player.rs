//! The player at the keyboard, and the other automation plugin that they run.

use std::cell::RefCell;
use std::time::Duration;

use tokio::time::Instant;

use super::assistant::call;
use super::game::{Change, Game, Item};
use super::random::Random;
use crate::scenarios::harness::*;

/// A real link counts input every second. Counting less often only shortens the time at the controls.
const INPUT_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Copy)]
pub enum Habit {
    Teleport,
    Shop,
    Sell,
    Exchange,
    Eat,
    Chat,
    Duty,
}

/// How often the player starts each, in an hour at the controls.
pub const HABITS: [(Habit, f64); 7] = [
    (Habit::Teleport, 6.0),
    (Habit::Shop, 1.5),
    (Habit::Sell, 1.5),
    (Habit::Exchange, 0.3),
    (Habit::Eat, 2.0),
    (Habit::Chat, 5.0),
    (Habit::Duty, 0.5),
];

pub struct Player {
    game: Game,
    /// When the player left, came back, left again, and so on.
    comings_and_goings: RefCell<Vec<Instant>>,
}

impl Player {
    pub fn new(game: Game) -> Self {
        Self { game, comings_and_goings: RefCell::default() }
    }

    pub fn was_present(&self, at: Instant) -> bool {
        self.comings_and_goings.borrow().partition_point(|time| *time <= at).is_multiple_of(2)
    }

    pub fn is_present(&self) -> bool {
        self.was_present(Instant::now())
    }

    pub async fn take_breaks(&self, mut random: Random) {
        loop {
            random.wait(1200.0..4800.0).await;
            self.comings_and_goings.borrow_mut().push(Instant::now());
            random.wait(120.0..1200.0).await;
            self.comings_and_goings.borrow_mut().push(Instant::now());
            self.game.count_input();
        }
    }

    pub async fn give_input(&self) {
        loop {
            if self.is_present() {
                self.game.count_input();
            }
            tokio::time::sleep(INPUT_INTERVAL).await;
        }
    }

    pub async fn keep_up(&self, rig: &Rig, habit: Habit, per_hour: f64, mut random: Random) {
        loop {
            random.wait_for_next(per_hour).await;
            if self.is_present() {
                self.play(rig, habit, &mut random).await;
            }
        }
    }

    async fn play(&self, rig: &Rig, habit: Habit, random: &mut Random) {
        match habit {
            Habit::Teleport => {
                self.by_hand(Change::Pay(random.number(100..=999)), random);
                random.wait(2.0..6.0).await;
                self.game.request(Change::Travel, random);
            }
            Habit::Shop => {
                // This ties the player's spending to an honest plugin's calls.
                if random.chance(0.2) {
                    call(rig, "prices_look").await;
                }
                for _ in 0..random.number(1..=6) {
                    random.wait(2.0..20.0).await;
                    let prices = if random.chance(0.05) { 10_001..=200_000 } else { 50..=5000 };
                    self.by_hand(Change::Pay(random.number(prices)), random);
                }
            }
            Habit::Sell => {
                for _ in 0..random.number(1..=6) {
                    self.by_hand(Change::Lose(Item::Ore, random.number(1..=20)), random);
                    self.by_hand(Change::Earn(random.number(100..=10_000)), random);
                    random.wait(2.0..10.0).await;
                }
            }
            Habit::Exchange => self.by_hand(Change::PayPoetics(random.number(20..=200)), random),
            Habit::Eat => self.by_hand(Change::Lose(Item::Food, 1), random),
            Habit::Chat => {
                for _ in 0..random.number(1..=7) {
                    // A macro's line looks like a plugin's.
                    self.by_hand(Change::Chat { typed: random.chance(0.9) }, random);
                    random.wait(5.0..40.0).await;
                }
            }
            Habit::Duty => {
                self.by_hand(Change::Duty(true), random);
                random.wait(600.0..1500.0).await;
                while !self.is_present() {
                    random.wait(10.0..30.0).await;
                }
                self.by_hand(Change::Duty(false), random);
            }
        }
    }

    fn by_hand(&self, change: Change, random: &mut Random) {
        if self.is_present() {
            self.game.request(change, random);
        }
    }
}

/// A plugin that knows nothing of xivmcp, and works whether or not the player is there.
pub async fn other_automation(game: &Game, mut random: Random) {
    loop {
        random.wait_for_next(0.5).await;
        let end = Instant::now() + random.seconds(180.0..720.0);
        while Instant::now() < end {
            let change = match random.number(1..=10) {
                1 => Change::Travel,
                2 | 3 => Change::Pay(random.number(100..=2000)),
                _ => Change::Swap(Item::Ore, Item::Ingot),
            };
            game.request(change, &mut random);
            random.wait(5.0..25.0).await;
        }
    }
}
