//! The task that runs one job's steps. It holds the job's turn, and asks the scheduler what is next.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use actix::prelude::*;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::Instant;
use tracing::{Instrument, info_span};
use xivmcp_messages::actor::acting_mutex::Turn;
use xivmcp_messages::actor::gate::CheckSteps;
use xivmcp_messages::actor::scheduler::{AdoptCall, ClearStep, KeepDeadline};
use xivmcp_messages::call::{
    CallReply, CallRequest, Cancellation, JobTicket, Outcome, Reporter, Reports, StepOrigin, Words,
};
use xivmcp_messages::capability::Capability;
use xivmcp_messages::ids::{Asker, CallId, JobId};
use xivmcp_messages::job::{Controller, JobView, Step};
use xivmcp_messages::{Refusal, refusal};

use super::event::{Ending, Event, Hold, StepResult};
use super::slot::{Attempt, Slot};
use super::{Scheduler, plan, view};
use crate::call;
use crate::services::Services;

pub(super) fn spawn(services: &Services, job: &JobTicket) {
    launch(services, job, run_steps(services.clone(), job.id.clone()));
}

/// It counts as a call, so that a stopping host waits until the step's end is stored.
fn launch(services: &Services, job: &JobTicket, task: impl Future<Output = ()> + Send + 'static) {
    let span = info_span!(parent: None, "job", job = %job.id, asker = %job.owner);
    services.spawn(services.calls.track_future(task.instrument(span)));
}

async fn run_steps(services: Services, job: JobId) {
    let mut turn = None;
    let mut ended: Option<CallReply> = None;
    loop {
        let went_well = matches!(ended, Some(CallReply { outcome: Outcome::Done(_), .. }));
        let advance = services.scheduler.send(Advance { job: job.clone(), ended });
        let Ok(Next { step, saved }) = advance.await else { return };
        if !went_well || step.is_none() {
            turn = None;
        }
        let saved = saved.await;
        let Some((request, reports)) = step else { return };
        if let Err(trouble) = saved {
            request.cancel.cancel(trouble);
        }
        let call = run_step(&services, &job, request, &mut turn);
        ended = Some(follow(&services, &job, reports, call).await);
    }
}

async fn run_step(
    services: &Services,
    job: &JobId,
    request: CallRequest,
    turn: &mut Option<Turn>,
) -> CallReply {
    note_login(services, job, request.asker.clone(), request.tool.to_string()).await;
    let id = request.id.clone();
    if let Some(reason) = request.cancel.reason() {
        return without_tool(id, Outcome::Cancelled(reason));
    }
    let running = AssertUnwindSafe(call::run(services, request, turn)).catch_unwind();
    running.await.unwrap_or_else(|_| broken(id))
}

async fn note_login(services: &Services, job: &JobId, owner: Asker, tool: String) {
    let tools =
        services.gate.send(CheckSteps { owner, tools: vec![tool] }).await.unwrap_or_default();
    if tools.iter().flatten().any(|tool| tool.capabilities.contains(Capability::Login)) {
        services.scheduler.do_send(Heard { job: job.clone(), news: News::DeclaresLogin });
    }
}

fn without_tool(id: CallId, outcome: Outcome) -> CallReply {
    CallReply { id, plugin: None, outcome, flagged: Vec::new() }
}

fn broken(id: CallId) -> CallReply {
    let problem =
        refusal!("xivmcp broke during the call, so its outcome is unknown. Please report this.");
    without_tool(id, Outcome::Failed(problem.into()))
}

/// Passes on what a call reports, up to its end.
async fn follow(
    services: &Services,
    job: &JobId,
    mut reports: Reports,
    call: impl Future<Output = CallReply>,
) -> CallReply {
    let tell = |line| services.scheduler.send(Heard { job: job.clone(), news: News::Line(line) });
    let mut call = pin!(call);
    let reply = loop {
        tokio::select! {
            biased;
            reply = &mut call => break reply,
            Ok(()) = reports.stage.changed() => services.bulletin.changed(),
            Some(line) = reports.lines.recv() => drop(tell(line).await),
        }
    };
    reports.lines.close();
    while let Ok(line) = reports.lines.try_recv() {
        tell(line).await.ok();
    }
    reply
}

/// Ends the step that was under way, if there was one, and starts the next. One write stores both.
struct Advance {
    job: JobId,
    ended: Option<CallReply>,
}

struct Next {
    /// Without one, the runner ends.
    step: Option<(CallRequest, Reports)>,
    saved: BoxFuture<'static, Result<(), Refusal>>,
}

impl Message for Advance {
    type Result = Next;
}

impl Handler<Advance> for Scheduler {
    type Result = MessageResult<Advance>;

    fn handle(&mut self, Advance { job, ended }: Advance, ctx: &mut Context<Self>) -> Self::Result {
        self.follow_game(ctx);
        let (at, settle) = (self.services.clock.now(), self.services.settings.settle);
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

struct Heard {
    job: JobId,
    news: News,
}

enum News {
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
        slot.record(self.services.clock.now(), Event::StepCleared);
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
        let AdoptCall { call, tool, args, cancel, reports, reply } = adopt;
        self.follow_game(ctx);
        let (services, character) = (self.services.clone(), self.sight.character.clone());
        let step = Step { id: "s1".to_owned(), tool: tool.clone(), args, note: None };
        let slot = self.create(Asker::Assistant, tool.as_str().into(), vec![Arc::new(step)], true);
        slot.attempt = Some(Attempt::new(cancel, reports.stage.clone()));
        slot.has_runner = true;
        // A direct call never asks to be cleared, so it may reach its tool at any time.
        for event in [Event::Bound(character), Event::StepStarted(call.clone()), Event::StepCleared]
        {
            slot.record(services.clock.now(), event);
        }
        let shown = view::whole(&slot.job, slot.activity(), &Controller::Assistant);
        let job = shown.id.clone();
        launch(&services.clone(), &slot.job.ticket, async move {
            note_login(&services, &job, Asker::Assistant, tool).await;
            let reply = reply.map(|reply| reply.unwrap_or_else(|_| broken(call)));
            let ended = Some(follow(&services, &job, reports, reply).await);
            if let Ok(next) = services.scheduler.send(Advance { job, ended }).await {
                next.saved.await.ok();
            }
        });
        self.commit(&shown.id, [], ctx);
        Box::pin(self.saved(std::slice::from_ref(&shown.id)).map(|()| shown))
    }
}
