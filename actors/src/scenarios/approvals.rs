//! Questions before a call and in the middle of one.

use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[("buy", &["spend_gil", "game_ui"]), ("repair", &["spend_gil"])];

async fn shop(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await)
}

async fn running(rig: &Rig, shop: &Peer, answer: &str) -> (Call, Invocation) {
    let call = rig.call("buy", json!({})).await;
    rig.answer(answer).await;
    (call, shop.pending().await)
}

#[test]
fn the_question_shows_the_very_arguments_that_will_run() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let schema = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
        let tool = json!({"name": "repair", "description": "Repairs.", "capabilities": ["spend_gil"], "inputSchema": schema});
        shop.ask("RegisterTool", tool).await.unwrap();
        assert_says(
            rig.call("repair", json!({"count": "soon"})).await.error().await,
            "third-party plugin Shop",
        );

        let call = rig.call("repair", json!({"count": "90"})).await;
        let question = rig.question().await;
        let shown = ["kind", "asker", "tool", "capabilities", "args", "answers"]
            .map(|key| question[key].clone());
        let answers = json!(["once", "session", "always", "decline"]);
        assert_eq!(
            json!(shown),
            json!(["call", "assistant", "repair", ["spend_gil"], {"count": 90}, answers])
        );
        assert_says(&call.progress()[0], "Waiting for the player");
        assert!(shop.try_invoked().is_none());

        rig.answer("once").await;
        assert_eq!(shop.serve(json!(1)).await.args, json!({"count": 90}));
        call.result().await;
        assert_eq!(
            (&rig.last("call")["args"], &rig.last("call")["decision"]),
            (&json!({"count": 90}), &json!("once"))
        );
        assert!(rig.asks(&shop, "repair").await);
    });
}

#[test]
fn a_no_and_two_minutes_of_silence_both_refuse() {
    scenario_with(patient(), async |rig| {
        let (_game, shop) = shop(rig).await;
        let call = rig.call("buy", json!({})).await;
        rig.answer("decline").await;
        assert_says(call.error().await, "The player declined buy");

        let call = rig.call("buy", json!({})).await;
        rig.shift_wall_clock(86_400);
        pass(119.0).await;
        assert!(!call.is_answered());
        pass(1.0).await;
        assert_says(call.error().await, "did not answer");
        assert_eq!(rig.last("answer")["decision"], "timeout");
        assert!(shop.try_invoked().is_none());
    });
}

#[test]
fn always_outlasts_a_restart_and_session_does_not() {
    scenario(async |rig| {
        let (_game, plugin) = shop(rig).await;
        let (_call, _) = running(rig, &plugin, "always").await;
        assert!(!rig.asks(&plugin, "buy").await);
        let _call = rig.call("repair", json!({})).await;
        rig.answer("session").await;
        plugin.serve(json!(1)).await;
        assert!(!rig.asks(&plugin, "repair").await);

        rig.kill_and_restart().await;
        let (_game, plugin) = shop(rig).await;
        assert!(!rig.asks(&plugin, "buy").await && rig.asks(&plugin, "repair").await);
    });
}

#[test]
fn session_ends_when_the_plugins_actor_restarts() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        running(rig, &shop, "session").await;
        rig.panic_actor_of("Shop", &shop).await;
        pass(1.0).await;
        assert!(rig.asks(&shop, "buy").await);
    });
}

#[test]
fn a_remembered_answer_yields_to_deny_and_can_be_revoked() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        running(rig, &shop, "always").await;
        rig.set("Shop", "game_ui", "deny").await;
        assert_says(rig.refusal("buy").await, "Deny");
        rig.set("Shop", "game_ui", "ask").await;
        rig.act(json!({"action": "revoke", "id": rig.state().await["remembered"][0]["id"]})).await;
        assert!(rig.asks(&shop, "buy").await);
    });
}

#[test]
fn a_yes_that_comes_after_a_cancel_runs_nothing_and_is_not_remembered() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let call = rig.call("buy", json!({})).await;
        let yes =
            json!({"action": "answer", "question": rig.question().await["id"], "answer": "always"});
        call.cancel().await;
        assert!(rig.questions().await.is_empty());
        assert_says(rig.try_act(yes).await.unwrap_err(), "no longer open");
        assert!(shop.try_invoked().is_none() && rig.asks(&shop, "buy").await);
    });
}

