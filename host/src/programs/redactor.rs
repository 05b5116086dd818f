//! Keeps the secrets that a program was given out of what the host repeats of its words.

use std::cmp::Reverse;
use std::sync::Arc;

/// A shorter value, such as `eu` or `true`, turns up in ordinary text.
const MIN_SECRET_CHARS: usize = 6;

#[derive(Clone)]
pub struct Redactor(Arc<[String]>);

impl Redactor {
    /// Also hides each long part of a value, such as the token in `Bearer TOKEN` or `key=TOKEN`.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let is_separator = |c: char| c.is_whitespace() || c == '=' || c == '&';
        let with_parts = |value: &'a str| value.split(is_separator).chain([value]);
        let secrets = values.into_iter().flat_map(with_parts);
        let mut secrets: Vec<_> = secrets
            .filter(|secret| secret.chars().count() >= MIN_SECRET_CHARS && *secret != "Bearer")
            .map(str::to_owned)
            .collect();
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Self(secrets.into())
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_whole_or_in_part_and_a_short_value_is_left() {
        let redactor = Redactor::new(["Bearer s3cr3t-token", "eu", "a=1&key=0123456789"]);
        assert_eq!(
            redactor.redact("queue: Bearer s3cr3t-token, s3cr3t-token, 0123456789"),
            "queue: [secret], [secret], [secret]"
        );
    }
}
