//! Reading the game's `State` so that one bad field costs only itself.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use xivmcp_messages::actor::observer::{GameReport, UnreadableField};
use xivmcp_messages::game::{Condition, Holding};
use xivmcp_messages::text;
use xivmcp_messages::wire::game::StateUpdate;
use xivmcp_messages::wire::{RpcError, UnknownKeys, read_params, read_params_noting};

/// All that can be read, and what was left out.
pub(super) fn read(params: Value, unknown: &mut UnknownKeys) -> Result<GameReport, RpcError> {
    let (update, unreadable) = match read_params_noting("State", &params, unknown) {
        Ok(update) => (update, Vec::new()),
        Err(_) => read_each(read_params("State", params)?),
    };
    Ok(GameReport::State(Box::new(update), unreadable))
}

/// What the game link is told of the fields that were left out.
pub(super) fn problem(report: &GameReport) -> Option<RpcError> {
    let GameReport::State(_, unreadable) = report else { return None };
    let UnreadableField { field, why, .. } = unreadable.first()?;
    let message = format!(
        "Its {field} cannot be read ({why}), and counts as unknown. The rest of this State was taken."
    );
    Some(RpcError::new(RpcError::INVALID_PARAMS, message))
}

fn read_each(mut fields: Map<String, Value>) -> (StateUpdate, Vec<UnreadableField>) {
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
