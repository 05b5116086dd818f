//! The `wait` tool. It does not act, so it blocks no other call.

use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::actor::scheduler::KeepDeadline;
use xivmcp_messages::tool::{ToolKind, UsableIn};
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::spec;
use crate::clock;
use crate::own_tools::{OwnCall, OwnTool, ToolSpec};
use crate::port::Port;

pub(super) const MAX_DAYS: u64 = 30;
pub(super) const MAX_LENGTH: Duration = Duration::from_secs(MAX_DAYS * 24 * 60 * 60);
/// How soon a wait for a time of day notices that the clock was set, or the PC slept.
const CLOCK_CHECK_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Wait {
    #[schemars(range(min = 0))]
    seconds: Option<f64>,
    /// RFC 3339, with offset.
    until: Option<String>,
}

impl OwnTool for Wait {
    const SPEC: ToolSpec = spec(
        "wait",
        ToolKind::Reads,
        UsableIn::AnyJob,
        "Waits for seconds or until a time; give one. Meant as a job's step, where it keeps its deadline over a pause or restart. To wait for a job, use get_job.",
    );

    fn check(&self) -> Result<(), Refusal> {
        self.end().map(drop)
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let deadline = match self.end()? {
            WaitEnd::After(length) => call.cancel.unless(wait_for(length, &call)).await?,
            WaitEnd::At(deadline) => call.cancel.unless(wait_until(deadline, &call)).await?,
        }?;
        Ok(json!({"until": deadline}))
    }
}

enum WaitEnd {
    After(Duration),
    At(Timestamp),
}

impl Wait {
    fn end(&self) -> Result<WaitEnd, Refusal> {
        match (self.seconds, &self.until) {
            (Some(seconds), None) => {
                let length = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
                within_limit(length).map(WaitEnd::After)
            }
            (None, Some(time)) => time.trim().parse().map(WaitEnd::At).map_err(|_| {
                refusal!(
                    "{} is not a time with an offset. Write until like 2030-01-31T18:00:00+01:00.",
                    text::quoted(time)
                )
            }),
            _ => refuse!("wait takes either seconds or until. Give exactly one."),
        }
    }
}

/// A length of time is measured on the steady clock. The wall clock only carries it over a pause.
async fn wait_for(length: Duration, call: &OwnCall) -> Result<Timestamp, Refusal> {
    let now = call.ports.env.clock.both();
    let mut deadline = clock::after(now.wall, length);
    if let Some(step) = &call.step {
        let keep = KeepDeadline { job: step.job.id.clone(), deadline };
        deadline = call.ports.scheduler.send(keep).await?;
    }
    announce(deadline, call);
    tokio::time::sleep_until(now.steady + time_left(now.wall, deadline).min(length)).await;
    Ok(deadline)
}

async fn wait_until(deadline: Timestamp, call: &OwnCall) -> Result<Timestamp, Refusal> {
    let left = || time_left(call.ports.env.clock.now(), deadline);
    within_limit(left())?;
    announce(deadline, call);
    while !left().is_zero() {
        tokio::time::sleep(left().min(CLOCK_CHECK_INTERVAL)).await;
    }
    Ok(deadline)
}

fn announce(deadline: Timestamp, call: &OwnCall) {
    let for_player = format!("Waiting until {}.", clock::local(deadline));
    call.reporter.waits(&format!("Waiting until {deadline:.0}."), Some(&for_player));
}

fn time_left(now: Timestamp, deadline: Timestamp) -> Duration {
    deadline.duration_since(now).try_into().unwrap_or_default()
}

fn within_limit(length: Duration) -> Result<Duration, Refusal> {
    if length > MAX_LENGTH {
        refuse!("A wait lasts at most {MAX_DAYS} days. Choose a shorter one.");
    }
    Ok(length)
}
