//! A plugin's response to `Invoke`, read into its type. Nothing large stays in parsed form.

use serde_json::{Map, Value};
use xivmcp_messages::actor::plugin::InvokeAnswer;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::wire::{RpcError, UnknownKeys};

const KEYS: [&str; 3] = ["result", "error", "pending"];

/// From a link that `counts_states`, also how many `State` messages it had sent when the tool ended.
pub(super) fn read(
    outcome: Result<Value, RpcError>,
    counts_states: bool,
    unknown: &mut UnknownKeys,
) -> (InvokeAnswer, Option<u64>) {
    let mut fields = match outcome {
        Ok(Value::Object(fields)) => fields,
        Ok(Value::Null) => Map::new(),
        Ok(_) => return (InvokeAnswer::Garbled, None),
        Err(error) if counts_states && error.code == RpcError::STALE => {
            return (InvokeAnswer::Stale, None);
        }
        Err(error) => return (InvokeAnswer::Error(error.message), None),
    };
    let states_sent = counts_states.then(|| fields.remove("statesSent")?.as_u64()).flatten();
    unknown.note(fields.keys(), &KEYS);
    let answer = match (fields.remove("error"), fields.remove("result")) {
        (Some(Value::String(message)), _) => InvokeAnswer::Error(message),
        (Some(error), _) if !error.is_null() => InvokeAnswer::Error(error.to_string()),
        _ if fields.get("pending") == Some(&Value::Bool(true)) => InvokeAnswer::Pending,
        (_, Some(result)) => InvokeAnswer::Result(result.into()),
        // An empty answer is a null result. Any other key may be a result, which would be lost.
        (_, None) if fields.iter().all(says_not_pending) => {
            InvokeAnswer::Result(JsonText::default())
        }
        (_, None) => InvokeAnswer::Garbled,
    };
    (answer, states_sent)
}

fn says_not_pending((key, value): (&String, &Value)) -> bool {
    key == "pending" && matches!(value, Value::Null | Value::Bool(false))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_counts_however_it_is_spelled() {
        let result = |value: Value| InvokeAnswer::Result(value.into());
        for (given, meant) in [
            (json!({"result": 7, "error": null, "pending": false}), result(json!(7))),
            (json!({"result": null}), result(json!(null))),
            (json!({}), result(json!(null))),
            (json!(null), result(json!(null))),
            (json!({"pending": false}), result(json!(null))),
            (json!({"result": null, "error": "No ore"}), InvokeAnswer::Error("No ore".into())),
            (json!({"result": null, "pending": true}), InvokeAnswer::Pending),
            (json!({"count": 7}), InvokeAnswer::Garbled),
            (json!(7), InvokeAnswer::Garbled),
            (json!({"pending": "yes"}), InvokeAnswer::Garbled),
        ] {
            assert_eq!(read(Ok(given), false, &mut UnknownKeys::default()), (meant, None));
        }
    }

    #[test]
    fn only_a_link_that_counts_states_can_have_a_call_run_again() {
        let stale = |counts_states| {
            let error = RpcError::new(RpcError::STALE, "Changed.");
            read(Err(error), counts_states, &mut UnknownKeys::default()).0
        };
        assert_eq!(
            [true, false].map(stale),
            [InvokeAnswer::Stale, InvokeAnswer::Error("Changed.".into())]
        );
    }
}
