//! The messages between the scheduler and the task that runs a job's steps.

use actix::prelude::*;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::scheduler::AdoptCall;
use xivmcp_messages::call::{
    CallReply, CallRequest, Cancellation, JobInfo, ProgressReceiver, ProgressSender,
};
use xivmcp_messages::ids::{CallId, JobId};
use xivmcp_messages::job::JobView;

use super::Scheduler;
use super::machine::{StepCall, StepReport};
use crate::port::port;

port!(RunnerPort: Advance, ReportStep);

/// Asks for a task that runs a job's steps, or follows the call that was handed over as this job.
pub(crate) struct RunJob {
    pub job: JobInfo,
    pub scheduler: RunnerPort,
    pub adopted: Option<AdoptCall>,
}

/// Ends the step that was under way, if there was one, and starts the next.
pub(crate) struct Advance {
    pub job: JobId,
    pub ended: Option<CallReply>,
}

pub(crate) struct NextStep {
    /// Without one, the runner ends.
    pub call: Option<(CallRequest, ProgressReceiver)>,
    /// The call must not begin before this has succeeded.
    pub stored: BoxFuture<'static, Result<(), Refusal>>,
}

impl Message for Advance {
    type Result = NextStep;
}

pub(crate) struct ReportStep {
    pub job: JobId,
    pub report: StepReport,
}

impl Message for ReportStep {
    type Result = ();
}

impl Handler<Advance> for Scheduler {
    type Result = MessageResult<Advance>;

    fn handle(&mut self, Advance { job, ended }: Advance, ctx: &mut Context<Self>) -> Self::Result {
        let id = CallId::random();
        let step = self.apply(ctx, |machine| machine.advance(&job, ended, id.clone()));
        let call = step.map(|StepCall { args, origin }| {
            let (reporter, reports) = ProgressSender::new();
            let request = CallRequest {
                id,
                tool: origin.step.tool.as_str().into(),
                args: args.into(),
                asker: origin.job.owner.clone(),
                step: Some(origin),
                cancel: Cancellation::default(),
                reporter,
            };
            self.keep_cancel(&job, &request.cancel);
            (request, reports)
        });
        MessageResult(NextStep { call, stored: self.stored(&job).boxed() })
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
