//! The check of steps before they join a job, and their arguments when they run.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::job::{Step, StepSpec};
use xivmcp_messages::limits::STEPS_PER_JOB;
use xivmcp_messages::tool::Tool;
use xivmcp_messages::{Refusal, refuse, text};

use super::job::StepRecord;
use super::placeholder::{self, PlaceholderError};

const ID_CHARS: usize = 64;
const NOTE_CHARS: usize = 300;
/// Keeps the list of problems well within one message.
const PROBLEMS_BYTES: usize = 256 * 1024;

/// For each new step, its tool, or why the gate refuses it.
pub(super) type ToolChecks = Vec<Result<Arc<Tool>, Refusal>>;

pub(super) fn check_count(steps: usize) -> Result<(), Refusal> {
    if steps > STEPS_PER_JOB {
        let limit = text::grouped(STEPS_PER_JOB as u64);
        refuse!("A job has at most {limit} steps, and this would have {steps}. Split it up.");
    }
    Ok(())
}

/// The steps that are to follow `earlier`, or every problem with them.
pub(super) fn check(
    earlier: &[StepRecord],
    specs: Vec<StepSpec>,
    tools: &ToolChecks,
) -> Result<Vec<Arc<Step>>, Refusal> {
    check_count(earlier.len() + specs.len())?;
    let steps = with_ids(earlier, specs);
    let mut ids = StepIndex::of(earlier);
    let mut problems = Vec::new();
    for (number, (step, tool)) in (earlier.len() + 1..).zip(steps.iter().zip(tools)) {
        let title = format!("Step {number} ({})", text::line(&step.id, ID_CHARS));
        let found = problems_of(step, tool, &ids);
        problems.extend(found.into_iter().map(|problem| format!("{title}: {problem}")));
        ids.insert(&step.id);
    }
    if problems.is_empty() { Ok(steps) } else { Err(listed(&problems)) }
}

/// Finds a step's index by its id in any letter case. An exact match wins.
#[derive(Default)]
struct StepIndex<'a> {
    exact: HashMap<&'a str, usize>,
    folded: HashMap<String, usize>,
}

impl<'a> StepIndex<'a> {
    fn of(records: &'a [StepRecord]) -> Self {
        let mut ids = Self::default();
        records.iter().for_each(|record| ids.insert(&record.step.id));
        ids
    }

    fn insert(&mut self, id: &'a str) {
        let index = self.exact.len();
        self.exact.insert(id, index);
        self.folded.entry(placeholder::folded(id).collect()).or_insert(index);
    }

    fn find(&self, id: &str) -> Option<usize> {
        let loosely = || self.folded.get(&placeholder::folded(id).collect::<String>());
        self.exact.get(id).or_else(loosely).copied()
    }
}

/// A step without an id gets `s` and its number, or the next number that no step has taken.
fn with_ids(earlier: &[StepRecord], specs: Vec<StepSpec>) -> Vec<Arc<Step>> {
    let given = |spec: &StepSpec| {
        spec.id.as_deref().map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned)
    };
    let earlier_ids = earlier.iter().map(|record| record.step.id.clone());
    let mut taken: HashSet<_> = earlier_ids.chain(specs.iter().filter_map(given)).collect();
    let mut free = |number: usize| {
        (number..).map(|n| format!("s{n}")).find(|id| taken.insert(id.clone())).unwrap_or_default()
    };
    (earlier.len() + 1..)
        .zip(specs)
        .map(|(number, spec)| Step {
            id: given(&spec).unwrap_or_else(|| free(number)),
            tool: spec.tool,
            args: if spec.args.is_null() { Value::Object(Default::default()) } else { spec.args },
            note: spec.note.map(|note| text::line(&note, NOTE_CHARS)),
        })
        .map(Arc::new)
        .collect()
}

fn problems_of(
    step: &Step,
    tool: &Result<Arc<Tool>, Refusal>,
    earlier: &StepIndex<'_>,
) -> Vec<String> {
    let mut problems = Vec::new();
    let unfit = |c: char| ".{}".contains(c) || text::is_unsafe(c);
    if step.id.chars().count() > ID_CHARS || step.id.contains(unfit) {
        problems.push(format!(
            "An id is one line of at most {ID_CHARS} characters, without dots or braces."
        ));
    }
    if earlier.exact.contains_key(step.id.as_str()) {
        problems.push("This is a duplicate id. Give each step its own.".to_owned());
    }
    let mut seen = HashSet::new();
    for placeholder in placeholder::find(&step.args) {
        if seen.insert(placeholder.step()) && earlier.find(placeholder.step()).is_none() {
            problems.push(format!(
                "The placeholder {placeholder} names no earlier step. Start it with the id of one."
            ));
        }
    }
    match tool {
        Ok(tool) => problems.extend(tool.arguments.problems(&step.args, &placeholder::is_in)),
        Err(refusal) => problems.push(refusal.to_string()),
    }
    problems
}

fn listed(problems: &[String]) -> Refusal {
    let mut message =
        "The steps were refused, and none of them ran. Correct this and send them again:"
            .to_owned();
    for (shown, problem) in problems.iter().enumerate() {
        if message.len() > PROBLEMS_BYTES {
            message.push_str(&format!("\n- And {} more.", problems.len() - shown));
            break;
        }
        message.push_str("\n- ");
        message.push_str(problem);
    }
    Refusal::new(message)
}

/// A step's arguments, filled in from the uncut results of the steps before it.
///
/// An error repeats words of the result that was read, or else of `author`, who wrote the step.
pub(super) fn arguments(
    step: &Step,
    earlier: &[StepRecord],
    author: Option<&PluginId>,
) -> Result<Value, AttributedText> {
    let placeholders = placeholder::find(&step.args);
    if placeholders.is_empty() {
        return Ok(step.args.clone());
    }
    let ids = StepIndex::of(earlier);
    let result_at = |index: usize| earlier.get(index)?.result.as_ref();
    let mut results = HashMap::new();
    for index in placeholders.iter().filter_map(|placeholder| ids.find(placeholder.step())) {
        let parsed = || serde_json::from_str::<Value>(result_at(index)?.json.get()).ok();
        results.entry(index).or_insert_with(parsed);
    }
    let result_of = |id: &str| results.get(&ids.find(id)?)?.as_ref();
    placeholder::expand(&step.args, &result_of).map_err(|error| {
        let by = match &error {
            PlaceholderError::Missing { step, .. } => {
                ids.find(step).and_then(|at| result_at(at)?.by.as_ref())
            }
            _ => None,
        };
        AttributedText::new(by.or(author).cloned(), error.to_string())
    })
}
