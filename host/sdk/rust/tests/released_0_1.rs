//! A plugin that uses all that release 0.1 of this crate lets it. The test is that it compiles.
//!
//! Never edit this file: whatever stops it from compiling also breaks somebody's plugin. A release
//! that adds to the API gets a file of its own.

#![allow(dead_code, reason = "only compiled")]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xivmcp_plugin::{
    Call, Capability, CapabilityStatus, Dependency, DependencyStatus, Error, Host, Job, JobState,
    Mode, NoArgs, Plugin, PluginState, Status, Step, StepReport, StepState, Tool, ToolResult,
    ToolStatus,
};

/// Each type has the traits, and can be shared between tasks.
macro_rules! implement {
    ($($kind:ty),+ => $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: Send + Sync + Unpin + 'static + $($bounds)+>() {}
            $(check::<$kind>();)+
        };
    };
}

implement!(Plugin => Debug);
implement!(Call, Host => Debug + Clone);
implement!(Tool => Debug + Clone + Serialize);
implement!(NoArgs => Debug + Copy + DeserializeOwned + JsonSchema);
implement!(Error => std::error::Error + Display + Clone + Eq);
implement!(Dependency => Debug + Clone + Default + Eq + Serialize);
implement!(Step => Debug + Clone + PartialEq + Serialize);
implement!(Job, StepReport => Debug + Clone + PartialEq + DeserializeOwned);
implement!(Capability => Debug + Copy + Eq + Hash + Serialize + DeserializeOwned);
implement!(JobState, StepState, Mode, PluginState => Debug + Copy + Eq + DeserializeOwned);
implement!(Status, ToolStatus, CapabilityStatus, DependencyStatus => Debug + Clone + Eq + DeserializeOwned);

/// The future can be spawned, and gives exactly `T`.
fn gives<T>(_: impl Future<Output = T> + Send) {}

/// Has no more traits than a tool's arguments need.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    count: u32,
}

/// Has no more traits than a tool's result needs.
#[derive(Serialize)]
struct Mined {
    count: u32,
}

async fn mine(Arguments { count }: Arguments, call: Call) -> ToolResult<Mined> {
    call.check()?;
    if count == 0 { Err("Ask for more.".into()) } else { Ok(Mined { count }) }
}

fn tools() -> [Tool; 4] {
    let _: ToolResult<()> = Ok::<(), Box<dyn std::error::Error + Send + Sync>>(());
    let _ = NoArgs {};
    [
        Tool::read_only("look", "Looks.", async |NoArgs {}, _: Call| Ok(json!({}))),
        Tool::read_only::<Arguments, Mined, _>("count", "Counts.", mine),
        Tool::acting("mine", "Mines.", &[Capability::GameUi], mine).destructive(),
        Tool::acting::<Arguments, Mined, _>("dig", "Digs.", &[], mine),
    ]
}

fn plugin() {
    let _: fn(&str, &str) -> Plugin = Plugin::new;
    let _: [fn(Plugin, &str) -> Plugin; 3] = [Plugin::title, Plugin::ipc, Plugin::secret];
    let _: fn(Plugin, Tool) -> Plugin = Plugin::tool;
    let _: fn(Plugin, Dependency) -> Plugin = Plugin::uses;
    let _: fn(&Plugin) -> Host = Plugin::host;
    let plugin = Plugin::new("Farm", "1.0")
        .data_dir("folder")
        .data_dir(Path::new("folder"))
        .data_dir(PathBuf::new())
        .secret_file("file")
        .secret_file(Path::new("file"))
        .secret_file(PathBuf::new());
    gives::<Error>(plugin.run());
}

fn dependencies_and_steps() {
    let _: fn(&str) -> Dependency = Dependency::built_in;
    let _: fn(&str, &str, &str, &str) -> Dependency = Dependency::from_plugin;
    let _: fn(Dependency, &str) -> Dependency = Dependency::title;
    let _: fn(&str, Value) -> Step = Step::new;
    let _: [fn(Step, &str) -> Step; 2] = [Step::id, Step::note];
}

