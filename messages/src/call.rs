//! One call of one tool: what is asked, what is heard meanwhile, and how it ends.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use crate::audit::{AuditEntry, AuditKind, AuditOutcome};
use crate::effect::Effect;
use crate::game::Condition;
use crate::ids::{Asker, CallId, JobId, PluginId, ToolName};
use crate::json_text::JsonText;
use crate::step::{PlannedStep, Step};
use crate::{Refusal, text};

#[derive(Debug, Clone)]
pub struct CallRequest {
    pub id: CallId,
    /// As the asker wrote it, so not yet known to be a tool's name.
    pub tool: Arc<str>,
    pub args: JsonText,
    pub asker: Asker,
    /// `None` for a direct call.
    pub step: Option<StepOrigin>,
    pub cancel: Cancellation,
    pub reporter: ProgressSender,
}

impl CallRequest {
    /// A direct call by the assistant, and the means to follow it.
    pub fn direct(tool: &str, args: JsonText) -> (Self, ProgressReceiver) {
        let (reporter, reports) = ProgressSender::new();
        let request = Self {
            id: CallId::random(),
            tool: tool.into(),
            args,
            asker: Asker::Assistant,
            step: None,
            cancel: Cancellation::default(),
            reporter,
        };
        (request, reports)
    }

    pub fn job(&self) -> Option<&JobId> {
        self.step.as_ref().map(|step| &step.job.id)
    }
}

/// A call that the gate admitted, as watches, questions and audit lines name it.
#[derive(Debug, Clone, PartialEq)]
pub struct CallInfo {
    pub id: CallId,
    pub tool: ToolName,
    /// `None` for an own tool.
    pub plugin: Option<PluginId>,
    pub asker: Asker,
    pub job: Option<JobId>,
    pub args: JsonText,
}

impl CallInfo {
    pub fn entry(&self, kind: AuditKind) -> AuditEntry {
        AuditEntry {
            kind,
            plugin: self.plugin.clone(),
            tool: Some(self.tool.to_string()),
            asker: Some(self.asker.clone()),
            call_id: Some(self.id.clone()),
            job_id: self.job.clone(),
            ..AuditEntry::default()
        }
    }
}

/// Where in a job a call comes from.
#[derive(Debug, Clone)]
pub struct StepOrigin {
    pub job: JobInfo,
    /// The step as it was written, placeholders and all.
    pub step: Arc<Step>,
    /// How often it may still run, this call included.
    pub max_runs: u64,
    /// The other steps that may still run.
    pub later: Arc<[PlannedStep]>,
}

/// Names a job to the other actors.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobInfo {
    pub id: JobId,
    pub name: Arc<str>,
    pub owner: Asker,
    /// Lower is older, and the oldest job goes first.
    pub order: u64,
}

/// Asks a call to stop, and remembers why. The first reason stands.
#[derive(Debug, Clone, Default)]
pub struct Cancellation {
    token: CancellationToken,
    reason: Arc<OnceLock<Refusal>>,
}

impl Cancellation {
    pub fn cancel(&self, reason: Refusal) {
        self.reason.get_or_init(|| Refusal::Cancelled(Box::new(reason)));
        self.token.cancel();
    }

    pub fn reason(&self) -> Option<Refusal> {
        self.reason.get().cloned()
    }

    /// Waits for the cancel, and gives its reason.
    pub async fn cancelled(&self) -> Refusal {
        self.token.cancelled().await;
        self.reason().unwrap_or_else(|| Refusal::new("The call was cancelled."))
    }

    /// The work's outcome, unless the cancel comes first.
    pub async fn unless<T>(&self, work: impl Future<Output = T>) -> Result<T, Refusal> {
        tokio::select! {
            biased;
            reason = self.cancelled() => Err(reason),
            outcome = work => Ok(outcome),
        }
    }
}

/// How far a call has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Checking,
    AwaitingAnswer,
    AwaitingTurn,
    Blocked(Obstacle),
    Running,
    /// An own tool runs, and waits for what its last progress line says.
    Waiting,
}

/// What keeps a call from starting, and goes away without anybody deciding about that call.
/// `Display` follows the call's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("waits, because a plugin is held until \"Was that you?\" is answered in /xivmcp")]
    Held,
    #[error("waits, because Limits is set to quiet while the character is {}", .0.phrase())]
    Quiet(Condition),
    #[error("waits until the spending of another call has been measured")]
    OtherSpending,
    #[error("waits for the loading screen to end")]
    Loading,
}

/// Tells whoever follows a call how it goes. It never waits: a flood of lines is dropped.
#[derive(Debug, Clone)]
pub struct ProgressSender {
    stage: watch::Sender<Stage>,
    lines: mpsc::Sender<AttributedText>,
}

#[derive(Debug)]
pub struct ProgressReceiver {
    pub stage: watch::Receiver<Stage>,
    pub lines: mpsc::Receiver<AttributedText>,
}

impl ProgressSender {
    const UNREAD_LINES: usize = 64;
    const LINE_CHARS: usize = 500;

