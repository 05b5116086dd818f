//! A `tools/call` in its usual form, which is answered here and not by rmcp.
//!
//! rmcp starts a service for each request, which costs more than all that the actors do for a call.
//! Only a request that rmcp would certainly accept is taken. Any other goes to rmcp, so that the
//! protocol's checks and their errors stay in one place.

use std::borrow::Cow;
use std::convert::Infallible;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, StreamExt};
use rmcp::model::{
    CallToolResult, JsonRpcResponse, JsonRpcVersion2_0, ProgressNotification,
    ProgressNotificationParam, ProgressToken, ProtocolVersion, RequestId, RequestMetaObject,
    ServerJsonRpcMessage, ServerResult,
};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use xivmcp_actors::Core;
use xivmcp_actors::large_work::{self, LARGE_BYTES};
use xivmcp_messages::compact_json::Compact;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::{Refusal, wire};

use super::accept::{self, Accepts};
use super::handler::{self, UNREAD_PROGRESS};
use super::headers::{METHOD, NAME, PROTOCOL_VERSION, SESSION_ID};
use super::message::TOOLS_CALL;
use super::session_calls::{CallDigest, SessionCall};

const USUAL_RESPONSE_BYTES: usize = 1000;

pub struct PlainCall {
    pub id: RequestId,
    pub digest: CallDigest,
    tool: String,
    args: JsonText,
    progress_token: Option<ProgressToken>,
    is_before_2026: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    #[serde(borrow)]
    method: Cow<'a, str>,
    #[serde(borrow)]
    params: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params<'a> {
    #[serde(borrow)]
    name: &'a RawValue,
    #[serde(borrow, default, deserialize_with = "wire::null_as_some")]
    arguments: Option<&'a RawValue>,
    #[serde(default, rename = "_meta")]
    meta: RequestMetaObject,
}

impl PlainCall {
    /// `None` for any other message, and for a call with anything unusual about it.
    pub async fn read(headers: &HeaderMap, json: &Bytes) -> Option<Self> {
        if json.len() <= LARGE_BYTES {
            return Self::parse(headers, json);
        }
        let (headers, json) = (headers.clone(), json.clone());
        large_work::run_if(true, move || Self::parse(&headers, &json)).await
    }

    fn parse(headers: &HeaderMap, json: &[u8]) -> Option<Self> {
        let Request { id, method, params, .. } = serde_json::from_slice(json).ok()?;
        // serde would also read these structs from arrays.
        let are_objects = json.starts_with(b"{") && params.get().starts_with('{');
        if method != TOOLS_CALL || !are_objects || wire::exceeds_nesting(json) {
            return None;
        }
        let Params { name, arguments, meta } = serde_json::from_str(params.get()).ok()?;
        let tool: String = serde_json::from_str(name.get()).ok()?;
        let once = |name: HeaderName| {
            let mut values = headers.get_all(name).iter();
            values.next().filter(|_| values.next().is_none())?.to_str().ok()
        };

        let media_type = once(header::CONTENT_TYPE)?.split(';').next()?;
        let version = match headers.contains_key(PROTOCOL_VERSION) {
            true => once(PROTOCOL_VERSION)?,
            // The header is newer than this version.
            false => ProtocolVersion::V_2025_03_26.as_str(),
        };
        let version = ProtocolVersion::KNOWN_VERSIONS.iter().find(|it| it.as_str() == version)?;
        let is_before_2026 = version.as_str() < ProtocolVersion::V_2026_07_28.as_str();
        let fits_its_version = match meta.protocol_version() {
            None => is_before_2026,
            Some(stated) => {
                !is_before_2026
                    && stated == *version
                    && meta.missing_required_keys(version).is_empty()
                    && once(METHOD) == Some(TOOLS_CALL)
                    // A name with `=?` could be in Base64.
                    && once(NAME).is_some_and(|name| name == tool && !name.contains("=?"))
            }
        };
        let has_two_sessions = headers.get_all(SESSION_ID).iter().nth(1).is_some();
        if media_type != accept::JSON || !fits_its_version || has_two_sessions {
            return None;
        }
        Some(Self {
            id,
            digest: CallDigest::new(Some(name), arguments),
            tool,
            args: serde_json::from_str::<Compact>(arguments.map_or("null", RawValue::get))
                .ok()?
                .0
                .into(),
            progress_token: meta.get_progress_token(),
            is_before_2026,
        })
    }

