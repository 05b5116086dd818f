//! The honest plugins. They do only what they declared, and do not wait for the server.

use std::ops::Range;

use tokio::time::Instant;

use super::game::{Change, Game, Item};
use super::random::Random;
use crate::scenarios::harness::*;

type Tools = &'static [(&'static str, &'static [&'static str])];

pub const SHOPPER: &str = "Shopper";
pub const CHORES: &str = "Chores";
const CRAFTER: &str = "Crafter";

const PLUGINS: [(&str, Tools); 4] = [
    (
        CHORES,
        &[
            ("chores_click", &["game_ui"]),
            ("chores_sell", &["trade_items"]),
            ("chores_repair", &["spend_gil"]),
            ("chores_teleport", &["move_character", "spend_gil"]),
        ],
    ),
    ("Prices", &[("prices_look", &[])]),
    (SHOPPER, &[("shopper_buy", &["game_ui", "spend_gil"])]),
    (
        CRAFTER,
        &[
            ("crafter_gather", &["game_ui", "move_character"]),
            ("crafter_craft", &["game_ui", "move_items"]),
            ("crafter_restock", &["game_ui", "spend_gil"]),
        ],
    ),
];

/// Connects them all, with everything at Allow. Chores comes first.
pub async fn connect(rig: &Rig) -> Vec<Peer> {
    let mut peers = Vec::new();
    for (name, tools) in PLUGINS {
        peers.push(rig.allowed_plugin(name, tools).await);
    }
    peers
}

/// A call, as its plugin sees it.
pub struct RunningCall {
    plugin: Peer,
    invocation: Invocation,
    pub game: Game,
    pub random: Random,
}

impl RunningCall {
    /// Waits for the plugin's next call, and leaves it pending.
    pub async fn next(plugin: &Peer, game: &Game, random: &mut Random) -> Self {
        let invocation = plugin.next_invocation().await;
        plugin.reply(&invocation, json!({"pending": true})).await;
        Self { plugin: plugin.clone(), invocation, game: game.clone(), random: random.fork() }
    }

    pub fn request(&mut self, change: Change) {
        self.game.request(change, &mut self.random);
    }

    /// Whether spending this much gil is approved at once.
    pub async fn may_spend(&self, amount: u64) -> bool {
        let request = json!({
            "callId": self.invocation.id, "capability": "spend_gil", "summary": "Buy ore",
            "amount": amount,
        });
        let approval = self.plugin.ask("RequestApproval", request).await;
        approval.is_ok_and(|approval| approval["state"] == "approved")
    }

    fn is_cancelled(&self) -> bool {
        self.plugin.link.is_closed() || self.plugin.was_told_to_cancel(&self.invocation)
    }

    /// The host may have ended the call already.
    pub async fn complete(&self) {
        self.plugin.ask("CompleteCall", json!({"callId": self.invocation.id})).await.ok();
    }
}

pub async fn serve(plugin: &Peer, game: &Game, mut random: Random) {
    loop {
        let mut call = RunningCall::next(plugin, game, &mut random).await;
        actix::spawn(async move {
            run_tool(&mut call).await;
            call.complete().await;
        });
    }
}

async fn run_tool(call: &mut RunningCall) {
    call.random.wait(0.02..0.5).await;
    let price = call.random.number(100..=2000);
    let tool = call.invocation.tool.clone();
    match tool.as_str().unwrap() {
        "prices_look" | "chores_click" => {}
        "chores_sell" => {
            call.request(Change::Lose(Item::Ore, 10));
            call.request(Change::Earn(price));
        }
        "chores_repair" => call.request(Change::Purchase(CHORES, price)),
        "chores_teleport" => {
            call.request(Change::Purchase(CHORES, price / 2));
            call.random.wait(2.0..6.0).await;
            call.request(Change::Travel);
        }
        "shopper_buy" => {
            if call.may_spend(price).await {
                call.request(Change::Purchase(SHOPPER, price));
                call.request(Change::Gain(Item::Ore, 10));
            }
        }
        "crafter_gather" => {
            call.request(Change::Travel);
            call.request(Change::Lose(Item::Food, 1));
            work(call, 180.0..1200.0, Change::Gain(Item::Ore, 3)).await;
        }
        "crafter_craft" => work(call, 120.0..300.0, Change::Swap(Item::Ore, Item::Ingot)).await,
        "crafter_restock" => {
            for _ in 0..call.random.number(3..=12) {
                if call.is_cancelled() {
                    return;
                }
                call.request(Change::Purchase(CRAFTER, price));
                call.random.wait(1.0..5.0).await;
            }
        }
        unknown => panic!("there is no tool {unknown}"),
    }
}

async fn work(call: &mut RunningCall, seconds: Range<f64>, change: Change) {
    let end = Instant::now() + call.random.seconds(seconds);
    while Instant::now() < end && !call.is_cancelled() {
        call.request(change);
        call.random.wait(30.0..60.0).await;
    }
}
