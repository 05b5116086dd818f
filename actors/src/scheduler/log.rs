//! A job's log: its latest events and progress lines.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xivmcp_messages::call::AttributedText;
use xivmcp_messages::limits::JOB_LOG_LINES;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct JobLog(VecDeque<AttributedText>);

impl JobLog {
    /// Adds a line in the host's words.
    pub fn note(&mut self, line: impl Into<String>) {
        self.add(host_words(line));
    }

    pub fn add(&mut self, words: AttributedText) {
        if self.0.len() >= JOB_LOG_LINES {
            self.0.pop_front();
        }
        self.0.push_back(words);
    }

    pub fn lines(&self) -> impl Iterator<Item = &AttributedText> {
        self.0.iter()
    }
}

pub(super) fn host_words(text: impl Into<String>) -> AttributedText {
    AttributedText::new(None, text)
}
