//! The load generator, the same for every server. It checks each reply.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use axum::body::{Body, Bytes};
use futures_util::future::try_join_all;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::http::request::Builder;
use hyper::{HeaderMap, Request};
use serde_json::{Value, json};
use tokio::net::TcpStream;

const ECHOED: &str = "a line to echo";
const CONNECTIONS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Era {
    Legacy,
    Modern,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Modern, Self::Legacy];

    pub fn version(self) -> &'static str {
        match self {
            Self::Legacy => "2025-11-25",
            Self::Modern => "2026-07-28",
        }
    }
}

/// One kept-alive connection to a loopback port.
pub struct Http {
    sender: SendRequest<Body>,
    host: String,
    bearer: String,
}

impl Http {
    pub async fn connect(port: u16, token: &str) -> Result<Self> {
        let stream = TcpStream::connect(("127.0.0.1", port)).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(hyper_util::rt::TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Self { sender, host: format!("127.0.0.1:{port}"), bearer: format!("Bearer {token}") })
    }

    pub async fn send(&mut self, request: Builder, body: String) -> Result<(HeaderMap, Bytes)> {
        let request = (request.header("host", &self.host).header("authorization", &self.bearer))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        self.sender.ready().await?;
        let (head, body) = self.sender.send_request(request.body(body.into())?).await?.into_parts();
        let body = axum::body::to_bytes(Body::new(body), usize::MAX).await?;
        ensure!(head.status.is_success(), "{}: {}", head.status, String::from_utf8_lossy(&body));
        Ok((head.headers, body))
    }
}

#[derive(Clone)]
pub struct Target {
    pub port: u16,
    pub path: &'static str,
    pub token: String,
    pub era: Era,
    pub tool: &'static str,
}

pub struct Client {
    http: Http,
    path: &'static str,
    era: Era,
    session: Option<hyper::header::HeaderValue>,
    requests: u64,
}

impl Client {
    pub async fn request(&mut self, method: &str, mut params: Value) -> Result<Bytes> {
        let mut head = Request::post(self.path).header("mcp-protocol-version", self.era.version());
        if let Some(session) = &self.session {
            head = head.header("mcp-session-id", session);
        }
        if self.era == Era::Modern {
            head = head.header("mcp-method", method);
            if let Some(name) = params["name"].as_str() {
                head = head.header("mcp-name", name);
            }
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.era.version(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        if !method.starts_with("notifications/") {
            self.requests += 1;
            message["id"] = self.requests.into();
        }
        let (mut headers, body) = self.http.send(head, message.to_string()).await?;
        self.session = self.session.take().or(headers.remove("mcp-session-id"));
        Ok(body)
    }

    /// Calls a tool whose reply must hold `expected`.
    pub async fn call(&mut self, tool: &str, args: Value, expected: &str) -> Result<()> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": args})).await?;
        let reply = String::from_utf8_lossy(&reply);
        ensure!(reply.contains(expected) && !reply.contains(r#""isError":true"#), "{reply}");
        Ok(())
    }

    /// The result of a tool that must succeed.
    pub async fn result(&mut self, tool: &str, args: Value) -> Result<Value> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": args})).await?;
        let mut reply: Value = serde_json::from_slice(&reply)?;
        ensure!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        Ok(reply["result"].take())
    }

    async fn echo(&mut self, tool: &str) -> Result<()> {
        self.call(tool, json!({"text": ECHOED}), ECHOED).await
    }
}

impl Target {
    pub async fn connect(&self) -> Result<Client> {
        let http = Http::connect(self.port, &self.token).await?;
        let mut client =
            Client { http, path: self.path, era: self.era, session: None, requests: 0 };
        if self.era == Era::Legacy {
            let app = json!({"name": "bench", "version": "1"});
            let hello = json!({"protocolVersion": self.era.version(), "capabilities": {}, "clientInfo": app});
            client.request("initialize", hello).await?;
            client.request("notifications/initialized", json!({})).await?;
        }
        Ok(client)
    }

    /// The median of one call after another on one connection, in milliseconds.
    pub async fn latency(&self, span: Duration) -> Result<f64> {
        let (mut client, mut times) = (self.connect().await?, Vec::new());
        let end = Instant::now() + span;
        while Instant::now() < end {
            let start = Instant::now();
            client.echo(self.tool).await?;
            times.push(millis_since(start));
        }
        Ok(median(times))
    }

    /// Calls a second on 16 connections, for as long as `goes_on` says of the count and the time.
    pub async fn throughput(&self, goes_on: impl Fn(u64, Duration) -> bool) -> Result<f64> {
        let clients = try_join_all((0..CONNECTIONS).map(|_| self.connect())).await?;
        let (start, calls) = (Instant::now(), std::cell::Cell::new(0));
        let work = async |mut client: Client| {
            while goes_on(calls.get(), start.elapsed()) {
                client.echo(self.tool).await?;
                calls.set(calls.get() + 1);
            }
            anyhow::Ok(())
        };
        try_join_all(clients.into_iter().map(work)).await?;
        Ok(calls.get() as f64 / start.elapsed().as_secs_f64())
    }
}

pub fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
