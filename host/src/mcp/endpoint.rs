//! `/mcp`: Streamable HTTP, behind the assistant's token.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use futures_util::stream::{self, BoxStream, StreamExt};
use rmcp::model::{CallToolResult, ProtocolVersion, Tool};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use xivmcp_actors::Core;
use xivmcp_messages::Refusal;

use super::Assistant;
use super::handler::{self, McpServer, ToolSource};
use super::message::{CallExtras, MessageHead, invalid_request};
use super::sessions::Sessions;
use crate::http::{self, ApiError};

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");

/// The tools of the actors in this process.
struct LocalTools {
    core: Core,
    assistant: Assistant,
}

impl ToolSource for LocalTools {
    async fn list(&self) -> Result<Vec<Tool>, Refusal> {
        Ok(self.core.list_tools().await?.iter().map(handler::tool).collect())
    }

    async fn call(
        &self,
        tool: String,
        args: Value,
        cancelled: impl Future<Output = ()> + Send,
        progress: impl Fn(String) + Send + Sync + 'static,
    ) -> CallToolResult {
        handler::result(self.core.call(tool, args, cancelled, progress).await)
    }

    fn list_changes(&self) -> BoxStream<'static, ()> {
        handler::debounce(self.core.tool_changes(), self.assistant.open_stream())
    }
}

struct Endpoint {
    server: Arc<McpServer<LocalTools>>,
    sessions: Sessions,
    rmcp: StreamableHttpService<Arc<McpServer<LocalTools>>, NeverSessionManager>,
}

pub fn routes(core: Core, assistant: Assistant) -> Router {
    let sessions = Sessions::new(core.tool_changes());
    let server = Arc::new(McpServer(LocalTools { core, assistant }));
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        // `http::origin` has checked Host and Origin, for every route.
        .disable_allowed_hosts();
    let shared = server.clone();
    let rmcp = StreamableHttpService::new(move || Ok(shared.clone()), Arc::default(), config);
    let endpoint = Arc::new(Endpoint { server, sessions, rmcp });
    Router::new().route("/mcp", any(serve)).with_state(endpoint)
}

async fn serve(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let assistant = &endpoint.server.0.assistant;
    if !http::bearer(request.headers()).is_some_and(|token| assistant.admit(token)) {
        let message = "The assistant's token is missing or out of date. Run `xivmcp connect` for this app, or copy the settings from /xivmcp → Connect.";
        return ApiError::new(StatusCode::UNAUTHORIZED, message).into_response();
    }
    match (request.method(), session(request.headers())) {
        (&Method::POST, session) => endpoint.post(request, session).await,
        (&Method::GET, Some(session)) => endpoint.notifications(&session),
        // DELETE too: there is no session to end.
        _ => (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, POST")]).into_response(),
    }
}

/// The request's session id, in a protocol version that has sessions.
fn session(headers: &HeaderMap) -> Option<HeaderValue> {
    let sessionless = ProtocolVersion::NO_INITIALIZE;
    let version = headers.get(PROTOCOL_VERSION).map(HeaderValue::as_bytes).unwrap_or_default();
    headers.get(SESSION_ID).filter(|_| version < sessionless.as_str().as_bytes()).cloned()
}

impl Endpoint {
    async fn post(&self, request: Request, session: Option<HeaderValue>) -> Response {
        let (mut parts, body) = request.into_parts();
        let json = match http::read_body(body).await {
            Ok(json) => json,
            Err(ApiError { status, message }) => {
                return (status, Json(invalid_request(message, None))).into_response();
            }
        };
        let head = match MessageHead::read(&json) {
            Ok(head) => head,
            Err(error) => return (StatusCode::BAD_REQUEST, Json(error)).into_response(),
        };
        if let (Some(session), Some(request)) = (&session, head.cancels()) {
            self.sessions.cancel(session, request);
        }
        let (stripped, raw_arguments) = head.split_raw_arguments(&json).unzip();
        if head.is_call() {
            let session_call = (session.zip(head.id.clone()))
                .map(|(session, request)| Arc::new(self.sessions.begin_call(&session, request)));
            parts.extensions.insert(CallExtras { raw_arguments, session_call });
        }
        // At its most verbose, rmcp logs the headers.
        parts.headers.remove(header::AUTHORIZATION);
        parts.headers.remove(header::COOKIE);

        let body = stripped.map_or_else(|| Body::from(json.clone()), Body::from);
        let mut response = self.rmcp.handle(Request::from_parts(parts, body)).await;
        if head.method == "initialize"
            && response.status().is_success()
            && let Some(id) = self.sessions.new_id()
        {
            response.headers_mut().insert(SESSION_ID, id);
        }
        response.into_response()
    }

    /// A session's open stream, which says when the tool list has changed.
    fn notifications(&self, session: &HeaderValue) -> Response {
        const CHANGED: &str = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;
        let later = self.server.0.list_changes();
        let missed = self.sessions.missed_a_change(session).then_some(());
        let changes = stream::iter(missed).chain(later);
        let events = changes.map(|()| Ok::<_, Infallible>(Event::default().data(CHANGED)));
        Sse::new(events).keep_alive(KeepAlive::default()).into_response()
    }
}
