//! xivmcp as it ships, with the game linked and every plugin enabled through the player's API.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result};
use hyper::Request;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::load::{Era, Http, Target, millis_since};
use crate::peers::READING_TOOL;
use crate::process::{Process, this_program};

#[derive(clap::Args)]
pub struct Setup {
    /// A release build of xivmcp.
    #[arg(long)]
    pub binary: PathBuf,
    /// Where the data folders go. It should be on a real disk.
    #[arg(long)]
    pub scratch: PathBuf,
    /// `cargo bench` adds this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

pub struct Host {
    pub process: Process,
    pub start_millis: f64,
    folder: PathBuf,
    pub ipc: String,
    pub port: u16,
    _peers: Option<Process>,
}

impl Host {
    pub async fn start(binary: &Path, folder: &Path) -> Result<Self> {
        let mut command = Command::new(binary);
        command
            .args(["serve", "--json", "--port", "0", "--data-dir"])
            .arg(folder)
            .stderr(Stdio::null());
        let started = Instant::now();
        let (process, line) = Process::ready(&mut command).await?;
        let start_millis = millis_since(started);
        let ready: Value = serde_json::from_str(&line).context("the host did not start")?;
        let port = ready["windowUrl"]
            .as_str()
            .and_then(|url| url.trim_end_matches('/').rsplit(':').next());
        let (port, ipc) =
            port.zip(ready["ipc"].as_str()).context("the ready line is incomplete")?;
        let (port, ipc, folder) = (port.parse()?, ipc.to_owned(), folder.to_owned());
        Ok(Self { process, start_millis, folder, ipc, port, _peers: None })
    }

    pub async fn with_plugins(self, count: usize) -> Result<Self> {
        let mut command = this_program()?;
        command
            .args(["peers", &self.ipc])
            .arg(self.folder.join("player.key"))
            .arg(count.to_string());
        let (peers, _) = Process::ready(&mut command).await?;

        let mut player = Http::connect(self.port, &self.secret("player.key")?).await?;
        let (_, state) = player.send(Request::get("/api/state"), String::new()).await?;
        let state: Value = serde_json::from_slice(&state)?;
        let undecided = state["plugins"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|card| card["state"] != "enabled");
        let enable = undecided.map(
            |card| json!({"action": "enable", "plugin": card["plugin"], "shown": card["shown"]}),
        );
        let allow = json!({"action": "set_capability", "plugin": "Plugin0", "capability": "game_ui", "mode": "allow"});
        for action in enable.chain([allow]) {
            player.send(Request::post("/api/action"), action.to_string()).await?;
        }
        Ok(Self { _peers: Some(peers), ..self })
    }

    pub fn target(&self, era: Era, tool: &'static str) -> Result<Target> {
        let token = self.secret("assistant.token")?;
        Ok(Target { port: self.port, path: "/mcp", token, era, tool })
    }

    /// Stores jobs by running them, three steps each.
    pub async fn run_jobs(&self, count: usize) -> Result<()> {
        let mut client = self.target(Era::Modern, READING_TOOL)?.connect().await?;
        let step = json!({"tool": READING_TOOL, "args": {"text": "a step"}});
        for _ in 0..count {
            let start = json!({"name": "Echo", "steps": [step, step, step]});
            let started = client.result("start_job", start).await?;
            let id = &started["structuredContent"]["job"]["id"];
            client.call("get_job", json!({"id": id, "wait_seconds": 10}), "completed").await?;
        }
        Ok(())
    }

    pub fn secret(&self, file: &str) -> Result<String> {
        Ok(std::fs::read_to_string(self.folder.join(file))?.trim().to_owned())
    }
}
