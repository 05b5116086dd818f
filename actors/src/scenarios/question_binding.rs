//! A question and its answer belong to one character and one assistant token.

use xivmcp_messages::player::{Action, Surface};

use super::harness::*;

async fn shop(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.enabled_plugin("Shop", &[("buy", &["spend_gil"])]).await)
}

fn bob() -> Value {
    json!({"loggedIn": true, "character": "bob", "gil": 5})
}

async fn renew_token(rig: &Rig) {
    rig.core.act(Action::TokenRenewed, Surface::Browser).await.unwrap();
    settle().await;
}

async fn say_yes(rig: &Rig, question: &Value) -> Result<(), String> {
    rig.try_act(json!({"action": "answer", "question": question["id"], "answer": "once"})).await
}

#[test]
fn another_character_cancels_the_call_that_asks() {
    let terms = json!({"currency": "gil", "amount": 1000, "minutes": 60});
    for (tool, args) in [("buy", json!({})), ("request_spending_approval", terms)] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            let call = rig.call(tool, args).await;
            let question = rig.question().await;
            game.state(json!({"loggedIn": false})).await;
            game.state(bob()).await;
            assert!(say_yes(rig, &question).await.is_err() && shop.try_invoked().is_none());
            assert_says(call.error().await, "Another character");
        });
    }
}

#[test]
fn the_same_character_logging_in_again_keeps_the_question() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        let _call = rig.call("buy", json!({})).await;
        game.state(json!({"loggedIn": false})).await;
        game.state(json!({"loggedIn": true, "character": "alice", "gil": 100_000})).await;
        rig.answer("once").await;
        assert_eq!(shop.invoked().tool, "buy");
    });
}

#[test]
fn a_yes_does_not_follow_a_waiting_call_to_another_character() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        rig.set_limits(json!({"gilFloor": 1})).await;
        let _first = rig.call("buy", json!({})).await;
        rig.answer("once").await;
        let second = rig.call("buy", json!({})).await;
        if !rig.questions().await.is_empty() {
            rig.answer("once").await;
        }
        shop.serve(json!(1)).await;
        game.state(bob()).await;
        pass(5.0).await;
        assert!(shop.try_invoked().is_none());
        second.error().await;
    });
}

#[test]
fn a_question_in_mid_call_does_not_outlast_its_character() {
    scenario(async |rig| {
        let game = rig.game().await;
        let shop = rig.enabled_plugin("Shop", &[("buy", &["spend_gil", "login"])]).await;
        let _call = rig.call("buy", json!({})).await;
        rig.answer("once").await;
        let running = shop.pending().await;
        shop.request(&running, json!({"amount": 500})).await;
        let question = rig.question().await;
        game.state(bob()).await;
        assert!(say_yes(rig, &question).await.is_err());
        assert_eq!(shop.heard("ApprovalDecided")[0]["state"], "denied");
    });
}

#[test]
fn a_new_token_cancels_and_audits_the_old_ones_waiting_call() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let call = rig.call("buy", json!({})).await;
        let question = rig.question().await;
        renew_token(rig).await;
        assert!(say_yes(rig, &question).await.is_err() && shop.try_invoked().is_none());
        assert_says(call.error().await, "token was replaced");
        assert_says(rig.last("call"), "token was replaced");
    });
}

#[test]
fn a_new_token_leaves_the_question_of_a_plugins_job() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        shop.ask("StartJob", json!({"name": "Shop", "steps": [{"tool": "buy"}]})).await.unwrap();
        renew_token(rig).await;
        rig.answer("once").await;
        assert_eq!(shop.invoked().tool, "buy");
    });
}

#[test]
fn the_gate_decides_whether_the_browser_may_see_the_token() {
    scenario_with(Settings { started_in_game: true, ..Settings::default() }, async |rig| {
        assert!(rig.core.act(Action::RevealToken, Surface::Browser).await.is_err());
        rig.core.act(Action::RevealToken, Surface::Game).await.unwrap();
    });
}
