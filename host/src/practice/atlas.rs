//! What never changes in the practice game: its zones, what stands in them, and its goods.

use xivmcp_messages::game::{Place, Position};
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::abilities::{Aetheryte, Zone};
use xivmcp_messages::{Refusal, refusal};

#[derive(Debug, PartialEq)]
pub struct Area {
    pub id: u32,
    pub name: &'static str,
    pub inn_room: bool,
    /// Where a character who comes on foot arrives.
    pub entrance: Position,
    pub fixtures: &'static [Fixture],
}

#[derive(Debug, PartialEq)]
pub struct Fixture {
    pub name: &'static str,
    pub at: Position,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Aetheryte { id: u32, cost: u64 },
    Bell,
    Innkeeper { room: &'static Area },
    Vendor,
    Deposit,
}

const fn fixture(name: &'static str, x: f64, y: f64, role: Role) -> Fixture {
    Fixture { name, at: Position { x, y }, role }
}

const fn area(id: u32, name: &'static str, x: f64, y: f64, fixtures: &'static [Fixture]) -> Area {
    Area { id, name, inn_room: false, entrance: Position { x, y }, fixtures }
}

const fn inn_room(id: u32, name: &'static str) -> Area {
    const FIXTURES: &[Fixture] = &[fixture("Summoning Bell", 6.3, 6.0, Role::Bell)];
    Area { inn_room: true, ..area(id, name, 6.1, 6.2, FIXTURES) }
}

pub const LIMSA: Area = area(
    129,
    "Limsa Lominsa Lower Decks",
    9.5,
    11.2,
    &[
        fixture("Limsa Lominsa Aetheryte Plaza", 9.6, 11.3, Role::Aetheryte { id: 8, cost: 213 }),
        fixture("Summoning Bell", 8.7, 11.6, Role::Bell),
        fixture("Merchant", 7.9, 11.9, Role::Vendor),
        fixture("Innkeeper", 11.4, 11.0, Role::Innkeeper { room: &MIZZENMAST }),
    ],
);
/// Has no bell in sight of its aetheryte, so the nearest one is in the inn.
pub const ULDAH: Area = area(
    130,
    "Ul'dah - Steps of Nald",
    9.0,
    8.4,
    &[
        fixture("Ul'dah Aetheryte Plaza", 8.3, 9.0, Role::Aetheryte { id: 9, cost: 456 }),
        fixture("Merchant", 9.2, 9.6, Role::Vendor),
        fixture("Innkeeper", 10.8, 9.3, Role::Innkeeper { room: &HOURGLASS }),
    ],
);
pub const MINE: Area = area(
    140,
    "Western Thanalan",
    30.0,
    24.5,
    &[
        fixture("Horizon", 22.8, 16.9, Role::Aetheryte { id: 17, cost: 340 }),
        fixture("Mineral Deposit", DEPOSIT.x, DEPOSIT.y, Role::Deposit),
    ],
);
pub const DEPOSIT: Position = Position { x: 27.0, y: 17.2 };
/// Has no aetheryte, so only the player's own feet get there.
const UPPER_DECKS: Area = area(128, "Limsa Lominsa Upper Decks", 11.5, 11.0, &[]);
const MIZZENMAST: Area = inn_room(177, "Mizzenmast Inn");
const HOURGLASS: Area = inn_room(178, "The Hourglass");

pub const AREAS: &[Area] = &[LIMSA, UPPER_DECKS, ULDAH, MINE, MIZZENMAST, HOURGLASS];

impl Area {
    pub fn with_id(id: u32) -> Option<&'static Self> {
        AREAS.iter().find(|area| area.id == id)
    }

    /// Those that `search` names by id or by a part of their name.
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
        self.fixtures.iter().find_map(|fixture| {
            let Role::Aetheryte { id, cost } = fixture.role else { return None };
            let (name, position) = (fixture.name.into(), Some(fixture.at));
            Some(Aetheryte { id, sub_index: 0, name, cost, position })
        })
    }

    /// Where its innkeeper stands, and the room that they let.
    pub fn inn(&self) -> Option<(Position, &'static Self)> {
        self.fixtures.iter().find_map(|fixture| match fixture.role {
            Role::Innkeeper { room } => Some((fixture.at, room)),
            _ => None,
        })
    }
}

pub const RETAINER: &str = "Pipin";

/// An item or a currency.
#[derive(Debug, PartialEq, Eq)]
pub struct Good {
    pub id: &'static str,
    pub name: &'static str,
    /// What a merchant asks for it, and the going price on the market.
    pub price: u64,
}

pub const IRON_ORE: Good = Good { id: "5111", name: "Iron Ore", price: 18 };
pub const POTION: Good = Good { id: "4551", name: "Potion", price: 28 };
const ETHER: Good = Good { id: "4555", name: "Ether", price: 105 };
const DARK_MATTER: Good = Good { id: "33916", name: "Grade 8 Dark Matter", price: 280 };
pub const ITEMS: &[Good] = &[POTION, ETHER, DARK_MATTER, IRON_ORE];

pub const POETICS: Good = Good { id: "28", name: "Allagan Tomestone of Poetics", price: 0 };
pub const MGP: Good = Good { id: "29", name: "MGP", price: 0 };
pub const CURRENCIES: &[Good] = &[POETICS, MGP];

/// The good with that name or id.
pub fn good(among: &'static [Good], name: &str) -> Result<&'static Good, Refusal> {
    let name = name.trim();
    among.iter().find(|good| good.id == name || good.name.eq_ignore_ascii_case(name)).ok_or_else(
        || {
            let known: Vec<_> = among.iter().map(|good| good.name).collect();
            refusal!("The practice game has no {}. Use one of: {}.", quoted(name), known.join(", "))
        },
    )
}
