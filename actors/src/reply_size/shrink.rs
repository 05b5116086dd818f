//! The last resort for a result of the host's that is too long. It keeps the result's shape and its
//! short fields, and shortens the long lists and strings.

use std::collections::HashSet;

use serde_json::{Map, Value};
use xivmcp_messages::text::{count, grouped};

use super::{json_length, start_of};

const PLACES_NAMED: usize = 8;
const PATH_CHARS: usize = 100;
/// Room for `leftOut`: the places, and the advice.
const LEFT_OUT_CHARS: usize = PLACES_NAMED * (PATH_CHARS + 60) + 200;
/// A field that would get less than this goes altogether.
const LEAST_SHARE: usize = 40;
const ADVICE: &str =
    "The reply would be too long with more. Ask for less at a time: a search, a page, one step.";

/// Makes a JSON object fit `room`. If anything had to go, its `leftOut` says what.
pub fn to_fit(result: &mut Value, room: usize) {
    if json_length(result) <= room {
        return;
    }
    let mut cuts = Cuts::default();
    cuts.shrink(result, room.saturating_sub(LEFT_OUT_CHARS), "");
    let Value::Object(fields) = result else { return };
    let mut left_out = match fields.shift_remove("leftOut") {
        Some(Value::Array(earlier)) => earlier,
        earlier => earlier.into_iter().collect(),
    };
    left_out.extend(cuts.named.into_iter().map(Value::from));
    if cuts.unnamed > 0 {
        left_out.push(format!("parts of {}", count(cuts.unnamed, "more place")).into());
    }
    left_out.push(ADVICE.into());
    fields.insert("leftOut".into(), left_out.into());
}

#[derive(Default)]
struct Cuts {
    named: Vec<String>,
    unnamed: usize,
}

impl Cuts {
    fn note(&mut self, what: String, path: &str) {
        if self.named.len() == PLACES_NAMED {
            self.unnamed += 1;
            return;
        }
        let place = path.strip_prefix('.').unwrap_or("the result");
        self.named.push(format!("{what} of {}", start_of(place, PATH_CHARS)));
    }

    /// `value` is longer than `room`.
    fn shrink(&mut self, value: &mut Value, room: usize, path: &str) {
        match value {
            Value::String(text) => {
                *text = format!("{}…", start_of(text, room.saturating_sub(r#""…""#.len())));
                self.note("the end".into(), path);
            }
            Value::Array(items) => self.shrink_list(items, room.saturating_sub("[]".len()), path),
            Value::Object(fields) => {
                self.shrink_object(fields, room.saturating_sub("{}".len()), path)
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// Keeps the first items whole, or else the start of the first.
    fn shrink_list(&mut self, items: &mut Vec<Value>, room: usize, path: &str) {
        let mut length = 0;
        let fits = |item: &&Value| {
            length += json_length(item) + ",".len();
            length <= room
        };
        let whole = items.iter().take_while(fits).count();
        let kept = whole.max(usize::from(room >= LEAST_SHARE));
        if kept < items.len() {
            let (gone, all) = (grouped((items.len() - kept) as u64), count(items.len(), "item"));
            self.note(format!("the last {gone} of the {all}"), path);
            items.truncate(kept);
        }
        if let Some(first) =
            items.first_mut().filter(|first| whole == 0 && json_length(first) > room)
        {
            self.shrink(first, room, &format!("{path}.0"));
        }
    }

    /// Keeps the short fields whole, and shares the rest of the room among the long ones.
    fn shrink_object(&mut self, fields: &mut Map<String, Value>, mut room: usize, path: &str) {
        let mut measured: Vec<_> = (fields.iter_mut())
            .map(|(name, value)| {
                let overhead = json_length(&name.as_str()) + ":,".len();
                (overhead + json_length(value), overhead, name, value)
            })
            .collect();
        measured.sort_by_key(|(length, ..)| *length);
        let mut gone = HashSet::new();
        for (left, (length, overhead, name, value)) in (1..=measured.len()).rev().zip(measured) {
            let share = room / left;
            if length <= share {
                room -= length;
            } else if share >= overhead + LEAST_SHARE {
                self.shrink(value, share - overhead, &format!("{path}.{name}"));
                room -= share;
            } else {
                gone.insert(name.clone());
            }
        }
        if !gone.is_empty() {
            self.note(count(gone.len(), "field"), path);
            fields.retain(|name, _| !gone.contains(name));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn short_fields_and_first_items_stay_and_the_rest_is_named() {
        let steps = Vec::from_iter((0..1000).map(|n| json!({"id": n + 1000})));
        let mut result =
            json!({"job": {"steps": steps, "note": "n".repeat(20_000), "id": "job-1"}});
        to_fit(&mut result, 5000);
        assert_eq!(
            [&result["job"]["id"], &result["job"]["steps"][0]["id"]],
            [&json!("job-1"), &json!(1000)]
        );
        let gone = 1000 - result["job"]["steps"].as_array().unwrap().len();
        let steps = format!("the last {gone} of the 1,000 items of job.steps");
        assert_eq!(result["leftOut"], json!([steps, "the end of job.note", ADVICE]));
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let text = ("[a\"\u{1}鉄😀]", 0..900usize).prop_map(|(c, times)| c.repeat(times));
        let leaf =
            prop_oneof![text.clone().prop_map(Value::from), any::<f64>().prop_map(Value::from)];
        leaf.prop_recursive(4, 60, 12, move |inner| {
            let name = prop_oneof![4 => "[a-z]{3}", 1 => text.clone()];
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..12).prop_map(Value::from),
                prop::collection::btree_map(name, inner, 0..12).prop_map(|fields| json!(fields)),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 200,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_result_comes_to_fit_and_says_if_it_changed(value in any_value(), room in 1600..4000usize) {
            let whole = json!({"value": value});
            let mut result = whole.clone();
            to_fit(&mut result, room);
            prop_assert!(result.to_string().encode_utf16().count() <= room);
            prop_assert_eq!(result == whole, result.get("leftOut").is_none());
        }
    }
}
