//! The zones, and what stands in them.

use xivmcp_messages::game::{Place, Position};
use xivmcp_messages::wire::abilities::{Aetheryte, Zone};

use super::items::{ETHER, FIRE_SHARD, Item};

/// A zone of the practice game, with everything in it.
#[derive(Debug, PartialEq)]
pub struct Area {
    pub id: u32,
    pub name: &'static str,
    pub kind: AreaKind,
    /// Where a character who comes on foot arrives.
    pub entrance: Position,
    pub landmarks: &'static [Landmark],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AreaKind {
    Open,
    InnRoom,
    /// It is entered and left through the Duty Finder alone.
    Duty {
        level: u16,
    },
}

/// An object, a person or an enemy that stands at a fixed position.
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
    Enemy(&'static Loot),
}

/// What an enemy leaves.
#[derive(Debug, PartialEq, Eq)]
pub struct Loot {
    pub gil: u64,
    pub poetics: u64,
    pub item: &'static Item,
}

const SMALL_FRY: LandmarkKind =
    LandmarkKind::Enemy(&Loot { gil: 0, poetics: 0, item: &FIRE_SHARD });
const BOSS: LandmarkKind = LandmarkKind::Enemy(&Loot { gil: 1000, poetics: 20, item: &ETHER });

const fn landmark(name: &'static str, x: f64, y: f64, kind: LandmarkKind) -> Landmark {
    Landmark { name, at: Position { x, y }, kind }
}

const fn area(id: u32, name: &'static str, x: f64, y: f64, landmarks: &'static [Landmark]) -> Area {
    Area { id, name, kind: AreaKind::Open, entrance: Position { x, y }, landmarks }
}

const fn inn_room(id: u32, name: &'static str) -> Area {
    const LANDMARKS: &[Landmark] = &[landmark("Summoning Bell", 6.3, 6.0, LandmarkKind::Bell)];
    Area { kind: AreaKind::InnRoom, ..area(id, name, 6.1, 6.2, LANDMARKS) }
}

const fn duty(id: u32, name: &'static str, level: u16, landmarks: &'static [Landmark]) -> Area {
    Area { kind: AreaKind::Duty { level }, ..area(id, name, 11.0, 12.0, landmarks) }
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
        landmark("Rusty Coblyn", 25.1, 18.4, SMALL_FRY),
    ],
);
pub const DEPOSIT: Position = Position { x: 27.0, y: 17.2 };
/// Has no aetheryte, so it can only be reached on foot.
const UPPER_DECKS: Area = area(128, "Limsa Lominsa Upper Decks", 11.5, 11.0, &[]);
const MIZZENMAST: Area = inn_room(177, "Mizzenmast Inn");
const HOURGLASS: Area = inn_room(178, "The Hourglass");
pub const SASTASHA: Area =
    duty(1036, "Sastasha", 15, &[landmark("Denn the Orcatoothed", 11.0, 10.5, BOSS)]);
const TAM_TARA: Area = duty(
    1037,
    "the Tam–Tara Deepcroft",
    16,
    &[landmark("Galvanth the Dominator", 11.0, 10.5, BOSS)],
);
const COPPERBELL: Area =
    duty(1038, "Copperbell Mines", 17, &[landmark("Gyges the Great", 11.0, 10.5, BOSS)]);

pub const AREAS: &[Area] =
    &[LIMSA, UPPER_DECKS, ULDAH, MINE, MIZZENMAST, HOURGLASS, SASTASHA, TAM_TARA, COPPERBELL];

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

    pub fn is_duty(&self) -> bool {
        matches!(self.kind, AreaKind::Duty { .. })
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

    pub fn enemy(&self) -> Option<(&'static Landmark, &'static Loot)> {
        self.landmarks.iter().find_map(|landmark| match landmark.kind {
            LandmarkKind::Enemy(loot) => Some((landmark, loot)),
            _ => None,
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
