//! Declaring the tools that a plugin's jobs use.

use serde::Serialize;

/// A tool of the host or of another plugin that this plugin's jobs use.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    tool: String,
    plugin: Option<String>,
    name: Option<String>,
    repo: Option<String>,
    min_version: Option<String>,
}

impl Dependency {
    /// One of the host's own tools, such as `navigate_to`.
    pub fn built_in(tool: &str) -> Self {
        Self { tool: tool.into(), ..Self::default() }
    }

    /// A tool of `plugin`, which the player gets from `repo`: an `https://` URL, or `official`.
    pub fn from_plugin(tool: &str, plugin: &str, repo: &str, min_version: &str) -> Self {
        Self {
            tool: tool.into(),
            plugin: Some(plugin.into()),
            name: Some(plugin.into()),
            repo: Some(repo.into()),
            min_version: Some(min_version.into()),
        }
    }

    /// The name that players know that plugin by, if it is not its internal one.
    #[must_use]
    pub fn title(self, title: &str) -> Self {
        Self { name: Some(title.into()), ..self }
    }
}
