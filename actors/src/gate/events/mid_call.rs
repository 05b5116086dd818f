//! A plugin asking, with real numbers, while its call runs.

use xivmcp_messages::actor::gate::{AllowedBy, PluginSession};
use xivmcp_messages::actor::observer::{StatedAmount, WatchUpdate};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::Stage;
use xivmcp_messages::capability::{Capability, Mode, READING, SPENDING};
use xivmcp_messages::ids::{Asker, CallId, CurrencyId, GrantId, QuestionId};
use xivmcp_messages::ledger::Asset;
use xivmcp_messages::question::{ApprovalState, Question, QuestionKind};
use xivmcp_messages::wire::plugin::{Approval, Notice, RequestApproval};
use xivmcp_messages::{LimitReached, Refusal, refuse, text};

use super::Transition;
use super::answers::answers_for;
use crate::gate::commands::Command;
use crate::gate::questions::{MidCallRequest, OpenQuestion, Purpose};
use crate::gate::summary::largest_number;

const SUMMARY_CHARS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum MidCallOutcome {
    Yes(AllowedBy),
    /// With the reason, if it was a rule's no.
    No(Option<Refusal>),
    /// That is nobody's no, so what was approved earlier stays explained.
    CallEnding,
}

impl Transition<'_> {
    pub fn ask_mid_call(
        &mut self,
        session: PluginSession,
        asked: RequestApproval,
    ) -> Result<Approval, Refusal> {
        self.state.registry.plugin_in(&session)?;
        let request = self.read_request(&asked)?;
        let mut summary = text::line(&asked.summary, SUMMARY_CHARS);
        if summary.is_empty() {
            refuse!("The summary is empty. Tell the player what you want to do, with the amounts.");
        }
        // What the call will be held to comes first, whatever the plugin's words go on to say.
        if let Some(StatedAmount { currency, amount }) = &request.stated {
            summary = format!(
                "Up to {} {}: {summary}",
                text::grouped(*amount),
                self.game.currency_name(currency)
            );
        }
        let id = asked.call_id;
        let call = self.state.calls.get(&id)?;
        let question = Question {
            capabilities: request.capability.into(),
            mid_call: true,
            answers: answers_for(request.capability.into()),
            ..self.state.questions.draft(&call.info, QuestionKind::Call, summary, self.now)
        };
        if !(call.tool.capabilities | READING).contains(request.capability) {
            if !call.denied.contains(request.capability) {
                self.out.push(Command::UpdateWatch(
                    id,
                    WatchUpdate::AskedForUndeclared(request.capability),
                ));
            }
            let undeclared = Refusal::new("Its tool did not declare that capability.");
            return Ok(self.record_mid_call(
                &question,
                &request,
                MidCallOutcome::No(Some(undeclared)),
            ));
        }
        if let Some(stated) = &request.stated {
            let nothing_yet = StatedAmount { amount: 0, ..stated.clone() };
            self.out.push(Command::UpdateWatch(id.clone(), WatchUpdate::Allowed(nothing_yet)));
        }
        if let Some(outcome) = self.answer_by_rule(&id, &request) {
            return Ok(self.record_mid_call(&question, &request, outcome));
        }
        self.state.questions.check_room(&Asker::Plugin(session.plugin))?;
        let approval_id = question.id.clone();
        self.ask(question, Purpose::MidCall(request));
        self.report_stage(&id);
        Ok(Approval { approval_id, state: ApprovalState::Pending })
    }

    fn read_request(&self, asked: &RequestApproval) -> Result<MidCallRequest, Refusal> {
        let capability: Capability = asked.capability.parse()?;
        let stated = match asked.amount {
            Some(amount) => {
                let (currency, name) =
                    self.game.currency(asked.currency.as_deref().unwrap_or("gil"))?;
                let needed = Capability::to_spend(&currency);
                if capability != needed {
                    refuse!(
                        "An amount of {name} goes with {}. Ask for that, or name the currency that you spend.",
                        needed.id()
                    );
                }
                Some(StatedAmount { currency, amount })
            }
            None => None,
        };
        let most = asked.amount.unwrap_or_else(|| largest_number(&asked.summary));
        Ok(MidCallRequest {
            capability,
            stated,
            most,
            items: asked.items.clone().unwrap_or_default(),
        })
    }

    /// Yes or no, where the player need not be asked. The call's own `once` does not count here.
    fn answer_by_rule(&self, id: &CallId, request: &MidCallRequest) -> Option<MidCallOutcome> {
        let facts = self.facts();
        let Some(call) = facts.calls.get(id).ok().filter(|call| call.cancel.reason().is_none())
        else {
            return Some(MidCallOutcome::CallEnding);
        };
        // After a no the capability explains nothing, so a later yes would only lead to a flag.
        if call.denied.contains(request.capability) {
            return Some(MidCallOutcome::No(None));
        }
        let at_ask = facts.at_ask(&call.info.asker, &call.tool, request.capability.into());
        let at_ask = match self.check_limits(request).and(at_ask) {
            Ok(at_ask) => at_ask,
            Err(refusal) => return Some(MidCallOutcome::No(Some(refusal))),
        };
        let allowed_by = facts
            .standing_grant(call, at_ask)
            .or_else(|| facts.job_answer(call, request.capability.into()))?;
        if let AllowedBy::SpendingApproval(approval) = &allowed_by {
            self.fits_approval(id, approval, request).then_some(())?;
        }
        Some(MidCallOutcome::Yes(allowed_by))
    }

    pub(super) fn check_limits(&self, request: &MidCallRequest) -> Result<(), Refusal> {
        let protected = &self.state.grants.limits.get().protected_items;
        if let Some(item) = request.items.iter().find(|item| protected.contains(item)) {
            let name = self.game.name_of(&Asset::Item(item.0.to_string()));
            return Err(LimitReached::ProtectedItem(name).into());
        }
        Ok(match &request.stated {
            Some(stated) => self.facts().check_amount(stated),
            None => self.facts().check_may_spend(request.capability.into()),
        }?)
    }

    /// The game answers late, so what was approved and is not yet seen counts as spent.
    fn fits_approval(&self, call: &CallId, id: &GrantId, request: &MidCallRequest) -> bool {
        let Some(approval) = self.state.grants.spending.iter().find(|approval| approval.id == *id)
        else {
            return false;
        };
        let currency = approval.currency_id();
        let left = approval.amount.saturating_sub(approval.spent);
        let held = self.state.calls.spender(call).and_then(|spender| spender.approval.as_ref());
        held.is_none_or(|held| held == id)
            && !self.facts().is_used_by_another(approval, call)
            && request.stated.as_ref().is_none_or(|stated| stated.currency == currency)
            && request.most <= left.saturating_sub(self.state.calls.promised(&currency, Some(call)))
    }

    pub(super) fn review_mid_call_questions(&mut self) {
        let mid_call = |open: &OpenQuestion| match &open.purpose {
            Purpose::MidCall(request) => Some((open.question.clone(), request.clone())),
            _ => None,
        };
        for (question, request) in
            self.state.questions.iter().filter_map(mid_call).collect::<Vec<_>>()
        {
            if let Some(outcome) = self.answer_by_rule(&question.call_id, &request) {
                self.state.questions.take(|open| open.question.id == question.id, self.out);
                self.end_mid_call(&question, &request, outcome);
            }
        }
    }

    /// Ends a question that was pending, and tells the plugin.
    pub(super) fn end_mid_call(
        &mut self,
        question: &Question,
        request: &MidCallRequest,
        outcome: MidCallOutcome,
    ) {
        let notice = Notice::ApprovalDecided(self.record_mid_call(question, request, outcome));
        if let Some(plugin) = question.plugin.clone() {
            self.out.push(Command::Notify(plugin, notice));
        }
        self.report_stage(&question.call_id);
    }

    fn report_stage(&self, id: &CallId) {
        let is_asked = self.calls_with_open_questions().contains(id);
        if let Ok(call) = self.state.calls.get(id) {
            call.reporter.reached(if is_asked { Stage::AwaitingAnswer } else { Stage::Running });
        }
    }

    fn record_mid_call(
        &mut self,
        question: &Question,
        request: &MidCallRequest,
        outcome: MidCallOutcome,
    ) -> Approval {
        let state = match outcome {
            MidCallOutcome::Yes(allowed_by) => {
                self.allow_mid_call(&question.call_id, request, allowed_by);
                ApprovalState::Approved
            }
            MidCallOutcome::No(reason) => {
                self.deny_mid_call(question, request.capability, reason);
                ApprovalState::Denied
            }
            MidCallOutcome::CallEnding => ApprovalState::Denied,
        };
        self.state.questions.note_decided(question, state);
        Approval { approval_id: question.id.clone(), state }
    }

    fn allow_mid_call(&mut self, id: &CallId, request: &MidCallRequest, allowed_by: AllowedBy) {
        let mut updates = Vec::new();
        match allowed_by {
            AllowedBy::SpendingApproval(approval) => {
                let meter = self.start_measuring(id, approval);
                // With no amount stated, the most that its summary could mean is set aside.
                if let Some(meter) = meter.as_ref().filter(|_| request.stated.is_none()) {
                    let most =
                        StatedAmount { currency: meter.currency.clone(), amount: request.most };
                    self.state.calls.promise(id, &most);
                }
                updates.extend(meter.map(WatchUpdate::Metered));
            }
            _ if SPENDING.contains(request.capability) => {
                updates.extend(self.beyond_approval(id, request).map(WatchUpdate::BeyondMeter));
            }
            _ => {}
        }
        if let Some(stated) = &request.stated {
            self.state.calls.promise(id, stated);
            updates.push(WatchUpdate::Allowed(stated.clone()));
        }
        for update in updates {
            self.out.push(Command::UpdateWatch(id.clone(), update));
        }
    }

    /// What a yes from elsewhere lets a call spend beside its spending approval, if it has one.
    fn beyond_approval(&self, id: &CallId, request: &MidCallRequest) -> Option<StatedAmount> {
        let currency: &CurrencyId = self.state.calls.spender(id)?.metered_currency.as_ref()?;
        let any_amount = StatedAmount { currency: currency.clone(), amount: u64::MAX };
        (Capability::to_spend(currency) == request.capability)
            .then(|| request.stated.clone().unwrap_or(any_amount))
    }

    fn deny_mid_call(
        &mut self,
        question: &Question,
        capability: Capability,
        reason: Option<Refusal>,
    ) {
        let Ok(call) = self.state.calls.get(&question.call_id) else { return };
        // Only a first no is audited, since a plugin can ask as often as it likes.
        if let Some(reason) = reason.filter(|_| !call.denied.contains(capability)) {
            let entry = call.info.entry(AuditKind::Answer).decided(Mode::Deny);
            self.out.audit(AuditEntry {
                detail: Some(format!("{} It asked: {}", reason.for_player(), question.summary)),
                ..entry
            });
        }
        self.state.calls.update(&question.call_id, |call| call.denied |= capability);
        self.out
            .push(Command::UpdateWatch(question.call_id.clone(), WatchUpdate::Denied(capability)));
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
