//! The tools that a plugin says its jobs use, and whether each is there.

use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::limits::{DEPENDENCIES_PER_PLUGIN, HELPERS_PER_TOOL};
use xivmcp_messages::overview::{DependencyState, DependencyView, InstallHint};
use xivmcp_messages::tool::{HelperPlugin, Provider, UsableIn};
use xivmcp_messages::wire::plugin::{DependencySpec, HelperSpec};
use xivmcp_messages::{Refusal, refuse, text};

use super::decision::Facts;
use super::registry::{Plugin, Registry, Version};

const REPO_CHARS: usize = 500;

pub struct Dependency {
    pub tool: ToolName,
    /// `None` for a tool that was named alone, as an own tool is.
    source: Option<Source>,
    /// What one of the plugin's own tools needs.
    helpers: Vec<HelperSpec>,
}

struct Source {
    plugin: PluginId,
    name: String,
    repo: String,
    min_version: Version,
    min_version_text: String,
}

struct Installation {
    version: String,
    loaded: bool,
}

/// Checks what a plugin declares. Of two entries for one tool, the later counts.
pub fn check(registry: &Registry, specs: Vec<DependencySpec>) -> Result<Vec<Dependency>, Refusal> {
    if specs.len() > DEPENDENCIES_PER_PLUGIN {
        refuse!(
            "A plugin can declare {DEPENDENCIES_PER_PLUGIN} tools, and no more. Declare fewer."
        );
    }
    let mut dependencies: Vec<Dependency> = Vec::new();
    for spec in specs {
        let dependency = check_one(registry, spec)?;
        dependencies.retain(|earlier| earlier.tool != dependency.tool);
        dependencies.push(dependency);
    }
    Ok(dependencies)
}

fn check_one(registry: &Registry, spec: DependencySpec) -> Result<Dependency, Refusal> {
    let tool: ToolName = spec.tool.parse()?;
    if let Some(helpers) = spec.helpers.filter(|helpers| !helpers.is_empty()) {
        if helpers.len() > HELPERS_PER_TOOL {
            refuse!("A tool can have {HELPERS_PER_TOOL} helpers, and no more. Name fewer.");
        }
        helpers.iter().try_for_each(|helper| check_repo(&helper.repo))?;
        return Ok(Dependency { tool, source: None, helpers });
    }
    // Also one that is not there: XIV MCP has other own tools, and the rest of the list should stand.
    if spec.plugin.is_none() {
        return Ok(Dependency { tool, source: None, helpers: Vec::new() });
    }
    if registry.own_tool(tool.as_str()).is_some() {
        refuse!("{tool} is one of xivmcp's own tools. Name it alone, without a plugin.");
    }
    let name = spec.name.map(|name| text::line(&name, 100)).filter(|name| !name.is_empty());
    let (Some(plugin), Some(name), Some(repo), Some(min_version)) =
        (spec.plugin, name, spec.repo, spec.min_version)
    else {
        refuse!(
            "{tool} is not one of xivmcp's own tools. Give its plugin, name, repo and minVersion."
        );
    };
    check_repo(&repo)?;
    let source = Source {
        plugin: plugin.parse()?,
        name,
        repo,
        min_version: min_version.parse()?,
        min_version_text: text::line(&min_version, 100),
    };
    Ok(Dependency { tool, source: Some(source), helpers: Vec::new() })
}

pub fn check_repo(repo: &str) -> Result<(), Refusal> {
    let is_url = repo.strip_prefix("https://").is_some_and(|rest| {
        rest.starts_with(|c: char| c.is_ascii_alphanumeric())
            && rest.len() <= REPO_CHARS
            && rest.chars().all(|c| c.is_ascii_graphic())
    });
    if !is_url && repo != "official" {
        refuse!("{} is not a repo. Use an https:// URL, or official.", text::quoted(repo));
    }
    Ok(())
}

pub fn views(facts: Facts, dependencies: &[Dependency]) -> Vec<DependencyView> {
    dependencies.iter().map(|dependency| view(facts, dependency)).collect()
}

