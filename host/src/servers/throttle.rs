//! Slows the reading of a server that floods, since it shares its thread with everything else.

use std::time::Duration;

use tokio::time::Instant;

use super::Card;

pub const FLOOD_NOTE: &str = "flood";

/// What reading is charged beside each message's own cost: it comes to 4 MB a second.
const PER_BYTE: Duration = Duration::from_nanos(250);
/// How far a server may run ahead of what it has paid for.
const BURST: Duration = Duration::from_secs(2);

pub struct Throttle {
    card: Card,
    per_message: Duration,
    /// When all that was read so far is paid for.
    paid_at: Instant,
    is_flooding: bool,
}

impl Throttle {
    pub fn new(card: Card, messages_a_second: u32) -> Self {
        let per_message = Duration::from_secs(1) / messages_a_second;
        Self { card, per_message, paid_at: Instant::now(), is_flooding: false }
    }

    /// Pays for one message, which was asked for.
    pub fn expect_answer(&mut self) {
        self.paid_at = self.paid_at.checked_sub(self.per_message).unwrap_or(self.paid_at);
    }

    pub fn charge(&mut self, bytes: usize) {
        let now = Instant::now();
        if self.paid_at < now && std::mem::take(&mut self.is_flooding) {
            self.card.problems(FLOOD_NOTE, []);
        }
        let cost = self.per_message + PER_BYTE * u32::try_from(bytes).unwrap_or(u32::MAX);
        self.paid_at = self.paid_at.max(now) + cost;
        if self.paid_at > now + BURST && !std::mem::replace(&mut self.is_flooding, true) {
            let flood =
                "It floods xivmcp with output, which is read slowly. Its answers come late.";
            self.card.problems(FLOOD_NOTE, [flood.to_owned()]);
        }
    }

    /// Waits until the next message may be read. Other tasks run first in any case.
    pub async fn ready(&self) {
        match self.paid_at.saturating_duration_since(Instant::now()).checked_sub(BURST) {
            Some(wait) => tokio::time::sleep(wait).await,
            None => tokio::task::yield_now().await,
        }
    }
}
