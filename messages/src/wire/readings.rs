//! The optional requests that read what `State` does not carry. None changes anything.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::game::game_requests;
use super::lookup::{Duty, Quest};

game_requests! {
    GetCharacter -> CharacterSheet;
    GetCurrencyCaps -> CurrencyCaps;
    GetRetainers -> RetainerList;
    LocateItem -> ItemLocations;
    GetQuests -> Journal;
    GetParty -> Party;
    GetDuty -> CurrentDuty;
    GetWeather -> Forecast;
}

/// How old a copy is that the game keeps of something on its server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Age {
    /// 0 for what is no copy.
    Seconds(u64),
    ThisLogin,
    /// It may be from an earlier login.
    Unknown,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetCharacter {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CharacterSheet {
    pub job: String,
    pub level: u16,
    /// While a duty or a FATE lowers the level.
    pub synced_level: Option<u16>,
    /// The average that the Character window shows.
    pub item_level: u16,
    /// Those that are unlocked.
    pub jobs: Vec<JobLevel>,
    pub gear: Vec<Gear>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobLevel {
    pub name: String,
    pub abbreviation: String,
    pub level: u16,
    pub exp: u64,
    /// What the whole level takes. `None` at the highest level.
    pub exp_needed: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gear {
    pub slot: String,
    pub id: String,
    pub name: String,
    pub item_level: u16,
    pub hq: bool,
    pub condition_percent: u16,
    /// How many are melded.
    pub materia: u8,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetCurrencyCaps {}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CurrencyCaps {
    /// The most that the character can hold, by the currency's id.
    pub caps: BTreeMap<String, u64>,
    pub weekly: Option<WeeklyTomestones>,
}

/// The tomestone of which only so many can be earned in a week.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WeeklyTomestones {
    pub id: String,
    pub name: String,
    pub earned: u64,
    pub limit: u64,
}

/// Refused until the game has fetched the list, which it does at a bell.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetRetainers {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RetainerList {
    pub retainers: Vec<RetainerSummary>,
    pub age: Age,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RetainerSummary {
    pub name: String,
    pub job: Option<String>,
    pub level: u16,
    pub gil: u64,
    pub used_slots: u16,
    pub listings: u16,
    /// `None` while it is on no venture.
    pub venture_ends: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LocateItem {
    pub item_id: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ItemLocations {
    /// Each storage that the link can see into, also those that hold none.
    pub searched: Vec<Stock>,
    /// Those that the game has no copy of.
    #[serde(default)]
    pub unseen: Vec<StorageName>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stock {
    #[serde(flatten)]
    pub name: StorageName,
    pub count: u64,
    /// How many of `count` are of high quality.
    pub hq: u64,
    pub age: Age,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StorageName {
    pub storage: Storage,
    /// Left out while the game has not fetched the retainers' names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retainer: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Storage {
    /// With the crystals.
    Bags,
    Armoury,
    Equipped,
    Saddlebag,
    Retainer,
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetQuests {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Journal {
    /// Those that are accepted.
    pub quests: Vec<Quest>,
    pub leve_allowances: u16,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetParty {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Party {
    /// With the character, or empty while it is alone.
    pub members: Vec<PartyMember>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartyMember {
    /// Another player's words.
    pub name: String,
    pub world: String,
    /// `None` for one who is too far away for the game to tell, as is `level`.
    pub job: Option<String>,
    pub level: Option<u16>,
    pub leader: bool,
    pub you: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GetDuty {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CurrentDuty {
    pub duty: Option<Duty>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GetWeather {
    pub zone_id: u32,
    pub periods: u8,
}

impl GetWeather {
    /// The weather changes every eight Eorzean hours, counted from the Unix epoch.
    pub const PERIOD_SECONDS: i64 = 1400;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forecast {
    /// The weather's name for each period, starting with this one.
    pub weather: Vec<String>,
}