/// Refuses a declared tool that is red, in the words of its row on the card.
pub fn check_available(facts: Facts, owner: &PluginId, tool: &str) -> Result<(), Refusal> {
    let declared =
        facts.registry.plugin(owner)?.dependencies.iter().find(|it| it.tool.as_str() == tool);
    check_row(facts, declared)
}

/// The same, for one of a plugin's own tools that lacks a helper.
pub fn check_helpers(facts: Facts, plugin: &Plugin, tool: &ToolName) -> Result<(), Refusal> {
    let mut declared = plugin.dependencies.iter();
    check_row(facts, declared.find(|it| it.tool == *tool && !it.helpers.is_empty()))
}

fn check_row(facts: Facts, declared: Option<&Dependency>) -> Result<(), Refusal> {
    match declared.map(|dependency| view(facts, dependency)) {
        Some(view) if view.state != DependencyState::Ok => Err(Refusal::new(view.message)),
        _ => Ok(()),
    }
}

/// The plugins whose declared tools have come or gone, each with the new states.
pub fn changed_states(facts: Facts) -> Vec<(PluginId, Vec<DependencyState>)> {
    let changed = |plugin: &Plugin| {
        let states: Vec<_> =
            views(facts, &plugin.dependencies).iter().map(|view| view.state).collect();
        (states != plugin.dependency_states).then(|| (plugin.id().clone(), states))
    };
    facts.registry.plugins().filter_map(changed).collect()
}

fn view(facts: Facts, Dependency { tool, source, helpers }: &Dependency) -> DependencyView {
    let mut view = DependencyView {
        tool: tool.clone(),
        plugin: source.as_ref().map(|source| source.plugin.clone()),
        module: None,
        state: DependencyState::Ok,
        message: format!("{tool} is available."),
        install: Vec::new(),
    };
    let problem = match (source, facts.registry.own_tool(tool.as_str()).map(|own| &own.provider)) {
        _ if !helpers.is_empty() => {
            view.install = helpers.iter().filter_map(|it| lacking_for(facts, tool, it)).collect();
            own_problem(tool, &view.install, None)
        }
        (Some(source), _) => plugin_problem(facts, tool, source, &mut view.install),
        (None, Some(Provider::Host(traits))) if traits.usable_in != UsableIn::AnyJob => {
            Some((DependencyState::ToolMissing, format!("{tool} is not open to a plugin's jobs.")))
        }
        (None, Some(Provider::Host(traits))) => {
            view.module = Some(traits.module);
            view.install =
                traits.helpers.iter().filter_map(|helper| lacking(facts, helper)).collect();
            own_problem(tool, &view.install, facts.check_module_on(traits.module).err())
        }
        (None, _) => {
            let message = facts.registry.kept_name_notice(tool.as_str()).unwrap_or_else(|| {
                format!(
                    "{tool} is not one of xivmcp's own tools, so jobs that use it cannot start. If another plugin offers it, declare it with its plugin, name, repo and minVersion."
                )
            });
            Some((DependencyState::ToolMissing, message))
        }
    };
    if let Some((state, message)) = problem {
        view.state = state;
        view.message = message;
    }
    view
}

