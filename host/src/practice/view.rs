//! The practice game as its player sees it.

use serde::Serialize;
use xivmcp_messages::game::{Holdings, Place, Position};
use xivmcp_messages::wire::abilities::{NearbyObject, Spot, Zone};

use super::Presence;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub character: String,
    pub logged_in: bool,
    pub loading: bool,
    pub under_way: bool,
    pub zone: Place,
    pub position: Position,
    pub gil: u64,
    pub currencies: Holdings,
    pub items: Holdings,
    /// Oldest first.
    pub chat: Vec<ChatLine>,
    pub flag: Option<Spot>,
    pub nearby: Vec<NearbyObject>,
    pub retainer: String,
    pub listings: Vec<Listed>,
    /// The helpers, and any other plugin that was switched.
    pub plugins: Vec<PluginSwitch>,
    pub link_lists_items: bool,
    /// Those that have an aetheryte.
    pub zones: Vec<Zone>,
    /// What merchants sell.
    pub wares: Vec<Ware>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ChatLine {
    /// The character, `xivmcp` or `Dalamud`.
    pub speaker: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Listed {
    pub item: String,
    pub quantity: u64,
    pub price: u64,
    pub hq: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PluginSwitch {
    pub plugin: String,
    pub state: Presence,
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Ware {
    pub item: String,
    pub price: u64,
}
