//! Rewrites a normalized schema into the forms that every AI app and model's API takes. What it
//! lists means the same, or else the author is warned.

use std::collections::{BTreeSet, HashSet};
use std::ptr;

use serde_json::{Map, Value, json};

use super::names::Aliases;
use super::shape::Shape;
use super::{Warnings, normalize, patterns, tree};

/// With more than these in all, a flattened root does not say which fields are required.
const REQUIRED_NAMES: usize = 1024;
/// Splitting a list of types nests deeper, and apps read JSON to a depth only.
const MAX_LEVELS_TO_SPLIT: usize = 16;
/// Models' APIs refuse these at the root.
const NOT_AT_ROOT: [&str; 6] = ["allOf", "anyOf", "oneOf", "not", "enum", "const"];

pub fn apply(root: &mut Value, warnings: &mut Warnings) {
    let aliases = Aliases::of(root);
    tree::edit_all(root, &mut |schema| aliases.rename_in_schema(schema));
    flatten_root(root, warnings);
    root["type"] = "object".into();
    let may_split = tree::levels(root) <= MAX_LEVELS_TO_SPLIT;
    tree::edit_all(root, &mut |schema| {
        // An app drops a tool whose `x-mcp-header` is invalid, and a valid one is for proxies.
        // The other two are OpenAPI's, and have no effect here.
        schema.retain(|keyword, _| {
            !matches!(keyword.as_str(), "x-mcp-header" | "nullable" | "discriminator")
        });
        if let Some(rest) = schema.get_mut("additionalProperties").filter(|it| **it == json!({})) {
            *rest = true.into();
        }
        describe_closed_tuple(schema);
        if may_split {
            split_types(schema);
        } else if schema.get("type").is_some_and(Value::is_array) {
            warnings.add("Some AI apps refuse a list under \"type\", and this schema nests too deep to rewrite it.".into());
        }
        patterns::for_listing(schema, warnings);
    });
    spell_out(root);
}

/// Says what a schema may leave unsaid, but some apps insist on.
pub fn spell_out(root: &mut Value) {
    let mut is_root = true;
    tree::edit_all(root, &mut |schema| {
        // A root without fields is a tool without arguments.
        if !std::mem::take(&mut is_root) && is_free_form(schema) {
            schema.insert("additionalProperties".into(), true.into());
        }
        for (kind, keyword) in [("object", "properties"), ("array", "items")] {
            if tree::names(schema.get("type")).any(|name| name == kind) {
                schema.entry(keyword).or_insert(json!({}));
            }
        }
        let is_for_the_rest =
            |keyword: &str| keyword == "additionalProperties" || keyword.starts_with("unevaluated");
        for (keyword, value) in schema.iter_mut().filter(|(keyword, _)| !is_for_the_rest(keyword)) {
            for inner in tree::under_mut(keyword, value) {
                if let Value::Bool(allows) = *inner {
                    *inner = if allows { json!({}) } else { json!({"not": {}}) };
                }
            }
        }
    });
}

/// Models send only `{}` for an object that names no fields, unless it says that it takes any.
fn is_free_form(schema: &Map<String, Value>) -> bool {
    let describes_fields = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "properties" => *value != json!({}),
        "propertyNames" => false,
        other => other == "$ref" || tree::holds_subschemas(other),
    };
    tree::names(schema.get("type")).any(|name| name == "object")
        && !schema.iter().any(describes_fields)
}

/// Makes a root that is a union, an intersection or a reference one object with all their fields.
fn flatten_root(root: &mut Value, warnings: &mut Warnings) {
    let found: Vec<_> =
        NOT_AT_ROOT.into_iter().filter(|keyword| root.get(keyword).is_some()).collect();
    if found.is_empty() && root.get("$ref").is_none() {
        return;
    }
    for keyword in found {
        warnings.add(format!(
            "{keyword} at the root makes some AI apps drop every tool, so one object with all the fields is listed. Calls are still checked against it."
        ));
    }
    let shape = Shape::of(root, root);
    let parts = distinct(shape.subschemas());
    let is_union = parts.iter().any(|part| part.get("anyOf").or(part.get("oneOf")).is_some());
    let mut properties = Map::new();
    for name in parts.iter().flat_map(|part| tree::property_names(part)) {
        properties.entry(name).or_insert_with(|| {
            let mut forms: Vec<_> =
                parts.iter().filter_map(|part| tree::property(part, name)).collect();
            forms.dedup();
            match forms.as_slice() {
                [only] => (*only).clone(),
                several if is_union => json!({"anyOf": several}),
                several => json!({"allOf": several}),
            }
        });
    }
    // Both take time by the square of the names, and the call is checked against them anyway.
    let names = shape.subschemas().into_iter().flat_map(|part| tree::names(part.get("required")));
    let are_few = names.take(REQUIRED_NAMES + 1).count() <= REQUIRED_NAMES;
    let required = json!(if are_few { required_by(&shape) } else { Vec::new() });
    let hint = are_few.then(|| alternatives_in_words(&shape)).flatten();

    let Value::Object(schema) = root else { return };
    schema.retain(|keyword, _| keyword != "$ref" && !NOT_AT_ROOT.contains(&keyword.as_str()));
    schema.insert("properties".into(), properties.into());
    schema.extend((required != json!([])).then(|| ("required".into(), required)));
    if let Some(hint) = hint {
        tree::add_to_description(schema, &hint);
    }
    normalize::gather_definitions(root);
}

