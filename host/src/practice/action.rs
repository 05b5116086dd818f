//! What can be done in the practice game, by the player or by a plugin in the player's name.

use serde::{Deserialize, Serialize};
use xivmcp_messages::game::Condition;

/// Who does an action. What the player does is also input, and their chat is typed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doer {
    Player,
    Plugin,
}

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
    /// Uses up one meal or medicine.
    Eat {
        item: String,
    },
    /// Makes the item from its materials, one after another. One, unless a quantity is given.
    Craft {
        item: String,
        quantity: Option<u64>,
    },
    /// Beats the zone's enemy for its loot, and drinks a Potion on the way if one is carried.
    Fight,
    EnterDuty {
        duty: String,
    },
    /// Back to where the duty was entered.
    LeaveDuty,
    /// Only reports the condition, until it is switched off. Nothing else changes.
    SetCondition {
        condition: Condition,
        on: bool,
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
    /// On foot, to a zone's entrance or to coordinates. Without a zone, in this one.
    GoTo {
        zone: Option<String>,
        x: Option<f64>,
        y: Option<f64>,
    },
    EnterInn,
    /// Stops walking, teleporting or crafting.
    Stop,
    /// Summons the retainer at the bell that the character stands by, and lists the item.
    ListItem {
        item: String,
        quantity: u64,
        price: Option<u64>,
    },
    LogOut,
    /// The server ends the connection.
    Disconnect,
    LogIn,
    SwitchCharacter,
    /// Disconnects, puts the whole world back as it began, and logs in.
    StartAfresh,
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

impl PracticeAction {
    /// Whether it takes the game's controls. The others only set up the practice.
    pub fn takes_input(&self) -> bool {
        !matches!(
            self,
            Self::Disconnect
                | Self::StartAfresh
                | Self::SetPlugin { .. }
                | Self::SetLinkListsItems { .. }
        )
    }
}

/// What Dalamud would report of a plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstallState {
    Missing,
    Installed,
    Loaded,
}
