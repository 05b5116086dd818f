//! The optional requests that turn a name or an id into what the game's data says about it.

use serde::{Deserialize, Serialize};

use super::game::game_requests;
use crate::game::{Place, Position};
use crate::text::quoted;
use crate::{Refusal, refuse};

game_requests! {
    FindItem -> Matches<ItemFacts>;
    FindDuty -> Matches<Duty>;
    FindQuest -> Matches<Quest>;
}

/// The most matches, and the most similar names, that a link sends.
pub const MAX_MATCHES: usize = 10;

/// What has the id or the whole name that was searched for, whatever its case and punctuation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matches<T> {
    /// Several things can share a name.
    pub matches: Vec<T>,
    /// Without a match: names that contain the search or are spelt nearly like it, closest first.
    #[serde(default)]
    pub similar: Vec<String>,
}

/// Something that can be searched for.
pub trait Searchable {
    /// What a refusal calls it.
    const KIND: &'static str;

    /// The search that finds it alone.
    fn id(&self) -> String;
    fn name(&self) -> &str;
}

impl<T: Searchable> Matches<T> {
    /// One match or more. Without any, the refusal suggests the similar names.
    pub fn any(self, search: &str) -> Result<Vec<T>, Refusal> {
        let similar: Vec<_> = self.similar.iter().take(MAX_MATCHES).map(|it| quoted(it)).collect();
        let (kind, search) = (T::KIND, quoted(search));
        match (self.matches.is_empty(), similar.is_empty()) {
            (false, _) => Ok(self.matches),
            (true, true) => {
                refuse!("No {kind} is called {search}. Use its name in the game's language.")
            }
            (true, false) => {
                refuse!("No {kind} is called {search}. Did you mean {}?", similar.join(" or "))
            }
        }
    }

    /// The only match. It never guesses, since a tool may go on to act on it.
    pub fn one(self, search: &str) -> Result<T, Refusal> {
        let several = match <[T; 1]>::try_from(self.any(search)?) {
            Ok([only]) => return Ok(only),
            Err(several) => several,
        };
        let ids: Vec<_> = several.iter().take(MAX_MATCHES).map(T::id).collect();
        let (kind, search) = (T::KIND, quoted(search));
        refuse!("More than one {kind} is called {search}. Give an id: {}.", ids.join(", "))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindItem {
    pub search: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemFacts {
    /// The same id as in the `items` of `State`.
    pub id: String,
    pub name: String,
    /// It can be listed on the market board.
    pub marketable: bool,
    /// The gil that a vendor asks, if any sells it.
    pub vendor_price: Option<u64>,
    /// The gil that a vendor pays, if they buy it.
    pub vendor_pays: Option<u64>,
    #[serde(default)]
    pub recipes: Vec<Recipe>,
    /// Lowest level first.
    #[serde(default)]
    pub gathering: Vec<GatheringPlace>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recipe {
    /// The recipe's own id, which is not the item's.
    pub id: u32,
    pub job: String,
    pub level: u16,
    /// The character's level in that job: 0 without the job, `None` while nobody is logged in.
    pub character_level: Option<u16>,
    /// How many items one craft makes.
    pub yields: u64,
    /// For one craft.
    pub ingredients: Vec<Ingredient>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ingredient {
    pub id: String,
    pub name: String,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GatheringPlace {
    pub job: String,
    pub level: u16,
    pub zone: Place,
    /// The part of the zone.
    pub place: String,
    pub position: Option<Position>,
    /// When a timed node is there, in Eorzea time: `02:00-04:00`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hours: Vec<String>,
}

/// A duty by its name, or by its territory's id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindDuty {
    pub search: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Duty {
    pub territory_id: u32,
    pub name: String,
    /// The level that it requires.
    pub level: u16,
}

/// It needs a character that is logged in.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindQuest {
    pub search: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quest {
    /// Its row in the game's data, which starts at 65,536.
    pub id: u32,
    pub name: String,
    pub level: u16,
    /// It has been finished before. A repeatable quest can be accepted as well.
    pub complete: bool,
    /// How far it has come, while it is accepted. 255 is the last step.
    pub step: Option<u8>,
}

macro_rules! searchable {
    ($($type:ty: $kind:literal by $id:ident;)*) => {$(
        impl Searchable for $type {
            const KIND: &'static str = $kind;

            fn id(&self) -> String {
                self.$id.to_string()
            }

            fn name(&self) -> &str {
                &self.name
            }
        }
    )*};
}

searchable! {
    ItemFacts: "item" by id;
    Duty: "duty" by territory_id;
    Quest: "quest" by id;
}
