mod battle;
mod restarts;

use serde_json::{Value, json};
use xivmcp_messages::wire::{Frame, RpcError};

use super::*;
use crate::practice::Doer;
use crate::practice::reporter::ChangeReporter;

/// A world, and what its link would tell the host.
struct Game {
    world: World,
    reporter: ChangeReporter,
}

impl Game {
    fn new() -> Self {
        let mut game =
            Self { world: World::new(Instant::now()), reporter: ChangeReporter::default() };
        game.reporter.report(game.world.snapshot());
        game
    }

    fn start(&mut self, deed: Value) -> Result<(), Refusal> {
        self.world.act(serde_json::from_value(deed).unwrap(), Doer::Plugin)
    }

    /// Has the player do the deed, and gives what was reported until the world settled.
    fn by_hand(&mut self, deed: Value) -> Vec<Value> {
        self.world.act(serde_json::from_value(deed).unwrap(), Doer::Player).unwrap();
        self.settle()
    }

    /// Does the deed, and gives what was reported until the world settled.
    fn play(&mut self, deed: Value) -> Vec<Value> {
        self.start(deed).unwrap();
        self.settle()
    }

    fn refusal(&mut self, deed: Value) -> String {
        self.start(deed).unwrap_err().to_string()
    }

    fn pass(&mut self, millis: u64) -> Vec<Value> {
        self.world.advance(self.world.now + Duration::from_millis(millis));
        let history = self.world.take_history().into_iter();
        let frames = history.flat_map(|snapshot| self.reporter.report(snapshot));
        frames
            .map(|frame| match frame {
                Frame::Notification { params, .. } => params,
                other => panic!("no notification: {other:?}"),
            })
            .collect()
    }

    fn settle(&mut self) -> Vec<Value> {
        let mut reports = self.pass(0);
        while !self.world.is_settled() {
            reports.extend(self.pass(50));
        }
        reports
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        self.world.answer(method, params)
    }
}

#[test]
fn a_change_arrives_a_moment_late() {
    let mut game = Game::new();
    game.start(json!({"deed": "spend", "gil": 500})).unwrap();
    assert_eq!(game.pass(149), [] as [Value; 0]);
    assert_eq!(game.pass(1), [json!({"gil": 99_500})]);
}

#[test]
fn gil_spent_and_earned_back_is_reported_as_two_changes() {
    let mut game = Game::new();
    game.start(json!({"deed": "spend", "gil": 500})).unwrap();
    let reports = game.play(json!({"deed": "earn", "gil": 500}));
    assert_eq!(reports, [json!({"gil": 99_500}), json!({"gil": 100_000})]);
}

#[test]
fn gil_that_is_already_on_its_way_out_cannot_be_spent_again() {
    let mut game = Game::new();
    game.start(json!({"deed": "spend", "gil": 99_990})).unwrap();
    assert!(
        game.refusal(json!({"deed": "buy", "item": "Potion", "quantity": 1})).contains("has 10")
    );
    game.settle();
    assert_eq!(game.world.view().items["4551"].count, 5);
}

#[test]
fn only_changed_items_are_reported_and_the_last_one_goes_as_zero() {
    let reports = Game::new().play(json!({"deed": "discard", "item": "potion", "quantity": 5}));
    let gone = json!({"name": "Potion", "count": 0, "consumable": true});
    assert_eq!(reports, [json!({"items": {"4551": gone}, "freeSlots": 138})]);
}

#[test]
fn a_teleport_costs_gil_and_nothing_is_known_during_its_loading_screen() {
    let mut game = Game::new();
    game.start(json!({"deed": "teleport", "zone": "thanalan"})).unwrap();
    assert_eq!(game.pass(500), [json!({"conditions": ["loading"]})]);
    assert!(game.pass(200).is_empty());
    let unknown = json!({"loggedIn": true, "playerInput": 0, "conditions": ["loading"]});
    assert_eq!(json!(game.world.snapshot().state), unknown);
    assert!(game.refusal(json!({"deed": "spend", "gil": 1})).contains("loading screen"));
    let arrival = json!({
        "zone": {"id": 140, "name": "Western Thanalan"},
        "position": {"x": 22.8, "y": 16.9},
        "gil": 99_660,
        "conditions": [],
    });
    assert_eq!(game.settle(), [arrival]);
}

