//! Puts RON's errors into words for someone who has never seen RON.

use ron::error::{Error, SpannedError};
use ron::value::RawValue;
use serde::de;
use xivmcp_messages::text::{line, nearest, quoted};
use xivmcp_messages::{Refusal, refusal};

pub const BACKSLASHES: &str = r#"A backslash in quotes starts an escape, such as \n. Write a Windows path as "C:/Tools/helper.exe" or r"C:\Tools\helper.exe"."#;
pub const ENCODING: &str = "The file is in an unknown encoding. Save it as UTF-8.";
pub const PROGRAM_FORM: &str =
    r#"Write plugins: [(plugin: "FarmHelper", command: ["python3", "farm_helper.py"])]."#;
pub const SERVER_FORM: &str = r#"Write servers: [(plugin: "Market", command: ["market-mcp"])], or give url: "http://127.0.0.1:9000/mcp" for the command."#;
const FORM: &str = "Write (key: value, key: value), and start comments with //.";

/// Stands for the key in the reason given to [`bad_value`], since serde tells no value its key.
pub const KEY: &str = "{key}";

/// Refuses a value. ron hands the value and the reason back apart, for [`explain`].
pub fn bad_value<E: de::Error>(value: &RawValue, reason: impl ToString) -> E {
    E::invalid_value(de::Unexpected::Other(value.trim().get_ron()), &reason.to_string().as_str())
}

pub fn explain(
    text: &str,
    parser: &ron::Deserializer,
    error: serde_path_to_error::Error<Error>,
) -> Refusal {
    let Error::InvalidValueForType { found, expected: reason } = error.inner() else {
        return syntax(text, &parser.span_error(error.into_inner()));
    };
    // The parser has stopped after the value, and the message points at its start.
    let parsed = text.strip_suffix(parser.remainder()).unwrap_or(text);
    let before = parsed.rsplit_once(found).map_or(parsed, |(before, _)| before);
    let (line, column) = place_after(before);
    refusal!("{line}:{column}: {}", reason.replacen(KEY, &error.path().to_string(), 1))
}

/// The line and the column of what follows `before`, each counted from 1.
pub fn place_after(before: &str) -> (usize, usize) {
    (before.matches('\n').count() + 1, before.chars().rev().take_while(|c| *c != '\n').count() + 1)
}

pub fn syntax(text: &str, error: &SpannedError) -> Refusal {
    let is_about_a_name = matches!(
        error.code,
        Error::NoSuchStructField { .. }
            | Error::DuplicateStructField { .. }
            | Error::ExpectedDifferentStructName { .. }
    );
    let at = if is_about_a_name { error.span.start } else { error.span.end };
    let text_line = text.lines().nth(at.line.saturating_sub(1)).unwrap_or_default();
    let found = text_line.chars().nth(at.col.saturating_sub(1));

    let words = match (&error.code, found) {
        (Error::NoSuchStructField { expected, found, .. }, _) => unknown_key(found, expected),
        (Error::DuplicateStructField { field, .. }, _) => {
            format!("{field} is set twice. Remove one.")
        }
        (Error::MissingStructField { field, .. }, _) => {
            format!("This entry has no {field}. {PROGRAM_FORM}")
        }
        _ if text.contains('\0') => ENCODING.into(),
        (_, Some(char::REPLACEMENT_CHARACTER)) => ENCODING.into(),
        (_, Some(c)) if !c.is_ascii() => format!(
            "The character {} (U+{:04X}) cannot stand here. Type plain quotes, spaces and punctuation.",
            quoted(&c.to_string()),
            u32::from(c)
        ),
        (Error::InvalidEscape(_), _) => BACKSLASHES.into(),
        (Error::ExpectedStringEnd | Error::Eof, _) if text_line.contains('\\') => {
            BACKSLASHES.into()
        }
        (Error::ExpectedStringEnd, _) => "A quote is never closed. Add the closing \".".into(),
        (Error::ExpectedChar, _) => "Text needs double quotes. Write \" in place of '.".into(),
        (Error::UnclosedBlockComment, _) => "A comment is never closed. Add */.".into(),
        (Error::TrailingCharacters, _) => {
            "Text follows the closing ). Move it inside, or start its line with //.".into()
        }
        (Error::ExpectedArray | Error::ExpectedNamedStructLike("Program"), _) => {
            format!("A list or an entry of plugins is expected here. {PROGRAM_FORM}")
        }
        (Error::ExpectedDifferentStructName { expected: "Program", .. }, _) => {
            format!("An entry of plugins needs round brackets. {PROGRAM_FORM}")
        }
        (
            Error::ExpectedNamedStructLike("Server")
            | Error::ExpectedDifferentStructName { expected: "Server", .. },
            _,
        ) => format!("An entry of servers needs round brackets. {SERVER_FORM}"),
        (Error::ExpectedNamedStructLike(_) | Error::ExpectedDifferentStructName { .. }, _) => {
            format!("The settings must stand in round brackets. {FORM}")
        }
        (_, None) if at.line > text.lines().count() => {
            "The file ends too early. Close every bracket and quote.".into()
        }
        (Error::ExpectedIdentifier, _) => format!("A key without quotes is expected here. {FORM}"),
        (Error::ExpectedComma, _) => format!("A comma is missing before this. {FORM}"),
        (other, _) => format!("{}. {FORM}", line(&other.to_string(), 200)),
    };
    refusal!("{}:{}: {words}", at.line, at.col)
}

fn unknown_key(found: &str, keys: &[&str]) -> String {
    let advice = match nearest(found, keys.iter().copied()) {
        Some(meant) => format!("Did you mean {meant}? Correct or remove it."),
        None => format!("Remove it, or use one of: {}.", keys.join(", ")),
    };
    format!("{} is not a key. {advice}", quoted(found))
}
