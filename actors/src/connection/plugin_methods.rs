//! The methods that a plugin calls. Each acts as the connection's plugin, and as no other.

use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{
    AskMidCall, Declare, GetApprovalState, GetPermission, GetStatus, Register, Seat, Unregister,
};
use xivmcp_messages::actor::plugin::{EndCall, TouchCall};
use xivmcp_messages::actor::scheduler::{ControlJob, GetJob, ListJobs, StartJob};
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobControl};
use xivmcp_messages::wire::{RpcError, plugin as wire, read_params};

use crate::gate::declared_tool;
use crate::services::Services;

/// Lets `?` take a refusal, a dead mailbox and unfit params alike.
struct Failure(RpcError);

impl From<RpcError> for Failure {
    fn from(error: RpcError) -> Self {
        Self(error)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self(refusal.into())
    }
}

impl From<actix::MailboxError> for Failure {
    fn from(error: actix::MailboxError) -> Self {
        Refusal::from(error).into()
    }
}

pub(super) async fn dispatch(
    services: &Services,
    seat: &Seat,
    method: &str,
    params: Value,
) -> Result<Value, RpcError> {
    call(services, seat.clone(), method, params).await.map_err(|Failure(error)| error)
}

async fn call(
    services: &Services,
    seat: Seat,
    method: &str,
    params: Value,
) -> Result<Value, Failure> {
    let (gate, scheduler) = (&services.gate, &services.scheduler);
    let actor = services.plugins.actor(&seat)?;
    let by = Controller::Plugin(seat.plugin.clone());
    let control = async |params, control| -> Result<Value, Failure> {
        let wire::JobRef { id } = read_params(method, params)?;
        Ok(json!({"job": scheduler.send(ControlJob { id, by: by.clone(), control }).await??}))
    };
    Ok(match method {
        "ListCapabilities" => {
            json!({"capabilities": Capabilities::all().iter().map(Capability::info).collect::<Vec<_>>()})
        }
        "RegisterTool" => {
            let (plugin, declared) = (seat.plugin.clone(), read_params(method, params)?);
            // Compiling a large schema takes long enough to delay others.
            let checked = tokio::task::spawn_blocking(|| declared_tool(plugin, declared)).await;
            let tool = checked.map_err(|_| {
                Refusal::new("The tool could not be checked. Simplify its schema.")
            })??;
            json!(gate.send(Register { seat, tool }).await??)
        }
        "UnregisterTool" => {
            let wire::UnregisterTool { name } = read_params(method, params)?;
            json!({"removed": gate.send(Unregister { seat, name: Some(name) }).await?? > 0})
        }
        "UnregisterAll" => json!({"removed": gate.send(Unregister { seat, name: None }).await??}),
        "GetStatus" => json!(gate.send(GetStatus { seat }).await??),
        "CheckPermission" => {
            let wire::CheckPermission { capability } = read_params(method, params)?;
            json!(gate.send(GetPermission { seat, capability: capability.parse()? }).await??)
        }
        "DeclareDependencies" => {
            let wire::DeclareDependencies { tools } = read_params(method, params)?;
            json!({"dependencies": gate.send(Declare { seat, tools }).await??})
        }
        "RequestApproval" => {
            let wire::RequestApproval { call_id: call, capability, summary } =
                read_params(method, params)?;
            actor.send(TouchCall { call: call.clone(), progress: None }).await??;
            json!(
                gate.send(AskMidCall { seat, call, capability: capability.parse()?, summary })
                    .await??
            )
        }
        "GetApproval" => {
            let wire::GetApproval { approval_id: approval } = read_params(method, params)?;
            json!({"state": gate.send(GetApprovalState { seat, approval }).await??})
        }
        "ReportProgress" => {
            let wire::ReportProgress { call_id: call, text } = read_params(method, params)?;
            actor.send(TouchCall { call, progress: Some(text) }).await??;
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
            let wire::StartJob { name, steps } = read_params(method, params)?;
            let owner = Asker::Plugin(seat.plugin);
            json!({"job": scheduler.send(StartJob { owner, name, steps }).await??})
        }
        "GetJob" => {
            let wire::JobRef { id } = read_params(method, params)?;
            json!({"job": scheduler.send(GetJob { id, by: by.clone() }).await??})
        }
        "ListJobs" => json!({"jobs": scheduler.send(ListJobs { by: by.clone() }).await?}),
        "PauseJob" => control(params, JobControl::Pause).await?,
        "ResumeJob" => control(params, JobControl::Resume).await?,
        "CancelJob" => control(params, JobControl::Cancel).await?,
        _ => return Err(RpcError::method_not_found(method).into()),
    })
}
