//! One connection to the host, from its first line to its last.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{FutureExt, SinkExt, StreamExt};
use interprocess::local_socket::tokio::Stream;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec};
use tokio_util::sync::CancellationToken;

use crate::limits::{JSON_NESTING, RESULT_BYTES};
use crate::peer::{Message, Peer};
use crate::{Call, Host, lock};

/// A handler that takes longer goes on as a pending call, well before the host stops waiting.
const QUICK_CALL_TIMEOUT: Duration = Duration::from_secs(1);
/// The host's limit, less the two levels that the message itself takes.
const RESULT_NESTING: usize = JSON_NESTING - 2;
const ERROR_CHARS: usize = 4000;
/// A job that comes with its results can be far longer than any line that the host takes.
const INCOMING_LINE_BYTES: usize = 64 * 1024 * 1024;

#[derive(Clone)]
pub struct Session {
    host: Host,
    peer: Peer,
    calls: Arc<Mutex<HashMap<String, CancellationToken>>>,
    ended: CancellationToken,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invoke {
    call_id: String,
    tool: String,
    args: Value,
}

impl Session {
    pub fn new(host: Host, peer: Peer) -> Self {
        Self { host, peer, calls: Arc::default(), ended: CancellationToken::new() }
    }

    /// Serves the connection until it ends. Then, or when this is dropped, its calls are cancelled.
    pub async fn run(self, stream: Stream, mut lines: mpsc::Receiver<String>) {
        let _cancel_calls = self.ended.drop_guard_ref();
        let codec = LinesCodec::new_with_max_length(INCOMING_LINE_BYTES);
        let mut incoming = FramedRead::new(&stream, codec);
        let mut outgoing = FramedWrite::new(&stream, LinesCodec::new());
        let read = async {
            while let Some(Ok(line)) = incoming.next().await {
                match serde_json::from_str(&line) {
                    Ok(message) => self.receive(message),
                    Err(error) => tracing::warn!(%error, "xivmcp sent an unreadable line"),
                }
            }
        };
        let write = async {
            while let Some(line) = lines.recv().await
                && outgoing.send(line).await.is_ok()
            {}
        };
        tokio::select! {
            () = read => {}
            () = write => {}
        }
    }

    fn receive(&self, message: Message) {
        match message.method.as_deref() {
            None => self.peer.receive_response(message),
            Some("Invoke") => match serde_json::from_value(message.params) {
                Ok(invoke) => self.start(message.id, invoke),
                Err(error) => self.respond_error(message.id, -32602, error.to_string()),
            },
            Some("Cancel") => {
                let id = message.params["callId"].as_str().unwrap_or_default();
                lock(&self.calls).get(id).inspect(|call| call.cancel());
            }
            Some("Disposing") => lock(&self.calls).values().for_each(CancellationToken::cancel),
            Some(_) if message.id.is_null() => self.host.wake_waiters(),
            Some(method) => {
                self.respond_error(message.id, -32601, format!("There is no {method}."))
            }
        }
    }

    fn respond_error(&self, id: Value, code: i32, message: String) {
        let peer = self.peer.clone();
        let error = json!({ "code": code, "message": message });
        tokio::spawn(async move { peer.respond(id, "error", error).await });
    }

    fn start(&self, id: Value, invoke: Invoke) {
        // Before the task runs, since the very next line may be the Cancel.
        let cancel = self.ended.child_token();
        lock(&self.calls).insert(invoke.call_id.clone(), cancel.clone());
        let Self { peer, host, .. } = self.clone();
        let call = Call { id: invoke.call_id.clone(), cancel, peer, host };
        let session = self.clone();
        tokio::spawn(async move {
            session.answer(id, &invoke.call_id, handle(&invoke.tool, invoke.args, call)).await;
            lock(&session.calls).remove(&invoke.call_id);
        });
    }

    async fn answer(
        &self,
        id: Value,
        call_id: &str,
        work: impl Future<Output = Result<Value, String>>,
    ) {
        let mut work = pin!(work);
        let quick = tokio::time::timeout(QUICK_CALL_TIMEOUT, &mut work).await;
        let answer = match &quick {
            Ok(Ok(result)) => json!({ "result": result }),
            Ok(Err(message)) => json!({ "error": message }),
            Err(_) => json!({ "pending": true }),
        };
        self.peer.respond(id, "result", answer).await;
        if quick.is_ok() {
            return;
        }
        let (method, params) = match work.await {
            Ok(result) => ("CompleteCall", json!({ "callId": call_id, "result": result })),
            Err(message) => ("FailCall", json!({ "callId": call_id, "message": message })),
        };
        if let Err(error) = self.peer.request::<IgnoredAny>(method, &params).await {
            tracing::debug!(%error, call_id, "xivmcp no longer waits for this call");
        }
    }
}

/// Runs the handler. Whatever it does, the outcome is one that the host can take.
async fn handle(tool: &str, args: Value, call: Call) -> Result<Value, String> {
    let Some(found) = call.host.tool(tool) else {
        return Err(format!("The plugin no longer offers {tool}. List the tools again."));
    };
    let work = AssertUnwindSafe(async { (found.handler)(args, call).await }).catch_unwind();
    let result = work.await.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(format!("{tool} crashed ({message}). That is a bug for the plugin's author.").into())
    });
    let result =
        result.map_err(|error| error.to_string().chars().take(ERROR_CHARS).collect::<String>())?;
    if nests_deeper(&result, RESULT_NESTING) || result.to_string().len() > RESULT_BYTES {
        return Err(format!(
            "{tool} ran, but its result is over {} KiB or {RESULT_NESTING} levels deep. Ask for less.",
            RESULT_BYTES / 1024
        ));
    }
    Ok(result)
}

fn nests_deeper(value: &Value, levels: usize) -> bool {
    let inner = |value| nests_deeper(value, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(inner),
        Value::Object(fields) => levels == 0 || fields.values().any(inner),
        _ => false,
    }
}
