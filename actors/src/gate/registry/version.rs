//! Plugins' versions, compared as numbers.

use std::str::FromStr;

use xivmcp_messages::{Refusal, refusal, text};

/// One to four numbers. Those left out are 0, so `1.2` equals `1.2.0.0`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u64; 4]);

impl Version {
    /// The version that a plugin reports, up to any suffix such as `-beta`. Unreadable is oldest.
    pub fn reported(text: &str) -> Self {
        let text = text.trim().trim_start_matches('v');
        let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next();
        numbers.and_then(|numbers| numbers.parse().ok()).unwrap_or_default()
    }
}

impl FromStr for Version {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let invalid = || {
            refusal!(
                "{} is not a version. Use one to four numbers, as in 1.2.0.",
                text::quoted(text)
            )
        };
        let mut numbers = [0; 4];
        for (index, part) in text.split('.').enumerate() {
            let number = part.parse().ok().filter(|_| !part.starts_with('+'));
            *numbers.get_mut(index).ok_or_else(invalid)? = number.ok_or_else(invalid)?;
        }
        Ok(Self(numbers))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_one_to_four_numbers_are_a_version() {
        for bad in ["", "1.", ".1", "1.2.3.4.5", "v1", "1.x", "+1", "-1", "99999999999999999999"] {
            assert!(bad.parse::<Version>().is_err(), "{bad}");
        }
        assert_eq!("1.2".parse::<Version>(), "1.2.0.0".parse());
    }

    #[test]
    fn a_reported_version_is_read_as_far_as_it_can_be() {
        assert_eq!(Ok(Version::reported("v1.10.0-beta.2")), "1.10".parse());
        assert_eq!(Version::reported("latest"), Version::default());
    }

    proptest! {
        #[test]
        fn versions_compare_as_their_numbers(a in [0..12u64, 0..12, 0..12], b in [0..12u64, 0..12, 0..12]) {
            let parse = |numbers: [u64; 3]| numbers.map(|n| n.to_string()).join(".").parse::<Version>().unwrap();
            prop_assert_eq!(parse(a).cmp(&parse(b)), a.cmp(&b));
        }

        #[test]
        fn a_valid_version_reads_the_same_when_reported(text in "[0-9.v+-]{0,12}") {
            if let Ok(version) = text.parse::<Version>() {
                prop_assert_eq!(Version::reported(&text), version);
            }
        }
    }
}
