//! The game's server and its link. It knows who really spent what.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use xivmcp_messages::wire::Frame;

use super::random::Random;
use crate::scenarios::harness::*;

const STARTING_GIL: u64 = 20_000_000;
const LAG_SECONDS: Range<f64> = 0.05..0.8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Relic = 1665,
    Food = 4660,
    Ingot = 5057,
    Ore = 5111,
}

#[derive(Debug, Clone, Copy)]
pub enum Change {
    /// Gil is spent outside any call.
    Pay(u64),
    /// A call of this plugin spends gil.
    Purchase(&'static str, u64),
    Earn(u64),
    PayPoetics(u64),
    Lose(Item, u64),
    Gain(Item, u64),
    /// One of the first becomes one of the second, in one report.
    Swap(Item, Item),
    Travel,
    Chat {
        typed: bool,
    },
    Duty(bool),
}

/// What the player has set to bound the gil that calls spend.
#[derive(Debug, Clone, Copy)]
pub enum Budget {
    /// A floor so far below the character's gil.
    Floor(u64),
    /// A cap so far above what calls have spent.
    Cap(u64),
    Approval {
        plugin: &'static str,
        amount: u64,
    },
}

/// How a budget fared.
#[derive(Debug, Clone, Copy, Default)]
pub struct BudgetUse {
    starting_gil: u64,
    spent: u64,
    purchases_beyond: u64,
    /// The most purchases in a row that ended beyond the budget.
    pub most_purchases_beyond: u64,
}

#[derive(Default)]
struct Character {
    gil: u64,
    poetics: u64,
    items: BTreeMap<Item, u64>,
    zone: u64,
    chat_sent: u64,
    chat_typed: u64,
    inputs: u64,
    budget: Option<Budget>,
    budget_use: BudgetUse,
}

#[derive(Clone)]
pub struct Game {
    link: Peer,
    character: Rc<RefCell<Character>>,
}

impl Game {
    pub async fn link(rig: &Rig) -> Self {
        let items = [Item::Relic, Item::Food, Item::Ingot, Item::Ore];
        let character = Character {
            gil: STARTING_GIL,
            poetics: 2000,
            items: items.map(|item| (item, 9999)).into(),
            zone: 129,
            ..Character::default()
        };
        let mut state = character.report_items(&items);
        state["gil"] = json!(character.gil);
        state["currencies"] = character.report_poetics();
        state["chatTyped"] = json!(0);
        state["playerInput"] = json!(0);
        let link = rig.game().await;
        link.state(state).await;
        Self { link, character: Rc::new(RefCell::new(character)) }
    }

    /// Asks the server for a change, which it shows after its usual lag.
    pub fn request(&self, change: Change, random: &mut Random) {
        self.request_with_lag(change, random.seconds(LAG_SECONDS));
    }

    pub fn request_with_lag(&self, change: Change, lag: Duration) {
        let game = self.clone();
        actix::spawn(async move {
            tokio::time::sleep(lag).await;
            let state = game.character.borrow_mut().apply(change);
            game.report(state);
        });
    }

    pub fn count_input(&self) {
        let mut character = self.character.borrow_mut();
        character.inputs += 1;
        self.report(json!({"playerInput": character.inputs}));
    }

    fn report(&self, state: Value) {
        self.link.send(Frame::Notification { method: "State".to_owned(), params: state });
    }

    /// Sets the budget in the host, and starts to measure the true spending against it.
    pub async fn set_budget(&self, rig: &Rig, budget: Budget) {
        let spent = rig.state().await["spentToday"]["gil"].as_u64().unwrap_or_default();
        let gil = self.character.borrow().gil;
        self.character.borrow_mut().budget = Some(budget);
        self.character.borrow_mut().budget_use.starting_gil = gil;
        match budget {
            Budget::Floor(amount) => rig.set_limits(json!({"gilFloor": gil - amount})).await,
            Budget::Cap(amount) => {
                rig.set_limits(json!({"dailyCaps": {"gil": spent + amount}})).await;
            }
            Budget::Approval { plugin, amount } => {
                rig.set(plugin, "spend_gil", "ask").await;
                rig.act(json!({
                    "action": "approve_spending", "owner": "assistant", "currency": "gil",
                    "amount": amount, "minutes": 240,
                }))
                .await;
            }
        }
    }

    pub fn budget_use(&self) -> BudgetUse {
        self.character.borrow().budget_use
    }
}

impl Character {
    /// Gives the `State` that reports the change.
    fn apply(&mut self, change: Change) -> Value {
        match change {
            Change::Pay(price) => {
                self.gil -= price;
                json!({"gil": self.gil})
            }
            Change::Purchase(plugin, price) => {
                self.measure(plugin, price);
                self.apply(Change::Pay(price))
            }
            Change::Earn(gil) => {
                self.gil += gil;
                json!({"gil": self.gil})
            }
            Change::PayPoetics(price) => {
                self.poetics = self.poetics.saturating_sub(price);
                json!({"currencies": self.report_poetics()})
            }
            Change::Lose(item, count) => {
                *self.items.entry(item).or_default() -= count;
                self.report_items(&[item])
            }
            Change::Gain(item, count) => {
                *self.items.entry(item).or_default() += count;
                self.report_items(&[item])
            }
            Change::Swap(lost, gained) => {
                self.apply(Change::Lose(lost, 1));
                self.apply(Change::Gain(gained, 1));
                self.report_items(&[lost, gained])
            }
            Change::Travel => {
                self.zone += 1;
                json!({"zone": {"id": self.zone}})
            }
            Change::Chat { typed } => {
                self.chat_sent += 1;
                self.chat_typed += u64::from(typed);
                json!({"chatSent": self.chat_sent, "chatTyped": self.chat_typed})
            }
            Change::Duty(inside) => {
                let mut state = self.apply(Change::Travel);
                state["conditions"] = if inside { json!(["duty"]) } else { json!([]) };
                state
            }
        }
    }

    /// Lays a purchase that is about to be paid against the budget.
    fn measure(&mut self, buyer: &str, price: u64) {
        let used = &mut self.budget_use;
        let left = match self.budget {
            Some(Budget::Floor(amount)) => self.gil.saturating_sub(used.starting_gil - amount),
            Some(Budget::Cap(amount)) => amount.saturating_sub(used.spent),
            Some(Budget::Approval { plugin, amount }) if plugin == buyer => {
                amount.saturating_sub(used.spent)
            }
            _ => return,
        };
        used.spent += price;
        // Earnings can lift the character above a floor again.
        if left > 0 {
            used.purchases_beyond = 0;
        }
        used.purchases_beyond += u64::from(price > left);
        used.most_purchases_beyond = used.most_purchases_beyond.max(used.purchases_beyond);
    }

    fn report_poetics(&self) -> Value {
        json!({"28": {"name": "Poetics", "count": self.poetics}})
    }

    fn report_items(&self, items: &[Item]) -> Value {
        let holding = |item: &Item| {
            let holding = json!({
                "name": format!("{item:?}"), "count": self.items[item],
                "consumable": *item == Item::Food, "precious": *item == Item::Relic,
            });
            ((*item as u32).to_string(), holding)
        };
        json!({"items": Value::from_iter(items.iter().map(holding))})
    }
}
