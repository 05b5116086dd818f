//! Answers that outlast their question: `session`, `always` and `job`.

use std::collections::HashMap;

use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::call::StepOrigin;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::{Asker, GrantId, JobId, PluginId};
use xivmcp_messages::overview::RememberedAnswer;
use xivmcp_messages::question::{Answer, LaterStep, Question};
use xivmcp_messages::tool::{Tool, deciding};

use crate::gate::commands::{Command, Commands};

pub struct RememberedAnswers {
    answers: Vec<RememberedAnswer>,
    /// The steps that the answer `job` approved.
    approved_steps: HashMap<JobId, Vec<LaterStep>>,
}

impl RememberedAnswers {
    pub fn new(answers: Vec<RememberedAnswer>) -> Self {
        Self { answers, approved_steps: HashMap::new() }
    }

    pub fn all(&self) -> &[RememberedAnswer] {
        &self.answers
    }

    /// The capabilities that they cover for this asker and this tool.
    pub fn covering(&self, asker: &Asker, tool: &Tool) -> Capabilities {
        let applies = |answer: &&RememberedAnswer| {
            answer.tool == tool.name
                && answer.asker == *asker
                && answer.plugin.as_ref() == tool.plugin()
        };
        self.answers.iter().filter(applies).flat_map(|answer| answer.capabilities).collect()
    }

    /// A step that was changed since the answer, or whose tool grew, is not the one approved.
    pub fn covers_step(&self, origin: &StepOrigin, capabilities: Capabilities) -> bool {
        self.approved_steps.get(&origin.job.id).into_iter().flatten().any(|approved| {
            approved.step == origin.step && deciding(capabilities).is_subset(approved.capabilities)
        })
    }

    pub fn remember(
        &mut self,
        question: &Question,
        answer: Answer,
        step: Option<&StepOrigin>,
        out: &mut Commands,
    ) {
        let capabilities = deciding(question.capabilities);
        match (answer, &question.job) {
            (Answer::Session | Answer::Always, _) => self.answers.push(RememberedAnswer {
                id: GrantId::random(),
                asker: question.asker.clone(),
                tool: question.tool.clone(),
                plugin: question.plugin.clone(),
                capabilities,
                always: answer == Answer::Always,
            }),
            (Answer::Job, Some(job)) => {
                // This step too, in case it is paused while it waits for its turn.
                let this = step.map(|origin| LaterStep {
                    step: origin.step.clone(),
                    capabilities,
                    max_runs: job.max_runs,
                });
                let steps = this.into_iter().chain(job.later_steps.iter().cloned());
                self.approved_steps.insert(job.id.clone(), steps.collect());
            }
            _ => {}
        }
        if answer == Answer::Always {
            out.store_host();
        }
    }

    /// A `job` answer covers the runs that its question stated, so no retry or resume spends more.
    pub fn use_up(&mut self, origin: &StepOrigin) {
        if let Some(approved) = self.approved_steps.get_mut(&origin.job.id) {
            approved.retain_mut(|approved| {
                approved.max_runs =
                    approved.max_runs.saturating_sub((approved.step == origin.step).into());
                approved.max_runs > 0
            });
        }
    }

    pub fn forget_job(&mut self, job: &JobId) {
        self.approved_steps.remove(job);
    }

    pub fn end_session_of(&mut self, plugin: &PluginId, out: &mut Commands) {
        self.forget(|answer| !answer.always && answer.plugins().any(|it| it == plugin), out);
    }

    /// Says whether there was such an answer.
    pub fn revoke(&mut self, id: &GrantId, out: &mut Commands) -> bool {
        let Some(answer) = self.answers.iter().find(|answer| answer.id == *id) else {
            return false;
        };
        let entry = AuditEntry::new(AuditKind::Setting, "The player revoked a remembered answer.");
        out.audit(AuditEntry {
            plugin: answer.plugin.clone(),
            tool: Some(answer.tool.to_string()),
            asker: Some(answer.asker.clone()),
            ..entry.decided(AuditDecision::Revoke)
        });
        self.forget(|answer| answer.id == *id, out);
        true
    }

    pub fn forget(&mut self, is_meant: impl Fn(&RememberedAnswer) -> bool, out: &mut Commands) {
        for answer in self.answers.extract_if(.., |answer| is_meant(answer)) {
            if answer.always { out.store_host() } else { out.push(Command::Redraw) }
        }
    }
}
