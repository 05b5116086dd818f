//! What the tools that use the game share: reading it, and finding names.

use std::time::Duration;

use xivmcp_messages::game::Game;
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::game::{GameRequest, SyncAtOnce};
use xivmcp_messages::{Refusal, refusal, refuse};

use crate::game_link::{GameError, GameLink};

/// How often a tool that waits for something looks at the game again.
pub const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// A query is repeated, since a loading screen can outlast the wait for one answer.
const QUERY_ATTEMPTS: usize = 3;
const MAX_NAMES_SHOWN: usize = 12;

/// The game as it is now, with a character in it.
pub async fn read_game(link: &GameLink) -> Result<Game, Refusal> {
    query(link, &SyncAtOnce).await?;
    let game = link.state().borrow().clone();
    if game.logged_in == Some(false) {
        refuse!("No character is logged in."; caller: "Ask the player to log in.");
    }
    Ok(game)
}

/// Sends a request that changes nothing. `None` if the link lacks that ability.
pub async fn query<R: GameRequest>(
    link: &GameLink,
    request: &R,
) -> Result<Option<R::Reply>, Refusal> {
    for _ in 0..QUERY_ATTEMPTS {
        match link.request(request).await {
            Err(GameError::NoAnswer) => {}
            outcome => return if_supported(outcome),
        }
    }
    Err(GameError::NoAnswer.into())
}

pub fn if_supported<T>(outcome: Result<T, GameError>) -> Result<Option<T>, Refusal> {
    match outcome {
        Ok(reply) => Ok(Some(reply)),
        Err(GameError::Unable) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Refuses a value that the game has not reported, so that it is never taken for zero or empty.
pub fn require_known<T>(what: &str, value: Option<T>) -> Result<T, Refusal> {
    value.ok_or_else(|| refusal!("The game has not reported {what} yet. Try again in a moment."))
}

/// Finds a candidate by its whole name, or else by part of it. An ambiguous part is refused.
pub fn find_by_name<T>(
    name: &str,
    candidates: impl IntoIterator<Item = T>,
    name_of: impl Fn(&T) -> &str,
) -> Result<Option<T>, Refusal> {
    let wanted = name.trim().to_lowercase();
    let mut partial = Vec::new();
    for candidate in candidates {
        let found = name_of(&candidate).to_lowercase();
        if found == wanted {
            return Ok(Some(candidate));
        }
        if !wanted.is_empty() && found.contains(&wanted) {
            partial.push(candidate);
        }
    }
    if partial.windows(2).any(|pair| name_of(&pair[0]) != name_of(&pair[1])) {
        let names = name_list(partial.iter().map(&name_of));
        refuse!("{} could be {names}.", quoted(name); caller: "Give the whole name.");
    }
    Ok(partial.into_iter().next())
}

/// A few distinct names, quoted and joined for a sentence.
pub fn name_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut shown = Vec::new();
    for name in names.map(quoted) {
        if shown.len() < MAX_NAMES_SHOWN && !shown.contains(&name) {
            shown.push(name);
        }
    }
    if shown.is_empty() { "nothing".into() } else { shown.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(name: &str) -> Result<Option<&'static str>, Refusal> {
        find_by_name(name, ["Hi-Potion", "Potion", "Iron Ore", "Iron Ore"], |name| name)
    }

    #[test]
    fn an_exact_name_wins_and_a_part_must_leave_no_doubt() {
        assert_eq!(find(" potion"), Ok(Some("Potion")));
        assert_eq!(find("ore"), Ok(Some("Iron Ore")));
        assert_eq!((find("ether"), find("")), (Ok(None), Ok(None)));
        assert!(find("pot").unwrap_err().to_string().contains(r#""Hi-Potion", "Potion""#));
    }
}
