//! One call of a server's tool: its progress, its cancelling and its end.

use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ProgressNotificationParam,
};
use rmcp::service::PeerRequestOptions;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use xivmcp_messages::ids::CallId;
use xivmcp_messages::limits::INVOKE_ANSWER;
use xivmcp_messages::text;
use xivmcp_messages::tool::Args;

use super::client::Failure;
use super::result;
use super::session::Session;

pub const SLOW_NOTE: &str = "slow";

/// A server may ask to be called again with a state of its own. This often, and this far apart.
const MAX_ROUNDS: usize = 100;
const ROUND_PAUSE: Duration = Duration::from_millis(250);
const CANCELLED: &str = "It was cancelled.";

/// The params of `Invoke`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Invoke {
    pub call_id: CallId,
    pub tool: String,
    pub args: Args,
}

pub struct RunningCall {
    pub tool: String,
    pub cancel: CancellationToken,
    /// It has not been heard of for long.
    pub is_silent: bool,
}

impl Session<'_> {
    /// Runs a call that is listed in `calls`, to its end.
    pub async fn call(&self, invoke: Invoke, cancel: CancellationToken) {
        let call = invoke.call_id.clone();
        let (method, params) = match self.outcome(invoke, &cancel).await {
            Ok(result) => ("CompleteCall", json!({"callId": call, "result": result})),
            Err(why) => {
                ("FailCall", json!({"callId": call, "message": self.card.redactor.redact(&why)}))
            }
        };
        // The host refuses this only for a call that it has ended itself.
        self.tell_host(method, params).await.ok();
        self.set_silent(&call, false);
        self.calls.send_modify(|calls| drop(calls.remove(&call)));
    }

    async fn outcome(&self, invoke: Invoke, cancel: &CancellationToken) -> Result<Value, String> {
        let original =
            self.original_name(&invoke.tool).ok_or("The server no longer has this tool.")?;
        let mut params = CallToolRequestParams::new(original).with_arguments(invoke.args);
        for _ in 0..MAX_ROUNDS {
            let answer = self.round(&invoke.call_id, params.clone(), cancel).await?;
            if answer["resultType"] != "input_required" {
                return result::read(&answer);
            }
            if answer["inputRequests"].as_object().is_some_and(|asked| !asked.is_empty()) {
                return Err(
                    "The server asked for sampling, elicitation or roots, which xivmcp declines."
                        .into(),
                );
            }
            params.request_state = answer["requestState"].as_str().map(str::to_owned);
            cancel.run_until_cancelled(tokio::time::sleep(ROUND_PAUSE)).await.ok_or(CANCELLED)?;
        }
        Err(format!("The server put its answer off {MAX_ROUNDS} times. Try again later."))
    }

    /// One request and its answer.
    async fn round(
        &self,
        call: &CallId,
        params: CallToolRequestParams,
        cancel: &CancellationToken,
    ) -> Result<Value, String> {
        let mut progress = self.client.signals.progress.subscribe();
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let sent =
            self.client.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
        let mut request = sent.await.map_err(|error| self.failed(error))?;
        let mut silent_at = Some(Instant::now() + INVOKE_ANSWER);
        loop {
            tokio::select! {
                biased;
                () = cancel.cancelled() => break,
                heard = progress.recv() => {
                    let Some(heard) = heard.ok().filter(|it| it.progress_token == request.progress_token) else { continue };
                    silent_at = Some(Instant::now() + INVOKE_ANSWER);
                    self.set_silent(call, false);
                    let line = self.card.redactor.redact(&progress_line(&heard));
                    self.tell_host("ReportProgress", json!({"callId": call, "text": line})).await.ok();
                }
                answer = &mut request.rx => {
                    let answer = answer.unwrap_or(Err(ServiceError::TransportClosed));
                    return answer.map(|result| json!(result)).map_err(|error| self.failed(error));
                }
                () = sleep_until(silent_at.unwrap_or_else(Instant::now)), if silent_at.is_some() => {
                    silent_at = None;
                    self.set_silent(call, true);
                }
            }
        }
        if let Ok(Ok(result)) = request.rx.try_recv() {
            return Ok(json!(result));
        }
        // MCP has no answer to this, so the call is over once the server has been told.
        request.cancel(Some(CANCELLED.into())).await.ok();
        Err(CANCELLED.into())
    }

    fn failed(&self, error: ServiceError) -> String {
        self.client.signals.list_again.notify_one();
        let failure = Failure::from(error);
        let (how, detail) = failure.words();
        let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
        match &failure {
            Failure::Error(message) => message.clone(),
            Failure::Unreachable | Failure::Unauthorized => {
                format!("The server {how}. See its card.")
            }
            Failure::TooLarge => format!("It ran, but the server {how}. Ask it for less."),
            _ => format!("The server {how}{detail}, so whether the call took effect is unknown."),
        }
    }

    fn set_silent(&self, call: &CallId, is_silent: bool) {
        let changed = self.calls.send_if_modified(|calls| {
            let running = calls.get_mut(call);
            running.is_some_and(|it| std::mem::replace(&mut it.is_silent, is_silent) != is_silent)
        });
        if changed {
            let calls = self.calls.borrow();
            let time = text::duration(INVOKE_ANSWER);
            let notes = calls.values().filter(|call| call.is_silent).map(|call| {
                format!("A call of {} is slow: no answer and no progress for {time}. It goes on until it ends or is cancelled.", call.tool)
            });
            self.card.problems(SLOW_NOTE, notes);
        }
    }
}

fn progress_line(heard: &ProgressNotificationParam) -> String {
    match (&heard.message, heard.total) {
        (Some(message), _) if !message.trim().is_empty() => message.clone(),
        (_, Some(total)) => format!("{} of {total}", heard.progress),
        (_, None) => heard.progress.to_string(),
    }
}
