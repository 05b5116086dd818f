//! One of the MCP servers under `servers`.

use std::collections::BTreeMap;
use std::fmt;

use reqwest::Url;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use wildmatch::WildMatch;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::PluginId;

const HIDDEN: &str = "[secret]";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Server {
    pub plugin: PluginId,
    pub endpoint: Endpoint,
    /// What a tool may do that no pattern matches. Never empty, like each entry of `tools`.
    pub capabilities: Capabilities,
    /// These and the keys of `tools` are patterns for the server's own names of its tools.
    pub read_only: Vec<String>,
    pub tools: BTreeMap<String, Capabilities>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Endpoint {
    Stdio { command: Vec<String>, env: PrivateValues },
    Http { url: Url, headers: PrivateValues },
}

/// Environment variables or headers. Their values are hidden wherever they are printed.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct PrivateValues(pub BTreeMap<String, String>);

impl Server {
    pub fn new(plugin: PluginId, endpoint: Endpoint) -> Self {
        let capabilities = Capability::Network.into();
        Self { plugin, endpoint, capabilities, read_only: Vec::new(), tools: BTreeMap::new() }
    }

    /// What a tool may do: nothing if it is read-only, and else all that its patterns give it.
    pub fn capabilities_of(&self, tool: &str) -> Capabilities {
        if self.read_only.iter().any(|pattern| matches(pattern, tool)) {
            return Capabilities::empty();
        }
        let given = self.tools.iter().filter(|(pattern, _)| matches(pattern, tool));
        given.map(|(_, given)| *given).reduce(|a, b| a | b).unwrap_or(self.capabilities)
    }

    /// The patterns that match none of `tools`, and so are likely mistyped.
    pub fn unused_patterns(&self, tools: &[&str]) -> Vec<&str> {
        let patterns = self.read_only.iter().chain(self.tools.keys()).map(String::as_str);
        patterns.filter(|pattern| !tools.iter().any(|tool| matches(pattern, tool))).collect()
    }
}

fn matches(pattern: &str, tool: &str) -> bool {
    WildMatch::new(pattern).matches(tool)
}

impl Endpoint {
    /// The values that no log or message may repeat.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let (values, query) = match self {
            Self::Stdio { env, .. } => (env, None),
            Self::Http { url, headers } => (headers, url.query()),
        };
        values.0.values().map(String::as_str).chain(query)
    }

    /// What the player's consent is given to. A new token leaves it as it is.
    pub fn identity(&self) -> String {
        match self {
            Self::Stdio { command, .. } => serde_json::json!(command).to_string(),
            Self::Http { url, .. } => without_query(url),
        }
    }
}

/// A query may hold a token.
fn without_query(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

impl Serialize for Server {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ids = |all: &Capabilities| all.iter().map(Capability::id).collect::<Vec<_>>();
        let mut entry = serializer.serialize_struct("Server", 6)?;
        entry.serialize_field("plugin", &self.plugin)?;
        match &self.endpoint {
            Endpoint::Stdio { command, env } => {
                entry.serialize_field("command", command)?;
                entry.serialize_field("env", &env.hidden())?;
            }
            Endpoint::Http { url, headers } => {
                let query = url.query().map(|_| format!("?{HIDDEN}")).unwrap_or_default();
                entry.serialize_field("url", &(without_query(url) + &query))?;
                entry.serialize_field("headers", &headers.hidden())?;
            }
        }
        entry.serialize_field("capabilities", &ids(&self.capabilities))?;
        entry.serialize_field("read_only", &self.read_only)?;
        let tools = self.tools.iter().map(|(pattern, given)| (pattern, ids(given)));
        entry.serialize_field("tools", &tools.collect::<BTreeMap<_, _>>())?;
        entry.end()
    }
}

impl PrivateValues {
    fn hidden(&self) -> BTreeMap<&str, &str> {
        self.0.keys().map(|name| (name.as_str(), HIDDEN)).collect()
    }
}

impl fmt::Debug for PrivateValues {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hidden().fmt(formatter)
    }
}
