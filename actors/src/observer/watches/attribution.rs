//! Whose each change is: a call's, the player's, or nobody's.

use enumset::enum_set;
use tokio::time::Instant;
use xivmcp_messages::actor::gate::Observation;
use xivmcp_messages::actor::observer::WatchRules;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::change::Change;
use xivmcp_messages::effect::{EffectKind, EffectKinds};
use xivmcp_messages::game::Game;
use xivmcp_messages::ids::Asker;
use xivmcp_messages::ledger::{Asset, LedgerChange, LedgerEntry, Who};
use xivmcp_messages::limits::{CONSUMED_AT_ONCE, GIL_WHILE_PLAYING};
use xivmcp_messages::settings::AtControls;

use super::{Command, Watches};
use crate::observer::diff::Diff;
use crate::observer::watch::{Attribution, Circumstances, Watch};

const BRING_NO_GAIN: Capabilities = enum_set!(
    Capability::MoveCharacter
        | Capability::Network
        | Capability::ChatSend
        | Capability::Login
        | Capability::EditSettings
);

impl Watches {
    pub(super) fn take_diff(&mut self, diff: Diff, game: &Game, rules: &WatchRules, now: Instant) {
        if diff.had_input {
            self.last_input = Some(now);
        }
        if diff.situation_changed {
            self.commands.push(Command::Tell(Observation::GameChanged));
        }
        if diff.was_disconnected {
            self.commands.push(Command::PauseJobs);
        }
        let mut unexplained = EffectKinds::empty();
        for change in diff.changes {
            let circumstances = self.circumstances(&change, rules, now);
            let explainer = if circumstances.protected {
                None
            } else {
                self.attribute(&change, &diff.consumables, now)
            };
            if explainer.is_none() {
                unexplained |= change.kind;
                self.flag_all(&change, circumstances, now);
            }
            // What was flagged stays unexplained until the player says that it was theirs.
            let is_flagged =
                !circumstances.is_players && self.watches.iter().any(|it| it.call.plugin.is_some());
            self.record(&change, -1, explainer, circumstances.at_controls && !is_flagged, game);
            self.measure(&change, explainer, circumstances, now);
        }
        for gain in diff.gains {
            let gainer =
                self.watches.iter().rposition(|watch| !watch.declared.is_subset(BRING_NO_GAIN));
            self.record(&gain, 1, gainer, self.is_at_controls(now), game);
        }
        for kind in unexplained {
            let patterns = self.patterns.changed(kind, self.is_at_controls(now), now);
            self.raise(patterns);
        }
        if diff.character_left {
            for index in 0..self.watches.len() {
                let why = "the character left while its spending was measured";
                self.break_unmeasured(index, why, !diff.was_disconnected, now);
            }
        }
    }

    pub(super) fn is_at_controls(&self, now: Instant) -> bool {
        self.last_input.is_some_and(|input| now - input <= self.settings.at_controls_for)
    }

    fn circumstances(&self, change: &Change, rules: &WatchRules, now: Instant) -> Circumstances {
        let at_controls = self.is_at_controls(now);
        let protected = match &change.asset {
            Some(Asset::Item(id)) => id.parse().is_ok_and(|id| rules.protected_items.contains(&id)),
            _ => false,
        };
        let is_large = change.kind == EffectKind::SpentGil && change.amount > GIL_WHILE_PLAYING;
        let is_minor = at_controls && !protected && !is_large;
        let may_excuse = self.settings.at_controls == AtControls::Hold;
        let is_players = is_minor && may_excuse && rules.while_playing.contains(change.kind);
        Circumstances { at_controls, is_minor, is_players, protected }
    }

    /// Finds the one call that explains a change, and notes the change for the audit log.
    fn attribute(&mut self, change: &Change, consumables: &[Asset], now: Instant) -> Option<usize> {
        let declared = self
            .take_stated(change)
            .or_else(|| self.watches.iter().rposition(|it| it.explains_any_amount(change)));
        let Some(explainer) = declared else { return self.consumer_of(change, consumables) };
        let (watches, mut context) = self.split(now);
        let id = watches[explainer].call.id.clone();
        for (index, watch) in watches.iter_mut().enumerate() {
            if index == explainer {
                watch.note(change.clone(), Attribution::Declared, &mut context);
            } else if watch.is_running() && !watch.declares(change.kind) {
                watch.note(change.clone(), Attribution::DeclaredBy(id.clone()), &mut context);
            }
        }
        Some(explainer)
    }

