//! What the host knows of the game.

use std::collections::BTreeMap;

use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Serialize};

use crate::ids::CurrencyId;
use crate::ledger::Asset;
use crate::{Refusal, refuse, text};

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
    pub conditions: Conditions,
    pub free_slots: Option<u64>,
    #[serde(skip)]
    pub currencies: Option<Holdings>,
    #[serde(skip)]
    pub items: Option<Holdings>,
    #[serde(skip)]
    pub chat_sent: Option<u64>,
    #[serde(skip)]
    pub chat_typed: u64,
    #[serde(skip)]
    pub player_input: Option<u64>,
    #[serde(skip)]
    pub installed: Vec<InstalledPlugin>,
}

impl Game {
    /// The currency that is called `gil`, or has this id or name, with its name.
    ///
    /// Any number is taken for an id, since the character may hold none of that currency just now.
    pub fn currency(&self, wanted: &str) -> Result<(CurrencyId, String), Refusal> {
        let wanted = wanted.trim();
        let held =
            self.currencies.iter().flatten().map(|(id, held)| (id.as_str(), held.name.as_str()));
        let held = std::iter::once(("gil", "gil")).chain(held);
        let is_it = |(id, name): &(&str, &str)| {
            *id == wanted || name.to_lowercase() == wanted.to_lowercase()
        };
        match (held.clone().find(is_it), wanted.parse::<u32>()) {
            (Some((id, name)), _) => Ok((id.into(), name.to_owned())),
            (None, Ok(id)) => Ok((id.to_string().as_str().into(), format!("#{id}"))),
            (None, Err(_)) => {
                let names: Vec<_> = held.map(|(_, name)| name).collect();
                refuse!(
                    "The character holds no {}. Use one of: {}.",
                    text::quoted(wanted),
                    names.join(", ")
                )
            }
        }
    }

    fn holding(&self, asset: &Asset) -> Option<&Holding> {
        match asset {
            Asset::Currency(id) => self.currencies.as_ref()?.get(id.as_str()),
            Asset::Item(id) => self.items.as_ref()?.get(id),
        }
    }

    pub fn count_of(&self, asset: &Asset) -> u64 {
        match asset {
            Asset::Currency(id) if id.is_gil() => self.gil.unwrap_or(0),
            _ => self.holding(asset).map_or(0, |held| held.count),
        }
    }

    /// What the character holds none of goes by its id.
    pub fn name_of(&self, asset: &Asset) -> String {
        match (self.holding(asset), asset) {
            (Some(held), _) => held.name.clone(),
            (None, Asset::Currency(id)) if id.is_gil() => id.to_string(),
            (None, _) => format!("#{}", asset.id()),
        }
    }

    pub fn currency_name(&self, id: &CurrencyId) -> String {
        self.name_of(&Asset::Currency(id.clone()))
    }
}

/// What the character is in the middle of.
#[derive(Debug, EnumSetType, Serialize, Deserialize)]
#[enumset(serialize_repr = "list")]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Duty,
    Combat,
    Pvp,
    Crafting,
    Gathering,
    Loading,
}

pub type Conditions = EnumSet<Condition>;

impl Condition {
    /// Follows the words "the character is".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Duty => "in a duty",
            Self::Combat => "in combat",
            Self::Pvp => "in PvP",
            Self::Crafting => "crafting",
            Self::Gathering => "gathering",
            Self::Loading => "on a loading screen",
        }
    }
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

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    #[serde(default)]
    pub name: String,
    pub count: u64,
    /// Food, medicine, bait and the like, which fighting and gathering use up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub consumable: bool,
    /// A relic or melded gear, which the Limits tab offers to protect.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub precious: bool,
    /// Its last report was unreadable, so the next one is compared with nothing.
    #[serde(skip)]
    pub outdated: bool,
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
