//! Saved jobs, and the schedules that the player gives them.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Time;
use serde::{Deserialize, Serialize};

use crate::job::JobRequest;
use crate::text;
use crate::tool::Args;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Schedule {
    /// Counted from when it was set.
    Every { minutes: NonZeroU32 },
    /// By this computer's clock and time zone.
    Daily { time: Time },
    /// 15:00 UTC.
    DailyReset,
    /// Tuesday at 08:00 UTC.
    WeeklyReset,
}

impl fmt::Display for Schedule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Every { minutes: NonZeroU32::MIN } => formatter.write_str("every minute"),
            Self::Every { minutes } => {
                write!(formatter, "every {}", text::count(minutes.get(), "minute"))
            }
            Self::Daily { time } => write!(formatter, "daily at {}", time.strftime("%H:%M")),
            Self::DailyReset => formatter.write_str("at the daily reset"),
            Self::WeeklyReset => formatter.write_str("at the weekly reset"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SavedJobView {
    /// Its `inputs` hold the defaults, and null where there is none.
    #[serde(flatten)]
    pub job: Arc<JobRequest>,
    /// Names these steps and inputs, for the actions that must cover only what was on screen.
    pub shown: String,
    pub schedule: Option<ScheduleView>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleView {
    #[serde(flatten)]
    pub when: Schedule,
    /// What its runs take in place of the defaults.
    pub inputs: Args,
    /// It runs only on this character.
    pub character_name: String,
    pub next_run: Option<Timestamp>,
    /// Why the last run that was due did not start.
    pub skipped: Option<String>,
}
