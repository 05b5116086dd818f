//! A call's way through the gate: admitted, decided again and again, launched, finished.

use std::sync::Arc;

use serde::Deserialize;
use xivmcp_messages::actor::gate::{
    Admission, Admitted, AllowedBy, AskOutcome, Decision, Finished, PluginSession,
};
use xivmcp_messages::call::{CallInfo, CallRequest};
use xivmcp_messages::capability::{Capabilities, SPENDING};
use xivmcp_messages::ids::{Asker, CallId, JobId};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::tool::{CALL_PLUGIN_TOOL, Tool};
use xivmcp_messages::{Refusal, refusal};

use super::Transition;
use crate::gate::arguments::{self, ArgumentCheck, FinishedCheck, NotAdmitted};
use crate::gate::calls::AdmittedCall;
use crate::gate::commands::Command;
use crate::gate::decision::{self, check_usable_as_step};
use crate::gate::dependencies;
use crate::gate::permit::Permit;

/// The arguments of `call_plugin_tool`.
#[derive(Default, Deserialize)]
struct CarriedCall {
    tool: String,
    args: Option<JsonText>,
}

impl Transition<'_> {
    /// An error is a slow check. The call is to be admitted anew with that among the `finished`.
    pub fn admit(
        &mut self,
        request: &CallRequest,
        finished: &[FinishedCheck],
    ) -> Result<Admission, ArgumentCheck> {
        self.state.calls.end_check(&request.id);
        let (tool, outcome) = match self.resolve(request, finished) {
            Ok((tool, args)) => (Some(tool.clone()), self.admit_to(tool, args, request, finished)),
            Err(why) => (None, Err(why)),
        };
        let outcome = match outcome {
            Ok(admitted) => Ok(admitted),
            Err(NotAdmitted::Refused(refusal)) => Err(refusal),
            Err(NotAdmitted::Awaits(check)) => {
                self.state.calls.begin_check(call_of(request, &check.tool, request.args.clone()));
                return Err(check);
            }
        };
        let plugin = match &tool {
            Some(tool) => tool.plugin().cloned(),
            None => self.state.registry.holder(&request.tool).cloned(),
        };
        Ok(Admission { plugin, tool, outcome })
    }

    /// Looks through `call_plugin_tool` to the call that it carries.
    fn resolve(
        &self,
        request: &CallRequest,
        finished: &[FinishedCheck],
    ) -> Result<(Arc<Tool>, JsonText), NotAdmitted> {
        let CallRequest { tool: name, args, asker, .. } = request;
        let tool = self.state.registry.tool(name)?;
        if &**name != CALL_PLUGIN_TOOL || tool.plugin().is_some() || *asker != Asker::Assistant {
            return Ok((tool, args.clone()));
        }
        self.facts().check_available(asker, &tool)?;
        self.facts().at_ask(asker, &tool, tool.capabilities)?;
        let carried = ArgumentCheck::new(&tool, args.clone(), request).outcome(finished);
        if let Err(NotAdmitted::Awaits(_)) = carried {
            self.state.calls.check_room_for(&tool, false)?;
        }
        let carried = carried?;
        let CarriedCall { tool: name, args } =
            serde_json::from_str(carried.as_str()).unwrap_or_default();
        let inner = self.state.registry.tool(&name)?;
        if inner.plugin().is_none() {
            return Err(refusal!("{name} is not a plugin's tool. Call it directly.").into());
        }
        Ok((inner, args.unwrap_or_else(JsonText::empty_object)))
    }

    fn admit_to(
        &mut self,
        tool: Arc<Tool>,
        args: JsonText,
        request: &CallRequest,
        finished: &[FinishedCheck],
    ) -> Result<Admitted, NotAdmitted> {
        self.state.calls.check_open()?;
        if request.step.is_some() {
            check_usable_as_step(&request.asker, &tool)?;
        }
        self.facts().check_available(&request.asker, &tool)?;
        if request.step.is_none() {
            self.state.calls.check_room_for(&tool, false)?;
        }
        let args = ArgumentCheck::new(&tool, args, request).outcome(finished)?;
        self.state.calls.insert(call_of(request, &tool, args.clone()));
        Ok(Admitted { acts: self.state.registry.acts(&tool), tool, args })
    }

    /// `extra` is what this call needs beyond its tool.
    pub fn decide_with(&mut self, id: &CallId, extra: Capabilities) -> Result<Decision, Refusal> {
        // A call comes back after its launch if its condition did not hold, and its tool never ran.
        self.state.calls.update(id, |call| (call.extra, call.launched) = (extra, false));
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
        if !arguments::still_fit(&call.info.args, &call.tool, &tool) {
            return Err(arguments::changed(&tool));
        }
        Ok(tool)
    }

    /// `None` if something has changed since the call was decided, so that it must wait or ask.
    pub fn launch(&mut self, id: &CallId) -> Result<Option<Permit>, Refusal> {
        let Decision::Allow(allowed_by) = self.decide(id)? else { return Ok(None) };
        let call = self.state.calls.get(id)?;
        if call.step.is_some() && call.tool.plugin().is_some() {
            self.state.calls.check_room_for(&call.tool, true)?;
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

fn call_of(request: &CallRequest, tool: &Arc<Tool>, args: JsonText) -> AdmittedCall {
    let CallRequest { id, asker, step, cancel, reporter, .. } = request.clone();
    let (plugin, job) = (tool.plugin().cloned(), request.job().cloned());
    let info = CallInfo { id, tool: tool.name.clone(), plugin, asker, job, args };
    AdmittedCall::new(info, tool.clone(), step, cancel, reporter)
}
