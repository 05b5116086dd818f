//! What never changes in the practice game: its zones, their landmarks, and its items.

use serde::Serialize;
use xivmcp_messages::game::{Place, Position};
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::abilities::{Aetheryte, Zone};
use xivmcp_messages::{Refusal, refusal};

/// A zone of the practice game, with everything in it.
#[derive(Debug, PartialEq)]
pub struct Area {
    pub id: u32,
    pub name: &'static str,
    pub inn_room: bool,
    /// Where a character who comes on foot arrives.
    pub entrance: Position,
    pub landmarks: &'static [Landmark],
}

/// An object or a person that stands at a fixed position.
#[derive(Debug, PartialEq)]
pub struct Landmark {
    pub name: &'static str,
    pub at: Position,
    pub kind: LandmarkKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LandmarkKind {
    Aetheryte { id: u32, cost: u64 },
    Bell,
    Innkeeper { room: &'static Area },
    Merchant,
    Deposit,
}

const fn landmark(name: &'static str, x: f64, y: f64, kind: LandmarkKind) -> Landmark {
    Landmark { name, at: Position { x, y }, kind }
}

const fn area(id: u32, name: &'static str, x: f64, y: f64, landmarks: &'static [Landmark]) -> Area {
    Area { id, name, inn_room: false, entrance: Position { x, y }, landmarks }
}

const fn inn_room(id: u32, name: &'static str) -> Area {
    const LANDMARKS: &[Landmark] = &[landmark("Summoning Bell", 6.3, 6.0, LandmarkKind::Bell)];
    Area { inn_room: true, ..area(id, name, 6.1, 6.2, LANDMARKS) }
}

pub const LIMSA: Area = area(
    129,
    "Limsa Lominsa Lower Decks",
    9.5,
    11.2,
    &[
        landmark(
            "Limsa Lominsa Aetheryte Plaza",
            9.6,
            11.3,
            LandmarkKind::Aetheryte { id: 8, cost: 213 },
        ),
        landmark("Summoning Bell", 8.7, 11.6, LandmarkKind::Bell),
        landmark("Merchant", 7.9, 11.9, LandmarkKind::Merchant),
        landmark("Innkeeper", 11.4, 11.0, LandmarkKind::Innkeeper { room: &MIZZENMAST }),
    ],
);
/// Has no bell in sight of its aetheryte, so the nearest one is in the inn.
pub const ULDAH: Area = area(
    130,
    "Ul'dah - Steps of Nald",
    9.0,
    8.4,
    &[
        landmark("Ul'dah Aetheryte Plaza", 8.3, 9.0, LandmarkKind::Aetheryte { id: 9, cost: 456 }),
        landmark("Merchant", 9.2, 9.6, LandmarkKind::Merchant),
        landmark("Innkeeper", 10.8, 9.3, LandmarkKind::Innkeeper { room: &HOURGLASS }),
    ],
);
pub const MINE: Area = area(
    140,
    "Western Thanalan",
    30.0,
    24.5,
    &[
        landmark("Horizon", 22.8, 16.9, LandmarkKind::Aetheryte { id: 17, cost: 340 }),
        landmark("Mineral Deposit", DEPOSIT.x, DEPOSIT.y, LandmarkKind::Deposit),
    ],
);
pub const DEPOSIT: Position = Position { x: 27.0, y: 17.2 };
/// Has no aetheryte, so it can only be reached on foot.
const UPPER_DECKS: Area = area(128, "Limsa Lominsa Upper Decks", 11.5, 11.0, &[]);
const MIZZENMAST: Area = inn_room(177, "Mizzenmast Inn");
const HOURGLASS: Area = inn_room(178, "The Hourglass");

pub const AREAS: &[Area] = &[LIMSA, UPPER_DECKS, ULDAH, MINE, MIZZENMAST, HOURGLASS];

impl Area {
    pub fn with_id(id: u32) -> Option<&'static Self> {
        AREAS.iter().find(|area| area.id == id)
    }

    /// The areas that `search` names by id or by a part of their name.
    pub fn matching(search: &str) -> impl Iterator<Item = &'static Self> {
        let search = search.trim().to_lowercase();
        AREAS.iter().filter(move |area| {
            area.id.to_string() == search || area.name.to_lowercase().contains(&search)
        })
    }

    pub fn place(&self) -> Place {
        Place { id: self.id, name: self.name.into() }
    }

    pub fn zone(&self) -> Zone {
        Zone { place: self.place(), aetherytes: self.aetheryte().into_iter().collect() }
    }

    pub fn aetheryte(&self) -> Option<Aetheryte> {
        self.landmarks.iter().find_map(|landmark| {
            let LandmarkKind::Aetheryte { id, cost } = landmark.kind else { return None };
            let position = Some(landmark.at);
            Some(Aetheryte { id, sub_index: 0, name: landmark.name.into(), cost, position })
        })
    }

    /// Where its innkeeper stands, and the inn room.
    pub fn inn(&self) -> Option<(Position, &'static Self)> {
        self.landmarks.iter().find_map(|landmark| match landmark.kind {
            LandmarkKind::Innkeeper { room } => Some((landmark.at, room)),
            _ => None,
        })
    }
}

pub const RETAINER: &str = "Pipin";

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
}

const fn item(id: &'static str, name: &'static str, price: u64) -> Item {
    Item { id, name, price, consumable: false, precious: false }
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

pub const POETICS: Item = item("28", "Allagan Tomestone of Poetics", 0);
pub const MGP: Item = item("29", "MGP", 0);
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
