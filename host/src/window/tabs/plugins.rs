//! The Third-party plugins tab.

use xivmcp_messages::overview::{Overview, PluginState, PluginView};
use xivmcp_messages::ui::{Label, Node, Tone};

use super::{dependencies, plugin_card};
use crate::window::context::RenderContext;
use crate::window::parts::{button, choice, empty, keyed, label, link, nodes, row};
use crate::window::view::{Field, Region, TabId, ViewChange, WAITING};
use crate::window::{consent, labels};

const PER_PAGE: usize = 10;
/// The search field is shown from this many plugins on.
const SEARCH_THRESHOLD: usize = 6;

/// Counts the tools that jobs need and cannot use.
pub fn badge(overview: &Overview) -> Option<Label> {
    let unavailable: usize = overview.decisions.plugins.iter().map(dependencies::unavailable).sum();
    (unavailable > 0).then(|| label(&unavailable.to_string(), Tone::Danger))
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
    plugin.state == PluginState::Suspended
        || consent::is_needed(plugin)
        || dependencies::unavailable(plugin) > 0
        || plugin.tools.iter().any(plugin_card::has_changed)
}
