//! Messages to a plugin's actor, which holds the calls that its plugin is running.

use tokio::sync::oneshot;

use super::message;
use crate::Refusal;
use crate::call::{Cancellation, Outcome, ProgressSender};
use crate::ids::{CallId, ToolName};
use crate::json_text::JsonText;

message! {
    Invoke {
        call: CallId,
        tool: ToolName,
        args: JsonText,
        is_step: bool,
        /// The tool is to run only if the game link has sent just this many `State` messages.
        if_states_sent: Option<u64>,
        cancel: Cancellation,
        reporter: ProgressSender,
        span: tracing::Span,
        reply: oneshot::Sender<Invoked>,
    } -> ()
}

pub struct Invoked {
    pub outcome: InvokeOutcome,
    /// The observer has every change up to the call's end already, so no `Sync` need follow.
    pub is_synced: bool,
}

impl From<InvokeOutcome> for Invoked {
    fn from(outcome: InvokeOutcome) -> Self {
        Self { outcome, is_synced: false }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum InvokeOutcome {
    Ended(Outcome),
    /// The call failed, and nobody can say whether its work was done.
    Unknown(Refusal),
    /// `Invoke` got no answer in time. Whose fault that is depends on whether the game answers.
    Unanswered,
    /// The condition did not hold, so the tool never heard of the call.
    Stale,
}

message! {
    CancelCall { call: CallId, reason: Refusal } -> ()
}

message! {
    /// The plugin's response to an `Invoke`. See [`Invoked`] for `is_synced`.
    Answered { request: u64, answer: InvokeAnswer, is_synced: bool } -> ()
}

#[derive(Debug, Clone, PartialEq)]
pub enum InvokeAnswer {
    Result(JsonText),
    Error(String),
    Pending,
    /// From the game link: the condition did not hold.
    Stale,
    /// It is none of these.
    Garbled,
}

message! {
    /// Its response to a request could not be read.
    AnswerLost { request: u64, why: String } -> ()
}

message! {
    /// A `CompleteCall` or `FailCall` could not be read. `call` is `None` if it did not show which.
    EndLost { call: Option<CallId>, why: String } -> ()
}

message! {
    /// `CompleteCall` with its result, or `FailCall` with its message.
    EndCall { call: CallId, outcome: Result<JsonText, String> } -> Result<(), Refusal>
}

message! {
    /// Passes a progress line on, if there is one, and says whether the call is running.
    CheckRunning { call: CallId, progress: Option<String> } -> Result<(), Refusal>
}
