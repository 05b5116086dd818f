//! The running host's tools, reached over HTTP.
//!
//! Each request finds the host and reads the token anew, so a restart, another port or a new token
//! needs no recovery. It speaks 2026-07-28, in which dropping a request cancels it.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::stream::{BoxStream, StreamExt};
use reqwest::header;
use rmcp::model::{CallToolResult, ProtocolVersion, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::{Refusal, refusal};

use crate::client;
use crate::data_dir::DataDir;
use crate::mcp::handler::{self, ToolSource};

const LOOK_FOR_HOST: Duration = Duration::from_millis(500);
const LISTING_DEADLINE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Relay {
    data_dir: DataDir,
    http: reqwest::Client,
    changes: watch::Sender<()>,
    /// Until the app has read the list, no change to it is news.
    listed: Arc<AtomicBool>,
    input_ended: CancellationToken,
}

enum Failure {
    /// The request reached no host.
    Away(Refusal),
    Failed(Refusal),
}

impl Relay {
    pub fn new(data_dir: DataDir, input_ended: CancellationToken) -> anyhow::Result<Self> {
        let (changes, listed) = Default::default();
        Ok(Self { data_dir, http: client::loopback()?, changes, listed, input_ended })
    }

    /// Passes on the host's changes to the tool list. Its coming and going are changes too.
    pub async fn follow_host(&self) {
        let changed = || {
            if self.listed.load(Ordering::Relaxed) {
                self.changes.send_replace(());
            }
        };
        loop {
            let mut linked = false;
            let params = json!({ "notifications": { "toolsListChanged": true } });
            let heard = |_| {
                linked = true;
                changed();
            };
            let _ = self.request("subscriptions/listen", params, heard).await;
            tokio::time::sleep(LOOK_FOR_HOST).await;
            if linked {
                changed();
            }
        }
    }

    /// `heard` gets the params of each notification that comes before the result.
    async fn request(
        &self,
        method: &str,
        params: Value,
        mut heard: impl FnMut(Value),
    ) -> Result<Value, Failure> {
        let response = self.send(method, params).await?;
        let content_type = response.headers().get(header::CONTENT_TYPE);
        if content_type.is_none_or(|kind| kind != "text/event-stream") {
            return outcome(response.json().await.map_err(|_| broke_off())?);
        }
        let mut events = pin!(SseStream::from_bytes_stream(response.bytes_stream()));
        while let Some(Ok(event)) = events.next().await {
            match serde_json::from_str::<Value>(&event.data.unwrap_or_default()) {
                Ok(mut message) if message["method"].is_string() => heard(message["params"].take()),
                Ok(message) => return outcome(message),
                Err(_keep_alive) => {}
            }
        }
        Err(broke_off())
    }

    async fn send(&self, method: &str, mut params: Value) -> Result<reqwest::Response, Failure> {
        let away = |error: anyhow::Error| Failure::Away(refusal!("{error}"));
        let host = self.data_dir.running_host().ok_or_else(|| away(self.data_dir.no_host()))?;
        let token = self.data_dir.assistant_token().map_err(away)?;
        let version = ProtocolVersion::V_2026_07_28;
        let mut request = (self.http.post(host.addresses.mcp_url))
            .bearer_auth(token.expose())
            .header(header::ACCEPT, "application/json, text/event-stream")
            .header("MCP-Protocol-Version", version.as_str())
            .header("Mcp-Method", method);
        if let Some(name) = params["name"].as_str() {
            let encoded = BASE64_STANDARD.encode(name);
            request = request.header("Mcp-Name", format!("=?base64?{encoded}?="));
        }
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo":
                { "name": "xivmcp stdio", "version": env!("CARGO_PKG_VERSION") },
            "progressToken": 1,
        });
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        request.json(&message).send().await.map_err(|error| {
            if error.is_connect() { away(self.data_dir.no_host()) } else { broke_off() }
        })
    }
}

fn broke_off() -> Failure {
    Failure::Failed(refusal!(
        "The host stopped before it answered, so whether this took effect is unknown. Check the game before trying again."
    ))
}

fn outcome(mut message: Value) -> Result<Value, Failure> {
    if let Some(result) = message.get_mut("result") {
        return Ok(result.take());
    }
    let error = &message["error"];
    let reason = error["message"].as_str().or(error.as_str());
    Err(reason.map_or_else(broke_off, |reason| Failure::Failed(Refusal::new(reason))))
}

fn read<T: DeserializeOwned>(value: Value) -> Result<T, Refusal> {
    serde_json::from_value(value).map_err(|error| {
        refusal!("The host's answer cannot be read ({error}). Use one xivmcp version for both.")
    })
}

impl ToolSource for Relay {
    async fn list(&self) -> Result<Vec<Tool>, Refusal> {
        self.listed.store(true, Ordering::Relaxed);
        let listing = self.request("tools/list", json!({}), drop);
        match tokio::time::timeout(LISTING_DEADLINE, listing).await {
            Ok(Ok(mut listing)) => {
                read(listing.get_mut("tools").map(Value::take).unwrap_or_default())
            }
            Ok(Err(Failure::Failed(reason))) => Err(reason),
            // Some apps never list again, and these reach every other tool once the host is there.
            Ok(Err(Failure::Away(_))) | Err(_) => {
                Ok(xivmcp_actors::own_tool_listing()?.iter().map(handler::tool).collect())
            }
        }
    }

    async fn call(
        &self,
        tool: String,
        args: Value,
        cancelled: impl Future<Output = ()> + Send,
        mut progress: impl FnMut(String) + Send,
    ) -> CallToolResult {
        let params = json!({ "name": tool, "arguments": args });
        let heard =
            |params: Value| params["message"].as_str().map(str::to_owned).map_or((), &mut progress);
        let outcome = tokio::select! {
            outcome = self.request("tools/call", params, heard) => match outcome {
                Ok(result) => read(result),
                Err(Failure::Away(reason) | Failure::Failed(reason)) => Err(reason),
            },
            () = cancelled => Err(Refusal::new("The call was cancelled.")),
        };
        outcome.unwrap_or_else(|reason| handler::result(reason.into()))
    }

    fn list_changes(&self) -> BoxStream<'static, ()> {
        handler::debounce(self.changes.subscribe(), self.input_ended.clone().cancelled_owned())
    }

    fn unavailable_reason(&self) -> Option<String> {
        self.data_dir.running_host().is_none().then(|| self.data_dir.no_host().to_string())
    }
}
