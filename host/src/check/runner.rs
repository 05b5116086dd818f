//! The course of a check: wait for start-up, enable, make the calls, and try cancelling.

use std::collections::BTreeSet;
use std::future;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{SetOnce, watch};
use tokio::time::{sleep, timeout};
use xivmcp_actors::Core;
use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::game::Condition;
use xivmcp_messages::ids::PluginId;
use xivmcp_messages::job::{JobControl, JobState, JobView};
use xivmcp_messages::limits::INVOKE_ANSWER;
use xivmcp_messages::overview::{ActorState, Overview};
use xivmcp_messages::player::Action;
use xivmcp_messages::text;

use super::calls_file::{Entry, PlannedCall};
use super::report::{CallOutcome, Findings, Origin, Rule};
use super::transcript::Transcript;
use super::{Plan, guidelines, player};
use crate::practice::{Doer, Practice};

/// Start-up is over when nothing has been declared for this long.
const START_UP_SILENCE: Duration = Duration::from_secs(1);
/// The same while there is no tool yet.
const FIRST_TOOL_WAIT: Duration = Duration::from_secs(5);
/// The least time after start-up in which a late registration is seen.
const LATE_WATCH: Duration = Duration::from_secs(3);
const RECONNECT_WAIT: Duration = Duration::from_secs(3);
/// For a call without `timeout_seconds`. Longer than the host waits for an answer to `Invoke`.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);
/// A call that took this long is made again, to be cancelled.
const LONG_CALL: Duration = Duration::from_secs(2);
const CANCEL_AFTER: Duration = Duration::from_millis(200);
/// For what the host or the practice game finishes by itself.
const IDLE_DEADLINE: Duration = Duration::from_secs(60);
/// Lets one of the host's deadlines pass before its outcome is looked at.
const MARGIN: Duration = Duration::from_millis(200);

pub struct Runner<'a> {
    pub plan: &'a Plan,
    pub core: &'a Core,
    pub game: &'a Practice,
    pub transcript: &'a watch::Sender<Transcript>,
    /// How the program ended, once it has.
    pub exit: &'a SetOnce<String>,
    /// How long the host watches after an acting call.
    pub settle: Duration,
}

/// All that was learned while the host ran.
pub struct Run {
    pub transcript: Transcript,
    pub calls: Vec<MadeCall>,
}

pub struct MadeCall {
    pub planned: PlannedCall,
    pub origin: Origin,
    pub outcome: CallOutcome,
    /// The result, or the error's words.
    pub reply: Value,
    /// Set if it reached the plugin.
    pub call_id: Option<String>,
    pub took: Duration,
}

