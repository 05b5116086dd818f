//! The `wait_for` tool, which evaluates its condition whenever the game changes.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::game::{Condition, Game};
use xivmcp_messages::tool::{ToolKind, UsableIn, WAIT_FOR};
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::spec;
use super::wait::{MAX_DAYS, MAX_LENGTH};
use crate::expression::{self, Scope};
use crate::large_work;
use crate::own_tools::game_access::{POLL_INTERVAL, read_game};
use crate::own_tools::{OwnCall, OwnTool, ToolSpec};
use crate::port::Port;
use crate::scheduler::GetScope;

const CONDITION_CHARS: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub(super) struct WaitFor {
    condition: String,
}

impl OwnTool for WaitFor {
    const SPEC: ToolSpec = spec(
        WAIT_FOR,
        ToolKind::Reads,
        UsableIn::AnyJob,
        "Waits until an expression about the game is true, as in start_job: \"game.gil >= 5000\". As a step, bound it with timeout_seconds.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let scope = match &call.step {
            Some(step) => call.ports.scheduler.send(GetScope { job: step.job.id.clone() }).await?,
            None => Scope::default(),
        };
        let wait = tokio::time::timeout(MAX_LENGTH, self.wait(scope, &call));
        let gave_up = |_| refuse!("The condition did not come true in {MAX_DAYS} days.");
        call.cancel.unless(wait).await?.unwrap_or_else(gave_up)
    }
}

impl WaitFor {
    async fn wait(self, scope: Scope, call: &OwnCall) -> Result<Value, Refusal> {
        let reads = expression::check(&self.condition, &scope).map_err(Refusal::new)?;
        read_game(&call.ports.game).await?;
        let mut changes = call.ports.game.state();
        let breaks = changes.borrow().breaks;
        // A plugin's condition is that plugin's words, which the job's steps show with their mark.
        let shown = text::line(&self.condition, CONDITION_CHARS);
        let mut line = Some(match call.asker.plugin() {
            Some(_) => "Waiting until its condition is true.".to_owned(),
            None => format!("Waiting until {shown} is true."),
        });
        loop {
            let game = changes.borrow_and_update().clone();
            if game.breaks != breaks {
                refuse!("The connection to the game broke. Try again once it is back.");
            }
            if shows_a_character(&game)
                && self.holds(Scope { game: Some(game), ..scope.clone() }, call).await?
            {
                return Ok(json!({"met": true}));
            }
            if !reads.game {
                refuse!("The condition is false and does not read the game, so it would stay so.");
            }
            if let Some(line) = line.take() {
                call.reporter.waits(&line, None);
            }
            // The position changes with every frame, and needs no evaluation each.
            tokio::time::sleep(POLL_INTERVAL).await;
            changes.changed().await.map_err(|_| Refusal::HostStopping)?;
        }
    }

    async fn holds(&self, scope: Scope, call: &OwnCall) -> Result<bool, Refusal> {
        let condition = self.condition.clone();
        let holds = large_work::spawn(scope.bytes() > large_work::LARGE_BYTES, move || {
            expression::is_true(&condition, &scope)
        });
        let holds =
            holds.await.map_err(|_| refusal!("The expression broke. Please report this."))?;
        holds.map_err(|mut error| {
            // It repeats words of the result that was read, or else of the condition's author.
            error.by = error.by.or(call.asker.plugin().cloned());
            Refusal::new(error.to_string())
        })
    }
}

/// Otherwise what the condition reads is unknown for the moment.
fn shows_a_character(game: &Game) -> bool {
    game.logged_in != Some(false) && !game.conditions.contains(Condition::Loading)
}
