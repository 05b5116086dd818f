//! A character and what it owns.

use xivmcp_messages::game::{Holding, Holdings, Position};
use xivmcp_messages::text::grouped;
use xivmcp_messages::{Refusal, refuse};

use crate::practice::atlas::{self, Area, Good};

const MAX_GIL: u64 = 999_999_999;
const MAX_OF_ONE_GOOD: u64 = 9_999;
const MAX_LISTINGS: usize = 20;

#[derive(Debug)]
pub struct Character {
    pub id: &'static str,
    pub name: &'static str,
    pub area: &'static Area,
    pub position: Position,
    /// As far as the server's answers have arrived.
    pub belongings: Belongings,
}

impl Character {
    pub fn first() -> Self {
        let belongings = Belongings {
            gil: 100_000,
            currencies: holdings([(&atlas::POETICS, 800), (&atlas::MGP, 12_000)]),
            items: holdings([(&atlas::IRON_ORE, 12), (&atlas::POTION, 5)]),
            ..Belongings::default()
        };
        Self::new("practice-1", "Wren Tester", &atlas::LIMSA, belongings)
    }

    /// Poorer than the first, so that a switch would look like a loss to a careless observer.
    pub fn second() -> Self {
        let items = holdings([(&atlas::POTION, 1)]);
        let belongings = Belongings { gil: 300, items, ..Belongings::default() };
        Self::new("practice-2", "Alt Tester", &atlas::ULDAH, belongings)
    }

    fn new(
        id: &'static str,
        name: &'static str,
        area: &'static Area,
        belongings: Belongings,
    ) -> Self {
        Self { id, name, area, position: area.entrance, belongings }
    }
}

/// All that only the server can change.
#[derive(Debug, Clone, Default)]
pub struct Belongings {
    pub gil: u64,
    pub currencies: Holdings,
    pub items: Holdings,
    pub listings: Vec<Offer>,
    pub chat_sent: u64,
}

#[derive(Debug, Clone)]
pub struct Offer {
    pub item: &'static Good,
    pub quantity: u64,
    pub price: u64,
}

impl Belongings {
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

    pub fn list(&mut self, offer: Offer) -> Result<(), Refusal> {
        if self.listings.len() == MAX_LISTINGS {
            // Nobody shops here, so the oldest listing sells when its slot is needed.
            let sold = self.listings.remove(0);
            self.earn(sold.price.saturating_mul(sold.quantity));
        }
        take(&mut self.items, offer.item, offer.quantity)?;
        self.listings.push(offer);
        Ok(())
    }
}

fn holdings<const N: usize>(goods: [(&Good, u64); N]) -> Holdings {
    goods.map(|(good, count)| (good.id.into(), Holding { name: good.name.into(), count })).into()
}

/// How many there are now, if `count` is a count at all.
fn held(holdings: &Holdings, good: &Good, count: u64) -> Result<u64, Refusal> {
    if count == 0 {
        refuse!("A quantity of 0 is nothing. Give 1 or more.");
    }
    Ok(holdings.get(good.id).map_or(0, |holding| holding.count))
}

pub fn add(to: &mut Holdings, good: &Good, count: u64) -> Result<(), Refusal> {
    let count = held(to, good, count)?.saturating_add(count);
    if count > MAX_OF_ONE_GOOD {
        refuse!("The bags hold at most {} {}. Take fewer.", grouped(MAX_OF_ONE_GOOD), good.name);
    }
    to.extend(holdings([(good, count)]));
    Ok(())
}

pub fn take(from: &mut Holdings, good: &Good, count: u64) -> Result<(), Refusal> {
    match held(from, good, count)? {
        held if held < count => {
            refuse!("The character has {} {}. Use no more than that.", grouped(held), good.name)
        }
        held if held == count => drop(from.remove(good.id)),
        held => from.extend(holdings([(good, held - count)])),
    }
    Ok(())
}
