//! Finds the placeholders in a string.

use xivmcp_messages::text;

use super::syntax;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// What stands between the braces.
    Placeholder(&'a str),
}

/// Splits a string. Braces that enclose nothing are text. So are those that enclose other braces,
/// unless these belong to a string or a dict in a well-formed expression.
pub(super) fn split(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut taken = 0;
    for (brace, _) in text.match_indices('{') {
        let rest = text[brace..].strip_prefix("{{").filter(|_| brace >= taken);
        if let Some(source) = rest.and_then(source_at) {
            pieces.extend([Piece::Text(&text[taken..brace]), Piece::Placeholder(source)]);
            taken = brace + source.len() + "{{}}".len();
        }
    }
    pieces.push(Piece::Text(&text[taken..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

pub(super) fn sources(text: &str) -> impl Iterator<Item = &str> {
    split(text).into_iter().filter_map(|piece| match piece {
        Piece::Text(_) => None,
        Piece::Placeholder(source) => Some(source),
    })
}

/// A placeholder as messages repeat it.
pub(super) fn shown(source: &str) -> String {
    format!("{{{{{}}}}}", text::line(source, 120))
}

/// The expression in a condition, which may be written as one placeholder.
pub(super) fn without_braces(condition: &str) -> Result<&str, String> {
    let condition = condition.trim();
    match split(condition)[..] {
        [] | [Piece::Text(_)] => Ok(condition),
        [Piece::Placeholder(source)] => Ok(source),
        _ => {
            let braces = ["'{{", "}}'", "\"{{", "}}\"", "{{", "}}"];
            let bare = braces.iter().fold(condition.to_owned(), |text, b| text.replace(b, ""));
            Err(format!(
                "`{}` is one expression, so names in it take no braces. Write `{}`.",
                text::line(condition, 120),
                text::line(&bare, syntax::MAX_CHARS)
            ))
        }
    }
}

/// The source of the placeholder whose opening braces stand just before `rest`.
fn source_at(rest: &str) -> Option<&str> {
    let (inner, after) = rest.split_at(rest.find(['{', '}'])?);
    let braceless = Some(inner).filter(|inner| after.starts_with("}}") && !inner.trim().is_empty());
    let with_braces = balanced(rest).filter(|source| source.len() > inner.len());
    with_braces.filter(|source| syntax::parse(source).is_ok()).or(braceless)
}

/// Up to the first `}}` outside strings and dicts.
///
/// It gives up at a `{{` or a backslash outside a string. So at most three scans, one for each
/// state of `quote`, pass over any byte, and splitting takes linear time.
fn balanced(rest: &str) -> Option<&str> {
    let (mut quote, mut depth) = (None, 0_usize);
    let mut bytes = rest.bytes().enumerate().peekable();
    bytes.peek().filter(|(_, first)| *first != b'{')?;
    while let Some((at, byte)) = bytes.next() {
        let is_doubled = bytes.peek().is_some_and(|(_, next)| *next == byte);
        match (quote, byte) {
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'\\') => return None,
            (None, b'{') if is_doubled => return None,
            (None, b'{') => depth += 1,
            (None, b'}') if depth == 0 => return is_doubled.then(|| &rest[..at]),
            (None, b'}') => depth -= 1,
            (None, _) => {}
        }
    }
    None
}
