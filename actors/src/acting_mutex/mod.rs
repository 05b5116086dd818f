//! The acting-step mutex: one job acts at a time, and never beside a direct call.

#[cfg(test)]
mod tests;
mod turns;

use actix::dev::MessageResponse;
use actix::prelude::*;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use xivmcp_messages::actor::acting_mutex::{InspectTurn, TakeDirectTurn, TakeStepTurn, Turn};
use xivmcp_messages::call::{AttributedText, JobInfo};
use xivmcp_messages::ids::JobId;
use xivmcp_messages::{Refusal, refusal, text};

use self::turns::{TurnHolder, TurnQueue, TurnSender};

#[derive(Default)]
pub struct ActingMutex {
    turns: TurnQueue,
    /// Counts the turns that are out. After a panic, the next mutex waits for them to come back.
    outstanding: TaskTracker,
    /// The job that has the turn, for those that wait for it to name.
    holder: watch::Sender<Option<JobId>>,
}

impl Actor for ActingMutex {
    type Context = Context<Self>;
}

impl ActingMutex {
    pub fn new(outstanding: TaskTracker, holder: watch::Sender<Option<JobId>>) -> Self {
        holder.send_replace(None);
        Self { turns: TurnQueue::default(), outstanding, holder }
    }

    fn turn(&self, holder: TurnHolder, context: &Context<Self>) -> Turn {
        let (mutex, counted) = (context.address(), self.outstanding.token());
        Turn::new(move || {
            mutex.do_send(ReleaseTurn(holder));
            drop(counted);
        })
    }

    fn grant_next(&mut self, context: &Context<Self>) {
        if let Some(waiter) = self.turns.grant() {
            // A turn that nobody receives is dropped, which gives it back.
            drop(waiter.send(Ok(self.turn(TurnHolder::Job, context))));
        }
        self.holder.send_replace(self.turns.job().cloned());
    }
}

/// The name comes last, since the mark on a plugin's words covers all that follows it.
fn busy(job: &JobInfo) -> Refusal {
    let name = AttributedText::new(job.owner.plugin().cloned(), text::quoted(&job.name));
    refusal!(
        "The job {} is acting, and only one thing acts at a time. Wait for it with get_job, or stop it with pause_job if it still runs, and call again. The job's name: {name}",
        job.id
    )
}

impl Handler<TakeDirectTurn> for ActingMutex {
    type Result = Result<Turn, Refusal>;

    fn handle(&mut self, _: TakeDirectTurn, context: &mut Context<Self>) -> Self::Result {
        self.turns.take_direct().map_err(busy)?;
        Ok(self.turn(TurnHolder::DirectCall, context))
    }
}

impl Handler<TakeStepTurn> for ActingMutex {
    type Result = EnqueueJob;

    fn handle(&mut self, request: TakeStepTurn, _: &mut Context<Self>) -> EnqueueJob {
        EnqueueJob(request.job)
    }
}

/// Queues the request's own reply channel, so that the queue can tell when a job stops waiting.
pub struct EnqueueJob(JobInfo);

impl MessageResponse<ActingMutex, TakeStepTurn> for EnqueueJob {
    fn handle(self, context: &mut Context<ActingMutex>, reply: Option<TurnSender>) {
        let Some(reply) = reply else { return };
        // Ready at once, so the mailbox does not stall; `wait` only puts it before the next message.
        context.wait(fut::ready(()).map(|(), mutex: &mut ActingMutex, context| {
            mutex.turns.enqueue(self.0, reply);
            mutex.grant_next(context);
        }));
    }
}

impl Handler<InspectTurn> for ActingMutex {
    type Result = MessageResult<InspectTurn>;

    fn handle(&mut self, _: InspectTurn, _: &mut Context<Self>) -> Self::Result {
        MessageResult(self.turns.status())
    }
}

struct ReleaseTurn(TurnHolder);

impl Message for ReleaseTurn {
    type Result = ();
}

impl Handler<ReleaseTurn> for ActingMutex {
    type Result = ();

    fn handle(&mut self, ReleaseTurn(holder): ReleaseTurn, context: &mut Context<Self>) {
        self.turns.release(holder);
        self.grant_next(context);
    }
}
