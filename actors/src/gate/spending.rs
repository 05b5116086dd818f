//! Standing approvals to spend. The observer measures what is spent under them.

use std::time::Duration;

use enumset::enum_set;
use xivmcp_messages::actor::gate::Reading;
use xivmcp_messages::actor::observer::{Meter, News};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::{Asker, CallId, GrantId};
use xivmcp_messages::limits::{SPENDING_APPROVALS, TOOLS_PER_PLUGIN};
use xivmcp_messages::overview::SpendingApproval;
use xivmcp_messages::player::SpendingTerms;
use xivmcp_messages::question::{Question, QuestionKind};
use xivmcp_messages::tool::Tool;
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::calls::Call;
use super::policy::{Command, Policy};
use super::questions::{Purpose, Waiter};
use super::records::Standing;
use crate::clock;

pub(super) const SPENDING: Capabilities =
    enum_set!(Capability::SpendGil | Capability::SpendCurrency);
const MAX_MINUTES: u64 = 7 * 24 * 60;

/// Terms that were checked against the game, for one owner and character.
pub(super) struct Offer {
    owner: Asker,
    character: String,
    currency_id: Option<String>,
    terms: SpendingTerms,
}

impl Offer {
    fn describe(&self) -> String {
        let SpendingTerms { currency, amount, minutes, tools } = &self.terms;
        let tools: Vec<_> = tools.iter().map(|tool| tool.as_str()).collect();
        let with = if tools.is_empty() { "any tool".to_owned() } else { tools.join(", ") };
        format!("up to {} {currency} in {minutes} minutes, with {with}", text::grouped(*amount))
    }
}

fn capability_for(currency_id: Option<&String>) -> Capability {
    currency_id.map_or(Capability::SpendGil, |_| Capability::SpendCurrency)
}

impl Policy {
    pub fn offer(&self, owner: Asker, mut terms: SpendingTerms) -> Result<Offer, Refusal> {
        if terms.amount == 0 || !(1..=MAX_MINUTES).contains(&terms.minutes) {
            refuse!("Give an amount of at least 1, and 1 to {MAX_MINUTES} minutes.");
        }
        if terms.tools.len() > TOOLS_PER_PLUGIN {
            refuse!(
                "An approval can name {TOOLS_PER_PLUGIN} tools at most. Name fewer, or none for any."
            );
        }
        let game = self.game.borrow();
        let Some(character) = game.character.clone().filter(|_| game.logged_in != Some(false))
        else {
            refuse!(
                "A spending approval is for one character, and none is logged in. Log in first."
            );
        };
        let (currency_id, currency) = if terms.currency.trim().eq_ignore_ascii_case("gil") {
            (None, "gil".to_owned())
        } else {
            let wanted = terms.currency.trim().to_lowercase();
            let mut held = game.currencies.iter().flatten();
            let (id, holding) =
                held.find(|(_, held)| held.name.to_lowercase() == wanted).ok_or_else(|| {
                    let names =
                        game.currencies.iter().flatten().map(|(_, held)| held.name.as_str());
                    let names: Vec<_> = std::iter::once("gil").chain(names).collect();
                    refusal!(
                        "The character holds no {}. Use one of: {}.",
                        text::quoted(&terms.currency),
                        names.join(", ")
                    )
                })?;
            (Some(id.clone()), holding.name.clone())
        };
        terms.currency = currency;
        Ok(Offer { owner, character, currency_id, terms })
    }

    pub fn ask_to_spend(
        &mut self,
        id: &CallId,
        terms: SpendingTerms,
        waiter: Waiter<SpendingApproval>,
    ) {
        match self.spending_question(id, terms) {
            Ok((question, offer)) => self.open(question, Purpose::Spending(offer, waiter)),
            Err(refusal) => drop(waiter.send(Err(refusal))),
        }
    }

