//! The decision about a call: a pure function of the gate's machines, the game and the time.

mod spending;

use xivmcp_messages::actor::gate::{AllowedBy, Decision};
use xivmcp_messages::call::{CallInfo, Obstacle, StepOrigin};
use xivmcp_messages::capability::{Capabilities, Capability, Mode, SPENDING, always_asks};
use xivmcp_messages::game::{Condition, Game};
use xivmcp_messages::ids::{Asker, PluginId};
use xivmcp_messages::question::{Answer, LaterStep};
use xivmcp_messages::step::PlannedStep;
use xivmcp_messages::tool::{
    Access, GET_GAME_STATUS, Module, Provider, Tool, ToolKind, UsableIn, WAIT_FOR, deciding,
};
use xivmcp_messages::{LimitReached, Refusal, refuse};

use super::calls::{AdmittedCall, Calls};
use super::grants::Grants;
use super::questions::Questions;
use super::registry::Registry;
use crate::clock::Now;
use crate::ledger::RecentSpending;

/// All that a decision rests on. Nothing here can be changed through it.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub registry: &'a Registry,
    pub grants: &'a Grants,
    pub calls: &'a Calls,
    pub questions: &'a Questions,
    pub game: &'a Game,
    pub recent_spending: &'a RecentSpending,
    pub now: Now,
}

/// Whether a call may run now, must wait or be asked about, or why it is refused.
pub fn decide(call: &AdmittedCall, facts: Facts) -> Result<Decision, Refusal> {
    let CallInfo { id, asker, .. } = &call.info;
    let tool = &call.tool;
    let acts = facts.registry.acts(tool);
    if call.was_asked_on_another_character(facts.game) {
        return Err(Refusal::CharacterChanged);
    }
    facts.check_available(asker, tool)?;
    if acts || tool.kind == ToolKind::Defers {
        facts.check_not_stopped()?;
    }
    let needed = facts.needed_by(call);
    let at_ask = facts.at_ask(asker, tool, needed)?;
    // Without a game the call is refused for that, which is the more useful thing to hear.
    if facts.game.linked {
        facts.check_may_spend(needed)?;
    }

    // A step waits for what refuses a direct call.
    let held = tool.plugin().into_iter().chain(asker.plugin()).find(|it| facts.questions.holds(it));
    let quiet =
        (facts.grants.limits.get().quiet_in & facts.game.conditions).iter().next().filter(|_| acts);
    match (held, quiet, call.step.is_some()) {
        (Some(_), _, true) => return Ok(Decision::Wait(Obstacle::Held)),
        (Some(plugin), _, false) => return Err(Refusal::Held(plugin.clone())),
        (_, Some(condition), true) => return Ok(Decision::Wait(Obstacle::Quiet(condition))),
        (_, Some(condition), false) => return Err(LimitReached::Quiet(condition).into()),
        (None, None, _) => {}
    }

    let players_yes = |needed: Capabilities| match call.approved {
        Some((answer, shown)) if deciding(needed).is_subset(shown) => {
            Some(AllowedBy::Answer(answer))
        }
        _ => facts.job_answer(call, needed).filter(|_| !at_ask.is_empty()),
    };
    let yes_to_all = players_yes(needed);
    let approval = facts.approval_for(asker, tool, at_ask).filter(|_| yes_to_all.is_none());
    if facts.shares_a_limit(id, needed)
        || approval.is_some_and(|it| facts.is_used_by_another(it, id))
    {
        return Ok(Decision::Wait(Obstacle::OtherSpending));
    }
    let allowed_by = match approval {
        _ if yes_to_all.is_some() => yes_to_all,
        Some(approval) if players_yes(needed - SPENDING).is_some() => {
            Some(AllowedBy::SpendingApproval(approval.id.clone()))
        }
        _ if always_asks(needed) => None,
        _ => facts.standing_grant(call, at_ask),
    };
    let is_loading = facts.game.linked && facts.game.conditions.contains(Condition::Loading);
    Ok(match allowed_by {
        None => Decision::Ask,
        Some(_) if is_loading && call.step.is_some() => Decision::Wait(Obstacle::Loading),
        Some(allowed_by) => Decision::Allow(allowed_by),
    })
}

