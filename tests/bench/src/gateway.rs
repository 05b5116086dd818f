//! mcp-proxy, a gateway that checks nothing, in front of the floor.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::process::Command;

use crate::load::{Era, Target};
use crate::process::Process;

pub struct Gateway {
    pub process: Process,
    pub target: Target,
}

impl Gateway {
    /// It starts a floor of its own, and speaks to it on stdin and stdout.
    pub async fn over_stdio(scratch: &Path) -> Result<Self> {
        let floor = json!(std::env::current_exe()?);
        let backend = format!("transport = 'stdio'\ncommand = {floor}\nargs = ['floor-stdio']");
        Self::start(scratch, &backend).await
    }

    pub async fn over_http(scratch: &Path, floor_port: u16) -> Result<Self> {
        let backend = format!("transport = 'http'\nurl = 'http://127.0.0.1:{floor_port}/mcp'");
        Self::start(scratch, &backend).await
    }

    async fn start(scratch: &Path, backend: &str) -> Result<Self> {
        let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let config = scratch.join(format!("gateway-{port}.toml"));
        let settings = format!(
            "[proxy]\nname = 'gateway'\nseparator = '_'\n\
             [proxy.listen]\nhost = '127.0.0.1'\nport = {port}\n\
             [observability]\naudit = false\nlog_level = 'error'\n\
             [[backends]]\nname = 'floor'\n{backend}\n"
        );
        std::fs::write(&config, settings)?;
        let mut command = Command::new("mcp-proxy");
        command.arg("--config").arg(config).stdout(Stdio::null());
        let (process, started) = (Process::start(&mut command)?, Instant::now());
        let token = "unused".to_owned();
        let target = Target { port, path: "/", token, era: Era::Legacy, tool: "floor_echo" };
        while target.connect().await.is_err() {
            ensure!(started.elapsed() < Duration::from_secs(60), "mcp-proxy did not start");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(Self { process, target })
    }
}
