//! The observer's state machine: it finds which of the calls under watch explains each change.

mod attribution;
mod meters;

use std::collections::BTreeMap;

use tokio::time::Instant;
use xivmcp_messages::actor::gate::{Observation, Suspicion, SuspicionCause};
use xivmcp_messages::actor::observer::{
    BeginWatch, Claim, Findings, GameReport, WatchRules, WatchUpdate,
};
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::change::Change;
use xivmcp_messages::effect::{Effect, EffectKind, EffectKinds};
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::{CallId, PluginId};
use xivmcp_messages::ledger::LedgerEntry;
use xivmcp_messages::settings::Settings;

use super::diff;
use super::patterns::{Pattern, Patterns};
use super::watch::{Circumstances, Watch, WatchContext};

const LINK_BROKE: &str = "the game link broke while spending was measured";

pub(super) struct Watches {
    settings: Settings,
    /// Oldest first.
    watches: Vec<Watch>,
    patterns: Patterns,
    last_input: Option<Instant>,
    /// When each kind of change last came with no call under watch.
    last_outside_calls: BTreeMap<EffectKind, Instant>,
    /// The character that the ledger was last told of.
    watched_character: Option<String>,
    commands: Vec<Command>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Command {
    Audit(Box<AuditEntry>),
    Ledger(LedgerEntry),
    Tell(Observation),
    Suspend {
        call: CallInfo,
        cause: &'static str,
        effects: Vec<Effect>,
    },
    Restart(PluginId),
    /// The server logged the character out.
    PauseJobs,
}

impl Watches {
    pub fn new(settings: Settings, game: &Game) -> Self {
        let mut watches = Self {
            patterns: Patterns::new(settings.follow),
            settings,
            watches: Vec::new(),
            last_input: None,
            last_outside_calls: BTreeMap::new(),
            watched_character: None,
            commands: Vec::new(),
        };
        watches.note_who_is_watched(game);
        watches
    }

    pub fn begin(&mut self, message: BeginWatch, game: &Game, now: Instant) {
        self.patterns.call_began(&message.call, now);
        let lately = self
            .last_outside_calls
            .iter()
            .filter(|(_, at)| now - **at <= self.settings.at_controls_for);
        let others_at_work = lately.map(|(kind, _)| *kind).collect();
        self.watches.push(Watch::new(message, game.linked, others_at_work, now));
    }

    pub fn withdraw(&mut self, call: &CallId) {
        if let Some(index) = self.position(call) {
            self.patterns.call_withdrawn(&self.watches.remove(index).call);
        }
    }

    /// A `State` has come. A conditional call that has not run by then now will not.
    fn settle_conditions(&mut self, may_have_run: impl Fn(&CallId) -> bool) {
        let has_not_run = |watch: &mut Watch| {
            std::mem::take(&mut watch.is_conditional) && !may_have_run(&watch.call.id)
        };
        for watch in self.watches.extract_if(.., has_not_run) {
            self.patterns.call_withdrawn(&watch.call);
        }
    }

    pub fn end(&mut self, call: &CallId, synced: bool, now: Instant) -> Findings {
        let Some(index) = self.position(call) else { return Findings::default() };
        if !synced {
            self.watches[index].observed = false;
            self.break_unmeasured(index, LINK_BROKE, true, now);
        }
        let (watches, context) = self.split(now);
        let findings = watches[index].end(&context);
        let patterns = self.patterns.call_ended(&self.watches[index].call, now);
        self.raise(patterns);
        findings
    }

