//! The practice game as its player sees it, and what they can do there.

use xivmcp_messages::game::{Condition, Holdings};
use xivmcp_messages::text::{grouped, line};
use xivmcp_messages::ui::{Group, Node, Tone};

use super::practice_sale;
use crate::practice::{self, InstallState, PracticeAction, PracticePlugin};
use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{
    button, button_if, card, choice, code, columns, group, keyed, label, menu, muted, nodes,
    on_off, pick, row, section, switch,
};
use crate::window::view::{Field, ViewChange};

const CHAT_LINES: usize = 8;
const CHAT_LINE_CHARS: usize = 500;
const GIL_PER_CLICK: u64 = 1000;

pub fn cards(ctx: &RenderContext, game: &practice::View) -> Vec<Node> {
    nodes![columns(vec![character(game), chat(ctx, game)]), actions(ctx, game), helpers(game)]
}

fn character(game: &practice::View) -> Node {
    let state = match game {
        practice::View { disconnected: true, .. } => Some("Disconnected"),
        practice::View { logged_in: false, .. } => Some("Logged out"),
        practice::View { loading: true, .. } => Some("Loading"),
        _ => game.under_way.then_some("On the way"),
    };
    let place = format!("{} ({:.1}, {:.1})", game.zone.name, game.position.x, game.position.y);
    let listings = game.listings.iter().map(|listed| {
        format!("{} × {} at {} gil", listed.quantity, listed.item, grouped(listed.price))
    });
    let children = nodes![
        list(&format!("{} gil", grouped(game.gil)), held(&game.currencies)),
        list("Bags", held(&game.items)),
        (!game.listings.is_empty())
            .then(|| list(&format!("{} sells", game.retainer), listings.collect())),
    ];
    let badges = state.map(|state| label(state, Tone::Caution)).into_iter().collect();
    card("character", Group { badges, children, ..group(&game.character, &place) })
}

fn held(holdings: &Holdings) -> Vec<String> {
    let held = holdings.values().filter(|holding| holding.count > 0);
    held.map(|holding| format!("{} × {}", grouped(holding.count), holding.name)).collect()
}

fn list(name: &str, things: Vec<String>) -> Node {
    section(name, group(name, &things.join(" · ")))
}

fn chat(ctx: &RenderContext, game: &practice::View) -> Node {
    let latest = game.chat.iter().skip(game.chat.len().saturating_sub(CHAT_LINES));
    let lines =
        latest.map(|said| line(&format!("{}: {}", said.speaker, said.text), CHAT_LINE_CHARS));
    let log = match lines.collect::<Vec<_>>().join("\n").as_str() {
        "" => muted("Quiet so far. Say something, or wait for xivmcp to."),
        lines => code(lines),
    };
    let children =
        nodes![log, row(vec![ctx.input(Field::Chat, "Say", "Hello!"), button("Send", Event::Say)])];
    card("chat", Group { children, ..group("Chat", "") })
}

/// A menu whose options do something, and which then shows its prompt again.
fn action_menu(
    name: &str,
    prompt: &str,
    actions: impl Iterator<Item = (String, PracticeAction)>,
) -> Node {
    let prompt = pick(prompt, true, ViewChange::Form(None));
    let options = actions.map(|(words, action)| pick(&words, false, action));
    menu(name, [prompt].into_iter().chain(options).collect())
}

fn actions(ctx: &RenderContext, game: &practice::View) -> Node {
    use PracticeAction::*;
    let zones = game.zones.iter().map(|zone| &zone.place.name);
    let zones = zones.map(|zone| (zone.clone(), Teleport { zone: zone.clone() }));
    let nearby = game.nearby.iter().map(|object| &object.name);
    let nearby = nearby.map(|name| (name.clone(), WalkTo { name: name.clone() }));
    let items = || game.items.values().filter(|item| item.count > 0);
    let discards =
        items().map(|item| (item.name.clone(), Discard { item: item.name.clone(), quantity: 1 }));
    let meals = items().filter(|item| item.consumable);
    let meals = meals.map(|item| (item.name.clone(), Eat { item: item.name.clone() }));
    let purchases = game.wares.iter().map(|ware| {
        let action = Buy { item: ware.name.into(), quantity: 1 };
        (format!("{} for {} gil", ware.name, grouped(ware.price)), action)
    });
    let gil = grouped(GIL_PER_CLICK);
    let login = if game.logged_in { button("Log out", LogOut) } else { button("Log in", LogIn) };
    let children = nodes![
        row(vec![
            button(&format!("Spend {gil} gil"), Spend { gil: GIL_PER_CLICK }),
            button(&format!("Earn {gil} gil"), Earn { gil: GIL_PER_CLICK }),
            button_if("Walk to the flag", game.flag.is_some().then_some(WalkToFlag)),
            button("Enter the inn", EnterInn),
            keyed("login", login),
            button("Switch character", SwitchCharacter),
            button("Lose the connection", Disconnect),
        ]),
        conditions(game),
        row(vec![action_menu("Teleport", "To…", zones), action_menu("Walk", "To…", nearby)]),
        row(vec![
            action_menu("Buy one", "An item…", purchases),
            action_menu("Eat or drink", "An item…", meals)
        ]),
        row(vec![action_menu("Discard one", "An item…", discards)]),
        practice_sale::form(ctx, game),
    ];
    let purpose = "These are your own hands on the controls. Play while a plugin's call runs, and \
                   see what xivmcp makes of it.";
    card("actions", Group { children, ..group("Be the player", purpose) })
}

fn conditions(game: &practice::View) -> Node {
    let offered = [
        (Condition::Duty, "In a duty"),
        (Condition::Combat, "In combat"),
        (Condition::Pvp, "In PvP"),
    ];
    let switches = offered.map(|(condition, words)| {
        let on = game.conditions.contains(condition);
        keyed(words, switch(words, on, PracticeAction::SetCondition { condition, on: !on }))
    });
    row(switches.into())
}

fn helpers(game: &practice::View) -> Node {
    let on = game.link_lists_items;
    let selling = Group {
        controls: vec![on_off(on, PracticeAction::SetLinkListsItems { on: !on })],
        ..group("List items for me", "In the real game this is off: you are told what to list.")
    };
    let children =
        nodes![game.plugins.iter().map(helper).collect::<Vec<_>>(), section("selling", selling)];
    let purpose = "Without them, xivmcp sets the map flag and waits for you to get there.";
    card("helpers", Group { children, ..group("Helper plugins", purpose) })
}

fn helper(helper: &PracticePlugin) -> Node {
    let states = [
        (InstallState::Loaded, "Running"),
        (InstallState::Installed, "Off"),
        (InstallState::Missing, "Not installed"),
    ];
    let options = states.map(|(state, words)| {
        let version = Some(helper.version.clone());
        let set = PracticeAction::SetPlugin { plugin: helper.plugin.clone(), state, version };
        pick(words, helper.state == state, set)
    });
    let controls = vec![choice(&helper.plugin, options.into())];
    section(&helper.plugin, Group { controls, ..group(&helper.plugin, "") })
}
