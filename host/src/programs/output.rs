//! A program's output, as lines of the trace. It is bounded in length and rate.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::io::AsyncRead;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::text;

use super::Redactor;
use crate::lines::{self, Line};

const READ_BYTES: usize = 8 * 1024;
/// Well under `READ_BYTES`, so that a secret which that limit split in two is never shown.
const LINE_CHARS: usize = 1000;
const LINES_A_SECOND: u32 = 100;
const LAST_LINES: usize = 20;

/// The task ends with the output, and gives its last lines.
pub fn trace(
    output: Option<impl AsyncRead + Unpin + 'static>,
    stream: &'static str,
    plugin: &PluginId,
    redactor: &Redactor,
) -> JoinHandle<Vec<String>> {
    let plugin = plugin.clone();
    let redactor = redactor.clone();
    tokio::task::spawn_local(async move {
        let Some(output) = output else { return Vec::new() };
        let mut lines = lines::read(output, READ_BYTES);
        let clean = |bytes: &[u8]| {
            text::line(&redactor.redact(&String::from_utf8_lossy(bytes)), LINE_CHARS)
        };
        let mut last = VecDeque::new();
        let mut second = Instant::now();
        let mut count = 0;
        while let Some(Ok(Line::Whole(bytes) | Line::TooLong(bytes))) = lines.next().await {
            if second.elapsed() >= Duration::from_secs(1) {
                second = Instant::now();
                count = 0;
            }
            count += 1;
            if !bytes.trim_ascii().is_empty() {
                last.truncate(LAST_LINES - 1);
                last.push_front(bytes.to_vec());
            }
            if count <= LINES_A_SECOND {
                tracing::info!(target: "program", %plugin, stream, "{}", clean(&bytes));
            } else if count == LINES_A_SECOND + 1 {
                tracing::info!(target: "program", %plugin, stream, "[over {LINES_A_SECOND} lines a second: some are left out]");
            } else if count % LINES_A_SECOND == 0 {
                // A program that prints without end is slowed down, not the host.
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        }
        last.iter().rev().map(|bytes| clean(bytes)).collect()
    })
}
