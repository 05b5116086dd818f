//! The practice game's end of the IPC: a game link like any other.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Context;
use futures_util::{SinkExt, StreamExt};
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ToFsName};
use serde_json::json;
use tokio::sync::broadcast::error::TryRecvError;
use tokio_util::codec::{Framed, LinesCodec};
use xivmcp_messages::limits;
use xivmcp_messages::wire::game::Print;
use xivmcp_messages::wire::{API_VERSION, Frame, read_params};

use super::Practice;
use super::reporter::ChangeReporter;

const RECONNECT_AFTER: Duration = Duration::from_millis(250);

struct IpcClient(Framed<Stream, LinesCodec>);

/// Links the game to the host, and does so again whenever the link breaks.
pub async fn maintain(practice: &Practice, ipc: &str, player_key: &str) -> Infallible {
    loop {
        let Err(error) = serve(practice, ipc, player_key).await;
        tracing::debug!("The practice game is not linked: {error:#}");
        tokio::time::sleep(RECONNECT_AFTER).await;
    }
}

async fn serve(practice: &Practice, ipc: &str, player_key: &str) -> anyhow::Result<Infallible> {
    let mut link = IpcClient::connect(ipc, player_key).await?;
    let mut reporter = ChangeReporter::default();
    let (now, mut history) = practice.subscribe();
    let mut frames = reporter.report(now);
    loop {
        // A job must not go on from a change that a kill could still undo.
        practice.stored().await;
        link.send(frames).await?;
        frames = tokio::select! {
            // Falling behind breaks the link, so that no change can pass unseen.
            snapshot = history.recv() => reporter.report(snapshot?),
            frame = link.receive() => {
                let response = handle(practice, frame?)?;
                // Every answer follows the changes before it, which is all that Sync asks for.
                let mut frames = Vec::new();
                loop {
                    match history.try_recv() {
                        Err(TryRecvError::Empty) => break,
                        snapshot => frames.extend(reporter.report(snapshot?)),
                    }
                }
                frames.extend(response);
                frames
            }
        };
    }
}

/// Gives the response, if the frame is a request.
fn handle(practice: &Practice, frame: Frame) -> anyhow::Result<Option<Frame>> {
    match frame {
        Frame::Request { id, method, params } => {
            let outcome = practice.change(|world| world.answer(&method, params));
            return Ok(Some(Frame::Response { id, outcome }));
        }
        Frame::Notification { method, params } if method == "Print" => {
            let Print { text, .. } = read_params(&method, params)?;
            practice.change(|world| world.print("xivmcp", &text));
        }
        Frame::Notification { .. } => {}
        // Hello is this link's only request.
        Frame::Response { outcome, .. } => {
            outcome?;
            practice.0.linked.set(()).ok();
        }
    }
    Ok(None)
}

impl IpcClient {
    async fn connect(ipc: &str, player_key: &str) -> anyhow::Result<Self> {
        let stream = Stream::connect(ipc.to_fs_name::<GenericFilePath>()?).await?;
        let codec = LinesCodec::new_with_max_length(limits::MESSAGE_BYTES);
        let mut link = Self(Framed::new(stream, codec));
        let params = json!({
            "role": "game", "apiVersion": API_VERSION, "playerKey": player_key, "practice": true,
        });
        link.send([Frame::Request { id: json!(1), method: "Hello".into(), params }]).await?;
        Ok(link)
    }

    async fn send(&mut self, frames: impl IntoIterator<Item = Frame>) -> anyhow::Result<()> {
        for frame in frames {
            self.0.send(serde_json::to_string(&frame)?).await?;
        }
        Ok(())
    }

    async fn receive(&mut self) -> anyhow::Result<Frame> {
        let line = self.0.next().await.context("the host closed the link")??;
        Frame::parse(line.as_bytes()).ok().context("the host sent a line that is no JSON-RPC")
    }
}
