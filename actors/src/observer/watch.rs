//! One call under watch, and what its flags lead to.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::actor::gate::{Observation, Suspicion, SuspicionCause};
use xivmcp_messages::actor::observer::{BeginWatch, Claim, Findings};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::change::{Change, ChangeTotals};
use xivmcp_messages::effect::{Effect, EffectKind, EffectKinds, details};
use xivmcp_messages::ids::{CallId, ChangeId};
use xivmcp_messages::settings::{AtControls, LongCalls, Settings};

use super::allowance::Allowance;
use super::watches::Command;

/// A call that still runs this long after a flag "goes on running". Quick calls so end, and are
/// judged, without a question flashing up first.
const GOES_ON_RUNNING: Duration = Duration::from_millis(400);
/// A loss is in the log after this long, so that a kill during a long call does not hide it.
const LOG_LOSS_AFTER: Duration = Duration::from_millis(800);
/// So many changes make an audit line of their own, without waiting for the call's.
const CHANGES_PER_LINE: usize = 40;

pub(super) struct Watch {
    pub call: CallInfo,
    pub declared: Capabilities,
    acts: bool,
    pub spends: bool,
    /// No `State` has said yet whether its tool ran.
    pub is_conditional: bool,
    pub allowance: Allowance,
    pub observed: bool,
    /// What a suspension would say that it did.
    pub cause: &'static str,
    started: Instant,
    /// The kinds of change that another program was making just before the call.
    others_at_work: EffectKinds,
    /// Set once the call has ended.
    settling: Option<Settling>,
    /// The changes that still need an audit line.
    unlogged: Vec<(Change, Attribution)>,
    /// The losses that no line has yet, and when they are to get one.
    losses: Option<(Instant, Vec<ChangeId>)>,
    /// The undeclared changes that may suspend the plugin.
    flags: BTreeMap<EffectKind, Flag>,
    /// The undeclared changes that hold the plugin.
    held_for: BTreeMap<EffectKind, ChangeTotals>,
    excused: EffectKinds,
    /// Its plugin was suspended meanwhile, so the call has had the worst it can get.
    is_suspended: bool,
}

#[derive(Clone, Copy)]
struct Settling {
    until: Instant,
    was_long: bool,
}

/// Whose a change is, as one call's audit line has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Attribution {
    Declared,
    DeclaredBy(CallId),
    /// Undeclared, and counted against the call.
    Flagged,
    /// Undeclared, and the player has said that such a change is theirs.
    Player,
    /// Undeclared, during an own tool's call, which no flag is put on.
    Unexplained,
}

struct Flag {
    changes: ChangeTotals,
    state: FlagState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FlagState {
    New {
        raise_at: Instant,
    },
    Asked,
    /// Recorded, with nobody asked.
    Noted,
}

/// What is known about an undeclared change, whichever call it is held against.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Circumstances {
    pub at_controls: bool,
    /// `me_while_playing` could cover it.
    pub is_minor: bool,
    /// That answer was given for its kind, and covers it.
    pub is_players: bool,
    pub protected: bool,
}

/// What a watch needs from around it while it takes one event.
pub(super) struct WatchContext<'a> {
    pub now: Instant,
    pub settings: &'a Settings,
    pub commands: &'a mut Vec<Command>,
}

impl Watch {
    pub fn new(
        message: BeginWatch,
        observed: bool,
        others_at_work: EffectKinds,
        now: Instant,
    ) -> Self {
        let BeginWatch { call, declared, acts, spends, meter, is_conditional } = message;
        Self {
            call,
            declared,
            acts,
            spends,
            is_conditional,
            allowance: Allowance::new(meter),
            observed,
            cause: "did what it had not declared",
            started: now,
            others_at_work,
            settling: None,
            unlogged: Vec::new(),
            losses: None,
            flags: BTreeMap::new(),
            held_for: BTreeMap::new(),
            excused: EffectKinds::empty(),
            is_suspended: false,
        }
    }

    pub fn is_running(&self) -> bool {
        self.settling.is_none()
    }

    pub fn is_over(&self, now: Instant) -> bool {
        self.settling.is_some_and(|settling| settling.until <= now)
    }

    /// It was flagged, and neither is its plugin suspended for that nor the player asked.
    pub fn needs_restart(&self) -> bool {
        !self.is_suspended && self.flags.values().any(|flag| flag.state == FlagState::Noted)
    }

