//! A long loop of read-only rounds: its speed, and whether it gets slower or larger as it goes.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::host::{Host, Setup};
use crate::load::Era;
use crate::measure::row;
use crate::peers::READING_TOOL;

/// The most that a loop may have.
pub const ROUNDS: usize = 10_000;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const GIVE_UP_AFTER: Duration = Duration::from_mins(10);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    setup: Setup,
    #[arg(long, default_value_t = ROUNDS)]
    rounds: usize,
}

pub async fn run(Options { setup, rounds }: Options) -> Result<()> {
    let Setup { binary, scratch, .. } = setup;
    ensure!(rounds >= 20, "give 20 rounds or more, so that a tenth of them can be timed");
    measure(&binary, tempfile::tempdir_in(scratch)?.path(), rounds).await
}

pub async fn measure(binary: &Path, folder: &Path, rounds: usize) -> Result<()> {
    let host = Host::start(binary, folder).await?.with_plugins(1).await?;
    let mut app = host.target(Era::Modern, READING_TOOL)?.connect().await?;
    let args = json!({"text": "round {{index}}"});
    let steps = json!([{"tool": READING_TOOL, "args": args, "repeat": {"times": rounds}}]);
    let started = app.result("start_job", json!({"name": "Loop", "steps": steps})).await?;
    let id = &started["structuredContent"]["job"]["id"];

    let (start, mut memory, mut longest_brief) = (Instant::now(), Vec::new(), 0);
    loop {
        let brief = app.result("get_job", json!({"id": id, "brief": true})).await?;
        let text = brief["content"][0]["text"].as_str().context("get_job gave no text")?;
        longest_brief = longest_brief.max(text.chars().count());
        memory.push(host.process.resident_mib()?);
        match brief["structuredContent"]["job"]["state"].as_str() {
            Some("completed") => break,
            Some("queued" | "running") if start.elapsed() < GIVE_UP_AFTER => {}
            _ => anyhow::bail!("the loop did not complete: {text}"),
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    host.process.kill().await?;

    let ends = round_ends(folder, id)?;
    ensure!(ends.len() == rounds, "the audit log has {} of {rounds} rounds", ends.len());
    let tenth = rounds / 10;
    let [all, first, last] = [&ends[..], &ends[..tenth], &ends[rounds - tenth..]].map(per_second);
    row(format!("A loop of {rounds} read-only rounds"), format!("{all:.0} a second"));
    let figure =
        format!("{last:.0} a second, {:.2} × the first {tenth}'s {first:.0}", last / first);
    row(format!("Its last {tenth} rounds"), figure);
    let [at_start, early, at_end] = [0, memory.len() / 10, memory.len() - 1].map(|at| memory[at]);
    let figure = format!("{at_start:.1}, {early:.1}, {at_end:.1} MiB");
    row("Memory at its start, after a tenth, and at its end", figure);
    row("Its longest `get_job` with `brief`", format!("{longest_brief} characters"));
    Ok(())
}

/// When each call of the job ended, by the host's own clock.
fn round_ends(folder: &Path, job: &Value) -> Result<Vec<Timestamp>> {
    let log = std::fs::read_to_string(folder.join("audit.jsonl"))?;
    // The kill may have torn the last line.
    let lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let calls = lines.filter(|line| line["kind"] == "call" && line["jobId"] == *job);
    let rounds = calls.filter(|line| line["tool"] == READING_TOOL && line["outcome"] == "ok");
    rounds.map(|line| Ok(line["time"].as_str().context("a line has no time")?.parse()?)).collect()
}

fn per_second(ends: &[Timestamp]) -> f64 {
    let [first, .., last] = ends else { return f64::NAN };
    (ends.len() - 1) as f64 / last.duration_since(*first).as_secs_f64()
}
