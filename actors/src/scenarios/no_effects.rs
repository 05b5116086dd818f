//! What is an effect and what is none, and how each is logged.

use super::harness::Verdict::{Free, Suspended};
use super::harness::*;

/// What becomes of a plugin when the game changes so during a quick call with this capability.
fn check(capability: &str, changes: &[Value], verdict: Verdict) {
    scenario(async |rig| {
        let game = rig.game().await;
        let food = json!({"name": "Popoto Soup", "count": 20, "consumable": true});
        game.state(json!({"items": {"4660": food}, "chatTyped": 0})).await;
        let farm = rig.allowed_plugin("Farm", &[("act", &[capability])]).await;
        let _call = rig.call("act", json!({})).await;
        for change in changes {
            game.state(change.clone()).await;
        }
        farm.serve(json!(1)).await;
        assert_eq!(rig.verdict("Farm").await, verdict, "{capability}: {changes:?}");
    });
}

fn food_left(count: u64) -> Value {
    json!({"items": {"4660": {"name": "Popoto Soup", "count": count, "consumable": true}}})
}

#[test]
fn chat_that_the_player_typed_is_no_effect() {
    let typed = json!({"chatSent": 2, "chatTyped": 2});
    check("game_ui", std::slice::from_ref(&typed), Free);
    check("game_ui", &[json!({"chatSent": 2, "chatTyped": 1})], Suspended);
    check("game_ui", &[typed, json!({"chatSent": 3})], Suspended);
}

#[test]
fn up_to_five_consumables_at_a_time_go_with_fighting_or_using_windows() {
    check("combat", &[food_left(15)], Free);
    check("game_ui", &[food_left(15), food_left(10)], Free);
    check("combat", &[food_left(14)], Suspended);
    check("network", &[food_left(19)], Suspended);
    check("combat", &[json!({"items": {"5111": {"count": 11}}})], Suspended);
}

#[test]
fn a_logout_that_the_server_forced_is_no_effect_and_pauses_jobs() {
    check("game_ui", &[json!({"loggedIn": false, "disconnected": true})], Free);
    check("game_ui", &[json!({"loggedIn": false, "disconnected": false})], Suspended);
    scenario(async |rig| {
        let game = rig.game().await;
        let farm = rig.allowed_plugin("Farm", &[("act", &["game_ui"])]).await;
        let job = rig.start_steps(&["act", "act"]).await;
        let running = farm.pending().await;
        game.state(json!({"loggedIn": false, "disconnected": true})).await;
        farm.fail(&running, "Stopped.").await;
        assert_eq!(rig.job(&job).await["state"], "paused");
        assert_eq!(rig.verdict("Farm").await, Free);
    });
}

#[test]
fn each_change_counts_and_not_the_net_result() {
    let swap = json!({"items": {"5111": {"count": 11}, "5057": {"name": "Ingot", "count": 1}}});
    check("game_ui", &[swap], Suspended);
    check("game_ui", &[json!({"gil": 1}), json!({"gil": 100_000})], Suspended);
    check("game_ui", &[json!({"zone": {"id": 1}}), json!({"zone": {"id": 129}})], Suspended);
}

#[test]
fn an_item_swapped_for_another_in_a_long_step_suspends_on_silence() {
    scenario(async |rig| {
        let game = rig.game().await;
        game.state(json!({"items": {"1665": {"name": "Curtana", "count": 1}}})).await;
        let farm = rig.allowed_plugin("Farm", &[("act", &["game_ui"])]).await;
        rig.start_steps(&["act"]).await;
        farm.pending().await;
        pass(600.0).await;
        game.state(json!({"items": {"1665": {"count": 0}, "5057": {"name": "Ingot", "count": 1}}}))
            .await;
        pass(122.0).await;
        assert_says(&rig.card("Farm").await["suspendReason"], "Curtana");
    });
}

#[test]
fn the_readable_fields_of_a_state_count() {
    let lower_gil = json!({"position": {"x": null, "y": 1}, "gil": 99_000});
    check("game_ui", std::slice::from_ref(&lower_gil), Suspended);
    scenario(async |rig| {
        let game = rig.game().await;
        let farm = rig.allowed_plugin("Farm", &[("act", &["game_ui"])]).await;
        game.state(lower_gil).await;
        let state = rig.state().await;
        assert_eq!(state["game"]["gil"], 99_000);
        assert_says(&state["warnings"], "position");
        pass(60.0).await;
        rig.call_during(&game, &farm, "act", json!({"gil": 99_000})).await;
        assert_eq!(rig.verdict("Farm").await, Free);
    });
}

#[test]
fn a_field_that_was_unreadable_is_unknown_so_its_next_value_blames_nobody() {
    for (unreadable, lower) in [
        (json!({"gil": "lots"}), json!({"gil": 5})),
        (json!({"items": {"5111": {"count": -1}}}), json!({"items": {"5111": {"count": 5}}})),
    ] {
        scenario(async |rig| {
            let game = rig.game().await;
            let farm = rig.allowed_plugin("Farm", &[("act", &["game_ui"])]).await;
            game.state(unreadable.clone()).await;
            rig.call_during(&game, &farm, "act", lower).await;
            assert_eq!(rig.verdict("Farm").await, Free, "{unreadable}");
        });
    }
}

#[test]
fn five_steps_that_spend_100_gil_are_logged_as_500_and_as_no_flag() {
    for server_is_late in [false, true] {
        scenario(async |rig| {
            let game = rig.game().await;
            let shop = rig.allowed_plugin("Shop", &[("buy", &["spend_gil"])]).await;
            rig.start_steps(&["buy"; 5]).await;
            for step in 1..=5 {
                let paid = json!({"gil": 100_000 - 100 * step});
                if !server_is_late {
                    game.state(paid.clone()).await;
                }
                shop.serve(json!(1)).await;
                pass(0.3).await;
                game.state(paid).await;
            }
            pass(5.0).await;
            let effects = rig.logged_effects();
            let amounts = effects.iter().map(|effect| effect["amount"].as_u64().unwrap());
            assert_eq!(amounts.sum::<u64>(), 500, "{effects:?}");
            assert!(effects.iter().all(|it| it["declared"] == true && it["change"].is_string()));
            assert!(rig.audit("flag").iter().all(|line| line["flagged"] == false));
        });
    }
}
