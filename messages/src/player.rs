//! What the player can do.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::capability::{Capability, Mode};
use crate::ids::{Asker, GrantId, JobId, PluginId, QuestionId, ToolName};
use crate::job::JobControl;
use crate::player_limits::LimitsChange;
use crate::question::Answer;
use crate::saved_job::Schedule;
use crate::tool::{Access, Args, Module};
use crate::wire::UnknownKeys;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Action {
    /// `shown` names the registration that was on screen, and the click covers that one alone.
    Enable {
        plugin: PluginId,
        shown: String,
    },
    KeepDisabled {
        plugin: PluginId,
        shown: String,
    },
    /// Keep as it was: the additions that were on screen stay hidden, and the rest work again.
    RefuseAdditions {
        plugin: PluginId,
        shown: String,
    },
    /// Accepts dropped capabilities, and marks changed wording as seen.
    AcceptChanges {
        plugin: PluginId,
        shown: String,
    },
    /// Closes the notification without deciding.
    DismissNotification {
        plugins: Vec<PluginId>,
    },
    LiftSuspension {
        plugin: PluginId,
        #[serde(default)]
        resume_jobs: bool,
    },
    Forget {
        plugin: PluginId,
    },
    SetCapability {
        plugin: PluginId,
        capability: Capability,
        mode: Mode,
    },
    /// With no mode, the tool follows its sections again.
    SetTool {
        tool: ToolName,
        mode: Option<Mode>,
    },
    SetModule {
        module: Module,
        access: Access,
        mode: Mode,
    },
    SwitchModule {
        module: Module,
        on: bool,
    },
    Answer {
        question: QuestionId,
        answer: Answer,
    },
    ApproveSpending {
        owner: Asker,
        #[serde(flatten)]
        terms: SpendingTerms,
    },
    /// Ends a remembered answer, an excuse or a spending approval.
    Revoke {
        id: GrantId,
    },
    Job {
        id: JobId,
        #[serde(rename = "do")]
        control: JobControl,
    },
    /// With `shown`, only if its steps are those that were on screen.
    RunSavedJob {
        name: String,
        shown: Option<String>,
        #[serde(default)]
        inputs: Args,
    },
    /// Covers the steps that were `shown`, and no others. With no schedule, it ends the old one.
    SetSchedule {
        name: String,
        #[serde(default)]
        shown: String,
        schedule: Option<Schedule>,
        #[serde(default)]
        inputs: Args,
    },
    DeleteSavedJob {
        name: String,
    },
    SetLimits(LimitsChange),
    StopAll,
    Release,
    /// Lets the browser grant, when the Dalamud plugin started the host.
    SetBrowserGrants {
        on: bool,
    },
    /// The window is about to hand out the assistant's token.
    #[serde(skip)]
    RevealToken,
    /// The assistant has a new token, so what waits was asked by another.
    #[serde(skip)]
    TokenRenewed,
}

impl Action {
    /// Reads an action of the player's API, with its warnings. The error says what is wrong.
    ///
    /// An unknown key is refused, since without it the action may grant more than was meant.
    /// Only Stop everything goes ahead, and names the key.
    pub fn read(json: &[u8]) -> Result<(Self, Vec<String>), String> {
        let given: Value = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        if !given.is_object() {
            return Err("it is not an object".to_owned());
        }
        // From the text, where a key that is given twice still shows.
        let action: Self = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        let mut unknown = UnknownKeys::default();
        unknown.note_lost(&given, &json!(action));
        let sentences = unknown.sentences(given["action"].as_str().unwrap_or("It"), "key");
        match action {
            Self::StopAll => Ok((action, sentences)),
            _ if unknown.is_empty() => Ok((action, Vec::new())),
            _ => Err(sentences.join(" ")),
        }
    }
}

/// Where the player's action came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    Game,
    Browser,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpendingTerms {
    /// `gil`, or a currency's name.
    pub currency: String,
    pub amount: u64,
    pub minutes: u64,
    /// Empty for any tool.
    #[serde(default)]
    pub tools: Vec<ToolName>,
}
