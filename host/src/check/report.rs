//! What a check found. Its JSON form is what `xivmcp check --json` prints.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use xivmcp_actors::audit_writer::read::Follower;
use xivmcp_messages::audit::AuditQuery;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::effect::{Effect, EffectKind};
use xivmcp_messages::text;
use xivmcp_messages::tool::deciding;

use super::runner::{MadeCall, Run};
use super::transcript::{Invocation, PluginInfo};

/// For each severity, so that a flood of warnings hides no fault.
const FINDINGS: usize = 500;
const MESSAGE_CHARS: usize = 1000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// `None` if no `Hello` was accepted.
    pub plugin: Option<PluginInfo>,
    pub tools: Vec<ToolReport>,
    pub calls: Vec<CallReport>,
    /// Faults first.
    pub findings: Vec<Finding>,
    /// The program's last lines.
    pub stderr: Vec<String>,
}

#[derive(Serialize)]
pub struct ToolReport {
    pub name: String,
    pub declared: Capabilities,
    /// How often it was invoked, by the plugin's jobs too.
    pub calls: usize,
    /// In any of those calls.
    pub seen: Capabilities,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallReport {
    pub tool: String,
    pub args: Value,
    pub origin: Origin,
    pub outcome: CallOutcome,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Empty if the tool is not the plugin's.
    pub declared: Capabilities,
    pub seen: Capabilities,
    pub effects: Vec<Effect>,
}

/// Why a call was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Listed,
    /// Its tool only reads, and needs no arguments.
    Unlisted,
    /// A call that ran long is made again, to be cancelled.
    CancelTest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CallOutcome {
    Ok,
    /// With the tool's own error.
    Failed,
    /// The host had to end it.
    Aborted,
    /// It never reached the plugin.
    Refused,
    Cancelled,
    /// The plugin was gone.
    NotRun,
}

#[derive(Clone, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub rule: Rule,
    pub tool: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// A real host would refuse, fail or suspend for it.
    Fault,
    /// It works, and goes against a guideline.
    Warning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    Program,
    Refused,
    Outcome,
    Undeclared,
    /// The host accepted a request, and warned of something in it.
    Declaration,
    Name,
    Description,
    SlowAnswer,
    NoProgress,
    LargeResult,
    IgnoredCancel,
    LateRegistration,
    ReturnsEarly,
    UnaskedSpending,
    UnfinishedJob,
}

#[derive(Clone, Default)]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub fn fault(&mut self, rule: Rule, tool: Option<&str>, message: impl AsRef<str>) {
        self.add(Severity::Fault, rule, tool, message.as_ref());
    }

    pub fn warning(&mut self, rule: Rule, tool: Option<&str>, message: impl AsRef<str>) {
        self.add(Severity::Warning, rule, tool, message.as_ref());
    }

    fn add(&mut self, severity: Severity, rule: Rule, tool: Option<&str>, message: &str) {
        let message = text::line(message, MESSAGE_CHARS);
        // These differ only in a figure from one call to the next.
        let is_once_a_tool = matches!(
            rule,
            Rule::SlowAnswer | Rule::NoProgress | Rule::LargeResult | Rule::IgnoredCancel
        );
        let mut alike = self.0.iter().filter(|it| it.severity == severity);
        let is_full = alike.clone().count() >= FINDINGS;
        let is_known = alike.any(|it| {
            it.rule == rule
                && it.tool.as_deref() == tool
                && (is_once_a_tool || it.message == message)
        });
        if !is_known && !is_full {
            self.0.push(Finding { severity, rule, tool: tool.map(str::to_owned), message });
        }
    }

    pub fn has_fault(&self) -> bool {
        self.0.iter().any(|finding| finding.severity == Severity::Fault)
    }

    pub fn into_sorted(mut self) -> Vec<Finding> {
        self.0.sort_by_key(|finding| finding.severity);
        self.0
    }
}

