//! The transport to a server's process. Lines that are no messages are taken out before rmcp reads.

use std::io;

use rmcp::RoleClient;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{ChildStdin, ChildStdout};
use xivmcp_messages::limits::MESSAGE_BYTES;
use xivmcp_messages::text;

use super::Card;
use super::throttle::Throttle;

const NOISE_NOTE: &str = "noise";
const LINES_A_SECOND: u32 = 2000;
/// A longer line is judged by its start, and passed on in pieces.
const PIECE_BYTES: u64 = 16 * 1024;

pub fn transport(
    stdout: ChildStdout,
    stdin: ChildStdin,
    card: Card,
) -> impl Transport<RoleClient> + 'static {
    let (messages, filtered) = tokio::io::duplex(PIECE_BYTES as usize);
    card.problems(NOISE_NOTE, []);
    tokio::spawn(filter(stdout, messages, card));
    AsyncRwTransport::new(filtered, stdin).with_max_line_length(MESSAGE_BYTES)
}

/// Ends when the process or rmcp is done with it.
async fn filter(stdout: ChildStdout, mut messages: DuplexStream, card: Card) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    let mut throttle = Throttle::new(card.clone(), LINES_A_SECOND);
    let mut piece = Vec::new();
    let (mut starts_line, mut is_noise, mut is_reported) = (true, false, false);
    while (&mut stdout).take(PIECE_BYTES).read_until(b'\n', &mut piece).await? > 0 {
        if starts_line {
            is_noise = !may_be_message(&piece);
        }
        starts_line = piece.ends_with(b"\n");
        if !is_noise {
            messages.write_all(&piece).await?;
        } else if !is_reported && !piece.trim_ascii().is_empty() {
            is_reported = true;
            let line = text::quoted(&card.redactor.redact(&String::from_utf8_lossy(&piece)));
            card.problems(
                NOISE_NOTE,
                [format!("It writes lines to stdout that are no MCP messages, such as {line}. They are ignored. Logs belong on stderr.")],
            );
        }
        throttle.charge(piece.len());
        throttle.ready().await;
        piece.clear();
    }
    Ok(())
}

fn may_be_message(start: &[u8]) -> bool {
    let json = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let is_whole = start.ends_with(b"\n");
    json.starts_with(b"{") && (!is_whole || memchr::memmem::find(json, b"\"jsonrpc\"").is_some())
}
