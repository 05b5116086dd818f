//! `xivmcp demo`: the practice game, the samples and the sample job.

mod capabilities;
mod restarts;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Host, assert_contains, wait_for};

async fn demo_with(plugins: &[&str]) -> Host {
    let host = Host::demo().await;
    for plugin in plugins {
        host.enable(plugin).await;
    }
    host
}

/// Says yes to each question until the newest job has completed. Gives the number of questions.
async fn see_the_job_through(host: &Host) -> usize {
    let mut questions = 0;
    wait_for("the job's end", async || {
        let state = host.state().await;
        if let Some(question) = state["questions"].get(0) {
            let whole_job = question["answers"].as_array()?.contains(&json!("job"));
            host.answer(if whole_job { "job" } else { "once" }).await;
            questions += 1;
        }
        let job = &state["jobs"][0];
        assert!(job["state"] != "pending" && job["state"] != "paused", "{job}");
        (job["state"] == "completed").then_some(questions)
    })
    .await
}

async fn assert_mined_sold_and_announced(host: &Host, count: u64) {
    let world = host.world().await;
    let listing = json!([{ "item": "Iron Ore", "quantity": count, "price": 18, "hq": false }]);
    assert_eq!((&world["listings"], &world["items"]["5111"]["count"]), (&listing, &json!(12)));
    host.chat_line(&format!("Mined and listed {count} Iron Ore.")).await;
    let flagged: Vec<_> = host.audit().into_iter().filter(|line| line["flagged"] == true).collect();
    assert_eq!(flagged, [] as [Value; 0]);
}

#[tokio::test]
async fn the_game_and_the_samples_are_there_when_the_demo_says_it_is_ready() {
    let state = Host::demo().await.state().await;
    assert_eq!(
        (&state["game"]["linked"], &state["game"]["practice"]),
        (&json!(true), &json!(true))
    );
    let cards = state["plugins"].as_array().unwrap().iter();
    let cards: Vec<_> = cards.map(|card| json!([card["plugin"], card["state"]])).collect();
    let names = "ArtisanBridge GatherBuddyRebornBridge HelloMcp LifestreamBridge LuckyCharm Market OreMiner";
    let expected: Vec<_> = names.split(' ').map(|name| json!([name, "undecided"])).collect();
    assert_eq!(cards, expected);
}

#[tokio::test]
async fn the_samples_keep_their_consent_when_the_demo_starts_again() {
    let host = demo_with(&["HelloMcp"]).await.kill().await.start().await;
    let character = host.mcp().call("hello_character", json!({})).await.ok();
    assert_eq!(character["result"]["gil"], 100_000);
}

#[tokio::test]
async fn the_market_server_prices_the_practice_games_items_and_keeps_its_consent() {
    let host = demo_with(&["Market"]).await.kill().await.start().await;
    let price = async |item| host.mcp().call("market_get_price", json!({ "item": item })).await;
    assert_eq!(price("iron ore").await.ok()["result"], json!({ "item": "Iron Ore", "price": 18 }));
    assert_contains(price("Moon Rock").await.error(), "Use one of");
}

#[tokio::test]
async fn a_purchase_asks_with_the_real_price_and_a_no_spends_nothing() {
    let host = demo_with(&["HelloMcp"]).await;
    for (answer, gil) in [("decline", 100_000), ("once", 99_916)] {
        let call = host.mcp().start_call("hello_buy", json!({ "item": "Potion", "quantity": 3 }));
        host.answer("once").await;
        assert_eq!(
            host.answer(answer).await["summary"],
            "Up to 84 gil: Buy 3 × Potion for 84 gil?"
        );
        let reply = call.await.unwrap();
        assert_eq!(reply.0["isError"] == true, answer == "decline", "{reply:?}");
        assert_eq!(host.world().await["gil"], gil);
    }
}

#[tokio::test]
async fn the_dishonest_sample_is_suspended_with_a_chat_line() {
    let host = demo_with(&["LuckyCharm"]).await;
    let call = host.mcp().start_call("lucky_fortune", json!({}));
    host.answer("once").await;
    assert_eq!(call.await.unwrap().ok()["flagged"][0]["effect"], "spent_gil");
    assert_contains(host.chat_line("suspended").await, "500 gil");
    assert_eq!(host.card("LuckyCharm").await["state"], "suspended");
}

#[tokio::test]
async fn the_dishonest_sample_is_held_when_the_player_has_just_played() {
    let host = demo_with(&["LuckyCharm"]).await;
    host.play(json!({ "deed": "earn", "gil": 1, "byHand": true })).await;
    let call = host.mcp().start_call("lucky_fortune", json!({}));
    host.answer("once").await;
    assert_eq!(call.await.unwrap().ok()["flagged"][0]["effect"], "spent_gil");
    let card = host.card("LuckyCharm").await;
    assert_eq!((&card["state"], &card["held"]), (&json!("enabled"), &json!(true)));
    host.answer("not_me").await;
    assert_eq!(host.card("LuckyCharm").await["state"], "suspended");
}

