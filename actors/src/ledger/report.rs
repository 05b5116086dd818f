//! Makes the report: the ledger's sums, then the jobs' names and what needs the player.

use std::cmp::Reverse;
use std::io;
use std::path::Path;

use xivmcp_messages::ids::{Asker, CurrencyId, PluginId, ToolName};
use xivmcp_messages::job::{JobState, JobView};
use xivmcp_messages::overview::GateView;
use xivmcp_messages::question::QuestionKind;
use xivmcp_messages::report::{JobReport, Period, Report, Totals};
use xivmcp_messages::{Refusal, refusal};

use super::format::Line;
use super::reader::Reader;
use super::tally::Tally;

/// Something of the gate's that waits for the player. No sentence holds a plugin's own words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NeedsPlayer {
    #[error("A question is open: may {tool} go ahead for {asker}?")]
    Approval { tool: ToolName, asker: Asker },
    #[error("\"Was that you?\" is open about a change during {0}.")]
    WasItYou(ToolName),
    #[error("{0} is held until \"Was that you?\" is answered.")]
    Held(PluginId),
    #[error("{plugin} is suspended: {reason}")]
    Suspended { plugin: PluginId, reason: String },
}

impl NeedsPlayer {
    pub fn all_in(gate: &GateView) -> Vec<Self> {
        let questions = gate.questions.iter().filter(|question| !question.holds).map(|question| {
            let tool = question.tool.clone();
            match question.kind {
                QuestionKind::WasItYou => Self::WasItYou(tool),
                QuestionKind::Call | QuestionKind::Spending => {
                    Self::Approval { tool, asker: question.asker.clone() }
                }
            }
        });
        let held = gate.plugins.iter().filter(|card| card.held);
        let suspended = gate.plugins.iter().filter_map(|card| {
            let reason = card.suspend_reason.clone()?;
            Some(Self::Suspended { plugin: card.plugin.clone(), reason })
        });
        questions.chain(held.map(|card| Self::Held(card.plugin.clone()))).chain(suspended).collect()
    }
}

/// The ledger's sums. `unwritten` is `None` if no host runs, and watching then ended with the last line.
///
/// It blocks.
pub(crate) fn sums(
    data_dir: &Path,
    period: Period,
    unwritten: Option<Vec<Line>>,
) -> Result<Report, Refusal> {
    let read = || {
        let host_runs = unwritten.is_some();
        let reader = Reader::open(data_dir, period.since, unwritten.unwrap_or_default())?;
        let mut tally = Tally::new(period, reader.claimed_by_player()?);
        reader.read(|found| tally.add(found))?;
        if !host_runs {
            tally.end_watch();
        }
        io::Result::Ok(tally.finish())
    };
    read().map_err(unreadable)
}

pub(super) fn unreadable(error: io::Error) -> Refusal {
    refusal!(
        "The ledger cannot be read: {error}. The player can {}.",
        crate::storage::remedy(&error)
    )
}

/// Adds to the sums what the gate and the scheduler know. The costliest job comes first.
pub(crate) fn complete(mut report: Report, needs: &[NeedsPlayer], jobs: &[JobView]) -> Report {
    for job in jobs {
        let counted = report.jobs.iter().position(|counted| counted.id == job.id);
        let totals = match counted {
            Some(index) => report.jobs.remove(index).totals,
            None if job.updated >= report.since => Totals::default(),
            None => continue,
        };
        let (id, name) = (job.id.clone(), job.name.clone());
        report.jobs.push(JobReport { id, name, state: Some(job.state), totals });
    }
    let gil = CurrencyId::gil();
    report.jobs.sort_by_key(|job| {
        (Reverse(job.totals.spent.get(&gil).copied()), job.totals == Totals::default())
    });

    // The name comes last, since the mark on a plugin's words covers all that follows it.
    let pending = jobs.iter().filter(|job| job.state == JobState::Pending).map(|job| {
        format!("A failed step of {} must be retried or skipped. The job: {}", job.id, job.name)
    });
    report.needs_you = needs.iter().map(ToString::to_string).chain(pending).collect();
    report
}
