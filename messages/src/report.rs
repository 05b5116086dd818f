//! What happened over some time: the answer of the Report tab, `get_report` and `xivmcp report`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ids::{CurrencyId, JobId};
use crate::job::JobState;
use crate::ledger::Who;
use crate::text::grouped;

/// How far back a report looks, unless it is told.
pub const DEFAULT_HOURS: u64 = 8;

pub type Amounts = BTreeMap<CurrencyId, u64>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub since: Timestamp,
    pub until: Timestamp,
    #[serde(flatten)]
    pub totals: Totals,
    /// The name of each currency above.
    pub currencies: BTreeMap<CurrencyId, String>,
    pub by: Vec<WhoReport>,
    pub jobs: Vec<JobReport>,
    /// When no character was watched. What changed then is in no total.
    pub not_linked: Vec<Period>,
    /// Each character's gil over time, thinned to what a chart can show.
    #[serde(skip)]
    pub gil: Vec<GilHistory>,
    /// What makes the totals incomplete, such as a damaged file.
    pub warnings: Vec<String>,
    /// Questions, pending jobs, and held and suspended plugins, a sentence each.
    pub needs_you: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub spent: Amounts,
    pub gained: Amounts,
}

impl Totals {
    /// Counts a gain or, below zero, a loss.
    pub fn count(&mut self, currency: &CurrencyId, amount: i64) {
        let side = if amount < 0 { &mut self.spent } else { &mut self.gained };
        let sum = side.entry(currency.clone()).or_default();
        *sum = sum.saturating_add(amount.unsigned_abs());
    }

    /// "Spent 340 gil, 20 Poetics" and "Gained 90 gil", each if there is any.
    pub fn in_words(&self, names: &BTreeMap<CurrencyId, String>) -> Vec<String> {
        let sentence = |(verb, amounts): (&str, &Amounts)| {
            let mut amounts: Vec<_> = amounts.iter().collect();
            amounts.sort_by_key(|(id, _)| !id.is_gil());
            let words = amounts.into_iter().map(|(id, &amount)| {
                format!("{} {}", grouped(amount), names.get(id).map_or(id.as_str(), String::as_str))
            });
            let words: Vec<_> = words.collect();
            (!words.is_empty()).then(|| format!("{verb} {}", words.join(", ")))
        };
        [("Spent", &self.spent), ("Gained", &self.gained)]
            .into_iter()
            .filter_map(sentence)
            .collect()
    }
}

/// What each job has spent and gained. One that did neither is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct JobCosts {
    pub jobs: BTreeMap<JobId, Totals>,
    /// The name of each currency above.
    pub currencies: BTreeMap<CurrencyId, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WhoReport {
    pub who: Who,
    #[serde(flatten)]
    pub totals: Totals,
    pub items: Vec<ItemChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ItemChange {
    /// A number, unless the game link's id is none.
    pub id: Value,
    pub name: String,
    pub change: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JobReport {
    pub id: JobId,
    /// Empty once the job is no longer kept.
    pub name: String,
    /// `None` once the job is no longer kept.
    pub state: Option<JobState>,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GilHistory {
    /// The character's name.
    pub character: String,
    /// Oldest first. Each holds until the next, and `None` is time that was not watched.
    pub points: Vec<(Timestamp, Option<u64>)>,
}
