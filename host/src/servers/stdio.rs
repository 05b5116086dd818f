//! The transport to a server's process. Its lines are checked first, since rmcp would skip a bad
//! one in silence, and leave the call that it answers waiting.

use std::io;

use rmcp::RoleClient;
use rmcp::model::ServerJsonRpcMessage;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{ChildStdin, ChildStdout};
use xivmcp_messages::limits::MESSAGE_BYTES;
use xivmcp_messages::text;
use xivmcp_messages::wire::{RpcError, replace_lone_surrogates, response_id_in};

use super::Card;
use super::throttle::Throttle;

const NOISE_NOTE: &str = "noise";
const LINES_A_SECOND: u32 = 2000;
const PIPE_BYTES: usize = 16 * 1024;

pub fn transport(
    stdout: ChildStdout,
    stdin: ChildStdin,
    card: Card,
) -> impl Transport<RoleClient> + 'static {
    let (messages, filtered) = tokio::io::duplex(PIPE_BYTES);
    card.problems(NOISE_NOTE, []);
    tokio::spawn(filter(stdout, messages, card));
    AsyncRwTransport::new(filtered, stdin).with_max_line_length(MESSAGE_BYTES)
}

/// Ends when the process or rmcp is done with it.
async fn filter(stdout: ChildStdout, mut messages: DuplexStream, card: Card) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    let mut throttle = Throttle::new(card.clone(), LINES_A_SECOND);
    let (mut in_long_line, mut is_reported) = (false, false);
    loop {
        let mut line = Vec::new();
        if (&mut stdout).take(MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let goes_on = !line.ends_with(b"\n");
        if std::mem::replace(&mut in_long_line, goes_on) || goes_on {
            // rmcp refuses it, and finds the call that it answers also by an id at its end.
            messages.write_all(&line).await?;
        } else if let Some(message) = for_rmcp(&line) {
            messages.write_all(&message).await?;
        } else if !line.trim_ascii().is_empty() && !std::mem::replace(&mut is_reported, true) {
            let line = text::quoted(&card.redactor.redact(&String::from_utf8_lossy(&line)));
            let noise = format!(
                "It writes lines to stdout that are no MCP messages, such as {line}. They are ignored. Logs belong on stderr."
            );
            card.problems(NOISE_NOTE, [noise]);
        }
        throttle.charge(line.len());
        throttle.ready().await;
    }
}

/// The line with U+FFFD for what is no Unicode, or an error in place of an unreadable answer.
/// `None` for noise.
fn for_rmcp(line: &[u8]) -> Option<Vec<u8>> {
    memchr::memmem::find(line, b"\"jsonrpc\"")?;
    let text = String::from_utf8_lossy(line);
    let json = replace_lone_surrogates(text.trim_start_matches('\u{feff}').as_bytes());
    if serde_json::from_slice::<ServerJsonRpcMessage>(&json).is_ok() {
        return Some(json.into_owned());
    }
    let id = Some(response_id_in(&json)).filter(|id| !id.is_null())?;
    let why = "The server's answer is no valid JSON-RPC, so whether this took effect is unknown.";
    let error = RpcError::new(RpcError::PARSE_ERROR, why);
    Some(format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "error": error})).into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passed(line: &[u8]) -> String {
        String::from_utf8(for_rmcp(line).unwrap_or_default()).unwrap()
    }

    #[test]
    fn an_answer_is_passed_on_or_fails_its_call_and_noise_is_neither() {
        assert_eq!(
            passed(
                b"\xef\xbb\xbf{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{\"a\":\"\\ud83d \xff\"}}\n"
            ),
            "{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{\"a\":\"\\ufffd \u{fffd}\"}}\n"
        );
        let deep = "[".repeat(200) + &"]".repeat(200);
        for unreadable in [
            r#"{"jsonrpc":"2.0","id":7,"result":{"price":NaN}}"#.to_owned(),
            r#"{"jsonrpc":"2.0","id":7,"error":"no"}"#.to_owned(),
            format!(r#"{{"result":{deep},"jsonrpc":"2.0","id":7}}"#),
        ] {
            assert!(passed(unreadable.as_bytes()).contains(r#""id":7,"error":{"#), "{unreadable}");
        }
        for noise in ["Ready", r#"{"id":7,"error":"a log"}"#, r#"got {"jsonrpc":"2.0","id":7}"#] {
            assert_eq!(passed(noise.as_bytes()), "");
        }
    }
}
