//! GatherBuddyReborn: the player's one active list asks for 99 Iron Ore.

use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::Refusal;
use xivmcp_messages::game::Condition;

use super::Gate::{self, Action, Function};
use crate::practice::content::{DEPOSIT, IRON_ORE, MINE};
use crate::practice::world::World;
use crate::practice::world::travel::Movement;
use crate::practice::{Doer, PracticeAction};

pub const PLUGIN: &str = "GatherBuddyReborn";
const ORE_ON_THE_LIST: u64 = 99;
const SWINGS_PER_NODE: u8 = 6;
const SWING_TIME: Duration = Duration::from_millis(200);
const TIME_BETWEEN_NODES: Duration = Duration::from_millis(1500);

#[derive(Debug, Clone, Copy)]
pub struct Gathering {
    /// At the node in hand.
    swings: u8,
    due: Instant,
}

pub(super) fn gate(name: &str) -> Option<Gate> {
    Some(match name {
        "SetAutoGatherEnabled" => Action(|world, args| {
            if args[0] == true {
                world.automation.gathering.get_or_insert(Gathering { swings: 0, due: world.now });
            } else if world.automation.gathering.is_some() {
                world.stop();
                world.end_gathering("Idle...");
            }
            Ok(())
        }),
        "IsAutoGatherEnabled" => Function(|world, _| world.automation.gathering.is_some().into()),
        "IsAutoGatherWaiting" => Function(|_, _| false.into()),
        "GetAutoGatherStatusText" => Function(|world, _| world.automation.gathering_status.into()),
        _ => return None,
    })
}

impl World {
    pub(super) fn advance_gathering(&mut self) {
        let is_due = |it: &Gathering| it.due <= self.now && self.movement == Movement::Still;
        let Some(Gathering { swings, .. }) = self.automation.gathering.filter(is_due) else {
            return;
        };
        let ore = self.server_inventory().items.get(IRON_ORE.id).map_or(0, |held| held.count);
        if ore >= ORE_ON_THE_LIST || !self.logged_in || !self.is_loaded(PLUGIN) {
            return self.end_gathering("No available items to gather");
        }
        if let Err(why) = self.go_on_gathering(swings) {
            self.print(PLUGIN, &why.to_string());
            self.end_gathering("Idle...");
        }
    }

    fn go_on_gathering(&mut self, swings: u8) -> Result<(), Refusal> {
        let (status, swings, pause) = if self.character.area.id != MINE.id {
            self.teleport(&MINE)?;
            ("Teleporting...", 0, Duration::ZERO)
        } else if self.character.position != DEPOSIT {
            self.walk_to(DEPOSIT);
            ("Moving to node...", 0, Duration::ZERO)
        } else if swings == SWINGS_PER_NODE {
            ("Moving to node...", 0, TIME_BETWEEN_NODES)
        } else {
            self.act(PracticeAction::Mine, Doer::Plugin)?;
            ("Gathering...", swings + 1, SWING_TIME)
        };
        self.conditions -= Condition::Gathering;
        self.conditions.extend((swings > 0).then_some(Condition::Gathering));
        self.automation.gathering = Some(Gathering { swings, due: self.now + pause });
        self.automation.gathering_status = status;
        self.record();
        Ok(())
    }

    fn end_gathering(&mut self, status: &'static str) {
        self.automation.gathering = None;
        self.automation.gathering_status = status;
        self.conditions -= Condition::Gathering;
        self.record();
    }
}
