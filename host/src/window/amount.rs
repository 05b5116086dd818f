//! Amounts of gil or another currency, as people type them.

use xivmcp_messages::text::quoted;
use xivmcp_messages::{Refusal, refusal, refuse};

const SEPARATORS: [char; 5] = [',', '.', '\'', '’', '_'];
const NEXT_STEP: &str = "Type a whole number, such as 10,000.";

/// Spaces are ignored. A separator counts only between thousands, so that "10.50" is not 1,050.
pub fn read(typed: &str) -> Result<u64, Refusal> {
    let compact: String = typed.chars().filter(|c| !c.is_whitespace()).map(half_width).collect();
    if compact.is_empty() {
        refuse!("The amount is empty. {NEXT_STEP}");
    }
    let separator = compact.chars().find(|c| SEPARATORS.contains(c));
    let groups: Vec<_> = compact.split(|c| Some(c) == separator).collect();
    let is_digits = |group: &&str| !group.is_empty() && group.bytes().all(|b| b.is_ascii_digit());
    let by_thousands = groups.iter().skip(1).all(|group| group.len() == 3);
    let is_fraction = separator.is_some() && compact.starts_with('0');
    if !groups.iter().all(is_digits) || !by_thousands || is_fraction {
        refuse!("{} is not an amount. {NEXT_STEP}", quoted(typed));
    }
    groups.concat().parse().map_err(|_| refusal!("{} is too large. {NEXT_STEP}", quoted(typed)))
}

/// A Japanese keyboard types full-width digits and commas, which lie at a fixed distance from ASCII.
fn half_width(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(c as u32 - '！' as u32 + '!' as u32).unwrap_or(c),
        _ => c,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_read_however_its_thousands_are_set_apart() {
        for typed in ["1250000", "1,250,000", "1.250.000", " 1 250\u{202f}000", "1'250'000"] {
            assert_eq!(read(typed), Ok(1_250_000), "{typed}");
        }
        assert_eq!(read("１０，０００"), Ok(10_000));
        assert_eq!(read("10, 000"), Ok(10_000));
        assert_eq!(read("0"), Ok(0));
    }

    #[test]
    fn a_mistake_is_named() {
        let message = |typed| read(typed).unwrap_err().to_string();
        for typed in ["10.50", "0.500", ".500", "1,000.500", "10,", "-5", "lots"] {
            assert!(message(typed).contains("is not an amount"), "{typed}");
        }
        assert!(message(" ").contains("is empty"));
        assert!(message("99999999999999999999").contains("is too large"));
    }
}
