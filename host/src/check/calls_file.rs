//! The file of calls: a JSON list, or one object after another. It may have comments.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xivmcp_actors::storage;
use xivmcp_messages::limits::MESSAGE_BYTES;
use xivmcp_messages::text::{line, nearest, quoted};

use crate::practice::PracticeAction;

pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
const KEYS: [&str; 6] = ["tool", "args", "expect", "timeout_seconds", "note", "deed"];
const FORM: &str = r#"Write [{"tool": "dice_roll", "args": {"sides": 6}}]."#;

#[derive(Debug, PartialEq)]
pub enum Entry {
    Call(PlannedCall),
    /// The player prepares the practice game for the calls after it.
    Deed(PracticeAction),
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlannedCall {
    pub tool: String,
    pub args: Value,
    pub expects_error: bool,
    /// It is meant to be cancelled after this long.
    pub timeout: Option<Duration>,
}

pub fn read(path: &Path) -> anyhow::Result<Vec<Entry>> {
    let shown = path.display();
    let bytes = storage::read(path, MESSAGE_BYTES as u64).map_err(|error| {
        anyhow!("{shown} cannot be read ({error}). Check its path, permissions and size.")
    })?;
    let entries = parse(&bytes).map_err(|mistake| anyhow!("{shown}:{mistake}"))?;
    let has_call = entries.iter().any(|entry| matches!(entry, Entry::Call(_)));
    ensure!(has_call, "{shown} lists no call. {FORM}");
    Ok(entries)
}

/// An error starts with `LINE: `.
fn parse(bytes: &[u8]) -> anyhow::Result<Vec<Entry>> {
    let text = storage::ron_text(bytes);
    let line_at = |place: usize| text.bytes().take(place).filter(|byte| *byte == b'\n').count() + 1;
    if let Some(place) = text.find([char::REPLACEMENT_CHARACTER, '\0']) {
        bail!("{}: The file is in an unknown encoding. Save it as UTF-8.", line_at(place));
    }
    let bracketed = format!("[{text}]");
    let root = match syntax_tree(&text, false) {
        Err(error) if matches!(error.kind(), ParseErrorKind::MultipleRootJsonValues) => {
            syntax_tree(&bracketed, true).map_err(|error| explain(&error, &bracketed))?
        }
        root => root.map_err(|error| explain(&error, &text))?,
    };
    let values = match root {
        Some(ast::Value::Array(list)) => list.elements,
        other => Vec::from_iter(other),
    };
    let read = |value: ast::Value| {
        let place = value.start();
        entry(value).map_err(|mistake| anyhow!("{}: {mistake}", line_at(place)))
    };
    values.into_iter().map(read).collect()
}

fn syntax_tree(
    text: &str,
    allow_missing_commas: bool,
) -> Result<Option<ast::Value<'_>>, ParseError> {
    // These two would read NaN as a string, and drop the backslash of "C:\data".
    let syntax = ParseOptions {
        allow_missing_commas,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    };
    Ok(parse_to_ast(text, &CollectOptions::default(), &syntax)?.value)
}

fn explain(error: &ParseError, text: &str) -> anyhow::Error {
    let found = text.get(error.range().start..).and_then(|rest| rest.chars().next());
    let words = match found {
        Some('#') => "Start a comment with //, not with #.".to_owned(),
        Some(c) if !c.is_ascii() => format!(
            "The character {c} (U+{:04X}) cannot stand here. Type plain quotes, spaces and punctuation.",
            u32::from(c)
        ),
        _ => format!("This is not JSON: {}. {FORM}", error.kind()),
    };
    anyhow!("{}: {words}", error.line_display())
}

fn entry(value: ast::Value) -> anyhow::Result<Entry> {
    if let Some(key) = repeated_key(&value) {
        bail!("{} is given twice. Remove one.", quoted(&key));
    }
    let Value::Object(mut fields) = Value::from(value) else { bail!("This is no call. {FORM}") };
    fields.remove("note");
    if fields.contains_key("deed") { deed(fields) } else { call(fields).map(Entry::Call) }
}

fn repeated_key(value: &ast::Value) -> Option<String> {
    match value {
        ast::Value::Array(list) => list.elements.iter().find_map(repeated_key),
        ast::Value::Object(object) => {
            let mut keys = HashSet::new();
            object.properties.iter().find_map(|property| {
                let key = property.name.clone().into_string();
                if keys.insert(key.clone()) { repeated_key(&property.value) } else { Some(key) }
            })
        }
        _ => None,
    }
}

