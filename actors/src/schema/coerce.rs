//! Undoes what AI apps do to arguments, where the schema leaves no doubt: `"90"` and `90.0` for an
//! integer, an array sent as a string, `null` for a field that was meant to be left out.

use serde_json::{Map, Value};
use xivmcp_messages::limits::JSON_NESTING;
use xivmcp_messages::text::grouped;
use xivmcp_messages::{Refusal, refuse};

use super::shape::{Kind, Kinds, Shape};

/// From here on, a float no longer tells neighbouring integers apart.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// The levels of a message around its arguments. What came as a string has not met the nesting
/// limit yet, and must fit into the message that takes it to the plugin.
const ENVELOPE: usize = 2;

/// Mends the arguments in place, and returns how many values they hold.
pub fn arguments(
    root: &Value,
    args: &mut Value,
    max_values: usize,
    is_open: &dyn Fn(&str) -> bool,
) -> Result<usize, Refusal> {
    if args.is_null() {
        *args = Map::new().into();
    }
    let mut mender = Mender { root, is_open, values: 1, max_values };
    mender.mend(args, &Shape::of(root, root), Kind::Object.into(), 0, JSON_NESTING)?;
    Ok(mender.values)
}

struct Mender<'a> {
    root: &'a Value,
    is_open: &'a dyn Fn(&str) -> bool,
    values: usize,
    max_values: usize,
}

impl<'a> Mender<'a> {
    fn mend(
        &mut self,
        value: &mut Value,
        shape: &Shape<'a>,
        kinds: Kinds,
        depth: usize,
        mut max_depth: usize,
    ) -> Result<(), Refusal> {
        if let Value::String(text) = value
            && !kinds.contains(Kind::String)
            && !(self.is_open)(text)
            && let Some(meant) = unquoted(text, kinds)
        {
            *value = meant;
            max_depth = JSON_NESTING - ENVELOPE;
        }
        if !kinds.contains(Kind::Fraction)
            && let Some(integer) = exact_integer(value)
        {
            *value = integer.into();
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

        let (root, shape) = (self.root, shape.narrowed(value, self.is_open));
        for (index, item) in value.as_array_mut().into_iter().flatten().enumerate() {
            let shape = shape.item(root, index);
            self.mend(item, &shape, shape.kinds(), depth + 1, max_depth)?;
        }
        let Value::Object(fields) = value else { return Ok(()) };
        for (name, field) in fields.iter_mut() {
            let shape = shape.field(root, name);
            self.mend(field, &shape, shape.kinds(), depth + 1, max_depth)?;
        }
        fields.retain(|name, field| {
            !field.is_null()
                || shape.field(root, name).kinds().contains(Kind::Null)
                || shape.requires(name)
        });
        Ok(())
    }
}

/// The value that a string spells, if it is of a wanted kind.
fn unquoted(text: &str, wanted: Kinds) -> Option<Value> {
    let value = match text.trim() {
        "True" | "TRUE" => true.into(),
        "False" | "FALSE" => false.into(),
        json => serde_json::from_str(json).ok()?,
    };
    let kind = Kind::of(&value);
    let lost_digits = kind == Kind::Integer
        && !wanted.contains(Kind::Fraction)
        && value.is_f64()
        && exact_integer(&value).is_none();
    (wanted.contains(kind) && !lost_digits).then_some(value)
}

/// The integer that a float such as `90.0` stands for.
fn exact_integer(value: &Value) -> Option<i64> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() < EXACT_INTEGERS).then_some(float as i64)
}
