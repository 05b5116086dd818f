//! The parts of the running host's state that commands show.

use serde::{Deserialize, Serialize};
use xivmcp_messages::game::Place;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::job::JobState;
use xivmcp_messages::overview::{ActorStatus, Note, PluginState};

#[derive(Serialize, Deserialize)]
pub struct HostState {
    pub game: GameSummary,
    pub actors: Vec<ActorStatus>,
    pub plugins: Vec<PluginSummary>,
    pub questions: Vec<QuestionSummary>,
    pub jobs: Vec<JobSummary>,
    pub stopped: bool,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GameSummary {
    pub linked: bool,
    pub practice: bool,
    pub logged_in: Option<bool>,
    pub character_name: Option<String>,
    pub zone: Option<Place>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginSummary {
    pub plugin: PluginId,
    pub connected: bool,
    pub state: PluginState,
    #[serde(default)]
    pub held: bool,
    pub suspend_reason: Option<String>,
    #[serde(default)]
    pub notes: Vec<Note>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QuestionSummary {
    pub asker: String,
    pub tool: String,
    pub call_id: String,
}

#[derive(Serialize, Deserialize)]
pub struct JobSummary {
    pub id: String,
    pub state: JobState,
}

/// The name that a state has in JSON.
pub fn json_name(state: impl Serialize) -> String {
    serde_json::json!(state).as_str().unwrap_or_default().to_owned()
}

impl HostState {
    /// What the plugins' cards say is wrong, each line with its plugin's name.
    pub fn plugin_problems(&self) -> impl Iterator<Item = String> {
        self.plugins.iter().flat_map(|card| {
            let problems = card.notes.iter().filter(|note| note.problem);
            problems.map(|note| format!("{}: {}", card.plugin, note.text))
        })
    }
}

impl GameSummary {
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