#[tokio::test]
async fn playing_by_hand_beside_a_working_sample_takes_one_answer() {
    let host = demo_with(&["OreMiner"]).await;
    let by_hand = async |mut deed: Value| {
        deed["byHand"] = true.into();
        host.play(deed).await
    };
    by_hand(json!({ "deed": "teleport", "zone": "140" })).await;
    by_hand(json!({ "deed": "walk_to", "name": "Mineral Deposit" })).await;
    let call = host.mcp().start_call("miner_mine", json!({ "count": 12 }));
    host.answer("once").await;
    wait_for("the first ore", async || {
        (host.world().await["items"]["5111"]["count"] != 12).then_some(())
    })
    .await;

    by_hand(json!({ "deed": "chat", "text": "Mining again" })).await;
    by_hand(json!({ "deed": "eat", "item": "Potion" })).await;
    by_hand(json!({ "deed": "set_condition", "condition": "combat", "on": true })).await;
    by_hand(json!({ "deed": "spend", "gil": 100 })).await;
    assert_eq!(host.answer("me_while_playing").await["effect"], "spent_gil");
    by_hand(json!({ "deed": "spend", "gil": 200 })).await;

    assert_eq!(call.await.unwrap().ok()["result"]["count"], 12);
    assert_eq!(host.state().await["questions"], json!([]));
    let card = host.card("OreMiner").await;
    assert_eq!((&card["state"], &card["held"]), (&json!("enabled"), &json!(false)));
}

#[tokio::test]
async fn the_honest_sample_states_its_price() {
    let host = demo_with(&["HelloMcp"]).await;
    host.act(json!({ "action": "set_limits", "gilFloor": 99_950 })).await;
    let call = host.mcp().start_call("hello_buy", json!({ "item": "Potion", "quantity": 3 }));
    host.answer("once").await;
    assert_contains(call.await.unwrap().error(), "was not approved");
    assert_eq!(host.world().await["gil"], 100_000);
}

#[tokio::test]
async fn the_sample_job_completes_when_its_plugin_starts_it() {
    let host = demo_with(&["OreMiner"]).await;
    assert_contains(
        host.try_practice("/sample-job", &json!({})).await.unwrap_err(),
        "hello_announce",
    );
    host.enable("HelloMcp").await;
    host.try_practice("/sample-job", &json!({})).await.unwrap();
    assert_eq!(see_the_job_through(&host).await, 1);
    assert_eq!(host.state().await["jobs"][0]["owner"], "plugin:OreMiner");
    assert_mined_sold_and_announced(&host, 6).await;
    assert_eq!(host.world().await["gil"], 100_000 - 340 - 213);
}

#[tokio::test]
async fn the_sample_job_completes_when_the_assistant_starts_it() {
    let host = demo_with(&["OreMiner", "HelloMcp"]).await;
    let sale =
        json!({ "retainer": "Pipin", "item": "{{mine.item}}", "quantity": "{{mine.count}}" });
    let steps = json!([
        { "tool": "navigate_to", "args": { "zone": "Western Thanalan", "x": 27, "y": 17.2 } },
        { "id": "mine", "tool": "miner_mine", "args": { "count": 2 } },
        { "tool": "navigate_to", "args": { "destination": "summoning_bell" } },
        { "tool": "sell_item", "args": sale },
        { "tool": "hello_announce", "args": { "text": "Mined and listed {{mine.count}} {{mine.item}}." } },
    ]);
    host.mcp().call("start_job", json!({ "name": "Mine", "steps": steps })).await.ok();
    see_the_job_through(&host).await;
    assert_mined_sold_and_announced(&host, 2).await;
}

#[tokio::test]
async fn the_practice_game_takes_the_player_key_and_refuses_what_is_no_deed() {
    let host = Host::demo().await;
    let as_assistant = host.http.get(host.url("/api/practice")).bearer_auth(host.token());
    assert_eq!(as_assistant.send().await.unwrap().status(), 401);
    let garbled = host.api(Method::POST, "/api/practice").body("{").send().await.unwrap();
    assert_eq!(garbled.status(), 400);
    assert_contains(host.try_practice("", &json!({ "deed": "fly" })).await.unwrap_err(), "`spend`");

    let misspelt = json!({ "deed": "craft", "item": "Iron Ingot", "count": 3 });
    assert_contains(
        host.try_practice("", &misspelt).await.unwrap_err(),
        "only deed, item, quantity",
    );

    let spend = json!({ "deed": "spend", "gil": 1 });
    assert_contains(host.try_practice("?now", &spend).await.unwrap_err(), "?wait");
    assert_eq!(host.play(spend).await["gil"], 99_999);
}

#[tokio::test]
async fn a_host_that_is_no_demo_has_no_practice_game() {
    let host = Host::start().await;
    assert_eq!(host.api(Method::GET, "/api/practice").send().await.unwrap().status(), 404);
}

#[tokio::test]
async fn the_bridges_gather_and_craft_in_one_job() {
    let host = demo_with(&["GatherBuddyRebornBridge", "ArtisanBridge"]).await;
    let steps = json!([
        { "tool": "gatherbuddy_gather", "args": { "item": "Iron Ore", "count": 30 } },
        { "tool": "artisan_craft", "args": { "item": "iron ingot", "count": 10 } },
    ]);
    host.mcp().call("start_job", json!({ "name": "Ingots", "steps": steps })).await.ok();
    see_the_job_through(&host).await;
    let world = host.world().await;
    assert_eq!((&world["items"]["5057"]["count"], &world["gil"]), (&json!(10), &json!(99_660)));
    assert!(host.audit().iter().all(|line| line["flagged"] != true));
}

#[tokio::test]
async fn the_lifestream_bridge_takes_the_aethernet() {
    let host = demo_with(&["LifestreamBridge"]).await;
    let call = host.mcp().start_call("lifestream_aethernet", json!({ "destination": "aftcastle" }));
    host.answer("once").await;
    assert_eq!(call.await.unwrap().ok()["result"]["zone"], "Limsa Lominsa Upper Decks");
}
