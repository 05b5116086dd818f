//! What the observer makes of changes around a quick call.

use super::harness::*;

const TOOLS: &[(&str, &[&str])] =
    &[("look", &[]), ("click", &["game_ui"]), ("buy", &["spend_gil"])];

async fn farm(rig: &Rig) -> (Peer, Peer) {
    (rig.game().await, rig.allowed_plugin("Farm", TOOLS).await)
}

/// A quick call during which the game changes.
async fn call_with(rig: &Rig, (game, plugin): &(Peer, Peer), tool: &str, change: Value) -> Value {
    let call = rig.call(tool, json!({})).await;
    game.state(change).await;
    plugin.serve(json!("done")).await;
    call.result().await
}

#[test]
fn each_effect_is_explained_by_its_capabilities_and_by_no_others() {
    let changes = [
        ("spent_gil", json!({"gil": 1}), &["spend_gil"][..]),
        ("spent_currency", json!({"currencies": {"28": {"count": 1}}}), &["spend_currency"]),
        (
            "items_removed",
            json!({"items": {"5111": {"count": 1}}}),
            &["move_items", "trade_items", "discard_items", "spend_currency"],
        ),
        ("moved", json!({"zone": {"id": 1}}), &["move_character", "combat"]),
        ("chat_sent", json!({"chatSent": 1}), &["chat_send"]),
        ("logged_out_or_switched", json!({"loggedIn": false}), &["login"]),
    ];
    let all: Vec<_> =
        xivmcp_messages::capability::Capabilities::all().iter().map(|it| it.id()).collect();
    for (effect, change, explaining) in changes {
        let others: Vec<_> = all.iter().copied().filter(|id| !explaining.contains(id)).collect();
        let cases = explaining.chunks(1).map(|one| (one, true)).chain([(&others[..], false)]);
        for (capabilities, declared) in cases {
            scenario(async |rig| {
                let (game, plugin) =
                    (rig.game().await, rig.enabled_plugin("Farm", &[("act", capabilities)]).await);
                let _call = rig.call("act", json!({})).await;
                rig.answer("once").await;
                game.state(change.clone()).await;
                plugin.serve(json!(1)).await;
                let line = rig.last("call");
                let seen = json!([
                    line["effects"][0]["effect"],
                    line["effects"][0]["declared"],
                    line["flagged"]
                ]);
                assert_eq!(seen, json!([effect, declared, !declared]), "{capabilities:?}");
            });
        }
    }
}

#[test]
fn an_undeclared_spend_suspends_the_plugin_and_tells_everyone() {
    scenario(async |rig| {
        let peers = farm(rig).await;
        let call = rig.call("click", json!({})).await;
        peers.0.state(json!({"gil": 99_500})).await;
        peers.1.serve(json!("done")).await;

        let reply = call.reply().await;
        let change = rig.last("call")["effects"][0]["change"].take();
        assert!(change.is_string());
        let effect = json!({
            "effect": "spent_gil", "detail": "500 gil spent", "declared": false,
            "amount": 500, "of": {"currency": "gil"}, "change": change,
        });
        assert_eq!(
            (&reply.structured["result"], &reply.structured["flagged"]),
            (&json!("done"), &json!([effect]))
        );
        assert_says(reply.text, "500 gil spent");
        assert_says(
            &peers.0.heard("Print")[0]["text"],
            "Farm was suspended: click did what it had not declared (500 gil spent)",
        );
        assert_says(&rig.card("Farm").await["suspendReason"], "500 gil spent");
        assert_eq!(rig.last("suspension")["effects"], json!([effect]));
        assert!(rig.is_listed("look").await && rig.questions().await.is_empty());
        assert_says(rig.refusal("look").await, "Farm is suspended");
    });
}

#[test]
fn read_only_failed_and_cancelled_calls_are_checked_too() {
    for (tool, cancel) in [("look", false), ("click", false), ("click", true)] {
        scenario(async |rig| {
            let (game, plugin) = farm(rig).await;
            let (call, running) = rig.long_call(&plugin, tool).await;
            if cancel {
                call.cancel().await;
            }
            game.state(json!({"chatSent": 1})).await;
            plugin.fail(&running, "Nothing happened.").await;
            assert_eq!(rig.standing("Farm").await, "suspended");
        });
    }
}

#[test]
fn what_happens_before_the_tool_is_invoked_is_not_its_doing() {
    scenario(async |rig| {
        let (game, plugin) = farm(rig).await;
        rig.set("Farm", "game_ui", "ask").await;
        let call = rig.call("click", json!({})).await;
        game.state(json!({"gil": 1})).await;
        rig.answer("once").await;
        plugin.serve(json!(1)).await;
        assert_eq!(call.result().await.get("flagged"), None);
    });
}

