//! What the plugin and the host have said to each other.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::text;
use xivmcp_messages::wire::{Frame, RpcError};

use super::report::{Findings, Rule};

/// A plugin's job may loop. Calls past this many are not judged by the guidelines.
const INVOCATIONS: usize = 10_000;

#[derive(Clone, Default)]
pub struct Transcript {
    /// Set once a `Hello` was accepted.
    pub plugin: Option<PluginInfo>,
    pub tools: BTreeMap<String, RegisteredTool>,
    pub invocations: Vec<Invocation>,
    pub findings: Findings,
    /// When a `Hello` or a declaration was last answered.
    pub last_setup: Option<Instant>,
    /// The player has enabled what was registered at start-up.
    pub is_enabled: bool,
    pub open_connections: usize,
    pub lost_connections: usize,
}

#[derive(Clone, Serialize)]
pub struct PluginInfo {
    pub name: String,
    pub version: Option<String>,
}

#[derive(Clone, Default)]
pub struct RegisteredTool {
    pub description: String,
    /// Empty for a read-only tool.
    pub capabilities: Capabilities,
    pub needs_arguments: bool,
}

/// One `Invoke`. Its times count from when that was sent.
#[derive(Clone)]
pub struct Invocation {
    pub call_id: String,
    pub tool: String,
    pub sent: Instant,
    pub answered: Option<Duration>,
    pub was_pending: bool,
    pub cancelled: Option<Duration>,
    /// The check cancelled it and waits for its end. The host also cancels what it has given up.
    pub must_stop: bool,
    pub ended: Option<Duration>,
    /// Set if it ended with a result.
    pub result_chars: Option<usize>,
    pub reported_progress: bool,
    pub asked_approval: bool,
    /// The character went into combat or a duty during it.
    pub fought: bool,
}

/// The unanswered requests of one connection, by their ids.
#[derive(Default)]
pub struct OpenRequests {
    /// Each with its method and its params.
    of_plugin: HashMap<String, (String, Value)>,
    /// Each with its call's id.
    invokes: HashMap<String, Value>,
}

impl Invocation {
    pub fn new(call_id: String, tool: String) -> Self {
        Self {
            call_id,
            tool,
            sent: Instant::now(),
            answered: None,
            was_pending: false,
            cancelled: None,
            must_stop: false,
            ended: None,
            result_chars: None,
            reported_progress: false,
            asked_approval: false,
            fought: false,
        }
    }

    fn end(&mut self, result: Option<&Value>) {
        if self.ended.is_none() {
            self.ended = Some(self.sent.elapsed());
            self.result_chars = result.map(|result| result.to_string().chars().count());
        }
    }
}

impl Transcript {
    pub fn connected(&mut self) {
        self.open_connections += 1;
    }

    pub fn disconnected(&mut self) {
        self.open_connections -= 1;
        self.lost_connections += 1;
    }

    /// True also for a tool that is not the plugin's.
    pub fn may_act(&self, tool: &str) -> bool {
        self.tools.get(tool).is_none_or(|tool| !tool.capabilities.is_empty())
    }

    /// Counts a fight for the latest call, if the host still watches that.
    pub fn fight_began(&mut self, settle: Duration) {
        let acts = self.invocations.last().is_some_and(|call| self.may_act(&call.tool));
        if let Some(call) = self.invocations.last_mut() {
            call.fought |= call.ended.is_none_or(|end| acts && call.sent.elapsed() < end + settle);
        }
    }

    /// For when the check cancels what is running.
    pub fn expect_stops(&mut self) {
        for call in &mut self.invocations {
            call.must_stop |= call.ended.is_none() && call.cancelled.is_none();
        }
    }

    /// Says whether the frame ends a call.
    pub fn plugin_sent(&mut self, frame: Frame, open: &mut OpenRequests) -> bool {
        match frame {
            Frame::Request { id, method, params } => {
                let ends_call = self.requested(&method, &params);
                open.of_plugin.insert(id.to_string(), (method, params));
                ends_call
            }
            Frame::Notification { method, params } => self.requested(&method, &params),
            Frame::Response { id, outcome } => {
                let call_id = open.invokes.remove(&id.to_string()).unwrap_or_default();
                let Some(call) = self.invocation(&call_id) else { return false };
                call.answered = Some(call.sent.elapsed());
                match outcome.ok().filter(|answer| answer["error"].is_null()) {
                    Some(answer) if answer["pending"] == true => call.was_pending = true,
                    answer => call.end(answer.as_ref().map(|answer| &answer["result"])),
                }
                !call.was_pending
            }
        }
    }

