//! The `jobs` module: tools that start, read, change and save jobs, three that wait, and `notify`.

mod notify;
mod reply;
mod saved;
mod steps;
mod wait;
mod wait_for;
mod wait_until_arrived;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::actor::gate::CheckModuleOn;
use xivmcp_messages::actor::saved_jobs::{GetSavedJob, RunSavedJob};
use xivmcp_messages::actor::scheduler::{
    self, AwaitJob, ControlJob, DryRunJob, GetJobPart, JobUpdate,
};
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::job::{JobControl, JobRequest};
use xivmcp_messages::tool::{Args, Module, ToolKind, UsableIn};
use xivmcp_messages::{Refusal, refuse};

pub(super) use self::notify::NotifyRate;
use self::steps::Steps;
pub(super) use self::steps::except_steps;
use self::wait::Wait;
use self::wait_for::WaitFor;
use self::wait_until_arrived::WaitUntilArrived;
use super::{OwnCall, OwnTool, ToolDefinition, ToolSpec, basic_info, define, page};
use crate::port::Port;

/// AI apps give up on a call after about a minute.
const MAX_WAIT: Duration = Duration::from_secs(50);
const FINISHED_LISTED: usize = 200;

pub(super) fn tools() -> Vec<ToolDefinition> {
    vec![
        define::<StartJob>(),
        define::<ListJobs>(),
        define::<GetJob>(),
        define::<UpdateJob>(),
        define::<PauseJob>(),
        define::<ResumeJob>(),
        define::<CancelJob>(),
        define::<saved::SaveJob>(),
        define::<saved::ListSavedJobs>(),
        define::<saved::DeleteSavedJob>(),
        define::<notify::Notify>(),
        define::<Wait>(),
        define::<WaitFor>(),
        define::<WaitUntilArrived>(),
    ]
}

const fn spec(
    name: &'static str,
    kind: ToolKind,
    usable_in: UsableIn,
    description: &'static str,
) -> ToolSpec {
    let info = basic_info(Module::Jobs, usable_in);
    ToolSpec { name, description, kind, capabilities: Capabilities::empty(), info }
}

/// With the module off, the tools that it leaves listed reach only the calls that were handed over.
async fn check_open(call: &OwnCall, id: &str) -> Result<(), Refusal> {
    let Err(off) = call.ports.gate.send(CheckModuleOn { module: Module::Jobs }).await? else {
        return Ok(());
    };
    let summary = GetJobPart { id: id.into(), by: call.asker.clone().into(), step: None };
    match call.ports.scheduler.send(summary).await? {
        Ok(job) if job.handed_over => Ok(()),
        _ => Err(off),
    }
}

#[derive(Deserialize, JsonSchema)]
struct StartJob {
    name: Option<String>,
    #[serde(default)]
    #[schemars(schema_with = "steps::described")]
    steps: Option<Steps>,
    /// Run when it completes or cancels itself.
    finally: Option<Steps>,
    /// Starts nothing; says which steps would ask or be refused.
    dry_run: Option<bool>,
    /// A saved job's name, in place of name and steps.
    saved: Option<String>,
    /// Read as {{inputs.name}}.
    inputs: Option<Args>,
}

impl OwnTool for StartJob {
    const SPEC: ToolSpec = spec(
        "start_job",
        ToolKind::Manages,
        UsableIn::NoJob,
        r#"Runs tools in order in the background, for hours if need be, even with you gone. Use it for anything long or of several steps, then follow it with get_job. A step has a tool, or is a group with steps and, under an if, else. if, while, until, for_each and {{ }} in args are Jinja expressions over earlier results by step id (scan.rows[0].name), game (gil, zone.name, freeSlots), count('Item'), failed('stepId'), and in a loop item and index. Example steps: [{"id":"mine","tool":"miner_mine","repeat":{"while":"count('Iron Ore') < 200"},"retry":{"times":2},"on_error":"continue"},{"if":"failed('mine')","steps":[{"tool":"notify","args":{"text":"Mining failed"}}],"else":[{"tool":"sell_item","args":{"retainer":"Pipin","item":"Iron Ore","quantity":"{{count('Iron Ore') - 99}}"}}]}]. A bad job is refused whole, with every problem listed. Steps may ask the player; no retry follows a no. While one acts, other acting calls are refused. Job tools and call_plugin_tool cannot be steps: name the plugin's tool itself."#,
    );

