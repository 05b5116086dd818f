//! The tools that save, list and delete saved jobs. No tool gives one a schedule.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::saved_jobs;
use xivmcp_messages::actor::scheduler::DryRunJob;
use xivmcp_messages::job::JobRequest;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::saved_job::SavedJobView;
use xivmcp_messages::tool::{Args, ToolKind, UsableIn};

use super::spec;
use super::steps::Steps;
use crate::own_tools::{OwnCall, OwnTool, ToolSpec, page};
use crate::port::Port;
use crate::reply_size::json_length;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SaveJob {
    name: String,
    steps: Steps,
    finally: Option<Steps>,
    /// Each name with its default, or null for none. Read as {{inputs.name}}.
    inputs: Option<Args>,
}

impl OwnTool for SaveJob {
    const SPEC: ToolSpec = spec(
        "save_job",
        ToolKind::Manages,
        UsableIn::NoJob,
        "Saves a job, written as for start_job, for you or the player to run. Only the player schedules it, in /xivmcp → Jobs. Replacing it ends its schedule.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let Self { name, steps: Steps(steps), finally, inputs } = self;
        let (Steps(finally), inputs) = (finally.unwrap_or_default(), inputs.unwrap_or_default());
        let mut result = json!({"saved": name});
        let job = JobRequest { name, steps, finally, inputs };
        let dry_run = DryRunJob { owner: call.asker, job: job.clone() };
        if let Some(why) = call.ports.scheduler.send(dry_run).await??.refusal {
            return Err(Refusal::new(why));
        }
        if let Some(ended) = call.ports.saved_jobs.send(saved_jobs::SaveJob { job }).await?? {
            result["notice"] =
                format!("It no longer runs {ended}, until the player says so.").into();
        }
        Ok(result)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListSavedJobs {
    /// Only this one, with its steps.
    name: Option<String>,
    offset: Option<usize>,
}

impl OwnTool for ListSavedJobs {
    const SPEC: ToolSpec = spec(
        "list_saved_jobs",
        ToolKind::Reads,
        UsableIn::NoJob,
        "Lists saved jobs with their inputs and schedules.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let list = saved_jobs::ListSavedJobs { name: self.name.clone() };
        let jobs = call.ports.saved_jobs.send(list).await??;
        let mut rows = jobs.iter().map(|SavedJobView { job, schedule, .. }| {
            json!({"name": job.name, "inputs": job.inputs, "schedule": schedule})
        });
        let mut result = json!({});
        // Of one job, it is the steps that come in pages.
        if let Some(SavedJobView { job, .. }) = jobs.first().filter(|_| self.name.is_some()) {
            let mut row = rows.next().unwrap_or_default();
            let mut page = page::at(self.offset, &call);
            row["finally"] = json!(job.finally);
            page.room = page.room.saturating_sub(json_length(&row));
            row["steps"] = page.take(job.steps.iter().map(JsonText::parse), "steps", &mut result);
            result["savedJobs"] = json!([row]);
        } else {
            page::add(&mut result, "savedJobs", rows, self.offset, &call);
        }
        Ok(result)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteSavedJob {
    name: String,
}

impl OwnTool for DeleteSavedJob {
    const SPEC: ToolSpec = spec(
        "delete_saved_job",
        ToolKind::Manages,
        UsableIn::NoJob,
        "Deletes a saved job and its schedule.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let delete = saved_jobs::DeleteSavedJob { name: self.name.clone(), by: call.asker.into() };
        call.ports.saved_jobs.send(delete).await??;
        Ok(json!({"deleted": self.name}))
    }
}
