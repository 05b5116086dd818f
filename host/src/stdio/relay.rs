//! The running host's tools, reached over HTTP.
//!
//! Each request finds the host, reads the token and connects anew, so a restart, another port or a
//! new token needs no recovery. It speaks 2026-07-28, in which dropping a request cancels it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Context;
use futures_util::stream::BoxStream;
use rmcp::model::{
    CallToolResult, ClientRequest, CustomRequest, ProgressNotificationParam, ProtocolVersion,
    ServerResult, SubscriptionFilter, Tool,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::{Refusal, refusal};

use crate::client;
use crate::data_dir::DataDir;
use crate::mcp::handler::{self, ToolSource};

const RECONNECT_AFTER: Duration = Duration::from_millis(500);
const LISTING_DEADLINE: Duration = Duration::from_secs(20);
/// The tool list of many plugins can pass rmcp's default.
const MAX_ANSWER_BYTES: usize = 1 << 30;

#[derive(Clone)]
pub struct Relay {
    data_dir: DataDir,
    http: reqwest::Client,
    changes: watch::Sender<()>,
    /// Whether the app has read the tool list. Until then it is told of no change.
    listed: Arc<AtomicBool>,
    input_ended: CancellationToken,
}

/// rmcp's handler for one connection. It passes on each line of progress.
struct OnProgress<F>(F);

impl<F: Fn(String) + Send + Sync + 'static> ClientHandler for OnProgress<F> {
    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        progress.message.into_iter().for_each(&self.0);
    }
}

impl Relay {
    pub fn new(data_dir: DataDir, input_ended: CancellationToken) -> anyhow::Result<Self> {
        let http = client::loopback()?;
        Ok(Self {
            data_dir,
            http,
            changes: Default::default(),
            listed: Arc::default(),
            input_ended,
        })
    }

    /// Passes on the host's changes to the tool list. Its start and its stop are changes too.
    pub async fn follow_host(&self) {
        let changed = || self.changes.send_if_modified(|()| self.listed.load(Ordering::Relaxed));
        loop {
            let filter = SubscriptionFilter::builder().tools_list_changed().build();
            if let Ok(host) = self.connect(OnProgress(drop)).await
                && let Ok(mut subscription) = host.listen(filter).await
            {
                changed();
                while let Ok(Some(_)) = subscription.next().await {
                    changed();
                }
                tokio::time::sleep(RECONNECT_AFTER).await;
                changed();
            } else {
                tokio::time::sleep(RECONNECT_AFTER).await;
            }
        }
    }

    async fn connect<H: ClientHandler>(
        &self,
        handler: H,
    ) -> anyhow::Result<RunningService<RoleClient, H>> {
        let url = self.data_dir.require_host()?.addresses.mcp_url;
        let config = StreamableHttpClientTransportConfig::with_uri(url)
            .auth_header(self.data_dir.assistant_token()?.expose())
            .max_json_response_size(MAX_ANSWER_BYTES);
        let transport = StreamableHttpClientTransport::with_client(self.http.clone(), config);
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        let lifecycle = ClientLifecycleMode::Discover { preferred_versions };
        let connected = handler.serve_with_lifecycle(transport, lifecycle).await;
        connected.context("The host does not answer, or refuses assistant.token. Restart it.")
    }
}

fn explain(error: ServiceError) -> Refusal {
    match error {
        ServiceError::McpError(error) => Refusal::new(error.message),
        ServiceError::UnexpectedResponse => {
            refusal!("The host's answer cannot be read. Use one xivmcp version for both.")
        }
        _ => refusal!(
            "The host stopped before it answered, so whether this took effect is unknown. Check the game before trying again."
        ),
    }
}

impl ToolSource for Relay {
    async fn list(&self) -> Result<Vec<Tool>, Refusal> {
        self.listed.store(true, Ordering::Relaxed);
        let listing = async { anyhow::Ok(self.connect(()).await?.list_all_tools().await) };
        match tokio::time::timeout(LISTING_DEADLINE, listing).await {
            Ok(Ok(tools)) => tools.map_err(explain),
            // No host. Some apps never list again, and the own tools reach all others once it runs.
            _ => Ok(xivmcp_actors::own_tool_listing()?.iter().map(handler::tool).collect()),
        }
    }

    async fn call(
        &self,
        tool: String,
        args: JsonText,
        cancelled: impl Future<Output = ()> + Send,
        progress: impl Fn(String) + Send + Sync + 'static,
    ) -> CallToolResult {
        // rmcp's typed call takes only an object as arguments, and the actors can coerce more.
        let request =
            CustomRequest::new("tools/call", Some(json!({ "name": tool, "arguments": args })));
        let call = async {
            let host =
                self.connect(OnProgress(progress)).await.map_err(|error| refusal!("{error}"))?;
            match host.send_request(ClientRequest::CustomRequest(request)).await {
                Ok(ServerResult::CallToolResult(result)) => Ok(result),
                other => Err(explain(other.err().unwrap_or(ServiceError::UnexpectedResponse))),
            }
        };
        let outcome = tokio::select! {
            outcome = call => outcome,
            () = cancelled => Err(Refusal::new("The call was cancelled.")),
        };
        outcome.unwrap_or_else(|reason| handler::result(reason.into()))
    }

    fn list_changes(&self) -> BoxStream<'static, ()> {
        handler::debounce(self.changes.subscribe(), self.input_ended.clone().cancelled_owned())
    }

    fn unavailable_reason(&self) -> Option<String> {
        // Apps keep the instructions for the whole session, so this must stay true.
        let reason = "The host did not run when this session began, so plugins' tools may be \
            missing from your list. Every tool works as soon as it runs, and until then says how \
            to start it.";
        self.data_dir.running_host().is_none().then(|| reason.into())
    }
}
