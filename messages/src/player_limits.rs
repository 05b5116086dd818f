//! The player's limits: rules that stand above every Allow, remembered answer and approval.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};

use crate::game::Conditions;
use crate::ids::{CurrencyId, ItemId};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlayerLimits {
    /// At or below it, nothing that spends gil starts.
    pub gil_floor: Option<u64>,
    /// The most that calls spend of each currency in 24 hours, for each character.
    pub daily_caps: BTreeMap<CurrencyId, u64>,
    /// No capability explains the loss of one of these.
    pub protected_items: BTreeSet<ItemId>,
    /// No acting call starts while one of these holds.
    pub quiet_in: Conditions,
}

/// A change of the limits. Each field that is there replaces its old value.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct LimitsChange {
    /// `Some(None)`, written `null`, removes the floor.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub gil_floor: Option<Option<u64>>,
    /// By `gil`, a currency's id or its name.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub daily_caps: Option<BTreeMap<String, u64>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub protected_items: Option<BTreeSet<ItemId>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub quiet_in: Option<Conditions>,
}

/// Keeps `null` apart from a field that is left out.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// The limits, with what is used of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LimitsView {
    pub limits: PlayerLimits,
    /// What calls have spent in the last 24 hours on the character that is logged in. `None` if the
    /// ledger was damaged in that time, and every cap then counts as reached.
    pub spent_today: Option<BTreeMap<CurrencyId, u64>>,
}
