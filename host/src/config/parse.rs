//! Reads each value of a `config.ron`. Values are first taken as slices of the text, so that an
//! error can point at one and say what its key takes.

use std::ops::RangeInclusive;

use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::Deserialize;
use xivmcp_messages::settings::LongCalls;
use xivmcp_messages::text::line;
use xivmcp_messages::{Refusal, limits, refusal};

use super::{Config, Program, syntax};

const WEEK_SECS: u64 = 7 * 24 * 60 * 60;
const MAX_SETTLE_MS: u64 = 10 * 60 * 1000;

#[derive(Deserialize)]
#[serde(rename = "Config", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct Written<'a> {
    port: Option<&'a RawValue>,
    approval_timeout_secs: Option<&'a RawValue>,
    handover_after_secs: Option<&'a RawValue>,
    cancel_grace_secs: Option<&'a RawValue>,
    settle_ms: Option<&'a RawValue>,
    long_call_secs: Option<&'a RawValue>,
    long_calls: Option<&'a RawValue>,
    #[serde(default)]
    plugins: Vec<WrittenProgram<'a>>,
    otlp_endpoint: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename = "Program", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct WrittenProgram<'a> {
    plugin: &'a RawValue,
    command: Vec<&'a RawValue>,
}

pub fn config(text: &str) -> Result<Config, Refusal> {
    let default = Config::default();
    if ron::Deserializer::from_str(text).is_ok_and(|rest| rest.remainder().is_empty()) {
        return Ok(default);
    }
    let written: Written = ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .with_recursion_limit(32)
        .from_str(text)
        .map_err(|error| syntax::explain(text, &error))?;

    let source = Source(text);
    let secs = |key, value, default| source.number(key, value, 1..=WEEK_SECS, default);
    Ok(Config {
        port: source.number("port", written.port, 0..=u16::MAX, default.port)?,
        approval_timeout_secs: secs(
            "approval_timeout_secs",
            written.approval_timeout_secs,
            default.approval_timeout_secs,
        )?,
        handover_after_secs: secs(
            "handover_after_secs",
            written.handover_after_secs,
            default.handover_after_secs,
        )?,
        cancel_grace_secs: secs(
            "cancel_grace_secs",
            written.cancel_grace_secs,
            default.cancel_grace_secs,
        )?,
        settle_ms: source.number(
            "settle_ms",
            written.settle_ms,
            0..=MAX_SETTLE_MS,
            default.settle_ms,
        )?,
        long_call_secs: secs("long_call_secs", written.long_call_secs, default.long_call_secs)?,
        long_calls: written
            .long_calls
            .map_or(Ok(default.long_calls), |it| source.long_calls(it))?,
        plugins: source.programs(&written.plugins)?,
        otlp_endpoint: written.otlp_endpoint.map(|it| source.endpoint(it)).transpose()?,
        file: None,
    })
}

/// The text that the values are slices of.
struct Source<'a>(&'a str);

impl Source<'_> {
    fn number<N>(
        &self,
        key: &str,
        value: Option<&RawValue>,
        range: RangeInclusive<N>,
        default: N,
    ) -> Result<N, Refusal>
    where
        N: serde::de::DeserializeOwned + PartialOrd + std::fmt::Display,
    {
        let Some(value) = value else { return Ok(default) };
        value.into_rust().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let (min, max) = (range.start(), range.end());
            self.misfit(key, value, &format!("a whole number from {min} to {max}, without quotes"))
        })
    }

    fn long_calls(&self, value: &RawValue) -> Result<LongCalls, Refusal> {
        match value.trim().get_ron().trim_matches('"').to_ascii_lowercase().as_str() {
            "ask" => Ok(LongCalls::Ask),
            "suspend" => Ok(LongCalls::Suspend),
            "flag" => Ok(LongCalls::Flag),
            _ => Err(self.misfit("long_calls", value, "Ask, Suspend or Flag")),
        }
    }

    fn endpoint(&self, value: &RawValue) -> Result<String, Refusal> {
        let endpoint = self.string("otlp_endpoint", value)?;
        if !reqwest::Url::parse(&endpoint).is_ok_and(|url| url.scheme() == "http") {
            let takes = r#"a URL without TLS, such as "http://127.0.0.1:4318""#;
            return Err(self.misfit("otlp_endpoint", value, takes));
        }
        Ok(endpoint)
    }

    fn programs(&self, written: &[WrittenProgram]) -> Result<Vec<Program>, Refusal> {
        let mut programs: Vec<Program> = Vec::new();
        for WrittenProgram { plugin: name, command } in written {
            let wrong = |words: String| self.at(name, &words);
            let plugin =
                self.string("plugin", name)?.parse().map_err(|it| wrong(format!("{it}")))?;
            if programs.iter().any(|earlier| earlier.plugin == plugin) {
                return Err(wrong(format!("{plugin} is listed twice. Remove or rename one.")));
            }
            if programs.len() == limits::CONNECTED_PLUGINS {
                let limit = programs.len();
                return Err(wrong(format!("At most {limit} plugins can connect. List fewer.")));
            }
            let words = command.iter().enumerate().map(|(index, word)| self.word(word, index == 0));
            let command = words.collect::<Result<Vec<_>, _>>()?;
            if command.first().is_none_or(|program| program.trim().is_empty()) {
                return Err(wrong(format!("{plugin} has no program. {}", syntax::PROGRAM_FORM)));
            }
            programs.push(Program { plugin, command });
        }
        Ok(programs)
    }

    /// One word of a command. `"C:\tools\new.exe"` is valid RON, but holds a tab and a line feed.
    fn word(&self, value: &RawValue, is_program: bool) -> Result<String, Refusal> {
        let word = self.string("command", value)?;
        let has_drive = matches!(word.as_bytes(), [_, b':', ..]);
        let is_path_like = is_program || has_drive || !word.contains(' ');
        if is_path_like && word.contains(char::is_control) {
            return Err(self.at(value, syntax::BACKSLASHES));
        }
        Ok(word)
    }

    fn string(&self, key: &str, value: &RawValue) -> Result<String, Refusal> {
        match value.into_rust::<String>() {
            Ok(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
                Err(self.at(value, syntax::ENCODING))
            }
            read => read.map_err(|_| self.misfit(key, value, "text in double quotes")),
        }
    }

    fn misfit(&self, key: &str, value: &RawValue, takes: &str) -> Refusal {
        let found = line(value.trim().get_ron(), 60);
        self.at(value, &format!("{key} cannot be {found}. Write {takes}."))
    }

    fn at(&self, value: &RawValue, words: &str) -> Refusal {
        let offset = value.trim().get_ron().as_ptr().addr().wrapping_sub(self.0.as_ptr().addr());
        let before = self.0.get(..offset).unwrap_or_default();
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        refusal!("{}:{column}: {words}", before.matches('\n').count() + 1)
    }
}
