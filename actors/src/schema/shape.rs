//! What a schema says for certain about the type of one value in the arguments.
//!
//! A type that it rules out can never validate. One that it allows may still fail.

use enumset::{EnumSet, EnumSetType};
use serde_json::Value;

use super::{PlaceholderTest, tree};

#[derive(Debug, EnumSetType)]
pub enum JsonType {
    Boolean,
    Integer,
    /// A number that is no integer.
    Fraction,
    String,
    Array,
    Object,
    Null,
}

pub type JsonTypes = EnumSet<JsonType>;

impl JsonType {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) if value.as_f64().is_some_and(|n| n.fract() == 0.0) => Self::Integer,
            Value::Number(_) => Self::Fraction,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    pub fn named(name: &str) -> JsonTypes {
        match name {
            "null" => Self::Null.into(),
            "boolean" => Self::Boolean.into(),
            "integer" => Self::Integer.into(),
            "number" => Self::Integer | Self::Fraction,
            "string" => Self::String.into(),
            "array" => Self::Array.into(),
            "object" => Self::Object.into(),
            _ => JsonTypes::all(),
        }
    }
}

/// The subschemas that apply to one value, with their references resolved.
#[derive(Debug)]
pub enum Shape<'a> {
    /// One subschema's own keywords.
    Keywords(&'a Value),
    AllOf(Vec<Self>),
    AnyOf(Vec<Self>),
}

impl<'a> Shape<'a> {
    const ANYTHING: Self = Self::AllOf(Vec::new());
    /// The keywords whose subschemas become part of a shape, or of its members' shapes.
    pub const FOLLOWED: [&'static str; 8] = [
        "allOf",
        "anyOf",
        "oneOf",
        "$defs",
        "properties",
        "additionalProperties",
        "prefixItems",
        "items",
    ];

    /// The recursion ends, since registration refuses circular references.
    pub fn of(root: &'a Value, schema: &'a Value) -> Self {
        let inner = |keyword| tree::under(schema, keyword).into_iter().map(|it| Self::of(root, it));
        let mut all: Vec<_> = inner("allOf").collect();
        all.extend(tree::ref_target(root, schema).map(|target| Self::of(root, target)));
        for keyword in ["anyOf", "oneOf"].into_iter().filter(|key| schema.get(key).is_some()) {
            all.push(Self::AnyOf(inner(keyword).collect()));
        }
        if all.is_empty() {
            return Self::Keywords(schema);
        }
        all.push(Self::Keywords(schema));
        Self::AllOf(all)
    }

    pub fn types(&self) -> JsonTypes {
        match self {
            Self::Keywords(schema) => declared_types(schema),
            Self::AllOf(all) => all.iter().fold(JsonTypes::all(), |types, it| types & it.types()),
            Self::AnyOf(any) => any.iter().fold(JsonTypes::empty(), |types, it| types | it.types()),
        }
    }

    pub fn requires(&self, name: &str) -> bool {
        match self {
            Self::Keywords(schema) => tree::names(schema.get("required")).any(|it| it == name),
            Self::AllOf(all) => all.iter().any(|shape| shape.requires(name)),
            Self::AnyOf(any) => any.iter().all(|shape| shape.requires(name)),
        }
    }

    /// Whether any alternative describes or requires this field.
    pub fn declares(&self, name: &str) -> bool {
        match self {
            Self::Keywords(schema) => tree::property(schema, name).is_some() || self.requires(name),
            Self::AllOf(shapes) | Self::AnyOf(shapes) => shapes.iter().any(|it| it.declares(name)),
        }
    }

    pub fn subschemas(&self) -> Vec<&'a Value> {
        match self {
            Self::Keywords(schema) => vec![schema],
            Self::AllOf(shapes) | Self::AnyOf(shapes) => {
                shapes.iter().flat_map(Self::subschemas).collect()
            }
        }
    }

    /// This shape without the alternatives that `value` cannot match, by its type or its tags.
    pub fn narrowed(&self, value: &Value, has_placeholder: PlaceholderTest) -> Self {
        match self {
            Self::Keywords(schema) => Self::Keywords(schema),
            Self::AllOf(all) => {
                Self::AllOf(all.iter().map(|it| it.narrowed(value, has_placeholder)).collect())
            }
            Self::AnyOf(any) => {
                let possible: Vec<_> = any
                    .iter()
                    .filter(|shape| shape.types().contains(JsonType::of(value)))
                    .filter(|shape| shape.tags_match(value, has_placeholder))
                    .map(|shape| shape.narrowed(value, has_placeholder))
                    .collect();
                if possible.is_empty() { Self::ANYTHING } else { Self::AnyOf(possible) }
            }
        }
    }

    /// Whether no field contradicts a `const` string, which is how unions tag their alternatives.
    fn tags_match(&self, value: &Value, has_placeholder: PlaceholderTest) -> bool {
        let Value::Object(fields) = value else { return true };
        match self {
            Self::Keywords(schema) => fields.iter().all(|(name, given)| {
                let tag = tree::property(schema, name).and_then(|it| it.get("const")?.as_str());
                tag.zip(given.as_str())
                    .is_none_or(|(tag, given)| tag == given || has_placeholder(given))
            }),
            Self::AllOf(all) => all.iter().all(|shape| shape.tags_match(value, has_placeholder)),
            Self::AnyOf(any) => any.iter().any(|shape| shape.tags_match(value, has_placeholder)),
        }
    }

    pub fn field(&self, root: &'a Value, name: &str) -> Self {
        self.member(root, &|schema| match tree::property(schema, name) {
            None if schema.get("patternProperties").is_none() => schema.get("additionalProperties"),
            named => named,
        })
    }

    pub fn item(&self, root: &'a Value, index: usize) -> Self {
        self.member(root, &|schema| tree::item(schema, index))
    }

    fn member(&self, root: &'a Value, pick: &dyn Fn(&'a Value) -> Option<&'a Value>) -> Self {
        match self {
            Self::Keywords(schema) => pick(schema).map_or(Self::ANYTHING, |it| Self::of(root, it)),
            Self::AllOf(all) => Self::all_of(all.iter().map(|it| it.member(root, pick))),
            Self::AnyOf(any) => Self::any_of(any.iter().map(|it| it.member(root, pick)).collect()),
        }
    }

    /// This and [`Self::any_of`] simplify, so that a shape does not grow with each level.
    fn all_of(shapes: impl Iterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        for shape in shapes {
            match shape {
                Self::AllOf(inner) => all.extend(inner),
                shape => all.push(shape),
            }
        }
        if all.len() == 1 { all.remove(0) } else { Self::AllOf(all) }
    }

    fn any_of(mut any: Vec<Self>) -> Self {
        if any.iter().any(|shape| matches!(shape, Self::AllOf(all) if all.is_empty())) {
            return Self::ANYTHING;
        }
        if any.len() == 1 { any.remove(0) } else { Self::AnyOf(any) }
    }
}

fn declared_types(schema: &Value) -> JsonTypes {
    match (schema.get("type"), schema.get("enum"), schema.get("const")) {
        (names @ Some(_), ..) => tree::names(names).flat_map(JsonType::named).collect(),
        (_, Some(Value::Array(options)), _) => options.iter().map(JsonType::of).collect(),
        (.., Some(only)) => JsonType::of(only).into(),
        _ if *schema == false => JsonTypes::empty(),
        _ => JsonTypes::all(),
    }
}