impl Runner<'_> {
    /// An error is a deed that the practice game refuses.
    pub async fn run(&self) -> anyhow::Result<Run> {
        self.unless_exited(self.until_started()).await;
        let started = Instant::now();
        if self.transcript.borrow().plugin.is_some() {
            self.transcript.send_modify(|it| it.is_enabled = true);
            player::let_plugins_run(self.core).await;
        }
        let mut calls = Vec::new();
        for entry in &self.plan.entries {
            match entry {
                Entry::Call(call) => calls.push(self.call(call.clone(), Origin::Listed).await),
                Entry::Deed(_) if !self.is_connected().await => {}
                Entry::Deed(deed) => {
                    self.game.act(deed.clone(), Doer::Player).map_err(|refusal| {
                        anyhow!("The deed {} cannot be done: {refusal}", json!(deed))
                    })?;
                    timeout(IDLE_DEADLINE, self.game.settled()).await.ok();
                }
            }
        }
        for call in self.unlisted_reads(&calls) {
            calls.push(self.call(call, Origin::Unlisted).await);
        }
        for call in calls_to_cancel(&calls) {
            calls.push(self.call(call, Origin::CancelTest).await);
        }
        if self.is_connected().await {
            self.unless_exited(sleep(LATE_WATCH.saturating_sub(started.elapsed()))).await;
            self.until_idle(CALL_TIMEOUT).await;
        }
        self.judge_the_program();
        let mut transcript = self.transcript.borrow().clone();
        guidelines::judge(&mut transcript, self.plan.cancel_grace);
        Ok(Run { transcript, calls })
    }

    /// A fight is no effect, so the audit log does not show it. Ends only when the host does.
    pub async fn follow_fights(&self) {
        let mut game = self.core.game().state();
        let mut before = game.borrow_and_update().conditions;
        while game.changed().await.is_ok() {
            let now = game.borrow_and_update().conditions;
            if !(now - before).is_disjoint(Condition::Combat | Condition::Duty) {
                self.transcript.send_modify(|it| it.fight_began(self.settle));
            }
            before = now;
        }
    }

    async fn until_started(&self) {
        if !self.until_said(self.plan.start_timeout, |it| it.last_setup.is_some()).await {
            return;
        }
        let quiet = async {
            loop {
                let (last, has_tools) = {
                    let transcript = self.transcript.borrow();
                    (transcript.last_setup, !transcript.tools.is_empty())
                };
                let silence = if has_tools { START_UP_SILENCE } else { FIRST_TOOL_WAIT };
                if !self.until_said(silence, |it| it.last_setup != last).await {
                    return;
                }
            }
        };
        timeout(self.plan.start_timeout, quiet).await.ok();
    }

    /// The read-only tools that were not called and need no arguments.
    fn unlisted_reads(&self, made: &[MadeCall]) -> Vec<PlannedCall> {
        let transcript = self.transcript.borrow();
        let reads = transcript.tools.iter().filter(|(name, tool)| {
            let was_called = made.iter().any(|call| call.planned.tool == **name);
            tool.capabilities.is_empty() && !tool.needs_arguments && !was_called
        });
        let call =
            |tool| PlannedCall { tool, args: json!({}), expects_error: false, timeout: None };
        reads.map(|(name, _)| call(name.clone())).collect()
    }

    async fn call(&self, planned: PlannedCall, origin: Origin) -> MadeCall {
        let mut made = MadeCall {
            planned,
            origin,
            outcome: CallOutcome::NotRun,
            reply: Value::Null,
            call_id: None,
            took: Duration::ZERO,
        };
        if !self.is_connected().await {
            return made;
        }
        player::let_plugins_run(self.core).await;
        self.until_idle(CALL_TIMEOUT).await;
        let earlier = self.transcript.borrow().invocations.len();
        self.make(&mut made, earlier).await;
        let PlannedCall { tool, timeout: limit, .. } = &made.planned;
        self.until_idle(limit.unwrap_or(CALL_TIMEOUT)).await;
        let acts = {
            let transcript = self.transcript.borrow();
            let in_jobs = transcript.invocations.iter().skip(earlier).map(|call| &call.tool);
            in_jobs.chain([tool]).any(|tool| transcript.may_act(tool))
        };
        if acts && made.outcome != CallOutcome::Refused {
            // A change that comes under two calls' watches would count for both.
            sleep(self.settle + MARGIN).await;
        }
        if made.call_id.is_some() && self.game.settled().now_or_never().is_none() {
            let message = "The character was still busy when the host had stopped watching the call. Finish acting before you return.";
            self.find(|findings| findings.warning(Rule::ReturnsEarly, Some(tool), message));
        }
        timeout(IDLE_DEADLINE, self.game.settled()).await.ok();
        made
    }

    /// Returns when the plugin has ended the call, or has had its time to. `earlier` counts the
    /// invocations before it.
    async fn make(&self, made: &mut MadeCall, earlier: usize) {
        let PlannedCall { tool, args, timeout: limit, .. } = &made.planned;
        let invocation = |it: &Transcript| {
            it.invocations.iter().skip(earlier).find(|it| it.tool == *tool).cloned()
        };
        let time_is_up = async {
            let is_the_plugins = self.transcript.borrow().tools.contains_key(tool);
            if is_the_plugins {
                self.until_said(INVOKE_ANSWER, |it| invocation(it).is_some()).await;
            }
            sleep(limit.unwrap_or(CALL_TIMEOUT)).await;
        };
        let began = Instant::now();
        // Dropping the call cancels it.
        let reply = tokio::select! {
            reply = self.core.call(tool.clone(), args.clone(), future::pending(), drop) => Some(reply),
            () = time_is_up => None,
        };
        made.took = began.elapsed();
        if reply.is_none() {
            self.transcript.send_modify(Transcript::expect_stops);
            let has_stopped = |it: &Transcript| {
                invocation(it).is_none_or(|call| call.ended.is_some()) || it.open_connections == 0
            };
            self.until_said(self.plan.cancel_grace + MARGIN, has_stopped).await;
        }

        let invoked = invocation(&self.transcript.borrow());
        let ended = invoked.as_ref().and_then(|call| call.ended).filter(|_| reply.is_some());
        made.took = ended.unwrap_or(made.took);
        made.call_id = invoked.map(|call| call.call_id);
        (made.outcome, made.reply) = match reply {
            None => (CallOutcome::Cancelled, Value::Null),
            Some(reply) => read_reply(reply, made.call_id.is_some()),
        };
    }

    /// Gives the plugin's jobs `limit` to end, and then waits until the host has nothing to do.
    async fn until_idle(&self, limit: Duration) {
        let moves = |job: &JobView| matches!(job.state, JobState::Queued | JobState::Running);
        self.until_shown(limit, |it| !it.jobs.iter().any(moves)).await;
        let jobs = self.core.overview().await.map(|it| it.jobs).unwrap_or_default();
        for job in jobs.into_iter().filter(|job| !job.state.is_finished()) {
            let why = job.reason.as_deref().unwrap_or("It was still running.");
            let message = format!(
                "The job {} did not end, and was cancelled at {} steps. {why}",
                text::quoted(&job.name),
                job.progress
            );
            self.find(|findings| findings.warning(Rule::UnfinishedJob, None, message));
            self.transcript.send_modify(Transcript::expect_stops);
            player::act(self.core, Action::Job { id: job.id, control: JobControl::Cancel }).await;
        }
        let is_idle = |it: &Overview| {
            let restarts = it.actors.iter().any(|actor| actor.state == ActorState::Restarting);
            it.decisions.calls_in_flight == 0 && !restarts
        };
        self.until_shown(self.plan.cancel_grace + IDLE_DEADLINE, is_idle).await;
    }

    fn judge_the_program(&self) {
        let message = {
            let transcript = self.transcript.borrow();
            let has_fault = transcript.findings.has_fault();
            match self.exit.get() {
                Some(status) => format!(
                    "The program ended by itself ({status}). A plugin runs until the host stops it."
                ),
                None if transcript.plugin.is_none() && !has_fault => format!(
                    "The program said no Hello within {}. It must connect to the address in XIVMCP_IPC. If it has to be compiled, do that first, or raise --start-timeout.",
                    text::duration(self.plan.start_timeout)
                ),
                None if transcript.lost_connections > 0 && !has_fault => {
                    "Its connection ended, which fails its calls and withdraws its tools.".into()
                }
                None => return,
            }
        };
        self.find(|findings| findings.fault(Rule::Program, None, message));
    }

    async fn is_connected(&self) -> bool {
        let reconnected = self.until_said(RECONNECT_WAIT, |it| it.open_connections > 0);
        let is_enabled = self.transcript.borrow().is_enabled;
        is_enabled && self.unless_exited(reconnected).await == Some(true)
    }

    async fn unless_exited<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            _ = self.exit.wait() => None,
            outcome = work => Some(outcome),
        }
    }

    /// Whether the transcript came to be so within `limit`.
    async fn until_said(&self, limit: Duration, holds: impl FnMut(&Transcript) -> bool) -> bool {
        let mut transcript = self.transcript.subscribe();
        timeout(limit, transcript.wait_for(holds)).await.is_ok()
    }

    /// Polled, since a read-only call ends without a signal that something has changed.
    async fn until_shown(&self, limit: Duration, holds: impl Fn(&Overview) -> bool) {
        const POLL: Duration = Duration::from_millis(25);
        let shown = async {
            while !self.core.overview().await.is_ok_and(|it| holds(&it)) {
                sleep(POLL).await;
            }
        };
        timeout(limit, shown).await.ok();
    }

    fn find(&self, add: impl FnOnce(&mut Findings)) {
        self.transcript.send_modify(|it| add(&mut it.findings));
    }
}