#[test]
fn an_acting_call_stays_watched_while_the_server_answers_late() {
    for (tool, delay, state) in
        [("click", 1.4, "suspended"), ("click", 1.6, "enabled"), ("look", 0.0, "enabled")]
    {
        scenario(async |rig| {
            let peers = farm(rig).await;
            let id = call_with(rig, &peers, tool, json!({})).await["callId"].clone();
            pass(delay).await;
            peers.0.state(json!({"gil": 1})).await;
            assert_eq!(rig.standing("Farm").await, state, "{tool} after {delay} s");
            let flags: Vec<_> = rig
                .audit("flag")
                .iter()
                .map(|line| json!([line["callId"], line["flagged"]]))
                .collect();
            assert_eq!(flags, Vec::from_iter((state == "suspended").then(|| json!([id, true]))));
        });
    }
}

#[test]
fn a_change_that_another_call_declared_flags_nobody_and_names_that_call() {
    scenario(async |rig| {
        let (game, shop) = farm(rig).await;
        let peers = (game, rig.enabled_plugin("Other", &[("other_look", &[])]).await);
        let _buy = rig.call("buy", json!({})).await;
        let buy = shop.serve(json!(1)).await;

        assert_eq!(
            call_with(rig, &peers, "other_look", json!({"gil": 99_000})).await.get("flagged"),
            None
        );
        pass(2.0).await;
        let late = rig.last("flag");
        let effect = json!({
            "effect": "spent_gil", "detail": "1,000 gil spent", "declared": true, "explainedBy": buy.id,
            "amount": 1000, "of": {"currency": "gil"}, "change": late["effects"][0]["change"],
        });
        assert_eq!(rig.last("call")["effects"], json!([effect]));
        assert_eq!(
            json!([late["callId"], late["flagged"], late["detail"]]),
            json!([buy.id, false, "1,000 gil spent"])
        );
    });
}

#[test]
fn an_undeclared_change_flags_every_plugin_call_under_watch() {
    scenario(async |rig| {
        let peers = farm(rig).await;
        let other = rig.enabled_plugin("Other", &[("other_look", &[])]).await;
        let _call = rig.call("other_look", json!({})).await;
        call_with(rig, &peers, "click", json!({"gil": 1})).await;
        other.serve(json!(1)).await;
        assert_eq!([rig.standing("Farm").await, rig.standing("Other").await], ["suspended"; 2]);
    });
}

#[test]
fn suspension_survives_reconnects_restarts_and_the_switch_until_it_is_lifted() {
    scenario(async |rig| {
        let peers = farm(rig).await;
        call_with(rig, &peers, "click", json!({"gil": 1})).await;
        rig.kill_and_restart().await;
        let plugin = rig.plugin("Farm", TOOLS).await;
        rig.click("keep_disabled", "Farm").await;
        assert!(!rig.is_listed("look").await);
        rig.enable("Farm").await;
        let status = plugin.ask("GetStatus", json!({})).await.unwrap();
        assert_eq!((&status["state"], &status["canRun"]), (&json!("suspended"), &json!(false)));

        rig.act(json!({"action": "lift_suspension", "plugin": "Farm"})).await;
        assert!(!rig.asks(&plugin, "look").await);
        assert_eq!((rig.audit("lift").len(), rig.audit("restart").len()), (1, 1));
    });
}

#[test]
fn with_no_game_acting_calls_are_refused_and_reading_goes_unobserved() {
    for frozen in [false, true] {
        scenario(async |rig| {
            let (game, plugin) = farm(rig).await;
            if frozen {
                game.answer_always("Sync", None)
            } else {
                game.disconnect().await
            }
            let (acting, reading) =
                (rig.call("click", json!({})).await, rig.call("look", json!({})).await);
            pass(5.0).await;
            assert_says(
                acting.error().await,
                if frozen { "did not answer within 5" } else { "not connected" },
            );
            assert_eq!(plugin.serve(json!(1)).await.tool, "look");
            reading.result().await;
            assert_eq!(rig.last("call")["observed"], false);
            assert!(plugin.try_invoked().is_none());
        });
    }
}

#[test]
fn a_call_whose_link_broke_or_stuttered_is_audited_as_unobserved() {
    scenario(async |rig| {
        let peers = farm(rig).await;
        call_with(rig, &peers, "click", json!({})).await;
        assert_eq!(rig.last("call")["observed"], true);
        call_with(rig, &peers, "click", json!({"gil": "lots"})).await;
        assert_eq!(rig.last("call")["observed"], false);

        let (call, running) = rig.long_call(&peers.1, "click").await;
        peers.0.state(json!({"gil": 200_000})).await;
        peers.0.disconnect().await;
        let _poorer = rig.game().await;
        peers.1.complete(&running, json!(1)).await;
        assert_eq!(call.result().await.get("flagged"), None);
        assert_eq!(rig.last("call")["observed"], false);
    });
}
