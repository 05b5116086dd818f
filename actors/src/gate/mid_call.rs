//! A plugin asking, with real numbers, while its call runs.

use xivmcp_messages::actor::gate::{AskMidCall, PluginSession};
use xivmcp_messages::actor::observer::News;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capability, READING};
use xivmcp_messages::ids::{Asker, CallId, PluginId, QuestionId};
use xivmcp_messages::question::{ApprovalState, Question, QuestionKind};
use xivmcp_messages::wire::plugin::{Approval, Notice};
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::calls::Grounds;
use super::policy::{Command, Policy};
use super::questions::{OpenQuestion, Purpose, answers_for};

const SUMMARY_CHARS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ruling {
    Yes,
    No,
    /// The call is ending. That is nobody's no, so what was approved earlier stays explained.
    Moot,
}

impl Policy {
    pub fn ask_mid_call(&mut self, message: AskMidCall) -> Result<Approval, Refusal> {
        let AskMidCall { session, call: id, capability, summary } = message;
        self.in_session(&session)?;
        let summary = text::line(&summary, SUMMARY_CHARS);
        if summary.is_empty() {
            refuse!("The summary is empty. Tell the player what you want to do, with the amounts.");
        }
        let call = self.call(&id)?;
        let mut question = self.question(&call.subject, QuestionKind::Call, summary);
        (question.capabilities, question.mid_call) = (capability.into(), true);
        question.answers = answers_for(capability.into());
        let approval_id = question.id.clone();

        let declared = (call.tool.capabilities | READING).contains(capability);
        let settled =
            if declared { self.answer_by_rule(&id, capability) } else { Some(Ruling::No) };
        let Some(ruling) = settled else {
            self.check_room_to_ask(&Asker::Plugin(session.plugin))?;
            self.open(question, Purpose::MidCall(capability));
            return Ok(Approval { approval_id, state: ApprovalState::Pending });
        };
        // Only a first no is news: a plugin can ask as often as it likes.
        let call = self.call(&id)?;
        if ruling == Ruling::No && !call.denied.contains(capability) {
            let entry = call.subject.entry(AuditKind::Answer).decided("deny");
            self.audit(AuditEntry { detail: Some(question.summary.clone()), ..entry });
            if !declared {
                self.commands.push(Command::Inform(id, News::AskedForUndeclared(capability)));
            }
        }
        Ok(self.record_mid_call(&question, capability, ruling))
    }

    /// Yes or no, where the player need not be asked. The call's own `once` does not count here.
    fn answer_by_rule(&mut self, id: &CallId, capability: Capability) -> Option<Ruling> {
        let Some(call) = self.calls.get(id).filter(|call| call.cancel.reason().is_none()) else {
            return Some(Ruling::Moot);
        };
        // After a no the capability explains nothing, so a later yes would only lead to a flag.
        let asking = self.asking(&call.subject.asker, &call.tool, capability.into()).ok();
        let Some(asking) = asking.filter(|_| !call.denied.contains(capability)) else {
            return Some(Ruling::No);
        };
        match self.standing_grounds(call, asking) {
            Grounds::Given(_) => Some(Ruling::Yes),
            Grounds::Spending(approval) => {
                self.reserve_spending(id, approval);
                let meter = self.start_measuring(id);
                self.commands
                    .extend(meter.map(|meter| Command::Inform(id.clone(), News::Metered(meter))));
                Some(Ruling::Yes)
            }
            Grounds::None => None,
        }
    }

    pub fn review_mid_call_questions(&mut self) {
        let mid_call = |open: &OpenQuestion| match open.purpose {
            Purpose::MidCall(capability) => Some((open.question.clone(), capability)),
            _ => None,
        };
        for (question, capability) in self.questions.iter().filter_map(mid_call).collect::<Vec<_>>()
        {
            if let Some(ruling) = self.answer_by_rule(&question.call_id, capability) {
                self.take_questions(|open| open.question.id == question.id);
                self.settle_mid_call(&question, capability, ruling);
            }
        }
    }

    /// Ends a question that was pending, and tells the plugin.
    pub fn settle_mid_call(&mut self, question: &Question, capability: Capability, ruling: Ruling) {
        if ruling == Ruling::Yes {
            self.release_from_ended_approval(&question.call_id, capability);
        }
        let notice = Notice::ApprovalDecided(self.record_mid_call(question, capability, ruling));
        self.commands.extend(question.plugin.clone().map(|plugin| Command::Notify(plugin, notice)));
    }

    fn record_mid_call(
        &mut self,
        question: &Question,
        capability: Capability,
        ruling: Ruling,
    ) -> Approval {
        let state =
            if ruling == Ruling::Yes { ApprovalState::Approved } else { ApprovalState::Denied };
        if let Some(call) = self.calls.get_mut(&question.call_id).filter(|_| ruling == Ruling::No) {
            call.denied |= capability;
            self.commands.push(Command::Inform(question.call_id.clone(), News::Denied(capability)));
        }
        let card = question.plugin.as_ref().and_then(|plugin| self.cards.get_mut(plugin));
        if let Some(presence) = card.and_then(|card| card.presence.as_mut()) {
            presence.remember_approval(question.id.clone(), state);
        }
        Approval { approval_id: question.id.clone(), state }
    }

    pub fn approval_state(
        &mut self,
        session: &PluginSession,
        id: &QuestionId,
    ) -> Result<ApprovalState, Refusal> {
        let decided =
            self.in_session(session)?.presence.as_ref().and_then(|presence| presence.approval(id));
        let pending =
            self.questions.iter().any(|open| is_approval(&open.question, &session.plugin, id));
        decided.or(pending.then_some(ApprovalState::Pending)).ok_or_else(|| {
            refusal!(
                "You have no approval {}. Use the id that RequestApproval gave.",
                text::quoted(id.as_str())
            )
        })
    }
}

fn is_approval(question: &Question, plugin: &PluginId, id: &QuestionId) -> bool {
    question.id == *id && question.mid_call && question.plugin.as_ref() == Some(plugin)
}
