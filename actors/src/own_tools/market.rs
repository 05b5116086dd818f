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
use xivmcp_messages::wire::readings::GetRetainers;
use xivmcp_messages::{LimitReached, Refusal, refusal, refuse};

use super::character_call::CharacterCall;
use super::game_access::{
    POLL_INTERVAL, find_by_name, if_supported, name_list, query, read_game, require_known,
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
        let mut bound_call = CharacterCall::new(&call, &game);
        let (listed, by) = if if_supported(link.request(&sale.request()).await)?.is_some() {
            // The item is listed or about to be, so a cancel is ignored for this short wait.
            let seen =
                tokio::time::timeout(LISTING_TIMEOUT, sale.until_listed(&mut bound_call)).await;
            let unseen = refusal!(
                "The game took the listing but does not show it.";
                caller: "Check with the player before trying again."
            );
            (seen.unwrap_or(Err(unseen)).map_err(Refusal::with_unknown_outcome)?, "link")
        } else {
            call.cancel.unless(sale.require_retainer(link)).await??;
            bound_call.ask_player(&sale.instructions());
            (call.cancel.unless(sale.until_listed(&mut bound_call)).await??, "player")
        };
        let mut result = json!({
            "retainer": sale.args.retainer,
            "item": sale.item,
            "quantity": total(&listed),
            "price": one_price(&listed),
            "hq": listed.iter().all(|it| it.hq),
            "listedBy": by,
        });
        if let Some(difference) = sale.difference(&listed) {
            link.print(&difference);
            bound_call.progress(&difference);
            result["differs"] = difference.into();
        }
        Ok(result)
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
            refuse!(
                "The character has no {}.", quoted(&self.item);
                caller: "get_inventory lists the items."
            );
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
            refuse!(
                "The character has {} {}.", grouped(held.count), held.name;
                caller: "Sell no more."
            );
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
        refusal!(
            "The game link sees no summoning bell, so navigate_to cannot reach one either.";
            caller: "The player can sell by hand."
        )
    })?;
    let mut bells = nearby.objects.iter().filter(|it| it.kind == ObjectKind::SummoningBell);
    if !bells.any(|bell| bell.distance <= BELL_REACH_YALMS) {
        refuse!(
            "The character is not at a summoning bell.";
            caller: "Call navigate_to with destination summoning_bell first."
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

    /// Refuses a name that is none of the character's retainers, since the wait would never end.
    async fn require_retainer(&self, link: &GameLink) -> Result<(), Refusal> {
        if self.listed_before.is_some() {
            return Ok(());
        }
        // A link may not know them before the first bell was used.
        let known =
            link.request(&GetRetainers {}).await.map(|list| list.retainers).unwrap_or_default();
        let wanted = self.args.retainer.trim();
        if !known.is_empty() && !known.iter().any(|it| it.name.eq_ignore_ascii_case(wanted)) {
            let names = name_list(known.iter().map(|it| it.name.as_str()));
            refuse!("The character has no retainer {}. Use one of: {names}.", quoted(wanted));
        }
        Ok(())
    }

    fn instructions(&self) -> String {
        let ListItem { retainer, listing } = self.request();
        let (retainer, price) = (line(&retainer, 32), price_of(&listing));
        format!("Summon {retainer} and put {} up for sale at {price}.", self.goods_of(&listing))
    }

    /// "5 Iron Ore (HQ)"
    fn goods_of(&self, listing: &Listing) -> String {
        let quality = if listing.hq { " (HQ)" } else { "" };
        format!("{} {}{quality}", grouped(listing.quantity), self.item)
    }

    /// Whether its price or its quality is not what was asked for.
    fn has_other_terms(&self, listing: &Listing) -> bool {
        self.args.price.zip(listing.price).is_some_and(|(asked, listed)| asked != listed)
            || self.args.hq.is_some_and(|hq| hq != listing.hq)
    }

    /// Says so if the quantity, the price or the quality is not what was asked for.
    fn difference(&self, listed: &[Listing]) -> Option<String> {
        let asked = self.request().listing;
        let words = |listing: &Listing| match listing.price {
            Some(_) => format!("{} at {}", self.goods_of(listing), price_of(listing)),
            None => self.goods_of(listing),
        };
        let has_other_terms = listed.iter().any(|it| self.has_other_terms(it));
        (total(listed) != asked.quantity || has_other_terms).then(|| {
            let listed = listed.iter().map(words).collect::<Vec<_>>().join(" and ");
            let asked = words(&asked);
            format!("The listing differs from what was asked: {listed}, in place of {asked}.")
        })
    }

    /// The named retainer's listings of the item, while that retainer is summoned.
    async fn listings(&self, link: &GameLink) -> Result<Option<Vec<Listing>>, Refusal> {
        let open = query(link, &GetRetainer {}).await?.ok_or_else(|| {
            refusal!(
                "The game link cannot see retainers.";
                caller: "The player can sell by hand."
            )
        })?;
        let wanted = self.args.retainer.trim();
        let retainer = open.retainer.filter(|retainer| retainer.name.eq_ignore_ascii_case(wanted));
        Ok(retainer.map(|mut retainer| {
            retainer.listings.retain(|listing| listing.item_id == self.item_id);
            retainer.listings
        }))
    }

    /// Waits until the wanted quantity is listed, which the player may split over listings.
    async fn until_listed(
        &mut self,
        call: &mut CharacterCall<'_>,
    ) -> Result<Vec<Listing>, Refusal> {
        // Without a quantity, the player may find that only some are of the right quality.
        let wanted = self.args.quantity.unwrap_or(1);
        let link = call.link();
        loop {
            let seen = call.read(|| self.listings_and_held(link)).await?;
            let new = seen.map(|(listings, held)| self.observe(listings, held)).unwrap_or_default();
            match total(&new) {
                0 => {}
                listed if listed >= wanted => return Ok(new),
                listed => {
                    let (so_far, rest) = (grouped(listed), grouped(wanted - listed));
                    call.ask_player(&format!(
                        "Only {so_far} {} are listed. List {rest} more.",
                        self.item
                    ));
                }
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    async fn listings_and_held(
        &self,
        link: &GameLink,
    ) -> Result<Option<(Vec<Listing>, u64)>, Refusal> {
        let before = self.held_now(link).await?;
        let listings = self.listings(link).await?;
        // If the count changed meanwhile, the listings may be from before or after.
        Ok(listings.zip(self.held_now(link).await?.filter(|held| Some(*held) == before)))
    }

    async fn held_now(&self, link: &GameLink) -> Result<Option<u64>, Refusal> {
        let items = read_game(link).await?.items;
        Ok(items.map(|items| items.get(&self.item_id).map_or(0, |it| it.count)))
    }

    /// The new listings, with those of one price and quality as one. The items must also have left
    /// the bags, so that an earlier listing is not mistaken for a new one.
    fn observe(&mut self, mut listings: Vec<Listing>, held: u64) -> Vec<Listing> {
        let gone = self.held.saturating_sub(held);
        if gone == 0 && self.listed_before.is_none() {
            self.listed_before = Some(listings.clone());
        }
        for earlier in self.listed_before.iter().flatten() {
            if let Some(index) = listings.iter().position(|listing| listing == earlier) {
                listings.remove(index);
            }
        }
        // If the earlier ones were never seen, the new one is the last that holds all that has gone.
        let whole = listings.iter().rfind(|it| self.listed_before.is_none() && it.quantity == gone);
        if let Some(whole) = whole {
            return vec![whole.clone()];
        }
        let (mut new, mut left) = (Vec::<Listing>::new(), gone);
        for listing in listings.into_iter().rev() {
            let quantity = listing.quantity.min(left);
            left -= quantity;
            match new.iter_mut().find(|it| (it.price, it.hq) == (listing.price, listing.hq)) {
                Some(alike) => alike.quantity += quantity,
                None if quantity > 0 => new.insert(0, Listing { quantity, ..listing }),
                None => {}
            }
        }
        new
    }
}

fn total(listings: &[Listing]) -> u64 {
    listings.iter().map(|it| it.quantity).sum()
}

/// `None` if they have several, or the link does not show it.
fn one_price(listings: &[Listing]) -> Option<u64> {
    listings.first()?.price.filter(|price| listings.iter().all(|it| it.price == Some(*price)))
}

fn price_of(listing: &Listing) -> String {
    match listing.price {
        Some(price) => format!("{} gil each", grouped(price)),
        None => "the going price".into(),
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
        assert_eq!(sale.observe(vec![ore(5)], 12), []);
        assert_eq!(sale.observe(vec![ore(5)], 7), [], "the ore went elsewhere");
        assert_eq!(sale.observe(vec![ore(5), ore(5)], 7), [ore(5)]);
    }

    #[test]
    fn a_listing_counts_only_once_the_items_have_left_the_bags() {
        let mut sale = sale();
        assert_eq!(sale.observe(vec![], 12), []);
        assert_eq!(sale.observe(vec![ore(5)], 12), []);
        assert_eq!(sale.observe(vec![ore(5)], 7), [ore(5)]);
    }

    #[test]
    fn the_player_may_split_the_quantity_over_listings() {
        let mut sale = sale();
        assert_eq!(sale.observe(vec![ore(2)], 10), [ore(2)]);
        assert_eq!(sale.observe(vec![ore(2), ore(3)], 7), [ore(5)]);
    }

    #[test]
    fn an_earlier_listing_that_was_never_seen_does_not_lend_its_price() {
        let at = |quantity, price| Listing { price: Some(price), ..ore(quantity) };
        assert_eq!(sale().observe(vec![at(6, 18), at(5, 1200)], 7), [at(5, 1200)]);
    }

    #[test]
    fn another_quantity_or_price_is_named() {
        let mut sale = sale();
        let at = |quantity, price| Listing { price: Some(price), ..ore(quantity) };
        assert_eq!((sale.difference(&[at(5, 1200)]), sale.difference(&[ore(5)])), (None, None));
        let said = "The listing differs from what was asked: 12 Iron Ore at 28 gil each, in place \
                    of 5 Iron Ore at 1,200 gil each.";
        assert_eq!(sale.difference(&[at(12, 28)]).unwrap(), said);
        let split = sale.observe(vec![at(2, 28), at(3, 1200)], 7);
        let said = ": 2 Iron Ore at 28 gil each and 3 Iron Ore at 1,200 gil each, in place of 5";
        assert!(sale.difference(&split).unwrap().contains(said));
        assert_eq!((total(&split), one_price(&split)), (5, None));
    }
}
