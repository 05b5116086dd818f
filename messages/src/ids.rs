//! Names and ids. Each is its own type, so that one cannot stand in for another.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::text::quoted;
use crate::{Refusal, refuse};

macro_rules! text_like {
    ($name:ident) => {
        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }
    };
}

macro_rules! parsed_from_string {
    ($name:ident) => {
        impl TryFrom<String> for $name {
            type Error = Refusal;

            fn try_from(text: String) -> Result<Self, Refusal> {
                text.parse()
            }
        }
    };
}

macro_rules! random_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        ///
        /// One that was read from outside is any text at all: look it up, never build a path from it.
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn random() -> Self {
                let (_, bits) = uuid::Uuid::new_v4().as_u64_pair();
                Self(format!(concat!($prefix, "-{:015x}"), bits & (u64::MAX >> 4)).into())
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        text_like!($name);
    };
}

random_id!(
    /// One call of one tool. Audit lines and traces share it.
    CallId, "call"
);
random_id!(
    /// One job.
    JobId, "job"
);
random_id!(
    /// One question to the player. A plugin knows its own as an `approvalId`.
    QuestionId, "ask"
);
random_id!(
    /// A standing grant that the player can revoke: a remembered answer, an excuse or a spending approval.
    GrantId, "grant"
);

random_id!(
    /// One change of the game. The ledger and the audit log's effects share it.
    ChangeId, "change"
);

/// `gil`, or the id that the game link gives another currency.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CurrencyId(Arc<str>);

text_like!(CurrencyId);

impl CurrencyId {
    pub fn gil() -> Self {
        "gil".into()
    }

    pub fn is_gil(&self) -> bool {
        self.as_str() == "gil"
    }
}

impl From<&str> for CurrencyId {
    fn from(id: &str) -> Self {
        Self(id.into())
    }
}

/// An item's id in the game. It is written as a number, and also read from a string of digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct ItemId(pub u32);

impl FromStr for ItemId {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let Ok(id) = text.parse() else {
            refuse!(
                "{} is not an item's id. Use its number, as get_inventory shows it.",
                quoted(text)
            );
        };
        Ok(Self(id))
    }
}

impl TryFrom<serde_json::Value> for ItemId {
    type Error = Refusal;

    fn try_from(value: serde_json::Value) -> Result<Self, Refusal> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

/// One IPC connection, among all that this process has had.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LinkId(pub u64);

/// A plugin's internal name. It keeps its spelling and compares without case.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PluginId(Arc<str>);

text_like!(PluginId);
parsed_from_string!(PluginId);

impl PluginId {
    const MAX_CHARS: usize = 64;

    fn folded(&self, start: usize) -> impl Iterator<Item = u8> {
        self.0.as_bytes()[start..].iter().map(u8::to_ascii_lowercase)
    }
}

impl FromStr for PluginId {
    type Err = Refusal;

    fn from_str(name: &str) -> Result<Self, Refusal> {
        // ASCII alone, so that no name can pass for another on the player's screen.
        let allowed = |c: char| c.is_ascii_alphanumeric() || "_-. ".contains(c);
        if !(1..=Self::MAX_CHARS).contains(&name.len())
            || !name.chars().all(allowed)
            || name.trim() != name
        {
            refuse!(
                "{} is not a plugin name. Use 1 to 64 ASCII letters, digits, dots, hyphens, underscores or inner spaces.",
                quoted(name)
            );
        }
        if name.eq_ignore_ascii_case("XivMcp") {
            refuse!("XivMcp is the host's own name. Use your plugin's name.");
        }
        Ok(Self(name.into()))
    }
}

impl PartialEq for PluginId {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for PluginId {}

impl Ord for PluginId {
    fn cmp(&self, other: &Self) -> Ordering {
        // A call looks its plugin up a dozen times, so letters that are the same are not folded.
        let same =
            self.0.bytes().zip(other.0.bytes()).take_while(|(own, other)| own == other).count();
        self.folded(same).cmp(other.folded(same))
    }
}

impl PartialOrd for PluginId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for PluginId {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let mut folded = [0; Self::MAX_CHARS];
        folded.iter_mut().zip(self.folded(0)).for_each(|(place, byte)| *place = byte);
        folded[..self.0.len()].hash(hasher);
    }
}

/// A tool's name: 3 to 64 characters of `a-z0-9_`, starting with a letter.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ToolName(Arc<str>);

text_like!(ToolName);
parsed_from_string!(ToolName);

impl ToolName {
    pub const MAX_CHARS: usize = 64;
}

impl FromStr for ToolName {
    type Err = Refusal;

    fn from_str(name: &str) -> Result<Self, Refusal> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        let starts_well = name.starts_with(|c: char| c.is_ascii_lowercase());
        if !(3..=Self::MAX_CHARS).contains(&name.len())
            || !starts_well
            || !name.chars().all(allowed)
        {
            refuse!(
                "{} is not a tool name. Use 3 to 64 characters of a-z, 0-9 and _, starting with a letter.",
                quoted(name)
            );
        }
        Ok(Self(name.into()))
    }
}

impl Borrow<str> for ToolName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Who wants a call made, and so who owns a job. Written `assistant` or `plugin:HelloMcp`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Asker {
    Assistant,
    Plugin(PluginId),
}

parsed_from_string!(Asker);

impl Asker {
    pub fn plugin(&self) -> Option<&PluginId> {
        match self {
            Self::Assistant => None,
            Self::Plugin(plugin) => Some(plugin),
        }
    }
}

impl fmt::Display for Asker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Assistant => formatter.write_str("assistant"),
            Self::Plugin(plugin) => write!(formatter, "plugin:{plugin}"),
        }
    }
}

impl FromStr for Asker {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        match text.strip_prefix("plugin:") {
            Some(plugin) => plugin.parse().map(Self::Plugin),
            None if text == "assistant" => Ok(Self::Assistant),
            None => refuse!("{} names nobody. Use assistant or plugin:NAME.", quoted(text)),
        }
    }
}

impl From<Asker> for String {
    fn from(asker: Asker) -> Self {
        asker.to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn tool_names_are_short_lowercase_and_start_with_a_letter() {
        for good in ["abc", "a_1", &"a".repeat(64)] {
            assert!(good.parse::<ToolName>().is_ok(), "{good}");
        }
        for bad in ["ab", "1ab", "_ab", "Abc", "a-b", "a b", "añb", &"a".repeat(65)] {
            assert!(bad.parse::<ToolName>().is_err(), "{bad}");
        }
    }

    #[test]
    fn plugin_names_compare_without_case_and_keep_their_spelling() {
        let [first, second] =
            ["HelloMcp", "HELLOMCP"].map(|name| name.parse::<PluginId>().unwrap());
        assert_eq!(first.cmp(&second), Ordering::Equal);
        assert!(HashSet::from([first.clone()]).contains(&second));
        assert_eq!(first.to_string(), "HelloMcp");
    }

    #[test]
    fn some_names_are_no_plugins() {
        for bad in ["", "xivmcp", " Farm", "a/b", "Fаrm", "a\nb", &"a".repeat(65)] {
            assert!(bad.parse::<PluginId>().is_err(), "{bad}");
        }
    }
}
