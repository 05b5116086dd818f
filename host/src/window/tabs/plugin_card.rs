//! One plugin's card. What needs the player shows even while it is folded.

use xivmcp_messages::capability::{self, Capability};
use xivmcp_messages::ids::ToolName;
use xivmcp_messages::overview::{PluginState, PluginView, Section, ToolView};
use xivmcp_messages::player::Action;
use xivmcp_messages::text::{count, line};
use xivmcp_messages::tool::Wording;
use xivmcp_messages::ui::{Group, Label, Node, Tone};

use super::{activity, dependencies, grants, tools};
use crate::window::context::RenderContext;
use crate::window::parts::{
    self, button, danger, group, heading, keyed, label, link, muted, nodes, notice, on_off,
    primary, row, section, text, toned,
};
use crate::window::view::{Form, LogFilter, Region, ViewChange};
use crate::window::{consent, labels, question};

const TOOLS_PER_PAGE: usize = 20;
const CHANGES_PER_PAGE: usize = 5;
const VERSION_CHARS: usize = 24;

pub fn card(ctx: &RenderContext, plugin: &PluginView) -> Node {
    let (state, why) = status(plugin);
    let unavailable = dependencies::unavailable(plugin);
    let badges = [
        Some(state),
        (!plugin.connected).then(|| label("Not running", Tone::Muted)),
        (unavailable > 0)
            .then(|| label(&format!("{} missing", count(unavailable, "tool")), Tone::Danger)),
    ];
    let flip = if plugin.switched_on { consent::keep_disabled } else { consent::enable };
    let head = Group {
        tone: match plugin.state {
            PluginState::Suspended => Tone::Danger,
            _ if plugin.held => Tone::Warning,
            _ => Tone::Plain,
        },
        badges: badges.into_iter().flatten().collect(),
        controls: vec![on_off(plugin.switched_on, flip(plugin))],
        children: nodes![
            (plugin.state == PluginState::Suspended).then(|| suspension(ctx, plugin)),
            holds(ctx, plugin),
            notes(ctx, plugin),
            consent::on_card(ctx, plugin),
            changes(ctx, plugin),
        ],
        ..group(&labels::plugin(plugin), why)
    };
    let card = ctx.folded(Region::Plugin(plugin.plugin.clone()), head, || {
        nodes![
            heading("What it may do"),
            plugin.sections.iter().map(|one| capability(ctx, plugin, one)).collect::<Vec<_>>(),
            dependencies::list(ctx, plugin),
            heading("More"),
            grants::of_plugin(ctx, plugin),
            activity::of_plugin(ctx, &plugin.plugin),
            about(ctx, plugin),
        ]
    });
    parts::card(plugin.plugin.as_str(), card)
}

pub fn status(plugin: &PluginView) -> (Label, &'static str) {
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
        PluginState::Enabled if plugin.held => (
            "Held",
            Tone::Warning,
            "Its new calls are refused and its jobs wait, until you answer.",
        ),
        PluginState::Enabled if plugin.connected => {
            ("Enabled", Tone::Good, "Your assistant can use its tools, as far as you allow.")
        }
        PluginState::Enabled => ("Enabled", Tone::Good, "Its tools come back when it runs again."),
    };
    (label(word, tone), why)
}

fn suspension(ctx: &RenderContext, plugin: &PluginView) -> Node {
    let id = &plugin.plugin;
    let jobs = ctx.overview.jobs.iter();
    let paused = jobs.filter(|job| job.paused_by_suspension.as_ref() == Some(id)).count();
    let lift = |resume_jobs| Action::LiftSuspension { plugin: id.clone(), resume_jobs };
    let resume = format!("Lift and resume {}", count(paused, "job"));
    let flagged =
        LogFilter { plugin: Some(id.clone()), flagged_only: true, ..LogFilter::default() };
    let effects = plugin.suspension.iter().flat_map(|suspension| &suspension.effects);
    let reason = plugin.suspend_reason.as_deref().map(parts::prose).unwrap_or_default();
    let others = effects
        .filter(|effect| !labels::names(&reason, effect))
        .map(|effect| labels::effect(effect, true));
    let headline = match &plugin.suspension {
        Some(suspension) => format!("Suspended since {}", ctx.time(suspension.since)),
        None => "Suspended".into(),
    };
    let children = nodes![
        text(&reason),
        others.map(|(words, tone)| toned(&words, tone)).collect::<Vec<_>>(),
        row(nodes![
            button("Lift suspension", lift(false)),
            (paused > 0).then(|| button(&resume, lift(true))),
            link("See its flagged calls", ViewChange::ToActivity(flagged)),
        ]),
    ];
    keyed("suspension", notice(Tone::Danger, &headline, children))
}

/// The questions that hold it, each with its answers.
fn holds(ctx: &RenderContext, plugin: &PluginView) -> Vec<Node> {
    let questions = ctx.overview.decisions.questions.iter();
    let holding = questions.filter(|one| one.holds && one.plugin.as_ref() == Some(&plugin.plugin));
    holding.map(|one| question::on_card(ctx, one)).collect()
}

