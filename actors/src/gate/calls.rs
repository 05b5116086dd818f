//! The calls in flight: each from when the gate admits it until it has ended.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use xivmcp_messages::Refusal;
use xivmcp_messages::actor::observer::{Meter, StatedAmount};
use xivmcp_messages::call::{CallInfo, Cancellation, Obstacle, ProgressSender, StepOrigin};
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::{CallId, CurrencyId, GrantId, PluginId};
use xivmcp_messages::limits::{CALLS_OF_OWN_TOOLS, CALLS_PER_PLUGIN};
use xivmcp_messages::question::Answer;
use xivmcp_messages::tool::{Tool, ToolKind};

#[derive(Default)]
pub struct Calls {
    calls: HashMap<CallId, AdmittedCall>,
    /// Those that wait for a slow check of their arguments. They are only counted and cancelled.
    being_checked: HashMap<CallId, AdmittedCall>,
    spenders: HashMap<CallId, Spender>,
    /// The host is stopping, so no more are admitted.
    closed: bool,
    admitted: u64,
}

pub struct AdmittedCall {
    pub info: CallInfo,
    pub tool: Arc<Tool>,
    pub step: Option<StepOrigin>,
    /// A flag that it shares with its asker, who may set it too.
    pub cancel: Cancellation,
    /// Told when the player is asked in mid-call, so that a step's time limit stands still.
    pub reporter: ProgressSender,
    /// What this call needs beyond its tool's capabilities.
    pub extra: Capabilities,
    /// The player's yes, and the capabilities that were on screen for it.
    pub approved: Option<(Answer, Capabilities)>,
    /// What the player said no to in mid-call.
    pub denied: Capabilities,
    /// The character that was logged in when the player was last asked about it.
    pub asked_on: Option<String>,
    pub waits_for: Option<Obstacle>,
    pub launched: bool,
    /// What the player must do by hand for it to go on.
    pub task: Option<String>,
    /// Lower is older.
    pub order: u64,
}

/// A call that may spend, from its launch until its watch has ended, which can be after the call.
#[derive(Default)]
pub struct Spender {
    pub capabilities: Capabilities,
    /// The spending approval that it is measured against, which may have ended since.
    pub approval: Option<GrantId>,
    pub metered_currency: Option<CurrencyId>,
    /// Its spending has been seen, so probably none is still to come late.
    pub has_spent: bool,
    promised: BTreeMap<CurrencyId, u64>,
}

impl AdmittedCall {
    pub fn new(
        info: CallInfo,
        tool: Arc<Tool>,
        step: Option<StepOrigin>,
        cancel: Cancellation,
        reporter: ProgressSender,
    ) -> Self {
        Self {
            info,
            tool,
            step,
            cancel,
            reporter,
            extra: Capabilities::empty(),
            approved: None,
            denied: Capabilities::empty(),
            asked_on: None,
            waits_for: None,
            launched: false,
            task: None,
            order: 0,
        }
    }

    /// A question and its answer belong to the character that was logged in when it was asked.
    pub fn was_asked_on_another_character(&self, game: &Game) -> bool {
        self.asked_on.as_ref().zip(game.character.as_ref()).is_some_and(|(then, now)| then != now)
    }

    pub fn involves(&self, plugin: &PluginId) -> bool {
        self.tool.plugin() == Some(plugin) || self.info.asker.plugin() == Some(plugin)
    }
}

impl Calls {
    pub fn iter(&self) -> impl Iterator<Item = &AdmittedCall> {
        self.calls.values()
    }

    fn with_those_being_checked(&self) -> impl Iterator<Item = &AdmittedCall> {
        self.iter().chain(self.being_checked.values())
    }

    pub fn begin_check(&mut self, call: AdmittedCall) {
        self.being_checked.insert(call.info.id.clone(), call);
    }

    pub fn end_check(&mut self, id: &CallId) {
        self.being_checked.remove(id);
    }

    pub fn get(&self, id: &CallId) -> Result<&AdmittedCall, Refusal> {
        self.calls.get(id).ok_or_else(|| Refusal::NoSuchCall(id.clone()))
    }

    pub fn in_flight(&self, plugin: Option<&PluginId>) -> usize {
        self.counted(plugin).count()
    }

