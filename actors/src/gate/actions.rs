//! The player's actions. Nothing else in the host grants anything.

use std::sync::Arc;

use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::{Capabilities, Capability, Mode, always_asks};
use xivmcp_messages::ids::{GrantId, PluginId, ToolName};
use xivmcp_messages::job::JobControl;
use xivmcp_messages::overview::Suspension;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::question::Answer;
use xivmcp_messages::tool::{Access, Module};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::policy::{Command, Policy};
use super::records::OwnMode;

impl Policy {
    pub fn check_surface(&self, action: &Action, from: Surface) -> Result<(), Refusal> {
        if from == Surface::Browser && self.browser_grants() == Some(false) && self.grants(action) {
            refuse!(
                "The browser can only look, refuse and stop. Do this in the game, or let the browser grant in /xivmcp → Connect there."
            );
        }
        Ok(())
    }

    pub fn act(&mut self, action: Action, from: Surface) -> Result<(), Refusal> {
        self.check_surface(&action, from)?;
        match action {
            Action::Enable { plugin, shown } => self.enable(&plugin, &shown)?,
            Action::KeepDisabled { plugin, shown } => self.keep_disabled(&plugin, &shown)?,
            Action::AcceptChanges { plugin, shown } => {
                let on_screen = self.card(&plugin)?.on_screen(&shown)?;
                self.edit(&plugin)?.accept_changes(&on_screen);
                self.decided(
                    AuditKind::Consent,
                    &plugin,
                    "accept_changes",
                    "The player accepted its changes.",
                );
            }
            Action::DismissNotification { plugins } => {
                let meant =
                    self.cards.values_mut().filter(|card| plugins.contains(&card.record.plugin));
                meant.for_each(|card| card.notification = None);
            }
            Action::LiftSuspension { plugin, resume_jobs } => self.lift(&plugin, resume_jobs)?,
            Action::Forget { plugin } => self.forget(&plugin)?,
            Action::SetCapability { plugin, capability, mode } => {
                self.set_capability(&plugin, capability, mode)?
            }
            Action::SetTool { tool, mode } => self.set_tool(&tool, mode)?,
            Action::SetModule { module, access, mode } => self.set_module(module, access, mode),
            Action::SwitchModule { module, on } => self.switch_module(module, on),
            Action::Answer { question, answer } => self.answer(&question, answer)?,
            Action::ApproveSpending { owner, terms } => {
                owner.plugin().map(|plugin| self.edit(plugin).map(drop)).transpose()?;
                self.grant_spending(self.offer(owner, terms)?)?;
            }
            Action::Revoke { id } => self.revoke(&id)?,
            // The scheduler's to do.
            Action::Job { .. } => {}
            Action::StopAll => self.stop_everything(),
            Action::Release => {
                self.edit_host().stopped = false;
                self.audit(
                    AuditEntry::new(AuditKind::Setting, "The player released Stop everything.")
                        .decided("release"),
                );
            }
            Action::SetBrowserGrants { on } => {
                self.edit_host().browser_grants = on;
                self.audit(
                    AuditEntry::new(AuditKind::Setting, "Granting from the browser.")
                        .decided(on_off(on)),
                );
            }
        }
        self.reconcile_all();
        Ok(())
    }

    pub fn browser_grants(&self) -> Option<bool> {
        self.settings.started_in_game.then_some(self.host.browser_grants)
    }

    /// A no that cannot be stored should hold all the same. Such a yes should not begin to.
    pub fn grants_lastingly(&self, action: &Action) -> bool {
        match action {
            Action::Job { .. } => false,
            Action::Answer { answer, .. } => *answer == Answer::Always,
            _ => self.grants(action),
        }
    }

