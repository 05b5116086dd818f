//! Merges what the game link reports into what is known, and says what was lost on the way.

use xivmcp_messages::effect::EffectKind;
use xivmcp_messages::game::{Game, Holdings, Place};
use xivmcp_messages::text;
use xivmcp_messages::wire::game::StateUpdate;

/// Far more kinds than the game has items.
const MAX_HOLDINGS: usize = 100_000;
const NAME_CHARS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Change {
    pub kind: EffectKind,
    /// What was lost, or for a change that has no amount, what happened.
    pub what: String,
    pub amount: u64,
    /// Set for a currency other than gil.
    pub currency_id: Option<String>,
}

impl Change {
    pub fn new(kind: EffectKind, what: impl Into<String>, amount: u64) -> Self {
        Self { kind, what: what.into(), amount, currency_id: None }
    }

    pub fn detail(&self) -> String {
        let Self { what, amount, .. } = self;
        match (self.kind, amount) {
            (_, 0) => what.clone(),
            (EffectKind::SpentGil | EffectKind::SpentCurrency, _) => {
                format!("{amount} {what} spent")
            }
            (EffectKind::ItemsRemoved, _) => format!("{amount} {what} removed"),
            (_, 1) => format!("1 {what} sent"),
            _ => format!("{amount} {what}s sent"),
        }
    }
}

/// Gains are never changes, and what is unknown on either side never reads as a loss.
pub(super) fn merge(game: &mut Game, update: StateUpdate) -> Vec<Change> {
    let character = update.character.filter(|id| !id.is_empty());
    let was_out = game.logged_in == Some(false);
    let is_out = update.logged_in.map_or(was_out, |logged_in| !logged_in);
    let switched =
        !is_out && matches!((&game.character, &character), (Some(old), Some(new)) if old != new);
    let logged_out = is_out && game.logged_in == Some(true);

    let mut changes = Vec::new();
    if switched {
        forget_character(game);
    }
    game.logged_in = update.logged_in.or(game.logged_in);
    if is_out {
        // What the game shows without a character is not that character's.
        let change = Change::new(EffectKind::LoggedOutOrSwitched, "logged out", 0);
        return logged_out.then_some(change).into_iter().collect();
    }
    game.character = character.or(game.character.take());
    game.character_name = update.character_name.or(game.character_name.take());
    game.position = update.position.or(game.position);
    merge_place(&mut game.zone, update.zone, &mut changes);
    merge_place(&mut game.world, update.world, &mut changes);
    if let Some(spent) = decrease(game.gil, update.gil) {
        changes.push(Change::new(EffectKind::SpentGil, "gil", spent));
    }
    game.gil = update.gil.or(game.gil);
    if let Some(sent) = decrease(update.chat_sent, game.chat_sent) {
        changes.push(Change::new(EffectKind::ChatSent, "chat message", sent));
    }
    game.chat_sent = update.chat_sent.or(game.chat_sent);
    merge_holdings(
        &mut game.currencies,
        update.currencies,
        EffectKind::SpentCurrency,
        &mut changes,
    );
    merge_holdings(&mut game.items, update.items, EffectKind::ItemsRemoved, &mut changes);

    if switched {
        vec![Change::new(EffectKind::LoggedOutOrSwitched, "switched to another character", 0)]
    } else if was_out {
        // Whatever differs happened while the character was away.
        Vec::new()
    } else {
        changes
    }
}

pub(super) fn forget_character(game: &mut Game) {
    let Game { linked, practice, breaks, installed, .. } = std::mem::take(game);
    *game = Game { linked, practice, breaks, installed, ..Game::default() };
}

pub(super) fn item_total(game: &Game) -> Option<u64> {
    let items = game.items.as_ref()?;
    Some(items.values().fold(0, |total: u64, item| total.saturating_add(item.count)))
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
    kind: EffectKind,
    changes: &mut Vec<Change>,
) {
    let Some(reported) = reported else { return };
    let known = known.get_or_insert_default();
    for (id, mut holding) in reported {
        let old = known.remove(&id);
        holding.name = match &old {
            Some(old) if holding.name.is_empty() => old.name.clone(),
            _ => name_or_id(&holding.name, &id),
        };
        if let Some(lost) = decrease(old.map(|old| old.count), Some(holding.count)) {
            let currency_id = (kind == EffectKind::SpentCurrency).then(|| id.clone());
            changes.push(Change { currency_id, ..Change::new(kind, &holding.name, lost) });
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
            .flat_map(|update| merge(&mut game, serde_json::from_value(update.clone()).unwrap()))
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
