//! Evaluates one condition, or fills in one step's arguments, within one budget.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::{Error, ErrorKind};
use serde_json::Value;
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::json_text::{JsonText, is_longer_than};
use xivmcp_messages::limits::{JOURNAL_BYTES, JSON_NESTING, MESSAGE_BYTES, RESULT_BYTES};
use xivmcp_messages::text;

use super::compile::{Compiled, Variable, compile};
use super::game::{self, Counts};
use super::names::{Names, Root};
use super::path::{self, Lookup, Path, Search};
use super::placeholder::{self, Piece};
use super::{Scope, corrections, engine, values};

/// The `Invoke` around the arguments takes some of a message's bytes and levels.
const MAX_BYTES: usize = MESSAGE_BYTES - 1024;
const MAX_DEPTH: usize = JSON_NESTING - 2;
/// How much of the results and the game may be handed to MiniJinja.
const READ_BYTES: usize = 2 * 1024 * 1024;
/// How much of the results is kept in parsed form, and how much may be parsed in all.
const KEPT_BYTES: usize = 4 * RESULT_BYTES;
const PARSED_BYTES: usize = 2 * JOURNAL_BYTES;
/// One fuel is an instruction, an item of a list, or 64 bytes.
const FUEL: u64 = 200_000;

pub(super) fn own_words(text: impl Into<String>) -> AttributedText {
    AttributedText::new(None, text)
}

/// Why a path gives no value.
enum Unread {
    /// The words follow the path in a sentence.
    Missing(AttributedText),
    OverBudget(AttributedText),
}

pub(super) struct Evaluation<'a> {
    names: Names<'a>,
    /// The results and the game, each parsed when it is first named.
    parsed: HashMap<Root<'a>, Option<Value>>,
    kept_bytes: usize,
    parsed_bytes: usize,
    counts: Option<Arc<Counts>>,
    search: Search,
    /// How many more bytes may be filled in, so that too much is never built.
    bytes_left: usize,
    read_bytes_left: usize,
    fuel: u64,
}

