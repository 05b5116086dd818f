//! What the player is asked, and what they can answer.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::capability::Capabilities;
use crate::effect::EffectKind;
use crate::ids::{Asker, CallId, JobId, PluginId, QuestionId, ToolName};
use crate::json_text::JsonText;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: QuestionId,
    pub kind: QuestionKind,
    pub asker: Asker,
    pub tool: ToolName,
    /// Whose tool it is; `None` for an own tool.
    pub plugin: Option<PluginId>,
    pub call_id: CallId,
    pub capabilities: Capabilities,
    pub summary: String,
    /// The plugin asks in mid-call, and `summary` is its words.
    pub mid_call: bool,
    /// The very arguments that will run.
    pub args: JsonText,
    pub answers: Vec<Answer>,
    pub asked: Timestamp,
    /// When silence becomes the answer. A question that holds, or is before a step, has no such time.
    pub expires: Option<Timestamp>,
    pub job: Option<QuestionJob>,
    /// Its plugin is held until it is answered.
    pub holds: bool,
    /// It is about a pattern over many calls, and `me` is remembered for its plugin.
    pub pattern: bool,
    /// The kind of change that "Was that you?" is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<EffectKind>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuestionKind {
    Call,
    Spending,
    WasItYou,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QuestionJob {
    pub id: JobId,
    pub name: Arc<str>,
    /// How often this step may still run. The answer `job` approves that many runs.
    pub max_runs: u64,
    /// The later steps that would ask too. The answer `job` approves just these.
    pub later_steps: Vec<LaterStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LaterStep {
    #[serde(flatten)]
    pub step: Arc<crate::step::Step>,
    pub capabilities: Capabilities,
    pub max_runs: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Answer {
    Once,
    Session,
    Always,
    Job,
    Decline,
    Me,
    MeForCall,
    /// `Me`, remembered for this kind of change while the player is at the controls.
    MeWhilePlaying,
    NotMe,
}

impl Answer {
    pub fn is_no(self) -> bool {
        matches!(self, Self::Decline | Self::NotMe)
    }
}

/// Where a plugin's mid-call question stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    Pending,
    Approved,
    Denied,
}
