//! Words a mistake, with the corrected form of what is often written in other languages' ways.

use xivmcp_messages::text;

use super::compile::compile;
use super::engine::FILTERS;
use super::names::Names;
use super::placeholder;
use super::syntax::{MAX_CHARS, Mistake};

/// The first that fits is taken, so a right sign stands before a wrong one that it starts with.
const SPELLINGS: [(&str, &str); 17] = [
    ("&&", " and "),
    ("||", " or "),
    ("===", "=="),
    ("!==", "!="),
    ("==", "=="),
    ("!=", "!="),
    ("<=", "<="),
    (">=", ">="),
    ("<>", "!="),
    (" = ", " == "),
    ("!", "not "),
    ("null", "none"),
    ("nil", "none"),
    ("AND", "and"),
    ("OR", "or"),
    ("NOT", "not"),
    (".length", " | length"),
];

pub(super) fn explain(source: &str, mistake: &Mistake, names: &Names<'_>) -> String {
    let before = source.get(..mistake.at).unwrap_or(source);
    let column = before.trim_start().chars().count() + 1;
    let corrected = (text::cut(source, MAX_CHARS).is_none())
        .then(|| corrected(source.trim(), names))
        .filter(|corrected| compile(corrected, names).is_ok());
    let advice = match corrected {
        Some(corrected) => format!(" Write `{}`.", text::line(&corrected, 2 * MAX_CHARS)),
        None if source.contains("{%") => " There are no statements, only expressions.".to_owned(),
        None if !source.is_ascii() => " Write an unusual key as `scan[\"a key\"]`.".to_owned(),
        None => String::new(),
    };
    let problem = text::line(&mistake.text, MAX_CHARS);
    format!("{}, column {column}: {problem}{advice}", placeholder::shown(source))
}

fn corrected(source: &str, names: &Names<'_>) -> String {
    let mut odd_ids: Vec<_> = names.recent_ids().filter(|id| !is_identifier(id)).collect();
    odd_ids.retain(|id| !id.is_empty() && source.contains(id));
    odd_ids.sort_by_key(|id| std::cmp::Reverse(id.len()));
    let (mut written, mut rest) = (String::new(), source);
    // For each open parenthesis, the filter that was called like a function.
    let mut calls = Vec::new();
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest.find(|c| !is_word_char(c)).unwrap_or(rest.len())];
        let filter = if word == "len" { "length" } else { word };
        let is_key = written.ends_with('.');
        let is_name = !is_key && !written.trim_end().ends_with('|');
        let names_step = |id: &&&str| {
            // A bare number is a number.
            starts_with_whole(rest, id)
                && (id.parse::<f64>().is_err() || rest[id.len()..].starts_with('.'))
        };
        let spelling = SPELLINGS.iter().find(|(wrong, _)| starts_with_whole(rest, wrong));
        let (taken, replacement) =
            if let Some(id) = odd_ids.iter().find(names_step).filter(|_| is_name) {
                (id.len(), format!("steps[{}]", serde_json::Value::from(*id)))
            } else if let Some((wrong, right)) = spelling.filter(|_| !is_key) {
                let right = if written.ends_with(' ') { right.trim_start() } else { right };
                let is_spaced = rest[wrong.len()..].starts_with(' ');
                (wrong.len(), (if is_spaced { right.trim_end() } else { right }).to_owned())
            } else if is_name
                && word != "count"
                && FILTERS.contains(&filter)
                && rest[word.len()..].starts_with('(')
            {
                calls.push(Some(filter));
                (word.len() + 1, "(".to_owned())
            } else if first == ')'
                && let Some(filter) = calls.pop().flatten()
            {
                (1, format!(") | {filter}"))
            } else {
                calls.extend((first == '(').then_some(None));
                let string = matches!(first, '\'' | '"').then(|| rest[1..].find(first)).flatten();
                let taken = string.map_or(word.len().max(first.len_utf8()), |length| length + 2);
                (taken, rest[..taken].to_owned())
            };
        written.push_str(&replacement);
        rest = &rest[taken..];
    }
    written
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_identifier(id: &str) -> bool {
    id.chars().all(is_word_char) && !id.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether `text` starts with `start`, and not in the middle of a word.
fn starts_with_whole(text: &str, start: &str) -> bool {
    let splits_a_word =
        |after: &str| start.ends_with(is_word_char) && after.starts_with(is_word_char);
    text.strip_prefix(start).is_some_and(|after| !splits_a_word(after))
}
