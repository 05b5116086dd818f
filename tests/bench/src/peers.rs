//! The game link and the plugins, in one process as they are in the game.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use interprocess::local_socket::tokio::{Stream, prelude::*};
use interprocess::local_socket::{GenericFilePath, ToFsName};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

pub const READING_TOOL: &str = "plugin0_tool0";
pub const ACTING_TOOL: &str = "plugin0_tool1";
/// Its plugin answers like one outside the game, so the host syncs before and after each call.
pub const OUTSIDE_TOOL: &str = "plugin1_tool0";
const OUTSIDE_PLUGIN: usize = 1;
pub const TOOLS_EACH: usize = 25;
/// As in the Dalamud plugin.
const MAX_CALLS_RUN: usize = 1000;

#[derive(clap::Args)]
pub struct Options {
    ipc: String,
    player_key: std::path::PathBuf,
    plugins: usize,
}

pub struct Peer(pub BufReader<Stream>);

impl Peer {
    pub async fn greet(ipc: &str, hello: Value) -> Result<Self> {
        let mut peer =
            Self(BufReader::new(Stream::connect(ipc.to_fs_name::<GenericFilePath>()?).await?));
        peer.ask("Hello", hello).await?;
        Ok(peer)
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        let mut line = serde_json::to_vec(&message)?;
        line.push(b'\n');
        Ok(self.0.write_all(&line).await?)
    }

    async fn next(&mut self) -> Result<Value> {
        let mut line = String::new();
        self.0.read_line(&mut line).await?;
        serde_json::from_str(&line).context("the host closed the link")
    }

    pub async fn ask(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})).await?;
        loop {
            let message = self.next().await?;
            if message["method"].is_null() {
                ensure!(message["error"].is_null(), "{method}: {message}");
                return Ok(());
            }
        }
    }

    /// `states` is `None` for a plugin outside the game.
    async fn serve(mut self, states: Option<Arc<Mutex<States>>>) -> Result<()> {
        loop {
            let mut request = self.next().await?;
            let mut params = request["params"].take();
            let result = match (request["method"].as_str(), &states) {
                (Some("Invoke"), Some(states)) => states.lock().await.invoke(params),
                (Some("Invoke"), None) => Some(json!({"result": params["args"].take()})),
                (Some("Sync"), Some(states)) => {
                    let unwritten = std::mem::take(&mut states.lock().await.unwritten);
                    for state in unwritten {
                        self.send(json!({"jsonrpc": "2.0", "method": "State", "params": state}))
                            .await?;
                    }
                    Some(json!({}))
                }
                _ => continue,
            };
            let mut response = json!({"jsonrpc": "2.0", "id": request["id"]});
            match result {
                Some(result) => response["result"] = result,
                None => response["error"] = json!({"code": -32001, "message": "Sync first."}),
            }
            self.send(response).await?;
        }
    }
}

/// What the Dalamud plugin keeps count of, in a game that never changes.
struct States {
    sent: u64,
    calls_run: Vec<Value>,
    /// A count that the host has not reached makes it sync, and these are written then.
    unwritten: Vec<Value>,
}

impl States {
    /// `None` if the call's condition does not hold.
    fn invoke(&mut self, mut call: Value) -> Option<Value> {
        if let Some(condition) = call["ifStatesSent"].as_u64() {
            if condition != self.sent {
                return None;
            }
            self.calls_run.push(call["callId"].take());
        }
        if self.calls_run.len() >= MAX_CALLS_RUN {
            self.unwritten.push(json!({"callsRun": std::mem::take(&mut self.calls_run)}));
            self.sent += 1;
        }
        Some(json!({"result": call["args"].take(), "statesSent": self.sent}))
    }
}

pub async fn run(Options { ipc, player_key, plugins }: Options) -> Result<()> {
    let key = std::fs::read_to_string(player_key)?.trim().to_owned();
    let mut serving = tokio::task::JoinSet::new();
    let mut game =
        Peer::greet(&ipc, json!({"role": "game", "apiVersion": 2, "playerKey": key})).await?;
    let item = |id: u32| (id.to_string(), json!({"name": format!("Item {id}"), "count": 99}));
    let items = Value::Object((1..=300).map(item).collect());
    game.ask("State", json!({"loggedIn": true, "character": "1", "gil": 100_000, "items": items}))
        .await?;
    let states =
        Arc::new(Mutex::new(States { sent: 1, calls_run: Vec::new(), unwritten: Vec::new() }));
    serving.spawn(game.serve(Some(states.clone())));

    for number in 0..plugins {
        let is_in_game = number != OUTSIDE_PLUGIN;
        let hello = json!({"role": "plugin", "apiVersion": 2, "plugin": format!("Plugin{number}"), "playerKey": key, "countsStates": is_in_game});
        let mut plugin = Peer::greet(&ipc, hello).await?;
        for index in 0..TOOLS_EACH {
            plugin.ask("RegisterTool", tool(number, index)).await?;
        }
        serving.spawn(plugin.serve(is_in_game.then(|| states.clone())));
    }
    println!("registered");
    serving.join_next().await;
    Ok(())
}

/// Every second tool acts. No two have the same schema.
fn tool(plugin: usize, index: usize) -> Value {
    let (name, acts) = (format!("plugin{plugin}_tool{index}"), index % 2 == 1);
    json!({
        "name": name,
        "description": "Returns its arguments, and is described at about the length that a real tool is. Requires nothing of the character, and changes nothing in the game.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "text": {"type": "string", "description": format!("What {name} returns.")},
                "count": {"type": "integer", "minimum": 0},
            },
            "required": ["text"],
        },
        "readOnly": !acts,
        "capabilities": if acts { json!(["game_ui"]) } else { json!([]) },
    })
}
