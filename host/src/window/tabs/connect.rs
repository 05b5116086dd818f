//! The Connect tab.

use jiff::Timestamp;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::ui::{Group, Node, Tone};

use crate::connect::{App, Server};
use crate::window::event::{Copied, Event};
use crate::window::frame;
use crate::window::parts::{
    aside, button, card, code, columns, danger, group, label, link, nodes, notice, primary, row,
    section, switch, text,
};
use crate::window::scene::Scene;
use crate::window::view::{Form, Move, Spot};
use crate::window::words;

/// `server` has its token hidden. `seen` is when an assistant last called.
pub fn body(scene: &Scene, server: &Server, seen: Option<Timestamp>) -> Vec<Node> {
    let apps = Group {
        children: App::ALL.into_iter().map(|one| app(scene, one, server)).collect(),
        ..group("Set up an AI app", "Pick yours, set it up, and restart it.")
    };
    nodes![
        columns(vec![game(scene), assistant(scene, seen)]),
        card("apps", apps),
        by_hand(scene, server),
        browser(scene),
    ]
}

fn game(scene: &Scene) -> Node {
    let game = &scene.overview.game;
    let standing = match (game.linked, game.practice, &game.character_name) {
        (false, ..) => {
            "Start the game with the XIV MCP plugin. Until then, nothing can act.".into()
        }
        (true, true, _) => "A small stand-in. Nothing here touches a real character.".into(),
        (true, false, Some(name)) if game.logged_in == Some(true) => format!("Playing as {name}."),
        (true, false, _) => "Log in to let tools see and act.".to_owned(),
    };
    card("game", Group { badges: vec![frame::game(game)], ..group("Game", &standing) })
}

fn assistant(scene: &Scene, seen: Option<Timestamp>) -> Node {
    let (badge, standing) = match seen {
        Some(seen) => {
            (label("Connected", Tone::Good), format!("Last heard from at {}.", scene.time(seen)))
        }
        None => (
            label("Not connected", Tone::Caution),
            "None has called since xivmcp started. Set yours up below.".into(),
        ),
    };
    card("assistant", Group { badges: vec![badge], ..group("Assistant", &standing) })
}

fn app(scene: &Scene, app: App, server: &Server) -> Node {
    let folded = scene.folded(Spot::App(app.id().into()), group(app.title(), ""), || {
        nodes![
            text("xivmcp can add this to the app's settings. It keeps the others, and a backup."),
            code(&app.snippet(server)),
            row(vec![
                primary("Set it up for me", Event::SetUp(app.id().into())),
                button("Copy settings", Event::Copy(Copied::Settings(app.id().into()))),
            ]),
        ]
    });
    section(app.id(), folded)
}

fn by_hand(scene: &Scene, server: &Server) -> Node {
    let copyable = |name: &str, shown: &str, copy: Node| {
        section(name, Group { controls: vec![copy], ..group(name, shown) })
    };
    let renewal = if scene.view.form == Some(Form::NewToken) {
        let consequence =
            "The old one stops working at once, so each app that has it must be set up again.";
        let answers = vec![
            button("Keep the old one", Move::Form(None)),
            danger("Make a new token", Event::RenewToken),
        ];
        notice(Tone::Warning, "Replace the token?", nodes![text(consequence), row(answers)])
    } else {
        row(vec![
            aside("If someone else has seen the token:"),
            link("New token…", Move::Form(Some(Form::NewToken))),
        ])
    };
    let address = button("Copy address", Event::Copy(Copied::Text(server.url.clone())));
    let children = nodes![
        copyable("Address", &server.url, address),
        copyable(
            "Token",
            "Hidden. Send it as a bearer token.",
            button("Copy token", Event::Copy(Copied::Token))
        ),
        renewal,
    ];
    card(
        "other",
        Group { children, ..group("Any other app", "It must speak MCP over HTTP, from this PC.") },
    )
}

fn browser(scene: &Scene) -> Option<Node> {
    let on = scene.overview.decisions.browser_grants.filter(|_| scene.surface == Surface::Game)?;
    let why = "An assistant that can run commands on this PC could open the window in a browser and \
        approve its own calls. While this is off, a browser can only look, refuse and stop.";
    let controls = vec![switch(words::on(on), on, Action::SetBrowserGrants { on: !on })];
    Some(card("browser", Group { controls, ..group("Let the browser grant", why) }))
}
