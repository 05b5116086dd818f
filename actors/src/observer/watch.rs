//! One call under watch, and what its flags lead to.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::actor::observer::{Findings, Subject};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::effect::{Effect, EffectKind, EffectKinds, details};
use xivmcp_messages::ids::GrantId;
use xivmcp_messages::question::Answer;
use xivmcp_messages::settings::{LongCalls, Settings};

use super::diff::Change;
use super::ledger::{Account, Ledger};
use super::lookout::Command;

/// A call that still runs this long after a flag "goes on running". Quick calls so end, and are
/// judged, without a question flashing up first.
const GOES_ON_RUNNING: Duration = Duration::from_millis(400);

pub(super) struct Watch {
    pub subject: Subject,
    pub declared: Capabilities,
    pub meter: Option<GrantId>,
    pub observed: bool,
    /// What a suspension would say that it did.
    pub offence: &'static str,
    acts: bool,
    started: Instant,
    items_at_start: Option<u64>,
    phase: Phase,
    ledger: Ledger,
    /// Changes that came after the call's own audit line, and still need theirs.
    late: Ledger,
    doubts: BTreeMap<EffectKind, Doubt>,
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
enum Doubt {
    Fresh {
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
        subject: Subject,
        declared: Capabilities,
        acts: bool,
        items_at_start: Option<u64>,
        now: Instant,
    ) -> Self {
        Self {
            subject,
            declared,
            meter: None,
            observed: true,
            offence: "did what it had not declared",
            acts,
            started: now,
            items_at_start,
            phase: Phase::Running,
            ledger: Ledger::default(),
            late: Ledger::default(),
            doubts: BTreeMap::new(),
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
        !self.is_watched() && !self.doubts.values().any(|doubt| *doubt == Doubt::Asked)
    }

    /// It was flagged, and its plugin not suspended for that.
    pub fn calls_for_restart(&self) -> bool {
        !self.judged && !self.doubts.is_empty()
    }

    pub fn explains(&self, kind: EffectKind) -> bool {
        !self.declared.is_disjoint(kind.explained_by())
    }

    pub fn note(&mut self, change: Change, account: Account) {
        if self.phase != Phase::Running {
            self.late.add(change.clone(), account.clone());
        }
        self.ledger.add(change, account);
    }

    pub fn undeclared(&mut self, change: Change, scene: &mut Scene) {
        if self.subject.plugin.is_none() || self.excused.contains(change.kind) {
            self.note(change, Account::Excused);
        } else {
            self.flag(change, scene);
        }
    }

    pub fn flag(&mut self, change: Change, scene: &mut Scene) {
        let kind = change.kind;
        self.note(change, Account::Flagged);
        if self.judged || self.subject.plugin.is_none() {
            return;
        }
        match self.doubts.get(&kind) {
            Some(Doubt::Asked) => self.ask(kind, scene),
            Some(Doubt::Fresh { .. } | Doubt::Noted) => {}
            Some(Doubt::Tolerated) | None => {
                self.doubts.insert(kind, Doubt::Fresh { raise_at: scene.now + GOES_ON_RUNNING });
            }
        }
    }

    /// Draws the consequences of the flags so far. Called after each event, so that all the
    /// changes of one report are judged together.
    pub fn judge(&mut self, scene: &mut Scene) {
        let settled = matches!(self.phase, Phase::Settling { until, .. } if until <= scene.now);
        let late_flag = !self.late.flagged(EffectKinds::all()).is_empty();
        if settled || late_flag {
            let late = std::mem::take(&mut self.late).all();
            if !late.is_empty() {
                self.audit(late, late_flag, scene);
            }
        }
        // Nobody but the plugin can have made a request, so there is nothing to ask about one.
        let beyond_doubt = scene.settings.long_calls == LongCalls::Ask
            && !self.is_running()
            && self.doubts.contains_key(&EffectKind::UndeclaredRequest);
        let at_once = beyond_doubt
            || scene.settings.long_calls == LongCalls::Suspend
            || matches!(self.phase, Phase::Settling { long: false, .. });
        if at_once && self.doubts.values().any(|doubt| *doubt != Doubt::Tolerated) {
            self.suspend(scene);
        }
        let (now, running) = (scene.now, self.phase == Phase::Running);
        let is_due = |doubt: &Doubt| matches!(doubt, Doubt::Fresh { raise_at } if !running || *raise_at <= now);
        let due = self.doubts.iter().filter(|(_, doubt)| is_due(doubt)).map(|(kind, _)| *kind);
        for kind in due.collect::<EffectKinds>() {
            if running {
                self.audit(self.ledger.flagged(kind.into()), true, scene);
            }
            if scene.settings.long_calls == LongCalls::Ask && kind != EffectKind::UndeclaredRequest
            {
                self.ask(kind, scene);
            } else {
                self.doubts.insert(kind, Doubt::Noted);
            }
        }
        if settled {
            self.phase = Phase::Over;
        }
    }

    pub fn end(&mut self, scene: &Scene) -> Findings {
        let long = scene.now - self.started > scene.settings.long_call;
        let settle = if self.acts { scene.settings.settle } else { Duration::ZERO };
        self.phase = Phase::Settling { until: scene.now + settle, long };
        Findings {
            observed: self.observed,
            effects: self.ledger.all(),
            flagged: self.ledger.flagged(EffectKinds::all()),
        }
    }

    pub fn verdict(
        &mut self,
        kind: EffectKind,
        answer: Option<Answer>,
        items_now: Option<u64>,
        scene: &mut Scene,
    ) {
        if self.doubts.get(&kind) != Some(&Doubt::Asked) {
            return;
        }
        let holds_as_many = self.items_at_start.is_some() && items_now >= self.items_at_start;
        match answer {
            Some(Answer::Me | Answer::MeForCall) => {
                self.doubts.remove(&kind);
                self.ledger.excuse(kind);
                if answer == Some(Answer::MeForCall) {
                    self.excused |= kind;
                }
            }
            // Food and bait are used up by hours of honest gathering.
            None if kind == EffectKind::ItemsRemoved && holds_as_many => {
                self.doubts.insert(kind, Doubt::Tolerated);
            }
            _ => self.suspend(scene),
        }
    }

    pub fn close_case(&mut self) {
        self.judged = true;
        self.doubts.clear();
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let raises = self.doubts.values().filter_map(|doubt| match doubt {
            Doubt::Fresh { raise_at } => Some(*raise_at),
            _ => None,
        });
        match self.phase {
            Phase::Settling { until, .. } => Some(until),
            Phase::Running | Phase::Over => raises.min(),
        }
    }

    fn ask(&mut self, kind: EffectKind, scene: &mut Scene) {
        self.doubts.insert(kind, Doubt::Asked);
        let summary = format!(
            "While {} was running: {}. Was that you?",
            self.subject.tool,
            details(&self.ledger.flagged(kind.into()))
        );
        scene.commands.push(Command::Ask { subject: self.subject.clone(), kind, summary });
    }

    fn suspend(&mut self, scene: &mut Scene) {
        let effects = self.ledger.flagged(EffectKinds::all());
        self.close_case();
        let (subject, offence) = (self.subject.clone(), self.offence);
        scene.commands.push(Command::Suspend { subject, offence, effects });
    }

    fn audit(&self, effects: Vec<Effect>, flagged: bool, scene: &mut Scene) {
        scene.commands.push(Command::Audit(Box::new(AuditEntry {
            detail: Some(details(&effects)),
            effects: Some(effects),
            flagged: Some(flagged),
            ..self.subject.entry(AuditKind::Flag)
        })));
    }
}

/// What a watch needs from around it while it takes one event.
pub(super) struct Scene<'a> {
    pub now: Instant,
    pub settings: &'a Settings,
    pub commands: &'a mut Vec<Command>,
}
