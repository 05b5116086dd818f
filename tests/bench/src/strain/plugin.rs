//! The plugin that takes and gives large values. It parses none of them.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::zeros;
use crate::host::Host;
use crate::peers::Peer;

/// Answers with nothing.
pub const TAKES: &str = "heavy_take";
/// Answers with as many `bytes` as it is asked for.
pub const GIVES: &str = "heavy_give";
/// Runs until it is cancelled.
pub const WAITS: &str = "heavy_wait";

type Fields<'a> = HashMap<&'a str, &'a RawValue>;

/// It disconnects when dropped.
pub struct HeavyPlugin {
    /// How many calls of [`WAITS`] it runs.
    waiting: watch::Receiver<usize>,
    _serving: JoinSet<Result<()>>,
}

impl HeavyPlugin {
    /// Each of `schemas` is that of a further tool like [`TAKES`], with its index after that name.
    pub async fn connect(host: &Host, schemas: Vec<Value>) -> Result<Self> {
        let mut peer = greet(host, "Heavy").await?;
        let list = json!({"type": "array", "items": {"type": ["integer", "array"]}});
        let usual =
            json!({"type": "object", "properties": {"list": list, "bytes": {"type": "integer"}}});
        let tools = [TAKES, GIVES, WAITS].map(|name| (name.to_owned(), usual.clone()));
        let further = (0..).map(|index| format!("{TAKES}{index}")).zip(schemas);
        for (name, schema) in tools.into_iter().chain(further) {
            peer.ask("RegisterTool", tool(&name, schema)).await?;
        }
        let (count, waiting) = watch::channel(0);
        let mut serving = JoinSet::new();
        serving.spawn(serve(peer, count));
        Ok(Self { waiting, _serving: serving })
    }

    pub async fn until_waiting(&mut self, calls: usize) -> Result<()> {
        let reached = self.waiting.wait_for(|waiting| *waiting == calls);
        let reached = tokio::time::timeout(Duration::from_secs(120), reached).await;
        reached.with_context(|| format!("the plugin never had {calls} calls"))??;
        Ok(())
    }
}

pub async fn greet(host: &Host, name: &str) -> Result<Peer> {
    let key = host.secret("player.key")?;
    let hello = json!({"role": "plugin", "apiVersion": 2, "plugin": name, "playerKey": key});
    Peer::greet(&host.ipc, hello).await
}

pub fn tool(name: &str, schema: Value) -> Value {
    json!({"name": name, "description": "Strains the host.", "inputSchema": schema, "readOnly": true})
}

async fn serve(mut peer: Peer, waiting: watch::Sender<usize>) -> Result<()> {
    loop {
        let mut line = String::new();
        peer.0.read_line(&mut line).await?;
        let message: Fields = serde_json::from_str(&line).context("the host closed the link")?;
        let (Some(method), Some(params)) = (message.get("method"), message.get("params")) else {
            continue;
        };
        let params: Fields = serde_json::from_str(params.get())?;
        let text = |json: &RawValue| json.get().trim_matches('"').to_owned();
        let fields = match text(method).as_str() {
            "Cancel" => {
                waiting.send_modify(|waiting| *waiting = waiting.saturating_sub(1));
                format!(r#""method":"FailCall","params":{{"callId":{}}}"#, params["callId"])
            }
            "Invoke" => {
                let answer = match text(params["tool"]).as_str() {
                    WAITS => {
                        waiting.send_modify(|waiting| *waiting += 1);
                        r#""pending":true"#.to_owned()
                    }
                    GIVES => {
                        let args: HashMap<&str, usize> =
                            serde_json::from_str(params["args"].get())?;
                        format!(r#""result":{}"#, zeros(args["bytes"]))
                    }
                    _ => r#""result":null"#.to_owned(),
                };
                format!(r#""id":{},"result":{{{answer}}}"#, message["id"])
            }
            _ => continue,
        };
        peer.0.write_all(format!("{{\"jsonrpc\":\"2.0\",{fields}}}\n").as_bytes()).await?;
    }
}
