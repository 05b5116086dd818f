//! A call by the assistant, who will not wait long.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::scheduler::AdoptCall;
use xivmcp_messages::call::{
    AssistantReply, CallReply, CallRequest, Cancellation, Outcome, Stage, ToolResult,
};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::tool::CALL_PLUGIN_TOOL;

use super::{Ports, reply};
use crate::large_work::{self, LARGE_BYTES, is_large};
use crate::port::Port;

/// Some apps wait longer for a call that reports progress.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Each takes about two microseconds.
const LOOKS_BEFORE_SLEEP: usize = 16;

/// Runs the call in a task of its own, so that it always winds down and is recorded. One that
/// outlasts the assistant's patience goes on as a job.
///
/// `prepare` runs while the audit line is written, and its outcome is returned only after that.
pub(crate) async fn run<T>(
    ports: &Arc<Ports>,
    tool: String,
    args: JsonText,
    cancelled: impl Future<Output = ()>,
    mut progress: impl FnMut(String),
    prepare: impl Fn(AssistantReply) -> T,
) -> T {
    let (request, mut reports) = CallRequest::direct(&tool, args);
    let args = request.args.clone();
    let call = request.id.clone();
    let cancel = request.cancel.clone();
    let mut abandoned = CancelOnDrop(Some(cancel.clone()));
    let (send_reply, mut replied) = oneshot::channel();
    let (tell_written, written) = oneshot::channel();
    let owner = ports.clone();
    ports.env.spawn(async move {
        let take = |reply| drop(send_reply.send(reply));
        // Boxed, since spawning copies a future several times, and this one is large.
        Box::pin(super::run_with(&owner, request, &mut None, take)).await;
        tell_written.send(()).ok();
    });

    let mut handover = pin!(tokio::time::sleep(ports.env.settings.handover_after));
    let mut heartbeat = tokio::time::interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    let mut cancelled = pin!(cancelled);
    let restarted = || prepare(Refusal::HostRestarted.into());
    loop {
        tokio::select! {
            biased;
            Some(line) = reports.lines.recv() => progress(line.to_string()),
            reply = &mut replied => {
                abandoned.0 = None;
                let Ok(reply) = reply else { return restarted() };
                let reply = large_work::run_if(has_large_result(&reply), || reply::of_call(reply)).await;
                let prepared = prepare(reply);
                drop((reports, heartbeat, abandoned));
                return until_written(written, ports).await.map_or_else(restarted, |()| prepared);
            }
            () = &mut cancelled => return prepare(Refusal::AssistantCancelled.into()),
            () = &mut handover => break,
            _ = heartbeat.tick() => progress("Still under way.".to_owned()),
            Ok(()) = reports.stage.changed() => {
                if *reports.stage.borrow_and_update() == Stage::AwaitingAnswer {
                    progress("Waiting for the player's answer in /xivmcp.".to_owned());
                }
            }
        }
    }

    let (tool, args) = large_work::run_if(args.bytes() > LARGE_BYTES, || carried(tool, args)).await;
    let (send_reply, reply) = oneshot::channel();
    ports.env.spawn(async move {
        if let (Ok(reply), Ok(())) = (replied.await, written.await) {
            send_reply.send(reply).ok();
        }
    });
    let adopt = AdoptCall { call, tool, args, cancel, reports, reply };
    match ports.scheduler.send(adopt).await {
        Ok(job) => {
            abandoned.0 = None;
            prepare(reply::handed_over(&job))
        }
        Err(_) => restarted(),
    }
}

/// `None` if the host ended first. A disk that hangs is given up after `DISK_ANSWER`.
///
/// The line usually takes less time than this thread needs to fall asleep and be woken. So while no
/// other call has work for the thread, it looks a few times before it sleeps.
async fn until_written(written: oneshot::Receiver<()>, ports: &Ports) -> Option<()> {
    for _ in 0..LOOKS_BEFORE_SLEEP {
        if !written.is_empty() || ports.calls.len() > 1 {
            break;
        }
        tokio::task::yield_now().await;
    }
    written.await.ok()
}

fn has_large_result(reply: &CallReply) -> bool {
    match &reply.outcome {
        Outcome::Done(ToolResult::Own(value)) => is_large(value),
        Outcome::Done(ToolResult::Plugin(text)) => text.bytes() > LARGE_BYTES,
        _ => false,
    }
}

/// The call that `call_plugin_tool` carries, and any other as it is.
fn carried(tool: String, args: JsonText) -> (String, JsonText) {
    let carrier = if tool == CALL_PLUGIN_TOOL { args.parse() } else { Value::Null };
    match carrier["tool"].as_str() {
        Some(inner) => (inner.to_owned(), JsonText::of(&carrier["args"])),
        None => (tool, args),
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
