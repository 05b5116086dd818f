//! The `wait_until_arrived` tool, for a trip that the player makes by hand.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::game::{Game, Place, Position};
use xivmcp_messages::tool::{ToolKind, UsableIn};
use xivmcp_messages::wire::abilities::distance;
use xivmcp_messages::{Refusal, refuse};

use super::spec;
use crate::game_link::{GameError, GameLink};
use crate::own_tools::character_call::CharacterCall;
use crate::own_tools::navigation::{find_flag, find_zone, is_in_zone, map_position};
use crate::own_tools::{OwnCall, OwnTool, ToolSpec};

#[derive(Deserialize, JsonSchema)]
pub(super) struct WaitUntilArrived {
    /// Name or id. Default with x and y: the present zone.
    zone: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
    /// In map units. Default 0.5.
    radius: Option<f64>,
}

const DEFAULT_RADIUS: f64 = 0.5;

impl OwnTool for WaitUntilArrived {
    const SPEC: ToolSpec = spec(
        "wait_until_arrived",
        ToolKind::Reads,
        UsableIn::AnyJob,
        "Waits until the character is at a place, without moving it: a zone, x and y, or with no arguments the map flag. Use it after set_map_flag when the player travels by hand; navigate_to waits by itself. Needs the game; fails if no flag is set.",
    );

    fn check(&self) -> Result<(), Refusal> {
        self.radius().and(self.position()).map(drop)
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        call.cancel.unless(self.wait(&call)).await?
    }
}

impl WaitUntilArrived {
    fn radius(&self) -> Result<f64, Refusal> {
        let radius = self.radius.unwrap_or(DEFAULT_RADIUS);
        if radius <= 0.0 {
            refuse!("Nobody arrives within a radius of {radius}. Give one above 0, or none.");
        }
        Ok(radius)
    }

    fn position(&self) -> Result<Option<Position>, Refusal> {
        match (self.x, self.y) {
            (Some(x), Some(y)) => map_position(x, y).map(Some),
            (None, None) => Ok(None),
            _ => refuse!("x and y go together. Give both, or neither."),
        }
    }

    async fn wait(self, call: &OwnCall) -> Result<Value, Refusal> {
        let radius = self.radius()?;
        let mut game = call.ports.game.state();
        let breaks = game.borrow().breaks;
        let bound_call = CharacterCall::new(call, &game.borrow());
        let (zone, position) = self.destination(&call.ports.game).await?;
        let place =
            position.map(|Position { x, y }| format!(" at ({x:.1}, {y:.1})")).unwrap_or_default();
        call.reporter
            .waits(&format!("Waiting for the character to reach {}{place}.", zone.name), None);
        call.set_task(Some(&format!("Go to {}{place}.", zone.name)));
        let is_there = |game: &Game| {
            let near = |target| game.position.is_some_and(|here| distance(here, target) <= radius);
            is_in_zone(game, &zone) && position.is_none_or(near)
        };
        let ends =
            |game: &Game| game.breaks != breaks || bound_call.is_another(game) || is_there(game);
        let seen = game.wait_for(ends).await.ok().map(|game| game.clone());
        let game = seen.filter(|game| game.breaks == breaks).ok_or(GameError::NotLinked)?;
        if bound_call.is_another(&game) {
            return Err(bound_call.end_for_another().await);
        }
        Ok(json!({"arrived": true, "zone": game.zone, "position": game.position}))
    }

    async fn destination(self, link: &GameLink) -> Result<(Place, Option<Position>), Refusal> {
        Ok(match (self.zone.as_deref(), self.position()?) {
            (None, None) => find_flag(link).await.map(|flag| (flag.zone, Some(flag.position)))?,
            (zone, position) => (find_zone(link, zone).await?.place, position),
        })
    }
}
