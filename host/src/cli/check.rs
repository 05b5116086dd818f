use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::effect::Effect;
use xivmcp_messages::text::{self, count};

use super::block_on;
use super::show::{self, BAD, BOLD, Cell, DIM, GOOD, PLAIN, WARY, cell};
use crate::check::report::{
    CallOutcome, CallReport, Finding, Origin, Report, Severity, ToolReport,
};
use crate::check::{self, Plan};
use crate::data_dir::DataDir;

/// Try a plugin against a practice game of its own (exit 1 on a fault)
///
/// It runs in a temporary data folder, whatever --data-dir says, and a stand-in player agrees to
/// everything. Read-only tools that need no arguments are called even if --calls leaves them out.
#[derive(clap::Args)]
pub struct Args {
    /// The calls to make, such as [{"tool":"dice_roll","args":{"sides":6}}]
    ///
    /// A call also takes "expect":"error", and "timeout_seconds", after which it is cancelled. An
    /// entry such as {"deed":"teleport","zone":"Western Thanalan"} prepares the practice game.
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,

    /// Exit with 1 on a warning too
    #[arg(long)]
    strict: bool,

    /// How long the program has to connect
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = 1..=3600)]
    start_timeout: i64,

    /// How long a tool has to stop after Cancel. A real host allows 120
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = 1..=3600)]
    cancel_grace: i64,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// The plugin's program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl Args {
    pub fn run(self, _: &DataDir) -> anyhow::Result<ExitCode> {
        let plan = Plan {
            command: self.command,
            entries: self.calls.as_deref().map(check::read_calls).transpose()?.unwrap_or_default(),
            start_timeout: Duration::from_secs(self.start_timeout.unsigned_abs()),
            cancel_grace: Duration::from_secs(self.cancel_grace.unsigned_abs()),
        };
        let report = block_on(check::run(&plan))?;
        let passed = match self.strict {
            true => report.findings.is_empty(),
            false => report.count(Severity::Fault) == 0,
        };
        let printed = show::print(&if self.json {
            let mut fields = json!(report);
            fields["ok"] = passed.into();
            show::json(&fields)?
        } else {
            draw(&report, passed)
        });
        if !passed {
            return Ok(ExitCode::FAILURE);
        }
        Ok(printed.map(|()| ExitCode::SUCCESS)?)
    }
}

fn draw(report: &Report, passed: bool) -> String {
    let mut parts = Vec::new();
    if let Some(plugin) = &report.plugin {
        let name = format!("{} {}", plugin.name, plugin.version.as_deref().unwrap_or_default());
        parts.push(format!("{}: {}\n", cell(name.trim(), BOLD), count(report.tools.len(), "tool")));
    }
    let others =
        report.tools.iter().filter(|tool| !report.calls.iter().any(|call| call.tool == tool.name));
    let rows: Vec<_> = report.calls.iter().map(call_row).chain(others.map(tool_row)).collect();
    if !rows.is_empty() {
        let heading = ["TOOL", "OUTCOME", "TOOK", "DECLARED", "SEEN"].map(|it| cell(it, DIM));
        parts.push(show::table(&std::iter::once(heading.into()).chain(rows).collect::<Vec<_>>()));
    }
    if !report.findings.is_empty() {
        parts.push(show::table(&report.findings.iter().map(finding_row).collect::<Vec<_>>()));
    }
    let [faults, warnings] = [Severity::Fault, Severity::Warning].map(|it| report.count(it));
    if faults > 0 && !report.stderr.is_empty() {
        let lines: String =
            report.stderr.iter().map(|it| format!("  {}\n", cell(it, PLAIN))).collect();
        parts.push(format!("{}\n{lines}", cell("The program's last lines on stderr", BOLD)));
    }
    let verdict = if passed { cell("Passed", GOOD) } else { cell("Failed", BAD) };
    parts.push(format!("{verdict}: {}, {}.\n", count(faults, "fault"), count(warnings, "warning")));
    parts.join("\n")
}

fn call_row(call: &CallReport) -> Vec<Cell> {
    let again = match (call.origin, call.outcome) {
        (Origin::CancelTest, CallOutcome::Cancelled) => " (again, to cancel it)",
        (Origin::CancelTest, _) => " (again; over before a cancel)",
        _ => "",
    };
    let changes = changes(&call.effects);
    let seen = match (ids(call.seen), text::shorten(&changes, 120)) {
        (ids, changes) if ids.is_empty() && changes.is_empty() => "nothing".to_owned(),
        (ids, changes) if changes.is_empty() => ids,
        (ids, changes) => format!("{ids} ({changes})"),
    };
    let is_declared =
        call.seen.is_subset(call.declared) && call.effects.iter().all(|it| it.declared);
    let seen = cell(seen.trim(), if is_declared { PLAIN } else { BAD });
    vec![
        cell(format!("{}{again}", call.tool), BOLD),
        show::state(&call.outcome.to_string()),
        cell(show::micros(call.duration_ms.max(1).saturating_mul(1000)), DIM),
        cell(ids(call.declared), PLAIN),
        // The check does not look at what the host's own tools do.
        if call.declared.is_empty() { cell("", PLAIN) } else { seen },
    ]
}

/// For a tool that the check did not call itself.
fn tool_row(tool: &ToolReport) -> Vec<Cell> {
    let calls = match tool.calls {
        0 => "not in --calls".to_owned(),
        calls => format!("{} in jobs", count(calls, "call")),
    };
    vec![
        cell(&tool.name, BOLD),
        cell(calls, DIM),
        cell("", PLAIN),
        cell(ids(tool.declared), PLAIN),
        cell(ids(tool.seen), PLAIN),
    ]
}

/// A change that comes several times in a row is named once.
fn changes(effects: &[Effect]) -> String {
    let named = effects.chunk_by(|a, b| a.detail == b.detail).map(|same| match same.len() {
        1 => same[0].detail.clone(),
        times => format!("{}, {times} times", same[0].detail),
    });
    named.collect::<Vec<_>>().join("; ")
}

fn finding_row(finding: &Finding) -> Vec<Cell> {
    vec![
        match finding.severity {
            Severity::Fault => cell("FAULT", BAD),
            Severity::Warning => cell("warn", WARY),
        },
        cell(finding.rule, DIM),
        cell(finding.tool.as_deref().unwrap_or_default(), BOLD),
        cell(&finding.message, PLAIN),
    ]
}

fn ids(capabilities: Capabilities) -> String {
    capabilities.iter().map(Capability::id).collect::<Vec<_>>().join(", ")
}
