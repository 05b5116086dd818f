//! Merges what the game link reports into what is known, and says what was lost on the way.

use xivmcp_messages::actor::observer::UnreadableField;
use xivmcp_messages::change::Change;
use xivmcp_messages::effect::{EffectKind, EffectKinds};
use xivmcp_messages::game::{Game, Holdings, Place};
use xivmcp_messages::ids::CurrencyId;
use xivmcp_messages::ledger::Asset;
use xivmcp_messages::text;
use xivmcp_messages::wire::game::StateUpdate;

/// Far more kinds than the game has items.
const MAX_HOLDINGS: usize = 100_000;
const NAME_CHARS: usize = 100;

/// What one report changed.
#[derive(Debug, Default)]
pub(super) struct Diff {
    /// What a call must have declared.
    pub changes: Vec<Change>,
    /// These are never effects, and matter only to the ledger.
    pub gains: Vec<Change>,
    /// Those of the lost items that the link marks as consumable.
    pub consumables: Vec<Asset>,
    pub had_input: bool,
    /// The character or its conditions changed, which may bear on waiting calls.
    pub situation_changed: bool,
    pub character_left: bool,
    /// The server forced a logout.
    pub was_disconnected: bool,
}

/// What is unknown on either side never reads as a loss or a gain.
pub(super) fn merge(game: &mut Game, update: StateUpdate) -> Diff {
    let character = update.character.clone().filter(|id| !id.is_empty());
    let was_out = game.logged_in == Some(false);
    let is_out = update.logged_in.map_or(was_out, |logged_in| !logged_in);
    let switched =
        !is_out && matches!((&game.character, &character), (Some(old), Some(new)) if old != new);
    let logged_out = is_out && game.logged_in == Some(true);
    let conditions =
        update.conditions.unwrap_or(if switched { Default::default() } else { game.conditions });
    let mut diff = Diff {
        had_input: decrease(update.player_input, game.player_input).is_some(),
        situation_changed: (character.is_some() && character != game.character)
            || conditions != game.conditions,
        character_left: switched || logged_out,
        was_disconnected: logged_out && update.disconnected == Some(true),
        ..Diff::default()
    };
    if switched {
        forget_character(game);
    }
    game.player_input = update.player_input.or(game.player_input);
    game.conditions = conditions;
    game.logged_in = update.logged_in.or(game.logged_in);
    // What the game shows without a character is not that character's.
    if !is_out {
        game.character = character.or(game.character.take());
        merge_character(game, update, &mut diff);
    }
    if was_out {
        // Whatever differs happened while the character was away.
        diff.changes.clear();
        diff.gains.clear();
    }
    if diff.character_left && !diff.was_disconnected {
        let what = if switched { "switched to another character" } else { "logged out" };
        diff.changes.push(Change::new(EffectKind::LoggedOutOrSwitched, what, 0));
    }
    diff
}

fn merge_character(game: &mut Game, update: StateUpdate, diff: &mut Diff) {
    game.character_name = update.character_name.or(game.character_name.take());
    game.position = update.position.or(game.position);
    game.free_slots = update.free_slots.or(game.free_slots);
    merge_place(&mut game.zone, update.zone, &mut diff.changes);
    merge_place(&mut game.world, update.world, &mut diff.changes);
    diff.compare(Asset::Currency(CurrencyId::gil()), "gil", game.gil, update.gil);
    game.gil = update.gil.or(game.gil);

    let typed = decrease(update.chat_typed, Some(game.chat_typed)).unwrap_or(0);
    if let Some(sent) = decrease(decrease(update.chat_sent, game.chat_sent), Some(typed)) {
        diff.changes.push(Change::new(EffectKind::ChatSent, "chat message", sent));
    }
    game.chat_sent = update.chat_sent.or(game.chat_sent);
    game.chat_typed = update.chat_typed.unwrap_or(game.chat_typed);

    merge_holdings(&mut game.currencies, update.currencies, |id| Asset::Currency(id.into()), diff);
    merge_holdings(&mut game.items, update.items, |id| Asset::Item(id.to_owned()), diff);
}

impl Diff {
    fn compare(&mut self, asset: Asset, name: &str, before: Option<u64>, after: Option<u64>) {
        let kind = match &asset {
            Asset::Currency(id) => EffectKind::spending(id),
            Asset::Item(_) => EffectKind::ItemsRemoved,
        };
        let change =
            |amount| Change { asset: Some(asset.clone()), ..Change::new(kind, name, amount) };
        self.changes.extend(decrease(before, after).map(change));
        self.gains.extend(decrease(after, before).map(change));
    }
}

/// Makes unknown what a report got wrong, so that no later call is blamed for the difference.
/// Returns the kinds of change that may have been missed.
pub(super) fn forget_unreadable(game: &mut Game, unreadable: &[UnreadableField]) -> EffectKinds {
    let mut missed = EffectKinds::empty();
    for UnreadableField { field, entry, .. } in unreadable {
        match field.as_str() {
            "position" => game.position = None,
            "gil" => game.gil = None,
            "zone" => game.zone = None,
            "world" => game.world = None,
            "chatSent" | "chatTyped" => game.chat_sent = None,
            "currencies" => mark_outdated(&mut game.currencies, entry.as_ref()),
            "items" => mark_outdated(&mut game.items, entry.as_ref()),
            "character" => forget_character(game),
            _ => {}
        }
        missed |= match field.as_str() {
            "gil" => EffectKind::SpentGil.into(),
            "zone" | "world" => EffectKind::Moved.into(),
            "chatSent" | "chatTyped" => EffectKind::ChatSent.into(),
            "currencies" => EffectKind::SpentCurrency.into(),
            "items" => EffectKind::ItemsRemoved.into(),
            "character" | "loggedIn" => EffectKinds::all(),
            _ => EffectKinds::empty(),
        };
    }
    missed
}