    fn spending_question(
        &self,
        id: &CallId,
        terms: SpendingTerms,
    ) -> Result<(Question, Offer), Refusal> {
        let call = self.call(id)?;
        self.check_room_to_ask(&call.subject.asker)?;
        let offer = self.offer(call.subject.asker.clone(), terms)?;
        let summary =
            format!("The assistant asks to spend {}, without asking again.", offer.describe());
        let mut question = self.question(&call.subject, QuestionKind::Spending, summary);
        question.capabilities = capability_for(offer.currency_id.as_ref()).into();
        if call.step.is_some() {
            question.expires = None;
        }
        Ok((question, offer))
    }

    pub fn grant_spending(&mut self, offer: Offer) -> Result<SpendingApproval, Refusal> {
        if self.host.spending.len() >= SPENDING_APPROVALS {
            refuse!(
                "{SPENDING_APPROVALS} spending approvals stand, which is the limit. Revoke one first."
            );
        }
        let detail = format!("Approved: {}.", offer.describe());
        let Offer { owner, character, currency_id, terms } = offer;
        let lasts = Duration::from_mins(terms.minutes);
        let approval = SpendingApproval {
            id: GrantId::random(),
            owner,
            character,
            currency: terms.currency,
            currency_id,
            amount: terms.amount,
            spent: 0,
            expires: clock::after(self.now.wall, lasts),
            tools: terms.tools,
        };
        self.audit_spending(&approval, "granted", detail);
        let ends_by = Some(self.now.steady + lasts);
        self.edit_host().spending.push(Standing {
            approval: approval.clone(),
            measuring: false,
            ends_by,
        });
        Ok(approval)
    }

    /// The approvals that answer for all the spending in `open`.
    pub fn approvals_for(
        &self,
        asker: &Asker,
        tool: &Tool,
        open: Capabilities,
    ) -> impl Iterator<Item = &GrantId> {
        let character = self.game.borrow().character.clone();
        let approvals = self.host.spending.iter().map(|standing| &standing.approval);
        let fitting = approvals.filter(move |approval| {
            open & SPENDING == capability_for(approval.currency_id.as_ref())
                && (&approval.owner, Some(&approval.character)) == (asker, character.as_ref())
                && (approval.tools.is_empty() || approval.tools.contains(&tool.name))
                && approval.expires > self.now.wall
        });
        fitting.map(|approval| &approval.id)
    }

    /// One of them that no other call is using.
    pub fn spending_for(&self, call: &Call, open: Capabilities) -> Option<GrantId> {
        let is_free = |id: &&GrantId| match &call.spending {
            Some(held) => held == *id,
            None => self.calls.values().all(|other| other.spending.as_ref() != Some(id)),
        };
        self.approvals_for(&call.subject.asker, &call.tool, open).find(is_free).cloned()
    }

    pub fn reserve_spending(&mut self, call: &CallId, approval: GrantId) {
        if let Some(call) = self.calls.get_mut(call) {
            call.spending = Some(approval);
        }
    }

    /// The meter for the approval that a call holds. It must be stored before the call goes on.
    pub fn start_measuring(&mut self, call: &CallId) -> Option<Meter> {
        let id = self.calls.get(call)?.spending.clone()?;
        let standing = self.standing(&id)?;
        standing.measuring = true;
        let SpendingApproval { currency_id, amount, spent, .. } = &standing.approval;
        Some(Meter {
            currency_id: currency_id.clone(),
            left: amount.saturating_sub(*spent),
            approval: id,
        })
    }

    /// Notes that all spending under an approval is known, unless a call still runs under it.
    pub fn stop_measuring(&mut self, id: &GrantId) {
        let in_use =
            self.calls.values().any(|call| call.launched && call.spending.as_ref() == Some(id));
        if let Some(standing) = self.standing(id) {
            standing.measuring = in_use;
        }
    }

