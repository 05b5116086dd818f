//! The tools that a plugin's jobs use, and what to do about one that is not there.

use xivmcp_messages::overview::{DependencyState, DependencyView, InstallHint, PluginView};
use xivmcp_messages::ui::{Group, Label, Node, Tone};
use xivmcp_messages::wire::abilities::InstallerTask;

use crate::window::context::RenderContext;
use crate::window::event::{CopySource, Event};
use crate::window::parts::{
    button, code, group, heading, label, muted, nodes, row, section, text, toned,
};
use crate::window::view::{Region, ViewChange};
use crate::window::{parts, verbatim};

const PER_PAGE: usize = 10;

pub fn unavailable(plugin: &PluginView) -> usize {
    plugin.dependencies.iter().filter(|used| used.state != DependencyState::Ok).count()
}

pub fn list(ctx: &RenderContext, plugin: &PluginView) -> Option<Vec<Node>> {
    let region = Region::Dependencies(plugin.plugin.clone());
    let mut used: Vec<_> = plugin.dependencies.iter().collect();
    if used.len() > PER_PAGE {
        used.sort_by_key(|used| used.state == DependencyState::Ok);
    }
    let tools = ctx.list(region, &used, PER_PAGE, |used| dependency(ctx, used));
    let is_its_own = |used: &&DependencyView| plugin.tools.iter().any(|it| it.name == used.tool);
    let title =
        if used.iter().all(is_its_own) { "What its tools need" } else { "Tools its jobs use" };
    (!tools.is_empty()).then(|| nodes![heading(title), tools])
}

fn dependency(ctx: &RenderContext, used: &DependencyView) -> Node {
    let ready = used.state == DependencyState::Ok;
    let (needed, optional): (Vec<_>, Vec<_>) = used.install.iter().partition(|hint| hint.needed);
    let remedy = match used.state {
        DependencyState::Ok | DependencyState::ToolMissing => Vec::new(),
        DependencyState::NotEnabled => nodes![enable_button(ctx, used)],
        _ if needed.len() > 1 => needed.into_iter().map(|hint| named(hint, used.state)).collect(),
        _ => needed.into_iter().flat_map(|hint| install_controls(hint, used.state)).collect(),
    };
    let shown = Group {
        badges: vec![state(used.state)],
        children: nodes![
            (!ready).then(|| toned(&used.message, Tone::Danger)),
            remedy,
            optional.into_iter().map(optional_plugin).collect::<Vec<_>>(),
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

fn enable_button(ctx: &RenderContext, used: &DependencyView) -> Option<Node> {
    let (name, link) = match (&used.plugin, used.module) {
        (Some(plugin), _) => (ctx.plugin_name(plugin), ViewChange::ToPlugin(plugin.clone())),
        (None, module) => (module?.title().into(), ViewChange::ToModule(module?)),
    };
    Some(row(vec![button(&format!("Go to {name}"), link)]))
}

fn named(hint: &InstallHint, state: DependencyState) -> Node {
    section(
        &hint.plugin,
        Group { children: install_controls(hint, state), ..group(&hint.name, "") },
    )
}

fn install_controls(hint: &InstallHint, state: DependencyState) -> Vec<Node> {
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
    let url = parts::prose(&verbatim::escaped(url));
    let warning = "Plugins from a custom repository get full access to your PC. Add it only if you \
        trust its author.";
    nodes![
        code(&url),
        text("Paste this in Dalamud's settings, under Experimental → Custom Plugin Repositories."),
        toned(warning, Tone::Caution),
        row(vec![
            button("Copy repository URL", Event::Copy(CopySource::Text(url.clone()))),
            button("Open Dalamud settings", Event::OpenSettings),
        ]),
    ]
}

fn optional_plugin(hint: &InstallHint) -> Node {
    muted(&format!("Optional: {}. {}", hint.name, hint.reason))
}