    /// Takes spending off the stated amounts, oldest call first, if they cover all of it.
    fn take_stated(&mut self, change: &Change) -> Option<usize> {
        let currency = change.currency()?;
        let left = |watch: &Watch| watch.allowance.left(currency).unwrap_or(0);
        if self.watches.iter().map(left).fold(0, u64::saturating_add) < change.amount {
            return None;
        }
        // One report can hold the purchases of two calls.
        let whole = self.watches.iter().position(|watch| left(watch) >= change.amount);
        let first = whole.or_else(|| self.watches.iter().position(|watch| left(watch) > 0))?;
        let later = self.watches.iter_mut().skip(first);
        later.fold(change.amount, |rest, watch| watch.allowance.take_stated(currency, rest));
        Some(first)
    }

    /// The call that used a consumable up, which is no effect.
    fn consumer_of(&self, change: &Change, consumables: &[Asset]) -> Option<usize> {
        let is_consumed =
            consumables.contains(change.asset.as_ref()?) && change.amount <= CONSUMED_AT_ONCE;
        let consuming = Capability::Combat | Capability::GameUi;
        self.watches.iter().rposition(|watch| is_consumed && !watch.declared.is_disjoint(consuming))
    }

    fn flag_all(&mut self, change: &Change, circumstances: Circumstances, now: Instant) {
        if self.watches.is_empty() {
            self.last_outside_calls.insert(change.kind, now);
        }
        let (watches, mut context) = self.split(now);
        for watch in watches {
            watch.undeclared(change.clone(), circumstances, &mut context);
            if circumstances.protected && watch.is_running() {
                let lost = Observation::ProtectedItemLost {
                    call: watch.call.clone(),
                    item: change.what.clone(),
                };
                context.commands.push(Command::Tell(lost));
            }
        }
    }

    /// Puts a loss (`sign` -1) or a gain in the ledger, if it is of something that is counted.
    fn record(
        &mut self,
        change: &Change,
        sign: i64,
        explainer: Option<usize>,
        by_player: bool,
        game: &Game,
    ) {
        let (Some(id), Some(asset)) = (&change.id, &change.asset) else { return };
        let call = explainer.map(|index| &self.watches[index].call);
        let who = match call {
            Some(call) => {
                Who::Caller(call.plugin.clone().map_or(call.asker.clone(), Asker::Plugin))
            }
            None if by_player => Who::Player,
            None => Who::Unexplained,
        };
        // It counts towards the caps, if a call that may spend was under watch.
        let spender = self.watches.iter().rfind(|watch| watch.spends && who == Who::Unexplained);
        let suspect = spender.map(|watch| &watch.call);
        self.commands.push(Command::Ledger(LedgerEntry::Change(LedgerChange {
            id: id.clone(),
            character: game.character.clone().unwrap_or_default(),
            asset: asset.clone(),
            name: change.what.clone(),
            amount: sign * i64::try_from(change.amount).unwrap_or(i64::MAX),
            balance: game.count_of(asset),
            who,
            call: call.or(suspect).map(|call| call.id.clone()),
            job: call.and_then(|call| call.job.clone()),
        })));
    }

    /// Time in which gil is unknown counts as not watched, so that the report names it.
    pub(super) fn note_who_is_watched(&mut self, game: &Game) {
        let is_watched = game.linked && game.logged_in != Some(false) && game.gil.is_some();
        let watched = is_watched.then(|| game.character.clone().unwrap_or_default());
        if watched != self.watched_character {
            self.commands.push(Command::Ledger(match watched.clone() {
                Some(character) => LedgerEntry::Watching {
                    character,
                    name: game.character_name.clone(),
                    gil: game.gil,
                },
                None => LedgerEntry::NotWatching,
            }));
            self.watched_character = watched;
        }
    }
}
