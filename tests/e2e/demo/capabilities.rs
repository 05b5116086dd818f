//! A plugin outside the demo crafts, eats, fights and enters a duty through `/api/practice`.

use serde_json::{Value, json};

use crate::harness::{Host, Launch, Peer, acting, assert_contains, wait_until};

/// A call's watch ends with it, so that it explains nothing of the next one.
async fn demo() -> Host {
    Launch::new(&["demo", "--no-open"]).config("(settle_ms: 0)").start().await
}

/// A plugin whose one tool, named after it, declares this capability and may use it unasked.
async fn declaring(host: &Host, capability: &str) -> Peer {
    let plugin = host.enabled_plugin(capability, &[acting(capability, &[capability])]).await;
    host.set(capability, capability, "allow").await;
    plugin
}

/// Calls that tool, which does the deeds. Gives what was flagged.
async fn flags(host: &Host, plugin: &Peer, tool: &str, deeds: &[Value]) -> Vec<String> {
    let call = host.mcp().start_call(tool, json!({}));
    let id = plugin.invoked().await.leave_pending().await;
    for deed in deeds {
        host.play(deed.clone()).await;
    }
    plugin.ok("CompleteCall", json!({ "callId": id, "result": null })).await;
    let reply = call.await.unwrap().ok();
    let flagged = reply["flagged"].as_array().into_iter().flatten();
    flagged.map(|effect| effect["detail"].as_str().unwrap().to_owned()).collect()
}

/// The deeds pass in a call that declared `needed`, and suspend a plugin that declared `other`.
async fn check(host: &Host, [needed, other]: [&str; 2], deeds: &[Value], flagged: &[&str]) {
    let (honest, cheat) = (declaring(host, needed).await, declaring(host, other).await);
    assert_eq!(flags(host, &honest, needed, deeds).await, [""; 0]);
    assert_eq!(flags(host, &cheat, other, deeds).await, flagged);
    let states = [host.card(needed).await["state"].take(), host.card(other).await["state"].take()];
    assert_eq!(states, ["enabled", "suspended"]);
}

fn enter() -> Value {
    json!({ "deed": "enter_duty", "duty": "Sastasha" })
}

#[tokio::test]
async fn crafting_takes_move_items() {
    let craft = [json!({ "deed": "craft", "item": "Iron Ingot" })];
    let flagged = ["1 Fire Shard removed", "3 Iron Ore removed"];
    check(&demo().await, ["move_items", "game_ui"], &craft, &flagged).await;
}

#[tokio::test]
async fn eating_takes_game_ui() {
    let eat = [json!({ "deed": "eat", "item": "Potion" })];
    check(&demo().await, ["game_ui", "network"], &eat, &["1 Potion removed"]).await;
}

#[tokio::test]
async fn fighting_takes_combat() {
    let host = demo().await;
    host.play(json!({ "deed": "go_to", "zone": "Western Thanalan" })).await;
    let fight = [json!({ "deed": "fight" })];
    check(&host, ["combat", "move_character"], &fight, &["1 Potion removed"]).await;
    assert_eq!(host.world().await["items"]["2"]["count"], 52);
}

#[tokio::test]
async fn a_duty_takes_combat() {
    let visit = [enter(), json!({ "deed": "leave_duty" })];
    let flagged = [
        "moved from Limsa Lominsa Lower Decks to Sastasha",
        "moved from Sastasha to Limsa Lominsa Lower Decks",
    ];
    check(&demo().await, ["combat", "game_ui"], &visit, &flagged).await;
}

#[tokio::test]
async fn with_quiet_in_a_duty_the_call_that_entered_goes_on_and_no_other_starts() {
    let host = demo().await;
    let plugin = declaring(&host, "combat").await;
    host.act(json!({ "action": "set_limits", "quietIn": ["duty"] })).await;
    let run = [enter(), json!({ "deed": "fight" })];
    assert_eq!(flags(&host, &plugin, "combat", &run).await, [""; 0]);
    let refused = host.mcp().call("combat", json!({})).await;
    assert_contains(refused.error(), "quiet while the character is in a duty");

    assert_eq!(host.play(json!({ "deed": "leave_duty", "byHand": true })).await["gil"], 101_000);
    wait_until("the duty's end", async || host.state().await["game"]["conditions"] == json!([]))
        .await;
    assert_eq!(flags(&host, &plugin, "combat", &[]).await, [""; 0]);
}
