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

pub struct Json;

impl SettingsFormat for Json {
    fn find(&self, text: &str, servers_key: &str) -> Result<Option<Value>, String> {
        let root = parse(text)?;
        let entry = own_entry(&root, servers_key)?;
        Ok(entry.map(|it| it.value().and_then(|it| it.to_serde_value()).unwrap_or_default()))
    }

    fn set(&self, text: &str, servers_key: &str, entry: &ServerEntry) -> Result<String, String> {
        let root = parse(text)?;
        let own =
            root.object_value_or_set().object_value_or_set(servers_key).object_value_or_set(NAME);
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

fn own_entry(root: &CstRootNode, servers_key: &str) -> Result<Option<CstObjectProp>, String> {
    let Some(top) = root.value() else { return Ok(None) };
    let top = top.as_object().ok_or("it holds no JSON object")?;
    let servers = unique_property(&top, servers_key)?.and_then(|servers| servers.value());
    let Some(servers) = servers.filter(|it| it.as_null_keyword().is_none()) else {
        return Ok(None);
    };
    unique_property(
        &servers.as_object().ok_or(format!("its \"{servers_key}\" is not an object"))?,
        NAME,
    )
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

/// An entry's plain values are strings, and lists of them.
fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        text => text.as_str().unwrap_or_default().into(),
    }
}