#[test]
fn a_question_ends_with_the_registration_that_it_was_about() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let call = rig.call("repair", json!({"all": true})).await;
        let stricter = json!({"type": "object", "additionalProperties": false});
        let tool = json!({"name": "repair", "description": "Repairs.", "capabilities": ["spend_gil"], "inputSchema": stricter});
        shop.ask("RegisterTool", tool).await.unwrap();
        assert_says(call.error().await, "changed while the call waited");

        let call = rig.call("buy", json!({})).await;
        shop.register("buy", &["spend_gil", "game_ui", "login"]).await.unwrap();
        assert_says(call.error().await, "awaits consent");
        assert!(rig.questions().await.is_empty() && shop.try_invoked().is_none());
    });
}

#[test]
fn after_a_yes_the_game_is_checked_again() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        let call = rig.call("buy", json!({})).await;
        game.disconnect().await;
        rig.answer("once").await;
        assert_says(call.error().await, "game is not connected");
        assert!(shop.try_invoked().is_none());
    });
}

#[test]
fn in_mid_call_the_calls_own_once_does_not_answer() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let (_call, running) = running(rig, &shop, "once").await;
        let approval = shop.request_approval(&running, "spend_gil").await;
        let state =
            async || shop.ask("GetApproval", approval.clone()).await.unwrap()["state"].clone();
        assert_eq!(state().await, "pending");
        let question = rig.question().await;
        assert_eq!(
            (&question["summary"], &question["capabilities"]),
            (&json!("Pay 500 gil"), &json!(["spend_gil"]))
        );

        rig.answer("always").await;
        assert_eq!(state().await, "approved");
        assert_eq!(
            shop.heard("ApprovalDecided"),
            [json!({"approvalId": approval["approvalId"], "state": "approved"})]
        );
        assert_eq!(shop.request_approval(&running, "spend_gil").await["state"], "approved");
        // That answer was for one capability, and the tool has two.
        assert!(rig.asks(&shop, "buy").await);
    });
}

#[test]
fn in_mid_call_the_settings_answer_also_while_the_question_is_open() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let (_call, running) = running(rig, &shop, "once").await;
        rig.set("Shop", "game_ui", "allow").await;
        assert_eq!(shop.request_approval(&running, "game_ui").await["state"], "approved");
        shop.request_approval(&running, "spend_gil").await;
        rig.set("Shop", "spend_gil", "deny").await;
        assert_eq!(shop.heard("ApprovalDecided")[0]["state"], "denied");
        assert!(rig.questions().await.is_empty());
    });
}

#[test]
fn after_a_no_in_mid_call_that_capability_explains_nothing() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        let (call, running) = running(rig, &shop, "once").await;
        shop.request_approval(&running, "spend_gil").await;
        rig.answer("decline").await;
        assert_eq!(shop.request_approval(&running, "spend_gil").await["state"], "denied");
        game.state(json!({"gil": 99_500})).await;
        shop.complete(&running, json!(1)).await;
        assert_eq!(call.result().await["flagged"][0]["effect"], "spent_gil");
        assert_eq!(rig.standing("Shop").await, "suspended");
    });
}

#[test]
fn asking_for_what_was_not_declared_is_denied_and_flags_the_call() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        rig.set("Shop", "chat_send", "allow").await;
        let (call, running) = running(rig, &shop, "once").await;
        assert_eq!(shop.request_approval(&running, "chat_send").await["state"], "denied");
        shop.complete(&running, json!(1)).await;
        assert_eq!(call.result().await["flagged"][0]["detail"], "asked for Send chat");
        assert_eq!(rig.standing("Shop").await, "suspended");
    });
}

#[test]
fn a_call_can_ask_and_end_before_it_answers_invoke() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let call = rig.call("buy", json!({})).await;
        rig.answer("once").await;
        let invocation = shop.invoked();
        let approval = shop.request_approval(&invocation, "spend_gil").await;
        shop.complete(&invocation, json!("early")).await;
        shop.reply(&invocation, json!({"pending": true})).await;
        assert_eq!(call.result().await["result"], "early");
        assert!(rig.questions().await.is_empty());
        let approval = json!({"approvalId": approval["approvalId"]});
        assert_eq!(shop.ask("GetApproval", approval).await, Ok(json!({"state": "denied"})));
        pass(60.0).await;
        assert!(shop.heard("Cancel").is_empty());
    });
}

#[test]
fn a_cancel_is_no_refusal_of_what_was_approved_before_it() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        let (call, running) = running(rig, &shop, "once").await;
        shop.request_approval(&running, "spend_gil").await;
        call.cancel().await;
        assert_eq!(shop.request_approval(&running, "spend_gil").await["state"], "denied");
        shop.fail(&running, "Stopped.").await;
        game.state(json!({"gil": 99_500})).await;
        assert_eq!(rig.standing("Shop").await, "enabled");
    });
}
