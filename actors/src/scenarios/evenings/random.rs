//! Seeded chance. Each part of an evening has a source of its own, so that no part's timing
//! changes what another draws.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    /// An independent source.
    pub fn fork(&mut self) -> Self {
        Self::new(self.0.random())
    }

    pub fn number(&mut self, range: RangeInclusive<u64>) -> u64 {
        self.0.random_range(range)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    pub fn seconds(&mut self, range: Range<f64>) -> Duration {
        Duration::from_secs_f64(self.0.random_range(range))
    }

    pub async fn wait(&mut self, seconds: Range<f64>) {
        tokio::time::sleep(self.seconds(seconds)).await;
    }

    /// Waits for the next of some events that come independently, so many an hour on average.
    pub async fn wait_for_next(&mut self, per_hour: f64) {
        let hours = -(1.0 - self.0.random::<f64>()).ln() / per_hour;
        tokio::time::sleep(Duration::from_secs_f64(hours * 3600.0)).await;
    }
}
