//! Traces and logs: JSON lines in the data folder, plain lines on stderr, and OTLP if configured.
//!
//! The thread that traces only notes values and times. Cleaning, formatting and all I/O happen on
//! other threads, behind bounded queues that drop rather than wait.

pub mod files;
mod filter;
mod layer;
mod otlp;
mod queue;
pub mod record;
mod recorder;
pub mod runs;
mod terminal;
#[cfg(test)]
mod tests;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use tracing_subscriber::layer::SubscriberExt;

use self::files::TraceFiles;
use self::filter::LogFilter;
use self::layer::TraceLayer;
use self::recorder::Recorder;
use self::terminal::Terminal;

/// How long a stuck disk, terminal or collector may each hold up the end of the process.
const FLUSH_WAIT: Duration = Duration::from_secs(1);

/// Dropping it writes out what is still queued.
#[must_use]
pub struct Telemetry {
    recorder: Recorder,
    terminal: Terminal,
    export: Option<otlp::Exporter>,
}

/// Starts tracing for the whole process. `quiet` prints only errors, unless `RUST_LOG` is set.
pub fn init(
    data_dir: &Path,
    otlp_endpoint: Option<&str>,
    quiet: bool,
) -> anyhow::Result<Telemetry> {
    let (filter, warning) =
        LogFilter::new(std::env::var("RUST_LOG").ok().as_deref().or(quiet.then_some("error")));
    let terminal = terminal::start(std::io::stderr())?;
    let recorder = recorder::start(TraceFiles::new(data_dir))?;
    let export = otlp_endpoint.map(otlp::Exporter::start).transpose();
    let export = export
        .context("Traces cannot be exported. Correct or remove otlp_endpoint in the config")?;

    let traced = tracing_subscriber::registry().with(TraceLayer::new(filter, &recorder, &terminal));
    match &export {
        Some(export) => tracing::subscriber::set_global_default(traced.with(export.layer()))?,
        None => tracing::subscriber::set_global_default(traced)?,
    }
    log_panics();
    if let Some(warning) = warning {
        tracing::warn!("{warning}");
    }
    Ok(Telemetry { recorder, terminal, export })
}

/// The host outlives an actor's panic, so the panic belongs in the trace, and must not wait for stderr.
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            backtrace.to_string().lines().for_each(|frame| tracing::error!("{frame}"));
        }
    }));
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(export) = &self.export {
            export.finish(FLUSH_WAIT);
        }
        self.recorder.flush(FLUSH_WAIT);
        self.terminal.flush(FLUSH_WAIT);
    }
}
