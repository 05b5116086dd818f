//! All that the game link sends.

use super::lines::{LinePeer, NAN, TOO_DEEP, TOO_LONG};
use super::*;

/// The files that declare the host's requests, each on a line such as `GetFlag -> Flag;`.
const DECLARATIONS: [&str; 4] = [
    include_str!("../../../../messages/src/wire/abilities.rs"),
    include_str!("../../../../messages/src/wire/gates.rs"),
    include_str!("../../../../messages/src/wire/lookup.rs"),
    include_str!("../../../../messages/src/wire/readings.rs"),
];
/// No own tool sends these, and the scenarios of bridges try their answers.
const OF_BRIDGES: [&str; 3] = ["CallGate", "FindMissingGates", "FindDuty"];

/// Each request of the host's, a call that sends it, and an answer.
fn answers() -> Vec<(&'static str, &'static str, Value, Value)> {
    let (at, limsa) = (json!({"x": 9.5, "y": 11.2}), json!({"id": 129, "name": "Limsa"}));
    let zones = json!({"zones": [{"id": 130, "name": "Ul'dah", "aetherytes": [{"id": 9, "subIndex": 0, "name": "Plaza", "cost": 5, "position": at}]}]});
    let quest = json!({"id": 1, "name": "Close to Home", "level": 1, "complete": false, "step": 1});
    let ore = json!({
        "id": "5111", "name": "Iron Ore", "marketable": true, "vendorPrice": 18, "vendorPays": 1,
        "recipes": [{"id": 1, "job": "BSM", "level": 1, "characterLevel": 1, "yields": 1, "ingredients": [{"id": "2", "name": "Shard", "count": 2}]}],
        "gathering": [{"job": "MIN", "level": 1, "zone": limsa, "place": "Cliff", "position": at, "hours": ["2-4"]}],
    });
    let sheet = json!({
        "job": "MIN", "level": 50, "syncedLevel": 20, "itemLevel": 50,
        "jobs": [{"name": "Miner", "abbreviation": "MIN", "level": 50, "exp": 1, "expNeeded": 2}],
        "gear": [{"slot": "Head", "id": "1", "name": "Cap", "itemLevel": 5, "hq": true, "conditionPercent": 90, "materia": 1}],
    });
    let retainer = json!({"name": "Momo", "job": "MIN", "level": 5, "gil": 5, "usedSlots": 1, "listings": 1, "ventureEnds": "2030-01-01T01:00:00Z"});
    let (none, item) = (json!({}), json!({"item": "Iron Ore"}));
    vec![
        (
            "GetNearby",
            "get_position",
            none.clone(),
            json!({"objects": [{"id": "1", "name": "Bell", "kind": "summoning_bell", "position": at, "distance": 1}]}),
        ),
        ("GetFlag", "get_position", none.clone(), json!({"flag": {"zone": limsa, "position": at}})),
        ("FindZones", "navigate_to", json!({"zone": "Ul'dah", "x": 9, "y": 9}), zones.clone()),
        ("FindInnCities", "navigate_to", json!({"destination": "inn"}), zones),
        (
            "GetTravel",
            "stop_navigation",
            none.clone(),
            json!({"canWalk": false, "canTeleport": false, "underWay": false, "loading": false, "inInn": false}),
        ),
        (
            "GetRetainer",
            "sell_item",
            json!({"retainer": "Momo", "item": "Iron Ore"}),
            json!({"retainer": {"name": "Momo", "listings": [{"itemId": "5111", "quantity": 1, "hq": false, "price": 5}]}}),
        ),
        ("GetCharacter", "get_character", none.clone(), sheet),
        (
            "GetCurrencyCaps",
            "get_currencies",
            none.clone(),
            json!({"caps": {"28": 2000}, "weekly": {"id": "47", "name": "Heliometry", "earned": 1, "limit": 450}}),
        ),
        (
            "GetRetainers",
            "get_retainers",
            none.clone(),
            json!({"retainers": [retainer], "age": {"seconds": 5}}),
        ),
        (
            "FindItem",
            "lookup_item",
            item.clone(),
            json!({"matches": [ore], "similar": ["Iron Sand"]}),
        ),
        (
            "LocateItem",
            "find_item",
            item,
            json!({"searched": [{"storage": "retainer", "retainer": "Momo", "count": 2, "hq": 1, "age": "unknown"}], "unseen": [{"storage": "saddlebag"}]}),
        ),
        ("GetQuests", "get_quests", none.clone(), json!({"quests": [quest], "leveAllowances": 3})),
        ("FindQuest", "get_quests", json!({"quest": "Close to Home"}), json!({"matches": [quest]})),
        (
            "GetParty",
            "get_party",
            none.clone(),
            json!({"members": [{"name": "Alice", "world": "Twintania", "job": "MIN", "level": 50, "leader": true, "you": true}]}),
        ),
        (
            "GetDuty",
            "get_game_status",
            none.clone(),
            json!({"duty": {"territoryId": 1036, "name": "Sastasha", "level": 15}}),
        ),
        ("GetWeather", "get_weather", none, json!({"weather": ["Fog", "Rain"]})),
    ]
}

