//! Formats values in full, with invisible characters escaped, so that the player misses nothing.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::Value;
use serde_json::value::RawValue;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::text;

/// A longer value is not indented, since deep nesting would multiply its size.
const INDENTED_BYTES: usize = 4000;

/// An object as a `name: value` line for each field, and anything else as JSON.
pub fn value(value: &JsonText) -> String {
    let fields: HashMap<String, &RawValue> =
        serde_json::from_str(value.as_str()).unwrap_or_default();
    let mut fields = Vec::from_iter(fields);
    if fields.is_empty() {
        return laid_out(value.as_str());
    }
    // The order in which they were written.
    fields.sort_by_key(|(_, value)| value.get().as_ptr());
    let line =
        |(key, value): &(String, &RawValue)| format!("{}: {}", name(key), laid_out(value.get()));
    fields.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Quoted unless it is a bare word, so that no name can pass for a further line.
pub fn name(key: &str) -> String {
    let bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if bare { key.to_owned() } else { json(&key.into()) }
}

pub fn json(value: &Value) -> String {
    laid_out(&value.to_string())
}

/// Long JSON is never parsed, since the window is drawn on the actors' thread.
fn laid_out(compact: &str) -> String {
    match (compact.len() <= INDENTED_BYTES).then(|| serde_json::from_str::<Value>(compact)) {
        Some(Ok(value)) => escaped(&format!("{value:#}")),
        _ => escaped(compact),
    }
}

/// The text with each character that would not show written as JSON escapes it.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, '\n' | ' '..='~') || !is_hidden(c) {
            shown.push(c);
            continue;
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            let _ = write!(shown, "\\u{unit:04x}");
        }
    }
    shown
}

/// Unicode's default-ignorable characters, blanks that pass for a space, and private-use ones.
fn is_hidden(c: char) -> bool {
    text::is_unsafe(c)
        || c.is_whitespace()
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}')
        || matches!(c, '\u{180b}'..='\u{180f}' | '\u{200c}' | '\u{200d}' | '\u{2800}' | '\u{3164}')
        || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}')
        || matches!(c, '\u{fff0}'..='\u{fffc}' | '\u{1bca0}'..='\u{1bca3}')
        || matches!(c, '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out_and_languages_are_not() {
        let args = json!({ "text": "鉄\u{202e}a\u{200d}\u{e0041}\n", "count": 3 });
        assert_eq!(value(&args.into()), "text: \"鉄\\u202ea\\u200d\\udb40\\udc41\\n\"\ncount: 3");
    }

    #[test]
    fn a_name_cannot_forge_another_argument() {
        assert_eq!(value(&json!({ "price: 1\nnote": 9 }).into()), r#""price: 1\nnote": 9"#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn what_is_shown_reads_back_as_the_very_value(key in "(?s).*", words in "(?s).*") {
            let original = json!([{ key: words }]);
            let shown = json(&original);
            prop_assert_eq!(&text::plain(&shown), &shown);
            prop_assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), original);
        }
    }
}
