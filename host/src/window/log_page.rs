//! Reads the lines of the log that are on screen.
//!
//! A list keeps the lines that it opened with, so that nothing moves while it is read. It only says
//! that there are newer ones.

use xivmcp_actors::Core;
use xivmcp_messages::Refusal;
use xivmcp_messages::audit::{AuditEntry, AuditKind, AuditLine, AuditPage, AuditQuery};
use xivmcp_messages::ids::PluginId;

use super::view::{Field, LogFilter, View};

const LINES_ON_TAB: usize = 40;
const LINES_ON_CARD: usize = 8;

pub struct LogPage {
    /// Newest first.
    pub lines: Vec<AuditLine>,
    /// The `before` of the next page, if there may be one.
    pub older: Option<u64>,
    /// Whether lines that match have come since the list was opened.
    pub has_newer: bool,
}

impl LogPage {
    /// The lines on this plugin's card or, with none, on the Activity tab.
    pub async fn read(core: &Core, view: &View, card: Option<&PluginId>) -> Result<Self, Refusal> {
        let query = card.map_or_else(|| of_tab(view), of_card);
        let latest = Self::matching(core, query.clone()).await?;
        let is_outdated = |&held: &u64| latest.lines.first().is_some_and(|line| line.seq > held);
        let outdated = view.held_log(card).filter(is_outdated);
        let cursor = view.log_cursors.last().copied().filter(|_| card.is_none());
        let before = cursor.or(outdated.map(|held| held + 1));
        if before.is_none() {
            return Ok(latest);
        }
        let has_newer = outdated.is_some();
        Ok(Self { has_newer, ..Self::matching(core, AuditQuery { before, ..query }).await? })
    }

    async fn matching(core: &Core, query: AuditQuery) -> Result<Self, Refusal> {
        let flagged_only = query.flagged_only;
        let AuditPage { mut lines, older } = core.audit(query).await?;
        lines.retain(|line| !flagged_only || is_flagged(&line.entry));
        Ok(Self { lines, older, has_newer: false })
    }
}

/// The log also marks a suspension for repeated faults, although nothing undeclared happened.
pub fn is_flagged(entry: &AuditEntry) -> bool {
    let has_effects = entry.effects.iter().flatten().next().is_some();
    entry.flagged == Some(true) && (has_effects || entry.kind != AuditKind::Suspension)
}

fn of_tab(view: &View) -> AuditQuery {
    let LogFilter { plugin, kind, job, flagged_only } = view.filter.clone();
    let tool =
        Some(view.field(Field::LogTool).trim().to_lowercase()).filter(|tool| !tool.is_empty());
    AuditQuery { plugin, tool, kind, job, flagged_only, limit: LINES_ON_TAB, ..Default::default() }
}

fn of_card(plugin: &PluginId) -> AuditQuery {
    AuditQuery { plugin: Some(plugin.clone()), limit: LINES_ON_CARD, ..AuditQuery::default() }
}
