//! One JSON-RPC message.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::outline::is_id;
use super::{UnknownKeys, replace_lone_surrogates, request_id_in};
use crate::compact_json::Compact;
use crate::text::{grouped, quoted, size};
use crate::{Refusal, limits};

#[derive(Debug, Clone, PartialEq)]
pub enum Frame {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: Value, outcome: Result<Value, RpcError> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    pub code: i64,
    pub message: String,
}

impl RpcError {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const REFUSED: i64 = -32000;
    /// From the game link: the condition of an `Invoke` did not hold.
    pub const STALE: i64 = -32001;

    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn method_not_found(method: &str) -> Self {
        let message = format!("There is no method {}. See docs/ipc.md.", quoted(method));
        Self::new(Self::METHOD_NOT_FOUND, message)
    }
}

impl From<Refusal> for RpcError {
    fn from(refusal: Refusal) -> Self {
        Self::new(Self::REFUSED, refusal.to_string())
    }
}

impl Frame {
    /// Parses one line. If it is invalid, the error is the response to send back.
    #[expect(clippy::result_large_err, reason = "both sides are the same type")]
    pub fn parse(line: &[u8]) -> Result<Self, Self> {
        let line = without_byte_order_mark(line);
        Self::parse_noting(line, &mut UnknownKeys::default())
            .map_err(|error| Self::Response { id: request_id_in(line), outcome: Err(error) })
    }

    /// Parses one line, and notes the keys that JSON-RPC does not have.
    pub fn parse_noting(line: &[u8], unknown: &mut UnknownKeys) -> Result<Self, RpcError> {
        let invalid = |message: String| RpcError::new(RpcError::INVALID_REQUEST, message);
        let unreadable = |error: serde_json::Error| {
            if error.is_data() {
                return invalid(format!(
                    "The message repeats a key, or has a reserved one ({error}). Give each once, or rename it."
                ));
            }
            let message = format!(
                "The line is not JSON ({error}). Send one UTF-8 JSON-RPC message a line, with no NaN or Infinity."
            );
            RpcError::new(RpcError::PARSE_ERROR, message)
        };
        if exceeds_nesting(line) {
            return Err(invalid(too_deep()));
        }
        if !line.trim_ascii_start().starts_with(b"{") {
            serde_json::from_slice::<Value>(line).map_err(unreadable)?;
            let message = "The line is not a JSON object. Send one message a line, not a batch.";
            return Err(invalid(message.into()));
        }
        let fields: RawFrame = serde_json::from_slice(line)
            .or_else(|_| serde_json::from_slice(&replace_lone_surrogates(line)))
            .map_err(unreadable)?;
        unknown.note(fields.unknown.keys(), &KEYS);
        Self::from_fields(fields).map_err(invalid)
    }

    fn from_fields(fields: RawFrame) -> Result<Self, String> {
        let RawFrame { jsonrpc, id, method, params: Compact(params), result, error, .. } = fields;
        if jsonrpc != "2.0" {
            return Err(r#"The message is not JSON-RPC 2.0. Add "jsonrpc":"2.0"."#.into());
        }
        if id.as_ref().is_some_and(|id| !is_id(id)) {
            let most = grouped(limits::REQUEST_ID_BYTES as u64);
            return Err(format!(
                "The id is unfit. Give a number, or a string of up to {most} bytes."
            ));
        }
        match (method, id) {
            (Some(Value::String(method)), Some(id)) => Ok(Self::Request { id, method, params }),
            (Some(Value::String(method)), None) => Ok(Self::Notification { method, params }),
            (Some(_), _) => Err("The method is not a string. Give its name.".into()),
            (None, id) => {
                let outcome = match (error, result) {
                    (Some(Compact(error)), _) => Err(RpcError::deserialize(&error)
                        .unwrap_or_else(|_| RpcError::new(RpcError::REFUSED, error.to_string()))),
                    (None, Some(Compact(result))) => Ok(result),
                    (None, None) => {
                        return Err("The message has no method, result or error. Add one.".into());
                    }
                };
                Ok(Self::Response { id: id.unwrap_or_default(), outcome })
            }
        }
    }
}

/// A frame before it is checked. Any object without a repeated key deserializes to this.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RawFrame {
    jsonrpc: Value,
    id: Option<Value>,
    #[serde(deserialize_with = "null_as_some")]
    method: Option<Value>,
    params: Compact,
    #[serde(deserialize_with = "null_as_some")]
    result: Option<Compact>,
    error: Option<Compact>,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

const KEYS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];

