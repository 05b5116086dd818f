//! JSON as MiniJinja's values, and back.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use minijinja::value::{Enumerator, Object, Value, ValueKind};
use minijinja::{Error, ErrorKind};
use serde_json::{Number, Value as Json};

use super::engine::invalid;
use super::names::folded;

/// Below this, a float holds every whole number exactly.
const EXACT_FLOATS: f64 = (1_u64 << 53) as f64;

pub(super) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => ().into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => (number.as_u64().map(Value::from))
            .or_else(|| number.as_i64().map(Value::from))
            .unwrap_or_else(|| number.as_f64().into()),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(fields) => Value::from_object(Fields {
            keys: fields.keys().map(|key| key.as_str().into()).collect(),
            exact: fields.iter().map(|(key, field)| (key.clone(), from_json(field))).collect(),
            folded: OnceLock::new(),
        }),
    }
}

/// A whole number is written without a fraction, so that `10 / 2` fits where an integer is asked for.
pub(super) fn to_json(value: &Value) -> Result<Json, Error> {
    Ok(match value.kind() {
        ValueKind::None => Json::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::String => value.as_str().into(),
        ValueKind::Number => {
            let number = match f64::try_from(value.clone()) {
                _ if value.is_integer() => {
                    i128::try_from(value.clone()).ok().and_then(Number::from_i128)
                }
                Ok(float) if float.fract() == 0.0 && float.abs() < EXACT_FLOATS => {
                    Some((float as i64).into())
                }
                float => Number::from_f64(float?),
            };
            number.ok_or_else(|| invalid("the number is too large for JSON"))?.into()
        }
        ValueKind::Seq | ValueKind::Iterable => {
            value.try_iter()?.map(|item| to_json(&item)).collect::<Result<_, _>>()?
        }
        ValueKind::Map => (value.try_iter()?)
            .map(|key| Ok((key.to_string(), to_json(&value.get_item(&key)?)?)))
            .collect::<Result<_, Error>>()?,
        _ => return Err(ErrorKind::UndefinedError.into()),
    })
}

/// A JSON object whose keys match in any letter case. An exact match wins.
#[derive(Debug)]
struct Fields {
    keys: Vec<Value>,
    exact: HashMap<String, Value>,
    folded: OnceLock<HashMap<String, Value>>,
}

impl Object for Fields {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        // Items go by their ids, which are numbers.
        let id = key.is_integer().then(|| key.to_string());
        let key = key.as_str().or(id.as_deref())?;
        let loosely = || {
            let by_folded_key = self.folded.get_or_init(|| {
                let keys = self.keys.iter().rev().filter_map(Value::as_str);
                keys.filter_map(|key| Some((folded(key).collect(), self.exact.get(key)?.clone())))
                    .collect()
            });
            by_folded_key.get(&folded(key).collect::<String>())
        };
        self.exact.get(key).or_else(loosely).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let fields = Arc::clone(self);
        Enumerator::RevIter(Box::new((0..self.keys.len()).map(move |at| fields.keys[at].clone())))
    }
}
