//! Refuses at registration the schemas that could make validation too slow.
//!
//! Each value in the arguments is checked against a list of subschemas, with repeats. This explores
//! every list that any arguments could bring about. A recursive schema comes back to a list
//! already seen; one that takes exponential time makes ever longer lists, and is refused.

use std::collections::{BTreeSet, HashSet};
use std::ptr;

use serde_json::Value;
use xivmcp_messages::{Refusal, refuse};

use super::tree;

/// The most subschemas that one value may be checked against.
const MAX_WIDTH: usize = 1024;
/// The longest chain of `$ref`, `allOf` and the like on one value. With the nesting limit of the
/// arguments, it bounds the stack.
const MAX_CHAIN: usize = 12;
/// Bounds this exploration itself.
const MAX_STEPS: usize = 200_000;

const SIMPLIFY: &str = "Use fewer $ref, allOf, anyOf and oneOf, and let a recursive schema reach \
                        each part of a value in one way only.";

/// The most checks that any one value can cost.
pub fn max_checks_per_value(root: &Value) -> Result<usize, Refusal> {
    let mut seen = HashSet::new();
    let mut pending = vec![vec![root]];
    let mut max_checks = 1;
    let mut steps = 0;
    while let Some(mut entered) = pending.pop() {
        entered.sort_unstable_by_key(|schema| ptr::from_ref(*schema));
        if !seen.insert(entered.iter().map(|schema| ptr::from_ref(*schema)).collect::<Vec<_>>()) {
            continue;
        }
        let mut applying = Vec::new();
        for schema in entered {
            expand(root, schema, &mut Vec::new(), &mut applying)?;
        }
        max_checks = max_checks.max(applying.iter().map(|schema| check_count(schema)).sum());
        let wildcards = Wildcards::of(&applying);
        for member in members(&applying) {
            let next = wildcards.for_member(&applying, member);
            steps += applying.len() + next.len();
            if steps > MAX_STEPS {
                refuse!("inputSchema is too intricate to check arguments against. {SIMPLIFY}");
            }
            pending.push(next);
        }
    }
    Ok(max_checks)
}

/// A subschema is one check, and more if it has long lists to go through.
fn check_count(schema: &Value) -> usize {
    const ENTRIES_PER_CHECK: usize = 16;
    let lists = ["enum", "required"].iter().filter_map(|keyword| schema.get(keyword)?.as_array());
    1 + lists.map(Vec::len).sum::<usize>() / ENTRIES_PER_CHECK
}

/// Adds a schema, and all that it applies to the same value.
fn expand<'a>(
    root: &'a Value,
    schema: &'a Value,
    chain: &mut Vec<&'a Value>,
    applying: &mut Vec<&'a Value>,
) -> Result<(), Refusal> {
    if chain.iter().any(|outer| ptr::eq(*outer, schema)) {
        refuse!(
            "inputSchema has a $ref that leads back to itself, so checking would never end. \
             A schema may refer to itself only from its properties or items."
        );
    }
    if chain.len() > MAX_CHAIN {
        refuse!("inputSchema chains more than {MAX_CHAIN} subschemas on one value. {SIMPLIFY}");
    }
    if applying.len() == MAX_WIDTH {
        refuse!("inputSchema can check one value against over {MAX_WIDTH} subschemas. {SIMPLIFY}");
    }
    applying.push(schema);
    let keywords = tree::IN_PLACE.iter().chain(&tree::IN_PLACE_BY_NAME);
    let mut inner: Vec<_> = keywords.flat_map(|keyword| tree::under(schema, keyword)).collect();
    inner.extend(tree::ref_target(root, schema));
    // To learn what was left unevaluated, the validator runs these a second time.
    if schema.get("unevaluatedProperties").or(schema.get("unevaluatedItems")).is_some() {
        inner.extend_from_within(..);
    }
    chain.push(schema);
    for schema in inner {
        expand(root, schema, chain, applying)?;
    }
    chain.pop();
    Ok(())
}

/// Something inside an object or array that a subschema can apply to.
#[derive(Clone, Copy)]
enum Member<'a> {
    /// A field's value; `None` stands for every field that no subschema names.
    Field(Option<&'a str>),
    FieldName,
    Item(usize),
}

/// The members of a value that the subschemas tell apart.
fn members<'a>(applying: &[&'a Value]) -> impl Iterator<Item = Member<'a>> {
    let names: BTreeSet<_> = applying.iter().flat_map(|it| tree::property_names(it)).collect();
    let first_items = applying.iter().map(|schema| tree::items(schema).0.len()).max();
    let fields = names.into_iter().map(|name| Member::Field(Some(name)));
    let items = (0..=first_items.unwrap_or(0)).map(Member::Item);
    fields.chain(items).chain([Member::Field(None), Member::FieldName])
}

/// The subschemas that might apply to any field or any item. They are counted for each one.
struct Wildcards<'a> {
    fields: Vec<&'a Value>,
    items: Vec<&'a Value>,
}

impl<'a> Wildcards<'a> {
    fn of(applying: &[&'a Value]) -> Self {
        let mut fields = Vec::new();
        let mut items = Vec::new();
        for schema in applying {
            fields.extend(tree::under(schema, "patternProperties"));
            fields.extend(schema.get("unevaluatedProperties"));
            items.extend(schema.get("unevaluatedItems"));
            items.extend(schema.get("contains"));
            if schema.get("unevaluatedItems").is_some() {
                items.extend(schema.get("contains"));
            }
        }
        Self { fields, items }
    }

    /// The subschemas that one member is checked against, these included.
    fn for_member(&self, applying: &[&'a Value], member: Member) -> Vec<&'a Value> {
        let mut found = match member {
            Member::Field(_) => self.fields.clone(),
            Member::Item(_) => self.items.clone(),
            Member::FieldName => Vec::new(),
        };
        found.extend(applying.iter().filter_map(|schema| {
            match member {
                Member::Field(name) => name
                    .and_then(|name| tree::property(schema, name))
                    .or_else(|| schema.get("additionalProperties")),
                Member::FieldName => schema.get("propertyNames"),
                Member::Item(index) => tree::item(schema, index),
            }
        }));
        found
    }
}
