//! The task that runs one job. It asks the scheduler what is next, does that, and keeps the turn.

mod stopwatch;

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::Instant;
use tracing::{Instrument, info_span};
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::acting_mutex::Turn;
use xivmcp_messages::actor::gate::CheckSteps;
use xivmcp_messages::actor::scheduler::AdoptCall;
use xivmcp_messages::call::{
    AttributedText, CallReply, CallRequest, Cancellation, JobInfo, Obstacle, Outcome,
    ProgressReceiver, ProgressSender, Stage, StepOrigin,
};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::ids::CallId;
use xivmcp_messages::json_text::JsonText;

use self::stopwatch::Stopwatch;
use crate::call;
use crate::expression::Scope;
use crate::large_work::{self, LARGE_BYTES};
use crate::port::{Port, port};
use crate::scheduler::{
    Advance, NextTask, ReportStep, RunJob, RunnerPort, Source, StepReport, Task, TaskEnd,
    TaskOutcome, Work,
};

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
            None => runner.run_tasks().await,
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

/// What following a task takes.
struct Following {
    reports: ProgressReceiver,
    cancel: Cancellation,
    stopwatch: Stopwatch,
    time_left: Option<Duration>,
}

impl Runner {
    async fn advance(&self, ended: Option<TaskEnd>) -> Option<NextTask> {
        self.scheduler.send(Advance { job: self.job.id.clone(), ended }).await.ok()
    }

    fn report(&self, report: StepReport) -> ReportStep {
        ReportStep { job: self.job.id.clone(), report }
    }

    async fn run_tasks(&self) {
        let mut turn = None;
        // The server answers late, so only then does the game show what the last acting step did.
        let mut settled = Instant::now();
        let mut ended: Option<TaskEnd> = None;
        loop {
            let stopwatch = Stopwatch::start();
            let went_well = ended.as_ref().is_some_and(went_well);
            let Some(NextTask { task, cancel, stored }) = self.advance(ended).await else { return };
            // The turn is kept only from a step that went well to the next.
            if !went_well || task.is_none() {
                turn = None;
            }
            let Some(Task { work, time_left }) = task else { return drop(stored.await) };
            let (reporter, reports) = ProgressSender::new();
            let following = Following { reports, cancel: cancel.clone(), stopwatch, time_left };
            let request = |id, args: JsonText, origin: StepOrigin| CallRequest {
                id,
                tool: origin.step.tool.as_str().into(),
                args,
                asker: self.job.owner.clone(),
                step: Some(origin),
                cancel: cancel.clone(),
                reporter: reporter.clone(),
            };
            ended = Some(match work {
                Work::Call { id, args, origin } => {
                    if let Err(failure) = stored.await {
                        cancel.cancel(failure);
                    }
                    let call = self.run_step(request(id, args, origin), &mut turn);
                    let end =
                        self.follow(following, &mut None, call.map(TaskOutcome::Called)).await;
                    if turn.is_some() {
                        settled = Instant::now() + self.ports.call.env.settings.settle;
                    }
                    end
                }
                Work::Evaluate { source, scope, game_call } => {
                    let game_call =
                        game_call.map(|it| request(CallId::random(), JsonText::empty_object(), it));
                    let evaluation = self.evaluate(source, *scope, game_call, settled, &cancel);
                    self.follow(following, &mut turn, evaluation).await
                }
                Work::Wait(delay) => {
                    turn = None;
                    let wait = cancel.unless(tokio::time::sleep(delay));
                    let wait =
                        wait.map(|it| it.map_or(TaskOutcome::Abandoned, |()| TaskOutcome::Waited));
                    self.follow(following, &mut None, wait).await
                }
            });
        }
    }

    async fn follow_adopted(&self, call: AdoptCall) {
        let AdoptCall { call, tool, cancel, reports, reply, .. } = call;
        self.report_if_login(tool).await;
        let reply =
            reply.map(|it| TaskOutcome::Called(it.unwrap_or_else(|_| failed_by_panic(call))));
        let following =
            Following { reports, cancel, stopwatch: Stopwatch::start(), time_left: None };
        let ended = self.follow(following, &mut None, reply).await;
        if let Some(next) = self.advance(Some(ended)).await {
            next.stored.await.ok();
        }
    }

