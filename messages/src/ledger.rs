//! The ledger: each change of gil, a currency or an item, counted once.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Refusal;
use crate::ids::{Asker, CallId, ChangeId, CurrencyId, JobId};

/// What the observer tells the ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LedgerEntry {
    /// From now on this character's changes are seen.
    Watching {
        character: String,
        name: Option<String>,
        gil: Option<u64>,
    },
    /// Nothing is seen any more: the character logged out, or the link ended.
    NotWatching,
    Change(LedgerChange),
    /// The player answered that these changes were their own.
    ClaimedByPlayer(Vec<ChangeId>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LedgerChange {
    /// The same as in the audit log's effects.
    pub id: ChangeId,
    pub character: String,
    pub asset: Asset,
    pub name: String,
    /// Below zero for a loss.
    pub amount: i64,
    /// How much the character has after it.
    pub balance: u64,
    pub who: Who,
    /// The call that explains it, or else one that was under watch and may have spent it.
    pub call: Option<CallId>,
    pub job: Option<JobId>,
}

impl LedgerChange {
    /// The currency whose daily cap it counts towards, if a call spent it or may have.
    pub fn counts_towards_cap(&self) -> Option<&CurrencyId> {
        let is_calls = matches!(self.who, Who::Caller(_)) || self.call.is_some();
        match &self.asset {
            Asset::Currency(currency) if is_calls && self.amount < 0 => Some(currency),
            _ => None,
        }
    }
}

/// Something that a character has a count of.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asset {
    Currency(CurrencyId),
    /// By the id that the game link gives it.
    Item(String),
}

impl Asset {
    pub fn id(&self) -> &str {
        match self {
            Self::Currency(id) => id.as_str(),
            Self::Item(id) => id,
        }
    }
}

/// Whom a change is counted for. Written `plugin:NAME`, `assistant`, `player` or `unexplained`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Who {
    /// A call explains it: this is the plugin whose tool ran, or the asker of an own tool.
    Caller(Asker),
    Player,
    Unexplained,
}

impl fmt::Display for Who {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Caller(asker) => asker.fmt(formatter),
            Self::Player => formatter.write_str("player"),
            Self::Unexplained => formatter.write_str("unexplained"),
        }
    }
}

impl TryFrom<String> for Who {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        match text.as_str() {
            "player" => Ok(Self::Player),
            "unexplained" => Ok(Self::Unexplained),
            asker => asker.parse().map(Self::Caller),
        }
    }
}

impl From<Who> for String {
    fn from(who: Who) -> Self {
        who.to_string()
    }
}