fn plugin_problem(
    facts: Facts,
    tool: &ToolName,
    source: &Source,
    install: &mut Vec<InstallHint>,
) -> Option<(DependencyState, String)> {
    let Source { plugin, name, repo, min_version, min_version_text: wanted } = source;
    let installation = installation(facts, plugin.as_str());
    let outdated =
        installation.as_ref().is_some_and(|found| Version::reported(&found.version) < *min_version);
    let (state, message) = match &installation {
        None => (
            DependencyState::PluginMissing,
            format!("{tool} needs {name}, which is not installed. Install it."),
        ),
        Some(found) if !found.loaded => (
            DependencyState::PluginNotLoaded,
            format!(
                "{tool} needs {name}, which is installed but not loaded. Enable it in Dalamud."
            ),
        ),
        Some(found) if outdated => (
            DependencyState::PluginOutdated,
            format!(
                "{tool} needs {name} {wanted} or later, and {} is installed. Update it.",
                text::line(&found.version, 40)
            ),
        ),
        Some(_) => {
            let Some(provider) =
                facts.registry.plugin(plugin).ok().filter(|it| it.tools.contains_key(tool))
            else {
                let message = format!(
                    "{name} is loaded but does not offer {tool}. Check its settings, or ask its author."
                );
                return Some((DependencyState::ToolMissing, message));
            };
            let why =
                provider.tools.get(tool).and_then(|tool| provider.may_run_tool(tool).err())?;
            return Some((DependencyState::NotEnabled, format!("{tool} is not available. {why}")));
        }
    };
    install.push(InstallHint {
        plugin: plugin.to_string(),
        name: name.clone(),
        repo: repo.clone(),
        needed: true,
        installed: installation.is_some(),
        outdated,
        reason: format!("It offers {tool}."),
    });
    Some((state, message))
}

fn lacking(facts: Facts, helper: &HelperPlugin) -> Option<InstallHint> {
    let installation = installation(facts, helper.plugin);
    installation.as_ref().is_none_or(|found| !found.loaded).then(|| InstallHint {
        plugin: helper.plugin.to_owned(),
        name: helper.name.to_owned(),
        repo: helper.repo.to_owned(),
        needed: helper.needed,
        installed: installation.is_some(),
        outdated: false,
        reason: helper.reason.to_owned(),
    })
}

fn lacking_for(facts: Facts, tool: &ToolName, helper: &HelperSpec) -> Option<InstallHint> {
    let HelperSpec { plugin, repo, or } = helper;
    let found = |plugin: &PluginId| installation(facts, plugin.as_str());
    let is_loaded = or.iter().chain([plugin]).filter_map(found).any(|it| it.loaded);
    (!is_loaded).then(|| InstallHint {
        plugin: plugin.to_string(),
        name: plugin.to_string(),
        repo: repo.clone(),
        needed: true,
        installed: found(plugin).is_some(),
        outdated: false,
        reason: format!("{tool} cannot do without it."),
    })
}

/// A connected plugin counts as installed and loaded, whatever the game says.
fn installation(facts: Facts, plugin: &str) -> Option<Installation> {
    let known = plugin.parse().and_then(|id| facts.registry.plugin(&id)).ok();
    if let Some(connected) = known.filter(|plugin| plugin.link().is_some()) {
        return Some(Installation { version: connected.record.version.clone(), loaded: true });
    }
    let copies =
        facts.game.installed.iter().filter(|found| found.plugin.eq_ignore_ascii_case(plugin));
    let found = copies.max_by_key(|found| found.loaded)?;
    Some(Installation { version: found.version.clone(), loaded: found.loaded })
}

/// `off` is why the tool's module is not available, if it is not.
fn own_problem(
    tool: &ToolName,
    lacking: &[InstallHint],
    off: Option<Refusal>,
) -> Option<(DependencyState, String)> {
    let needed: Vec<_> = lacking.iter().filter(|it| it.needed).map(|it| it.name.as_str()).collect();
    if !needed.is_empty() {
        let (plugins, them) =
            if needed.len() == 1 { ("plugin", "it") } else { ("plugins", "them") };
        let names = needed.join(" and ");
        let message = format!("{tool} needs the {plugins} {names}. Install and enable {them}.");
        return Some((DependencyState::NeedsPlugin, message));
    }
    off.map(|off| (DependencyState::NotEnabled, format!("{tool} is not available. {off}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lacking_helper_turns_an_own_tool_red_only_if_it_is_needed() {
        let state = |needed| {
            let [plugin, name, repo, reason] = ["Mesh"; 4].map(String::from);
            let (installed, outdated) = (false, false);
            let hint = InstallHint { plugin, name, repo, needed, installed, outdated, reason };
            own_problem(&"walk".parse().unwrap(), &[hint], None).map(|(state, _)| state)
        };
        assert_eq!([true, false].map(state), [Some(DependencyState::NeedsPlugin), None]);
    }
}
