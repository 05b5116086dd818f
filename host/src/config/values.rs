//! A reader for each kind of value. Each takes the value as written, so that a refusal can quote it.

use ron::value::RawValue;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use xivmcp_messages::limits::CONNECTED_PLUGINS;
use xivmcp_messages::settings::{AtControls, LongCalls};
use xivmcp_messages::text::line;

use super::Program;
use super::errors::{BACKSLASHES, ENCODING, KEY, PROGRAM_FORM, bad_value};

pub fn port<'de, D: Deserializer<'de>>(input: D) -> Result<u16, D::Error> {
    number(input, 0, u16::MAX)
}

pub fn seconds<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    number(input, 1, 7 * 24 * 60 * 60)
}

pub fn milliseconds<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    number(input, 0, 10 * 60 * 1000)
}

fn number<'de, D: Deserializer<'de>, N>(input: D, min: N, max: N) -> Result<N, D::Error>
where
    N: Deserialize<'de> + PartialOrd + std::fmt::Display,
{
    let value = <&RawValue>::deserialize(input)?;
    let form = format!("a whole number from {min} to {max}, without quotes");
    let number = value.into_rust().ok().filter(|number| (min..=max).contains(number));
    number.ok_or_else(|| wrong_form(KEY, value, &form))
}

pub fn long_calls<'de, D: Deserializer<'de>>(input: D) -> Result<LongCalls, D::Error> {
    one_of(input, &[LongCalls::Ask, LongCalls::Suspend, LongCalls::Flag], "Ask, Suspend or Flag")
}

pub fn at_controls<'de, D: Deserializer<'de>>(input: D) -> Result<AtControls, D::Error> {
    one_of(input, &[AtControls::Hold, AtControls::Suspend], "Hold or Suspend")
}

/// A choice by its name, in any letter case, with or without quotes.
fn one_of<'de, T: Copy + std::fmt::Debug, D: Deserializer<'de>>(
    input: D,
    choices: &[T],
    form: &str,
) -> Result<T, D::Error> {
    let value = <&RawValue>::deserialize(input)?;
    let name = value.trim().get_ron().trim_matches('"');
    let chosen = choices.iter().find(|choice| format!("{choice:?}").eq_ignore_ascii_case(name));
    chosen.copied().ok_or_else(|| wrong_form(KEY, value, form))
}

pub fn http_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let Some(value) = Option::deserialize(input)? else { return Ok(None) };
    let url = string(KEY, value)?;
    if !reqwest::Url::parse(&url).is_ok_and(|url| url.scheme() == "http") {
        let form = r#"a URL without TLS, such as "http://127.0.0.1:4318""#;
        return Err(wrong_form(KEY, value, form));
    }
    Ok(Some(url))
}

pub fn read_later<'de, D: Deserializer<'de>, T: Default>(input: D) -> Result<T, D::Error> {
    <&RawValue>::deserialize(input).map(|_| T::default())
}

#[derive(Deserialize)]
#[serde(rename = "Program", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct RawProgram<'a> {
    plugin: &'a RawValue,
    command: Vec<&'a RawValue>,
}

pub fn programs<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Program>, D::Error> {
    let mut programs: Vec<Program> = Vec::new();
    for RawProgram { plugin: name, command } in Vec::deserialize(input)? {
        let plugin = string("plugin", name)?.parse().map_err(|error| bad_value(name, error))?;
        let words = command.iter().enumerate().map(|(index, word)| command_word(word, index == 0));
        let command = words.collect::<Result<Vec<_>, _>>()?;
        let reason = if programs.iter().any(|earlier| earlier.plugin == plugin) {
            format!("{plugin} is listed twice. Remove or rename one.")
        } else if programs.len() == CONNECTED_PLUGINS {
            format!("At most {CONNECTED_PLUGINS} plugins can connect. List fewer.")
        } else if command.first().is_none_or(|program| program.trim().is_empty()) {
            format!("{plugin} has no program. {PROGRAM_FORM}")
        } else {
            programs.push(Program { plugin, command });
            continue;
        };
        return Err(bad_value(name, reason));
    }
    Ok(programs)
}

fn command_word<E: Error>(value: &RawValue, is_program: bool) -> Result<String, E> {
    let word = string("command", value)?;
    if has_stray_escape(&word, is_program) {
        return Err(bad_value(value, BACKSLASHES));
    }
    Ok(word)
}

/// Finds a path such as `"C:\tools\new.exe"`: valid RON, but it holds a tab and a line feed.
pub fn has_stray_escape(word: &str, is_program: bool) -> bool {
    let has_drive = matches!(word.as_bytes(), [_, b':', ..]);
    let is_path_like = is_program || has_drive || !word.contains(' ');
    is_path_like && word.contains(char::is_control)
}

fn string<E: Error>(key: &str, value: &RawValue) -> Result<String, E> {
    match value.into_rust::<String>() {
        Ok(text) if text.contains(char::REPLACEMENT_CHARACTER) => Err(bad_value(value, ENCODING)),
        read => read.map_err(|_| wrong_form(key, value, "text in double quotes")),
    }
}

fn wrong_form<E: Error>(key: &str, value: &RawValue, form: &str) -> E {
    let found = line(value.trim().get_ron(), 60);
    bad_value(value, format!("{key} cannot be {found}. Write {form}."))
}
