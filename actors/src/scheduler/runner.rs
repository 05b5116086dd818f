//! The messages between the scheduler and the task that runs a job's steps.

use actix::prelude::*;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::scheduler::AdoptCall;
use xivmcp_messages::call::{Cancellation, JobInfo};
use xivmcp_messages::ids::{CallId, JobId};
use xivmcp_messages::job::JobView;

use super::Scheduler;
use super::machine::{StepReport, Task, TaskEnd};
use crate::expression::Scope;
use crate::port::port;

port!(RunnerPort: Advance, ReportStep);

/// Asks for a task that runs a job's steps, or follows the call that was handed over as this job.
pub(crate) struct RunJob {
    pub job: JobInfo,
    pub scheduler: RunnerPort,
    pub adopted: Option<AdoptCall>,
}

/// Ends the task that was under way, if there was one, and asks for the next.
pub(crate) struct Advance {
    pub job: JobId,
    pub ended: Option<TaskEnd>,
}

pub(crate) struct NextTask {
    /// Without one, the runner ends.
    pub task: Option<Task>,
    pub cancel: Cancellation,
    /// No call may begin before this has succeeded.
    pub stored: BoxFuture<'static, Result<(), Refusal>>,
}

impl Message for Advance {
    type Result = NextTask;
}

pub(crate) struct ReportStep {
    pub job: JobId,
    pub report: StepReport,
}

impl Message for ReportStep {
    type Result = ();
}

/// Asks what the expressions of a job's running step can read, apart from the game.
pub(crate) struct GetScope {
    pub job: JobId,
}

impl Message for GetScope {
    type Result = Scope;
}

impl Handler<Advance> for Scheduler {
    type Result = MessageResult<Advance>;

    fn handle(&mut self, Advance { job, ended }: Advance, ctx: &mut Context<Self>) -> Self::Result {
        let task = self.apply(ctx, |machine| machine.advance(&job, ended, CallId::random()));
        let cancel = Cancellation::default();
        self.keep_cancel(&job, &cancel);
        MessageResult(NextTask { task, cancel, stored: self.stored(&job).boxed() })
    }
}

impl Handler<GetScope> for Scheduler {
    type Result = MessageResult<GetScope>;

    fn handle(&mut self, GetScope { job }: GetScope, _: &mut Context<Self>) -> Self::Result {
        MessageResult(self.machine.scope(&job))
    }
}

impl Handler<ReportStep> for Scheduler {
    type Result = ();

    fn handle(&mut self, ReportStep { job, report }: ReportStep, ctx: &mut Context<Self>) {
        self.apply(ctx, |machine| machine.step_reported(&job, report));
    }
}

impl Handler<AdoptCall> for Scheduler {
    type Result = ResponseFuture<JobView>;

    fn handle(&mut self, request: AdoptCall, ctx: &mut Context<Self>) -> Self::Result {
        let AdoptCall { call, tool, args, cancel, reports, .. } = &request;
        let stage = *reports.stage.borrow();
        let (job, shown) = self.apply(ctx, |machine| {
            machine.adopt(JobId::random(), call.clone(), tool, args.clone(), stage)
        });
        self.keep_cancel(&job.id, cancel);
        self.start_runner(job, Some(request), ctx);
        Box::pin(self.stored(&shown.id).map(|_| shown))
    }
}

impl Scheduler {
    fn keep_cancel(&mut self, job: &JobId, cancel: &Cancellation) {
        if let Some(channels) = self.channels.get_mut(job) {
            channels.cancel_step = cancel.clone();
        }
    }
}