/// Problems always show. The rest shows on an open card, and beside a request for consent.
fn notes(ctx: &RenderContext, plugin: &PluginView) -> Vec<Node> {
    let in_full =
        consent::is_needed(plugin) || ctx.view.is_open(&Region::Plugin(plugin.plugin.clone()));
    let (problems, facts): (Vec<_>, Vec<_>) = plugin.notes.iter().partition(|note| note.problem);
    let problems: Vec<_> = problems.iter().map(|note| text(&note.text)).collect();
    nodes![
        facts.iter().filter(|_| in_full).map(|note| muted(&note.text)).collect::<Vec<_>>(),
        (!problems.is_empty())
            .then(|| keyed("problems", notice(Tone::Warning, "What is wrong", problems))),
    ]
}

pub fn has_changed(tool: &ToolView) -> bool {
    tool.earlier_wording.is_some() || !tool.dropped.is_empty()
}

fn changes(ctx: &RenderContext, plugin: &PluginView) -> Option<Node> {
    let changed: Vec<_> = plugin.tools.iter().filter(|tool| has_changed(tool)).collect();
    if changed.is_empty() {
        return None;
    }
    let id = &plugin.plugin;
    let headline = format!("{} changed", count(changed.len(), "tool"));
    let children = if ctx.view.is_open(&Region::Plugin(id.clone())) {
        let region = Region::Changes(id.clone());
        let changes = ctx.list(region, &changed, CHANGES_PER_PAGE, |tool| change(ctx, tool));
        let accept = Action::AcceptChanges { plugin: id.clone(), shown: plugin.shown.clone() };
        nodes![changes, row(vec![primary("Accept the changes", accept)]),]
    } else {
        let open = ViewChange::Fold(Region::Plugin(id.clone()), true);
        vec![row(vec![button("See what changed", open)])]
    };
    Some(keyed("changes", notice(Tone::Caution, &headline, children)))
}

fn change(ctx: &RenderContext, tool: &ToolView) -> Node {
    let dropped = (!tool.dropped.is_empty()).then(|| {
        let titles = capability::titles(tool.dropped);
        text(&format!("It no longer declares: {titles}. Until you accept, that still decides it."))
    });
    let reworded = tool.earlier_wording.as_ref().map(|earlier| {
        let before = side(ctx, &tool.name, "Before", earlier, &tool.wording);
        parts::columns(vec![before, side(ctx, &tool.name, "Now", &tool.wording, earlier)])
    });
    let name = tool.name.as_str();
    section(name, Group { children: nodes![dropped, reworded], ..group(name, "") })
}

/// One side of a comparison: those parts of `own` that differ from `other`.
fn side(ctx: &RenderContext, tool: &ToolName, title: &str, own: &Wording, other: &Wording) -> Node {
    let region = |schema| Region::Wording { tool: tool.clone(), side: title.into(), schema };
    let children = nodes![
        (own.description != other.description)
            .then(|| ctx.paged_description(region(false), &own.description)),
        (own.schema.get() != other.schema.get()).then(|| tools::schema(ctx, region(true), own)),
    ];
    section(title, Group { children, ..group(title, "") })
}

fn capability(ctx: &RenderContext, plugin: &PluginView, setting: &Section) -> Node {
    let capability = setting.id;
    let info = capability.info();
    let tools = plugin.tools.iter().filter(|tool| tool.capabilities.contains(capability));
    let tools: Vec<_> = tools.collect();
    let set = |mode| Action::SetCapability { plugin: plugin.plugin.clone(), capability, mode };
    let in_jobs = (!setting.used_tools.is_empty()).then(|| label("In its jobs", Tone::Muted));
    let head = Group {
        badges: [labels::risk(capability)]
            .into_iter()
            .chain(tools::counts(&tools))
            .chain(in_jobs)
            .collect(),
        controls: vec![tools::modes(info.title, capability.into(), setting.mode, set)],
        ..group(info.title, info.description)
    };
    let region = Region::Section(plugin.plugin.clone(), capability);
    let folded = ctx.folded(region.clone(), head, || {
        let listed = ctx.list(region, &tools, TOOLS_PER_PAGE, |tool| tools::tool(ctx, tool));
        let used: Vec<_> = setting.used_tools.iter().map(ToolName::as_str).collect();
        let hint = match (&used[..], &tools[..]) {
            ([], []) if capability == Capability::ReadGame => {
                Some("It has no tool that only reads.".into())
            }
            ([], _) => None,
            _ => Some(format!("This also applies when its jobs use: {}.", used.join(", "))),
        };
        nodes![listed, hint.as_deref().map(muted)]
    });
    section(info.id, folded)
}

fn about(ctx: &RenderContext, plugin: &PluginView) -> Vec<Node> {
    let id = &plugin.plugin;
    let place = match (plugin.vouched, &plugin.program) {
        (true, _) => "Runs in the game".into(),
        (false, None) => "Runs outside the game".into(),
        (false, Some(program)) => format!("Runs outside the game, as {program}"),
    };
    let facts = format!("{id} {} · {place}", line(&plugin.version, VERSION_CHARS));
    let form = Form::Forget(id.clone());
    if ctx.view.form.as_ref() != Some(&form) {
        return vec![row(vec![muted(&facts), link("Forget…", ViewChange::Form(Some(form)))])];
    }
    let consequence = "This erases your consent, its settings and all that you allowed it, and \
        cancels its jobs. If it connects again, it counts as new.";
    let forget = danger("Forget it", Action::Forget { plugin: id.clone() });
    let children =
        nodes![text(consequence), row(vec![button("Keep it", ViewChange::Form(None)), forget])];
    nodes![row(vec![muted(&facts)]), notice(Tone::Danger, "Forget this plugin?", children)]
}