    /// A step counts only while a plugin runs it. Otherwise the limit on jobs bounds it.
    fn counted(&self, plugin: Option<&PluginId>) -> impl Iterator<Item = &AdmittedCall> {
        let counts =
            move |call: &&AdmittedCall| call.step.is_none() || (call.launched && plugin.is_some());
        self.with_those_being_checked()
            .filter(move |call| call.tool.plugin() == plugin)
            .filter(counts)
    }

    pub fn check_open(&self) -> Result<(), Refusal> {
        if self.closed { Err(Refusal::HostStopping) } else { Ok(()) }
    }

    /// What stops or changes other calls has room of its own, so that a full host can be emptied.
    /// So have direct calls beside steps, since one of them may be to a plugin's stop tool.
    pub fn check_room_for(&self, tool: &Tool, is_step: bool) -> Result<(), Refusal> {
        let (provider, limit) = match (tool.plugin(), tool.kind) {
            (Some(plugin), _) => (plugin.as_str(), CALLS_PER_PLUGIN),
            (None, ToolKind::Manages) => ("xivmcp", 2 * CALLS_OF_OWN_TOOLS),
            (None, _) => ("xivmcp", CALLS_OF_OWN_TOOLS),
        };
        let alike = self.counted(tool.plugin()).filter(|call| call.step.is_some() == is_step);
        if alike.count() >= limit {
            return Err(Refusal::TooManyCalls { provider: provider.to_owned(), limit });
        }
        Ok(())
    }

    pub fn insert(&mut self, call: AdmittedCall) {
        self.admitted += 1;
        self.calls.insert(call.info.id.clone(), AdmittedCall { order: self.admitted, ..call });
    }

    pub fn update(&mut self, id: &CallId, change: impl FnOnce(&mut AdmittedCall)) {
        self.calls.get_mut(id).map(change);
    }

    pub fn spender(&self, id: &CallId) -> Option<&Spender> {
        self.spenders.get(id)
    }

    pub fn spenders_besides(&self, id: &CallId) -> impl Iterator<Item = &Spender> {
        self.spenders.iter().filter(move |(other, _)| *other != id).map(|(_, spender)| spender)
    }

    /// The call that is measured against a spending approval, if any.
    pub fn spender_under(&self, approval: &GrantId) -> Option<(&CallId, &Spender)> {
        self.spenders.iter().find(|(_, spender)| spender.approval.as_ref() == Some(approval))
    }

    /// What was approved, to one call or to all, and is not yet seen to be spent.
    pub fn promised(&self, currency: &CurrencyId, call: Option<&CallId>) -> u64 {
        let meant = self.spenders.iter().filter(|(id, _)| call.is_none_or(|call| call == *id));
        meant
            .filter_map(|(_, spender)| spender.promised.get(currency).copied())
            .fold(0, u64::saturating_add)
    }

    pub fn begin_spending(&mut self, id: &CallId, capabilities: Capabilities) {
        self.spenders.insert(id.clone(), Spender { capabilities, ..Spender::default() });
    }

    pub fn put_on_meter(&mut self, id: &CallId, meter: &Meter) {
        if let Some(spender) = self.spenders.get_mut(id) {
            spender.approval = Some(meter.approval.clone());
            spender.metered_currency = Some(meter.currency.clone());
        }
    }

    pub fn promise(&mut self, id: &CallId, stated: &StatedAmount) {
        if let Some(spender) = self.spenders.get_mut(id) {
            let promised = spender.promised.entry(stated.currency.clone()).or_default();
            *promised = promised.saturating_add(stated.amount);
        }
    }

    pub fn note_spent(&mut self, id: &CallId, currency: &CurrencyId, amount: u64) {
        if let Some(spender) = self.spenders.get_mut(id) {
            spender.has_spent = true;
            spender
                .promised
                .entry(currency.clone())
                .and_modify(|it| *it = it.saturating_sub(amount));
        }
    }

    pub fn end_spending(&mut self, id: &CallId) -> Option<Spender> {
        self.spenders.remove(id)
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
        let meant = self.with_those_being_checked().filter(|call| is_meant(call));
        meant
            .inspect(|call| call.cancel.cancel(reason.clone()))
            .map(|call| call.info.id.clone())
            .collect()
    }

    pub fn close(&mut self) {
        self.closed = true;
    }
}
