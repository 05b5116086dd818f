//! The practice game as its player sees it, and what they can do there.

use xivmcp_messages::game::{Condition, Holdings};
use xivmcp_messages::text::{grouped, line};
use xivmcp_messages::ui::{Group, Node, Tone};

use super::practice_forms::PracticeForm;
use crate::practice::content::{Area, MGP};
use crate::practice::{self, InstallState, PracticeAction, PracticePlugin};
use crate::window::context::RenderContext;
use crate::window::event::Event;
use crate::window::parts::{
    button, button_if, card, choice, code, columns, danger, group, heading, keyed, label, muted,
    nodes, notice, on_off, pick, row, section, switch, text,
};
use crate::window::view::{Form, ViewChange};

const CHAT_LINES: usize = 8;
const CHAT_LINE_CHARS: usize = 500;
const GIL_PER_CLICK: u64 = 1000;
const MGP_PER_CLICK: u64 = 100;
const CONDITIONS: [(Condition, &str); 5] = [
    (Condition::Duty, "In a duty"),
    (Condition::Combat, "In combat"),
    (Condition::Pvp, "In PvP"),
    (Condition::Crafting, "Crafting"),
    (Condition::Gathering, "Gathering"),
];

pub fn cards(ctx: &RenderContext, game: &practice::View) -> Vec<Node> {
    nodes![columns(vec![character(game), chat(ctx, game)]), actions(ctx, game), helpers(game)]
}

/// Starting the world afresh, which asks first.
pub fn restart(ctx: &RenderContext) -> Node {
    let asks = ctx.view.form == Some(Form::NewWorld);
    let question = asks.then(|| {
        let effect = "Both characters get back what they began with, and running jobs pause. Your \
                      decisions, the log and the tour stay as they are.";
        let answers = vec![
            danger("Start afresh", Event::StartAfresh),
            button("Keep it", ViewChange::Form(None)),
        ];
        notice(Tone::Warning, "Start the world afresh?", vec![text(effect), row(answers)])
    });
    let shown = Group {
        controls: vec![button("Start the world afresh…", ViewChange::Form(Some(Form::NewWorld)))],
        children: nodes![question],
        ..group("The practice world", "It stays as it is when the demo stops.")
    };
    card("world", shown)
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
    let conditions =
        CONDITIONS.iter().filter(|(condition, _)| game.conditions.contains(*condition));
    let badges = state.into_iter().chain(conditions.map(|(_, words)| *words));
    let badges = badges.map(|words| label(words, Tone::Caution)).collect();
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
    let children = nodes![log, PracticeForm::Say.draw(ctx, game)];
    card("chat", Group { children, ..group("Chat", "") })
}

fn actions(ctx: &RenderContext, game: &practice::View) -> Node {
    use PracticeAction::*;
    let form = |form: PracticeForm| form.draw(ctx, game);
    let pair = |key, first, second| keyed(key, columns(nodes![form(first), form(second)]));
    let gil = grouped(GIL_PER_CLICK);
    let mgp = SpendCurrency { currency: MGP.name.into(), amount: MGP_PER_CLICK };
    let login = if game.logged_in { button("Log out", LogOut) } else { button("Log in", LogIn) };
    let enemy = Area::with_id(game.zone.id).and_then(Area::enemy);
    let fight = enemy.map_or("Fight".into(), |(enemy, _)| format!("Fight {}", enemy.name));
    let in_duty = game.conditions.contains(Condition::Duty);
    let children = nodes![
        row(vec![
            button(&format!("Spend {gil} gil"), Spend { gil: GIL_PER_CLICK }),
            button(&format!("Earn {gil} gil"), Earn { gil: GIL_PER_CLICK }),
            button(&format!("Spend {MGP_PER_CLICK} MGP"), mgp),
            keyed("login", login),
            button("Switch character", SwitchCharacter),
            button("Lose the connection", Disconnect),
        ]),
        heading("Travel"),
        pair("near and far", PracticeForm::Teleport, PracticeForm::WalkTo),
        form(PracticeForm::GoTo),
        row(vec![
            button_if("Walk to the flag", game.flag.is_some().then_some(WalkToFlag)),
            button("Enter the inn", EnterInn),
        ]),
        heading("Items"),
        pair("gains", PracticeForm::Buy, PracticeForm::Craft),
        pair("losses", PracticeForm::Eat, PracticeForm::Discard),
        row(vec![button("Mine one ore", Mine)]),
        form(PracticeForm::Sell),
        heading("Battle"),
        form(PracticeForm::EnterDuty),
        row(nodes![
            keyed("fight", button(&fight, Fight)),
            button_if("Leave the duty", in_duty.then_some(LeaveDuty)),
            stay(game, Condition::Combat, "Stay in combat"),
            stay(game, Condition::Pvp, "Stay in PvP"),
        ]),
    ];
    let purpose = "These are your own hands on the controls. Play while a plugin's call runs, and \
                   see what xivmcp makes of it.";
    card("actions", Group { children, ..group("Be the player", purpose) })
}

/// A switch that keeps a condition on, for as long as the player wants to try it.
fn stay(game: &practice::View, condition: Condition, words: &str) -> Node {
    let on = game.conditions.contains(condition);
    keyed(words, switch(words, on, PracticeAction::SetCondition { condition, on: !on }))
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