    pub fn declares(&self, kind: EffectKind) -> bool {
        !self.declared.is_disjoint(kind.explained_by())
    }

    /// Whether it explains a change, however large.
    pub fn explains_any_amount(&self, change: &Change) -> bool {
        // A call that states what it spends of one currency has not asked to spend another.
        let is_stated = change
            .currency()
            .is_some_and(|id| self.allowance.is_stated_for(Capability::to_spend(id)));
        self.declares(change.kind) && !is_stated
    }

    pub fn note(&mut self, change: Change, attribution: Attribution, context: &mut WatchContext) {
        if self.unlogged.len() >= CHANGES_PER_LINE {
            self.log_changes(context);
        }
        if let Some(id) = &change.id
            && change.asset.is_some()
            && !matches!(attribution, Attribution::DeclaredBy(_))
        {
            self.losses
                .get_or_insert((context.now + LOG_LOSS_AFTER, Vec::new()))
                .1
                .push(id.clone());
        }
        self.unlogged.push((change, attribution));
    }

    pub fn undeclared(
        &mut self,
        change: Change,
        circumstances: Circumstances,
        context: &mut WatchContext,
    ) {
        let kind = change.kind;
        if circumstances.is_players || (self.excused.contains(kind) && !circumstances.protected) {
            return self.note(change, Attribution::Player, context);
        }
        if self.call.plugin.is_none() && change.id.is_some() {
            return self.note(change, Attribution::Unexplained, context);
        }
        self.note(change.clone(), Attribution::Flagged, context);
        let changes = ChangeTotals::of(change);
        let may_be_another = circumstances.at_controls || self.others_at_work.contains(kind);
        if may_be_another && context.settings.at_controls == AtControls::Hold {
            self.held_for.entry(kind).or_default().add(changes.clone());
            let cause = SuspicionCause::Hold { is_minor: circumstances.is_minor };
            return self.ask(kind, cause, changes, context);
        }
        let state = FlagState::New { raise_at: context.now + GOES_ON_RUNNING };
        let flag =
            self.flags.entry(kind).or_insert(Flag { changes: ChangeTotals::default(), state });
        flag.changes.add(changes.clone());
        // An open question shows all that its answer would cover.
        if flag.state == FlagState::Asked {
            self.ask(kind, SuspicionCause::LongCall, changes, context);
        }
        if circumstances.protected {
            self.cause = "was running when a protected item was lost";
            self.suspend(context);
        }
    }

    /// Draws the consequences of the flags so far. Called after each event, so that all the
    /// changes of one report are is_suspended together.
    pub fn judge(&mut self, context: &mut WatchContext) {
        let now = context.now;
        let running = self.is_running();
        let late_flag = !running && self.unlogged.iter().any(|(_, by)| *by == Attribution::Flagged);
        let due_losses = self.losses.take_if(|(due, _)| *due <= now);
        if late_flag || self.is_over(now) || (!running && due_losses.is_some()) {
            self.log_changes(context);
        } else if let Some((_, losses)) = due_losses {
            self.log_losses(&losses, context);
        }
        let long_calls = context.settings.long_calls;
        // Nobody but the plugin can have made a request, so there is nothing to ask about one.
        let is_certain = long_calls == LongCalls::Ask
            && !running
            && self.flags.contains_key(&EffectKind::UndeclaredRequest);
        let was_short = self.settling.is_some_and(|settling| !settling.was_long);
        if !self.flags.is_empty() && (is_certain || was_short || long_calls == LongCalls::Suspend) {
            self.suspend(context);
        }
        let is_due = |flag: &Flag| matches!(flag.state, FlagState::New { raise_at } if !running || raise_at <= now);
        let due: EffectKinds =
            self.flags.iter().filter(|(_, flag)| is_due(flag)).map(|(kind, _)| *kind).collect();
        for kind in due {
            let Some(flag) = self.flags.get_mut(&kind) else { continue };
            let asks = long_calls == LongCalls::Ask && kind != EffectKind::UndeclaredRequest;
            flag.state = if asks { FlagState::Asked } else { FlagState::Noted };
            let changes = flag.changes.clone();
            if running && !self.is_suspended {
                self.audit(changes.effects(), true, context);
                if let Some((_, losses)) = &mut self.losses {
                    let logged = |(change, by): &&(Change, Attribution)| {
                        change.kind == kind && *by == Attribution::Flagged
                    };
                    for (change, _) in self.unlogged.iter().filter(logged) {
                        losses.retain(|id| Some(id) != change.id.as_ref());
                    }
                }
            }
            if asks {
                self.ask(kind, SuspicionCause::LongCall, changes, context);
            }
        }
    }

