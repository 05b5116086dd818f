//! What a job waits for, or why it ended. A plugin's words come last in it, since their mark covers
//! all that follows.

use xivmcp_messages::call::Stage;
use xivmcp_messages::job::{Controller, StepState};
use xivmcp_messages::text;

use super::{StepActivity, Viewed};
use crate::clock;

impl Viewed<'_> {
    pub(super) fn reason(self) -> Option<String> {
        if let Some(end) = &self.job.end {
            let reason = self.brief(end.reason.as_ref()?);
            return Some(match &end.failed_step {
                Some(title) => format!("{title} failed, and that cancels the job: {reason}"),
                None => reason,
            });
        }
        let title = self.job.tree.current().map(|_| self.job.tree.title(self.job.tree.cursor()))?;
        let of_job = self.job.pause.as_ref().map(|pause| match (self.viewer, &pause.for_player) {
            (Controller::Player, Some(words)) => words.clone(),
            _ => pause.reason.clone(),
        });
        let of_step = self.what_step_does().map(|what| format!("{title} {what}"));
        of_job.into_iter().chain(of_step).reduce(|first, second| format!("{first} {second}"))
    }

    /// The rest of a sentence that begins with the current step.
    fn what_step_does(self) -> Option<String> {
        let run = self.job.current()?;
        let whose = if *self.viewer == Controller::Player { "your" } else { "the player's" };
        if let (StepState::Failed, Some(error)) = (run.state, &run.error) {
            return Some(format!("failed, and must be retried or skipped: {}", self.brief(error)));
        }
        if let Some(wait) = self.job.tree.retry_wait().filter(|_| self.job.is_active()) {
            return Some(match self.viewer {
                Controller::Player => format!("is tried again at {}.", clock::local(wait.until)),
                _ => format!("is tried again at {:.0}.", wait.until),
            });
        }
        Some(match self.activity {
            Some(StepActivity::WindingDown) => "is still winding down.".to_owned(),
            Some(StepActivity::At(Stage::AwaitingAnswer)) => format!("waits for {whose} answer."),
            Some(StepActivity::At(Stage::AwaitingTurn)) => {
                format!("waits for its turn to act, which {}", self.who_has_the_turn())
            }
            Some(StepActivity::At(Stage::Blocked(obstacle))) => format!("{obstacle}."),
            Some(StepActivity::At(Stage::Waiting)) => match self.progress {
                Some(line) => format!("waits. {}", self.brief(line)),
                None => "waits.".to_owned(),
            },
            None if self.job.step_ended_early() => {
                "may have ended early, since it was told to stop. Retry runs it again, and resuming goes on after it.".to_owned()
            }
            None if run.outcome_unknown => {
                "has an unknown outcome; resuming runs it again.".to_owned()
            }
            Some(StepActivity::At(Stage::Checking | Stage::Running)) | None => return None,
        })
    }

    fn who_has_the_turn(self) -> String {
        match self.turn_holder {
            None => "a direct call of the assistant has.".to_owned(),
            Some(job) if !job.is_visible_to(self.viewer) => "another owner's job has.".to_owned(),
            Some(job) => {
                let name = self.attributed(job.info.owner.plugin(), &text::quoted(&job.info.name));
                match self.viewer {
                    Controller::Player => format!("the job {name} has."),
                    _ => format!("the job {} has. That job's name: {name}", job.info.id),
                }
            }
        }
    }
}
