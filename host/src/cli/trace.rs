use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::json;
use xivmcp_actors::audit_writer::read::Follower;
use xivmcp_messages::audit::{AuditKind, AuditLine, AuditQuery};
use xivmcp_messages::text;

use super::audit::describe;
use super::show::{self, BOLD, Cell, DIM, PLAIN, WARY, cell};
use crate::data_dir::DataDir;
use crate::telemetry::files::{TraceFiles, TraceHistory};
use crate::telemetry::record::{IDS, StageRecord, Trace};

/// How long a running host may take to write a trace.
const WRITE_DELAY: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(40);
const BAR_CHARS: u128 = 24;

/// Draw one call's path through the actors, with timings
#[derive(clap::Args)]
pub struct Args {
    /// From a tool's result or `xivmcp audit`. A job's id draws each of its calls
    #[arg(value_name = "CALL_ID")]
    id: String,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let unreadable = || format!("The logs in {} cannot be read", data_dir.path().display());
        let audit = audit_lines(data_dir, &self.id).with_context(unreadable)?;
        let has_ended = audit.iter().any(|line| {
            line.entry.kind == AuditKind::Call
                && line.entry.call_id == Some(self.id.as_str().into())
        });
        let history = await_trace(data_dir, &self.id, has_ended).with_context(unreadable)?;
        ensure!(
            !history.traces.is_empty() || !audit.is_empty(),
            "No call or job {} is in the logs of {}. For the ids, run: {}",
            text::quoted(&self.id),
            data_dir.path().display(),
            data_dir.command("audit")
        );
        show::print(&match self.json {
            true => show::json(
                &json!({"traces": history.traces, "events": history.events, "audit": audit}),
            )?,
            false => draw(&history, &audit),
        })?;
        Ok(())
    }
}

fn audit_lines(data_dir: &DataDir, id: &str) -> std::io::Result<Vec<AuditLine>> {
    let query = match id.starts_with("job-") {
        true => AuditQuery { job: Some(id.into()), ..AuditQuery::default() },
        false => AuditQuery { call: Some(id.into()), ..AuditQuery::default() },
    };
    let mut lines = Vec::new();
    Follower::new(data_dir.path(), query)?.read_new(|found| {
        lines.push(found.line);
        Ok(())
    })?;
    Ok(lines)
}

/// Waits for the trace, which is written a moment after the call's reply.
fn await_trace(data_dir: &DataDir, id: &str, has_ended: bool) -> std::io::Result<TraceHistory> {
    let files = TraceFiles::new(data_dir.path());
    let began = Instant::now();
    loop {
        let history = files.find(id)?;
        let is_current = history.traces.last().is_some_and(|trace| !(trace.open && has_ended));
        if is_current || began.elapsed() > WRITE_DELAY || data_dir.running_host().is_none() {
            return Ok(history);
        }
        std::thread::sleep(POLL);
    }
}

fn draw(history: &TraceHistory, audit: &[AuditLine]) -> String {
    let mut parts: Vec<_> = history.traces.iter().map(draw_trace).collect();
    if parts.is_empty() {
        parts.push(
            "Its timings are not in the trace files: they have rotated out, or the host was killed first.\n".into(),
        );
    }
    if !history.events.is_empty() {
        let rows = history.events.iter().map(|event| {
            let message = event.fields.text("message").unwrap_or_default();
            let others =
                event.fields.iter().filter(|(name, _)| *name != "message" && !IDS.contains(name));
            let others: String = others.map(|(name, value)| format!(" {name}={value}")).collect();
            let time = format!("      {}", show::local_time(event.time));
            vec![
                cell(time, DIM),
                cell(&event.level, PLAIN),
                cell(format!("{message}{others}"), PLAIN),
            ]
        });
        parts.push(format!("{}\n{}", cell("Log", BOLD), show::table(&rows.collect::<Vec<_>>())));
    }
    if !audit.is_empty() {
        let lines: String = audit.iter().map(|line| describe(line) + "\n").collect();
        parts.push(format!("{}\n{lines}", cell("Audit", BOLD)));
    }
    parts.join("\n")
}

fn draw_trace(trace: &Trace) -> String {
    let field = |name| trace.fields.text(name);
    let mut title = vec![cell(field(&trace.span).unwrap_or(&trace.span), BOLD)];
    title.extend(field("tool").map(|tool| cell(tool, BOLD)));
    title.extend(field("plugin").map(|plugin| cell(format!("of {plugin}"), PLAIN)));
    title.extend(field("asker").map(|asker| cell(format!("for {asker}"), PLAIN)));
    title.extend(
        field("job").filter(|_| trace.span != "job").map(|job| cell(format!("in {job}"), PLAIN)),
    );
    title.push(cell(format!("at {}", show::local_time(trace.time)), DIM));
    let title = title.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");

    let mut rows: Vec<_> = trace.stages.iter().map(|stage| stage_row(stage, trace)).collect();
    let outcome = trace.stages.iter().rev().find_map(|stage| stage.fields.text("outcome"));
    rows.push(vec![
        cell("└─ in all", PLAIN),
        cell("", PLAIN),
        cell(format!("{:>9}", show::micros(trace.duration_us)), BOLD),
        cell("", PLAIN),
        match trace.open {
            true => cell("or more: it had not ended", WARY),
            false => show::state(field("outcome").or(outcome).unwrap_or_default()),
        },
    ]);
    format!("{title}\n{}", show::table(&rows))
}

fn stage_row(stage: &StageRecord, trace: &Trace) -> Vec<Cell> {
    let until_end = trace.duration_us.saturating_sub(stage.at_us);
    let took = stage.duration_us.map_or_else(|| "…".to_owned(), show::micros);
    let said = stage.fields.iter().map(|(name, value)| match name {
        "decision" | "outcome" => value,
        _ => format!("{name}={value}"),
    });
    vec![
        cell(format!("├─ {}", stage.stage), PLAIN),
        cell(actor_of(&stage.stage), DIM),
        cell(format!("{took:>9}"), PLAIN),
        cell(bar(stage.at_us, stage.duration_us.unwrap_or(until_end), trace.duration_us), PLAIN),
        cell(said.collect::<Vec<_>>().join(" "), PLAIN),
    ]
}

/// Whom the call waits for in each stage.
fn actor_of(stage: &str) -> &'static str {
    match stage {
        "admit" | "decide" => "gate",
        "ask" => "player",
        "turn" => "acting mutex",
        "intent" | "record" => "audit writer",
        "sync" => "observer",
        "invoke" => "tool",
        _ => "",
    }
}

/// A bar that shows when in the call a stage ran. It is at least one character long.
fn bar(at: u64, length: u64, whole: u64) -> String {
    let scaled = |micros: u64| u128::from(micros) * BAR_CHARS / u128::from(whole.max(1));
    let start = scaled(at).min(BAR_CHARS - 1);
    let end = scaled(at.saturating_add(length)).max(start + 1);
    (0..BAR_CHARS).map(|place| if (start..end).contains(&place) { '█' } else { '·' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_shows_where_a_stage_lies_whatever_the_file_says() {
        assert_eq!(bar(25, 50, 100), "······████████████······");
        assert_eq!(bar(0, 0, 0), "█·······················");
        assert_eq!(bar(u64::MAX, u64::MAX, 1), "·······················█");
    }
}