impl<'a> Evaluation<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self {
            names: Names::of(scope),
            parsed: HashMap::new(),
            kept_bytes: 0,
            parsed_bytes: 0,
            counts: None,
            search: Search::new(),
            bytes_left: MAX_BYTES,
            read_bytes_left: READ_BYTES,
            fuel: FUEL,
        }
    }

    pub fn expand(&mut self, mut args: Value) -> Result<Value, AttributedText> {
        // Arguments without placeholders are the caller's own, whatever their size.
        if !self.fill(&mut args)? {
            return Ok(args);
        }
        if depth(&args) > MAX_DEPTH {
            return Err(own_words(format!(
                "With their placeholders filled in, the arguments nest deeper than {MAX_DEPTH}."
            )));
        }
        if is_longer_than(&args, MAX_BYTES) {
            return Err(too_large());
        }
        Ok(args)
    }

    /// Says whether anything changed.
    fn fill(&mut self, value: &mut Value) -> Result<bool, AttributedText> {
        let fill_one = |changed: bool, inner: &mut Value| Ok(self.fill(inner)? || changed);
        match value {
            Value::Array(items) => items.iter_mut().try_fold(false, fill_one),
            Value::Object(fields) => fields.values_mut().try_fold(false, fill_one),
            Value::String(text) => {
                let filled = self.fill_text(text)?;
                Ok(std::mem::replace(value, filled) != *value)
            }
            _ => Ok(false),
        }
    }

    fn fill_text(&mut self, text: &str) -> Result<Value, AttributedText> {
        let pieces = placeholder::split(text);
        if let [Piece::Placeholder(whole)] = pieces[..] {
            return self.value_of(whole);
        }
        let mut spliced = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => spliced.push_str(text),
                Piece::Placeholder(source) => match self.value_of(source)? {
                    Value::String(text) => spliced.push_str(&text),
                    other => spliced.push_str(&other.to_string()),
                },
            }
        }
        Ok(spliced.into())
    }

    pub fn value_of(&mut self, source: &str) -> Result<Value, AttributedText> {
        let value = match Path::plain(source, &self.names).map(|path| self.read(&path)) {
            Some(Ok(value)) => value,
            Some(Err(Unread::OverBudget(error))) => return Err(error),
            Some(Err(Unread::Missing(why))) if path::has_no_operator(source) => {
                let compiled =
                    path::may_be_arithmetic(source).then(|| compile(source, &self.names));
                match compiled {
                    Some(Ok(compiled)) => self.run(source, &compiled)?,
                    _ => return Err(after(&placeholder::shown(source), why)),
                }
            }
            Some(Err(Unread::Missing(_))) | None => {
                let compiled = compile(source, &self.names).map_err(|mistake| {
                    own_words(corrections::explain(source, &mistake, &self.names))
                })?;
                self.run(source, &compiled)?
            }
        };
        self.bytes_left = self.bytes_left.checked_sub(size(&value)).ok_or_else(too_large)?;
        Ok(value)
    }

    fn read(&mut self, path: &Path<'a>) -> Result<Value, Unread> {
        let (scope, by) = (self.names.scope, self.author(path));
        if let Root::Step(at) = path.root
            && !self.parsed.contains_key(&path.root)
        {
            self.make_room(scope.steps[at].result.as_ref().map_or(0, JsonText::bytes))?;
        }
        let parse = || match path.root {
            Root::Step(at) => scope.steps[at].result.as_ref().map(JsonText::parse),
            _ => scope.game.as_ref().map(game::state),
        };
        let (root, lacking) = match path.root {
            Root::Value(key) => (self.names.value(key), "is missing"),
            Root::Step(_) => (
                self.parsed.entry(path.root).or_insert_with(parse).as_ref(),
                "is missing from the result",
            ),
            Root::Game => {
                (self.parsed.entry(path.root).or_insert_with(parse).as_ref(), "is unknown")
            }
        };
        let root = root.ok_or_else(|| {
            Unread::Missing(own_words(match path.root {
                Root::Game => "has nothing to read, since the game is not connected.",
                _ => "has nothing to read, since that step gave no result.",
            }))
        })?;
        match self.search.follow(root, &path.keys) {
            Lookup::Found(value) => Ok(value.clone()),
            Lookup::Missing { reached, parent } => {
                let (name, holds) = (path.shown(reached), path::describe(parent));
                let mut text = format!("{lacking}: {name} {holds}.");
                if path.keys[reached] == "length" {
                    text.push_str(&format!(" For its length, write `{name} | length`."));
                }
                Err(Unread::Missing(AttributedText::new(by, text)))
            }
            Lookup::TooManyCaseMismatches => Err(Unread::OverBudget(own_words(
                "Too many keys differ from the result's in letter case. Write them as it does.",
            ))),
        }
    }

    /// Forgets the parsed results if one more would be too many, since a job can have 32 MiB of them.
    fn make_room(&mut self, bytes: usize) -> Result<(), Unread> {
        self.parsed_bytes += bytes;
        if self.parsed_bytes > PARSED_BYTES {
            return Err(Unread::OverBudget(own_words(
                "The placeholders go back and forth between too many large results. Order them by step.",
            )));
        }
        if self.kept_bytes + bytes > KEPT_BYTES {
            self.parsed.clear();
            self.kept_bytes = 0;
        }
        self.kept_bytes += bytes;
        Ok(())
    }

    fn author(&self, path: &Path<'_>) -> Option<PluginId> {
        let steps = &self.names.scope.steps;
        match path.root {
            Root::Step(at) => steps[at].by.clone(),
            // A loop's list may be made of any result, so it never passes for the host's words.
            Root::Value("item") => steps.iter().rev().find_map(|step| step.by.clone()),
            Root::Value(_) | Root::Game => None,
        }
    }

    fn run(&mut self, source: &str, compiled: &Compiled<'a>) -> Result<Value, AttributedText> {
        let shown = placeholder::shown(source);
        let (mut variables, mut missing, mut by) = (Vec::new(), HashMap::new(), None);
        for (at, variable) in compiled.variables.iter().enumerate() {
            let name = format!("_{at}");
            let value = match variable {
                Variable::Failed(step) => self.names.scope.steps[*step].failed.into(),
                Variable::Count => self.count_function(),
                Variable::Path { path, may_be_missing } => match self.read(path) {
                    Ok(value) => {
                        let left = self.read_bytes_left.checked_sub(size(&value));
                        self.read_bytes_left = left.ok_or_else(|| too_costly(&shown))?;
                        by = by.or_else(|| self.author(path));
                        values::from_json(&value)
                    }
                    Err(Unread::OverBudget(error)) => return Err(error),
                    Err(Unread::Missing(_)) if *may_be_missing => minijinja::Value::UNDEFINED,
                    // It fails only if it is reached: `failed('scan') or scan.count > 1`.
                    Err(Unread::Missing(why)) => {
                        let subject = format!("In {shown}, {}", path.shown(usize::MAX));
                        missing.insert(name.clone(), after(&subject, why));
                        Error::new(ErrorKind::UndefinedError, name.clone()).into()
                    }
                },
            };
            variables.push((name, value));
        }
        let variables = minijinja::Value::from_pairs(variables);
        let value = engine::run(&compiled.source, variables, &mut self.fuel);
        value.and_then(|value| values::to_json(&value)).map_err(|error| match error.kind() {
            ErrorKind::OutOfFuel => too_costly(&shown),
            ErrorKind::UndefinedError => {
                error.detail().and_then(|name| missing.remove(name)).unwrap_or_else(|| {
                    own_words(format!(
                        "{shown} reads something that is not there. Test it with `is defined`, \
                         or give it a `| default(…)`."
                    ))
                })
            }
            // MiniJinja's words may repeat a value.
            kind => {
                let why = error.detail().map_or_else(|| kind.to_string(), str::to_owned);
                AttributedText::new(by, format!("{shown} failed: {}.", text::line(&why, 200)))
            }
        })
    }

    fn count_function(&mut self) -> minijinja::Value {
        let game = self.names.scope.game.as_ref();
        let counts =
            self.counts.get_or_insert_with(|| game.map(Counts::of).unwrap_or_default().into());
        let counts = Arc::clone(counts);
        minijinja::Value::from_function(move |item: &minijinja::Value| match item.as_str() {
            Some(name) => counts.count(name).map_err(engine::invalid),
            None if item.is_integer() => counts.count(&item.to_string()).map_err(engine::invalid),
            None => {
                Err(engine::invalid(format!("count takes a name or an id, not a {}", item.kind())))
            }
        })
    }
}

fn after(subject: &str, why: AttributedText) -> AttributedText {
    AttributedText { text: format!("{subject} {}", why.text), ..why }
}

fn too_large() -> AttributedText {
    own_words(format!(
        "With their placeholders filled in, the arguments pass the limit of {}.",
        text::size(MESSAGE_BYTES)
    ))
}

fn too_costly(shown: &str) -> AttributedText {
    own_words(format!("{shown} takes too long or builds too much. Let it work on less."))
}

fn size(value: &Value) -> usize {
    value.as_str().map_or_else(|| value.to_string().len(), str::len)
}

/// How deep a value nests.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
