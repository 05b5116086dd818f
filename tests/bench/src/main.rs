//! The benchmark behind `scripts/bench`. It starts itself again for each server and peer it needs.

mod floor;
mod gateway;
mod host;
mod job_loop;
mod load;
mod measure;
mod peers;
mod process;
mod strain;

use anyhow::Result;
use clap::Parser;
use tokio::runtime::Builder;

#[derive(Parser)]
enum Role {
    /// Measures everything and prints a table.
    Measure(measure::Options),
    /// Measures only a long loop in a job.
    Loop(job_loop::Options),
    /// Measures only memory, delays and Stop everything under the worst loads.
    Strain(strain::Options),
    /// A bare rmcp echo server over HTTP. Prints its port.
    Floor,
    /// The same server on stdin and stdout, for mcp-proxy.
    FloorStdio,
    /// The game link and echo plugins. Prints a line once all is registered.
    Peers(peers::Options),
}

fn main() -> Result<()> {
    let one_thread = || Builder::new_current_thread().enable_all().build();
    match Role::parse() {
        Role::Measure(options) => one_thread()?.block_on(measure::run(options)),
        Role::Loop(options) => one_thread()?.block_on(job_loop::run(options)),
        Role::Strain(options) => one_thread()?.block_on(strain::run(options)),
        Role::Floor => tokio::runtime::Runtime::new()?.block_on(floor::over_http()),
        Role::FloorStdio => one_thread()?.block_on(floor::over_stdio()),
        Role::Peers(options) => one_thread()?.block_on(peers::run(options)),
    }
}
