use serde_json::{Value, json};

use crate::harness::{Host, Peer, assert_contains, wait_until};

fn deposit() -> Value {
    json!({ "zone": "western thanalan", "x": 27, "y": 17.2 })
}

async fn go(host: &Host, args: Value) -> Value {
    host.mcp().call("navigate_to", args).await.ok()
}

#[tokio::test]
async fn with_the_helpers_it_teleports_and_walks() {
    let host = Host::trusting_demo().await;
    let zone = json!({ "id": 140, "name": "Western Thanalan" });
    let arrival = json!({ "arrived": true, "zone": zone, "x": 27.0, "y": 17.2, "gilPaid": 340 });
    assert_eq!(go(&host, deposit()).await, arrival);
    assert_eq!(host.world().await["gil"], 99_660);
    assert_eq!(go(&host, deposit()).await["gilPaid"], 0);
}

#[tokio::test]
async fn it_reaches_an_object_the_flag_and_the_inn() {
    let host = Host::trusting_demo().await;
    assert_eq!(go(&host, json!({ "destination": "merchant" })).await["x"], 7.9);
    let flag = host.mcp().call("set_map_flag", json!({ "x": 8.5, "y": 12 })).await.ok();
    assert_eq!(flag["zone"]["id"], 129);
    assert_eq!(host.world().await["position"]["x"], 7.9, "the flag moves nobody");
    assert_eq!(go(&host, json!({ "destination": "flag" })).await["x"], 8.5);
    let inn = go(&host, json!({ "destination": "inn" })).await;
    assert_eq!(json!([inn["zone"]["name"], inn["gilPaid"]]), json!(["Mizzenmast Inn", 0]));
}

#[tokio::test]
async fn an_npc_or_an_object_is_reached_by_its_name() {
    let host = Host::trusting_demo().await;
    let npc = go(&host, json!({ "destination": "npc", "name": "Merchant" })).await;
    let object = go(&host, json!({ "destination": "Object", "name": "summoning bell" })).await;
    assert_eq!(json!([npc["x"], object["x"]]), json!([7.9, 8.7]));
}

#[tokio::test]
async fn with_no_bell_in_sight_it_takes_the_one_at_the_inn() {
    let host = Host::trusting_demo().await;
    host.play(json!({ "deed": "teleport", "zone": "Ul'dah" })).await;
    let bell = go(&host, json!({ "destination": "summoning_bell" })).await;
    assert_eq!(json!([bell["zone"]["name"], bell["x"]]), json!(["The Hourglass", 6.3]));
}

#[tokio::test]
async fn without_the_helpers_it_shows_the_way_and_waits_for_the_player() {
    let host = Host::trusting_demo().await;
    host.remove_helpers().await;
    let call = host.mcp().start_call("navigate_to", deposit());
    host.chat_line("Teleport to Horizon in Western Thanalan (340 gil).").await;
    assert_eq!(host.world().await["flag"]["position"], json!({ "x": 27.0, "y": 17.2 }));
    host.play(json!({ "deed": "teleport", "zone": "140" })).await;
    host.chat_line("Walk to (27.0, 17.2).").await;
    host.play(json!({ "deed": "walk_to_flag" })).await;
    assert_eq!(call.await.unwrap().ok()["gilPaid"], 0);

    let call = host.mcp().start_call("navigate_to", json!({ "destination": "summoning_bell" }));
    host.chat_line("Teleport to Limsa Lominsa Aetheryte Plaza").await;
    host.play(json!({ "deed": "teleport", "zone": "129" })).await;
    host.chat_line("Walk to Summoning Bell at (8.7, 11.6).").await;
    let world = host.play(json!({ "deed": "walk_to_flag" })).await;
    call.await.unwrap().ok();
    assert_eq!(world["chat"].as_array().unwrap().len(), 4, "each leg is asked for once");
}

#[tokio::test]
async fn a_zone_without_an_aetheryte_is_left_to_the_player() {
    let host = Host::trusting_demo().await;
    let call = host.mcp().start_call("navigate_to", json!({ "zone": "upper", "x": 11, "y": 12 }));
    host.chat_line("Travel to Limsa Lominsa Upper Decks.").await;
    host.play(json!({ "deed": "walk_to_flag" })).await;
    assert_eq!(call.await.unwrap().ok()["zone"]["id"], 128);
}

