//! The lines of the trace files.

use std::borrow::Cow;
use std::fmt::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};
use tracing::Level;
use tracing::field::{Field, Visit};
use xivmcp_messages::text;

pub const VERSION: u32 = 1;
/// The fields that tie a line to its call, its job and their audit lines.
pub const IDS: [&str; 5] = ["call", "job", "plugin", "tool", "asker"];
const VALUE_BYTES: usize = 2000;
/// Every key and secret that the host makes is this many hex digits.
const SECRET_DIGITS: usize = 64;
const HIDDEN: &str = "(hidden)";

/// One call or job, with its stages. While it is `open`, a later line replaces this one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    pub v: u32,
    /// When it began.
    pub time: Timestamp,
    /// `call` or `job`.
    pub span: Cow<'static, str>,
    #[serde(flatten)]
    pub fields: Fields,
    pub duration_us: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    pub stages: Vec<StageRecord>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StageRecord {
    pub stage: Cow<'static, str>,
    /// Since the trace began.
    pub at_us: u64,
    /// `None` while it lasts.
    pub duration_us: Option<u64>,
    #[serde(flatten)]
    pub fields: Fields,
}

/// One log line, with the ids of the call or job that it happened in.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogLine {
    pub v: u32,
    pub time: Timestamp,
    pub level: Cow<'static, str>,
    pub target: Cow<'static, str>,
    #[serde(flatten)]
    pub fields: Fields,
}

impl LogLine {
    pub fn now(level: Level, target: &'static str, fields: Fields) -> Self {
        let level = level.as_str().into();
        Self { v: VERSION, time: Timestamp::now(), level, target: target.into(), fields }
    }
}

/// The fields of a span or a log line, in the order in which they were first set.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub struct Fields(Vec<(Cow<'static, str>, Value)>);

impl Fields {
    pub fn with_capacity(fields: usize) -> Self {
        Self(Vec::with_capacity(fields))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name)?.1.as_str()
    }

    /// Each name, and its value as a person would write it.
    pub fn iter(&self) -> impl Iterator<Item = (&str, String)> {
        let written =
            |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.0.iter().map(move |(name, value)| (name.as_ref(), written(value)))
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<Value>) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, earlier)) => *earlier = value.into(),
            None => self.0.push((name.into(), value.into())),
        }
    }

    pub(super) fn inherit_ids(&mut self, from: &Self) {
        for id in IDS {
            if let (None, Some(value)) = (self.text(id), from.text(id)) {
                self.set(id, value);
            }
        }
    }

    /// Removes control characters, and hides anything shaped like a key.
    pub(super) fn clean(&mut self) {
        for (_, value) in &mut self.0 {
            let Value::String(words) = value else { continue };
            if words.contains(text::is_unsafe) {
                *words = text::line(words, VALUE_BYTES);
            }
            if words.len() >= SECRET_DIGITS {
                *words = without_secrets(words);
            }
        }
    }
}

fn without_secrets(words: &str) -> String {
    let is_digit = |c: char| c.is_ascii_hexdigit();
    let mut safe = String::with_capacity(words.len());
    for piece in words.split_inclusive(|c| !is_digit(c)) {
        let after = piece.trim_start_matches(is_digit);
        if piece.len() - after.len() >= SECRET_DIGITS {
            safe.extend([HIDDEN, after]);
        } else {
            safe.push_str(piece);
        }
    }
    safe
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl From<Map<String, Value>> for Fields {
    fn from(fields: Map<String, Value>) -> Self {
        Self(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

impl Visit for Fields {
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field.name(), value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field.name(), value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let mut words = BoundedText(String::with_capacity(24));
        if write!(words, "{value:?}").is_err() {
            // The cut may have gone through a key, and left too little of it to be known as one.
            words.0.truncate(words.0.trim_end_matches(|c: char| c.is_ascii_hexdigit()).len());
            words.0.push('…');
        }
        self.set(field.name(), words.0);
    }
}

/// Stops a value's formatting at the bound, so that a huge one costs no more than a long one.
struct BoundedText(String);

impl Write for BoundedText {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let fits = more.floor_char_boundary(VALUE_BYTES - self.0.len());
        self.0.push_str(&more[..fits]);
        if fits == more.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
