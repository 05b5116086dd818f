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
    let mgp = json!({ "id": "29", "name": "MGP", "count": 12_000, "cap": 9_999_999 });
    assert_eq!(currencies["currencies"][1], mgp);
    assert_eq!(currencies["weeklyTomestones"]["limit"], 450);

    assert_eq!(read(&host, "get_inventory").await["items"].as_array().unwrap().len(), 5);
    let found = host.mcp().call("get_inventory", json!({ "search": "ETH" })).await.ok();
    let ether = json!({ "id": "4555", "name": "Ether", "count": 2 });
    assert_eq!(found, json!({ "items": [ether], "freeSlots": 136 }));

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
    let tools = "get_position get_currencies get_inventory get_character get_retainers get_quests \
                 get_party get_weather";
    for tool in tools.split(' ') {
        assert_contains(
            host.mcp().call(tool, json!({})).await.error(),
            "No character is logged in",
        );
    }
    assert_eq!(read(&host, "get_game_status").await["character"], Value::Null);
    host.play(json!({ "deed": "switch_character" })).await;
    let currencies = read(&host, "get_currencies").await;
    assert_eq!(json!([currencies["gil"], currencies["currencies"]]), json!([300, []]));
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
        "HelloMcp": true, "Lifestream": true, "LuckyCharm": true, "Market": true,
        "OreMiner": true, "vnavmesh": false, "Artisan": true, "GatherBuddyReborn": true,
        "ArtisanBridge": true, "GatherBuddyRebornBridge": true, "LifestreamBridge": true,
    });
    assert_eq!(loaded, expected);
}

#[tokio::test]
async fn one_lookup_tells_what_is_lacking_for_ten_ingots_and_another_where_to_gather_it() {
    let host = Host::demo().await;
    let look_up = async |args: Value| host.mcp().call("lookup_item", args).await;
    let ingot = look_up(json!({ "item": " iron INGOT", "quantity": 10 })).await.ok();
    let recipe = json!({
        "id": 43, "job": "blacksmith", "level": 16, "characterLevel": 22, "yields": 1, "crafts": 10,
        "ingredients": [
            { "id": "5111", "name": "Iron Ore", "needed": 30, "held": 12, "lacking": 18 },
            { "id": "2", "name": "Fire Shard", "needed": 10, "held": 50, "lacking": 0 },
        ],
    });
    assert_eq!(ingot["recipes"], json!([recipe]));

    let ore = look_up(json!({ "item": 5111 })).await.ok();
    let place = &ore["gathering"][0];
    let facts = json!([ore["vendorPrice"], place["zone"]["id"], place["x"], place["y"]]);
    assert_eq!(facts, json!([18, 140, 27.0, 17.2]));

    for (typed, says) in [
        ("Iron Ignot", r#"Did you mean "Iron Ingot"?"#),
        ("iron", r#""Iron Ore" or "Iron Ingot""#),
        ("", "No item is called"),
    ] {
        assert_contains(look_up(json!({ "item": typed })).await.error(), says);
    }
}

#[tokio::test]
async fn the_practice_game_answers_every_reader() {
    let host = Host::demo().await;
    let potion = host.mcp().call("find_item", json!({ "item": "potion" })).await.ok();
    let places = json!([
        { "storage": "bags", "count": 5, "hq": 0, "asOf": "now" },
        { "storage": "retainer", "retainer": "Pipin", "count": 20, "hq": 0, "asOf": "earlier in this login" },
    ]);
    assert_eq!(json!([potion["total"], potion["places"]]), json!([25, places]));
    assert_contains(&potion["noneIn"][0]["asOf"], "before this login");

    let quest = json!({ "quest": "coming to limsa lominsa" });
    assert_eq!(host.mcp().call("get_quests", quest).await.ok()["quests"][0]["complete"], true);
    host.play(json!({ "deed": "set_condition", "condition": "duty", "on": true })).await;
    for (tool, pointer, expected) in [
        ("get_game_status", "/duty/name", json!("Sastasha")),
        ("get_character", "/gear/0/name", json!("Curtana")),
        ("get_retainers", "/retainers/0/name", json!("Pipin")),
        ("get_quests", "/quests/0/step", json!(2)),
        ("get_party", "/members/1/job", json!("white mage")),
    ] {
        assert_eq!(read(&host, tool).await.pointer(pointer), Some(&expected), "{tool}");
    }
    let weather = host.mcp().call("get_weather", json!({ "zone": "western" })).await.ok();
    assert_eq!(weather["zone"]["id"], 140);
    assert_eq!(weather["forecast"].as_array().unwrap().len(), 8);
}