fn read_reply(reply: AssistantReply, reached_plugin: bool) -> (CallOutcome, Value) {
    let mut fields = reply.structured;
    if !reply.is_error {
        return (CallOutcome::Ok, if reached_plugin { fields["result"].take() } else { fields });
    }
    let error = fields["error"].as_str().unwrap_or_default();
    let mark = PluginId::deserialize(&fields["plugin"]).map(|plugin| text::attributed(&plugin, ""));
    match mark.ok().and_then(|mark| error.strip_prefix(&mark)) {
        Some(own_words) => (CallOutcome::Failed, own_words.into()),
        None if reached_plugin => (CallOutcome::Aborted, error.into()),
        None => (CallOutcome::Refused, error.into()),
    }
}

/// One call of each tool that ran long, and has not been cancelled yet.
fn calls_to_cancel(made: &[MadeCall]) -> Vec<PlannedCall> {
    let cancelled = made.iter().filter(|call| call.outcome == CallOutcome::Cancelled);
    let mut tried: BTreeSet<_> = cancelled.map(|call| call.planned.tool.as_str()).collect();
    let long = made.iter().filter(|&call| {
        call.outcome == CallOutcome::Ok
            && call.call_id.is_some()
            && call.took >= LONG_CALL
            && tried.insert(&call.planned.tool)
    });
    long.map(|call| PlannedCall { timeout: Some(CANCEL_AFTER), ..call.planned.clone() }).collect()
}
