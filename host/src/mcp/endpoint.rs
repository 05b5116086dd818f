//! `/mcp`: Streamable HTTP, behind the assistant's token.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::future::{join_all, ready};
use futures_util::stream::{self, BoxStream, StreamExt};
use rmcp::model::{CallToolResult, Tool};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use xivmcp_actors::{Core, large_work};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::{Refusal, wire};

use super::accept::{self, Accepts};
use super::handler::{self, McpServer, ToolSource};
use super::headers::{SESSION_ID, session, unknown_version, version};
use super::message::{CallExtras, MessageHead, invalid_request};
use super::plain_call::PlainCall;
use super::session_calls::SessionCalls;
use super::sessions::Sessions;
use super::{Assistant, batch};
use crate::http::{self, ApiError};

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
        args: JsonText,
        cancelled: impl Future<Output = ()> + Send,
        progress: impl Fn(String) + Send + Sync + 'static,
    ) -> CallToolResult {
        handler::result(self.core.call(tool, args, cancelled, progress).await)
    }

    fn list_changes(&self) -> BoxStream<'static, ()> {
        handler::debounce(self.core.tool_changes(), self.assistant.open_stream())
    }
}

pub struct Endpoint {
    server: Arc<McpServer<LocalTools>>,
    sessions: Sessions,
    session_calls: Arc<SessionCalls>,
    /// One at a time, since each takes a thread.
    listings: Arc<Semaphore>,
    rmcp: StreamableHttpService<Arc<McpServer<LocalTools>>, NeverSessionManager>,
}

impl Endpoint {
    pub const PATH: &str = "/mcp";

    pub fn new(core: Core, assistant: Assistant) -> Self {
        let sessions = Sessions::new(core.tool_changes());
        let session_calls = SessionCalls::new(core.clone());
        let server = Arc::new(McpServer(LocalTools { core, assistant }));
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            // `http::origin` has checked Host and Origin, for every route.
            .disable_allowed_hosts();
        let shared = server.clone();
        let rmcp = StreamableHttpService::new(move || Ok(shared.clone()), Arc::default(), config);
        let listings = Arc::new(Semaphore::new(1));
        Self { server, sessions, session_calls, listings, rmcp }
    }

