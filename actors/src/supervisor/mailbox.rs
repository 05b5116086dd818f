//! A mailbox that outlives the actors that read it, and a way to notice an actor's death.
//!
//! `actix::Supervisor` restarts nothing after a panic, and `stopped()` can be skipped. So an actor
//! runs as a future, which ends when the actor does.

use std::cell::RefCell;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{self, Poll, ready};

use actix::dev::EnvelopeProxy;
use actix::dev::channel::{AddressReceiver, channel};
use actix::prelude::*;
use futures_util::{FutureExt, StreamExt};

/// No mailbox has a capacity of its own: actix applies one to some ways of sending and not to
/// others, which reorders messages. Work is bounded where it enters, by the limits on calls and by
/// each connection waiting for one request before it reads the next.
const UNBOUNDED: usize = 0;

/// Messages wait here while no actor runs.
pub(super) struct Mailbox<A: Actor>(Rc<RefCell<AddressReceiver<A>>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(super) enum Death {
    #[error("stopped")]
    Stopped,
    #[error("panicked")]
    Panicked,
}

impl<A: Actor<Context = Context<A>>> Mailbox<A> {
    pub fn new() -> (Addr<A>, Self) {
        let (sender, receiver) = channel(UNBOUNDED);
        (Addr::new(sender), Self(Rc::new(RefCell::new(receiver))))
    }

    /// Runs an actor on this mailbox until it dies or the future is dropped.
    ///
    /// What is sent to the actor's own `ctx.address()` dies with it, and never reaches the next.
    pub fn run(&self, actor: A) -> impl Future<Output = Death> + use<A> {
        let mut context = Context::new();
        context.set_mailbox_capacity(UNBOUNDED);
        context.spawn(Self(self.0.clone()));
        let running = AssertUnwindSafe(context.into_future(actor)).catch_unwind();
        running.map(|ended| if ended.is_ok() { Death::Stopped } else { Death::Panicked })
    }
}

impl<A: Actor<Context = Context<A>>> ActorFuture<A> for Mailbox<A> {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        actor: &mut A,
        context: &mut Context<A>,
        task: &mut task::Context<'_>,
    ) -> Poll<()> {
        // The context polls this again once it has stopped waiting.
        while !context.waiting() {
            let next = ready!(self.0.borrow_mut().poll_next_unpin(task));
            let Some(mut envelope) = next else { return Poll::Ready(()) };
            envelope.handle(actor, context);
        }
        Poll::Pending
    }
}