    /// Whether an action could let anything happen that could not before.
    fn grants(&self, action: &Action) -> bool {
        match action {
            Action::KeepDisabled { .. }
            | Action::DismissNotification { .. }
            | Action::Revoke { .. }
            | Action::StopAll => false,
            Action::SetCapability { plugin, capability, mode } => self
                .cards
                .get(plugin)
                .is_none_or(|card| *mode < card.record.section_mode(*capability)),
            // A tool's own setting outlasts its sections', so even an Ask may loosen a later Deny.
            Action::SetTool { mode, .. } => *mode != Some(Mode::Deny),
            Action::SetModule { module, access, mode } => {
                *mode < self.host.module(*module).mode(*access)
            }
            Action::SwitchModule { on, .. } | Action::SetBrowserGrants { on } => *on,
            Action::Answer { answer, .. } => !answer.is_no(),
            Action::Job { control, .. } => {
                !matches!(control, JobControl::Pause | JobControl::Cancel)
            }
            Action::Enable { .. }
            | Action::AcceptChanges { .. }
            | Action::LiftSuspension { .. }
            | Action::Forget { .. }
            | Action::ApproveSpending { .. }
            | Action::Release => true,
        }
    }

    fn enable(&mut self, plugin: &PluginId, shown: &str) -> Result<(), Refusal> {
        let mut on_screen = self.card(plugin)?.on_screen(shown)?;
        // A name that was on screen may have been given up since, and taken by another plugin.
        Arc::make_mut(&mut on_screen)
            .retain(|name, _| self.holder(name.as_str()).is_none_or(|holder| holder == plugin));
        self.edit(plugin)?.enable(&on_screen);
        let names: Vec<_> = on_screen.keys().map(ToolName::as_str).collect();
        self.decided(
            AuditKind::Consent,
            plugin,
            "enable",
            &format!("The player enabled it, with: {}.", names.join(", ")),
        );
        Ok(())
    }

    fn keep_disabled(&mut self, plugin: &PluginId, shown: &str) -> Result<(), Refusal> {
        // A no must never fail. If its view is too old, the player is merely asked again.
        let on_screen = self.card(plugin)?.on_screen(shown).unwrap_or_default();
        self.edit(plugin)?.keep_disabled(&on_screen);
        self.cancel_calls(|call| call.involves(plugin), &refusal!("The player disabled {plugin}."));
        self.decided(AuditKind::Consent, plugin, "keep_disabled", "The player keeps it disabled.");
        Ok(())
    }

    /// Says whether the plugin was not suspended before.
    pub fn suspend(&mut self, plugin: &PluginId, suspension: Suspension) -> bool {
        let card = self.edit(plugin).ok().filter(|card| card.record.suspension.is_none());
        let Some(card) = card else {
            self.commands.push(Command::CloseCases(plugin.clone()));
            return false;
        };
        card.record.suspension = Some(suspension.clone());
        if let Err(reason) = card.may_run() {
            self.stop_plugin(plugin, &reason);
        }
        self.audit(AuditEntry {
            call_id: suspension.call_id,
            flagged: Some(true),
            effects: Some(suspension.effects),
            ..AuditEntry::about(
                AuditKind::Suspension,
                plugin,
                format!("Suspended: {}", suspension.reason),
            )
        });
        self.reconcile(plugin);
        true
    }

    fn lift(&mut self, plugin: &PluginId, resume_jobs: bool) -> Result<(), Refusal> {
        if self.edit(plugin)?.record.suspension.take().is_none() {
            refuse!("{plugin} is not suspended, so there is nothing to lift.");
        }
        self.decided(AuditKind::Lift, plugin, "lift", "The player lifted its suspension.");
        self.commands.push(Command::Lifted { plugin: plugin.clone(), resume_jobs });
        Ok(())
    }

    fn set_capability(
        &mut self,
        plugin: &PluginId,
        capability: Capability,
        mode: Mode,
    ) -> Result<(), Refusal> {
        check_settable(mode, capability.into())?;
        self.edit(plugin)?.record.modes.insert(capability, mode);
        self.decided(
            AuditKind::Setting,
            plugin,
            mode_id(Some(mode)),
            &format!("{} was set.", capability.title()),
        );
        self.status_changed(plugin);
        Ok(())
    }

    fn set_tool(&mut self, name: &ToolName, mode: Option<Mode>) -> Result<(), Refusal> {
        let mut entry =
            AuditEntry::new(AuditKind::Setting, format!("{name} was set.")).decided(mode_id(mode));
        entry.tool = Some(name.to_string());
        if self.own_tool(name.as_str()).is_some() {
            set_or_remove(&mut self.edit_host().own_modes, name, mode);
        } else {
            let (plugin, capabilities) = self.plugin_tool(name)?;
            mode.map_or(Ok(()), |mode| check_settable(mode, capabilities))?;
            let own = mode.map(|mode| OwnMode { mode, capabilities });
            set_or_remove(&mut self.edit(&plugin)?.record.own_modes, name, own);
            self.status_changed(&plugin);
            entry.plugin = Some(plugin);
        }
        self.audit(entry);
        Ok(())
    }

