//! JSON that stays text until it is needed. Parsed, a list of small numbers is 36 times as large.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::Refusal;
use crate::compact_json::{Compact, RESERVED_KEY};

/// One JSON value, on one line. Clones share the text.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct JsonText(Arc<RawValue>);

impl JsonText {
    /// For the host's own types, and for values as they were read, which always have a text.
    pub fn of(value: &impl Serialize) -> Self {
        Self::try_of(value).unwrap_or_default()
    }

    /// For a value that was computed or changed. serde_json keeps one key for itself, since it
    /// would read an object that begins with it as other JSON.
    pub fn try_of(value: &impl Serialize) -> Result<Self, Refusal> {
        let reserved =
            |_| Refusal::new(format!(r#"The key "{RESERVED_KEY}" is reserved. Rename it."#));
        to_raw_value(value).map(|text| Self(text.into())).map_err(reserved)
    }

    pub fn empty_object() -> Self {
        Self::of(&serde_json::Map::new())
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub fn bytes(&self) -> usize {
        self.as_str().len()
    }

    pub fn parse(&self) -> Value {
        serde_json::from_str::<Compact>(self.as_str()).unwrap_or_default().0
    }

    pub fn is_empty_object(&self) -> bool {
        self.as_str() == "{}"
    }

    pub fn is_string(&self) -> bool {
        self.as_str().starts_with('"')
    }

    /// What a string holds, and the JSON of any other value.
    pub fn unquoted(&self) -> Cow<'_, str> {
        match self.is_string() {
            true => serde_json::from_str::<String>(self.as_str()).unwrap_or_default().into(),
            false => self.as_str().into(),
        }
    }

    /// For a field inside a flattened struct, where serde cannot hand over the text.
    pub fn deserialize_parsed<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Compact::deserialize(input).map(|Compact(value)| value.into())
    }
}

impl Default for JsonText {
    fn default() -> Self {
        Self(RawValue::NULL.to_owned().into())
    }
}

impl From<Value> for JsonText {
    fn from(value: Value) -> Self {
        Self::of(&value)
    }
}

impl PartialEq for JsonText {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = Box::<RawValue>::deserialize(input)?;
        // A line break would end the journal's line, or the message, that it is copied into.
        if text.get().contains('\n') || text.get().contains('\r') {
            let Compact(value) = serde_json::from_str(text.get()).map_err(D::Error::custom)?;
            return Ok(value.into());
        }
        Ok(Self(text.into()))
    }
}

/// A JSON array as text, of which one item can be had without reading the others.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "JsonText", into = "JsonText")]
pub struct JsonList {
    text: JsonText,
    /// The offset just after each item.
    ends: Arc<[u32]>,
}

impl JsonList {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> Option<JsonText> {
        let end = *self.ends.get(index)? as usize;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        // Before each item comes the opening bracket or a comma.
        let item = self.text.as_str()[start..end].trim_start().get(1..)?;
        serde_json::from_str(item).ok()
    }
}

impl TryFrom<JsonText> for JsonList {
    type Error = serde_json::Error;

    fn try_from(text: JsonText) -> Result<Self, Self::Error> {
        let items: Vec<&RawValue> = serde_json::from_str(text.as_str())?;
        let start = text.as_str().as_ptr().addr();
        let end = |item: &&RawValue| (item.get().as_ptr().addr() + item.get().len() - start) as u32;
        let ends = items.iter().map(end).collect();
        Ok(Self { text, ends })
    }
}

impl From<JsonList> for JsonText {
    fn from(list: JsonList) -> Self {
        list.text
    }
}

/// Whether a value's JSON has more than this many bytes. It writes no further than that.
pub fn is_longer_than(value: &impl Serialize, bytes: usize) -> bool {
    struct Room(usize);

    impl io::Write for Room {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    serde_json::to_writer(Room(bytes), value).is_err()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_that_is_read_has_no_line_break() {
        let text: JsonText = serde_json::from_str("{\r\n \"a\": [1,\n2], \"b\": \"\\n\"}").unwrap();
        assert_eq!(text.as_str(), r#"{"a":[1,2],"b":"\n"}"#);
    }

    #[test]
    fn a_list_gives_each_item() {
        let list: JsonList = serde_json::from_str(r#"[ [1,2] , "鉄,]",{"a":[]},null ]"#).unwrap();
        let items: Vec<_> = (0..5).filter_map(|at| list.get(at)).map(|it| it.parse()).collect();
        assert_eq!((json!(items), list.count()), (json!([[1, 2], "鉄,]", {"a": []}, null]), 4));
        assert!(serde_json::from_str::<JsonList>("{}").is_err());
    }

    #[test]
    fn a_length_is_passed_only_beyond_its_last_byte() {
        assert_eq!([4, 5].map(|bytes| is_longer_than(&json!("鉄"), bytes)), [true, false]);
    }
}
