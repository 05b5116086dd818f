//! One plugin's card. What needs the player shows even while it is folded.

use xivmcp_messages::capability::{self, Capability};
use xivmcp_messages::ids::ToolName;
use xivmcp_messages::overview::{PluginState, PluginView, Section, ToolView};
use xivmcp_messages::player::Action;
use xivmcp_messages::text::{count, line};
use xivmcp_messages::tool::Wording;
use xivmcp_messages::ui::{Group, Label, Node, Tone};

use super::{activity, dependencies, grants, tools};
use crate::window::parts::{
    self, aside, button, danger, group, heading, keyed, label, link, nodes, notice, primary, row,
    section, switch, text, toned,
};
use crate::window::scene::Scene;
use crate::window::view::{Filter, Form, Move, Spot};
use crate::window::{consent, words};

const TOOLS_PER_PAGE: usize = 20;
const CHANGES_PER_PAGE: usize = 5;
const VERSION_CHARS: usize = 24;

pub fn card(scene: &Scene, plugin: &PluginView) -> Node {
    let (state, why) = standing(plugin);
    let red = dependencies::red(plugin);
    let badges = [
        Some(state),
        (!plugin.connected).then(|| label("Not running", Tone::Muted)),
        (red > 0).then(|| label(&format!("{} missing", count(red, "tool")), Tone::Danger)),
    ];
    let flip = if plugin.switched_on { consent::keep_disabled } else { consent::enable };
    let head = Group {
        tone: if plugin.state == PluginState::Suspended { Tone::Danger } else { Tone::Plain },
        badges: badges.into_iter().flatten().collect(),
        controls: vec![switch(words::on(plugin.switched_on), plugin.switched_on, flip(plugin))],
        children: nodes![
            (plugin.state == PluginState::Suspended).then(|| suspension(scene, plugin)),
            consent::is_due(plugin).then(|| consent::choice(scene, plugin)),
            changes(scene, plugin),
        ],
        ..group(&words::plugin(plugin), why)
    };
    let card = scene.folded(Spot::Plugin(plugin.plugin.clone()), head, || {
        nodes![
            heading("What it may do"),
            plugin.sections.iter().map(|one| capability(scene, plugin, one)).collect::<Vec<_>>(),
            dependencies::list(scene, plugin),
            heading("More"),
            grants::of_plugin(scene, plugin),
            activity::of_plugin(scene, &plugin.plugin),
            about(scene, plugin),
        ]
    });
    parts::card(plugin.plugin.as_str(), card)
}

fn standing(plugin: &PluginView) -> (Label, &'static str) {
    let (word, tone, why) = match plugin.state {
        PluginState::Suspended => {
            ("Suspended", Tone::Danger, "Its tools and jobs are refused until you lift this.")
        }
        PluginState::KeptDisabled => {
            ("Disabled", Tone::Muted, "You keep it disabled, so its tools are hidden.")
        }
        PluginState::Undecided => ("New", Tone::Info, "Its tools are hidden until you enable it."),
        PluginState::AwaitingConsent => {
            ("Waiting for you", Tone::Caution, "All its tools are hidden until you decide.")
        }
        PluginState::Enabled if plugin.connected => {
            ("Enabled", Tone::Good, "Your assistant can use its tools, as far as you allow.")
        }
        PluginState::Enabled => ("Enabled", Tone::Good, "Its tools come back when it runs again."),
    };
    (label(word, tone), why)
}

fn suspension(scene: &Scene, plugin: &PluginView) -> Node {
    let id = &plugin.plugin;
    let jobs = scene.overview.jobs.iter();
    let paused = jobs.filter(|job| job.paused_by_suspension.as_ref() == Some(id)).count();
    let lift = |resume_jobs| Action::LiftSuspension { plugin: id.clone(), resume_jobs };
    let resume = format!("Lift and resume {}", count(paused, "job"));
    let flagged = Filter { plugin: Some(id.clone()), flagged_only: true, ..Filter::default() };
    let effects = plugin.suspension.iter().flat_map(|suspension| &suspension.effects);
    let reason = plugin.suspend_reason.as_deref().map(parts::prose).unwrap_or_default();
    let unsaid = effects.filter(|effect| !reason.contains(&effect.detail)).map(words::effect);
    let headline = match &plugin.suspension {
        Some(suspension) => format!("Suspended since {}", scene.time(suspension.since)),
        None => "Suspended".into(),
    };
    let children = nodes![
        text(&reason),
        unsaid.map(|(words, tone)| toned(&words, tone)).collect::<Vec<_>>(),
        row(nodes![
            button("Lift suspension", lift(false)),
            (paused > 0).then(|| button(&resume, lift(true))),
            link("See its flagged calls", Move::ToActivity(flagged)),
        ]),
    ];
    keyed("suspension", notice(Tone::Danger, &headline, children))
}

pub fn has_changed(tool: &ToolView) -> bool {
    tool.earlier_wording.is_some() || !tool.dropped.is_empty()
}

