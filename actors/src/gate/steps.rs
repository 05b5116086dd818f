//! What the gate says to jobs before and between their steps.

use std::sync::Arc;

use xivmcp_messages::call::StepOrigin;
use xivmcp_messages::capability::{Capabilities, always_asks};
use xivmcp_messages::ids::Asker;
use xivmcp_messages::question::LaterStep;
use xivmcp_messages::tool::{Provider, StepOf, Tool, deciding};
use xivmcp_messages::{Refusal, refuse};

use super::calls::Call;
use super::policy::{Command, Policy};
use super::spending::SPENDING;
use super::store::Key;

const MAX_USED_TOOLS: usize = 256;

impl Policy {
    pub fn may_run_jobs(&self, owner: &Asker) -> Result<(), Refusal> {
        self.check_not_stopped()?;
        owner.plugin().map_or(Ok(()), |plugin| self.card(plugin)?.may_run())
    }

    pub fn check_step(&mut self, owner: &Asker, name: &str) -> Result<Arc<Tool>, Refusal> {
        if let Some(plugin) = owner.plugin() {
            self.check_dependency(plugin, name)?;
        }
        let tool = self.tool(name)?;
        check_step_of(owner, &tool)?;
        self.check_available(owner, &tool)?;
        self.note_use(owner, &tool);
        self.asking(owner, &tool, self.acting_capabilities(&tool))?;
        Ok(tool)
    }

    /// All that any call of a tool may need.
    pub fn possible_capabilities(&self, tool: &Tool) -> Capabilities {
        match &tool.provider {
            Provider::Host(traits) => tool.capabilities | traits.sometimes,
            Provider::Plugin(_) => self.acting_capabilities(tool),
        }
    }

    /// Gives the owner's card the sections of a tool that is not its own.
    fn note_use(&mut self, owner: &Asker, tool: &Tool) {
        let capabilities = self.possible_capabilities(tool);
        let borrower = owner.plugin().filter(|plugin| tool.plugin() != Some(plugin));
        let Some(card) = borrower.and_then(|plugin| self.cards.get_mut(plugin)) else { return };
        let used = &mut card.record.used;
        if used.insert(tool.name.clone(), capabilities) != Some(capabilities) {
            if used.len() > MAX_USED_TOOLS {
                used.retain(|name, _| *name == tool.name);
            }
            self.commands.push(Command::Store(Key::Plugin(card.record.plugin.clone())));
        }
    }

    /// The later steps that would ask, as things stand. Destroying items is never approved ahead.
    pub fn later_asking_steps(&self, origin: &StepOrigin) -> Vec<LaterStep> {
        let owner = &origin.job.owner;
        let asking_step = |step: &Arc<xivmcp_messages::job::Step>| {
            let tool = self.tool(&step.tool).ok()?;
            let mut capabilities = self.possible_capabilities(&tool);
            let mut asking =
                self.asking(owner, &tool, capabilities).ok()? - self.remembered(owner, &tool);
            // Approving the job must not take its spending off the player's budget.
            if self.approvals_for(owner, &tool, asking).next().is_some() {
                (capabilities, asking) = (capabilities - SPENDING, asking - SPENDING);
            }
            (!asking.is_empty() && !always_asks(capabilities))
                .then(|| LaterStep { step: step.clone(), capabilities: deciding(capabilities) })
        };
        origin.later.iter().filter_map(asking_step).collect()
    }

    /// A step that was changed since the answer, or whose tool grew, is not the one approved.
    pub fn step_is_approved(&self, call: &Call, capabilities: Capabilities) -> bool {
        let Some(origin) = &call.step else { return false };
        self.approved_steps.get(&origin.job.id).into_iter().flatten().any(|approved| {
            approved.step == origin.step && deciding(capabilities).is_subset(approved.capabilities)
        })
    }

    /// A `job` answer covers one run of a step, so that no retry or resume can spend on it again.
    pub fn use_up_step_approval(&mut self, call: &Call) {
        if let Some(origin) = &call.step
            && call.launched
            && let Some(approved) = self.approved_steps.get_mut(&origin.job.id)
        {
            approved.retain(|approved| approved.step != origin.step);
        }
    }
}

pub(super) fn check_step_of(owner: &Asker, tool: &Tool) -> Result<(), Refusal> {
    let Provider::Host(traits) = &tool.provider else { return Ok(()) };
    match (traits.step_of, owner) {
        (StepOf::Anyone, _) | (StepOf::Assistant, Asker::Assistant) => Ok(()),
        (StepOf::Nobody, _) => refuse!("{} cannot be a step of a job. Leave it out.", tool.name),
        (StepOf::Assistant, _) => {
            refuse!("{} is not open to a plugin's jobs. Leave it out.", tool.name)
        }
    }
}
