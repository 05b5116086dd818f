//! Reads each entry of `servers` by itself, so that a bad one leaves the rest in force.
//!
//! No refusal repeats a value that may be secret.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use ron::value::RawValue;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::limits::CONNECTED_PLUGINS;
use xivmcp_messages::text::quoted;
use xivmcp_messages::{Refusal, refusal};

use super::errors::{self, BACKSLASHES, ENCODING, SERVER_FORM};
use super::values::has_stray_escape;
use super::{Config, Endpoint, PrivateValues, Server, ron_options};

/// The headers that belong to the protocol.
const RESERVED_HEADERS: [&str; 7] = [
    "accept",
    "content-length",
    "content-type",
    "last-event-id",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

#[derive(Deserialize)]
#[serde(rename = "Config")]
struct RawConfig<'a> {
    #[serde(borrow)]
    servers: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename = "Server", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct RawServer<'a> {
    plugin: Option<&'a RawValue>,
    command: Option<&'a RawValue>,
    env: Option<&'a RawValue>,
    url: Option<&'a RawValue>,
    headers: Option<&'a RawValue>,
    capabilities: Option<&'a RawValue>,
    read_only: Option<&'a RawValue>,
    tools: Option<&'a RawValue>,
}

/// Fills `servers` and `refused` from the text that the rest of `config` was read from.
pub fn read(text: &str, config: &mut Config) {
    let Ok(RawConfig { servers: Some(list) }) = ron_options().from_str(text) else { return };
    let file = Source(text);
    let entries: Vec<&RawValue> =
        match file.value(list, &format!("servers is no list. {SERVER_FORM}")) {
            Ok(entries) => entries,
            Err(refusal) => return config.refused.push(refusal),
        };
    let room = CONNECTED_PLUGINS.saturating_sub(config.plugins.len());
    for entry in entries.iter().take(room) {
        // The entry alone, at its place, so that RON's errors carry the file's line and column.
        let (line, column) = file.place(entry);
        let alone = "\n".repeat(line - 1) + &" ".repeat(column - 1) + entry.trim().get_ron();
        match Source(&alone).server(config) {
            Ok(server) => config.servers.push(server),
            Err(mistake) => config.refused.push(refusal!("{mistake} This server is left out.")),
        }
    }
    if let Some(entry) = entries.get(room) {
        let why = format!("At most {CONNECTED_PLUGINS} plugins can connect. List fewer.");
        config.refused.push(file.mistake(entry, why));
    }
}

/// The text that raw values were borrowed from, which gives each its place.
#[derive(Clone, Copy)]
struct Source<'a>(&'a str);

impl<'a> Source<'a> {
    fn server(self, config: &Config) -> Result<Server, Refusal> {
        let syntax = |error| errors::syntax(self.0, &error);
        let entry: &RawValue = ron_options().from_str(self.0).map_err(syntax)?;
        let raw: RawServer = ron_options().from_str(self.0).map_err(syntax)?;
        let name = raw.plugin.ok_or_else(|| {
            self.mistake(entry, format!("This entry has no plugin. {SERVER_FORM}"))
        })?;
        let plugin: PluginId =
            self.text("plugin", name)?.parse().map_err(|why| self.mistake(name, why))?;
        if config.lists(&plugin) {
            let why = format!("{plugin} is listed twice. Remove or rename one.");
            return Err(self.mistake(name, why));
        }

        let mut server = Server::new(plugin, self.endpoint(entry, &raw)?);
        if let Some(ids) = raw.capabilities {
            server.capabilities = self.capabilities(ids)?;
        }
        if let Some(patterns) = raw.read_only {
            let form = r#"read_only is no list. Write read_only: ["get*"]."#;
            let patterns: Vec<&RawValue> = self.value(patterns, form)?;
            let patterns = patterns.into_iter().map(|pattern| self.text("A pattern", pattern));
            server.read_only = patterns.collect::<Result<_, _>>()?;
        }
        let form = r#"tools is no map. Write tools: {"buy*": ["network", "spend_gil"]}."#;
        server.tools = self.map(raw.tools, form, |_, ids| self.capabilities(ids))?;
        Ok(server)
    }

    fn endpoint(self, entry: &RawValue, raw: &RawServer<'a>) -> Result<Endpoint, Refusal> {
        let (at, why) = match (raw.command, raw.env, raw.url, raw.headers) {
            (Some(command), env, None, None) => {
                return Ok(Endpoint::Stdio {
                    command: self.command(command)?,
                    env: self.env(env)?,
                });
            }
            (None, None, Some(url), headers) => {
                return Ok(Endpoint::Http { url: self.url(url)?, headers: self.headers(headers)? });
            }
            (Some(_), _, Some(url), _) => (url, "A server has a command or a url. Remove one."),
            (Some(_), _, _, Some(at)) => (at, "headers go with a url. For a command, write env."),
            (_, Some(at), Some(_), _) => (at, "env goes with a command. For a url, write headers."),
            (None, _, None, _) => {
                let why = format!("This entry has no command and no url. {SERVER_FORM}");
                return Err(self.mistake(entry, why));
            }
        };
        Err(self.mistake(at, why))
    }

