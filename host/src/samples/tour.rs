//! Finds the tour's milestones in the audit log, which has them whoever made the calls.

use std::time::Duration;

use strum::EnumCount;
use xivmcp_actors::Core;
use xivmcp_messages::Refusal;
use xivmcp_messages::audit::{AuditDecision, AuditEntry, AuditKind, AuditOutcome, AuditQuery};
use xivmcp_messages::capability::Mode;

use super::{hello, lucky, miner};
use crate::practice::{Milestone, Practice};

/// The least time between two looks at the log.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
const LINES_PER_PAGE: usize = 100;
/// For one look. No player does that much between two.
const MAX_PAGES: usize = 20;

/// Ends when every milestone is reached.
pub async fn follow(core: Core, game: Practice) {
    let mut changes = core.changes();
    let mut last_read = None;
    while game.milestones().len() < Milestone::COUNT {
        match read_after(last_read, &core, &game).await {
            Ok(newest) => last_read = newest,
            Err(error) => tracing::debug!(%error, "the tour cannot read the audit log"),
        }
        if changes.changed().await.is_err() {
            return;
        }
        tokio::time::sleep(LOOK_INTERVAL).await;
    }
}

/// Reads back to the line with this number, and gives the number of the newest.
async fn read_after(
    last_read: Option<u64>,
    core: &Core,
    game: &Practice,
) -> Result<Option<u64>, Refusal> {
    let (mut newest, mut before) = (None, None);
    for _ in 0..MAX_PAGES {
        let page = core
            .audit(AuditQuery { before, limit: LINES_PER_PAGE, ..AuditQuery::default() })
            .await?;
        for line in page.lines {
            newest.get_or_insert(line.seq);
            if Some(line.seq) == last_read {
                return Ok(newest);
            }
            if let Some(milestone) = milestone(&line.entry) {
                game.reach(milestone);
            }
        }
        before = page.older;
        if before.is_none() {
            break;
        }
    }
    Ok(newest)
}

fn milestone(entry: &AuditEntry) -> Option<Milestone> {
    let is_enabled = entry.was_decided(AuditDecision::Enable);
    let succeeded = entry.outcome == Some(AuditOutcome::Ok.to_string());
    let is_purchase = entry.tool.as_deref() == Some(hello::BUY);
    Some(match (entry.kind, entry.plugin.as_ref()?.as_str()) {
        (AuditKind::Consent, hello::ID) if is_enabled => Milestone::EnabledHello,
        (AuditKind::Consent, lucky::ID) if is_enabled => Milestone::EnabledLucky,
        (AuditKind::Consent, miner::ID) if is_enabled => Milestone::EnabledMiner,
        (AuditKind::Call, hello::ID)
            if is_purchase && succeeded && !entry.was_decided(Mode::Allow) =>
        {
            Milestone::ApprovedPurchase
        }
        (AuditKind::Suspension | AuditKind::Hold, lucky::ID) => Milestone::CaughtCheat,
        (AuditKind::Job, miner::ID) if succeeded && entry.was_decided(AuditDecision::End) => {
            Milestone::CompletedJob
        }
        _ => return None,
    })
}
