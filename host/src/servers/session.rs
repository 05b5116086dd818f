//! A server that is up, joined to the host as a plugin.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::pending;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use rmcp::model::SubscriptionFilter;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use xivmcp_actors::{Connection, Core, Outgoing};
use xivmcp_messages::ids::CallId;
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::{API_VERSION, Frame, RpcError};

use super::call::{Invoke, RunningCall};
use super::client::{Client, Failure};
use super::listing::{self, Fingerprint, Listing, TOOLS_NOTE};
use super::{Card, ServerPlugin};
use crate::config::{Endpoint, Server};
use crate::programs::WAITING_NOTE;

/// The least time between two listings, however often the server says that its tools have changed.
const LISTING_PAUSE: Duration = Duration::from_millis(500);
const LISTING_DEADLINE: Duration = Duration::from_secs(30);
/// Nothing tells of an HTTP server's end, so its tools are listed this often.
const HTTP_CHECK: Duration = Duration::from_secs(10);
/// Time for the answers that came just before a server's end to reach their calls.
const DRAIN_DEADLINE: Duration = Duration::from_secs(1);

pub struct Session<'a> {
    config: &'a Server,
    pub card: Card,
    pub client: Client,
    connection: Mutex<Connection>,
    /// The server's name for each tool that is registered.
    original_names: RefCell<BTreeMap<String, String>>,
    pub calls: watch::Sender<BTreeMap<CallId, RunningCall>>,
}

/// Offers the server's tools until it fails, or `exited` resolves.
pub async fn run(
    server: &ServerPlugin,
    core: &Core,
    client: Client,
    listing: Listing,
    exited: impl Future<Output = ()>,
) -> Failure {
    let (connection, frames) = core.connection(None);
    let session = Session {
        config: &server.config,
        card: server.card(core),
        client,
        connection: Mutex::new(connection),
        original_names: RefCell::default(),
        calls: watch::Sender::default(),
    };
    let info = session.client.peer.peer_info();
    let hello = json!({
        "role": "plugin",
        "apiVersion": API_VERSION,
        "plugin": server.config.plugin,
        "version": info.as_ref().and_then(|info| Some(&info.server_info.as_ref()?.version)),
        "secret": server.secret.expose(),
    });
    if let Err(refusal) = session.tell_host("Hello", hello).await {
        return Failure::Dismissed(refusal.message);
    }
    session.card.problems(WAITING_NOTE, []);

    let is_http = matches!(server.config.endpoint, Endpoint::Http { .. });
    let failed = async {
        let failure = tokio::select! {
            failure = session.follow_tools(listing) => failure,
            failure = session.subscribe() => failure,
            () = session.client.signals.closed.cancelled() => Failure::Closed,
            // That is how a server of the TypeScript SDK says that it no longer knows the session.
            () = session.client.signals.unmatched_error.cancelled(), if is_http => {
                Failure::Transport("it refused a request of this session".into())
            }
            () = exited => Failure::Closed,
        };
        let mut calls = session.calls.subscribe();
        timeout(DRAIN_DEADLINE, async { calls.wait_for(BTreeMap::is_empty).await.is_ok() })
            .await
            .ok();
        failure
    };
    let link = session.connection.lock().await.link().clone();
    let dismissed = || Failure::Dismissed("xivmcp closed its connection.".into());
    tokio::select! {
        failure = failed => failure,
        () = session.serve_calls(frames) => dismissed(),
        () = link.closed() => dismissed(),
    }
}

