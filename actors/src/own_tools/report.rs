//! The tools that read the report and the player's limits.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::actor::gate::{GetLimits as LimitsOfGate, ShowGate};
use xivmcp_messages::actor::observer::SumLedger;
use xivmcp_messages::actor::scheduler::ListJobs;
use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::Controller;
use xivmcp_messages::limits::RESULT_CHARS;
use xivmcp_messages::report::{DEFAULT_HOURS, Report};
use xivmcp_messages::text::count;
use xivmcp_messages::tool::UsableIn;
use xivmcp_messages::{Refusal, refusal};

use super::game_data::read_only_spec;
use super::{OwnCall, OwnTool, ToolDefinition, ToolSpec, define, page};
use crate::ledger::report::{self, NeedsPlayer};
use crate::port::Port;

/// The lengths that a report's lists are cut to, until it fits.
const LIST_LENGTHS: [usize; 9] = [500, 300, 200, 100, 50, 25, 10, 5, 1];

pub(super) fn tools() -> Vec<ToolDefinition> {
    vec![define::<GetLimits>(), define::<GetReport>()]
}

#[derive(Deserialize, JsonSchema)]
struct GetLimits {
    offset: Option<usize>,
}

impl OwnTool for GetLimits {
    const SPEC: ToolSpec = read_only_spec(
        "get_limits",
        UsableIn::AnyJob,
        "The player's gil floor, daily caps, protected items and quiet times, and what calls spent \
         in the last 24 hours. Only the player can change them.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let view = call.ports.gate.send(LimitsOfGate {}).await?;
        let mut result = json!(view);
        if view.spent_today.is_none() {
            result["note"] = json!("The ledger was damaged, so every cap counts as reached.");
        }
        let items = view.limits.protected_items.iter().map(|item| json!(item));
        result["limits"]["protectedItems"] =
            page::at(self.offset, &call).take(items, "protected items", &mut result);
        Ok(result)
    }
}

#[derive(Deserialize, JsonSchema)]
struct GetReport {
    /// How far back. Default: 8.
    #[schemars(range(min = 0, max = 87_600))]
    hours: Option<f64>,
}

impl OwnTool for GetReport {
    const SPEC: ToolSpec = read_only_spec(
        "get_report",
        UsableIn::AnyJob,
        "What was spent and gained lately, by whom and in which job, and what needs the player now.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let ports = &call.ports;
        let length = self.hours.map_or(Ok(Duration::from_hours(DEFAULT_HOURS)), |hours| {
            Duration::try_from_secs_f64(hours * 3600.0)
                .map_err(|_| refusal!("hours cannot be {hours}. Give a number above 0."))
        })?;
        let since = crate::clock::before(ports.env.clock.now(), length);
        // The assistant can read a plugin's steps too, so plugins' words are marked for both.
        let (sums, gate, mut jobs) = tokio::try_join!(
            ports.observer.send(SumLedger { since }),
            ports.gate.send(ShowGate {}),
            ports.scheduler.send(ListJobs { by: Controller::Assistant }),
        )?;
        let mut sums = sums?;
        // A plugin sees only its own jobs.
        if call.asker != Asker::Assistant {
            jobs.retain(|job| job.owner == call.asker);
            sums.jobs.retain(|counted| jobs.iter().any(|job| job.id == counted.id));
        }
        fitted(report::complete(sums, &NeedsPlayer::all_in(&gate), &jobs))
    }
}

/// The report within the length of a result. Its totals stay whole, and it says what was left out.
fn fitted(mut report: Report) -> Result<Value, Refusal> {
    let mut left_out = ["item", "job", "notLinked period", "needsYou line"].map(|noun| (0, noun));
    for length in LIST_LENGTHS {
        let [(items, _), (jobs, _), (periods, _), (needs, _)] = &mut left_out;
        *items += report.by.iter_mut().map(|who| cut(&mut who.items, length)).sum::<usize>();
        *jobs += cut(&mut report.jobs, length);
        *periods += cut(&mut report.not_linked, length);
        *needs += cut(&mut report.needs_you, length);

        let mut result = json!(report);
        let named = left_out.iter().filter(|(number, _)| *number > 0);
        let named: Vec<_> = named.map(|(number, noun)| count(*number, noun)).collect();
        if !named.is_empty() {
            result["leftOut"] = json!(named);
            result["note"] = json!("The totals are whole. `xivmcp report` shows everything.");
        }
        if result.to_string().chars().count() < RESULT_CHARS {
            return Ok(result);
        }
    }
    Err(refusal!("The report is too large. Ask for fewer hours, or run: xivmcp report"))
}

/// Keeps the first `length`, and says how many went.
fn cut<T>(list: &mut Vec<T>, length: usize) -> usize {
    list.drain(length.min(list.len())..).count()
}
