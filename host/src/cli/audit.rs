use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};
use strum::VariantNames;
use xivmcp_actors::audit_writer::read::{Follower, MatchedLine};
use xivmcp_actors::audit_writer::verify::{Verification, verify};
use xivmcp_actors::audit_writer::was_begun;
use xivmcp_actors::clock;
use xivmcp_messages::audit::{AuditEntry, AuditKind, AuditLine, AuditQuery};
use xivmcp_messages::effect::details;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::text::{self, count};

use super::show::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARY, cell};
use crate::data_dir::DataDir;

const SCREEN_LINES: usize = 50;
const POLL: Duration = Duration::from_millis(200);

/// Read the audit log, or check its chain
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    /// Only lines about this plugin's tools, or calls that it asked for
    #[arg(long, value_name = "NAME")]
    plugin: Option<PluginId>,

    /// Only lines about this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,

    /// Only lines of this kind
    #[arg(long, value_parser = PossibleValuesParser::new(AuditKind::VARIANTS))]
    kind: Option<String>,

    /// Only lines about this call
    #[arg(long, value_name = "ID")]
    call: Option<String>,

    /// Only lines about this job
    #[arg(long, value_name = "ID")]
    job: Option<String>,

    /// Only lines with an undeclared change
    #[arg(long)]
    flagged: bool,

    /// Only the newest N; 0 for all [default: 50 on a terminal, else all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,

    /// Go on printing lines as they are written
    #[arg(short, long)]
    follow: bool,

    /// Print JSON: each line as it is stored, or the result of `verify`
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check the chain, and name the first edited, removed or reordered line (exit 1)
    Verify,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
        let folder = data_dir.path();
        ensure!(
            was_begun(folder),
            "{} holds no audit log. Name the host's folder with --data-dir; in the game it is pluginConfigs/XivMcp.",
            folder.display()
        );
        let unreadable = || format!("The audit log in {} cannot be read", folder.display());
        match self.command {
            Some(Command::Verify) => {
                print_report(&verify(folder).with_context(unreadable)?, self.json)
            }
            None => self.list(data_dir).map(|()| ExitCode::SUCCESS).with_context(unreadable),
        }
    }

    fn list(self, data_dir: &DataDir) -> io::Result<()> {
        let is_interactive = io::stdout().is_terminal() && !self.json;
        let query = AuditQuery {
            plugin: self.plugin,
            tool: self.tool,
            kind: self.kind.map(|kind| kind.parse()).transpose().map_err(io::Error::other)?,
            call: self.call.as_deref().map(Into::into),
            job: self.job.as_deref().map(Into::into),
            flagged_only: self.flagged,
            before: None,
            limit: self.limit.unwrap_or(if is_interactive { SCREEN_LINES } else { 0 }),
        };
        let mut follower = Follower::new(data_dir.path(), query)?;
        let mut out = show::stdout();
        let mut printed = 0;
        loop {
            follower.read_new(|MatchedLine { line, bytes }| {
                printed += 1;
                match self.json {
                    true => writeln!(out, "{}", show::escaped(&String::from_utf8_lossy(bytes))),
                    false => writeln!(out, "{}", describe(&line)),
                }
            })?;
            out.flush()?;
            let unreadable = std::mem::take(&mut follower.unreadable);
            if unreadable > 0 {
                let lines = count(unreadable, "line");
                let check = data_dir.command("audit verify");
                writeln!(io::stderr(), "xivmcp: {lines} could not be read. Run: {check}")?;
            }
            if !self.follow {
                break;
            }
            std::thread::sleep(POLL);
        }
        match printed {
            0 if is_interactive => writeln!(io::stderr(), "No line matches."),
            SCREEN_LINES if is_interactive && self.limit.is_none() => {
                writeln!(io::stderr(), "These are the newest {SCREEN_LINES}. For all: --limit 0")
            }
            _ => Ok(()),
        }
    }
}

