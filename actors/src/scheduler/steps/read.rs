//! Reads a step from the JSON that its author wrote. Each mistake is noted with its corrected form.
//!
//! Models send numbers, lists and objects as strings, and fill keys that they do not use with
//! `null` or `""`. All of that is taken where it leaves no doubt.

use serde_json::{Map, Value};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::limits::{GROUP_NESTING, JSON_NESTING, RETRIES_PER_ROUND, ROUNDS_PER_LOOP};
use xivmcp_messages::step::{OnError, Repeat, RepeatKind, Retry, Step, StepOptions};
use xivmcp_messages::text;
use xivmcp_messages::wire::exceeds_nesting;

const NOTE_CHARS: usize = 300;
const DEFAULT_MAX: u32 = 100;
const LONGEST_SECONDS: f64 = 30.0 * 24.0 * 60.0 * 60.0;

const STEP_KEYS: &[&str] = &[
    "id",
    "tool",
    "args",
    "note",
    "steps",
    "else",
    "if",
    "repeat",
    "retry",
    "timeout_seconds",
    "on_error",
];
const REPEAT_KEYS: &[&str] = &["times", "while", "until", "for_each", "max"];
const RETRY_KEYS: &[&str] = &["times", "delay_seconds"];

const STEP_FORM: &str = r#"{"tool":"wait","args":{"seconds":5}}, or a group, {"steps":[…]}"#;
const REPEAT_FORM: &str = r#""repeat":{"times":3}, or one of {"while":"count('Iron Ore') < 200"}, {"until":"mine.full"} and {"for_each":"scan.rows"}"#;
const RETRY_FORM: &str = r#""retry":{"times":2,"delay_seconds":30}"#;

/// A step that was read. `step` has its id only if one was given, and none of its inner steps yet.
#[derive(Clone, Default)]
pub struct Draft {
    pub step: Step,
    pub steps: Vec<Draft>,
    pub otherwise: Vec<Draft>,
    pub problems: Vec<String>,
}

impl Draft {
    pub fn read(written: &JsonText) -> Self {
        Self::read_within(written.parse(), 0)
    }

    /// This step and all inside it.
    pub fn all(&self) -> Vec<&Self> {
        let inner = self.steps.iter().chain(&self.otherwise).flat_map(Self::all);
        [self].into_iter().chain(inner).collect()
    }

