//! How an own tool's arguments are validated: by their keys, by its schema, and then by the tool.

use std::sync::Arc;

use serde_json::Value;
use xivmcp_messages::call::{Outcome, ToolResult};
use xivmcp_messages::tool::{Args, ArgumentRules, ToolKind};
use xivmcp_messages::wire::UnknownKeys;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::{ToolSpec, jobs};
use crate::schema::Schema;

/// Checks what a portable schema cannot express, such as "one of these two".
pub(super) type ArgumentCheck = fn(&Value) -> Result<(), Refusal>;

/// The names of an own tool's arguments. Any other key is refused or warned of, never just dropped.
#[derive(Debug)]
pub(super) struct KnownKeys {
    tool: &'static str,
    names: Vec<String>,
    /// A misspelt key could make the tool do what was not meant.
    refuses_others: bool,
}

impl KnownKeys {
    pub fn of(spec: &ToolSpec, schema: &Value) -> Self {
        let fields = schema["properties"].as_object().into_iter().flatten();
        let names: Vec<_> = fields.map(|(name, _)| name.clone()).collect();
        // A tool without arguments cannot be misread, and `stop_navigation` must not be held up.
        let refuses_others = spec.kind != ToolKind::Reads && !names.is_empty();
        Self { tool: spec.name, names, refuses_others }
    }

    /// A sentence for each unknown key, up to a bound.
    pub fn unknown(&self, args: &Value) -> Vec<String> {
        let keys = args.as_object().into_iter().flat_map(Args::keys);
        let mut unknown = UnknownKeys::default();
        unknown.note(keys, &Vec::from_iter(self.names.iter().map(String::as_str)));
        unknown.sentences(self.tool, "argument")
    }

    /// Tells of the keys that the tool ran without.
    pub fn warn(unknown: Vec<String>, outcome: &mut Outcome) {
        match outcome {
            _ if unknown.is_empty() => {}
            Outcome::Done(ToolResult::Own(Value::Object(result))) => {
                if let Value::Array(warnings) =
                    result.entry("warnings").or_insert(Value::Array(Vec::new()))
                {
                    warnings.extend(unknown.into_iter().map(Value::from));
                }
            }
            Outcome::Failed(error) => error.text = format!("{} {}", unknown.join(" "), error.text),
            _ => {}
        }
    }
}

#[derive(Debug)]
pub(super) struct OwnArgumentRules {
    pub keys: Arc<KnownKeys>,
    pub schema: Schema,
    pub check: Option<ArgumentCheck>,
}

impl OwnArgumentRules {
    fn refused_keys(&self, args: &Value) -> Vec<String> {
        if self.keys.refuses_others { self.keys.unknown(args) } else { Vec::new() }
    }
}

impl ArgumentRules for OwnArgumentRules {
    fn accept(&self, args: Value) -> Result<Args, Refusal> {
        // A misspelt key is the likeliest cause of any other problem, so it is named first.
        let unknown = self.keys.unknown(&args);
        let after_unknown = |problem: Refusal| match unknown.is_empty() {
            true => problem,
            false => refusal!("{} {problem}", unknown.join(" ")),
        };
        let accepted =
            jobs::except_steps(with_text_as_string(args), |args| self.schema.accept(args))
                .map_err(after_unknown)?;
        // Only now are arguments that came as a string an object.
        let args = Value::Object(accepted);
        let refused = self.refused_keys(&args);
        if !refused.is_empty() {
            refuse!("{} Nothing was done.", refused.join(" "); caller: "Correct it and call again.");
        }
        self.check.map(|check| check(&args)).transpose().map_err(after_unknown)?;
        Ok(if let Value::Object(accepted) = args { accepted } else { Args::new() })
    }

    fn problems(&self, args: Value, has_placeholder: &dyn Fn(&str) -> bool) -> Vec<String> {
        let mut problems = self.refused_keys(&args);
        problems.extend(self.schema.problems(with_text_as_string(args.clone()), has_placeholder));
        if problems.is_empty() && !has_placeholder(&args.to_string()) {
            problems.extend(self.accept(args).err().map(|refusal| refusal.to_string()));
        }
        problems
    }

    fn is_quick(&self, bytes: usize) -> bool {
        self.schema.is_quick(bytes)
    }
}

/// A placeholder that is the whole text of `notify` may bring any value, a list or an object too.
fn with_text_as_string(mut args: Value) -> Value {
    if let Some(text) = args.get_mut("text").filter(|text| !text.is_string() && !text.is_null()) {
        *text = text.to_string().into();
    }
    args
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::own_tools::OwnTools;

    #[test]
    fn a_zone_from_a_result_fits_as_an_argument() {
        let tools = OwnTools::new().unwrap();
        let rules = &tools.get("navigate_to").unwrap().arguments;
        let args = json!({"zone": 129, "x": 1, "y": 2});
        assert!(rules.problems(args.clone(), &|_| false).is_empty());
        assert_eq!(rules.accept(args).unwrap()["zone"], "129");
    }

    #[test]
    fn arguments_that_fit_the_schema_and_can_never_run_are_refused_ahead() {
        let tools = OwnTools::new().unwrap();
        for (tool, args, says) in [
            ("wait", json!({}), "exactly one"),
            ("wait", json!({"until": "tomorrow"}), "not a time"),
            ("wait", json!({"seconds": 1e9}), "at most 30 days"),
            ("wait_until_arrived", json!({"x": 1}), "go together"),
            ("wait_until_arrived", json!({"radius": 0}), "above 0"),
            ("navigate_to", json!({}), "no one place"),
            ("navigate_to", json!({"x": 1, "y": 900}), "on no map"),
            ("set_map_flag", json!({"x": 1, "y": 900}), "on no map"),
        ] {
            let rules = &tools.get(tool).unwrap().arguments;
            assert!(
                rules.problems(args.clone(), &|_| false).concat().contains(says),
                "{tool} {args}"
            );
            assert!(rules.accept(args).unwrap_err().to_string().contains(says), "{tool}");
        }
        let later = json!({"until": "{{scan.respawn}}"});
        let wait = &tools.get("wait").unwrap().arguments;
        assert!(wait.problems(later, &|text| text.contains("{{")).is_empty());
    }
}
