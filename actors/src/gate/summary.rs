//! Reading a plugin's summary for the most that it could mean to spend.

/// What people put between groups of three digits.
const SEPARATORS: [char; 7] = [',', '.', ' ', '\'', '_', '\u{a0}', '\u{202f}'];

/// The largest number in a text. Where a number can be read in two ways, the larger counts.
pub fn largest_number(text: &str) -> u64 {
    if text.chars().any(|c| (c.is_numeric() && !c.is_ascii_digit()) || "万億".contains(c)) {
        return u64::MAX;
    }
    let mut largest = 0;
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (first, mut after) = split_digits(&rest[start..]);
        let mut digits = first.to_owned();
        while let Some((group, next)) =
            after.strip_prefix(SEPARATORS).map(split_digits).filter(|(group, _)| group.len() == 3)
        {
            digits += group;
            after = next;
        }
        let mut number = digits.parse().unwrap_or(u64::MAX);
        // A fraction is rounded up, as in 1.5k.
        if let Some((_, next)) = after
            .strip_prefix(['.', ','])
            .map(split_digits)
            .filter(|(it, _)| (1..3).contains(&it.len()))
        {
            number = number.saturating_add(1);
            after = next;
        }
        largest = largest.max(number.saturating_mul(multiplier(after)));
        rest = after;
    }
    largest
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn multiplier(after_number: &str) -> u64 {
    let word = after_number.trim_start().split(|c: char| !c.is_alphabetic()).next();
    match word.unwrap_or_default().to_lowercase().as_str() {
        "k" | "thousand" => 1000,
        "m" | "mil" | "million" => 1_000_000,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_however_it_is_written() {
        for (text, largest) in [
            ("Buy 99 ore for 27,720 gil", 27_720),
            ("Kaufe für 27.720 Gil", 27_720),
            ("1\u{202f}250\u{202f}000 gils", 1_250_000),
            ("Pay 500 gil, 3 times", 500),
            ("about 27k, or 1.5 M", 2_000_000),
            ("5 maple logs", 5),
            ("Repair", 0),
            ("２７７２０ギル", u64::MAX),
            ("3万ギル", u64::MAX),
            ("99999999999999999999999 gil", u64::MAX),
        ] {
            assert_eq!(largest_number(text), largest, "{text}");
        }
    }
}
