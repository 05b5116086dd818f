//! What is measured, and in which order. Servers that are compared take turns, round by round, so
//! that a noisy moment hits them all.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use crate::gateway::Gateway;
use crate::host::{Host, Setup};
use crate::load::{Era, Target, median, millis_since};
use crate::peers::{ACTING_TOOL, OUTSIDE_TOOL, READING_TOOL, TOOLS_EACH};
use crate::process::{MachineTime, Process, this_program};
use crate::{floor, job_loop};

const USUAL_PLUGINS: usize = 20;
const USUAL_JOBS: usize = 100;
/// Short, since a machine's speed moves from one second to the next.
const ROUND: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    setup: Setup,
    #[arg(long, default_value_t = 25)]
    rounds: usize,
    /// How many calls the memory test makes in each protocol era.
    #[arg(long, default_value_t = 1_000_000)]
    calls: u64,
    /// Stop after latency and throughput.
    #[arg(long)]
    quick: bool,
}

pub fn row(what: impl std::fmt::Display, figure: impl std::fmt::Display) {
    println!("| {what} | {figure} |");
}

pub async fn run(options: Options) -> Result<()> {
    let scratch = tempfile::tempdir_in(&options.setup.scratch)?;
    let (usual, large) = (scratch.path().join("usual"), scratch.path().join("large"));
    row("What", "Measured");
    row("---", "---");

    let host = Host::start(&options.setup.binary, &usual).await?;
    let mut app = host.target(Era::Modern, READING_TOOL)?.connect().await?;
    row(
        "The own tools' listing",
        format!("{} bytes", app.request("tools/list", json!({})).await?.len()),
    );
    let host = host.with_plugins(USUAL_PLUGINS).await?;
    if !options.quick {
        idle(&host).await?;
    }
    host.run_jobs(USUAL_JOBS).await?;
    let machine = MachineTime::now()?;
    speed(&host, &options, scratch.path()).await?;
    row("Taken by the hypervisor meanwhile", format!("{:.1} %", machine.percent_stolen_since()?));
    if options.quick {
        return Ok(());
    }
    host.process.kill().await?;
    row("Start to ready", format!("{:.0} ms", start_time(&options.setup.binary, &usual).await?));

    job_loop::measure(&options.setup.binary, &scratch.path().join("loop"), job_loop::ROUNDS)
        .await?;
    endurance(&options, &large).await?;
    ten_times(&options, &usual, &large).await
}

async fn idle(host: &Host) -> Result<()> {
    // Long enough for the threads of the set-up's disk work to have ended.
    tokio::time::sleep(Duration::from_secs(12)).await;
    let (before, span) = (host.process.cpu_time()?, Duration::from_secs(20));
    tokio::time::sleep(span).await;
    let used = host.process.cpu_time()?.saturating_sub(before);
    row("Idle CPU", format!("{:.3} %", 100.0 * used.div_duration_f64(span)));
    let what = format!("Idle memory, {USUAL_PLUGINS} plugins of {TOOLS_EACH} tools");
    row(what, format!("{:.1} MiB", host.process.resident_mib()?));
    Ok(())
}

/// For each target, the median over the rounds.
async fn compare<const N: usize>(
    targets: [&Target; N],
    rounds: usize,
    measure: impl AsyncFn(&Target) -> Result<f64>,
) -> Result<[f64; N]> {
    let mut figures = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (target, figures) in targets.iter().zip(&mut figures) {
            figures.push(measure(target).await?);
        }
    }
    Ok(figures.map(median))
}

async fn latency(target: &Target) -> Result<f64> {
    target.latency(ROUND).await
}

async fn throughput(target: &Target) -> Result<f64> {
    target.throughput(|_, elapsed| elapsed < ROUND).await
}

