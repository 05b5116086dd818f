//! What the names in an expression stand for.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;
use xivmcp_messages::text;

use super::path::Path;
use super::{Scope, game};

const NAMES_LISTED: usize = 12;
const IDS_COMPARED: usize = 50;

/// Where a path starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Root<'a> {
    /// An index into the scope's steps.
    Step(usize),
    /// A name of the scope's values or texts.
    Value(&'a str),
    Game,
}

/// Finds names in any letter case. An exact match wins, and so does a step's id.
pub(super) struct Names<'a> {
    pub scope: &'a Scope,
    steps: OnceCell<StepIndex<'a>>,
    /// The scope's texts, each once it is named.
    parsed: Vec<OnceCell<Value>>,
}

#[derive(Default)]
struct StepIndex<'a> {
    exact: HashMap<&'a str, usize>,
    folded: HashMap<String, usize>,
}

impl<'a> Names<'a> {
    pub fn of(scope: &'a Scope) -> Self {
        Self { scope, steps: OnceCell::new(), parsed: vec![OnceCell::new(); scope.texts.len()] }
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        let text = self.scope.texts.iter().zip(&self.parsed).find(|((key, _), _)| *key == name);
        let parsed = text.map(|((_, text), parsed)| parsed.get_or_init(|| text.parse()));
        parsed.or_else(|| self.scope.values.get(name))
    }

    fn value_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let Scope { values, texts, .. } = self.scope;
        values.keys().map(String::as_str).chain(texts.iter().map(|(name, _)| *name))
    }

    pub fn step(&self, id: &str) -> Option<usize> {
        let steps = self.steps.get_or_init(|| {
            let mut index = StepIndex::default();
            for (at, step) in self.scope.steps.iter().enumerate() {
                index.exact.insert(&step.id, at);
                index.folded.entry(folded(&step.id).collect()).or_insert(at);
            }
            index
        });
        let loosely = || steps.folded.get(&folded(id).collect::<String>());
        steps.exact.get(id).or_else(loosely).copied()
    }

    pub fn root(&self, name: &str) -> Option<Root<'a>> {
        let value = || {
            let exact = self.value_names().find(|key| *key == name);
            exact.or_else(|| self.value_names().find(|key| is_same(key, name)))
        };
        (self.step(name).map(Root::Step))
            .or_else(|| value().map(Root::Value))
            .or_else(|| is_same(name, "game").then_some(Root::Game))
    }

    /// The keys of `inputs`, a bridge's `args` and `game` are known before anything runs.
    pub fn check_keys(&self, path: &Path<'_>) -> Result<(), String> {
        let Some(key) = path.keys.first() else { return Ok(()) };
        let (kind, declared) = match path.root {
            Root::Game => ("field of game", None),
            Root::Value(name @ "inputs") => ("input", self.value(name)),
            Root::Value(name @ "args") => ("argument", self.value(name)),
            _ => return Ok(()),
        };
        let known: Vec<&str> = match declared {
            None => game::FIELDS.into(),
            Some(Value::Object(keys)) if !keys.contains_key(key) => {
                keys.keys().map(String::as_str).collect()
            }
            Some(_) => return Ok(()),
        };
        if known.iter().any(|name| is_same(name, key)) {
            return Ok(());
        }
        Err(unknown(kind, key, &known))
    }

    /// The ids that a misspelt one is compared with. Only the latest, since a job may hold
    /// thousands of mistakes.
    pub fn recent_ids(&self) -> impl Iterator<Item = &'a str> {
        let older = self.scope.steps.len().saturating_sub(IDS_COMPARED);
        self.scope.steps[older..].iter().map(|step| step.id.as_str())
    }

    pub fn unknown_name(&self, name: &str) -> String {
        let others = self.value_names().chain(["game"]);
        let known: Vec<_> = others.chain(self.recent_ids()).collect();
        let advice = match name {
            "item" => "Only a step that repeats with for_each has it.".to_owned(),
            "index" => "Only a step that repeats has it.".to_owned(),
            _ => advice(name, &known),
        };
        format!("{} names no earlier step. {advice}", text::quoted(name))
    }
}

/// Says that there is no such thing, and what there is.
pub(super) fn unknown(kind: &str, name: &str, known: &[&str]) -> String {
    format!("There is no {kind} named {}. {}", text::quoted(name), advice(name, known))
}

fn advice(name: &str, known: &[&str]) -> String {
    if let Some(nearest) = text::nearest(name, known.iter().copied()) {
        return format!("Did you mean {}?", text::quoted(nearest));
    }
    if known.is_empty() {
        return "There are none here.".to_owned();
    }
    let listed: Vec<_> = known.iter().take(NAMES_LISTED).map(|name| text::line(name, 64)).collect();
    let more = if known.len() > NAMES_LISTED { " and more" } else { "" };
    format!("Known here: {}{more}.", listed.join(", "))
}

pub(super) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// Equal in any letter case.
pub(super) fn is_same(one: &str, other: &str) -> bool {
    folded(one).eq(folded(other))
}
