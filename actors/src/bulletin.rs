//! Tells the window that something changed, and holds the warnings that it shows.

use std::sync::Arc;

use dashmap::DashMap;
use tokio::sync::watch;

const MAX_WARNINGS: usize = 32;

#[derive(Clone, Default)]
pub struct Bulletin {
    changes: watch::Sender<()>,
    warnings: Arc<DashMap<String, String>>,
}

impl Bulletin {
    /// Something that the player can see has changed.
    pub fn changed(&self) {
        self.changes.send_replace(());
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Shows a warning until its `topic` is cleared. A later one on that topic replaces it.
    pub fn warn(&self, topic: &str, warning: impl Into<String>) {
        let warning = warning.into();
        let earlier = self.warnings.get(topic).map(|earlier| earlier.clone());
        if earlier.as_ref() == Some(&warning) {
            return;
        }
        tracing::warn!(topic, "{warning}");
        if earlier.is_some() || self.warnings.len() < MAX_WARNINGS {
            self.warnings.insert(topic.to_owned(), warning);
            self.changed();
        }
    }

    pub fn clear(&self, topic: &str) {
        if self.warnings.remove(topic).is_some() {
            self.changed();
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> = self.warnings.iter().map(|entry| entry.clone()).collect();
        warnings.sort();
        warnings
    }
}