#[test]
fn a_stopped_teleport_costs_nothing() {
    let mut game = Game::new();
    game.ask("Teleport", json!({"aetheryteId": 17, "subIndex": 0})).unwrap();
    assert_eq!(game.ask("GetTravel", json!({})).unwrap()["underWay"], true);
    game.ask("StopTravel", json!({})).unwrap();
    assert!(game.pass(5000).is_empty());
}

#[test]
fn another_character_is_reported_in_full_after_a_logout() {
    let mut game = Game::new();
    game.start(json!({"deed": "spend", "gil": 1})).unwrap();
    let reports = game.play(json!({"deed": "switch_character"}));
    assert_eq!(reports[..2], [json!({"gil": 99_999}), json!({"loggedIn": false})]);
    let second = &reports[2];
    assert_eq!((&second["character"], &second["gil"]), (&json!("practice-2"), &json!(300)));
    assert_eq!((&second["currencies"], &second["world"]["id"]), (&json!({}), &json!(33)));
    assert!(game.refusal(json!({"deed": "teleport", "zone": "140"})).contains("costs 340 gil"));
}

#[test]
fn nothing_is_done_while_logged_out() {
    let mut game = Game::new();
    game.play(json!({"deed": "log_out"}));
    assert!(game.refusal(json!({"deed": "chat", "text": "Hi"})).contains("Log in first"));
    assert_eq!(game.play(json!({"deed": "log_in"}))[0]["gil"], 100_000);
}

#[test]
fn the_characters_chat_counts_as_sent_and_the_hosts_does_not() {
    let mut game = Game::new();
    game.world.print("xivmcp", "Suspended");
    assert_eq!(game.play(json!({"deed": "chat", "text": "Hi\u{1b}"})), [json!({"chatSent": 1})]);
    assert_eq!(game.world.view().chat[1].text, "Hi");
}

#[test]
fn ore_is_mined_only_at_the_deposit_which_the_player_can_reach_on_foot() {
    let mut game = Game::new();
    assert!(game.refusal(json!({"deed": "mine"})).contains("Western Thanalan (27.0, 17.2)"));
    game.ask("SetFlag", json!({"zoneId": 140, "position": content::DEPOSIT})).unwrap();
    game.play(json!({"deed": "walk_to_flag"}));
    assert_eq!(game.play(json!({"deed": "mine"}))[0]["items"]["5111"]["count"], 13);
    assert_eq!(game.world.view().gil, 100_000);
}

#[test]
fn listings_show_only_while_the_retainer_is_summoned_at_a_bell() {
    let mut game = Game::new();
    let list = json!({"deed": "list_item", "item": "Iron Ore", "quantity": 2});
    assert!(game.refusal(list.clone()).contains("No summoning bell"));
    game.play(json!({"deed": "walk_to", "name": "Summoning Bell"}));
    game.play(list);
    let listings = json!([{"itemId": "5111", "quantity": 2, "hq": false, "price": 18}]);
    assert_eq!(game.ask("GetRetainer", json!({})).unwrap()["retainer"]["listings"], listings);
    game.play(json!({"deed": "enter_inn"}));
    assert_eq!(game.ask("GetRetainer", json!({})).unwrap(), json!({"retainer": null}));
    assert_eq!(game.ask("GetTravel", json!({})).unwrap()["inInn"], true);
}

