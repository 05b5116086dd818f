//! What the scheduler and the task that runs a job's steps say to each other.

use std::sync::Arc;

use actix::prelude::*;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::Instant;
use xivmcp_messages::actor::scheduler::{AdoptCall, ClearStep, KeepDeadline};
use xivmcp_messages::call::{
    CallReply, CallRequest, Cancellation, JobTicket, Outcome, Reporter, Reports, StepOrigin, Words,
};
use xivmcp_messages::ids::{Asker, CallId, JobId};
use xivmcp_messages::job::{Controller, JobView, Step};
use xivmcp_messages::{Refusal, refusal};

use super::event::{Ending, Event, Hold, StepResult};
use super::slot::{Attempt, Slot};
use super::{Scheduler, plan, view};
use crate::port::port;

port!(RunnerPort: Advance, Heard);

/// Asks for a task that runs a job's steps, or follows the call that was handed over as this job.
pub(crate) struct RunJob {
    pub job: JobTicket,
    pub scheduler: RunnerPort,
    pub adopted: Option<AdoptCall>,
}

/// Ends the step that was under way, if there was one, and starts the next. One write stores both.
pub(crate) struct Advance {
    pub job: JobId,
    pub ended: Option<CallReply>,
}

pub(crate) struct Next {
    /// Without one, the runner ends.
    pub step: Option<(CallRequest, Reports)>,
    pub saved: BoxFuture<'static, Result<(), Refusal>>,
}

impl Message for Advance {
    type Result = Next;
}

impl Handler<Advance> for Scheduler {
    type Result = MessageResult<Advance>;

    fn handle(&mut self, Advance { job, ended }: Advance, ctx: &mut Context<Self>) -> Self::Result {
        self.follow_game(ctx);
        let (at, settle) = (self.env.clock.now(), self.env.settings.settle);
        let nobody_logged_in = self.sight.character.is_none();
        let Some(slot) = self.slots.get_mut(&job) else {
            return MessageResult(Next { step: None, saved: Box::pin(async { Ok(()) }) });
        };
        let was_open = slot.job.end.is_none();
        if let (Some(reply), Some(attempt)) = (ended, slot.attempt.take()) {
            if attempt.is_logging_in() && was_open {
                slot.login_settles = Some(Instant::now() + settle);
                if nobody_logged_in {
                    slot.record(at, Event::Bound(None));
                }
            }
            slot.record(at, step_ended(reply, attempt.stopped, slot.job.handed_over));
        }
        let step = start_next(slot, at);
        slot.has_runner = step.is_some();
        let saved = slot.journal.saved().boxed();
        self.reconcile(&job, was_open, ctx);
        MessageResult(Next { step, saved })
    }
}

/// A tool that reports success has done its work, cancelled or not, and never runs again.
fn step_ended(reply: CallReply, stopped: bool, handed_over: bool) -> Event {
    let CallReply { plugin, outcome, flagged, .. } = reply;
    let ending = match outcome {
        Outcome::Done(result) => {
            let json = to_raw_value(&result).unwrap_or_else(|_| RawValue::NULL.to_owned());
            Ending::Done(StepResult { json: json.into(), by: plugin })
        }
        Outcome::Failed(words) if stopped => Ending::CutOff(words),
        Outcome::Failed(words) => Ending::Failed(words),
        Outcome::Cancelled(why) if handed_over => Ending::Interrupted(why.into()),
        Outcome::Cancelled(why) | Outcome::Refused(why) if stopped => {
            Ending::Interrupted(why.into())
        }
        Outcome::Cancelled(why) | Outcome::Refused(why) => Ending::Failed(why.into()),
    };
    Event::StepEnded { ending, flagged }
}