impl Session<'_> {
    /// Calls one of the methods that any plugin has.
    pub async fn tell_host(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        self.connection.lock().await.dispatch(method, params).await
    }

    pub fn original_name(&self, tool: &str) -> Option<String> {
        self.original_names.borrow().get(tool).cloned()
    }

    async fn serve_calls(&self, mut frames: mpsc::Receiver<Outgoing>) {
        let frames = stream::poll_fn(|context| frames.poll_recv(context));
        let invokes = frames.filter_map(|frame| std::future::ready(self.take_frame(frame)));
        let run = |(id, invoke, cancel)| async move {
            let pending = Frame::Response { id, outcome: Ok(json!({"pending": true})) };
            self.connection.lock().await.receive(pending).await;
            self.call(invoke, cancel).await;
        };
        invokes.for_each_concurrent(None, run).await;
    }

    /// Lists an invoked call before the next frame is read, so that its `Cancel` finds it.
    fn take_frame(&self, frame: Outgoing) -> Option<(Value, Invoke, CancellationToken)> {
        match frame.into_frame() {
            Frame::Request { id, method, params } if method == "Invoke" => {
                let invoke = Invoke::deserialize(params).ok()?;
                let cancel = CancellationToken::new();
                let call = RunningCall {
                    tool: invoke.tool.clone(),
                    cancel: cancel.clone(),
                    is_silent: false,
                };
                self.calls.send_modify(|calls| drop(calls.insert(invoke.call_id.clone(), call)));
                return Some((id, invoke, cancel));
            }
            Frame::Notification { method, params } if method == "Cancel" => {
                self.calls.borrow().get(&CallId::from(params["callId"].as_str()?))?.cancel.cancel();
            }
            _ => {}
        }
        None
    }

    /// Keeps the registered tools in step with the server's list, until that cannot be had.
    async fn follow_tools(&self, first: Listing) -> Failure {
        let mut registered = self.register(first, None).await;
        loop {
            sleep(LISTING_PAUSE).await;
            let asked = self.client.signals.list_again.notified();
            match self.config.endpoint {
                Endpoint::Stdio { .. } => asked.await,
                Endpoint::Http { .. } => drop(timeout(HTTP_CHECK, asked).await),
            }
            match timeout(LISTING_DEADLINE, listing::read(&self.client.peer)).await {
                Ok(Ok(listing)) => registered = self.register(listing, Some(registered)).await,
                Ok(Err(failure)) => return failure,
                // A server may do one thing at a time.
                Err(_) if !self.calls.borrow().is_empty() => {
                    self.client.signals.list_again.notify_one()
                }
                Err(_) => return Failure::Silent(LISTING_DEADLINE),
            }
        }
    }

    /// Registers what the listing offers, unless its fingerprint is `registered`. Gives that.
    async fn register(&self, listing: Listing, registered: Option<Fingerprint>) -> Fingerprint {
        let fingerprint = listing.fingerprint();
        if registered == Some(fingerprint) {
            return fingerprint;
        }
        let (offers, mut problems) = listing.offers(self.config);
        let mut gone: Vec<_> = self.original_names.borrow().keys().cloned().collect();
        gone.retain(|name| offers.iter().all(|offer| offer.name != *name));
        for name in gone {
            self.unregister(&name).await;
        }
        for offer in offers {
            match self.tell_host("RegisterTool", offer.registration).await {
                Ok(_) => drop(self.original_names.borrow_mut().insert(offer.name, offer.original)),
                Err(why) => {
                    problems.push(format!(
                        "Its tool {} is not offered: {why}",
                        quoted(&offer.original)
                    ));
                    self.unregister(&offer.name).await;
                }
            }
        }
        self.card.problems(TOOLS_NOTE, problems);
        fingerprint
    }

    async fn unregister(&self, name: &str) {
        if self.original_names.borrow_mut().remove(name).is_some() {
            self.tell_host("UnregisterTool", json!({"name": name})).await.ok();
        }
    }

    /// From 2026-07-28 a server tells of changed tools only on a subscription. This never ends.
    async fn subscribe(&self) -> Failure {
        let is_offered = self.client.peer.peer_info().is_some_and(|info| {
            let tells = info.capabilities.tools.as_ref().and_then(|tools| tools.list_changed);
            !info.protocol_version.has_initialize() && tells == Some(true)
        });
        let filter = || SubscriptionFilter::builder().tools_list_changed().build();
        while is_offered && let Ok(mut subscription) = self.client.peer.listen(filter()).await {
            // The transport passes each change on. This is for those before the subscription.
            self.client.signals.list_again.notify_one();
            while let Ok(Some(_)) = subscription.next().await {}
            sleep(LISTING_PAUSE).await;
        }
        pending().await
    }
}
