//! Messages to a plugin's actor, which holds the calls that its plugin is running.

use serde_json::Value;
use tokio::sync::oneshot;

use super::message;
use crate::Refusal;
use crate::call::{Cancellation, Outcome, ProgressSender};
use crate::ids::{CallId, ToolName};
use crate::json_text::JsonText;
use crate::wire::RpcError;

message! {
    Invoke {
        call: CallId,
        tool: ToolName,
        args: JsonText,
        is_step: bool,
        cancel: Cancellation,
        reporter: ProgressSender,
        span: tracing::Span,
        reply: oneshot::Sender<InvokeOutcome>,
    } -> ()
}

#[derive(Debug, Clone, PartialEq)]
pub enum InvokeOutcome {
    Ended(Outcome),
    /// The call failed, and nobody can say whether its work was done.
    Unknown(Refusal),
    /// `Invoke` got no answer in time. Whose fault that is depends on whether the game answers.
    Unanswered,
}

message! {
    CancelCall { call: CallId, reason: Refusal } -> ()
}

message! {
    /// The plugin's response to a request of the host.
    Answered { request: u64, outcome: Result<Value, RpcError> } -> ()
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
    EndCall { call: CallId, outcome: Result<Value, String> } -> Result<(), Refusal>
}

message! {
    /// Passes a progress line on, if there is one, and says whether the call is running.
    CheckRunning { call: CallId, progress: Option<String> } -> Result<(), Refusal>
}
