//! The observer's state machine: it finds which of the calls under watch explain each change.

use std::collections::BTreeMap;

use tokio::time::Instant;
use xivmcp_messages::actor::gate::MeterReading;
use xivmcp_messages::actor::observer::{BeginWatch, Findings, GameReport, Meter, WatchUpdate};
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::call::CallInfo;
use xivmcp_messages::effect::{Effect, EffectKind};
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::{CallId, GrantId, PluginId};
use xivmcp_messages::settings::Settings;

use super::diff::{self, Change};
use super::totals::Attribution;
use super::watch::{Watch, WatchContext};

const LINK_BROKE: &str = "the game link broke while spending was measured";

pub(super) struct Watches {
    settings: Settings,
    /// Oldest first.
    watches: Vec<Watch>,
    meters: BTreeMap<GrantId, Meter>,
    /// How many items the character holds in all. Kept, since every call needs it.
    item_total: Option<u64>,
    commands: Vec<Command>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Command {
    Audit(Box<AuditEntry>),
    Ask { call: CallInfo, kind: EffectKind, summary: String },
    Suspend { call: CallInfo, cause: &'static str, effects: Vec<Effect> },
    Restart(PluginId),
    Metered(GrantId, MeterReading),
}

impl Watches {
    pub fn new(settings: Settings, game: &Game) -> Self {
        Self {
            settings,
            watches: Vec::new(),
            meters: BTreeMap::new(),
            item_total: diff::item_total(game),
            commands: Vec::new(),
        }
    }

    pub fn begin(&mut self, message: BeginWatch, game: &Game, now: Instant) {
        let BeginWatch { call, declared, acts, meter } = message;
        let mut watch = Watch::new(call, declared, acts, self.item_total, now);
        watch.observed = game.linked;
        watch.meter = meter.map(|meter| self.install(meter));
        self.watches.push(watch);
    }

    pub fn end(&mut self, call: &CallId, synced: bool, now: Instant) -> Findings {
        if let Some(watch) = find(&mut self.watches, call).filter(|_| !synced) {
            watch.observed = false;
            if let Some(meter) = watch.meter.as_ref().and_then(|id| self.meters.remove(id)) {
                self.break_unmeasured(meter, LINK_BROKE, now);
            }
        }
        let (watches, context) = self.split(now);
        find(watches, call).map(|watch| watch.end(&context)).unwrap_or_default()
    }

    pub fn report(&mut self, report: GameReport, game: &mut Game, now: Instant) {
        match report {
            GameReport::Linked { practice } => {
                game.linked = true;
                game.practice = practice;
            }
            GameReport::Installed(installed) => game.installed = installed,
            GameReport::State(update) => {
                for change in diff::merge(game, *update) {
                    self.attribute(&change, now);
                    self.measure(&change, now);
                }
            }
            GameReport::Gap => self.mark_unobserved(now),
            GameReport::Unlinked => {
                *game = Game { breaks: game.breaks + 1, ..Game::default() };
                self.mark_unobserved(now);
            }
        }
        self.item_total = diff::item_total(game);
    }

    pub fn update(&mut self, call: &CallId, update: WatchUpdate, now: Instant) {
        if let WatchUpdate::Metered(meter) = &update {
            self.install(meter.clone());
        }
        let item_total = self.item_total;
        let (watches, mut context) = self.split(now);
        let Some(watch) = find(watches, call) else { return };
        match update {
            WatchUpdate::Denied(capability) => {
                if watch.declared.remove(capability) {
                    watch.cause = "did what it had not declared, or was refused";
                }
            }
            WatchUpdate::AskedForUndeclared(capability) => {
                let what = format!("asked for {}", capability.title());
                watch.flag(Change::new(EffectKind::UndeclaredRequest, what, 0), &mut context);
            }
            WatchUpdate::Metered(meter) => watch.meter = Some(meter.approval),
            WatchUpdate::Unmetered => watch.meter = None,
            WatchUpdate::Answered(kind, answer) => {
                watch.answered(kind, answer, item_total, &mut context);
            }
        }
    }

    pub fn stop_judging(&mut self, plugin: &PluginId) {
        let of_plugin = |watch: &&mut Watch| watch.call.plugin.as_ref() == Some(plugin);
        self.watches.iter_mut().filter(of_plugin).for_each(Watch::stop_judging);
    }

    /// Judges every watch as it stands at `now`, and gives all that is to be done.
    pub fn conclude(&mut self, now: Instant) -> Vec<Command> {
        let (watches, mut context) = self.split(now);
        watches.iter_mut().for_each(|watch| watch.judge(&mut context));
        for watch in self.watches.extract_if(.., |watch| watch.is_done()) {
            if watch.needs_restart() {
                self.commands.extend(watch.call.plugin.map(Command::Restart));
            }
        }
        self.meters.retain(|approval, _| {
            let in_use = self.watches.iter().any(|watch| is_metered(watch, approval));
            if !in_use {
                self.commands.push(Command::Metered(approval.clone(), MeterReading::Closed));
            }
            in_use
        });
        std::mem::take(&mut self.commands)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.watches.iter().filter_map(Watch::next_deadline).min()
    }

    fn attribute(&mut self, change: &Change, now: Instant) {
        let (watches, mut context) = self.split(now);
        let explained_by = (watches.iter().rev())
            .find(|watch| watch.is_watched() && watch.explains(change.kind))
            .map(|watch| watch.call.id.clone());
        for watch in watches.iter_mut().filter(|watch| watch.is_watched()) {
            match &explained_by {
                _ if watch.explains(change.kind) => {
                    watch.note(change.clone(), Attribution::Declared)
                }
                Some(other) => watch.note(change.clone(), Attribution::DeclaredBy(other.clone())),
                None => watch.undeclared(change.clone(), &mut context),
            }
        }
    }

    /// A meter that is running already knows best what is left.
    fn install(&mut self, meter: Meter) -> GrantId {
        self.meters.entry(meter.approval.clone()).or_insert(meter).approval.clone()
    }

    fn measure(&mut self, change: &Change, now: Instant) {
        if change.kind == EffectKind::LoggedOutOrSwitched {
            return self.break_meters("the character left while its spending was measured", now);
        }
        if !matches!(change.kind, EffectKind::SpentGil | EffectKind::SpentCurrency) {
            return;
        }
        for (approval, mut meter) in std::mem::take(&mut self.meters) {
            let blameless = self.is_superseded(&approval, change.kind);
            let left = meter.left.checked_sub(change.amount);
            let why = match left {
                _ if meter.currency_id != change.currency_id && blameless => None,
                _ if meter.currency_id != change.currency_id => {
                    Some(format!("{}, which the spending approval is not for", change.detail()))
                }
                None if !blameless => {
                    let over = change.amount - meter.left;
                    Some(format!("{over} {} spent beyond the spending approval", change.what))
                }
                _ => {
                    meter.left = left.unwrap_or(0);
                    self.commands
                        .push(Command::Metered(approval.clone(), MeterReading::Left(meter.left)));
                    None
                }
            };
            match why {
                Some(why) => self.break_meter(approval, why, change.kind, |_| true, now),
                None => drop(self.meters.insert(approval, meter)),
            }
        }
    }

    /// Whether the approval's calls have all ended, and a later call declared this kind of change.
    fn is_superseded(&self, approval: &GrantId, kind: EffectKind) -> bool {
        let mut later = self.watches.iter().rev().take_while(|watch| !is_metered(watch, approval));
        later.any(|watch| watch.is_watched() && watch.explains(kind))
            && !self.watches.iter().any(|watch| watch.is_running() && is_metered(watch, approval))
    }

    fn mark_unobserved(&mut self, now: Instant) {
        self.watches.iter_mut().for_each(|watch| watch.observed = false);
        self.break_meters(LINK_BROKE, now);
    }

    fn break_meters(&mut self, why: &str, now: Instant) {
        for meter in std::mem::take(&mut self.meters).into_values() {
            self.break_unmeasured(meter, why, now);
        }
    }

    fn break_unmeasured(&mut self, meter: Meter, why: &str, now: Instant) {
        let kind = meter.currency_id.map_or(EffectKind::SpentGil, |_| EffectKind::SpentCurrency);
        // A call that has ended is not to blame for the game going away after it.
        self.break_meter(meter.approval, why.to_owned(), kind, Watch::is_running, now);
    }

    fn break_meter(
        &mut self,
        approval: GrantId,
        why: String,
        kind: EffectKind,
        is_to_blame: fn(&Watch) -> bool,
        now: Instant,
    ) {
        let (watches, mut context) = self.split(now);
        let mut calls = Vec::new();
        for watch in watches.iter_mut().filter(|watch| is_metered(watch, &approval)) {
            watch.meter = None;
            if is_to_blame(watch) {
                watch.cause = "could not be held to its spending approval";
                watch.flag(Change::new(kind, &why, 0), &mut context);
            }
            calls.push(watch.call.id.clone());
        }
        self.commands.push(Command::Metered(approval, MeterReading::Broken { calls, why }));
    }

    fn split(&mut self, now: Instant) -> (&mut [Watch], WatchContext<'_>) {
        (
            &mut self.watches,
            WatchContext { now, settings: &self.settings, commands: &mut self.commands },
        )
    }
}

fn find<'a>(watches: &'a mut [Watch], call: &CallId) -> Option<&'a mut Watch> {
    watches.iter_mut().rev().find(|watch| watch.call.id == *call)
}

fn is_metered(watch: &Watch, approval: &GrantId) -> bool {
    watch.is_watched() && watch.meter.as_ref() == Some(approval)
}
