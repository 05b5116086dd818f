//! The registry: which plugins there are, what they offer, and what the player consented to.

mod consent;
mod declaration;
mod identity;
mod plugin;
mod registration;
mod version;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::capability::Capabilities;
use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::tool::{Provider, Tool, ToolKind};
use xivmcp_messages::{Refusal, refusal, text};

pub use self::declaration::{declared_tool, name_warning};
pub use self::identity::Erased;
pub use self::plugin::{Plugin, PluginRecord, Switch};
pub use self::registration::ToolChange;
pub use self::version::Version;
use super::commands::Commands;

pub struct Registry {
    own_tools: Vec<Arc<Tool>>,
    /// The own tools that are left out, since the player had enabled a plugin with a tool of that
    /// name before xivmcp had one. No plugin can gain such a name, and Forget gives it back.
    kept_names: HashMap<ToolName, PluginId>,
    plugins: BTreeMap<PluginId, Plugin>,
    /// Who offers each plugin tool right now.
    offered: HashMap<ToolName, PluginId>,
    started: Timestamp,
    ids_given: u64,
}

impl Registry {
    pub fn new(own_tools: Vec<Arc<Tool>>, records: Vec<PluginRecord>, started: Timestamp) -> Self {
        let keeper = |tool: &Arc<Tool>| {
            let record = records.iter().find(|record| record.consented.contains_key(&tool.name))?;
            Some((tool.name.clone(), record.plugin.clone()))
        };
        let kept_names = own_tools.iter().filter_map(keeper).collect();
        let (plugins, offered) = Default::default();
        let mut registry = Self { own_tools, kept_names, plugins, offered, started, ids_given: 0 };
        for record in records {
            registry.insert(record);
        }
        registry
    }

    fn insert(&mut self, record: PluginRecord) -> &mut Plugin {
        let plugin = Plugin::new(record, self.new_id());
        self.plugins.entry(plugin.id().clone()).insert_entry(plugin).into_mut()
    }

    /// An id for a registration or a notification, not used before, not even before a restart.
    fn new_id(&mut self) -> String {
        self.ids_given += 1;
        format!("{:x}-{}", self.started.as_microsecond(), self.ids_given)
    }

    pub fn plugins(&self) -> impl Iterator<Item = &Plugin> {
        self.plugins.values()
    }

    pub fn plugin(&self, id: &PluginId) -> Result<&Plugin, Refusal> {
        self.plugins.get(id).ok_or_else(|| Refusal::NoSuchPlugin(id.clone()))
    }

    pub fn plugin_in(&self, session: &PluginSession) -> Result<&Plugin, Refusal> {
        let plugin = self.plugins.get(&session.plugin);
        plugin.filter(|plugin| plugin.link() == Some(session.link)).ok_or(Refusal::SessionEnded)
    }

    fn plugin_in_mut(&mut self, session: &PluginSession) -> Result<&mut Plugin, Refusal> {
        self.plugin_in(session)?;
        self.plugins.get_mut(&session.plugin).ok_or(Refusal::SessionEnded)
    }

    /// A plugin to store a decision about. The decision is about whoever is connected by that name.
    pub fn edit(&mut self, id: &PluginId, out: &mut Commands) -> Result<&mut Plugin, Refusal> {
        let plugin = self.plugins.get_mut(id).ok_or_else(|| Refusal::NoSuchPlugin(id.clone()))?;
        plugin.record.identity = plugin.identity().cloned();
        out.store_plugin(id);
        Ok(plugin)
    }

    pub fn own_tools(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.own_tools.iter().filter(|tool| !self.kept_names.contains_key(&tool.name))
    }

    pub fn own_tool(&self, name: &str) -> Option<&Arc<Tool>> {
        let tool = self.own_tools.iter().find(|tool| tool.name.as_str() == name);
        tool.filter(|_| !self.kept_names.contains_key(name))
    }

    /// Why the own tool of that name is left out, if it is.
    pub fn kept_name_notice(&self, name: &str) -> Option<String> {
        let plugin = self.kept_names.get(name)?;
        Some(format!(
            "{plugin} had the name {name} first, so xivmcp's own {name} is left out until the player chooses Forget on that plugin's card."
        ))
    }

    /// The tool of that name, hidden or not.
    pub fn tool(&self, name: &str) -> Result<Arc<Tool>, Refusal> {
        let offered = || self.plugins.get(self.offered.get(name)?)?.tools.get(name);
        self.own_tool(name).or_else(offered).cloned().ok_or_else(|| match self.holder(name) {
            Some(plugin) => refusal!(
                "{name} is a tool of {plugin}, which does not offer it now. Try again once that plugin is loaded.{}",
                self.kept_name_notice(name).map(|notice| format!(" {notice}")).unwrap_or_default()
            ),
            None => refusal!(
                "There is no tool {}.", text::quoted(name);
                caller: "list_plugin_tools shows those that plugins offer now."
            ),
        })
    }

    /// The plugin whose tools these all are, if there is one.
    pub fn provider_of_all(&self, tools: &[ToolName]) -> Option<PluginId> {
        let mut holders = tools.iter().map(|tool| self.holder(tool.as_str()));
        let first = holders.next()??;
        holders.all(|other| other == Some(first)).then(|| first.clone())
    }

    /// The plugin that offers this name, or that is away and had consent for it.
    pub fn holder(&self, name: &str) -> Option<&PluginId> {
        let had_consent = |plugin: &&Plugin| plugin.record.consented.contains_key(name);
        self.offered.get(name).or_else(|| self.plugins().find(had_consent).map(Plugin::id))
    }

    /// The acting capabilities that decide a tool.
    pub fn acting_capabilities(&self, tool: &Tool) -> Capabilities {
        let plugin = tool.plugin().and_then(|plugin| self.plugins.get(plugin));
        plugin.map_or(tool.capabilities, |plugin| plugin.acting_capabilities(&tool.name))
    }

    /// All that any call of a tool may need.
    pub fn possible_capabilities(&self, tool: &Tool) -> Capabilities {
        match &tool.provider {
            Provider::Host(traits) => tool.capabilities | traits.sometimes,
            Provider::Plugin(_) => self.acting_capabilities(tool),
        }
    }

    pub fn acts(&self, tool: &Tool) -> bool {
        tool.kind == ToolKind::Acts
            || (tool.plugin().is_some() && !self.acting_capabilities(tool).is_empty())
    }
}
