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
            Observation::GameChanged => return self.game_changed(),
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
        self.review_calls();
    }

    fn game_changed(&mut self) {
        let asked = self.calls_with_open_questions();
        let game = self.game;
        self.cancel_calls(
            |call| call.was_asked_on_another_character(game) && asked.contains(&call.info.id),
            &Refusal::CharacterChanged,
        );
        self.review();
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
