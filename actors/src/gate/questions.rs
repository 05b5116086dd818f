//! The questions that are open, and what their answers lead to.

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::time::Instant;
use xivmcp_messages::actor::gate::{Asked, Decision};
use xivmcp_messages::actor::observer::Subject;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capabilities, Capability, always_asks};
use xivmcp_messages::effect::EffectKind;
use xivmcp_messages::ids::{Asker, CallId, QuestionId};
use xivmcp_messages::limits::QUESTIONS_PER_ASKER;
use xivmcp_messages::overview::SpendingApproval;
use xivmcp_messages::question::{Answer, Question, QuestionJob, QuestionKind};
use xivmcp_messages::tool::deciding;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::mid_call::Ruling;
use super::policy::{Command, Policy};
use super::spending::{Offer, SPENDING};
use crate::clock;

pub(super) type Waiter<T> = oneshot::Sender<Result<T, Refusal>>;

pub(super) struct OpenQuestion {
    pub question: Arc<Question>,
    pub deadline: Option<Instant>,
    pub purpose: Purpose,
}

pub(super) enum Purpose {
    BeforeCall(Waiter<Asked>),
    MidCall(Capability),
    Spending(Offer, Waiter<SpendingApproval>),
    /// With no kind, it is left from before a restart, and no watch waits for the answer.
    WasItYou(Option<EffectKind>),
}

impl Policy {
    /// A question about a call, to be filled in further by whoever asks it.
    pub fn question(&self, subject: &Subject, kind: QuestionKind, summary: String) -> Question {
        Question {
            id: QuestionId::random(),
            kind,
            asker: subject.asker.clone(),
            tool: subject.tool.clone(),
            plugin: subject.plugin.clone(),
            call_id: subject.call.clone(),
            capabilities: Capabilities::empty(),
            summary,
            mid_call: false,
            args: subject.args.clone(),
            answers: vec![Answer::Once, Answer::Decline],
            asked: self.now.wall,
            expires: Some(clock::after(self.now.wall, self.settings.approval_timeout)),
            job: None,
        }
    }

    /// A mid-call question counts as its plugin's, so that no plugin can use up another's room.
    pub fn check_room_to_ask(&self, asker: &Asker) -> Result<(), Refusal> {
        let counts = |open: &&OpenQuestion| match open.purpose {
            Purpose::BeforeCall(_) | Purpose::Spending(..) => open.question.asker == *asker,
            Purpose::MidCall(_) => open.question.plugin.as_ref() == asker.plugin(),
            Purpose::WasItYou(_) => false,
        };
        if self.questions.iter().filter(counts).count() >= QUESTIONS_PER_ASKER {
            refuse!(
                "{QUESTIONS_PER_ASKER} questions are open for {asker}, which is the limit. Wait for the player to answer some."
            );
        }
        Ok(())
    }

    pub fn open(&mut self, question: Question, purpose: Purpose) {
        let deadline = question.expires.map(|_| self.now.steady + self.settings.approval_timeout);
        self.questions.push(OpenQuestion { question: Arc::new(question), deadline, purpose });
        self.commands.push(Command::Redraw);
    }

    pub fn ask_before_call(&mut self, id: &CallId, waiter: Waiter<Asked>) {
        match self.question_before_call(id) {
            Ok(Some(question)) => self.open(question, Purpose::BeforeCall(waiter)),
            settled => drop(waiter.send(settled.map(|_| Asked::Overtaken))),
        }
    }

    fn question_before_call(&mut self, id: &CallId) -> Result<Option<Question>, Refusal> {
        if self.decide(id, None)? != Decision::Ask {
            return Ok(None);
        }
        let call = self.call(id)?;
        self.check_room_to_ask(&call.subject.asker)?;
        let mut acting = self.capabilities_of(call);
        let who = call.subject.asker.plugin().map_or("The assistant", |plugin| plugin.as_str());
        let mut summary = format!("{who} wants to run {}.", call.tool.name);
        if self.budget(call).is_some() {
            acting -= SPENDING;
            summary += " What it spends comes out of your spending approval.";
        }
        let mut question = self.question(&call.subject, QuestionKind::Call, summary);
        question.capabilities = if call.tool.read_only() { deciding(acting) } else { acting };
        question.answers = answers_for(acting);
        if let Some(origin) = &call.step {
            let mut later_steps = Vec::new();
            if !always_asks(acting) {
                later_steps = self.later_asking_steps(origin);
                question.answers.insert(1, Answer::Job);
            }
            let (id, name) = (origin.job.id.clone(), origin.job.name.clone());
            (question.job, question.expires) = (Some(QuestionJob { id, name, later_steps }), None);
        }
        Ok(Some(question))
    }

