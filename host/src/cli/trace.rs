use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;
use xivmcp_actors::audit_writer::read::Follower;
use xivmcp_actors::clock;
use xivmcp_messages::audit::{AuditKind, AuditLine, AuditOutcome, AuditQuery};
use xivmcp_messages::text;

use super::audit::describe;
use super::show::{self, BOLD, Cell, DIM, PLAIN, WARY, cell};
use crate::data_dir::DataDir;
use crate::telemetry::files::{TraceFiles, TraceHistory};
use crate::telemetry::record::{IDS, StageRecord, Trace};
use crate::telemetry::runs::{HEARTBEAT, Runs};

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

/// A call or a job whose trace has no end.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Unfinished {
    /// Its place among the traces.
    trace: usize,
    stage: Option<String>,
    /// When that stage began.
    since: Timestamp,
    /// The last sign of life of the host that ran it, if that host has ended.
    host_ended: Option<Timestamp>,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        let unreadable = || format!("The logs in {} cannot be read", data_dir.path().display());
        let audit = audit_lines(data_dir, &self.id).with_context(unreadable)?;
        let has_ended = audit.iter().any(|line| {
            line.entry.kind == AuditKind::Call
                && line.entry.call_id == Some(self.id.as_str().into())
        });
        let mut history = await_trace(data_dir, &self.id, has_ended).with_context(unreadable)?;
        let unfinished =
            bring_up_to_date(&mut history.traces, &audit, data_dir).with_context(unreadable)?;
        ensure!(
            !history.traces.is_empty() || !audit.is_empty(),
            "No call or job {} is in the logs of {}. For the ids, run: {}",
            text::quoted(&self.id),
            data_dir.path().display(),
            data_dir.command("audit")
        );
        show::print(&match self.json {
            true => show::json(
                &json!({"traces": history.traces, "events": history.events, "audit": audit, "unfinished": unfinished}),
            )?,
            false => draw(&history, &unfinished, &audit),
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

/// An open trace is written when it begins to wait, and not again. This adds the time since.
fn bring_up_to_date(
    traces: &mut [Trace],
    audit: &[AuditLine],
    data_dir: &DataDir,
) -> std::io::Result<Vec<Unfinished>> {
    let mut unfinished = Vec::new();
    if !traces.iter().any(|trace| trace.open) {
        return Ok(unfinished);
    }
    let runs = Runs::read(&TraceFiles::new(data_dir.path()))?;
    let host_runs = data_dir.running_host().is_some();
    for (index, trace) in traces.iter_mut().enumerate().filter(|(_, trace)| trace.open) {
        let logged_end = logged_end(trace, audit);
        let host_ended = runs.end_of(trace.time, host_runs);
        let until = logged_end.or(host_ended).unwrap_or_else(Timestamp::now);
        trace.duration_us = trace.duration_us.max(show::micros_between(trace.time, until));
        if logged_end.is_none() {
            let stage = trace.stages.iter().rfind(|stage| stage.duration_us.is_none());
            unfinished.push(Unfinished {
                trace: index,
                stage: stage.map(|stage| stage.stage.to_string()),
                since: stage.map_or(trace.time, |stage| start_of(stage, trace)),
                host_ended,
            });
        }
    }
    Ok(unfinished)
}

/// When the audit log says that a call ended. A full disk may have dropped its trace's last line.
fn logged_end(trace: &Trace, audit: &[AuditLine]) -> Option<Timestamp> {
    let call = trace.fields.text("call")?;
    let is_its_end = |AuditLine { entry, .. }: &&AuditLine| {
        entry.kind == AuditKind::Call
            && entry.call_id == Some(call.into())
            && entry.outcome != Some(AuditOutcome::Unknown.to_string())
    };
    audit.iter().find(is_its_end).map(|line| line.time)
}

fn start_of(stage: &StageRecord, trace: &Trace) -> Timestamp {
    clock::after(trace.time, Duration::from_micros(stage.at_us))
}

fn draw(history: &TraceHistory, unfinished: &[Unfinished], audit: &[AuditLine]) -> String {
    let drawn = |(index, trace)| draw_trace(trace, unfinished.iter().find(|it| it.trace == index));
    let mut parts: Vec<_> = history.traces.iter().enumerate().map(drawn).collect();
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
            let time = format!("      {}", clock::local(event.time));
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

fn draw_trace(trace: &Trace, unfinished: Option<&Unfinished>) -> String {
    let field = |name| trace.fields.text(name);
    let mut title = vec![cell(field(&trace.span).unwrap_or(&trace.span), BOLD)];
    title.extend(field("tool").map(|tool| cell(tool, BOLD)));
    title.extend(field("plugin").map(|plugin| cell(format!("of {plugin}"), PLAIN)));
    title.extend(field("asker").map(|asker| cell(format!("for {asker}"), PLAIN)));
    title.extend(
        field("job").filter(|_| trace.span != "job").map(|job| cell(format!("in {job}"), PLAIN)),
    );
    title.push(cell(format!("at {}", clock::local(trace.time)), DIM));
    let title = title.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");

    let mut rows: Vec<_> = trace.stages.iter().map(|stage| stage_row(stage, trace)).collect();
    let outcome = trace.stages.iter().rev().find_map(|stage| stage.fields.text("outcome"));
    rows.push(vec![
        cell("└─ in all", PLAIN),
        cell("", PLAIN),
        cell("", PLAIN),
        cell(format!("{:>12}", show::micros(trace.duration_us)), BOLD),
        cell("", PLAIN),
        match unfinished {
            Some(Unfinished { host_ended: None, .. }) => cell("so far", WARY),
            Some(_) => cell("until the host ended", WARY),
            None if trace.open => cell("its last stages were not written", WARY),
            None => show::state(field("outcome").or(outcome).unwrap_or_default()),
        },
    ]);
    let standing = unfinished.map(|it| format!("{}\n", cell(standing(it), WARY)));
    format!("{title}\n{}{}", show::table(&rows), standing.unwrap_or_default())
}

fn standing(Unfinished { stage, since, host_ended, .. }: &Unfinished) -> String {
    let place = match stage {
        Some(stage) => format!("in the stage {stage}"),
        None => "under way".to_owned(),
    };
    match host_ended {
        None => {
            format!("It has been {place} since {}.", show::time_and_age(*since, Timestamp::now()))
        }
        Some(end) => format!(
            "It had been {place} since {} when the host ended, within {} after {}.",
            clock::local(*since),
            text::duration(HEARTBEAT),
            clock::local(*end)
        ),
    }
}

fn stage_row(stage: &StageRecord, trace: &Trace) -> Vec<Cell> {
    let until_end = trace.duration_us.saturating_sub(stage.at_us);
    let took = stage.duration_us.map_or_else(|| show::micros(until_end) + "…", show::micros);
    let began = start_of(stage, trace).to_zoned_datetime(TimeZone::system());
    let said = stage.fields.iter().map(|(name, value)| match name {
        "decision" | "outcome" => value,
        _ => format!("{name}={value}"),
    });
    vec![
        cell(format!("├─ {}", stage.stage), PLAIN),
        cell(actor_of(&stage.stage), DIM),
        cell(began.strftime("%H:%M:%S%.3f"), DIM),
        cell(format!("{took:>12}"), PLAIN),
        cell(bar(stage.at_us, stage.duration_us.unwrap_or(until_end), trace.duration_us), PLAIN),
        cell(said.collect::<Vec<_>>().join(" "), PLAIN),
    ]
}

/// Whom the call waits for in each stage.
fn actor_of(stage: &str) -> &'static str {
    match stage {
        "admit" | "decide" | "wait" => "gate",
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