    fn requested(&mut self, method: &str, params: &Value) -> bool {
        let Some(call) = self.invocation(&params["callId"]) else { return false };
        match method {
            "ReportProgress" => call.reported_progress = true,
            "RequestApproval" => call.asked_approval = true,
            "CompleteCall" => call.end(Some(&params["result"])),
            "FailCall" => call.end(None),
            _ => {}
        }
        matches!(method, "CompleteCall" | "FailCall")
    }

    pub fn host_sent(&mut self, frame: Frame, open: &mut OpenRequests) {
        match frame {
            Frame::Request { id, method, params } => {
                if method == "Invoke" && self.invocations.len() < INVOCATIONS {
                    open.invokes.insert(id.to_string(), params["callId"].clone());
                    let call = Invocation::new(string(&params["callId"]), string(&params["tool"]));
                    self.invocations.push(call);
                }
            }
            Frame::Notification { method, params } => {
                if method == "Cancel"
                    && let Some(call) = self.invocation(&params["callId"])
                {
                    call.cancelled.get_or_insert(call.sent.elapsed());
                } else if method == "Warnings" {
                    self.accepted(&method, &Value::Null, &params);
                }
            }
            Frame::Response { id, outcome } => {
                let request = open.of_plugin.remove(&id.to_string());
                let (method, params) = request.unwrap_or_else(|| ("A line".into(), Value::Null));
                if matches!(method.as_str(), "Hello" | "RegisterTool" | "DeclareDependencies") {
                    self.last_setup = Some(Instant::now());
                }
                match outcome {
                    Ok(result) => self.accepted(&method, &params, &result),
                    Err(error) => self.refused(&method, &params, &error),
                }
            }
        }
    }

    fn accepted(&mut self, method: &str, params: &Value, result: &Value) {
        let tool = self.tool_of(method, params);
        let warnings = result["warnings"].as_array().into_iter().flatten();
        for warning in warnings.chain([&result["warning"]]).filter_map(Value::as_str) {
            self.findings.warning(Rule::Declaration, tool.as_deref(), warning);
        }
        match method {
            "Hello" => {
                let name = params["name"].as_str().or(params["plugin"].as_str());
                let version = params["version"].as_str().map(str::to_owned);
                self.plugin = Some(PluginInfo { name: name.unwrap_or_default().into(), version });
            }
            "RegisterTool" => self.registered(string(&params["name"]), params),
            _ => {}
        }
    }

    fn registered(&mut self, name: String, params: &Value) {
        let declared = Capabilities::deserialize(&params["capabilities"]).unwrap_or_default();
        let required = params["inputSchema"]["required"].as_array();
        let tool = RegisteredTool {
            description: string(&params["description"]),
            capabilities: declared - Capability::ReadGame,
            needs_arguments: required.is_some_and(|names| !names.is_empty()),
        };
        let earlier = self.tools.get(&name);
        let is_addition = earlier.is_none_or(|it| !tool.capabilities.is_subset(it.capabilities));
        if is_addition && self.is_enabled {
            self.findings.warning(
                Rule::LateRegistration,
                Some(&name),
                "It was added, or gained a capability, after start-up. That pauses the whole plugin until the player agrees again. Register everything at once, and let a tool that cannot work yet fail with the reason.",
            );
        }
        self.tools.insert(name, tool);
    }

    fn refused(&mut self, method: &str, params: &Value, error: &RpcError) {
        let tool = self.tool_of(method, params);
        let message = format!("{} was refused: {error}", text::line(method, 80));
        // A progress line can cross the end of its call, and nothing depends on it.
        if method == "ReportProgress" && error.code == RpcError::REFUSED {
            self.findings.warning(Rule::Refused, tool.as_deref(), message);
        } else {
            self.findings.fault(Rule::Refused, tool.as_deref(), message);
        }
    }

    /// The tool that a request is about.
    fn tool_of(&mut self, method: &str, params: &Value) -> Option<String> {
        match method {
            "RegisterTool" => params["name"].as_str().map(|name| text::line(name, 80)),
            _ => self.invocation(&params["callId"]).map(|call| call.tool.clone()),
        }
    }

    fn invocation(&mut self, call_id: &Value) -> Option<&mut Invocation> {
        let call_id = call_id.as_str()?;
        self.invocations.iter_mut().rfind(|call| call.call_id == call_id)
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
