//! Paths: a name, then keys in any letter case and indexes.

use serde_json::Value;
use xivmcp_messages::text;

use super::names::{Names, Root, is_same};

const KEYS_NAMED: usize = 20;
/// How many bytes of keys one step may search for a match in another letter case.
const SEARCH_BYTES: usize = 1024 * 1024;

#[derive(Debug)]
pub(super) struct Path<'a> {
    pub root: Root<'a>,
    /// The root's name, as it was written.
    pub name: String,
    pub keys: Vec<String>,
}

impl<'a> Path<'a> {
    /// All of `source` as a path that is split at its dots, if it starts with a known name.
    pub fn plain(source: &str, names: &Names<'a>) -> Option<Self> {
        let mut parts = source.split('.').map(str::trim);
        let name = parts.next()?;
        let root = names.root(name)?;
        Some(Self { root, name: name.to_owned(), keys: parts.map(str::to_owned).collect() })
    }

    /// The name with its first `keys` keys, as messages repeat it.
    pub fn shown(&self, keys: usize) -> String {
        let parts = std::iter::once(&self.name).chain(self.keys.iter().take(keys));
        text::line(&parts.map(String::as_str).collect::<Vec<_>>().join("."), 120)
    }
}

/// Whether all after the first dot can be taken for keys, such as `Iron Ore` or `hq-count`.
pub(super) fn has_no_operator(source: &str) -> bool {
    const SIGNS: [&str; 7] = ["+", "-", "*", "/", "//", "**", "%"];
    const WORDS: [&str; 8] = ["and", "or", "if", "is", "in", "AND", "OR", "?"];
    let Some((_, keys)) = source.trim().split_once('.') else { return true };
    let is_call = |(at, _): (usize, &str)| keys[..at].ends_with(|c: char| c.is_alphanumeric());
    let is_operator = |word: &str| SIGNS.contains(&word) || WORDS.contains(&word);
    !(keys.contains(['<', '>', '=', '|', '~', '['])
        || keys.contains("&&")
        || keys.ends_with(['+', '*'])
        || keys.match_indices('(').any(is_call)
        || keys.split_whitespace().skip(1).any(is_operator))
}

/// Whether its keys are plain words, as in `prices.Salt and Pepper`, which an item may be called.
pub(super) fn is_only_words(source: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || " _'".contains(c);
    source.split_once('.').is_some_and(|(_, keys)| keys.chars().all(|c| is_word(c) || c == '.'))
}

/// Whether a path such as `scan.count-1` has a second reading, for when it has no such key.
pub(super) fn may_be_arithmetic(source: &str) -> bool {
    source.split_once('.').is_some_and(|(_, keys)| keys.contains(['+', '-', '*', '/', '%']))
}

pub(super) enum Lookup<'v> {
    Found(&'v Value),
    /// `parent` is what the first `reached` keys lead to. It lacks the next one.
    Missing {
        reached: usize,
        parent: &'v Value,
    },
    TooManyCaseMismatches,
}

/// Follows the paths of one step.
pub(super) struct Search {
    bytes_left: usize,
}

impl Search {
    pub fn new() -> Self {
        Self { bytes_left: SEARCH_BYTES }
    }

    pub fn follow<'v>(&mut self, mut value: &'v Value, keys: &[String]) -> Lookup<'v> {
        for (reached, key) in keys.iter().enumerate() {
            let mut child = match value {
                Value::Array(items) => key.parse().ok().and_then(|at: usize| items.get(at)),
                other => other.get(key),
            };
            if let (None, Value::Object(fields)) = (child, value) {
                for (other, field) in fields {
                    let Some(left) = self.bytes_left.checked_sub(1 + other.len()) else {
                        return Lookup::TooManyCaseMismatches;
                    };
                    self.bytes_left = left;
                    if is_same(other, key) {
                        child = Some(field);
                        break;
                    }
                }
            }
            let Some(child) = child else { return Lookup::Missing { reached, parent: value } };
            value = child;
        }
        Lookup::Found(value)
    }
}

/// What a value does hold, to follow its name in a sentence.
pub(super) fn describe(value: &Value) -> String {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let keys: Vec<_> =
                fields.keys().take(KEYS_NAMED).map(|key| text::quoted(key)).collect();
            let more = if fields.len() > KEYS_NAMED { " and more" } else { "" };
            format!("holds {}{more}", keys.join(", "))
        }
        Value::Array(items) if !items.is_empty() => {
            format!("is a list with the indexes 0 to {}", items.len() - 1)
        }
        Value::String(long) => {
            let start = Value::from(text::shorten(long, 200));
            format!("is {}", text::line(&start.to_string(), 80))
        }
        other => format!("is {other}"),
    }
}
