//! Messages to the supervisor, which starts, restarts and suspends the plugins' actors.

use std::time::Duration;

use super::gate::PluginSession;
use super::message;
use crate::ids::{PluginId, ToolName};
use crate::overview::{ActorStatus, Suspension};

message! {
    /// Gives a plugin that has connected an actor, in place of any that it displaced.
    StartPlugin { plugin: PluginId } -> ()
}

message! {
    StopPlugin { session: PluginSession } -> ()
}

message! {
    /// Answered once the suspension is in force and stored.
    Suspend { plugin: PluginId, suspension: Suspension } -> ()
}

message! {
    /// The player lifted a suspension: the plugin starts afresh, with no faults counted.
    Lifted { plugin: PluginId, resume_jobs: bool } -> ()
}

message! {
    /// A flagged call did not suspend its plugin, whose actor restarts once its calls have ended.
    RestartWhenIdle { plugin: PluginId } -> ()
}

message! {
    /// Counts a fault, and is answered with how long to back off.
    ReportFault { plugin: PluginId, fault: Fault } -> Duration
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("its actor panicked")]
    Panicked,
    #[error("it did not answer a call of {0}")]
    Unanswered(ToolName),
    #[error("{0} did not stop when it was cancelled")]
    IgnoredCancel(ToolName),
    #[error("its program {0}")]
    ProgramDied(String),
}

message! {
    ListPluginActors {} -> Vec<ActorStatus>
}
