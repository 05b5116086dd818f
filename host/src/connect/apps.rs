//! What differs between AI apps: where the settings are, and what an entry looks like.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use serde_json::{Map, json};

use super::json::Json;
use super::toml::Toml;
use super::{Server, ServerEntry, SettingsFormat};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum App {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    #[value(alias = "lmstudio")]
    LmStudio,
}

/// The user's folders that the apps' settings are found from.
pub(super) struct UserFolders {
    pub home: PathBuf,
    /// `%APPDATA%`, `~/Library/Application Support` or `~/.config`.
    pub config: PathBuf,
    /// `%LOCALAPPDATA%` on Windows.
    pub local: PathBuf,
    pub variable: fn(&str) -> Option<OsString>,
}

impl App {
    pub const ALL: [Self; 6] = [
        Self::ClaudeDesktop,
        Self::ClaudeCode,
        Self::Codex,
        Self::Cursor,
        Self::VsCode,
        Self::LmStudio,
    ];

    /// Its name on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "claude-desktop",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::LmStudio => "lm-studio",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::LmStudio => "LM Studio",
        }
    }

    /// The files that the app reads for this user. They need not exist yet.
    pub fn files(self) -> Vec<PathBuf> {
        let Some(user) = directories::BaseDirs::new() else { return Vec::new() };
        self.files_in(&UserFolders {
            home: user.home_dir().into(),
            config: user.config_dir().into(),
            local: user.data_local_dir().into(),
            variable: |name| std::env::var_os(name),
        })
    }

    pub(super) fn files_in(self, folders: &UserFolders) -> Vec<PathBuf> {
        let UserFolders { home, config, variable, .. } = folders;
        let named = |name| variable(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let (folder, file) = match self {
            Self::ClaudeDesktop => return claude_desktop_files(folders),
            Self::ClaudeCode => {
                (named("CLAUDE_CONFIG_DIR").unwrap_or(home.clone()), ".claude.json")
            }
            Self::Codex => (named("CODEX_HOME").unwrap_or(home.join(".codex")), "config.toml"),
            Self::Cursor => (home.join(".cursor"), "mcp.json"),
            Self::VsCode => (config.join("Code").join("User"), "mcp.json"),
            Self::LmStudio => (home.join(".lmstudio"), "mcp.json"),
        };
        vec![folder.join(file)]
    }

    pub(super) fn format(self) -> &'static dyn SettingsFormat {
        if self == Self::Codex { &Toml } else { &Json }
    }

    pub(super) fn servers_key(self) -> &'static str {
        match self {
            Self::Codex => "mcp_servers",
            Self::VsCode => "servers",
            _ => "mcpServers",
        }
    }

    pub(super) fn entry(self, server: &Server) -> ServerEntry {
        let mut fields = Map::new();
        // Claude Desktop's file can only name programs to start.
        if self == Self::ClaudeDesktop {
            let args = json!(["stdio", "--data-dir", server.data_dir.to_string_lossy()]);
            fields.insert("command".into(), server.program.to_string_lossy().into());
            fields.insert("args".into(), args);
            return ServerEntry { fields, conflicting_keys: &["type", "url", "headers"] };
        }
        if matches!(self, Self::ClaudeCode | Self::VsCode) {
            fields.insert("type".into(), "http".into());
        }
        let headers = if self == Self::Codex { "http_headers" } else { "headers" };
        fields.insert("url".into(), server.url.as_str().into());
        fields.insert(headers.into(), json!({"Authorization": format!("Bearer {}", server.token)}));
        let conflicting_keys: &[_] = match self {
            Self::Codex => &["command", "args", "env", "env_vars", "cwd", "bearer_token_env_var"],
            Self::Cursor | Self::LmStudio => &["command", "args", "env", "envFile", "cwd", "type"],
            _ => &["command", "args", "env", "envFile", "cwd"],
        };
        ServerEntry { fields, conflicting_keys }
    }
}

/// The Microsoft Store's build keeps its own copy of `%APPDATA%` inside its package.
fn claude_desktop_files(folders: &UserFolders) -> Vec<PathBuf> {
    let packages = fs::read_dir(folders.local.join("Packages")).into_iter().flatten().flatten();
    let in_store = packages
        .filter(|package| {
            let name = package.file_name();
            let name = name.to_string_lossy();
            name.starts_with("Claude_") || name.contains(".Claude_")
        })
        .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
        // Without that folder the Store's build reads the usual file, which a new one would hide.
        .filter(|folder| folder.is_dir());
    let mut found: Vec<_> = in_store.collect();
    let usual = folders.config.join("Claude");
    if found.is_empty() || usual.is_dir() {
        found.insert(0, usual);
    }
    found.into_iter().map(|folder| folder.join("claude_desktop_config.json")).collect()
}