    /// Whose tool it is and what decides it, also while its plugin is away.
    fn plugin_tool(&self, name: &ToolName) -> Result<(PluginId, Capabilities), Refusal> {
        let card = self.holder(name.as_str()).and_then(|plugin| self.cards.get(plugin));
        let card = card.ok_or_else(|| refusal!("There is no tool {name}. /xivmcp lists them."))?;
        let offered = card.tools.get(name).map(|tool| card.acting_capabilities(tool));
        let consented = card.record.consented.get(name).map(|tool| tool.capabilities);
        Ok((card.record.plugin.clone(), offered.or(consented).unwrap_or_default()))
    }

    fn set_module(&mut self, module: Module, access: Access, mode: Mode) {
        let mut setting = self.host.module(module);
        match access {
            Access::Reading => setting.reading = mode,
            Access::Changes => setting.changes = mode,
        }
        self.edit_host().modules.insert(module, setting);
        let detail = format!("{} was set for the {} module.", access.title(), module.title());
        self.audit(AuditEntry::new(AuditKind::Setting, detail).decided(mode_id(Some(mode))));
    }

    fn switch_module(&mut self, module: Module, on: bool) {
        let setting = super::records::ModuleSetting { on, ..self.host.module(module) };
        self.edit_host().modules.insert(module, setting);
        self.commands.push(Command::ToolsChanged);
        if let Err(reason) = self.check_module_on(module) {
            self.cancel_calls(|call| call.tool.module() == Some(module), &reason);
        }
        let detail = format!("The {} module was switched.", module.title());
        self.audit(AuditEntry::new(AuditKind::Setting, detail).decided(on_off(on)));
    }

    fn revoke(&mut self, id: &GrantId) -> Result<(), Refusal> {
        let Some(answer) = self.host.remembered.iter().find(|answer| answer.id == *id) else {
            return self.revoke_spending(id);
        };
        self.audit(AuditEntry {
            plugin: answer.plugin.clone(),
            tool: Some(answer.tool.to_string()),
            asker: Some(answer.asker.clone()),
            ..AuditEntry::new(AuditKind::Setting, "The player revoked a remembered answer.")
                .decided("revoke")
        });
        self.forget_answers(|answer| answer.id == *id);
        Ok(())
    }

    fn stop_everything(&mut self) {
        self.edit_host().stopped = true;
        self.audit(
            AuditEntry::new(AuditKind::Setting, "The player pressed Stop everything.")
                .decided("stop_all"),
        );
        if let Err(reason) = self.check_not_stopped() {
            self.commands.push(Command::PauseAllJobs(reason.clone()));
            self.calls.values().for_each(|call| call.cancel.cancel(reason.clone()));
            self.decline_all_questions();
        }
    }

    fn decided(&mut self, kind: AuditKind, plugin: &PluginId, decision: &str, detail: &str) {
        let as_it_spells_itself = self.cards.get(plugin).map_or(plugin, |card| &card.record.plugin);
        self.audit(AuditEntry::about(kind, as_it_spells_itself, detail).decided(decision));
        self.reconcile(plugin);
    }
}

fn check_settable(mode: Mode, capabilities: Capabilities) -> Result<(), Refusal> {
    if mode == Mode::Allow && always_asks(capabilities) {
        refuse!("Destroying items can never be set to Allow. Choose Ask or Deny.");
    }
    Ok(())
}

fn set_or_remove<T>(
    modes: &mut std::collections::BTreeMap<ToolName, T>,
    tool: &ToolName,
    mode: Option<T>,
) {
    match mode {
        Some(mode) => modes.insert(tool.clone(), mode),
        None => modes.remove(tool),
    };
}

fn mode_id(mode: Option<Mode>) -> &'static str {
    match mode {
        Some(Mode::Allow) => "allow",
        Some(Mode::Ask) => "ask",
        Some(Mode::Deny) => "deny",
        None => "follow_sections",
    }
}

fn on_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}
