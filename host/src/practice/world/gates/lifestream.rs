//! Lifestream: Limsa Lominsa's aethernet has two shards, and the character has no home.

use serde_json::Value;

use super::Gate::{self, Action, Function};
use crate::practice::content::Area;
use crate::practice::world::{LIFESTREAM, World};

/// Each shard, and the zone at whose entrance it stands.
const SHARDS: [(&str, u32); 2] = [("Limsa Lominsa Aetheryte Plaza", 129), ("The Aftcastle", 128)];

pub(super) fn gate(name: &str) -> Option<Gate> {
    Some(match name {
        "AethernetTeleport" => Function(World::take_aethernet),
        "IsBusy" | "HasPrivateHouse" | "HasApartment" | "HasFreeCompanyHouse" => {
            Function(|_, _| false.into())
        }
        "Abort" => Action(|_, _| Ok(())),
        _ => return None,
    })
}

impl World {
    /// It answers true also when it finds no such shard, as Lifestream does.
    fn take_aethernet(&mut self, args: &Value) -> Value {
        let wanted = args[0].as_str().unwrap_or_default().to_lowercase();
        let is_in_the_city = SHARDS.iter().any(|(_, zone)| *zone == self.character.area.id);
        let shard = SHARDS.iter().find(|(name, _)| name.to_lowercase().contains(&wanted));
        match shard.and_then(|(_, zone)| Area::with_id(*zone)) {
            Some(area) if is_in_the_city && self.require_in_game().is_ok() => {
                self.enter(area, area.entrance, None);
                self.record();
            }
            _ => self.print(LIFESTREAM, "Destination could not be found"),
        }
        true.into()
    }
}
