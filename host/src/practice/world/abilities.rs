//! The world's answers to the host's requests.

use serde_json::{Value, json};
use xivmcp_messages::text::quoted;
use xivmcp_messages::wire::abilities::{
    FindInnCities, FindZones, Flag, GetFlag, GetNearby, GetRetainer, GetTravel, GoToInn,
    InstallerTask, ListItem, Listing, Nearby, NearbyObject, ObjectKind, OpenInstaller,
    OpenRetainer, OpenSettings, Retainer, SetFlag, StopTravel, Teleport, Travel, Walk, Zones,
};
use xivmcp_messages::wire::game::{GameRequest, SyncState};
use xivmcp_messages::wire::gates::{CallGate, FindMissingGates};
use xivmcp_messages::wire::{RpcError, read_params};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::travel::{Movement, on_the_map};
use super::{LIFESTREAM, VNAVMESH, World};
use crate::practice::content::{AREAS, Area, AreaKind, RETAINER};

impl World {
    pub fn answer(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        match method {
            GetNearby::METHOD => return Ok(json!(Nearby { objects: self.nearby() })),
            GetFlag::METHOD => return Ok(json!(Flag { flag: self.flag() })),
            GetTravel::METHOD => return Ok(json!(self.travel())),
            GetRetainer::METHOD => return Ok(json!(OpenRetainer { retainer: self.retainer() })),
            FindZones::METHOD => {
                let FindZones { search } = read_params(method, params)?;
                return zones(Area::matching(&search));
            }
            FindInnCities::METHOD => return zones(AREAS.iter().filter(|it| it.inn().is_some())),
            CallGate::METHOD => return Ok(self.call_gate(read_params(method, params)?)?),
            FindMissingGates::METHOD => return Ok(self.missing_gates(read_params(method, params)?)),
            SyncState::METHOD => return Ok(json!(SyncState {})),
            SetFlag::METHOD => self.set_flag(read_params(method, params)?)?,
            Walk::METHOD => self.walk_with_helper(read_params(method, params)?)?,
            Teleport::METHOD => self.teleport_with_helper(read_params(method, params)?)?,
            GoToInn::METHOD => self.go_to_inn_with_helper()?,
            StopTravel::METHOD => self.stop(),
            ListItem::METHOD if self.link_lists_items => {
                self.list_for_host(read_params(method, params)?)?;
            }
            OpenInstaller::METHOD => self.open_installer(&read_params(method, params)?),
            OpenSettings::METHOD => {
                self.print("Dalamud", "The settings would open at Experimental.")
            }
            _ => return self.read(method, params),
        }
        self.record();
        Ok(json!({}))
    }

    fn travel(&self) -> Travel {
        Travel {
            can_walk: self.is_loaded(VNAVMESH),
            can_teleport: self.is_loaded(LIFESTREAM),
            under_way: matches!(self.movement, Movement::Walking { .. } | Movement::Casting { .. }),
            loading: self.is_loading(),
            in_inn: self.require_in_game().is_ok() && self.character.area.kind == AreaKind::InnRoom,
        }
    }

    fn retainer(&self) -> Option<Retainer> {
        let listings = self.character.inventory.listings.iter().map(|listing| Listing {
            item_id: listing.item_id.into(),
            quantity: listing.quantity,
            hq: listing.hq,
            price: Some(listing.price),
        });
        let name = RETAINER.into();
        self.retainer_summoned.then(|| Retainer { name, listings: listings.collect() })
    }

    fn require_helper(&self, helper: &str) -> Result<(), Refusal> {
        self.require_idle()?;
        if !self.is_loaded(helper) {
            refuse!("{helper} is not loaded. The player can enable it in the Practice tab.");
        }
        Ok(())
    }

    fn set_flag(&mut self, SetFlag { zone_id, position }: SetFlag) -> Result<(), Refusal> {
        self.require_in_game()?;
        let area = Area::with_id(zone_id)
            .ok_or_else(|| refusal!("No zone has the id {zone_id}. Look it up with FindZones."))?;
        self.flag = Some((area, on_the_map(position)?));
        Ok(())
    }

    fn walk_with_helper(&mut self, walk: Walk) -> Result<(), Refusal> {
        self.require_helper(VNAVMESH)?;
        let Some(id) = walk.object_id else { return self.walk_to_flag(false) };
        let Some(object) = self.nearby().into_iter().find(|object| object.id == id) else {
            refuse!("That object is no longer in sight. Look again with GetNearby.");
        };
        self.walk_to(object.position);
        Ok(())
    }

    fn teleport_with_helper(&mut self, teleport: Teleport) -> Result<(), Refusal> {
        self.require_helper(LIFESTREAM)?;
        let wanted =
            |area: &&Area| area.aetheryte().is_some_and(|it| it.id == teleport.aetheryte_id);
        match AREAS.iter().find(wanted) {
            Some(area) => self.teleport(area),
            None => refuse!("The character is not attuned to that aetheryte. Use FindZones."),
        }
    }

    fn go_to_inn_with_helper(&mut self) -> Result<(), Refusal> {
        self.require_helper(LIFESTREAM)?;
        let by_aetheryte = |object: &NearbyObject| {
            object.kind == ObjectKind::Aetheryte && object.distance <= GoToInn::AETHERYTE_YALMS
        };
        if !self.nearby().iter().any(by_aetheryte) {
            refuse!("From here Lifestream would pay for a teleport. Walk to the aetheryte first.");
        }
        self.go_to_inn()
    }

    fn list_for_host(&mut self, ListItem { retainer, listing }: ListItem) -> Result<(), Refusal> {
        self.require_idle()?;
        if !retainer.eq_ignore_ascii_case(RETAINER) {
            refuse!("The character has no retainer {}. Use {RETAINER}.", quoted(&retainer));
        }
        if listing.hq {
            refuse!("The character has none of high quality. Leave hq out.");
        }
        self.list(&listing.item_id, listing.quantity, listing.price)
    }

    fn open_installer(&mut self, OpenInstaller { name, to }: &OpenInstaller) {
        let task = match to {
            InstallerTask::Install => "install",
            InstallerTask::Enable => "enable",
            InstallerTask::Update => "update",
        };
        self.print("Dalamud", &format!("The plugin installer would open, to {task} {name}."));
    }
}

fn zones(areas: impl Iterator<Item = &'static Area>) -> Result<Value, RpcError> {
    Ok(json!(Zones { zones: areas.map(Area::zone).collect() }))
}
