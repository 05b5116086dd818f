//! Standing approvals to spend.

use super::harness::*;

const TOOLS: &[(&str, &[&str])] = &[
    ("buy", &["spend_gil"]),
    ("repair", &["spend_gil"]),
    ("exchange", &["spend_currency"]),
    ("travel", &["spend_gil", "move_character"]),
];

async fn shop(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.enabled_plugin("Shop", TOOLS).await)
}

async fn approve(rig: &Rig, terms: Value) -> Value {
    let call = rig.call("request_spending_approval", terms).await;
    rig.answer("once").await;
    call.result().await["approval"].clone()
}

async fn approve_gil(rig: &Rig) -> Value {
    approve(rig, json!({"currency": "gil", "amount": 1000, "minutes": 60})).await
}

async fn spent(rig: &Rig) -> Vec<Value> {
    let listed = rig.call("list_approvals", json!({})).await.result().await;
    listed["approvals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|approval| approval["spent"].clone())
        .collect()
}

#[test]
fn the_assistant_asks_with_one_question_and_may_be_declined() {
    scenario(async |rig| {
        let terms = json!({"currency": "gil", "amount": 5000, "minutes": 90});
        assert_says(
            rig.call("request_spending_approval", terms.clone()).await.error().await,
            "Log in",
        );
        let _peers = shop(rig).await;
        let call = rig.call("request_spending_approval", terms).await;
        let question = rig.question().await;
        assert_eq!(
            json!([question["kind"], question["answers"]]),
            json!(["spending", ["once", "decline"]])
        );
        assert_says(&question["summary"], "up to 5,000 gil in 90 minutes");
        rig.answer("decline").await;
        assert_says(call.error().await, "declined");
        assert!(spent(rig).await.is_empty());

        let unknown = json!({"currency": "MGP", "amount": 1, "minutes": 1});
        assert_says(
            rig.call("request_spending_approval", unknown).await.error().await,
            "gil, Poetics",
        );
    });
}

#[test]
fn it_answers_ask_for_its_own_capability_tools_owner_and_character_alone() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        let for_plugin = json!({"action": "approve_spending", "owner": "plugin:Shop", "currency": "gil", "amount": 9, "minutes": 9});
        rig.act(for_plugin).await;
        approve(rig, json!({"currency": "GIL", "amount": 1000, "minutes": 60, "tools": ["buy", "travel", "exchange"]})).await;
        assert!(!rig.asks(&shop, "buy").await);
        pass(2.0).await;
        for tool in ["repair", "exchange", "travel"] {
            assert!(rig.asks(&shop, tool).await, "{tool}");
        }
        pass(2.0).await;
        game.state(json!({"character": "bob"})).await;
        assert!(rig.asks(&shop, "buy").await);
        game.state(json!({"character": "alice"})).await;
        rig.set("Shop", "spend_gil", "deny").await;
        assert_says(rig.refusal("buy").await, "Deny");
    });
}

#[test]
fn it_measures_a_call_that_the_player_allows_for_its_other_capability() {
    for answer in ["once", "always"] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            let id = approve_gil(rig).await["id"].clone();
            let _call = rig.call("travel", json!({})).await;
            assert_eq!(rig.question().await["capabilities"], json!(["move_character"]));
            rig.answer(answer).await;
            let running = shop.pending().await;
            game.state(json!({"gil": 99_700})).await;
            shop.complete(&running, json!(1)).await;
            assert_eq!(spent(rig).await, [300]);

            rig.act(json!({"action": "revoke", "id": id})).await;
            assert!(rig.asks(&shop, "travel").await, "{answer} was not about spending");
        });
    }
}

#[test]
fn a_job_answer_leaves_every_step_on_the_budget() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        approve_gil(rig).await;
        let steps = ["travel", "buy", "travel"].map(|tool| json!({"tool": tool}));
        rig.call("start_job", json!({"name": "Errands", "steps": steps})).await.result().await;
        assert_eq!(rig.question().await["job"]["laterSteps"].as_array().unwrap().len(), 1);
        rig.answer("job").await;
        for gil in [99_900, 99_800, 99_700] {
            let running = shop.pending().await;
            game.state(json!({"gil": gil})).await;
            shop.complete(&running, json!(1)).await;
            pass(1.5).await;
        }
        assert_eq!(spent(rig).await, [300]);
    });
}

#[test]
fn it_serves_one_call_at_a_time() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        approve_gil(rig).await;
        let (_first, running) = rig.long_call(&shop, "buy").await;
        let _second = rig.call("repair", json!({})).await;
        assert!(rig.questions().await.is_empty() && shop.try_invoked().is_none());
        assert_eq!(shop.request_approval(&running, "spend_gil").await["state"], "approved");
        shop.complete(&running, json!(1)).await;
        pass(1.4).await;
        assert!(shop.try_invoked().is_none(), "the first is still watched");
        pass(0.1).await;
        assert_eq!(shop.invoked().tool, "repair");
    });
}

