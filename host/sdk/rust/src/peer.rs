//! JSON-RPC over one connection: sending, and matching answers to requests.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::limits::MESSAGE_BYTES;
use crate::{Error, lock};

const OUTBOX_LINES: usize = 256;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

type Outcome = Result<Value, Error>;

/// Any message from the host.
#[derive(Deserialize)]
pub struct Message {
    #[serde(default)]
    pub id: Value,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
    #[serde(default)]
    result: Value,
    error: Option<RpcError>,
}

#[derive(Deserialize)]
struct RpcError {
    message: String,
}

#[derive(Debug, Clone)]
pub struct Peer {
    outbox: mpsc::Sender<String>,
    last_id: Arc<AtomicU64>,
    unanswered: Arc<Mutex<HashMap<u64, oneshot::Sender<Outcome>>>>,
}

impl Peer {
    /// The peer, and the lines to write. Dropping those ends every request.
    pub fn new() -> (Self, mpsc::Receiver<String>) {
        let (outbox, lines) = mpsc::channel(OUTBOX_LINES);
        (Self { outbox, last_id: Arc::default(), unanswered: Arc::default() }, lines)
    }

    pub fn is_open(&self) -> bool {
        !self.outbox.is_closed()
    }

    pub async fn request<R: DeserializeOwned>(
        &self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<R, Error> {
        let answer = tokio::time::timeout(REQUEST_TIMEOUT, self.request_patiently(method, params));
        answer.await.map_err(|_| {
            Error::Protocol(format!("xivmcp did not answer {method}. Try again later."))
        })?
    }

    /// For a wait of hours, which a host that stalls for a while must not end.
    pub async fn request_patiently<R: DeserializeOwned>(
        &self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<R, Error> {
        let (id, line) = self.encode(method, params)?;
        let (answer, answered) = oneshot::channel();
        {
            let mut unanswered = lock(&self.unanswered);
            unanswered.retain(|_, waiter| !waiter.is_closed());
            unanswered.insert(id, answer);
        }
        self.outbox.send(line).await.map_err(|_| Error::Disconnected)?;
        let result = tokio::select! {
            biased;
            outcome = answered => outcome.unwrap_or(Err(Error::Disconnected))?,
            () = self.outbox.closed() => return Err(Error::Disconnected),
        };
        serde_json::from_value(result).map_err(|error| {
            Error::Protocol(format!(
                "The answer to {method} is unclear ({error}). Update the plugin."
            ))
        })
    }

    /// Sends a request whose answer does not matter, unless the outbox is full.
    pub fn try_send(&self, method: &str, params: &impl Serialize) {
        if let Ok((_, line)) = self.encode(method, params) {
            let _ = self.outbox.try_send(line);
        }
    }

    /// Answers a request of the host. `field` is `result` or `error`.
    pub async fn respond(&self, id: Value, field: &str, body: Value) {
        // If the connection has ended, the host has already failed whatever it asked.
        let _ =
            self.outbox.send(json!({ "jsonrpc": "2.0", "id": id, field: body }).to_string()).await;
    }

    /// Takes the host's answer to one of our requests.
    pub fn receive_response(&self, answer: Message) {
        let outcome = match answer.error {
            Some(RpcError { message }) => Err(Error::Refused(message)),
            None => Ok(answer.result),
        };
        match (answer.id.as_u64().and_then(|id| lock(&self.unanswered).remove(&id)), outcome) {
            (Some(waiter), outcome) => drop(waiter.send(outcome)),
            (None, Err(error)) => tracing::debug!(%error, "xivmcp refused a message"),
            (None, Ok(_)) => {}
        }
    }

    fn encode(&self, method: &str, params: &impl Serialize) -> Result<(u64, String), Error> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let line = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let line = line.to_string();
        if line.len() > MESSAGE_BYTES {
            let mib = MESSAGE_BYTES / (1024 * 1024);
            return Err(Error::Protocol(format!("This {method} is over {mib} MiB. Send less.")));
        }
        Ok((id, line))
    }
}
