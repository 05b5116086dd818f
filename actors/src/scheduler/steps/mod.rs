//! The check of steps before they join a job.

mod read;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};
use xivmcp_messages::job::JobRequest;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::limits::STEPS_PER_JOB;
use xivmcp_messages::step::{RepeatKind, Step};
use xivmcp_messages::tool::{GET_GAME_STATUS, Tool, WAIT_FOR};
use xivmcp_messages::{Refusal, refuse, text};

pub use self::read::Draft;
use crate::expression::{self, Scope, StepValue};
use crate::large_work::LARGE_BYTES;

const ID_CHARS: usize = 64;
const QUICK_BRACES: usize = 200;
/// Keeps the list of problems well within one message.
const PROBLEMS_BYTES: usize = 256 * 1024;

/// For each name, the tool, or why the gate refuses it.
pub(super) type ToolChecks = HashMap<String, Result<Arc<Tool>, Refusal>>;

/// Steps as their author wrote them, and the job that they are to join.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct NewSteps {
    pub steps: Vec<JsonText>,
    pub finally: Vec<JsonText>,
    pub inputs: JsonText,
    /// The ids of the job's steps that stay before the new ones.
    pub earlier: Vec<String>,
    /// Those that stay after them.
    pub later: Vec<String>,
    /// How many of `earlier` are at the top.
    pub earlier_at_top: usize,
}

/// New steps that have been read, and whose tools the gate has yet to be asked about.
pub(super) struct Drafts {
    steps: Vec<Draft>,
    finally: Vec<Draft>,
    /// An object with the keys of the inputs, which is all of them that a check reads.
    input_names: Value,
    written: NewSteps,
}

#[derive(Debug, Clone, Default)]
pub(super) struct CheckedSteps {
    pub steps: Vec<Arc<Step>>,
    pub finally: Vec<Arc<Step>>,
    pub inputs: JsonText,
}

impl NewSteps {
    pub fn of_job(JobRequest { steps, finally, inputs, .. }: JobRequest) -> Self {
        Self { steps, finally, inputs: JsonText::of(&inputs), ..Self::default() }
    }

    fn texts(&self) -> impl Iterator<Item = &JsonText> {
        self.steps.iter().chain(&self.finally).chain([&self.inputs])
    }

    pub fn bytes(&self) -> usize {
        self.texts().map(JsonText::bytes).sum()
    }

    /// Whether their check would hold up others.
    pub fn is_large(&self) -> bool {
        // Each step and each placeholder has a brace, and costs more than its length.
        let braces = || self.texts().map(|it| it.as_str().matches('{').count()).sum::<usize>();
        self.bytes() > LARGE_BYTES || braces() > QUICK_BRACES
    }

    pub fn read(self) -> Result<Drafts, Refusal> {
        let kept = self.earlier.len() + self.later.len();
        check_count(kept + self.steps.len() + self.finally.len())?;
        let [steps, finally] =
            [&self.steps, &self.finally].map(|it| it.iter().map(Draft::read).collect::<Vec<_>>());
        check_count(kept + steps.iter().chain(&finally).flat_map(Draft::all).count())?;
        let mut input_names = self.inputs.parse();
        input_names.as_object_mut().into_iter().flatten().for_each(|(_, it)| *it = Value::Null);
        Ok(Drafts { steps, finally, input_names, written: self })
    }
}

impl Drafts {
    /// The tools that the gate must be asked about before [`Drafts::check`].
    pub fn tools(&self) -> Vec<String> {
        self.walk(&ToolChecks::new()).1.tools_used.into_iter().collect()
    }

    /// The steps, or every problem with them.
    pub fn check(&self, tools: &ToolChecks) -> Result<CheckedSteps, Refusal> {
        let (steps, Checker { problems, .. }) = self.walk(tools);
        if problems.is_empty() { Ok(steps) } else { Err(listed(&problems)) }
    }

    fn walk<'t>(&self, tools: &'t ToolChecks) -> (CheckedSteps, Checker<'t>) {
        let NewSteps { inputs, earlier, later, earlier_at_top, .. } = &self.written;
        let kept_ids = earlier.iter().chain(later).cloned();
        let all = self.steps.iter().chain(&self.finally).flat_map(Draft::all);
        let given_ids = all.map(|draft| draft.step.id.clone());
        let mut checker = Checker {
            tools,
            scope: Scope {
                steps: earlier.iter().map(|id| name_only(id)).collect(),
                values: Map::from_iter([("inputs".to_owned(), self.input_names.clone())]),
                ..Scope::default()
            },
            ids_taken: kept_ids.clone().chain(given_ids).collect(),
            ids_seen: kept_ids.collect(),
            tools_used: HashSet::new(),
            problems: Vec::new(),
        };
        let steps = checker.list(self.steps.clone(), "", *earlier_at_top);
        let finally = checker.list(self.finally.clone(), "finally.", 0);
        (CheckedSteps { steps, finally, inputs: inputs.clone() }, checker)
    }
}

fn check_count(steps: usize) -> Result<(), Refusal> {
    if steps > STEPS_PER_JOB {
        let limit = text::grouped(STEPS_PER_JOB as u64);
        refuse!("A job has at most {limit} steps, and this would have {steps}. Split it up.");
    }
    Ok(())
}

/// Goes through the steps in order, with the names that each will be able to read.
struct Checker<'a> {
    tools: &'a ToolChecks,
    scope: Scope,
    /// Every id in the job, which a step without one must not get.
    ids_taken: HashSet<String>,
    ids_seen: HashSet<String>,
    tools_used: HashSet<String>,
    problems: Vec<String>,
}

