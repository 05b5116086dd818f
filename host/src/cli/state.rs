//! The parts of the running host's state that commands show.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xivmcp_messages::game::{Conditions, Place};
use xivmcp_messages::ids::{CallId, JobId, PluginId};
use xivmcp_messages::job::{JobState, JobWait};
use xivmcp_messages::overview::{ActorStatus, Note, PluginState};

#[derive(Serialize, Deserialize)]
pub struct HostState {
    pub game: GameSummary,
    pub actors: Vec<ActorStatus>,
    pub plugins: Vec<PluginSummary>,
    pub questions: Vec<QuestionSummary>,
    pub jobs: Vec<JobSummary>,
    #[serde(default, rename = "activeCalls")]
    pub active_calls: Vec<ActiveCall>,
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
    #[serde(default)]
    pub conditions: Conditions,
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
    pub asked: Timestamp,
}

/// A running call that acts, or has a task for the player.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActiveCall {
    pub call_id: CallId,
    pub tool: String,
    pub job_id: Option<JobId>,
    pub task: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobSummary {
    pub id: JobId,
    pub name: String,
    pub state: JobState,
    pub reason: Option<String>,
    pub current_step: Option<StepSummary>,
    pub wait: Option<JobWait>,
}

#[derive(Serialize, Deserialize)]
pub struct StepSummary {
    pub id: String,
    /// Empty for a group.
    pub tool: String,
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