    /// A call whose approval has ended, and that was then given a yes, spends on that yes.
    pub fn release_from_ended_approval(&mut self, id: &CallId, capability: Capability) {
        let has_ended = |held: &mut GrantId| {
            self.host.spending.iter().all(|standing| standing.approval.id != *held)
        };
        if let Some(call) = self.calls.get_mut(id).filter(|_| SPENDING.contains(capability))
            && call.spending.take_if(has_ended).is_some()
        {
            self.commands.push(Command::Inform(id.clone(), News::Unmetered));
        }
    }

    fn standing(&mut self, id: &GrantId) -> Option<&mut Standing> {
        self.edit_host().spending.iter_mut().find(|standing| standing.approval.id == *id)
    }

    pub fn metered(&mut self, id: &GrantId, reading: Reading) {
        let holds_it = |call: &Call| call.spending.as_ref() == Some(id);
        match reading {
            Reading::Left(left) => {
                if let Some(Standing { approval, .. }) = self.standing(id) {
                    approval.spent = approval.amount.saturating_sub(left);
                }
                self.calls
                    .values_mut()
                    .filter(|call| call.launched && holds_it(call))
                    .for_each(|call| call.has_spent = true);
                self.stop_measuring(id);
                let used_up =
                    |standing: &Standing| standing.approval.spent >= standing.approval.amount;
                self.end_spending_where(used_up, "it is used up");
            }
            Reading::Closed => self.stop_measuring(id),
            Reading::Broken { calls, why } => {
                self.end_spending_where(|standing| standing.approval.id == *id, &why);
                let reason =
                    refusal!("The spending approval ended: {why}. Ask the player for a new one.");
                self.cancel_calls(
                    |call| holds_it(call) || calls.contains(&call.subject.call),
                    &reason,
                );
            }
        }
    }

    pub fn revoke_spending(&mut self, id: &GrantId) -> Result<(), Refusal> {
        if !self.host.spending.iter().any(|standing| standing.approval.id == *id) {
            refuse!(
                "There is no approval {}. It may have ended already.",
                text::quoted(id.as_str())
            );
        }
        self.end_spending_where(|standing| standing.approval.id == *id, "it was revoked");
        let reason = refusal!("The spending approval was revoked. Ask the player for a new one.");
        self.cancel_calls(|call| call.launched && call.spending.as_ref() == Some(id), &reason);
        Ok(())
    }

    pub fn expire_spending(&mut self) {
        let now = self.now;
        let is_over = |standing: &Standing| {
            standing.approval.expires <= now.wall
                || standing.ends_by.is_some_and(|at| at <= now.steady)
        };
        self.end_spending_where(is_over, "its time is up");
    }

    /// Takes up the approvals that were stored.
    pub fn reopen_spending(&mut self) {
        self.end_spending_where(
            |standing| standing.measuring,
            "xivmcp ended while spending was measured",
        );
        for standing in &mut self.host.spending {
            let left = standing.approval.expires.duration_since(self.now.wall);
            let left =
                Duration::try_from(left).unwrap_or_default().min(Duration::from_mins(MAX_MINUTES));
            standing.ends_by = Some(self.now.steady + left);
        }
    }

    pub fn end_spending_where(&mut self, is_meant: impl Fn(&Standing) -> bool, why: &str) {
        let ended: Vec<_> =
            self.host.spending.extract_if(.., |standing| is_meant(standing)).collect();
        for Standing { approval, .. } in ended {
            self.edit_host();
            let SpendingApproval { spent, amount, currency, .. } = &approval;
            let detail = format!("Ended with {spent} of {amount} {currency} spent: {why}.");
            self.audit_spending(&approval, "ended", detail);
        }
    }

    fn audit_spending(&mut self, approval: &SpendingApproval, decision: &str, detail: String) {
        let entry = AuditEntry::new(AuditKind::Spending, detail).decided(decision);
        self.audit(AuditEntry { asker: Some(approval.owner.clone()), ..entry });
    }
}
