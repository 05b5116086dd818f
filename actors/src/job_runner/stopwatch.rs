//! The time that a task has worked, which is what a time limit counts.

use std::time::Duration;

use tokio::time::Instant;

pub struct Stopwatch {
    counted: Duration,
    running_since: Option<Instant>,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { counted: Duration::ZERO, running_since: Some(Instant::now()) }
    }

    pub fn set_running(&mut self, running: bool) {
        self.counted = self.read();
        self.running_since = running.then(Instant::now);
    }

    pub fn read(&self) -> Duration {
        self.counted + self.running_since.map(|since| since.elapsed()).unwrap_or_default()
    }

    /// Never resolves while it stands still, or without a limit.
    pub async fn reaches(&self, limit: Option<Duration>) {
        match limit.filter(|_| self.running_since.is_some()) {
            Some(limit) => tokio::time::sleep(limit.saturating_sub(self.read())).await,
            None => std::future::pending().await,
        }
    }
}
