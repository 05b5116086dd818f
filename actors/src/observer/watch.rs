//! One call under watch, and what its flags lead to.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::actor::observer::Findings;
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::effect::{Effect, EffectKind, EffectKinds, details};
use xivmcp_messages::ids::GrantId;
use xivmcp_messages::question::Answer;
use xivmcp_messages::settings::{LongCalls, Settings};

use super::diff::Change;
use super::totals::{Attribution, ChangeTotals};
use super::watches::Command;

/// A call that still runs this long after a flag "goes on running". Quick calls so end, and are
/// judged, without a question flashing up first.
const GOES_ON_RUNNING: Duration = Duration::from_millis(400);

pub(super) struct Watch {
    pub call: CallInfo,
    pub declared: Capabilities,
    pub meter: Option<GrantId>,
    pub observed: bool,
    /// What a suspension would say that it did.
    pub cause: &'static str,
    acts: bool,
    started: Instant,
    items_at_start: Option<u64>,
    phase: Phase,
    totals: ChangeTotals,
    /// Changes that came after the call's own audit line, and still need theirs.
    late: ChangeTotals,
    flags: BTreeMap<EffectKind, FlagState>,
    excused: EffectKinds,
    /// Its plugin was suspended meanwhile, so the call has had the worst it can get.
    judged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    Settling {
        until: Instant,
        long: bool,
    },
    /// No longer watched, and kept only while the player is asked about it.
    Over,
}

/// Where a kind of flagged change stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FlagState {
    New {
        raise_at: Instant,
    },
    Asked,
    /// Recorded, with nobody asked.
    Noted,
    /// Asked about in vain, but harmless enough to let pass.
    Tolerated,
}

impl Watch {
    pub fn new(
        call: CallInfo,
        declared: Capabilities,
        acts: bool,
        items_at_start: Option<u64>,
        now: Instant,
    ) -> Self {
        Self {
            call,
            declared,
            meter: None,
            observed: true,
            cause: "did what it had not declared",
            acts,
            started: now,
            items_at_start,
            phase: Phase::Running,
            totals: ChangeTotals::default(),
            late: ChangeTotals::default(),
            flags: BTreeMap::new(),
            excused: EffectKinds::empty(),
            judged: false,
        }
    }

    pub fn is_watched(&self) -> bool {
        self.phase != Phase::Over
    }

    pub fn is_running(&self) -> bool {
        self.phase == Phase::Running
    }

    pub fn is_done(&self) -> bool {
        !self.is_watched() && !self.flags.values().any(|flag| *flag == FlagState::Asked)
    }

    /// It was flagged, and its plugin not suspended for that.
    pub fn needs_restart(&self) -> bool {
        !self.judged && !self.flags.is_empty()
    }

    pub fn explains(&self, kind: EffectKind) -> bool {
        !self.declared.is_disjoint(kind.explained_by())
    }

    pub fn note(&mut self, change: Change, attribution: Attribution) {
        if self.phase != Phase::Running {
            self.late.add(change.clone(), attribution.clone());
        }
        self.totals.add(change, attribution);
    }

    pub fn undeclared(&mut self, change: Change, context: &mut WatchContext) {
        if self.call.plugin.is_none() || self.excused.contains(change.kind) {
            self.note(change, Attribution::Excused);
        } else {
            self.flag(change, context);
        }
    }

    pub fn flag(&mut self, change: Change, context: &mut WatchContext) {
        let kind = change.kind;
        self.note(change, Attribution::Flagged);
        if self.judged || self.call.plugin.is_none() {
            return;
        }
        match self.flags.get(&kind) {
            Some(FlagState::Asked) => self.ask(kind, context),
            Some(FlagState::New { .. } | FlagState::Noted) => {}
            Some(FlagState::Tolerated) | None => {
                self.flags.insert(kind, FlagState::New { raise_at: context.now + GOES_ON_RUNNING });
            }
        }
    }

