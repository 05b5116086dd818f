//! The Limits tab: the gil floor, daily caps, protected items and quiet.

use serde::{Deserialize, Serialize};
use xivmcp_messages::Refusal;
use xivmcp_messages::game::{Condition, Game, Holding};
use xivmcp_messages::ids::{CurrencyId, ItemId};
use xivmcp_messages::player_limits::{LimitsChange, PlayerLimits};
use xivmcp_messages::text::{count, grouped};
use xivmcp_messages::ui::{Group, Label, Node, Tone};

use crate::window::context::RenderContext;
use crate::window::parts::{
    badge, button, card, group, heading, keyed, label, menu, muted, nodes, primary, progress, row,
    section, switch, text, toned,
};
use crate::window::view::{Field, Region, View};
use crate::window::{amount, labels};

const PER_PAGE: usize = 8;

/// What one of the tab's controls does. It is applied to the limits as they are at the click, so
/// that it never undoes what was set in another window meanwhile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum LimitEdit {
    /// To the amount that is typed.
    SetFloor,
    RemoveFloor,
    /// To the amount that is typed.
    SetCap(CurrencyId),
    RemoveCap(CurrencyId),
    Protect(ItemId),
    ProtectPrecious,
    Unprotect(ItemId),
    Quiet(Condition, bool),
}

impl LimitEdit {
    /// The field that it takes its amount from.
    pub fn field(&self) -> Option<Field> {
        match self {
            Self::SetFloor => Some(Field::GilFloor),
            Self::SetCap(_) => Some(Field::Cap),
            _ => None,
        }
    }

    pub fn change(
        &self,
        limits: &PlayerLimits,
        game: &Game,
        view: &View,
    ) -> Result<LimitsChange, Refusal> {
        let typed = self.field().map(|field| amount::read(view.field(field))).transpose()?;
        let items = limits.protected_items.iter().copied();
        let mut change = LimitsChange::default();
        match self {
            Self::SetFloor | Self::RemoveFloor => change.gil_floor = Some(typed),
            Self::SetCap(currency) | Self::RemoveCap(currency) => {
                let others = limits.daily_caps.iter().filter(|&(other, _)| other != currency);
                let caps = others.chain(typed.as_ref().map(|cap| (currency, cap)));
                change.daily_caps = Some(caps.map(|(id, &cap)| (id.to_string(), cap)).collect());
            }
            Self::Protect(item) => change.protected_items = Some(items.chain([*item]).collect()),
            Self::ProtectPrecious => {
                let precious = carried(game).filter(|(_, held)| held.precious).map(|(id, _)| id);
                change.protected_items = Some(items.chain(precious).collect());
            }
            Self::Unprotect(item) => {
                change.protected_items = Some(items.filter(|other| other != item).collect());
            }
            Self::Quiet(condition, true) => change.quiet_in = Some(limits.quiet_in | *condition),
            Self::Quiet(condition, false) => change.quiet_in = Some(limits.quiet_in - *condition),
        }
        Ok(change)
    }
}

pub fn body(ctx: &RenderContext) -> Vec<Node> {
    let limits = &ctx.overview.decisions.limits.limits;
    let purpose = "Limits hold for the assistant and every plugin, whatever you have allowed or \
        approved. They never stop what you do yourself.";
    nodes![
        muted(purpose),
        floor(ctx, limits),
        caps(ctx, limits),
        protected_items(ctx, limits),
        quiet(ctx, limits),
    ]
}

fn carried(game: &Game) -> impl Iterator<Item = (ItemId, &Holding)> {
    let items = game.items.iter().flatten().filter(|(_, held)| held.count > 0);
    items.filter_map(|(id, held)| Some((id.parse().ok()?, held)))
}

/// A card's badge: what is set, or that nothing is.
fn state(set: Option<String>) -> Vec<Label> {
    vec![set.map_or_else(|| label("Not set", Tone::Muted), |words| label(&words, Tone::Info))]
}

