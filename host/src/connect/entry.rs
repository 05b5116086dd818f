//! What this server's entry looks like in each app's settings.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::json::{self, Json};
use super::toml::Toml;
use super::{App, NAME, Server, SettingsFormat, relay_copy};

/// The keys that say, in any app, which program to start and how.
const RELAY_KEYS: &[&str] =
    &["command", "args", "cwd", "env", "env_vars", "envFile", "environment"];
/// The keys that say, in any app, which credentials to send.
const HTTP_KEYS: &[&str] = &["headers", "http_headers", "env_http_headers", "oauth"];
/// An entry has those of these that xivmcp writes, since any other would contradict them.
const TRANSPORT_KEYS: &[&str] = &["type", "url", "httpUrl", "serverUrl", "bearer_token_env_var"];

/// What this server's entry must hold. Whatever else the user put there stays.
pub(super) struct ServerEntry {
    pub fields: Map<String, Value>,
    /// Keys that would contradict `fields`.
    pub conflicting_keys: Vec<&'static str>,
}

impl ServerEntry {
    pub fn matches(&self, found: &Value) -> bool {
        fn holds(found: &Value, wanted: &Map<String, Value>) -> bool {
            wanted.iter().all(|(key, wanted)| match wanted {
                Value::Object(inner) => holds(&found[key], inner),
                _ => found[key] == *wanted,
            })
        }
        holds(found, &self.fields)
            && self.conflicting_keys.iter().all(|key| found.get(key).is_none())
    }
}

impl App {
    pub(super) fn format(self) -> &'static dyn SettingsFormat {
        if self == Self::Codex { &Toml } else { &Json }
    }

    /// The key of the servers in a file with this text.
    pub(super) fn servers_key(self, text: &str) -> Result<&'static str, String> {
        Ok(match self {
            Self::Codex => "mcp_servers",
            Self::VsCode => "servers",
            Self::Zed => "context_servers",
            Self::OpenCode => return opencode_servers_key(text),
            _ => "mcpServers",
        })
    }

    /// `found` is the entry that the file has now, or null.
    pub(super) fn entry(self, server: &Server, found: &Value) -> ServerEntry {
        let (mut fields, other_keys) = match server {
            Server::Relay { data_dir } => (self.relay_fields(data_dir), HTTP_KEYS),
            Server::Http { url, token } => (self.http_fields(url, token), RELAY_KEYS),
        };
        // Copilot wants a list of the tools to use. One that the user has narrowed stays.
        if self == Self::Copilot && found.get("tools").is_none() {
            fields["tools"] = json!(["*"]);
        }
        let fields = fields.as_object().cloned().unwrap_or_default();
        let keys = other_keys.iter().chain(TRANSPORT_KEYS).copied();
        let conflicting_keys = keys.filter(|&key| !fields.contains_key(key)).collect();
        ServerEntry { fields, conflicting_keys }
    }

    fn relay_fields(self, data_dir: &Path) -> Value {
        let program = relay_copy::path(data_dir);
        let (program, data_dir) = (program.to_string_lossy(), data_dir.to_string_lossy());
        let args = ["stdio", "--data-dir", &data_dir];
        match self {
            Self::OpenCode => {
                json!({"type": "local", "command": ([&[&*program], &args[..]].concat())})
            }
            Self::Copilot => json!({"type": "local", "command": program, "args": args}),
            Self::ClaudeCode | Self::Cursor | Self::VsCode => {
                json!({"type": "stdio", "command": program, "args": args})
            }
            _ => json!({"command": program, "args": args}),
        }
    }

    fn http_fields(self, url: &str, token: &str) -> Value {
        let headers = json!({"Authorization": format!("Bearer {token}")});
        match self {
            Self::Codex => json!({"url": url, "http_headers": headers}),
            Self::Gemini => json!({"httpUrl": url, "headers": headers}),
            Self::Windsurf => json!({"serverUrl": url, "headers": headers}),
            Self::OpenCode => {
                json!({"type": "remote", "url": url, "headers": headers, "oauth": false})
            }
            Self::ClaudeCode | Self::VsCode | Self::Copilot => {
                json!({"type": "http", "url": url, "headers": headers})
            }
            _ => json!({"url": url, "headers": headers}),
        }
    }
}

/// The program and the arguments that an entry starts, whether they are under one key or two.
pub(super) fn command_line(found: &Value) -> Vec<&str> {
    let parts = [&found["command"], &found["args"]].into_iter();
    let words = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), |it| it));
    words.filter_map(Value::as_str).collect()
}

/// Version 1 lists its servers under `mcp`, and version 2 under `mcp.servers`, though it reads both.
/// So the first serves, unless the file already uses the second.
fn opencode_servers_key(text: &str) -> Result<&'static str, String> {
    const FLAT: &str = "mcp";
    const NESTED: &str = "mcp.servers";
    match Json.find(text, FLAT)? {
        Some(_) if Json.find(text, NESTED)?.is_some() => Err(format!("it has \"{NAME}\" twice")),
        None if json::has_servers(text, NESTED)? => Ok(NESTED),
        _ => Ok(FLAT),
    }
}
