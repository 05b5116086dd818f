//! Every message, with each field missing, null, mistyped, misspelt or huge, and with seeded pairs
//! of those mistakes. Each has one clear outcome, and leaves nothing waiting.

mod actions;
mod game_link;
mod lines;
mod own_tools;
mod plugin;

use std::collections::BTreeSet;

use proptest::sample::Index;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::limits::RESULT_CHARS;

use super::harness::*;

const PAIRS_PER_SAMPLE: usize = 12;
/// The keys inside these are the sender's own, so none is unknown.
const FREE_FORM: [&str; 4] = ["args", "inputSchema", "inputs", "dailyCaps"];

#[derive(Clone)]
enum Mistake {
    Missing,
    Misspelt,
    Replaced(Value),
}

/// A sample with one mistake or two.
struct Variant {
    value: Value,
    /// For a failing test's message.
    label: String,
    /// The key as it should be, if its spelling is the only mistake.
    misspelt: Option<String>,
}

impl Variant {
    /// An answer that went ahead quotes the misspelt key. A refusal may give just the right one.
    #[track_caller]
    fn assert_named_in(&self, answer: &str, was_refused: bool) {
        if let Some(key) = &self.misspelt {
            let named = if was_refused { key.clone() } else { misspelling(key) };
            assert!(answer.contains(&named), "{}: {answer}", self.label);
        }
    }

    fn with(mut self, (parent, key): &(String, String), mistake: &Mistake) -> Self {
        let Some(Value::Object(fields)) = self.value.pointer_mut(parent) else { return self };
        let what = match mistake {
            Mistake::Missing => {
                fields.shift_remove(key);
                "missing".to_owned()
            }
            Mistake::Misspelt => {
                let value = fields.shift_remove(key).unwrap_or_default();
                fields.insert(misspelling(key), value);
                "misspelt".to_owned()
            }
            Mistake::Replaced(value) => {
                fields.insert(key.clone(), value.clone());
                value.to_string().chars().take(20).collect()
            }
        };
        self.label += &format!(" {parent}/{key}: {what};");
        self
    }
}

fn misspelling(key: &str) -> String {
    format!("{key}x")
}

/// `further` are values to try in each field, beside the usual ones.
fn variants(name: &str, sample: &Value, further: &[&str]) -> Vec<Variant> {
    let small = json!([null, true, -1, 0.5, u64::MAX, 1e308, "", "text", [], [null], {}]);
    let huge = [json!("\"".repeat(40_000)), json!(vec![0; 3000])];
    let values = small.as_array().unwrap().iter().cloned().chain(huge);
    let values = values.chain(further.iter().map(|text| json!(text))).map(Mistake::Replaced);
    let mistakes: Vec<_> =
        [Mistake::Missing, Mistake::Misspelt].into_iter().chain(values).collect();
    let places = places(sample, "");
    let whole = || Variant { value: sample.clone(), label: name.to_owned(), misspelt: None };

    let mut variants = Vec::new();
    for place @ (_, key) in &places {
        // An item's id is a key too, and any is taken.
        let is_name = key.parse::<u32>().is_err();
        variants.extend(mistakes.iter().map(|mistake| Variant {
            misspelt: (is_name && matches!(mistake, Mistake::Misspelt)).then(|| key.clone()),
            ..whole().with(place, mistake)
        }));
    }
    let mut seeded = TestRunner::deterministic();
    let mut choose =
        || proptest::arbitrary::any::<Index>().new_tree(&mut seeded).unwrap().current();
    for _ in (0..PAIRS_PER_SAMPLE).filter(|_| places.len() > 1) {
        let first = whole().with(choose().get(&places), choose().get(&mistakes));
        variants.push(first.with(choose().get(&places), choose().get(&mistakes)));
    }
    variants
}

/// Each key at any depth, with the JSON pointer of its object.
fn places(value: &Value, at: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        found.extend(places(item, &format!("{at}/{index}")));
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        found.push((at.to_owned(), key.clone()));
        if !FREE_FORM.contains(&key.as_str()) {
            found.extend(places(field, &format!("{at}/{key}")));
        }
    }
    found
}

/// Fails when something was added to the product and has no sample.
#[track_caller]
fn assert_covers<'a>(sampled: impl Iterator<Item = &'a str>, all: impl Iterator<Item = &'a str>) {
    assert_eq!(BTreeSet::from_iter(sampled), BTreeSet::from_iter(all), "give each a sample");
}

async fn assert_no_actor_broke(rig: &Rig) {
    let actors = rig.state().await["actors"].take();
    assert!(actors.as_array().unwrap().iter().all(|actor| actor["restarts"] == 0), "{actors}");
}

async fn allow_own_tools(rig: &Rig) {
    for module in ["navigation", "market"] {
        rig.act(
            json!({"action": "set_module", "module": module, "access": "changes", "mode": "allow"}),
        )
        .await;
    }
}

/// The reply to a call, which must come before an AI app gives up, and fit.
async fn reply_in_time(rig: &Rig, tool: &str, args: Value, label: &str) -> AssistantReply {
    let call = rig.call(tool, args).await;
    if !call.is_answered() {
        pass(45.0).await;
    }
    let reply = call.reply().await;
    for form in [&reply.text, &reply.structured.to_string()] {
        assert!(form.encode_utf16().count() <= RESULT_CHARS, "{label}");
    }
    assert!(!reply.text.contains("Please report this"), "{label}: {}", reply.text);
    reply
}

/// A step with every key that one can have, and a group.
fn every_step_key() -> Value {
    json!([
        {"id": "nap", "tool": "wait", "args": {"seconds": 3600}, "note": "Rest.",
         "repeat": {"while": "true", "max": 2}, "retry": {"times": 1, "delay_seconds": 1},
         "timeout_seconds": 9000, "on_error": "wait"},
        {"if": "true", "steps": one_step(), "else": one_step()},
    ])
}

fn one_step() -> Value {
    json!([{"tool": "wait", "args": {"seconds": 3600}}])
}

/// Cancels the job that an answer shows, so that the next finds room.
async fn cancel_job_in(rig: &Rig, answer: &Value) {
    if let Some(id) = answer.pointer("/job/id") {
        rig.try_act(json!({"action": "job", "id": id, "do": "cancel"})).await.ok();
    }
}
