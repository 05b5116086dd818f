//! What the player chooses or types before acting in the practice game. Only the button acts.

use serde::{Deserialize, Serialize};
use xivmcp_messages::game::Holding;
use xivmcp_messages::text::{grouped, quoted};
use xivmcp_messages::ui::Node;
use xivmcp_messages::{Refusal, refusal};

use crate::practice::content::{AREAS, Area, RECIPES, Recipe};
use crate::practice::{self, PracticeAction};
use crate::window::amount;
use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{button_if, keyed, menu, nodes, row};
use crate::window::view::{Field, View};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PracticeForm {
    Say,
    Teleport,
    WalkTo,
    GoTo,
    Buy,
    Eat,
    Craft,
    Discard,
    Sell,
    EnterDuty,
}

/// A form's drop-down list.
struct Menu {
    field: Field,
    label: &'static str,
    /// Each option's value, and its words.
    options: Vec<(String, String)>,
}

impl Menu {
    /// `None` also if what was chosen is no longer offered, so that nothing else takes its place.
    fn chosen(&self, view: &View) -> Option<String> {
        let mut values = self.options.iter().map(|(value, _)| value);
        values.find(|value| *value == view.field(self.field)).cloned()
    }

    fn draw(&self, ctx: &RenderContext) -> Node {
        let mut prompt = ctx.pick(self.field, "", "Choose…");
        prompt.selected = self.chosen(ctx.view).is_none();
        let options = self.options.iter().map(|(value, words)| ctx.pick(self.field, value, words));
        menu(self.label, [prompt].into_iter().chain(options).collect())
    }
}

impl PracticeForm {
    pub fn draw(self, ctx: &RenderContext, game: &practice::View) -> Vec<Node> {
        let menu = self.menu(game);
        let is_ready = menu.as_ref().is_none_or(|menu| menu.chosen(ctx.view).is_some());
        let mut menu = menu.map(|menu| menu.draw(ctx));
        let inputs: Vec<_> = self
            .inputs()
            .iter()
            .map(|&(field, label, hint)| ctx.input(field, label, hint))
            .collect();
        // Beside text fields, a narrow window leaves no room to read what is chosen.
        let above = menu.take_if(|_| !inputs.is_empty());
        let button = button_if(self.button(), is_ready.then_some(Event::SubmitPractice(self)));
        nodes![
            above.map(|menu| row(vec![menu])),
            keyed(self.button(), row(nodes![menu, inputs, button])),
        ]
    }

    /// What the form describes now, which may be newer than what was drawn.
    pub fn action(self, view: &View, game: &practice::View) -> Result<PracticeAction, Refusal> {
        let chosen = self.menu(game).and_then(|menu| menu.chosen(view));
        let chosen =
            chosen.ok_or_else(|| refusal!("Nothing is chosen. Choose from the list first."));
        let typed = |field| Some(view.field(field).trim()).filter(|typed| !typed.is_empty());
        let number = |field| typed(field).map(amount::read).transpose();
        let coordinate = |field| typed(field).map(read_coordinate).transpose();
        Ok(match self {
            Self::Say => PracticeAction::Chat { text: view.field(Field::Chat).into() },
            Self::Teleport => PracticeAction::Teleport { zone: chosen? },
            Self::WalkTo => PracticeAction::WalkTo { name: chosen? },
            Self::GoTo => PracticeAction::GoTo {
                zone: Some(chosen?),
                x: coordinate(Field::FootX)?,
                y: coordinate(Field::FootY)?,
            },
            Self::Buy => PracticeAction::Buy { item: chosen?, quantity: 1 },
            Self::Eat => PracticeAction::Eat { item: chosen? },
            Self::Craft => PracticeAction::Craft { item: chosen?, quantity: None },
            Self::Discard => PracticeAction::Discard { item: chosen?, quantity: 1 },
            Self::Sell => {
                let item = chosen?;
                let all = game.items.values().find(|it| it.name == item).map_or(0, |it| it.count);
                let quantity = number(Field::SaleQuantity)?.unwrap_or(all);
                PracticeAction::ListItem { item, quantity, price: number(Field::SalePrice)? }
            }
            Self::EnterDuty => PracticeAction::EnterDuty { duty: chosen? },
        })
    }

    fn button(self) -> &'static str {
        match self {
            Self::Say => "Send",
            Self::Teleport => "Teleport",
            Self::WalkTo => "Walk there",
            Self::GoTo => "Go",
            Self::Buy => "Buy one",
            Self::Eat => "Use one",
            Self::Craft => "Craft one",
            Self::Discard => "Discard one",
            Self::Sell => "List it",
            Self::EnterDuty => "Enter the duty",
        }
    }

    /// Each text field, with its label and its hint.
    fn inputs(self) -> &'static [(Field, &'static str, &'static str)] {
        match self {
            Self::Say => &[(Field::Chat, "Say", "Hello!")],
            Self::GoTo => {
                &[(Field::FootX, "X", "The entrance"), (Field::FootY, "Y", "The entrance")]
            }
            Self::Sell => &[
                (Field::SaleQuantity, "Quantity", "All"),
                (Field::SalePrice, "Gil each", "The going price"),
            ],
            _ => &[],
        }
    }

    fn menu(self, game: &practice::View) -> Option<Menu> {
        let named = |name: &str| (name.to_owned(), name.to_owned());
        let priced = |name: &str, gil| (name.to_owned(), format!("{name}, {} gil", grouped(gil)));
        let held = |it: &Holding| (it.name.clone(), format!("{} × {}", grouped(it.count), it.name));
        let areas = |are_duties| {
            AREAS.iter().filter(|it| it.is_duty() == are_duties).map(|it| named(it.name)).collect()
        };
        let items = game.items.values();
        let (field, label, options) = match self {
            Self::Say => return None,
            Self::Teleport => {
                let zones =
                    AREAS.iter().filter_map(|it| Some(priced(it.name, it.aetheryte()?.cost)));
                (Field::TeleportZone, "Teleport to", zones.collect())
            }
            Self::WalkTo => {
                let here = Area::with_id(game.zone.id).into_iter().flat_map(|it| it.landmarks);
                (Field::Landmark, "Walk to", here.map(|it| named(it.name)).collect())
            }
            Self::GoTo => (Field::FootZone, "On foot to", areas(false)),
            Self::Buy => (
                Field::Ware,
                "Buy",
                game.wares.iter().map(|it| priced(it.name, it.price)).collect(),
            ),
            Self::Eat => {
                (Field::Meal, "Eat or drink", items.filter(|it| it.consumable).map(held).collect())
            }
            Self::Craft => (Field::Recipe, "Craft", RECIPES.iter().map(recipe).collect()),
            Self::Discard => (Field::Discarded, "Discard", items.map(held).collect()),
            Self::Sell => (Field::SaleItem, "Sell at a bell", items.map(held).collect()),
            Self::EnterDuty => (Field::Duty, "Duty", areas(true)),
        };
        Some(Menu { field, label, options })
    }
}

fn recipe(Recipe { makes, ingredients, .. }: &Recipe) -> (String, String) {
    let parts: Vec<_> =
        ingredients.iter().map(|(item, count)| format!("{count} {}", item.name)).collect();
    (makes.name.into(), format!("{} ({})", makes.name, parts.join(", ")))
}

fn read_coordinate(typed: &str) -> Result<f64, Refusal> {
    let number = typed.replace(',', ".").parse();
    number.map_err(|_| refusal!("{} is no coordinate. Type one such as 17.2.", quoted(typed)))
}
