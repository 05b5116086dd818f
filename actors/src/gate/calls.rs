//! The calls in flight: each from when the gate admits it until it has ended.

use std::collections::HashMap;
use std::sync::Arc;

use xivmcp_messages::Refusal;
use xivmcp_messages::call::{CallInfo, Cancellation, StepOrigin};
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::{CallId, GrantId, PluginId};
use xivmcp_messages::limits::{CALLS_OF_OWN_TOOLS, CALLS_PER_PLUGIN};
use xivmcp_messages::question::Answer;
use xivmcp_messages::tool::{Tool, ToolKind};

#[derive(Default)]
pub struct Calls {
    calls: HashMap<CallId, AdmittedCall>,
    /// The host is stopping, so no more are admitted.
    closed: bool,
}

pub struct AdmittedCall {
    pub info: CallInfo,
    pub tool: Arc<Tool>,
    pub step: Option<StepOrigin>,
    /// A flag that it shares with its asker, who may set it too.
    pub cancel: Cancellation,
    /// What this call needs beyond its tool's capabilities.
    pub extra: Capabilities,
    /// The player's yes, and the capabilities that were on screen for it.
    pub approved: Option<(Answer, Capabilities)>,
    /// What the player said no to in mid-call.
    pub denied: Capabilities,
    /// The spending approval that it uses.
    pub spending: Option<GrantId>,
    /// Its spending has been seen, so none is still to come late.
    pub has_spent: bool,
    pub launched: bool,
}

impl AdmittedCall {
    pub fn new(
        info: CallInfo,
        tool: Arc<Tool>,
        step: Option<StepOrigin>,
        cancel: Cancellation,
    ) -> Self {
        Self {
            info,
            tool,
            step,
            cancel,
            extra: Capabilities::empty(),
            approved: None,
            denied: Capabilities::empty(),
            spending: None,
            has_spent: false,
            launched: false,
        }
    }

    pub fn involves(&self, plugin: &PluginId) -> bool {
        self.tool.plugin() == Some(plugin) || self.info.asker.plugin() == Some(plugin)
    }

    pub fn spends_under(&self, approval: &GrantId) -> bool {
        self.launched && self.spending.as_ref() == Some(approval)
    }
}

impl Calls {
    pub fn iter(&self) -> impl Iterator<Item = &AdmittedCall> {
        self.calls.values()
    }

    pub fn get(&self, id: &CallId) -> Result<&AdmittedCall, Refusal> {
        self.calls.get(id).ok_or_else(|| Refusal::NoSuchCall(id.clone()))
    }

    /// A step counts only while a plugin runs it. Otherwise the limit on jobs bounds it.
    pub fn in_flight(&self, plugin: Option<&PluginId>) -> usize {
        let counts =
            |call: &&AdmittedCall| call.step.is_none() || (call.launched && plugin.is_some());
        self.iter().filter(|call| call.tool.plugin() == plugin).filter(counts).count()
    }

    pub fn check_open(&self) -> Result<(), Refusal> {
        if self.closed { Err(Refusal::HostStopping) } else { Ok(()) }
    }

    /// What stops or changes other calls has room of its own, so that a full host can be emptied.
    pub fn check_room_for(&self, tool: &Tool) -> Result<(), Refusal> {
        let (provider, limit) = match (tool.plugin(), tool.kind) {
            (Some(plugin), _) => (plugin.as_str(), CALLS_PER_PLUGIN),
            (None, ToolKind::Manages) => ("xivmcp", 2 * CALLS_OF_OWN_TOOLS),
            (None, _) => ("xivmcp", CALLS_OF_OWN_TOOLS),
        };
        if self.in_flight(tool.plugin()) >= limit {
            return Err(Refusal::TooManyCalls { provider: provider.to_owned(), limit });
        }
        Ok(())
    }

    pub fn insert(&mut self, call: AdmittedCall) {
        self.calls.insert(call.info.id.clone(), call);
    }

    pub fn update(&mut self, id: &CallId, change: impl FnOnce(&mut AdmittedCall)) {
        self.calls.get_mut(id).map(change);
    }

    pub fn note_spending_under(&mut self, approval: &GrantId) {
        for call in self.calls.values_mut().filter(|call| call.spends_under(approval)) {
            call.has_spent = true;
        }
    }

    pub fn remove(&mut self, id: &CallId) -> Option<AdmittedCall> {
        self.calls.remove(id)
    }

    /// Gives the ids of those that were meant. They stay in flight while they wind down.
    pub fn cancel(
        &self,
        is_meant: impl Fn(&AdmittedCall) -> bool,
        reason: &Refusal,
    ) -> Vec<CallId> {
        let meant = self.iter().filter(|call| is_meant(call));
        meant
            .inspect(|call| call.cancel.cancel(reason.clone()))
            .map(|call| call.info.id.clone())
            .collect()
    }

    pub fn close(&mut self) {
        self.closed = true;
    }
}
