//! The tools that a plugin's jobs use, and what to do about one that is not there.

use xivmcp_messages::overview::{DependencyState, DependencyView, InstallHint, PluginView};
use xivmcp_messages::ui::{Group, Label, Node, Tone};
use xivmcp_messages::wire::abilities::InstallerTask;

use crate::window::event::{Copied, Event};
use crate::window::parts::{
    aside, button, code, group, heading, label, nodes, row, section, text, toned,
};
use crate::window::scene::Scene;
use crate::window::view::{Move, Spot};
use crate::window::{exact, parts};

const PER_PAGE: usize = 10;

pub fn red(plugin: &PluginView) -> usize {
    plugin.dependencies.iter().filter(|used| used.state != DependencyState::Ok).count()
}

pub fn list(scene: &Scene, plugin: &PluginView) -> Option<Vec<Node>> {
    let spot = Spot::Dependencies(plugin.plugin.clone());
    let mut used: Vec<_> = plugin.dependencies.iter().collect();
    if used.len() > PER_PAGE {
        used.sort_by_key(|used| used.state == DependencyState::Ok);
    }
    let (page, turner) = scene.page(spot, &used, PER_PAGE);
    let tools: Vec<_> = page.iter().map(|used| dependency(scene, used)).collect();
    (!tools.is_empty()).then(|| nodes![heading("Tools its jobs use"), tools, turner])
}

fn dependency(scene: &Scene, used: &DependencyView) -> Node {
    let ready = used.state == DependencyState::Ok;
    let (needed, helpers): (Vec<_>, Vec<_>) = used.install.iter().partition(|hint| hint.needed);
    let remedy = match used.state {
        DependencyState::Ok | DependencyState::ToolMissing => Vec::new(),
        DependencyState::NotEnabled => nodes![way_to_enable(scene, used)],
        _ => needed.into_iter().flat_map(|hint| way_to_get(hint, used.state)).collect(),
    };
    let shown = Group {
        badges: vec![state(used.state)],
        children: nodes![
            (!ready).then(|| toned(&used.message, Tone::Danger)),
            remedy,
            helpers.into_iter().map(helper).collect::<Vec<_>>(),
        ],
        ..group(used.tool.as_str(), "")
    };
    section(used.tool.as_str(), shown)
}

fn state(state: DependencyState) -> Label {
    let problem = match state {
        DependencyState::Ok => return label("✓ Ready", Tone::Good),
        DependencyState::PluginMissing => "Plugin not installed",
        DependencyState::PluginNotLoaded => "Plugin not loaded",
        DependencyState::PluginOutdated => "Plugin too old",
        DependencyState::ToolMissing => "Tool not offered",
        DependencyState::NeedsPlugin => "Needs a plugin",
        DependencyState::NotEnabled => "Not enabled",
    };
    label(problem, Tone::Danger)
}

fn way_to_enable(scene: &Scene, used: &DependencyView) -> Option<Node> {
    let (name, way) = match (&used.plugin, used.module) {
        (Some(plugin), _) => (scene.name(plugin), Move::ToPlugin(plugin.clone())),
        (None, module) => (module?.title().into(), Move::ToModule(module?)),
    };
    Some(row(vec![button(&format!("Go to {name}"), way)]))
}

fn way_to_get(hint: &InstallHint, state: DependencyState) -> Vec<Node> {
    let installer = |words, to| {
        vec![row(vec![button(words, Event::OpenInstaller { name: parts::title(&hint.name), to })])]
    };
    match hint {
        _ if state == DependencyState::PluginOutdated => installer("Update", InstallerTask::Update),
        InstallHint { installed: true, .. } => installer("Enable", InstallerTask::Enable),
        _ if hint.repo == "official" => installer("Install", InstallerTask::Install),
        _ => repository(&hint.repo),
    }
}

fn repository(url: &str) -> Vec<Node> {
    let url = parts::prose(&exact::escaped(url));
    let warning = "Plugins from a custom repository get full access to your PC. Add it only if you \
        trust its author.";
    nodes![
        code(&url),
        text("Paste this in Dalamud's settings, under Experimental → Custom Plugin Repositories."),
        toned(warning, Tone::Caution),
        row(vec![
            button("Copy repository URL", Event::Copy(Copied::Text(url.clone()))),
            button("Open Dalamud settings", Event::OpenSettings),
        ]),
    ]
}

fn helper(hint: &InstallHint) -> Node {
    aside(&format!("Optional: {}. {}", hint.name, hint.reason))
}
