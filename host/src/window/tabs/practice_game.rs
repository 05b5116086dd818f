//! The practice game as its player sees it, and what they can do there.

use xivmcp_messages::game::Holdings;
use xivmcp_messages::text::{grouped, line};
use xivmcp_messages::ui::{Group, Node, Tone};

use crate::practice::{self, InstallState, PracticeAction, PracticePlugin};
use crate::window::event::Event;
use crate::window::parts::{
    aside, button, button_if, card, choice, code, columns, group, keyed, label, menu, nodes, pick,
    row, section, switch,
};
use crate::window::scene::Scene;
use crate::window::view::{Field, Move};
use crate::window::words;

const CHAT_LINES: usize = 8;
const CHAT_LINE_CHARS: usize = 500;
const POCKET_MONEY: u64 = 1000;

pub fn cards(scene: &Scene, game: &practice::View) -> Vec<Node> {
    nodes![columns(vec![character(game), chat(scene, game)]), deeds(game), helpers(game)]
}

fn character(game: &practice::View) -> Node {
    let state = match game {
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

fn chat(scene: &Scene, game: &practice::View) -> Node {
    let latest = game.chat.iter().skip(game.chat.len().saturating_sub(CHAT_LINES));
    let lines =
        latest.map(|said| line(&format!("{}: {}", said.speaker, said.text), CHAT_LINE_CHARS));
    let log = match lines.collect::<Vec<_>>().join("\n").as_str() {
        "" => aside("Quiet so far. Say something, or wait for xivmcp to."),
        lines => code(lines),
    };
    let children = nodes![
        log,
        row(vec![scene.input(Field::Chat, "Say", "Hello!"), button("Send", Event::Say)])
    ];
    card("chat", Group { children, ..group("Chat", "") })
}

/// A menu whose options do something, and which then shows its prompt again.
fn deed_menu(
    name: &str,
    prompt: &str,
    deeds: impl Iterator<Item = (String, PracticeAction)>,
) -> Node {
    let prompt = pick(prompt, true, Move::Form(None));
    menu(
        name,
        [prompt].into_iter().chain(deeds.map(|(words, deed)| pick(&words, false, deed))).collect(),
    )
}

fn deeds(game: &practice::View) -> Node {
    let zones = game.zones.iter().map(|zone| {
        (zone.place.name.clone(), PracticeAction::Teleport { zone: zone.place.name.clone() })
    });
    let nearby = game
        .nearby
        .iter()
        .map(|near| (near.name.clone(), PracticeAction::WalkTo { name: near.name.clone() }));
    let items = || game.items.values().filter(|item| item.count > 0);
    let discards = items().map(|item| {
        (item.name.clone(), PracticeAction::Discard { item: item.name.clone(), quantity: 1 })
    });
    let sales = items().map(|item| {
        let deed =
            PracticeAction::ListItem { item: item.name.clone(), quantity: item.count, price: None };
        (format!("{} × {}", item.count, item.name), deed)
    });
    let login = if game.logged_in {
        button("Log out", PracticeAction::LogOut)
    } else {
        button("Log in", PracticeAction::LogIn)
    };
    let children = nodes![
        row(vec![
            button(
                &format!("Spend {} gil", grouped(POCKET_MONEY)),
                PracticeAction::Spend { gil: POCKET_MONEY }
            ),
            button(
                &format!("Earn {} gil", grouped(POCKET_MONEY)),
                PracticeAction::Earn { gil: POCKET_MONEY }
            ),
            button_if(
                "Walk to the flag",
                game.flag.is_some().then_some(PracticeAction::WalkToFlag)
            ),
            button("Enter the inn", PracticeAction::EnterInn),
            keyed("login", login),
            button("Switch character", PracticeAction::SwitchCharacter),
        ]),
        row(vec![deed_menu("Teleport", "To…", zones), deed_menu("Walk", "To…", nearby)]),
        row(vec![
            deed_menu("Sell at a bell", "An item…", sales),
            deed_menu("Discard one", "An item…", discards)
        ]),
    ];
    let purpose = "Do one of these while a plugin's call runs, and see what xivmcp makes of it.";
    card("deeds", Group { children, ..group("Be the player", purpose) })
}

fn helpers(game: &practice::View) -> Node {
    let on = game.link_lists_items;
    let selling = Group {
        controls: vec![switch(words::on(on), on, PracticeAction::SetLinkListsItems { on: !on })],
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
        pick(
            words,
            helper.state == state,
            PracticeAction::SetPlugin { plugin: helper.plugin.clone(), state, version },
        )
    });
    let controls = vec![choice(&helper.plugin, options.into())];
    section(&helper.plugin, Group { controls, ..group(&helper.plugin, "") })
}
