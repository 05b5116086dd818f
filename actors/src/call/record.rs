//! What is gathered about a call along its path, for its trace and its audit lines.

use actix::MailboxError;
use futures_util::future::OptionFuture;
use serde_json::Value;
use tokio::time::Instant;
use tracing::field::{Empty, display};
use tracing::{Instrument, Span, info_span};
use xivmcp_messages::actor::audit_writer::Durability;
use xivmcp_messages::actor::gate::{Admission, Admitted, AllowedBy, AskOutcome, Decision};
use xivmcp_messages::actor::observer::Findings;
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind};
use xivmcp_messages::call::{CallReply, CallRequest, Outcome};
use xivmcp_messages::capability::Mode;
use xivmcp_messages::effect::Effect;
use xivmcp_messages::ids::{Asker, CallId};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::question::Answer;
use xivmcp_messages::tool::Tool;
use xivmcp_messages::{Refusal, text};

use crate::audit_writer::trim;
use crate::large_work::{self, LARGE_BYTES};
use crate::port::AuditPort;

const DETAIL_CHARS: usize = 500;

pub(super) struct CallRecord {
    id: CallId,
    entry: AuditEntry,
    args: JsonText,
    span: Span,
    started: Instant,
    flagged: Vec<Effect>,
    /// The assistant reading through an own tool, unasked: the one kind of call without a line.
    unremarkable: bool,
    has_intent: bool,
    may_have_acted: bool,
    /// See [`CallReply`] for these two.
    may_retry: bool,
    told_to_stop: bool,
}

impl CallRecord {
    pub fn new(request: &CallRequest) -> Self {
        let span = info_span!(
            "call",
            call = %request.id,
            job = request.job().map(display),
            plugin = Empty,
            tool = Empty,
            asker = %request.asker,
            decision = Empty,
            outcome = Empty,
        );
        let entry = AuditEntry {
            tool: Some(text::line(&request.tool, 80)),
            asker: Some(request.asker.clone()),
            call_id: Some(request.id.clone()),
            job_id: request.job().cloned(),
            ..AuditEntry::default()
        };
        let started = Instant::now();
        Self {
            id: request.id.clone(),
            entry,
            args: request.args.clone(),
            span,
            started,
            flagged: Vec::new(),
            unremarkable: false,
            has_intent: false,
            may_have_acted: false,
            may_retry: true,
            told_to_stop: false,
        }
    }

    pub fn span(&self) -> Span {
        self.span.clone()
    }

    pub fn admitted(&mut self, admission: Admission) -> Result<Admitted, Refusal> {
        if let Some(tool) = &admission.tool {
            self.entry.tool = Some(tool.name.to_string());
            self.unremarkable = tool.plugin().is_none()
                && tool.read_only()
                && self.entry.asker == Some(Asker::Assistant);
        }
        self.entry.plugin = admission.plugin;
        self.span.record("tool", self.entry.tool.as_deref());
        self.span.record("plugin", self.entry.plugin.as_ref().map(display));
        match &admission.outcome {
            Ok(admitted) => self.args = admitted.args.clone(),
            Err(_) => self.entry.decision = Some(AuditDecision::Refuse.to_string()),
        }
        admission.outcome
    }

    pub async fn decided(
        &mut self,
        decision: impl Future<Output = Result<Result<Decision, Refusal>, MailboxError>>,
    ) -> Result<Decision, Refusal> {
        let span = info_span!("decide", decision = Empty);
        let decision = decision.instrument(span.clone()).await?;
        let audited = match &decision {
            Ok(Decision::Allow(AllowedBy::Setting)) => Mode::Allow.into(),
            Ok(Decision::Allow(AllowedBy::Remembered)) => AuditDecision::Remembered,
            Ok(Decision::Allow(AllowedBy::SpendingApproval(_))) => AuditDecision::Spending,
            Ok(Decision::Allow(AllowedBy::Answer(answer))) => (*answer).into(),
            Ok(Decision::Ask) => Mode::Ask.into(),
            Ok(Decision::Wait(_)) => AuditDecision::Wait,
            Err(_) => Mode::Deny.into(),
        };
        self.note_decision(audited, &span);
        decision
    }

