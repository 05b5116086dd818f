//! The first request on a connection, which says who it is.

use serde::Deserialize;

use crate::ids::PluginId;

/// Rises only for a breaking change.
pub const API_VERSION: u32 = 2;

// None of these is `Debug`: they hold secrets, which must never reach a log.
#[derive(Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Hello {
    Plugin(PluginHello),
    Game(GameHello),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginHello {
    pub api_version: u32,
    pub plugin: PluginId,
    pub name: Option<String>,
    pub version: Option<String>,
    pub secret: Option<String>,
    pub player_key: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GameHello {
    pub api_version: u32,
    pub player_key: String,
    #[serde(default)]
    pub practice: bool,
}