impl Checker<'_> {
    /// A step's place is `prefix` and its number, such as `2.else.1`.
    fn list(&mut self, drafts: Vec<Draft>, prefix: &str, before: usize) -> Vec<Arc<Step>> {
        let numbered = (before + 1..).zip(drafts);
        numbered
            .map(|(number, draft)| self.step(draft, &format!("{prefix}{number}")).into())
            .collect()
    }

    fn step(&mut self, draft: Draft, place: &str) -> Step {
        let Draft { mut step, steps, otherwise, mut problems } = draft;
        let first_problem = self.problems.len();
        problems.extend(self.settle_id(&mut step.id));
        let repeat = step.options.repeat.as_ref().map(|repeat| repeat.kind.clone());
        if let Some(condition) = &step.options.condition {
            step.reads_game.condition = self.expression("if", condition, &mut problems);
        }
        step.reads_game.repeat = match &repeat {
            Some(RepeatKind::ForEach(list)) if list.is_string() => {
                self.expression("for_each", &list.unquoted(), &mut problems)
            }
            Some(RepeatKind::ForEach(list)) => self.template(list, &mut problems),
            _ => false,
        };

        let outside_loop = self.scope.texts.len();
        if let Some(repeat) = &repeat {
            self.add_name("index");
            if let RepeatKind::ForEach(_) = repeat {
                self.add_name("item");
            }
        }
        if !step.tool.is_empty() {
            self.call(&mut step, &mut problems);
        }
        self.scope.steps.push(name_only(&step.id));
        step.steps = self.list(steps, &format!("{place}."), 0);
        match &repeat {
            Some(RepeatKind::While(test)) => {
                step.reads_game.repeat = self.expression("while", test, &mut problems);
            }
            Some(RepeatKind::Until(test)) => {
                step.reads_game.repeat = self.expression("until", test, &mut problems);
            }
            _ => {}
        }
        self.scope.texts.truncate(outside_loop);
        step.otherwise = self.list(otherwise, &format!("{place}.else."), 0);

        if !step.reads_game.is_none() {
            let refusal = self.tool(GET_GAME_STATUS).and_then(Result::err);
            problems.extend(refusal.map(|it| {
                format!("Reading the game takes the permission of {GET_GAME_STATUS}. {it}")
            }));
        }
        let title = format!("Step {place} ({})", text::line(&step.id, ID_CHARS));
        let titled = problems.into_iter().map(|problem| format!("{title}: {problem}"));
        self.problems.splice(first_problem..first_problem, titled);
        step
    }

    fn add_name(&mut self, name: &'static str) {
        if self.scope.texts.iter().all(|(known, _)| *known != name) {
            self.scope.texts.push((name, JsonText::default()));
        }
    }

    /// A step without an id gets `s` and its number, or the next number that no step has taken.
    fn settle_id(&mut self, id: &mut String) -> Option<String> {
        if id.is_empty() {
            let mut names = (self.scope.steps.len() + 1..).map(|number| format!("s{number}"));
            *id = names.find(|name| self.ids_taken.insert(name.clone())).unwrap_or_default();
        }
        let unfit = |c: char| ".{}".contains(c) || text::is_unsafe(c);
        if id.chars().count() > ID_CHARS || id.contains(unfit) {
            Some(format!(
                "An id is one line of at most {ID_CHARS} characters, without dots or braces."
            ))
        } else if !self.ids_seen.insert(id.clone()) {
            Some("This is a duplicate id. Give each step its own.".to_owned())
        } else {
            None
        }
    }

    /// `None` until the gate has been asked.
    fn tool(&mut self, name: &str) -> Option<Result<Arc<Tool>, Refusal>> {
        self.tools_used.insert(name.to_owned());
        self.tools.get(name).cloned()
    }

    fn call(&mut self, step: &mut Step, problems: &mut Vec<String>) {
        let tool = self.tool(&step.tool);
        let is_plugins = matches!(&tool, Some(Ok(tool)) if tool.plugin().is_some());
        // That tool evaluates its condition again and again, so it is not filled in once.
        if step.tool == WAIT_FOR
            && !is_plugins
            && let mut args = step.args.parse()
            && let Some(Value::String(condition)) = args.get_mut("condition")
        {
            self.expression("condition", condition, problems);
            *condition = expression::without_braces(condition).to_owned();
            step.args = args.into();
        } else {
            step.reads_game.args = self.template(&step.args, problems);
        }
        match tool {
            Some(Ok(tool)) => {
                problems.extend(
                    tool.arguments.problems(step.args.parse(), &expression::has_placeholder),
                );
            }
            Some(Err(refusal)) => problems.push(refusal.to_string()),
            None => {}
        }
    }

    /// Says whether it reads the game.
    fn expression(&self, key: &str, source: &str, problems: &mut Vec<String>) -> bool {
        let reads = expression::check(source, &self.scope);
        reads
            .map_err(|problem| problems.push(format!("In {key}: {problem}")))
            .is_ok_and(|it| it.game)
    }

    /// Says whether any of its placeholders reads the game.
    fn template(&self, template: &JsonText, problems: &mut Vec<String>) -> bool {
        if !expression::may_have_placeholder(template) {
            return false;
        }
        let (reads, found) = expression::check_args(&template.parse(), &self.scope);
        problems.extend(found);
        reads.game
    }
}

fn name_only(id: &str) -> StepValue {
    StepValue { id: id.to_owned(), result: None, failed: false, by: None }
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