    pub fn answer(&mut self, id: &QuestionId, answer: Answer) -> Result<(), Refusal> {
        let is_live = |open: &OpenQuestion| {
            let call = self.calls.get(&open.question.call_id);
            matches!(open.purpose, Purpose::WasItYou(_))
                || call.is_some_and(|call| call.cancel.reason().is_none())
        };
        let found = self.questions.iter().enumerate().find(|(_, open)| open.question.id == *id);
        let Some((index, open)) = found.filter(|(_, open)| is_live(open)) else {
            refuse!("That question is no longer open, so the answer changed nothing.");
        };
        if !open.question.answers.contains(&answer) {
            let offered: Vec<_> = open.question.answers.iter().map(|answer| answer.id()).collect();
            refuse!(
                "That question does not take {}. Answer one of: {}.",
                answer.id(),
                offered.join(", ")
            );
        }
        let open = self.questions.remove(index);
        self.conclude(open, Some(answer));
        self.review_calls();
        Ok(())
    }

    pub fn expire_questions(&mut self) {
        let now = self.now.steady;
        for open in self.take_questions(|open| open.deadline.is_some_and(|at| at <= now)) {
            self.conclude(open, None);
        }
    }

    pub fn decline_all_questions(&mut self) {
        for open in self.take_questions(|_| true) {
            let no = open.question.answers.iter().copied().find(|answer| answer.is_no());
            self.conclude(open, no);
        }
    }

    /// Acts on an answer, or with `None` on silence.
    fn conclude(&mut self, open: OpenQuestion, answer: Option<Answer>) {
        let OpenQuestion { question, purpose, .. } = open;
        self.audit(AuditEntry {
            plugin: question.plugin.clone(),
            tool: Some(question.tool.to_string()),
            asker: Some(question.asker.clone()),
            call_id: Some(question.call_id.clone()),
            job_id: self.calls.get(&question.call_id).and_then(|call| call.subject.job.clone()),
            ..AuditEntry::new(AuditKind::Answer, &question.summary)
                .decided(answer.map_or("timeout", Answer::id))
        });
        let yes = match answer {
            Some(answer) if !answer.is_no() => Ok(answer),
            Some(_) => Err(refusal!(
                "The player declined {}. Ask them before trying it again.",
                question.tool
            )),
            None => Err(refusal!(
                "The player did not answer about {} in time, so it counts as declined. Try again when they are there.",
                question.tool
            )),
        };
        if let Ok(answer) = yes {
            self.remember(&question, answer);
        }
        match purpose {
            Purpose::BeforeCall(waiter) => {
                if let (Ok(answer), Some(call)) = (&yes, self.calls.get_mut(&question.call_id)) {
                    call.approved = Some((*answer, deciding(question.capabilities)));
                }
                waiter.send(yes.map(|_| Asked::Approved)).ok();
            }
            Purpose::MidCall(capability) => {
                self.settle_mid_call(
                    &question,
                    capability,
                    yes.map_or(Ruling::No, |_| Ruling::Yes),
                );
            }
            Purpose::Spending(offer, waiter) => {
                waiter.send(yes.and_then(|_| self.grant_spending(offer))).ok();
            }
            Purpose::WasItYou(kind) => self.settle_doubt(&question, kind, answer),
        }
    }

    /// Oldest first.
    pub fn calls_awaiting_answers(&self) -> impl Iterator<Item = CallId> {
        let before_call = |open: &&OpenQuestion| matches!(open.purpose, Purpose::BeforeCall(_));
        self.questions.iter().filter(before_call).map(|open| open.question.call_id.clone())
    }

    /// Ends the question before a call, because a change of settings has answered it.
    pub fn wake(&mut self, call: &CallId) {
        let before_it = |open: &OpenQuestion| {
            open.question.call_id == *call && matches!(open.purpose, Purpose::BeforeCall(_))
        };
        if let Some(Purpose::BeforeCall(waiter)) =
            self.take_questions(before_it).pop().map(|open| open.purpose)
        {
            waiter.send(Ok(Asked::Overtaken)).ok();
        }
    }

    /// "Was that you?" outlives its call, so that a plugin cannot escape it by ending.
    pub fn withdraw_questions_of(&mut self, call: &CallId) {
        self.withdraw_questions(|question| {
            question.call_id == *call && question.kind != QuestionKind::WasItYou
        });
    }

    pub fn withdraw_questions(&mut self, is_meant: impl Fn(&Question) -> bool) {
        for open in self.take_questions(|open| is_meant(&open.question)) {
            if let Purpose::MidCall(capability) = open.purpose {
                self.settle_mid_call(&open.question, capability, Ruling::Moot);
            }
        }
    }

    pub fn take_questions(
        &mut self,
        is_meant: impl Fn(&OpenQuestion) -> bool,
    ) -> Vec<OpenQuestion> {
        let taken: Vec<_> = self.questions.extract_if(.., |open| is_meant(open)).collect();
        if !taken.is_empty() {
            self.commands.push(Command::Redraw);
        }
        taken
    }
}

pub(super) fn answers_for(capabilities: Capabilities) -> Vec<Answer> {
    if always_asks(capabilities) {
        vec![Answer::Once, Answer::Decline]
    } else {
        vec![Answer::Once, Answer::Session, Answer::Always, Answer::Decline]
    }
}
