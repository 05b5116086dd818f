//! The host's own tools. They pass the same gate as any plugin's.

mod arguments;
mod character_call;
mod game_access;
mod game_data;
mod jobs;
mod market;
mod navigation;
mod page;
mod plugin_tools;
#[cfg(test)]
mod reference;
mod report;
mod spending;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use xivmcp_messages::actor::gate::{
    AskToSpend, CheckModuleOn, GetLimits, ListSpending, ListTools, RevokeSpending, SetTask,
    ShowGate,
};
use xivmcp_messages::actor::observer::SumLedger;
use xivmcp_messages::actor::plugin::InvokeOutcome;
use xivmcp_messages::actor::saved_jobs::{
    DeleteSavedJob, GetSavedJob, ListSavedJobs, RunSavedJob, SaveJob,
};
use xivmcp_messages::actor::scheduler::{
    AwaitJob, ControlJob, DryRunJob, GetJob, GetJobPart, KeepDeadline, ListJobs, StartJob,
    UpdateJob,
};
use xivmcp_messages::call::{
    CallRequest, Cancellation, Outcome, ProgressSender, StepOrigin, ToolResult,
};
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::{Asker, CallId};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::tool::{Module, OwnToolInfo, Provider, Tool, ToolKind, UsableIn, Wording};
use xivmcp_messages::{Refusal, refusal, text};

use self::arguments::{ArgumentCheck, KnownKeys, OwnArgumentRules};
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::gate::Permit;
use crate::large_work::{self, LARGE_BYTES};
use crate::port::{Port, port};
use crate::scheduler::GetScope;
use crate::schema::{self, Schema};

pub(crate) struct Ports {
    pub gate: GatePort,
    pub observer: ObserverPort,
    pub scheduler: SchedulerPort,
    pub saved_jobs: SavedJobsPort,
    pub game: GameLink,
    pub env: Environment,
}

port!(GatePort: ListTools, ShowGate, GetLimits, AskToSpend, ListSpending, RevokeSpending, SetTask, CheckModuleOn);
port!(SavedJobsPort: SaveJob, ListSavedJobs, DeleteSavedJob, GetSavedJob, RunSavedJob);
port!(ObserverPort: SumLedger);
port!(SchedulerPort: StartJob, ListJobs, GetJob, AwaitJob, UpdateJob, ControlJob, KeepDeadline, DryRunJob, GetJobPart, GetScope);

/// An own tool. The type is its arguments, and the comments on its fields are the schema's prose.
trait OwnTool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const SPEC: ToolSpec;

    /// Refuses arguments that fit the schema and yet could never run, before anybody is asked.
    fn check(&self) -> Result<(), Refusal> {
        Ok(())
    }

    /// Which of `info.sometimes` this call needs, or why nobody need be asked about it.
    /// An acting tool is asked this before its call is decided.
    fn also_needs(
        &self,
        _ports: &Ports,
    ) -> impl Future<Output = Result<Capabilities, Refusal>> + Send {
        async { Ok(Capabilities::empty()) }
    }

    /// Returns a JSON object. After `call.cancel` it tidies up and returns the reason.
    fn run(self, call: OwnCall) -> impl Future<Output = Result<Value, Refusal>> + Send;
}

/// What the gate and the assistant are told about an own tool.
struct ToolSpec {
    name: &'static str,
    description: &'static str,
    kind: ToolKind,
    capabilities: Capabilities,
    info: OwnToolInfo,
}

/// For a tool that always needs the same capabilities, and no helper plugin.
const fn basic_info(module: Module, usable_in: UsableIn) -> OwnToolInfo {
    OwnToolInfo { module, usable_in, sometimes: Capabilities::empty(), helpers: &[] }
}

/// What a running own tool knows of its call.
struct OwnCall {
    ports: Arc<Ports>,
    trip: navigation::CurrentTrip,
    notify_rate: jobs::NotifyRate,
    id: CallId,
    asker: Asker,
    step: Option<StepOrigin>,
    /// All that the gate has let this call do.
    granted: Capabilities,
    cancel: Cancellation,
    reporter: ProgressSender,
}

impl OwnCall {
    /// Shows in the window what the player must do by hand, or that there is no such thing.
    fn set_task(&self, task: Option<&str>) {
        self.ports.gate.do_send(SetTask { call: self.id.clone(), task: task.map(str::to_owned) });
    }
}

struct ToolDefinition {
    spec: ToolSpec,
    schema: Value,
    /// `None` for a tool that the gate resolves to another.
    methods: Option<ToolMethods>,
}

/// The methods of an [`OwnTool`], taking its arguments as JSON.
#[derive(Clone, Copy)]
struct ToolMethods {
    check: ArgumentCheck,
    also_needs: AlsoNeeds,
    run: fn(&Value, OwnCall) -> BoxFuture<'static, Result<Value, Refusal>>,
}

type AlsoNeeds = for<'a> fn(&'a Value, &'a Ports) -> BoxFuture<'a, Result<Capabilities, Refusal>>;

fn define<T: OwnTool>() -> ToolDefinition {
    let methods = ToolMethods {
        check: |args| parse_arguments::<T>(args)?.check(),
        also_needs: |args, ports| {
            Box::pin(async move {
                let tool = parse_arguments::<T>(args)?;
                Ok(tool.also_needs(ports).await? & T::SPEC.info.sometimes)
            })
        },
        run: |args, call| {
            let tool = parse_arguments::<T>(args);
            Box::pin(async move { tool?.run(call).await })
        },
    };
    ToolDefinition { spec: T::SPEC, schema: schema::of::<T>(), methods: Some(methods) }
}

