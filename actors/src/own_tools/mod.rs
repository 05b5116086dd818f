//! The host's own tools. They pass the same gate as any plugin's.

mod arguments;
mod errand;
mod game_data;
mod jobs;
mod market;
mod navigation;
mod plugin_tools;
#[cfg(test)]
mod reference;
mod spending;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use xivmcp_messages::actor::gate::{AskToSpend, ListSpending, ListTools, RevokeSpending, ShowGate};
use xivmcp_messages::actor::scheduler::{
    AwaitJob, ControlJob, GetJob, KeepDeadline, ListJobs, StartJob, UpdateJob,
};
use xivmcp_messages::call::{CallRequest, Cancellation, Outcome, ProgressSender, StepOrigin};
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::{Asker, CallId};
use xivmcp_messages::tool::{OwnToolInfo, Provider, Tool, ToolKind, Wording};
use xivmcp_messages::{Refusal, refusal};

use self::arguments::{Check, OwnArguments};
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::gate::Permit;
use crate::port::port;
use crate::schema::{self, Schema};

pub(crate) struct Ports {
    pub gate: GatePort,
    pub scheduler: SchedulerPort,
    pub game: GameLink,
    pub env: Environment,
}

port!(GatePort: ListTools, ShowGate, AskToSpend, ListSpending, RevokeSpending);
port!(SchedulerPort: StartJob, ListJobs, GetJob, AwaitJob, UpdateJob, ControlJob, KeepDeadline);

/// An own tool. The type is its arguments, and the comments on its fields are the schema's prose.
trait OwnTool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const SPEC: Spec;

    /// Refuses arguments that fit the schema and yet could never run, before anybody is asked.
    fn check(&self) -> Result<(), Refusal> {
        Ok(())
    }

    /// Which of `traits.sometimes` this call needs. Asked before the call is decided.
    fn also_needs(&self, _ports: &Ports) -> impl Future<Output = Capabilities> + Send {
        async { Capabilities::empty() }
    }

    /// Gives an object. After `call.cancel` it tidies up and returns the reason.
    fn run(self, call: OwnCall) -> impl Future<Output = Result<Value, Refusal>> + Send;
}

struct Spec {
    name: &'static str,
    description: &'static str,
    kind: ToolKind,
    capabilities: Capabilities,
    traits: OwnToolInfo,
}

struct OwnCall {
    ports: Arc<Ports>,
    trip: navigation::CurrentTrip,
    id: CallId,
    asker: Asker,
    step: Option<StepOrigin>,
    /// All that the gate has let this call do.
    granted: Capabilities,
    cancel: Cancellation,
    reporter: ProgressSender,
}

struct Entry {
    spec: Spec,
    schema: Value,
    /// `None` for a tool that the gate resolves to another.
    code: Option<Code>,
}

#[derive(Clone, Copy)]
struct Code {
    check: Check,
    also_needs: for<'a> fn(&'a Value, &'a Ports) -> BoxFuture<'a, Capabilities>,
    run: fn(Arc<Value>, OwnCall) -> BoxFuture<'static, Result<Value, Refusal>>,
}

fn entry<T: OwnTool>() -> Entry {
    let code = Code {
        check: |args| typed::<T>(T::SPEC.name, args)?.check(),
        also_needs: |args, ports| {
            Box::pin(async move {
                let Ok(tool) = T::deserialize(args) else { return Capabilities::empty() };
                tool.also_needs(ports).await & T::SPEC.traits.sometimes
            })
        },
        run: |args, call| Box::pin(async move { typed::<T>(T::SPEC.name, &args)?.run(call).await }),
    };
    Entry { spec: T::SPEC, schema: schema::of::<T>(), code: Some(code) }
}

fn typed<T: DeserializeOwned>(tool: &str, args: &Value) -> Result<T, Refusal> {
    T::deserialize(args).map_err(|error| {
        let problem = xivmcp_messages::text::line(&error.to_string(), 300);
        refusal!(
            "The arguments of {tool} do not fit: {}. Correct them.",
            problem.trim_end_matches('.')
        )
    })
}

pub(crate) struct OwnTools {
    /// In the order of their modules.
    tools: Vec<(Arc<Tool>, Option<Code>)>,
    trip: navigation::CurrentTrip,
}

impl OwnTools {
    pub fn new() -> Result<Self, Refusal> {
        let entries = [
            game_data::tools(),
            navigation::tools(),
            market::tools(),
            spending::tools(),
            jobs::tools(),
            plugin_tools::tools(),
        ];
        let build = |Entry { spec, schema, code }: Entry| {
            let schema = Schema::compile(Some(schema))?;
            let tool = Tool {
                name: spec.name.parse()?,
                provider: Provider::Host(spec.traits),
                wording: Wording { description: spec.description.into(), schema: schema.text() },
                kind: spec.kind,
                capabilities: spec.capabilities,
                destructive: false,
                arguments: Box::new(OwnArguments { schema, check: code.map(|code| code.check) }),
            };
            Ok((Arc::new(tool), code))
        };
        Ok(Self {
            tools: entries.into_iter().flatten().map(build).collect::<Result<_, Refusal>>()?,
            trip: navigation::CurrentTrip::default(),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.tools.iter().map(|(tool, _)| tool)
    }

    #[cfg(test)]
    fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.iter().find(|tool| tool.name.as_str() == name)
    }

    fn code(&self, name: &str) -> Option<Code> {
        self.tools.iter().find(|(tool, _)| tool.name.as_str() == name)?.1
    }

    pub async fn also_needs(&self, ports: &Ports, tool: &Tool, args: &Value) -> Capabilities {
        match (&tool.provider, self.code(tool.name.as_str())) {
            (Provider::Host(traits), Some(code)) if !traits.sometimes.is_empty() => {
                (code.also_needs)(args, ports).await
            }
            _ => Capabilities::empty(),
        }
    }

    /// Runs an own tool. It takes the permit, so no call gets here around the gate.
    pub async fn invoke(
        &self,
        ports: &Arc<Ports>,
        permit: Permit,
        request: &CallRequest,
    ) -> Outcome {
        let name = &permit.call().tool;
        let Some(code) = self.code(name.as_str()) else {
            return Outcome::Refused(refusal!(
                "{name} cannot run by itself. Call a plugin's tool."
            ));
        };
        let call = OwnCall {
            ports: ports.clone(),
            trip: self.trip.clone(),
            id: request.id.clone(),
            asker: request.asker.clone(),
            step: request.step.clone(),
            granted: permit.declared(),
            cancel: request.cancel.clone(),
            reporter: request.reporter.clone(),
        };
        let running = AssertUnwindSafe((code.run)(permit.call().args.clone(), call)).catch_unwind();
        let grace_over = async {
            let reason = request.cancel.cancelled().await;
            tokio::time::sleep(ports.env.settings.cancel_grace).await;
            reason
        };
        let ended = tokio::select! {
            ended = running => ended.unwrap_or_else(|_| Err(refusal!("{name} broke. Please report this."))),
            reason = grace_over => Err(reason),
        };
        match (ended, request.cancel.reason()) {
            (Ok(result), _) => Outcome::Done(result),
            (Err(Refusal::Cancelled(_)), Some(reason)) => Outcome::Cancelled(reason),
            (Err(problem), _) => Outcome::Failed(problem.into()),
        }
    }
}
