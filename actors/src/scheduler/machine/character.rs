//! Keeping each job to its character, and pausing jobs when the game link breaks.

use xivmcp_messages::game::Game;
use xivmcp_messages::ids::JobId;
use xivmcp_messages::{Refusal, refuse, text};

use super::{Attempt, AuditDecision, Machine};
use crate::scheduler::event::{Character, Event, PauseKind};
use crate::scheduler::job::Job;

const NAME_CHARS: usize = 80;

/// All of the game that matters to jobs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CharacterState {
    /// How often the game link has broken.
    pub link_breaks: u64,
    /// Who is logged in.
    pub character: Option<Character>,
}

impl CharacterState {
    pub fn of(game: &Game) -> Self {
        let id = game.character.clone().filter(|_| game.linked && game.logged_in != Some(false));
        let name = game.character_name.as_ref().map(|name| text::line(name, NAME_CHARS));
        Self { link_breaks: game.breaks, character: id.map(|id| Character { id, name }) }
    }

    /// Refuses if another character than the job's is logged in.
    pub(super) fn check(&self, job: &Job) -> Result<(), Refusal> {
        match (&job.character, &self.character) {
            (Some(bound), Some(present)) if bound.id != present.id => refuse!(
                "The job belongs to {}, and another character is logged in. Log in as that one, and resume it.",
                bound.name.as_deref().unwrap_or("the character that it started on")
            ),
            _ => Ok(()),
        }
    }
}

impl Machine {
    pub fn follow_game(&mut self, game: CharacterState) {
        if game == self.game {
            return;
        }
        let link_broke = game.link_breaks != self.game.link_breaks;
        self.game = game;
        for id in self.select(|live| !live.job.has_ended()) {
            if link_broke {
                self.pause_if_going(&id, PauseKind::Ordinary, "The connection to the game broke.");
            }
            self.keep_to_character(&id);
        }
    }

    /// Binds the job to whoever is logged in, or stops it if it belongs to another.
    fn keep_to_character(&mut self, id: &JobId) {
        let Some(live) = self.jobs.get(id) else { return };
        let Some(present) = self.game.character.clone() else { return };
        let is_own_login = live.attempt.as_ref().is_some_and(Attempt::is_logging_in)
            || live.login_settles.is_some_and(|settles| self.now.steady <= settles);
        let bind = [Event::CharacterBound(Some(present))];
        match self.game.check(&live.job) {
            Ok(()) if live.job.character.is_none() => self.commit(id, bind),
            Ok(()) => {}
            Err(_) if is_own_login => self.commit(id, bind),
            Err(_) if live.job.handed_over => {
                let reason = "Another character logged in.";
                let events = vec![Event::Cancelled(reason.to_owned())];
                self.commit_audited(id, events, AuditDecision::Cancel, reason);
            }
            Err(refusal) => self.pause_if_going(id, PauseKind::Ordinary, &refusal.to_string()),
        }
    }
}
