//! Stop everything, on a host whose jobs, plugin and connections are all at their limits.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use hyper::Request;
use interprocess::local_socket::tokio::{Stream, prelude::*};
use interprocess::local_socket::{GenericFilePath, ToFsName};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::app::{App, step};
use super::plugin::{self, WAITS};
use super::{ARGUMENT_BYTES, CALLS_PER_PLUGIN, row, start};
use crate::load::{Http, millis_since};

const TARGET_MILLIS: f64 = 1000.0;
const JOBS: usize = 100;
const LARGE_JOBS: usize = 20;
/// More than the host keeps open, its spare ones included.
const STALLED_HTTP: usize = 600;
const STALLED_IPC: usize = 384;

pub async fn measure(binary: &Path, folder: &Path) -> Result<()> {
    let (host, mut heavy) = start(binary, folder).await?;
    let mut app = App::connect(&host).await?;
    for index in 0..JOBS {
        let step = match index {
            ..LARGE_JOBS => step(WAITS, ARGUMENT_BYTES),
            LARGE_JOBS..CALLS_PER_PLUGIN => step(WAITS, 100),
            _ => r#"{"tool":"wait","args":{"seconds":3600}}"#.to_owned(),
        };
        app.start_job(&[step]).await?;
    }
    heavy.until_waiting(CALLS_PER_PLUGIN).await?;

    let (mut over_ipc, mut over_http) = (Vec::new(), Vec::new());
    for _ in 0..STALLED_IPC {
        let mut stream =
            Stream::connect(host.ipc.as_str().to_fs_name::<GenericFilePath>()?).await?;
        stream.write_all(br#"{"jsonrpc":"2.0","id":1,"met"#).await?;
        over_ipc.push(stream);
    }
    let start = Instant::now();
    plugin::greet(&host, "Late").await?;
    report("A Hello, as the game's would be, past 384 stalled IPC connections", start);

    for _ in 0..STALLED_HTTP {
        let mut stream = TcpStream::connect(("127.0.0.1", host.port)).await?;
        stream.write_all(b"POST /mcp HT").await?;
        over_http.push(stream);
    }
    let start = Instant::now();
    let mut player = Http::connect(host.port, &host.secret("player.key")?).await?;
    let stop = r#"{"action":"stop_all"}"#.to_owned();
    player.send(Request::post("/api/action"), stop).await?;
    heavy.until_waiting(0).await?;
    report("Stop everything, with 100 jobs and 600 stalled HTTP connections too", start);
    Ok(())
}

fn report(what: &str, start: Instant) {
    let millis = millis_since(start);
    row(what, "1 s", &format!("{millis:.0} ms"), millis < TARGET_MILLIS);
}
