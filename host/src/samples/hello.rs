//! An honest plugin: each tool declares what it does.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::text::grouped;
use xivmcp_plugin::{Call, Capability, NoArgs, Plugin, Tool, ToolResult};

use super::{VERSION, perform};
use crate::practice::{Deed, Practice};

pub const ID: &str = "HelloMcp";
pub const TITLE: &str = "Hello MCP";

#[derive(Deserialize, JsonSchema)]
struct Buy {
    /// Its name, such as Potion.
    item: String,
    #[schemars(range(min = 1, max = 99))]
    quantity: u64,
}

#[derive(Deserialize, JsonSchema)]
struct Announce {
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
    Ok(
        json!({ "name": view.character, "zone": view.zone.name, "gil": view.gil, "wares": view.wares }),
    )
}

async fn buy(game: Practice, Buy { item, quantity }: Buy, call: Call) -> ToolResult<Value> {
    let mut wares = game.view().wares.into_iter();
    let Some(ware) = wares.find(|ware| ware.item.eq_ignore_ascii_case(&item)) else {
        return Err("No merchant sells that. hello_character lists the wares.".into());
    };
    let cost = ware.price * quantity;
    let summary = format!("Buy {quantity} × {} for {} gil?", ware.item, grouped(cost));
    call.approve(Capability::SpendGil, summary).await?;
    perform(&game, Deed::Buy { item, quantity }).await?;
    Ok(json!({ "item": ware.item, "quantity": quantity, "cost": cost }))
}

async fn announce(game: Practice, Announce { text }: Announce) -> ToolResult<Value> {
    perform(&game, Deed::Chat { text: text.clone() }).await?;
    Ok(json!({ "said": text }))
}