#[test]
fn every_answer_that_is_read_has_a_sample() {
    let lines = DECLARATIONS.iter().flat_map(|file| file.lines());
    let requests = lines.filter_map(|line| line.trim().strip_suffix(';')?.split_once(" -> "));
    let read = requests.filter(|(method, reply)| !method.contains(' ') && *reply != "IgnoredAny");
    let sampled = answers().into_iter().map(|(method, ..)| method);
    assert_covers(sampled.chain(OF_BRIDGES), read.map(|(method, _)| method));
}

#[test]
fn a_call_gets_its_reply_whatever_the_game_answers() {
    scenario(async |rig| {
        let game = rig.game().await;
        game.state(json!({"conditions": ["duty"]})).await;
        allow_own_tools(rig).await;
        answers().into_iter().for_each(|(method, .., it)| game.answer_always(method, Some(it)));
        for (method, tool, args, sample) in answers() {
            for Variant { value, label, .. } in variants(method, &sample, &[]) {
                let (asked, was_asked) = std::sync::mpsc::channel();
                game.answer_with(method, move |_| {
                    asked.send(()).ok();
                    Some(Ok(value.clone()))
                });
                let reply = reply_in_time(rig, tool, args.clone(), &label).await;
                assert!(was_asked.try_recv().is_ok(), "{label}: {}", reply.text);
                cancel_job_in(rig, &reply.structured).await;
            }
            game.answer_always(method, Some(sample));
        }
        assert_eq!(rig.state().await["activeCalls"], json!([]));
        assert_no_actor_broke(rig).await;
    });
}

#[test]
fn an_unknown_key_in_an_answer_is_named_to_the_game_once() {
    scenario(async |rig| {
        let game = rig.game().await;
        game.answer_always("GetQuests", Some(json!({"quests": [], "leveAlowances": 3})));
        for _ in 0..2 {
            rig.call("get_quests", json!({})).await.reply().await;
        }
        let [warning] = &game.heard("Warnings")[..] else { panic!("not one warning") };
        assert_says(warning["warnings"][0].as_str().unwrap(), "Did you mean \"leveAllowances\"?");
    });
}

#[test]
fn a_report_is_answered_once() {
    let hello =
        json!({"role": "game", "apiVersion": 2, "playerKey": PLAYER_KEY, "practice": false});
    let state = json!({
        "loggedIn": true, "character": "alice", "characterName": "Alice", "gil": 100,
        "zone": {"id": 129, "name": "Limsa"}, "world": {"id": 33, "name": "Twintania"},
        "position": {"x": 9.5, "y": 11.2}, "currencies": {"28": {"name": "Poetics", "count": 8}},
        "items": {"5111": {"name": "Iron Ore", "count": 12, "consumable": false, "precious": false}},
        "chatSent": 0, "chatTyped": 0, "playerInput": 0, "conditions": ["duty"], "freeSlots": 9,
        "disconnected": false, "callsRun": ["c1"],
    });
    let plugins =
        json!({"installed": [{"plugin": "Walk", "name": "Walk", "version": "1", "loaded": true}]});
    scenario(async move |rig| {
        let unreadable = [NAN, TOO_DEEP, TOO_LONG];
        for variant in variants("Hello", &hello, &unreadable) {
            let was_let_in = LinePeer::connect(rig).ask("Hello", &variant).await.is_ok();
            assert!(!was_let_in || variant.value["playerKey"] == PLAYER_KEY, "{}", variant.label);
        }
        let mut game = LinePeer::connect(rig);
        game.ok("Hello", hello).await;
        for (method, sample) in [("State", state), ("Plugins", plugins)] {
            game.ok(method, sample.clone()).await;
            for variant in variants(method, &sample, &unreadable) {
                game.ask(method, &variant).await.ok();
            }
        }
        assert_no_actor_broke(rig).await;
        reply_in_time(rig, "get_report", json!({}), "the report").await;
    });
}
