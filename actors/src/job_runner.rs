//! The task that runs one job's steps. It keeps the job's turn, and asks the scheduler what's next.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use tracing::{Instrument, info_span};
use xivmcp_messages::actor::acting_mutex::Turn;
use xivmcp_messages::actor::gate::CheckSteps;
use xivmcp_messages::actor::scheduler::AdoptCall;
use xivmcp_messages::call::{CallReply, CallRequest, JobInfo, Outcome, ProgressReceiver};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::ids::CallId;

use xivmcp_messages::refusal;

use crate::call;
use crate::port::{Port, port};
use crate::scheduler::{Advance, NextStep, ReportStep, RunJob, RunnerPort, StepReport};

pub(crate) struct Ports {
    pub call: call::Ports,
    pub gate: GatePort,
}

port!(GatePort: CheckSteps);

/// The task counts as a call, so that a stopping host waits until its step's end is stored.
pub(crate) fn spawn(ports: Arc<Ports>, RunJob { job, scheduler, adopted }: RunJob) {
    let span = info_span!(parent: None, "job", job = %job.id, asker = %job.owner);
    let runner = Runner { ports: ports.clone(), scheduler, job };
    let task = async move {
        match adopted {
            Some(call) => runner.follow_adopted(call).await,
            None => runner.run_steps().await,
        }
    };
    ports.call.env.spawn(ports.call.calls.track_future(task.instrument(span)));
}

struct Runner {
    ports: Arc<Ports>,
    /// Leads to the scheduler that started this task, and to none that is built after it.
    scheduler: RunnerPort,
    job: JobInfo,
}

impl Runner {
    async fn advance(&self, ended: Option<CallReply>) -> Option<NextStep> {
        self.scheduler.send(Advance { job: self.job.id.clone(), ended }).await.ok()
    }

    fn report(&self, report: StepReport) -> ReportStep {
        ReportStep { job: self.job.id.clone(), report }
    }

    async fn run_steps(&self) {
        let mut turn = None;
        let mut ended: Option<CallReply> = None;
        loop {
            let went_well = matches!(ended, Some(CallReply { outcome: Outcome::Done(_), .. }));
            let Some(NextStep { call, stored }) = self.advance(ended).await else { return };
            // The turn is kept only from a step that went well to the next.
            if !went_well || call.is_none() {
                turn = None;
            }
            let stored = stored.await;
            let Some((request, reports)) = call else { return };
            if let Err(failure) = stored {
                request.cancel.cancel(failure);
            }
            ended = Some(self.follow(reports, self.run_step(request, &mut turn)).await);
        }
    }

    async fn follow_adopted(&self, AdoptCall { call, tool, reports, reply, .. }: AdoptCall) {
        self.report_if_login(tool).await;
        let reply = reply.map(|reply| reply.unwrap_or_else(|_| failed_by_panic(call)));
        let ended = Some(self.follow(reports, reply).await);
        if let Some(next) = self.advance(ended).await {
            next.stored.await.ok();
        }
    }

    async fn run_step(&self, request: CallRequest, turn: &mut Option<Turn>) -> CallReply {
        self.report_if_login(request.tool.to_string()).await;
        let id = request.id.clone();
        if let Some(reason) = request.cancel.reason() {
            return without_tool(id, Outcome::Cancelled(reason));
        }
        let running = AssertUnwindSafe(call::run(&self.ports.call, request, turn)).catch_unwind();
        running.await.unwrap_or_else(|_| failed_by_panic(id))
    }

    async fn report_if_login(&self, tool: String) {
        let check = CheckSteps { owner: self.job.owner.clone(), tools: vec![tool] };
        let tools = self.ports.gate.send(check).await.unwrap_or_default();
        if tools.iter().flatten().any(|tool| tool.capabilities.contains(Capability::Login)) {
            self.scheduler.do_send(self.report(StepReport::DeclaresLogin));
        }
    }

    /// Passes on what a call reports, up to its end.
    async fn follow(
        &self,
        mut reports: ProgressReceiver,
        call: impl Future<Output = CallReply>,
    ) -> CallReply {
        let tell = |line| self.scheduler.send(self.report(StepReport::Progress(line)));
        let mut call = pin!(call);
        let reply = loop {
            tokio::select! {
                biased;
                reply = &mut call => break reply,
                Ok(()) = reports.stage.changed() => {
                    let stage = *reports.stage.borrow();
                    self.scheduler.do_send(self.report(StepReport::Reached(stage)));
                }
                Some(line) = reports.lines.recv() => drop(tell(line).await),
            }
        };
        reports.lines.close();
        while let Ok(line) = reports.lines.try_recv() {
            tell(line).await.ok();
        }
        reply
    }
}

fn without_tool(id: CallId, outcome: Outcome) -> CallReply {
    CallReply { id, plugin: None, outcome, flagged: Vec::new(), may_have_acted: false }
}

fn failed_by_panic(id: CallId) -> CallReply {
    let problem =
        refusal!("xivmcp broke during the call, so its outcome is unknown. Please report this.");
    without_tool(id, Outcome::Failed(problem.into()))
}