fn floor(ctx: &RenderContext, limits: &PlayerLimits) -> Node {
    let used = match (ctx.overview.game.gil, limits.gil_floor) {
        (None, None) => None,
        (None, Some(_)) => Some(muted("Your gil is not known just now.")),
        (Some(gil), None) => Some(text(&format!("You have {} gil.", grouped(gil)))),
        (Some(gil), Some(floor)) if gil > floor => {
            let [gil, left] = [gil, gil - floor].map(grouped);
            Some(text(&format!("You have {gil} gil, which is {left} above it.")))
        }
        (Some(gil), Some(_)) => {
            let reached = format!("Reached: you have {} gil, so calls spend none.", grouped(gil));
            Some(toned(&reached, Tone::Warning))
        }
    };
    let form = vec![
        ctx.input(Field::GilFloor, "Keep at least", "An amount of gil"),
        button("Set floor", LimitEdit::SetFloor),
    ];
    let shown = Group {
        badges: state(limits.gil_floor.map(|floor| format!("{} gil", grouped(floor)))),
        controls: nodes![limits.gil_floor.map(|_| button("Remove", LimitEdit::RemoveFloor))],
        children: nodes![used, row(form)],
        ..group("Gil floor", "At or below it, nothing that spends gil starts.")
    };
    card("floor", shown)
}

fn caps(ctx: &RenderContext, limits: &PlayerLimits) -> Node {
    let mut caps: Vec<_> = limits.daily_caps.iter().collect();
    caps.sort_by_key(|(id, _)| !id.is_gil());
    let chosen = match ctx.view.field(Field::CapCurrency) {
        "" => CurrencyId::gil(),
        id => id.into(),
    };
    let held = ctx.overview.game.currencies.iter().flatten();
    let held = held.map(|(id, currency)| ctx.pick(Field::CapCurrency, id, &currency.name));
    let currencies = [ctx.pick(Field::CapCurrency, "", "Gil")].into_iter().chain(held);
    let so_far = spent_today(ctx, &chosen).filter(|_| !limits.daily_caps.contains_key(&chosen));
    let so_far = so_far.map(|spent| {
        let name = ctx.overview.game.currency_name(&chosen);
        muted(&format!("In the last 24 hours, calls spent {} {name}.", grouped(spent)))
    });
    let form = vec![
        menu("Currency", currencies.collect()),
        ctx.input(Field::Cap, "At most", "An amount"),
        button("Set cap", LimitEdit::SetCap(chosen)),
    ];
    let purpose = "The most that calls spend of one currency in any 24 hours, for each character.";
    let shown = Group {
        badges: state((!caps.is_empty()).then(|| count(caps.len(), "cap"))),
        children: nodes![
            row(form),
            so_far,
            ctx.list(Region::Caps, &caps, PER_PAGE, |&(id, &most)| cap(ctx, id, most)),
        ],
        ..group("Daily caps", purpose)
    };
    card("caps", shown)
}

/// Unknown with no character logged in, and after damage to the ledger.
fn spent_today(ctx: &RenderContext, currency: &CurrencyId) -> Option<u64> {
    let spent = ctx.overview.decisions.limits.spent_today.as_ref()?;
    (ctx.overview.game.logged_in == Some(true)).then(|| spent.get(currency).copied().unwrap_or(0))
}

fn cap(ctx: &RenderContext, currency: &CurrencyId, most: u64) -> Node {
    let damaged = "The record of the last 24 hours was damaged, so this cap counts as reached.";
    let used = match spent_today(ctx, currency) {
        Some(spent) if spent < most => {
            let words = format!("{} spent, {} left", grouped(spent), grouped(most - spent));
            progress(spent, most, &words, Tone::Info)
        }
        Some(spent) => progress(1, 1, &format!("Reached: {} spent", grouped(spent)), Tone::Warning),
        None if ctx.overview.decisions.limits.spent_today.is_none() => {
            toned(damaged, Tone::Warning)
        }
        None => muted("Log in to see what is used."),
    };
    let name = ctx.overview.game.currency_name(currency);
    let shown = Group {
        controls: vec![button("Remove", LimitEdit::RemoveCap(currency.clone()))],
        children: vec![used],
        ..group(&format!("{} {name} a day", grouped(most)), "")
    };
    section(currency.as_str(), shown)
}