fn parse_arguments<T: OwnTool>(args: &Value) -> Result<T, Refusal> {
    T::deserialize(args).map_err(|error| {
        let problem = text::line(&error.to_string(), 300);
        let problem = problem.trim_end_matches('.');
        refusal!(
            "The arguments of {} do not fit: {problem}.", T::SPEC.name;
            caller: "Correct them."
        )
    })
}

struct BuiltTool {
    tool: Arc<Tool>,
    keys: Arc<KnownKeys>,
    methods: Option<ToolMethods>,
}

pub(crate) struct OwnTools {
    /// In the order of their modules.
    tools: Vec<BuiltTool>,
    trip: navigation::CurrentTrip,
    notify_rate: jobs::NotifyRate,
}

impl OwnTools {
    pub fn new() -> Result<Self, Refusal> {
        let definitions = [
            game_data::tools(),
            report::tools(),
            navigation::tools(),
            market::tools(),
            spending::tools(),
            jobs::tools(),
            plugin_tools::tools(),
        ];
        let build = |ToolDefinition { spec, schema, methods }: ToolDefinition| {
            let keys = Arc::new(KnownKeys::of(&spec, &schema));
            let schema = Schema::compile_own(schema)?;
            let check = methods.map(|methods| methods.check);
            let tool = Tool {
                name: spec.name.parse()?,
                provider: Provider::Host(spec.info),
                wording: Wording { description: spec.description.into(), schema: schema.text() },
                kind: spec.kind,
                capabilities: spec.capabilities,
                destructive: false,
                arguments: Box::new(OwnArgumentRules { keys: keys.clone(), schema, check }),
            };
            Ok(BuiltTool { tool: Arc::new(tool), keys, methods })
        };
        Ok(Self {
            tools: definitions.into_iter().flatten().map(build).collect::<Result<_, Refusal>>()?,
            trip: navigation::CurrentTrip::default(),
            notify_rate: jobs::NotifyRate::default(),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.tools.iter().map(|built| &built.tool)
    }

    #[cfg(test)]
    fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.iter().find(|tool| tool.name.as_str() == name)
    }

    fn runnable(&self, name: &str) -> Option<(ToolMethods, &Arc<KnownKeys>)> {
        let built = self.tools.iter().find(|built| built.tool.name.as_str() == name)?;
        Some((built.methods?, &built.keys))
    }

    pub async fn also_needs(
        &self,
        ports: &Ports,
        tool: &Tool,
        args: &JsonText,
    ) -> Result<Capabilities, Refusal> {
        match (&tool.provider, self.runnable(tool.name.as_str())) {
            (Provider::Host(_), Some((methods, _))) if tool.kind == ToolKind::Acts => {
                (methods.also_needs)(&args.parse(), ports).await
            }
            _ => Ok(Capabilities::empty()),
        }
    }

    /// Runs an own tool. It takes the permit, so no call can bypass the gate.
    pub async fn invoke(
        &self,
        ports: &Arc<Ports>,
        permit: Permit,
        request: &CallRequest,
    ) -> InvokeOutcome {
        let name = &permit.call().tool;
        let Some((methods, keys)) = self.runnable(name.as_str()) else {
            let refusal = refusal!("{name} cannot run by itself. Call a plugin's tool.");
            return InvokeOutcome::Ended(Outcome::Refused(refusal));
        };
        let call = OwnCall {
            ports: ports.clone(),
            trip: self.trip.clone(),
            notify_rate: self.notify_rate.clone(),
            id: request.id.clone(),
            asker: request.asker.clone(),
            step: request.step.clone(),
            granted: permit.declared(),
            cancel: request.cancel.clone(),
            reporter: request.reporter.clone(),
        };
        let (args, keys) = (permit.call().args.clone(), keys.clone());
        let reading = large_work::run_if(args.bytes() > LARGE_BYTES, move || {
            let args = args.parse();
            (keys.unknown(&args), (methods.run)(&args, call))
        });
        let (unknown_keys, running) = match request.cancel.unless(reading).await {
            Ok(read) => read,
            Err(reason) => return InvokeOutcome::Ended(Outcome::Cancelled(reason)),
        };
        let running = AssertUnwindSafe(running).catch_unwind();
        let grace_over = async {
            let reason = request.cancel.cancelled().await;
            tokio::time::sleep(ports.env.settings.cancel_grace).await;
            reason
        };
        let broke = |_| Err(refusal!("{name} broke. Please report this.").with_unknown_outcome());
        let ended = tokio::select! {
            ended = running => ended.unwrap_or_else(broke),
            reason = grace_over => Err(reason),
        };
        let mut outcome = match (ended, request.cancel.reason()) {
            (Ok(result), _) => Outcome::Done(ToolResult::Own(result)),
            (Err(Refusal::Cancelled(_)), Some(reason)) => Outcome::Cancelled(reason),
            (Err(Refusal::UnknownOutcome(why)), _) => return InvokeOutcome::Unknown(*why),
            (Err(problem), _) if problem.is_failure() => Outcome::Failed(problem.into()),
            // Such as a no from the player, which no job may retry.
            (Err(refusal), _) => Outcome::Refused(refusal),
        };
        KnownKeys::warn(unknown_keys, &mut outcome);
        InvokeOutcome::Ended(outcome)
    }
}
