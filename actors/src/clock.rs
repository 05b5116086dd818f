//! Time. Waits use tokio's steady clock; only what is stored or shown uses the wall clock.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

/// One moment, by both clocks.
#[derive(Debug, Clone, Copy)]
pub struct Now {
    pub steady: Instant,
    pub wall: Timestamp,
}

#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl Clock {
    pub fn system() -> Self {
        Self::new(Timestamp::now)
    }

    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub fn now(&self) -> Timestamp {
        (self.0)()
    }

    pub fn both(&self) -> Now {
        Now { steady: Instant::now(), wall: self.now() }
    }
}

/// `wait` after `time`, or the end of time.
pub fn after(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// `wait` before `time`, or the beginning of time.
pub fn before(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_sub(wait).unwrap_or(Timestamp::MIN)
}

/// Whether `time` was read from a clock that has since been set back, by more than a correction.
pub fn is_ahead(time: Timestamp, now: Timestamp) -> bool {
    time > after(now, Duration::from_mins(1))
}

/// A time as the player's own clock shows it.
pub fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
