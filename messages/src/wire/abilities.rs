//! The optional requests that a game link may support. Each is answered at once, so
//! whatever takes long is started by one request and followed with [`GetTravel`].
//!
//! A link refuses with a JSON-RPC error whose message is for a person.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::game::game_requests;
use crate::game::{Place, Position};

game_requests! {
    GetNearby -> Nearby;
    FindZones -> Zones;
    FindInnCities -> Zones;
    GetFlag -> Flag;
    SetFlag -> IgnoredAny;
    Walk -> IgnoredAny;
    Teleport -> IgnoredAny;
    GoToInn -> IgnoredAny;
    GetTravel -> Travel;
    StopTravel -> IgnoredAny;
    GetRetainer -> OpenRetainer;
    ListItem -> IgnoredAny;
    OpenInstaller -> IgnoredAny;
    OpenSettings -> IgnoredAny;
}

/// The nearest named objects, at most 100, nearest first. Never other players.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetNearby {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Nearby {
    pub objects: Vec<NearbyObject>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NearbyObject {
    /// Names the object to [`Walk`] for as long as the character stays in the zone.
    pub id: String,
    pub name: String,
    pub kind: ObjectKind,
    pub position: Position,
    /// From the character, in yalms.
    pub distance: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectKind {
    SummoningBell,
    Aetheryte,
    #[serde(other)]
    Other,
}

/// The zone whose id is `search`, else those whose name contains it in any letter case.
/// At most 20, an exact name first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindZones {
    pub search: String,
}

/// The zones from which [`GoToInn`] reaches an inn room without a teleport.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct FindInnCities {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Zones {
    pub zones: Vec<Zone>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    #[serde(flatten)]
    pub place: Place,
    /// Those that the character is attuned to.
    #[serde(default)]
    pub aetherytes: Vec<Aetheryte>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Aetheryte {
    pub id: u32,
    #[serde(default)]
    pub sub_index: u8,
    pub name: String,
    /// What a teleport there costs now, in gil.
    pub cost: u64,
    /// Left out by a link that does not know it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetFlag {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub flag: Option<MapLocation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MapLocation {
    pub zone: Place,
    pub position: Position,
}

/// Puts the map flag there and shows it to the player.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetFlag {
    pub zone_id: u32,
    pub position: Position,
}

/// Starts walking, within the zone. Needs vnavmesh.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Walk {
    /// A [`NearbyObject`]'s id; without one, the map flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object_id: Option<String>,
    /// How close is close enough, in yalms.
    pub range: f64,
}

/// Starts a teleport. Needs Lifestream.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Teleport {
    pub aetheryte_id: u32,
    pub sub_index: u8,
}

/// Starts for the inn room of the city that the character is in. Needs Lifestream.
///
/// It must cost nothing, so a link refuses it except by the aetheryte of one of the
/// [`FindInnCities`]. From anywhere else Lifestream would pay for a teleport.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GoToInn {}

impl GoToInn {
    /// How near the aetheryte the character must be.
    pub const AETHERYTE_YALMS: f64 = 25.0;
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetTravel {}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Travel {
    /// vnavmesh is loaded.
    pub can_walk: bool,
    /// Lifestream is loaded.
    pub can_teleport: bool,
    /// Finding a path, walking, casting a teleport, or on the way to an inn.
    pub under_way: bool,
    /// Nothing can start yet: a loading screen, or vnavmesh is still preparing the zone.
    pub loading: bool,
    /// The character is in an inn room.
    pub in_inn: bool,
}

/// Stops whatever is under way. It is no error if nothing is.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct StopTravel {}

/// The retainer that the player has summoned at a bell. The game shows no other's listings.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetRetainer {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenRetainer {
    /// `None` while none is summoned, or its listings have not loaded.
    pub retainer: Option<Retainer>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retainer {
    pub name: String,
    pub listings: Vec<Listing>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// The same id as in the `items` of `State`.
    pub item_id: String,
    pub quantity: u64,
    #[serde(default)]
    pub hq: bool,
    /// Gil for each. Left out by a link that cannot see it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<u64>,
}

/// Summons the retainer, puts the item on the market, and leaves the retainer summoned.
/// Without a price it takes the going one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListItem {
    pub retainer: String,
    #[serde(flatten)]
    pub listing: Listing,
}

/// Brings up a plugin in Dalamud's installer. Installing stays the player's own act.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenInstaller {
    /// The plugin's name as the installer shows it, to search for.
    pub name: String,
    pub to: InstallerTask,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstallerTask {
    Install,
    Enable,
    Update,
}

/// Opens Dalamud's settings at Experimental, where repositories are added.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct OpenSettings {}

/// How near the character must stand to use a summoning bell.
pub const BELL_REACH_YALMS: f64 = 6.5;

/// The yalms in one unit of map coordinates.
pub const YALMS_PER_MAP_UNIT: f64 = 50.0;

/// How far apart two positions are, in map units.
pub fn distance(from: Position, to: Position) -> f64 {
    (from.x - to.x).hypot(from.y - to.y)
}

/// No map's coordinates go higher.
pub const MAP_UNITS: f64 = 50.0;

pub fn is_on_a_map(Position { x, y }: Position) -> bool {
    [x, y].iter().all(|coordinate| (0.0..=MAP_UNITS).contains(coordinate))
}