    pub fn end(&mut self, context: &WatchContext) -> Findings {
        let was_long = context.now - self.started > context.settings.long_call;
        let settle = if self.acts { context.settings.settle } else { Duration::ZERO };
        self.settling = Some(Settling { until: context.now + settle, was_long });
        let flagged = self.flags.values().map(|flag| &flag.changes).chain(self.held_for.values());
        let flagged = flagged.flat_map(ChangeTotals::effects).collect();
        Findings { observed: self.observed, effects: self.take_unlogged(), flagged }
    }

    /// The player says that these changes were theirs.
    pub fn claim(&mut self, claim: &Claim) {
        match &claim.call {
            Some(call) if *call != self.call.id => return,
            Some(_) => drop(self.flags.remove(&claim.kind)),
            None => drop(self.held_for.remove(&claim.kind)),
        }
        for (change, attribution) in &mut self.unlogged {
            if *attribution == Attribution::Flagged
                && change.id.as_ref().is_some_and(|id| claim.changes.contains(id))
            {
                *attribution = Attribution::Player;
            }
        }
        if claim.for_call {
            self.excused |= claim.kind;
        }
    }

    pub fn stop_judging(&mut self) {
        self.is_suspended = true;
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let raises = self.flags.values().filter_map(|flag| match flag.state {
            FlagState::New { raise_at } => Some(raise_at),
            _ => None,
        });
        let judging = self.settling.map(|settling| settling.until).or(raises.min());
        judging.into_iter().chain(self.losses.as_ref().map(|(due, _)| *due)).min()
    }

    fn ask(
        &self,
        kind: EffectKind,
        cause: SuspicionCause,
        changes: ChangeTotals,
        context: &mut WatchContext,
    ) {
        if !self.is_suspended && self.call.plugin.is_some() {
            let suspicion = Suspicion { kind: Some(kind), cause, changes };
            context
                .commands
                .push(Command::Tell(Observation::Suspicion(self.call.clone(), suspicion)));
        }
    }

    fn suspend(&mut self, context: &mut WatchContext) {
        if !std::mem::replace(&mut self.is_suspended, true) {
            let effects = self.flags.values().flat_map(|flag| flag.changes.effects()).collect();
            context.commands.push(Command::Suspend {
                call: self.call.clone(),
                cause: self.cause,
                effects,
            });
        }
    }

    fn take_unlogged(&mut self) -> Vec<Effect> {
        self.losses = None;
        self.unlogged.drain(..).map(effect).collect()
    }

    /// The call's own line will have them too, with the same ids.
    fn log_losses(&self, ids: &[ChangeId], context: &mut WatchContext) {
        let is_meant = |(change, _): &&(Change, Attribution)| {
            change.id.as_ref().is_some_and(|id| ids.contains(id))
        };
        let losses: Vec<_> = self.unlogged.iter().filter(is_meant).cloned().collect();
        let flagged = losses.iter().any(|(_, by)| *by == Attribution::Flagged);
        if !losses.is_empty() {
            self.audit(losses.into_iter().map(effect).collect(), flagged, context);
        }
    }

    fn log_changes(&mut self, context: &mut WatchContext) {
        let flagged = self.unlogged.iter().any(|(_, by)| *by == Attribution::Flagged);
        let effects = self.take_unlogged();
        if !effects.is_empty() {
            self.audit(effects, flagged, context);
        }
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

fn effect((change, attribution): (Change, Attribution)) -> Effect {
    match attribution {
        Attribution::Declared => Effect { declared: true, ..change.undeclared() },
        Attribution::DeclaredBy(call) => {
            Effect { declared: true, explained_by: Some(call), ..change.undeclared() }
        }
        Attribution::Player => {
            let detail = format!("{} by the player", change.detail());
            Effect { by_player: true, detail, ..change.undeclared() }
        }
        Attribution::Flagged | Attribution::Unexplained => change.undeclared(),
    }
}
