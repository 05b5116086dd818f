//! The `steps` of a job as a tool's argument. The scheduler reads them, and lists every mistake.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;
use xivmcp_messages::Refusal;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::tool::Args;

/// Steps whose keys the schema leaves to `start_job`, since every byte of it costs the assistant.
#[derive(Default, Deserialize)]
pub(super) struct Steps(pub Vec<JsonText>);

impl JsonSchema for Steps {
    fn schema_name() -> Cow<'static, str> {
        "Steps".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {"type": "object"}})
    }
}

/// Steps with their keys. A group's are left open, since some apps refuse a recursive schema.
pub(super) fn described(generator: &mut SchemaGenerator) -> Schema {
    let (text, whole) = (json_schema!({"type": "string"}), json_schema!({"type": "integer"}));
    let inner = Steps::json_schema(generator);
    json_schema!({"type": "array", "items": {"type": "object", "properties": {
        "id": text,
        "tool": text,
        "args": {"type": "object"},
        "note": {"type": "string", "description": "Shown to the player."},
        "steps": inner,
        "else": inner,
        "if": text,
        "repeat": {"type": "object", "description": "One of the first four. Reaching max (100) fails.", "properties": {
            "times": whole, "while": text, "until": text, "for_each": text, "max": whole,
        }},
        "retry": {"type": "object", "properties": {"times": whole, "delay_seconds": {"type": "number"}}},
        "timeout_seconds": {"type": "number"},
        "on_error": {"type": "string", "enum": ["wait", "continue", "cancel"]},
    }}})
}

/// Validates arguments without the steps in them. The scheduler names each mistake in those with
/// its corrected form, which a schema cannot.
pub fn except_steps(
    mut args: Value,
    validate: impl FnOnce(Value) -> Result<Args, Refusal>,
) -> Result<Args, Refusal> {
    let lists = ["steps", "finally"].map(|key| {
        let written = args.get_mut(key)?;
        let steps = match &mut *written {
            Value::String(text) => serde_json::from_str(text).ok()?,
            other => std::mem::take(other.as_array_mut()?),
        };
        *written = Value::Array(Vec::new());
        Some((key.to_owned(), Value::Array(steps)))
    });
    let mut args = validate(args)?;
    args.extend(lists.into_iter().flatten());
    Ok(args)
}
