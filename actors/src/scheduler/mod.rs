//! The job scheduler.
//!
//! [`machine`] holds the rules. It asks [`control`] and [`steps`] what may happen to a job, [`job`]
//! applies the resulting events to its [`tree`] of steps, and [`journal`] encodes them. This actor passes events in and
//! carries commands out, and runs or answers nothing before it is on the disk.

mod checks;
mod control;
mod event;
mod handlers;
mod job;
pub mod journal;
mod log;
mod machine;
mod restoring;
mod retention;
mod runner;
mod steps;
mod store;
#[cfg(test)]
mod tests;
mod tree;
mod view;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use actix::prelude::*;
use futures_util::future::{OptionFuture, join_all};
use tokio::sync::{Semaphore, oneshot, watch};
use tokio_util::task::TaskTracker;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::gate::{CheckSteps, DropJobApproval, MayRunJobs, WouldAsk};
use xivmcp_messages::actor::scheduler::AdoptCall;
use xivmcp_messages::call::{Cancellation, JobInfo};
use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::limits::DISK_ANSWER;
use xivmcp_messages::wire::plugin::Notice;

use self::control::GateChecks;
use self::event::PauseKind;
use self::machine::{CharacterState, Command, GateQuery, Machine};
pub(crate) use self::machine::{StepReport, Task, TaskEnd, TaskOutcome, Work};
pub(crate) use self::runner::{Advance, GetScope, NextTask, ReportStep, RunJob, RunnerPort};
pub use self::steps::Draft;
pub(crate) use self::store::load;
use self::store::{JournalFile, StoredJobs, UnwrittenBytes};
pub use self::store::{check, list};
pub(crate) use self::tree::Source;
use crate::connected_plugins::ConnectedPlugins;
use crate::environment::Environment;
use crate::game_link::GameLink;
use crate::port::{AuditPort, Port, port};
use crate::storage::unsaved::Store;
use crate::storage::write_behind::{Disk, WriteBehind};

const REMOVE_OLD_JOBS_EVERY: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Ports {
    pub gate: GatePort,
    pub audit: AuditPort,
    pub game: GameLink,
    /// The job that has the acting turn.
    pub turn_holder: watch::Receiver<Option<JobId>>,
    pub plugins: ConnectedPlugins,
    pub start_runner: Box<dyn Fn(RunJob)>,
}

port!(GatePort: CheckSteps, WouldAsk, MayRunJobs, DropJobApproval);

pub(crate) struct Scheduler {
    ports: Ports,
    env: Environment,
    machine: Machine,
    folder: PathBuf,
    disk: Disk,
    /// Finished jobs are read back one at a time, since a journal can have 32 MiB.
    reading: Arc<Semaphore>,
    /// For each job that has changed since the start.
    channels: HashMap<JobId, JobChannels>,
}

/// What the machine's commands about one job act on.
struct JobChannels {
    journal: Arc<WriteBehind<JournalFile>>,
    /// Cancels the call of the newest step.
    cancel_step: Cancellation,
    /// Dropped when the job ends or needs attention.
    watchers: Vec<oneshot::Sender<()>>,
}

impl Scheduler {
    pub fn new(stored: StoredJobs, ports: Ports, env: Environment, tasks: TaskTracker) -> Self {
        let game = CharacterState::of(&ports.game.current());
        Self {
            machine: Machine::new(stored.jobs, game, env.settings.settle, env.clock.both()),
            folder: stored.folder,
            disk: env.disk(tasks, Store::Jobs),
            reading: Arc::new(Semaphore::new(1)),
            channels: HashMap::new(),
            ports,
            env,
        }
    }

    /// Passes an event to the machine, and carries out its commands.
    fn apply<T>(&mut self, ctx: &mut Context<Self>, event: impl FnOnce(&mut Machine) -> T) -> T {
        // The game comes first, since the news of a change may still be on its way.
        let game = CharacterState::of(&self.ports.game.current());
        let (answer, commands) = self.machine.handle(self.env.clock.both(), |machine| {
            machine.follow_game(game);
            machine.follow_turn(self.ports.turn_holder.borrow().clone());
            event(machine)
        });
        for command in commands {
            self.carry_out(command, ctx);
        }
        answer
    }

