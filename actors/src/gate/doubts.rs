//! "Was that you?" An open one is stored, so that a plugin does not escape it by the host ending.

use std::sync::Arc;

use xivmcp_messages::actor::observer::{News, Subject};
use xivmcp_messages::effect::EffectKind;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::overview::Suspension;
use xivmcp_messages::question::{Answer, Question, QuestionKind};

use super::policy::{Command, Policy};
use super::questions::Purpose;
use super::records::Doubt;

impl Policy {
    pub fn ask_was_it_you(&mut self, subject: &Subject, kind: Option<EffectKind>, seen: &str) {
        let card = subject.plugin.as_ref().and_then(|plugin| self.edit(plugin).ok());
        if card.is_none_or(|card| card.record.suspension.is_some()) {
            return;
        }
        let same = self.questions.iter_mut().find(|open| {
            open.question.call_id == subject.call
                && matches!(open.purpose, Purpose::WasItYou(asked @ Some(_)) if asked == kind)
        });
        if let Some(open) = same {
            return seen.clone_into(&mut Arc::make_mut(&mut open.question).summary);
        }
        let mut question = self.question(subject, QuestionKind::WasItYou, seen.to_owned());
        question.answers = vec![Answer::Me, Answer::MeForCall, Answer::NotMe];
        self.open(question, Purpose::WasItYou(kind));
    }

    pub fn settle_doubt(
        &mut self,
        question: &Question,
        kind: Option<EffectKind>,
        answer: Option<Answer>,
    ) {
        let Some(plugin) = question.plugin.clone().filter(|plugin| self.edit(plugin).is_ok())
        else {
            return;
        };
        let call = question.call_id.clone();
        if let Some(kind) = kind {
            self.commands.push(Command::Inform(call, News::Verdict(kind, answer)));
        } else if answer.is_none_or(Answer::is_no) {
            let reason =
                format!("the player was asked \"{}\" and did not say yes.", question.summary);
            let suspension = Suspension {
                reason,
                since: self.now.wall,
                call_id: Some(call),
                effects: Vec::new(),
            };
            self.commands.push(Command::Suspend(plugin, suspension));
        }
    }

    pub fn open_doubts(&self, plugin: &PluginId) -> Vec<Doubt> {
        let questions = self.questions.iter().map(|open| &open.question);
        questions
            .filter(|question| {
                question.kind == QuestionKind::WasItYou && question.plugin.as_ref() == Some(plugin)
            })
            .map(|question| Doubt {
                call: question.call_id.clone(),
                tool: question.tool.clone(),
                asker: question.asker.clone(),
                summary: question.summary.clone(),
            })
            .collect()
    }

    /// Asks again what was open when the host last ended.
    pub fn reopen_doubts(&mut self, plugin: &PluginId) {
        let stored = self.cards.get_mut(plugin).map(|card| std::mem::take(&mut card.record.doubts));
        for Doubt { call, tool, asker, summary } in stored.unwrap_or_default() {
            let args = Arc::new(serde_json::json!({}));
            let subject =
                Subject { call, tool, plugin: Some(plugin.clone()), asker, job: None, args };
            self.ask_was_it_you(&subject, None, &summary);
        }
    }
}
