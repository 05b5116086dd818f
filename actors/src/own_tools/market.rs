//! Selling through a retainer.

use std::time::Duration;

use enumset::enum_set;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::actor::gate::GetLimits;
use xivmcp_messages::capability::{Capabilities, Capability};
use xivmcp_messages::game::{Game, Holding, Holdings};
use xivmcp_messages::ids::ItemId;
use xivmcp_messages::text::{grouped, line, quoted};
use xivmcp_messages::tool::{Module, ToolKind, UsableIn};
use xivmcp_messages::wire::abilities::{
    BELL_REACH_YALMS, GetNearby, GetRetainer, ListItem, Listing, ObjectKind,
};
use xivmcp_messages::{LimitReached, Refusal, refusal, refuse};

use super::game_access::{
    CharacterCall, POLL_INTERVAL, find_by_name, if_supported, query, read_game, require_known,
};
use super::{OwnCall, OwnTool, Ports, ToolDefinition, ToolSpec, basic_info, define};
use crate::game_link::GameLink;
use crate::port::Port;

/// How long the server may take to show what the link has listed.
const LISTING_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) fn tools() -> Vec<ToolDefinition> {
    vec![define::<SellItem>()]
}

#[derive(Deserialize, JsonSchema)]
struct SellItem {
    /// The retainer's name.
    #[schemars(length(min = 1, max = 32))]
    retainer: String,
    /// Name or id, as get_inventory gives it.
    item: String,
    /// Default: all that are carried.
    #[schemars(range(min = 1))]
    quantity: Option<u64>,
    /// Gil for each. Default: the going price.
    #[schemars(range(min = 1, max = 999_999_999))]
    price: Option<u64>,
    /// High quality.
    hq: Option<bool>,
}

impl OwnTool for SellItem {
    const SPEC: ToolSpec = ToolSpec {
        name: "sell_item",
        description: "Lists a carried item on the market board through a retainer. If the game link \
                      cannot, the player is told what to list and the call waits until the listing \
                      is seen. Requires standing at a summoning bell: use navigate_to first.",
        kind: ToolKind::Acts,
        capabilities: enum_set!(Capability::GameUi | Capability::TradeItems),
        info: basic_info(Module::Market, UsableIn::AnyJob),
    };

    async fn also_needs(&self, ports: &Ports) -> Result<Capabilities, Refusal> {
        // Whatever else is wrong is said when the call runs, since the game may change until then.
        let carried =
            (ports.game.state().borrow().items.as_ref()).and_then(|it| self.find(it).ok());
        if let Some((id, held)) = carried {
            require_unprotected(ports, &id, &held).await?;
        }
        Ok(Capabilities::empty())
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let (game, mut sale) = call.cancel.unless(self.prepare(&call.ports)).await??;
        let bound_call = CharacterCall::new(&call, &game);
        let (listed, by) = if if_supported(link.request(&sale.request()).await)?.is_some() {
            // The item is listed or about to be, so a cancel is ignored for this short wait.
            let seen = tokio::time::timeout(LISTING_TIMEOUT, sale.until_listed(&bound_call)).await;
            let unseen = refusal!(
                "The game took the listing but does not show it. Check with the player before trying again."
            );
            (seen.map_err(|_| unseen)??, "link")
        } else {
            bound_call.ask_player(&sale.instructions());
            (call.cancel.unless(sale.until_listed(&bound_call)).await??, "player")
        };
        Ok(json!({
            "retainer": sale.args.retainer,
            "item": sale.item,
            "quantity": listed.quantity,
            "price": listed.price,
            "hq": listed.hq,
            "listedBy": by,
        }))
    }
}

impl SellItem {
    /// The item that is meant, after its id.
    fn find(&self, items: &Holdings) -> Result<(String, Holding), Refusal> {
        let found = match items.get_key_value(self.item.trim()) {
            None => find_by_name(&self.item, items, |(_, holding)| &holding.name)?,
            by_id => by_id,
        };
        let Some((id, held)) = found.filter(|(_, held)| held.count > 0) else {
            refuse!("The character has no {}. get_inventory lists the items.", quoted(&self.item));
        };
        Ok((id.clone(), held.clone()))
    }

    async fn prepare(self, ports: &Ports) -> Result<(Game, PendingSale), Refusal> {
        let link = &ports.game;
        let game = read_game(link).await?;
        require_bell(link).await?;
        let (item_id, held) = self.find(require_known("the inventory", game.items.as_ref())?)?;
        require_unprotected(ports, &item_id, &held).await?;
        if self.quantity.is_some_and(|quantity| quantity > held.count) {
            refuse!("The character has {} {}. Sell no more.", grouped(held.count), held.name);
        }
        let Holding { name: item, count: held, .. } = held;
        let mut sale = PendingSale { args: self, item_id, item, held, listed_before: None };
        sale.listed_before = sale.listings(link).await?;
        Ok((game, sale))
    }
}

async fn require_unprotected(ports: &Ports, id: &str, item: &Holding) -> Result<(), Refusal> {
    let protected = ports.gate.send(GetLimits {}).await?.limits.protected_items;
    if id.parse::<ItemId>().is_ok_and(|id| protected.contains(&id)) {
        return Err(LimitReached::ProtectedItem(item.name.clone()).into());
    }
    Ok(())
}

async fn require_bell(link: &GameLink) -> Result<(), Refusal> {
    let nearby = query(link, &GetNearby {}).await?.ok_or_else(|| {
        refusal!("The game link sees no summoning bell, so navigate_to cannot reach one either. The player can sell by hand.")
    })?;
    let mut bells = nearby.objects.iter().filter(|it| it.kind == ObjectKind::SummoningBell);
    if !bells.any(|bell| bell.distance <= BELL_REACH_YALMS) {
        refuse!(
            "The character is not at a summoning bell. Call navigate_to with destination summoning_bell first."
        );
    }
    Ok(())
}

