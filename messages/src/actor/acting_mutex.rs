//! Messages to the acting-step mutex.

use std::fmt;

use super::message;
use crate::Refusal;
use crate::call::JobInfo;
use crate::ids::JobId;

/// The right to act. Dropping it gives it back, so no way of ending a call can keep it.
pub struct Turn {
    release: Option<Box<dyn FnOnce() + Send + Sync>>,
}

impl Turn {
    pub fn new(release: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self { release: Some(Box::new(release)) }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(release) = self.release.take() {
            release();
        }
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Turn")
    }
}

message! {
    /// For a direct call: shared with other direct calls, refused at once while a job has the turn.
    TakeDirectTurn {} -> Result<Turn, Refusal>
}

message! {
    /// For a job: answered when nothing else acts. Dropping the request leaves the queue.
    TakeStepTurn { job: JobInfo } -> Result<Turn, Refusal>
}

message! {
    InspectTurn {} -> TurnStatus
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TurnStatus {
    pub held_by: Option<JobId>,
    pub direct_calls: usize,
    /// Oldest first.
    pub waiting: Vec<JobId>,
}
