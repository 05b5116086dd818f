//! A bridge as it is written. Each field is a key of the file.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use ron::value::RawValue;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// The internal name of the plugin whose gates it calls.
    pub target: Text,
    pub name: Option<Text>,
    pub author: Text,
    /// The target's version.
    pub written_for: Option<Text>,
    pub tools: Entries<Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub description: Text,
    #[serde(default)]
    pub args: Entries<Argument>,
    /// Without any, the tool only reads.
    #[serde(default)]
    pub capabilities: Vec<Text>,
    #[serde(default)]
    pub helpers: Vec<Helper>,
    /// Checks that start nothing, so that a failure here needs no `stop`.
    #[serde(default)]
    pub before: Vec<Step>,
    pub run: Vec<Step>,
    /// Runs whenever `run` ends early.
    #[serde(default)]
    pub stop: Vec<Step>,
    /// For the card: what `stop` leaves behind.
    pub stop_note: Option<Text>,
    /// Runs once the game's state shows all that `run` did.
    #[serde(default)]
    pub after: Vec<Step>,
    pub result: Entries<Text>,
    #[serde(default = "a_day")]
    pub limit_minutes: u16,
}

fn a_day() -> u16 {
    24 * 60
}

/// A step that sets a value has that value's name first.
#[derive(Deserialize)]
pub enum Step {
    /// Calls a gate that has a result.
    Read(Text, Text),
    /// Calls a gate that has none.
    Do(Text),
    Let(Text, Text),
    /// Appends a row to a list.
    Add(Text, Entries<Text>),
    FindItem(Text, Text),
    FindDuty(Text, Text),
    FindQuest(Text, Text),
    /// Fails with the message unless the condition holds.
    Require(Text, Text),
    Progress(Text),
    If(Text, Vec<Step>),
    Each(Text, Text, Vec<Step>),
    /// Repeats the steps, and tests the condition after each round.
    Until(Text, Vec<Step>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    pub r#type: ArgumentType,
    pub description: Text,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub choices: Option<Vec<String>>,
    pub default: Option<Value>,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all(serialize = "lowercase"))]
pub enum ArgumentType {
    String,
    Integer,
    Number,
    Boolean,
}

/// Another plugin that the target cannot do a tool's work without.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Helper {
    pub plugin: Text,
    pub repo: Text,
    /// Plugins that do as well.
    #[serde(default)]
    pub or: Vec<Text>,
}

impl Tool {
    pub fn acts(&self) -> bool {
        self.capabilities.iter().any(|capability| &**capability != "read_game")
    }

    /// The params of its `RegisterTool`.
    pub fn registration(&self, name: &str) -> Value {
        let properties: Map<_, _> = self
            .args
            .iter()
            .map(|(name, argument)| (name.to_string(), argument.schema()))
            .collect();
        let required = self.args.iter().filter(|(_, it)| !it.optional && it.default.is_none());
        let required: Vec<_> = required.map(|(name, _)| name).collect();
        json!({
            "name": name, "description": self.description,
            "readOnly": !self.acts(), "capabilities": self.capabilities,
            "inputSchema": {
                "type": "object", "properties": properties, "required": required,
                "additionalProperties": false,
            },
        })
    }

    /// Every step of every phase, nested ones too.
    pub fn steps(&self) -> Vec<&Step> {
        self.steps_where(&|_| true)
    }

    /// The same, without those in an `If`.
    pub fn unconditional_steps(&self) -> Vec<&Step> {
        self.steps_where(&|step| !matches!(step, Step::If(..)))
    }

    fn steps_where(&self, enter: &dyn Fn(&Step) -> bool) -> Vec<&Step> {
        let phases = [&self.before, &self.run, &self.stop, &self.after];
        let mut waiting: Vec<_> = phases.into_iter().flatten().rev().collect();
        let mut found = Vec::new();
        while let Some(step) = waiting.pop() {
            found.push(step);
            if let Step::If(_, inner) | Step::Each(_, _, inner) | Step::Until(_, inner) = step
                && enter(step)
            {
                waiting.extend(inner.iter().rev());
            }
        }
        found
    }
}

impl Step {
    /// The name of the value that it sets.
    pub fn sets(&self) -> Option<&Text> {
        match self {
            Self::Read(name, _)
            | Self::Let(name, _)
            | Self::Add(name, _)
            | Self::FindItem(name, _)
            | Self::FindDuty(name, _)
            | Self::FindQuest(name, _)
            | Self::Each(name, ..) => Some(name),
            Self::Do(_)
            | Self::Require(..)
            | Self::Progress(_)
            | Self::If(..)
            | Self::Until(..) => None,
        }
    }
}

impl Argument {
    pub fn schema(&self) -> Value {
        let mut schema = json!({
            "type": self.r#type, "description": self.description, "minimum": self.min,
            "maximum": self.max, "enum": self.choices, "default": self.default,
        });
        if let Value::Object(keys) = &mut schema {
            keys.retain(|_, value| !value.is_null());
        }
        schema
    }
}

/// Text in quotes that knows where it stood. It may be wrapped over several lines.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Text {
    text: String,
    /// Of its opening quote in the source, since serde tells no value its position.
    #[serde(skip)]
    address: usize,
}

impl Text {
    /// Its position in the source that it was read from, in bytes.
    pub fn offset_in(&self, source: &str) -> usize {
        self.address.saturating_sub(source.as_ptr().addr())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.trim();
        let wrapped: String =
            raw.into_rust().map_err(|_| de::Error::custom("Text in double quotes is expected"))?;
        // An empty line still parts two paragraphs.
        let unwrap =
            |paragraph: &str| paragraph.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let text = wrapped.trim().split("\n\n").map(unwrap).collect::<Vec<_>>().join("\n\n");
        Ok(Self { text, address: raw.get_ron().as_ptr().addr() })
    }
}

/// A map in the order of the file. A key may stand only once.
pub struct Entries<T>(Vec<(Text, T)>);

impl<T> Entries<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.iter().find(|(name, _)| &**name == key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, (Text, T)> {
        self.0.iter()
    }
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for InOrder<T> {
            type Value = Entries<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a map")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Entries::default();
                while let Some(key) = map.next_key::<Text>()? {
                    if entries.get(&key).is_some() {
                        return Err(de::Error::custom(format!("\"{key}\" stands twice")));
                    }
                    entries.0.push((key, map.next_value()?));
                }
                Ok(entries)
            }
        }

        deserializer.deserialize_map(InOrder(PhantomData))
    }
}
