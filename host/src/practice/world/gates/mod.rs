//! Imitations of other plugins, behind the gates that the built-in bridges call.

mod artisan;
mod gatherbuddy;
mod lifestream;

use serde_json::{Value, json};
use xivmcp_messages::game::{Condition, Conditions};
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::gates::{
    CallGate, FindMissingGates, GateName, GateResult, MissingGates,
};
use xivmcp_messages::{Refusal, refusal};

use super::World;

/// The plugins that only bridges use, each with the version that it imitates.
pub const TARGETS: [(&str, &str); 2] =
    [(artisan::PLUGIN, "4.0.5.15"), (gatherbuddy::PLUGIN, "7.5.0.11")];

/// What the imitations are in the middle of.
#[derive(Debug, Default)]
pub struct Automation {
    crafting: Option<artisan::Crafting>,
    gathering: Option<gatherbuddy::Gathering>,
    gathering_status: &'static str,
}

impl Automation {
    pub fn is_idle(&self) -> bool {
        self.crafting.is_none() && self.gathering.is_none()
    }

    /// The conditions that end with their work.
    pub fn conditions(&self) -> Conditions {
        let crafting = self.crafting.map(|_| Condition::Crafting);
        crafting.into_iter().chain(self.gathering.map(|_| Condition::Gathering)).collect()
    }
}

#[derive(Clone, Copy)]
enum Gate {
    Action(fn(&mut World, &Value) -> Result<(), Refusal>),
    Function(fn(&mut World, &Value) -> Value),
}

impl World {
    pub(super) fn call_gate(
        &mut self,
        CallGate { gate, args }: CallGate,
    ) -> Result<Value, Refusal> {
        let missing = || refusal!("The practice game has no gate {}.", quoted(&gate.gate));
        let result = match self.gate(&gate).ok_or_else(missing)? {
            Gate::Action(act) => act(self, &args).map(|()| Value::Null)?,
            Gate::Function(answer) => answer(self, &args),
        };
        if gate.action {
            self.record();
        }
        Ok(json!(GateResult { result }))
    }

    pub(super) fn missing_gates(&self, FindMissingGates { gates }: FindMissingGates) -> Value {
        let missing = gates.into_iter().filter(|gate| self.gate(gate).is_none());
        json!(MissingGates { missing: missing.map(|gate| gate.gate).collect() })
    }

    pub(super) fn advance_automation(&mut self) {
        self.advance_crafting();
        self.advance_gathering();
    }

    fn gate(&self, GateName { gate, action }: &GateName) -> Option<Gate> {
        let (plugin, name) = gate.split_once('.').filter(|(plugin, _)| self.is_loaded(plugin))?;
        let gate = match plugin {
            artisan::PLUGIN => artisan::gate(name),
            gatherbuddy::PLUGIN => gatherbuddy::gate(name),
            super::LIFESTREAM => lifestream::gate(name),
            _ => None,
        };
        gate.filter(|gate| matches!(gate, Gate::Action(_)) == *action)
    }
}
