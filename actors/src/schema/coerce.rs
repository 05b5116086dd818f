//! Coerces arguments to the schema's types where that is unambiguous: `"90"` and `90.0` for an
//! integer, `5111` for a string, an array sent as a string, `null` or `""` for a field that was
//! meant to be left out.

use serde_json::{Map, Value};
use xivmcp_messages::limits::JSON_NESTING;
use xivmcp_messages::text::grouped;
use xivmcp_messages::wire::replace_lone_surrogates;
use xivmcp_messages::{Refusal, refuse};

use super::shape::{JsonType, JsonTypes, Shape};
use super::{Author, CompiledSchema, PlaceholderTest};

/// Below this, a float holds every integer exactly.
const EXACT_INTEGER_LIMIT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// The levels of a message around its arguments. JSON that came inside a string has not been
/// checked for nesting yet, and must fit into the message that takes it to the plugin.
const ENVELOPE_LEVELS: usize = 2;

/// Coerces the arguments in place, and returns how many values they hold.
pub fn arguments(
    schema: &CompiledSchema,
    args: &mut Value,
    max_values: usize,
    has_placeholder: PlaceholderTest,
) -> Result<usize, Refusal> {
    if args.is_null() || *args == "" {
        *args = Map::new().into();
    }
    let root = &schema.root;
    let mut coercer = Coercer { schema, has_placeholder, values: 1, max_values };
    coercer.coerce(args, &Shape::of(root, root), JsonType::Object.into(), 0, JSON_NESTING)?;
    Ok(coercer.values)
}

struct Coercer<'a> {
    schema: &'a CompiledSchema,
    has_placeholder: PlaceholderTest<'a>,
    values: usize,
    max_values: usize,
}

impl<'a> Coercer<'a> {
    fn coerce(
        &mut self,
        value: &mut Value,
        shape: &Shape<'a>,
        types: JsonTypes,
        depth: usize,
        mut max_depth: usize,
    ) -> Result<(), Refusal> {
        if let Value::String(text) = value
            && !types.contains(JsonType::String)
            && !(self.has_placeholder)(text)
            && let Some(parsed) = parse_as(text, types)
        {
            *value = parsed;
            max_depth = JSON_NESTING - ENVELOPE_LEVELS;
        }
        if !types.contains(JsonType::Fraction)
            && let Some(integer) = exact_integer(value)
        {
            *value = integer.into();
        }
        if types.contains(JsonType::String)
            && !types.contains(JsonType::of(value))
            && let Some(text) = as_text(value)
        {
            *value = text.into();
        }
        self.values += match value {
            Value::Array(items) => items.len(),
            Value::Object(fields) => fields.len(),
            _ => return Ok(()),
        };
        if self.values > self.max_values {
            refuse!(
                "The arguments hold more than {} values, the limit for this tool. Send fewer.",
                grouped(self.max_values as u64)
            );
        }
        if depth >= max_depth {
            refuse!(
                "The arguments nest deeper than a message's {JSON_NESTING} levels. Flatten them."
            );
        }

        if let Value::Object(fields) = value {
            self.schema.aliases.restore(fields, shape)?;
        }
        let root = &self.schema.root;
        let shape = shape.narrowed(value, self.has_placeholder);
        for (index, item) in value.as_array_mut().into_iter().flatten().enumerate() {
            let shape = shape.item(root, index);
            self.coerce(item, &shape, shape.types(), depth + 1, max_depth)?;
        }
        let Value::Object(fields) = value else { return Ok(()) };
        for (name, field) in fields.iter_mut() {
            let shape = shape.field(root, name);
            self.coerce(field, &shape, shape.types(), depth + 1, max_depth)?;
        }
        fields.retain(|name, field| !self.means_absent(field, name, &shape));
        Ok(())
    }

    /// Models fill the optional fields that they do not use with `null` or `""`.
    fn means_absent(&self, field: &Value, name: &str, object: &Shape<'a>) -> bool {
        let takes = |json_type| object.field(&self.schema.root, name).types().contains(json_type);
        let is_filler = match field {
            Value::Null => !takes(JsonType::Null),
            Value::String(text) if text.is_empty() => {
                object.declares(name)
                    && (self.schema.author == Author::Host || !takes(JsonType::String))
            }
            _ => false,
        };
        is_filler && !object.requires(name)
    }
}

/// The text that an app took for a number or a boolean, unless that has lost digits.
fn as_text(value: &Value) -> Option<String> {
    // JavaScript has rounded any whole number from 2^53 on.
    let is_exact = value.as_i64().is_some_and(|whole| whole.unsigned_abs() < 1 << 53);
    let lost_digits = JsonType::of(value) == JsonType::Integer && !is_exact;
    (value.is_boolean() || (value.is_number() && !lost_digits)).then(|| value.to_string())
}

/// Parses a string as JSON, if that gives one of the wanted types.
fn parse_as(text: &str, wanted: JsonTypes) -> Option<Value> {
    let value = match text.trim() {
        "True" | "TRUE" => true.into(),
        "False" | "FALSE" => false.into(),
        json => serde_json::from_slice(&replace_lone_surrogates(json.as_bytes())).ok()?,
    };
    let json_type = JsonType::of(&value);
    let lost_digits = json_type == JsonType::Integer
        && !wanted.contains(JsonType::Fraction)
        && value.is_f64()
        && exact_integer(&value).is_none();
    (wanted.contains(json_type) && !lost_digits).then_some(value)
}

/// The integer that a float such as `90.0` stands for.
fn exact_integer(value: &Value) -> Option<i64> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() < EXACT_INTEGER_LIMIT).then_some(float as i64)
}
