//! The notes on the cards of the plugins that the host runs itself. None is stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashmap::DashMap;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::overview::Note;
use xivmcp_messages::text;

use crate::warnings::Redraw;

const NOTES_PER_TOPIC: usize = 20;
const NOTE_CHARS: usize = 1000;

#[derive(Clone, Default)]
pub struct Notes {
    redraw: Redraw,
    by_plugin: Arc<DashMap<PluginId, BTreeMap<&'static str, Vec<Note>>>>,
}

impl Notes {
    pub(crate) fn new(redraw: Redraw) -> Self {
        Self { redraw, by_plugin: Arc::default() }
    }

    /// Replaces a plugin's notes on one topic. Each becomes one plain line, and a new problem is logged.
    pub fn set(
        &self,
        plugin: &PluginId,
        topic: &'static str,
        notes: impl IntoIterator<Item = Note>,
    ) {
        let mut notes = notes.into_iter();
        let plain = |note: Note| Note { text: text::line(&note.text, NOTE_CHARS), ..note };
        let mut shown: Vec<_> = notes.by_ref().take(NOTES_PER_TOPIC).map(plain).collect();
        if let Some(next) = notes.next() {
            shown.push(Note { text: format!("And {} more.", 1 + notes.count()), ..next });
        }
        let mut topics = self.by_plugin.entry(plugin.clone()).or_default();
        let earlier = topics.entry(topic).or_default();
        if *earlier == shown {
            return;
        }
        for note in shown.iter().filter(|note| note.problem && !earlier.contains(note)) {
            tracing::warn!(%plugin, "{}", note.text);
        }
        *earlier = shown;
        self.redraw.request();
    }

    /// In the order of their topics' names.
    pub(crate) fn of(&self, plugin: &PluginId) -> Vec<Note> {
        let topics = self.by_plugin.get(plugin);
        topics.iter().flat_map(|topics| topics.values().flatten()).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_is_replaced_alone_and_stays_short_and_plain() {
        let (notes, plugin) = (Notes::default(), "Market".parse().unwrap());
        notes.set(&plugin, "about", [Note::fact("A\u{202e}\nserver")]);
        notes.set(&plugin, "tools", (0..25).map(|n| Note::problem(n.to_string())));
        assert_eq!(notes.of(&plugin)[20..], ["19", "And 5 more."].map(Note::problem));
        notes.set(&plugin, "tools", []);
        assert_eq!(notes.of(&plugin), [Note::fact("A server")]);
    }
}
