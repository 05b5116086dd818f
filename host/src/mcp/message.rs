//! A look at each incoming message before rmcp reads it, for what rmcp does not check or allow.

use std::borrow::Cow;
use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::ErrorData;
use rmcp::model::{Extensions, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xivmcp_messages::wire;

use super::session_calls::{CallDigest, SessionCall};

pub const TOOLS_CALL: &str = "tools/call";

/// The few fields of a message that are read early. They are empty if it is malformed, and rmcp
/// then refuses it.
#[derive(Default, Deserialize)]
pub struct MessageHead<'a> {
    pub id: Option<RequestId>,
    #[serde(borrow, default)]
    pub method: Cow<'a, str>,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params<'a> {
    request_id: Option<RequestId>,
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "wire::null_as_some")]
    arguments: Option<&'a RawValue>,
}

impl<'a> MessageHead<'a> {
    /// The error is the response to send.
    pub fn read(json: &'a [u8]) -> Result<Self, Box<ServerJsonRpcMessage>> {
        let head: Self = serde_json::from_slice(json).unwrap_or_default();
        if wire::exceeds_nesting(json) {
            return Err(invalid_request(wire::too_deep(), head.id).into());
        }
        Ok(head)
    }

    pub fn is_call(&self) -> bool {
        self.method == TOOLS_CALL
    }

    pub fn digest(&self) -> CallDigest {
        let params = self.params.as_ref();
        CallDigest::new(params.and_then(|it| it.name), params.and_then(|it| it.arguments))
    }

    /// The request that this message cancels.
    pub fn cancels(&self) -> Option<&RequestId> {
        let named = self.params.as_ref()?.request_id.as_ref();
        named.filter(|_| self.method == "notifications/cancelled")
    }

    /// Apps send `arguments` as null or as a string, which rmcp refuses and the actors can coerce.
    /// For such a call, this gives the message without them, and what they were.
    pub fn split_raw_arguments(&self, json: &[u8]) -> Option<(Vec<u8>, Value)> {
        if !self.is_call() || self.params.as_ref()?.arguments?.get().starts_with('{') {
            return None;
        }
        let mut message: Value = serde_json::from_slice(json).ok()?;
        let arguments = message.get_mut("params")?.as_object_mut()?.remove("arguments")?;
        Some((message.to_string().into_bytes(), arguments))
    }
}

pub fn invalid_request(message: String, id: Option<RequestId>) -> ServerJsonRpcMessage {
    ServerJsonRpcMessage::error(ErrorData::invalid_request(message, None), id)
}

/// What the handler needs to know of a call beyond what rmcp parses.
#[derive(Clone, Default)]
pub struct CallExtras {
    /// Arguments that were no JSON object.
    pub raw_arguments: Option<Value>,
    /// Set for a call that a notification cancels, and a closed connection does not.
    pub session_call: Option<Arc<SessionCall>>,
    /// The client reads no stream of events, so it can be sent no progress.
    pub result_only: bool,
}

impl CallExtras {
    /// Over HTTP, rmcp hands on the request's own extensions inside its `Parts`.
    pub fn take(extensions: &mut Extensions) -> Self {
        let over_http = extensions.get_mut::<Parts>().and_then(|parts| parts.extensions.remove());
        over_http.or_else(|| extensions.remove()).unwrap_or_default()
    }
}
