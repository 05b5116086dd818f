//! The game, as `game` and `count()` show it. What is unknown is missing, never zero.

use std::collections::HashMap;

use serde_json::Value;
use xivmcp_messages::game::{Game, Holdings};
use xivmcp_messages::text;

use super::names::folded;

/// The fields of the `State` notification.
pub(super) const FIELDS: [&str; 14] = [
    "gil",
    "zone",
    "world",
    "position",
    "items",
    "currencies",
    "freeSlots",
    "conditions",
    "loggedIn",
    "character",
    "characterName",
    "chatSent",
    "chatTyped",
    "playerInput",
];

pub(super) fn state(game: &Game) -> Value {
    let known = |holdings: &Option<Holdings>| {
        let mut holdings = holdings.clone()?;
        holdings.retain(|_, held| !held.outdated);
        Some(holdings)
    };
    let mut state = serde_json::json!(game);
    state["items"] = serde_json::json!(known(&game.items));
    state["currencies"] = serde_json::json!(known(&game.currencies));
    state["chatSent"] = game.chat_sent.into();
    state["chatTyped"] = game.chat_sent.map(|_| game.chat_typed).into();
    state["playerInput"] = game.player_input.into();
    let fields = FIELDS.into_iter().map(|field| (field, state[field].take()));
    fields.filter(|(_, value)| !value.is_null()).collect()
}

/// How much the character holds, by id and by name in lower case.
#[derive(Debug, Default)]
pub(super) struct Counts {
    /// `None` where the last report was unreadable.
    held: HashMap<String, Option<u64>>,
    are_items_known: bool,
}

impl Counts {
    pub fn of(game: &Game) -> Self {
        let mut held = HashMap::new();
        for (id, holding) in game.items.iter().chain(&game.currencies).flatten() {
            let count = (!holding.outdated).then_some(holding.count);
            held.insert(id.clone(), count);
            // An item of high quality has an id of its own, and the same name.
            let total = held.entry(folded(&holding.name).collect()).or_insert(Some(0_u64));
            *total = total.zip(count).map(|(total, count)| total.saturating_add(count));
        }
        held.insert("gil".to_owned(), game.gil);
        Self { held, are_items_known: game.items.is_some() }
    }

    pub fn count(&self, name_or_id: &str) -> Result<u64, String> {
        let held = self.held.get(&folded(name_or_id.trim()).collect::<String>());
        held.copied().unwrap_or(self.are_items_known.then_some(0)).ok_or_else(|| {
            format!(
                "the game has not said how much {} the character holds. Try again once it is \
                 connected and logged in",
                text::quoted(name_or_id)
            )
        })
    }
}
