//! Refuses at registration the schemas that are too large, or that have no usable form.

use std::collections::HashSet;
use std::ptr;

use serde_json::{Map, Value};
use xivmcp_messages::text::{quoted, size};
use xivmcp_messages::wire::exceeds_nesting;
use xivmcp_messages::{Refusal, limits, refuse};

use super::shape::{JsonType, Shape};
use super::tree;

const MAX_PATTERNS: usize = 64;
/// The validator is built through several references on one stack, so their levels add up.
const MAX_LEVELS_WITH_REFERENCES: usize = 16;

pub fn check_size(text: &str) -> Result<(), Refusal> {
    if text.len() > limits::SCHEMA_BYTES {
        let limit = size(limits::SCHEMA_BYTES);
        refuse!("inputSchema is larger than the limit of {limit}. Shorten it.");
    }
    if exceeds_nesting(text.as_bytes()) {
        refuse!("inputSchema nests deeper than {} levels. Flatten it.", limits::JSON_NESTING);
    }
    Ok(())
}

/// Checks a schema as it was written, before it is normalized.
pub fn check_written(root: &Value) -> Result<(), Refusal> {
    let schemas = tree::all(root);
    check_references(root, &schemas)?;
    if schemas.iter().any(|it| it.get("prefixItems").is_some() && it["items"].is_array()) {
        refuse!("inputSchema has both prefixItems and a list of items. Keep only prefixItems.");
    }
    if schemas.iter().any(|schema| schema.get("$ref").is_some())
        && tree::levels(root) > MAX_LEVELS_WITH_REFERENCES
    {
        refuse!(
            "inputSchema uses $ref and nests more than {MAX_LEVELS_WITH_REFERENCES} levels of \
             subschemas. Move the inner ones under $defs."
        );
    }
    Ok(())
}

/// The schema must be known to have no circular references.
pub fn check_root(root: &Value) -> Result<(), Refusal> {
    const FORM: &str = r#"{"type":"object","properties":{…}}"#;
    if !root.is_object() || !Shape::of(root, root).types().contains(JsonType::Object) {
        refuse!(
            "inputSchema is not an object schema. Write it as {FORM}, or leave it out for a tool \
             without arguments."
        );
    }
    Ok(())
}

/// Allows only the references that [`tree::ref_target`] resolves exactly as the validator does.
fn check_references(root: &Value, schemas: &[&Value]) -> Result<(), Refusal> {
    const FIX: &str = "Put the definition under $defs and write \"$ref\":\"#/$defs/NAME\".";
    let targets: HashSet<_> = schemas.iter().map(|schema| ptr::from_ref(*schema)).collect();
    let has_inner_id = schemas.iter().skip(1).any(|schema| {
        ["$id", "id"].iter().any(|keyword| schema.get(keyword).is_some_and(Value::is_string))
    });
    for schema in schemas {
        if let Some(keyword) =
            ["$dynamicRef", "$recursiveRef"].iter().find(|key| schema.get(key).is_some())
        {
            refuse!("inputSchema uses {keyword}, which AI apps do not follow. {FIX}");
        }
        let Some(reference) = schema.get("$ref").and_then(Value::as_str) else { continue };
        let shown = quoted(reference);
        if !reference.starts_with('#') {
            refuse!(
                "inputSchema has a $ref to {shown}, outside itself, and nothing is ever fetched. \
                 {FIX}"
            );
        }
        if !tree::ref_target(root, schema).is_some_and(|to| targets.contains(&ptr::from_ref(to))) {
            refuse!("inputSchema has a $ref to {shown}, where it holds no schema. {FIX}");
        }
        if has_inner_id {
            refuse!(
                "inputSchema has an $id below its root, which changes what its $ref to {shown} \
                 means. Remove that $id."
            );
        }
    }
    Ok(())
}

pub fn check_patterns(root: &Value) -> Result<(), Refusal> {
    let mut patterns = HashSet::new();
    for schema in tree::all(root) {
        patterns.extend(schema.get("pattern").and_then(Value::as_str));
        let by_name = schema.get("patternProperties").and_then(Value::as_object);
        patterns.extend(by_name.into_iter().flat_map(Map::keys).map(String::as_str));
    }
    if patterns.len() > MAX_PATTERNS {
        refuse!(
            "inputSchema has more than {MAX_PATTERNS} different patterns. Check some of those \
             values in the tool instead."
        );
    }
    Ok(())
}
