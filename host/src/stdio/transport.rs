//! Messages on stdin and stdout, under the same limits as over HTTP.

use futures_util::StreamExt;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncWriteExt, Stdin};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::{limits, wire};

use super::requests::Requests;
use crate::lines::{self, Line};

pub struct StdioTransport {
    input: lines::Reader<Stdin>,
    output: mpsc::Sender<String>,
    requests: Requests,
    input_ended: CancellationToken,
}

/// The future writes stdout. It ends once the transport is gone and all is written.
pub fn open(input_ended: CancellationToken) -> (StdioTransport, impl Future<Output = ()>) {
    let (output, mut unwritten) = mpsc::channel::<String>(16);
    let write = async move {
        let mut stdout = tokio::io::stdout();
        while let Some(lines) = unwritten.recv().await {
            // With nobody reading, the rest is dropped until the input ends too.
            let _ = stdout.write_all(lines.as_bytes()).await.and(stdout.flush().await);
        }
    };
    let input = lines::read(tokio::io::stdin(), limits::MESSAGE_BYTES);
    (StdioTransport { input, output, requests: Requests::default(), input_ended }, write)
}

impl Transport<RoleServer> for StdioTransport {
    type Error = mpsc::error::SendError<String>;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.requests.send(message);
        let (output, lines) = (self.output.clone(), std::mem::take(&mut self.requests.output));
        async move { output.send(lines).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // Reading waits until an answer can be queued, so nothing piles up if the app does not read.
        while self.requests.received.is_empty()
            && let Ok(slot) = self.output.reserve().await
            && let Some(Ok(line)) = self.input.next().await
        {
            match line {
                Line::Whole(json) => self.requests.receive(&json),
                Line::TooLong(start) => {
                    let id = serde_json::from_value(wire::request_id_in(&start)).ok();
                    self.requests.refuse(wire::too_large(), id);
                }
            }
            if !self.requests.output.is_empty() {
                slot.send(std::mem::take(&mut self.requests.output));
            }
        }
        let message = self.requests.received.pop_front();
        if message.is_none() {
            self.input_ended.cancel();
        }
        message
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
