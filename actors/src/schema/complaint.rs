//! Puts the validator's findings into words that name the field and what it takes.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Fault;
use serde_json::Value;
use xivmcp_messages::text::{line, quoted};
use xivmcp_messages::{Refusal, refusal};

use super::shape::{Kind, Kinds, Shape};
use super::{PROBLEMS_SHOWN, tree};

pub fn about_schema(error: &ValidationError) -> Refusal {
    let place = line(error.instance_path().as_str(), 200);
    match error.kind() {
        Fault::Format { format } if format == "regex" => refusal!(
            "inputSchema has a pattern that cannot be matched in linear time, or is not valid \
             (at #{place}). Write it without look-around, back-references and very long repeats."
        ),
        Fault::Referencing(_) => refusal!(
            "inputSchema refers to something that it does not hold ({}), and nothing is ever \
             fetched. Leave $schema out, and refer only to \"#/$defs/NAME\".",
            line(&error.to_string(), 200)
        ),
        _ => refusal!(
            "inputSchema is not valid JSON Schema at #{place}: {}. Correct that part.",
            line(&error.to_string(), 200)
        ),
    }
}

pub fn not_an_object(args: &Value) -> String {
    format!("the arguments must be an object, not {}", shown(args))
}

/// One line for each problem that no placeholder can cure, up to a bound.
pub fn about_arguments(
    root: &Value,
    args: &Value,
    errors: &[ValidationError],
    is_open: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let has_placeholders = holds_open(args, is_open);
    let mut causes = Vec::new();
    errors.iter().for_each(|error| find_causes(error, &mut causes));
    causes.retain(|error| !has_placeholders || is_certain(error, is_open));
    let mut problems: Vec<_> =
        causes.iter().take(PROBLEMS_SHOWN).map(|error| describe(root, args, error)).collect();
    problems.dedup();
    if causes.len() > PROBLEMS_SHOWN {
        problems.push(format!("and {} more", causes.len() - PROBLEMS_SHOWN));
    }
    problems
}

/// Looks through a union to the one alternative that was evidently meant.
fn find_causes<'e, 'i>(error: &'e ValidationError<'i>, causes: &mut Vec<&'e ValidationError<'i>>) {
    if let Fault::AnyOf { context } | Fault::OneOfNotValid { context } = error.kind() {
        let here = error.instance_path().as_str();
        let rules_out = |inner: &ValidationError| match inner.kind() {
            Fault::Type { .. } => inner.instance_path().as_str() == here,
            Fault::Constant { .. } => true,
            _ => false,
        };
        let mut meant = context.iter().filter(|errors| !errors.iter().any(rules_out));
        if let (Some(errors), None) = (meant.next(), meant.next())
            && !errors.is_empty()
        {
            return errors.iter().for_each(|error| find_causes(error, causes));
        }
    }
    causes.push(error);
}

fn holds_open(value: &Value, is_open: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_open(text),
        Value::Array(items) => items.iter().any(|item| holds_open(item, is_open)),
        Value::Object(fields) => fields.values().any(|field| holds_open(field, is_open)),
        _ => false,
    }
}

/// Whether an error stays, whatever the placeholders bring.
fn is_certain(error: &ValidationError, is_open: &dyn Fn(&str) -> bool) -> bool {
    if error.evaluation_path().as_str().split('/').any(|step| matches!(step, "then" | "else")) {
        return false;
    }
    match error.kind() {
        Fault::AdditionalItems { .. }
        | Fault::AdditionalProperties { .. }
        | Fault::FalseSchema
        | Fault::MaxItems { .. }
        | Fault::MinItems { .. }
        | Fault::MinProperties { .. }
        | Fault::PropertyNames { .. }
        | Fault::Required { .. } => true,
        Fault::Type { .. } => !error.instance().as_str().is_some_and(is_open),
        _ => !holds_open(error.instance(), is_open),
    }
}

