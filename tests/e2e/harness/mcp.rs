//! An AI app, in either protocol era, over plain HTTP.

use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::task::JoinHandle;

use super::{Host, within};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    /// 2025-11-25: `initialize`, then a session.
    Legacy,
    /// 2026-07-28: each request stands alone.
    Modern,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Legacy, Self::Modern];

    pub fn version(self) -> &'static str {
        match self {
            Self::Legacy => "2025-11-25",
            Self::Modern => "2026-07-28",
        }
    }

    /// A request with an id of its own.
    pub fn message(self, method: &str, mut params: Value) -> Value {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        if self == Self::Modern {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(self.version());
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
    }

    pub fn handshake(self) -> Value {
        let client = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": self.version(), "capabilities": {}, "clientInfo": client });
        match self {
            Self::Legacy => self.message("initialize", hello),
            Self::Modern => self.message("server/discover", json!({})),
        }
    }

    pub fn subscription() -> Value {
        let wanted = json!({ "notifications": { "toolsListChanged": true } });
        Self::Modern.message("subscriptions/listen", wanted)
    }
}

#[derive(Clone)]
pub struct Mcp {
    pub era: Era,
    pub url: String,
    pub token: String,
    pub session: Option<String>,
    http: reqwest::Client,
}

/// A tool's result.
#[derive(Debug)]
pub struct Reply(pub Value);

/// The messages of one response, be it JSON or a stream of events.
pub struct Messages(BoxStream<'static, Value>);

impl Host {
    /// An app of the current era, which needs no handshake.
    pub fn mcp(&self) -> Mcp {
        let (url, token, http) = (self.mcp_url.clone(), self.token(), self.http.clone());
        Mcp { era: Era::Modern, url, token, session: None, http }
    }

    /// An app that has made that era's handshake.
    pub async fn mcp_in(&self, era: Era) -> Mcp {
        let mut mcp = Mcp { era, ..self.mcp() };
        let response = mcp.post(&era.handshake()).send().await.unwrap().error_for_status().unwrap();
        mcp.session =
            response.headers().get("mcp-session-id").map(|id| id.to_str().unwrap().into());
        mcp
    }
}

impl Mcp {
    /// A request with the token and this era's headers.
    pub fn http(&self, method: Method) -> RequestBuilder {
        let request = (self.http.request(method, &self.url))
            .bearer_auth(&self.token)
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json")
            .header("mcp-protocol-version", self.era.version());
        self.session.iter().fold(request, |request, id| request.header("mcp-session-id", id))
    }

    pub fn post(&self, message: &Value) -> RequestBuilder {
        let routing =
            [("mcp-method", &message["method"]), ("mcp-name", &message["params"]["name"])];
        let routing = routing.into_iter().filter(|_| self.era == Era::Modern);
        let request = self.http(Method::POST).body(message.to_string());
        routing
            .filter_map(|(name, value)| Some((name, value.as_str()?)))
            .fold(request, |request, (name, value)| request.header(name, value))
    }

    pub async fn send(&self, message: &Value) -> Messages {
        Messages::of(within("the response", self.post(message).send()).await.unwrap())
    }

    pub async fn request(&self, method: &str, params: Value) -> Value {
        self.send(&self.era.message(method, params)).await.result().await
    }

    /// The names of the listed tools.
    pub async fn tools(&self) -> Vec<String> {
        let listing = self.request("tools/list", json!({})).await;
        let tools = listing["tools"].as_array().unwrap();
        tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    pub async fn call(&self, tool: &str, args: Value) -> Reply {
        Reply(self.request("tools/call", json!({ "name": tool, "arguments": args })).await)
    }

    /// A call that runs while the test goes on. Aborting it drops its connection.
    pub fn start_call(&self, tool: &str, args: Value) -> JoinHandle<Reply> {
        let (mcp, tool) = (self.clone(), tool.to_owned());
        tokio::spawn(async move { mcp.call(&tool, args).await })
    }

    /// Opens the stream on which this era announces changes to the tool list.
    pub async fn listen(&self) -> Messages {
        if self.era == Era::Legacy {
            return Messages::of(self.http(Method::GET).send().await.unwrap());
        }
        let mut messages = self.send(&Era::subscription()).await;
        let first = messages.next().await.unwrap();
        assert_eq!(first["method"], "notifications/subscriptions/acknowledged");
        messages
    }
}

impl Messages {
    pub fn of(response: Response) -> Self {
        if response.headers().get("content-type").is_none_or(|kind| kind != "text/event-stream") {
            return Self(stream::once(async { response.json().await.unwrap() }).boxed());
        }
        let events = SseStream::from_bytes_stream(response.bytes_stream());
        let messages =
            events.filter_map(async |event| serde_json::from_str(&event.ok()?.data?).ok());
        Self(messages.boxed())
    }

    pub async fn next(&mut self) -> Option<Value> {
        within("an MCP message", self.0.next()).await
    }

    /// Skips the notifications that are left.
    pub async fn result(mut self) -> Value {
        loop {
            let mut message = self.next().await.unwrap();
            if message["method"].is_null() {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
        }
    }
}

impl Reply {
    /// The `structuredContent` of a call that went well.
    #[track_caller]
    pub fn ok(mut self) -> Value {
        assert_ne!(self.0["isError"], true, "{}", self.0);
        self.0["structuredContent"].take()
    }

    /// The text of a call that was refused or failed.
    #[track_caller]
    pub fn error(self) -> String {
        assert_eq!(self.0["isError"], true, "{}", self.0);
        self.0["content"][0]["text"].as_str().unwrap().to_owned()
    }
}
