//! Reading the game's `State` so that one bad field costs only itself.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use xivmcp_messages::actor::observer::UnreadableField;
use xivmcp_messages::game::{Condition, Holding};
use xivmcp_messages::text;
use xivmcp_messages::wire::game::StateUpdate;

/// All that can be read, and what was left out.
pub(super) fn read(mut fields: Map<String, Value>) -> (StateUpdate, Vec<UnreadableField>) {
    if let Ok(update) = StateUpdate::deserialize(&fields) {
        return (update, Vec::new());
    }
    let mut unreadable = Vec::new();
    let mut keep = |field: &str, entry: Option<&String>, error: Option<serde_json::Error>| {
        let Some(error) = error else { return true };
        let why = text::line(&error.to_string(), 200);
        unreadable.push(UnreadableField { field: field.to_owned(), entry: entry.cloned(), why });
        false
    };
    fields.retain(|field, value| {
        match (field.as_str(), &mut *value) {
            ("items" | "currencies", Value::Object(entries)) => {
                entries
                    .retain(|id, entry| keep(field, Some(id), Holding::deserialize(&*entry).err()));
            }
            // A later link may know more conditions than this host.
            ("conditions", Value::Array(names)) => {
                names.retain(|name| !name.is_string() || Condition::deserialize(name).is_ok());
            }
            _ => {}
        }
        keep(field, None, StateUpdate::deserialize(json!({ field: value })).err())
    });
    (StateUpdate::deserialize(fields).unwrap_or_default(), unreadable)
}