fn protected_items(ctx: &RenderContext, limits: &PlayerLimits) -> Node {
    let game = &ctx.overview.game;
    let holding = |id: ItemId| game.items.as_ref()?.get(&id.0.to_string());
    let mut protected: Vec<_> =
        limits.protected_items.iter().map(|&id| (id, holding(id))).collect();
    protected.sort_by_key(|&(_, held)| (held.is_none(), held.map(|held| &held.name)));
    let mut others: Vec<_> = carried(game).collect();
    others.retain(|(id, _)| !limits.protected_items.contains(id));
    others.sort_by_key(|&(_, held)| &held.name);

    let precious = others.iter().filter(|(_, held)| held.precious).count();
    let protect_precious = format!("Protect relics and melded gear ({precious})");
    let purpose = "xivmcp does not sell these, and a plugin that loses one is suspended or held.";
    let shown = Group {
        badges: state((!protected.is_empty()).then(|| count(protected.len(), "item"))),
        children: nodes![
            (precious > 0).then(|| {
                keyed("precious", row(vec![primary(&protect_precious, LimitEdit::ProtectPrecious)]))
            }),
            ctx.list(Region::ProtectedItems, &protected, PER_PAGE, |&(id, held)| {
                item(id, held, button("Unprotect", LimitEdit::Unprotect(id)))
            }),
            heading("Add from your inventory"),
            item_search(ctx, others),
        ],
        ..group("Protected items", purpose)
    };
    card("items", shown)
}

fn item_search(ctx: &RenderContext, mut items: Vec<(ItemId, &Holding)>) -> Vec<Node> {
    if ctx.overview.game.items.is_none() {
        return vec![muted("Log in, and you can search what you carry here.")];
    }
    let search = ctx.view.field(Field::ItemSearch);
    let is_searching = !search.trim().is_empty();
    items.retain(|(_, held)| {
        is_searching && labels::matches_search(search, [held.name.as_str()].into_iter())
    });
    nodes![
        keyed("search", row(vec![ctx.input(Field::ItemSearch, "Search", "An item's name")])),
        (is_searching && items.is_empty()).then(|| muted("You carry nothing else of that name.")),
        ctx.list(Region::FoundItems, &items, PER_PAGE, |&(id, held)| {
            item(id, Some(held), button("Protect", LimitEdit::Protect(id)))
        }),
    ]
}

fn item(id: ItemId, held: Option<&Holding>, control: Node) -> Node {
    let name = held.map(|held| held.name.clone()).filter(|name| !name.is_empty());
    let carried = match held {
        Some(held) => format!("{} carried", grouped(held.count)),
        None => "Not carried now".into(),
    };
    let precious = held.filter(|held| held.precious).map(|_| label("Relic or melded", Tone::Info));
    let shown = Group {
        badges: [label(&carried, Tone::Muted)].into_iter().chain(precious).collect(),
        controls: vec![control],
        ..group(&name.unwrap_or_else(|| format!("Item {}", id.0)), "")
    };
    section(&id.0.to_string(), shown)
}

fn quiet(ctx: &RenderContext, limits: &PlayerLimits) -> Node {
    // The player's API can set others, which must then be seen here too.
    let offered = Condition::Duty | Condition::Combat | Condition::Pvp | limits.quiet_in;
    let switches = offered.iter().map(|condition| {
        let on = limits.quiet_in.contains(condition);
        let words = format!("While {}", condition.phrase());
        let is_now = on && ctx.overview.game.conditions.contains(condition);
        let children = nodes![
            switch(&words, on, LimitEdit::Quiet(condition, !on)),
            is_now.then(|| badge(label("Quiet now", Tone::Warning))),
        ];
        keyed(&words, row(children))
    });
    let purpose = "Nothing new is done in the game, and jobs wait. A running call goes on.";
    let shown = Group {
        badges: state((!limits.quiet_in.is_empty()).then(|| "On".into())),
        children: switches.collect(),
        ..group("Quiet", purpose)
    };
    card("quiet", shown)
}
