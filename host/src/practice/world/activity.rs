//! Crafting and fighting, which take time and keep the character where it is.

use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::game::Condition;
use xivmcp_messages::text::quoted;
use xivmcp_messages::{Refusal, refuse};

use super::World;
use super::character::take;
use crate::practice::content::{self, ITEMS, Loot, POTION, RECIPES, Recipe, find_item};

/// Longer than the server's lag, so that the last materials go while `crafting` is still reported.
const CRAFT_TIME: Duration = Duration::from_millis(250);
const FIGHT_TIME: Duration = Duration::from_secs(1);
const MAX_CRAFTS: u64 = 99;

#[derive(Debug, Clone, Copy)]
pub enum Activity {
    Crafting { recipe: &'static Recipe, left: u64, due: Instant },
    Fighting { loot: &'static Loot, due: Instant },
}

impl Activity {
    pub fn condition(self) -> Condition {
        match self {
            Self::Crafting { .. } => Condition::Crafting,
            Self::Fighting { .. } => Condition::Combat,
        }
    }
}

impl World {
    /// Refuses unless a character is in the game, and neither crafts nor fights.
    pub(super) fn require_idle(&self) -> Result<(), Refusal> {
        self.require_in_game()?;
        if let Some(activity) = self.activity {
            refuse!("The character is {}. Wait until that ends.", activity.condition().phrase());
        }
        Ok(())
    }

    pub(super) fn craft(&mut self, item: &str, quantity: u64) -> Result<(), Refusal> {
        self.require_outside_duty()?;
        let made = find_item(ITEMS, item).ok();
        let Some(recipe) = RECIPES.iter().find(|recipe| Some(recipe.makes) == made) else {
            let known: Vec<_> = RECIPES.iter().map(|recipe| recipe.makes.name).collect();
            refuse!("No recipe makes {}. Use one of: {}.", quoted(item), known.join(", "));
        };
        if !(1..=MAX_CRAFTS).contains(&quantity) {
            refuse!("The quantity is {quantity}. Craft 1 to {MAX_CRAFTS} at a time.");
        }
        // Only checks that the materials are there. They go as each one is made.
        self.server_inventory().craft(recipe, quantity)?;
        self.begin(Activity::Crafting { recipe, left: quantity, due: self.now + CRAFT_TIME });
        Ok(())
    }

    pub(super) fn fight(&mut self) -> Result<(), Refusal> {
        let area = self.character.area;
        let Some((enemy, loot)) = area.enemy() else {
            refuse!("{} has no enemy. Go to {}, or enter a duty.", area.name, content::MINE.name);
        };
        if self.character.duty.is_some_and(|duty| duty.cleared) {
            refuse!("{} is beaten. Leave the duty, and enter it again.", enemy.name);
        }
        if self.server_inventory().items.contains_key(POTION.id) {
            self.ask_server(|inventory| take(&mut inventory.items, &POTION, 1))?;
        }
        self.begin(Activity::Fighting { loot, due: self.now + FIGHT_TIME });
        Ok(())
    }

    fn begin(&mut self, activity: Activity) {
        self.stop();
        self.retainer_summoned = false;
        self.activity = Some(activity);
    }

    pub(super) fn advance_activity(&mut self) {
        let is_due = |activity: &mut Activity| match *activity {
            Activity::Crafting { due, .. } | Activity::Fighting { due, .. } => due <= self.now,
        };
        let outcome = match self.activity.take_if(is_due) {
            None => return,
            Some(Activity::Crafting { left: 0, .. }) => Ok(()),
            Some(Activity::Crafting { recipe, left, .. }) => self.craft_one(recipe, left - 1),
            Some(Activity::Fighting { loot, .. }) => self.win(loot),
        };
        match outcome {
            Ok(()) => self.record(),
            Err(why) => self.print("Game", &why.to_string()),
        }
    }

    fn craft_one(&mut self, recipe: &'static Recipe, left: u64) -> Result<(), Refusal> {
        self.ask_server(|inventory| inventory.craft(recipe, 1))?;
        self.activity = Some(Activity::Crafting { recipe, left, due: self.now + CRAFT_TIME });
        Ok(())
    }

    fn win(&mut self, loot: &Loot) -> Result<(), Refusal> {
        if let Some(duty) = &mut self.character.duty {
            duty.cleared = true;
        }
        self.ask_server(|inventory| {
            inventory.collect(loot);
            Ok(())
        })
    }
}
