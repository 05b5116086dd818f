//! The window's tree in TypeScript and C#, translated from its JSON Schema.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::{check_generated, pascal_case, read};
use crate::ui::{Reply, Request};

const SOURCE: &str = "messages/src/ui.rs";

/// Schemas by the name of their type.
type Types = Map<String, Value>;

/// `T` and every type that it contains.
fn types_of<T: JsonSchema>(settings: SchemaSettings) -> Types {
    let mut generator = settings.into_generator();
    generator.subschema_for::<T>();
    generator.take_definitions(false)
}

fn reply_types() -> Types {
    types_of::<Reply>(SchemaSettings::default().for_serialize())
}

fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn variants(schema: &Value) -> &[Value] {
    schema["oneOf"].as_array().map_or(&[], Vec::as_slice)
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The `T` of an `Option<T>`.
fn optional(schema: &Value) -> Option<Value> {
    if let Some([inner, _null]) = schema["anyOf"].as_array().map(Vec::as_slice) {
        return Some(inner.clone());
    }
    let mut inner = schema.clone();
    inner["type"] = schema["type"].as_array()?[0].clone();
    Some(inner)
}

/// The values of an enum without fields. Empty for any other type.
fn enum_values(schema: &Value) -> Vec<&Value> {
    let listed = schema["enum"].as_array().into_iter().flatten();
    listed.chain(schema.get("const")).chain(variants(schema).iter().flat_map(enum_values)).collect()
}

fn typescript(schema: &Value) -> String {
    if let Some(inner) = optional(schema) {
        return format!("{} | null", typescript(&inner));
    }
    let values: Vec<_> = enum_values(schema).into_iter().map(Value::to_string).collect();
    if !values.is_empty() {
        return values.join(" | ");
    }
    match schema["type"].as_str() {
        Some("array") => format!("{}[]", typescript(&schema["items"])),
        Some("integer" | "number") => "number".into(),
        Some(scalar @ ("string" | "boolean")) => scalar.into(),
        _ => typescript_object(schema),
    }
}

/// Its own fields, those of the type that it wraps, and those of one of its variants.
fn typescript_object(schema: &Value) -> String {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let field = |(name, schema): (&String, &Value)| {
        let mark = if required.contains(&name.as_str().into()) { "" } else { "?" };
        format!("{name}{mark}: {}", typescript(schema))
    };
    let fields: Vec<_> = properties(schema).map(field).collect();
    let variants: String =
        variants(schema).iter().map(|variant| format!("  | {}\n", typescript(variant))).collect();
    let members = [
        (!fields.is_empty()).then(|| format!("{{ {} }}", fields.join("; "))),
        reference(schema).map(str::to_owned),
        (!variants.is_empty()).then(|| format!("(\n{variants})")),
    ];
    members.into_iter().flatten().collect::<Vec<_>>().join(" & ")
}

#[test]
fn the_typescript_tree_is_current() {
    let types = types_of::<Request>(SchemaSettings::default()).into_iter().chain(reply_types());
    let declare = |(name, schema)| format!("export type {name} = {};", typescript(&schema));
    let lines: Vec<_> = types.map(declare).collect();
    check_generated("host/src/window/page/tree.d.ts", SOURCE, &lines);
}

/// An enum without fields is a string in C#, so that a value from a newer host can be read.
fn csharp(schema: &Value, types: &Types) -> String {
    if let Some(inner) = optional(schema) {
        return format!("{}?", csharp(&inner, types));
    }
    match (reference(schema), schema["type"].as_str()) {
        (Some(name), _) if enum_values(&types[name]).is_empty() => name.into(),
        (Some(_), _) | (_, Some("string")) => "string".into(),
        (_, Some("boolean")) => "bool".into(),
        (_, Some("integer")) if schema["minimum"] == 0 => "ulong".into(),
        (_, Some("array")) => format!("{}[]", csharp(&schema["items"], types)),
        _ => panic!("no C# type is known for {schema}"),
    }
}

/// The C# type and name of each field, in all the variants together.
fn csharp_fields(schema: &Value, types: &Types) -> Vec<(String, String)> {
    let own = properties(schema).map(|(name, field)| (csharp(field, types), pascal_case(name)));
    let inner = reference(schema).map(|name| &types[name]).into_iter().chain(variants(schema));
    let mut fields: Vec<(String, String)> = Vec::new();
    for (kind, name) in own.chain(inner.flat_map(|inner| csharp_fields(inner, types))) {
        match fields.iter_mut().find(|(_, known)| *known == name) {
            None => fields.push((kind, name)),
            Some((known, _)) if kind == format!("{known}?") => *known = kind,
            Some((known, _)) => {
                assert!(
                    known.strip_suffix('?') == Some(&kind) || *known == kind,
                    "{name} has two types"
                );
            }
        }
    }
    fields
}

/// A struct is a record. An enum is one class, with a default for each field that a variant lacks.
fn csharp_declaration(name: &str, types: &Types) -> String {
    let fields = csharp_fields(&types[name], types).into_iter();
    if variants(&types[name]).is_empty() {
        let fields: Vec<_> = fields.map(|(kind, field)| format!("{kind} {field}")).collect();
        return format!("internal sealed record {name}({});", fields.join(", "));
    }
    let property = |(kind, field): (String, String)| {
        let default = match kind.as_str() {
            "string" => r#" = "";"#,
            list if list.ends_with("[]") => " = [];",
            _ => "",
        };
        format!("    public {kind} {field} {{ get; set; }}{default}\n")
    };
    format!("internal sealed class {name}\n{{\n{}}}", fields.map(property).collect::<String>())
}

#[test]
fn the_csharp_tree_is_current() {
    let types = reply_types();
    let fields = types.values().flat_map(|schema| csharp_fields(schema, &types));
    let mut used: Vec<_> = fields.map(|(kind, _)| kind.replace(['?', '[', ']'], "")).collect();
    used.push("Reply".into());
    let names = types.keys().filter(|name| used.contains(name));
    let mut lines = vec!["namespace XivMcp.Ui;\n".to_owned()];
    lines.extend(names.map(|name| csharp_declaration(name, &types)));
    check_generated("host/dalamud/Ui/Tree.cs", SOURCE, &lines);
}

/// For the browser, the TypeScript compiler checks this.
#[test]
fn the_dalamud_plugin_draws_every_part() {
    let renderer = read("host/dalamud/Ui/PartRenderer.cs");
    let types = reply_types();
    let parts = variants(&types["Node"]);
    assert!(!parts.is_empty());
    for part in parts {
        let case = format!("case {}:", part["properties"]["part"]["const"]);
        assert!(renderer.contains(&case), "the Dalamud plugin has no {case}");
    }
}
