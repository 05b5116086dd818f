//! "Was that you?", which the observer has the gate ask.

use std::sync::Arc;

use xivmcp_messages::actor::observer::WatchUpdate;
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::effect::EffectKind;
use xivmcp_messages::overview::Suspension;
use xivmcp_messages::question::{Answer, Question, QuestionKind};

use super::Transition;
use crate::clock::Now;
use crate::gate::commands::{Command, Commands};
use crate::gate::questions::{Purpose, Questions, StoredQuestion};
use crate::gate::store::PluginFile;

impl Transition<'_> {
    pub fn ask_was_it_you(&mut self, call: &CallInfo, kind: EffectKind, summary: String) {
        let plugin =
            call.plugin.as_ref().and_then(|id| self.state.registry.decide_about(id, self.out).ok());
        let may_ask = plugin.is_some_and(|plugin| plugin.record.suspension.is_none());
        if may_ask && !self.state.questions.reword(&call.id, kind, &summary) {
            let question = draft(&self.state.questions, call, summary, self.now);
            let purpose = Purpose::WasItYou { kind: Some(kind), restored: false };
            self.state.questions.open(question, purpose, self.now, self.out);
        }
    }

    pub(super) fn end_was_it_you(
        &mut self,
        question: &Question,
        kind: Option<EffectKind>,
        restored: bool,
        answer: Option<Answer>,
    ) {
        let Some(plugin) = question.plugin.clone() else { return };
        self.out.store_plugin(&plugin);
        if let Some(kind) = kind {
            self.out.push(Command::UpdateWatch(
                question.call_id.clone(),
                WatchUpdate::Answered(kind, answer),
            ));
        }
        if restored && answer.is_none_or(Answer::is_no) {
            let suspension = Suspension {
                reason: format!(
                    "the player was asked \"{}\" and did not say yes.",
                    question.summary
                ),
                since: self.now.wall,
                call_id: Some(question.call_id.clone()),
                effects: Vec::new(),
            };
            self.out.push(Command::Suspend(plugin, suspension));
        }
    }
}

/// Asks again what was open about a plugin when the last gate ended.
pub(super) fn ask_again(
    questions: &mut Questions,
    file: &PluginFile,
    now: Now,
    out: &mut Commands,
) {
    for StoredQuestion { call: id, tool, asker, summary, kind } in file.questions.clone() {
        let plugin = Some(file.record.plugin.clone());
        let call =
            CallInfo { id, tool, plugin, asker, job: None, args: Arc::new(serde_json::json!({})) };
        let question = draft(questions, &call, summary, now);
        questions.open(question, Purpose::WasItYou { kind, restored: true }, now, out);
    }
}

fn draft(questions: &Questions, call: &CallInfo, summary: String, now: Now) -> Question {
    let answers = vec![Answer::Me, Answer::MeForCall, Answer::NotMe];
    Question { answers, ..questions.draft(call, QuestionKind::WasItYou, summary, now) }
}
