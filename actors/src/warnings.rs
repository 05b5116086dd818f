//! The warnings that the window shows, and the signal that has it drawn again.

use std::sync::Arc;

use dashmap::DashMap;
use tokio::sync::watch;

const MAX_WARNINGS: usize = 32;

/// Signals that something that the player can see has changed.
#[derive(Clone, Default)]
pub struct Redraw(watch::Sender<()>);

impl Redraw {
    pub fn request(&self) {
        self.0.send_replace(());
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.0.subscribe()
    }
}

/// What went wrong outside any one call, such as a full disk.
#[derive(Clone, Default)]
pub struct Warnings {
    pub redraw: Redraw,
    by_topic: Arc<DashMap<String, String>>,
}

impl Warnings {
    /// Shows a warning until its `topic` is cleared. A later one on that topic replaces it.
    pub fn warn(&self, topic: &str, warning: impl Into<String>) {
        let warning = warning.into();
        let earlier = self.by_topic.get(topic).map(|earlier| earlier.clone());
        if earlier.as_ref() == Some(&warning) {
            return;
        }
        tracing::warn!(topic, "{warning}");
        if earlier.is_some() || self.by_topic.len() < MAX_WARNINGS {
            self.by_topic.insert(topic.to_owned(), warning);
            self.redraw.request();
        }
    }

    /// One warning that names the first few of `losses`, if there are any. The traces get all.
    pub(crate) fn warn_of_all(&self, topic: &str, losses: &[String], advice: &str) {
        const NAMED: usize = 3;
        let (named, rest) = losses.split_at(losses.len().min(NAMED));
        let mut warning = named.join(" ");
        if !rest.is_empty() {
            rest.iter().for_each(|loss| tracing::warn!("{loss}"));
            warning += &format!(" The traces name {} more.", rest.len());
        }
        if !named.is_empty() {
            self.warn(topic, format!("{warning} {advice}"));
        }
    }

    pub fn clear(&self, topic: &str) {
        if self.by_topic.remove(topic).is_some() {
            self.redraw.request();
        }
    }

    pub fn list(&self) -> Vec<String> {
        let mut warnings: Vec<_> = self.by_topic.iter().map(|entry| entry.clone()).collect();
        warnings.sort();
        warnings
    }
}
