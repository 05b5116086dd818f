//! Running an actor so that its end is noticed.
//!
//! `actix::Supervisor` restarts nothing after a panic, and `stopped()` can be skipped. The handle of
//! the actor's task is the one death notice that always comes.

use actix::{Actor, Context};
use tokio::task::JoinError;
use tokio_util::task::AbortOnDropHandle;

/// A context whose address can be handed out before its actor exists.
///
/// The mailbox has no capacity of its own: actix applies one to some ways of sending and not to
/// others, which reorders messages. Work is bounded where it enters, by the limits on calls and by
/// each connection waiting for one request before it reads the next.
pub(crate) fn context<A: Actor<Context = Context<A>>>() -> Context<A> {
    let mut context = Context::new();
    context.set_mailbox_capacity(0);
    context
}

/// The actor ends when the handle is dropped, even if it is stuck.
pub(crate) fn run<A: Actor<Context = Context<A>>>(
    context: Context<A>,
    actor: A,
) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(actix::spawn(context.into_future(actor)))
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Exit {
    #[error("stopped")]
    Stopped,
    #[error("was ended")]
    Aborted,
    #[error("panicked")]
    Panicked,
}

impl From<Result<(), JoinError>> for Exit {
    fn from(joined: Result<(), JoinError>) -> Self {
        match joined {
            Ok(()) => Self::Stopped,
            Err(error) if error.is_panic() => Self::Panicked,
            Err(_) => Self::Aborted,
        }
    }
}
