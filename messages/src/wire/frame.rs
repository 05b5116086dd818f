//! One JSON-RPC message.

use serde::de::{self, DeserializeOwned};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::replace_lone_surrogates;
use crate::text::{line, quoted, size};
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
        let error_response = |id: Value, code, message: String| Self::Response {
            id,
            outcome: Err(RpcError::new(code, message)),
        };
        let unreadable = |error: serde_json::Error| {
            if exceeds_nesting(line) {
                return error_response(request_id_in(line), RpcError::INVALID_REQUEST, too_deep());
            }
            if error.is_data() {
                let message = format!("The message repeats a key ({error}). Give each once.");
                return error_response(request_id_in(line), RpcError::INVALID_REQUEST, message);
            }
            let message =
                format!("The line is not JSON ({error}). Send one UTF-8 JSON-RPC message a line.");
            error_response(Value::Null, RpcError::PARSE_ERROR, message)
        };
        if !line.trim_ascii_start().starts_with(b"{") {
            serde_json::from_slice::<Value>(line).map_err(unreadable)?;
            let message = "The line is not a JSON object. Send one message a line, not a batch.";
            return Err(error_response(Value::Null, RpcError::INVALID_REQUEST, message.into()));
        }
        let mut fields: RawFrame = serde_json::from_slice(line)
            .or_else(|_| serde_json::from_slice(&replace_lone_surrogates(line)))
            .map_err(unreadable)?;
        let id = fields.id.take().filter(is_id);
        // An error that carried a response's id would read as the answer to a request of the peer.
        let error_id = id.clone().filter(|_| fields.method.is_some()).unwrap_or_default();
        let frame =
            if exceeds_nesting(line) { Err(too_deep()) } else { Self::from_fields(id, fields) };
        frame.map_err(|message| error_response(error_id, RpcError::INVALID_REQUEST, message))
    }

    fn from_fields(id: Option<Value>, fields: RawFrame) -> Result<Self, String> {
        let RawFrame { jsonrpc, method, params, result, error, .. } = fields;
        if jsonrpc != "2.0" {
            return Err(r#"The message is not JSON-RPC 2.0. Add "jsonrpc":"2.0"."#.into());
        }
        match (method, id) {
            (Some(Value::String(method)), Some(id)) => Ok(Self::Request { id, method, params }),
            (Some(Value::String(method)), None) => Ok(Self::Notification { method, params }),
            (Some(_), _) => Err("The method is not a string. Give its name.".into()),
            (None, id) => {
                let outcome = match (error, result) {
                    (Some(error), _) => Err(RpcError::deserialize(&error)
                        .unwrap_or_else(|_| RpcError::new(RpcError::REFUSED, error.to_string()))),
                    (None, Some(result)) => Ok(result),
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
    params: Value,
    #[serde(deserialize_with = "null_as_some")]
    result: Option<Value>,
    error: Option<Value>,
}

/// Deserializes a field so that null is `Some`, and only an absent field is `None`.
pub fn null_as_some<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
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

/// The id of a request of which only the start was read, so that its sender gets an answer.
///
/// Null if the start shows no id, or does not show that this is a request.
pub fn request_id_in(start: &[u8]) -> Value {
    id_in(start, ["method", "params"])
}

/// The id of the request that a line answers, of which only the start was read.
pub fn response_id_in(start: &[u8]) -> Value {
    id_in(start, ["result", "error"])
}

/// The id in the start of a line, if one of `keys` is there too.
fn id_in(start: &[u8], keys: [&'static str; 2]) -> Value {
    struct IdFinder {
        id: Value,
        keys: [&'static str; 2],
        has_key: bool,
    }

    impl<'de> de::Visitor<'de> for &mut IdFinder {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while let Some(key) = fields.next_key::<String>()? {
                self.has_key |= self.keys.contains(&key.as_str());
                if key == "id" {
                    self.id = fields.next_value()?;
                } else {
                    fields.next_value::<de::IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }

    let mut finder = IdFinder { id: Value::Null, keys, has_key: false };
    let mut json = serde_json::Deserializer::from_slice(start);
    // The text is cut, so this always fails somewhere.
    let _ = json.deserialize_map(&mut finder);
    Some(finder.id).filter(|id| finder.has_key && is_id(id)).unwrap_or_default()
}

fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_number()
}

/// Whether JSON text nests deeper than the limit. It need not be valid.
pub fn exceeds_nesting(json: &[u8]) -> bool {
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

/// Reads a method's params. Absent params are an empty object.
pub fn read_params<T: DeserializeOwned>(method: &str, params: Value) -> Result<T, RpcError> {
    let invalid = |problem: &str| {
        let message = format!("The params of {method} do not fit: {problem}. See docs/ipc.md.");
        RpcError::new(RpcError::INVALID_PARAMS, message)
    };
    let params = match params {
        Value::Null => Value::Object(Map::new()),
        Value::Object(_) => params,
        _ => return Err(invalid("they are not an object")),
    };
    serde_path_to_error::deserialize(params)
        .map_err(|error| invalid(line(&error.to_string(), 400).trim_end_matches('.')))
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
        assert_eq!(error_of(b"[]"), (Value::Null, RpcError::INVALID_REQUEST));
        assert_eq!(error_of(br#"{"id":3,"method":"M"}"#), (json!(3), RpcError::INVALID_REQUEST));
        assert_eq!(error_of(br#"{"id":3,"result":1}"#), (Value::Null, RpcError::INVALID_REQUEST));
    }

    #[test]
    fn a_cut_request_still_gives_its_id_and_a_cut_response_does_not() {
        assert_eq!(request_id_in(br#"{"id":7,"method":"M","params":{"id":8,"te"#), json!(7));
        assert_eq!(request_id_in(br#"{"method":"M","params":{"id":8,"te"#), Value::Null);
        assert_eq!(request_id_in(br#"{"id":7,"result":{"method":"M","te"#), Value::Null);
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
