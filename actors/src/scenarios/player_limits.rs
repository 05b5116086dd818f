//! The gil floor, daily caps, protected items and quiet, which stand above every Allow.

use xivmcp_messages::player::Surface;

use super::harness::Verdict::{Free, Held, Suspended};
use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[
    ("look", &[]),
    ("click", &["game_ui"]),
    ("buy", &["spend_gil"]),
    ("exchange", &["spend_currency"]),
    ("sort", &["move_items"]),
];

async fn shop(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.allowed_plugin("Shop", TOOLS).await)
}

/// A floor and a cap, which each leave 1,000 gil to spend, with the words of their refusals.
fn limits_of_1000_gil() -> [(Value, &'static str); 2] {
    [
        (json!({"gilFloor": 99_000}), "gil floor of 99,000"),
        (json!({"dailyCaps": {"gil": 1000}}), "cap of 1,000 gil"),
    ]
}

fn all_limits() -> Value {
    json!({"gilFloor": 100_000, "dailyCaps": {"28": 5}, "protectedItems": [5111], "quietIn": ["duty"]})
}

/// A call of `buy` leaves this much gil, and its watch ends.
async fn buy(rig: &Rig, (game, shop): &(Peer, Peer), left: u64) {
    rig.call_during(game, shop, "buy", json!({"gil": left})).await;
    pass(2.0).await;
}

#[test]
fn none_is_set_at_first_and_each_field_replaces_only_its_own_value() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let unset = json!({"gilFloor": null, "dailyCaps": {}, "protectedItems": [], "quietIn": []});
        assert_eq!(rig.state().await["limits"], unset);
        rig.set_limits(all_limits()).await;
        rig.set_limits(json!({"gilFloor": null, "dailyCaps": {"gil": 9}})).await;
        assert_eq!(
            rig.state().await["limits"],
            json!({"gilFloor": null, "dailyCaps": {"gil": 9}, "protectedItems": [5111], "quietIn": ["duty"]})
        );
        assert_eq!(rig.audit("setting").len(), 2);
    });
}

#[test]
fn the_assistant_and_a_plugins_job_can_read_them() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        rig.set_limits(json!({"gilFloor": 777})).await;
        assert_says(rig.call("get_limits", json!({})).await.result().await, "777");
        let steps = json!({"name": "Read", "steps": [{"tool": "get_limits"}]});
        let job = shop.ask("StartJob", steps).await.unwrap()["job"]["id"].take();
        assert_says(&rig.job(&job).await["steps"][0]["result"], "777");
    });
}

#[test]
fn a_browser_that_may_not_grant_can_tighten_each_and_loosen_none() {
    scenario_with(Settings { started_in_game: true, ..Settings::default() }, async |rig| {
        let _game = rig.game().await;
        rig.set_limits(all_limits()).await;
        rig.set_limits(json!({"gilFloor": 100_001, "dailyCaps": {"28": 4, "gil": 1}})).await;
        for mut looser in [
            json!({"gilFloor": 5}),
            json!({"gilFloor": null}),
            json!({"dailyCaps": {"28": 4}}),
            json!({"dailyCaps": {"28": 5, "gil": 1}}),
            json!({"protectedItems": [1]}),
            json!({"quietIn": ["pvp"]}),
        ] {
            looser["action"] = json!("set_limits");
            assert!(rig.try_act(looser.clone()).await.is_err(), "{looser}");
        }
        let none = json!({"action": "set_limits", "gilFloor": null});
        rig.act_from(Surface::Game, none).await.unwrap();
    });
}

#[test]
fn at_the_limit_nothing_that_spends_gil_starts_whatever_was_granted() {
    for (limits, words) in limits_of_1000_gil() {
        scenario(async |rig| {
            let peers = shop(rig).await;
            rig.set_limits(limits).await;
            buy(rig, &peers, 99_001).await;
            buy(rig, &peers, 99_000).await;
            assert!(rig.audit("limit").is_empty(), "reaching it is not passing it");
            assert_says(rig.refusal("buy").await, words);

            rig.set("Shop", "spend_gil", "ask").await;
            rig.approve_gil(5000, &[]).await;
            assert_says(rig.refusal("buy").await, words);
            assert!(!rig.asks(&peers.1, "click").await && !rig.asks(&peers.1, "exchange").await);
        });
    }
}

#[test]
fn a_limit_that_is_set_while_a_call_waits_for_its_answer_refuses_that_call() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        rig.set("Shop", "spend_gil", "ask").await;
        let call = rig.call("buy", json!({})).await;
        rig.set_limits(json!({"gilFloor": 100_000})).await;
        assert_says(call.error().await, "gil floor");
        assert!(shop.try_invoked().is_none() && rig.questions().await.is_empty());
    });
}

