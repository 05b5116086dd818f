//! A step's condition, loop and handling of failure, in words for the window and the terminal.

use xivmcp_messages::step::{OnError, Repeat, RepeatKind, StepOptions};
use xivmcp_messages::text::{count, grouped, line};

const EXPRESSION_CHARS: usize = 200;

/// A sentence for each option that is set. `if_was` is what the condition gave, once it is known.
pub fn describe(options: &StepOptions, if_was: Option<bool>, has_else: bool) -> Vec<String> {
    let condition = options.condition.as_deref().map(expression).map(|it| match if_was {
        None => format!("Only if {it}"),
        Some(true) => format!("Taken, since {it} was true"),
        Some(false) if has_else => format!("Took the other branch, since {it} was false"),
        Some(false) => format!("Not taken, since {it} was false"),
    });
    let retry = options.retry.map(|retry| match retry.delay().is_zero() {
        true => format!("Retries {}", count(retry.times, "time")),
        false => format!("Retries {}, after {} s", count(retry.times, "time"), retry.delay_seconds),
    });
    let time_limit = options.timeout_seconds.map(|seconds| format!("Time limit: {seconds} s"));
    let on_error = options.on_error.map(|on_error| match on_error {
        OnError::Wait => "If it fails, the job waits".to_owned(),
        OnError::Continue => "If it fails, the job goes on".to_owned(),
        OnError::Cancel => "If it fails, the job is cancelled".to_owned(),
    });
    let rules = [condition, options.repeat.as_ref().map(repeat), retry, time_limit, on_error];
    rules.into_iter().flatten().collect()
}

fn repeat(Repeat { kind, max }: &Repeat) -> String {
    let (word, what) = match kind {
        RepeatKind::Times(times) => return format!("Repeats {}", count(*times, "time")),
        RepeatKind::While(test) => ("while", expression(test)),
        RepeatKind::Until(test) => ("until", expression(test)),
        RepeatKind::ForEach(list) => ("for each of", expression(&list.unquoted())),
    };
    format!("Repeats {word} {what}, {} at most", count(*max, "time"))
}

fn expression(source: &str) -> String {
    format!("“{}”", line(source, EXPRESSION_CHARS))
}

/// "3 of 5", or "3" while it is not known how many rounds there are.
pub fn round(number: u32, of: Option<u32>) -> String {
    let of = of.map(|of| format!(" of {}", grouped(of.into())));
    grouped(number.into()) + &of.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_option_gets_a_sentence_and_a_condition_says_what_it_gave() {
        let options = json!({
            "if": "a > 1", "repeat": {"for_each": [1, 2], "max": 100}, "on_error": "continue",
            "retry": {"times": 1, "delay_seconds": 30}, "timeout_seconds": 0.5,
        });
        let options = serde_json::from_value(options).unwrap();
        let sentences = [
            "Only if “a > 1”",
            "Repeats for each of “[1,2]”, 100 times at most",
            "Retries 1 time, after 30 s",
            "Time limit: 0.5 s",
            "If it fails, the job goes on",
        ];
        assert_eq!(describe(&options, None, false), sentences);
        assert_eq!(describe(&options, Some(false), false)[0], "Not taken, since “a > 1” was false");
        assert!(describe(&StepOptions::default(), None, false).is_empty());
    }
}
