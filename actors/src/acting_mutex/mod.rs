//! The acting-step mutex: one job acts at a time, and never beside a direct call.

#[cfg(test)]
mod tests;
mod turns;

use actix::dev::{MessageResponse, OneshotSender};
use actix::prelude::*;
use tokio_util::task::TaskTracker;
use xivmcp_messages::actor::acting_mutex::{InspectTurn, TakeDirectTurn, TakeStepTurn, Turn};
use xivmcp_messages::call::{AttributedText, JobInfo};
use xivmcp_messages::{Refusal, refusal, text};

use self::turns::{Holder, Turns, Waiter};

type Reply = OneshotSender<Result<Turn, Refusal>>;

impl Waiter for Reply {
    fn has_left(&self) -> bool {
        self.is_closed()
    }
}

#[derive(Default)]
pub struct ActingMutex {
    turns: Turns<Reply>,
    /// Counts the turns that are out. After a panic, the next mutex waits for them to come back.
    given: TaskTracker,
}

impl Actor for ActingMutex {
    type Context = Context<Self>;
}

impl ActingMutex {
    pub fn new(given: TaskTracker) -> Self {
        Self { turns: Turns::default(), given }
    }

    fn turn(&self, holder: Holder, context: &Context<Self>) -> Turn {
        let (mutex, counted) = (context.address(), self.given.token());
        Turn::new(move || {
            mutex.do_send(Released(holder));
            drop(counted);
        })
    }

    fn pass_on(&mut self, context: &Context<Self>) {
        if let Some(waiter) = self.turns.grant() {
            // A turn that nobody receives is dropped, which gives it back.
            drop(waiter.send(Ok(self.turn(Holder::Job, context))));
        }
    }
}

/// The name comes last, since the mark on a plugin's words covers all that follows it.
fn busy(job: &JobInfo) -> Refusal {
    let name = AttributedText { by: job.owner.plugin().cloned(), text: text::quoted(&job.name) };
    refusal!(
        "The job {} is acting, and only one thing acts at a time. Wait for it with get_job, or stop it with pause_job if it still runs, and call again. The job's name: {name}",
        job.id
    )
}

impl Handler<TakeDirectTurn> for ActingMutex {
    type Result = Result<Turn, Refusal>;

    fn handle(&mut self, _: TakeDirectTurn, context: &mut Context<Self>) -> Self::Result {
        self.turns.take_direct().map_err(busy)?;
        Ok(self.turn(Holder::DirectCall, context))
    }
}

impl Handler<TakeStepTurn> for ActingMutex {
    type Result = Enqueue;

    fn handle(&mut self, request: TakeStepTurn, _: &mut Context<Self>) -> Enqueue {
        Enqueue(request.job)
    }
}

/// Puts the request's own reply channel in the queue, which so can tell when the asker has left.
pub struct Enqueue(JobInfo);

impl MessageResponse<ActingMutex, TakeStepTurn> for Enqueue {
    fn handle(self, context: &mut Context<ActingMutex>, reply: Option<Reply>) {
        let Some(reply) = reply else { return };
        // Ready at once, so the mailbox does not stall; `wait` only puts it before the next message.
        context.wait(fut::ready(()).map(|(), mutex: &mut ActingMutex, context| {
            mutex.turns.enqueue(self.0, reply);
            mutex.pass_on(context);
        }));
    }
}

impl Handler<InspectTurn> for ActingMutex {
    type Result = MessageResult<InspectTurn>;

    fn handle(&mut self, _: InspectTurn, _: &mut Context<Self>) -> Self::Result {
        MessageResult(self.turns.status())
    }
}

struct Released(Holder);

impl Message for Released {
    type Result = ();
}

impl Handler<Released> for ActingMutex {
    type Result = ();

    fn handle(&mut self, Released(holder): Released, context: &mut Context<Self>) {
        self.turns.release(holder);
        self.pass_on(context);
    }
}