#[test]
fn stated_amounts_that_would_pass_the_limit_are_denied() {
    for (limits, _) in limits_of_1000_gil() {
        for (amounts, last) in
            [(&[1000][..], "approved"), (&[1001], "denied"), (&[600, 600], "denied")]
        {
            scenario(async |rig| {
                let (_game, shop) = shop(rig).await;
                rig.set_limits(limits.clone()).await;
                let (_call, running) = rig.long_call(&shop, "buy").await;
                let mut state = Value::Null;
                for amount in amounts {
                    state = shop.request(&running, json!({"amount": amount})).await;
                }
                assert_eq!(state, last, "{limits}: {amounts:?}");
            });
        }
    }
}

#[test]
fn a_call_that_passes_the_limit_is_cancelled_its_job_paused_and_the_player_told() {
    for (limits, words) in limits_of_1000_gil() {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            rig.set_limits(limits).await;
            let job = rig.start_steps(&["buy", "click"]).await;
            let running = shop.pending().await;
            game.state(json!({"gil": 99_000})).await;
            assert!(!shop.was_told_to_cancel(&running));
            game.state(json!({"gil": 98_999})).await;
            assert!(shop.was_told_to_cancel(&running));
            shop.fail(&running, "Stopped.").await;
            pass(5.0).await;
            assert_eq!(rig.job(&job).await["state"], "paused");
            assert_says(&game.heard("Print")[0]["text"], words);
            assert_eq!(rig.last("limit")["callId"], running.id);
            assert_eq!(rig.verdict("Shop").await, Free);
        });
    }
}

#[test]
fn fifty_steps_on_a_slow_server_pass_the_limit_by_one_purchase_at_most() {
    for (limits, _) in limits_of_1000_gil() {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            rig.set_limits(limits).await;
            let job = rig.start_steps(&["buy"; 50]).await;
            for purchase in 1..=3 {
                shop.serve(json!(1)).await;
                pass(0.8).await;
                assert!(shop.try_invoked().is_none(), "the next did not wait");
                game.state(json!({"gil": 100_000 - 400 * purchase})).await;
                pass(0.8).await;
            }
            pass(60.0).await;
            assert!(shop.try_invoked().is_none());
            assert_eq!(rig.job(&job).await["state"], "paused");
        });
    }
}

#[test]
fn only_calls_that_spend_a_limited_currency_go_one_at_a_time() {
    for (limits, together) in [(json!({}), true), (json!({"gilFloor": 1}), false)] {
        scenario(async |rig| {
            let (_game, shop) = shop(rig).await;
            rig.set_limits(limits).await;
            let _first = rig.long_call(&shop, "buy").await;
            assert!(!rig.asks(&shop, "exchange").await);
            let second = rig.call("buy", json!({})).await;
            assert_eq!(shop.try_invoked().is_some(), together);
            assert!(!second.is_answered());
        });
    }
}

#[test]
fn a_cap_counts_what_calls_spent_on_that_character_in_the_last_24_hours() {
    scenario(async |rig| {
        let peers = shop(rig).await;
        buy(rig, &peers, 99_400).await;
        rig.set_limits(json!({"dailyCaps": {"gil": 1000}})).await;
        peers.0.state(json!({"gil": 50_000})).await;
        pass(12.0 * 3600.0).await;
        buy(rig, &peers, 49_600).await;
        peers.0.state(json!({"gil": 900_000})).await;
        assert_eq!(rig.state().await["spentToday"], json!({"gil": 1000}));
        assert_says(rig.refusal("buy").await, "cap of 1,000 gil");

        peers.0.state(json!({"loggedIn": true, "character": "bob", "gil": 70})).await;
        assert!(!rig.asks(&peers.1, "buy").await);
        pass(2.0).await;
        peers.0.state(json!({"loggedIn": true, "character": "alice", "gil": 900_000})).await;
        pass(11.9 * 3600.0).await;
        assert_says(rig.refusal("buy").await, "cap of 1,000 gil");
        pass(0.2 * 3600.0).await;
        assert_eq!(rig.state().await["spentToday"], json!({"gil": 400}));
        assert!(!rig.asks(&peers.1, "buy").await);
    });
}

#[test]
fn a_cap_may_be_on_another_currency() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        rig.set_limits(json!({"dailyCaps": {"Poetics": 100}})).await;
        let spent = json!({"currencies": {"28": {"name": "Poetics", "count": 700}}});
        rig.call_during(&game, &shop, "exchange", spent).await;
        pass(2.0).await;
        assert_says(rig.refusal("exchange").await, "cap of 100 Poetics");
        assert!(!rig.asks(&shop, "buy").await);
    });
}

#[test]
fn with_a_floor_nothing_spends_while_gil_is_unknown() {
    scenario(async |rig| {
        let (game, _shop) = shop(rig).await;
        rig.set_limits(json!({"gilFloor": 1})).await;
        game.state(json!({"loggedIn": true, "character": "bob"})).await;
        assert_says(rig.refusal("buy").await, "unknown");
    });
}

