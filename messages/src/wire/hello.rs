//! The first request on a connection, which says who it is.

use serde::Deserialize;
use serde_json::Value;

use super::params::unfit;
use super::{RpcError, UnknownKeys, read_params_noting};
use crate::ids::PluginId;

/// Rises only for a breaking change.
pub const API_VERSION: u32 = 2;

// None of these is `Debug`: they hold secrets, which must never reach a log.
pub enum Hello {
    Plugin(PluginHello),
    Game(GameHello),
}

impl Hello {
    pub const METHOD: &str = "Hello";

    pub fn read(mut params: Value, unknown: &mut UnknownKeys) -> Result<Self, RpcError> {
        let role = params.as_object_mut().and_then(|fields| fields.remove("role"));
        match role.as_ref().and_then(Value::as_str) {
            Some("plugin") => read_params_noting(Self::METHOD, &params, unknown).map(Self::Plugin),
            Some("game") => read_params_noting(Self::METHOD, &params, unknown).map(Self::Game),
            _ => Err(unfit(Self::METHOD, r#"role must be "plugin" or "game""#)),
        }
    }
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
    /// The game link writes this plugin's messages, and syncs around its calls by itself.
    #[serde(default)]
    pub counts_states: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GameHello {
    pub api_version: u32,
    pub player_key: String,
    #[serde(default)]
    pub practice: bool,
}
