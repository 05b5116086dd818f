//! A call by the assistant, who will not wait long.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::scheduler::AdoptCall;
use xivmcp_messages::call::{AssistantReply, CallRequest, Cancellation, Stage};
use xivmcp_messages::tool::CALL_PLUGIN_TOOL;

use super::{Ports, reply};
use crate::port::Port;

/// Some apps wait longer for a call that reports progress.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// Runs the call in a task of its own, so that it always winds down and is recorded. One that
/// outlasts the assistant's patience goes on as a job.
pub(crate) async fn run(
    ports: &Arc<Ports>,
    tool: String,
    args: Value,
    cancelled: impl Future<Output = ()>,
    mut progress: impl FnMut(String),
) -> AssistantReply {
    let (request, mut reports) = CallRequest::direct(&tool, args);
    let args = request.args.clone();
    let call = request.id.clone();
    let cancel = request.cancel.clone();
    let mut abandoned = CancelOnDrop(Some(cancel.clone()));
    let (send_reply, mut replied) = oneshot::channel();
    let owner = ports.clone();
    ports.env.spawn(async move {
        // Boxed, since spawning copies a future several times, and this one is large.
        let reply = Box::pin(super::run(&owner, request, &mut None)).await;
        send_reply.send(reply).ok();
    });

    let mut handover = pin!(tokio::time::sleep(ports.env.settings.handover_after));
    let mut heartbeat = tokio::time::interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    let mut cancelled = pin!(cancelled);
    loop {
        tokio::select! {
            biased;
            Some(line) = reports.lines.recv() => progress(line.to_string()),
            reply = &mut replied => {
                abandoned.0 = None;
                return reply.map_or_else(|_| Refusal::HostRestarted.into(), reply::of_call);
            }
            () = &mut cancelled => return Refusal::AssistantCancelled.into(),
            () = &mut handover => break,
            _ = heartbeat.tick() => progress("Still under way.".to_owned()),
            Ok(()) = reports.stage.changed() => {
                if *reports.stage.borrow_and_update() == Stage::AwaitingAnswer {
                    progress("Waiting for the player's answer in /xivmcp.".to_owned());
                }
            }
        }
    }

    let (tool, args) = match args.get("tool").and_then(Value::as_str) {
        Some(inner) if tool == CALL_PLUGIN_TOOL => {
            (inner.to_owned(), args.get("args").cloned().unwrap_or_default())
        }
        _ => (tool, Arc::unwrap_or_clone(args)),
    };
    let adopt = AdoptCall { call, tool, args, cancel, reports, reply: replied };
    match ports.scheduler.send(adopt).await {
        Ok(job) => {
            abandoned.0 = None;
            reply::handed_over(&job)
        }
        Err(_) => Refusal::HostRestarted.into(),
    }
}

/// A call that nobody waits for, and that is no job, is cancelled.
struct CancelOnDrop(Option<Cancellation>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let Some(cancel) = &self.0 {
            cancel.cancel(Refusal::AssistantCancelled);
        }
    }
}