    fn command(self, list: &'a RawValue) -> Result<Vec<String>, Refusal> {
        let form =
            r#"command is a list of the program and its arguments. Write ["npx", "-y", "NAME"]."#;
        let mut command = Vec::new();
        for raw in self.value::<Vec<&RawValue>>(list, form)? {
            let word = self.text("A word of command", raw)?;
            if has_stray_escape(&word, command.is_empty()) {
                return Err(self.mistake(raw, BACKSLASHES));
            }
            command.push(word);
        }
        if command.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(self.mistake(list, form));
        }
        Ok(command)
    }

    fn env(self, map: Option<&'a RawValue>) -> Result<PrivateValues, Refusal> {
        let form = r#"env is no map. Write env: {"REGION": "eu"}."#;
        let variables = self.map(map, form, |name, raw| {
            let value = self.text(&format!("The value of {}", quoted(name)), raw)?;
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                let why = r#"This is no environment variable. Write "NAME": "value"."#;
                return Err(self.mistake(raw, why));
            }
            if has_stray_escape(&value, false) {
                return Err(self.mistake(raw, BACKSLASHES));
            }
            Ok(value)
        });
        variables.map(PrivateValues)
    }

    fn url(self, raw: &'a RawValue) -> Result<Url, Refusal> {
        let is_local = |url: &Url| {
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
            host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        };
        let why = match Url::parse(&self.text("url", raw)?) {
            Ok(url) if !url.username().is_empty() || url.password().is_some() => {
                "url holds a user name or a password. Give those in headers."
            }
            Ok(url) if url.scheme() == "http" && is_local(&url) => return Ok(url),
            _ => {
                r#"url must be an http:// address on this machine. Write it like "http://127.0.0.1:9000/mcp"."#
            }
        };
        Err(self.mistake(raw, why))
    }

    fn headers(self, map: Option<&'a RawValue>) -> Result<PrivateValues, Refusal> {
        let form = r#"headers is no map. Write headers: {"Authorization": "Bearer TOKEN"}."#;
        let headers = self.map(map, form, |name, raw| {
            let value = self.text(&format!("The value of {}", quoted(name)), raw)?;
            let why = match HeaderName::try_from(name) {
                Ok(name) if RESERVED_HEADERS.contains(&name.as_str()) => {
                    format!("xivmcp sets the header {name} itself. Remove it.")
                }
                Ok(_) if HeaderValue::try_from(&value).is_ok() => return Ok(value),
                _ => r#"This is no header. Write "Name": "value", on one line."#.into(),
            };
            Err(self.mistake(raw, why))
        });
        headers.map(PrivateValues)
    }

    fn capabilities(self, list: &'a RawValue) -> Result<Capabilities, Refusal> {
        let form = r#"A list of capabilities is expected here. Write it like ["network"]."#;
        let capability = |raw| {
            let id = self.text("A capability", raw)?.trim().to_ascii_lowercase();
            id.parse::<Capability>().map_err(|why| self.mistake(raw, why))
        };
        let ids: Vec<&RawValue> = self.value(list, form)?;
        let all: Capabilities = ids.into_iter().map(capability).collect::<Result<_, _>>()?;
        let acting = all - Capability::ReadGame;
        if acting.is_empty() {
            let why = r#"This names no capability that acts. List tools that only read under read_only, as in read_only: ["*"]."#;
            return Err(self.mistake(list, why));
        }
        Ok(acting)
    }

    /// A map with texts for keys, none of them twice. An absent one is empty.
    fn map<T>(
        self,
        map: Option<&'a RawValue>,
        form: &str,
        read: impl Fn(&str, &'a RawValue) -> Result<T, Refusal>,
    ) -> Result<BTreeMap<String, T>, Refusal> {
        let Pairs(pairs) = map.map_or(Ok(Pairs(Vec::new())), |map| self.value(map, form))?;
        let mut map = BTreeMap::new();
        for (raw_key, value) in pairs {
            let key = self.text("A name", raw_key)?;
            if map.contains_key(&key) {
                let why = format!("{} is set twice. Remove one.", quoted(&key));
                return Err(self.mistake(raw_key, why));
            }
            let value = read(&key, value)?;
            map.insert(key, value);
        }
        Ok(map)
    }

    fn text(self, what: &str, raw: &'a RawValue) -> Result<String, Refusal> {
        let text: String =
            self.value(raw, &format!("{what} is no text. Put it in double quotes."))?;
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.mistake(raw, ENCODING));
        }
        Ok(text)
    }

    fn value<T: Deserialize<'a>>(self, raw: &'a RawValue, form: &str) -> Result<T, Refusal> {
        raw.into_rust().map_err(|_| self.mistake(raw, form))
    }

    fn mistake(self, at: &RawValue, why: impl fmt::Display) -> Refusal {
        let (line, column) = self.place(at);
        refusal!("{line}:{column}: {why}")
    }

    fn place(self, value: &RawValue) -> (usize, usize) {
        let offset = value.trim().get_ron().as_ptr().addr().wrapping_sub(self.0.as_ptr().addr());
        errors::place_after(self.0.get(..offset).unwrap_or_default())
    }
}

/// A map's entries as they are written. serde's own maps would hide a repeated key.
struct Pairs<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Pairs<'de> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
