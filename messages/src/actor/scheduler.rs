//! Messages to the job scheduler. Each is answered once what it changed is on the disk.

use serde_json::Value;
use tokio::sync::oneshot;

use super::message;
use crate::Refusal;
use crate::call::{CallReply, Cancellation, Reports};
use crate::ids::{Asker, CallId, JobId, PluginId};
use crate::job::{Controller, JobControl, JobView, StepSpec};

message! {
    StartJob { owner: Asker, name: String, steps: Vec<StepSpec> } -> Result<JobView, Refusal>
}

message! {
    GetJob { id: JobId, by: Controller } -> Result<JobView, Refusal>
}

message! {
    /// Newest first, without steps and logs.
    ListJobs { by: Controller } -> Vec<JobView>
}

message! {
    /// A retry or a skip also resumes.
    ControlJob { id: JobId, by: Controller, control: JobControl } -> Result<JobView, Refusal>
}

message! {
    /// Makes a one-step job of a direct call that is under way, without starting it again.
    AdoptCall {
        call: CallId,
        tool: String,
        args: Value,
        cancel: Cancellation,
        reports: Reports,
        reply: oneshot::Receiver<CallReply>,
    } -> JobView
}

message! {
    /// Pauses queued and running jobs. Their steps are asked to stop, and are not waited for.
    PauseJobs { cause: PauseCause, reason: String } -> ()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PauseCause {
    /// All jobs, paused by the player.
    StopEverything,
    /// All jobs.
    HostStopping,
    /// The jobs of this plugin.
    Suspended(PluginId),
    /// The jobs that wait for the acting turn, since a cancelled call may still be acting.
    CancelIgnored,
}

message! {
    /// Resumes the jobs that this plugin's suspension paused.
    ResumeAfterLift { plugin: PluginId } -> ()
}

message! {
    /// Cancels the jobs of a plugin that was forgotten, and hides them from the next of that name.
    DisownJobs { plugin: PluginId } -> ()
}
