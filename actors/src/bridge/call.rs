//! One call of a bridge's tool, through its phases: before, run, and then after or stop.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use xivmcp_messages::Refusal;
use xivmcp_messages::ids::CallId;
use xivmcp_messages::text::{count, line};
use xivmcp_messages::wire::game::SyncState;
use xivmcp_messages::wire::gates::FindMissingGates;

use super::format::Tool;
use super::gate_call::GateCall;
use super::session::Invocation;
use super::values::Values;
use super::{Bridge, Ports};
use crate::connection::Connection;
use crate::game_link::{GameError, GameLink};

/// The longest that a call takes to wind down. It is less where the grace after `Cancel` is.
const WIND_DOWN: Duration = Duration::from_secs(90);

pub(super) struct Call<'a> {
    pub ports: &'a Ports,
    pub bridge: &'a Bridge,
    pub tool: &'a Tool,
    pub connection: &'a Connection,
    pub id: &'a CallId,
    pub values: Values,
    pub last_progress: String,
    /// `stop` runs for whoever is logged in.
    pub stopping: bool,
}

/// Why a step or a call did not succeed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// Trying again may help, as after a long loading screen.
    #[error("{0}")]
    ForNow(String),
    #[error("{0}")]
    Final(String),
}

impl From<GameError> for Failure {
    fn from(error: GameError) -> Self {
        match error {
            GameError::NoAnswer => Self::ForNow(error.to_string()),
            _ => Self::Final(error.to_string()),
        }
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Final(refusal.to_string())
    }
}

/// What ends a phase early.
struct Interrupts {
    cancel: CancellationToken,
    limit_minutes: u16,
    deadline: Instant,
}

impl Interrupts {
    /// Lets the phase go on for `patience` after it is cancelled or over its time.
    async fn limit<T>(
        &self,
        patience: Duration,
        phase: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let interrupted = async {
            let why = match self.cancel.run_until_cancelled(sleep_until(self.deadline)).await {
                None => "It was cancelled.".to_owned(),
                Some(()) => {
                    format!("It took longer than its {}.", count(self.limit_minutes, "minute"))
                }
            };
            if !patience.is_zero() {
                sleep(patience).await;
            }
            why
        };
        tokio::select! {
            biased;
            why = interrupted => Err(Failure::Final(why)),
            outcome = phase => outcome,
        }
    }
}

