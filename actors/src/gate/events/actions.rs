//! The player's actions, and what the player sees. Nothing else in the host grants anything.

use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::Mode;
use xivmcp_messages::ids::{Asker, ToolName};
use xivmcp_messages::job::JobControl;
use xivmcp_messages::overview::GateView;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::question::{Answer, QuestionKind};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::{Machines, Transition};
use crate::gate::commands::Command;
use crate::gate::grants::SpendingOffer;
use crate::gate::views;

impl Transition<'_> {
    pub fn act(&mut self, action: Action, from: Surface) -> Result<(), Refusal> {
        self.check_surface(&action, from)?;
        let Machines { registry, grants, .. } = &mut *self.state;
        let out = &mut *self.out;
        match action {
            Action::Enable { plugin, shown } => registry.enable(&plugin, &shown, out)?,
            Action::KeepDisabled { plugin, shown } => {
                registry.keep_disabled(&plugin, &shown, out)?;
                self.cancel_calls(
                    |call| call.involves(&plugin),
                    &Refusal::Disabled(plugin.clone()),
                );
            }
            Action::RefuseAdditions { plugin, shown } => {
                registry.refuse_additions(&plugin, &shown, out)?
            }
            Action::AcceptChanges { plugin, shown } => {
                registry.accept_changes(&plugin, &shown, out)?
            }
            Action::DismissNotification { plugins } => registry.dismiss_notifications(&plugins),
            Action::LiftSuspension { plugin, resume_jobs } => self.lift(plugin, resume_jobs)?,
            Action::Forget { plugin } => {
                let erased = registry.forget(&plugin, out)?;
                self.erased(erased);
            }
            Action::SetCapability { plugin, capability, mode } => {
                let plugin = registry.edit(&plugin, out)?;
                grants.modes.set_capability(plugin.id(), capability, mode, out)?;
                plugin.notify_status(out);
            }
            Action::SetTool { tool, mode } => self.set_tool(&tool, mode)?,
            Action::SetModule { module, access, mode } => {
                grants.modes.set_module(module, access, mode, out)
            }
            Action::SwitchModule { module, on } => {
                grants.modes.switch_module(module, on, out);
                self.cancel_calls(
                    |call| !on && call.tool.switched_with() == Some(module),
                    &Refusal::ModuleOff(module),
                );
            }
            Action::Answer { question, answer } => self.answer(&question, answer)?,
            Action::ApproveSpending { owner, terms } => {
                if let Some(plugin) = owner.plugin() {
                    registry.edit(plugin, out)?;
                }
                let provider = registry.provider_of_all(&terms.tools);
                let offer = SpendingOffer::new(owner, provider, terms, self.game)?;
                grants.spending.grant(offer, self.now, out)?;
            }
            Action::Revoke { id } => {
                if !grants.remembered.revoke(&id, out) && !grants.excuses.revoke(&id, out) {
                    self.revoke_spending(&id)?;
                }
            }
            // The scheduler's to do.
            Action::Job { .. } => {}
            // Saved jobs have their own actor.
            Action::RunSavedJob { .. }
            | Action::SetSchedule { .. }
            | Action::DeleteSavedJob { .. } => {}
            Action::SetLimits(change) => grants.limits.change(&change, self.game, out)?,
            Action::RevealToken => out.audit(AuditEntry::new(
                AuditKind::Setting,
                "The player took the assistant's token.",
            )),
            Action::TokenRenewed => {
                out.audit(AuditEntry::new(
                    AuditKind::Setting,
                    "The player replaced the assistant's token.",
                ));
                self.cancel_calls_of_old_token();
            }
            Action::StopAll => {
                grants.modes.set_stopped(true, out);
                out.push(Command::PauseAllJobs);
                self.state.calls.cancel(|_| true, &Refusal::Stopped);
                self.decline_all_questions();
            }
            Action::Release => grants.modes.set_stopped(false, out),
            Action::SetBrowserGrants { on } => grants.modes.set_browser_grants(on, out),
        }
        self.review();
        Ok(())
    }

    /// A job's steps run without the assistant, so only those that the player was asked about go.
    fn cancel_calls_of_old_token(&mut self) {
        let asked = self.calls_with_open_questions();
        self.cancel_calls(
            |call| {
                let waits = !call.launched && (call.step.is_none() || call.approved.is_some());
                call.info.asker == Asker::Assistant && (waits || asked.contains(&call.info.id))
            },
            &Refusal::TokenRenewed,
        );
    }

    /// A plugin's tool can be set while the plugin is away, too.
    fn set_tool(&mut self, name: &ToolName, mode: Option<Mode>) -> Result<(), Refusal> {
        let Machines { registry, grants, .. } = &mut *self.state;
        if registry.own_tool(name.as_str()).is_some() {
            grants.modes.set_own_tool(name, mode, self.out);
            return Ok(());
        }
        let holder = registry.holder(name.as_str()).cloned();
        let holder =
            holder.ok_or_else(|| refusal!("There is no tool {name}. /xivmcp lists them."))?;
        let plugin = registry.edit(&holder, self.out)?;
        grants.modes.set_plugin_tool(
            plugin.id(),
            name,
            plugin.acting_capabilities(name),
            mode,
            self.out,
        )?;
        plugin.notify_status(self.out);
        Ok(())
    }

    pub fn show(&mut self) -> GateView {
        self.state.registry.mark_drawn();
        self.state.grants.spending.expire(self.now, self.out);
        views::decisions(self.facts(), self.browser_grants())
    }

    /// Whether the browser may grant; `None` where it always may.
    fn browser_grants(&self) -> Option<bool> {
        self.state.started_in_game.then(|| self.state.grants.modes.browser_grants())
    }

    pub fn check_surface(&self, action: &Action, from: Surface) -> Result<(), Refusal> {
        if from == Surface::Browser && self.browser_grants() == Some(false) && self.is_grant(action)
        {
            refuse!(
                "The browser can only look, refuse and stop. Do this in the game, or let the browser grant in /xivmcp → Connect there."
            );
        }
        Ok(())
    }

    /// A no that cannot be stored should hold all the same. Such a yes should not begin to.
    pub fn is_lasting_grant(&self, action: &Action) -> bool {
        match action {
            Action::Job { .. } | Action::RunSavedJob { .. } | Action::RevealToken => false,
            Action::Answer { question, answer } => {
                let open = self.state.questions.iter().find(|open| open.question.id == *question);
                let is_stored = open.is_some_and(|open| open.question.kind != QuestionKind::Call);
                *answer == Answer::Always || (is_stored && !answer.is_no())
            }
            _ => self.is_grant(action),
        }
    }

    /// Whether an action could let anything happen that could not before.
    fn is_grant(&self, action: &Action) -> bool {
        let modes = &self.state.grants.modes;
        match action {
            Action::KeepDisabled { .. }
            | Action::DismissNotification { .. }
            | Action::Revoke { .. }
            | Action::DeleteSavedJob { .. }
            | Action::TokenRenewed
            | Action::StopAll => false,
            Action::SetLimits(change) => self.state.grants.limits.is_loosened_by(change, self.game),
            Action::SetCapability { plugin, capability, mode } => {
                *mode < modes.capability_mode(plugin, *capability)
            }
            // A tool's own setting outlasts its sections', so even an Ask may loosen a later Deny.
            Action::SetTool { mode, .. } => *mode != Some(Mode::Deny),
            Action::SetModule { module, access, mode } => {
                *mode < modes.module_mode(*module, *access)
            }
            Action::SwitchModule { on, .. } | Action::SetBrowserGrants { on } => *on,
            Action::Answer { answer, .. } => !answer.is_no(),
            Action::Job { control, .. } => {
                !matches!(control, JobControl::Pause | JobControl::Cancel)
            }
            Action::SetSchedule { schedule, .. } => schedule.is_some(),
            Action::Enable { .. }
            | Action::RunSavedJob { .. }
            | Action::AcceptChanges { .. }
            | Action::LiftSuspension { .. }
            | Action::Forget { .. }
            | Action::ApproveSpending { .. }
            | Action::RefuseAdditions { .. }
            | Action::RevealToken
            | Action::Release => true,
        }
    }
}
