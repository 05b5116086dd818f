//! Answers that outlast their question: `session`, `always` and `job`.

use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::{Asker, GrantId, PluginId};
use xivmcp_messages::overview::RememberedAnswer;
use xivmcp_messages::question::{Answer, LaterStep, Question};
use xivmcp_messages::tool::{Tool, deciding};

use super::policy::{Command, Policy};

impl Policy {
    pub fn remember(&mut self, question: &Question, answer: Answer) {
        let capabilities = deciding(question.capabilities);
        match (answer, &question.job) {
            (Answer::Session | Answer::Always, _) => {
                let remembered = RememberedAnswer {
                    id: GrantId::random(),
                    asker: question.asker.clone(),
                    tool: question.tool.clone(),
                    plugin: question.plugin.clone(),
                    capabilities,
                    always: answer == Answer::Always,
                };
                let host = if remembered.always { self.edit_host() } else { &mut self.host };
                host.remembered.push(remembered);
            }
            (Answer::Job, Some(job)) => {
                // This step too, in case it is paused while it waits for its turn.
                let origin = self.calls.get(&question.call_id).and_then(|call| call.step.as_ref());
                let this =
                    origin.map(|origin| LaterStep { step: origin.step.clone(), capabilities });
                let steps = this.into_iter().chain(job.later_steps.iter().cloned());
                self.approved_steps.insert(job.id.clone(), steps.collect());
            }
            _ => {}
        }
    }

    /// The capabilities that remembered answers cover for this asker and this tool.
    pub fn remembered(&self, asker: &Asker, tool: &Tool) -> Capabilities {
        let applies = |answer: &&RememberedAnswer| {
            answer.tool == tool.name
                && answer.asker == *asker
                && answer.plugin.as_ref() == tool.plugin()
        };
        let answers = self.host.remembered.iter().filter(applies);
        answers.fold(Capabilities::empty(), |all, answer| all | answer.capabilities)
    }

    pub fn end_session_of(&mut self, plugin: &PluginId) {
        self.forget_answers(|answer| {
            !answer.always
                && [answer.plugin.as_ref(), answer.asker.plugin()].contains(&Some(plugin))
        });
    }

    pub fn forget_answers(&mut self, is_meant: impl Fn(&RememberedAnswer) -> bool) {
        let gone: Vec<_> = self.host.remembered.extract_if(.., |answer| is_meant(answer)).collect();
        if gone.iter().any(|answer| answer.always) {
            self.edit_host();
        }
        self.commands.push(Command::Redraw);
    }
}
