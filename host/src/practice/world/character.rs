//! A character and what it owns.

use xivmcp_messages::game::{Holding, Holdings, Position};
use xivmcp_messages::text::grouped;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::duty::DutyRun;
use crate::practice::MarketListing;
use crate::practice::content::{self, Area, Item, Loot, Recipe};

pub const MAX_GIL: u64 = 999_999_999;
const BAG_SLOTS: u64 = 140;
pub const MAX_LISTINGS: usize = 20;

#[derive(Debug)]
pub struct Character {
    pub id: &'static str,
    pub name: &'static str,
    pub area: &'static Area,
    pub position: Position,
    pub duty: Option<DutyRun>,
    /// What the server has confirmed so far.
    pub inventory: Inventory,
}

impl Character {
    pub fn first() -> Self {
        let inventory = Inventory {
            gil: 100_000,
            currencies: holdings([(&content::POETICS, 800), (&content::MGP, 12_000)]),
            items: holdings([
                (&content::IRON_ORE, 12),
                (&content::POTION, 5),
                (&content::RELIC, 1),
                (&content::FIRE_SHARD, 50),
            ]),
            ..Inventory::default()
        };
        Self::new("practice-1", "Wren Tester", &content::LIMSA, inventory)
    }

    /// Poorer than the first, so that a switch would look like a loss to a careless observer.
    pub fn second() -> Self {
        let items = holdings([(&content::POTION, 1)]);
        let inventory = Inventory { gil: 300, items, ..Inventory::default() };
        Self::new("practice-2", "Alt Tester", &content::ULDAH, inventory)
    }

    fn new(
        id: &'static str,
        name: &'static str,
        area: &'static Area,
        inventory: Inventory,
    ) -> Self {
        Self { id, name, area, position: area.entrance, duty: None, inventory }
    }
}

/// Gil, currencies, items, listings and the counts of chat lines. Only the server changes them.
#[derive(Debug, Clone, Default)]
pub struct Inventory {
    pub gil: u64,
    pub currencies: Holdings,
    pub items: Holdings,
    pub listings: Vec<MarketListing>,
    pub chat_sent: u64,
    pub chat_typed: u64,
}

impl Inventory {
    /// Each item takes one slot, however many there are of it. Crystals take none.
    pub fn free_slots(&self) -> u64 {
        let in_bags = self.items.keys().filter(|id| *id != content::FIRE_SHARD.id);
        BAG_SLOTS.saturating_sub(in_bags.count() as u64)
    }

    pub fn pay(&mut self, gil: u64) -> Result<(), Refusal> {
        if gil > self.gil {
            let (cost, held) = (grouped(gil), grouped(self.gil));
            refuse!("That costs {cost} gil, and the character has {held}. Earn some first.");
        }
        self.gil -= gil;
        Ok(())
    }

    pub fn earn(&mut self, gil: u64) {
        self.gil = self.gil.saturating_add(gil).min(MAX_GIL);
    }

    pub fn craft(&mut self, recipe: &Recipe, times: u64) -> Result<(), Refusal> {
        for (item, each) in recipe.ingredients {
            let needed = each * times;
            take(&mut self.items, item, needed).map_err(|_| {
                let (needed, held) = (grouped(needed), grouped(count_of(&self.items, item)));
                refusal!(
                    "That takes {needed} {}, and the character has {held}. Get more.",
                    item.name
                )
            })?;
        }
        add(&mut self.items, recipe.makes, times)
    }

    /// What does not fit is lost, as in the real game.
    pub fn collect(&mut self, loot: &Loot) {
        self.earn(loot.gil);
        for (to, item, count) in [
            (&mut self.currencies, &content::POETICS, loot.poetics),
            (&mut self.items, loot.item, 1),
        ] {
            let room = item.cap.saturating_sub(count_of(to, item));
            add(to, item, count.min(room)).ok();
        }
    }

    pub fn list(&mut self, item: &Item, quantity: u64, price: u64) -> Result<(), Refusal> {
        if self.listings.len() == MAX_LISTINGS {
            // Nobody shops here, so the oldest listing sells when its slot is needed.
            let sold = self.listings.remove(0);
            self.earn(sold.price.saturating_mul(sold.quantity));
        }
        take(&mut self.items, item, quantity)?;
        let listing =
            MarketListing { item_id: item.id, item: item.name, quantity, price, hq: false };
        self.listings.push(listing);
        Ok(())
    }
}

fn holdings<const N: usize>(items: [(&Item, u64); N]) -> Holdings {
    let entry = |(item, count): (&Item, u64)| {
        let Item { id, name, consumable, precious, .. } = *item;
        (
            id.into(),
            Holding { name: name.into(), count, consumable, precious, ..Holding::default() },
        )
    };
    items.map(entry).into()
}

fn count_of(holdings: &Holdings, item: &Item) -> u64 {
    holdings.get(item.id).map_or(0, |holding| holding.count)
}

/// How many of the item are held. Refuses a `count` of 0.
fn held(holdings: &Holdings, item: &Item, count: u64) -> Result<u64, Refusal> {
    if count == 0 {
        refuse!("A quantity of 0 is nothing. Give 1 or more.");
    }
    Ok(count_of(holdings, item))
}

pub fn add(to: &mut Holdings, item: &Item, count: u64) -> Result<(), Refusal> {
    let count = held(to, item, count)?.saturating_add(count);
    if count > item.cap {
        refuse!("The bags hold at most {} {}. Take fewer.", grouped(item.cap), item.name);
    }
    to.extend(holdings([(item, count)]));
    Ok(())
}

pub fn take(from: &mut Holdings, item: &Item, count: u64) -> Result<(), Refusal> {
    match held(from, item, count)? {
        held if held < count => {
            refuse!("The character has {} {}. Use no more than that.", grouped(held), item.name)
        }
        held if held == count => drop(from.remove(item.id)),
        held => from.extend(holdings([(item, held - count)])),
    }
    Ok(())
}
