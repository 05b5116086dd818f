//! A call of a Dalamud gate as a bridge writes it: `Artisan.CraftItem(recipe.id, 3)`.

use serde_json::Value;
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::gates::GateName;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::format::Step;

const NAME_CHARS: usize = 90;

pub struct GateCall<'a> {
    pub gate: GateName,
    /// An expression for the list of arguments.
    pub args: String,
    returns: Option<Returns<'a>>,
}

/// What follows `->`. It lets a gate that has changed be noticed, and not misread.
struct Returns<'a> {
    written: &'a str,
    fits: fn(&Value) -> bool,
}

impl<'a> GateCall<'a> {
    /// `None` for a step that calls no gate, or that the checks refuse.
    pub fn of(step: &'a Step) -> Option<Self> {
        match step {
            Step::Read(_, call) => Self::parse(call, false).ok(),
            Step::Do(call) => Self::parse(call, true).ok(),
            _ => None,
        }
    }

    pub fn parse(text: &'a str, action: bool) -> Result<Self, Refusal> {
        let malformed = || {
            refusal!(
                "{} is no call of a gate. Write it as in \"Artisan.IsBusy()\" or \"Artisan.IsBusy() -> bool\".",
                quoted(text)
            )
        };
        let (name, rest) = text.split_once('(').ok_or_else(malformed)?;
        let (args, rest) = rest.rsplit_once(')').ok_or_else(malformed)?;
        let name = name.trim();
        if !(1..=NAME_CHARS).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_graphic()) {
            return Err(malformed());
        }
        // `Other.XivMcp.Invoke` would run that plugin's tools around every check.
        if name.split('.').any(|part| part.eq_ignore_ascii_case("XivMcp")) {
            refuse!("{name} is one of xivmcp's own gates, which no bridge may call. Remove it.");
        }
        let returns = match rest.trim().strip_prefix("->") {
            Some(_) if action => refuse!("A gate in Do has no result. Use Read, or remove the ->."),
            Some(written) => Some(Returns::parse(written.trim())?),
            None if rest.trim().is_empty() => None,
            None => return Err(malformed()),
        };
        Ok(Self {
            gate: GateName { gate: name.into(), action },
            args: format!("[{args}]"),
            returns,
        })
    }

    /// The type that the result should have had, if it has another.
    pub fn unmet_type(&self, result: &Value) -> Option<&'a str> {
        let Returns { written, fits } = self.returns.as_ref()?;
        let is_met = fits(result) || (result.is_null() && written.ends_with('?'));
        (!is_met).then_some(*written)
    }
}

impl<'a> Returns<'a> {
    fn parse(written: &'a str) -> Result<Self, Refusal> {
        let fits: fn(&Value) -> bool = match written.strip_suffix('?').unwrap_or(written) {
            "bool" => Value::is_boolean,
            "number" => Value::is_number,
            "string" => Value::is_string,
            "list" => Value::is_array,
            "map" => Value::is_object,
            _ => refuse!(
                "{} is no type. Use bool, number, string, list or map, with a ? if it may be null.",
                quoted(written)
            ),
        };
        Ok(Self { written, fits })
    }
}
