//! Where each connected plugin's actor is found. Only the supervisor adds and removes them.

use std::sync::Arc;

use actix::Addr;
use dashmap::DashMap;
use tokio::sync::watch;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::PluginSession;
use xivmcp_messages::call::Cancellation;
use xivmcp_messages::ids::PluginId;

use super::PluginActor;
use crate::link::Link;

/// A plugin's actor, up to its next restart. The link outlives it.
#[derive(Clone)]
pub(crate) struct PluginHandle {
    pub actor: Addr<PluginActor>,
    pub link: Link,
    /// Cancelled when the actor ends, with the reason that its calls fail with.
    pub ended: Cancellation,
    /// Each call in flight holds a receiver, so the last to end closes it.
    pub calls: watch::Sender<()>,
    /// The same, for acting calls alone.
    pub acting_calls: watch::Sender<()>,
}

#[derive(Clone, Default)]
pub(crate) struct Directory(Arc<DashMap<PluginId, PluginHandle>>);

impl Directory {
    pub fn insert(&self, plugin: PluginId, handle: PluginHandle) {
        self.0.insert(plugin, handle);
    }

    /// Ends a plugin's actor, and fails its calls with this reason.
    pub fn remove(&self, plugin: &PluginId, reason: Refusal) {
        if let Some((_, handle)) = self.0.remove(plugin) {
            handle.ended.cancel(reason);
        }
    }

    /// Fails every call that a plugin runs.
    pub fn fail_all_calls(&self, reason: &Refusal) {
        self.0.iter().for_each(|handle| handle.ended.cancel(reason.clone()));
    }

    pub fn get(&self, plugin: &PluginId) -> Option<PluginHandle> {
        self.0.get(plugin).map(|handle| handle.clone())
    }

    /// See [`Link::counts_states`].
    pub fn counts_states(&self, plugin: &PluginId) -> bool {
        self.0.get(plugin).is_some_and(|handle| handle.link.counts_states())
    }

    pub fn actor(&self, session: &PluginSession) -> Result<Addr<PluginActor>, Refusal> {
        let handle = self.0.get(&session.plugin).filter(|handle| handle.link.id() == session.link);
        handle.map(|handle| handle.actor.clone()).ok_or(Refusal::SessionEnded)
    }

    /// Sorted by name.
    pub fn plugins(&self) -> Vec<PluginId> {
        let mut plugins: Vec<_> = self.0.iter().map(|handle| handle.key().clone()).collect();
        plugins.sort();
        plugins
    }
}
