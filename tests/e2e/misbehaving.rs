//! Whatever one plugin or the game link does, an honest plugin and the window go on working.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

struct Stage {
    host: Host,
    game: Peer,
    rogue: Peer,
    honest: Peer,
}

/// Plays the scene while a bystander keeps calling the honest plugin and drawing the window.
async fn with_bystander(scene: impl AsyncFnOnce(&Stage)) {
    let host = Host::with_config("(cancel_grace_secs: 1)").await;
    let game = host.game().await;
    let honest = host.enabled_plugin("Honest", &[reading("honest_echo")]).await.echo();
    let tools = [reading("rogue_look"), acting("rogue_act", &["game_ui"])];
    let rogue = host.enabled_plugin("Rogue", &tools).await;
    let stage = Stage { host, game, rogue, honest };

    let is_served = async || {
        let reply = stage.host.mcp().call("honest_echo", json!({ "n": 1 })).await;
        assert_eq!(reply.ok()["result"], json!({ "n": 1 }));
        let window = stage.host.api(Method::POST, "/api/window").json(&json!({})).send();
        assert_contains(
            within("the window", window).await.unwrap().text().await.unwrap(),
            "Honest",
        );
    };
    let bystander = async {
        let mut pace = tokio::time::interval(Duration::from_millis(20));
        loop {
            pace.tick().await;
            is_served().await;
        }
    };
    tokio::select! { () = scene(&stage) => {}, never = bystander => never }
    is_served().await;
    assert_eq!(stage.honest.ok("GetStatus", json!({})).await["state"], "enabled");
}

impl Stage {
    async fn pending_call(&self, tool: &str) -> (tokio::task::JoinHandle<Reply>, String) {
        let call = self.host.mcp().start_call(tool, json!({}));
        (call, self.rogue.invoked().await.leave_pending().await)
    }

    async fn complete(&self, call_id: &str) {
        self.rogue.ok("CompleteCall", json!({ "callId": call_id, "result": "done" })).await;
    }

    fn lines(&self, kind: &str, plugin: &str) -> Vec<Value> {
        let lines = self.host.audit().into_iter();
        lines.filter(|line| line["kind"] == kind && line["plugin"] == plugin).collect()
    }
}

