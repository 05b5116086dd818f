//! The methods that a plugin calls. Each acts as the connection's plugin, and as no other.

use std::sync::Arc;

use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{
    AskMidCall, GetApprovalState, GetPermission, GetStatus, PluginSession, Register,
    SetDependencies, Unregister,
};
use xivmcp_messages::actor::plugin::{CheckRunning, EndCall};
use xivmcp_messages::actor::scheduler::{
    ControlJob, DryRunJob, GetJob, GetJobPart, ListJobs, StartJob,
};
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobControl};
use xivmcp_messages::wire::RpcError;
use xivmcp_messages::wire::plugin::{self as wire, Request};

use super::{Ports, reply};
use crate::gate::declared_tool;
use crate::port::Port;

pub(super) async fn dispatch(
    ports: &Ports,
    session: &PluginSession,
    request: Request,
) -> Result<Value, RpcError> {
    Ok(call(ports, session.clone(), request).await?)
}

async fn call(ports: &Ports, session: PluginSession, request: Request) -> Result<Value, Refusal> {
    let (gate, scheduler) = (&ports.gate, &ports.scheduler);
    let actor = ports.plugin_actors.actor(&session)?;
    let by = Controller::Plugin(session.plugin.clone());
    let control = async |wire::JobParams { id }, control| -> Result<Value, Refusal> {
        Ok(reply::of_job(scheduler.send(ControlJob { id, by: by.clone(), control }).await??).await)
    };
    let unregister = async |name: Option<String>| -> Result<usize, Refusal> {
        let removed =
            gate.send(Unregister { session: session.clone(), name: name.clone() }).await??;
        let is_kept = |tool: &str| name.as_ref().is_some_and(|name| name != tool);
        ports
            .plugins
            .update(&session, |plugin| plugin.tools.retain(|tool, _| is_kept(tool.as_str())));
        Ok(removed)
    };
    Ok(match request {
        Request::ListCapabilities(_) => {
            json!({"capabilities": Capabilities::all().iter().map(Capability::info).collect::<Vec<_>>()})
        }
        Request::RegisterTool(declared) => {
            let plugin = session.plugin.clone();
            // Compiling a large schema takes long enough to delay others.
            let checked = tokio::task::spawn_blocking(|| declared_tool(plugin, declared)).await;
            let tool = checked.map_err(|_| {
                Refusal::new("The tool could not be checked. Simplify its schema.")
            })??;
            let tool = Arc::new(tool);
            let registered =
                gate.send(Register { session: session.clone(), tool: tool.clone() }).await??;
            ports
                .plugins
                .update(&session, |plugin| drop(plugin.tools.insert(tool.name.clone(), tool)));
            json!(registered)
        }
        Request::UnregisterTool(wire::UnregisterTool { name }) => {
            json!({"removed": unregister(Some(name)).await? > 0})
        }
        Request::UnregisterAll(_) => json!({"removed": unregister(None).await?}),
        Request::GetStatus(_) => json!(gate.send(GetStatus { session }).await??),
        Request::CheckPermission(wire::CheckPermission { capability }) => {
            json!(gate.send(GetPermission { session, capability: capability.parse()? }).await??)
        }
        Request::DeclareDependencies(wire::DeclareDependencies { tools }) => {
            let declare = SetDependencies { session: session.clone(), tools: tools.clone() };
            let dependencies = gate.send(declare).await??;
            ports.plugins.update(&session, |plugin| plugin.dependencies = tools);
            json!({"dependencies": dependencies})
        }
        Request::RequestApproval(request) => {
            actor.send(CheckRunning { call: request.call_id.clone(), progress: None }).await??;
            json!(gate.send(AskMidCall { session, request }).await??)
        }
        Request::GetApproval(wire::GetApproval { approval_id: approval }) => {
            json!({"state": gate.send(GetApprovalState { session, approval }).await??})
        }
        Request::ReportProgress(wire::ReportProgress { call_id: call, text }) => {
            actor.send(CheckRunning { call, progress: text }).await??;
            json!({})
        }
        Request::CompleteCall(wire::CompleteCall { call_id: call, result }) => {
            actor.send(EndCall { call, outcome: Ok(result) }).await??;
            json!({})
        }
        Request::FailCall(wire::FailCall { call_id: call, message }) => {
            let message = message.unwrap_or_else(|| "It failed, and gave no reason.".to_owned());
            actor.send(EndCall { call, outcome: Err(message) }).await??;
            json!({})
        }
        Request::StartJob(params) => {
            let (owner, dry_run) = (Asker::Plugin(session.plugin), params.dry_run == Some(true));
            let job = params.into_request()?;
            match dry_run {
                true => json!({"dryRun": scheduler.send(DryRunJob { owner, job }).await??}),
                false => reply::of_job(scheduler.send(StartJob { owner, job }).await??).await,
            }
        }
        Request::GetJob(wire::GetJob { id, step: None }) => {
            reply::of_job(scheduler.send(GetJob { id, by: by.clone() }).await??).await
        }
        Request::GetJob(wire::GetJob { id, step }) => {
            reply::of_job(scheduler.send(GetJobPart { id, by: by.clone(), step }).await??).await
        }
        Request::ListJobs(wire::ListJobs { offset }) => {
            let jobs = scheduler.send(ListJobs { by: by.clone() }).await?;
            let mut result = json!({});
            let rows = jobs.iter().map(|job| json!(job));
            result["jobs"] = reply::page(offset).take(rows, "jobs", &mut result);
            result
        }
        Request::PauseJob(params) => control(params, JobControl::Pause).await?,
        Request::ResumeJob(params) => control(params, JobControl::Resume).await?,
        Request::CancelJob(params) => control(params, JobControl::Cancel).await?,
    })
}