    pub fn new() -> (Self, ProgressReceiver) {
        let (stage, stages) = watch::channel(Stage::Checking);
        let (lines, unread) = mpsc::channel(Self::UNREAD_LINES);
        (Self { stage, lines }, ProgressReceiver { stage: stages, lines: unread })
    }

    pub fn reached(&self, stage: Stage) {
        self.stage.send_replace(stage);
    }

    /// Says what an own tool waits for, which a job gives as its reason.
    pub fn waits(&self, line: &str, for_player: Option<&str>) {
        self.send(AttributedText {
            for_player: for_player.map(Self::line),
            ..AttributedText::new(None, Self::line(line))
        });
        self.reached(Stage::Waiting);
    }

    pub fn progress(&self, by: Option<PluginId>, line: &str) {
        self.send(AttributedText::new(by, Self::line(line)));
    }

    fn line(words: &str) -> String {
        text::line(words, Self::LINE_CHARS)
    }

    fn send(&self, line: AttributedText) {
        self.lines.try_send(line).ok();
    }
}

/// Text that knows its author: a plugin, or else the host. `Display` writes it for the assistant.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct AttributedText {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<PluginId>,
    pub text: String,
    /// What the player reads in its place, if that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_player: Option<String>,
}

impl AttributedText {
    pub fn new(by: Option<PluginId>, text: impl Into<String>) -> Self {
        Self { by, text: text.into(), for_player: None }
    }

    pub fn player_text(&self) -> &str {
        self.for_player.as_ref().unwrap_or(&self.text)
    }
}

impl From<Refusal> for AttributedText {
    fn from(refusal: Refusal) -> Self {
        let text = refusal.to_string();
        let for_player = Some(refusal.for_player()).filter(|words| *words != text);
        Self { by: None, text, for_player }
    }
}

impl fmt::Display for AttributedText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.by {
            Some(plugin) => formatter.write_str(&text::attributed(plugin, &self.text)),
            None => formatter.write_str(&self.text),
        }
    }
}

/// A plugin's result is text from the moment that its line is read, since it may be large.
#[derive(Debug, Clone, PartialEq)]
pub enum ToolResult {
    Own(Value),
    Plugin(JsonText),
}

impl ToolResult {
    pub fn into_value(self) -> Value {
        match self {
            Self::Own(value) => value,
            Self::Plugin(text) => text.parse(),
        }
    }

    pub fn into_text(self) -> JsonText {
        match self {
            Self::Own(value) => value.into(),
            Self::Plugin(text) => text,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// The whole result. A tool that finishes in spite of a cancel has still finished.
    Done(ToolResult),
    Failed(AttributedText),
    /// The tool never heard of the call, or an own tool was refused what it asked for.
    Refused(Refusal),
    Cancelled(Refusal),
}

impl Outcome {
    pub fn audited(&self) -> AuditOutcome {
        match self {
            Self::Done(_) => AuditOutcome::Ok,
            Self::Failed(_) => AuditOutcome::Failed,
            Self::Refused(_) => AuditOutcome::Refused,
            Self::Cancelled(_) => AuditOutcome::Cancelled,
        }
    }

    pub fn error(&self) -> Option<AttributedText> {
        match self {
            Self::Done(_) => None,
            Self::Failed(words) => Some(words.clone()),
            Self::Refused(reason) | Self::Cancelled(reason) => Some(reason.clone().into()),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct CallReply {
    pub id: CallId,
    /// Whose tool it was; `None` for an own tool or an unknown one.
    pub plugin: Option<PluginId>,
    pub outcome: Outcome,
    /// The changes that were seen and not declared.
    pub flagged: Vec<Effect>,
    /// A tool that is not read-only was invoked.
    pub may_have_acted: bool,
    /// If it did not succeed, that is the tool's own doing: nothing was refused to it or flagged,
    /// and its outcome is known. Only then may a job retry it, or go on, by itself.
    pub may_retry: bool,
    /// A plugin's tool had been told to stop by the time that it ended.
    pub told_to_stop: bool,
}

impl CallReply {
    /// For a call that did not take its path to the end.
    pub fn without_tool(id: CallId, outcome: Outcome) -> Self {
        Self {
            id,
            plugin: None,
            outcome,
            flagged: Vec::new(),
            may_have_acted: false,
            may_retry: false,
            told_to_stop: false,
        }
    }
}

/// What the assistant gets for a call. `text` and `structured` are each complete by themselves.
#[derive(Debug, Clone, PartialEq)]
pub struct AssistantReply {
    pub text: String,
    pub structured: Value,
    pub is_error: bool,
    /// Running the same request again could do something twice.
    pub may_have_acted: bool,
}

impl From<Refusal> for AssistantReply {
    fn from(refusal: Refusal) -> Self {
        Self {
            text: refusal.to_string(),
            structured: json!({"error": refusal}),
            is_error: true,
            may_have_acted: refusal == Refusal::HostRestarted,
        }
    }
}

/// A tool as the assistant sees it.
#[derive(Debug, Clone, PartialEq)]
pub struct ListedTool {
    pub name: String,
    pub description: String,
    pub input_schema: Arc<serde_json::Map<String, Value>>,
    pub read_only: bool,
    pub destructive: bool,
}
