//! JavaScript apps round large integers when they read structured content, so their digits are
//! repeated beside it as strings: `"exactIntegers":{"result.contentId":"18014398509481985"}`.

use serde_json::{Map, Value, json};
use xivmcp_messages::limits::RESULT_CHARS;
use xivmcp_messages::text::grouped;

use crate::reply_size::json_length;

const MAX_SAFE_INTEGER: u64 = (1 << f64::MANTISSA_DIGITS) - 1;
/// Enough for the field's name, and to say that it had no room for more.
const LEAST_ROOM: usize = 200;

/// The room that a reply with this result must leave for [`add`].
pub fn least_room(result: &Value) -> usize {
    if count(result) == 0 { 0 } else { LEAST_ROOM }
}

/// Adds the field, with as many integers as the reply has room for.
pub fn add(structured: &mut Value) {
    let total = count(structured);
    if total == 0 || !structured.is_object() {
        return;
    }
    let mut room = RESULT_CHARS.saturating_sub(json_length(structured) + LEAST_ROOM);
    let mut exact = Map::new();
    collect(structured, &mut Vec::new(), &mut exact, &mut room);
    if exact.len() < total {
        let more = grouped((total - exact.len()) as u64);
        let note =
            format!("No room for {more} more, which your app may have rounded. Ask for less.");
        exact.insert("leftOut".into(), note.into());
    }
    structured["exactIntegers"] = exact.into();
}

fn count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.values().map(count).sum(),
        _ => is_large(value).into(),
    }
}

fn is_large(value: &Value) -> bool {
    let magnitude = value.as_u64().or(value.as_i64().map(i64::unsigned_abs));
    magnitude.is_some_and(|magnitude| magnitude > MAX_SAFE_INTEGER)
}

fn collect(
    value: &Value,
    path: &mut Vec<String>,
    exact: &mut Map<String, Value>,
    room: &mut usize,
) {
    if *room == 0 {
        return;
    }
    if is_large(value) {
        let (path, digits) = (path.join("."), value.to_string());
        *room = room.saturating_sub(json_length(&json!([path, digits])));
        if *room > 0 {
            exact.insert(path, digits.into());
        }
    }
    let items = value.as_array().into_iter().flatten().enumerate();
    let fields = value.as_object().into_iter().flatten();
    let items = items.map(|(index, item)| (index.to_string(), item));
    for (step, member) in items.chain(fields.map(|(name, field)| (name.clone(), field))) {
        path.push(step);
        collect(member, path, exact, room);
        path.pop();
    }
}
