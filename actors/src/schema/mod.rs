//! Tools' input schemas: what may be registered, how arguments are judged by one, and how one is
//! shown to the assistant.
//!
//! Nothing is ever fetched. Judging shares the actors' thread, so its work has a bound.

mod admission;
mod coerce;
mod complaint;
mod cost;
mod listing;
mod own;
mod shape;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::{Arc, OnceLock};

use jsonschema::{PatternOptions, Validator};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use xivmcp_messages::tool::{Args, ArgumentRules};
use xivmcp_messages::{Refusal, limits, refusal, refuse};

pub use listing::for_assistant;
pub use own::of;

/// How many times one call's values may be held against a subschema.
const MAX_CHECKS: usize = 1_000_000;
/// Past this many checks only the first problem is reported, since each one takes memory.
const MAX_CHECKS_EXPLAINED: usize = 50_000;
const PATTERN_BYTES: usize = 1024 * 1024;
const PROBLEMS_SHOWN: usize = 10;

/// A schema that passed the checks of registration.
#[derive(Debug)]
pub struct Schema {
    text: Arc<RawValue>,
    /// Built again at the first call: most tools are never called, and text is far smaller.
    judge: OnceLock<Result<Box<Judge>, Refusal>>,
}

impl Schema {
    /// Checks a tool's `inputSchema`. A tool without one takes no arguments.
    pub fn compile(schema: Option<Value>) -> Result<Self, Refusal> {
        let schema = schema
            .filter(|schema| !schema.is_null())
            .unwrap_or_else(|| json!({"type": "object", "properties": {}}));
        let text = to_raw_value(&schema).map_err(not_json)?;
        admission::check_size(text.get())?;
        Judge::new(schema)?;
        Ok(Self { text: text.into(), judge: OnceLock::new() })
    }

    /// The schema as it was registered.
    pub fn text(&self) -> Arc<RawValue> {
        self.text.clone()
    }

    fn judge(&self) -> Result<&Judge, Refusal> {
        let build = || Judge::new(serde_json::from_str(self.text.get()).map_err(not_json)?);
        self.judge.get_or_init(|| build().map(Box::new)).as_deref().map_err(Refusal::clone)
    }
}

impl ArgumentRules for Schema {
    fn accept(&self, mut args: Value) -> Result<Args, Refusal> {
        let problems = self.judge()?.mend_and_check(&mut args, &|_| false)?;
        match args {
            Value::Object(args) if problems.is_empty() => Ok(args),
            _ => refuse!(
                "The arguments do not fit this tool: {}. Correct them and call it again.",
                problems.join("; ")
            ),
        }
    }

    fn problems(&self, args: &Value, is_open: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.judge()
            .and_then(|judge| judge.mend_and_check(&mut args.clone(), is_open))
            .unwrap_or_else(|refusal| vec![refusal.to_string()])
    }
}

#[derive(Debug)]
struct Judge {
    root: Value,
    validator: Validator,
    /// The most checks that any one value can cost.
    width: usize,
}

impl Judge {
    fn new(root: Value) -> Result<Self, Refusal> {
        admission::check(&root)?;
        let width = cost::width(&root)?;
        let patterns = PatternOptions::regex().size_limit(PATTERN_BYTES);
        let validator = jsonschema::options()
            .offline()
            .should_validate_formats(false)
            .with_pattern_options(patterns.dfa_size_limit(PATTERN_BYTES))
            .build(&root)
            .map_err(|error| complaint::about_schema(&error))?;
        Ok(Self { root, validator, width })
    }

    /// Mends the arguments, and returns what is wrong with them still.
    fn mend_and_check(
        &self,
        args: &mut Value,
        is_open: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<String>, Refusal> {
        let values = coerce::arguments(&self.root, args, MAX_CHECKS / self.width, is_open)?;
        match &*args {
            Value::Object(_) if self.validator.is_valid(args) => return Ok(Vec::new()),
            Value::Object(_) => {}
            Value::String(text) if is_open(text) => return Ok(Vec::new()),
            other => return Ok(vec![complaint::not_an_object(other)]),
        }
        let errors: Vec<_> = if values * self.width <= MAX_CHECKS_EXPLAINED {
            self.validator.iter_errors(args).collect()
        } else {
            self.validator.validate(args).err().into_iter().collect()
        };
        Ok(complaint::about_arguments(&self.root, args, &errors, is_open))
    }
}

fn not_json(error: serde_json::Error) -> Refusal {
    let depth = limits::JSON_NESTING;
    refusal!("inputSchema is not JSON of at most {depth} levels ({error}). Simplify it.")
}
