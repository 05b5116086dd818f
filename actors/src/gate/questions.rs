//! The questions that are open for the player.

use std::collections::{HashMap, VecDeque};
use std::mem::discriminant;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xivmcp_messages::actor::gate::Suspicion;
use xivmcp_messages::actor::observer::StatedAmount;
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::ids::{Asker, CallId, ItemId, PluginId, QuestionId, ToolName};
use xivmcp_messages::limits::QUESTIONS_PER_ASKER;
use xivmcp_messages::question::{Answer, ApprovalState, Question, QuestionKind};
use xivmcp_messages::{Refusal, refusal, text};

use super::commands::{Command, Commands};
use super::grants::SpendingOffer;
use crate::clock::{self, Now};

const DECIDED_KEPT: usize = 256;

pub struct Questions {
    /// Oldest first.
    open: Vec<OpenQuestion>,
    /// How each connected plugin's last mid-call questions ended, newest first.
    decided: HashMap<PluginId, VecDeque<(QuestionId, ApprovalState)>>,
    timeout: Duration,
}

pub struct OpenQuestion {
    pub question: Arc<Question>,
    pub purpose: Purpose,
    deadline: Option<Instant>,
}

pub enum Purpose {
    BeforeCall,
    MidCall(MidCallRequest),
    Spending(SpendingOffer),
    WasItYou(Suspicion),
}

/// What a plugin asks for while its call runs.
#[derive(Clone)]
pub struct MidCallRequest {
    pub capability: Capability,
    pub stated: Option<StatedAmount>,
    /// The stated amount, or else the largest number in the summary.
    pub most: u64,
    pub items: Vec<ItemId>,
}

/// A "Was that you?" as it is stored, so that a plugin does not escape it by the host ending.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredQuestion {
    pub call: CallId,
    pub tool: ToolName,
    pub asker: Asker,
    pub summary: String,
    #[serde(flatten)]
    pub suspicion: Suspicion,
}

impl OpenQuestion {
    pub fn suspicion(&self) -> Option<&Suspicion> {
        match &self.purpose {
            Purpose::WasItYou(suspicion) => Some(suspicion),
            _ => None,
        }
    }

    pub fn is_about(&self, plugin: &PluginId) -> bool {
        self.question.plugin.as_ref() == Some(plugin)
    }

    pub fn is_before(&self, call: &CallId) -> bool {
        matches!(self.purpose, Purpose::BeforeCall) && self.question.call_id == *call
    }

    pub fn is_overdue(&self, now: Now) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= now.steady)
    }
}

impl Questions {
    pub fn new(timeout: Duration) -> Self {
        Self { open: Vec::new(), decided: HashMap::new(), timeout }
    }

    pub fn iter(&self) -> impl Iterator<Item = &OpenQuestion> {
        self.open.iter()
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.iter().filter_map(|open| open.deadline).min()
    }

    /// A question about a call, to be filled in further by whoever asks it.
    pub fn draft(
        &self,
        call: &CallInfo,
        kind: QuestionKind,
        summary: String,
        now: Now,
    ) -> Question {
        Question {
            id: QuestionId::random(),
            kind,
            asker: call.asker.clone(),
            tool: call.tool.clone(),
            plugin: call.plugin.clone(),
            call_id: call.id.clone(),
            capabilities: Capabilities::empty(),
            summary,
            mid_call: false,
            args: call.args.clone(),
            answers: vec![Answer::Once, Answer::Decline],
            asked: now.wall,
            expires: Some(clock::after(now.wall, self.timeout)),
            job: None,
            holds: false,
            pattern: false,
            effect: None,
        }
    }

    /// A mid-call question counts as its plugin's, so that no plugin can use up another's room.
    pub fn check_room(&self, asker: &Asker) -> Result<(), Refusal> {
        let counts = |open: &&OpenQuestion| match open.purpose {
            Purpose::BeforeCall | Purpose::Spending(_) => open.question.asker == *asker,
            Purpose::MidCall(_) => open.question.plugin.as_ref() == asker.plugin(),
            Purpose::WasItYou(_) => false,
        };
        if self.iter().filter(counts).count() >= QUESTIONS_PER_ASKER {
            return Err(Refusal::TooManyQuestions(asker.clone()));
        }
        Ok(())
    }

    pub fn open(&mut self, question: Question, purpose: Purpose, now: Now, out: &mut Commands) {
        let deadline = question.expires.map(|_| now.steady + self.timeout);
        self.open.push(OpenQuestion { question: Arc::new(question), purpose, deadline });
        out.push(Command::Redraw);
    }

    /// A plugin is held for as long as a question that holds it is open.
    pub fn holds(&self, plugin: &PluginId) -> bool {
        self.iter().any(|open| open.question.holds && open.is_about(plugin))
    }

    /// The open question that a new suspicion belongs to: one for each kind of change and plugin,
    /// or in a long call, for each kind and call.
    pub fn same_suspicion(
        &mut self,
        call: &CallInfo,
        new: &Suspicion,
    ) -> Option<(&mut Question, &mut Suspicion)> {
        self.open.iter_mut().find_map(|OpenQuestion { question, purpose, .. }| {
            let Purpose::WasItYou(open) = purpose else { return None };
            let is_same = open.kind == new.kind
                && discriminant(&open.cause) == discriminant(&new.cause)
                && question.plugin == call.plugin
                && (question.holds || question.call_id == call.id);
            is_same.then(|| (Arc::make_mut(question), open))
        })
    }

    pub fn take(
        &mut self,
        is_meant: impl Fn(&OpenQuestion) -> bool,
        out: &mut Commands,
    ) -> Vec<OpenQuestion> {
        let taken: Vec<_> = self.open.extract_if(.., |open| is_meant(open)).collect();
        if !taken.is_empty() {
            out.push(Command::Redraw);
        }
        taken
    }

    pub fn stored_about(&self, plugin: &PluginId) -> Vec<StoredQuestion> {
        let stored = |open: &OpenQuestion| {
            Some(StoredQuestion {
                suspicion: open.suspicion()?.clone(),
                call: open.question.call_id.clone(),
                tool: open.question.tool.clone(),
                asker: open.question.asker.clone(),
                summary: open.question.summary.clone(),
            })
        };
        self.iter().filter(|open| open.is_about(plugin)).filter_map(stored).collect()
    }

    pub fn plugin_connected(&mut self, plugin: &PluginId) {
        self.decided.insert(plugin.clone(), VecDeque::new());
    }

    pub fn plugin_disconnected(&mut self, plugin: &PluginId) {
        self.decided.remove(plugin);
    }

    pub fn note_decided(&mut self, question: &Question, state: ApprovalState) {
        if let Some(decided) =
            question.plugin.as_ref().and_then(|plugin| self.decided.get_mut(plugin))
        {
            decided.truncate(DECIDED_KEPT - 1);
            decided.push_front((question.id.clone(), state));
        }
    }

    /// Where one of a plugin's own mid-call questions stands.
    pub fn approval_state(
        &self,
        plugin: &PluginId,
        id: &QuestionId,
    ) -> Result<ApprovalState, Refusal> {
        let is_it = |question: &Question| {
            question.id == *id && question.mid_call && question.plugin.as_ref() == Some(plugin)
        };
        if self.iter().any(|open| is_it(&open.question)) {
            return Ok(ApprovalState::Pending);
        }
        let decided = self.decided.get(plugin).into_iter().flatten().find(|(known, _)| known == id);
        decided.map(|(_, state)| *state).ok_or_else(|| {
            refusal!(
                "You have no approval {}. Use the id that RequestApproval gave.",
                text::quoted(id.as_str())
            )
        })
    }
}
