//! The job scheduler. It takes no jobs yet.

use std::io;
use std::path::Path;

use actix::prelude::*;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::scheduler::*;

use crate::bulletin::Bulletin;
use crate::clock::Clock;
use crate::services::Services;

pub(crate) struct Stored;

pub(crate) fn load(_: &Path, _: &Clock, _: &Bulletin) -> io::Result<Stored> {
    Ok(Stored)
}

pub(crate) struct Scheduler;

impl Scheduler {
    pub fn new(_: Stored, _: Services) -> Self {
        Self
    }
}

impl Actor for Scheduler {
    type Context = Context<Self>;
}

macro_rules! answers {
    ($($message:ty => $reply:expr;)*) => {$(
        impl Handler<$message> for Scheduler {
            type Result = ResponseFuture<<$message as Message>::Result>;

            fn handle(&mut self, _: $message, _: &mut Context<Self>) -> Self::Result {
                Box::pin(async { $reply })
            }
        }
    )*};
}

answers! {
    StartJob => Err(Refusal::new("This host runs no jobs."));
    GetJob => Err(Refusal::new("This host runs no jobs."));
    ControlJob => Err(Refusal::new("This host runs no jobs."));
    AdoptCall => std::future::pending().await;
    ListJobs => Vec::new();
    PauseJobs => ();
    ResumeAfterLift => ();
    DisownJobs => ();
}
