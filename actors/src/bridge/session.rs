//! A bridge's end of its connection: it registers the tools, and answers `Invoke` and `Cancel`.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::plugin::InvokeAnswer;
use xivmcp_messages::ids::CallId;
use xivmcp_messages::overview::Note;
use xivmcp_messages::wire::Frame;

use super::call::Call;
use super::{Bridge, Ports, card};
use crate::connection::Connection;
use crate::link::Outgoing;

/// How much of a file's digest stands for its version.
const VERSION_CHARS: usize = 8;

pub(super) struct Session {
    ports: Arc<Ports>,
    bridge: Arc<Bridge>,
    connection: Connection,
    from_host: mpsc::Receiver<Outgoing>,
}

/// The params of `Invoke`, and of `Cancel`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Invocation {
    pub call_id: CallId,
    #[serde(default)]
    pub tool: String,
    #[serde(default)]
    pub args: Value,
}

impl Session {
    pub async fn open(ports: Arc<Ports>, bridge: Arc<Bridge>) -> Result<Self, Refusal> {
        let Bridge { plugin, definition, file, .. } = &*bridge;
        let digest = file.as_ref().and_then(|file| file.digest.get(..VERSION_CHARS));
        let version = digest.unwrap_or(env!("CARGO_PKG_VERSION"));
        let (connection, from_host) = Connection::in_host(
            ports.connection.clone(),
            ports.env.ended.child_token(),
            plugin.clone(),
            bridge.identity(),
            version,
        )
        .await?;
        let notes = &ports.env.notes;
        notes.set(plugin, "about", card::about(&bridge));
        notes.set(plugin, "stopping", card::stopping(&bridge));

        let with_helpers = definition.tools.iter().filter(|(_, tool)| !tool.helpers.is_empty());
        let needs: Vec<_> = with_helpers
            .map(|(name, tool)| json!({"tool": name, "helpers": tool.helpers}))
            .collect();
        let declared = connection.ask("DeclareDependencies", json!({"tools": needs})).await;
        let mut refused = Vec::from_iter(declared.err());
        for (name, tool) in definition.tools.iter() {
            refused.extend(connection.ask("RegisterTool", tool.registration(name)).await.err());
        }
        notes.set(plugin, "tools", refused.into_iter().map(|error| Note::problem(error.message)));
        Ok(Self { ports, bridge, connection, from_host })
    }

    /// Returns once the bridge is withdrawn or its link is closed, and its last call has ended.
    pub async fn serve(self, withdraw: CancellationToken) {
        let Self { ports, bridge, connection, mut from_host } = self;
        let mut calls = FuturesUnordered::new();
        let mut cancels = HashMap::new();
        let cancel_all = CancellationToken::new();
        let (mut withdrawn, mut closed) = (false, false);
        while !(withdrawn || closed) || !calls.is_empty() {
            let frame = tokio::select! {
                frame = from_host.recv(), if !closed => frame,
                Some(ended) = calls.next() => {
                    cancels.remove(&ended);
                    continue;
                }
                () = withdraw.cancelled(), if !withdrawn => {
                    withdrawn = true;
                    if !calls.is_empty() {
                        connection.ask("UnregisterAll", Value::Null).await.ok();
                    }
                    continue;
                }
            };
            match frame.map(Outgoing::into_frame) {
                Some(Frame::Request { id, params, .. }) => {
                    let Ok(invocation) = Invocation::deserialize(params) else { continue };
                    connection.answered(&id, InvokeAnswer::Pending, None).await;
                    let cancel = cancel_all.child_token();
                    cancels.insert(invocation.call_id.clone(), cancel.clone());
                    calls.push(Call::serve(&ports, &bridge, &connection, invocation, cancel));
                }
                Some(Frame::Notification { method, params }) if method == "Cancel" => {
                    let call = Invocation::deserialize(params).ok();
                    if let Some(cancel) = call.and_then(|call| cancels.get(&call.call_id)) {
                        cancel.cancel();
                    }
                }
                // A stopping host has cancelled each call before it says `Disposing`.
                Some(_) => {}
                None => {
                    closed = true;
                    cancel_all.cancel();
                }
            }
        }
    }
}
