//! The items and currencies, and the recipes with their jobs.

use serde::Serialize;
use xivmcp_messages::text::quoted;
use xivmcp_messages::{Refusal, refusal};

/// An item or a currency.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Item {
    #[serde(skip)]
    pub id: &'static str,
    #[serde(rename = "item")]
    pub name: &'static str,
    /// What a merchant asks for it, and the going price on the market.
    pub price: u64,
    #[serde(skip)]
    pub consumable: bool,
    #[serde(skip)]
    pub precious: bool,
    /// The most that a character can hold.
    #[serde(skip)]
    pub cap: u64,
}

const fn item(id: &'static str, name: &'static str, price: u64) -> Item {
    Item { id, name, price, consumable: false, precious: false, cap: 9_999 }
}

pub const IRON_ORE: Item = item("5111", "Iron Ore", 18);
pub const POTION: Item = Item { consumable: true, ..item("4551", "Potion", 28) };
pub const ETHER: Item = Item { consumable: true, ..item("4555", "Ether", 105) };
const BOILED_EGG: Item = Item { consumable: true, ..item("4650", "Boiled Egg", 5) };
const DARK_MATTER: Item = item("33916", "Grade 8 Dark Matter", 280);
pub const RELIC: Item = Item { precious: true, ..item("1675", "Curtana", 50_000) };
pub const WARES: &[Item] = &[POTION, ETHER, DARK_MATTER, IRON_ORE, BOILED_EGG];
pub const IRON_INGOT: Item = item("5057", "Iron Ingot", 68);
/// A crystal, which takes no slot in the bags.
pub const FIRE_SHARD: Item = item("2", "Fire Shard", 4);
pub const ITEMS: &[Item] =
    &[POTION, ETHER, DARK_MATTER, IRON_ORE, BOILED_EGG, RELIC, IRON_INGOT, FIRE_SHARD];

/// How to craft one of an item.
#[derive(Debug)]
pub struct Recipe {
    pub id: u32,
    pub makes: &'static Item,
    pub job: Job,
    pub level: u16,
    pub ingredients: &'static [(&'static Item, u64)],
}

pub const RECIPES: &[Recipe] = &[Recipe {
    id: 43,
    makes: &IRON_INGOT,
    job: BLACKSMITH,
    level: 16,
    ingredients: &[(&IRON_ORE, 3), (&FIRE_SHARD, 1)],
}];

/// A job, and the level that both characters have in it.
#[derive(Debug, Clone, Copy)]
pub struct Job {
    pub name: &'static str,
    pub abbreviation: &'static str,
    pub level: u16,
    pub exp_needed: u64,
}

pub const PALADIN: Job =
    Job { name: "paladin", abbreviation: "PLD", level: 50, exp_needed: 421_000 };
pub const BLACKSMITH: Job =
    Job { name: "blacksmith", abbreviation: "BSM", level: 22, exp_needed: 30_600 };
pub const MINER: Job = Job { name: "miner", abbreviation: "MIN", level: 20, exp_needed: 24_300 };

pub const POETICS: Item = Item { cap: 2_000, ..item("28", "Allagan Tomestone of Poetics", 0) };
pub const MGP: Item = Item { cap: 9_999_999, ..item("29", "MGP", 0) };
pub const CURRENCIES: &[Item] = &[POETICS, MGP];

/// The item with that name or id.
pub fn find_item(among: &'static [Item], name: &str) -> Result<&'static Item, Refusal> {
    let name = name.trim();
    let found = among.iter().find(|item| item.id == name || item.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        let known: Vec<_> = among.iter().map(|item| item.name).collect();
        refusal!(
            "The practice game has no {} for that. Use one of: {}.",
            quoted(name),
            known.join(", ")
        )
    })
}
