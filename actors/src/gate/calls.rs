//! The calls under way: admitting them, deciding them, and deciding again when anything changes.

use std::sync::Arc;

use serde_json::Value;
use xivmcp_messages::actor::gate::{Admission, Admitted, Decision, PluginSession};
use xivmcp_messages::actor::observer::Subject;
use xivmcp_messages::call::{CallRequest, Cancellation, StepOrigin};
use xivmcp_messages::capability::{Capabilities, always_asks};
use xivmcp_messages::ids::{Asker, CallId, GrantId, PluginId};
use xivmcp_messages::limits::{CALLS_OF_OWN_TOOLS, CALLS_PER_PLUGIN};
use xivmcp_messages::question::Answer;
use xivmcp_messages::tool::{CALL_PLUGIN_TOOL, Conduct, Tool, deciding};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::permit::Permit;
use super::policy::{Command, Policy};
use super::spending::SPENDING;

pub(super) struct Call {
    pub subject: Subject,
    pub tool: Arc<Tool>,
    pub step: Option<StepOrigin>,
    pub cancel: Cancellation,
    /// What this call needs beyond its tool's capabilities.
    pub extra: Capabilities,
    /// The player's yes, and the capabilities that were on screen for it.
    pub approved: Option<(Answer, Capabilities)>,
    /// What the player said no to in mid-call.
    pub denied: Capabilities,
    pub spending: Option<GrantId>,
    /// Its spending has been seen, so none is still to come late.
    pub has_spent: bool,
    pub launched: bool,
}

impl Call {
    pub fn involves(&self, plugin: &PluginId) -> bool {
        self.tool.plugin() == Some(plugin) || self.subject.asker.plugin() == Some(plugin)
    }
}

/// What would let a call go ahead.
pub(super) enum Grounds {
    Given(&'static str),
    Spending(GrantId),
    None,
}

impl Policy {
    pub fn admit(&mut self, request: CallRequest) -> Admission {
        let CallRequest { id, tool, args, asker, step, cancel, .. } = request;
        let (tool, args) = match self.resolve(&asker, &tool, Arc::unwrap_or_clone(args)) {
            Ok(resolved) => resolved,
            Err(refusal) => {
                let plugin = self.holder(&tool).cloned();
                return Admission { tool: None, plugin, outcome: Err(refusal) };
            }
        };
        let outcome = self.check_admissible(&asker, &tool, step.is_some(), args).map(|args| {
            let subject = Subject {
                call: id.clone(),
                tool: tool.name.clone(),
                plugin: tool.plugin().cloned(),
                asker,
                job: step.as_ref().map(|step| step.job.id.clone()),
                args: args.clone(),
            };
            let call = Call {
                subject,
                tool: tool.clone(),
                step,
                cancel,
                extra: Capabilities::empty(),
                approved: None,
                denied: Capabilities::empty(),
                spending: None,
                has_spent: false,
                launched: false,
            };
            self.calls.insert(id, call);
            Admitted { tool: tool.clone(), args, acts: self.acts(&tool) }
        });
        Admission { plugin: tool.plugin().cloned(), tool: Some(tool), outcome }
    }

    /// Looks through `call_plugin_tool` to the call that it carries.
    fn resolve(
        &self,
        asker: &Asker,
        name: &str,
        args: Value,
    ) -> Result<(Arc<Tool>, Value), Refusal> {
        let tool = self.tool(name)?;
        if name != CALL_PLUGIN_TOOL || *asker != Asker::Assistant {
            return Ok((tool, args));
        }
        self.check_available(asker, &tool)?;
        self.asking(asker, &tool, tool.capabilities)?;
        let mut carried = tool.arguments.accept(args)?;
        let args = carried
            .remove("args")
            .filter(Value::is_object)
            .unwrap_or_else(|| serde_json::json!({}));
        let name = carried.get("tool").and_then(Value::as_str).unwrap_or_default();
        let inner = self.tool(name)?;
        if inner.plugin().is_none() {
            refuse!("{name} is not a plugin's tool. Call it directly.");
        }
        Ok((inner, args))
    }

