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
    for (keyword, value) in schema {
        under_mut(keyword, value).into_iter().for_each(|schema| edit_all(schema, edit));
    }
}

/// The subschemas in one keyword's value, if it holds any.
pub fn under_mut<'a>(keyword: &str, value: &'a mut Value) -> Vec<&'a mut Value> {
    if !holds_subschemas(keyword) {
        return Vec::new();
    }
    match (is_by_name(keyword), value) {
        (true, Value::Object(named)) => named.values_mut().collect(),
        (_, Value::Array(list)) => list.iter_mut().collect(),
        (_, one) => vec![one],
    }
}

pub fn levels(schema: &Value) -> usize {
    1 + inner(schema).map(levels).max().unwrap_or(0)
}

/// Makes a value have to fit `other` as well.
pub fn also_require(schema: &mut Map<String, Value>, other: Value) {
    if let Value::Array(all) = schema.entry("allOf").or_insert(Value::Array(Vec::new())) {
        all.push(other);
    }
}

pub fn add_to_description(schema: &mut Map<String, Value>, sentence: &str) {
    let before = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    schema.insert("description".into(), format!("{before} {sentence}").trim_start().into());
}

/// What a schema's `$ref` points to, if it is a JSON pointer into `root`.
pub fn ref_target<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    resolve(root, schema.get("$ref")?.as_str()?)
}

pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}

/// The subschemas for an array's first items, and the one for the rest.
pub fn items(schema: &Value) -> (&[Value], Option<&Value>) {
    let first = schema.get("prefixItems").and_then(Value::as_array);
    (first.map_or(&[], Vec::as_slice), schema.get("items"))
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

/// The fields that a schema describes or requires.
pub fn field_names(schema: &Value) -> impl Iterator<Item = &str> {
    property_names(schema).map(String::as_str).chain(names(schema.get("required")))
}

/// The entries of a keyword that holds one name or a list of them, as `type` and `required` do.
pub fn names(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let list = value.map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    list.into_iter().flatten().filter_map(Value::as_str)
}
