//! What the controls do. A renderer sees an event only as text to send back.

use serde::{Deserialize, Serialize};
use xivmcp_messages::ids::{Asker, ToolName};
use xivmcp_messages::player::Action;
use xivmcp_messages::wire::abilities::InstallerTask;
use xivmcp_messages::{Refusal, refusal};

use super::tabs::limits::LimitEdit;
use super::tabs::practice_forms::PracticeForm;
use super::tabs::saved_jobs::SavedJobForm;
use super::view::{Field, TabId, ViewChange};
use crate::practice::PracticeAction;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Event {
    View(ViewChange),
    /// The player edited a field. The request's `value` is its text.
    Type(Field),
    /// Opens the window in the game.
    Open(TabId),
    HideOverlay,
    Act(Action),
    /// Pauses every job that runs or is queued.
    PauseJobs,
    /// Gives a spending approval for this owner and these tools, with the form's amount and time.
    GiveSpending {
        owner: Asker,
        tools: Vec<ToolName>,
    },
    EditLimits(LimitEdit),
    /// The player edited this input of a saved job. The request's `value` is its text.
    TypeJobInput(String),
    SubmitSavedJob(SavedJobForm),
    /// What the player typed after `/xivmcp` in the game. The Dalamud plugin writes this one itself.
    Command(String),
    Copy(CopySource),
    /// Writes the settings of the AI app with this id, as `xivmcp connect` does.
    SetUp(String),
    /// The same, also where the app is set up for another host.
    ReplaceSetup(String),
    RenewToken,
    OpenInstaller {
        name: String,
        to: InstallerTask,
    },
    OpenSettings,
    Practice(PracticeAction),
    SubmitPractice(PracticeForm),
    StartAfresh,
    StartSampleJob,
    /// Calls a tool as the assistant would. The arguments are JSON, as the player typed them.
    Call {
        tool: String,
        arguments: String,
    },
    /// Calls the tool in the Practice tab's form, with the arguments typed there.
    CallTyped,
}

/// What to copy. Text with the token in it is only named, so that no tree contains the token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum CopySource {
    Text(String),
    Token,
    /// The settings for the AI app with this id. The program that they name is put in place.
    Settings(String),
}

impl Event {
    pub fn read(text: &str) -> Result<Self, Refusal> {
        serde_json::from_str(text).map_err(|_| {
            refusal!(
                "That control is from another version of xivmcp, so nothing was done. Try again."
            )
        })
    }

    pub fn write(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl From<ViewChange> for Event {
    fn from(change: ViewChange) -> Self {
        Self::View(change)
    }
}

impl From<Action> for Event {
    fn from(action: Action) -> Self {
        Self::Act(action)
    }
}

impl From<LimitEdit> for Event {
    fn from(edit: LimitEdit) -> Self {
        Self::EditLimits(edit)
    }
}

impl From<PracticeAction> for Event {
    fn from(action: PracticeAction) -> Self {
        Self::Practice(action)
    }
}
