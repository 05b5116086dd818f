//! The tools about one item: where it is held, and how it is got.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::game::Holdings;
use xivmcp_messages::text::count;
use xivmcp_messages::tool::UsableIn;
use xivmcp_messages::wire::game::SyncAtOnce;
use xivmcp_messages::wire::lookup::{self, GatheringPlace, Ingredient, ItemFacts, Recipe};
use xivmcp_messages::wire::readings::{ItemLocations, LocateItem, Stock};

use super::reply::{as_of, read};
use super::{read_only_spec, rounded};
use crate::game_link::GameLink;
use crate::own_tools::game_access::{query, read_game};
use crate::own_tools::{OwnCall, OwnTool, ToolSpec};

/// A shard is gathered in several times as many.
const PLACES_SHOWN: usize = 20;

async fn item_named(link: &GameLink, search: &str) -> Result<ItemFacts, Refusal> {
    read(link, &lookup::FindItem { search: search.into() }, "the game's items").await?.one(search)
}

#[derive(Deserialize, JsonSchema)]
pub struct FindItem {
    /// Name or id.
    item: String,
}

impl OwnTool for FindItem {
    const SPEC: ToolSpec = read_only_spec(
        "find_item",
        UsableIn::AnyJob,
        "Where the character keeps an item: bags, armoury, saddlebag and retainers.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        read_game(link).await?;
        let ItemFacts { id, name, .. } = item_named(link, &self.item).await?;
        let ItemLocations { searched, unseen } =
            read(link, &LocateItem { item_id: id.clone() }, "where items are kept").await?;
        let total = searched.iter().map(|stock| stock.count).fold(0, u64::saturating_add);
        let (places, none_in): (Vec<_>, Vec<_>) = searched.iter().partition(|it| it.count > 0);
        let mut result = json!({
            "id": id, "name": name, "total": total,
            "places": places.into_iter().map(stock_row).collect::<Value>(),
            "noneIn": none_in.into_iter().map(stock_row).collect::<Value>(),
        });
        if !unseen.is_empty() {
            result["unseen"] = json!(unseen);
            result["leftOut"] = json!("What is unseen is not counted until the player opens it.");
        }
        Ok(result)
    }
}

fn stock_row(stock: &Stock) -> Value {
    let mut row = json!(stock.name);
    if stock.count > 0 {
        row["count"] = json!(stock.count);
        row["hq"] = json!(stock.hq);
    }
    row["asOf"] = json!(as_of(stock.age));
    row
}

#[derive(Deserialize, JsonSchema)]
pub struct LookupItem {
    /// Name or id.
    item: String,
    /// How many to craft. Default 1.
    #[schemars(range(min = 1, max = 9999))]
    quantity: Option<u64>,
}

impl OwnTool for LookupItem {
    const SPEC: ToolSpec = read_only_spec(
        "lookup_item",
        UsableIn::AnyJob,
        "An item's recipes, gathering places and vendor price. Each ingredient says how many are \
         needed for quantity, held (carried, not with retainers) and lacking.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let item = item_named(link, &self.item).await?;
        // The game's data needs no character. Without one, what is held is unknown.
        query(link, &SyncAtOnce).await?;
        let game = link.current().clone();
        let carried = game.items.as_ref().filter(|_| game.logged_in != Some(false));
        let quantity = self.quantity.unwrap_or(1);
        let recipes = item.recipes.iter().map(|recipe| recipe_row(recipe, quantity, carried));
        let mut result = json!({
            "id": item.id, "name": item.name, "held": held(carried, &item.id),
            "marketable": item.marketable,
            "vendorPrice": item.vendor_price, "vendorPays": item.vendor_pays,
            "quantity": quantity, "recipes": recipes.collect::<Value>(),
            "gathering": item.gathering.iter().take(PLACES_SHOWN).map(place_row).collect::<Value>(),
        });
        if let more @ 1.. = item.gathering.len().saturating_sub(PLACES_SHOWN) {
            let more = count(more, "more gathering place");
            result["leftOut"] = json!(format!("{more}, none of a lower level."));
        }
        Ok(result)
    }
}

fn held(carried: Option<&Holdings>, id: &str) -> Option<u64> {
    carried.map(|items| items.get(id).map_or(0, |holding| holding.count))
}

fn recipe_row(recipe: &Recipe, quantity: u64, carried: Option<&Holdings>) -> Value {
    let crafts = quantity.div_ceil(recipe.yields.max(1));
    let ingredient_row = |Ingredient { id, name, count }: &Ingredient| {
        let (needed, held) = (count.saturating_mul(crafts), held(carried, id));
        let lacking = held.map(|held| needed.saturating_sub(held));
        json!({ "id": id, "name": name, "needed": needed, "held": held, "lacking": lacking })
    };
    let mut row = json!(recipe);
    row["ingredients"] = recipe.ingredients.iter().map(ingredient_row).collect();
    row["crafts"] = json!(crafts);
    row
}

/// With `x` and `y` beside the zone, as `navigate_to` takes them.
fn place_row(place: &GatheringPlace) -> Value {
    let GatheringPlace { job, level, zone, place, position, hours } = place;
    let mut row = json!({ "job": job, "level": level, "zone": zone, "place": place });
    if let Some(position) = position {
        row["x"] = json!(rounded(position.x));
        row["y"] = json!(rounded(position.y));
    }
    if !hours.is_empty() {
        row["eorzeaHours"] = json!(hours);
    }
    row
}
