//! Placeholders: `{{step.path}}` in a step's arguments reads an earlier step's result.

use std::fmt;

use serde_json::Value;
use xivmcp_messages::limits::{JSON_NESTING, MESSAGE_BYTES};
use xivmcp_messages::text;

const KEYS_NAMED: usize = 20;
/// The `Invoke` around the arguments takes some of a message's bytes and levels.
const MAX_BYTES: usize = MESSAGE_BYTES - 1024;
const MAX_DEPTH: usize = JSON_NESTING - 2;
/// How many bytes of keys one step may search for a match in another letter case.
const SEARCH_BYTES: usize = 1024 * 1024;

/// What stands between the braces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Placeholder<'a>(&'a str);

impl<'a> Placeholder<'a> {
    pub fn step(self) -> &'a str {
        self.0.split('.').next().unwrap_or_default().trim()
    }

    fn path(self) -> impl Iterator<Item = &'a str> {
        self.0.split('.').skip(1).map(str::trim)
    }
}

impl fmt::Display for Placeholder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{{{{{}}}}}", text::line(self.0, 120))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Placeholder(Placeholder<'a>),
}

/// Splits a string. Braces that enclose nothing, or other braces, are text.
pub fn parse(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut taken = 0;
    for (brace, _) in text.match_indices('{') {
        let Some(rest) = text[brace..].strip_prefix("{{") else { continue };
        let (inner, after) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
        if after.starts_with("}}") && !inner.trim().is_empty() {
            pieces
                .extend([Piece::Text(&text[taken..brace]), Piece::Placeholder(Placeholder(inner))]);
            taken = brace + inner.len() + "{{}}".len();
        }
    }
    pieces.push(Piece::Text(&text[taken..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

fn in_text(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    parse(text).into_iter().filter_map(|piece| match piece {
        Piece::Text(_) => None,
        Piece::Placeholder(placeholder) => Some(placeholder),
    })
}

pub fn is_in(text: &str) -> bool {
    in_text(text).next().is_some()
}

/// Every placeholder in these arguments. Keys hold none.
pub fn find(args: &Value) -> Vec<Placeholder<'_>> {
    match args {
        Value::String(text) => in_text(text).collect(),
        Value::Array(items) => items.iter().flat_map(find).collect(),
        Value::Object(fields) => fields.values().flat_map(find).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PlaceholderError {
    #[error("{placeholder} has nothing to read, since that step gave no result.")]
    NoResult { placeholder: String },
    /// `holds` repeats words of that step's result.
    #[error("{placeholder} is missing from the result: {parent} {holds}.")]
    Missing { placeholder: String, step: String, parent: String, holds: String },
    #[error(
        "With their placeholders filled in, the arguments pass the limit of {}.",
        text::size(MESSAGE_BYTES)
    )]
    TooLarge,
    #[error("With their placeholders filled in, the arguments nest deeper than {MAX_DEPTH}.")]
    TooDeep,
    #[error("Too many keys differ from the result's in letter case. Write them as it does.")]
    TooManyCaseMismatches,
}

/// The arguments with every placeholder filled in. A filled-in value is never expanded again.
pub fn expand<'r>(
    args: &Value,
    result_of: &dyn Fn(&str) -> Option<&'r Value>,
) -> Result<Value, PlaceholderError> {
    let mut expansion =
        Expansion { result_of, bytes_left: MAX_BYTES, search_bytes_left: SEARCH_BYTES };
    let expanded = expansion.value(args)?;
    if depth(&expanded) > MAX_DEPTH {
        return Err(PlaceholderError::TooDeep);
    }
    if expanded.to_string().len() > MAX_BYTES {
        return Err(PlaceholderError::TooLarge);
    }
    Ok(expanded)
}

/// The filling in of one step's arguments.
struct Expansion<'a, 'r> {
    result_of: &'a dyn Fn(&str) -> Option<&'r Value>,
    /// How many more bytes may be filled in, so that too much is never built.
    bytes_left: usize,
    /// How many more bytes of keys may be searched, so that no step stalls the host.
    search_bytes_left: usize,
}

impl<'r> Expansion<'_, 'r> {
    fn value(&mut self, value: &Value) -> Result<Value, PlaceholderError> {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| Ok((key.clone(), self.value(field)?))).collect()
            }
            plain => Ok(plain.clone()),
        }
    }

    fn text(&mut self, text: &str) -> Result<Value, PlaceholderError> {
        let pieces = parse(text);
        if let [Piece::Placeholder(whole)] = pieces[..] {
            return self.look_up(whole).cloned();
        }
        let mut spliced = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => spliced.push_str(text),
                Piece::Placeholder(placeholder) => match self.look_up(placeholder)? {
                    Value::String(text) => spliced.push_str(text),
                    other => spliced.push_str(&other.to_string()),
                },
            }
        }
        Ok(spliced.into())
    }

    fn look_up(&mut self, placeholder: Placeholder<'_>) -> Result<&'r Value, PlaceholderError> {
        let step = placeholder.step();
        let mut value = (self.result_of)(step)
            .ok_or_else(|| PlaceholderError::NoResult { placeholder: placeholder.to_string() })?;
        for (reached, segment) in placeholder.path().enumerate() {
            value = self.child(value, segment)?.ok_or_else(|| {
                let parent: Vec<_> = placeholder.0.split('.').take(reached + 1).collect();
                PlaceholderError::Missing {
                    placeholder: placeholder.to_string(),
                    step: step.to_owned(),
                    parent: text::line(&parent.join("."), 120),
                    holds: describe(value),
                }
            })?;
        }
        let size = value.as_str().map_or_else(|| value.to_string().len(), str::len);
        self.bytes_left = self.bytes_left.checked_sub(size).ok_or(PlaceholderError::TooLarge)?;
        Ok(value)
    }

    /// A key matches in any letter case, and an exact match wins.
    fn child(
        &mut self,
        value: &'r Value,
        segment: &str,
    ) -> Result<Option<&'r Value>, PlaceholderError> {
        let fields = match value {
            Value::Object(fields) if !fields.contains_key(segment) => fields,
            Value::Array(items) => {
                return Ok(segment.parse().ok().and_then(|at: usize| items.get(at)));
            }
            other => return Ok(other.get(segment)),
        };
        for (key, field) in fields {
            self.search_bytes_left = self
                .search_bytes_left
                .checked_sub(1 + key.len())
                .ok_or(PlaceholderError::TooManyCaseMismatches)?;
            if folded(key).eq(folded(segment)) {
                return Ok(Some(field));
            }
        }
        Ok(None)
    }
}

fn describe(value: &Value) -> String {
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
        other => format!("is {}", text::line(&other.to_string(), 80)),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
