//! The methods that a plugin calls. Each acts as the connection's plugin, and as no other.

use std::sync::Arc;

use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{
    AskMidCall, GetApprovalState, GetPermission, GetStatus, PluginSession, Register,
    SetDependencies, Unregister,
};
use xivmcp_messages::actor::plugin::{CheckRunning, EndCall};
use xivmcp_messages::actor::scheduler::{ControlJob, DryRunJob, GetJob, ListJobs, StartJob};
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobControl};
use xivmcp_messages::wire::{RpcError, plugin as wire, read_params};

use super::Ports;
use crate::gate::declared_tool;
use crate::port::Port;

/// Lets `?` take a refusal, a dead mailbox and unfit params alike.
struct MethodError(RpcError);

impl From<RpcError> for MethodError {
    fn from(error: RpcError) -> Self {
        Self(error)
    }
}

impl From<Refusal> for MethodError {
    fn from(refusal: Refusal) -> Self {
        Self(refusal.into())
    }
}

impl From<actix::MailboxError> for MethodError {
    fn from(error: actix::MailboxError) -> Self {
        Refusal::from(error).into()
    }
}

pub(super) async fn dispatch(
    ports: &Ports,
    session: &PluginSession,
    method: &str,
    params: Value,
) -> Result<Value, RpcError> {
    call(ports, session.clone(), method, params).await.map_err(|MethodError(error)| error)
}

async fn call(
    ports: &Ports,
    session: PluginSession,
    method: &str,
    params: Value,
) -> Result<Value, MethodError> {
    let (gate, scheduler) = (&ports.gate, &ports.scheduler);
    let actor = ports.plugin_actors.actor(&session)?;
    let by = Controller::Plugin(session.plugin.clone());
    let control = async |params, control| -> Result<Value, MethodError> {
        let wire::JobParams { id } = read_params(method, params)?;
        Ok(json!({"job": scheduler.send(ControlJob { id, by: by.clone(), control }).await??}))
    };
    let unregister = async |name: Option<String>| -> Result<usize, MethodError> {
        let removed =
            gate.send(Unregister { session: session.clone(), name: name.clone() }).await??;
        let is_kept = |tool: &str| name.as_ref().is_some_and(|name| name != tool);
        ports
            .plugins
            .update(&session, |plugin| plugin.tools.retain(|tool, _| is_kept(tool.as_str())));
        Ok(removed)
    };
    Ok(match method {
        "ListCapabilities" => {
            json!({"capabilities": Capabilities::all().iter().map(Capability::info).collect::<Vec<_>>()})
        }
        "RegisterTool" => {
            let plugin = session.plugin.clone();
            let declared = read_params(method, params)?;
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
        "UnregisterTool" => {
            let wire::UnregisterTool { name } = read_params(method, params)?;
            json!({"removed": unregister(Some(name)).await? > 0})
        }
        "UnregisterAll" => json!({"removed": unregister(None).await?}),
        "GetStatus" => json!(gate.send(GetStatus { session }).await??),
        "CheckPermission" => {
            let wire::CheckPermission { capability } = read_params(method, params)?;
            json!(gate.send(GetPermission { session, capability: capability.parse()? }).await??)
        }
        "DeclareDependencies" => {
            let wire::DeclareDependencies { tools } = read_params(method, params)?;
            let declare = SetDependencies { session: session.clone(), tools: tools.clone() };
            let dependencies = gate.send(declare).await??;
            ports.plugins.update(&session, |plugin| plugin.dependencies = tools);
            json!({"dependencies": dependencies})
        }
        "RequestApproval" => {
            let request: wire::RequestApproval = read_params(method, params)?;
            actor.send(CheckRunning { call: request.call_id.clone(), progress: None }).await??;
            json!(gate.send(AskMidCall { session, request }).await??)
        }
        "GetApproval" => {
            let wire::GetApproval { approval_id: approval } = read_params(method, params)?;
            json!({"state": gate.send(GetApprovalState { session, approval }).await??})
        }
        "ReportProgress" => {
            let wire::ReportProgress { call_id: call, text } = read_params(method, params)?;
            actor.send(CheckRunning { call, progress: text }).await??;
            json!({})
        }
        "CompleteCall" => {
            let wire::CompleteCall { call_id: call, result } = read_params(method, params)?;
            actor.send(EndCall { call, outcome: Ok(result) }).await??;
            json!({})
        }
        "FailCall" => {
            let wire::FailCall { call_id: call, message } = read_params(method, params)?;
            let message = message.unwrap_or_else(|| "It failed, and gave no reason.".to_owned());
            actor.send(EndCall { call, outcome: Err(message) }).await??;
            json!({})
        }
        "StartJob" => {
            let params: wire::StartJob = read_params(method, params)?;
            let (owner, dry_run) = (Asker::Plugin(session.plugin), params.dry_run == Some(true));
            let job = params.into_request()?;
            match dry_run {
                true => json!({"dryRun": scheduler.send(DryRunJob { owner, job }).await??}),
                false => json!({"job": scheduler.send(StartJob { owner, job }).await??}),
            }
        }
        "GetJob" => {
            let wire::JobParams { id } = read_params(method, params)?;
            json!({"job": scheduler.send(GetJob { id, by: by.clone() }).await??})
        }
        "ListJobs" => json!({"jobs": scheduler.send(ListJobs { by: by.clone() }).await?}),
        "PauseJob" => control(params, JobControl::Pause).await?,
        "ResumeJob" => control(params, JobControl::Resume).await?,
        "CancelJob" => control(params, JobControl::Cancel).await?,
        _ => return Err(RpcError::method_not_found(method).into()),
    })
}