    pub async fn serve(&self, request: Request) -> Response {
        let assistant = &self.server.0.assistant;
        if !http::bearer(request.headers()).is_some_and(|token| assistant.admit(token)) {
            let message = "The assistant's token is missing or out of date. Copy the settings from /xivmcp → Connect, or run `xivmcp connect` for this app, with the host's --data-dir if it has one.";
            return ApiError::new(StatusCode::UNAUTHORIZED, message).into_response();
        }
        let headers = request.headers();
        match (request.method(), unknown_version(headers), session(headers)) {
            // rmcp checks the version of a POST, against its body too.
            (&Method::POST, ..) => self.post(request).await,
            (_, Some(message), _) => refused(StatusCode::BAD_REQUEST, message),
            (&Method::GET, _, Some(session)) => self.notifications(session),
            // DELETE too: there is no session to end.
            _ => (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, POST")]).into_response(),
        }
    }

    async fn post(&self, request: Request) -> Response {
        let (mut parts, body) = request.into_parts();
        let json = match http::read_body(body).await {
            Ok(json) => json,
            Err(ApiError { status, message }) => return refused(status, message),
        };
        let json = match wire::replace_lone_surrogates(&json) {
            Cow::Owned(replaced) => replaced.into(),
            Cow::Borrowed(_) => json,
        };
        let Some(accepts) = Accepts::take(&mut parts.headers) else {
            let message =
                format!("Responses are {} or {}. Accept one.", accept::JSON, accept::EVENTS);
            return refused(StatusCode::NOT_ACCEPTABLE, message);
        };
        // At its most verbose, rmcp logs the headers.
        parts.headers.remove(header::AUTHORIZATION);
        parts.headers.remove(header::COOKIE);

        let response = match batch::is_batch(&json) {
            true => Box::pin(self.batch(parts, json)).await,
            false => self.message(parts, json, accepts).await,
        };
        match accepts {
            Accepts::Events if response.status() == StatusCode::OK => {
                Box::pin(as_events(response)).await
            }
            _ => response,
        }
    }

    async fn message(&self, parts: Parts, json: Bytes, accepts: Accepts) -> Response {
        let Some(call) = PlainCall::read(&parts.headers, &json).await else {
            // Boxed, since this future is large, and every request's would be copied with it.
            return Box::pin(self.through_rmcp(parts, json, accepts)).await;
        };
        let begin = |session| self.session_calls.begin(session, &call.id, call.digest);
        let in_session = session(&parts.headers).map(begin);
        call.answer(self.server.0.core.clone(), in_session, accepts).await
    }

    async fn through_rmcp(&self, mut parts: Parts, json: Bytes, accepts: Accepts) -> Response {
        let head = match MessageHead::read(&json) {
            Ok(head) => head,
            Err(error) => return (StatusCode::BAD_REQUEST, Json(error)).into_response(),
        };
        let session = session(&parts.headers);
        if let (Some(session), Some(request)) = (session, head.cancels()) {
            self.session_calls.cancel(session, request);
        }
        let (stripped, raw_arguments) = head.split_raw_arguments(&json).unzip();
        if head.is_call() {
            let session_call = session.zip(head.id.as_ref()).map(|(session, id)| {
                Arc::new(self.session_calls.begin(session, id, head.digest()))
            });
            let result_only = accepts == Accepts::Json;
            parts.extensions.insert(CallExtras { raw_arguments, session_call, result_only });
        }

        let body = stripped.map_or_else(|| Body::from(json.clone()), Body::from);
        let request = Request::from_parts(parts, body);
        if head.method == "tools/list" {
            return self.listing(request).await;
        }
        let mut response = self.rmcp.handle(request).await;
        if head.method == "initialize"
            && response.status().is_success()
            && let Some(id) = self.sessions.new_id()
        {
            response.headers_mut().insert(SESSION_ID, id);
        }
        response.into_response()
    }

    /// A listing can be many megabytes, and rmcp writes and frees it on the thread that awaits it.
    async fn listing(&self, request: Request) -> Response {
        let (rmcp, runtime) = (self.rmcp.clone(), Handle::current());
        let turn = self.listings.clone().acquire_owned().await;
        let response = large_work::spawn(false, move || {
            let _held_until_done = turn;
            runtime.block_on(rmcp.handle(request)).into_response()
        });
        let failed =
            |_| refused(StatusCode::SERVICE_UNAVAILABLE, Refusal::HostRestarted.to_string());
        response.await.unwrap_or_else(failed)
    }

    /// Handles each message as if it had come alone, all at once.
    async fn batch(&self, parts: Parts, json: Bytes) -> Response {
        if let Some(message) = unknown_version(&parts.headers) {
            return refused(StatusCode::BAD_REQUEST, message);
        }
        let messages = match batch::split(&json, version(&parts.headers)) {
            Ok(messages) => messages,
            Err(error) => return (StatusCode::BAD_REQUEST, Json(error)).into_response(),
        };
        let answer = |message| self.part_of_batch(parts.clone(), json.slice_ref(message));
        let answers: Vec<_> = messages.into_iter().map(answer).collect();
        let answers: Vec<_> = join_all(answers).await.into_iter().flatten().collect();
        if answers.is_empty() {
            StatusCode::ACCEPTED.into_response()
        } else {
            Json(answers).into_response()
        }
    }

    /// `None` for a notification.
    async fn part_of_batch(&self, parts: Parts, json: Bytes) -> Option<Value> {
        let body = whole_body(self.message(parts, json.clone(), Accepts::Json).await).await;
        // rmcp refuses some requests in plain text.
        let refusal = |_| {
            json!(invalid_request(
                body.clone(),
                MessageHead::read(&json).ok().and_then(|head| head.id)
            ))
        };
        (!body.is_empty()).then(|| serde_json::from_str(&body).unwrap_or_else(refusal))
    }

    /// A session's open stream, which says when the tool list has changed.
    fn notifications(&self, session: &HeaderValue) -> Response {
        const CHANGED: &str = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;
        let stream = self.sessions.open_stream(session.clone());
        let later = self.server.0.list_changes();
        let missed = stream.is_the_only_one() && self.sessions.missed_a_change(session);
        let later = later.filter(move |()| ready(stream.is_the_newest()));
        let changes = stream::iter(missed.then_some(())).chain(later);
        let events = changes.map(|()| Ok::<_, Infallible>(Event::default().data(CHANGED)));
        Sse::new(events).keep_alive(KeepAlive::default()).into_response()
    }
}

fn refused(status: StatusCode, message: String) -> Response {
    (status, Json(invalid_request(message, None))).into_response()
}

/// The text of a response of our own that is no stream.
async fn whole_body(response: Response) -> String {
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    String::from_utf8_lossy(&body).into_owned()
}

/// Makes a JSON response a stream of one event.
async fn as_events(response: Response) -> Response {
    if response.headers().get(header::CONTENT_TYPE).is_none_or(|form| form != accept::JSON) {
        return response;
    }
    let mut headers = response.headers().clone();
    headers.remove(header::CONTENT_LENGTH);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(accept::EVENTS));
    (headers, format!("data: {}\n\n", whole_body(response).await)).into_response()
}