    /// Draws the consequences of the flags so far. Called after each event, so that all the
    /// changes of one report are judged together.
    pub fn judge(&mut self, context: &mut WatchContext) {
        let settled = matches!(self.phase, Phase::Settling { until, .. } if until <= context.now);
        let late_flag = !self.late.flagged(EffectKinds::all()).is_empty();
        if settled || late_flag {
            let late = std::mem::take(&mut self.late).all();
            if !late.is_empty() {
                self.audit(late, late_flag, context);
            }
        }
        // Nobody but the plugin can have made a request, so there is nothing to ask about one.
        let is_certain = context.settings.long_calls == LongCalls::Ask
            && !self.is_running()
            && self.flags.contains_key(&EffectKind::UndeclaredRequest);
        let at_once = is_certain
            || context.settings.long_calls == LongCalls::Suspend
            || matches!(self.phase, Phase::Settling { long: false, .. });
        if at_once && self.flags.values().any(|flag| *flag != FlagState::Tolerated) {
            self.suspend(context);
        }
        let (now, running) = (context.now, self.phase == Phase::Running);
        let is_due = |flag: &FlagState| matches!(flag, FlagState::New { raise_at } if !running || *raise_at <= now);
        let due = self.flags.iter().filter(|(_, flag)| is_due(flag)).map(|(kind, _)| *kind);
        for kind in due.collect::<EffectKinds>() {
            if running {
                self.audit(self.totals.flagged(kind.into()), true, context);
            }
            if context.settings.long_calls == LongCalls::Ask
                && kind != EffectKind::UndeclaredRequest
            {
                self.ask(kind, context);
            } else {
                self.flags.insert(kind, FlagState::Noted);
            }
        }
        if settled {
            self.phase = Phase::Over;
        }
    }

    pub fn end(&mut self, context: &WatchContext) -> Findings {
        let long = context.now - self.started > context.settings.long_call;
        let settle = if self.acts { context.settings.settle } else { Duration::ZERO };
        self.phase = Phase::Settling { until: context.now + settle, long };
        Findings {
            observed: self.observed,
            effects: self.totals.all(),
            flagged: self.totals.flagged(EffectKinds::all()),
        }
    }

    pub fn answered(
        &mut self,
        kind: EffectKind,
        answer: Option<Answer>,
        items_now: Option<u64>,
        context: &mut WatchContext,
    ) {
        if self.flags.get(&kind) != Some(&FlagState::Asked) {
            return;
        }
        let holds_as_many = self.items_at_start.is_some() && items_now >= self.items_at_start;
        match answer {
            Some(Answer::Me | Answer::MeForCall) => {
                self.flags.remove(&kind);
                self.totals.excuse(kind);
                if answer == Some(Answer::MeForCall) {
                    self.excused |= kind;
                }
            }
            // Food and bait are used up by hours of honest gathering.
            None if kind == EffectKind::ItemsRemoved && holds_as_many => {
                self.flags.insert(kind, FlagState::Tolerated);
            }
            _ => self.suspend(context),
        }
    }

    pub fn stop_judging(&mut self) {
        self.judged = true;
        self.flags.clear();
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let raises = self.flags.values().filter_map(|flag| match flag {
            FlagState::New { raise_at } => Some(*raise_at),
            _ => None,
        });
        match self.phase {
            Phase::Settling { until, .. } => Some(until),
            Phase::Running | Phase::Over => raises.min(),
        }
    }

    fn ask(&mut self, kind: EffectKind, context: &mut WatchContext) {
        self.flags.insert(kind, FlagState::Asked);
        let summary = format!(
            "While {} was running: {}. Was that you?",
            self.call.tool,
            details(&self.totals.flagged(kind.into()))
        );
        context.commands.push(Command::Ask { call: self.call.clone(), kind, summary });
    }

    fn suspend(&mut self, context: &mut WatchContext) {
        let effects = self.totals.flagged(EffectKinds::all());
        self.stop_judging();
        let (call, cause) = (self.call.clone(), self.cause);
        context.commands.push(Command::Suspend { call, cause, effects });
    }

    fn audit(&self, effects: Vec<Effect>, flagged: bool, context: &mut WatchContext) {
        context.commands.push(Command::Audit(Box::new(AuditEntry {
            detail: Some(details(&effects)),
            effects: Some(effects),
            flagged: Some(flagged),
            ..self.call.entry(AuditKind::Flag)
        })));
    }
}

/// What a watch needs from around it while it takes one event.
pub(super) struct WatchContext<'a> {
    pub now: Instant,
    pub settings: &'a Settings,
    pub commands: &'a mut Vec<Command>,
}
