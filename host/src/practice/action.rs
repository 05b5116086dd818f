//! What can be done in the practice game, by the player or by a plugin in the player's name.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "deed", rename_all = "snake_case")]
pub enum PracticeAction {
    Spend {
        gil: u64,
    },
    Earn {
        gil: u64,
    },
    SpendCurrency {
        currency: String,
        amount: u64,
    },
    /// From the zone's merchant.
    Buy {
        item: String,
        quantity: u64,
    },
    Discard {
        item: String,
        quantity: u64,
    },
    /// One swing at the deposit that the character stands by.
    Mine,
    Chat {
        text: String,
    },
    /// To the zone's aetheryte, for gil.
    Teleport {
        zone: String,
    },
    /// To something in this zone.
    WalkTo {
        name: String,
    },
    /// On foot, into another zone too.
    WalkToFlag,
    EnterInn,
    /// Summons the retainer at the bell that the character stands by, and lists the item.
    ListItem {
        item: String,
        quantity: u64,
        price: Option<u64>,
    },
    LogOut,
    LogIn,
    SwitchCharacter,
    /// Changes what Dalamud would report of a plugin: a helper, or any other.
    SetPlugin {
        plugin: String,
        state: InstallState,
        version: Option<String>,
    },
    /// Whether the game link can list items itself. The real one cannot.
    SetLinkListsItems {
        on: bool,
    },
}

/// What Dalamud would report of a plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstallState {
    Missing,
    Installed,
    Loaded,
}