#[tokio::test]
async fn a_plugin_that_never_answers() {
    with_bystander(async |stage| {
        let calls =
            join_all([(); 5].map(async |()| stage.host.mcp().call("rogue_look", json!({})).await));
        for reply in calls.await {
            assert_contains(reply.error(), "did not answer");
        }
        assert_eq!(stage.host.card("Rogue").await["state"], "suspended");
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_answers_twice() {
    with_bystander(async |stage @ Stage { host, rogue, .. }| {
        let call = host.mcp().start_call("rogue_look", json!({}));
        let invoke = rogue.next("Invoke").await;
        for result in ["first", "second"] {
            rogue.respond(&invoke["id"], json!({ "result": result })).await;
        }
        let third = json!({ "callId": invoke["params"]["callId"], "result": "third" });
        assert_contains(rogue.request("CompleteCall", third).await.unwrap_err(), "no running call");
        assert_eq!(call.await.unwrap().ok()["result"], "first");
        assert_eq!(stage.lines("call", "Rogue").len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_answers_for_anothers_call() {
    with_bystander(async |Stage { host, rogue, .. }| {
        let victim = host.enabled_plugin("Victim", &[reading("victim_look")]).await;
        let call = host.mcp().start_call("victim_look", json!({}));
        let invoke = victim.next("Invoke").await;
        rogue.respond(&invoke["id"], json!({ "result": "forged" })).await;
        let forged = json!({ "callId": invoke["params"]["callId"], "result": "forged" });
        assert_contains(
            rogue.request("CompleteCall", forged).await.unwrap_err(),
            "no running call",
        );
        victim.respond(&invoke["id"], json!({ "result": "real" })).await;
        assert_eq!(call.await.unwrap().ok()["result"], "real");
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_answers_past_a_limit() {
    with_bystander(async |Stage { host, rogue, .. }| {
        let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
        for (result, limit) in [(json!("x".repeat(2 << 20)), "1 MiB"), (deep, "64 levels")] {
            let call = host.mcp().start_call("rogue_look", json!({}));
            rogue.invoked().await.finish(result).await;
            let error = call.await.unwrap().error();
            assert!(error.starts_with("The call ran") && error.contains(limit), "{error}");
            rogue.next("Cancel").await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_ignores_cancel() {
    with_bystander(async |stage @ Stage { host, game, rogue, .. }| {
        host.set("Rogue", "game_ui", "allow").await;
        let (call, call_id) = stage.pending_call("rogue_act").await;
        call.abort();
        assert_eq!(rogue.next("Cancel").await["params"]["callId"], call_id);
        assert_contains(&game.next("Print").await["params"]["text"], "may still be acting");
        wait_until("the restart", async || stage.lines("restart", "Rogue").len() == 1).await;
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_floods_progress() {
    with_bystander(async |stage| {
        let (call, call_id) = stage.pending_call("rogue_look").await;
        for n in 0..10_000 {
            stage
                .rogue
                .notify("ReportProgress", json!({ "callId": call_id, "text": format!("{n}") }))
                .await;
        }
        stage.complete(&call_id).await;
        assert_eq!(call.await.unwrap().ok()["result"], "done");
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_floods_registrations() {
    with_bystander(async |Stage { host, rogue, .. }| {
        for n in 0..1500 {
            let name = format!("rogue_{n}");
            rogue.notify("RegisterTool", reading(&name)).await;
            rogue.notify("UnregisterTool", json!({ "name": name })).await;
        }
        rogue.ok("RegisterTool", reading("rogue_last")).await;
        assert_eq!(host.card("Rogue").await["additions"].as_array().unwrap().len(), 1);
        assert_eq!(host.state().await["notifications"].as_array().unwrap().len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_floods_questions() {
    with_bystander(async |stage @ Stage { host, rogue, .. }| {
        let call = host.mcp().start_call("rogue_act", json!({}));
        host.answer("once").await;
        let call_id = rogue.invoked().await.leave_pending().await;
        let question = json!({ "callId": call_id, "capability": "game_ui", "summary": "May I?" });
        let mut opened = 0;
        for _ in 0..500 {
            opened += usize::from(rogue.request("RequestApproval", question.clone()).await.is_ok());
        }
        assert_eq!(opened, 16);
        stage.complete(&call_id).await;
        call.await.unwrap().ok();
        assert_eq!(host.state().await["questions"], json!([]));
    })
    .await;
}

#[tokio::test]
async fn a_plugin_that_reconnects_in_a_loop() {
    with_bystander(async |stage @ Stage { host, .. }| {
        drop(host.enabled_plugin("Flicker", &[reading("flicker_look")]).await);
        for _ in 0..200 {
            let flicker = host.connect().await;
            let greeted = async || flicker.request("Hello", Peer::hello("Flicker")).await.is_ok();
            wait_until("the last connection to end", greeted).await;
            assert_eq!(
                flicker.ok("RegisterTool", reading("flicker_look")).await["state"],
                "enabled"
            );
        }
        assert_eq!(stage.lines("registration", "Flicker").len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_game_link_that_drops_in_mid_call() {
    let host = Host::start().await;
    let game = host.game().await;
    let plugin = host.enabled_plugin("Farm", &[acting("farm_act", &["game_ui"])]).await;
    let _honest = host.enabled_plugin("Honest", &[reading("honest_echo")]).await.echo();
    host.set("Farm", "game_ui", "allow").await;
    let call = host.mcp().start_call("farm_act", json!({}));
    let invocation = plugin.invoked().await;
    drop(game);
    wait_until("the link to end", async || host.state().await["game"]["linked"] == false).await;

    invocation.finish(json!(1)).await;
    call.await.unwrap().ok();
    assert_eq!(host.audit().pop().unwrap()["observed"], false);
    assert_contains(host.mcp().call("farm_act", json!({})).await.error(), "not connected");
    host.mcp().call("honest_echo", json!({})).await.ok();

    let (_game, _plugin) = (host.game().await, plugin.echo());
    host.mcp().call("farm_act", json!({})).await.ok();
}
