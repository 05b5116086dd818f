//! The Third-party plugins tab.

use xivmcp_messages::overview::{Overview, PluginState, PluginView};
use xivmcp_messages::text::count;
use xivmcp_messages::ui::{Button, Label, Node, Style, Tone};

use super::{dependencies, plugin_card};
use crate::window::context::RenderContext;
use crate::window::parts::{button, choice, empty, keyed, label, link, nodes, row, styled_button};
use crate::window::view::{Field, Region, TabId, ViewChange, WAITING};
use crate::window::{consent, labels};

const PER_PAGE: usize = 10;
/// The search field is shown from this many plugins on.
const SEARCH_THRESHOLD: usize = 6;

/// Why a plugin does not run until the player has dealt with it. The gravest comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unresolved {
    Waiting,
    Held,
    Suspended,
}

impl Unresolved {
    fn of(plugin: &PluginView) -> Option<Self> {
        match plugin.state {
            PluginState::Suspended => Some(Self::Suspended),
            _ if plugin.held => Some(Self::Held),
            _ => consent::is_needed(plugin).then_some(Self::Waiting),
        }
    }

    fn label(self) -> Label {
        match self {
            Self::Waiting => label("waiting", Tone::Caution),
            Self::Held => label("held", Tone::Warning),
            Self::Suspended => label("suspended", Tone::Danger),
        }
    }
}

pub fn unresolved(overview: &Overview) -> impl Iterator<Item = (&PluginView, Unresolved)> {
    overview.decisions.plugins.iter().filter_map(|plugin| Some((plugin, Unresolved::of(plugin)?)))
}

/// For the status line: "2 plugins waiting", "1 plugin held".
pub fn status(overview: &Overview) -> impl Iterator<Item = Label> {
    let reasons = [Unresolved::Waiting, Unresolved::Held, Unresolved::Suspended];
    reasons.into_iter().filter_map(|reason| {
        let plugins = unresolved(overview).filter(|&(_, why)| why == reason).count();
        let Label { text, tone } = reason.label();
        (plugins > 0).then(|| label(&format!("{} {text}", count(plugins, "plugin")), tone))
    })
}

/// Counts the plugins that are unresolved, and the tools that jobs need and cannot use.
pub fn badges(overview: &Overview) -> Vec<Label> {
    let gravest = unresolved(overview).map(|(_, why)| why).max();
    let plugins = gravest
        .map(|why| label(&format!("{} to review", unresolved(overview).count()), why.label().tone));
    let unavailable: usize = overview.decisions.plugins.iter().map(dependencies::unavailable).sum();
    let tools = (unavailable > 0)
        .then(|| label(&format!("{} missing", count(unavailable, "tool")), Tone::Danger));
    plugins.into_iter().chain(tools).collect()
}

pub fn reminder(overview: &Overview) -> Option<Button> {
    let plugins = unresolved(overview).count();
    let words = format!("Review {}…", count(plugins, "plugin"));
    (plugins > 0).then(|| styled_button(&words, Style::Normal, ViewChange::ToWaiting))
}

pub fn body(ctx: &RenderContext) -> Vec<Node> {
    let plugins = &ctx.overview.decisions.plugins;
    if let Some(plugin) = ctx.view.single_plugin.as_ref().and_then(|id| ctx.plugin(id)) {
        let back = link("‹ All plugins", ViewChange::ToTab(TabId::Plugins));
        return nodes![row(vec![back]), plugin_card::card(ctx, plugin)];
    }
    if plugins.is_empty() {
        let next_step = "Install a Dalamud plugin that works with XIV MCP, and its card appears \
            here. Until then, your assistant can use the tools that are built in.";
        let modules = button("See the built-in tools", ViewChange::ToTab(TabId::Modules));
        return vec![empty("No plugin has offered tools yet", next_step, vec![modules])];
    }

    let search = ctx.view.field(Field::PluginSearch);
    let waiting_only = ctx.view.field(Field::PluginsShown) == WAITING;
    let mut shown: Vec<_> = plugins.iter().filter(|plugin| matches(plugin, search)).collect();
    shown.retain(|plugin| !waiting_only || needs_the_player(plugin));
    // By name alone, so that no card moves when its state changes.
    shown.sort_by_key(|plugin| &plugin.plugin);

    let next_step = "Try other words, or choose All.";
    let filtered = waiting_only || !search.is_empty();
    nodes![
        (filtered || plugins.len() >= SEARCH_THRESHOLD).then(|| filters(ctx)),
        shown.is_empty().then(|| empty("No plugin matches", next_step, Vec::new())),
        ctx.list(Region::Plugins, &shown, PER_PAGE, |plugin| plugin_card::card(ctx, plugin)),
    ]
}

fn filters(ctx: &RenderContext) -> Node {
    let plugins = &ctx.overview.decisions.plugins;
    let waiting = plugins.iter().filter(|plugin| needs_the_player(plugin)).count();
    let options = vec![
        ctx.pick(Field::PluginsShown, "", "All"),
        ctx.pick(Field::PluginsShown, WAITING, &format!("Need you ({waiting})")),
    ];
    let search = ctx.input(Field::PluginSearch, "Search", "A plugin or a tool");
    keyed("filters", row(vec![search, choice("Plugins shown", options)]))
}

fn matches(plugin: &PluginView, search: &str) -> bool {
    let tools = plugin.tools.iter().map(|tool| tool.name.as_str());
    labels::matches_search(search, [plugin.plugin.as_str(), &plugin.name].into_iter().chain(tools))
}

fn needs_the_player(plugin: &PluginView) -> bool {
    Unresolved::of(plugin).is_some()
        || dependencies::unavailable(plugin) > 0
        || plugin.notes.iter().any(|note| note.problem)
        || plugin.tools.iter().any(plugin_card::has_changed)
}
