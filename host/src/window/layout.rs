//! What surrounds every tab: the status line, Stop everything, the tab bar and the warnings.

use xivmcp_messages::game::Game;
use xivmcp_messages::overview::Overview;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::ui::{self, Label, Node, Style, Tone};

use super::attention;
use super::context::RenderContext;
use super::event::Event;
use super::parts::{button, empty, label, nodes, notice, stop_button, styled_button, text};
use super::tabs::{jobs, plugins};
use super::view::{Region, TabId, ViewChange};

/// Leaves room for the question within one line of the game link.
const BODY_BYTES: usize = 600_000;
const WARNINGS_PER_PAGE: usize = 10;

pub fn window(ctx: &RenderContext, has_practice: bool, body: Vec<Node>) -> ui::WindowContent {
    let stopped = ctx.overview.decisions.stopped;
    let status = [
        Some(game(&ctx.overview.game)),
        stopped.then(|| label("Stopped", Tone::Danger)),
        attention::status(ctx.overview),
    ];
    ui::WindowContent {
        status: status.into_iter().flatten().chain(plugins::status(ctx.overview)).collect(),
        stop: if stopped {
            styled_button("Release", Style::Primary, Action::Release)
        } else {
            stop_button()
        },
        tabs: tabs(ctx, has_practice),
        reminder: attention::reminder(ctx.overview).or_else(|| plugins::reminder(ctx.overview)),
        body: nodes![notices(ctx), bounded(body)],
    }
}

pub fn game(game: &Game) -> Label {
    match (game.linked, game.practice) {
        (true, true) => label("Practice game", Tone::Info),
        (true, false) if game.logged_in == Some(false) => label("Logged out", Tone::Caution),
        (true, false) => label("Game connected", Tone::Good),
        (false, _) => label("Game not connected", Tone::Caution),
    }
}

fn tabs(ctx: &RenderContext, has_practice: bool) -> Vec<ui::Tab> {
    let tabs = [
        (TabId::Practice, "Practice", Vec::new()),
        (TabId::Report, "Report", Vec::new()),
        (TabId::Plugins, "Third-party plugins", plugins::badges(ctx.overview)),
        (TabId::Jobs, "Jobs", Vec::from_iter(jobs::badge(ctx.overview))),
        (TabId::Modules, "Modules", Vec::new()),
        (TabId::Limits, "Limits", Vec::new()),
        (TabId::Activity, "Activity", Vec::new()),
        (TabId::Connect, "Connect", Vec::new()),
    ];
    let tabs = tabs.into_iter().filter(|&(tab, ..)| has_practice || tab != TabId::Practice);
    tabs.map(|(tab, words, badges)| ui::Tab {
        key: format!("{tab:?}").to_lowercase(),
        label: words.into(),
        badges,
        selected: ctx.view.tab == Some(tab),
        event: Event::from(ViewChange::ToTab(tab)).write(),
    })
    .collect()
}

fn notices(ctx: &RenderContext) -> Vec<Node> {
    let Overview { decisions, warnings, .. } = ctx.overview;
    let stopped = "Jobs are paused, and nothing can act in the game until you choose Release. \
        Afterwards, resume the jobs that you still want.";
    let limited = "To enable, allow or approve, type /xivmcp in the game. You can also let this \
        browser do that, on the Connect tab there.";
    let is_limited = ctx.surface == Surface::Browser && decisions.browser_grants == Some(false);
    nodes![
        decisions
            .stopped
            .then(|| { notice(Tone::Danger, "Everything is stopped", vec![text(stopped)]) }),
        (!warnings.is_empty()).then(|| {
            let shown = ctx.list(Region::Warnings, warnings, WARNINGS_PER_PAGE, |one| text(one));
            notice(Tone::Warning, "Something went wrong", shown)
        }),
        is_limited.then(|| {
            notice(Tone::Info, "This browser can look, refuse and stop", vec![text(limited)])
        }),
    ]
}

fn bounded(body: Vec<Node>) -> Vec<Node> {
    if serde_json::to_vec(&body).is_ok_and(|json| json.len() <= BODY_BYTES) {
        return body;
    }
    let fold = button("Close all sections", ViewChange::FoldAll);
    vec![empty("Too much is open at once", "Close the sections, then open fewer.", vec![fold])]
}
