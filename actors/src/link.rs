//! The queue of frames for one IPC peer. Whoever holds its receiver writes them to a socket.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::ids::{CallId, LinkId, ToolName};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::wire::plugin::Notice;
use xivmcp_messages::wire::{Frame, RpcError};

use crate::storage::lock;

const QUEUED_FRAMES: usize = 1024;
/// Responses can be large and a peer can ask for any number, so few of them may wait at once.
const QUEUED_RESPONSES: usize = 64;
/// How long a response waits for a peer that is behind with its reading.
const SLOW_PEER_TIMEOUT: Duration = Duration::from_secs(10);
const REMEMBERED_WARNINGS: usize = 64;

static NEXT_LINK: AtomicU64 = AtomicU64::new(1);

/// A frame on its way to a peer.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Outgoing {
    Frame(Frame),
    /// Not a [`Frame`], whose params would be the arguments in parsed form.
    Invoke {
        jsonrpc: &'static str,
        id: u64,
        method: &'static str,
        params: InvokeParams,
    },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InvokeParams {
    pub call_id: CallId,
    pub tool: ToolName,
    pub args: JsonText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_states_sent: Option<u64>,
}

impl Outgoing {
    /// What would be read from its line, for a peer inside the host.
    pub fn into_frame(self) -> Frame {
        match self {
            Self::Frame(frame) => frame,
            Self::Invoke { id, method, params, .. } => {
                Frame::Request { id: id.into(), method: method.to_owned(), params: json_of(params) }
            }
        }
    }
}

/// A peer that stops reading is dropped, so that nobody ever waits for it.
#[derive(Clone)]
pub struct Link(Arc<LinkState>);

struct LinkState {
    id: LinkId,
    frames: mpsc::WeakSender<Outgoing>,
    next_request: AtomicU64,
    closed: CancellationToken,
    warned: Mutex<HashSet<String>>,
    counts_states: AtomicBool,
}

impl Link {
    /// The receiver ends once the link is closed and its frames are read.
    pub(crate) fn open(closed: CancellationToken) -> (Self, mpsc::Receiver<Outgoing>) {
        let (frames, outgoing) = mpsc::channel(QUEUED_FRAMES);
        let link = Self(Arc::new(LinkState {
            id: LinkId(NEXT_LINK.fetch_add(1, Ordering::Relaxed)),
            frames: frames.downgrade(),
            next_request: AtomicU64::new(1),
            closed: closed.clone(),
            warned: Mutex::default(),
            counts_states: AtomicBool::new(false),
        }));
        tokio::spawn(async move {
            closed.run_until_cancelled(frames.closed()).await;
            closed.cancel();
        });
        (link, outgoing)
    }

    pub(crate) fn id(&self) -> LinkId {
        self.0.id
    }

    /// Whether the peer is the game link, speaking for a plugin whose calls it syncs by itself.
    pub(crate) fn counts_states(&self) -> bool {
        self.0.counts_states.load(Ordering::Relaxed)
    }

    pub(crate) fn set_counts_states(&self, counts_states: bool) {
        self.0.counts_states.store(counts_states, Ordering::Relaxed);
    }

    /// Waits while the peer is behind with its reading, and so holds up its further requests.
    pub async fn respond(&self, id: Value, outcome: Result<Value, RpcError>) {
        let deadline = Instant::now() + SLOW_PEER_TIMEOUT;
        // Polled, since a waiter on the channel would take the room that requests must find.
        while self.queued() >= QUEUED_RESPONSES {
            if Instant::now() >= deadline {
                return self.drop_peer();
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        self.send(Frame::Response { id, outcome });
    }

    fn queued(&self) -> usize {
        self.0.frames.upgrade().map_or(0, |frames| QUEUED_FRAMES - frames.capacity())
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(Frame::Notification { method: method.to_owned(), params: json_of(params) });
    }

    pub(crate) fn tell(&self, notice: &Notice) {
        self.notify(notice.method(), notice);
    }

    /// For a message that gets no reply. A frequent one gets each warning once.
    pub(crate) fn warn(&self, mut warnings: Vec<String>) {
        let mut warned = lock(&self.0.warned);
        if warned.len() >= REMEMBERED_WARNINGS {
            warned.clear();
        }
        warnings.retain(|warning| warned.insert(warning.clone()));
        if !warnings.is_empty() {
            self.tell(&Notice::Warnings { warnings });
        }
    }

    /// Sends a request, and gives the id that its response will carry.
    pub(crate) fn request(&self, method: &str, params: Value) -> u64 {
        let id = self.0.next_request.fetch_add(1, Ordering::Relaxed);
        self.send(Frame::Request { id: id.into(), method: method.to_owned(), params });
        id
    }

    pub(crate) fn invoke(&self, params: InvokeParams) -> u64 {
        let id = self.0.next_request.fetch_add(1, Ordering::Relaxed);
        self.queue(Outgoing::Invoke { jsonrpc: "2.0", id, method: "Invoke", params });
        id
    }

    fn send(&self, frame: Frame) {
        self.queue(Outgoing::Frame(frame));
    }

    fn queue(&self, frame: Outgoing) {
        let Some(frames) = self.0.frames.upgrade() else { return };
        if let Err(mpsc::error::TrySendError::Full(_)) = frames.try_send(frame) {
            self.drop_peer();
        }
    }

    fn drop_peer(&self) {
        if !self.is_closed() {
            tracing::warn!(link = self.0.id.0, "a peer stopped reading, and was dropped");
            self.close();
        }
    }

    pub fn close(&self) {
        self.0.closed.cancel();
    }

    pub fn is_closed(&self) -> bool {
        self.0.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.0.closed.cancelled().await;
    }
}

/// The host's own types always have a JSON form.
pub(crate) fn json_of(value: impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}
