//! The own tools that work in the game, mostly against the practice game.

mod game_data;
mod market;
mod navigation;

use serde_json::json;

use crate::harness::Host;

/// The assistant pays for the listing in each conversation.
#[tokio::test]
async fn their_listing_is_short() {
    let names = "get_game_status get_position get_currencies get_inventory list_plugins \
                 navigate_to stop_navigation set_map_flag sell_item";
    let mut listing = Host::start().await.mcp().request("tools/list", json!({})).await;
    let tools = listing["tools"].as_array_mut().unwrap();
    let all = json!(tools).to_string().len();
    assert!(all < 18_000, "{all} bytes in all");
    tools.retain(|tool| names.split(' ').any(|name| tool["name"] == name));
    assert_eq!(tools.len(), 9);
    let bytes = json!(tools).to_string().len();
    assert!(bytes < 4500, "{bytes} bytes");
}
