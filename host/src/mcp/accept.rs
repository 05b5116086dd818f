//! `Accept`, read as HTTP defines it. rmcp wants both of MCP's types named, and many clients send less.

use axum::http::{HeaderMap, HeaderValue, header};

pub const JSON: &str = "application/json";
pub const EVENTS: &str = "text/event-stream";

/// The forms of response that a client reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Accepts {
    Both,
    Json,
    Events,
}

impl Accepts {
    /// Reads the header, and replaces it by one that rmcp takes. `None` if it allows neither form.
    pub fn take(headers: &mut HeaderMap) -> Option<Self> {
        const BOTH: HeaderValue = HeaderValue::from_static("application/json, text/event-stream");
        if headers.get(header::ACCEPT) == Some(&BOTH) {
            return Some(Self::Both);
        }
        let accepts = match (allows(headers, JSON), allows(headers, EVENTS)) {
            (true, true) => Self::Both,
            (true, false) => Self::Json,
            (false, true) => Self::Events,
            (false, false) => return None,
        };
        headers.insert(header::ACCEPT, BOTH);
        Some(accepts)
    }
}

/// The most specific range that covers the type decides. No range at all allows everything.
fn allows(headers: &HeaderMap, media_type: &str) -> bool {
    let lines = headers.get_all(header::ACCEPT).iter().filter_map(|line| line.to_str().ok());
    let ranges: Vec<_> = (lines.flat_map(|line| line.split(',')))
        .map(|entry| entry.replace([' ', '\t'], "").to_ascii_lowercase())
        .filter(|entry| !entry.is_empty())
        .collect();
    let verdict = |entry: &String| {
        let mut parts = entry.split(';');
        let range = parts.next()?;
        let prefix = range.trim_end_matches("*/*").trim_end_matches('*');
        let covers = range == media_type || (prefix != range && media_type.starts_with(prefix));
        let is_refused =
            parts.any(|part| part.strip_prefix("q=").and_then(|q| q.parse().ok()) == Some(0.0f32));
        covers.then_some((prefix.len(), !is_refused))
    };
    ranges.is_empty() || ranges.iter().filter_map(verdict).max().is_some_and(|(_, allowed)| allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_weights_and_letter_case_are_understood() {
        assert_eq!(Accepts::take(&mut HeaderMap::new()), Some(Accepts::Both));
        for (line, accepts) in [
            ("*/*", Some(Accepts::Both)),
            ("text/html, */*;q=0.1", Some(Accepts::Both)),
            ("Application/JSON; charset=utf-8", Some(Accepts::Json)),
            ("application/*", Some(Accepts::Json)),
            ("*/*, text/event-stream; q=0.0", Some(Accepts::Json)),
            ("text/event-stream", Some(Accepts::Events)),
            ("text/html, application/j", None),
        ] {
            let mut headers =
                HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(line))]);
            assert_eq!(Accepts::take(&mut headers), accepts, "{line}");
        }
    }
}