    fn check(&self) -> Result<(), Refusal> {
        let is_given = |steps: &Option<Steps>| steps.as_ref().is_some_and(|it| !it.0.is_empty());
        match &self.saved {
            Some(_) if is_given(&self.steps) || is_given(&self.finally) => {
                refuse!(
                    "A saved job brings its own steps. Leave out either saved, or steps and finally."
                )
            }
            None if self.name.is_none() || self.steps.is_none() => {
                refuse!(
                    "start_job needs name and steps, or else saved with the name of a saved job."
                )
            }
            _ => Ok(()),
        }
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let Self { name, steps, finally, dry_run, saved, inputs } = self;
        let (saved_jobs, inputs) = (&call.ports.saved_jobs, inputs.unwrap_or_default());
        let job = match saved {
            Some(name) if dry_run == Some(true) => {
                saved_jobs.send(GetSavedJob { name, inputs }).await??
            }
            Some(name) => {
                let run = RunSavedJob { name, inputs, shown: None, by: call.asker.into() };
                return saved_jobs.send(run).await?.map(reply::whole);
            }
            None => {
                let [Steps(steps), Steps(finally)] =
                    [steps, finally].map(Option::unwrap_or_default);
                JobRequest { name: name.unwrap_or_default(), steps, finally, inputs }
            }
        };
        let (scheduler, owner) = (&call.ports.scheduler, call.asker);
        if dry_run == Some(true) {
            return scheduler.send(DryRunJob { owner, job }).await?.map(reply::dry_run);
        }
        scheduler.send(scheduler::StartJob { owner, job }).await?.map(reply::whole)
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListJobs {
    /// How many finished jobs at most. Default 200.
    finished: Option<usize>,
    /// Leaves out this many of the newest.
    offset: Option<usize>,
}

impl OwnTool for ListJobs {
    const SPEC: ToolSpec = spec(
        "list_jobs",
        ToolKind::Reads,
        UsableIn::NoJob,
        "Lists jobs, yours and plugins', newest first, with state and progress. Finished ones stay for seven days. get_job has steps and results.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let mut jobs = call
            .ports
            .scheduler
            .send(scheduler::ListJobs { by: call.asker.clone().into() })
            .await?;
        let all = jobs.len();
        let mut finished_slots = 0..self.finished.unwrap_or(FINISHED_LISTED);
        jobs.retain(|job| !job.state.is_finished() || finished_slots.next().is_some());
        let older = all - jobs.len();
        let mut result = json!({});
        page::add(&mut result, "jobs", jobs.iter().map(|job| json!(job)), self.offset, &call);
        if older > 0 {
            result["olderFinished"] = older.into();
        }
        // Programs read it here, as in the replies of the other job tools.
        if let Some(left_out) = result.pointer("/leftOut/0").cloned() {
            result["notice"] = left_out;
        }
        Ok(result)
    }
}

#[derive(Deserialize, JsonSchema)]
struct GetJob {
    id: String,
    /// Wait up to this long (about 40 at most) for it to end or need attention.
    #[schemars(range(min = 0))]
    wait_seconds: Option<f64>,
    /// Only where it stands. Best for polling.
    brief: Option<bool>,
    /// Only the step with this id.
    step: Option<String>,
}

impl OwnTool for GetJob {
    const SPEC: ToolSpec = spec(
        "get_job",
        ToolKind::Reads,
        UsableIn::NoJob,
        "Shows a job's steps, results and log, and why it waits. Also follows a slow call that came back as a job. If it is pending, a step failed: use update_job. If paused: resume_job.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let id = self.id.as_str();
        check_open(&call, id).await?;
        if let Some(seconds) = self.wait_seconds {
            // The wait ends before the handover, or this call would itself become a job.
            let handover = call.ports.env.settings.handover_after;
            let margin = (handover / 3).min(Duration::from_secs(5));
            let wanted = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
            let at_most = wanted.min(handover - margin).min(MAX_WAIT);
            let ended = call.ports.scheduler.send(AwaitJob { id: id.into(), at_most });
            call.cancel.unless(ended).await??;
        }
        let (scheduler, id, by) = (&call.ports.scheduler, id.into(), call.asker.into());
        match (self.step, self.brief) {
            (None, Some(true)) => {
                scheduler.send(GetJobPart { id, by, step: None }).await?.map(reply::brief)
            }
            (None, _) => scheduler.send(scheduler::GetJob { id, by }).await?.map(reply::whole),
            (step, _) => scheduler.send(GetJobPart { id, by, step }).await?.map(reply::whole),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct UpdateJob {
    id: String,
    action: UpdateAction,
    /// For append and replace_remaining, as in start_job.
    steps: Option<Steps>,
    /// Default: true after retry, skip, or replacing a failed step.
    resume: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum UpdateAction {
    Retry,
    Skip,
    Append,
    ReplaceRemaining,
}

impl OwnTool for UpdateJob {
    const SPEC: ToolSpec = spec(
        "update_job",
        ToolKind::Manages,
        UsableIn::NoJob,
        "Changes an unfinished job. retry and skip apply to its failed or interrupted step (in a loop, to that round); read the error in get_job first. append adds steps. replace_remaining swaps every top-level step that is neither over nor with its tool, so a failed one too. A plugin's job takes only retry and skip.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        use UpdateAction::{Append, ReplaceRemaining, Retry, Skip};
        let update = match (self.action, self.steps.map(|Steps(steps)| steps)) {
            (Retry | Skip, Some(steps)) if !steps.is_empty() => {
                refuse!("retry and skip take no steps. To change a step, use replace_remaining.")
            }
            (Retry, _) => JobUpdate::Retry,
            (Skip, _) => JobUpdate::Skip,
            (Append, Some(steps)) => JobUpdate::Append(steps),
            (ReplaceRemaining, Some(steps)) => JobUpdate::ReplaceRemaining(steps),
            (_, None) => {
                refuse!("append and replace_remaining need steps. Give them as in start_job.")
            }
        };
        let update =
            scheduler::UpdateJob { id: self.id.as_str().into(), update, resume: self.resume };
        call.ports.scheduler.send(update).await?.map(reply::whole)
    }
}

macro_rules! control_tool {
    ($tool:ident, $name:literal, $control:ident, $description:literal) => {
        #[derive(Deserialize, JsonSchema)]
        struct $tool {
            id: String,
        }

        impl OwnTool for $tool {
            const SPEC: ToolSpec = spec($name, ToolKind::Manages, UsableIn::NoJob, $description);

            async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
                check_open(&call, &self.id).await?;
                let id = self.id.as_str().into();
                let request =
                    ControlJob { id, by: call.asker.into(), control: JobControl::$control };
                call.ports.scheduler.send(request).await?.map(reply::whole)
            }
        }
    };
}

control_tool!(
    PauseJob,
    "pause_job",
    Pause,
    "Stops a job's running step safely and keeps the job for resume_job. A slow call that became a job can only be cancelled."
);
control_tool!(
    ResumeJob,
    "resume_job",
    Resume,
    "Resumes a paused job. An interrupted step runs again from its start, so if its outcome is unknown, check the game first or skip it with update_job. Refused if the player paused it or another character is logged in."
);
control_tool!(
    CancelJob,
    "cancel_job",
    Cancel,
    "Ends a job for good, stopping its running step safely. What is done stays done."
);
