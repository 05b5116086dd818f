//! Parsing JSON that may be large. serde_json gives each list room for four items or more, so that
//! lists of short lists would take 150 times their text.

use std::fmt;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// serde_json reads an object that begins with this key as the JSON in its text.
pub(crate) const RESERVED_KEY: &str = "$serde_json::private::RawValue";

/// A value in which no list has room for more than twice its items.
#[derive(Default)]
pub struct Compact(pub Value);

impl<'de> Deserialize<'de> for Compact {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(CompactVisitor).map(Self)
    }
}

struct CompactVisitor;

macro_rules! visit_scalars {
    ($($method:ident($scalar:ty))*) => {$(
        fn $method<E: Error>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for CompactVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    visit_scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Compact(item)) = input.next_element()? {
            if items.len() == items.capacity() {
                items.reserve_exact(items.len().max(1));
            }
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((key, Compact(value))) = input.next_entry::<String, _>()? {
            if fields.is_empty() && key == RESERVED_KEY {
                return Err(A::Error::custom(format_args!("the key {key} is reserved")));
            }
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_what_serde_json_reads_and_leaves_short_lists_no_room() {
        let text = r#"{"b":[[0],[1,2]],"a":[null,true,-1,18446744073709551615,0.1,"鉄\n",{},[]],"a2":1,"a2":2}"#;
        let Compact(value) = serde_json::from_str(text).unwrap();
        assert_eq!(value.to_string(), serde_json::from_str::<Value>(text).unwrap().to_string());
        assert_eq!([0, 1].map(|at| value["b"][at].as_array().unwrap().capacity()), [1, 2]);
    }

    #[test]
    fn no_object_passes_for_other_json() {
        let disguised = format!(r#"[{{"{RESERVED_KEY}":"7"}}]"#);
        assert!(serde_json::from_str::<Compact>(&disguised).is_err());
    }
}
