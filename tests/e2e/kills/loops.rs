//! Jobs with a loop and a branch. A view shows only the latest round, so the plugin keeps them all.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

const ROUNDS: u64 = 4;

/// A step's id, and the round that it was called for.
type Place = (String, u64);

#[derive(Default)]
pub struct Loops {
    /// By the job's name: each call, with the result that it was given.
    calls: BTreeMap<String, Vec<(Place, u64)>>,
    /// The jobs whose last call was cut off by a kill, and so may come once more.
    cut_off: BTreeSet<String>,
    ran_twice: Vec<(String, Place)>,
}

pub fn is_loop(job: &Value) -> bool {
    job["name"].as_str().unwrap().starts_with("Loop")
}

/// Each round digs, and then branches on the result.
pub fn job(number: u64) -> Value {
    let name = format!("Loop {number}");
    let step = |id: &str, round: Value| json!({ "id": id, "tool": "farm_dig", "args": { "loop": name, "id": id, "round": round } });
    let [dig, even, odd] = ["dig", "even", "odd"].map(|id| step(id, json!("{{index}}")));
    let branch = json!({ "if": "dig % 2 == 0", "steps": [even], "else": [odd] });
    let rounds = json!({ "repeat": { "times": ROUNDS }, "steps": [dig, branch] });
    json!({ "name": name, "steps": [rounds], "finally": [step("last", json!(0))] })
}

impl Loops {
    pub fn invoked(&mut self, args: &Value, result: u64) {
        let name = args["loop"].as_str().unwrap();
        let place = (args["id"].as_str().unwrap().to_owned(), args["round"].as_u64().unwrap());
        let calls = self.calls.entry(name.to_owned()).or_default();
        if self.cut_off.remove(name) {
            calls.pop_if(|(last, _)| *last == place);
        }
        if calls.iter().any(|(earlier, _)| *earlier == place) {
            self.ran_twice.push((name.to_owned(), place.clone()));
        }
        calls.push((place, result));
    }

    /// Notes a job as it came back from a kill, and says whether a step was cut off.
    pub fn recovered(&mut self, job: &Value) -> bool {
        assert_eq!(self.ran_twice, []);
        let Some(id) = with_unknown_outcome(job) else { return false };
        let name = job["name"].as_str().unwrap();
        let last = self.calls.get(name).and_then(|calls| calls.last());
        if last.is_some_and(|((last, _), _)| last == id) {
            self.cut_off.insert(name.to_owned());
        }
        true
    }

    /// Each job made every call of every round once, in order, on the branch that its result chose.
    pub fn check_completed(&self) -> usize {
        assert_eq!(self.ran_twice, []);
        for (name, calls) in &self.calls {
            let round = |round: u64| {
                let dug = calls.get(2 * round as usize).map_or(0, |(_, result)| *result);
                [("dig", round), (if dug.is_multiple_of(2) { "even" } else { "odd" }, round)]
            };
            let expected: Vec<_> = (0..ROUNDS).flat_map(round).chain([("last", 0)]).collect();
            let made: Vec<_> = calls.iter().map(|((id, round), _)| (id.as_str(), *round)).collect();
            assert_eq!(made, expected, "{name}");
        }
        self.calls.len()
    }
}

/// The id of the step, at any depth, that may or may not have happened.
fn with_unknown_outcome(part: &Value) -> Option<&str> {
    if part["outcomeUnknown"] == true {
        return part["id"].as_str();
    }
    let lists = ["steps", "else", "finally"].into_iter().filter_map(|key| part[key].as_array());
    lists.flatten().find_map(with_unknown_outcome)
}
