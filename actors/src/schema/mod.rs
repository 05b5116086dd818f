//! Tools' input schemas: what may be registered, how arguments are validated by one, and how one is
//! shown to the assistant.
//!
//! Nothing is ever fetched. Validation shares the actors' thread, so its work has a bound.

mod coerce;
mod cost;
mod explain;
mod listing;
mod own;
mod restrictions;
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

/// How many times one call's values may be checked against a subschema.
const MAX_CHECKS: usize = 1_000_000;
/// Past this many checks only the first problem is reported, since each one takes memory.
const MAX_CHECKS_EXPLAINED: usize = 50_000;
/// The memory that one compiled `pattern` may take.
const PATTERN_BYTES: usize = 1024 * 1024;

/// Says whether a string holds a placeholder, and so may yet become any value.
type PlaceholderTest<'a> = &'a dyn Fn(&str) -> bool;
const NO_PLACEHOLDERS: PlaceholderTest = &|_| false;

/// A schema that passed the checks of registration.
#[derive(Debug)]
pub struct Schema {
    text: Arc<RawValue>,
    /// Compiled again at the first call: most tools are never called, and text is far smaller.
    compiled: OnceLock<Result<Box<CompiledSchema>, Refusal>>,
}

impl Schema {
    /// Checks a tool's `inputSchema`. A tool without one takes no arguments.
    pub fn compile(schema: Option<Value>) -> Result<Self, Refusal> {
        let schema = schema
            .filter(|schema| !schema.is_null())
            .unwrap_or_else(|| json!({"type": "object", "properties": {}}));
        let text = to_raw_value(&schema).map_err(not_json)?;
        restrictions::check_size(text.get())?;
        CompiledSchema::new(schema)?;
        Ok(Self { text: text.into(), compiled: OnceLock::new() })
    }

    /// The schema as it was registered.
    pub fn text(&self) -> Arc<RawValue> {
        self.text.clone()
    }

    fn compiled(&self) -> Result<&CompiledSchema, Refusal> {
        let build =
            || CompiledSchema::new(serde_json::from_str(self.text.get()).map_err(not_json)?);
        self.compiled.get_or_init(|| build().map(Box::new)).as_deref().map_err(Refusal::clone)
    }
}

impl ArgumentRules for Schema {
    fn accept(&self, mut args: Value) -> Result<Args, Refusal> {
        let problems = self.compiled()?.coerce_and_validate(&mut args, NO_PLACEHOLDERS)?;
        match args {
            Value::Object(args) if problems.is_empty() => Ok(args),
            _ => refuse!(
                "The arguments do not fit this tool: {}.", problems.join("; ");
                caller: "Correct them and call it again."
            ),
        }
    }

    fn problems(&self, args: &Value, has_placeholder: PlaceholderTest) -> Vec<String> {
        self.compiled()
            .and_then(|compiled| compiled.coerce_and_validate(&mut args.clone(), has_placeholder))
            .unwrap_or_else(|refusal| vec![refusal.to_string()])
    }
}

#[derive(Debug)]
struct CompiledSchema {
    root: Value,
    validator: Validator,
    max_checks_per_value: usize,
}

impl CompiledSchema {
    fn new(root: Value) -> Result<Self, Refusal> {
        restrictions::check(&root)?;
        let max_checks_per_value = cost::max_checks_per_value(&root)?;
        let patterns = PatternOptions::regex().size_limit(PATTERN_BYTES);
        let validator = jsonschema::options()
            .offline()
            .should_validate_formats(false)
            .with_pattern_options(patterns.dfa_size_limit(PATTERN_BYTES))
            .build(&root)
            .map_err(|error| explain::schema_error(&error))?;
        Ok(Self { root, validator, max_checks_per_value })
    }

    /// Coerces the arguments in place, and returns the problems that remain.
    fn coerce_and_validate(
        &self,
        args: &mut Value,
        has_placeholder: PlaceholderTest,
    ) -> Result<Vec<String>, Refusal> {
        let max_values = MAX_CHECKS / self.max_checks_per_value;
        let values = coerce::arguments(&self.root, args, max_values, has_placeholder)?;
        match &*args {
            Value::Object(_) if self.validator.is_valid(args) => return Ok(Vec::new()),
            Value::Object(_) => {}
            Value::String(text) if has_placeholder(text) => return Ok(Vec::new()),
            other => return Ok(vec![explain::not_an_object(other)]),
        }
        let errors: Vec<_> = if values * self.max_checks_per_value <= MAX_CHECKS_EXPLAINED {
            self.validator.iter_errors(args).collect()
        } else {
            self.validator.validate(args).err().into_iter().collect()
        };
        Ok(explain::argument_errors(&self.root, args, &errors, has_placeholder))
    }
}

fn not_json(error: serde_json::Error) -> Refusal {
    let depth = limits::JSON_NESTING;
    refusal!("inputSchema is not JSON of at most {depth} levels ({error}). Simplify it.")
}
