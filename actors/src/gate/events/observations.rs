//! What the observer tells the gate.

use xivmcp_messages::actor::gate::Observation;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::{LimitReached, Refusal};

use super::Transition;
use crate::gate::commands::Command;

impl Transition<'_> {
    pub fn observed(&mut self, observation: Observation) {
        match observation {
            Observation::GameChanged => self.cancel_calls_of_other_characters(),
            Observation::Spent { call, currency, amount } => {
                self.state.calls.note_spent(&call.id, &currency, amount);
                if let Err(limit) = self.facts().check_headroom(&currency, 0) {
                    self.limit_passed(&call, limit);
                }
            }
            Observation::Metered { approval, amount } => {
                self.state.grants.spending.add_spent(&approval, amount, self.out);
                self.stop_measuring(&approval);
            }
            Observation::MeterBroken { approval, why } => {
                self.state.grants.spending.end(|it| it.id == approval, &why, self.out);
                self.cancel_calls_under(&approval, &Refusal::ApprovalBroken(why));
            }
            Observation::WatchEnded(call) => self.spending_ended(&call),
            Observation::ProtectedItemLost { call, item } => {
                self.limit_passed(&call, LimitReached::ProtectedItem(item));
            }
            Observation::Suspicion(call, suspicion) => self.ask_was_it_you(&call, suspicion),
        }
        self.review();
    }

    /// A question and its answer belong to the character that was logged in when it was asked.
    fn cancel_calls_of_other_characters(&mut self) {
        let Some(present) = self.game.character.as_ref() else { return };
        let asked = self.calls_with_open_questions();
        self.cancel_calls(
            |call| {
                call.asked_on.as_ref().is_some_and(|character| character != present)
                    && (!call.launched || asked.contains(&call.info.id))
            },
            &Refusal::CharacterChanged,
        );
    }

    fn limit_passed(&mut self, call: &CallInfo, limit: LimitReached) {
        let detail = format!("{} was stopped. {limit}", call.tool);
        self.out.audit(AuditEntry { detail: Some(detail.clone()), ..call.entry(AuditKind::Limit) });
        self.out.push(Command::TellPlayer(format!("{detail} See /xivmcp → Limits.")));
        let reason = Refusal::from(limit);
        if let Some(job) = &call.job {
            self.out.push(Command::PauseJob(job.clone(), reason.clone()));
        }
        self.cancel_calls(|other| other.info.id == call.id, &reason);
    }
}
