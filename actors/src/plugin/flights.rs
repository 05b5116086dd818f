//! The calls that one plugin is running, and the deadlines that it must keep.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use xivmcp_messages::actor::plugin::Ending;
use xivmcp_messages::call::{Outcome, Words};
use xivmcp_messages::ids::{CallId, PluginId, ToolName};
use xivmcp_messages::limits::{INVOKE_ANSWER, RESULT_BYTES, RESULT_CHARS};
use xivmcp_messages::wire::RpcError;
use xivmcp_messages::{Refusal, refusal, text};

pub(super) struct Flights {
    plugin: PluginId,
    cancel_grace: Duration,
    flights: HashMap<CallId, Flight>,
    commands: Vec<Command>,
}

struct Flight {
    tool: ToolName,
    is_step: bool,
    /// The `Invoke` request that is still unanswered.
    awaiting: Option<u64>,
    answer_by: Option<Instant>,
    cancelled: Option<Refusal>,
    grace_ends: Option<Instant>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Command {
    End(CallId, Ending),
    SendCancel(CallId),
    /// The call stays in flight until the supervisor restarts the actor.
    ReportIgnoredCancel(ToolName),
}

impl Flights {
    pub fn new(plugin: PluginId, cancel_grace: Duration) -> Self {
        Self { plugin, cancel_grace, flights: HashMap::new(), commands: Vec::new() }
    }

    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }

    pub fn invoked(
        &mut self,
        call: CallId,
        tool: ToolName,
        is_step: bool,
        request: u64,
        now: Instant,
    ) {
        let (awaiting, answer_by) = (Some(request), Some(now + INVOKE_ANSWER));
        self.flights.insert(
            call,
            Flight { tool, is_step, awaiting, answer_by, cancelled: None, grace_ends: None },
        );
    }

    /// An answer to a call that has ended, or a second answer, is ignored.
    pub fn answered(&mut self, request: u64, answer: Result<Value, RpcError>) {
        let Some(call) = self.stop_awaiting(request) else { return };
        let mut fields = match answer {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => serde_json::Map::new(),
            Err(error) => return drop(self.ended(&call, Err(error.message))),
        };
        let outcome = match (fields.remove("error"), fields.remove("result")) {
            (Some(Value::String(message)), _) => Err(message),
            (Some(error), _) if !error.is_null() => Err(error.to_string()),
            _ if fields.get("pending") == Some(&Value::Bool(true)) => return,
            (_, Some(result)) => Ok(result),
            (_, None) => {
                let garbled = refusal!(
                    "{} answered without a result, an error or \"pending\". Tell its author.",
                    self.plugin
                );
                self.commands.push(Command::SendCancel(call.clone()));
                return self.end(&call, Ending::Ended(Outcome::Failed(garbled.into())));
            }
        };
        self.ended(&call, outcome).ok();
    }

    pub fn answer_lost(&mut self, request: u64, why: &str) {
        let Some(call) = self.stop_awaiting(request) else { return };
        let lost = refusal!(
            "The call ran, but the answer of {} could not be read. Check the game before trying again. It was told: {why}",
            self.plugin
        );
        // The answer may have been "pending", so the tool may still be at work.
        self.commands.push(Command::SendCancel(call.clone()));
        self.end(&call, Ending::Ended(Outcome::Failed(lost.into())));
    }

    fn stop_awaiting(&mut self, request: u64) -> Option<CallId> {
        let mut flights = self.flights.iter_mut();
        let (call, flight) = flights.find(|(_, flight)| flight.awaiting == Some(request))?;
        (flight.awaiting, flight.answer_by) = (None, None);
        Some(call.clone())
    }

