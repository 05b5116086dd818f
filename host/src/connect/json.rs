//! Edits JSON, with or without comments and trailing commas, in place.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::{NAME, ServerEntry, SettingsFormat};

/// What editors accept. A file that needs more is broken for the app too.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Its `servers_key` may name nested objects, as in `mcp.servers`.
pub struct Json;

impl SettingsFormat for Json {
    fn find(&self, text: &str, servers_key: &str) -> Result<Option<Value>, String> {
        let root = parse(text)?;
        let entry = own_entry(&root, servers_key)?;
        Ok(entry.map(|it| it.value().and_then(|it| it.to_serde_value()).unwrap_or_default()))
    }

    fn set(&self, text: &str, servers_key: &str, entry: &ServerEntry) -> Result<String, String> {
        let root = parse(text)?;
        let keys = servers_key.split('.').chain([NAME]);
        let own =
            keys.fold(root.object_value_or_set(), |outer, key| outer.object_value_or_set(key));
        merge(&own, &entry.fields);
        entry
            .conflicting_keys
            .iter()
            .filter_map(|key| own.get(key))
            .for_each(CstObjectProp::remove);
        Ok(root.to_string())
    }

    fn remove(&self, text: &str, servers_key: &str) -> Result<String, String> {
        let root = parse(text)?;
        own_entry(&root, servers_key)?.into_iter().for_each(CstObjectProp::remove);
        Ok(root.to_string())
    }
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &SYNTAX).map_err(|error| {
        let (line, column) = (error.line_display(), error.column_display());
        format!("it is not valid JSON at line {line}, column {column} ({})", error.kind())
    })
}

/// Whether the text has an object of servers at this key, as opposed to nothing or one server.
pub fn has_servers(text: &str, servers_key: &str) -> Result<bool, String> {
    let root = parse(text)?;
    Ok(servers(&root, servers_key)?.is_some_and(|servers| servers.get("type").is_none()))
}

fn own_entry(root: &CstRootNode, servers_key: &str) -> Result<Option<CstObjectProp>, String> {
    servers(root, servers_key)?.map_or(Ok(None), |servers| unique_property(&servers, NAME))
}

fn servers(root: &CstRootNode, servers_key: &str) -> Result<Option<CstObject>, String> {
    let Some(top) = root.value() else { return Ok(None) };
    let mut object = top.as_object().ok_or("it holds no JSON object")?;
    for key in servers_key.split('.') {
        let inner = unique_property(&object, key)?.and_then(|property| property.value());
        let Some(inner) = inner.filter(|it| it.as_null_keyword().is_none()) else {
            return Ok(None);
        };
        object = inner.as_object().ok_or(format!("its \"{key}\" is not an object"))?;
    }
    Ok(Some(object))
}

/// The property `key`, if there is at most one. Apps differ in which of two they read.
fn unique_property(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>, String> {
    let mut found = object.properties();
    found.retain(|property| property.decoded_name().as_deref() == Some(key));
    if found.len() > 1 {
        return Err(format!("it has \"{key}\" twice"));
    }
    Ok(found.pop())
}

fn merge(object: &CstObject, fields: &Map<String, Value>) {
    for (key, value) in fields {
        match (value, object.get(key)) {
            (Value::Object(inner), _) => merge(&object.object_value_or_set(key), inner),
            (_, Some(property)) => property.set_value(input(value)),
            (_, None) => drop(object.append(key, input(value))),
        }
    }
}

/// An entry's plain values are booleans, strings, and lists of them.
fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        text => text.as_str().unwrap_or_default().into(),
    }
}