impl Call<'_> {
    /// Runs the call, ends it with the host, and gives its id.
    pub async fn serve(
        ports: &Ports,
        bridge: &Bridge,
        connection: &Connection,
        Invocation { call_id: id, tool: name, args }: Invocation,
        cancel: CancellationToken,
    ) -> CallId {
        let outcome = match bridge.definition.tools.get(&name) {
            None => Err(Failure::Final(format!("{} has no tool {name}.", bridge.plugin))),
            Some(tool) => {
                let values = Values::new(tool, &args, &ports.connection.game, &ports.env.clock);
                let last_progress = String::new();
                let mut call = Call {
                    ports,
                    bridge,
                    tool,
                    connection,
                    id: &id,
                    values,
                    last_progress,
                    stopping: false,
                };
                call.perform(&name, cancel).await
            }
        };
        let (method, params) = match outcome {
            Ok(result) => ("CompleteCall", json!({"callId": id, "result": result})),
            Err(why) => ("FailCall", json!({"callId": id, "message": why.to_string()})),
        };
        // The host may have ended the call already, by restarting the plugin's actor.
        connection.ask(method, params).await.ok();
        id
    }

    async fn perform(&mut self, name: &str, cancel: CancellationToken) -> Result<Value, Failure> {
        let tool = self.tool;
        let deadline = Instant::now() + Duration::from_mins(tool.limit_minutes.into());
        let interrupts = Interrupts { cancel, limit_minutes: tool.limit_minutes, deadline };
        let wind_down = WIND_DOWN.min(self.ports.env.settings.cancel_grace * 3 / 4);

        let before = async {
            self.check_gates().await?;
            self.steps(&tool.before).await
        };
        interrupts.limit(Duration::ZERO, before).await?;

        // What cannot be stopped keeps the turn and its watch for as long as the host allows.
        let patience = if tool.acts() && tool.stop.is_empty() { wind_down } else { Duration::ZERO };
        if let Err(why) = interrupts.limit(patience, self.steps(&tool.run)).await {
            return Err(self.stop(name, why, wind_down).await);
        }

        // Work that is done is reported as done, or a resumed job would do it again.
        let after = async {
            if !tool.after.is_empty() {
                self.await_server().await?;
                self.steps(&tool.after).await?;
            }
            self.row(&tool.result).await
        };
        interrupts.limit(wind_down, after).await
    }

    pub fn game(&self) -> &GameLink {
        &self.ports.connection.game
    }

    /// Nothing is started that could then not be followed or stopped.
    async fn check_gates(&self) -> Result<(), Failure> {
        if !self.tool.acts() {
            return Ok(());
        }
        let calls = self.tool.unconditional_steps().into_iter().filter_map(GateCall::of);
        let request = FindMissingGates { gates: calls.map(|call| call.gate).collect() };
        match self.game().request(&request).await {
            Ok(found) => found.missing.first().map_or(Ok(()), |gate| {
                Err(self.unexpected(&format!(
                    "The gate {} is missing, so nothing was started.",
                    line(gate, 100)
                )))
            }),
            Err(GameError::Unable) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// The server answers late, and the link syncs only after a loading screen.
    async fn await_server(&self) -> Result<(), GameError> {
        sleep(self.ports.env.settings.settle).await;
        loop {
            match self.game().request(&SyncState {}).await {
                Err(GameError::NoAnswer) => {}
                synced => return synced.map(drop),
            }
        }
    }

    /// Runs every step of `stop`, whichever fail. The player is told if the target may still act.
    async fn stop(&mut self, name: &str, why: Failure, limit: Duration) -> Failure {
        let tool = self.tool;
        self.stopping = true;
        let all_steps = async {
            let mut stopped = !tool.stop.is_empty();
            // The link may be back in a moment, as when the Dalamud plugin is reloaded.
            if stopped {
                self.game().state().wait_for(|game| game.linked).await.ok();
            }
            for step in &tool.stop {
                if let Err(failure) = self.step(step).await {
                    tracing::warn!(tool = name, %failure, "a step of a bridge's stop failed");
                    stopped = false;
                }
            }
            stopped
        };
        if timeout(limit, all_steps).await == Ok(true) || !tool.acts() {
            return why;
        }
        let target = &self.bridge.target;
        let warning =
            format!("{target} may still be at work on {name}. Stop it in its own window.");
        self.game().print(&warning);
        Failure::Final(format!("{why} {warning}"))
    }

    /// A failure that a change in the target would explain, with the versions that show one.
    pub fn unexpected(&self, what: &str) -> Failure {
        let Bridge { plugin, target, definition, .. } = self.bridge;
        let game = self.game().current();
        let mut copies = game.installed.iter().filter(|it| it.loaded);
        let loaded = match copies.find(|it| it.plugin.eq_ignore_ascii_case(target.as_str())) {
            Some(found) => format!("{target} {} is loaded", line(&found.version, 40)),
            None => format!("{target} is no longer loaded"),
        };
        let written_for =
            definition.written_for.as_deref().unwrap_or("a version that it does not name");
        let update = if self.bridge.file.is_some() { "the bridge's file" } else { "xivmcp" };
        Failure::Final(format!(
            "{what} {loaded}, and {plugin} in xivmcp {} was written for {}. If {target} has changed, update it or {update}.",
            env!("CARGO_PKG_VERSION"),
            line(written_for, 60),
        ))
    }
}