#[tokio::test]
async fn the_question_names_gil_only_when_the_trip_needs_a_teleport() {
    let host = Host::demo().await;
    for (args, capabilities) in [
        (json!({ "destination": "inn" }), json!(["move_character"])),
        (deposit(), json!(["move_character", "spend_gil"])),
    ] {
        let call = host.mcp().start_call("navigate_to", args);
        assert_eq!(host.answer("decline").await["capabilities"], capabilities);
        call.await.unwrap().error();
    }
    assert_eq!(host.world().await["gil"], 100_000);
}

#[tokio::test]
async fn a_trip_that_was_granted_no_gil_never_pays() {
    let host = Host::demo().await;
    host.play(json!({ "deed": "set_plugin", "plugin": "vnavmesh", "state": "missing" })).await;
    let call = host.mcp().start_call("navigate_to", json!({ "destination": "summoning_bell" }));
    host.answer("once").await;
    host.chat_line("Walk to Summoning Bell").await;
    host.play(json!({ "deed": "teleport", "zone": "140" })).await;
    assert_contains(call.await.unwrap().error(), "this call may not spend");
    assert_eq!(host.world().await["gil"], 99_660);
}

#[tokio::test]
async fn a_trip_pays_for_one_teleport_at_most() {
    let host = Host::trusting_demo().await;
    host.play(json!({ "deed": "set_plugin", "plugin": "vnavmesh", "state": "missing" })).await;
    let _call = host.mcp().start_call("navigate_to", deposit());
    host.chat_line("Walk to (").await;
    host.play(json!({ "deed": "teleport", "zone": "129" })).await;
    host.chat_line("Teleport to Horizon").await;
    assert_eq!(host.world().await["gil"], 100_000 - 340 - 213);
}

#[tokio::test]
async fn stop_navigation_ends_the_trip_and_stops_the_character() {
    let host = Host::trusting_demo().await;
    let call = host.mcp().start_call("navigate_to", json!({ "x": 50, "y": 50 }));
    wait_until("the walk", async || host.world().await["underWay"] == true).await;
    let second = host.mcp().call("navigate_to", json!({ "destination": "inn" })).await;
    assert_contains(second.error(), "Another navigate_to");

    assert_eq!(host.mcp().call("stop_navigation", json!({})).await.ok()["stopped"], true);
    assert_contains(call.await.unwrap().error(), "stop_navigation ended the trip");
    assert_eq!(host.world().await["underWay"], false);
    assert_eq!(host.mcp().call("stop_navigation", json!({})).await.ok()["stopped"], false);
}

#[tokio::test]
async fn a_cancelled_trip_leaves_the_character_standing() {
    let host = Host::trusting_demo().await;
    let call = host.mcp().start_call("navigate_to", json!({ "x": 50, "y": 50 }));
    wait_until("the walk", async || host.world().await["underWay"] == true).await;
    host.act(json!({ "action": "stop_all" })).await;
    call.await.unwrap().error();
    assert_eq!(host.world().await["underWay"], false);
}

#[tokio::test]
async fn a_trip_ends_when_its_character_leaves() {
    let host = Host::trusting_demo().await;
    host.remove_helpers().await;
    let call = host.mcp().start_call("navigate_to", json!({ "zone": "Ul'dah" }));
    host.chat_line("Teleport to Ul'dah").await;
    // The second character stands in Ul'dah, which must not count as arriving.
    host.play(json!({ "deed": "switch_character" })).await;
    assert_contains(call.await.unwrap().error(), "logged in");
}

#[tokio::test]
async fn a_jobs_trip_by_hand_outlasts_a_logout_and_pauses_for_another_character() {
    let host = Host::trusting_demo().await;
    host.remove_helpers().await;
    let steps = json!([{ "tool": "navigate_to", "args": { "zone": "Ul'dah" } }]);
    host.mcp().call("start_job", json!({ "name": "Trip", "steps": steps })).await.ok();
    let task_is = async |start: &str| {
        let task = async || host.state().await["activeCalls"][0]["task"].clone();
        wait_until(start, async || task().await.as_str().is_some_and(|it| it.starts_with(start)))
            .await;
    };
    task_is("Teleport to Ul'dah").await;
    host.play(json!({ "deed": "log_out" })).await;
    task_is("Log in again").await;
    host.play(json!({ "deed": "log_in" })).await;
    task_is("Teleport to Ul'dah").await;

    host.play(json!({ "deed": "switch_character" })).await;
    let job = async || host.state().await["jobs"][0].take();
    wait_until("the step's end", async || job().await["currentStep"]["state"] != "running").await;
    let job = job().await;
    assert_eq!(
        json!([job["state"], job["currentStep"]["state"]]),
        json!(["paused", "interrupted"])
    );
    let chat = host.world().await["chat"].to_string();
    assert_eq!(chat.matches("Teleport to Ul'dah").count(), 1, "{chat}");
}

