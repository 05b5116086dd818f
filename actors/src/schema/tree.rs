//! Where a schema keeps its subschemas, in every draft from 4 to 2020-12.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

/// Keywords that hold a subschema, or a list of them, for the same value.
pub const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
/// Keywords that hold subschemas by name, for the same value.
pub const IN_PLACE_BY_NAME: [&str; 2] = ["dependentSchemas", "dependencies"];
const FOR_MEMBERS: [&str; 9] = [
    "additionalItems",
    "additionalProperties",
    "contains",
    "contentSchema",
    "items",
    "prefixItems",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const BY_NAME: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

fn is_by_name(keyword: &str) -> bool {
    BY_NAME.contains(&keyword) || IN_PLACE_BY_NAME.contains(&keyword)
}

pub fn holds_subschemas(keyword: &str) -> bool {
    is_by_name(keyword) || IN_PLACE.contains(&keyword) || FOR_MEMBERS.contains(&keyword)
}

/// The subschemas under one keyword of a schema.
pub fn under<'a>(schema: &'a Value, keyword: &str) -> Vec<&'a Value> {
    match schema.get(keyword) {
        Some(Value::Object(named)) if is_by_name(keyword) => named.values().collect(),
        Some(Value::Array(list)) => list.iter().collect(),
        one => one.into_iter().collect(),
    }
}

/// The subschemas one level down.
pub fn inner(schema: &Value) -> impl Iterator<Item = &Value> {
    let keywords = schema.as_object().into_iter().flat_map(Map::keys);
    keywords.filter(|keyword| holds_subschemas(keyword)).flat_map(|keyword| under(schema, keyword))
}

/// A schema and every subschema written in it.
pub fn all(root: &Value) -> Vec<&Value> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&schema) = found.get(next) {
        found.extend(inner(schema));
        next += 1;
    }
    found
}

/// Edits a schema, and then each subschema that the edit left in it.
pub fn edit_all(schema: &mut Value, edit: &mut impl FnMut(&mut Map<String, Value>)) {
    let Value::Object(schema) = schema else { return };
    edit(schema);
    for (keyword, value) in schema.iter_mut().filter(|(keyword, _)| holds_subschemas(keyword)) {
        match value {
            Value::Object(named) if is_by_name(keyword) => {
                named.values_mut().for_each(|schema| edit_all(schema, edit));
            }
            Value::Array(list) => list.iter_mut().for_each(|schema| edit_all(schema, edit)),
            one => edit_all(one, edit),
        }
    }
}

/// What a schema's `$ref` points to, if it is a JSON pointer into `root`.
pub fn ref_target<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = schema.get("$ref")?.as_str()?.strip_prefix('#')?;
    root.pointer(&percent_decode_str(pointer).decode_utf8().ok()?)
}

/// The subschemas for an array's first items, and the one for the rest.
pub fn items(schema: &Value) -> (&[Value], Option<&Value>) {
    match (schema.get("prefixItems"), schema.get("items")) {
        (_, Some(Value::Array(first))) => (first, schema.get("additionalItems")),
        (Some(Value::Array(first)), rest) => (first, rest),
        (_, rest) => (&[], rest),
    }
}

pub fn item(schema: &Value, index: usize) -> Option<&Value> {
    let (first, rest) = items(schema);
    first.get(index).or(rest)
}

pub fn property<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    schema.get("properties")?.get(name)
}

pub fn property_names(schema: &Value) -> impl Iterator<Item = &String> {
    schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys)
}

/// The entries of a keyword that holds one name or a list of them, as `type` and `required` do.
pub fn names(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let list = value.map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    list.into_iter().flatten().filter_map(Value::as_str)
}
