//! A schema as the assistant gets it: in a form that every AI app takes, with a plugin's prose
//! bounded and marked as that plugin's words.

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::SCHEMA_PROSE_CHARS;
use xivmcp_messages::text::{attributed, cut, grouped, is_unsafe, plain};

use super::tree;

const PROSE: [&str; 2] = ["description", "title"];
/// With those that hold subschemas, the keywords that decide what is valid, and so stay whole.
const RULES: [&str; 22] = [
    "$ref",
    "$schema",
    "const",
    "dependentRequired",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maxContains",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minContains",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "pattern",
    "required",
    "type",
    "uniqueItems",
];

/// The `inputSchema` to list for a registered schema. `by` is the plugin that wrote it.
pub fn for_assistant(schema: &RawValue, by: Option<&PluginId>) -> Map<String, Value> {
    let mut schema = Value::Object(serde_json::from_str(schema.get()).unwrap_or_default());
    schema["type"] = "object".into();
    tree::edit_all(&mut schema, &mut fill_in);
    let mut listed = Map::new();
    if let Some(plugin) = by
        && let Some(description) = bound_prose(&mut schema)
    {
        // A mark covers what follows it, so it goes first.
        listed.insert("description".into(), attributed(plugin, &description).into());
    }
    for (keyword, held) in schema.as_object_mut().into_iter().flatten() {
        listed.entry(keyword).or_insert(held.take());
    }
    listed
}

/// Spells out what a schema may leave unsaid but some apps insist on.
pub(super) fn fill_in(schema: &mut Map<String, Value>) {
    for (kind, keyword) in [("object", "properties"), ("array", "items")] {
        if tree::names(schema.get("type")).any(|name| name == kind) {
            schema.entry(keyword).or_insert(json!({}));
        }
    }
    let spell_out = |schema: &mut Value| match schema {
        Value::Bool(true) => *schema = json!({}),
        Value::Bool(false) => *schema = json!({"not": {}}),
        _ => {}
    };
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(spell_out);
    }
    schema.get_mut("items").map(spell_out);
}

/// Cuts the prose to its limit. If there was any, returns the description that the root is to get.
fn bound_prose(schema: &mut Value) -> Option<String> {
    let mut room = Room { chars: SCHEMA_PROSE_CHARS, overflowed: false };
    tree::edit_all(schema, &mut |schema| {
        schema.retain(|keyword, held| !PROSE.contains(&keyword.as_str()) || room.fit_prose(held));
    });
    // Examples, defaults and unknown keywords can carry prose too. They get the room that is left.
    tree::edit_all(schema, &mut |schema| {
        schema.retain(|keyword, held| {
            let keyword = keyword.as_str();
            let stays = PROSE.contains(&keyword) || RULES.contains(&keyword);
            stays || tree::holds_subschemas(keyword) || room.fit_whole(keyword, held)
        });
    });
    if room.chars == SCHEMA_PROSE_CHARS && !room.overflowed {
        return None;
    }
    let own = schema["description"].as_str().unwrap_or("This goes for every text in this schema.");
    let limit = grouped(SCHEMA_PROSE_CHARS as u64);
    Some(match room.overflowed {
        true => format!("[The text in this schema was cut at {limit} characters.] {own}"),
        false => own.to_owned(),
    })
}

struct Room {
    chars: usize,
    overflowed: bool,
}

impl Room {
    /// Makes a description plain and short enough. Returns whether anything is left of it.
    fn fit_prose(&mut self, held: &mut Value) -> bool {
        let text = plain(held.as_str().unwrap_or_default());
        let kept = cut(&text, self.chars);
        self.overflowed |= kept.is_some();
        self.chars -= kept.unwrap_or(&text).chars().count();
        *held = match kept {
            Some("") => return false,
            Some(start) => format!("{start}… [cut]").into(),
            None => text.into(),
        };
        true
    }

    /// Whether there is room for an annotation that would mislead if it were cut or changed.
    fn fit_whole(&mut self, keyword: &str, held: &Value) -> bool {
        let is_standard = ["default", "deprecated", "readOnly", "writeOnly"].contains(&keyword);
        if is_standard && !(held.is_string() || held.is_array() || held.is_object()) {
            return true;
        }
        let text = format!("{keyword}{held}");
        let chars = text.chars().count();
        self.overflowed |= chars > self.chars;
        let fits = chars <= self.chars && !text.chars().any(is_unsafe);
        if fits {
            self.chars -= chars;
        }
        fits
    }
}
