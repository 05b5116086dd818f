//! Asking before a call, and what an answer, silence or a withdrawal of any question leads to.

use xivmcp_messages::actor::gate::{AllowedBy, AskOutcome, Decision};
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capabilities, SPENDING, always_asks};
use xivmcp_messages::ids::{CallId, QuestionId};
use xivmcp_messages::question::{Answer, Question, QuestionJob, QuestionKind};
use xivmcp_messages::tool::deciding;
use xivmcp_messages::{Refusal, refuse, text};

use super::Transition;
use super::mid_call::MidCallOutcome;
use crate::gate::commands::Command;
use crate::gate::questions::{OpenQuestion, Purpose};

impl Transition<'_> {
    /// Has a call wait for the player's answer, or for what stands in its way.
    pub fn await_decision(&mut self, id: CallId, expected: Decision) {
        let waiting = self.decide(&id).and_then(|decision| {
            match decision {
                _ if decision != expected => self.end_waiting(&id, Ok(AskOutcome::DecideAgain)),
                Decision::Ask => self.ask(self.question_before_call(&id)?, Purpose::BeforeCall),
                Decision::Wait(obstacle) => {
                    self.state.calls.update(&id, |call| call.waits_for = Some(obstacle))
                }
                Decision::Allow(_) => self.end_waiting(&id, Ok(AskOutcome::DecideAgain)),
            }
            Ok(())
        });
        if let Err(refusal) = waiting {
            self.end_waiting(&id, Err(refusal));
        }
    }

    pub(super) fn end_waiting(&mut self, id: &CallId, outcome: Result<AskOutcome, Refusal>) {
        self.state.questions.take(|open| open.is_before(id), self.out);
        self.state.calls.update(id, |call| call.waits_for = None);
        self.out.push(Command::EndAsking(id.clone(), outcome));
    }

    /// Opens a question whose answer lets a call do something, on the character that is logged in.
    pub(super) fn ask(&mut self, question: Question, purpose: Purpose) {
        self.state
            .calls
            .update(&question.call_id, |call| call.asked_on.clone_from(&self.game.character));
        self.state.questions.open(question, purpose, self.now, self.out);
    }

    pub(super) fn calls_with_open_questions(&self) -> Vec<CallId> {
        let questions = self.state.questions.iter().filter(|open| open.suspicion().is_none());
        questions.map(|open| open.question.call_id.clone()).collect()
    }

    fn question_before_call(&self, id: &CallId) -> Result<Question, Refusal> {
        let facts = self.facts();
        let call = facts.calls.get(id)?;
        self.state.questions.check_room(&call.info.asker)?;
        let mut needed = facts.needed_by(call);
        let who = call.info.asker.plugin().map_or("The assistant", |plugin| plugin.as_str());
        let mut summary = format!("{who} wants to run {}.", call.tool.name);
        let at_ask = facts.at_ask(&call.info.asker, &call.tool, needed)?;
        if let Some(approval) = facts.approval_for(&call.info.asker, &call.tool, at_ask) {
            needed -= SPENDING;
            summary += &format!(
                " What it spends comes out of your spending approval, which has {} {} left.",
                text::grouped(approval.amount.saturating_sub(approval.spent)),
                approval.currency
            );
        }
        let mut question =
            self.state.questions.draft(&call.info, QuestionKind::Call, summary, self.now);
        question.capabilities = if call.tool.read_only() { deciding(needed) } else { needed };
        question.answers = answers_for(needed);
        if let Some(origin) = &call.step {
            let mut later_steps = Vec::new();
            if !always_asks(needed) {
                later_steps = facts.later_asking_steps(origin);
                question.answers.insert(1, Answer::Job);
            }
            question.job = Some(QuestionJob {
                id: origin.job.id.clone(),
                name: origin.job.name.clone(),
                max_runs: origin.max_runs,
                later_steps,
            });
            question.expires = None;
        }
        Ok(question)
    }

    pub(super) fn answer(&mut self, id: &QuestionId, answer: Answer) -> Result<(), Refusal> {
        let is_live = |open: &&OpenQuestion| {
            let call = self.state.calls.get(&open.question.call_id);
            open.suspicion().is_some() || call.is_ok_and(|call| call.cancel.reason().is_none())
        };
        let Some(open) =
            self.state.questions.iter().find(|open| open.question.id == *id).filter(is_live)
        else {
            refuse!("That question is no longer open, so the answer changed nothing.");
        };
        if !open.question.answers.contains(&answer) {
            let offered: Vec<_> = open.question.answers.iter().map(Answer::to_string).collect();
            refuse!("That question does not take {answer}. Answer one of: {}.", offered.join(", "));
        }
        for open in self.state.questions.take(|open| open.question.id == *id, self.out) {
            self.conclude(open, Some(answer));
        }
        Ok(())
    }

    pub(super) fn expire_questions(&mut self) {
        for open in self.state.questions.take(|open| open.is_overdue(self.now), self.out) {
            self.conclude(open, None);
        }
    }

    /// "Was that you?" stays, since stopping says nothing about who did it.
    pub(super) fn decline_all_questions(&mut self) {
        for open in self.state.questions.take(|open| open.suspicion().is_none(), self.out) {
            self.conclude(open, Some(Answer::Decline));
        }
    }

    /// Acts on an answer, or with `None` on silence.
    pub(super) fn conclude(&mut self, open: OpenQuestion, answer: Option<Answer>) {
        let OpenQuestion { question, purpose, .. } = open;
        let id = question.call_id.clone();
        let call = self.state.calls.get(&id).ok();
        let entry = AuditEntry::new(AuditKind::Answer, &question.summary);
        self.out.audit(AuditEntry {
            plugin: question.plugin.clone(),
            tool: Some(question.tool.to_string()),
            asker: Some(question.asker.clone()),
            call_id: Some(id.clone()),
            job_id: call.and_then(|call| call.info.job.clone()),
            ..entry.decided(answer.map_or(AuditDecision::Timeout, Into::into))
        });
        let yes = match answer {
            Some(answer) if !answer.is_no() => Ok(answer),
            Some(_) => Err(Refusal::Declined(question.tool.clone())),
            None => Err(Refusal::NotAnswered(question.tool.clone())),
        };
        if let Ok(answer) = yes {
            let step = call.and_then(|call| call.step.as_ref());
            self.state.grants.remembered.remember(&question, answer, step, self.out);
        }
        match purpose {
            Purpose::BeforeCall => {
                if let Ok(answer) = yes {
                    let shown = deciding(question.capabilities);
                    self.state.calls.update(&id, |call| call.approved = Some((answer, shown)));
                }
                self.out.push(Command::EndAsking(id, yes.map(|_| AskOutcome::Approved)));
            }
            Purpose::MidCall(request) => {
                // The limits stand above the player's yes, and may have been reached since the question.
                let outcome = match (yes, self.check_limits(&request)) {
                    (Ok(answer), Ok(())) => MidCallOutcome::Yes(AllowedBy::Answer(answer)),
                    (Ok(_), Err(limit)) => MidCallOutcome::No(Some(limit)),
                    (Err(_), _) => MidCallOutcome::No(None),
                };
                self.end_mid_call(&question, &request, outcome);
            }
            Purpose::Spending(offer) => {
                let granted =
                    yes.and_then(|_| self.state.grants.spending.grant(offer, self.now, self.out));
                self.out.push(Command::EndAskingToSpend(id, granted));
            }
            Purpose::WasItYou(suspicion) => self.end_was_it_you(&question, suspicion, answer),
        }
    }

    /// "Was that you?" outlives its call, so that a plugin cannot escape it by ending.
    pub(super) fn withdraw_questions_of(&mut self, call: &CallId) {
        self.withdraw(|open| open.question.call_id == *call && open.suspicion().is_none());
        if self.state.calls.get(call).is_ok_and(|call| call.waits_for.is_some()) {
            self.end_waiting(call, Err(Refusal::Withdrawn));
        }
    }

    pub(super) fn withdraw(&mut self, is_meant: impl Fn(&OpenQuestion) -> bool) {
        for OpenQuestion { question, purpose, .. } in self.state.questions.take(is_meant, self.out)
        {
            let id = question.call_id.clone();
            match purpose {
                Purpose::BeforeCall => {
                    self.out.push(Command::EndAsking(id, Err(Refusal::Withdrawn)))
                }
                Purpose::Spending(_) => {
                    self.out.push(Command::EndAskingToSpend(id, Err(Refusal::Withdrawn)))
                }
                Purpose::MidCall(request) => {
                    self.end_mid_call(&question, &request, MidCallOutcome::CallEnding)
                }
                Purpose::WasItYou(_) => {
                    question.plugin.iter().for_each(|plugin| self.out.store_plugin(plugin))
                }
            }
        }
    }
}

pub(super) fn answers_for(capabilities: Capabilities) -> Vec<Answer> {
    if always_asks(capabilities) {
        vec![Answer::Once, Answer::Decline]
    } else {
        vec![Answer::Once, Answer::Session, Answer::Always, Answer::Decline]
    }
}
