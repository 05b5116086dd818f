//! Own tools take a zone or an item by name or by id, and their results give ids as numbers.
//!
//! Some AI apps refuse a field of two types, so the schema says string, and a number is made one.

use serde_json::Value;
use xivmcp_messages::Refusal;
use xivmcp_messages::tool::{Args, ArgumentRules};

use crate::schema::Schema;

#[derive(Debug)]
pub(super) struct IdsAsText(pub Schema);

impl ArgumentRules for IdsAsText {
    fn accept(&self, args: Value) -> Result<Args, Refusal> {
        self.0.accept(spelled_out(args))
    }

    fn problems(&self, args: &Value, is_open: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.0.problems(&spelled_out(args.clone()), is_open)
    }
}

fn spelled_out(mut args: Value) -> Value {
    for field in ["zone", "item"] {
        if let Some(id) = args.get_mut(field).filter(|id| id.is_u64()) {
            *id = id.to_string().into();
        }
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
}
