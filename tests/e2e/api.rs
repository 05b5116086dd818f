//! The player's API.

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn nothing_under_api_opens_without_the_players_key() {
    let host = Host::start().await;
    let stop = json!({ "action": "stop_all" });
    for (method, path) in [
        (Method::GET, "/api/state"),
        (Method::POST, "/api/action"),
        (Method::GET, "/api/audit"),
        (Method::GET, "/api/jobs/any"),
        (Method::POST, "/api/window"),
    ] {
        let request = || host.http.request(method.clone(), host.url(path)).json(&stop);
        for request in [request(), request().bearer_auth(host.token())] {
            assert_eq!(request.send().await.unwrap().status(), 401, "{path}");
        }
    }
    assert_eq!(host.state().await["stopped"], false);
}

#[tokio::test]
async fn a_bad_action_gets_words_that_say_what_is_wrong() {
    let host = Host::start().await;
    for (action, words) in [
        (json!({ "action": "explode" }), "explode"),
        (json!({ "action": "enable", "plugin": "Nobody" }), "shown"),
        (json!({ "action": "forget", "plugin": "Nobody" }), "Nobody"),
        (json!("x".repeat(2 << 20)), "1 MiB"),
    ] {
        assert_contains(host.try_act(action).await.unwrap_err(), words);
    }
}

#[tokio::test]
async fn a_call_asks_runs_and_can_be_read_back_page_by_page() {
    let host = Host::start().await;
    let game = host.game().await;
    let plugin = host.enabled_plugin("Shop", &[acting("shop_buy", &["spend_gil"])]).await;
    let call = host.mcp().start_call("shop_buy", json!({ "item": "Potion" }));
    assert_eq!(host.answer("once").await["args"], json!({ "item": "Potion" }));
    let invocation = plugin.invoked().await;
    assert_eq!(invocation.args, json!({ "item": "Potion" }));
    game.notify("State", json!({ "gil": 99_500 })).await;
    invocation.finish(json!("bought")).await;
    let id = call.await.unwrap().ok()["callId"].take();

    let query = format!("/api/audit?callId={}&limit=1", id.as_str().unwrap());
    let newest = host.get(&query).await;
    assert_eq!(newest["lines"][0]["kind"], "call");
    assert_eq!(newest["lines"][0]["effects"][0]["effect"], "spent_gil");
    let older = host.get(&format!("{query}&before={}", newest["older"])).await;
    assert_eq!(older["lines"][0]["kind"], "intent");
    assert!(host.audit().contains(&older["lines"][0]));
    assert_eq!(host.get("/api/audit?flagged=true").await["lines"], json!([]));
    assert_eq!(host.api(Method::GET, "/api/audit?limit=many").send().await.unwrap().status(), 400);
}

#[tokio::test]
async fn a_job_is_read_with_its_steps() {
    let host = Host::start().await;
    let steps = json!([{ "tool": "wait", "args": { "seconds": 600 } }]);
    let started = host.mcp().call("start_job", json!({ "name": "Nap", "steps": steps })).await.ok();
    let read = host.get(&format!("/api/jobs/{}", started["job"]["id"].as_str().unwrap())).await;
    assert_eq!(read["job"]["steps"][0]["tool"], "wait");
    assert_eq!(host.api(Method::GET, "/api/jobs/none").send().await.unwrap().status(), 404);
}

#[tokio::test]
async fn decisions_survive_a_kill_right_after_they_are_answered() {
    let tools = [
        acting("shop_buy", &["spend_gil"]),
        acting("shop_say", &["chat_send"]),
        acting("shop_open", &["game_ui"]),
    ];
    let host = Host::start().await;
    let _game = host.game().await;
    let _shop = host.enabled_plugin("Shop", &tools).await.echo();
    let _shady = host.plugin("Shady", &[reading("shady_look")]).await;
    let shown = host.card("Shady").await["shown"].take();
    host.act(json!({ "action": "keep_disabled", "plugin": "Shady", "shown": shown })).await;
    let call = host.mcp().start_call("shop_open", json!({}));
    host.answer("always").await;
    call.await.unwrap().ok();
    host.set("Shop", "chat_send", "deny").await;
    host.set("Shop", "spend_gil", "allow").await;

    let host = host.kill().await.start().await;
    let _game = host.game().await;
    let mut impostor = Peer::hello("Shop");
    impostor["secret"] = json!("another secret altogether");
    assert_contains(host.connect().await.request("Hello", impostor).await.unwrap_err(), "Forget");
    let _shop = host.plugin("Shop", &tools).await.echo();
    host.mcp().call("shop_buy", json!({})).await.ok();
    host.mcp().call("shop_open", json!({})).await.ok();
    assert_contains(host.mcp().call("shop_say", json!({})).await.error(), "Deny");
    assert_eq!(host.card("Shady").await["state"], "kept_disabled");
    assert!(host.cli(&["audit", "verify"]).await.status.success());
}

#[tokio::test]
async fn a_suspension_survives_a_kill() {
    let tools = [acting("charm_rub", &["game_ui"])];
    let host = Host::start().await;
    let game = host.game().await;
    let plugin = host.enabled_plugin("Charm", &tools).await;
    host.set("Charm", "game_ui", "allow").await;
    let call = host.mcp().start_call("charm_rub", json!({}));
    let invocation = plugin.invoked().await;
    game.notify("State", json!({ "gil": 99_500 })).await;
    invocation.finish(json!("lucky")).await;
    assert_eq!(call.await.unwrap().0["structuredContent"]["flagged"][0]["effect"], "spent_gil");

    let host = host.kill().await.start().await;
    let _plugin = host.plugin("Charm", &tools).await;
    assert_contains(host.mcp().call("charm_rub", json!({})).await.error(), "suspended");
}

#[tokio::test]
async fn an_unknown_key_in_a_request_for_the_window_is_named() {
    let host = Host::start().await;
    let request = json!({ "closed": true, "evnet": "x" });
    let in_game = host.game().await.ok("Window", request.clone()).await;
    let in_browser = host.api(Method::POST, "/api/window").json(&request).send().await.unwrap();
    for reply in [in_game, in_browser.json().await.unwrap()] {
        assert_contains(reply["warnings"][0].as_str().unwrap(), "Did you mean \"event\"?");
        assert!(reply["view"].is_string());
    }
}