impl Report {
    /// The host must have stopped, so that its audit log is complete.
    pub(super) fn new(run: Run, data_dir: &Path, stderr: Vec<String>) -> io::Result<Self> {
        let Run { transcript, calls } = run;
        let (tools, invocations, mut findings) =
            (transcript.tools, transcript.invocations, transcript.findings);
        let declared = |tool: &str| {
            tools.get(tool).map(|tool| deciding(tool.capabilities)).unwrap_or_default()
        };
        let effects = effects_by_call(data_dir)?;
        let effects_of = |call: &str| effects.get(call).map(Vec::as_slice).unwrap_or_default();
        for call in &invocations {
            judge_effects(call, declared(&call.tool), effects_of(&call.call_id), &mut findings);
        }
        calls.iter().for_each(|call| judge_outcome(call, &mut findings));
        let seen_in =
            |call: &Invocation| seen(call, declared(&call.tool), effects_of(&call.call_id));
        let call_report = |call: MadeCall| {
            let invoked = invocations.iter().find(|it| Some(&it.call_id) == call.call_id.as_ref());
            let effects = invoked.map(|it| effects_of(&it.call_id)).unwrap_or_default().to_vec();
            let declared = declared(&call.planned.tool);
            CallReport::new(call, declared, invoked.map(seen_in).unwrap_or_default(), effects)
        };
        let tool_report = |name: &String| {
            let calls: Vec<_> = invocations.iter().filter(|call| call.tool == *name).collect();
            let seen = calls.iter().copied().flat_map(seen_in).collect();
            ToolReport { name: name.clone(), declared: declared(name), calls: calls.len(), seen }
        };
        Ok(Self {
            plugin: transcript.plugin,
            tools: tools.keys().map(tool_report).collect(),
            calls: calls.into_iter().map(call_report).collect(),
            findings: findings.into_sorted(),
            stderr,
        })
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

impl CallReport {
    fn new(
        call: MadeCall,
        declared: Capabilities,
        seen: Capabilities,
        effects: Vec<Effect>,
    ) -> Self {
        let is_ok = call.outcome == CallOutcome::Ok;
        Self {
            tool: call.planned.tool,
            args: call.planned.args,
            origin: call.origin,
            outcome: call.outcome,
            duration_ms: call.took.as_millis().try_into().unwrap_or(u64::MAX),
            error: call.reply.as_str().filter(|_| !is_ok).map(str::to_owned),
            result: is_ok.then_some(call.reply),
            declared,
            seen,
            effects,
        }
    }
}

/// For each effect, the declared capabilities that explain it, or else the mildest that would.
fn seen(call: &Invocation, declared: Capabilities, effects: &[Effect]) -> Capabilities {
    let explaining = |effect: &Effect| {
        let all = effect.effect.explained_by();
        if all.is_disjoint(declared) { all.iter().take(1).collect() } else { all & declared }
    };
    effects.iter().flat_map(explaining).chain(call.fought.then_some(Capability::Combat)).collect()
}

/// Each change once, without those that another call explains.
fn effects_by_call(data_dir: &Path) -> io::Result<HashMap<String, Vec<Effect>>> {
    let mut by_call = HashMap::<String, Vec<Effect>>::new();
    Follower::new(data_dir, AuditQuery::default())?.read_new(|found| {
        let entry = found.line.entry;
        let (Some(call), Some(effects)) = (entry.call_id, entry.effects) else { return Ok(()) };
        let known = by_call.entry(call.to_string()).or_default();
        for effect in effects.into_iter().filter(|effect| effect.explained_by.is_none()) {
            // A sum has no id, and repeats the changes of its kind.
            let repeats = |it: &Effect| match &effect.change {
                Some(_) => it.change == effect.change,
                None => it.effect == effect.effect && it.declared == effect.declared,
            };
            if !known.iter().any(repeats) {
                known.push(effect);
            }
        }
        Ok(())
    })?;
    Ok(by_call)
}

fn judge_effects(
    call: &Invocation,
    declared: Capabilities,
    effects: &[Effect],
    findings: &mut Findings,
) {
    let tool = Some(call.tool.as_str());
    for Effect { effect, detail, .. } in effects.iter().filter(|effect| !effect.declared) {
        let needed = effect.explained_by();
        let ids: Vec<_> = needed.iter().map(Capability::id).collect();
        let advice = match ids.as_slice() {
            [] => "Declare each capability that it asks for.".to_owned(),
            _ if !needed.is_disjoint(declared) => "That is beyond what it had approved.".to_owned(),
            [id] => format!("Declare {id}."),
            _ => format!("Declare the one that fits of {}.", ids.join(", ")),
        };
        let message = format!("Undeclared, which suspends the plugin: {detail}. {advice}");
        findings.fault(Rule::Undeclared, tool, message);
    }
    if call.fought && !declared.contains(Capability::Combat) {
        let message = "The character went into combat or a duty. Declare combat, since the host does not watch for that.";
        findings.warning(Rule::Undeclared, tool, message);
    }
    let has = |kind| effects.iter().any(|effect| effect.declared && effect.effect == kind);
    // A teleport's fare is a side cost, which the question about the call covers.
    let spent =
        has(EffectKind::SpentGil) && !has(EffectKind::Moved) || has(EffectKind::SpentCurrency);
    if spent && !call.asked_approval {
        let message = "It spent without RequestApproval, so the player never sees the price, and their limits cannot stop it in time.";
        findings.warning(Rule::UnaskedSpending, tool, message);
    }
}

fn judge_outcome(call: &MadeCall, findings: &mut Findings) {
    use CallOutcome::{Aborted, Cancelled, Failed, NotRun, Refused};
    let MadeCall { planned, origin, outcome, reply, took, .. } = call;
    let tool = Some(planned.tool.as_str());
    let args = text::shorten(&planned.args.to_string(), 120).into_owned();
    let error = reply.as_str().unwrap_or_default();
    match (origin, outcome, planned.expects_error) {
        (_, Aborted, _) => {
            let message = format!("The host had to end the call with {args}: {error}");
            findings.fault(Rule::Outcome, tool, message);
        }
        (Origin::Listed, Failed, false) => {
            findings.fault(Rule::Outcome, tool, format!("The call with {args} failed: {error}"));
        }
        (Origin::Listed, Refused, false) => {
            findings.fault(
                Rule::Refused,
                tool,
                format!("The call with {args} was refused: {error}"),
            );
        }
        (Origin::Listed, CallOutcome::Ok, true) => {
            let message = format!("The call with {args} gave a result, and an error was expected.");
            findings.fault(Rule::Outcome, tool, message);
        }
        (Origin::Listed, Cancelled, _) if planned.timeout.is_none() => {
            let message = format!(
                "The call with {args} had not ended after {}, and was cancelled. To let it run longer, give it timeout_seconds.",
                text::duration(*took)
            );
            findings.warning(Rule::Outcome, tool, message);
        }
        (Origin::Listed, NotRun, _) if !findings.has_fault() => {
            findings.fault(Rule::Outcome, tool, "It was not called, since the plugin was gone.");
        }
        (Origin::Unlisted, Failed, _) => {
            let message = format!("It failed when called without arguments: {error}");
            findings.warning(Rule::Outcome, tool, message);
        }
        _ => {}
    }
}