    fn read_within(written: Value, groups: usize) -> Self {
        let mut draft = Self::default();
        let Some(mut fields) = Fields::of(written, &mut draft.problems) else {
            draft.problems.push(format!("This is no step. Write {STEP_FORM}."));
            return draft;
        };
        let mut step = Step {
            id: fields.text("id", r#""id":"mine""#).unwrap_or_default().trim().to_owned(),
            tool: fields.text("tool", r#""tool":"wait""#).unwrap_or_default(),
            args: fields
                .take("args")
                .map_or_else(JsonText::empty_object, |args| unquoted(args).into()),
            note: fields.text("note", r#""note":"…""#).map(|note| text::line(&note, NOTE_CHARS)),
            options: fields.options(),
            ..Step::default()
        };
        let [steps, otherwise] = ["steps", "else"].map(|key| fields.list(key));
        fields.refuse_rest(STEP_KEYS);

        let has_args = !step.args.is_empty_object();
        let list = step.options.repeat.as_ref().and_then(|repeat| match &repeat.kind {
            RepeatKind::ForEach(list) => Some(list),
            _ => None,
        });
        let is_too_deep =
            list.into_iter().chain([&step.args]).any(|it| exceeds_nesting(it.as_str().as_bytes()));
        let problem = match (step.tool.is_empty(), steps.is_empty()) {
            // JSON in a string has passed no limit yet, and its journal could not be read back.
            _ if is_too_deep => Some(format!("Its values nest deeper than {JSON_NESTING}.")),
            (true, true) => Some(format!("It has no tool and no steps. Write {STEP_FORM}.")),
            (false, false) => Some(format!("It has both a tool and steps. Write {STEP_FORM}.")),
            (true, false) if has_args => {
                Some("A group takes no args. Give them to its steps.".to_owned())
            }
            (true, false) if groups >= GROUP_NESTING => {
                Some(format!("Groups nest at most {GROUP_NESTING} deep. Split the job up."))
            }
            _ if !otherwise.is_empty()
                && (steps.is_empty() || step.options.condition.is_none()) =>
            {
                Some(
                    r#"An else needs a group with an if. Write {"if":"…","steps":[…],"else":[…]}."#
                        .to_owned(),
                )
            }
            _ => None,
        };
        draft.problems.extend(problem);
        if groups < GROUP_NESTING {
            let read = |steps: Vec<Value>| -> Vec<_> {
                steps.into_iter().map(|step| Self::read_within(step, groups + 1)).collect()
            };
            draft.steps = read(steps);
            draft.otherwise = read(otherwise);
        }
        if !draft.steps.is_empty() {
            step.args = JsonText::default();
        }
        draft.step = step;
        draft
    }
}

/// The keys of an object that are yet to be read.
struct Fields<'a> {
    rest: Map<String, Value>,
    problems: &'a mut Vec<String>,
}

impl<'a> Fields<'a> {
    fn of(written: Value, problems: &'a mut Vec<String>) -> Option<Self> {
        let Value::Object(mut rest) = unquoted(written) else { return None };
        rest.retain(|_, value| !value.is_null() && *value != "");
        Some(Self { rest, problems })
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.rest.shift_remove(key)
    }

    /// `None` if the key is absent, or if `read` finds nothing in it, which is then a problem.
    fn read<T>(
        &mut self,
        key: &str,
        form: &str,
        read: impl FnOnce(Value) -> Option<T>,
    ) -> Option<T> {
        let written = self.take(key)?;
        let shown = text::line(&written.to_string(), 60);
        let value = read(written);
        if value.is_none() {
            self.problems.push(format!("{key} cannot be {shown}. Write {form}."));
        }
        value
    }

    fn text(&mut self, key: &str, form: &str) -> Option<String> {
        self.read(key, form, |value| match value {
            Value::String(text) => Some(text),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            _ => None,
        })
    }

    fn list(&mut self, key: &str) -> Vec<Value> {
        let list = self.read(key, &format!(r#"a list, "{key}":[{{"tool":"…"}}]"#), |value| {
            unquoted(value).as_array_mut().map(std::mem::take)
        });
        list.unwrap_or_default()
    }

    fn count(&mut self, key: &str, least: u32, most: usize) -> Option<u32> {
        let form = format!("a whole number from {least} to {}", text::grouped(most as u64));
        let fits = |n: &f64| n.fract() == 0.0 && (f64::from(least)..=most as f64).contains(n);
        self.read(key, &form, |value| unquoted(value).as_f64().filter(fits).map(|n| n as u32))
    }

    fn seconds(&mut self, key: &str, least: f64) -> Option<f64> {
        let form = format!(r#"a number of seconds from {least} up to 30 days, "{key}":60"#);
        let fits = |seconds: &f64| (least..=LONGEST_SECONDS).contains(seconds);
        self.read(key, &form, |value| unquoted(value).as_f64().filter(fits))
    }

    /// Reads an object under `key`. An empty one counts as absent.
    fn object<T>(
        &mut self,
        key: &str,
        form: &str,
        read: impl FnOnce(Fields<'_>) -> Option<T>,
    ) -> Option<T> {
        let written =
            self.read(key, form, |value| Some(unquoted(value)).filter(Value::is_object))?;
        Fields::of(written, self.problems).filter(|it| !it.rest.is_empty()).and_then(read)
    }

    fn options(&mut self) -> StepOptions {
        let on_error = |value: Value| value.as_str().map(str::to_lowercase).map(Value::from);
        StepOptions {
            condition: self.text("if", r#"an expression, "if":"count('Iron Ore') > 99""#),
            repeat: self.object("repeat", REPEAT_FORM, |fields| fields.repeat()),
            retry: self.object("retry", RETRY_FORM, |fields| fields.retry()),
            timeout_seconds: self.seconds("timeout_seconds", 0.001),
            on_error: self.read("on_error", r#""wait", "continue" or "cancel""#, |value| {
                serde_json::from_value::<OnError>(on_error(value)?).ok()
            }),
        }
    }

    fn repeat(mut self) -> Option<Repeat> {
        let noted = self.problems.len();
        let list =
            |value: Value| (value.is_string() || value.is_array()).then(|| JsonText::from(value));
        let kinds = [
            self.count("times", 1, ROUNDS_PER_LOOP).map(RepeatKind::Times),
            self.text("while", REPEAT_FORM).map(RepeatKind::While),
            self.text("until", REPEAT_FORM).map(RepeatKind::Until),
            self.read("for_each", REPEAT_FORM, list).map(RepeatKind::ForEach),
        ];
        let max = self.count("max", 1, ROUNDS_PER_LOOP);
        self.refuse_rest(REPEAT_KEYS);
        let kinds: Vec<_> = kinds.into_iter().flatten().collect();
        let problem = match (&kinds[..], max) {
            ([RepeatKind::Times(times)], Some(max)) if *times > max => {
                format!(r#"times is above max. Write "repeat":{{"times":{times}}}."#)
            }
            ([RepeatKind::Times(times)], _) => {
                return Some(Repeat { kind: RepeatKind::Times(*times), max: *times });
            }
            ([kind], _) => {
                return Some(Repeat { kind: kind.clone(), max: max.unwrap_or(DEFAULT_MAX) });
            }
            ([], _) if self.problems.len() > noted => return None,
            ([], _) => format!("The loop does not say when it ends. Write {REPEAT_FORM}."),
            _ => r#"A loop takes just one of times, while, until and for_each. Bound it with max, as in "repeat":{"while":"…","max":20}."#.to_owned(),
        };
        self.problems.push(problem);
        None
    }

    fn retry(mut self) -> Option<Retry> {
        if !self.rest.contains_key("times") {
            self.problems.push(format!("retry does not say how often. Write {RETRY_FORM}."));
        }
        let times = self.count("times", 0, RETRIES_PER_ROUND);
        let delay_seconds = self.seconds("delay_seconds", 0.0).unwrap_or(0.0);
        self.refuse_rest(RETRY_KEYS);
        Some(Retry { times: times?, delay_seconds })
    }

    fn refuse_rest(&mut self, known: &[&str]) {
        for (key, value) in std::mem::take(&mut self.rest) {
            let advice = advice_for(&key, &value, known);
            self.problems.push(format!("{} is an unknown key. {advice}", text::quoted(&key)));
        }
    }
}

/// What to write in place of an unknown key.
fn advice_for(key: &str, value: &Value, known: &[&str]) -> String {
    let shown = text::line(&value.to_string(), 120);
    let in_step = known == STEP_KEYS;
    let meant = match key {
        "unless" if in_step => {
            let condition = text::line(value.as_str().unwrap_or(&shown), 120);
            return format!(r#"Write "if":{}."#, Value::from(format!("not ({condition})")));
        }
        _ if in_step && REPEAT_KEYS.contains(&key) => {
            return format!(r#"It goes inside repeat: "repeat":{{"{key}":{shown}}}."#);
        }
        "finally" if in_step => return "It goes beside the job's steps.".to_owned(),
        "when" | "condition" if in_step => Some("if"),
        "then" | "do" if in_step => Some("steps"),
        "arguments" | "params" | "parameters" if in_step => Some("args"),
        _ => text::nearest(key, known.iter().copied()),
    };
    match meant {
        Some(meant) => format!(r#"Write "{meant}" in its place."#),
        None => format!("The keys here are {}.", known.join(", ")),
    }
}

/// The JSON value that a string holds, or else the value as it is.
fn unquoted(value: Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}
