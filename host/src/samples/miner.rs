//! A plugin with a job: mine until there is enough, sell the surplus, and say how that went.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_plugin::{
    Call, Capability, Dependency, Error, Host, Job, OnError, Plugin, Repeat, Step, Tool, ToolResult,
};

use super::{VERSION, hello, perform};
use crate::practice::content::{DEPOSIT, IRON_ORE, MINE, RETAINER};
use crate::practice::{Practice, PracticeAction};

pub const ID: &str = "OreMiner";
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
    let plugin = Plugin::new(ID, VERSION)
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
    let surplus = "{{count('Iron Ore') - 12}}";
    let sale = json!({ "retainer": RETAINER, "item": IRON_ORE.name, "quantity": surplus });
    let announce = |text: &str| Step::new("hello_announce", json!({ "text": text }));
    let swing = Step::new("miner_mine", json!({ "count": 2 })).note("Mine ore");
    let sell = Step::new("sell_item", sale).id("sell").note("Sell all but twelve");
    let steps = [
        Step::new("navigate_to", deposit).note("Go to the deposit"),
        swing.repeat(Repeat::while_true("count('Iron Ore') < 18").max(9)),
        Step::new("navigate_to", json!({ "destination": "summoning_bell" })).note("Go to a bell"),
        sell.on_error(OnError::Continue),
        Step::group([announce("Mined and listed {{sell.quantity}} {{sell.item}}.")])
            .only_if("not failed('sell')")
            .otherwise([announce("Mined ore, and could not list it.")]),
    ];
    host.start_job("Mine and sell ore", &steps).await
}
