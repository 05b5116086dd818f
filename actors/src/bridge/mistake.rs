//! What is wrong in a bridge's file, with its place and its fix.

use ron::error::{Error, SpannedError};
use xivmcp_messages::text::{line, nearest, quoted};
use xivmcp_messages::{Refusal, refusal};

use super::format::Text;

const SEE_MANUAL: &str = "See docs/bridges.md.";

/// A mistake in a file that is well-formed RON.
pub struct Mistake<'a> {
    pub at: &'a Text,
    pub problem: String,
}

impl<'a> Mistake<'a> {
    pub fn new(at: &'a Text, problem: impl ToString) -> Self {
        Self { at, problem: problem.to_string() }
    }

    /// It starts with `LINE:COLUMN: `.
    pub fn locate(&self, source: &str) -> Refusal {
        let before = source.get(..self.at.offset_in(source)).unwrap_or_default();
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        refusal!("{}:{column}: {}", before.matches('\n').count() + 1, line(&self.problem, 500))
    }
}

/// It starts with `LINE:COLUMN: `.
pub fn syntax(source: &str, SpannedError { code, span }: &SpannedError) -> Refusal {
    let is_about_a_name = matches!(
        code,
        Error::NoSuchStructField { .. }
            | Error::NoSuchEnumVariant { .. }
            | Error::DuplicateStructField { .. }
    );
    let at = if is_about_a_name { span.start } else { span.end };
    let there = source.lines().nth(at.line.saturating_sub(1)).unwrap_or_default();
    let words = match (code, there.chars().nth(at.col.saturating_sub(1))) {
        (Error::NoSuchStructField { expected, found, .. }, _) => unknown(found, expected),
        (Error::NoSuchEnumVariant { expected, found, .. }, _) => unknown(found, expected),
        (Error::DuplicateStructField { field, .. }, _) => {
            format!("{field} is set twice. Remove one.")
        }
        (Error::MissingStructField { field, .. }, _) => {
            format!("What ends here has no {field}. Add it. {SEE_MANUAL}")
        }
        _ if source.contains('\0') => {
            "The file is in an unknown encoding. Save it as UTF-8.".into()
        }
        (_, Some(c)) if !c.is_ascii() => {
            format!("U+{:04X} cannot stand here. Type plain quotes and spaces.", u32::from(c))
        }
        (Error::ExpectedComma, _) => {
            "A comma is missing before this, or a quote is. Add it.".into()
        }
        (Error::Eof | Error::ExpectedStringEnd, _) => {
            "The file ends too early. Close every bracket and quote.".into()
        }
        (Error::ExpectedChar, _) => "Text needs double quotes. Write \" in place of '.".into(),
        (Error::ExpectedDifferentLength { .. }, _) => {
            format!("This step has too few parts. {SEE_MANUAL}")
        }
        (other, _) => format!("{}. {SEE_MANUAL}", line(&other.to_string(), 200)),
    };
    refusal!("{}:{}: {words}", at.line, at.col)
}

fn unknown(found: &str, known: &[&str]) -> String {
    let advice = match nearest(found, known.iter().copied()) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => format!("Use one of: {}.", known.join(", ")),
    };
    format!("{} is not known here. {advice}", quoted(found))
}
