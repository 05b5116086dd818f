//! The world as its server has it, which is what outlasts a restart.
//!
//! A walk counts as finished. A cast, a craft, a fight and the imitated plugins' work end.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xivmcp_messages::game::{Condition, Conditions, Holdings, Position};
use xivmcp_messages::text::{grouped, line, quoted};
use xivmcp_messages::{Refusal, refusal, refuse};

use super::World;
use super::character::{Character, Inventory, MAX_GIL, MAX_LISTINGS, add};
use super::duty::DutyRun;
use super::travel::on_the_map;
use crate::practice::content::{Area, CURRENCIES, ITEMS, Item, find_item};
use crate::practice::{ChatLine, MarketListing, PracticePlugin};

const SPEAKER_CHARS: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SavedWorld {
    character: SavedCharacter,
    other_character: SavedCharacter,
    logged_in: bool,
    disconnected: bool,
    conditions: Conditions,
    flag: Option<SavedPlace>,
    chat: Vec<ChatLine>,
    plugins: Vec<PracticePlugin>,
    link_lists_items: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedCharacter {
    id: String,
    place: SavedPlace,
    duty: Option<SavedDuty>,
    gil: u64,
    /// Counts by id, like `items`.
    currencies: BTreeMap<String, u64>,
    items: BTreeMap<String, u64>,
    listings: Vec<SavedListing>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPlace {
    zone: u32,
    x: f64,
    y: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SavedDuty {
    entered_from: SavedPlace,
    cleared: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedListing {
    item: String,
    quantity: u64,
    price: u64,
}

impl World {
    pub fn save(&self) -> SavedWorld {
        let other = &self.other_character;
        SavedWorld {
            character: SavedCharacter::of(
                &self.character,
                self.resting_position(),
                &self.server_inventory(),
            ),
            other_character: SavedCharacter::of(other, other.position, &other.inventory),
            logged_in: self.logged_in || self.is_loading(),
            disconnected: self.disconnected,
            conditions: self.conditions - self.automation.conditions(),
            flag: self.flag.map(SavedPlace::of),
            chat: self.chat.iter().cloned().collect(),
            plugins: self.plugins.clone(),
            link_lists_items: self.link_lists_items,
        }
    }

    /// Refuses a world that no play could have led to.
    pub fn restore(saved: SavedWorld, now: Instant) -> Result<Self, Refusal> {
        if saved.character.id == saved.other_character.id {
            refuse!("Both characters have the id {}.", quoted(&saved.character.id));
        }
        if saved.conditions.contains(Condition::Loading) {
            refuse!("A loading screen is no condition that lasts.");
        }
        let mut world = Self {
            character: saved.character.restore()?,
            other_character: saved.other_character.restore()?,
            logged_in: saved.logged_in,
            disconnected: saved.disconnected && !saved.logged_in,
            conditions: saved.conditions,
            flag: saved.flag.map(SavedPlace::restore).transpose()?,
            link_lists_items: saved.link_lists_items,
            ..Self::new(now)
        };
        for PracticePlugin { plugin, state, version } in saved.plugins {
            world.set_plugin(&plugin.parse()?, state, Some(&version))?;
        }
        for ChatLine { speaker, text } in saved.chat {
            world.print(&line(&speaker, SPEAKER_CHARS), &text);
            world.history.clear();
        }
        Ok(world)
    }
}

impl SavedCharacter {
    fn of(character: &Character, position: Position, inventory: &Inventory) -> Self {
        let counts = |held: &Holdings| held.iter().map(|(id, it)| (id.clone(), it.count)).collect();
        let listing = |&MarketListing { item_id, quantity, price, .. }: &MarketListing| {
            SavedListing { item: item_id.into(), quantity, price }
        };
        let duty = |DutyRun { entered_from, cleared }| SavedDuty {
            entered_from: SavedPlace::of(entered_from),
            cleared,
        };
        Self {
            id: character.id.into(),
            place: SavedPlace::of((character.area, position)),
            duty: character.duty.map(duty),
            gil: inventory.gil,
            currencies: counts(&inventory.currencies),
            items: counts(&inventory.items),
            listings: inventory.listings.iter().map(listing).collect(),
        }
    }

    fn restore(self) -> Result<Character, Refusal> {
        let known = [Character::first(), Character::second()];
        let Some(Character { id, name, .. }) = known.into_iter().find(|it| it.id == self.id) else {
            refuse!("No character has the id {}.", quoted(&self.id));
        };
        let (area, position) = self.place.restore()?;
        let duty = self.duty.map(SavedDuty::restore).transpose()?;
        if area.is_duty() != duty.is_some() || duty.is_some_and(|it| it.entered_from.0.is_duty()) {
            refuse!("{name}'s duty does not fit the zone, {}.", area.name);
        }
        if self.gil > MAX_GIL || self.listings.len() > MAX_LISTINGS {
            refuse!("{name} has more than {} gil or {MAX_LISTINGS} listings.", grouped(MAX_GIL));
        }
        let listings = self.listings.into_iter().map(SavedListing::restore);
        let inventory = Inventory {
            gil: self.gil,
            currencies: holdings(CURRENCIES, &self.currencies)?,
            items: holdings(ITEMS, &self.items)?,
            listings: listings.collect::<Result<_, _>>()?,
            ..Inventory::default()
        };
        Ok(Character { id, name, area, position, duty, inventory })
    }
}

impl SavedPlace {
    fn of((area, Position { x, y }): (&Area, Position)) -> Self {
        Self { zone: area.id, x, y }
    }

    fn restore(self) -> Result<(&'static Area, Position), Refusal> {
        let Self { zone, x, y } = self;
        let area = Area::with_id(zone).ok_or_else(|| refusal!("No zone has the id {zone}."))?;
        let position =
            on_the_map(Position { x, y }).map_err(|_| refusal!("({x}, {y}) is off the map."))?;
        Ok((area, position))
    }
}

impl SavedDuty {
    fn restore(self) -> Result<DutyRun, Refusal> {
        Ok(DutyRun { entered_from: self.entered_from.restore()?, cleared: self.cleared })
    }
}

impl SavedListing {
    fn restore(self) -> Result<MarketListing, Refusal> {
        let Self { item, quantity, price } = self;
        let item = stack(ITEMS, &item, quantity)?;
        Ok(MarketListing { item_id: item.id, item: item.name, quantity, price, hq: false })
    }
}

fn holdings(among: &'static [Item], counts: &BTreeMap<String, u64>) -> Result<Holdings, Refusal> {
    let mut holdings = Holdings::new();
    for (id, &count) in counts {
        add(&mut holdings, stack(among, id, count)?, count)?;
    }
    Ok(holdings)
}

/// The item with this id, if a character can hold that many.
fn stack(among: &'static [Item], id: &str, count: u64) -> Result<&'static Item, Refusal> {
    let item = find_item(among, id).map_err(|_| refusal!("No item has the id {}.", quoted(id)))?;
    if !(1..=item.cap).contains(&count) {
        refuse!("Nobody holds {} {}.", grouped(count), item.name);
    }
    Ok(item)
}