    pub fn report(
        &mut self,
        report: GameReport,
        game: &mut Game,
        rules: &WatchRules,
        now: Instant,
    ) {
        match report {
            GameReport::Linked { practice } => {
                game.linked = true;
                game.practice = practice;
            }
            GameReport::Installed(installed) => {
                game.installed = installed;
                self.commands.push(Command::Tell(Observation::GameChanged));
            }
            GameReport::State(update, unreadable) => {
                let are_names_lost = unreadable.iter().any(|it| it.field == "callsRun");
                let named = update.calls_run.as_deref().unwrap_or_default();
                self.settle_conditions(|call| are_names_lost || named.contains(call));
                self.mark_unobserved(diff::forget_unreadable(game, &unreadable), now);
                let diff = diff::merge(game, *update);
                self.note_who_is_watched(game);
                self.take_diff(diff, game, rules, now);
            }
            GameReport::Gap => {
                // What was lost may have named a call that runs.
                self.settle_conditions(|_| true);
                self.mark_unobserved(EffectKinds::all(), now);
            }
            GameReport::Unlinked => {
                self.settle_conditions(|_| true);
                *game = Game { breaks: game.breaks + 1, ..Game::default() };
                self.mark_unobserved(EffectKinds::all(), now);
                self.note_who_is_watched(game);
                self.commands.push(Command::Tell(Observation::GameChanged));
            }
        }
    }

    pub fn update(&mut self, call: &CallId, update: WatchUpdate, now: Instant) {
        let Some(index) = self.position(call) else { return };
        let (watches, mut context) = self.split(now);
        let watch = &mut watches[index];
        match update {
            WatchUpdate::Denied(capability) => {
                if watch.declared.remove(capability) {
                    watch.cause = "did what it had not declared, or was refused";
                }
            }
            WatchUpdate::AskedForUndeclared(capability) => {
                let finding = Change::finding(
                    EffectKind::UndeclaredRequest,
                    format!("asked for {}", capability.title()),
                );
                watch.undeclared(finding, Circumstances::default(), &mut context);
            }
            WatchUpdate::Allowed(stated) => {
                watch.allowance.allow(stated);
                watch.cause = "did more than it had declared or asked for";
            }
            // A meter that is running already knows best what is left.
            WatchUpdate::Metered(meter) => drop(watch.allowance.meter.get_or_insert(meter)),
            WatchUpdate::BeyondMeter(stated) => watch.allowance.allow_beyond_meter(stated),
        }
    }

    pub fn claim(&mut self, claim: Claim) {
        self.watches_of(&claim.plugin).for_each(|watch| watch.claim(&claim));
        self.commands.push(Command::Ledger(LedgerEntry::ClaimedByPlayer(claim.changes)));
    }

    pub fn stop_judging(&mut self, plugin: &PluginId) {
        self.watches_of(plugin).for_each(Watch::stop_judging);
        self.patterns.forget(plugin);
    }

    /// Judges every watch as it stands at `now`, and gives all that is to be done.
    pub fn conclude(&mut self, now: Instant) -> Vec<Command> {
        let (watches, mut context) = self.split(now);
        watches.iter_mut().for_each(|watch| watch.judge(&mut context));
        for watch in self.watches.extract_if(.., |watch| watch.is_over(now)) {
            if watch.needs_restart() {
                self.commands.extend(watch.call.plugin.map(Command::Restart));
            }
            if watch.spends {
                self.commands.push(Command::Tell(Observation::WatchEnded(watch.call.id)));
            }
        }
        std::mem::take(&mut self.commands)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.watches.iter().filter_map(Watch::next_deadline).min()
    }

    fn raise(&mut self, patterns: Vec<Pattern>) {
        for Pattern { call, kind, summary } in patterns {
            let suspicion = Suspicion {
                kind: Some(kind),
                cause: SuspicionCause::Pattern(summary),
                ..Suspicion::default()
            };
            self.commands.push(Command::Tell(Observation::Suspicion(call, suspicion)));
        }
    }

    fn position(&self, call: &CallId) -> Option<usize> {
        self.watches.iter().rposition(|watch| watch.call.id == *call)
    }

    fn watches_of(&mut self, plugin: &PluginId) -> impl Iterator<Item = &mut Watch> {
        self.watches.iter_mut().filter(move |watch| watch.call.plugin.as_ref() == Some(plugin))
    }

    fn split(&mut self, now: Instant) -> (&mut [Watch], WatchContext<'_>) {
        (
            &mut self.watches,
            WatchContext { now, settings: &self.settings, commands: &mut self.commands },
        )
    }
}
