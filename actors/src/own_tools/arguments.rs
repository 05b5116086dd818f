//! How an own tool's arguments are validated: by its schema, and then by the tool itself.

use serde_json::Value;
use xivmcp_messages::Refusal;
use xivmcp_messages::tool::{Args, ArgumentRules};

use super::jobs;
use crate::schema::Schema;

/// Checks what a portable schema cannot express, such as "one of these two".
pub(super) type ArgumentCheck = fn(&Value) -> Result<(), Refusal>;

#[derive(Debug)]
pub(super) struct OwnArgumentRules {
    pub schema: Schema,
    pub check: Option<ArgumentCheck>,
}

impl ArgumentRules for OwnArgumentRules {
    fn accept(&self, args: Value) -> Result<Args, Refusal> {
        let args = jobs::except_steps(with_values_as_text(args), |it| self.schema.accept(it))?;
        self.check.map(|check| check(&args.clone().into())).transpose()?;
        Ok(args)
    }

    fn problems(&self, args: &Value, has_placeholder: &dyn Fn(&str) -> bool) -> Vec<String> {
        let mut problems =
            self.schema.problems(&with_values_as_text(args.clone()), has_placeholder);
        if problems.is_empty() && !has_placeholder(&args.to_string()) {
            problems.extend(self.accept(args.clone()).err().map(|refusal| refusal.to_string()));
        }
        problems
    }
}

/// Own tools take a zone, an item or a quest by name or by id, and results give ids as numbers.
/// Some AI apps refuse a field of two types, so the schema says string, and a number is made one.
fn with_values_as_text(mut args: Value) -> Value {
    for field in ["zone", "item", "quest"] {
        if let Some(id) = args.get_mut(field).filter(|id| id.is_u64()) {
            *id = id.to_string().into();
        }
    }
    // A placeholder that is the whole text of `notify` may bring any value.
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
        assert!(rules.problems(&args, &|_| false).is_empty());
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
            assert!(rules.problems(&args, &|_| false).concat().contains(says), "{tool} {args}");
            assert!(rules.accept(args).unwrap_err().to_string().contains(says), "{tool}");
        }
        let later = json!({"until": "{{scan.respawn}}"});
        let wait = &tools.get("wait").unwrap().arguments;
        assert!(wait.problems(&later, &|text| text.contains("{{")).is_empty());
    }
}
