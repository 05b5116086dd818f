//! A program's output, as lines of the trace. It is bounded in length and rate.

use std::time::Duration;

use futures_util::StreamExt;
use tokio::io::AsyncRead;
use tokio::time::Instant;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::text;

use crate::data_dir::Secret;
use crate::lines::{self, Line};

const READ_BYTES: usize = 8 * 1024;
/// Well under `READ_BYTES`, so that a secret which that limit split in two is never shown.
const LINE_CHARS: usize = 1000;
const LINES_A_SECOND: u32 = 100;

pub fn trace(
    output: Option<impl AsyncRead + Unpin + 'static>,
    stream: &'static str,
    plugin: &PluginId,
    secret: &Secret,
) {
    let Some(output) = output else { return };
    let plugin = plugin.clone();
    let secret = secret.clone();
    tokio::task::spawn_local(async move {
        let mut lines = lines::read(output, READ_BYTES);
        let mut second = Instant::now();
        let mut count = 0;
        while let Some(Ok(Line::Whole(bytes) | Line::TooLong(bytes))) = lines.next().await {
            if second.elapsed() >= Duration::from_secs(1) {
                second = Instant::now();
                count = 0;
            }
            count += 1;
            if count <= LINES_A_SECOND {
                let line = String::from_utf8_lossy(&bytes).replace(secret.expose(), "[secret]");
                tracing::info!(target: "program", %plugin, stream, "{}", text::line(&line, LINE_CHARS));
            } else if count == LINES_A_SECOND + 1 {
                tracing::info!(target: "program", %plugin, stream, "[over {LINES_A_SECOND} lines a second: some are left out]");
            } else if count % LINES_A_SECOND == 0 {
                // A program that prints without end is slowed down, not the host.
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        }
    });
}
