//! Getting around: walking, teleporting and loading screens, all much quicker than real ones.

use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::game::Position;
use xivmcp_messages::wire::abilities::{distance, is_on_a_map};
use xivmcp_messages::{Refusal, refuse};

use super::World;
use crate::practice::content::Area;

const MAP_UNITS_PER_SECOND: f64 = 4.0;
const CAST: Duration = Duration::from_millis(500);
const LOADING_SCREEN: Duration = Duration::from_millis(400);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Movement {
    Still,
    Walking { to: Position, then_enter: Option<&'static Area> },
    Casting { until: Instant, to: &'static Area, at: Position, cost: u64 },
    Loading { until: Instant, then_walk_to: Option<Position> },
}

impl World {
    pub(super) fn is_loading(&self) -> bool {
        matches!(self.movement, Movement::Loading { .. })
    }

    /// Where the walk that is under way will end, or else where the character stands.
    pub(super) fn resting_position(&self) -> Position {
        match self.movement {
            Movement::Walking { to, .. } | Movement::Loading { then_walk_to: Some(to), .. } => to,
            _ => self.character.position,
        }
    }

    pub(super) fn walk_to(&mut self, to: Position) {
        self.start_moving(Movement::Walking { to, then_enter: None });
    }

    pub(super) fn walk_to_flag(&mut self, across_zones: bool) -> Result<(), Refusal> {
        match self.flag {
            None => refuse!("No flag is set on the map. Set one first."),
            Some((area, _)) if area.id != self.character.area.id && !across_zones => {
                refuse!("The flag is in {}. Travel there first.", area.name)
            }
            Some((area, position)) => self.go_on_foot(area, Some(position)),
        }
    }

    pub(super) fn go_on_foot(
        &mut self,
        to: &'static Area,
        at: Option<Position>,
    ) -> Result<(), Refusal> {
        if to.id == self.character.area.id {
            self.walk_to(at.unwrap_or(to.entrance));
        } else {
            self.require_way_to(to)?;
            self.enter(to, to.entrance, at);
        }
        Ok(())
    }

    fn require_way_to(&self, area: &Area) -> Result<(), Refusal> {
        self.require_outside_duty()?;
        if area.is_duty() {
            refuse!("{} is a duty. Enter it as one.", area.name);
        }
        Ok(())
    }

    pub(super) fn teleport(&mut self, to: &'static Area) -> Result<(), Refusal> {
        self.require_way_to(to)?;
        let Some(aetheryte) = to.aetheryte() else {
            refuse!("{} has no aetheryte. Go there on foot.", to.name);
        };
        // Only checks that the gil is there. It is paid when the cast ends.
        self.server_inventory().pay(aetheryte.cost)?;
        let at = aetheryte.position.unwrap_or(to.entrance);
        self.start_moving(Movement::Casting {
            until: self.now + CAST,
            to,
            at,
            cost: aetheryte.cost,
        });
        Ok(())
    }

    pub(super) fn go_to_inn(&mut self) -> Result<(), Refusal> {
        self.require_outside_duty()?;
        let Some((innkeeper, room)) = self.character.area.inn() else {
            refuse!("{} has no inn. Teleport to a city first.", self.character.area.name);
        };
        self.start_moving(Movement::Walking { to: innkeeper, then_enter: Some(room) });
        Ok(())
    }

    /// A loading screen cannot be stopped, but the walk that was to follow it can.
    pub(super) fn stop(&mut self) {
        self.movement = match self.movement {
            Movement::Loading { until, .. } => Movement::Loading { until, then_walk_to: None },
            _ => Movement::Still,
        };
    }

    pub(super) fn enter(&mut self, area: &'static Area, at: Position, then: Option<Position>) {
        self.character.area = area;
        self.character.position = at;
        self.start_moving(Movement::Loading {
            until: self.now + LOADING_SCREEN,
            then_walk_to: then,
        });
    }

    pub(super) fn advance_movement(&mut self, elapsed: Duration) {
        match self.movement {
            Movement::Walking { to, then_enter } => {
                let stride = MAP_UNITS_PER_SECOND * elapsed.as_secs_f64();
                self.character.position = toward(self.character.position, to, stride);
                match then_enter {
                    _ if self.character.position != to => {}
                    Some(room) => self.enter(room, room.entrance, None),
                    None => self.stop(),
                }
            }
            Movement::Casting { until, to, at, cost } if until <= self.now => {
                match self.ask_server(|inventory| inventory.pay(cost)) {
                    Ok(()) => self.enter(to, at, None),
                    Err(_) => self.stop(),
                }
            }
            Movement::Loading { until, then_walk_to } if until <= self.now => {
                self.logged_in = true;
                self.movement = Movement::Still;
                if let Some(to) = then_walk_to {
                    self.walk_to(to);
                }
            }
            _ => {}
        }
    }

    fn start_moving(&mut self, movement: Movement) {
        self.retainer_summoned = false;
        self.activity = None;
        self.movement = movement;
    }
}

pub(super) fn on_the_map(position: Position) -> Result<Position, Refusal> {
    if !is_on_a_map(position) {
        refuse!("That spot is off the map. Use the coordinates that the map shows.");
    }
    Ok(position)
}

fn toward(from: Position, to: Position, stride: f64) -> Position {
    let left = distance(from, to);
    if stride >= left {
        return to;
    }
    let along = |from: f64, to: f64| from + (to - from) * stride / left;
    Position { x: along(from.x, to.x), y: along(from.y, to.y) }
}