/// Deserializes a field so that null is `Some`, and only an absent field is `None`.
pub fn null_as_some<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// A .NET `StreamWriter` may start with one.
pub fn without_byte_order_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

pub fn too_large() -> String {
    let limit = size(limits::MESSAGE_BYTES);
    format!("The message is larger than the limit of {limit}. Send less at a time.")
}

pub fn too_deep() -> String {
    format!("The JSON nests deeper than {} levels. Flatten it.", limits::JSON_NESTING)
}

impl Serialize for Frame {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("jsonrpc", "2.0")?;
        if let Self::Request { id, .. } | Self::Response { id, .. } = self {
            map.serialize_entry("id", id)?;
        }
        match self {
            Self::Request { method, params, .. } | Self::Notification { method, params } => {
                map.serialize_entry("method", method)?;
                map.serialize_entry("params", params)?;
            }
            Self::Response { outcome: Ok(result), .. } => map.serialize_entry("result", result)?,
            Self::Response { outcome: Err(error), .. } => map.serialize_entry("error", error)?,
        }
        map.end()
    }
}

/// Whether JSON text nests deeper than the limit. It need not be valid.
pub fn exceeds_nesting(json: &[u8]) -> bool {
    // Nearly every message has too few brackets for that.
    if memchr::memchr2_iter(b'{', b'[', json).nth(limits::JSON_NESTING).is_none() {
        return false;
    }
    let mut depth = 0usize;
    let mut in_string = false;
    let mut escaped = false;
    for byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > limits::JSON_NESTING {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn error_of(line: &[u8]) -> (Value, i64) {
        match Frame::parse(line) {
            Err(Frame::Response { id, outcome: Err(error) }) => (id, error.code),
            other => panic!("no error: {other:?}"),
        }
    }

    fn nested(levels: usize) -> String {
        let (open, close) = ("[".repeat(levels - 1), "]".repeat(levels - 1));
        format!(r#"{{"jsonrpc":"2.0","id":7,"method":"M[[","params":{open}{close}}}"#)
    }

    #[test]
    fn a_bad_line_gets_the_error_to_send_back() {
        assert_eq!(error_of(b"{oops"), (Value::Null, RpcError::PARSE_ERROR));
        assert_eq!(error_of(b"\"\xff\""), (Value::Null, RpcError::PARSE_ERROR));
        assert_eq!(error_of(br#"{"params":NaN,"id":3}"#), (json!(3), RpcError::PARSE_ERROR));
        assert_eq!(error_of(b"[]"), (Value::Null, RpcError::INVALID_REQUEST));
        assert_eq!(error_of(br#"{"id":3,"method":"M"}"#), (json!(3), RpcError::INVALID_REQUEST));
        assert_eq!(error_of(br#"{"id":3,"result":1}"#), (Value::Null, RpcError::INVALID_REQUEST));
    }

    #[test]
    fn nesting_is_refused_just_past_the_limit() {
        assert!(Frame::parse(nested(64).as_bytes()).is_ok());
        for levels in [65, 10_000] {
            assert_eq!(error_of(nested(levels).as_bytes()), (json!(7), RpcError::INVALID_REQUEST));
        }
    }

    #[test]
    fn a_request_that_repeats_a_key_is_still_answered() {
        let line = br#"{"jsonrpc":"2.0","id":7,"method":"A","method":"B"}"#;
        assert_eq!(error_of(line), (json!(7), RpcError::INVALID_REQUEST));
    }

    proptest! {
        #[test]
        fn frames_survive_the_wire(id in any::<u32>(), method in ".*", text in "(?s).*") {
            let (id, params) = (json!(id), json!({ "text": text }));
            for frame in [
                Frame::Request { id: id.clone(), method: method.clone(), params: params.clone() },
                Frame::Notification { method, params: params.clone() },
                Frame::Response { id: id.clone(), outcome: Ok(params) },
                Frame::Response { id, outcome: Err(RpcError::new(1, text)) },
            ] {
                prop_assert_eq!(Frame::parse(&serde_json::to_vec(&frame).unwrap()), Ok(frame));
            }
        }
    }
}
