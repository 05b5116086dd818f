//! What the player's limits and spending approvals say to a call that may spend.

use std::collections::BTreeMap;

use xivmcp_messages::LimitReached;
use xivmcp_messages::actor::observer::StatedAmount;
use xivmcp_messages::capability::{Capabilities, Capability, SPENDING};
use xivmcp_messages::ids::{Asker, CallId, CurrencyId};
use xivmcp_messages::overview::SpendingApproval;
use xivmcp_messages::tool::Tool;

use super::Facts;

/// How much may still be spent of a currency, and the limit that says so.
struct Headroom {
    /// Below zero once the limit is passed.
    left: i128,
    limit: LimitReached,
}

impl<'a> Facts<'a> {
    pub fn spent_today(self) -> Option<BTreeMap<CurrencyId, u64>> {
        self.recent_spending
            .today(self.game.character.as_deref().unwrap_or_default(), self.now.wall)
    }

    fn limited_currencies(self) -> impl Iterator<Item = CurrencyId> {
        let limits = self.grants.limits.get();
        limits
            .gil_floor
            .map(|_| CurrencyId::gil())
            .into_iter()
            .chain(limits.daily_caps.keys().cloned())
    }

    /// The tighter of the floor and the cap, if either is set. What is unknown leaves no room.
    fn headroom(self, currency: &CurrencyId) -> Option<Headroom> {
        let limits = self.grants.limits.get();
        let unknown = |why| Headroom { left: 0, limit: LimitReached::Unknown(why) };
        let floor =
            limits.gil_floor.filter(|_| currency.is_gil()).map(|floor| match self.game.gil {
                Some(gil) => Headroom {
                    left: i128::from(gil) - i128::from(floor),
                    limit: LimitReached::GilFloor(floor),
                },
                None => unknown("the game has not reported the character's gil"),
            });
        let cap = limits.daily_caps.get(currency).map(|&cap| match self.spent_today() {
            Some(spent) => Headroom {
                left: i128::from(cap) - i128::from(spent.get(currency).copied().unwrap_or(0)),
                limit: LimitReached::DailyCap { currency: self.game.currency_name(currency), cap },
            },
            None => unknown("the ledger was damaged within the last 24 hours"),
        });
        floor.into_iter().chain(cap).min_by_key(|headroom| headroom.left)
    }

    /// Refuses spending once a limit is reached. A tool does not say which of the other currencies
    /// it spends, so the cap of any one of them stops it.
    pub fn check_may_spend(self, capabilities: Capabilities) -> Result<(), LimitReached> {
        let mut spent =
            self.limited_currencies().filter(|id| capabilities.contains(Capability::to_spend(id)));
        spent.try_for_each(|currency| self.check_headroom(&currency, 1))
    }

    /// Refuses an amount that would pass a limit, with all that is approved and not yet spent.
    pub fn check_amount(self, stated: &StatedAmount) -> Result<(), LimitReached> {
        let promised = self.calls.promised(&stated.currency, None);
        self.check_headroom(&stated.currency, stated.amount.saturating_add(promised))
    }

    /// Refuses if a limit is passed, or would be by spending this much more.
    pub fn check_headroom(self, currency: &CurrencyId, amount: u64) -> Result<(), LimitReached> {
        let too_little =
            self.headroom(currency).filter(|headroom| headroom.left < i128::from(amount));
        too_little.map_or(Ok(()), |headroom| Err(headroom.limit))
    }

    /// Whether the call must wait for another's spending to be measured, because of a limit.
    pub(super) fn shares_a_limit(self, call: &CallId, needed: Capabilities) -> bool {
        let limited: Capabilities =
            self.limited_currencies().map(|id| Capability::to_spend(&id)).collect();
        self.calls
            .spenders_besides(call)
            .any(|other| !other.capabilities.is_disjoint(needed & limited))
    }

    pub fn is_used_by_another(self, approval: &SpendingApproval, call: &CallId) -> bool {
        self.calls.spenders_besides(call).any(|other| other.approval.as_ref() == Some(&approval.id))
    }

    /// The oldest approval that answers for all the spending that is at Ask and not remembered.
    pub fn approval_for(
        self,
        asker: &Asker,
        tool: &Tool,
        at_ask: Capabilities,
    ) -> Option<&'a SpendingApproval> {
        let spending = (at_ask - self.grants.remembered.covering(asker, tool)) & SPENDING;
        self.grants.spending.iter().find(|approval| {
            spending == Capability::to_spend(&approval.currency_id())
                && approval.owner == *asker
                && self.game.character.as_ref() == Some(&approval.character)
                && (approval.tools.is_empty() || approval.tools.contains(&tool.name))
                && approval.expires > self.now.wall
        })
    }
}
