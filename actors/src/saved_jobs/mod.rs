//! Keeps the saved jobs, and starts them when they are asked for or due.
//!
//! A run is an ordinary job of the assistant, so each of its steps passes the gate like any other.

mod machine;
mod saved_job;
pub(crate) mod store;
mod times;

use std::sync::Arc;

use actix::prelude::*;
use jiff::tz::TimeZone;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::saved_jobs::{
    DeleteSavedJob, GetSavedJob, ListSavedJobs, RunSavedJob, SaveJob, SetSchedule,
};
use xivmcp_messages::actor::scheduler::{ListJobs, StartJob};
use xivmcp_messages::ids::Asker;
use xivmcp_messages::job::{Controller, JobRequest, JobView};

use self::machine::{Command, Machine, NotStarted, Run};
use self::saved_job::SavedJob;
use self::store::{SavedJobsFile, Unwritten};
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::port::{AuditPort, Port, port};
use crate::storage::stored_files::RestoreFiles;
use crate::storage::unsaved::Store;
use crate::storage::write_behind::WriteBehind;
use crate::timer::{HasTimer, Timer};

pub(crate) struct Ports {
    pub scheduler: SchedulerPort,
    pub audit: AuditPort,
    pub game: GameLink,
}

port!(SchedulerPort: ListJobs, StartJob);

pub(crate) struct SavedJobs {
    machine: Machine,
    ports: Ports,
    env: Environment,
    queue: Arc<WriteBehind<SavedJobsFile>>,
    timer: Timer,
}

type Later<M> = ResponseFuture<<M as Message>::Result>;

impl SavedJobs {
    pub fn new(stored: Vec<SavedJob>, ports: Ports, env: Environment, work: TaskTracker) -> Self {
        let disk = env.disk(work, Store::SavedJobs);
        let file = SavedJobsFile { path: store::path_in(&env.data_dir), files: env.files.clone() };
        let queue = WriteBehind::new(file, Unwritten::default(), disk);
        let machine = Machine::new(stored, env.clock.now());
        Self { machine, ports, env, queue, timer: Timer::default() }
    }

    fn carry_out(&mut self, ctx: &mut Context<Self>) {
        for command in std::mem::take(&mut self.machine.commands) {
            match command {
                Command::Store => {
                    self.queue.pending(|unwritten| unwritten.0 = Some(self.machine.to_store()));
                    self.queue.flush(ctx);
                }
                Command::Audit(entry) => self.ports.audit.note(*entry),
                Command::TellPlayer(line) => self.ports.game.notify_player(&line),
            }
            self.env.redraw.request();
        }
        let wait = self.machine.next_look(self.env.clock.now(), TimeZone::system);
        self.wake_by(wait.map(|wait| Instant::now() + wait), ctx);
    }

    /// A handler's response: the outcome of a change, once that is on the disk.
    fn once_stored<T: 'static>(
        &mut self,
        outcome: Result<T, Refusal>,
        ctx: &mut Context<Self>,
    ) -> ResponseFuture<Result<T, Refusal>> {
        self.carry_out(ctx);
        let stored = self.queue.stored();
        Box::pin(async move {
            let value = outcome?;
            stored.await?;
            Ok(value)
        })
    }

    fn start_run(&self, run: Run) -> ResponseActFuture<Self, Result<JobView, Refusal>> {
        let starting = start_unless_unfinished(self.ports.scheduler.clone(), run.job.clone());
        Box::pin(starting.into_actor(self).map(|outcome, actor, ctx| {
            let started = actor.machine.run_ended(run, outcome);
            actor.carry_out(ctx);
            started
        }))
    }
}

async fn start_unless_unfinished(
    scheduler: SchedulerPort,
    job: JobRequest,
) -> Result<JobView, NotStarted> {
    let unreached = |error: MailboxError| NotStarted::Refused(error.into());
    let jobs = scheduler.send(ListJobs { by: Controller::Player }).await.map_err(unreached)?;
    if let Some(state) = machine::unfinished_run(&job.name, &jobs) {
        return Err(NotStarted::Overlap(state));
    }
    let started = scheduler.send(StartJob { owner: Asker::Assistant, job }).await;
    started.map_err(unreached)?.map_err(NotStarted::Refused)
}

impl Actor for SavedJobs {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.carry_out(ctx);
    }
}

impl HasTimer for SavedJobs {
    fn timer(&mut self) -> &mut Timer {
        &mut self.timer
    }

    fn on_timer(&mut self, ctx: &mut Context<Self>) {
        let (now, zone) = (self.env.clock.now(), TimeZone::system());
        let runs = self.machine.due_runs(&self.ports.game.current(), now, &zone);
        for run in runs {
            // The machine has noted a refusal.
            ctx.spawn(self.start_run(run).map(|_, _, _| ()));
        }
        self.carry_out(ctx);
    }
}

impl Handler<RestoreFiles> for SavedJobs {
    type Result = ();

    fn handle(&mut self, RestoreFiles(paths): RestoreFiles, ctx: &mut Context<Self>) {
        if paths.contains(&store::path_in(&self.env.data_dir)) {
            self.machine.commands.push(Command::Store);
            self.carry_out(ctx);
        }
    }
}

impl Handler<SaveJob> for SavedJobs {
    type Result = Later<SaveJob>;

    fn handle(&mut self, SaveJob { job }: SaveJob, ctx: &mut Context<Self>) -> Self::Result {
        let outcome = self.machine.save(job);
        self.once_stored(outcome, ctx)
    }
}

impl Handler<DeleteSavedJob> for SavedJobs {
    type Result = Later<DeleteSavedJob>;

    fn handle(&mut self, message: DeleteSavedJob, ctx: &mut Context<Self>) -> Self::Result {
        let outcome = self.machine.delete(&message.name, &message.by);
        self.once_stored(outcome, ctx)
    }
}

impl Handler<SetSchedule> for SavedJobs {
    type Result = Later<SetSchedule>;

    fn handle(&mut self, message: SetSchedule, ctx: &mut Context<Self>) -> Self::Result {
        let now = self.env.clock.now();
        let outcome = self.machine.set_schedule(message, &self.ports.game.current(), now);
        self.once_stored(outcome, ctx)
    }
}

impl Handler<ListSavedJobs> for SavedJobs {
    type Result = <ListSavedJobs as Message>::Result;

    fn handle(&mut self, message: ListSavedJobs, _: &mut Context<Self>) -> Self::Result {
        self.machine.list(message.name.as_deref(), self.env.clock.now(), TimeZone::system)
    }
}

impl Handler<GetSavedJob> for SavedJobs {
    type Result = Result<JobRequest, Refusal>;

    fn handle(&mut self, message: GetSavedJob, _: &mut Context<Self>) -> Self::Result {
        self.machine.get(&message.name, message.inputs)
    }
}

impl Handler<RunSavedJob> for SavedJobs {
    type Result = ResponseActFuture<Self, Result<JobView, Refusal>>;

    fn handle(&mut self, message: RunSavedJob, _: &mut Context<Self>) -> Self::Result {
        match self.machine.begin_run(message) {
            Ok(run) => self.start_run(run),
            Err(refusal) => Box::pin(fut::ready(Err(refusal))),
        }
    }
}
