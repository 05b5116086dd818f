//! What each action does to the world.

use xivmcp_messages::game::{Condition, Position};
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::text::{line, quoted};
use xivmcp_messages::wire::abilities::BELL_REACH_YALMS;
use xivmcp_messages::{Refusal, refuse};

use super::character::{add, take};
use super::travel::on_the_map;
use super::{SERVER_LAG, World};
use crate::practice::content::{self, Area, LandmarkKind};
use crate::practice::{Doer, InstallState, PracticeAction, PracticePlugin};

const DEPOSIT_REACH_YALMS: f64 = 20.0;
const MAX_PLUGINS: usize = 64;

impl World {
    pub fn act(&mut self, action: PracticeAction, doer: Doer) -> Result<(), Refusal> {
        // First, so that the host hears of the input before it hears of any change.
        if doer == Doer::Player && action.takes_input() {
            self.count_input();
        }
        self.require_ready_for(&action)?;
        match action {
            PracticeAction::Spend { gil } => self.ask_server(|inventory| inventory.pay(gil))?,
            PracticeAction::Earn { gil } => self.ask_server(|inventory| {
                inventory.earn(gil);
                Ok(())
            })?,
            PracticeAction::SpendCurrency { currency, amount } => {
                let currency = content::find_item(content::CURRENCIES, &currency)?;
                self.ask_server(|inventory| take(&mut inventory.currencies, currency, amount))?;
            }
            PracticeAction::Buy { item, quantity } => self.buy(&item, quantity)?,
            PracticeAction::Discard { item, quantity } => {
                let item = content::find_item(content::ITEMS, &item)?;
                self.ask_server(|inventory| take(&mut inventory.items, item, quantity))?;
            }
            PracticeAction::Eat { item } => self.eat(&item)?,
            PracticeAction::Craft { item, quantity } => self.craft(&item, quantity.unwrap_or(1))?,
            PracticeAction::Fight => self.fight()?,
            PracticeAction::EnterDuty { duty } => self.enter_duty(&duty)?,
            PracticeAction::LeaveDuty => self.leave_duty()?,
            PracticeAction::SetCondition { condition: Condition::Loading, .. } => {
                refuse!("A loading screen comes by itself. Teleport, or enter the inn.")
            }
            PracticeAction::SetCondition { condition: Condition::Duty, on: false }
                if self.character.duty.is_some() =>
            {
                refuse!("The character is in {}. Use leave_duty.", self.character.area.name)
            }
            PracticeAction::SetCondition { condition, on: true } => self.conditions |= condition,
            PracticeAction::SetCondition { condition, on: false } => self.conditions -= condition,
            PracticeAction::Mine => self.mine()?,
            PracticeAction::Chat { text } => self.say(&text, doer)?,
            PracticeAction::Teleport { zone } => self.teleport(area_named(&zone)?)?,
            PracticeAction::WalkTo { name } => self.walk_to_named(&name)?,
            PracticeAction::WalkToFlag => self.walk_to_flag(true)?,
            PracticeAction::GoTo { zone, x, y } => self.go_to(zone.as_deref(), x, y)?,
            PracticeAction::EnterInn => self.go_to_inn()?,
            PracticeAction::Stop => {
                self.stop();
                self.activity.take_if(|it| it.condition() == Condition::Crafting);
            }
            PracticeAction::ListItem { item, quantity, price } => {
                self.list(&item, quantity, price)?
            }
            PracticeAction::LogOut => self.log_out(),
            PracticeAction::Disconnect => {
                self.disconnected = true;
                self.log_out();
            }
            PracticeAction::LogIn if self.logged_in => {
                refuse!("A character is logged in. Log out first.")
            }
            PracticeAction::LogIn => self.log_in(),
            PracticeAction::SwitchCharacter => {
                self.log_out();
                std::mem::swap(&mut self.character, &mut self.other_character);
                self.log_in();
            }
            PracticeAction::StartAfresh => self.start_afresh(),
            PracticeAction::SetPlugin { plugin, state, version } => {
                self.set_plugin(&plugin.parse()?, state, version.as_deref())?;
            }
            PracticeAction::SetLinkListsItems { on } => self.link_lists_items = on,
        }
        self.record();
        Ok(())
    }

    fn require_ready_for(&self, action: &PracticeAction) -> Result<(), Refusal> {
        use PracticeAction::*;
        match action {
            LogIn | SwitchCharacter | StartAfresh | SetPlugin { .. } | SetLinkListsItems { .. } => {
                Ok(())
            }
            Spend { .. } | Earn { .. } | SpendCurrency { .. } | Discard { .. } | Eat { .. } => {
                self.require_in_game()
            }
            SetCondition { .. } | Chat { .. } | Stop | LogOut | Disconnect => {
                self.require_in_game()
            }
            _ => self.require_idle(),
        }
    }

