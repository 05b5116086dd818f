//! What the controls do. A renderer sees an event only as text to send back.

use serde::{Deserialize, Serialize};
use xivmcp_messages::ids::{Asker, ToolName};
use xivmcp_messages::player::Action;
use xivmcp_messages::wire::abilities::InstallerTask;
use xivmcp_messages::{Refusal, refusal};

use super::view::{Field, Move};
use crate::practice::PracticeAction;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Move(Move),
    /// Comes with the field's text.
    Type(Field),
    Act(Action),
    /// Gives an approval to those who were on screen, with the amount and time in the form.
    GiveSpending {
        owner: Asker,
        tools: Vec<ToolName>,
    },
    Copy(Copied),
    /// Writes the settings of the AI app with this id, as `xivmcp connect` does.
    SetUp(String),
    RenewToken,
    OpenInstaller {
        name: String,
        to: InstallerTask,
    },
    OpenSettings,
    Deed(PracticeAction),
    /// Says what was typed in the practice game's chat.
    Say,
    StartSampleJob,
    /// Calls a tool as the assistant would. The arguments are JSON, as the player typed them.
    Try {
        tool: String,
        arguments: String,
    },
    /// The same, with what the form holds by then.
    TryTyped,
}

/// What holds the token is only named here, so that no screen contains it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Copied {
    Text(String),
    Token,
    /// Those of the AI app with this id.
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

impl From<Move> for Event {
    fn from(movement: Move) -> Self {
        Self::Move(movement)
    }
}

impl From<Action> for Event {
    fn from(action: Action) -> Self {
        Self::Act(action)
    }
}

impl From<PracticeAction> for Event {
    fn from(deed: PracticeAction) -> Self {
        Self::Deed(deed)
    }
}
