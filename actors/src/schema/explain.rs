//! Turns the validator's errors into sentences that name the field and what it takes.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as ErrorKind;
use serde_json::Value;
use xivmcp_messages::text::{line, quoted};
use xivmcp_messages::{Refusal, refusal};

use super::shape::{JsonType, JsonTypes, Shape};
use super::{NO_PLACEHOLDERS, PlaceholderTest, tree};

const PROBLEMS_SHOWN: usize = 10;

pub fn schema_error(error: &ValidationError) -> Refusal {
    let place = line(error.instance_path().as_str(), 200);
    match error.kind() {
        ErrorKind::Format { format } if format == "regex" => refusal!(
            "inputSchema has a pattern that cannot be matched in linear time, or is not valid \
             (at #{place}). Write it without look-around, back-references and very long repeats."
        ),
        ErrorKind::Referencing(_) => refusal!(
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

/// One line for each problem that no placeholder could fix, up to a bound.
pub fn argument_errors(
    root: &Value,
    args: &Value,
    errors: &[ValidationError],
    has_placeholder: PlaceholderTest,
) -> Vec<String> {
    let any_placeholder = holds_placeholder(args, has_placeholder);
    let mut causes = Vec::new();
    errors.iter().for_each(|error| find_causes(error, &mut causes));
    causes.retain(|error| !any_placeholder || is_certain(error, has_placeholder));
    let mut problems: Vec<_> =
        causes.iter().take(PROBLEMS_SHOWN).map(|error| describe(root, args, error)).collect();
    problems.dedup();
    if causes.len() > PROBLEMS_SHOWN {
        problems.push(format!("and {} more", causes.len() - PROBLEMS_SHOWN));
    }
    problems
}

/// Collects an error. If only one alternative of a union can be meant, collects its errors instead.
fn find_causes<'e, 'i>(error: &'e ValidationError<'i>, causes: &mut Vec<&'e ValidationError<'i>>) {
    if let ErrorKind::AnyOf { context } | ErrorKind::OneOfNotValid { context } = error.kind() {
        let here = error.instance_path().as_str();
        let rules_out = |inner: &ValidationError| match inner.kind() {
            ErrorKind::Type { .. } => inner.instance_path().as_str() == here,
            ErrorKind::Constant { .. } => true,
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

fn holds_placeholder(value: &Value, has_placeholder: PlaceholderTest) -> bool {
    match value {
        Value::String(text) => has_placeholder(text),
        Value::Array(items) => items.iter().any(|item| holds_placeholder(item, has_placeholder)),
        Value::Object(fields) => fields.values().any(|it| holds_placeholder(it, has_placeholder)),
        _ => false,
    }
}

/// Whether an error remains, whatever values the placeholders get.
fn is_certain(error: &ValidationError, has_placeholder: PlaceholderTest) -> bool {
    if error.evaluation_path().as_str().split('/').any(|step| matches!(step, "then" | "else")) {
        return false;
    }
    match error.kind() {
        ErrorKind::AdditionalItems { .. }
        | ErrorKind::AdditionalProperties { .. }
        | ErrorKind::FalseSchema
        | ErrorKind::MaxItems { .. }
        | ErrorKind::MinItems { .. }
        | ErrorKind::MinProperties { .. }
        | ErrorKind::PropertyNames { .. }
        | ErrorKind::Required { .. } => true,
        ErrorKind::Type { .. } => !error.instance().as_str().is_some_and(has_placeholder),
        _ => !holds_placeholder(error.instance(), has_placeholder),
    }
}

fn describe(root: &Value, args: &Value, error: &ValidationError) -> String {
    let (path, shape) = locate(root, args, error.instance_path().as_str());
    let name = |path: &str| match path.strip_prefix('.').unwrap_or(path) {
        "" => "the arguments".to_owned(),
        path => format!("`{}`", line(path, 120)),
    };
    let field = name(&path);
    let given = shown(error.instance());
    let rule = match error.kind() {
        ErrorKind::Required { property } => {
            let missing = property.as_str().unwrap_or_default();
            let meant = shape.narrowed(error.instance(), NO_PLACEHOLDERS);
            let takes = takes(&meant.field(root, missing)).unwrap_or("any value".into());
            return format!("{} is missing (it takes {takes})", name(&format!("{path}.{missing}")));
        }
        ErrorKind::AdditionalProperties { unexpected }
        | ErrorKind::UnevaluatedProperties { unexpected } => {
            let unknown = comma_separated(unexpected.iter().map(|name| quoted(name)));
            let known = known_fields(&shape.narrowed(error.instance(), NO_PLACEHOLDERS));
            return format!("{field} cannot have {unknown}{known}");
        }
        ErrorKind::Not { schema } if schema["pattern"].is_string() => {
            Some(format!("a string that does not match {}", shown(&schema["pattern"])))
        }
        ErrorKind::FalseSchema => return format!("{field} is not allowed"),
        ErrorKind::MinItems { limit } => return format!("{field} takes {limit} or more items"),
        ErrorKind::MaxItems { limit } => return format!("{field} takes {limit} or fewer items"),
        ErrorKind::UniqueItems => return format!("{field} takes no item twice"),
        ErrorKind::Minimum { limit } => Some(format!("a number of at least {limit}")),
        ErrorKind::Maximum { limit } => Some(format!("a number of at most {limit}")),
        ErrorKind::ExclusiveMinimum { limit } => Some(format!("a number above {limit}")),
        ErrorKind::ExclusiveMaximum { limit } => Some(format!("a number below {limit}")),
        ErrorKind::MultipleOf { multiple_of } => Some(format!("a multiple of {multiple_of}")),
        ErrorKind::MinLength { limit } => Some(format!("a string of {limit} or more characters")),
        ErrorKind::MaxLength { limit } => Some(format!("a string of {limit} or fewer characters")),
        ErrorKind::Pattern { pattern } => {
            Some(format!("a string that matches {}", quoted(pattern)))
        }
        ErrorKind::Constant { expected_value } => Some(shown(expected_value)),
        ErrorKind::Enum { options } => options.as_array().map(|options| one_of(options.iter())),
        ErrorKind::Type { .. } | ErrorKind::AnyOf { .. } | ErrorKind::OneOfNotValid { .. } => {
            let wrong_type = !shape.types().contains(JsonType::of(error.instance()));
            takes(&shape).filter(|_| wrong_type || options(&shape).is_some())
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
    let mut path = String::new();
    let mut shape = Shape::of(root, root);
    let mut value = args;
    for step in pointer.split('/').skip(1) {
        let step = step.replace("~1", "/").replace("~0", "~");
        shape = shape.narrowed(value, NO_PLACEHOLDERS);
        if let Some(index) = step.parse::<usize>().ok().filter(|_| value.is_array()) {
            path = format!("{path}[{index}]");
            shape = shape.item(root, index);
            value = &value[index];
        } else {
            path = format!("{path}.{step}");
            shape = shape.field(root, &step);
            value = &value[&step];
        }
    }
    (path, shape)
}

/// What a field takes, in words. `None` if it takes everything or nothing.
fn takes(shape: &Shape) -> Option<String> {
    if let Some(options) = options(shape) {
        return Some(one_of(options.into_iter()));
    }
    let types = shape.types();
    let words = types.iter().filter_map(|kind| match kind {
        JsonType::Integer if types.contains(JsonType::Fraction) => None,
        JsonType::Integer => Some("an integer"),
        JsonType::Fraction => Some("a number"),
        JsonType::Boolean => Some("a boolean"),
        JsonType::String => Some("a string"),
        JsonType::Array => Some("an array"),
        JsonType::Object => Some("an object"),
        JsonType::Null => Some("null"),
    });
    (!types.is_empty() && types != JsonTypes::all()).then(|| words.collect::<Vec<_>>().join(" or "))
}

/// The values that a shape lists, if it takes no others.
fn options<'a>(shape: &Shape<'a>) -> Option<Vec<&'a Value>> {
    match shape {
        Shape::Keywords(schema) => match schema.get("const") {
            Some(only) => Some(vec![only]),
            None => Some(schema.get("enum")?.as_array()?.iter().collect()),
        },
        Shape::AllOf(all) => all.iter().find_map(options),
        Shape::AnyOf(any) => Some(any.iter().map(options).collect::<Option<Vec<_>>>()?.concat()),
    }
}

fn known_fields(shape: &Shape) -> String {
    let names = shape.subschemas().into_iter().flat_map(tree::property_names);
    let names = comma_separated(names.map(|name| quoted(name)));
    if names.is_empty() { names } else { format!(" (the fields are {names})") }
}

fn one_of<'a>(options: impl Iterator<Item = &'a Value>) -> String {
    format!("one of {}", comma_separated(options.map(shown)))
}

fn comma_separated(entries: impl Iterator<Item = String>) -> String {
    line(&entries.take(100).collect::<Vec<_>>().join(", "), 300)
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        other => line(&other.to_string(), 80),
    }
}