/// A sale that waits for its listing to appear.
struct PendingSale {
    args: SellItem,
    item_id: String,
    item: String,
    /// How many the character had at the start.
    held: u64,
    /// The retainer's earlier listings of the item, once they have been seen.
    listed_before: Option<Vec<Listing>>,
}

impl PendingSale {
    fn request(&self) -> ListItem {
        let SellItem { retainer, quantity, price, hq, .. } = &self.args;
        let listing = Listing {
            item_id: self.item_id.clone(),
            quantity: quantity.unwrap_or(self.held),
            hq: hq.unwrap_or(false),
            price: *price,
        };
        ListItem { retainer: retainer.clone(), listing }
    }

    fn instructions(&self) -> String {
        let ListItem { retainer, listing } = self.request();
        let price = match listing.price {
            Some(price) => format!("{} gil each", grouped(price)),
            None => "the going price".into(),
        };
        let quantity = grouped(listing.quantity);
        let quality = if listing.hq { " (HQ)" } else { "" };
        let retainer = line(&retainer, 32);
        let item = &self.item;
        format!("Summon {retainer} and put {quantity} {item}{quality} up for sale at {price}.")
    }

    /// The named retainer's listings of the item, while that retainer is summoned.
    async fn listings(&self, link: &GameLink) -> Result<Option<Vec<Listing>>, Refusal> {
        let open = query(link, &GetRetainer {}).await?.ok_or_else(|| {
            refusal!("The game link cannot see retainers. The player can sell by hand.")
        })?;
        let wanted = self.args.retainer.trim();
        let retainer = open.retainer.filter(|retainer| retainer.name.eq_ignore_ascii_case(wanted));
        Ok(retainer.map(|mut retainer| {
            retainer.listings.retain(|listing| {
                listing.item_id == self.item_id && self.args.hq.is_none_or(|hq| hq == listing.hq)
            });
            retainer.listings
        }))
    }

    async fn until_listed(&mut self, call: &CharacterCall<'_>) -> Result<Listing, Refusal> {
        loop {
            let before = self.held_now(call).await?;
            let listings = self.listings(call.link()).await?;
            // If the count changed meanwhile, the listings may be from before or after.
            let held = self.held_now(call).await?.filter(|held| Some(*held) == before);
            if let Some(new) = listings.zip(held).and_then(|(now, held)| self.observe(now, held)) {
                return Ok(new);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    async fn held_now(&self, call: &CharacterCall<'_>) -> Result<Option<u64>, Refusal> {
        let game = read_game(call.link()).await?;
        call.require_same_character(&game)?;
        Ok(game.items.map(|items| items.get(&self.item_id).map_or(0, |it| it.count)))
    }

    /// Returns the new listing once it has the wanted quantity. The items must also have left the
    /// bags, so that an earlier listing is not mistaken for it.
    fn observe(&mut self, mut listings: Vec<Listing>, held: u64) -> Option<Listing> {
        let gone = self.held.saturating_sub(held);
        if gone == 0 && self.listed_before.is_none() {
            self.listed_before = Some(listings.clone());
        }
        for earlier in self.listed_before.iter().flatten() {
            if let Some(index) = listings.iter().position(|listing| listing == earlier) {
                listings.remove(index);
            }
        }
        let total = listings.iter().fold(0u64, |total, it| total.saturating_add(it.quantity));
        let quantity = total.min(gone);
        // Without a quantity, the player may find that only some are of the right quality.
        let enough = quantity >= self.args.quantity.unwrap_or(1);
        listings.pop().filter(|_| enough).map(|latest| Listing { quantity, ..latest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sale of 5 of 12 ore.
    fn sale() -> PendingSale {
        let args = json!({ "retainer": "Pipin", "item": "ore", "quantity": 5, "price": 1200 });
        let args = serde_json::from_value(args).unwrap();
        PendingSale {
            args,
            item_id: "5111".into(),
            item: "Iron Ore".into(),
            held: 12,
            listed_before: None,
        }
    }

    fn ore(quantity: u64) -> Listing {
        Listing { item_id: "5111".into(), quantity, hq: false, price: None }
    }

    #[test]
    fn the_player_is_told_exactly_what_to_list() {
        let told = "Summon Pipin and put 5 Iron Ore up for sale at 1,200 gil each.";
        assert_eq!(sale().instructions(), told);
    }

    #[test]
    fn an_earlier_listing_does_not_pass_for_this_one() {
        let mut sale = sale();
        assert_eq!(sale.observe(vec![ore(5)], 12), None);
        assert_eq!(sale.observe(vec![ore(5)], 7), None, "the ore went elsewhere");
        assert_eq!(sale.observe(vec![ore(5), ore(5)], 7), Some(ore(5)));
    }

    #[test]
    fn a_listing_counts_only_once_the_items_have_left_the_bags() {
        let mut sale = sale();
        assert_eq!(sale.observe(vec![], 12), None);
        assert_eq!(sale.observe(vec![ore(5)], 12), None);
        assert_eq!(sale.observe(vec![ore(5)], 7), Some(ore(5)));
    }

    #[test]
    fn the_player_may_split_the_quantity_over_listings() {
        let mut sale = sale();
        assert_eq!(sale.observe(vec![ore(2)], 10), None);
        assert_eq!(sale.observe(vec![ore(2), ore(3)], 7), Some(ore(5)));
    }
}
