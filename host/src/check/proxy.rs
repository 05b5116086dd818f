//! Passes lines between the plugin and the host, and enters each in the transcript.

use std::cell::RefCell;
use std::io;
use std::time::Duration;

use futures_util::StreamExt;
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ToFsName};
use tokio::io::AsyncWriteExt;
use tokio::sync::watch;
use tokio::time::timeout;
use xivmcp_messages::limits::MESSAGE_BYTES;
use xivmcp_messages::wire::Frame;

use super::transcript::{OpenRequests, Transcript};
use crate::ipc::Listener;
use crate::lines::{self, Line};
use crate::practice::Practice;

/// Over the host's limit, so that a line which is cut here is still too long there.
const PLUGIN_LINE_BYTES: usize = 2 * MESSAGE_BYTES;
/// A job comes with the results of all its steps.
const HOST_LINE_BYTES: usize = 1 << 29;
const CONFIRM_DEADLINE: Duration = Duration::from_secs(1);

pub async fn serve(
    listener: Listener,
    host: String,
    transcript: watch::Sender<Transcript>,
    game: Practice,
) {
    loop {
        let plugin = listener.accept().await;
        let (host, transcript, game) = (host.clone(), transcript.clone(), game.clone());
        tokio::task::spawn_local(async move {
            transcript.send_modify(Transcript::connected);
            if let Err(error) = pass_both_ways(&plugin, &host, &transcript, &game).await {
                tracing::debug!(%error, "the plugin's connection broke");
            }
            transcript.send_modify(Transcript::disconnected);
        });
    }
}

async fn pass_both_ways(
    plugin: &Stream,
    host: &str,
    transcript: &watch::Sender<Transcript>,
    game: &Practice,
) -> io::Result<()> {
    let host = Stream::connect(host.to_fs_name::<GenericFilePath>()?).await?;
    let open = RefCell::new(OpenRequests::default());
    let to_host = pass(plugin, &host, PLUGIN_LINE_BYTES, async |frame: Frame| {
        let mut ends_call = false;
        transcript.send_modify(|it| ends_call = it.plugin_sent(frame, &mut open.borrow_mut()));
        // The host stops watching a read-only call at its end, and would miss a late change.
        if ends_call {
            timeout(CONFIRM_DEADLINE, game.confirmed()).await.ok();
        }
    });
    let to_plugin = pass(&host, plugin, HOST_LINE_BYTES, async |frame: Frame| {
        transcript.send_modify(|it| it.host_sent(frame, &mut open.borrow_mut()));
    });
    tokio::select! {
        ended = to_host => ended,
        ended = to_plugin => ended,
    }
}

/// A line that cannot be read is passed on too, and the host's answer to it is entered.
async fn pass(
    from: &Stream,
    mut to: &Stream,
    line_bytes: usize,
    enter: impl AsyncFn(Frame),
) -> io::Result<()> {
    let mut lines = lines::read(from, line_bytes);
    while let Some(line) = lines.next().await {
        let (Line::Whole(mut bytes) | Line::TooLong(mut bytes)) = line?;
        if let Ok(frame) = Frame::parse(&bytes) {
            enter(frame).await;
        }
        bytes.extend_from_slice(b"\n");
        to.write_all(&bytes).await?;
    }
    Ok(())
}
