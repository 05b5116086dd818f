//! The plugins that are connected, each with its link and all that the gate accepted on it.
//!
//! Only connections write here. It outlives every actor, so a new gate learns from it what is
//! registered, and no plugin has to connect again.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashmap::DashMap;
use xivmcp_messages::actor::gate::{Connect, PluginSession};
use xivmcp_messages::ids::{PluginId, ToolName};
use xivmcp_messages::tool::Tool;
use xivmcp_messages::wire::plugin::{DependencySpec, Notice};

use crate::link::Link;

#[derive(Clone)]
pub(crate) struct ConnectedPlugin {
    pub link: Link,
    pub hello: Connect,
    pub tools: BTreeMap<ToolName, Arc<Tool>>,
    pub dependencies: Vec<DependencySpec>,
}

#[derive(Clone, Default)]
pub(crate) struct ConnectedPlugins(Arc<DashMap<PluginId, ConnectedPlugin>>);

impl ConnectedPlugins {
    /// Closes the link of a plugin that this one displaced.
    pub fn add(&self, hello: Connect, link: Link) {
        let name = hello.session.plugin.clone();
        let plugin = ConnectedPlugin { link, hello, tools: BTreeMap::new(), dependencies: vec![] };
        if let Some(displaced) = self.0.insert(name, plugin) {
            displaced.link.close();
        }
    }

    pub fn update(&self, session: &PluginSession, change: impl FnOnce(&mut ConnectedPlugin)) {
        if let Some(mut plugin) = self.0.get_mut(&session.plugin)
            && plugin.hello.session == *session
        {
            change(&mut plugin);
        }
    }

    pub fn remove(&self, session: &PluginSession) {
        self.0.remove_if(&session.plugin, |_, plugin| plugin.hello.session == *session);
    }

    pub fn all(&self) -> Vec<ConnectedPlugin> {
        self.0.iter().map(|plugin| plugin.clone()).collect()
    }

    pub fn link(&self, plugin: &PluginId) -> Option<Link> {
        self.0.get(plugin).map(|found| found.link.clone())
    }

    pub fn notify(&self, plugin: &PluginId, notice: Notice) {
        if let Some(link) = self.link(plugin) {
            link.tell(&notice);
        }
    }

    pub fn notify_all(&self, notice: &Notice) {
        self.0.iter().for_each(|plugin| plugin.link.tell(notice));
    }
}
