//! The keys of a message that its reader does not know. None is dropped in silence.

use serde_json::Value;

use crate::text::{grouped, nearest, quoted};

const NAMED: usize = 10;

#[derive(Debug, Default)]
pub struct UnknownKeys {
    /// Each key in quotes, and what to write in its place.
    named: Vec<(String, String)>,
    more: u64,
}

impl UnknownKeys {
    /// Notes those of `given` that are not `known`.
    pub fn note<'a>(&mut self, given: impl Iterator<Item = &'a String>, known: &[&str]) {
        for key in given.filter(|key| !known.contains(&key.as_str())) {
            if self.named.len() == NAMED {
                self.more += 1;
                continue;
            }
            let shown = quoted(key);
            if self.named.iter().all(|(earlier, _)| *earlier != shown) {
                let hint = match nearest(key, known.iter().copied()) {
                    Some(meant) => format!("Did you mean {}?", quoted(meant)),
                    None if known.is_empty() => "It takes none.".to_owned(),
                    None => format!("It takes {}.", known.join(", ")),
                };
                self.named.push((shown, hint));
            }
        }
    }

    /// Notes the keys of `given` that were lost in reading it, where `kept` is what was read,
    /// written out again. This is for tagged enums, whose keys serde does not tell.
    pub fn note_lost(&mut self, given: &Value, kept: &Value) {
        let (Value::Object(given), Value::Object(kept)) = (given, kept) else { return };
        if given.keys().any(|key| !kept.contains_key(key)) {
            self.note(given.keys(), &Vec::from_iter(kept.keys().map(String::as_str)));
        }
        for (key, value) in kept {
            self.note_lost(given.get(key).unwrap_or(&Value::Null), value);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    /// Such as `sell_item has no argument "prise". Did you mean "price"?`
    pub fn sentences(&self, subject: &str, noun: &str) -> Vec<String> {
        let named =
            self.named.iter().map(|(key, hint)| format!("{subject} has no {noun} {key}. {hint}"));
        let more = (self.more > 0)
            .then(|| format!("Nor has it {} more of those given.", grouped(self.more)));
        named.chain(more).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_key_is_named_once_and_past_a_bound_they_are_counted() {
        let mut unknown = UnknownKeys::default();
        let keys = ["nmae", "name", "nmae"].map(String::from);
        unknown.note(keys.iter(), &["name"]);
        assert_eq!(
            unknown.sentences("It", "key"),
            [r#"It has no key "nmae". Did you mean "name"?"#]
        );
        unknown.note(Vec::from_iter((0..1500).map(|n| n.to_string())).iter(), &[]);
        assert_eq!(
            unknown.sentences("It", "key")[NAMED..],
            ["Nor has it 1,491 more of those given."]
        );
    }

    #[test]
    fn a_key_that_reading_lost_is_found_at_any_depth() {
        let mut unknown = UnknownKeys::default();
        let given = json!({"when": {"kind": "daily", "tyme": "7:00"}});
        unknown.note_lost(&given, &json!({"when": {"kind": "daily", "time": null}, "on": true}));
        assert_eq!(
            unknown.sentences("It", "key"),
            [r#"It has no key "tyme". Did you mean "time"?"#]
        );
    }
}
