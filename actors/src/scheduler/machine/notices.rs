//! Telling the player of a job that has stopped or ended, so that none stalls in silence.

use jiff::SignedDuration;
use xivmcp_messages::ids::JobId;
use xivmcp_messages::job::{Controller, JobState};
use xivmcp_messages::text;

use super::{Command, Machine};
use crate::scheduler::job::Job;

/// Whoever started a shorter job is taken to be still looking.
const LONG_JOB: SignedDuration = SignedDuration::from_mins(1);
/// More jobs than this that stop at once share one line.
const NAMED: usize = 3;
const REASON_CHARS: usize = 200;

/// Whether the job has just become pending, cancelled itself, or ended after a long time.
pub(super) fn is_news(job: &Job, before: JobState) -> bool {
    match &job.end {
        _ if job.state() == before => false,
        Some(end) => {
            end.failed_step.is_some() || job.updated.duration_since(job.created) > LONG_JOB
        }
        None => job.state() == JobState::Pending,
    }
}

impl Machine {
    pub(super) fn tell_player_of(&mut self, id: &JobId) {
        if !self.untold.contains(id) {
            self.untold.push(id.clone());
        }
    }

    /// The news waits for a character to be logged in, since nobody would see it before.
    pub(super) fn tell_player(&mut self) {
        if self.untold.is_empty() || self.game.character.is_none() {
            return;
        }
        let untold = std::mem::take(&mut self.untold);
        let mut lines: Vec<_> = untold.iter().filter_map(|id| self.news_of(id)).collect();
        if lines.len() > NAMED {
            lines =
                vec![format!("{} jobs have stopped or ended. See /xivmcp → Jobs.", lines.len())];
        }
        self.commands.extend(lines.into_iter().map(Command::TellPlayer));
    }

    fn news_of(&self, id: &JobId) -> Option<String> {
        let job = self.summary(self.jobs.get(id)?, &Controller::Player);
        let news = match job.state {
            JobState::Queued | JobState::Running => return None,
            JobState::Pending => "needs you, in /xivmcp → Jobs",
            JobState::Paused => "is paused",
            JobState::Completed => "is completed",
            JobState::Cancelled => "is cancelled",
            JobState::Failed => "has failed",
        };
        let whose = job.owner.plugin().map_or("The".to_owned(), |plugin| format!("{plugin}'s"));
        let reason = text::line(&job.reason.unwrap_or_default(), REASON_CHARS);
        Some(
            format!("{whose} job {} {news}. {reason}", text::quoted(&job.name))
                .trim_end()
                .to_owned(),
        )
    }
}
