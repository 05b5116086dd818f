//! Messages to the keeper of saved jobs. A change is answered once it is on the disk.

use super::message;
use crate::Refusal;
use crate::job::{Controller, JobRequest, JobView};
use crate::saved_job::{SavedJobView, Schedule};
use crate::tool::Args;

message! {
    /// Replaces any job of that name. Answers with the schedule that this ended.
    SaveJob { job: JobRequest } -> Result<Option<Schedule>, Refusal>
}

message! {
    /// All in the order of their names, or the one that is named.
    ListSavedJobs { name: Option<String> } -> Result<Vec<SavedJobView>, Refusal>
}

message! {
    DeleteSavedJob { name: String, by: Controller } -> Result<(), Refusal>
}

message! {
    /// The job as it would start, with `inputs` laid over its defaults.
    GetSavedJob { name: String, inputs: Args } -> Result<JobRequest, Refusal>
}

message! {
    /// Starts it as the assistant's, unless it is no longer what was `shown`, or a run is unfinished.
    RunSavedJob { name: String, inputs: Args, shown: Option<String>, by: Controller } -> Result<JobView, Refusal>
}

message! {
    /// By the player, once the gate has allowed it. `None` ends the schedule.
    SetSchedule { name: String, shown: String, schedule: Option<Schedule>, inputs: Args } -> Result<(), Refusal>
}
