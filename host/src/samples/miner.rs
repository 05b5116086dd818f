//! A plugin with a job: mine, sell what was mined, and tell everyone.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_plugin::{
    Call, Capability, Dependency, Error, Host, Job, Plugin, Step, Tool, ToolResult,
};

use super::{VERSION, hello, perform};
use crate::practice::content::{DEPOSIT, IRON_ORE, MINE, RETAINER};
use crate::practice::{Practice, PracticeAction};

const SWING: Duration = Duration::from_millis(300);

#[derive(Deserialize, JsonSchema)]
struct MineArgs {
    /// How much ore to mine.
    #[schemars(range(min = 1, max = 999))]
    count: u64,
}

pub fn plugin(game: &Practice) -> Plugin {
    let description = format!(
        "Mines Iron Ore, about two a second, and returns the item and the count.\n\n\
         Requires standing at the deposit: navigate_to {}, x {}, y {}.",
        MINE.name, DEPOSIT.x, DEPOSIT.y
    );
    let mined = game.clone();
    let handler = move |args, call| mine(mined.clone(), args, call);
    let announce = Dependency::from_plugin("hello_announce", hello::ID, "official", VERSION);
    let plugin = Plugin::new("OreMiner", VERSION)
        .title("Ore Miner")
        .tool(Tool::acting("miner_mine", &description, &[Capability::GameUi], handler))
        .uses(Dependency::built_in("navigate_to"))
        .uses(Dependency::built_in("sell_item"))
        .uses(announce.title(hello::TITLE));

    // In the real game, this would be a button in the plugin's own window.
    let host = plugin.host();
    game.set_sample_job(move || {
        let host = host.clone();
        async move { start_job(&host).await.map(drop).map_err(|error| Refusal::new(error.to_string())) }
    });
    plugin
}

async fn mine(game: Practice, MineArgs { count }: MineArgs, call: Call) -> ToolResult<Value> {
    for mined in 1..=count {
        // Between two swings is where stopping is safe.
        call.sleep(SWING).await?;
        perform(&game, PracticeAction::Mine).await?;
        call.progress(format!("Mined {mined} of {count}"));
    }
    Ok(json!({ "item": IRON_ORE.name, "count": count }))
}

async fn start_job(host: &Host) -> Result<Job, Error> {
    let deposit = json!({ "zone": MINE.name, "x": DEPOSIT.x, "y": DEPOSIT.y });
    let sale =
        json!({ "retainer": RETAINER, "item": "{{mine.item}}", "quantity": "{{mine.count}}" });
    let news = json!({ "text": "Mined and listed {{mine.count}} {{mine.item}}." });
    let steps = [
        Step::new("navigate_to", deposit).note("Go to the deposit"),
        Step::new("miner_mine", json!({ "count": 5 })).id("mine").note("Mine ore"),
        Step::new("navigate_to", json!({ "destination": "summoning_bell" })).note("Go to a bell"),
        Step::new("sell_item", sale).note("Sell what was mined"),
        Step::new("hello_announce", news).note("Announce the count"),
    ];
    host.start_job("Mine and sell ore", &steps).await
}
