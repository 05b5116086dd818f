//! When each run of the host began and ended. A killed host cannot say that it ends, so a busy one
//! logs now and then that it still runs.

use std::io;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use xivmcp_actors::{Core, clock};

use super::files::TraceFiles;

/// While calls are under way, the host's end is known to within this.
pub const HEARTBEAT: Duration = Duration::from_secs(10);
const STARTED: &str = "the host started";

/// Logs the start, and then the heartbeats.
pub async fn mark(core: Core) {
    tracing::info!("{STARTED}");
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        if core.is_busy() {
            tracing::info!("calls are under way");
        }
    }
}

/// For each run in the trace files, oldest first, the last time that it wrote anything.
pub struct Runs(Vec<Timestamp>);

/// What a trace and a log line say about time.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    time: Timestamp,
    #[serde(default)]
    duration_us: u64,
    #[serde(default)]
    target: String,
    #[serde(default)]
    message: String,
}

impl Runs {
    pub fn read(files: &TraceFiles) -> io::Result<Self> {
        let mut runs = Self(Vec::new());
        files.each_line(|line| runs.add(line))?;
        Ok(runs)
    }

    fn add(&mut self, line: &str) {
        let Ok(line) = serde_json::from_str::<Line>(line) else { return };
        let written = clock::after(line.time, Duration::from_micros(line.duration_us));
        let is_start = line.target == module_path!() && line.message == STARTED;
        match self.0.last_mut().filter(|_| !is_start) {
            Some(last) => *last = written.max(*last),
            None => self.0.push(written),
        }
    }

    /// The last sign of life of the run that was going on at `time`. `None` if it still is.
    pub fn end_of(&self, time: Timestamp, host_runs: bool) -> Option<Timestamp> {
        let ended = &self.0[..self.0.len().saturating_sub(host_runs.into())];
        let end = ended.iter().copied().find(|end| *end >= time);
        end.or((!host_runs).then_some(time))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_run_ends_with_its_last_line_and_no_program_can_begin_one() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let started =
            |second, target| json!({"time": at(second), "target": target, "message": STARTED});
        let mut runs = Runs(Vec::new());
        for line in [
            started(10, "xivmcp::telemetry::runs"),
            started(25, "program"),
            json!({"time": at(20), "durationUs": 9_000_000}),
            json!("torn"),
            started(100, "xivmcp::telemetry::runs"),
            json!({"time": at(130)}),
        ] {
            runs.add(&line.to_string());
        }
        assert_eq!([runs.end_of(at(20), true), runs.end_of(at(110), true)], [Some(at(29)), None]);
        assert_eq!(runs.end_of(at(110), false), Some(at(130)));
    }
}