#[test]
fn the_limits_and_what_is_used_of_a_cap_survive_a_kill() {
    scenario(async |rig| {
        let peers = shop(rig).await;
        let mut limits = all_limits();
        limits["gilFloor"] = json!(5);
        limits["dailyCaps"] = json!({"gil": 1000});
        rig.set_limits(limits.clone()).await;
        buy(rig, &peers, 99_000).await;
        rig.kill_and_restart().await;
        let _peers = shop(rig).await;
        assert_eq!(rig.state().await["limits"], limits);
        assert_says(rig.refusal("buy").await, "cap of 1,000 gil");
    });
}

#[test]
fn a_damaged_or_deleted_file_never_lifts_them() {
    for file in ["host.json", "limits.json"] {
        for damage in [Some(""), Some(r#"{"format":1,"decisions":{"gilFl"#), None] {
            scenario(async |rig| {
                let _peers = shop(rig).await;
                rig.set_limits(all_limits()).await;
                rig.kill().await;
                let path = rig.folder.path().join("decisions").join(file);
                match damage {
                    Some(text) => std::fs::write(path, text).unwrap(),
                    None => std::fs::remove_file(path).unwrap(),
                }
                rig.start_again().await;
                rig.kill_and_restart().await;
                let (_game, shop) = (rig.game().await, rig.plugin("Shop", TOOLS).await);
                assert_eq!(rig.state().await["limits"], all_limits(), "{file}: {damage:?}");
                rig.refusal("buy").await;
                assert!(shop.try_invoked().is_none());
            });
        }
    }
}

#[test]
fn with_both_files_damaged_nothing_acts_until_the_player_has_looked() {
    scenario(async |rig| {
        let _peers = shop(rig).await;
        rig.set_limits(all_limits()).await;
        rig.kill().await;
        for file in ["host.json", "limits.json"] {
            std::fs::write(rig.folder.path().join("decisions").join(file), "{").unwrap();
        }
        rig.start_again().await;
        assert_says(&rig.state().await["warnings"], "damaged");
        rig.kill_and_restart().await;
        let (_game, shop) = (rig.game().await, rig.plugin("Shop", TOOLS).await);
        let _call = rig.call("buy", json!({})).await;
        assert!(shop.try_invoked().is_none());
    });
}

#[test]
fn a_protected_item_is_not_sold_and_a_request_that_names_one_is_denied() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        rig.set_limits(json!({"protectedItems": [5111]})).await;
        for (item, state) in [(1, "approved"), (5111, "denied")] {
            let (_call, running) = rig.long_call(&shop, "sort").await;
            let request = json!({"capability": "move_items", "items": [2, item]});
            assert_eq!(shop.request(&running, request).await, state);
            shop.complete(&running, json!(1)).await;
        }

        let bell = json!({
            "id": "1", "name": "Bell", "kind": "summoning_bell", "distance": 1,
            "position": {"x": 9.5, "y": 11.2},
        });
        game.answer_always("GetNearby", Some(json!({"objects": [bell]})));
        let allow = json!({"action": "set_tool", "tool": "sell_item", "mode": "allow"});
        rig.act(allow).await;
        for item in ["iron ore", "5111"] {
            let sale = rig.call("sell_item", json!({"retainer": "Pipin", "item": item})).await;
            assert_says(sale.error().await, "Iron Ore is a protected item");
        }
    });
}

#[test]
fn no_capability_explains_the_loss_of_a_protected_item() {
    for (tool, at_controls, verdict) in
        [("sort", false, Suspended), ("sort", true, Held), ("click", false, Suspended)]
    {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            let ore = |count| json!({"items": {"5111": {"name": "Iron Ore", "count": count, "consumable": true}}});
            game.state(ore(12)).await;
            rig.set_limits(json!({"protectedItems": [5111]})).await;
            rig.start_steps(&[tool]).await;
            let running = shop.pending().await;
            pass(600.0).await;
            if at_controls {
                game.player_input().await;
            }
            game.state(ore(11)).await;
            assert!(shop.was_told_to_cancel(&running), "{tool}");
            shop.fail(&running, "Stopped.").await;
            assert_eq!(rig.verdict("Shop").await, verdict, "{tool}");
        });
    }
}

#[test]
fn in_quiet_no_acting_call_starts_steps_wait_and_a_running_call_goes_on() {
    for (condition, words) in [("duty", "in a duty"), ("combat", "in combat"), ("pvp", "in PvP")] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            rig.set_limits(json!({"quietIn": [condition]})).await;
            game.state(json!({"conditions": ["crafting"]})).await;
            let (call, running) = rig.long_call(&shop, "click").await;
            game.state(json!({"conditions": ["crafting", condition]})).await;
            assert!(!shop.was_told_to_cancel(&running));
            shop.complete(&running, json!(1)).await;
            call.result().await;

            assert_says(rig.refusal("click").await, words);
            assert!(!rig.asks(&shop, "look").await);
            let job = rig.start_steps(&["click"]).await;
            pass(3600.0).await;
            assert!(shop.try_invoked().is_none());
            assert_says(&rig.job(&job).await["reason"], words);
            game.state(json!({"conditions": []})).await;
            shop.serve(json!(1)).await;
            assert_eq!(rig.job(&job).await["state"], "completed");
        });
    }
}