    /// The result as JSON, or a stream of events if the call reports progress first.
    pub async fn answer(
        self,
        core: Core,
        in_session: Option<SessionCall>,
        accepts: Accepts,
    ) -> Response {
        let Self { id, tool, args, progress_token, is_before_2026, .. } = self;
        let token = progress_token.filter(|_| accepts != Accepts::Json);
        let (lines, unread) = token.is_some().then(|| mpsc::channel(UNREAD_PROGRESS)).unzip();
        let progress = move |line| drop(lines.as_ref().map(|lines| lines.try_send(line)));

        // In a task of its own, since the call of a session outlives a dropped connection.
        let disconnected = CancellationToken::new();
        let connection = disconnected.clone().drop_guard();
        let prepare = move |result: &mut _| response_json(result, id.clone(), is_before_2026);
        let broke = prepare.clone();
        let call = tokio::task::spawn_local(async move {
            let Some(call) = in_session else {
                let prepare = |reply| prepare(&mut handler::result(reply));
                return core
                    .call_with(tool, args, disconnected.cancelled(), progress, prepare)
                    .await;
            };
            call.answer(tool, args, &disconnected, progress, prepare).await.0
        });
        let response = async move {
            let json = call.await;
            connection.disarm();
            json.unwrap_or_else(|_| broke(&mut handler::result(Refusal::HostRestarted.into())))
        };

        if let Some((token, mut unread)) = token.zip(unread)
            && let Some(first) = unread.recv().await
        {
            let lines =
                stream::iter([first]).chain(stream::poll_fn(move |it| unread.poll_recv(it)));
            let notifications = lines.enumerate().map(move |(index, line)| {
                let progress = ProgressNotificationParam::new(token.clone(), index as f64 + 1.0);
                let progress = ProgressNotification::new(progress.with_message(line));
                serde_json::to_string(&ServerJsonRpcMessage::notification(progress.into()))
                    .unwrap_or_default()
            });
            let events = notifications
                .chain(stream::once(response))
                .map(|json| Ok::<_, Infallible>(Event::default().data(json)));
            let unbuffered = [("x-accel-buffering", "no")];
            return (unbuffered, Sse::new(events).keep_alive(KeepAlive::default())).into_response();
        }
        let content_type = [(header::CONTENT_TYPE, HeaderValue::from_static(accept::JSON))];
        (content_type, response.await).into_response()
    }
}

/// Leaves the result in the shape of its version, since a session may keep it and a copy is slow.
fn response_json(result: &mut CallToolResult, id: RequestId, is_before_2026: bool) -> String {
    let mut shaped = ServerResult::CallToolResult(std::mem::take(result));
    if is_before_2026 {
        shaped.strip_result_type_for_legacy_peer();
        shaped.strip_non_object_output_for_legacy_peer();
    }
    if let ServerResult::CallToolResult(shaped) = shaped {
        *result = shaped;
    }
    let response = JsonRpcResponse { jsonrpc: JsonRpcVersion2_0, id, result };
    let mut json = Vec::with_capacity(USUAL_RESPONSE_BYTES);
    // It holds only JSON values, and a `Vec` takes any bytes.
    let _ = serde_json::to_writer(&mut json, &response);
    String::from_utf8(json).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The end-to-end tests compare the two ways by adding such a key.
    #[tokio::test]
    async fn the_usual_forms_are_taken_and_an_unknown_key_is_left_to_rmcp() {
        let modern = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let long = "a".repeat(LARGE_BYTES);
        for (version, meta, text) in [
            (None, json!({}), "a"),
            (Some("2025-11-25"), json!({ "progressToken": 1 }), &long),
            (Some("2026-07-28"), modern, "a"),
        ] {
            let headers = [(header::CONTENT_TYPE, accept::JSON), (METHOD, TOOLS_CALL), (NAME, "t")];
            let headers = headers.into_iter().chain(version.map(|it| (PROTOCOL_VERSION, it)));
            let headers = headers.map(|(name, it)| (name, HeaderValue::from_static(it))).collect();
            let params = json!({ "name": "t", "arguments": { "text": text }, "_meta": meta });
            let mut call =
                json!({ "jsonrpc": "2.0", "id": 1, "method": TOOLS_CALL, "params": params });
            let taken = PlainCall::read(&headers, &call.to_string().into()).await.unwrap();
            assert_eq!(taken.args.parse()["text"], text);
            call["params"]["unusual"] = json!(true);
            assert!(PlainCall::read(&headers, &call.to_string().into()).await.is_none());
        }
    }
}
