//! Field names that a model's API would refuse, such as `item name`. Each is listed under an alias,
//! and gets its own name back in a call.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value};
use xivmcp_messages::text::quoted;
use xivmcp_messages::{Refusal, refuse};

use super::shape::Shape;
use super::tree;

const MAX_CHARS: usize = 64;
/// Leaves room for a number that tells two aliases apart.
const STEM_CHARS: usize = MAX_CHARS - 8;

fn is_portable_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}

fn is_portable(name: &str) -> bool {
    (1..=MAX_CHARS).contains(&name.len()) && name.chars().all(is_portable_char)
}

/// Hands out portable names, each once.
#[derive(Default)]
pub struct Namer {
    taken: HashSet<String>,
    /// Counts on across names, so that many alike take no longer than many different.
    clashes: usize,
}

impl Namer {
    pub fn name_like(&mut self, name: &str) -> String {
        let words: Vec<_> =
            name.split(|c| !is_portable_char(c)).filter(|word| !word.is_empty()).collect();
        let mut stem = if words.is_empty() { "field".to_owned() } else { words.join("_") };
        stem.truncate(STEM_CHARS);
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            self.clashes += 1;
            name = format!("{stem}_{}", self.clashes + 1);
        }
        name
    }
}

/// A schema's aliases, by the names that they stand for. None is the name of another field.
#[derive(Debug)]
pub struct Aliases {
    alias_of: BTreeMap<String, String>,
    name_of: BTreeMap<String, String>,
}

impl Aliases {
    pub fn of(root: &Value) -> Self {
        let taken = tree::all(root).into_iter().flat_map(tree::field_names).map(str::to_owned);
        let mut namer = Namer { taken: taken.collect(), clashes: 0 };
        let mut alias_of = BTreeMap::new();
        let mut pending = vec![root];
        while let Some(schema) = pending.pop() {
            for name in tree::field_names(schema).filter(|name| !is_portable(name)) {
                alias_of.entry(name.to_owned()).or_insert_with(|| namer.name_like(name));
            }
            // A name can only be given back where a shape knows of it.
            pending.extend(Shape::FOLLOWED.iter().flat_map(|keyword| tree::under(schema, keyword)));
        }
        let name_of = alias_of.iter().map(|(name, alias)| (alias.clone(), name.clone())).collect();
        Self { alias_of, name_of }
    }

    /// Puts the aliases in place of the names, in one subschema's own keywords.
    pub fn rename_in_schema(&self, schema: &mut Map<String, Value>) {
        if self.alias_of.is_empty() {
            return;
        }
        let rename_listed = |names: &mut Value| {
            for name in names.as_array_mut().into_iter().flatten() {
                if let Some(alias) = name.as_str().and_then(|name| self.alias_of.get(name)) {
                    *name = alias.as_str().into();
                }
            }
        };
        schema.get_mut("required").map(rename_listed);
        for keyword in ["properties", "dependentRequired", "dependentSchemas"] {
            let Some(Value::Object(by_name)) = schema.get_mut(keyword) else { continue };
            for (name, mut value) in std::mem::take(by_name) {
                rename_listed(&mut value);
                let alias = self.alias_of.get(&name).cloned();
                // An alias may have lost the name's meaning, as of `数量`.
                if alias.is_some()
                    && let Value::Object(field) = &mut value
                {
                    field.entry("title").or_insert(name.as_str().into());
                }
                by_name.insert(alias.unwrap_or(name), value);
            }
        }
    }

    /// Gives the fields of one object in the arguments their own names back.
    pub fn restore(&self, fields: &mut Map<String, Value>, shape: &Shape) -> Result<(), Refusal> {
        if self.name_of.is_empty() {
            return Ok(());
        }
        for (given, value) in std::mem::take(fields) {
            let name =
                self.name_of.get(&given).filter(|name| shape.declares(name)).unwrap_or(&given);
            if fields.insert(name.clone(), value).is_some() {
                refuse!("The field {} is given under two names. Give it once.", quoted(name));
            }
        }
        Ok(())
    }
}
