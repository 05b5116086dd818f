//! How many faults are tolerated, and how long to back off after each.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

const MAX_FAULTS: usize = 5;
pub(super) const WINDOW: Duration = Duration::from_secs(5 * 60);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(crate) struct FaultBudget {
    recent: VecDeque<Instant>,
}

impl FaultBudget {
    pub fn charge(&mut self, now: Instant) {
        self.recent.retain(|fault| now - *fault < WINDOW);
        self.recent.truncate(MAX_FAULTS - 1);
        self.recent.push_front(now);
    }

    /// Doubles with each recent fault.
    pub fn backoff(&self) -> Duration {
        FIRST_BACKOFF * (1 << self.recent.len().saturating_sub(1))
    }

    /// The last fault was the fifth within five minutes.
    pub fn is_exhausted(&self) -> bool {
        self.recent.len() == MAX_FAULTS
    }
}