fn changes(scene: &Scene, plugin: &PluginView) -> Option<Node> {
    let changed: Vec<_> = plugin.tools.iter().filter(|tool| has_changed(tool)).collect();
    if changed.is_empty() {
        return None;
    }
    let id = &plugin.plugin;
    let headline = format!("{} changed", count(changed.len(), "tool"));
    let children = if scene.view.is_open(&Spot::Plugin(id.clone())) {
        let (page, turner) = scene.page(Spot::Changes(id.clone()), &changed, CHANGES_PER_PAGE);
        let accept = Action::AcceptChanges { plugin: id.clone(), shown: plugin.shown.clone() };
        nodes![
            page.iter().map(|tool| change(scene, tool)).collect::<Vec<_>>(),
            turner,
            row(vec![primary("Accept the changes", accept)]),
        ]
    } else {
        vec![row(vec![button("See what changed", Move::Fold(Spot::Plugin(id.clone()), true))])]
    };
    Some(keyed("changes", notice(Tone::Caution, &headline, children)))
}

fn change(scene: &Scene, tool: &ToolView) -> Node {
    let dropped = (!tool.dropped.is_empty()).then(|| {
        let titles = capability::titles(tool.dropped);
        text(&format!("It no longer declares: {titles}. Until you accept, that still decides it."))
    });
    let reworded = tool.earlier_wording.as_ref().map(|earlier| {
        let before = side(scene, &tool.name, "Before", earlier, &tool.wording);
        parts::columns(vec![before, side(scene, &tool.name, "Now", &tool.wording, earlier)])
    });
    let name = tool.name.as_str();
    section(name, Group { children: nodes![dropped, reworded], ..group(name, "") })
}

/// Those parts of `wording` that differ from `other`.
fn side(scene: &Scene, tool: &ToolName, title: &str, wording: &Wording, other: &Wording) -> Node {
    let spot = |schema| Spot::Wording { tool: tool.clone(), side: title.into(), schema };
    let children = nodes![
        (wording.description != other.description)
            .then(|| scene.whole_description(spot(false), &wording.description)),
        (wording.schema.get() != other.schema.get()).then(|| tools::schema(
            scene,
            spot(true),
            wording
        )),
    ];
    section(title, Group { children, ..group(title, "") })
}

fn capability(scene: &Scene, plugin: &PluginView, setting: &Section) -> Node {
    let (id, capability) = (&plugin.plugin, setting.id);
    let info = capability.info();
    let tools = plugin.tools.iter().filter(|tool| tool.capabilities.contains(capability));
    let tools: Vec<_> = tools.collect();
    let set = |mode| Action::SetCapability { plugin: id.clone(), capability, mode };
    let in_jobs = (!setting.used_tools.is_empty()).then(|| label("In its jobs", Tone::Muted));
    let head = Group {
        badges: [words::risk(capability)]
            .into_iter()
            .chain(tools::counts(&tools))
            .chain(in_jobs)
            .collect(),
        controls: vec![tools::modes(info.title, capability.into(), setting.mode, set)],
        ..group(info.title, info.description)
    };
    let spot = Spot::Section(id.clone(), capability);
    let folded = scene.folded(spot.clone(), head, || {
        let (page, turner) = scene.page(spot, &tools, TOOLS_PER_PAGE);
        let used: Vec<_> = setting.used_tools.iter().map(ToolName::as_str).collect();
        let hint = match (&used[..], &tools[..]) {
            ([], []) if capability == Capability::ReadGame => {
                Some("It has no tool that only reads.".into())
            }
            ([], _) => None,
            _ => Some(format!("This also applies when its jobs use: {}.", used.join(", "))),
        };
        nodes![tools::list(scene, page), turner, hint.as_deref().map(aside)]
    });
    section(info.id, folded)
}

fn about(scene: &Scene, plugin: &PluginView) -> Vec<Node> {
    let id = &plugin.plugin;
    let place = match (plugin.vouched, &plugin.program) {
        (true, _) => "Runs in the game".into(),
        (false, None) => "Runs outside the game".into(),
        (false, Some(program)) => format!("Runs outside the game, as {program}"),
    };
    let facts = format!("{id} {} · {place}", line(&plugin.version, VERSION_CHARS));
    let form = Form::Forget(id.clone());
    if scene.view.form.as_ref() != Some(&form) {
        return vec![row(vec![aside(&facts), link("Forget…", Move::Form(Some(form)))])];
    }
    let consequence = "This erases your consent, its settings and all that you allowed it, and \
        cancels its jobs. If it connects again, it counts as new.";
    let answers = vec![
        button("Keep it", Move::Form(None)),
        danger("Forget it", Action::Forget { plugin: id.clone() }),
    ];
    let question =
        notice(Tone::Danger, "Forget this plugin?", nodes![text(consequence), row(answers)]);
    nodes![row(vec![aside(&facts)]), question]
}
