//! The parts of the running host's state that commands show.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xivmcp_messages::game::Place;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::job::JobState;
use xivmcp_messages::overview::{ActorStatus, PluginState};

use crate::client::HostClient;
use crate::data_dir::{DataDir, RunningHost};

#[derive(Serialize, Deserialize)]
pub struct State {
    pub game: Game,
    pub actors: Vec<ActorStatus>,
    pub plugins: Vec<Plugin>,
    pub questions: Vec<Question>,
    pub jobs: Vec<Job>,
    pub stopped: bool,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Game {
    pub linked: bool,
    pub practice: bool,
    pub logged_in: Option<bool>,
    pub character_name: Option<String>,
    pub zone: Option<Place>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plugin {
    pub plugin: PluginId,
    pub connected: bool,
    pub state: PluginState,
    pub suspend_reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub asker: String,
    pub tool: String,
    pub call_id: String,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    pub state: JobState,
}

/// Asks the running host.
pub fn get<T: DeserializeOwned>(
    data_dir: &DataDir,
    path: &str,
) -> anyhow::Result<(RunningHost, T)> {
    super::block_on(async {
        let client = HostClient::find(data_dir)?;
        let answer = client.get(path).await?;
        Ok((client.host, answer))
    })
}

/// The name that a state has in JSON.
pub fn word(state: impl Serialize) -> String {
    serde_json::json!(state).as_str().unwrap_or_default().to_owned()
}

impl Game {
    pub fn describe(&self) -> String {
        let game = if self.practice { "the practice game" } else { "the game" };
        let zone = self.zone.as_ref().map(|zone| format!(" in {}", zone.name)).unwrap_or_default();
        match (self.linked, self.logged_in, &self.character_name) {
            (false, ..) => "not linked, so acting calls are refused".to_owned(),
            (true, Some(false), _) => format!("linked to {game}, with nobody logged in"),
            (true, _, Some(name)) => format!("linked to {game}: {name}{zone}"),
            (true, _, None) => format!("linked to {game}{zone}"),
        }
    }
}
