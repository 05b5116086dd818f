use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_plugin::{Call, Error, Plugin, Tool, ToolResult};

#[derive(Deserialize, JsonSchema)]
struct Roll {
    /// The highest number that can come up.
    #[schemars(range(min = 2))]
    sides: u32,
}

async fn roll(Roll { sides }: Roll, _call: Call) -> ToolResult<Value> {
    Ok(json!({ "rolled": getrandom::u32()? % sides + 1 }))
}

pub fn plugin() -> Plugin {
    let description = "Rolls a die, to settle who gets the loot. Says nothing in chat.";
    Plugin::new("Dice", "1.0.0").tool(Tool::read_only("dice_roll", description, roll))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    Err(plugin().run().await)
}
