//! MiniJinja, with the filters and tests that expressions may use.
//!
//! Fuel pays for instructions, new strings and visited items, but not for the size of what is
//! compared or only referred to. So nothing here repeats a value, and whatever compares many
//! times takes only single values: numbers, strings, booleans and none.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use minijinja::machinery::{self, CodeGenerator};
use minijinja::value::{Kwargs, Value, ValueKind};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior};

#[rustfmt::skip]
pub(super) const FILTERS: [&str; 31] = [
    "length", "default", "int", "round", "min", "max", "sum", "first", "last", "map", "selectattr",
    "join", "abs", "bool", "count", "d", "float", "items", "list", "lower", "reject", "rejectattr",
    "replace", "reverse", "select", "sort", "split", "string", "trim", "unique", "upper",
];
#[rustfmt::skip]
pub(super) const TESTS: [&str; 33] = [
    "defined", "undefined", "none", "number", "string", "in", "eq", "ne", "lt", "le", "gt", "ge",
    "==", "!=", "<", "<=", ">", ">=", "equalto", "lessthan", "greaterthan", "true", "false", "odd",
    "even", "divisibleby", "boolean", "integer", "float", "sequence", "mapping", "startingwith",
    "endingwith",
];

/// Filters that `compile` puts after the operands of `*`, and before `in`.
pub(super) const FACTOR_GUARD: &str = "_factor";
pub(super) const MEMBER_GUARD: &str = "_member";

/// One fuel pays for this many bytes.
const BYTES_PER_FUEL: usize = 64;

type Holds = fn(Ordering) -> bool;
const COMPARISONS: [(&[&str], Holds); 6] = [
    (&["eq", "==", "equalto"], Ordering::is_eq),
    (&["ne", "!="], Ordering::is_ne),
    (&["lt", "<", "lessthan"], Ordering::is_lt),
    (&["le", "<="], Ordering::is_le),
    (&["gt", ">", "greaterthan"], Ordering::is_gt),
    (&["ge", ">="], Ordering::is_ge),
];

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter(FACTOR_GUARD, factor);
    environment.add_filter(MEMBER_GUARD, |value: &Value| single(value).cloned());
    environment.add_filter("trim", |text: &str| text.trim().to_owned());
    environment.add_filter("map", map);
    environment.add_filter("sum", sum);
    environment.add_filter("sort", sort);
    environment.add_filter("unique", unique);
    environment.add_filter("min", |state: &State, list: &Value, options: Kwargs| {
        Ok::<_, Error>(item_of(keyed(state, list, &options)?.into_iter().min_by(by_key)))
    });
    environment.add_filter("max", |state: &State, list: &Value, options: Kwargs| {
        Ok::<_, Error>(item_of(keyed(state, list, &options)?.into_iter().max_by(by_key)))
    });
    environment.add_test("in", is_in);
    environment.add_test("startingwith", |text: &str, start: &str| text.starts_with(start));
    environment.add_test("endingwith", |text: &str, end: &str| text.ends_with(end));
    for (names, holds) in COMPARISONS {
        for name in names {
            environment.add_test(*name, move |one: &Value, other: &Value| {
                Ok::<_, Error>(holds(single(one)?.cmp(single(other)?)))
            });
        }
    }
    environment
});

/// Evaluates what `compile` made, and takes what that cost from `fuel`.
pub(super) fn run(source: &str, variables: Value, fuel: &mut u64) -> Result<Value, Error> {
    let mut environment = ENVIRONMENT.clone();
    environment.set_fuel(Some(*fuel));
    // `compile_expression` does the same, but does not tell how much fuel is left.
    let mut generator = CodeGenerator::new("", source);
    generator.compile_expr(&machinery::parse_expr(source)?);
    let (instructions, blocks) = (generator.finish().0, BTreeMap::new());
    let mut unused = String::new();
    let output = &mut machinery::make_string_output(&mut unused);
    let (value, state) =
        machinery::eval(&environment, &instructions, variables, &blocks, output, AutoEscape::None)?;
    *fuel = state.fuel_levels().map_or(0, |(_, left)| left);
    Ok(value.unwrap_or_default())
}

pub(super) fn invalid(detail: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, detail.into())
}

