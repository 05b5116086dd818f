//! The tools that a plugin says its jobs use, and whether each is there.

use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::ids::{Asker, PluginId, ToolName};
use xivmcp_messages::limits::DEPENDENCIES_PER_PLUGIN;
use xivmcp_messages::overview::{DependencyState, DependencyView, InstallHint};
use xivmcp_messages::tool::{Helper, Provider};
use xivmcp_messages::wire::plugin::DependencySpec;
use xivmcp_messages::{Refusal, refuse, text};

use super::card::Card;
use super::policy::{Command, Policy};
use super::steps::check_step_of;
use super::version::Version;

const REPO_CHARS: usize = 500;

pub(super) struct Dependency {
    pub tool: ToolName,
    /// `None` for an own tool.
    source: Option<Source>,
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

impl Policy {
    pub fn declare(
        &mut self,
        session: &PluginSession,
        tools: Vec<DependencySpec>,
    ) -> Result<Vec<DependencyView>, Refusal> {
        if tools.len() > DEPENDENCIES_PER_PLUGIN {
            refuse!(
                "A plugin can declare {DEPENDENCIES_PER_PLUGIN} tools, and no more. Declare fewer."
            );
        }
        let mut dependencies: Vec<Dependency> = Vec::new();
        for spec in tools {
            let dependency = self.dependency(&session.plugin, spec)?;
            dependencies.retain(|earlier| earlier.tool != dependency.tool);
            dependencies.push(dependency);
        }
        let views: Vec<_> =
            dependencies.iter().map(|dependency| self.dependency_view(dependency)).collect();
        let card = self.in_session(session)?;
        card.dependencies = dependencies;
        card.published.dependencies = views.iter().map(|view| view.state).collect();
        self.commands.push(Command::Redraw);
        Ok(views)
    }

    fn dependency(&self, owner: &PluginId, spec: DependencySpec) -> Result<Dependency, Refusal> {
        let tool: ToolName = spec.tool.parse()?;
        if let Some(own) = self.own_tool(tool.as_str()) {
            if spec.plugin.is_some() {
                refuse!("{tool} is one of xivmcp's own tools. Name it alone, without a plugin.");
            }
            check_step_of(&Asker::Plugin(owner.clone()), own)?;
            return Ok(Dependency { tool, source: None });
        }
        let name = spec.name.map(|name| text::line(&name, 100)).filter(|name| !name.is_empty());
        let (Some(plugin), Some(name), Some(repo), Some(min_version)) =
            (spec.plugin, name, spec.repo, spec.min_version)
        else {
            refuse!(
                "{tool} is not one of xivmcp's own tools. Give its plugin, name, repo and minVersion."
            );
        };
        let is_url = repo.strip_prefix("https://").is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_ascii_alphanumeric())
                && rest.len() <= REPO_CHARS
                && rest.chars().all(|c| c.is_ascii_graphic())
        });
        if !is_url && repo != "official" {
            refuse!("{} is not a repo. Use an https:// URL, or official.", text::quoted(&repo));
        }
        let source = Source {
            plugin: plugin.parse()?,
            name,
            repo,
            min_version: min_version.parse()?,
            min_version_text: text::line(&min_version, 100),
        };
        Ok(Dependency { tool, source: Some(source) })
    }

    pub fn dependency_views(&self, card: &Card) -> Vec<DependencyView> {
        card.dependencies.iter().map(|dependency| self.dependency_view(dependency)).collect()
    }

    /// Refuses a declared tool that is red, in the words of its row on the card.
    pub fn check_dependency(&self, owner: &PluginId, tool: &str) -> Result<(), Refusal> {
        let declared =
            self.card(owner)?.dependencies.iter().find(|known| known.tool.as_str() == tool);
        match declared.map(|dependency| self.dependency_view(dependency)) {
            Some(view) if view.state != DependencyState::Ok => Err(Refusal::new(view.message)),
            _ => Ok(()),
        }
    }

    /// Tells each plugin whose declared tools have come or gone.
    pub fn review_dependencies(&mut self) {
        let changed = |(plugin, card): (&PluginId, &Card)| {
            let states: Vec<_> =
                self.dependency_views(card).iter().map(|view| view.state).collect();
            (states != card.published.dependencies).then(|| (plugin.clone(), states))
        };
        for (plugin, states) in self.cards.iter().filter_map(changed).collect::<Vec<_>>() {
            if let Some(card) = self.cards.get_mut(&plugin) {
                card.published.dependencies = states;
            }
            self.status_changed(&plugin);
        }
    }

    fn dependency_view(&self, Dependency { tool, source }: &Dependency) -> DependencyView {
        let mut view = DependencyView {
            tool: tool.clone(),
            plugin: source.as_ref().map(|source| source.plugin.clone()),
            module: None,
            state: DependencyState::Ok,
            message: format!("{tool} is available."),
            install: Vec::new(),
        };
        let problem = match (source, self.own_tool(tool.as_str()).map(|own| &own.provider)) {
            (Some(source), _) => self.plugin_problem(tool, source, &mut view.install),
            (None, Some(Provider::Host(traits))) => {
                view.module = Some(traits.module);
                view.install =
                    traits.helpers.iter().filter_map(|helper| self.lacking(helper)).collect();
                own_problem(tool, &view.install, self.check_module_on(traits.module).err())
            }
            (None, _) => None,
        };
        if let Some(problem) = problem {
            (view.state, view.message) = problem;
        }
        view
    }

    fn plugin_problem(
        &self,
        tool: &ToolName,
        source: &Source,
        install: &mut Vec<InstallHint>,
    ) -> Option<(DependencyState, String)> {
        let Source { plugin, name, repo, min_version, min_version_text: wanted } = source;
        let installation = self.installation(plugin.as_str());
        let outdated = installation
            .as_ref()
            .is_some_and(|found| Version::reported(&found.version) < *min_version);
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
                let Some(card) =
                    self.cards.get(plugin).filter(|card| card.tools.contains_key(tool))
                else {
                    let message = format!(
                        "{name} is loaded but does not offer {tool}. Check its settings, or ask its author."
                    );
                    return Some((DependencyState::ToolMissing, message));
                };
                let why = card.may_run().err()?;
                return Some((
                    DependencyState::NotEnabled,
                    format!("{tool} is not available. {why}"),
                ));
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

    fn lacking(&self, helper: &Helper) -> Option<InstallHint> {
        let installation = self.installation(helper.plugin);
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

    /// A connected plugin counts as installed and loaded, whatever the game says.
    fn installation(&self, plugin: &str) -> Option<Installation> {
        let card = plugin.parse().ok().and_then(|plugin: PluginId| self.cards.get(&plugin));
        if let Some(card) = card.filter(|card| card.presence.is_some()) {
            return Some(Installation { version: card.record.version.clone(), loaded: true });
        }
        let game = self.game.borrow();
        let copies =
            game.installed.iter().filter(|found| found.plugin.eq_ignore_ascii_case(plugin));
        let found = copies.max_by_key(|found| found.loaded)?;
        Some(Installation { version: found.version.clone(), loaded: found.loaded })
    }
}

/// `off` is why the tool's module is not available, if it is not.
fn own_problem(
    tool: &ToolName,
    lacking: &[InstallHint],
    off: Option<Refusal>,
) -> Option<(DependencyState, String)> {
    if let Some(InstallHint { name, .. }) = lacking.iter().find(|hint| hint.needed) {
        let message = format!("{tool} needs the plugin {name}. Install and enable it.");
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
