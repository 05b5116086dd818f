//! What the expressions of one call can name: its arguments, its steps' values, and the game.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use tokio::task::spawn_blocking;
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::game::{Game, Holdings};

use super::format::{Step, Tool};
use crate::clock::Clock;
use crate::expression::Scope;
use crate::game_link::GameLink;

/// The names that no step can set.
pub const GIVEN_NAMES: [&str; 7] = ["args", "gained", "now", "plugins", "game", "count", "failed"];

pub(super) struct Values {
    /// Shared with the thread that evaluates, and so kept if the call is cancelled meanwhile.
    scope: Arc<Scope>,
    game: GameLink,
    clock: Clock,
    /// Who was logged in when the call began, and what they held.
    character: Option<String>,
    items: Option<Holdings>,
}

/// Every name of a tool. A value is null until its step has run, so that `stop` can read any.
pub(super) fn initial(tool: &Tool, args: &Value) -> Scope {
    let or_default = tool.args.iter().map(|(name, argument)| {
        let given = args.get(&**name).filter(|given| !given.is_null());
        (name.to_string(), given.or(argument.default.as_ref()).cloned().unwrap_or_default())
    });
    let mut values = Map::from_iter([("args".to_owned(), or_default.collect())]);
    values.extend(seen(&Game::default(), None, 0));
    for step in tool.steps() {
        let empty = if matches!(step, Step::Add(..)) { json!([]) } else { Value::Null };
        values.extend(step.sets().map(|name| (name.to_string(), empty)));
    }
    Scope { values, ..Scope::default() }
}

/// The names that follow the game and the clock.
fn seen(game: &Game, at_start: Option<&Holdings>, now: i64) -> [(String, Value); 3] {
    let gained = game.items.iter().flatten().filter_map(|(id, held)| {
        let before = at_start?.get(id).map_or(0, |held| held.count);
        let count = held.count.checked_sub(before).filter(|more| *more > 0)?;
        Some(json!({"id": id, "name": held.name, "count": count}))
    });
    let plugins = game.installed.iter().filter(|it| it.loaded).map(|it| it.plugin.as_str());
    [
        ("gained".into(), gained.collect()),
        ("plugins".into(), plugins.collect()),
        ("now".into(), now.into()),
    ]
}

impl Values {
    pub fn new(tool: &Tool, args: &Value, game: &GameLink, clock: &Clock) -> Self {
        let Game { character, items, .. } = game.current().clone();
        let scope = Arc::new(initial(tool, args));
        Self { scope, game: game.clone(), clock: clock.clone(), character, items }
    }

    pub fn has_same_character(&self) -> bool {
        let game = self.game.current();
        self.character.is_none()
            || (game.character == self.character && game.logged_in != Some(false))
    }

    pub fn set(&mut self, name: &str, value: Value) {
        Arc::make_mut(&mut self.scope).values.insert(name.to_owned(), value);
    }

    pub fn take(&mut self, name: &str) -> Value {
        Arc::make_mut(&mut self.scope).values.get_mut(name).map(Value::take).unwrap_or_default()
    }

    /// Has one of the functions of `expression` read `source`, with the game as it is now.
    pub async fn apply<T: Send + 'static>(
        &mut self,
        source: &str,
        function: fn(&str, &Scope) -> Result<T, AttributedText>,
    ) -> Result<T, String> {
        let game = self.game.current().clone();
        let scope = Arc::make_mut(&mut self.scope);
        scope.values.extend(seen(&game, self.items.as_ref(), self.clock.now().as_second()));
        scope.game = Some(game);
        let (source, scope) = (source.to_owned(), self.scope.clone());
        let outcome = spawn_blocking(move || function(&source, &scope)).await;
        outcome.map_err(|_| "An expression could not be worked out.")?.map_err(|why| why.text)
    }
}