    pub(super) fn list(
        &mut self,
        item: &str,
        quantity: u64,
        price: Option<u64>,
    ) -> Result<(), Refusal> {
        if !self.is_within(BELL_REACH_YALMS, LandmarkKind::Bell) {
            refuse!("No summoning bell is within reach. Walk to one first.");
        }
        if price == Some(0) {
            refuse!("Nothing is listed for free. Ask 1 gil or more.");
        }
        let item = content::find_item(content::ITEMS, item)?;
        self.ask_server(|inventory| inventory.list(item, quantity, price.unwrap_or(item.price)))?;
        self.retainer_summoned = true;
        Ok(())
    }

    fn buy(&mut self, item: &str, quantity: u64) -> Result<(), Refusal> {
        if !self.is_within(f64::INFINITY, LandmarkKind::Merchant) {
            refuse!("{} has no merchant. Go to a city first.", self.character.area.name);
        }
        let item = content::find_item(content::WARES, item)?;
        self.ask_server(|inventory| {
            add(&mut inventory.items, item, quantity)?;
            inventory.pay(item.price.saturating_mul(quantity))
        })
    }

    fn eat(&mut self, item: &str) -> Result<(), Refusal> {
        let item = content::find_item(content::ITEMS, item)?;
        if !item.consumable {
            refuse!("{} cannot be eaten. Take a meal or a medicine, such as a Potion.", item.name);
        }
        self.ask_server(|inventory| take(&mut inventory.items, item, 1))
    }

    fn mine(&mut self) -> Result<(), Refusal> {
        if !self.is_within(DEPOSIT_REACH_YALMS, LandmarkKind::Deposit) {
            let zone = content::MINE.name;
            let Position { x, y } = content::DEPOSIT;
            refuse!("There is nothing to mine here. Go to {zone} ({x:.1}, {y:.1}).");
        }
        self.ask_server(|inventory| add(&mut inventory.items, &content::IRON_ORE, 1))
    }

    fn say(&mut self, text: &str, doer: Doer) -> Result<(), Refusal> {
        if line(text, 1).is_empty() {
            refuse!("The chat line is empty. Write something.");
        }
        self.ask_server(|inventory| {
            inventory.chat_sent += 1;
            inventory.chat_typed += u64::from(doer == Doer::Player);
            Ok(())
        })?;
        self.print(self.character.name, text);
        Ok(())
    }

    fn walk_to_named(&mut self, name: &str) -> Result<(), Refusal> {
        let area = self.character.area;
        let Some(landmark) = area.landmarks.iter().find(|it| it.name.eq_ignore_ascii_case(name))
        else {
            refuse!("{} has no {}. Name something that is nearby.", area.name, quoted(name));
        };
        self.walk_to(landmark.at);
        Ok(())
    }

    fn go_to(&mut self, zone: Option<&str>, x: Option<f64>, y: Option<f64>) -> Result<(), Refusal> {
        let position = match (zone, x, y) {
            (_, Some(x), Some(y)) => Some(on_the_map(Position { x, y })?),
            (Some(_), None, None) => None,
            _ => refuse!("That names no place. Give a zone, or both x and y, or all three."),
        };
        self.go_on_foot(zone.map_or(Ok(self.character.area), area_named)?, position)
    }

    /// The logout is a forced one, so that jobs pause and nothing reads as spent or lost.
    fn start_afresh(&mut self) {
        self.disconnected = true;
        self.log_out();
        let history = self.take_history();
        *self = Self {
            logged_in: false,
            history,
            player_input: self.player_input,
            ..Self::new(self.now)
        };
        self.log_in();
    }

    fn log_out(&mut self) {
        self.confirm_changes(self.now + SERVER_LAG);
        self.movement = super::Movement::Still;
        self.activity = None;
        self.logged_in = false;
        self.conditions.clear();
        self.retainer_summoned = false;
        self.flag = None;
        self.record();
    }

    fn log_in(&mut self) {
        self.disconnected = false;
        self.enter(self.character.area, self.character.position, None);
    }

    pub(super) fn set_plugin(
        &mut self,
        plugin: &PluginId,
        state: InstallState,
        version: Option<&str>,
    ) -> Result<(), Refusal> {
        let version = version.map(|version| line(version, 32));
        let full = self.plugins.len() == MAX_PLUGINS;
        match self.plugins.iter_mut().find(|it| it.plugin.eq_ignore_ascii_case(plugin.as_str())) {
            Some(known) => {
                known.state = state;
                known.version = version.unwrap_or_else(|| known.version.clone());
            }
            None if full => refuse!("The practice game knows {MAX_PLUGINS} plugins. Reuse a name."),
            None => {
                let version = version.unwrap_or_else(|| "1.0.0".into());
                self.plugins.push(PracticePlugin { plugin: plugin.to_string(), state, version });
            }
        }
        Ok(())
    }
}

fn area_named(name: &str) -> Result<&'static Area, Refusal> {
    match Area::matching(name).collect::<Vec<_>>()[..] {
        [area] => Ok(area),
        _ => {
            let known: Vec<_> = content::AREAS
                .iter()
                .filter(|area| !area.is_duty())
                .map(|area| area.name)
                .collect();
            refuse!("{} names no one zone. Use one of: {}.", quoted(name), known.join(", "))
        }
    }
}
