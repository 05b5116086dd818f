//! A long call that belongs to one character, and may need the player to act by hand.

use std::time::Duration;

use xivmcp_messages::call::Stage;
use xivmcp_messages::game::Game;
use xivmcp_messages::wire::game::SyncAtOnce;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::OwnCall;
use crate::game_link::GameLink;

/// How long a step waits to be stopped by its job, which pauses when another character logs in.
const JOB_PAUSES_WITHIN: Duration = Duration::from_secs(5);

pub struct CharacterCall<'a> {
    call: &'a OwnCall,
    character: Option<String>,
    /// What the player was last asked to do, while that stands.
    task: Option<String>,
}

impl<'a> CharacterCall<'a> {
    pub fn new(call: &'a OwnCall, game: &Game) -> Self {
        let character = game.character.clone().filter(|_| game.logged_in != Some(false));
        Self { call, character, task: None }
    }

    pub fn link(&self) -> &'a GameLink {
        &self.call.ports.game
    }

    /// What `read` finds in the game while this call's character is in it.
    ///
    /// A job's step waits out a logout, so that the job goes on or pauses by who logs in next.
    pub async fn read<T, F>(&self, read: impl Fn() -> F) -> Result<T, Refusal>
    where
        F: Future<Output = Result<T, Refusal>>,
    {
        loop {
            let found = read().await;
            if found.is_err() {
                // A logout that caused the error may not have been reported yet.
                self.link().request(&SyncAtOnce).await.ok();
            }
            let game = self.link().state().borrow().clone();
            if !game.linked {
                return found;
            } else if self.is_another(&game) {
                return Err(self.end_for_another().await);
            } else if self.is_logged_in(&game) {
                return found;
            } else if self.call.step.is_some() {
                self.wait_for_login().await;
            } else {
                refuse!("No character is logged in."; caller: "Ask the player to log in.");
            }
        }
    }

    /// A link may name the character a moment after the login.
    fn is_logged_in(&self, game: &Game) -> bool {
        game.logged_in != Some(false) && (game.character.is_some() || self.character.is_none())
    }

    /// Whether another character than this call's is logged in.
    pub fn is_another(&self, game: &Game) -> bool {
        self.is_logged_in(game) && self.character.is_some() && game.character != self.character
    }

    /// A job's step is paused by its job meanwhile, and so does not fail.
    pub async fn end_for_another(&self) -> Refusal {
        if self.call.step.is_some() {
            tokio::time::sleep(JOB_PAUSES_WITHIN).await;
        }
        refusal!("Another character logged in. Try again once the first is back.")
    }

    async fn wait_for_login(&self) {
        self.call.set_task(Some("Log in again."));
        self.link().state().wait_for(|game| !game.linked || self.is_logged_in(game)).await.ok();
        self.call.set_task(self.task.as_deref());
    }

    /// Says what the call does by itself. It then has no task for the player.
    pub fn progress(&mut self, line: &str) {
        if self.task.take().is_some() {
            self.call.set_task(None);
            self.call.reporter.reached(Stage::Running);
        }
        self.call.reporter.progress(None, line);
    }

    /// Tells the player what to do by hand, in chat and in the window, unless they were just told.
    pub fn ask_player(&mut self, task: &str) {
        if self.task.as_deref() != Some(task) {
            self.task = Some(task.to_owned());
            self.link().print(task);
            self.call.set_task(Some(task));
            self.call.reporter.waits(
                &format!("Waiting for the player: {task}"),
                Some(&format!("Waiting for you: {task}")),
            );
        }
    }
}