/// One audit line for a person.
pub fn describe(AuditLine { seq, time, entry, .. }: &AuditLine) -> String {
    let is_alarm = entry.flagged == Some(true) || entry.kind == AuditKind::Suspension;
    // A line of this kind also holds what was declared and came late, and flags that were cleared.
    let kind = match entry.kind {
        AuditKind::Flag if entry.flagged != Some(true) => "change".to_owned(),
        kind => kind.to_string(),
    };
    let mut cells = Vec::new();
    cells.extend(entry.plugin.iter().map(|plugin| cell(plugin, PLAIN)));
    cells.extend(entry.tool.iter().map(|tool| cell(tool, BOLD)));
    cells.extend(shown_args(entry).map(|args| cell(text::shorten(&args.to_string(), 120), PLAIN)));
    cells.extend(entry.asker.iter().map(|asker| cell(format!("for {asker}"), PLAIN)));
    cells.extend(entry.decision.iter().map(|decision| cell(format!("({decision})"), PLAIN)));
    cells.extend(entry.outcome.as_deref().map(show::state));
    cells.extend(entry.duration_ms.map(|ms| cell(format!("{} ms", text::grouped(ms)), DIM)));
    cells.extend((entry.flagged == Some(true)).then(|| cell("FLAGGED", BAD)));
    let ran = !entry.was_refused();
    cells.extend((entry.observed == Some(false) && ran).then(|| cell("unobserved", WARY)));
    cells.extend(entry.effects.iter().flatten().map(|seen| match &seen.explained_by {
        Some(other) => cell(format!("[{}, by {other}]", seen.detail), DIM),
        None if seen.declared => cell(format!("[{}]", seen.detail), PLAIN),
        None => cell(format!("[{}, undeclared]", seen.detail), BAD),
    }));
    let effects = entry.effects.as_deref().map(details);
    let says_more = |detail: &&String| Some(*detail) != effects.as_ref();
    cells.extend(entry.detail.iter().filter(says_more).map(|detail| cell(detail, PLAIN)));
    cells.extend(entry.call_id.iter().map(|call| cell(call, DIM)));
    cells.extend(entry.job_id.iter().map(|job| cell(job, DIM)));
    format!(
        "{:>5} {} {:12} {}",
        cell(seq, DIM),
        cell(clock::local(*time), DIM),
        cell(kind, if is_alarm { BAD } else { PLAIN }),
        cells.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    )
}

fn shown_args(entry: &AuditEntry) -> Option<&Value> {
    entry.args.as_ref().filter(|args| args.as_object().is_none_or(|fields| !fields.is_empty()))
}

fn print_report(report: &Verification, as_json: bool) -> anyhow::Result<ExitCode> {
    let is_intact = report.broken.is_none();
    let mut fields = json!(report);
    fields["ok"] = is_intact.into();
    let printed = show::print(&if as_json { show::json(&fields)? } else { verdict(report) });
    // A reader that has left must not turn a broken chain into a success.
    if !is_intact {
        return Ok(ExitCode::FAILURE);
    }
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}

fn verdict(report: &Verification) -> String {
    let lines = count(report.lines, "line");
    let mut sentences = vec![match &report.broken {
        Some(broken) => format!("{} {broken}.", cell("The chain is broken:", BAD)),
        None => {
            let files = count(report.files, "file");
            format!("{} {lines} in {files}.", cell("The chain is intact:", GOOD))
        }
    }];
    if report.broken.is_some() {
        sentences.push(
            "The lines before it are in order. Copy the audit files before the host starts again."
                .into(),
        );
    } else if report.lines > 0 {
        sentences.push(format!(
            "Line {} is the last, with the hash {}.",
            report.last_seq, report.last_hash
        ));
    }
    let thinned = report.removed.thinned_through;
    let dropped = report.removed.dropped_through;
    if thinned > 0 {
        sentences
            .push(format!("To bound the log's size, only evidence is left up to line {thinned}."));
    }
    if dropped > 0 {
        sentences.push(format!("Nothing is left up to line {dropped}."));
    }
    if report.torn {
        sentences.push(
            "An unfinished line follows. It is being written, or the next start drops it.".into(),
        );
    }
    for file in &report.set_aside {
        sentences.push(
            cell(format!("{file} was set aside, and is no part of the chain."), WARY).to_string(),
        );
    }
    sentences.join("\n") + "\n"
}