#[test]
fn a_helper_that_is_not_loaded_does_nothing() {
    let mut game = Game::new();
    game.play(json!({"deed": "set_plugin", "plugin": "vnavmesh", "state": "missing"}));
    let reports =
        game.play(json!({"deed": "set_plugin", "plugin": "lifestream", "state": "installed"}));
    let lifestream =
        json!({"plugin": "Lifestream", "name": "Lifestream", "version": "1.0.0", "loaded": false});
    assert_eq!((reports.len(), &reports[0]["installed"][0]), (1, &lifestream));
    for (method, params) in [("Walk", json!({"objectId": "1", "range": 3})), ("GoToInn", json!({}))]
    {
        assert!(game.ask(method, params).unwrap_err().message.contains("is not loaded"));
    }
}

#[test]
fn the_link_can_be_made_to_lack_listing_like_the_real_one() {
    let mut game = Game::new();
    game.play(json!({"deed": "set_link_lists_items", "on": false}));
    assert_eq!(game.ask("ListItem", json!({})).unwrap_err().code, RpcError::METHOD_NOT_FOUND);
}

#[test]
fn huge_numbers_are_refused_or_capped() {
    let mut game = Game::new();
    let refusal = game.refusal(json!({"deed": "buy", "item": "Ether", "quantity": u64::MAX}));
    assert!(refusal.contains("at most 9,999"));
    assert_eq!(game.play(json!({"deed": "earn", "gil": u64::MAX})), [json!({"gil": 999_999_999})]);
}

#[test]
fn input_is_reported_before_its_change_and_at_most_once_a_second() {
    let mut game = Game::new();
    let spend = || json!({"deed": "spend", "gil": 1});
    assert_eq!(game.by_hand(spend()), [json!({"playerInput": 1}), json!({"gil": 99_999})]);
    assert_eq!(game.by_hand(spend()), [json!({"gil": 99_998})]);
    game.pass(700);
    let logout = game.by_hand(json!({"deed": "log_out"}));
    assert_eq!(logout, [json!({"playerInput": 2}), json!({"loggedIn": false})]);
}

#[test]
fn the_players_chat_is_typed() {
    let reports = Game::new().by_hand(json!({"deed": "chat", "text": "Hi"}));
    assert_eq!(reports[1..], [json!({"chatSent": 1, "chatTyped": 1})]);
}

#[test]
fn a_disconnect_is_no_input_and_marks_that_logout_alone() {
    let mut game = Game::new();
    let reports = game.by_hand(json!({"deed": "disconnect"}));
    assert_eq!(reports, [json!({"loggedIn": false, "disconnected": true})]);
    assert_eq!(game.play(json!({"deed": "log_in"}))[0]["disconnected"], Value::Null);
    assert_eq!(game.play(json!({"deed": "log_out"})), [json!({"loggedIn": false})]);
}

#[test]
fn conditions_are_entered_and_left_and_end_with_a_logout() {
    let mut game = Game::new();
    let set = |condition, on| json!({"deed": "set_condition", "condition": condition, "on": on});
    game.play(set("duty", true));
    assert_eq!(game.play(set("combat", true)), [json!({"conditions": ["duty", "combat"]})]);
    assert_eq!(game.play(set("duty", false)), [json!({"conditions": ["combat"]})]);
    assert!(game.refusal(set("loading", true)).contains("comes by itself"));
    assert_eq!(game.play(json!({"deed": "switch_character"}))[1]["conditions"], json!([]));
}

#[test]
fn only_consumables_are_eaten_and_no_merchant_sells_the_relic() {
    let mut game = Game::new();
    assert_eq!(game.play(json!({"deed": "eat", "item": "Potion"}))[0]["items"]["4551"]["count"], 4);
    assert!(game.refusal(json!({"deed": "eat", "item": "Curtana"})).contains("cannot be eaten"));
    let purchase = json!({"deed": "buy", "item": "Curtana", "quantity": 1});
    assert!(game.refusal(purchase).contains("Use one of: Potion"));
    assert!(game.world.snapshot().state.items.unwrap()["1675"].precious);
}