#[test]
fn spending_is_measured_while_calls_are_watched_and_used_up_it_just_ends() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        approve_gil(rig).await;
        game.state(json!({"gil": 50_000})).await;
        assert!(!rig.asks(&shop, "buy").await);

        // The first call's spending arrives late.
        game.state(json!({"gil": 49_600})).await;
        assert_eq!(spent(rig).await, [400]);
        pass(2.0).await;
        let (call, running) = rig.long_call(&shop, "buy").await;
        game.state(json!({"gil": 49_000})).await;
        assert!(spent(rig).await.is_empty() && !shop.was_told_to_cancel(&running));
        shop.complete(&running, json!(1)).await;
        assert_eq!(call.result().await.get("flagged"), None);
        assert!(rig.asks(&shop, "buy").await);
    });
}

#[test]
fn breaking_its_terms_ends_it_and_cancels_and_flags_the_call() {
    let other_currency = json!({"currencies": {"28": {"count": 799}}});
    for (change, why) in [
        (Some(json!({"gil": 98_999})), "1 gil spent beyond"),
        (Some(other_currency), "not for"),
        (None, "link broke"),
    ] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            shop.register("buy", &["spend_gil", "spend_currency"]).await.unwrap();
            rig.enable("Shop").await;
            rig.set("Shop", "spend_currency", "allow").await;
            approve_gil(rig).await;
            let (call, running) = rig.long_call(&shop, "buy").await;
            match change {
                Some(change) => game.state(change).await,
                None => game.disconnect().await,
            }
            assert!(spent(rig).await.is_empty() && shop.was_told_to_cancel(&running));
            shop.fail(&running, "Stopped.").await;
            assert_says(&call.reply().await.structured["flagged"], why);
            assert_says(&rig.last("suspension")["detail"], "held to its spending approval");
            assert_eq!(rig.standing("Shop").await, "suspended");
        });
    }
}

#[test]
fn another_currency_is_measured_by_its_name_also_from_mid_call() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        let _call = rig.call("exchange", json!({})).await;
        rig.answer("once").await;
        let running = shop.pending().await;
        approve(rig, json!({"currency": "poetics", "amount": 500, "minutes": 60})).await;
        assert_eq!(shop.request_approval(&running, "spend_currency").await["state"], "approved");
        game.state(json!({"currencies": {"28": {"count": 770}}})).await;
        assert_eq!(spent(rig).await, [30]);
    });
}

#[test]
fn it_survives_a_kill_unless_spending_was_being_measured() {
    scenario(async |rig| {
        let (game, plugin) = shop(rig).await;
        approve_gil(rig).await;
        assert!(!rig.asks(&plugin, "buy").await);
        game.state(json!({"gil": 99_700})).await;
        rig.kill_and_restart().await;
        assert_eq!(spent(rig).await, [300]);

        let (_game, plugin) = shop(rig).await;
        let _running = rig.long_call(&plugin, "buy").await;
        rig.kill_and_restart().await;
        assert!(spent(rig).await.is_empty());
    });
}

#[test]
fn it_ends_on_time_whichever_way_the_clock_jumps() {
    for (jump, wait) in [(0, 3600.0), (-86_400, 3600.0), (3600, 0.0)] {
        scenario(async |rig| {
            let (_game, shop) = shop(rig).await;
            approve_gil(rig).await;
            rig.shift_wall_clock(jump);
            pass(wait).await;
            assert!(rig.asks(&shop, "buy").await, "after a jump of {jump} s");
        });
    }
}

#[test]
fn revoking_it_stops_the_call_that_relies_on_it() {
    scenario(async |rig| {
        let (_game, shop) = shop(rig).await;
        let id = approve_gil(rig).await["id"].clone();
        let (_call, running) = rig.long_call(&shop, "buy").await;
        let revoke = rig.call("revoke_approval", json!({"id": id})).await;
        rig.answer("once").await;
        revoke.result().await;
        assert!(spent(rig).await.is_empty() && shop.was_told_to_cancel(&running));
        assert_says(&rig.last("spending")["detail"], "revoked");
    });
}

#[test]
fn once_it_is_used_up_the_call_can_spend_on_a_yes_of_the_player() {
    scenario(async |rig| {
        let (game, shop) = shop(rig).await;
        approve_gil(rig).await;
        let (call, running) = rig.long_call(&shop, "buy").await;
        game.state(json!({"gil": 99_000})).await;
        shop.request_approval(&running, "spend_gil").await;
        rig.answer("once").await;
        game.state(json!({"gil": 98_800})).await;
        shop.complete(&running, json!(1)).await;
        assert_eq!(call.result().await.get("flagged"), None);
    });
}

#[test]
fn a_call_that_has_ended_answers_for_late_spending_unless_a_later_call_declared_it() {
    let poetics = json!({"currencies": {"28": {"count": 1}}});
    for (next, change, state) in [
        (None, json!({"gil": 1}), "suspended"),
        (Some("repair"), json!({"gil": 1}), "enabled"),
        (Some("exchange"), poetics, "enabled"),
    ] {
        scenario(async |rig| {
            let (game, shop) = shop(rig).await;
            approve_gil(rig).await;
            assert!(!rig.asks(&shop, "buy").await);
            if let Some(tool) = next {
                rig.act(json!({"action": "set_tool", "tool": tool, "mode": "allow"})).await;
                assert!(!rig.asks(&shop, tool).await);
            }
            game.state(change).await;
            assert_eq!(rig.standing("Shop").await, state, "{next:?}");
        });
    }
}