    pub async fn asked(
        &mut self,
        answer: impl Future<Output = Result<AskOutcome, Refusal>>,
    ) -> Result<(), Refusal> {
        self.unremarkable = false;
        let span = info_span!("ask", decision = Empty);
        let answer = answer.instrument(span.clone()).await;
        let audited = match answer {
            Ok(AskOutcome::Approved) => AuditDecision::Approve,
            Ok(AskOutcome::DecideAgain) | Err(Refusal::Cancelled(_)) => AuditDecision::Withdrawn,
            Err(_) => Answer::Decline.into(),
        };
        self.note_decision(audited, &span);
        answer.map(drop)
    }

    fn note_decision(&mut self, decision: AuditDecision, span: &Span) {
        span.record("decision", display(&decision));
        self.entry.decision = Some(decision.to_string());
    }

    pub async fn write_intent(&mut self, audit: &AuditPort) -> Result<(), Refusal> {
        if std::mem::replace(&mut self.has_intent, true) {
            return Ok(());
        }
        let args = Some(logged(self.args.clone()).await);
        let intent = AuditEntry { kind: AuditKind::Intent, args, ..self.entry.clone() };
        audit.record(intent, Durability::Synced).await
    }

    pub fn invoking(&mut self, tool: &Tool) {
        self.may_have_acted = !tool.read_only();
    }

    pub fn observed(&mut self, findings: Findings) {
        self.entry.observed = Some(findings.observed);
        self.entry.effects = Some(findings.effects);
        self.may_retry &=
            findings.flagged.is_empty() && (findings.observed || !self.may_have_acted);
        self.flagged = findings.flagged;
    }

    pub fn was_told_to_stop(&mut self) {
        self.told_to_stop = true;
    }

    pub fn forbid_retry(&mut self) {
        self.may_retry = false;
    }

    /// Returns once the call's line is written, with what `take` made of the reply meanwhile.
    pub async fn write<T>(
        self,
        audit: &AuditPort,
        outcome: Outcome,
        take: impl FnOnce(CallReply) -> T,
    ) -> T {
        let Self { id, mut entry, args, span, started, flagged, unremarkable, .. } = self;
        let Self { may_have_acted, told_to_stop, .. } = self;
        // When the host has to speak for a plugin, nobody knows how far its tool came.
        let is_unknown = entry.plugin.is_some()
            && matches!(&outcome, Outcome::Failed(words) if words.by.is_none());
        let may_retry = self.may_retry && !is_unknown;
        span.record("decision", entry.decision.as_deref());
        span.record("outcome", display(outcome.audited()));
        let plugin = entry.plugin.clone();
        let mut written = None;
        if !unremarkable || matches!(outcome, Outcome::Refused(_)) {
            entry.kind = AuditKind::Call;
            entry.args = Some(logged(args).await);
            entry.outcome = Some(outcome.audited().to_string());
            entry.duration_ms = started.elapsed().as_millis().try_into().ok();
            entry.flagged = Some(!flagged.is_empty());
            entry.detail = outcome.error().map(|words| text::line(&words.text, DETAIL_CHARS));
            // Written on another thread, so that a hung disk cannot hold up Stop everything.
            written = Some(audit.record(entry, Durability::Written));
        }
        let taken = take(CallReply {
            id,
            plugin,
            outcome,
            flagged,
            may_have_acted,
            may_retry,
            told_to_stop,
        });
        // The call has happened either way. The writer keeps the line, and warns the player.
        OptionFuture::from(written).await;
        taken
    }
}

/// Large arguments are cut before they reach the audit writer, which shares the actors' thread.
async fn logged(args: JsonText) -> Value {
    if args.bytes() <= LARGE_BYTES {
        return args.parse();
    }
    large_work::run_if(true, move || trim::arguments(args.parse())).await
}
