//! Keeping each job to its character, and pausing jobs when the game link breaks.

use actix::prelude::*;
use tokio::time::Instant;
use xivmcp_messages::game::Game;
use xivmcp_messages::{Refusal, refusal, text};

use super::Scheduler;
use super::event::{Character, Event, Hold};
use super::slot::{Attempt, Slot};

/// All of the game that matters to jobs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Sight {
    breaks: u64,
    pub character: Option<Character>,
}

impl Sight {
    fn of(game: &Game) -> Self {
        let id = game.character.clone().filter(|_| game.linked && game.logged_in != Some(false));
        let name = game.character_name.as_ref().map(|name| text::line(name, 80));
        Self { breaks: game.breaks, character: id.map(|id| Character { id, name }) }
    }

    /// To start from, so that whoever is logged in counts as new.
    pub fn before(game: &Game) -> Self {
        Self { breaks: game.breaks, character: None }
    }

    /// Refuses if the job's character is not the one that is logged in.
    pub fn check(&self, bound: Option<&Character>) -> Result<(), Refusal> {
        match (bound, &self.character) {
            (Some(bound), Some(present)) if bound.id != present.id => Err(refusal!(
                "The job belongs to {}, and another character is logged in. Log in as that one, and resume it.",
                bound.name.as_deref().unwrap_or("the character that it started on")
            )),
            _ => Ok(()),
        }
    }
}

struct GameChanged;

impl Message for GameChanged {
    type Result = ();
}

pub(super) fn watch(this: &Scheduler, ctx: &Context<Scheduler>) {
    let (scheduler, mut game) = (ctx.address(), this.ports.game.clone());
    this.env.spawn(async move {
        while scheduler.send(GameChanged).await.is_ok() && game.changed().await.is_ok() {}
    });
}

impl Handler<GameChanged> for Scheduler {
    type Result = ();

    fn handle(&mut self, _: GameChanged, ctx: &mut Context<Self>) {
        self.follow_game(ctx);
    }
}

impl Scheduler {
    /// Also called before anything starts, since the news of a change may still be on its way.
    pub(super) fn follow_game(&mut self, ctx: &mut Context<Self>) {
        let sight = Sight::of(&self.ports.game.borrow());
        if sight == self.sight {
            return;
        }
        let link_broke = sight.breaks != self.sight.breaks;
        self.sight = sight;
        for id in self.select(|slot| slot.job.end.is_none()) {
            if link_broke {
                self.halt(&id, Hold::Open, "The connection to the game broke.", ctx);
            }
            let (Some(slot), Some(present)) = (self.slots.get(&id), &self.sight.character) else {
                continue;
            };
            let bound = slot.job.character.as_ref();
            let stranger = self.sight.check(bound).err();
            if bound.is_none() || (stranger.is_some() && changes_character(slot)) {
                self.commit(&id, [Event::Bound(Some(present.clone()))], ctx);
            } else if stranger.is_some() && slot.job.handed_over {
                let reason = "Another character logged in.";
                let events = vec![Event::Cancelled(reason.to_owned())];
                self.commit_control(&id, events, ("cancel", reason), ctx);
            } else if let Some(stranger) = stranger {
                self.halt(&id, Hold::Open, &stranger.message(), ctx);
            }
        }
    }
}

fn changes_character(slot: &Slot) -> bool {
    slot.attempt.as_ref().is_some_and(Attempt::is_logging_in)
        || slot.login_settles.is_some_and(|settles| Instant::now() <= settles)
}
