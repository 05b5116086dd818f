//! "Was that you?", and the holds that last as long as it is open.

use xivmcp_messages::actor::gate::{Suspicion, SuspicionCause};
use xivmcp_messages::actor::observer::Claim;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::effect::details;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::overview::Suspension;
use xivmcp_messages::question::{Answer, Question, QuestionKind};

use super::Transition;
use crate::clock::Now;
use crate::gate::commands::{Command, Commands};
use crate::gate::questions::{OpenQuestion, Purpose, Questions, StoredQuestion};
use crate::gate::store::PluginFile;

impl Transition<'_> {
    pub(super) fn ask_was_it_you(&mut self, call: &CallInfo, suspicion: Suspicion) {
        let Some(id) = &call.plugin else { return };
        let is_excused = matches!(suspicion.cause, SuspicionCause::Pattern(_))
            && suspicion
                .kind
                .is_some_and(|kind| self.state.grants.excuses.kinds(Some(id)).contains(kind));
        let Ok(plugin) = self.state.registry.edit(id, self.out) else { return };
        if is_excused || plugin.record.suspension.is_some() {
            return;
        }
        if let Some((question, open)) = self.state.questions.same_suspicion(call, &suspicion) {
            open.add(suspicion);
            question.summary = summary(question, open);
            question.answers = answers(open);
            return;
        }
        let mut question = draft(&self.state.questions, call, &suspicion, self.now);
        question.summary = summary(&question, &suspicion);
        if question.holds {
            self.out.audit(AuditEntry {
                detail: Some(format!("Held. {}", question.summary)),
                flagged: Some(true),
                effects: Some(suspicion.changes.effects()),
                ..call.entry(AuditKind::Hold)
            });
            if !self.state.questions.holds(id) {
                self.out.push(Command::TellPlayer(format!(
                    "{id} is held until you answer in /xivmcp. {}",
                    question.summary
                )));
                plugin.notify_status(self.out);
            }
        }
        self.state.questions.open(question, Purpose::WasItYou(suspicion), self.now, self.out);
    }

    /// Acts on an answer, or with `None` on silence.
    pub(super) fn end_was_it_you(
        &mut self,
        question: &Question,
        suspicion: Suspicion,
        answer: Option<Answer>,
    ) {
        let Some(plugin) = &question.plugin else { return };
        self.out.store_plugin(plugin);
        match answer {
            Some(answer) if !answer.is_no() => self.claimed(plugin, question, suspicion, answer),
            _ => {
                self.withdraw_suspicions_of(plugin);
                let effects = suspicion.changes.effects();
                let reason = match effects.as_slice() {
                    [] => format!(
                        "the player was asked \"{}\" and did not say yes.",
                        question.summary
                    ),
                    _ => format!(
                        "{} did what it had not declared ({}).",
                        question.tool,
                        details(&effects)
                    ),
                };
                let call_id = Some(question.call_id.clone());
                let suspension = Suspension { reason, since: self.now.wall, call_id, effects };
                // The supervisor pauses its jobs. The hold must not end a moment before the suspension begins.
                self.out.push(Command::Suspend(plugin.clone(), suspension.clone()));
                self.suspend(plugin, &suspension);
            }
        }
    }

    fn claimed(
        &mut self,
        id: &PluginId,
        question: &Question,
        suspicion: Suspicion,
        answer: Answer,
    ) {
        if let Ok(plugin) = self.state.registry.plugin(id) {
            plugin.notify_status(self.out);
        }
        let Some(kind) = suspicion.kind else { return };
        if let SuspicionCause::Pattern(_) = suspicion.cause {
            return self.state.grants.excuses.add(kind, Some(id), self.out);
        }
        self.out.push(Command::Claim(Claim {
            plugin: id.clone(),
            call: (!question.holds).then(|| question.call_id.clone()),
            kind,
            changes: suspicion.changes.ids().to_vec(),
            for_call: answer == Answer::MeForCall,
        }));
        // The call ended, and so suspended its plugin, while the player was still being asked.
        if self.state.registry.excuse_suspension(id, &question.call_id, kind, self.out) {
            self.lift(id.clone(), true).ok();
        }
        if answer == Answer::MeWhilePlaying {
            self.state.grants.excuses.add(kind, None, self.out);
        }
        // One answer is enough for a change that several plugins were asked about.
        let is_answered = |other: &Suspicion| {
            let is_covered = answer == Answer::MeWhilePlaying
                && other.cause == SuspicionCause::Hold { is_minor: true };
            other.kind == Some(kind) && (is_covered || suspicion.changes.contains(&other.changes))
        };
        for open in
            self.state.questions.take(|open| open.suspicion().is_some_and(is_answered), self.out)
        {
            self.conclude(open, Some(Answer::Me));
        }
    }

    pub(super) fn withdraw_suspicions_of(&mut self, plugin: &PluginId) {
        self.withdraw(|open| open.suspicion().is_some() && open.is_about(plugin));
    }
}

/// Asks again what was open about a plugin when the last gate ended.
pub(super) fn ask_again(
    questions: &mut Questions,
    file: &PluginFile,
    now: Now,
    out: &mut Commands,
) {
    for StoredQuestion { call: id, tool, asker, summary, suspicion } in file.questions.clone() {
        let plugin = Some(file.record.plugin.clone());
        let call = CallInfo { id, tool, plugin, asker, job: None, args: JsonText::empty_object() };
        let question = Question { summary, ..draft(questions, &call, &suspicion, now) };
        questions.open(question, Purpose::WasItYou(suspicion), now, out);
    }
}

/// Whether a question stays open through the suspension that its own call earned by ending.
pub(super) fn outlasts(open: &OpenQuestion, suspension: &Suspension) -> bool {
    open.suspicion().is_some()
        && !open.question.holds
        && suspension.call_id.as_ref() == Some(&open.question.call_id)
}

fn draft(questions: &Questions, call: &CallInfo, suspicion: &Suspicion, now: Now) -> Question {
    let question = questions.draft(call, QuestionKind::WasItYou, String::new(), now);
    let holds = suspicion.cause != SuspicionCause::LongCall;
    Question {
        answers: answers(suspicion),
        holds,
        pattern: matches!(suspicion.cause, SuspicionCause::Pattern(_)),
        effect: suspicion.kind,
        expires: question.expires.filter(|_| !holds),
        ..question
    }
}

fn summary(question: &Question, suspicion: &Suspicion) -> String {
    match &suspicion.cause {
        SuspicionCause::Pattern(counts) => counts.clone(),
        _ => format!(
            "While {} was running: {}. Was that you?",
            question.tool,
            details(&suspicion.changes.effects())
        ),
    }
}

fn answers(suspicion: &Suspicion) -> Vec<Answer> {
    match suspicion.cause {
        SuspicionCause::LongCall => vec![Answer::Me, Answer::MeForCall, Answer::NotMe],
        SuspicionCause::Hold { is_minor: true } => {
            vec![Answer::Me, Answer::MeWhilePlaying, Answer::NotMe]
        }
        SuspicionCause::Hold { .. } | SuspicionCause::Pattern(_) => vec![Answer::Me, Answer::NotMe],
    }
}
