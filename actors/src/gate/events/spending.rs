//! Asking for a spending approval, measuring calls against it, and ending it.

use xivmcp_messages::actor::gate::MeterReading;
use xivmcp_messages::actor::observer::{Meter, WatchUpdate};
use xivmcp_messages::capability::{Capability, SPENDING};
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
        let offer = SpendingOffer::new(call.info.asker.clone(), terms, self.game)?;
        let summary =
            format!("The assistant asks to spend {}, without asking again.", offer.describe());
        let mut question =
            self.state.questions.draft(&call.info, QuestionKind::Spending, summary, self.now);
        question.capabilities = offer.capability().into();
        if call.step.is_some() {
            question.expires = None;
        }
        self.state.questions.open(question, Purpose::Spending(offer), self.now, self.out);
        Ok(())
    }

    pub fn spending_approvals(&mut self) -> Vec<SpendingApproval> {
        self.state.grants.spending.expire(self.now, self.out);
        self.state.grants.spending.iter().cloned().collect()
    }

    /// The meter for the approval that a call uses. It must be stored before the call goes on.
    pub(super) fn start_measuring(&mut self, call: &CallId) -> Option<Meter> {
        let approval = self.state.calls.get(call).ok()?.spending.as_ref()?;
        self.state.grants.spending.set_measuring(approval, true, self.out)
    }

    /// Notes that all spending under an approval is known, unless a call still runs under it.
    pub(super) fn stop_measuring(&mut self, id: &GrantId) {
        let in_use = self.state.calls.iter().any(|call| call.spends_under(id));
        self.state.grants.spending.set_measuring(id, in_use, self.out);
    }

    /// A call whose approval has ended, and that was then given a yes, spends on that yes.
    pub(super) fn release_from_ended_approval(&mut self, id: &CallId, capability: Capability) {
        let held = self.state.calls.get(id).ok().and_then(|call| call.spending.as_ref());
        if SPENDING.contains(capability)
            && held.is_some_and(|held| !self.state.grants.spending.stands(held))
        {
            self.state.calls.update(id, |call| call.spending = None);
            self.out.push(Command::UpdateWatch(id.clone(), WatchUpdate::Unmetered));
        }
    }

    pub fn metered(&mut self, id: &GrantId, reading: MeterReading) {
        match reading {
            MeterReading::Left(left) => {
                self.state.calls.note_spending_under(id);
                self.state.grants.spending.set_left(id, left, self.out);
                self.stop_measuring(id);
            }
            MeterReading::Closed => self.stop_measuring(id),
            MeterReading::Broken { calls, why } => {
                self.state.grants.spending.end(|approval| approval.id == *id, &why, self.out);
                self.cancel_calls(
                    |call| call.spending.as_ref() == Some(id) || calls.contains(&call.info.id),
                    &Refusal::ApprovalBroken(why),
                );
            }
        }
    }

    pub fn revoke_spending(&mut self, id: &GrantId) -> Result<(), Refusal> {
        if !self.state.grants.spending.stands(id) {
            refuse!(
                "There is no approval {}. It may have ended already.",
                text::quoted(id.as_str())
            );
        }
        self.state.grants.spending.end(|approval| approval.id == *id, "it was revoked", self.out);
        self.cancel_calls(|call| call.spends_under(id), &Refusal::ApprovalRevoked);
        Ok(())
    }
}