async fn speed(host: &Host, options: &Options, scratch: &Path) -> Result<()> {
    let (floor_process, port) = Process::ready(this_program()?.arg("floor")).await?;
    let (port, rounds) = (port.parse()?, options.rounds);
    let floor = |era| Target { port, path: "/mcp", token: "unused".into(), era, tool: floor::TOOL };
    let stdio = Gateway::over_stdio(scratch).await?;
    let http = Gateway::over_http(scratch, port).await?;
    let reading = host.target(Era::Legacy, READING_TOOL)?;
    let (old, new) = (Era::Legacy.version(), Era::Modern.version());
    let servers = [
        (format!("Bare rmcp, {old}"), &floor(Era::Legacy), &floor_process),
        (format!("mcp-proxy before it by stdio, {old}"), &stdio.target, &stdio.process),
        (format!("mcp-proxy before it by HTTP, {old}"), &http.target, &http.process),
        (format!("xivmcp, {old}"), &reading, &host.process),
        (
            format!("xivmcp, {old}, with a plugin outside the game"),
            &host.target(Era::Legacy, OUTSIDE_TOOL)?,
            &host.process,
        ),
        (format!("Bare rmcp, {new}"), &floor(Era::Modern), &floor_process),
        (format!("xivmcp, {new}"), &host.target(Era::Modern, READING_TOOL)?, &host.process),
    ];
    let targets = servers.each_ref().map(|(_, target, _)| *target);
    let medians = compare(targets, rounds, latency).await?;
    let rates = compare(targets, rounds, throughput).await?;
    for (((name, _, process), median), rate) in servers.iter().zip(medians).zip(rates) {
        let memory = process.resident_mib()?;
        row(name, format!("{median:.3} ms, {rate:.0} a second, {memory:.1} MiB"));
    }

    let acting = host.target(Era::Legacy, ACTING_TOOL)?;
    let [read, acted] = compare([&reading, &acting], rounds, latency).await?;
    let sync = disk_sync(scratch)?;
    row(
        "Acting call",
        format!("{acted:.3} ms; a read-only call is {read:.3} ms and a disk sync {sync:.3} ms"),
    );
    Ok(())
}

/// Appending a line of an intent's size and syncing it, in milliseconds.
fn disk_sync(scratch: &Path) -> Result<f64> {
    let mut file = std::fs::File::create(scratch.join("sync"))?;
    let mut once = || {
        let start = Instant::now();
        file.write_all(&[b'x'; 300])?;
        file.sync_data()?;
        anyhow::Ok(millis_since(start))
    };
    Ok(median((0..1000).map(|_| once()).collect::<Result<_>>()?))
}

async fn start_time(binary: &Path, folder: &Path) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..5 {
        let host = Host::start(binary, folder).await?;
        times.push(host.start_millis);
        host.process.kill().await?;
    }
    Ok(median(times))
}

/// Its calls also leave the long audit log that [`ten_times`] needs.
async fn endurance(options: &Options, folder: &Path) -> Result<()> {
    let host =
        Host::start(&options.setup.binary, folder).await?.with_plugins(USUAL_PLUGINS).await?;
    for era in Era::BOTH {
        let mut quarters = Vec::new();
        for _ in 0..4 {
            host.target(era, READING_TOOL)?
                .throughput(|calls, _| calls < options.calls / 4)
                .await?;
            quarters.push(format!("{:.1}", host.process.resident_mib()?));
        }
        let what =
            format!("Memory after each quarter of {} calls, {}", options.calls, era.version());
        row(what, format!("{} MiB", quarters.join(", ")));
    }
    host.process.kill().await
}

async fn ten_times(options: &Options, usual: &Path, large: &Path) -> Result<()> {
    let small =
        Host::start(&options.setup.binary, usual).await?.with_plugins(USUAL_PLUGINS).await?;
    let host =
        Host::start(&options.setup.binary, large).await?.with_plugins(10 * USUAL_PLUGINS).await?;
    host.run_jobs(10 * USUAL_JOBS).await?;
    let targets =
        [small.target(Era::Modern, READING_TOOL)?, host.target(Era::Modern, READING_TOOL)?];
    let [before, after] = compare(targets.each_ref(), options.rounds, latency).await?;
    row(
        "Ten times the size: a call",
        format!("{after:.3} ms, {:.2} × the usual {before:.3} ms", after / before),
    );
    row("Ten times the size: memory", format!("{:.0} MiB", host.process.resident_mib()?));
    host.process.kill().await?;
    row(
        "Ten times the size: start to ready",
        format!("{:.0} ms", start_time(&options.setup.binary, large).await?),
    );
    Ok(())
}