    pub fn ended(&mut self, call: &CallId, outcome: Result<Value, String>) -> Result<(), Refusal> {
        let flight = self.flights.get(call).ok_or_else(|| no_such_call(call))?;
        let (outcome, receipt) = match (outcome, &flight.cancelled) {
            (Ok(result), _) if result.to_string().len() > RESULT_BYTES => {
                let too_large = refusal!(
                    "{} ran, but its result is over the limit of 256 KiB. Ask it for less.",
                    flight.tool
                );
                (Outcome::Failed(too_large.clone().into()), Err(too_large))
            }
            (Ok(result), _) => (Outcome::Done(result), Ok(())),
            (Err(_), Some(reason)) => (Outcome::Cancelled(reason.clone()), Ok(())),
            (Err(message), None) => {
                let text = text::shorten(&text::plain(&message), RESULT_CHARS).into_owned();
                (Outcome::Failed(Words { by: Some(self.plugin.clone()), text }), Ok(()))
            }
        };
        self.end(call, Ending::Ended(outcome));
        receipt
    }

    pub fn cancel(&mut self, call: &CallId, reason: Refusal, now: Instant) {
        if let Some(flight) = self.flights.get_mut(call) {
            flight.cancelled = Some(reason);
            flight.grace_ends = Some(now + self.cancel_grace);
            // Silence does not show that a step has stopped, so it keeps the turn through its grace.
            flight.answer_by.take_if(|_| flight.is_step);
            self.commands.push(Command::SendCancel(call.clone()));
        }
    }

    pub fn tick(&mut self, now: Instant) {
        self.flights.retain(|call, flight| {
            if flight.answer_by.is_some_and(|deadline| deadline <= now) {
                if flight.cancelled.is_none() {
                    self.commands.push(Command::SendCancel(call.clone()));
                }
                self.commands.push(Command::End(call.clone(), Ending::Unanswered));
                return false;
            }
            true
        });
        // One report is enough, since the restart ends every call.
        let overdue = |flight: &&Flight| flight.grace_ends.is_some_and(|deadline| deadline <= now);
        if let Some(flight) = self.flights.values().find(overdue) {
            self.commands.push(Command::ReportIgnoredCancel(flight.tool.clone()));
            self.flights.values_mut().for_each(|flight| flight.grace_ends = None);
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let deadlines = |flight: &Flight| [flight.answer_by, flight.grace_ends];
        self.flights.values().flat_map(deadlines).flatten().min()
    }

    fn end(&mut self, call: &CallId, ending: Ending) {
        self.flights.remove(call);
        self.commands.push(Command::End(call.clone(), ending));
    }
}

/// Also the answer about another plugin's call, so that none can learn of them.
pub(crate) fn no_such_call(call: &CallId) -> Refusal {
    refusal!("You have no running call {}. It may have ended already.", text::quoted(call.as_str()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn endings(answer: Value) -> Vec<String> {
        let mut flights = Flights::new("Farm".parse().unwrap(), Duration::from_secs(120));
        flights.invoked("c".into(), "farm_go".parse().unwrap(), false, 1, Instant::now());
        flights.answered(1, Ok(answer));
        flights.answered(1, Ok(json!({"result": "again"})));
        let told = flights.take_commands().into_iter().filter_map(|command| match command {
            Command::End(_, Ending::Ended(Outcome::Done(result))) => Some(result.to_string()),
            Command::End(_, Ending::Ended(outcome)) => outcome.error().map(|words| words.text),
            _ => None,
        });
        told.collect()
    }

    #[test]
    fn the_first_answer_to_invoke_counts_however_it_is_spelled() {
        assert_eq!(endings(json!({"result": 7, "error": null, "pending": false})), ["7"]);
        assert_eq!(endings(json!({"result": null})), ["null"]);
        assert_eq!(endings(json!({"result": null, "error": "No\u{202e} ore"})), ["No ore"]);
        assert_eq!(endings(json!({"result": null, "pending": true})), [""; 0]);
        for garbled in [json!({}), json!(7), json!(null)] {
            assert!(endings(garbled)[0].contains("without a result"));
        }
    }
}
