//! Changes to the game that a call must have declared.

use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Serialize};

use crate::capability::{Capabilities, Capability};
use crate::ids::{CallId, ChangeId, CurrencyId};
use crate::ledger::Asset;

#[derive(Debug, EnumSetType, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[enumset(serialize_repr = "list")]
#[serde(rename_all = "snake_case")]
pub enum EffectKind {
    SpentGil,
    SpentCurrency,
    ItemsRemoved,
    Moved,
    ChatSent,
    LoggedOutOrSwitched,
    /// No change to the game: the plugin asked for a capability that its tool did not declare.
    UndeclaredRequest,
}

pub type EffectKinds = EnumSet<EffectKind>;

impl EffectKind {
    pub fn spending(currency: &CurrencyId) -> Self {
        if currency.is_gil() { Self::SpentGil } else { Self::SpentCurrency }
    }

    /// This kind of change, for a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::SpentGil => "gil being spent",
            Self::SpentCurrency => "a currency being spent",
            Self::ItemsRemoved => "items being removed",
            Self::Moved => "a change of zone or world",
            Self::ChatSent => "chat being sent",
            Self::LoggedOutOrSwitched => "a logout",
            Self::UndeclaredRequest => "a request for what was not declared",
        }
    }

    /// Declaring any one of these explains the effect.
    pub fn explained_by(self) -> Capabilities {
        use Capability as C;
        match self {
            Self::SpentGil => C::SpendGil.into(),
            Self::SpentCurrency => C::SpendCurrency.into(),
            Self::ItemsRemoved => C::MoveItems | C::TradeItems | C::DiscardItems | C::SpendCurrency,
            Self::Moved => C::MoveCharacter | C::Combat,
            Self::ChatSent => C::ChatSend.into(),
            Self::LoggedOutOrSwitched => C::Login.into(),
            Self::UndeclaredRequest => Capabilities::empty(),
        }
    }
}

/// A change that was seen while a call was watched.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    pub effect: EffectKind,
    /// By name and amount: "500 gil spent".
    pub detail: String,
    pub declared: bool,
    /// The other call that declared it, when this one did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explained_by: Option<CallId>,
    /// The player has said that such a change is their own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_player: bool,
    /// How much was lost or sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount: Option<u64>,
    /// What was lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Asset>,
    /// One change can be in several lines, and has this id in each. A sum of changes has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ChangeId>,
}

/// The details of some effects, for a sentence.
pub fn details<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> String {
    effects.into_iter().map(|effect| effect.detail.as_str()).collect::<Vec<_>>().join("; ")
}