fn describe(root: &Value, args: &Value, error: &ValidationError) -> String {
    let (path, shape) = locate(root, args, error.instance_path().as_str());
    let name = |path: &str| match path.strip_prefix('.').unwrap_or(path) {
        "" => "the arguments".to_owned(),
        path => format!("`{}`", line(path, 120)),
    };
    let (field, given) = (name(&path), shown(error.instance()));
    let rule = match error.kind() {
        Fault::Required { property } => {
            let missing = property.as_str().unwrap_or_default();
            let meant = shape.narrowed(error.instance(), &|_| false);
            let takes = takes(&meant.field(root, missing)).unwrap_or("any value".into());
            return format!("{} is missing (it takes {takes})", name(&format!("{path}.{missing}")));
        }
        Fault::AdditionalProperties { unexpected }
        | Fault::UnevaluatedProperties { unexpected } => {
            let unknown = listed(unexpected.iter().map(|name| quoted(name)));
            let known = known_fields(&shape.narrowed(error.instance(), &|_| false));
            return format!("{field} cannot have {unknown}{known}");
        }
        Fault::FalseSchema => return format!("{field} is not allowed"),
        Fault::MinItems { limit } => return format!("{field} takes {limit} or more items"),
        Fault::MaxItems { limit } => return format!("{field} takes {limit} or fewer items"),
        Fault::UniqueItems => return format!("{field} takes no item twice"),
        Fault::Minimum { limit } => Some(format!("a number of at least {limit}")),
        Fault::Maximum { limit } => Some(format!("a number of at most {limit}")),
        Fault::ExclusiveMinimum { limit } => Some(format!("a number above {limit}")),
        Fault::ExclusiveMaximum { limit } => Some(format!("a number below {limit}")),
        Fault::MultipleOf { multiple_of } => Some(format!("a multiple of {multiple_of}")),
        Fault::MinLength { limit } => Some(format!("a string of {limit} or more characters")),
        Fault::MaxLength { limit } => Some(format!("a string of {limit} or fewer characters")),
        Fault::Pattern { pattern } => Some(format!("a string that matches {}", quoted(pattern))),
        Fault::Constant { expected_value } => Some(shown(expected_value)),
        Fault::Enum { options } => options.as_array().map(|options| one_of(options.iter())),
        Fault::Type { .. } | Fault::AnyOf { .. } | Fault::OneOfNotValid { .. } => {
            let wrong_kind = !shape.kinds().contains(Kind::of(error.instance()));
            takes(&shape).filter(|_| wrong_kind || options(&shape).is_some())
        }
        _ => None,
    };
    match rule {
        Some(rule) => format!("{field} takes {rule}, not {given}"),
        None => format!("{field}: {}", line(&error.masked_with(given).to_string(), 200)),
    }
}

/// Turns a JSON pointer into a path such as `.steps[0].tool`, and finds the shape there.
fn locate<'a>(root: &'a Value, args: &Value, pointer: &str) -> (String, Shape<'a>) {
    let (mut path, mut shape, mut value) = (String::new(), Shape::of(root, root), args);
    for step in pointer.split('/').skip(1) {
        let step = step.replace("~1", "/").replace("~0", "~");
        shape = shape.narrowed(value, &|_| false);
        (path, shape, value) = match step.parse::<usize>() {
            Ok(index) if value.is_array() => {
                (format!("{path}[{index}]"), shape.item(root, index), &value[index])
            }
            _ => (format!("{path}.{step}"), shape.field(root, &step), &value[&step]),
        };
    }
    (path, shape)
}

/// What a field takes, unless that is anything, or nothing.
fn takes(shape: &Shape) -> Option<String> {
    if let Some(options) = options(shape) {
        return Some(one_of(options.into_iter()));
    }
    let kinds = shape.kinds();
    let words = kinds.iter().filter_map(|kind| match kind {
        Kind::Integer if kinds.contains(Kind::Fraction) => None,
        Kind::Integer => Some("an integer"),
        Kind::Fraction => Some("a number"),
        Kind::Boolean => Some("a boolean"),
        Kind::String => Some("a string"),
        Kind::Array => Some("an array"),
        Kind::Object => Some("an object"),
        Kind::Null => Some("null"),
    });
    (!kinds.is_empty() && kinds != Kinds::all()).then(|| words.collect::<Vec<_>>().join(" or "))
}

/// The values that a shape lists, if it takes no others.
fn options<'a>(shape: &Shape<'a>) -> Option<Vec<&'a Value>> {
    match shape {
        Shape::Keywords(schema) => match schema.get("const") {
            Some(only) => Some(vec![only]),
            None => Some(schema.get("enum")?.as_array()?.iter().collect()),
        },
        Shape::All(all) => all.iter().find_map(options),
        Shape::Either(any) => Some(any.iter().map(options).collect::<Option<Vec<_>>>()?.concat()),
    }
}

fn known_fields(shape: &Shape) -> String {
    fn gather<'a>(shape: &Shape<'a>) -> Vec<&'a String> {
        match shape {
            Shape::Keywords(schema) => tree::property_names(schema).collect(),
            Shape::All(shapes) | Shape::Either(shapes) => shapes.iter().flat_map(gather).collect(),
        }
    }
    match gather(shape) {
        names if names.is_empty() => String::new(),
        names => format!(" (the fields are {})", listed(names.iter().map(|name| quoted(name)))),
    }
}

fn one_of<'a>(options: impl Iterator<Item = &'a Value>) -> String {
    format!("one of {}", listed(options.map(shown)))
}

fn listed(entries: impl Iterator<Item = String>) -> String {
    line(&entries.take(100).collect::<Vec<_>>().join(", "), 300)
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        other => line(&other.to_string(), 80),
    }
}
