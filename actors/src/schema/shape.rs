//! What a schema says for certain about the type of one value in the arguments.
//!
//! It errs to one side only: a type that it rules out can never validate.

use enumset::{EnumSet, EnumSetType};
use serde_json::{Map, Value};

use super::tree;

#[derive(Debug, EnumSetType)]
pub enum Kind {
    Boolean,
    Integer,
    /// A number that is no integer.
    Fraction,
    String,
    Array,
    Object,
    Null,
}

pub type Kinds = EnumSet<Kind>;

impl Kind {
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

    pub fn named(name: &str) -> Kinds {
        match name {
            "null" => Self::Null.into(),
            "boolean" => Self::Boolean.into(),
            "integer" => Self::Integer.into(),
            "number" => Self::Integer | Self::Fraction,
            "string" => Self::String.into(),
            "array" => Self::Array.into(),
            "object" => Self::Object.into(),
            _ => Kinds::all(),
        }
    }
}

/// Subschemas, with their references followed.
#[derive(Debug)]
pub enum Shape<'a> {
    /// One subschema's own keywords.
    Keywords(&'a Value),
    All(Vec<Self>),
    Either(Vec<Self>),
}

impl<'a> Shape<'a> {
    const ANYTHING: Self = Self::All(Vec::new());

    /// Ends because registration refused references that go in a circle.
    pub fn of(root: &'a Value, schema: &'a Value) -> Self {
        let inner = |keyword| tree::under(schema, keyword).into_iter().map(|it| Self::of(root, it));
        let mut all: Vec<_> = inner("allOf").collect();
        all.extend(tree::referred(root, schema).map(|target| Self::of(root, target)));
        for keyword in ["anyOf", "oneOf"].into_iter().filter(|key| schema.get(key).is_some()) {
            all.push(Self::Either(inner(keyword).collect()));
        }
        if all.is_empty() {
            return Self::Keywords(schema);
        }
        all.push(Self::Keywords(schema));
        Self::All(all)
    }

    pub fn kinds(&self) -> Kinds {
        match self {
            Self::Keywords(schema) => own_kinds(schema),
            Self::All(all) => all.iter().fold(Kinds::all(), |kinds, it| kinds & it.kinds()),
            Self::Either(any) => any.iter().fold(Kinds::empty(), |kinds, it| kinds | it.kinds()),
        }
    }

    pub fn requires(&self, name: &str) -> bool {
        match self {
            Self::Keywords(schema) => tree::names(schema.get("required")).any(|it| it == name),
            Self::All(all) => all.iter().any(|shape| shape.requires(name)),
            Self::Either(any) => any.iter().all(|shape| shape.requires(name)),
        }
    }

    /// This shape without the alternatives that an array or object plainly is not.
    pub fn narrowed(&self, value: &Value, is_open: &dyn Fn(&str) -> bool) -> Self {
        match self {
            Self::Keywords(schema) => Self::Keywords(schema),
            Self::All(all) => Self::All(all.iter().map(|it| it.narrowed(value, is_open)).collect()),
            Self::Either(any) => {
                let possible = any.iter().filter(|shape| {
                    shape.kinds().contains(Kind::of(value))
                        && value.as_object().is_none_or(|fields| shape.tags_match(fields, is_open))
                });
                let possible: Vec<_> = possible.map(|it| it.narrowed(value, is_open)).collect();
                if possible.is_empty() { Self::ANYTHING } else { Self::Either(possible) }
            }
        }
    }

    /// Whether no field contradicts a `const` string, which is how unions tag their alternatives.
    fn tags_match(&self, fields: &Map<String, Value>, is_open: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Keywords(schema) => fields.iter().all(|(name, given)| {
                let tag = tree::property(schema, name).and_then(|it| it.get("const")?.as_str());
                tag.zip(given.as_str()).is_none_or(|(tag, given)| tag == given || is_open(given))
            }),
            Self::All(all) => all.iter().all(|shape| shape.tags_match(fields, is_open)),
            Self::Either(any) => any.iter().any(|shape| shape.tags_match(fields, is_open)),
        }
    }

    pub fn field(&self, root: &'a Value, name: &str) -> Self {
        self.part(root, &|schema| match tree::property(schema, name) {
            None if schema.get("patternProperties").is_none() => schema.get("additionalProperties"),
            named => named,
        })
    }

    pub fn item(&self, root: &'a Value, index: usize) -> Self {
        self.part(root, &|schema| {
            let (first, rest) = tree::items(schema);
            first.get(index).or(rest)
        })
    }

    fn part(&self, root: &'a Value, pick: &dyn Fn(&'a Value) -> Option<&'a Value>) -> Self {
        match self {
            Self::Keywords(schema) => pick(schema).map_or(Self::ANYTHING, |it| Self::of(root, it)),
            Self::All(all) => Self::joined(all.iter().map(|it| it.part(root, pick)), false),
            Self::Either(any) => Self::joined(any.iter().map(|it| it.part(root, pick)), true),
        }
    }

    /// Joins shapes without what says nothing, so that a shape does not grow with each level.
    fn joined(shapes: impl Iterator<Item = Self>, either: bool) -> Self {
        let mut telling = Vec::new();
        for shape in shapes {
            match shape {
                Self::All(all) if all.is_empty() && either => return Self::ANYTHING,
                Self::All(all) if !either => telling.extend(all),
                shape => telling.push(shape),
            }
        }
        match telling.len() {
            1 => telling.remove(0),
            _ if either => Self::Either(telling),
            _ => Self::All(telling),
        }
    }
}

fn own_kinds(schema: &Value) -> Kinds {
    match (schema.get("type"), schema.get("enum"), schema.get("const")) {
        (Some(types), ..) => tree::names(Some(types)).flat_map(Kind::named).collect(),
        (_, Some(Value::Array(options)), _) => options.iter().map(Kind::of).collect(),
        (.., Some(only)) => Kind::of(only).into(),
        _ if *schema == false => Kinds::empty(),
        _ => Kinds::all(),
    }
}
