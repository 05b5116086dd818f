//! How many faults are borne, and how long to back off after each.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

const MAX_FAULTS: usize = 5;
const WINDOW: Duration = Duration::from_secs(5 * 60);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(crate) struct FaultBudget {
    recent: VecDeque<Instant>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Charge {
    pub backoff: Duration,
    /// This was the fifth fault within five minutes.
    pub exhausted: bool,
}

impl FaultBudget {
    pub fn charge(&mut self, now: Instant) -> Charge {
        self.recent.retain(|fault| now - *fault < WINDOW);
        if self.recent.len() == MAX_FAULTS {
            self.recent.pop_front();
        }
        self.recent.push_back(now);
        let faults = self.recent.len();
        Charge { backoff: FIRST_BACKOFF * (1 << (faults - 1)), exhausted: faults == MAX_FAULTS }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn charges(seconds: &[u64]) -> Vec<(u128, bool)> {
        let (start, mut budget) = (Instant::now(), FaultBudget::default());
        let charges = seconds.iter().map(|at| budget.charge(start + Duration::from_secs(*at)));
        charges.map(|charge| (charge.backoff.as_millis(), charge.exhausted)).collect()
    }

    #[test]
    fn the_backoff_doubles_and_the_fifth_fault_exhausts_the_budget() {
        assert_eq!(
            charges(&[0, 1, 2, 3, 299]),
            [(250, false), (500, false), (1000, false), (2000, false), (4000, true)]
        );
    }

    #[test]
    fn faults_older_than_five_minutes_no_longer_count() {
        assert_eq!(charges(&[0, 1, 2, 3, 300]).last(), Some(&(2000, false)));
    }
}
