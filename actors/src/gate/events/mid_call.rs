//! A plugin asking, with real numbers, while its call runs.

use xivmcp_messages::actor::gate::{AllowedBy, AskMidCall, PluginSession};
use xivmcp_messages::actor::observer::WatchUpdate;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capability, Mode, READING};
use xivmcp_messages::ids::{Asker, CallId, QuestionId};
use xivmcp_messages::question::{ApprovalState, Question, QuestionKind};
use xivmcp_messages::wire::plugin::{Approval, Notice};
use xivmcp_messages::{Refusal, refuse, text};

use super::Transition;
use super::answers::answers_for;
use crate::gate::commands::Command;
use crate::gate::questions::{OpenQuestion, Purpose};

const SUMMARY_CHARS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MidCallOutcome {
    Yes,
    No,
    /// That is nobody's no, so what was approved earlier stays explained.
    CallEnding,
}

impl Transition<'_> {
    pub fn ask_mid_call(&mut self, message: AskMidCall) -> Result<Approval, Refusal> {
        let AskMidCall { session, call: id, capability, summary } = message;
        self.state.registry.plugin_in(&session)?;
        let summary = text::line(&summary, SUMMARY_CHARS);
        if summary.is_empty() {
            refuse!("The summary is empty. Tell the player what you want to do, with the amounts.");
        }
        let call = self.state.calls.get(&id)?;
        let question = Question {
            capabilities: capability.into(),
            mid_call: true,
            answers: answers_for(capability.into()),
            ..self.state.questions.draft(&call.info, QuestionKind::Call, summary, self.now)
        };
        let declared = (call.tool.capabilities | READING).contains(capability);
        let settled =
            if declared { self.answer_by_rule(&id, capability) } else { Some(MidCallOutcome::No) };
        let Some(outcome) = settled else {
            self.state.questions.check_room(&Asker::Plugin(session.plugin))?;
            let approval_id = question.id.clone();
            self.state.questions.open(question, Purpose::MidCall(capability), self.now, self.out);
            return Ok(Approval { approval_id, state: ApprovalState::Pending });
        };
        // Only a first no is audited, since a plugin can ask as often as it likes.
        let call = self.state.calls.get(&id)?;
        if outcome == MidCallOutcome::No && !call.denied.contains(capability) {
            let entry = call.info.entry(AuditKind::Answer).decided(Mode::Deny);
            self.out.audit(AuditEntry { detail: Some(question.summary.clone()), ..entry });
            if !declared {
                self.out
                    .push(Command::UpdateWatch(id, WatchUpdate::AskedForUndeclared(capability)));
            }
        }
        Ok(self.record_mid_call(&question, capability, outcome))
    }

    /// Yes or no, where the player need not be asked. The call's own `once` does not count here.
    fn answer_by_rule(&mut self, id: &CallId, capability: Capability) -> Option<MidCallOutcome> {
        let Some(call) =
            self.state.calls.get(id).ok().filter(|call| call.cancel.reason().is_none())
        else {
            return Some(MidCallOutcome::CallEnding);
        };
        // After a no the capability explains nothing, so a later yes would only lead to a flag.
        let at_ask = self.facts().at_ask(&call.info.asker, &call.tool, capability.into()).ok();
        let Some(at_ask) = at_ask.filter(|_| !call.denied.contains(capability)) else {
            return Some(MidCallOutcome::No);
        };
        if let AllowedBy::SpendingApproval(approval) = self.facts().standing_grant(call, at_ask)? {
            self.state.calls.update(id, |call| call.spending = Some(approval));
            if let Some(meter) = self.start_measuring(id) {
                self.out.push(Command::UpdateWatch(id.clone(), WatchUpdate::Metered(meter)));
            }
        }
        Some(MidCallOutcome::Yes)
    }

    pub(super) fn review_mid_call_questions(&mut self) {
        let mid_call = |open: &OpenQuestion| match open.purpose {
            Purpose::MidCall(capability) => Some((open.question.clone(), capability)),
            _ => None,
        };
        for (question, capability) in
            self.state.questions.iter().filter_map(mid_call).collect::<Vec<_>>()
        {
            if let Some(outcome) = self.answer_by_rule(&question.call_id, capability) {
                self.state.questions.take(|open| open.question.id == question.id, self.out);
                self.end_mid_call(&question, capability, outcome);
            }
        }
    }

    /// Ends a question that was pending, and tells the plugin.
    pub(super) fn end_mid_call(
        &mut self,
        question: &Question,
        capability: Capability,
        outcome: MidCallOutcome,
    ) {
        if outcome == MidCallOutcome::Yes {
            self.release_from_ended_approval(&question.call_id, capability);
        }
        let notice = Notice::ApprovalDecided(self.record_mid_call(question, capability, outcome));
        if let Some(plugin) = question.plugin.clone() {
            self.out.push(Command::Notify(plugin, notice));
        }
    }

    fn record_mid_call(
        &mut self,
        question: &Question,
        capability: Capability,
        outcome: MidCallOutcome,
    ) -> Approval {
        if outcome == MidCallOutcome::No {
            self.state.calls.update(&question.call_id, |call| call.denied |= capability);
            self.out.push(Command::UpdateWatch(
                question.call_id.clone(),
                WatchUpdate::Denied(capability),
            ));
        }
        let state = if outcome == MidCallOutcome::Yes {
            ApprovalState::Approved
        } else {
            ApprovalState::Denied
        };
        self.state.questions.note_decided(question, state);
        Approval { approval_id: question.id.clone(), state }
    }

    pub fn approval_state(
        &self,
        session: &PluginSession,
        id: &QuestionId,
    ) -> Result<ApprovalState, Refusal> {
        self.state.registry.plugin_in(session)?;
        self.state.questions.approval_state(&session.plugin, id)
    }
}