fn factor(value: &Value) -> Result<Value, Error> {
    match value.kind() {
        ValueKind::Number | ValueKind::Bool => Ok(value.clone()),
        kind => Err(invalid(format!("* multiplies only numbers, and was given a {kind}"))),
    }
}

fn single(value: &Value) -> Result<&Value, Error> {
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        _ if value.as_object().is_some() => {
            Err(invalid("lists and objects cannot be compared here. Name one of their keys"))
        }
        _ => Ok(value),
    }
}

fn is_in(state: &State, value: &Value, container: &Value) -> Result<bool, Error> {
    if container.kind() == ValueKind::Iterable {
        return Err(invalid("the test `in` needs a list. Add `| list` to what it searches"));
    }
    let bytes = single(value)?.as_str().map_or(0, str::len);
    state.consume_fuel((container.len().unwrap_or(0) * (1 + bytes / BYTES_PER_FUEL)) as u64)?;
    Ok(match (container.as_str(), container.kind()) {
        (Some(text), _) => text.contains(&value.to_string()),
        (None, ValueKind::Map) => !container.get_item(value)?.is_undefined(),
        (None, _) => container.try_iter()?.any(|item| item == *value),
    })
}

/// Each item after its `attribute`, or else after itself. A missing attribute is an error.
fn attributes(state: &State, list: &Value, options: &Kwargs) -> Result<Vec<(Value, Value)>, Error> {
    let path: Option<&str> = options.get("attribute")?;
    options.assert_all_used()?;
    if list.as_object().is_none() {
        return Err(invalid(format!("a list was expected, not a {}", list.kind())));
    }
    let key = |key: &str| key.parse::<usize>().map_or_else(|_| Value::from(key), Value::from);
    let keys: Vec<_> = path.iter().flat_map(|path| path.split('.')).map(key).collect();
    let pair = |item: Value| {
        state.consume_fuel(1)?;
        let attribute = keys.iter().try_fold(item.clone(), |value, key| value.get_item(key))?;
        if attribute.is_undefined() {
            return Err(invalid(format!("an item has no \"{}\"", path.unwrap_or_default())));
        }
        Ok((attribute, item))
    };
    list.try_iter()?.map(pair).collect()
}

/// Each item after what it is ordered by. As in Jinja, letter case does not count.
fn keyed(state: &State, list: &Value, options: &Kwargs) -> Result<Vec<(Value, Value)>, Error> {
    let with_key = |(attribute, item): (Value, Value)| match single(&attribute)?.as_str() {
        Some(text) => {
            state.consume_fuel((text.len() / BYTES_PER_FUEL) as u64)?;
            Ok((text.to_lowercase().into(), item))
        }
        None => Ok((attribute, item)),
    };
    attributes(state, list, options)?.into_iter().map(with_key).collect()
}

fn by_key(one: &(Value, Value), other: &(Value, Value)) -> Ordering {
    one.0.cmp(&other.0)
}

fn item_of(pair: Option<(Value, Value)>) -> Value {
    pair.map(|(_, item)| item).unwrap_or_default()
}

fn map(state: &State, list: &Value, options: Kwargs) -> Result<Vec<Value>, Error> {
    Ok(attributes(state, list, &options)?.into_iter().map(|(attribute, _)| attribute).collect())
}

fn sum(state: &State, list: &Value, options: Kwargs) -> Result<Value, Error> {
    let no_options = std::iter::empty::<(&str, Value)>().collect();
    minijinja::filters::sum(state, map(state, list, options)?.into(), None, None, no_options)
}

fn sort(state: &State, list: &Value, options: Kwargs) -> Result<Vec<Value>, Error> {
    let is_reversed = options.get::<Option<bool>>("reverse")?.unwrap_or(false);
    let mut pairs = keyed(state, list, &options)?;
    pairs.sort_by(|one, other| if is_reversed { by_key(other, one) } else { by_key(one, other) });
    Ok(pairs.into_iter().map(|(_, item)| item).collect())
}

fn unique(state: &State, list: &Value, options: Kwargs) -> Result<Vec<Value>, Error> {
    let mut seen = BTreeSet::new();
    let pairs = keyed(state, list, &options)?.into_iter();
    Ok(pairs.filter_map(|(key, item)| seen.insert(key).then_some(item)).collect())
}
