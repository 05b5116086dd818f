//! The Connect tab.

use jiff::{SignedDuration, Timestamp};
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::ui::{Group, Label, Node, Tone};

use crate::connect::{App, Server, Setup, SetupState, Staleness};
use crate::data_dir::DataDir;
use crate::window::context::RenderContext;
use crate::window::event::{CopySource, Event};
use crate::window::parts::{
    button, card, code, columns, danger, group, label, link, muted, nodes, notice, on_off, primary,
    row, section, text, toned,
};
use crate::window::view::{Form, Region, ViewChange};
use crate::window::{HostHandles, layout};

/// An app that was closed says nothing, so one counts as connected only this long after a request.
const CONNECTED_FOR: SignedDuration = SignedDuration::from_mins(15);

pub fn body(ctx: &RenderContext, host: &HostHandles) -> Vec<Node> {
    let apps = Group {
        children: App::ALL.iter().map(|&one| app(ctx, one, &host.data_dir)).collect(),
        ..group("Set up an AI app", "Pick yours, set it up, and restart it.")
    };
    nodes![
        columns(vec![game(ctx), assistant(ctx, host.assistant.last_seen())]),
        card("apps", apps),
        manual_setup(ctx, &host.mcp_url),
        browser(ctx),
    ]
}

fn game(ctx: &RenderContext) -> Node {
    let game = &ctx.overview.game;
    let status = match (game.linked, game.practice, &game.character_name) {
        (false, ..) => "Start the game with the xivmcp plugin. Until then, nothing can act.".into(),
        (true, true, _) => "A small stand-in. Nothing here touches a real character.".into(),
        (true, false, Some(name)) if game.logged_in == Some(true) => format!("Playing as {name}."),
        (true, false, _) => "Log in to let tools see and act.".to_owned(),
    };
    card("game", Group { badges: vec![layout::game(game)], ..group("Game", &status) })
}

/// `seen` is when an assistant last called.
fn assistant(ctx: &RenderContext, seen: Option<Timestamp>) -> Node {
    let (badge, status) = match seen {
        Some(seen) => {
            (heard_badge(seen, ctx.overview.now), format!("Last heard from at {}.", ctx.time(seen)))
        }
        None => (
            label("Not connected", Tone::Caution),
            "None has called since xivmcp started. Set yours up below.".into(),
        ),
    };
    card("assistant", Group { badges: vec![badge], ..group("Assistant", &status) })
}

fn heard_badge(seen: Timestamp, now: Timestamp) -> Label {
    if now.duration_since(seen) < CONNECTED_FOR {
        label("Connected", Tone::Good)
    } else {
        label("Idle or closed", Tone::Muted)
    }
}

fn app(ctx: &RenderContext, app: App, data_dir: &DataDir) -> Node {
    let setups = || ctx.setups.iter().filter(|setup| setup.app == app);
    let mut badges: Vec<_> = setups().filter_map(|setup| state_badge(&setup.state)).collect();
    badges.dedup();
    let heading = Group { badges, ..group(app.title(), "") };
    let folded = ctx.folded(Region::App(app.id().into()), heading, || {
        let command = data_dir.command(&format!("connect {}", app.id()));
        nodes![
            setups().filter_map(state_text).collect::<Vec<_>>(),
            text("xivmcp can add this to the app's settings. It keeps the others, and a backup."),
            code(&app.snippet(&Server::Relay { data_dir: data_dir.path().into() })),
            app_controls(ctx, app),
            muted(&format!("In a terminal: {command}")),
        ]
    });
    section(app.id(), folded)
}

fn state_badge(state: &SetupState) -> Option<Label> {
    Some(match state {
        SetupState::NotSetUp => return None,
        SetupState::Current => label("Set up", Tone::Good),
        SetupState::Stale(Staleness::OtherHost) => label("Not for this host", Tone::Caution),
        SetupState::Stale(_) => label("Set up again", Tone::Caution),
        SetupState::Unreadable(_) => label("Unreadable", Tone::Danger),
    })
}

fn state_text(Setup { file, state, .. }: &Setup) -> Option<Node> {
    let entry = format!("The app has an entry in {}.", file.display());
    Some(match state {
        SetupState::NotSetUp => return None,
        SetupState::Current => muted(&entry),
        SetupState::Stale(why) => toned(&format!("{entry} {}", why.explain()), Tone::Caution),
        SetupState::Unreadable(refusal) => toned(&refusal.to_string(), Tone::Danger),
    })
}

fn app_controls(ctx: &RenderContext, app: App) -> Node {
    let id = || app.id().to_owned();
    if ctx.view.form != Some(Form::ReplaceSetup(id())) {
        return row(vec![
            primary("Set it up for me", Event::SetUp(id())),
            button("Copy settings", Event::Copy(CopySource::Settings(id()))),
        ]);
    }
    let this_host = if ctx.overview.game.practice { "the practice game" } else { "this host" };
    let consequence = format!("{} will then reach {this_host}, and no other.", app.title());
    let answers = vec![
        button("Keep it", ViewChange::Form(None)),
        danger("Replace it", Event::ReplaceSetup(id())),
    ];
    notice(
        Tone::Warning,
        "Replace the entry that it has?",
        nodes![text(&consequence), row(answers)],
    )
}

fn manual_setup(ctx: &RenderContext, url: &str) -> Node {
    let copyable = |name: &str, shown: &str, copy: Node| {
        section(name, Group { controls: vec![copy], ..group(name, shown) })
    };
    let renewal = if ctx.view.form == Some(Form::NewToken) {
        let consequence = "The old one stops working at once. Apps that start xivmcp themselves pick \
            up the new one, and any other must be given it.";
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
    let address = button("Copy address", Event::Copy(CopySource::Text(url.into())));
    let children = nodes![
        copyable("Address", url, address),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assistant_that_was_last_heard_from_long_ago_is_not_called_connected() {
        let seen = Timestamp::UNIX_EPOCH;
        let after = |minutes| heard_badge(seen, seen + SignedDuration::from_mins(minutes)).text;
        assert_eq!([after(1), after(60)], ["Connected", "Idle or closed"]);
    }
}