    async fn run_step(&self, request: CallRequest, turn: &mut Option<Turn>) -> CallReply {
        self.report_if_login(request.tool.to_string()).await;
        self.call(request, turn).await
    }

    async fn call(&self, request: CallRequest, turn: &mut Option<Turn>) -> CallReply {
        let id = request.id.clone();
        if let Some(reason) = request.cancel.reason() {
            return CallReply {
                may_retry: true,
                ..CallReply::without_tool(id, Outcome::Cancelled(reason))
            };
        }
        let running = AssertUnwindSafe(call::run(&self.ports.call, request, turn)).catch_unwind();
        running.await.unwrap_or_else(|_| failed_by_panic(id))
    }

    /// An expression sees the game only after `game_call`, which passes the gate and syncs.
    async fn evaluate(
        &self,
        source: Source,
        mut scope: Scope,
        game_call: Option<CallRequest>,
        settled: Instant,
        cancel: &Cancellation,
    ) -> TaskOutcome {
        if let Some(request) = game_call {
            if settled > Instant::now() {
                request.cancel.unless(tokio::time::sleep_until(settled)).await.ok();
            }
            if let Some(refusal) = self.call(request, &mut None).await.outcome.error() {
                return TaskOutcome::GameRefused(refusal);
            }
            scope.game = Some(self.ports.call.game.current().clone());
        }
        let is_large = source.bytes() + scope.bytes() > LARGE_BYTES;
        let evaluating = large_work::spawn(is_large, move || source.evaluate(&scope));
        let Ok(value) = cancel.unless(evaluating).await else { return TaskOutcome::Abandoned };
        let broke = |_| Err(AttributedText::new(None, "The expression broke. Please report this."));
        TaskOutcome::Evaluated(value.unwrap_or_else(broke))
    }

    async fn report_if_login(&self, tool: String) {
        let check = CheckSteps { owner: self.job.owner.clone(), tools: vec![tool] };
        let tools = self.ports.gate.send(check).await.unwrap_or_default();
        if tools.iter().flatten().any(|tool| tool.capabilities.contains(Capability::Login)) {
            self.scheduler.do_send(self.report(StepReport::DeclaresLogin));
        }
    }

    /// Passes on what a task reports, and cancels it when its time is up. `kept_turn` is given up
    /// if the task has to wait for the player.
    async fn follow(
        &self,
        Following { mut reports, cancel, mut stopwatch, mut time_left }: Following,
        kept_turn: &mut Option<Turn>,
        task: impl Future<Output = TaskOutcome>,
    ) -> TaskEnd {
        let tell = |line| self.scheduler.send(self.report(StepReport::Progress(line)));
        let mut task = pin!(task);
        let outcome = loop {
            tokio::select! {
                biased;
                outcome = &mut task => break outcome,
                Ok(()) = reports.stage.changed() => {
                    let stage = *reports.stage.borrow();
                    let works = matches!(stage, Stage::Checking | Stage::Running | Stage::Waiting);
                    stopwatch.set_running(works);
                    if !works && stage != Stage::Blocked(Obstacle::Loading) {
                        *kept_turn = None;
                    }
                    self.scheduler.do_send(self.report(StepReport::Reached(stage)));
                }
                () = stopwatch.reaches(time_left) => {
                    time_left = None;
                    cancel.cancel(Refusal::TimeLimit);
                }
                Some(line) = reports.lines.recv() => drop(tell(line).await),
            }
        };
        reports.lines.close();
        while let Ok(line) = reports.lines.try_recv() {
            tell(line).await.ok();
        }
        TaskEnd { outcome, worked: stopwatch.read() }
    }
}

fn went_well(end: &TaskEnd) -> bool {
    matches!(
        end.outcome,
        TaskOutcome::Called(CallReply { outcome: Outcome::Done(_), .. })
            | TaskOutcome::Evaluated(Ok(_))
    )
}

fn failed_by_panic(id: CallId) -> CallReply {
    CallReply::without_tool(id, Outcome::Failed(call::broke().into()))
}