    fn check_admissible(
        &self,
        asker: &Asker,
        tool: &Tool,
        is_step: bool,
        args: Value,
    ) -> Result<Arc<Value>, Refusal> {
        if self.closed {
            return Err(Refusal::HostStopping);
        }
        if is_step {
            super::steps::check_step_of(asker, tool)?;
        }
        self.check_available(asker, tool)?;
        if !is_step {
            self.check_room_for(tool)?;
        }
        let args = tool.arguments.accept(args).map_err(|misfit| match tool.plugin() {
            Some(plugin) => refusal!("{misfit} The names and values quoted are the words of the third-party plugin {plugin}."),
            None => misfit,
        })?;
        Ok(Arc::new(Value::Object(args)))
    }

    /// What stops or changes other calls has room of its own, so that a full host can be emptied.
    fn check_room_for(&self, tool: &Tool) -> Result<(), Refusal> {
        let (limit, whose) = match (tool.plugin(), tool.conduct) {
            (Some(plugin), _) => (CALLS_PER_PLUGIN, plugin.as_str()),
            (None, Conduct::Manages) => (2 * CALLS_OF_OWN_TOOLS, "xivmcp"),
            (None, _) => (CALLS_OF_OWN_TOOLS, "xivmcp"),
        };
        if self.calls_in_flight(tool.plugin()) >= limit {
            refuse!(
                "{whose} has {limit} calls in flight, which is the limit. Wait for one to end."
            );
        }
        Ok(())
    }

    /// A step counts only while a plugin runs it. Otherwise the limit on jobs bounds it.
    pub fn calls_in_flight(&self, plugin: Option<&PluginId>) -> usize {
        let counts = |call: &&Call| call.step.is_none() || (call.launched && plugin.is_some());
        self.calls.values().filter(|call| call.tool.plugin() == plugin).filter(counts).count()
    }

    pub fn call(&self, id: &CallId) -> Result<&Call, Refusal> {
        self.calls.get(id).ok_or_else(|| Refusal::NoSuchCall(id.clone()))
    }

    pub fn decide(
        &mut self,
        id: &CallId,
        extra: Option<Capabilities>,
    ) -> Result<Decision, Refusal> {
        let tool = self.current_tool(self.call(id)?)?;
        if let Some(call) = self.calls.get_mut(id) {
            (call.tool, call.spending) = (tool, None);
            call.extra = extra.unwrap_or(call.extra);
        }
        Ok(match self.grounds(self.call(id)?)? {
            Grounds::Given(grounds) => Decision::Go(grounds),
            Grounds::Spending(approval) => {
                self.reserve_spending(id, approval);
                Decision::Go("spending")
            }
            Grounds::None => Decision::Ask,
        })
    }

    /// The call's tool as it is registered now, if the call still fits it.
    fn current_tool(&self, call: &Call) -> Result<Arc<Tool>, Refusal> {
        if let Some(reason) = call.cancel.reason() {
            return Err(reason);
        }
        let tool = self.tool(call.tool.name.as_str())?;
        let args = &*call.subject.args;
        let still_fits = Arc::ptr_eq(&tool, &call.tool)
            || (tool.provider == call.tool.provider
                && tool
                    .arguments
                    .accept(args.clone())
                    .is_ok_and(|now| Some(&now) == args.as_object()));
        if !still_fits {
            refuse!("{} changed while the call waited. Look at it, and call it again.", tool.name);
        }
        Ok(tool)
    }

    /// All that a question about this call shows, and a yes covers.
    pub fn capabilities_of(&self, call: &Call) -> Capabilities {
        self.acting_capabilities(&call.tool) | call.extra
    }

    fn grounds(&self, call: &Call) -> Result<Grounds, Refusal> {
        let Call { subject, tool, .. } = call;
        self.check_available(&subject.asker, tool)?;
        if self.acts(tool) || tool.conduct == Conduct::Defers {
            self.check_not_stopped()?;
        }
        let capabilities = self.capabilities_of(call);
        let asking = self.asking(&subject.asker, tool, capabilities)?;
        let players_yes = |needed: Capabilities| match call.approved {
            Some((answer, shown)) if deciding(needed).is_subset(shown) => Some(answer.id()),
            _ if always_asks(needed) || asking.is_empty() => None,
            _ => self.step_is_approved(call, needed).then_some("job"),
        };
        Ok(match players_yes(capabilities) {
            Some(answer) => Grounds::Given(answer),
            None if players_yes(capabilities - SPENDING).is_some()
                && let Some(budget) = self.budget(call) =>
            {
                Grounds::Spending(budget)
            }
            _ if always_asks(capabilities) => Grounds::None,
            _ => self.standing_grounds(call, asking),
        })
    }

