//! Conditions and `{{ }}` placeholders: plain paths, and MiniJinja expressions.
//!
//! Text is read as a plain path first, so `{{my-scan.Iron Ore}}` needs no quoting. Only what is no
//! path goes to MiniJinja. Every function here is pure, and bounded in time and memory.

mod compile;
mod corrections;
mod engine;
mod evaluation;
mod game;
mod names;
mod path;
mod placeholder;
mod syntax;
#[cfg(test)]
mod tests;
mod values;

use serde_json::{Map, Value};
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::text;

use self::evaluation::Evaluation;
use self::names::{Names, Root};
use self::path::Path;

/// After this many problems in one step's arguments, the rest are not looked for.
const PROBLEMS_NAMED: usize = 20;

/// What an expression can read.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// An id wins over any other name.
    pub steps: Vec<StepValue>,
    /// Such as `index`, and a bridge's `args`.
    pub values: Map<String, Value>,
    /// Values that are parsed only if an expression names them: `item` and `inputs`.
    pub texts: Vec<(&'static str, JsonText)>,
    pub game: Option<Game>,
}

impl Scope {
    /// How much an expression may have to parse.
    pub fn bytes(&self) -> usize {
        let results = self.steps.iter().filter_map(|step| step.result.as_ref());
        results.chain(self.texts.iter().map(|(_, text)| text)).map(JsonText::bytes).sum()
    }
}

#[derive(Debug, Clone)]
pub struct StepValue {
    pub id: String,
    /// Parsed only if an expression names the step.
    pub result: Option<JsonText>,
    pub failed: bool,
    /// The plugin whose words the result is.
    pub by: Option<PluginId>,
}

/// What an expression needs that takes a permission.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reads {
    pub game: bool,
}

/// Checks one expression, with or without `{{ }}`. Only the names in `scope` matter.
pub fn check(source: &str, scope: &Scope) -> Result<Reads, String> {
    check_one(placeholder::without_braces(source)?, &Names::of(scope))
}

/// Checks every placeholder, at any depth. Each problem names its place in the arguments.
pub fn check_args(args: &Value, scope: &Scope) -> (Reads, Vec<String>) {
    let mut found = (Reads::default(), Vec::new());
    check_within(args, &mut "args".to_owned(), &Names::of(scope), &mut found);
    found
}

pub fn has_placeholder(text: &str) -> bool {
    placeholder::sources(text).next().is_some()
}

/// False only if no string in these arguments holds a placeholder. It parses nothing.
pub fn may_have_placeholder(args: &JsonText) -> bool {
    args.as_str().contains("{{")
}

/// One expression without the `{{ }}` around it, if it has them.
pub fn without_braces(source: &str) -> &str {
    placeholder::without_braces(source).unwrap_or(source)
}

/// The value of one expression, with or without `{{ }}`.
///
/// Here and below, an error is `by` the plugin whose result it repeats words of.
pub fn evaluate(source: &str, scope: &Scope) -> Result<Value, AttributedText> {
    let source = placeholder::without_braces(source).map_err(evaluation::own_words)?;
    Evaluation::new(scope).value_of(source)
}

/// Whether a condition holds. False, null, zero and whatever is empty do not.
pub fn is_true(source: &str, scope: &Scope) -> Result<bool, AttributedText> {
    Ok(values::from_json(&evaluate(source, scope)?).is_true())
}

/// The arguments with every placeholder filled in. A filled-in value is never expanded again.
pub fn expand(args: &Value, scope: &Scope) -> Result<Value, AttributedText> {
    Evaluation::new(scope).expand(args.clone())
}

/// The same for arguments that are text, of which it holds only one parsed copy.
pub fn expand_text(args: &JsonText, scope: &Scope) -> Result<JsonText, AttributedText> {
    Ok(JsonText::try_of(&Evaluation::new(scope).expand(args.parse())?)?)
}

fn check_one(source: &str, names: &Names<'_>) -> Result<Reads, String> {
    let path = Path::plain(source, names).filter(|path| names.check_keys(path).is_ok());
    let as_path = path.map(|path| Reads { game: path.root == Root::Game });
    let as_expression = || compile::compile(source, names).map(|compiled| compiled.reads());
    match as_path.filter(|_| path::has_no_operator(source)) {
        Some(reads) if path::may_be_arithmetic(source) => Ok(as_expression().unwrap_or(reads)),
        Some(reads) => Ok(reads),
        None => as_expression().map_err(|mistake| corrections::explain(source, &mistake, names)),
    }
}

fn names_a_step(source: &str, names: &Names<'_>) -> bool {
    Path::plain(source, names).is_some_and(|path| matches!(path.root, Root::Step(_)))
}

fn check_within(
    value: &Value,
    place: &mut String,
    names: &Names<'_>,
    found: &mut (Reads, Vec<String>),
) {
    let mut descend = |step: String, inner: &Value| {
        let length = place.len();
        place.push_str(&step);
        check_within(inner, place, names, found);
        place.truncate(length);
    };
    match value {
        Value::Array(items) => {
            let may_hold_one = |(_, item): &(usize, &Value)| !item.is_number();
            items
                .iter()
                .enumerate()
                .filter(may_hold_one)
                .for_each(|(at, item)| descend(format!("[{at}]"), item));
        }
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, field)| descend(format!(".{}", text::line(key, 40)), field));
        }
        Value::String(text) => {
            let (reads, problems) = found;
            for source in placeholder::sources(text) {
                if problems.len() == PROBLEMS_NAMED {
                    break;
                }
                match check_one(source, names) {
                    Ok(more) => reads.game |= more.game,
                    // A placeholder that names a step has always been able to read such a key.
                    Err(_) if path::is_only_words(source) && names_a_step(source, names) => {}
                    Err(problem) => problems.push(format!("In {place}: {problem}")),
                }
            }
        }
        _ => {}
    }
}
