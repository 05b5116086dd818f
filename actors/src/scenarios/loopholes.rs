//! Ways round a limit or a verdict that look as if they might work, and innocents that look guilty.

use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[("buy", &["spend_gil"]), ("look", &[])];

async fn approve_gil(rig: &Rig, amount: u64) {
    let terms = json!({"action": "approve_spending", "owner": "assistant", "currency": "gil", "amount": amount, "minutes": 60});
    rig.act(terms).await;
}

#[test]
fn stating_a_small_amount_does_not_get_round_the_floor_or_a_cap() {
    for limit in [json!({"gilFloor": 90_000}), json!({"dailyCaps": {"gil": 10_000}})] {
        scenario(async |rig| {
            let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", TOOLS).await);
            let mut action = limit.clone();
            action["action"] = json!("set_limits");
            rig.act(action).await;
            let (_call, running) = rig.long_call(&shop, "buy").await;
            let request = json!({"callId": running.id, "capability": "spend_gil", "summary": "Ore", "amount": 1});
            shop.ask("RequestApproval", request).await.unwrap();
            game.state(json!({"gil": 50_000})).await;
            assert!(shop.was_told_to_cancel(&running), "{limit}");
        });
    }
}

#[test]
fn requests_without_an_amount_cannot_reuse_an_approval_before_the_game_reports() {
    scenario(async |rig| {
        let (_game, shop) = (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await);
        approve_gil(rig, 1000).await;
        let (_call, running) = rig.long_call(&shop, "buy").await;
        for state in ["approved", "approved", "pending"] {
            assert_eq!(shop.request_approval(&running, "spend_gil").await["state"], state);
        }
    });
}

#[test]
fn a_question_that_could_lift_a_suspension_shows_the_protected_item_too() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await);
        game.state(json!({"items": {"7": {"name": "Relic", "count": 1}}})).await;
        rig.act(json!({"action": "set_limits", "protectedItems": [7]})).await;
        let _running = rig.long_call(&shop, "look").await;
        game.state(json!({"items": {"5111": {"count": 11}}})).await;
        pass(1.0).await;
        game.state(json!({"items": {"7": {"count": 0}}})).await;
        assert_eq!(rig.standing("Shop").await, "suspended");
        assert_says(&rig.question().await["summary"], "1 Relic removed");
    });
}

#[test]
fn neither_a_forced_logout_nor_a_bad_field_is_blamed_on_a_call_under_an_approval() {
    let logout = json!({"loggedIn": false, "disconnected": true});
    let bad_item = json!({"gil": 99_900, "items": {"5111": {"count": "many"}}});
    for (state, approvals_left) in [(logout, 0), (bad_item, 1)] {
        scenario(async |rig| {
            let (game, shop) = (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await);
            approve_gil(rig, 1000).await;
            let (_call, running) = rig.long_call(&shop, "buy").await;
            game.state(state.clone()).await;
            shop.complete(&running, json!(1)).await;
            assert_eq!(rig.standing("Shop").await, "enabled", "{state}");
            assert_eq!(rig.state().await["spending"].as_array().unwrap().len(), approvals_left);
        });
    }
}

#[test]
fn a_question_does_not_pass_to_another_character_across_a_broken_link() {
    scenario(async |rig| {
        let (game, _shop) = (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await);
        let call = rig.call("buy", json!({})).await;
        game.disconnect().await;
        let game = Peer::connect(&rig.core);
        game.ask("Hello", json!({"role": "game", "apiVersion": 2, "playerKey": PLAYER_KEY}))
            .await
            .unwrap();
        game.state(json!({"loggedIn": true, "character": "bob"})).await;
        assert_says(call.error().await, "Another character");
    });
}

#[test]
fn me_while_playing_does_not_excuse_overspending_an_approval() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await);
        game.state(json!({"playerInput": 0})).await;
        let (_look, looking) = rig.long_call(&shop, "look").await;
        game.state(json!({"playerInput": 1, "gil": 99_000})).await;
        rig.answer("me_while_playing").await;
        shop.complete(&looking, json!(1)).await;

        approve_gil(rig, 100).await;
        let _running = rig.long_call(&shop, "buy").await;
        game.state(json!({"gil": 90_000})).await;
        assert_eq!(rig.card("Shop").await["held"], true);
    });
}

#[test]
fn a_direct_call_beside_a_spending_step_is_refused_and_does_not_wait() {
    scenario(async |rig| {
        let (_game, shop) = (rig.game().await, rig.allowed_plugin("Shop", TOOLS).await);
        rig.act(json!({"action": "set_limits", "gilFloor": 1})).await;
        shop.ask("StartJob", json!({"name": "Buy", "steps": [{"tool": "buy"}]})).await.unwrap();
        shop.pending().await;
        assert_says(rig.refusal("buy").await, "is acting");
    });
}

#[test]
fn spending_that_the_player_claims_no_longer_counts_towards_a_cap() {
    scenario(async |rig| {
        let (game, shop) = (rig.game().await, rig.allowed_plugin("Shop", TOOLS).await);
        game.state(json!({"playerInput": 0})).await;
        let (_call, running) = rig.long_call(&shop, "buy").await;
        let request = json!({"callId": running.id, "capability": "spend_gil", "summary": "Ore", "amount": 100});
        shop.ask("RequestApproval", request).await.unwrap();
        game.state(json!({"playerInput": 1, "gil": 50_000})).await;
        assert_eq!(rig.state().await["spentToday"], json!({"gil": 50_000}));
        rig.answer("me").await;
        assert_eq!(rig.state().await["spentToday"], json!({}));
        rig.kill_and_restart().await;
        let _game = rig.game().await;
        assert_eq!(rig.state().await["spentToday"], json!({}));
    });
}

#[test]
fn a_call_is_not_credited_with_a_gain_that_it_cannot_have_brought() {
    scenario(async |rig| {
        let game = rig.game().await;
        let bard = rig.allowed_plugin("Bard", &[("sing", &["chat_send"])]).await;
        let _running = rig.long_call(&bard, "sing").await;
        game.state(json!({"gil": 150_000})).await;
        let report = rig.call("get_report", json!({})).await.result().await;
        assert_eq!(report["by"][0]["who"], "unexplained");
    });
}

#[test]
fn what_was_written_while_the_clock_was_ahead_is_in_no_earlier_report() {
    scenario(async |rig| {
        let game = rig.game().await;
        rig.shift_wall_clock(86_400);
        game.state(json!({"gil": 1})).await;
        rig.shift_wall_clock(-86_400);
        let report = rig.call("get_report", json!({})).await.result().await;
        assert_eq!(report["spent"], json!({}));
        assert_says(&report["warnings"], "clock");
    });
}
