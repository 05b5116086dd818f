//! What the game link reports, and the messages that every link supports.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::game::{Conditions, Holdings, InstalledPlugin, Place, Position};
use crate::ids::CallId;

/// The `State` notification: complete for each new character, then only what changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StateUpdate {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logged_in: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub character: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub character_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gil: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currencies: Option<Holdings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Holdings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat_sent: Option<u64>,
    /// How many of `chat_sent` the player typed. It comes in the same message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat_typed: Option<u64>,
    /// Counts up, at most once a second, while the player gives input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player_input: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Conditions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub free_slots: Option<u64>,
    /// With a logout: the server forced it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disconnected: Option<bool>,
    /// The calls that ran on a condition since the `State` before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls_run: Option<Vec<CallId>>,
}

/// The `Plugins` notification.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plugins {
    pub installed: Vec<InstalledPlugin>,
}

/// The `Print` notification: a line in the player's own chat log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Print {
    pub text: String,
    /// Show it as a notification too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub notification: bool,
}

/// A request to the game link. A link that answers "method not found" lacks that ability.
pub trait GameRequest: Serialize {
    const METHOD: &'static str;
    type Reply: DeserializeOwned;
}

/// Declares requests whose method is their type's name.
macro_rules! game_requests {
    ($($request:ident -> $reply:ty;)*) => {$(
        impl $crate::wire::game::GameRequest for $request {
            const METHOD: &'static str = stringify!($request);
            type Reply = $reply;
        }
    )*};
}
pub(super) use game_requests;

/// Answered once every change up to now has been sent.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SyncState {}

impl GameRequest for SyncState {
    const METHOD: &'static str = "Sync";
    type Reply = serde::de::IgnoredAny;
}

/// A `Sync` that does not wait for a loading screen to end. It is for tools that only read.
#[derive(Debug, Clone, Copy)]
pub struct SyncAtOnce;

impl Serialize for SyncAtOnce {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("atOnce", true)])
    }
}

impl GameRequest for SyncAtOnce {
    const METHOD: &'static str = SyncState::METHOD;
    type Reply = serde::de::IgnoredAny;
}
