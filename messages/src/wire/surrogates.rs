//! Half a surrogate pair, which JavaScript and C# leave behind when they cut a string.

use std::borrow::Cow;

const ESCAPE_BYTES: usize = br"\ud83d".len();

/// JSON text with U+FFFD for each escape of half a pair, which `serde_json` would refuse.
pub fn replace_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let mut replaced = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| rest.iter().position(|&b| b == b'\\')) {
        at += offset;
        at += match code_unit(json, at) {
            Some(0xd800..=0xdbff)
                if matches!(code_unit(json, at + ESCAPE_BYTES), Some(0xdc00..=0xdfff)) =>
            {
                2 * ESCAPE_BYTES
            }
            Some(0xd800..=0xdfff) => {
                replaced.to_mut()[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd");
                ESCAPE_BYTES
            }
            // Past the escaped character too, which may be a backslash.
            _ => 2,
        };
    }
    replaced
}

/// The value of the `\u` escape that starts at `at`.
fn code_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(json: &str) -> String {
        serde_json::from_slice(&replace_lone_surrogates(json.as_bytes())).unwrap()
    }

    #[test]
    fn only_real_escapes_are_replaced() {
        assert_eq!(read(r#""\\ud83d \\\uD83D\n""#), "\\ud83d \\\u{fffd}\n");
        assert_eq!(*replace_lone_surrogates(br"\ud8\"), *br"\ud8\");
    }

    proptest! {
        #[test]
        fn any_utf16_reads_as_its_lossy_form(
            units in prop::collection::vec(prop::sample::select(&[0x5c, 0xd83d, 0xde00][..]), 0..8),
        ) {
            let escapes: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
            prop_assert_eq!(read(&format!("\"{escapes}\"")), String::from_utf16_lossy(&units));
        }
    }
}
