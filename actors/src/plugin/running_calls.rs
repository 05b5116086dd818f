//! The calls that one plugin is running, and the deadlines that it must keep.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;
use xivmcp_messages::actor::plugin::{InvokeAnswer, InvokeOutcome};
use xivmcp_messages::call::{AttributedText, Outcome, ToolResult};
use xivmcp_messages::ids::{CallId, PluginId, ToolName};
use xivmcp_messages::json_text::JsonText;
use xivmcp_messages::limits::{INVOKE_ANSWER, RESULT_BYTES, RESULT_CHARS};
use xivmcp_messages::{Refusal, refusal, text};

pub(super) struct RunningCalls {
    plugin: PluginId,
    cancel_grace: Duration,
    calls: HashMap<CallId, RunningCall>,
    commands: Vec<Command>,
}

struct RunningCall {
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
    End(CallId, InvokeOutcome),
    SendCancel(CallId),
    /// The call stays in flight until the supervisor restarts the actor.
    ReportIgnoredCancel(ToolName),
}

impl RunningCalls {
    pub fn new(plugin: PluginId, cancel_grace: Duration) -> Self {
        Self { plugin, cancel_grace, calls: HashMap::new(), commands: Vec::new() }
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
        let awaiting = Some(request);
        let answer_by = Some(now + INVOKE_ANSWER);
        self.calls.insert(
            call,
            RunningCall { tool, is_step, awaiting, answer_by, cancelled: None, grace_ends: None },
        );
    }

    /// An answer to a call that has ended, or a second answer, is ignored.
    pub fn answered(&mut self, request: u64, answer: InvokeAnswer) {
        let Some(call) = self.stop_awaiting(request) else { return };
        match answer {
            InvokeAnswer::Result(result) => drop(self.ended(&call, Ok(result))),
            InvokeAnswer::Error(message) => drop(self.ended(&call, Err(message))),
            InvokeAnswer::Pending => {}
            InvokeAnswer::Stale => self.end(&call, InvokeOutcome::Stale),
            InvokeAnswer::Garbled => self.garbled(&call),
        }
    }

    fn garbled(&mut self, call: &CallId) {
        let garbled = refusal!(
            "{} answered without a result, an error or \"pending\". Tell its author.",
            self.plugin
        );
        self.commands.push(Command::SendCancel(call.clone()));
        self.end(call, InvokeOutcome::Ended(Outcome::Failed(garbled.into())));
    }

    pub fn answer_lost(&mut self, request: u64, why: &str) {
        if let Some(call) = self.stop_awaiting(request) {
            self.end_lost(Some(&call), why);
        }
    }

    /// An end that names no call fails them all, since any of them might else wait for ever.
    pub fn end_lost(&mut self, named: Option<&CallId>, why: &str) {
        let lost = refusal!(
            "The call ran, but {} of {} could not be read. Check the game before trying again. It was told: {why}",
            if named.is_some() { "the answer" } else { "an answer" },
            self.plugin
        );
        let meant = self.calls.keys().filter(|call| named.is_none_or(|named| named == *call));
        for call in Vec::from_iter(meant.cloned()) {
            // The tool may still be at work: the answer may have been "pending", or another call's.
            self.commands.push(Command::SendCancel(call.clone()));
            self.end(&call, InvokeOutcome::Unknown(lost.clone()));
        }
    }

    fn stop_awaiting(&mut self, request: u64) -> Option<CallId> {
        let mut calls = self.calls.iter_mut();
        let (call, running) = calls.find(|(_, running)| running.awaiting == Some(request))?;
        running.awaiting = None;
        running.answer_by = None;
        Some(call.clone())
    }

    pub fn ended(
        &mut self,
        call: &CallId,
        outcome: Result<JsonText, String>,
    ) -> Result<(), Refusal> {
        let running = self.calls.get(call).ok_or_else(|| Refusal::NoSuchCall(call.clone()))?;
        let (outcome, receipt) = match (outcome, &running.cancelled) {
            (Ok(result), _) if result.bytes() > RESULT_BYTES => {
                let too_large = refusal!(
                    "{} ran, but its result is over the limit of {}.", running.tool, text::size(RESULT_BYTES);
                    caller: "Ask it for less."
                );
                (Outcome::Failed(too_large.clone().into()), Err(too_large))
            }
            (Ok(result), _) => (Outcome::Done(ToolResult::Plugin(result)), Ok(())),
            (Err(_), Some(reason)) => (Outcome::Cancelled(reason.clone()), Ok(())),
            (Err(message), None) => {
                let text = text::shorten(&text::plain(&message), RESULT_CHARS).into_owned();
                (Outcome::Failed(AttributedText::new(Some(self.plugin.clone()), text)), Ok(()))
            }
        };
        self.end(call, InvokeOutcome::Ended(outcome));
        receipt
    }

    pub fn cancel(&mut self, call: &CallId, reason: Refusal, now: Instant) {
        if let Some(running) = self.calls.get_mut(call) {
            running.cancelled = Some(reason);
            running.grace_ends = Some(now + self.cancel_grace);
            // Silence does not show that a step has stopped, so it keeps the turn through its grace.
            running.answer_by.take_if(|_| running.is_step);
            self.commands.push(Command::SendCancel(call.clone()));
        }
    }

    pub fn tick(&mut self, now: Instant) {
        self.calls.retain(|call, running| {
            if running.answer_by.is_some_and(|deadline| deadline <= now) {
                if running.cancelled.is_none() {
                    self.commands.push(Command::SendCancel(call.clone()));
                }
                self.commands.push(Command::End(call.clone(), InvokeOutcome::Unanswered));
                return false;
            }
            true
        });
        // One report is enough, since the restart ends every call.
        let overdue =
            |running: &&RunningCall| running.grace_ends.is_some_and(|deadline| deadline <= now);
        if let Some(running) = self.calls.values().find(overdue) {
            self.commands.push(Command::ReportIgnoredCancel(running.tool.clone()));
            self.calls.values_mut().for_each(|running| running.grace_ends = None);
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let deadlines = |running: &RunningCall| [running.answer_by, running.grace_ends];
        self.calls.values().flat_map(deadlines).flatten().min()
    }

    fn end(&mut self, call: &CallId, outcome: InvokeOutcome) {
        self.calls.remove(call);
        self.commands.push(Command::End(call.clone(), outcome));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn endings(answer: InvokeAnswer) -> Vec<String> {
        let mut calls = RunningCalls::new("Farm".parse().unwrap(), Duration::from_secs(120));
        calls.invoked("c".into(), "farm_go".parse().unwrap(), false, 1, Instant::now());
        calls.answered(1, answer);
        calls.answered(1, InvokeAnswer::Result(json!("again").into()));
        let told = calls.take_commands().into_iter().filter_map(|command| match command {
            Command::End(_, InvokeOutcome::Ended(Outcome::Done(result))) => {
                Some(result.into_value().to_string())
            }
            Command::End(_, InvokeOutcome::Ended(outcome)) => {
                outcome.error().map(|words| words.text)
            }
            _ => None,
        });
        told.collect()
    }

    #[test]
    fn only_the_first_answer_to_invoke_counts() {
        assert_eq!(endings(InvokeAnswer::Result(json!(7).into())), ["7"]);
        assert_eq!(endings(InvokeAnswer::Error("No\u{202e} ore".into())), ["No ore"]);
        assert_eq!(endings(InvokeAnswer::Pending), [""; 0]);
        assert!(endings(InvokeAnswer::Garbled)[0].contains("without a result"));
    }
}