    /// Like [`apply`](Self::apply), for an event that needs the answer to a query. If the query has
    /// become another meanwhile, that is asked instead.
    fn apply_with_checks<T: 'static>(
        &mut self,
        query: impl Fn(&Machine) -> Result<GateQuery, Refusal> + 'static,
        event: impl FnOnce(&mut Machine, GateChecks) -> Result<T, Refusal> + 'static,
    ) -> ResponseActFuture<Self, Result<T, Refusal>> {
        let asked = match query(&self.machine) {
            Ok(asked) => asked,
            Err(refusal) => return Box::pin(fut::err(refusal)),
        };
        let asking = checks::answer(self.ports.gate.clone(), asked.clone());
        Box::pin(asking.into_actor(self).then(move |checks, this, ctx| {
            let outcome = match query(&this.machine).and_then(|now| asked.still_holds(&now)) {
                Ok(false) => return this.apply_with_checks(query, event),
                Ok(true) => this.apply(ctx, |machine| event(machine, checks)),
                Err(refusal) => Err(refusal),
            };
            Box::pin(fut::ready(outcome))
        }))
    }

    fn carry_out(&mut self, command: Command, ctx: &mut Context<Self>) {
        match command {
            Command::Append { job, offset, bytes } => self.append(job, offset, bytes, ctx),
            Command::Delete(job) => self.delete(&job, ctx),
            Command::StartRunner(job) => self.start_runner(job, None, ctx),
            Command::CancelStep { job, reason } => {
                if let Some(channels) = self.channels.get(&job) {
                    channels.cancel_step.cancel(reason);
                }
            }
            Command::WakeWatchers(job) => {
                if let Some(channels) = self.channels.get_mut(&job) {
                    channels.watchers.clear();
                }
            }
            Command::ResumeAfterOutage { job, owner } => {
                ctx.spawn(self.resume_by_itself(job, owner, PauseKind::Disk));
            }
            Command::DropApproval(job) => self.ports.gate.do_send(DropJobApproval { job }),
            Command::NotifyOwner { plugin, job } => {
                self.ports.plugins.notify(&plugin, Notice::JobChanged { job });
            }
            Command::TellPlayer(news) => self.ports.game.notify_player(&news),
            Command::Audit(entry) => self.ports.audit.note(*entry),
            Command::Redraw => self.env.redraw.request(),
        }
    }

    fn append(&mut self, job: JobId, offset: u64, bytes: Vec<u8>, ctx: &mut Context<Self>) {
        let channels = self.channels.entry(job.clone()).or_insert_with(|| {
            let path = store::path_of(&self.folder, &job);
            let file = JournalFile { path, files: self.env.files.clone() };
            let unwritten = UnwrittenBytes { offset, bytes: Vec::new() };
            JobChannels {
                journal: WriteBehind::new(file, unwritten, self.disk.clone()),
                cancel_step: Cancellation::default(),
                watchers: Vec::new(),
            }
        });
        channels.journal.pending(|unwritten| unwritten.add(UnwrittenBytes { offset, bytes }));
        channels.journal.flush_then(ctx, move |this, outcome, ctx| {
            let Some(channels) = this.channels.get(&job) else { return };
            let stored_bytes = channels.journal.pending(|unwritten| unwritten.offset);
            this.apply(ctx, |machine| match outcome {
                Ok(()) => machine.journal_written(&job),
                Err(refusal) => machine.journal_failed(&job, stored_bytes, refusal),
            });
            this.restore_if_changed(&job, ctx);
        });
    }

    fn delete(&mut self, job: &JobId, ctx: &mut Context<Self>) {
        // A retry may be writing the file just now.
        let written = self.stored(job);
        let channels = self.channels.remove(job);
        let (path, files) = (store::path_of(&self.folder, job), self.env.files.clone());
        ctx.spawn(written.into_actor(self).map(|_, this, _| {
            if let Some(channels) = channels {
                channels.journal.abandon();
            }
            this.disk.tasks.spawn_blocking(move || store::delete(&path, &files));
        }));
    }

    fn start_runner(&self, job: JobInfo, adopted: Option<AdoptCall>, ctx: &Context<Self>) {
        (self.ports.start_runner)(RunJob { job, scheduler: (&ctx.address()).into(), adopted });
    }

    /// Ends a pause whose cause is gone, if the job may run. Resolves once that is stored.
    fn resume_by_itself(
        &mut self,
        job: JobId,
        owner: Asker,
        kind: PauseKind,
    ) -> impl ActorFuture<Self, Output = ()> + use<> {
        let query = move |machine: &Machine| Ok(machine.gate_query(owner.clone(), None));
        self.apply_with_checks(query, move |machine, checks| {
            machine.resume_by_itself(&job, kind, checks);
            Ok(())
        })
        .then(|_, this, _| fut::wrap_future(this.when_all_stored(())))
    }

    /// Resolves once all that has happened to the job is on the disk, or cannot be put there.
    fn stored(&self, job: &JobId) -> impl Future<Output = Result<(), Refusal>> + Send + use<> {
        let stored = OptionFuture::from(self.channels.get(job).map(|it| it.journal.stored()));
        async { stored.await.unwrap_or(Ok(())) }
    }

    /// Gives `reply` once every write that is under way has ended, well or not.
    fn when_all_stored<T: 'static>(&self, reply: T) -> ResponseFuture<T> {
        self.when_all_stored_within(DISK_ANSWER, reply)
    }

    fn when_all_stored_within<T: 'static>(&self, limit: Duration, reply: T) -> ResponseFuture<T> {
        let jobs = self.machine.being_written();
        let journals = jobs.iter().filter_map(|job| Some(&self.channels.get(job)?.journal));
        let stored = join_all(journals.map(|journal| journal.stored_within(limit)));
        Box::pin(async {
            stored.await;
            reply
        })
    }
}

impl Actor for Scheduler {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.apply(ctx, Machine::remove_old_jobs);
        ctx.run_interval(REMOVE_OLD_JOBS_EVERY, |this, ctx| {
            this.apply(ctx, Machine::remove_old_jobs);
        });
        let changes = futures_util::stream::unfold(self.ports.game.state(), |mut game| async {
            game.changed().await.ok().map(|()| ((), game))
        });
        // Every event begins with a look at the game, so an empty one is enough.
        let each =
            fut::wrap_stream(changes).map(|(), this: &mut Self, ctx| this.apply(ctx, |_| ()));
        ctx.spawn(each.finish());
    }
}

/// No step goes on without the scheduler that would store its end.
impl Drop for Scheduler {
    fn drop(&mut self) {
        for channels in self.channels.values() {
            channels.cancel_step.cancel(Refusal::HostRestarted);
        }
    }
}
