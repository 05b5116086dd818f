//! A call's way through the gate: admitted, decided again and again, launched, finished.

use std::sync::Arc;

use serde_json::{Value, json};
use xivmcp_messages::actor::gate::{
    Admission, Admitted, AllowedBy, AskOutcome, Decision, Finished, PluginSession,
};
use xivmcp_messages::call::{CallInfo, CallRequest, StepOrigin};
use xivmcp_messages::capability::{Capabilities, SPENDING};
use xivmcp_messages::ids::{Asker, CallId, JobId};
use xivmcp_messages::tool::{CALL_PLUGIN_TOOL, Tool};
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::Transition;
use crate::gate::calls::AdmittedCall;
use crate::gate::commands::Command;
use crate::gate::decision::{self, check_usable_as_step};
use crate::gate::dependencies;
use crate::gate::permit::Permit;

impl Transition<'_> {
    pub fn admit(&mut self, request: CallRequest) -> Admission {
        let CallRequest { id, tool, args, asker, step, cancel, reporter } = request;
        let (tool, args) = match self.resolve(&asker, &tool, Arc::unwrap_or_clone(args)) {
            Ok(resolved) => resolved,
            Err(refusal) => {
                let plugin = self.state.registry.holder(&tool).cloned();
                return Admission { tool: None, plugin, outcome: Err(refusal) };
            }
        };
        let plugin = tool.plugin().cloned();
        let outcome = self.check_admissible(&asker, &tool, step.as_ref(), args).map(|args| {
            let job = step.as_ref().map(|step| step.job.id.clone());
            let info = CallInfo {
                id,
                tool: tool.name.clone(),
                plugin: plugin.clone(),
                asker,
                job,
                args: args.clone(),
            };
            self.state.calls.insert(AdmittedCall::new(info, tool.clone(), step, cancel, reporter));
            Admitted { tool: tool.clone(), args, acts: self.state.registry.acts(&tool) }
        });
        Admission { plugin, tool: Some(tool), outcome }
    }

    /// Looks through `call_plugin_tool` to the call that it carries.
    fn resolve(
        &self,
        asker: &Asker,
        name: &str,
        args: Value,
    ) -> Result<(Arc<Tool>, Value), Refusal> {
        let tool = self.state.registry.tool(name)?;
        if name != CALL_PLUGIN_TOOL || tool.plugin().is_some() || *asker != Asker::Assistant {
            return Ok((tool, args));
        }
        self.facts().check_available(asker, &tool)?;
        self.facts().at_ask(asker, &tool, tool.capabilities)?;
        let mut carried = tool.arguments.accept(args)?;
        let args = carried.remove("args").filter(Value::is_object).unwrap_or_else(|| json!({}));
        let name = carried.get("tool").and_then(Value::as_str).unwrap_or_default();
        let inner = self.state.registry.tool(name)?;
        if inner.plugin().is_none() {
            refuse!("{name} is not a plugin's tool. Call it directly.");
        }
        Ok((inner, args))
    }

    fn check_admissible(
        &self,
        asker: &Asker,
        tool: &Tool,
        step: Option<&StepOrigin>,
        args: Value,
    ) -> Result<Arc<Value>, Refusal> {
        let is_step = step.is_some();
        self.state.calls.check_open()?;
        if is_step {
            check_usable_as_step(asker, tool)?;
        }
        self.facts().check_available(asker, tool)?;
        if !is_step {
            self.state.calls.check_room_for(tool)?;
        }
        let came_out_empty =
            step.map(|origin| emptied(&origin.step.args, &args)).unwrap_or_default();
        let args = tool.arguments.accept(args).map_err(|misfit| match tool.plugin() {
            Some(plugin) => refusal!("{misfit} The names and values quoted are the words of the third-party plugin {plugin}."),
            None => misfit,
        })?;
        // A model's `""` means "left out". A computed one must not become a default such as "all".
        if let Some(key) = came_out_empty.iter().find(|key| !args.contains_key(*key)) {
            refuse!(
                "The placeholder of {} gave empty text, which it cannot take.",
                text::quoted(key)
            );
        }
        Ok(Arc::new(Value::Object(args)))
    }

    /// `extra` is what this call needs beyond its tool.
    pub fn decide_with(&mut self, id: &CallId, extra: Capabilities) -> Result<Decision, Refusal> {
        self.state.calls.update(id, |call| call.extra = extra);
        self.decide(id)
    }

    /// Decides a call on its tool as that is now.
    pub(super) fn decide(&mut self, id: &CallId) -> Result<Decision, Refusal> {
        let tool = self.current_tool(self.state.calls.get(id)?)?;
        self.state.calls.update(id, |call| call.tool = tool);
        decision::decide(self.state.calls.get(id)?, self.facts())
    }

    /// The call's tool as it is registered now, if the call still fits it.
    fn current_tool(&self, call: &AdmittedCall) -> Result<Arc<Tool>, Refusal> {
        if let Some(reason) = call.cancel.reason() {
            return Err(reason);
        }
        let tool = self.state.registry.tool(call.tool.name.as_str())?;
        let args = &*call.info.args;
        let takes_the_same =
            || tool.arguments.accept(args.clone()).is_ok_and(|now| Some(&now) == args.as_object());
        let still_fits = Arc::ptr_eq(&tool, &call.tool)
            || (tool.provider == call.tool.provider && takes_the_same());
        if !still_fits {
            refuse!(
                "{} changed while the call waited.", tool.name;
                caller: "Look at it, and call it again."
            );
        }
        Ok(tool)
    }

    /// `None` if something has changed since the call was decided, so that it must wait or ask.
    pub fn launch(&mut self, id: &CallId) -> Result<Option<Permit>, Refusal> {
        let Decision::Allow(allowed_by) = self.decide(id)? else { return Ok(None) };
        let call = self.state.calls.get(id)?;
        if call.step.is_some() && call.tool.plugin().is_some() {
            self.state.calls.check_room_for(&call.tool)?;
        }
        let session = call.tool.plugin().and_then(|plugin| {
            let link = self.state.registry.plugin(plugin).ok()?.link()?;
            Some(PluginSession { plugin: plugin.clone(), link })
        });
        let declared = call.tool.capabilities | call.extra;
        let spending = self.facts().needed_by(call) & SPENDING;
        if self.state.registry.acts(&call.tool) {
            self.out.push(Command::Redraw);
        }
        let call = call.info.clone();
        self.state.calls.update(id, |call| call.launched = true);
        let spends = !spending.is_empty();
        if spends {
            self.state.calls.begin_spending(id, spending);
        }
        let meter = match allowed_by {
            AllowedBy::SpendingApproval(approval) => self.start_measuring(id, approval),
            _ => None,
        };
        Ok(Some(Permit { call, session, declared, spends, meter }))
    }

    pub fn set_task(&mut self, id: &CallId, task: Option<String>) {
        self.state.calls.update(id, |call| call.task = task);
        self.out.push(Command::Redraw);
    }

    pub fn how_it_went(&self, id: &CallId) -> Finished {
        let was_denied = self.state.calls.get(id).is_ok_and(|call| !call.denied.is_empty());
        Finished { was_denied: was_denied || self.calls_with_open_questions().contains(id) }
    }

    /// Says whether the call used a spending approval.
    pub fn finish(&mut self, id: &CallId, watched: bool) -> bool {
        self.withdraw_questions_of(id);
        let Some(call) = self.state.calls.remove(id) else { return false };
        if call.task.is_some() || self.state.registry.acts(&call.tool) {
            self.out.push(Command::Redraw);
        }
        if let Some(origin) = call.step.as_ref().filter(|_| call.launched) {
            self.state.grants.remembered.use_up(origin);
        }
        let Some(spender) = self.state.calls.spender(id) else { return false };
        let approval = spender.approval.clone();
        if !watched {
            self.spending_ended(id);
            self.review_calls();
        }
        approval.inspect(|approval| self.stop_measuring(approval)).is_some()
    }

    /// A change holds for calls that are still waiting, whether it stops them or lets them go.
    pub(super) fn review_calls(&mut self) {
        let waiting = self.state.calls.iter().filter(|call| !call.launched);
        let mut waiting: Vec<_> =
            waiting.map(|call| (call.order, call.info.id.clone(), call.waits_for)).collect();
        // Oldest first, since they may vie for one spending approval.
        waiting.sort_by_key(|(order, ..)| *order);
        for (_, id, obstacle) in waiting {
            let is_asked = self.state.questions.iter().any(|open| open.is_before(&id));
            let waits_for =
                if is_asked { Some(Decision::Ask) } else { obstacle.map(Decision::Wait) };
            match (waits_for, self.decide(&id)) {
                (Some(before), Ok(now)) if before == now => {}
                (Some(_), _) => self.end_waiting(&id, Ok(AskOutcome::DecideAgain)),
                (None, Ok(_)) => {}
                (None, Err(refusal)) => self.cancel_calls(|call| call.info.id == id, &refusal),
            }
        }
        self.review_mid_call_questions();
    }

    pub(super) fn cancel_calls(
        &mut self,
        is_meant: impl Fn(&AdmittedCall) -> bool,
        reason: &Refusal,
    ) {
        for id in self.state.calls.cancel(is_meant, reason) {
            self.withdraw_questions_of(&id);
        }
    }

    pub fn cancel_all_calls(&mut self, reason: &Refusal, close: bool) {
        if close {
            self.state.calls.close();
        }
        self.cancel_calls(|_| true, reason);
    }

    pub fn may_run_jobs(&self, owner: &Asker) -> Result<(), Refusal> {
        self.facts().check_not_stopped()?;
        self.facts().check_asker(owner)
    }

    /// The tool, or why this owner's job cannot use it.
    pub fn check_step(&mut self, owner: &Asker, name: &str) -> Result<Arc<Tool>, Refusal> {
        if let Some(plugin) = owner.plugin() {
            dependencies::check_available(self.facts(), plugin, name)?;
        }
        let tool = self.state.registry.tool(name)?;
        check_usable_as_step(owner, &tool)?;
        self.facts().check_available(owner, &tool)?;
        if let Some(plugin) = owner.plugin() {
            self.state.registry.note_use(plugin, &tool, self.out);
        }
        self.facts().at_ask(owner, &tool, self.state.registry.acting_capabilities(&tool))?;
        Ok(tool)
    }

    /// Whether a step would ask as things stand, or why it would be refused.
    pub fn would_ask(&mut self, owner: &Asker, name: &str) -> Result<bool, Refusal> {
        let tool = self.check_step(owner, name)?;
        if self.game.linked {
            self.facts().check_may_spend(self.state.registry.acting_capabilities(&tool))?;
        }
        Ok(self.facts().asked_about(owner, &tool).is_some())
    }

    pub fn drop_job_approval(&mut self, job: &JobId) {
        self.state.grants.remembered.forget_job(job);
    }
}

/// The arguments that are empty text once their placeholders are filled in, and were not before.
fn emptied(written: &Value, filled: &Value) -> Vec<String> {
    let fields = filled.as_object().into_iter().flatten();
    fields
        .filter(|(key, value)| *value == "" && written[key] != "")
        .map(|(key, _)| key.clone())
        .collect()
}
