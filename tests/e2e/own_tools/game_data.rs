use serde_json::{Value, json};

use crate::harness::{Host, assert_contains};

async fn read(host: &Host, tool: &str) -> Value {
    host.mcp().call(tool, json!({})).await.ok()
}

#[tokio::test]
async fn the_status_says_whether_there_is_a_game_and_whether_it_is_the_practice_one() {
    let host = Host::start().await;
    let status = read(&host, "get_game_status").await;
    assert_eq!(status["linked"], false);
    assert_contains(&status["note"], "not connected");
    assert_contains(host.mcp().call("get_currencies", json!({})).await.error(), "not connected");

    let _game = host.game().await;
    let status = read(&host, "get_game_status").await;
    assert_eq!(
        json!([status["linked"], status["practice"], status["note"]]),
        json!([true, false, null])
    );

    let status = read(&Host::demo().await, "get_game_status").await;
    assert_eq!(json!([status["practice"], status["character"]]), json!([true, "Wren Tester"]));
    assert_contains(&status["note"], "practice game");
}

#[tokio::test]
async fn the_readers_tell_the_game_as_it_is_now() {
    let host = Host::demo().await;
    host.play(json!({ "deed": "buy", "item": "Ether", "quantity": 2 })).await;
    let currencies = read(&host, "get_currencies").await;
    assert_eq!(currencies["gil"], 99_790);
    assert_eq!(currencies["currencies"][1], json!({ "id": "29", "name": "MGP", "count": 12_000 }));

    assert_eq!(read(&host, "get_inventory").await["items"].as_array().unwrap().len(), 4);
    let found = host.mcp().call("get_inventory", json!({ "search": "ETH" })).await.ok();
    assert_eq!(found, json!({ "items": [{ "id": "4555", "name": "Ether", "count": 2 }] }));

    let position = read(&host, "get_position").await;
    assert_eq!(
        json!([position["zone"]["id"], position["x"], position["y"]]),
        json!([129, 9.5, 11.2])
    );
    assert_eq!(position["nearby"][1], json!({ "name": "Summoning Bell", "yalms": 45 }));
}

#[tokio::test]
async fn a_character_that_has_logged_out_is_not_read() {
    let host = Host::demo().await;
    host.play(json!({ "deed": "log_out" })).await;
    for tool in ["get_position", "get_currencies", "get_inventory"] {
        assert_contains(
            host.mcp().call(tool, json!({})).await.error(),
            "No character is logged in",
        );
    }
    assert_eq!(read(&host, "get_game_status").await["character"], Value::Null);
    host.play(json!({ "deed": "switch_character" })).await;
    assert_eq!(read(&host, "get_currencies").await, json!({ "gil": 300, "currencies": [] }));
}

#[tokio::test]
async fn what_the_game_has_not_reported_is_not_given_as_zero() {
    let host = Host::start().await;
    let game = host.connect().await;
    game.always_answer("Sync", |_| json!({}));
    game.ok("Hello", json!({ "role": "game", "apiVersion": 2, "playerKey": host.player_key() }))
        .await;
    for tool in ["get_position", "get_currencies", "get_inventory"] {
        assert_contains(host.mcp().call(tool, json!({})).await.error(), "has not reported");
    }
}

#[tokio::test]
async fn a_connected_plugin_is_listed_as_loaded_beside_the_installed_ones() {
    let host = Host::demo().await;
    for plugin in ["vnavmesh", "hellomcp"] {
        host.play(json!({ "deed": "set_plugin", "plugin": plugin, "state": "installed" })).await;
    }
    let listing = read(&host, "list_plugins").await;
    let plugins = listing["plugins"].as_array().unwrap().iter();
    let loaded: Value =
        plugins.map(|it| (it["plugin"].as_str().unwrap(), it["loaded"].clone())).collect();
    let expected = json!({
        "HelloMcp": true, "Lifestream": true, "LuckyCharm": true, "OreMiner": true, "vnavmesh": false,
    });
    assert_eq!(loaded, expected);
}