impl Facts<'_> {
    /// Refuses what is hidden or suspended, and what a plugin that may not run asks for.
    pub fn check_available(self, asker: &Asker, tool: &Tool) -> Result<(), Refusal> {
        match &tool.provider {
            Provider::Plugin(plugin) => {
                let plugin = self.registry.plugin(plugin)?;
                plugin.may_run_tool(tool)?;
                super::dependencies::check_helpers(self, plugin, &tool.name)?;
            }
            Provider::Host(_) => {
                tool.switched_with().map_or(Ok(()), |module| self.check_module_on(module))?;
            }
        }
        self.check_asker(asker)
    }

    pub fn check_asker(self, asker: &Asker) -> Result<(), Refusal> {
        asker.plugin().map_or(Ok(()), |plugin| self.registry.plugin(plugin)?.may_run())
    }

    pub fn check_module_on(self, module: Module) -> Result<(), Refusal> {
        if self.grants.modes.module(module).on { Ok(()) } else { Err(Refusal::ModuleOff(module)) }
    }

    pub fn check_not_stopped(self) -> Result<(), Refusal> {
        if self.grants.modes.is_stopped() { Err(Refusal::Stopped) } else { Ok(()) }
    }

    /// All that a question about this call shows, and a yes covers.
    pub fn needed_by(self, call: &AdmittedCall) -> Capabilities {
        self.registry.acting_capabilities(&call.tool) | call.extra
    }

    /// Which of `capabilities` are at Ask. One that is at Deny refuses them all.
    pub fn at_ask(
        self,
        asker: &Asker,
        tool: &Tool,
        capabilities: Capabilities,
    ) -> Result<Capabilities, Refusal> {
        let borrower = asker.plugin().filter(|plugin| tool.plugin() != Some(plugin));
        let mut at_ask = Capabilities::empty();
        for capability in deciding(capabilities) {
            let mut asks = self.tool_asks(tool, capability)? && tool.kind != ToolKind::Defers;
            if let Some(plugin) = borrower {
                asks |= self.capability_asks(plugin, capability)?;
            }
            if asks {
                at_ask |= capability;
            }
        }
        // Its condition reads the game, which takes the permission of the tool that does.
        if tool.plugin().is_none() && tool.name.as_str() == WAIT_FOR {
            let status = self.registry.tool(GET_GAME_STATUS)?;
            self.check_available(asker, &status)?;
            at_ask |= self.at_ask(asker, &status, capabilities)?;
        }
        Ok(at_ask)
    }

    fn tool_asks(self, tool: &Tool, capability: Capability) -> Result<bool, Refusal> {
        let modes = &self.grants.modes;
        let name = &tool.name;
        match &tool.provider {
            Provider::Plugin(plugin) => {
                match modes.plugin_tool_mode(plugin, name, capability.into()) {
                    Some(own) => asks(own, || Refusal::PluginToolDenied {
                        plugin: plugin.clone(),
                        tool: name.clone(),
                    }),
                    None => self.capability_asks(plugin, capability),
                }
            }
            Provider::Host(traits) => match modes.own_tool_mode(name) {
                Some(own) => asks(own, || Refusal::OwnToolDenied(name.clone())),
                None => {
                    let (module, access) = (traits.module, Access::of(tool));
                    asks(modes.module_mode(module, access), || Refusal::ModuleDenied {
                        module,
                        access,
                    })
                }
            },
        }
    }

    fn capability_asks(self, plugin: &PluginId, capability: Capability) -> Result<bool, Refusal> {
        let mode = self.grants.modes.capability_mode(plugin, capability);
        asks(mode, || Refusal::CapabilityDenied { plugin: plugin.clone(), capability })
    }

    /// What answers for the capabilities at Ask without the player being asked again.
    pub fn standing_grant(self, call: &AdmittedCall, at_ask: Capabilities) -> Option<AllowedBy> {
        let open = at_ask - self.grants.remembered.covering(&call.info.asker, &call.tool);
        if at_ask.is_empty() {
            Some(AllowedBy::Setting)
        } else if always_asks(at_ask) {
            None
        } else if open.is_empty() {
            Some(AllowedBy::Remembered)
        } else {
            let approval = self.approval_for(&call.info.asker, &call.tool, at_ask)?;
            open.is_subset(SPENDING).then(|| AllowedBy::SpendingApproval(approval.id.clone()))
        }
    }

    /// The answer `job`, if it covers this much of a step.
    pub fn job_answer(self, call: &AdmittedCall, needed: Capabilities) -> Option<AllowedBy> {
        let covers =
            !always_asks(needed) && self.grants.remembered.covers_step(call.step.as_ref()?, needed);
        covers.then_some(AllowedBy::Answer(Answer::Job))
    }

    /// The later steps that would ask, as things stand. Destroying items is never approved ahead.
    pub fn later_asking_steps(self, origin: &StepOrigin) -> Vec<LaterStep> {
        let asking_step = |PlannedStep { step, max_runs }: &PlannedStep| {
            let needed =
                self.asked_about(&origin.job.owner, &*self.registry.tool(&step.tool).ok()?)?;
            let capabilities = deciding(needed);
            (!always_asks(needed)).then(|| LaterStep {
                step: step.clone(),
                capabilities,
                max_runs: *max_runs,
            })
        };
        origin.later.iter().filter_map(asking_step).collect()
    }

    /// What a question about a step of this tool would cover. `None` if there would be none.
    pub fn asked_about(self, owner: &Asker, tool: &Tool) -> Option<Capabilities> {
        let mut needed = self.registry.possible_capabilities(tool);
        let at_ask = self.at_ask(owner, tool, needed).ok()?;
        let mut open = at_ask - self.grants.remembered.covering(owner, tool);
        // Approving the job must not take its spending off the player's budget.
        if self.approval_for(owner, tool, at_ask).is_some() {
            needed -= SPENDING;
            open -= SPENDING;
        }
        (!open.is_empty() || always_asks(needed)).then_some(needed)
    }
}

fn asks(mode: Mode, denial: impl FnOnce() -> Refusal) -> Result<bool, Refusal> {
    match mode {
        Mode::Allow => Ok(false),
        Mode::Ask => Ok(true),
        Mode::Deny => Err(denial()),
    }
}

pub fn check_usable_as_step(owner: &Asker, tool: &Tool) -> Result<(), Refusal> {
    let Provider::Host(traits) = &tool.provider else { return Ok(()) };
    match (traits.usable_in, owner) {
        (UsableIn::AnyJob, _) | (UsableIn::AssistantJobs, Asker::Assistant) => Ok(()),
        (UsableIn::NoJob, _) => refuse!("{} cannot be a step of a job. Leave it out.", tool.name),
        (UsableIn::AssistantJobs, _) => {
            refuse!("{} is not open to a plugin's jobs. Leave it out.", tool.name)
        }
    }
}
