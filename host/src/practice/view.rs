//! The practice game as its player sees it.

use serde::{Deserialize, Serialize};
use xivmcp_messages::game::{Conditions, Holdings, Place, Position};
use xivmcp_messages::wire::abilities::{MapLocation, NearbyObject, Zone};

use super::InstallState;
use super::content::Item;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub character: String,
    pub logged_in: bool,
    /// The server forced the logout.
    pub disconnected: bool,
    pub loading: bool,
    pub conditions: Conditions,
    pub under_way: bool,
    pub zone: Place,
    pub position: Position,
    pub gil: u64,
    pub currencies: Holdings,
    pub items: Holdings,
    pub free_slots: u64,
    /// Oldest first.
    pub chat: Vec<ChatLine>,
    pub flag: Option<MapLocation>,
    pub nearby: Vec<NearbyObject>,
    pub retainer: String,
    pub listings: Vec<MarketListing>,
    /// The helpers, and any plugin that a `SetPlugin` action named.
    pub plugins: Vec<PracticePlugin>,
    pub link_lists_items: bool,
    /// The zones that have an aetheryte.
    pub zones: Vec<Zone>,
    /// What merchants sell.
    pub wares: &'static [Item],
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatLine {
    /// The character, `xivmcp`, `Dalamud`, a plugin, or `Game`.
    pub speaker: String,
    pub text: String,
}

/// An item that the retainer has for sale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct MarketListing {
    #[serde(skip)]
    pub item_id: &'static str,
    pub item: &'static str,
    pub quantity: u64,
    pub price: u64,
    pub hq: bool,
}

/// An entry of the practice game's plugin list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PracticePlugin {
    pub plugin: String,
    pub state: InstallState,
    pub version: String,
}
