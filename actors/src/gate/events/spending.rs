//! Asking for a spending approval, measuring calls against it, and ending it.

use xivmcp_messages::actor::observer::Meter;
use xivmcp_messages::ids::{CallId, GrantId};
use xivmcp_messages::overview::SpendingApproval;
use xivmcp_messages::player::SpendingTerms;
use xivmcp_messages::question::QuestionKind;
use xivmcp_messages::{Refusal, refuse, text};

use super::Transition;
use crate::gate::commands::Command;
use crate::gate::grants::SpendingOffer;
use crate::gate::questions::Purpose;

impl Transition<'_> {
    pub fn ask_to_spend(&mut self, id: CallId, terms: SpendingTerms) {
        if let Err(refusal) = self.open_spending_question(&id, terms) {
            self.out.push(Command::EndAskingToSpend(id, Err(refusal)));
        }
    }

    fn open_spending_question(&mut self, id: &CallId, terms: SpendingTerms) -> Result<(), Refusal> {
        let call = self.state.calls.get(id)?;
        self.state.questions.check_room(&call.info.asker)?;
        let provider = self.state.registry.provider_of_all(&terms.tools);
        let offer = SpendingOffer::new(call.info.asker.clone(), provider, terms, self.game)?;
        let summary =
            format!("The assistant asks to spend {}, without asking again.", offer.describe());
        let mut question =
            self.state.questions.draft(&call.info, QuestionKind::Spending, summary, self.now);
        question.capabilities = offer.capability().into();
        if call.step.is_some() {
            question.expires = None;
        }
        self.ask(question, Purpose::Spending(offer));
        Ok(())
    }

    pub fn spending_approvals(&mut self) -> Vec<SpendingApproval> {
        self.state.grants.spending.expire(self.now, self.out);
        self.state.grants.spending.iter().cloned().collect()
    }

    /// Puts a call on an approval's meter. That must be stored before the call goes on.
    pub(super) fn start_measuring(&mut self, call: &CallId, approval: GrantId) -> Option<Meter> {
        let meter = self.state.grants.spending.set_measuring(&approval, true, self.out)?;
        self.state.calls.put_on_meter(call, &meter);
        Some(meter)
    }

    /// Notes that all spending under an approval is known, unless more of it may still come.
    pub(super) fn stop_measuring(&mut self, id: &GrantId) {
        let spender = self.state.calls.spender_under(id);
        let in_use =
            spender.is_some_and(|(call, it)| !it.has_spent || self.state.calls.get(call).is_ok());
        self.state.grants.spending.set_measuring(id, in_use, self.out);
    }

    /// Nothing more can be this call's spending, so the next may have its approval and its limits.
    pub(super) fn spending_ended(&mut self, call: &CallId) {
        if let Some(approval) = self.state.calls.end_spending(call).and_then(|it| it.approval) {
            self.stop_measuring(&approval);
        }
    }

    pub(super) fn cancel_calls_under(&mut self, approval: &GrantId, reason: &Refusal) {
        let spender = self.state.calls.spender_under(approval).map(|(call, _)| call.clone());
        self.cancel_calls(|call| Some(&call.info.id) == spender.as_ref(), reason);
    }

    pub fn revoke_spending(&mut self, id: &GrantId) -> Result<(), Refusal> {
        if !self.state.grants.spending.stands(id) {
            refuse!(
                "There is no approval {}. It may have ended already.",
                text::quoted(id.as_str())
            );
        }
        self.state.grants.spending.end(|approval| approval.id == *id, "it was revoked", self.out);
        self.cancel_calls_under(id, &Refusal::ApprovalRevoked);
        self.review_calls();
        Ok(())
    }
}
