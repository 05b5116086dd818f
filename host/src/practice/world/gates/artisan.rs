//! Artisan: it repeats one recipe. The player has no lists.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use xivmcp_messages::game::Condition;
use xivmcp_messages::{Refusal, refuse};

use super::Gate::{self, Action, Function};
use crate::practice::content::{RECIPES, Recipe};
use crate::practice::world::World;

pub const PLUGIN: &str = "Artisan";
const CRAFT_TIME: Duration = Duration::from_millis(400);

#[derive(Debug, Clone, Copy)]
pub struct Crafting {
    recipe: &'static Recipe,
    /// Below zero it never runs out, as in Artisan.
    left: i64,
    /// It turns on late, and a stop before that is lost.
    endurance: bool,
    due: Instant,
}

pub(super) fn gate(name: &str) -> Option<Gate> {
    Some(match name {
        "CraftItem" => Action(World::start_crafting),
        "IsBusy" => Function(|world, _| world.automation.crafting.is_some().into()),
        "GetEnduranceStatus" => Function(|world, _| world.has_endurance().into()),
        "SetStopRequest" => Action(|world, args| {
            if args[0] == true && world.has_endurance() {
                world.end_crafting();
            }
            Ok(())
        }),
        "GetLists" => Function(|_, _| json!({})),
        "IsListRunning" | "IsListPaused" => Function(|_, _| false.into()),
        "StartListById" => Action(|_, _| refuse!("List ID does not exist.")),
        _ => return None,
    })
}

impl World {
    fn start_crafting(&mut self, args: &Value) -> Result<(), Refusal> {
        let recipe = RECIPES.iter().find(|recipe| args[0] == recipe.id);
        let Some((recipe, left)) = recipe.zip(args[1].as_i64()) else {
            refuse!("RecipeID not found.");
        };
        let due = self.now + CRAFT_TIME;
        self.automation.crafting = Some(Crafting { recipe, left, endurance: false, due });
        Ok(())
    }

    fn has_endurance(&self) -> bool {
        self.automation.crafting.is_some_and(|crafting| crafting.endurance)
    }

    pub(super) fn advance_crafting(&mut self) {
        let Some(mut crafting) = self.automation.crafting.filter(|it| it.due <= self.now) else {
            return;
        };
        if crafting.left == 0 || !self.logged_in || !self.is_loaded(PLUGIN) {
            return self.end_crafting();
        }
        if crafting.endurance {
            if let Err(why) = self.ask_server(|inventory| inventory.craft(crafting.recipe, 1)) {
                self.print(PLUGIN, &why.to_string());
                return self.end_crafting();
            }
            crafting.left = crafting.left.saturating_sub(1);
        }
        let due = self.now + CRAFT_TIME;
        self.automation.crafting = Some(Crafting { endurance: true, due, ..crafting });
        self.conditions |= Condition::Crafting;
        self.record();
    }

    fn end_crafting(&mut self) {
        self.automation.crafting = None;
        self.conditions -= Condition::Crafting;
        self.record();
    }
}
