//! The plugins that are connected, each with its link and all that the gate accepted on it.
//!
//! Only connections write here. It outlives every actor, so a new gate learns from it what is
//! registered, and no plugin has to connect again.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashmap::DashMap;
use tokio::sync::watch;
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
pub(crate) struct ConnectedPlugins {
    by_name: Arc<DashMap<PluginId, ConnectedPlugin>>,
    changes: watch::Sender<()>,
}

impl ConnectedPlugins {
    /// Closes the link of a plugin that this one displaced.
    pub fn add(&self, hello: Connect, link: Link) {
        let name = hello.session.plugin.clone();
        let plugin = ConnectedPlugin { link, hello, tools: BTreeMap::new(), dependencies: vec![] };
        if let Some(displaced) = self.by_name.insert(name, plugin) {
            displaced.link.close();
        }
    }

    pub fn update(&self, session: &PluginSession, change: impl FnOnce(&mut ConnectedPlugin)) {
        if let Some(mut plugin) = self.by_name.get_mut(&session.plugin)
            && plugin.hello.session == *session
        {
            change(&mut plugin);
            self.changes.send_replace(());
        }
    }

    pub fn remove(&self, session: &PluginSession) {
        self.by_name.remove_if(&session.plugin, |_, plugin| plugin.hello.session == *session);
        self.changes.send_replace(());
    }

    /// Signals when a plugin's tools may have come or gone.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn has_tools(&self, plugin: &PluginId) -> bool {
        self.by_name.get(plugin).is_some_and(|found| !found.tools.is_empty())
    }

    pub fn all(&self) -> Vec<ConnectedPlugin> {
        self.by_name.iter().map(|plugin| plugin.clone()).collect()
    }

    pub fn link(&self, plugin: &PluginId) -> Option<Link> {
        self.by_name.get(plugin).map(|found| found.link.clone())
    }

    pub fn notify(&self, plugin: &PluginId, notice: Notice) {
        if let Some(link) = self.link(plugin) {
            link.tell(&notice);
        }
    }

    pub fn notify_all(&self, notice: &Notice) {
        self.by_name.iter().for_each(|plugin| plugin.link.tell(notice));
    }
}
