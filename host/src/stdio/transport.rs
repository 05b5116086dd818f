//! Messages on stdin and stdout, under the same limits as over HTTP.

use futures_util::StreamExt;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncWriteExt, Stdin};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::{limits, wire};

use crate::lines::{self, Line};
use crate::mcp::message::{CallExtras, MessageHead, invalid_request};

pub struct StdioTransport {
    input: lines::Reader<Stdin>,
    output: mpsc::Sender<ServerJsonRpcMessage>,
    input_ended: CancellationToken,
}

/// The future writes stdout. It ends once the transport is gone and all is written.
pub fn open(input_ended: CancellationToken) -> (StdioTransport, impl Future<Output = ()>) {
    let (output, mut messages) = mpsc::channel(16);
    let write = async move {
        let mut stdout = tokio::io::stdout();
        while let Some(message) = messages.recv().await {
            let Ok(mut line) = serde_json::to_vec(&message) else { continue };
            line.push(b'\n');
            // With nobody reading, the rest is dropped until the input ends too.
            let _ = stdout.write_all(&line).await.and(stdout.flush().await);
        }
    };
    let input = lines::read(tokio::io::stdin(), limits::MESSAGE_BYTES);
    (StdioTransport { input, output, input_ended }, write)
}

impl Transport<RoleServer> for StdioTransport {
    type Error = mpsc::error::SendError<ServerJsonRpcMessage>;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let output = self.output.clone();
        async move { output.send(message).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // Reading waits until an answer can be queued, so nothing piles up if the app does not read.
        while let Ok(slot) = self.output.reserve().await
            && let Some(Ok(line)) = self.input.next().await
        {
            match line {
                Line::Whole(json) if json.trim_ascii().is_empty() => {}
                Line::Whole(json) => match parse(&json) {
                    Ok(message) => return Some(message),
                    Err(error) => slot.send(*error),
                },
                Line::TooLong(start) => {
                    let id = serde_json::from_value(wire::request_id_in(&start)).ok();
                    slot.send(invalid_request(wire::too_large(), id));
                }
            }
        }
        self.input_ended.cancel();
        None
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, Box<ServerJsonRpcMessage>> {
    let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let head = MessageHead::read(json)?;
    let (stripped, raw_arguments) = head.split_raw_arguments(json).unzip();
    let parsed = serde_json::from_slice(stripped.as_deref().unwrap_or(json));
    let mut message: ClientJsonRpcMessage = parsed.map_err(|error| {
        let message =
            format!("The line is no MCP message ({error}). Send one JSON-RPC message a line.");
        if error.is_data() {
            invalid_request(message, head.id)
        } else {
            ServerJsonRpcMessage::error(ErrorData::parse_error(message, None), None)
        }
    })?;
    message.insert_extension(CallExtras { raw_arguments, session_call: None });
    Ok(message)
}
