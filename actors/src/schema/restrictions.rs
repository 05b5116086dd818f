//! Refuses at registration the schemas that are too large, or that AI apps cannot use.

use std::collections::HashSet;
use std::ptr;

use serde_json::{Map, Value};
use xivmcp_messages::text::{quoted, size};
use xivmcp_messages::wire::exceeds_nesting;
use xivmcp_messages::{Refusal, limits, refuse};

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

pub fn check(root: &Value) -> Result<(), Refusal> {
    check_root(root)?;
    let schemas = tree::all(root);
    check_references(root, &schemas)?;
    if schemas.iter().any(|it| it.get("prefixItems").is_some() && it["items"].is_array()) {
        refuse!("inputSchema has both prefixItems and a list of items. Keep only prefixItems.");
    }
    if schemas.iter().any(|schema| schema.get("$ref").is_some())
        && levels(root) > MAX_LEVELS_WITH_REFERENCES
    {
        refuse!(
            "inputSchema uses $ref and nests more than {MAX_LEVELS_WITH_REFERENCES} levels of \
             subschemas. Move the inner ones under $defs."
        );
    }
    check_patterns(&schemas)
}

fn levels(schema: &Value) -> usize {
    1 + tree::inner(schema).map(levels).max().unwrap_or(0)
}

fn check_root(root: &Value) -> Result<(), Refusal> {
    const FORM: &str = r#"{"type":"object","properties":{…}}"#;
    if let Some(keyword) = ["anyOf", "oneOf", "allOf"].iter().find(|key| root.get(key).is_some()) {
        refuse!(
            "inputSchema has {keyword} at its root, which makes some AI apps drop every tool. \
             Write it as {FORM} and move {keyword} into a property, or register separate tools."
        );
    }
    let is_object = match root.get("type") {
        None => root.is_object() && root.get("$ref").is_none(),
        // .NET's schema exporter calls every class nullable.
        types => tree::names(types).filter(|name| *name != "null").eq(["object"]),
    };
    if !is_object {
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

fn check_patterns(schemas: &[&Value]) -> Result<(), Refusal> {
    let mut patterns = HashSet::new();
    for schema in schemas {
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
