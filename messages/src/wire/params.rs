//! Reading a method's params into their type.

use std::cell::RefCell;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::{Error, Map, Value};

use super::{RpcError, UnknownKeys};
use crate::text::line;

/// For a reader that goes on past keys that it does not know.
pub fn read_params<T: DeserializeOwned>(method: &str, params: Value) -> Result<T, RpcError> {
    read_params_noting(method, &params, &mut UnknownKeys::default())
}

/// Absent params are an empty object, and so is the empty list that some libraries send for none.
pub fn read_params_noting<T: DeserializeOwned>(
    method: &str,
    params: &Value,
    unknown: &mut UnknownKeys,
) -> Result<T, RpcError> {
    let none = Value::Object(Map::new());
    let value = match params {
        Value::Object(_) => params,
        Value::Null => &none,
        Value::Array(items) if items.is_empty() => &none,
        _ => return Err(unfit(method, "they are not an object")),
    };
    read_noting(value, unknown)
        .map_err(|error| unfit(method, line(&error.to_string(), 400).trim_end_matches('.')))
}

/// Reads any value. An error names the place in it.
pub fn read_noting<T: DeserializeOwned>(
    value: &Value,
    unknown: &mut UnknownKeys,
) -> Result<T, serde_path_to_error::Error<Error>> {
    let noted = RefCell::new(std::mem::take(unknown));
    let read = T::deserialize(NotingReader { value, unknown: &noted });
    *unknown = noted.take();
    // Keeping track of the place is slow, so only a failure is read again to find it.
    read.or_else(|_| serde_path_to_error::deserialize(NotingReader { value, unknown: &noted }))
}

pub(super) fn unfit(method: &str, problem: &str) -> RpcError {
    let message = format!("The params of {method} do not fit: {problem}. See docs/ipc.md.");
    RpcError::new(RpcError::INVALID_PARAMS, message)
}

/// Reads a value, and notes each key that a struct in it lacks, beside the keys that it has.
#[derive(Clone, Copy)]
struct NotingReader<'a> {
    value: &'a Value,
    unknown: &'a RefCell<UnknownKeys>,
}

impl<'a> IntoDeserializer<'a, Error> for NotingReader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for NotingReader<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.value.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let Value::Array(items) = self.value else { return self.value.deserialize_seq(visitor) };
        let items = items.iter().map(|value| Self { value, ..self });
        SeqDeserializer::<_, Error>::new(items).deserialize_any(visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let Value::Object(fields) = self.value else { return self.value.deserialize_map(visitor) };
        let fields = fields.iter().map(|(key, value)| (key.as_str(), Self { value, ..self }));
        MapDeserializer::<_, Error>::new(fields).deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if let Value::Object(fields) = self.value {
            self.unknown.borrow_mut().note(fields.keys(), known);
        }
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.value.deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.value.deserialize_enum(name, variants, visitor)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct tuple tuple_struct identifier ignored_any
    }
}
