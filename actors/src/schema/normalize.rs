//! Brings a schema, as authors and generators write it, into valid draft 2020-12. Checking and
//! listing both start from that form.

use std::collections::HashMap;
use std::ptr;

use serde_json::{Map, Value, json};
use xivmcp_messages::text::quoted;

use super::names::Namer;
use super::{Warnings, tree};

pub fn apply(root: &mut Value, warnings: &mut Warnings) {
    gather_definitions(root);
    let dialect = root["$schema"].as_str().unwrap_or_default();
    let ignores_ref_siblings = dialect.contains("json-schema.org/draft-0");
    tree::edit_all(root, &mut |schema| {
        if ignores_ref_siblings && schema.contains_key("$ref") {
            const HARMLESS: [&str; 6] =
                ["$ref", "$defs", "title", "description", "default", "examples"];
            schema.retain(|keyword, _| HARMLESS.contains(&keyword.as_str()));
        }
        schema.retain(|keyword, value| !says_nothing(keyword, value));
        upgrade(schema);
        repair_type(schema, warnings);
        repair_required(schema, warnings);
    });
}

/// Puts what each `$ref` points to under the root's `$defs`, and drops all other definitions. After
/// that, subschemas can be moved and renamed without breaking a reference.
pub fn gather_definitions(root: &mut Value) {
    let original = root.clone();
    let mut targets: Vec<(String, &Value)> = Vec::new();
    let mut name_of = HashMap::new();
    let mut namer = Namer::default();
    let mut definitions = Map::new();
    let mut next = Some(&mut *root);
    while let Some(schema) = next {
        tree::edit_all(schema, &mut |schema| {
            schema.retain(|keyword, _| !matches!(keyword.as_str(), "$defs" | "definitions"));
            let Some(Value::String(reference)) = schema.get_mut("$ref") else { return };
            let target = tree::resolve(&original, reference);
            let Some(target) = target.filter(|target| !ptr::eq(*target, &original)) else { return };
            let name = name_of.entry(ptr::from_ref(target)).or_insert_with(|| {
                let name = namer.name_like(reference.rsplit('/').next().unwrap_or_default());
                targets.push((name.clone(), target));
                name
            });
            *reference = format!("#/$defs/{name}");
        });
        next = (targets.get(definitions.len()))
            .map(|(name, target)| definitions.entry(name).or_insert_with(|| (*target).clone()));
    }
    if !definitions.is_empty() {
        root["$defs"] = definitions.into();
    }
}

fn says_nothing(keyword: &str, value: &Value) -> bool {
    match keyword {
        "const" | "default" => false,
        // Another dialect stays, for the validator to refuse.
        "$schema" => value.as_str().is_none_or(|dialect| dialect.contains("//json-schema.org/")),
        // References are JSON pointers, and need no names.
        "$id" | "id" | "$anchor" => true,
        // Serializers write the keywords that are not set.
        _ => value.is_null(),
    }
}

/// Rewrites the forms of older drafts, whether or not the schema names such a draft.
fn upgrade(schema: &mut Map<String, Value>) {
    let rest = schema.shift_remove("additionalItems");
    if schema.get("items").is_some_and(Value::is_array) {
        let first = schema.insert("items".into(), rest.unwrap_or(json!({})));
        schema.extend(
            first.filter(|first| *first != json!([])).map(|first| ("prefixItems".into(), first)),
        );
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_exclusive) = schema.get(exclusive).and_then(Value::as_bool) {
            schema.shift_remove(exclusive);
            if is_exclusive && let Some(limit) = schema.shift_remove(bound) {
                schema.insert(exclusive.into(), limit);
            }
        }
    }
    if let Some(Value::Object(dependencies)) = schema.shift_remove("dependencies") {
        for (name, needs) in dependencies {
            let keyword = if needs.is_array() { "dependentRequired" } else { "dependentSchemas" };
            if let Value::Object(by_name) = schema.entry(keyword).or_insert(json!({})) {
                by_name.insert(name, needs);
            }
        }
    }
}

/// Reads a programming language's name for a type as JSON's.
fn repair_type(schema: &mut Map<String, Value>, warnings: &mut Warnings) {
    let written: Vec<_> = tree::names(schema.get("type")).collect();
    if written.iter().all(|name| json_type(name) == Some(name)) {
        return;
    }
    let mut meant = Vec::new();
    for name in written {
        let json_type = json_type(name);
        if json_type != Some(name) {
            let read_as = json_type.map_or("any value".to_owned(), quoted);
            warnings.add(format!(
                "The type {} is none of JSON Schema's, and is read as {read_as}.",
                quoted(name)
            ));
        }
        if !meant.contains(&json_type) {
            meant.push(json_type);
        }
    }
    match meant.into_iter().collect::<Option<Vec<_>>>().as_deref() {
        None => schema.shift_remove("type"),
        Some([only]) => schema.insert("type".into(), json!(only)),
        Some(several) => schema.insert("type".into(), json!(several)),
    };
}

fn json_type(name: &str) -> Option<&'static str> {
    // The width of `int32`, `u64` and the like does not matter.
    Some(match name.to_ascii_lowercase().trim_end_matches(|c: char| c.is_ascii_digit()) {
        "integer" | "int" | "uint" | "long" | "ulong" | "short" | "ushort" | "byte" | "i" | "u" => {
            "integer"
        }
        "number" | "float" | "double" | "decimal" | "single" | "f" => "number",
        "boolean" | "bool" => "boolean",
        "string" | "str" | "text" => "string",
        "array" | "list" => "array",
        "object" | "dict" | "dictionary" | "map" => "object",
        "null" | "none" => "null",
        _ => return None,
    })
}

/// Moves draft 3's `"required":true` from a field to its object's list.
fn repair_required(schema: &mut Map<String, Value>, warnings: &mut Warnings) {
    if schema.get("required").is_some_and(Value::is_boolean) {
        schema.shift_remove("required");
        warnings.add("A field has true or false for \"required\". It is read as meant, but JSON Schema lists such names in the object's \"required\".".into());
    }
    let mut required: Vec<_> = tree::names(schema.get("required")).collect();
    let listed = required.len();
    for (name, field) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
        if field["required"] == true && !required.contains(&name.as_str()) {
            required.push(name);
        }
    }
    if required.len() > listed || schema.get("required").is_some_and(Value::is_string) {
        schema.insert("required".into(), json!(required));
    }
}
