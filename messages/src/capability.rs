//! What a tool may do, how risky that is, and what the player says to it.

use std::str::FromStr;

use enumset::{EnumSet, EnumSetType, enum_set};
use serde::{Deserialize, Serialize};

use crate::ids::CurrencyId;
use crate::text::quoted;
use crate::{Refusal, refusal};

/// Ordered by risk, so a set iterates from the mildest to the gravest.
#[derive(Debug, EnumSetType, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[enumset(serialize_repr = "list")]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    ReadGame,
    GameUi,
    MoveCharacter,
    MoveItems,
    Network,
    Combat,
    SpendGil,
    SpendCurrency,
    TradeItems,
    ChatSend,
    Login,
    EditSettings,
    DiscardItems,
}

pub type Capabilities = EnumSet<Capability>;

/// All that a read-only tool does.
pub const READING: Capabilities = enum_set!(Capability::ReadGame);

pub const SPENDING: Capabilities = enum_set!(Capability::SpendGil | Capability::SpendCurrency);

/// A capability as it is shown and listed.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct CapabilityInfo {
    pub id: &'static str,
    pub risk: Risk,
    pub title: &'static str,
    pub description: &'static str,
    pub default: Mode,
}

impl Capability {
    #[rustfmt::skip]
    pub fn info(self) -> CapabilityInfo {
        use Risk::{Critical, High, Low, Medium};
        let (id, risk, title, description) = match self {
            Self::ReadGame => ("read_game", Low, "Reading", "Look at your character and the game without changing anything."),
            Self::GameUi => ("game_ui", Medium, "Use game windows", "Open the game's windows and click in them."),
            Self::MoveCharacter => ("move_character", Medium, "Move the character", "Walk, teleport, or travel to another world."),
            Self::MoveItems => ("move_items", Medium, "Move items", "Move items between your bags, retainers and other storage."),
            Self::Network => ("network", Medium, "Go online", "Send and fetch data outside the game."),
            Self::Combat => ("combat", High, "Fight", "Use actions in battle and enter duties."),
            Self::SpendGil => ("spend_gil", High, "Spend gil", "Pay gil for goods, repairs or teleports."),
            Self::SpendCurrency => ("spend_currency", High, "Spend other currencies", "Pay with tomestones, scrips, seals and the like."),
            Self::TradeItems => ("trade_items", High, "Sell or trade items", "Sell items, list them on the market board or hand them over."),
            Self::ChatSend => ("chat_send", High, "Send chat", "Say things in your name that other players can read."),
            Self::Login => ("login", High, "Log out or switch character", "Log your character out, or another one in."),
            Self::EditSettings => ("edit_settings", High, "Change settings", "Change the settings of the game or of plugins."),
            Self::DiscardItems => ("discard_items", Critical, "Destroy items", "Discard or desynthesize items. They cannot be brought back."),
        };
        let default = if self == Self::ReadGame { Mode::Allow } else { Mode::Ask };
        CapabilityInfo { id, risk, title, description, default }
    }

    /// The one that it takes to spend a currency.
    pub fn to_spend(currency: &CurrencyId) -> Self {
        if currency.is_gil() { Self::SpendGil } else { Self::SpendCurrency }
    }

    pub fn id(self) -> &'static str {
        self.info().id
    }

    pub fn title(self) -> &'static str {
        self.info().title
    }
}

impl FromStr for Capability {
    type Err = Refusal;

    fn from_str(id: &str) -> Result<Self, Refusal> {
        Capabilities::all().iter().find(|capability| capability.id() == id).ok_or_else(|| {
            let known: Vec<_> = Capabilities::all().iter().map(Self::id).collect();
            refusal!("{} is not a capability. Use one of: {}.", quoted(id), known.join(", "))
        })
    }
}

/// The titles of some capabilities, for a sentence.
pub fn titles(capabilities: Capabilities) -> String {
    capabilities.iter().map(Capability::title).collect::<Vec<_>>().join(", ")
}

/// Whether these capabilities must be asked about every time, whatever is set or remembered.
pub fn always_asks(capabilities: Capabilities) -> bool {
    capabilities.contains(Capability::DiscardItems)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Low,
    Medium,
    High,
    Critical,
}

/// Ordered by strictness: of two modes, `max` is the one that wins.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Allow,
    Ask,
    Deny,
}

impl Mode {
    pub fn title(self) -> &'static str {
        match self {
            Self::Allow => "Allow",
            Self::Ask => "Ask",
            Self::Deny => "Deny",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_capability_is_written_and_parsed_by_its_id() {
        for capability in Capabilities::all() {
            assert_eq!(serde_json::to_value(capability).unwrap(), capability.id());
            assert_eq!(capability.id().parse(), Ok(capability));
        }
    }
}