#[tokio::test]
async fn another_character_who_stands_at_the_goal_has_not_arrived() {
    let host = Host::demo().await;
    let arrival = json!({ "zone": "Ul'dah" });
    let steps = json!([{ "tool": "wait_until_arrived", "args": arrival }]);
    host.mcp().call("start_job", json!({ "name": "Trip", "steps": steps })).await.ok();
    let call = host.mcp().start_call("wait_until_arrived", arrival);
    let tasks = async || host.state().await["activeCalls"].to_string().matches("Go to Ul").count();
    wait_until("both tasks", async || tasks().await == 2).await;

    host.play(json!({ "deed": "switch_character" })).await;
    assert_contains(call.await.unwrap().error(), "Another character logged in");
    let job = async || host.state().await["jobs"][0].take();
    wait_until("the step's end", async || job().await["currentStep"]["state"] != "running").await;
    let job = job().await;
    assert_eq!([&job["state"], &job["currentStep"]["state"]], ["paused", "interrupted"]);
}

#[tokio::test]
async fn a_place_that_cannot_be_reached_is_refused_with_the_cause() {
    let host = Host::trusting_demo().await;
    host.play(json!({ "deed": "spend", "gil": 99_900 })).await;
    for (args, cause) in [
        (json!({}), "names no one place"),
        (json!({ "x": 3 }), "x and y together"),
        (json!({ "destination": "inn", "zone": "140" }), "destination alone"),
        (json!({ "x": -1, "y": 900 }), "on no map"),
        (json!({ "zone": "Atlantis" }), "No zone is called"),
        (json!({ "zone": "Decks" }), "whole name"),
        (json!({ "destination": "flag" }), "set_map_flag"),
        (json!({ "destination": "Moogle" }), r#""Summoning Bell", "Merchant""#),
        (json!({ "destination": "workshop" }), "summoning_bell, inn, flag"),
        (json!({ "destination": "house", "name": "Mist" }), "summoning_bell, inn, flag"),
        (json!({ "destination": "npc" }), "Give its name"),
        (deposit(), "costs 340 gil, and the character has 100"),
    ] {
        assert_contains(host.mcp().call("navigate_to", args).await.error(), cause);
    }
}

/// Answers the link's next such request with "method not found".
async fn lack(game: &Peer, method: &str) {
    let error = json!({ "code": -32601, "message": "No." });
    let id = &game.next(method).await["id"];
    game.write(format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "error": error }))).await;
}

#[tokio::test]
async fn a_helper_that_gives_up_fails_the_trip_even_on_a_link_without_a_flag() {
    let host = Host::start().await;
    let game = host.game().await;
    game.always_answer("GetTravel", |_| json!({ "canWalk": true }));
    for method in ["Walk", "StopTravel"] {
        game.always_answer(method, |_| json!({}));
    }
    let call = host.mcp().start_call("navigate_to", json!({ "x": 20, "y": 20 }));
    host.answer("once").await;
    lack(&game, "GetFlag").await;
    lack(&game, "SetFlag").await;
    assert_contains(call.await.unwrap().error(), "stopped short");
}

#[tokio::test]
async fn a_trip_whose_end_the_link_could_not_see_is_refused() {
    let host = Host::start().await;
    let game = host.game().await;
    host.act(json!({ "action": "set_tool", "tool": "navigate_to", "mode": "allow" })).await;
    for (destination, method, cause) in
        [("inn", "GetNearby", "cannot see a bell or an inn"), ("flag", "GetFlag", "cannot read")]
    {
        let call = host.mcp().start_call("navigate_to", json!({ "destination": destination }));
        // Once to learn whether the trip costs gil, and once to make it.
        lack(&game, method).await;
        lack(&game, method).await;
        assert_contains(call.await.unwrap().error(), cause);
    }
}