fn mark_outdated(holdings: &mut Option<Holdings>, only: Option<&String>) {
    for (id, holding) in holdings.iter_mut().flatten() {
        holding.outdated |= only.is_none_or(|only| only == id);
    }
}

fn forget_character(game: &mut Game) {
    let Game { linked, practice, breaks, installed, player_input, .. } = std::mem::take(game);
    *game = Game { linked, practice, breaks, installed, player_input, ..Game::default() };
}

fn decrease(from: Option<u64>, to: Option<u64>) -> Option<u64> {
    from?.checked_sub(to?).filter(|amount| *amount > 0)
}

fn merge_place(known: &mut Option<Place>, reported: Option<Place>, changes: &mut Vec<Change>) {
    // The game says 0 for a place while it is between two.
    let Some(Place { id, name }) = reported.filter(|place| place.id != 0) else { return };
    let place = Place { id, name: name_or_id(&name, id) };
    if let Some(old) = known.as_ref().filter(|old| old.id != id) {
        let trip = format!("moved from {} to {}", old.name, place.name);
        changes.push(Change::new(EffectKind::Moved, trip, 0));
    }
    *known = Some(place);
}

fn merge_holdings(
    known: &mut Option<Holdings>,
    reported: Option<Holdings>,
    asset_of: fn(&str) -> Asset,
    diff: &mut Diff,
) {
    let Some(reported) = reported else { return };
    // In the first report nothing is gained. After it, what was not there was zero.
    let count_if_new = known.is_some().then_some(0);
    let known = known.get_or_insert_default();
    for (id, mut holding) in reported {
        let old = known.remove(&id);
        holding.name = match &old {
            Some(old) if holding.name.is_empty() => old.name.clone(),
            _ => name_or_id(&holding.name, &id),
        };
        // A link need not repeat an item's marks when only its count changes.
        holding.consumable |= old.as_ref().is_some_and(|old| old.consumable);
        holding.precious |= old.as_ref().is_some_and(|old| old.precious);
        let before = old.map_or(count_if_new, |old| (!old.outdated).then_some(old.count));
        diff.compare(asset_of(&id), &holding.name, before, Some(holding.count));
        if holding.consumable && before > Some(holding.count) {
            diff.consumables.push(asset_of(&id));
        }
        if holding.count > 0 && known.len() < MAX_HOLDINGS {
            known.insert(id, holding);
        }
    }
}

fn name_or_id(name: &str, id: impl std::fmt::Display) -> String {
    text::line(&if name.is_empty() { format!("#{id}") } else { name.to_owned() }, NAME_CHARS)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[track_caller]
    fn check(updates: Value, expected: &[&str]) {
        let mut game = Game::default();
        let first = json!({
            "loggedIn": true, "character": "a", "gil": 1000, "chatSent": 0,
            "zone": {"id": 1, "name": "Limsa"}, "world": {"id": 1, "name": "Lich"},
            "currencies": {"28": {"name": "Poetics", "count": 80}},
            "items": {"1": {"name": "Ore", "count": 12}},
        });
        let updates = std::iter::once(&first).chain(updates.as_array().unwrap());
        let seen: Vec<_> = updates
            .flat_map(|update| {
                merge(&mut game, serde_json::from_value(update.clone()).unwrap()).changes
            })
            .map(|change| change.detail())
            .collect();
        assert_eq!(seen, expected);
    }

    #[test]
    fn each_kind_of_loss_is_named_with_its_amount() {
        check(json!([{"gil": 500}]), &["500 gil spent"]);
        check(json!([{"currencies": {"28": {"count": 30}}}]), &["50 Poetics spent"]);
        check(json!([{"items": {"1": {"name": "Ore", "count": 0}}}]), &["12 Ore removed"]);
        check(json!([{"world": {"id": 2, "name": "Odin"}}]), &["moved from Lich to Odin"]);
        check(
            json!([{"chatSent": 1}, {"chatSent": 3}]),
            &["1 chat message sent", "2 chat messages sent"],
        );
        check(json!([{"loggedIn": false}, {"loggedIn": false}]), &["logged out"]);
    }

    #[test]
    fn gains_and_steps_within_a_zone_are_no_effects() {
        let more = json!({"1": {"count": 13}, "2": {"name": "Log", "count": 1}});
        check(json!([{"gil": 2000, "items": more, "position": {"x": 1, "y": 2}}]), &[]);
    }

    #[test]
    fn each_change_counts_and_not_the_net_result() {
        check(json!([{"gil": 900}, {"gil": 1000}]), &["100 gil spent"]);
        check(
            json!([{"zone": {"id": 2, "name": "Mist"}}, {"zone": {"id": 1, "name": "Limsa"}}]),
            &["moved from Limsa to Mist", "moved from Mist to Limsa"],
        );
        check(json!([{"items": {"1": {"count": 11}, "2": {"count": 1}}}]), &["1 Ore removed"]);
    }

    #[test]
    fn unknown_is_not_zero() {
        check(json!([{}, {"gil": null, "items": {}, "zone": {"id": 0}}, {"gil": 1000}]), &[]);
        check(
            json!([
                {"loggedIn": false, "character": "", "gil": 0, "items": {"1": {"count": 0}}},
                {"loggedIn": true, "character": "a", "gil": 900},
                {"gil": 800, "items": {"1": {"count": 11}}},
            ]),
            &["logged out", "100 gil spent", "1 Ore removed"],
        );
        check(
            json!([{"character": "b", "gil": 5, "zone": {"id": 9}}, {"items": {"1": {"count": 2}}}]),
            &["switched to another character"],
        );
    }
}
