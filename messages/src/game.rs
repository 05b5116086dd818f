//! What the host knows of the game.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Everything that the game link has reported. `None` is unknown, never zero.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Game {
    pub linked: bool,
    pub practice: bool,
    /// How many links have ended. Whoever looks only now and then still sees that one broke.
    #[serde(skip)]
    pub breaks: u64,
    pub logged_in: Option<bool>,
    pub character: Option<String>,
    pub character_name: Option<String>,
    pub zone: Option<Place>,
    pub world: Option<Place>,
    pub position: Option<Position>,
    pub gil: Option<u64>,
    #[serde(skip)]
    pub currencies: Option<Holdings>,
    #[serde(skip)]
    pub items: Option<Holdings>,
    #[serde(skip)]
    pub chat_sent: Option<u64>,
    #[serde(skip)]
    pub installed: Vec<InstalledPlugin>,
}

/// A zone or a world.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub id: u32,
    #[serde(default)]
    pub name: String,
}

/// Map coordinates, as the game shows them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub x: f64,
    pub y: f64,
}

/// Items or currencies, by id.
pub type Holdings = BTreeMap<String, Holding>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    #[serde(default)]
    pub name: String,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstalledPlugin {
    pub plugin: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub loaded: bool,
}
