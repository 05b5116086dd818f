//! A process that the benchmark started, and what Linux says it and the machine use.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// Ends when dropped.
pub struct Process(Child);

pub fn this_program() -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::null()).kill_on_drop(true).spawn();
        Ok(Self(child.with_context(|| format!("starting {:?}", command.as_std()))?))
    }

    /// Starts it, and waits for its first line.
    pub async fn ready(command: &mut Command) -> Result<(Self, String)> {
        let mut process = Self::start(command.stdout(Stdio::piped()))?;
        let mut line = String::new();
        let mut output = BufReader::new(process.0.stdout.as_mut().context("no stdout")?);
        tokio::time::timeout(Duration::from_secs(120), output.read_line(&mut line)).await??;
        Ok((process, line.trim().to_owned()))
    }

    pub async fn kill(mut self) -> Result<()> {
        Ok(self.0.kill().await?)
    }

    fn folder(&self) -> Result<String> {
        Ok(format!("/proc/{}", self.0.id().context("the process has ended")?))
    }

    pub fn resident_mib(&self) -> Result<f64> {
        self.status_mib("VmRSS:")
    }

    /// The most that was resident since its start, or since [`Process::forget_peak`].
    pub fn peak_mib(&self) -> Result<f64> {
        self.status_mib("VmHWM:")
    }

    pub fn forget_peak(&self) -> Result<()> {
        Ok(std::fs::write(self.folder()? + "/clear_refs", "5")?)
    }

    fn status_mib(&self, field: &str) -> Result<f64> {
        let status = std::fs::read_to_string(self.folder()? + "/status")?;
        let kib =
            status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
        Ok(kib.with_context(|| format!("no {field}"))?.parse::<f64>()? / 1024.0)
    }

    /// Summed over the threads that it has now.
    pub fn cpu_time(&self) -> Result<Duration> {
        let mut total = Duration::ZERO;
        for thread in std::fs::read_dir(self.folder()? + "/task")? {
            let stats = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            total += Duration::from_nanos(stats.split(' ').next().unwrap_or_default().parse()?);
        }
        Ok(total)
    }
}

/// The machine's CPU time so far, in ticks.
pub struct MachineTime {
    /// While it had work, and its hypervisor ran something else.
    stolen: u64,
    all: u64,
}

impl MachineTime {
    pub fn now() -> Result<Self> {
        let stat = std::fs::read_to_string("/proc/stat")?;
        let ticks = stat.split_whitespace().skip(1).take(8).map(str::parse);
        let ticks: Vec<u64> = ticks.collect::<Result<_, _>>()?;
        Ok(Self { stolen: *ticks.get(7).context("no steal time")?, all: ticks.iter().sum() })
    }

    pub fn percent_stolen_since(&self) -> Result<f64> {
        let now = Self::now()?;
        Ok(100.0 * (now.stolen - self.stolen) as f64 / (now.all - self.all) as f64)
    }
}
