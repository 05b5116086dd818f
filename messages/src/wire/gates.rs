//! The optional requests with which bridges reach other plugins' Dalamud gates.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::game::game_requests;

game_requests! {
    CallGate -> GateResult;
    FindMissingGates -> MissingGates;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateName {
    pub gate: String,
    /// It has no result. One name can stand for an action and for a function.
    #[serde(default)]
    pub action: bool,
}

/// It runs on the framework thread.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallGate {
    #[serde(flatten)]
    pub gate: GateName,
    /// A list.
    pub args: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GateResult {
    #[serde(default)]
    pub result: Value,
}

/// It calls none of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindMissingGates {
    pub gates: Vec<GateName>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MissingGates {
    #[serde(default)]
    pub missing: Vec<String>,
}
