//! Messages to the job scheduler. Each is answered once what it changed is on the disk.

use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::oneshot;

use super::message;
use crate::Refusal;
use crate::call::{CallReply, Cancellation, ProgressReceiver};
use crate::ids::{Asker, CallId, JobId, PluginId};
use crate::job::{Controller, DryRun, JobControl, JobRequest, JobView};
use crate::json_text::JsonText;

message! {
    StartJob { owner: Asker, job: JobRequest } -> Result<JobView, Refusal>
}

message! {
    /// Starts nothing. A mistake in the job is refused as at a start; a tool that cannot be used
    /// just now is part of the answer.
    DryRunJob { owner: Asker, job: JobRequest } -> Result<DryRun, Refusal>
}

message! {
    GetJob { id: JobId, by: Controller } -> Result<JobView, Refusal>
}

message! {
    /// A job without its log, and with no step but the one that is named.
    GetJobPart { id: JobId, by: Controller, step: Option<String> } -> Result<JobView, Refusal>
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
    /// By the assistant. Without `resume`, an update that gets past a failed step also resumes.
    UpdateJob { id: JobId, update: JobUpdate, resume: Option<bool> } -> Result<JobView, Refusal>
}

#[derive(Debug, Clone, PartialEq)]
pub enum JobUpdate {
    Retry,
    Skip,
    Append(Vec<JsonText>),
    /// Replaces every step that is not over and whose tool has not been invoked.
    ReplaceRemaining(Vec<JsonText>),
}

message! {
    /// Answered when the job ends or needs attention, or when the time is up.
    AwaitJob { id: JobId, at_most: Duration } -> ()
}

message! {
    /// The running step has its answer and its turn. Answered once a restart would know that its
    /// tool may have been invoked, and refused if the step was stopped or replaced.
    BeginInvoke { job: JobId } -> Result<(), Refusal>
}

message! {
    /// Gives the running step this deadline, unless an earlier attempt set one. Answers which applies.
    KeepDeadline { job: JobId, deadline: Timestamp } -> Timestamp
}

message! {
    /// Makes a one-step job of a direct call that is under way, without starting it again.
    AdoptCall {
        call: CallId,
        tool: String,
        args: JsonText,
        cancel: Cancellation,
        reports: ProgressReceiver,
        reply: oneshot::Receiver<CallReply>,
    } -> JobView
}

message! {
    /// Pauses queued and running jobs. Their steps are asked to stop, and are not waited for.
    PauseJobs { cause: PauseCause, reason: String } -> ()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PauseCause {
    /// All jobs, also those that are paused or pending. Only the player resumes them.
    StopEverything,
    /// All jobs.
    HostStopping,
    /// All jobs, since a core actor that their steps rely on is being rebuilt.
    ActorDied,
    /// All jobs, since the game's server logged the character out.
    Disconnected,
    /// One job, whose step passed one of the player's limits.
    LimitPassed(JobId),
    /// The jobs of this plugin.
    Suspended(PluginId),
    /// The jobs that wait for the acting turn, since a cancelled call may still be acting.
    MayStillBeActing,
}

message! {
    /// Resumes the jobs that this plugin's suspension paused.
    ResumeAfterLift { plugin: PluginId } -> ()
}

message! {
    /// Cancels the jobs of a plugin that was forgotten, and hides them from the next of that name.
    DisownJobs { plugin: PluginId } -> ()
}
