//! The host under the worst loads that its limits admit: its memory, the delay of another plugin's
//! call, and the time that Stop everything takes.

mod app;
mod memory;
mod neighbour;
mod plugin;
mod stop;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use self::plugin::HeavyPlugin;
use crate::host::{Host, Setup};

/// With their envelopes, these just fit a message of 1 MiB and a result of 256 KiB.
const ARGUMENT_BYTES: usize = 1_000_000;
const RESULT_BYTES: usize = 250_000;
/// So many steps, and so many direct calls, can be with one plugin at once.
const CALLS_PER_PLUGIN: usize = 64;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    setup: Setup,
    /// Measures only this.
    #[arg(long)]
    only: Option<Part>,
    /// How long the neighbour is timed under each load.
    #[arg(long, default_value_t = 4)]
    seconds: u64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Memory,
    Neighbour,
    Stop,
}

pub async fn run(Options { setup, only, seconds }: Options) -> Result<()> {
    let Setup { binary, scratch, .. } = setup;
    let folder = || tempfile::tempdir_in(&scratch);
    let is_wanted = |part| only.is_none_or(|only| only == part);
    println!("| What | Target | Measured | Met |\n| --- | --- | --- | --- |");
    if is_wanted(Part::Memory) {
        for (jobs, item) in [(20, "0"), (50, "0"), (20, "[0]")] {
            memory::of_arguments(&binary, folder()?.path(), jobs, item).await?;
        }
        for results in [2, 20] {
            memory::of_reading(&binary, folder()?.path(), results).await?;
        }
    }
    for load in neighbour::Load::ALL.into_iter().filter(|_| is_wanted(Part::Neighbour)) {
        neighbour::measure(&binary, folder()?.path(), load, Duration::from_secs(seconds)).await?;
    }
    if is_wanted(Part::Stop) {
        stop::measure(&binary, folder()?.path()).await?;
    }
    Ok(())
}

/// A host with the game, the neighbour, and the plugin that the load goes to.
async fn start(binary: &Path, folder: &Path) -> Result<(Host, HeavyPlugin)> {
    let host = Host::start(binary, folder).await?;
    let plugin = HeavyPlugin::connect(&host, Vec::new()).await?;
    Ok((host.with_plugins(1).await?, plugin))
}

/// A list of zeros, the usual JSON that grows most when it is parsed.
fn zeros(bytes: usize) -> String {
    list_of("0", bytes)
}

fn list_of(item: &str, bytes: usize) -> String {
    format!("[{}{item}]", format!("{item},").repeat(bytes / (item.len() + 1) - 2))
}

fn row(what: &str, target: &str, measured: &str, is_met: bool) {
    println!("| {what} | {target} | {measured} | {} |", if is_met { "yes" } else { "**no**" });
}
