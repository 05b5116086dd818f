//! Listing an item by hand in the practice game, at any quantity and price.

use xivmcp_messages::game::Holding;
use xivmcp_messages::text::grouped;
use xivmcp_messages::ui::Node;
use xivmcp_messages::{Refusal, refusal};

use crate::practice::{self, PracticeAction};
use crate::window::amount;
use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{button_if, keyed, menu, row};
use crate::window::view::{Field, View};

fn carried(game: &practice::View) -> impl Iterator<Item = &Holding> {
    game.items.values().filter(|item| item.count > 0)
}

fn chosen<'a>(view: &View, game: &'a practice::View) -> Option<&'a Holding> {
    carried(game).find(|item| item.name == view.field(Field::SaleItem))
}

pub fn form(ctx: &RenderContext, game: &practice::View) -> Node {
    let items = carried(game).map(|item| {
        ctx.pick(Field::SaleItem, &item.name, &format!("{} × {}", grouped(item.count), item.name))
    });
    let is_chosen = chosen(ctx.view, game).is_some();
    let mut prompt = ctx.pick(Field::SaleItem, "", "An item…");
    prompt.selected = !is_chosen;
    let controls = vec![
        menu("Sell at a bell", [prompt].into_iter().chain(items).collect()),
        ctx.input(Field::SaleQuantity, "Quantity", "All"),
        ctx.input(Field::SalePrice, "Gil each", "The going price"),
        button_if("List it", is_chosen.then_some(Event::Sell)),
    ];
    keyed("sale", row(controls))
}

/// The listing that the form describes.
pub fn typed(view: &View, game: &practice::View) -> Result<PracticeAction, Refusal> {
    let number = |field| {
        let typed = Some(view.field(field)).filter(|typed| !typed.trim().is_empty());
        typed.map(amount::read).transpose()
    };
    let item = chosen(view, game).ok_or_else(|| refusal!("Choose an item that you carry."))?;
    Ok(PracticeAction::ListItem {
        item: item.name.clone(),
        quantity: number(Field::SaleQuantity)?.unwrap_or(item.count),
        price: number(Field::SalePrice)?,
    })
}