fn deed(fields: Map<String, Value>) -> anyhow::Result<Entry> {
    let action = PracticeAction::deserialize(json!(fields)).map_err(|error| {
        anyhow!("That is no deed: {}. See docs/practice.md.", line(&error.to_string(), 600))
    })?;
    let read: Map<String, Value> = serde_json::from_value(json!(action))?;
    refuse_unknown_keys(&fields, &read.keys().map(String::as_str).collect::<Vec<_>>())?;
    Ok(Entry::Deed(action))
}

fn call(mut fields: Map<String, Value>) -> anyhow::Result<PlannedCall> {
    refuse_unknown_keys(&fields, &KEYS)?;
    let mut take = |key: &str| fields.remove(key).filter(|value| !value.is_null());
    let Some(Value::String(tool)) = take("tool") else { bail!("This call names no tool. {FORM}") };
    let args = take("args").unwrap_or_else(|| json!({}));
    ensure!(args.is_object(), "args is not an object. {FORM}");
    let expect = take("expect").map(|it| it.as_str().unwrap_or_default().trim().to_lowercase());
    let expects_error = match expect.as_deref() {
        None | Some("ok") => false,
        Some("error") => true,
        Some(_) => bail!(r#"expect is "ok" or "error". Write one of these."#),
    };
    let timeout = take("timeout_seconds").map(|seconds| {
        let time = seconds.as_f64().and_then(|it| Duration::try_from_secs_f64(it).ok());
        time.filter(|time| !time.is_zero() && *time <= LONGEST_TIMEOUT).with_context(|| {
            let most = LONGEST_TIMEOUT.as_secs();
            format!("timeout_seconds is a number above 0 and up to {most}, without quotes.")
        })
    });
    Ok(PlannedCall {
        tool: tool.trim().to_owned(),
        args,
        expects_error,
        timeout: timeout.transpose()?,
    })
}

fn refuse_unknown_keys(fields: &Map<String, Value>, known: &[&str]) -> anyhow::Result<()> {
    let Some(key) = fields.keys().find(|key| !known.contains(&key.as_str())) else { return Ok(()) };
    match nearest(key, known.iter().copied()) {
        Some(meant) => bail!("{} is not a key. Did you mean {meant}?", quoted(key)),
        None => bail!("{} is not a key. The keys are: {}. {FORM}", quoted(key), known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = r#"[{"deed": "earn", "gil": 5},
        {"tool": "a_buy", "args": {"item": "鉄"}, "expect": "error", "timeout_seconds": 0.5}]"#;

    #[test]
    fn a_file_reads_the_same_however_it_was_typed_or_saved() {
        let call = PlannedCall {
            tool: "a_buy".into(),
            args: json!({"item": "鉄"}),
            expects_error: true,
            timeout: Some(Duration::from_millis(500)),
        };
        let meant = [Entry::Deed(PracticeAction::Earn { gil: 5 }), Entry::Call(call)];
        let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let lines = CLEAN.replace(['[', ']'], "").replace(",\n", "\n\n");
        let loose = "// First\r[{deed: 'earn', gil: 5, note: 'Rich'},\r{tool: ' a_buy ', args: {item: '鉄',}, expect: 'Error', timeout_seconds: .5},]";
        let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
        let files: [Vec<u8>; 5] = [CLEAN.into(), utf16, lines.into(), loose.into(), windows.into()];
        for file in files {
            assert_eq!(parse(&file).unwrap(), meant, "{}", String::from_utf8_lossy(&file));
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let cases: [(&[u8], &str); 12] = [
            (b"[\n{\"Tool\": \"a\"}]", "2: \"Tool\" is not a key. Did you mean tool?"),
            (b"{tool: 'a'}\n{tool: 'a', sides: 6}", "2: \"sides\" is not a key."),
            (b"{tool: 'a', args: {n: 1, n: 2}}", "1: \"n\" is given twice"),
            (b"{tool: 'a', args: {n: NaN}}", "1: This is not JSON"),
            (b"{tool: 'a', args: 'n=1'}", "1: args is not an object"),
            (b"{tool: 'a', timeout_seconds: '5'}", "1: timeout_seconds is a number"),
            (b"{tool: 'a', expect: true}", "1: expect is"),
            (b"{deed: 'earn', gil: 5, gill: 6}", "1: \"gill\" is not a key"),
            (b"[\n\n'a_buy']", "3: This is no call"),
            (b"# First\n[]", "1: Start a comment with //"),
            ("[\n{\"tool\": “a”}]".as_bytes(), "2: The character “ (U+201C)"),
            (b"\n{tool: 'caf\xe9'}", "2: The file is in an unknown encoding"),
        ];
        for (file, start) in cases {
            let mistake = parse(file).unwrap_err().to_string();
            assert!(mistake.starts_with(start), "{mistake}");
        }
    }
}
