//! What each deed does to the world.

use xivmcp_messages::ids::PluginId;
use xivmcp_messages::text::{line, quoted};
use xivmcp_messages::wire::abilities::BELL_REACH_YALMS;
use xivmcp_messages::{Refusal, refuse};

use super::character::{Offer, add, take};
use super::{LAG, World};
use crate::practice::atlas::{self, Area, Role};
use crate::practice::{Deed, PluginSwitch, Presence};

const DEPOSIT_REACH_YALMS: f64 = 20.0;
const MAX_PLUGINS: usize = 64;

impl World {
    pub fn act(&mut self, deed: Deed) -> Result<(), Refusal> {
        let needs_no_character = matches!(
            deed,
            Deed::LogIn
                | Deed::SwitchCharacter
                | Deed::SetPlugin { .. }
                | Deed::SetLinkListsItems { .. }
        );
        if !needs_no_character {
            self.require_in_game()?;
        }
        match deed {
            Deed::Spend { gil } => self.ask_server(|has| has.pay(gil))?,
            Deed::Earn { gil } => self.ask_server(|has| {
                has.earn(gil);
                Ok(())
            })?,
            Deed::SpendCurrency { currency, amount } => {
                let currency = atlas::good(atlas::CURRENCIES, &currency)?;
                self.ask_server(|has| take(&mut has.currencies, currency, amount))?;
            }
            Deed::Buy { item, quantity } => self.buy(&item, quantity)?,
            Deed::Discard { item, quantity } => {
                let item = atlas::good(atlas::ITEMS, &item)?;
                self.ask_server(|has| take(&mut has.items, item, quantity))?;
            }
            Deed::Mine => self.mine()?,
            Deed::Chat { text } => self.say(&text)?,
            Deed::Teleport { zone } => self.teleport(area_named(&zone)?)?,
            Deed::WalkTo { name } => self.walk_to_named(&name)?,
            Deed::WalkToFlag => self.walk_to_flag(true)?,
            Deed::EnterInn => self.go_to_inn()?,
            Deed::ListItem { item, quantity, price } => self.list(&item, quantity, price)?,
            Deed::LogOut => self.log_out(),
            Deed::LogIn if self.logged_in => refuse!("A character is logged in. Log out first."),
            Deed::LogIn => self.log_in(),
            Deed::SwitchCharacter => {
                self.log_out();
                std::mem::swap(&mut self.character, &mut self.other_character);
                self.log_in();
            }
            Deed::SetPlugin { plugin, state, version } => {
                self.set_plugin(&plugin.parse()?, state, version.as_deref())?;
            }
            Deed::SetLinkListsItems { on } => self.link_lists_items = on,
        }
        self.record();
        Ok(())
    }

    pub(super) fn list(
        &mut self,
        item: &str,
        quantity: u64,
        price: Option<u64>,
    ) -> Result<(), Refusal> {
        if !self.is_within(BELL_REACH_YALMS, Role::Bell) {
            refuse!("No summoning bell is within reach. Walk to one first.");
        }
        if price == Some(0) {
            refuse!("Nothing is listed for free. Ask 1 gil or more.");
        }
        let item = atlas::good(atlas::ITEMS, item)?;
        let offer = Offer { item, quantity, price: price.unwrap_or(item.price) };
        self.ask_server(|has| has.list(offer))?;
        self.retainer_summoned = true;
        Ok(())
    }

    fn buy(&mut self, item: &str, quantity: u64) -> Result<(), Refusal> {
        if !self.is_within(f64::INFINITY, Role::Vendor) {
            refuse!("{} has no merchant. Go to a city first.", self.character.area.name);
        }
        let item = atlas::good(atlas::ITEMS, item)?;
        self.ask_server(|has| {
            add(&mut has.items, item, quantity)?;
            has.pay(item.price.saturating_mul(quantity))
        })
    }

    fn mine(&mut self) -> Result<(), Refusal> {
        if !self.is_within(DEPOSIT_REACH_YALMS, Role::Deposit) {
            let (zone, at) = (atlas::MINE.name, atlas::DEPOSIT);
            refuse!("There is nothing to mine here. Go to {zone} ({:.1}, {:.1}).", at.x, at.y);
        }
        self.ask_server(|has| add(&mut has.items, &atlas::IRON_ORE, 1))
    }

    fn say(&mut self, text: &str) -> Result<(), Refusal> {
        if line(text, 1).is_empty() {
            refuse!("The chat line is empty. Write something.");
        }
        self.ask_server(|has| {
            has.chat_sent += 1;
            Ok(())
        })?;
        self.print(self.character.name, text);
        Ok(())
    }

    fn walk_to_named(&mut self, name: &str) -> Result<(), Refusal> {
        let area = self.character.area;
        let Some(fixture) = area.fixtures.iter().find(|it| it.name.eq_ignore_ascii_case(name))
        else {
            refuse!("{} has no {}. Name something that is nearby.", area.name, quoted(name));
        };
        self.walk_to(fixture.at);
        Ok(())
    }

    fn log_out(&mut self) {
        self.hear_answers(self.now + LAG);
        self.motion = super::Motion::Still;
        (self.logged_in, self.retainer_summoned, self.flag) = (false, false, None);
        self.record();
    }

    fn log_in(&mut self) {
        self.enter(self.character.area, self.character.position, None);
    }

    fn set_plugin(
        &mut self,
        plugin: &PluginId,
        state: Presence,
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
                self.plugins.push(PluginSwitch { plugin: plugin.to_string(), state, version });
            }
        }
        Ok(())
    }
}

fn area_named(name: &str) -> Result<&'static Area, Refusal> {
    match Area::matching(name).collect::<Vec<_>>()[..] {
        [area] => Ok(area),
        _ => {
            let known: Vec<_> = atlas::AREAS.iter().map(|area| area.name).collect();
            refuse!("{} names no one zone. Use one of: {}.", quoted(name), known.join(", "))
        }
    }
}
