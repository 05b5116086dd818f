//! When the player last used the window, which tells whether they have been away.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

const SHORTEST_ABSENCE: SignedDuration = SignedDuration::from_mins(30);
/// How far back to look at the first use since the host started.
const ABSENCE_BEFORE_START: SignedDuration = SignedDuration::from_hours(24);

/// Shared by the game and all browsers. A window that is merely left open is not being used.
#[derive(Clone)]
pub struct LastUse(Arc<Mutex<Option<Timestamp>>>);

impl LastUse {
    pub fn never() -> Self {
        Self(Arc::default())
    }

    pub fn at(time: Timestamp) -> Self {
        Self(Arc::new(Mutex::new(Some(time))))
    }

    /// Notes a use, and gives the length of the absence that it ends, if there was one.
    pub fn note(&self, now: Timestamp) -> Option<SignedDuration> {
        let last = self.0.lock().replace(now);
        let unused_for = last.map_or(ABSENCE_BEFORE_START, |last| now.duration_since(last));
        (unused_for >= SHORTEST_ABSENCE).then_some(unused_for)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_player_was_away_before_the_first_use_and_after_a_long_pause() {
        let last_use = LastUse::never();
        let minutes_away = [0, 29, 58, 100, 100].map(|minute| {
            let now = Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute);
            last_use.note(now).map(|absence| absence.as_mins())
        });
        assert_eq!(minutes_away, [Some(24 * 60), None, None, Some(42), None]);
    }
}
