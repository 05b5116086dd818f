//! What can still be told of a line that is cut off, or is no JSON.

use serde::Deserialize;
use serde_json::Value;

use crate::ids::CallId;
use crate::limits::REQUEST_ID_BYTES;

/// An id at its limit fits, even if all of it is escaped.
const SHORT_VALUE_BYTES: usize = 8 * REQUEST_ID_BYTES;

/// The few fields that say who waits for a message. They are found wherever they stand, also behind
/// a `NaN`, at which a parser would stop.
#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    id: Option<Value>,
    method: Option<Value>,
    call_id: Option<Value>,
    is_request: bool,
    is_response: bool,
    params_hold_an_outcome: bool,
}

/// A message that was meant to end a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallEnd {
    /// `None` if it does not show which.
    pub call: Option<CallId>,
}

impl CallEnd {
    pub fn of(method: &str, call_id: Option<&Value>) -> Option<Self> {
        matches!(method, "CompleteCall" | "FailCall").then(|| Self::naming(call_id))
    }

    fn naming(call_id: Option<&Value>) -> Self {
        Self { call: call_id.and_then(Value::as_str).map(CallId::from) }
    }
}

impl Outline {
    /// Of a batch, it takes the first of each field.
    pub fn of(line: &[u8]) -> Self {
        let mut outline = Self::default();
        let line = line.trim_ascii_start();
        let mut rest = line.strip_prefix(b"[").map_or(line, <[u8]>::trim_ascii_start);
        if !rest.starts_with(b"{") {
            return outline;
        }
        let (mut depth, mut in_params) = (0usize, false);
        while let Some((byte, after)) = rest.split_first() {
            rest = after;
            match byte {
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                b'"' => {
                    let (key, after) = split_string(rest);
                    rest = after.trim_ascii_start();
                    match (rest.strip_prefix(b":"), depth) {
                        (Some(value), 1) => {
                            in_params = key == b"params";
                            outline.note_field(key, value);
                        }
                        (Some(value), 2) if in_params => outline.note_param(key, value),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        outline
    }

    fn note_field(&mut self, key: &[u8], value: &[u8]) {
        match key {
            b"id" => keep_first(&mut self.id, value),
            b"method" => keep_first(&mut self.method, value),
            _ => {}
        }
        self.is_request |= matches!(key, b"method" | b"params");
        self.is_response |= matches!(key, b"result" | b"error");
    }

    fn note_param(&mut self, key: &[u8], value: &[u8]) {
        if key == b"callId" {
            keep_first(&mut self.call_id, value);
        }
        self.params_hold_an_outcome |= matches!(key, b"result" | b"message");
    }

    /// The id to answer to. Null if the line shows none, or does not show that it is a request.
    pub fn request_id(&self) -> Value {
        self.id.clone().filter(|id| self.is_request && is_id(id)).unwrap_or_default()
    }

    /// The id of the request that the line answers, or null.
    pub fn response_id(&self) -> Value {
        self.id.clone().filter(|id| self.is_response && is_id(id)).unwrap_or_default()
    }

    /// A line that does not show its method is told by its params.
    pub fn call_end(&self) -> Option<CallEnd> {
        match self.method.as_ref().and_then(Value::as_str) {
            Some(method) => CallEnd::of(method, self.call_id.as_ref()),
            None => self.params_hold_an_outcome.then(|| CallEnd::naming(self.call_id.as_ref())),
        }
    }
}

/// The id of a request of which only the start was read, so that its sender gets an answer.
pub fn request_id_in(start: &[u8]) -> Value {
    Outline::of(start).request_id()
}

/// The id of the request that a line answers, of which only the start was read.
pub fn response_id_in(start: &[u8]) -> Value {
    Outline::of(start).response_id()
}

pub(super) fn is_id(id: &Value) -> bool {
    id.is_number() || id.as_str().is_some_and(|id| id.len() <= REQUEST_ID_BYTES)
}

/// Splits what follows an opening quote into the string, as it is written, and the rest.
fn split_string(json: &[u8]) -> (&[u8], &[u8]) {
    let mut escaped = false;
    let end = json.iter().position(|&byte| {
        let ends = !escaped && byte == b'"';
        escaped = !escaped && byte == b'\\';
        ends
    });
    end.map_or((json, &[][..]), |end| (&json[..end], &json[end + 1..]))
}

/// Reads the value that `json` starts with. One that is long or unreadable is null.
fn keep_first(field: &mut Option<Value>, json: &[u8]) {
    field.get_or_insert_with(|| {
        let start = &json[..json.len().min(SHORT_VALUE_BYTES)];
        Value::deserialize(&mut serde_json::Deserializer::from_slice(start)).unwrap_or_default()
    });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cut_request_still_gives_its_id_and_a_cut_response_does_not() {
        assert_eq!(request_id_in(br#"{"id":7,"method":"M","params":{"id":8,"te"#), json!(7));
        assert_eq!(request_id_in(br#"{"method":"M","params":{"id":8,"te"#), Value::Null);
        assert_eq!(request_id_in(br#"{"id":7,"result":{"method":"M","te"#), Value::Null);
        assert_eq!(response_id_in(br#"{"result":[NaN,"\"id\":\\"], "id" : 7}"#), json!(7));
        assert_eq!(response_id_in(br#"[INFO] {"id":7,"result":1}"#), Value::Null);
    }

    #[test]
    fn the_end_of_a_call_is_told_wherever_its_fields_stand() {
        let ends = |line: &str| Outline::of(line.as_bytes()).call_end().map(|end| end.call);
        for line in [
            r#"{"params":{"result":{"callId":"b","n":NaN},"callId":"a"},"method":"CompleteCall"}"#,
            r#"[{"method":"FailCall","params":{"callId":"a"}}]"#,
            r#"{"params":{"callId":"a","result":"cut off"#,
        ] {
            assert_eq!(ends(line), Some(Some("a".into())), "{line}");
        }
        assert_eq!(ends(r#"{"method":"CompleteCall","params":{"result":"cut off"#), Some(None));
        for line in [
            r#"{"method":"ReportProgress","params":{"callId":"a","message":"cut off"#,
            r#"{"id":1,"result":{"result":"cut off"#,
        ] {
            assert_eq!(ends(line), None, "{line}");
        }
    }
}
