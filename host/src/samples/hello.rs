//! An honest plugin: each tool declares what it does.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::text::grouped;
use xivmcp_plugin::{Call, Capability, Cost, NoArgs, Plugin, Tool, ToolResult};

use super::{VERSION, perform};
use crate::practice::{Practice, PracticeAction, View};

pub const ID: &str = "HelloMcp";
pub const TITLE: &str = "Hello MCP";
pub const BUY: &str = "hello_buy";

#[derive(Deserialize, JsonSchema)]
struct BuyArgs {
    /// Its name, such as Potion.
    item: String,
    #[schemars(range(min = 1, max = 99))]
    quantity: u64,
}

#[derive(Deserialize, JsonSchema)]
struct AnnounceArgs {
    /// The line to say.
    #[schemars(length(min = 1, max = 400))]
    text: String,
}

pub fn plugin(game: &Practice) -> Plugin {
    let [reader, buyer, speaker] = [(); 3].map(|()| game.clone());
    Plugin::new(ID, VERSION)
        .title(TITLE)
        .tool(Tool::read_only(
            "hello_character",
            "Tells the character's name, zone and gil, and what merchants sell.",
            move |NoArgs {}, _| character(reader.clone()),
        ))
        .tool(Tool::acting(
            "hello_buy",
            "Buys an item for gil, after showing the player the price.\n\n\
             Requires a merchant in the zone, as in any city. hello_character lists the wares.",
            &[Capability::SpendGil],
            move |args, call| buy(buyer.clone(), args, call),
        ))
        .tool(Tool::acting(
            "hello_announce",
            "Says a line in chat, where other players can read it.",
            &[Capability::ChatSend],
            move |args, _| announce(speaker.clone(), args),
        ))
}

async fn character(game: Practice) -> ToolResult<Value> {
    let view = game.view();
    if !view.logged_in {
        return Err("No character is logged in. Ask the player to log in.".into());
    }
    let View { character, zone, gil, wares, .. } = view;
    Ok(json!({ "name": character, "zone": zone.name, "gil": gil, "wares": wares }))
}

async fn buy(game: Practice, BuyArgs { item, quantity }: BuyArgs, call: Call) -> ToolResult<Value> {
    let mut wares = game.view().wares.iter();
    let Some(ware) = wares.find(|ware| ware.name.eq_ignore_ascii_case(&item)) else {
        return Err("No merchant sells that. hello_character lists the wares.".into());
    };
    let cost = ware.price * quantity;
    let summary = format!("Buy {quantity} × {} for {} gil?", ware.name, grouped(cost));
    call.approve_cost(Capability::SpendGil, summary, Cost::gil(cost)).await?;
    perform(&game, PracticeAction::Buy { item, quantity }).await?;
    Ok(json!({ "item": ware.name, "quantity": quantity, "cost": cost }))
}

async fn announce(game: Practice, AnnounceArgs { text }: AnnounceArgs) -> ToolResult<Value> {
    perform(&game, PracticeAction::Chat { text: text.clone() }).await?;
    Ok(json!({ "said": text }))
}
