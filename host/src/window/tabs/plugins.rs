//! The Third-party plugins tab.

use xivmcp_messages::overview::{Overview, PluginState, PluginView};
use xivmcp_messages::ui::{Label, Node, Tone};

use super::{dependencies, plugin_card};
use crate::window::parts::{button, choice, empty, keyed, label, link, nodes, row};
use crate::window::scene::Scene;
use crate::window::view::{Field, Move, Spot, Tab, WAITING};
use crate::window::{consent, words};

const PER_PAGE: usize = 10;
/// A shorter list is read faster than searched.
const SEARCHED_FROM: usize = 6;

/// Counts the red tools that jobs use.
pub fn badge(overview: &Overview) -> Option<Label> {
    let red: usize = overview.decisions.plugins.iter().map(dependencies::red).sum();
    (red > 0).then(|| label(&red.to_string(), Tone::Danger))
}

pub fn body(scene: &Scene) -> Vec<Node> {
    let plugins = &scene.overview.decisions.plugins;
    if let Some(plugin) = scene.view.only.as_ref().and_then(|id| scene.plugin(id)) {
        let back = link("‹ All plugins", Move::ToTab(Tab::Plugins));
        return nodes![row(vec![back]), plugin_card::card(scene, plugin)];
    }
    if plugins.is_empty() {
        let next_step = "Install a Dalamud plugin that works with XIV MCP, and its card appears \
            here. Until then, your assistant can use the tools that are built in.";
        let modules = button("See the built-in tools", Move::ToTab(Tab::Modules));
        return vec![empty("No plugin has offered tools yet", next_step, vec![modules])];
    }

    let search = scene.view.field(Field::PluginSearch);
    let waiting_only = scene.view.field(Field::PluginsShown) == WAITING;
    let mut shown: Vec<_> = plugins.iter().filter(|plugin| matches(plugin, search)).collect();
    shown.retain(|plugin| !waiting_only || needs_the_player(plugin));
    // By name alone, so that no card moves when its state changes.
    shown.sort_by_key(|plugin| &plugin.plugin);
    let (page, turner) = scene.page(Spot::Plugins, &shown, PER_PAGE);

    let filtered = waiting_only || !search.is_empty();
    nodes![
        (filtered || plugins.len() >= SEARCHED_FROM).then(|| filters(scene)),
        shown
            .is_empty()
            .then(|| { empty("No plugin matches", "Try other words, or choose All.", Vec::new()) }),
        page.iter().map(|plugin| plugin_card::card(scene, plugin)).collect::<Vec<_>>(),
        turner,
    ]
}

fn filters(scene: &Scene) -> Node {
    let plugins = &scene.overview.decisions.plugins;
    let waiting = plugins.iter().filter(|plugin| needs_the_player(plugin)).count();
    let options = vec![
        scene.pick(Field::PluginsShown, "", "All"),
        scene.pick(Field::PluginsShown, WAITING, &format!("Need you ({waiting})")),
    ];
    let search = scene.input(Field::PluginSearch, "Search", "A plugin or a tool");
    keyed("filters", row(vec![search, choice("Plugins shown", options)]))
}

fn matches(plugin: &PluginView, search: &str) -> bool {
    let tools = plugin.tools.iter().map(|tool| tool.name.as_str());
    words::found(search, [plugin.plugin.as_str(), &plugin.name].into_iter().chain(tools))
}

fn needs_the_player(plugin: &PluginView) -> bool {
    plugin.state == PluginState::Suspended
        || consent::is_due(plugin)
        || dependencies::red(plugin) > 0
        || plugin.tools.iter().any(plugin_card::has_changed)
}
