//! The Connect tab.

use jiff::Timestamp;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::ui::{Group, Node, Tone};

use crate::connect::{App, Server};
use crate::window::context::RenderContext;
use crate::window::event::{CopySource, Event};
use crate::window::layout;
use crate::window::parts::{
    button, card, code, columns, danger, group, label, link, muted, nodes, notice, on_off, primary,
    row, section, text,
};
use crate::window::view::{Form, Region, ViewChange};

/// `server` has its token hidden. `seen` is when an assistant last called.
pub fn body(ctx: &RenderContext, server: &Server, seen: Option<Timestamp>) -> Vec<Node> {
    let apps = Group {
        children: App::ALL.into_iter().map(|one| app(ctx, one, server)).collect(),
        ..group("Set up an AI app", "Pick yours, set it up, and restart it.")
    };
    nodes![
        columns(vec![game(ctx), assistant(ctx, seen)]),
        card("apps", apps),
        manual_setup(ctx, server),
        browser(ctx),
    ]
}

fn game(ctx: &RenderContext) -> Node {
    let game = &ctx.overview.game;
    let status = match (game.linked, game.practice, &game.character_name) {
        (false, ..) => {
            "Start the game with the XIV MCP plugin. Until then, nothing can act.".into()
        }
        (true, true, _) => "A small stand-in. Nothing here touches a real character.".into(),
        (true, false, Some(name)) if game.logged_in == Some(true) => format!("Playing as {name}."),
        (true, false, _) => "Log in to let tools see and act.".to_owned(),
    };
    card("game", Group { badges: vec![layout::game(game)], ..group("Game", &status) })
}

fn assistant(ctx: &RenderContext, seen: Option<Timestamp>) -> Node {
    let (badge, status) = match seen {
        Some(seen) => {
            (label("Connected", Tone::Good), format!("Last heard from at {}.", ctx.time(seen)))
        }
        None => (
            label("Not connected", Tone::Caution),
            "None has called since xivmcp started. Set yours up below.".into(),
        ),
    };
    card("assistant", Group { badges: vec![badge], ..group("Assistant", &status) })
}

fn app(ctx: &RenderContext, app: App, server: &Server) -> Node {
    let folded = ctx.folded(Region::App(app.id().into()), group(app.title(), ""), || {
        nodes![
            text("xivmcp can add this to the app's settings. It keeps the others, and a backup."),
            code(&app.snippet(server)),
            row(vec![
                primary("Set it up for me", Event::SetUp(app.id().into())),
                button("Copy settings", Event::Copy(CopySource::Settings(app.id().into()))),
            ]),
        ]
    });
    section(app.id(), folded)
}

fn manual_setup(ctx: &RenderContext, server: &Server) -> Node {
    let copyable = |name: &str, shown: &str, copy: Node| {
        section(name, Group { controls: vec![copy], ..group(name, shown) })
    };
    let renewal = if ctx.view.form == Some(Form::NewToken) {
        let consequence =
            "The old one stops working at once, so each app that has it must be set up again.";
        let answers = vec![
            button("Keep the old one", ViewChange::Form(None)),
            danger("Make a new token", Event::RenewToken),
        ];
        notice(Tone::Warning, "Replace the token?", nodes![text(consequence), row(answers)])
    } else {
        row(vec![
            muted("If someone else has seen the token:"),
            link("New token…", ViewChange::Form(Some(Form::NewToken))),
        ])
    };
    let address = button("Copy address", Event::Copy(CopySource::Text(server.url.clone())));
    let children = nodes![
        copyable("Address", &server.url, address),
        copyable(
            "Token",
            "Hidden. Send it as a bearer token.",
            button("Copy token", Event::Copy(CopySource::Token))
        ),
        renewal,
    ];
    card(
        "other",
        Group { children, ..group("Any other app", "It must speak MCP over HTTP, from this PC.") },
    )
}

fn browser(ctx: &RenderContext) -> Option<Node> {
    let on = ctx.overview.decisions.browser_grants.filter(|_| ctx.surface == Surface::Game)?;
    let why = "An assistant that can run commands on this PC could open the window in a browser and \
        approve its own calls. While this is off, a browser can only look, refuse and stop.";
    let controls = vec![on_off(on, Action::SetBrowserGrants { on: !on })];
    Some(card("browser", Group { controls, ..group("Let the browser grant", why) }))
}
