//! A schema as the assistant gets it: in a form that every AI app takes, with a plugin's prose
//! bounded and marked as that plugin's words.

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::SCHEMA_PROSE_CHARS;
use xivmcp_messages::text::{attributed, cut, grouped, is_unsafe, plain};

use super::{Warnings, normalize, portable, tree};

/// The keywords that decide what is valid. They are never cut, nor are those that hold subschemas.
const VALIDATION_KEYWORDS: [&str; 21] = [
    "$ref",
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
    // The author was given them at registration.
    let warnings = &mut Warnings::default();
    normalize::apply(&mut schema, warnings);
    portable::apply(&mut schema, warnings);
    let mut listed = Map::new();
    if let Some(plugin) = by
        && let Some(description) = limit_prose(&mut schema)
    {
        // A mark covers what follows it, so it goes first.
        listed.insert("description".into(), attributed(plugin, &description).into());
    }
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        listed.entry(keyword).or_insert(value.take());
    }
    listed
}

/// Cuts the prose to its limit. If there was any, returns the description that the root is to get.
fn limit_prose(schema: &mut Value) -> Option<String> {
    let is_prose = |keyword: &str| matches!(keyword, "description" | "title");
    let mut budget = ProseBudget { chars_left: SCHEMA_PROSE_CHARS, overflowed: false };
    tree::edit_all(schema, &mut |schema| {
        schema.retain(|keyword, value| !is_prose(keyword) || budget.fit_prose(value));
    });
    // Examples, defaults and unknown keywords can carry prose too. They get what is left.
    tree::edit_all(schema, &mut |schema| {
        schema.retain(|keyword, value| {
            let stays = is_prose(keyword) || VALIDATION_KEYWORDS.contains(&keyword.as_str());
            stays || tree::holds_subschemas(keyword) || budget.fit_whole(keyword, value)
        });
    });
    if budget.chars_left == SCHEMA_PROSE_CHARS && !budget.overflowed {
        return None;
    }
    let own = schema["description"].as_str().unwrap_or("This goes for every text in this schema.");
    let limit = grouped(SCHEMA_PROSE_CHARS as u64);
    Some(match budget.overflowed {
        true => format!("[The text in this schema was cut at {limit} characters.] {own}"),
        false => own.to_owned(),
    })
}

/// How much more of a plugin's prose may be listed.
struct ProseBudget {
    chars_left: usize,
    overflowed: bool,
}

impl ProseBudget {
    /// Makes a description plain and short enough. Returns whether anything is left of it.
    fn fit_prose(&mut self, value: &mut Value) -> bool {
        let text = plain(value.as_str().unwrap_or_default());
        let kept = cut(&text, self.chars_left);
        self.overflowed |= kept.is_some();
        self.chars_left -= kept.unwrap_or(&text).chars().count();
        *value = match kept {
            Some("") => return false,
            Some(start) => format!("{start}… [cut]").into(),
            None => text.into(),
        };
        true
    }

    /// Whether there is room for an annotation that would mislead if it were cut or changed.
    fn fit_whole(&mut self, keyword: &str, value: &Value) -> bool {
        let is_standard = ["default", "deprecated", "readOnly", "writeOnly"].contains(&keyword);
        if is_standard && !(value.is_string() || value.is_array() || value.is_object()) {
            return true;
        }
        let text = format!("{keyword}{value}");
        let chars = text.chars().count();
        self.overflowed |= chars > self.chars_left;
        let fits = chars <= self.chars_left && !text.chars().any(is_unsafe);
        if fits {
            self.chars_left -= chars;
        }
        fits
    }
}