fn distinct(mut schemas: Vec<&Value>) -> Vec<&Value> {
    let mut seen = HashSet::new();
    schemas.retain(|schema| seen.insert(ptr::from_ref(*schema)));
    schemas
}

fn required_by<'a>(shape: &Shape<'a>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    let named =
        distinct(shape.subschemas()).into_iter().flat_map(|part| tree::names(part.get("required")));
    named.filter(|name| seen.insert(*name) && shape.requires(name)).collect()
}

/// Which fields go together, since the flattened root no longer says so.
fn alternatives_in_words(shape: &Shape) -> Option<String> {
    match shape {
        Shape::Keywords(_) => None,
        Shape::AllOf(all) => all.iter().find_map(alternatives_in_words),
        Shape::AnyOf(any) => {
            let mut sets: Vec<_> = any.iter().map(required_by).collect();
            sets.dedup();
            let is_telling = sets.len() > 1 && sets.iter().all(|set| !set.is_empty());
            let sets: Vec<_> = sets.iter().map(|set| format!("({})", set.join(", "))).collect();
            is_telling.then(|| format!("Give one of these sets of fields: {}.", sets.join(" or ")))
        }
    }
}

/// Many apps read only `items`. Where no item may follow `prefixItems`, it can repeat their types.
fn describe_closed_tuple(schema: &mut Map<String, Value>) {
    let Some(Value::Array(first)) = schema.get("prefixItems") else { return };
    let length = first.len() as u64;
    let most = schema.get("maxItems").and_then(Value::as_u64).filter(|most| *most <= length);
    let is_closed = most.is_some() || schema.get("items") == Some(&Value::Bool(false));
    let types: Option<BTreeSet<_>> = first.iter().map(|item| item["type"].as_str()).collect();
    let Some(types) = types.filter(|_| is_closed) else { return };
    let items = json!({"type": types});
    schema.insert("items".into(), items);
    schema.insert("maxItems".into(), most.unwrap_or(length).into());
}

/// Turns a list of types into `anyOf`, and gives each alternative the keywords for its type.
fn split_types(schema: &mut Map<String, Value>) {
    let Some(Value::Array(types)) = schema.get("type").cloned() else { return };
    if let [only] = types.as_slice() {
        schema.insert("type".into(), only.clone());
        return;
    }
    let keywords_for = |kind: &Value| keywords_of_type(kind.as_str().unwrap_or_default());
    let alternative = |kind: &Value| {
        let own =
            keywords_for(kind).iter().filter_map(|keyword| Some((*keyword, schema.get(*keyword)?)));
        [("type", kind)]
            .into_iter()
            .chain(own)
            .map(|(keyword, value)| (keyword, value.clone()))
            .collect()
    };
    let alternatives: Vec<Value> = types.iter().map(alternative).collect();
    schema.retain(|keyword, _| {
        keyword != "type"
            && !types.iter().any(|kind| keywords_for(kind).contains(&keyword.as_str()))
    });
    if schema.contains_key("anyOf") {
        tree::also_require(schema, json!({"anyOf": alternatives}));
    } else {
        schema.insert("anyOf".into(), alternatives.into());
    }
}

fn keywords_of_type(name: &str) -> &'static [&'static str] {
    match name {
        "string" => &["minLength", "maxLength", "pattern"],
        "integer" | "number" => {
            &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]
        }
        "array" => &[
            "items",
            "prefixItems",
            "minItems",
            "maxItems",
            "uniqueItems",
            "contains",
            "minContains",
            "maxContains",
        ],
        "object" => &[
            "properties",
            "required",
            "additionalProperties",
            "patternProperties",
            "propertyNames",
            "minProperties",
            "maxProperties",
        ],
        _ => &[],
    }
}
