use serde_json::{Value, json};

use crate::harness::{Host, assert_contains};

async fn at_a_bell() -> Host {
    let host = Host::trusting_demo().await;
    host.play(json!({ "deed": "walk_to", "name": "Summoning Bell" })).await;
    host
}

fn list(item: &str, quantity: u64) -> Value {
    json!({ "deed": "list_item", "item": item, "quantity": quantity, "price": 25 })
}

#[tokio::test]
async fn away_from_a_bell_selling_fails_and_names_navigate_to() {
    let host = Host::trusting_demo().await;
    let reply =
        host.mcp().call("sell_item", json!({ "retainer": "Pipin", "item": "Iron Ore" })).await;
    assert_contains(reply.error(), "navigate_to");
}

#[tokio::test]
async fn a_link_that_can_list_does_so_and_the_result_is_what_was_seen() {
    let host = at_a_bell().await;
    let order = json!({ "retainer": "Pipin", "item": "iron", "quantity": 5, "price": 30 });
    let sold = json!({
        "retainer": "Pipin", "item": "Iron Ore", "quantity": 5, "price": 30, "hq": false,
        "listedBy": "link",
    });
    assert_eq!(host.mcp().call("sell_item", order).await.ok(), sold);
    let rest =
        host.mcp().call("sell_item", json!({ "retainer": "pipin", "item": "5111" })).await.ok();
    assert_eq!(json!([rest["quantity"], rest["price"]]), json!([7, 18]));
    assert_eq!(host.world().await["items"]["5111"], Value::Null);
}

#[tokio::test]
async fn what_cannot_be_sold_is_refused_with_the_cause() {
    let host = at_a_bell().await;
    for (order, cause) in [
        (json!({ "retainer": "Pipin", "item": "Gold Ore" }), "get_inventory"),
        (json!({ "retainer": "Pipin", "item": "o" }), "whole name"),
        (json!({ "retainer": "Pipin", "item": "Potion", "quantity": 6 }), "has 5 Potion"),
        (json!({ "retainer": "Nobody", "item": "Potion" }), "no retainer"),
    ] {
        assert_contains(host.mcp().call("sell_item", order).await.error(), cause);
    }
    assert_eq!(host.world().await["listings"], json!([]));
}

#[tokio::test]
async fn otherwise_the_player_is_told_what_to_list_and_the_call_waits_for_that_listing() {
    let host = at_a_bell().await;
    host.remove_helpers().await;
    host.play(list("Iron Ore", 4)).await;
    let order = json!({ "retainer": "Pipin", "item": "Iron Ore", "quantity": 4, "price": 30 });
    let call = host.mcp().start_call("sell_item", order);
    host.chat_line("Summon Pipin and put 4 Iron Ore up for sale at 30 gil each.").await;
    host.play(list("Potion", 4)).await;
    host.play(json!({ "deed": "discard", "item": "Iron Ore", "quantity": 4 })).await;
    host.play(json!({ "deed": "list_item", "item": "Iron Ore", "quantity": 4, "price": 29 })).await;
    let sold = call.await.unwrap().ok();
    assert_eq!(
        json!([sold["listedBy"], sold["quantity"], sold["price"]]),
        json!(["player", 4, 29])
    );
    let differs = "4 Iron Ore at 29 gil each, in place of 4 Iron Ore at 30 gil each";
    assert_contains(sold["differs"].as_str().unwrap(), differs);
    host.chat_line(differs).await;
}

#[tokio::test]
async fn a_player_who_lists_too_few_is_told_how_many_are_missing() {
    let host = at_a_bell().await;
    host.remove_helpers().await;
    let order = json!({ "retainer": "Pipin", "item": "Iron Ore", "quantity": 5, "price": 25 });
    let call = host.mcp().start_call("sell_item", order);
    host.chat_line("Summon Pipin").await;
    host.play(list("Iron Ore", 2)).await;
    host.chat_line("Only 2 Iron Ore are listed. List 3 more.").await;
    host.play(list("Iron Ore", 3)).await;
    let sold = call.await.unwrap().ok();
    assert_eq!(json!([sold["quantity"], sold["differs"]]), json!([5, null]));
}

#[tokio::test]
async fn a_sale_that_waits_for_the_player_can_be_cancelled() {
    let host = at_a_bell().await;
    host.remove_helpers().await;
    let call = host.mcp().start_call("sell_item", json!({ "retainer": "Pipin", "item": "Potion" }));
    host.chat_line("put 5 Potion up for sale at the going price").await;
    host.act(json!({ "action": "stop_all" })).await;
    assert_contains(call.await.unwrap().error(), "Stop everything");
}

#[tokio::test]
async fn a_sale_by_hand_never_waits_for_a_retainer_or_a_quality_that_is_not_there() {
    let host = at_a_bell().await;
    host.remove_helpers().await;
    let order = json!({ "retainer": "Pippin", "item": "Iron Ore" });
    assert_contains(host.mcp().call("sell_item", order).await.error(), r#"Use one of: "Pipin""#);

    let order = json!({ "retainer": "Pipin", "item": "Iron Ore", "quantity": 5, "hq": true });
    let call = host.mcp().start_call("sell_item", order);
    host.chat_line("Summon Pipin").await;
    host.play(list("Iron Ore", 5)).await;
    let differs = "5 Iron Ore at 25 gil each, in place of 5 Iron Ore (HQ)";
    assert_contains(&call.await.unwrap().ok()["differs"], differs);
}
