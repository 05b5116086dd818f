//! A `pattern` as it is checked, in linear time, and as it is listed, in a form that every model's
//! API and grammar takes.

use serde_json::{Map, Value, json};
use xivmcp_messages::text::quoted;

use super::{Warnings, tree};

/// Any text, in every dialect: `.` lacks line ends, and grammars lack `\s`.
const ANY_TEXT: &str = r"([^\n]|\n)*";

/// Replaces a pattern that would need backtracking by plain ones that mean the same, if there are any.
pub fn for_checking(schema: &mut Map<String, Value>, warnings: &mut Warnings) {
    let Some(pattern) = take_if(schema, needs_backtracking) else { return };
    match split_look_aheads(&pattern) {
        Some(parts) => parts.into_iter().for_each(|part| tree::also_require(schema, part)),
        None => warnings.add(format!(
            "Calls are not checked against the pattern {}, which cannot be matched in linear time, so the tool must check that value itself.",
            quoted(&pattern)
        )),
    }
}

/// Anchors a pattern at both ends. One that has no portable form moves into the description.
pub fn for_listing(schema: &mut Map<String, Value>, warnings: &mut Warnings) {
    if let Some(pattern) = take_if(schema, |pattern| !is_portable(pattern)) {
        warnings.add(format!(
            "Some AI apps refuse the pattern {}, so it is listed in the description.",
            quoted(&pattern)
        ));
        tree::add_to_description(schema, &format!("Must match the regular expression {pattern}"));
    }
    if let Some(Value::String(pattern)) = schema.get_mut("pattern") {
        *pattern = anchored(pattern);
    }
}

fn take_if(schema: &mut Map<String, Value>, is_meant: fn(&str) -> bool) -> Option<String> {
    let pattern = schema.get("pattern")?.as_str().filter(|pattern| is_meant(pattern))?.to_owned();
    schema.shift_remove("pattern");
    Some(pattern)
}

fn needs_backtracking(pattern: &str) -> bool {
    operators(pattern).any(|(rest, _)| {
        matches!(
            rest.as_bytes(),
            [b'\\', b'1'..=b'9' | b'k', ..]
                | [b'(', b'?', b'=' | b'!', ..]
                | [b'(', b'?', b'<', b'=' | b'!', ..]
        )
    })
}

/// Named groups, inline flags and Unicode classes differ between dialects too.
fn is_portable(pattern: &str) -> bool {
    let differs = |rest: &str| match rest.as_bytes() {
        [b'(', b'?', kind, ..] => *kind != b':',
        escape => matches!(escape, [b'\\', b'p' | b'P', ..]),
    };
    !needs_backtracking(pattern) && !operators(pattern).any(|(rest, _)| differs(rest))
}

fn has_alternatives(pattern: &str) -> bool {
    operators(pattern).any(|(rest, depth)| depth == 0 && rest.starts_with('|'))
}

fn anchored(pattern: &str) -> String {
    let (starts, ends) =
        (pattern.starts_with('^'), operators(pattern).any(|(rest, _)| rest == "$"));
    if !(starts && ends) && has_alternatives(pattern) {
        return format!("^{ANY_TEXT}({pattern}){ANY_TEXT}$");
    }
    let before = if starts { String::new() } else { format!("^{ANY_TEXT}") };
    let after = if ends { String::new() } else { format!("{ANY_TEXT}$") };
    format!("{before}{pattern}{after}")
}

/// `^(?=A)(?!B)C` matches where `^A` and `^C` do and `^B` does not. Most look-aheads are of that kind.
fn split_look_aheads(pattern: &str) -> Option<Vec<Value>> {
    let mut tail = pattern.strip_prefix('^').filter(|_| !has_alternatives(pattern))?;
    let at_start = |part: &str| (!needs_backtracking(part)).then(|| format!("^(?:{part})"));
    let mut parts = Vec::new();
    while let Some(opened) = tail.strip_prefix("(?=").or(tail.strip_prefix("(?!")) {
        let (closed, _) =
            operators(opened).find(|(rest, depth)| *depth == 0 && rest.starts_with(')'))?;
        let part = at_start(opened.strip_suffix(closed)?)?;
        parts.push(match tail.starts_with("(?=") {
            true => json!({"pattern": part}),
            false => json!({"not": {"type": "string", "pattern": part}}),
        });
        tail = closed.strip_prefix(')').filter(|tail| !tail.starts_with(['*', '+', '?', '{']))?;
    }
    parts.push(json!({"pattern": at_start(tail)?}));
    Some(parts)
}

/// The pattern from each escape on, and from each character outside a class, with the number of
/// groups that are open there.
fn operators(pattern: &str) -> impl Iterator<Item = (&str, usize)> {
    let (mut depth, mut in_class, mut escaped) = (0usize, false, false);
    pattern.char_indices().filter_map(move |(at, c)| {
        if std::mem::take(&mut escaped) {
            return None;
        }
        let found = (!in_class || c == '\\').then_some((&pattern[at..], depth));
        match c {
            '\\' => escaped = true,
            '[' => in_class = true,
            ']' => in_class = false,
            '(' if !in_class => depth += 1,
            ')' if !in_class => depth = depth.saturating_sub(1),
            _ => {}
        }
        found
    })
}
