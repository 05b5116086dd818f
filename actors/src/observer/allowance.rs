//! How much one call may spend: the amounts that it stated, and its spending approval.

use std::collections::BTreeMap;

use xivmcp_messages::actor::observer::{Meter, StatedAmount};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::ids::CurrencyId;

#[derive(Default)]
pub(super) struct Allowance {
    /// What is left of the approved sum, for each currency that the call has stated an amount of.
    stated: BTreeMap<CurrencyId, u64>,
    pub meter: Option<Meter>,
    /// What is left of the amounts that the player approved beyond the meter.
    beyond_meter: u64,
}

impl Allowance {
    pub fn new(meter: Option<Meter>) -> Self {
        Self { meter, ..Self::default() }
    }

    /// `None` if no amount of this currency was stated.
    pub fn left(&self, currency: &CurrencyId) -> Option<u64> {
        self.stated.get(currency).copied()
    }

    /// Whether an amount was stated that needs this capability.
    pub fn is_stated_for(&self, capability: Capability) -> bool {
        self.stated.keys().any(|currency| Capability::to_spend(currency) == capability)
    }

    pub fn allow(&mut self, StatedAmount { currency, amount }: StatedAmount) {
        let left = self.stated.entry(currency).or_default();
        *left = left.saturating_add(amount);
    }

    pub fn allow_beyond_meter(&mut self, StatedAmount { currency, amount }: StatedAmount) {
        if self.meter.as_ref().is_some_and(|meter| meter.currency == currency) {
            self.beyond_meter = self.beyond_meter.saturating_add(amount);
        }
    }

    /// Takes what it can from the stated sum, and returns the rest.
    pub fn take_stated(&mut self, currency: &CurrencyId, amount: u64) -> u64 {
        self.stated.get_mut(currency).map_or(amount, |left| take(left, amount))
    }

    /// The part of an amount that goes on the meter.
    pub fn metered_part(&mut self, amount: u64) -> u64 {
        take(&mut self.beyond_meter, amount)
    }
}

fn take(left: &mut u64, amount: u64) -> u64 {
    let taken = amount.min(*left);
    *left -= taken;
    amount - taken
}