fn start_next(slot: &mut Slot, at: Timestamp) -> Option<(CallRequest, Reports)> {
    let step = slot.job.current().filter(|_| slot.job.is_active())?.step.clone();
    if let Err(full) = slot.journal.check_room() {
        slot.record(at, Event::paused(Hold::Open, full.message()));
        return None;
    }
    let id = CallId::random();
    slot.record(at, Event::StepStarted(id.clone()));
    let (earlier, rest) = slot.job.steps.split_at(slot.job.cursor);
    let args = match plan::arguments(&step, earlier, slot.job.ticket.owner.plugin()) {
        Ok(args) => args,
        Err(problem) => {
            slot.record(
                at,
                Event::StepEnded { ending: Ending::Failed(problem), flagged: Vec::new() },
            );
            return None;
        }
    };
    let later = rest.iter().skip(1).map(|later| later.step.clone()).collect();
    let (reporter, reports) = Reporter::new();
    let cancel = Cancellation::default();
    slot.attempt = Some(Attempt::new(cancel.clone(), reports.stage.clone()));
    let (tool, job) = (step.tool.clone(), slot.job.ticket.clone());
    let (asker, step) = (job.owner.clone(), Some(StepOrigin { job, step, later }));
    Some((
        CallRequest { id, tool: tool.into(), args: args.into(), asker, step, cancel, reporter },
        reports,
    ))
}

pub(crate) struct Heard {
    pub job: JobId,
    pub news: News,
}

pub(crate) enum News {
    Line(Words),
    DeclaresLogin,
}

impl Message for Heard {
    type Result = ();
}

impl Handler<Heard> for Scheduler {
    type Result = ();

    fn handle(&mut self, Heard { job, news }: Heard, ctx: &mut Context<Self>) {
        match news {
            News::Line(words) => self.commit(&job, [Event::Said(words)], ctx),
            News::DeclaresLogin => {
                if let Some(attempt) = self.slots.get_mut(&job).and_then(|it| it.attempt.as_mut()) {
                    attempt.declares_login = true;
                }
            }
        }
    }
}

impl Handler<ClearStep> for Scheduler {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(&mut self, ClearStep { job }: ClearStep, ctx: &mut Context<Self>) -> Self::Result {
        self.follow_game(ctx);
        let wanted = |slot: &&mut Slot| slot.attempt.as_ref().is_some_and(|it| !it.stopped);
        let Some(slot) = self.slots.get_mut(&job).filter(wanted) else {
            return Box::pin(async { Err(refusal!("Its job has stopped this step.")) });
        };
        slot.record(self.env.clock.now(), Event::StepCleared);
        let saved = slot.journal.saved();
        self.save(&job, ctx);
        Box::pin(saved)
    }
}

impl Handler<KeepDeadline> for Scheduler {
    type Result = ResponseFuture<Timestamp>;

    fn handle(&mut self, request: KeepDeadline, ctx: &mut Context<Self>) -> Self::Result {
        let KeepDeadline { job, deadline } = request;
        let kept = self.slots.get(&job).and_then(|slot| slot.job.current()?.deadline);
        if kept.is_none() {
            self.commit(&job, [Event::DeadlineSet(deadline)], ctx);
        }
        Box::pin(self.saved(&[job]).map(move |()| kept.unwrap_or(deadline)))
    }
}

impl Handler<AdoptCall> for Scheduler {
    type Result = ResponseFuture<JobView>;

    /// Refuses nothing, not even on a full disk: the call runs either way, and this is how to reach it.
    fn handle(&mut self, adopt: AdoptCall, ctx: &mut Context<Self>) -> Self::Result {
        let AdoptCall { call, tool, args, cancel, reports, .. } = &adopt;
        self.follow_game(ctx);
        let (now, character) = (self.env.clock.now(), self.sight.character.clone());
        let step = Step { id: "s1".to_owned(), tool: tool.clone(), args: args.clone(), note: None };
        let slot = self.create(Asker::Assistant, tool.as_str().into(), vec![Arc::new(step)], true);
        slot.attempt = Some(Attempt::new(cancel.clone(), reports.stage.clone()));
        slot.has_runner = true;
        // A direct call never asks to be cleared, so it may reach its tool at any time.
        for event in [Event::Bound(character), Event::StepStarted(call.clone()), Event::StepCleared]
        {
            slot.record(now, event);
        }
        let shown = view::whole(&slot.job, slot.activity(), &Controller::Assistant);
        let (job, scheduler) = (slot.job.ticket.clone(), (&ctx.address()).into());
        (self.ports.start_runner)(RunJob { job, scheduler, adopted: Some(adopt) });
        self.commit(&shown.id, [], ctx);
        Box::pin(self.saved(std::slice::from_ref(&shown.id)).map(|()| shown))
    }
}