fn call(call: &Call) {
    let _: fn(&Call) -> &str = Call::id;
    let _: fn(&Call) -> &Host = Call::host;
    let _: fn(&Call) -> Result<(), Error> = Call::check;
    let () = call.progress("text");
    let () = call.progress(String::new());
    gives::<Result<(), Error>>(call.sleep(Duration::ZERO));
    gives::<Result<u8, Error>>(call.unless_cancelled(async { 1 }));
    gives::<Result<(), Error>>(call.approve(Capability::SpendGil, "text"));
    gives::<Result<(), Error>>(call.approve(Capability::SpendGil, String::new()));
}

fn host(host: &Host, tool: Tool, steps: &[Step], text: &str) {
    gives::<Result<Status, Error>>(host.status());
    gives::<Result<Mode, Error>>(host.permission(Capability::Combat));
    gives::<()>(host.until_connected());
    gives::<Result<Status, Error>>(host.until_enabled());
    gives::<Result<(), Error>>(host.add_tool(tool));
    gives::<Result<(), Error>>(host.remove_tool(text));
    gives::<Result<Job, Error>>(host.start_job(text, steps));
    gives::<Result<Job, Error>>(host.job(text));
    gives::<Result<Vec<Job>, Error>>(host.jobs());
    gives::<Result<Job, Error>>(host.pause_job(text));
    gives::<Result<Job, Error>>(host.resume_job(text));
    gives::<Result<Job, Error>>(host.cancel_job(text));
    gives::<Result<Job, Error>>(host.until_job_stops(text));
}

/// These structs are `non_exhaustive`, so they may gain fields.
fn job_fields(job: Job, step: StepReport) {
    let Job { id, name, state, reason, progress, steps, log, .. } = job;
    let _: [String; 3] = [id, name, progress];
    let _: (JobState, Option<String>, Vec<StepReport>, Vec<String>) = (state, reason, steps, log);

    let StepReport { id, tool, state, result, error, attempts, .. } = step;
    let _: [String; 2] = [id, tool];
    let _: (StepState, Value, Option<String>, u32) = (state, result, error, attempts);
}

fn status_fields(
    status: Status,
    tool: ToolStatus,
    used: CapabilityStatus,
    needed: DependencyStatus,
) {
    let Status { state, can_run, suspend_reason, tools, capabilities, dependencies, .. } = status;
    let _: (PluginState, bool, Option<String>) = (state, can_run, suspend_reason);
    let _: Vec<ToolStatus> = tools;
    let _: Vec<CapabilityStatus> = capabilities;
    let _: Vec<DependencyStatus> = dependencies;

    let ToolStatus { name, mode, own, .. } = tool;
    let _: (String, Mode, Option<Mode>) = (name, mode, own);

    let CapabilityStatus { id, mode, .. } = used;
    let _: (Capability, Mode) = (id, mode);

    let DependencyStatus { tool, state, message, .. } = needed;
    let _: [String; 3] = [tool, state, message];
}

/// These enums can be matched without a wildcard, so they may never gain a variant.
fn exhaustive_enums(job: JobState, step: StepState, mode: Mode, plugin: PluginState) {
    match job {
        JobState::Queued | JobState::Running | JobState::Paused | JobState::Pending => {}
        JobState::Completed | JobState::Cancelled | JobState::Failed => {}
    }
    match step {
        StepState::Queued | StepState::Running => {}
        StepState::Done | StepState::Failed | StepState::Interrupted | StepState::Skipped => {}
    }
    match mode {
        Mode::Allow | Mode::Ask | Mode::Deny => {}
    }
    match plugin {
        PluginState::Suspended | PluginState::KeptDisabled | PluginState::Undecided => {}
        PluginState::AwaitingConsent | PluginState::Enabled => {}
    }
}

fn non_exhaustive_enums() {
    let _: [fn(String) -> Error; 3] = [Error::Refused, Error::Protocol, Error::Secret];
    let _: [Error; 3] = [Error::Disconnected, Error::Cancelled, Error::Declined];
    let _: [Capability; 14] = [
        Capability::ReadGame,
        Capability::GameUi,
        Capability::MoveCharacter,
        Capability::MoveItems,
        Capability::Network,
        Capability::Combat,
        Capability::SpendGil,
        Capability::SpendCurrency,
        Capability::TradeItems,
        Capability::ChatSend,
        Capability::Login,
        Capability::EditSettings,
        Capability::DiscardItems,
        Capability::Unknown,
    ];
}
