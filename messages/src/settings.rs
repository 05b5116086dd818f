//! The part of the configuration that the actors obey.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    pub approval_timeout: Duration,
    pub handover_after: Duration,
    pub cancel_grace: Duration,
    /// How long an acting call stays watched after it ends, since the server answers late.
    pub settle: Duration,
    pub long_call: Duration,
    pub long_calls: LongCalls,
    pub at_controls: AtControls,
    /// How long after their last input the player counts as at the controls.
    pub at_controls_for: Duration,
    /// How long after a call a change still counts towards a pattern.
    pub follow: Duration,
    /// The Dalamud plugin started the host, so the browser grants only if the player lets it.
    pub started_in_game: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            approval_timeout: Duration::from_secs(120),
            handover_after: Duration::from_secs(45),
            cancel_grace: Duration::from_secs(120),
            settle: Duration::from_millis(1500),
            long_call: Duration::from_secs(120),
            long_calls: LongCalls::Ask,
            at_controls: AtControls::Hold,
            at_controls_for: Duration::from_secs(30),
            follow: Duration::from_secs(10),
            started_in_game: false,
        }
    }
}

/// What an undeclared change does to a call that runs so long that the player may have caused it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LongCalls {
    Ask,
    Suspend,
    Flag,
}

/// What an undeclared change does when the player, or another program, may have caused it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AtControls {
    Hold,
    /// The same as when the player is away.
    Suspend,
}
