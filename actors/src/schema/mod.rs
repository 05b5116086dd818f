//! Tools' input schemas: what may be registered, how arguments are validated by one, and how one is
//! shown to the assistant.
//!
//! A registered schema is kept as it was written. [`normalize`] makes it valid draft 2020-12; calls
//! are checked against that, and [`portable`] makes of it what is listed.
//!
//! Nothing is ever fetched. Validation has a bound, and only what is quick runs on the actors' thread.

mod coerce;
mod cost;
mod explain;
mod listing;
mod names;
mod normalize;
mod own;
mod patterns;
mod portable;
mod restrictions;
mod shape;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use jsonschema::{PatternOptions, Validator};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use xivmcp_messages::tool::{Args, ArgumentRules};
use xivmcp_messages::{Refusal, limits, refusal, refuse};

use self::names::Aliases;
use crate::large_work::LARGE_BYTES;
pub use listing::for_assistant;
pub use own::of;

/// How many times one call's values may be checked against a subschema.
const MAX_CHECKS: usize = 1_000_000;
/// Past this many checks only the first problem is reported, since each one takes memory.
const MAX_CHECKS_EXPLAINED: usize = 50_000;
/// A schema up to this long compiles in about a millisecond.
const QUICK_SCHEMA_BYTES: usize = 4096;
/// The memory that one compiled `pattern` may take.
const PATTERN_BYTES: usize = 1024 * 1024;

/// Says whether a string holds a placeholder, and so may yet become any value.
type PlaceholderTest<'a> = &'a dyn Fn(&str) -> bool;
const NO_PLACEHOLDERS: PlaceholderTest = &|_| false;

/// A schema that passed the checks of registration.
#[derive(Debug)]
pub struct Schema {
    text: Arc<RawValue>,
    author: Author,
    warning: Option<Box<str>>,
    /// Compiled again at the first call: most tools are never called, and text is far smaller.
    compiled: OnceLock<Result<Box<CompiledSchema>, Refusal>>,
}

impl Schema {
    /// Checks a tool's `inputSchema`. A tool without one takes no arguments.
    pub fn compile(schema: Option<Value>) -> Result<Self, Refusal> {
        let schema = schema.filter(|schema| !schema.is_null());
        Self::new(
            schema.unwrap_or_else(|| json!({"type": "object", "properties": {}})),
            Author::Plugin,
        )
    }

    /// Checks an own tool's schema, as [`of`] gives it.
    pub fn compile_own(schema: Value) -> Result<Self, Refusal> {
        Self::new(schema, Author::Host)
    }

    fn new(schema: Value, author: Author) -> Result<Self, Refusal> {
        let text = to_raw_value(&schema).map_err(not_json)?;
        restrictions::check_size(text.get())?;
        restrictions::check_written(&schema)?;
        let mut warnings = Warnings::default();
        let mut schema = schema;
        normalize::apply(&mut schema, &mut warnings);
        CompiledSchema::new(schema.clone(), author, &mut warnings)?;
        portable::apply(&mut schema, &mut warnings);
        Ok(Self {
            text: text.into(),
            author,
            warning: warnings.joined(),
            compiled: OnceLock::new(),
        })
    }

    /// The schema as it was registered.
    pub fn text(&self) -> Arc<RawValue> {
        self.text.clone()
    }

    fn compiled(&self) -> Result<&CompiledSchema, Refusal> {
        let build = || {
            let mut schema = serde_json::from_str(self.text.get()).map_err(not_json)?;
            let already_given = &mut Warnings::default();
            normalize::apply(&mut schema, already_given);
            CompiledSchema::new(schema, self.author, already_given)
        };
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

    fn problems(&self, mut args: Value, has_placeholder: PlaceholderTest) -> Vec<String> {
        self.compiled()
            .and_then(|compiled| compiled.coerce_and_validate(&mut args, has_placeholder))
            .unwrap_or_else(|refusal| vec![refusal.to_string()])
    }

    fn is_quick(&self, bytes: usize) -> bool {
        let text = self.text.get();
        // A few bytes of either can take long to compile.
        let compiles_quickly = || {
            text.len() <= QUICK_SCHEMA_BYTES
                && !text.contains("\"pattern")
                && !text.contains("$ref")
        };
        (self.compiled.get().is_some() || compiles_quickly())
            && bytes * self.compiled().map_or(1, |it| it.max_checks_per_value) <= LARGE_BYTES
    }

    fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }
}

/// Who wrote a schema. No own tool has a use for an empty string, but a plugin's may.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Author {
    Host,
    Plugin,
}

/// What a schema's author should know, each thing once.
#[derive(Default)]
struct Warnings(BTreeSet<String>);

impl Warnings {
    const SHOWN: usize = 6;

    fn add(&mut self, sentence: String) {
        self.0.insert(sentence);
    }

    fn joined(self) -> Option<Box<str>> {
        let more = self.0.len().saturating_sub(Self::SHOWN);
        let more = (more > 0).then(|| format!("And {more} more."));
        let sentences: Vec<_> = self.0.into_iter().take(Self::SHOWN).chain(more).collect();
        (!sentences.is_empty()).then(|| format!("inputSchema: {}", sentences.join(" ")).into())
    }
}

#[derive(Debug)]
struct CompiledSchema {
    root: Value,
    author: Author,
    aliases: Aliases,
    validator: Validator,
    max_checks_per_value: usize,
}

impl CompiledSchema {
    /// `root` has been normalized.
    fn new(mut root: Value, author: Author, warnings: &mut Warnings) -> Result<Self, Refusal> {
        let aliases = Aliases::of(&root);
        tree::edit_all(&mut root, &mut |schema| patterns::for_checking(schema, warnings));
        restrictions::check_patterns(&root)?;
        let max_checks_per_value = cost::max_checks_per_value(&root)?;
        restrictions::check_root(&root)?;
        let patterns = PatternOptions::regex().size_limit(PATTERN_BYTES);
        let validator = jsonschema::options()
            .offline()
            .should_validate_formats(false)
            .with_pattern_options(patterns.dfa_size_limit(PATTERN_BYTES))
            .build(&root)
            .map_err(|error| explain::schema_error(&error))?;
        Ok(Self { root, author, aliases, validator, max_checks_per_value })
    }

    /// Coerces the arguments in place, and returns the problems that remain.
    fn coerce_and_validate(
        &self,
        args: &mut Value,
        has_placeholder: PlaceholderTest,
    ) -> Result<Vec<String>, Refusal> {
        let max_values = MAX_CHECKS / self.max_checks_per_value;
        let values = coerce::arguments(self, args, max_values, has_placeholder)?;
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
