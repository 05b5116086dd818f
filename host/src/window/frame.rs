//! What stands around every tab: how things stand, Stop everything, the tabs and the warnings.

use xivmcp_messages::game::Game;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::ui::{self, Label, Node, Style, Tone};

use super::event::Event;
use super::parts::{button, empty, label, nodes, notice, press, text};
use super::scene::Scene;
use super::tabs::{jobs, plugins};
use super::view::{Move, Tab};

/// Leaves room for the question within one line of the game link.
const BODY_BYTES: usize = 600_000;
const WARNINGS_SHOWN: usize = 10;

pub fn window(scene: &Scene, has_practice: bool, body: Vec<Node>) -> ui::Window {
    let stopped = scene.overview.decisions.stopped;
    let status =
        [Some(game(&scene.overview.game)), stopped.then(|| label("Stopped", Tone::Danger))];
    ui::Window {
        status: status.into_iter().flatten().collect(),
        stop: if stopped {
            press("Release", Style::Primary, Action::Release)
        } else {
            press("Stop everything", Style::Danger, Action::StopAll)
        },
        tabs: tabs(scene, has_practice),
        body: nodes![notices(scene), bounded(body)],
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

fn tabs(scene: &Scene, has_practice: bool) -> Vec<ui::Tab> {
    let tabs = [
        (Tab::Practice, "Practice", None),
        (Tab::Plugins, "Third-party plugins", plugins::badge(scene.overview)),
        (Tab::Jobs, "Jobs", jobs::badge(scene.overview)),
        (Tab::Modules, "Modules", None),
        (Tab::Activity, "Activity", None),
        (Tab::Connect, "Connect", None),
    ];
    let tabs = tabs.into_iter().filter(|&(tab, ..)| has_practice || tab != Tab::Practice);
    tabs.map(|(tab, words, badge)| ui::Tab {
        key: format!("{tab:?}").to_lowercase(),
        label: words.into(),
        badge,
        selected: scene.view.tab == Some(tab),
        event: Event::from(Move::ToTab(tab)).write(),
    })
    .collect()
}

fn notices(scene: &Scene) -> Vec<Node> {
    let (decisions, warnings) = (&scene.overview.decisions, &scene.overview.warnings);
    let stopped = "Jobs are paused, and nothing can act in the game until you choose Release. \
        Afterwards, resume the jobs that you still want.";
    let limited = "To enable, allow or approve, type /xivmcp in the game. You can also let this \
        browser do that, on the Connect tab there.";
    let is_limited = scene.surface == Surface::Browser && decisions.browser_grants == Some(false);
    nodes![
        decisions.stopped.then(|| notice(
            Tone::Danger,
            "Everything is stopped",
            vec![text(stopped)]
        )),
        (!warnings.is_empty()).then(|| {
            let shown: Vec<_> = warnings.iter().take(WARNINGS_SHOWN).map(|one| text(one)).collect();
            let rest =
                (warnings.len() > shown.len()).then(|| text("xivmcp doctor lists the rest."));
            notice(Tone::Warning, "Something went wrong", nodes![shown, rest])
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
    let fold = button("Close all sections", Move::FoldAll);
    vec![empty("Too much is open at once", "Close the sections, then open fewer.", vec![fold])]
}
