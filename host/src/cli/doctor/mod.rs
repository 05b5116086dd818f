mod checks;
mod host;

use std::path::PathBuf;
use std::process::ExitCode;

use jiff::SignedDuration;
use serde::Serialize;
use serde_json::json;
use xivmcp_messages::text::count;

use super::show::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARY, cell};
use crate::data_dir::DataDir;

/// Check the config, port, keys, stored files, ledger, audit chain, game link and AI apps, and find stalls (exit 1 on a failure)
#[derive(clap::Args)]
pub struct Args {
    /// The settings to check [default: the running host's, or config.ron in the data folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// How long a step may go without progress, such as 90s or 2h
    #[arg(long, value_name = "TIME", default_value = "15m")]
    stalled_after: SignedDuration,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One result of a check.
#[derive(Serialize)]
struct Finding {
    check: &'static str,
    status: Severity,
    message: String,
    /// The next step, unless the status is `Ok`.
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Ok,
    /// The host works, but something is missing or has happened.
    Warn,
    Fail,
}

/// The name of a check, which makes its findings.
#[derive(Clone, Copy)]
struct Check(&'static str);

impl Check {
    fn ok(self, message: impl ToString) -> Finding {
        Finding { check: self.0, status: Severity::Ok, message: message.to_string(), fix: None }
    }

    fn warn(self, message: impl ToString, fix: impl ToString) -> Finding {
        Finding { status: Severity::Warn, fix: Some(fix.to_string()), ..self.ok(message) }
    }

    fn fail(self, message: impl ToString, fix: impl ToString) -> Finding {
        Finding { status: Severity::Fail, ..self.warn(message, fix) }
    }
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
        let findings = checks::all(data_dir, self.config, self.stalled_after);
        let passed = findings.iter().all(|finding| finding.status != Severity::Fail);
        let printed = show::print(&match self.json {
            true => show::json(&json!({ "ok": passed, "checks": findings }))?,
            false => report(&findings),
        });
        if !passed {
            return Ok(ExitCode::FAILURE);
        }
        Ok(printed.map(|()| ExitCode::SUCCESS)?)
    }
}

fn report(findings: &[Finding]) -> String {
    let mut rows = Vec::new();
    for finding in findings {
        let mark = match finding.status {
            Severity::Ok => cell("ok", GOOD),
            Severity::Warn => cell("warn", WARY),
            Severity::Fail => cell("FAIL", BAD),
        };
        rows.push(vec![mark, cell(finding.check, BOLD), cell(&finding.message, PLAIN)]);
        let fix = finding.fix.iter().map(|fix| cell(format!("→ {fix}"), DIM));
        rows.extend(fix.map(|fix| vec![cell("", PLAIN), cell("", PLAIN), fix]));
    }
    let total = |status| findings.iter().filter(|finding| finding.status == status).count();
    let verdict = match (total(Severity::Fail), total(Severity::Warn)) {
        (0, 0) => "All is well.".to_owned(),
        (failures, warnings) => {
            format!("{}, {}.", count(failures, "failure"), count(warnings, "warning"))
        }
    };
    format!("{}\n{verdict}\n", show::table(&rows))
}
