//! The schemas of the own tools, derived from their argument types. The assistant pays for every
//! byte of them in each conversation.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{portable, tree};

/// A compact schema that every AI app takes: no references, no unions, and one type a field.
///
/// An `Option` is simply not required, since a `null` for it is dropped before validation.
pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // The type's own doc comment is for programmers; the tool has a description.
    schema.remove("description");
    // A struct without braces would take `null`.
    schema.insert("type".into(), "object".into());
    let mut schema = schema.to_value();
    tree::edit_all(&mut schema, &mut |schema| {
        drop_null(schema);
        merge_constants(schema);
        drop_redundant(schema);
    });
    portable::spell_out(&mut schema);
    schema
}

fn drop_null(schema: &mut Map<String, Value>) {
    if let Some(Value::Array(alternatives)) = schema.get("anyOf")
        && let [Value::Object(only), null] = alternatives.as_slice()
        && null["type"] == "null"
    {
        let only = only.clone();
        schema.shift_remove("anyOf");
        for (keyword, value) in only {
            schema.entry(keyword).or_insert(value);
        }
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(options)) = schema.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
}

/// An enum whose variants have doc comments comes as a `oneOf`. This makes it a plain `enum`.
fn merge_constants(schema: &mut Map<String, Value>) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else { return };
    let mut options = Vec::new();
    for variant in variants {
        let before = options.len();
        options.extend(tree::names(variant.get("const").or(variant.get("enum"))));
        if options.len() == before {
            return;
        }
    }
    let options = json!(options);
    schema.shift_remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), options);
}

fn drop_redundant(schema: &mut Map<String, Value>) {
    schema.retain(|keyword, value| match keyword.as_str() {
        "title" | "format" => false,
        "default" => !(value.is_null() || *value == json!([]) || *value == json!({})),
        _ => true,
    });
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}