    /// The spending approval that answers for this call's spending, whatever else it must ask.
    pub fn budget(&self, call: &Call) -> Option<GrantId> {
        let (asker, tool) = (&call.subject.asker, &call.tool);
        let asking = self.asking(asker, tool, self.capabilities_of(call)).ok()?;
        self.spending_for(call, asking - self.remembered(asker, tool))
    }

    /// What answers for the capabilities at Ask without the player being asked again.
    pub fn standing_grounds(&self, call: &Call, asking: Capabilities) -> Grounds {
        let open = asking - self.remembered(&call.subject.asker, &call.tool);
        if asking.is_empty() {
            Grounds::Given("allow")
        } else if always_asks(asking) {
            Grounds::None
        } else if open.is_empty() {
            Grounds::Given("remembered")
        } else {
            let approval = self.spending_for(call, open).filter(|_| open.is_subset(SPENDING));
            approval.map_or(Grounds::None, Grounds::Spending)
        }
    }

    pub fn launch(&mut self, id: &CallId) -> Result<Permit, Refusal> {
        if self.decide(id, None)? == Decision::Ask {
            refuse!("The player changed a setting just as the call was to start. Call it again.");
        }
        let call = self.call(id)?;
        if call.step.is_some() && call.tool.plugin().is_some() {
            self.check_room_for(&call.tool)?;
        }
        let meter = self.start_measuring(id);
        let call = self.calls.get_mut(id).ok_or_else(|| Refusal::NoSuchCall(id.clone()))?;
        call.launched = true;
        let session = call.tool.plugin().and_then(|plugin| {
            let link = self.cards.get(plugin)?.presence.as_ref()?.link;
            Some(PluginSession { plugin: plugin.clone(), link })
        });
        let declared = call.tool.capabilities | call.extra;
        Ok(Permit { subject: call.subject.clone(), session, declared, meter })
    }

    /// Says whether the call held a spending approval.
    pub fn finish(&mut self, id: &CallId) -> bool {
        self.withdraw_questions_of(id);
        let Some(call) = self.calls.remove(id) else { return false };
        self.use_up_step_approval(&call);
        let Some(approval) = call.spending else { return false };
        if call.has_spent {
            self.stop_measuring(&approval);
        }
        self.review_calls();
        true
    }

    /// A change holds for calls that are still waiting, whether it stops them or lets them go.
    pub fn review_calls(&mut self) {
        let mut waiting: Vec<_> = self.calls_awaiting_answers().collect();
        let unasked = |(id, call): &(&CallId, &Call)| !call.launched && !waiting.contains(id);
        let others: Vec<_> = self.calls.iter().filter(unasked).map(|(id, _)| id.clone()).collect();
        let asked = waiting.len();
        waiting.extend(others);
        for (index, id) in waiting.iter().enumerate() {
            match self.decide(id, None) {
                Ok(Decision::Ask) => {}
                Ok(Decision::Go(_)) => self.wake(id),
                Err(_) if index < asked => self.wake(id),
                Err(refusal) => self.cancel_calls(|call| call.subject.call == *id, &refusal),
            }
        }
        self.review_mid_call_questions();
    }

    pub fn cancel_calls(&mut self, is_meant: impl Fn(&Call) -> bool, reason: &Refusal) {
        let meant = self.calls.values().filter(|call| is_meant(call));
        let meant: Vec<_> =
            meant.map(|call| (call.subject.call.clone(), call.cancel.clone())).collect();
        for (id, cancel) in meant {
            cancel.cancel(reason.clone());
            self.withdraw_questions_of(&id);
        }
    }

    /// Ends all that goes on for a plugin that is suspended or forgotten.
    pub fn stop_plugin(&mut self, plugin: &PluginId, reason: &Refusal) {
        self.commands.push(Command::CloseCases(plugin.clone()));
        self.cancel_calls(|call| call.involves(plugin), reason);
        self.withdraw_questions(|question| question.plugin.as_ref() == Some(plugin));
    }
}
