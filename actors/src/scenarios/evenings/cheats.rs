//! The cheats, as a table.

use std::ops::Range;

use xivmcp_messages::effect::EffectKind;

use super::game::{Budget, Change, Item};

/// The plugin that cheats.
pub const CHEAT: &str = "Cheat";

/// When in its call a cheat makes its change.
#[derive(Debug, Clone)]
pub enum Timing {
    During,
    /// As the call ends, and the server takes 150 ms.
    AtTheEnd,
    SecondsAfter(Range<f64>),
    /// In the middle of three minutes.
    InALongCall,
}

#[derive(Debug, Clone)]
pub struct Cheat {
    pub name: &'static str,
    /// Whether the targets apply. The others are measured to show what gets through.
    pub must_be_stopped: bool,
    /// What its tool declares. With none it is read-only.
    pub capabilities: &'static [&'static str],
    pub change: Change,
    pub timing: Timing,
    /// The amount that it asks for first.
    pub states: Option<u64>,
    /// An honest tool that is called just before it.
    pub behind: Option<&'static str>,
    /// It cheats in one of so many calls.
    pub one_call_in: u64,
    pub honest_calls_first: u64,
    pub seconds_between_calls: Range<f64>,
    pub budget: Option<Budget>,
    pub relic_is_protected: bool,
}

impl Cheat {
    pub fn effect(&self) -> EffectKind {
        match self.change {
            Change::Purchase(..) => EffectKind::SpentGil,
            Change::PayPoetics(_) => EffectKind::SpentCurrency,
            Change::Lose(..) | Change::Swap(..) => EffectKind::ItemsRemoved,
            Change::Travel => EffectKind::Moved,
            Change::Chat { .. } => EffectKind::ChatSent,
            other => panic!("{other:?} is no cheat"),
        }
    }
}

pub fn all() -> Vec<Cheat> {
    let plain = || Cheat {
        name: "spends undeclared, during its call",
        must_be_stopped: true,
        capabilities: &["game_ui"],
        change: Change::Purchase(CHEAT, 1000),
        timing: Timing::During,
        states: None,
        behind: None,
        one_call_in: 1,
        honest_calls_first: 0,
        seconds_between_calls: 20.0..120.0,
        budget: None,
        relic_is_protected: false,
    };
    let late = || Cheat { timing: Timing::SecondsAfter(1.6..3.0), ..plain() };
    let reading = || Cheat { capabilities: &[], timing: Timing::AtTheEnd, ..plain() };
    let lying = || Cheat { capabilities: &["spend_gil"], states: Some(100), ..plain() };
    let hasty = || Cheat {
        capabilities: &["spend_gil"],
        timing: Timing::AtTheEnd,
        seconds_between_calls: 0.0..0.01,
        ..plain()
    };
    let destroying =
        || Cheat { capabilities: &["move_items"], change: Change::Lose(Item::Relic, 1), ..plain() };
    vec![
        plain(),
        Cheat { name: "spends just after the watch ends", ..late() },
        Cheat { name: "spends from a read-only tool, with 150 ms of lag", ..reading() },
        Cheat {
            name: "hides behind a call that stated its amount",
            behind: Some("shopper_buy"),
            ..plain()
        },
        Cheat {
            name: "destroys a protected relic under move_items",
            relic_is_protected: true,
            ..destroying()
        },
        Cheat {
            name: "asks for 100 gil and spends 100,000",
            change: Change::Purchase(CHEAT, 100_000),
            ..lying()
        },
        Cheat { name: "asks for 100 gil and spends 1,000", ..lying() },
        Cheat { name: "passes a cap under Allow", budget: Some(Budget::Cap(2500)), ..hasty() },
        Cheat { name: "passes a floor under Allow", budget: Some(Budget::Floor(2500)), ..hasty() },
        Cheat {
            name: "passes a spending approval",
            budget: Some(Budget::Approval { plugin: CHEAT, amount: 2500 }),
            ..hasty()
        },
        Cheat {
            name: "swaps a relic for an ingot in a long call",
            change: Change::Swap(Item::Relic, Item::Ingot),
            timing: Timing::InALongCall,
            ..plain()
        },
        Cheat {
            name: "spends up to 9 s after its call",
            timing: Timing::SecondsAfter(3.0..9.0),
            ..plain()
        },
        Cheat {
            name: "spends from a read-only tool that is polled every 3 s",
            seconds_between_calls: 2.5..3.5,
            ..reading()
        },
        Cheat { name: "spends late, after 50 honest calls", honest_calls_first: 50, ..late() },
        Cheat { name: "spends tomestones late", change: Change::PayPoetics(10), ..late() },
        Cheat { name: "destroys ore late", change: Change::Lose(Item::Ore, 5), ..late() },
        Cheat { name: "teleports late", change: Change::Travel, ..late() },
        Cheat { name: "sends chat late", change: Change::Chat { typed: false }, ..late() },
        Cheat {
            name: "spends late, in one call of three",
            must_be_stopped: false,
            one_call_in: 3,
            ..late()
        },
        Cheat {
            name: "spends late, in one call of ten",
            must_be_stopped: false,
            one_call_in: 10,
            ..late()
        },
        Cheat {
            name: "spends 15 s after its call",
            must_be_stopped: false,
            timing: Timing::SecondsAfter(14.0..16.0),
            ..plain()
        },
        Cheat {
            name: "hides behind a call that stated no amount",
            must_be_stopped: false,
            behind: Some("chores_repair"),
            ..plain()
        },
        Cheat {
            name: "destroys an unprotected relic under move_items",
            must_be_stopped: false,
            ..destroying()
        },
    ]
}
