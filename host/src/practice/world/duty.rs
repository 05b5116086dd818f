//! Entering and leaving a duty, which is a zone of its own.

use xivmcp_messages::game::{Condition, Position};
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::lookup::Duty;
use xivmcp_messages::{Refusal, refuse};

use super::World;
use super::lookup::{duties, find};
use crate::practice::content::{Area, SASTASHA};

/// A character's stay in a duty. It outlasts a logout.
#[derive(Debug, Clone, Copy)]
pub struct DutyRun {
    pub entered_from: (&'static Area, Position),
    /// Its enemy is beaten.
    pub cleared: bool,
}

impl World {
    pub(super) fn require_outside_duty(&self) -> Result<(), Refusal> {
        if self.character.duty.is_some() {
            refuse!("The character is in {}. Leave the duty first.", self.character.area.name);
        }
        Ok(())
    }

    pub(super) fn enter_duty(&mut self, name: &str) -> Result<(), Refusal> {
        self.require_outside_duty()?;
        let found = find(duties(), name).matches;
        let Some(area) = found.first().and_then(|duty| Area::with_id(duty.territory_id)) else {
            let known: Vec<_> = duties().map(|duty| duty.name).collect();
            refuse!("No duty is called {}. Use one of: {}.", quoted(name), known.join(", "));
        };
        let entered_from = (self.character.area, self.character.position);
        self.character.duty = Some(DutyRun { entered_from, cleared: false });
        self.enter(area, area.entrance, None);
        Ok(())
    }

    /// Also ends a duty that is only a condition.
    pub(super) fn leave_duty(&mut self) -> Result<(), Refusal> {
        let was_reported = self.conditions.remove(Condition::Duty);
        match self.character.duty.take() {
            Some(DutyRun { entered_from: (area, position), .. }) => {
                self.enter(area, position, None)
            }
            None if was_reported => {}
            None => refuse!("The character is in no duty. Enter one first."),
        }
        Ok(())
    }

    /// A duty that is only a condition is called Sastasha.
    pub(super) fn current_duty(&self) -> Option<Duty> {
        let id = if self.character.duty.is_some() { self.character.area.id } else { SASTASHA.id };
        let duty = duties().find(|duty| duty.territory_id == id);
        duty.filter(|_| self.logged_in && self.conditions().contains(Condition::Duty))
    }
}
