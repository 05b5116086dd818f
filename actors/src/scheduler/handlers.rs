//! The scheduler's messages, each handed to the machine. No answer tells of more than is stored.

use actix::prelude::*;
use futures_util::FutureExt;
use jiff::Timestamp;
use tokio::sync::oneshot;
use xivmcp_messages::actor::gate::WouldAsk;
use xivmcp_messages::actor::scheduler::*;
use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::job::{Controller, DryRun, DryRunStep, JobControl, JobView, Would};
use xivmcp_messages::limits::DISK_ANSWER;
use xivmcp_messages::step::PlannedStep;
use xivmcp_messages::{Refusal, refusal};

use super::control::JobChange;
use super::event::PauseKind;
use super::machine::Machine;
use super::steps::NewSteps;
use super::view::{Detail, Viewed};
use super::{Scheduler, checks, store};
use crate::port::Port;
use crate::storage::write_behind::BRIEF_WAIT;

type JobResponse = ResponseActFuture<Scheduler, Result<JobView, Refusal>>;

impl Scheduler {
    fn change(
        &mut self,
        id: JobId,
        by: Controller,
        change: JobChange,
        resume: Option<bool>,
    ) -> JobResponse {
        let asked = (id.clone(), by.clone(), change.clone());
        let query = move |machine: &Machine| {
            let (id, by, change) = &asked;
            machine.query_to_change(id, by, change)
        };
        let changing = self.apply_with_checks(query, move |machine, checks| {
            machine.change(&id, &by, change, resume, checks).map(|()| (id, by))
        });
        Box::pin(changing.and_then(|(id, by), this, _| this.show_changed(id, by)))
    }

    /// The job as a change has left it, once that is stored.
    fn show_changed(&mut self, id: JobId, by: Controller) -> JobResponse {
        let stored = self.stored(&id).into_actor(self).map_err(|failure, _, _| {
            refusal!("That is in force, but a restart would lose it. {failure}")
        });
        let shown = self.show(id, by, Detail::Whole);
        Box::pin(stored.and_then(|(), _, _| shown))
    }

    /// The job as it is now, once that is stored or cannot be.
    fn get(
        &mut self,
        id: JobId,
        by: Controller,
        detail: Detail,
        ctx: &mut Context<Self>,
    ) -> JobResponse {
        self.apply(ctx, |_| ());
        let stored = self.stored(&id).into_actor(self);
        let shown = self.show(id, by, detail);
        Box::pin(stored.then(|_, _, _| shown))
    }

    /// The job as it is now. A finished one is read back from its journal.
    fn show(&mut self, id: JobId, by: Controller, detail: Detail) -> JobResponse {
        if let Some(shown) = self.machine.view(&id, &by, &detail) {
            return Box::pin(fut::ready(shown));
        }
        let path = store::path_of(&self.folder, &id);
        let (env, turn, tasks) = (self.env.clone(), self.reading.clone(), self.disk.tasks.clone());
        let read = move || {
            store::read_again(&path, &env).map(|job| Viewed::stored(&job, &by).with(&detail))
        };
        let reading = tokio::time::timeout(DISK_ANSWER, async move {
            let _turn = turn.acquire().await;
            tasks.spawn_blocking(read).await
        });
        Box::pin(reading.into_actor(self).map(move |read, this, ctx| {
            read.map_err(|_| Refusal::DiskHung)?.map_err(|_| MailboxError::Closed)?.map_err(|error| {
                if error.is_damage() {
                    this.channels.remove(&id);
                    this.apply(ctx, |machine| machine.journal_damaged(&id));
                }
                refusal!("The job's journal cannot be read: {error}. The audit log still lists its calls.")
            })?
        }))
    }
}

impl Handler<StartJob> for Scheduler {
    type Result = JobResponse;

    fn handle(&mut self, StartJob { owner, job }: StartJob, _: &mut Context<Self>) -> JobResponse {
        let (asker, name, steps) = (owner.clone(), job.name.clone(), NewSteps::of_job(job));
        let query =
            move |machine: &Machine| Ok(machine.gate_query(asker.clone(), Some(steps.clone())));
        let starting = self.apply_with_checks(query, move |machine, checks| {
            machine.start(JobId::random(), owner, &name, checks)
        });
        Box::pin(
            starting.and_then(|job, this, _| {
                this.stored(&job.id).into_actor(this).map_ok(|(), _, _| job)
            }),
        )
    }
}

impl Handler<DryRunJob> for Scheduler {
    type Result = ResponseActFuture<Self, Result<DryRun, Refusal>>;

    fn handle(
        &mut self,
        DryRunJob { owner, job }: DryRunJob,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let (gate, name) = (self.ports.gate.clone(), job.name.clone());
        let checking = checks::dry_run(gate.clone(), owner.clone(), NewSteps::of_job(job));
        let planning = checking.into_actor(self).map(move |checked, this, ctx| {
            let checked = checked?;
            let planned = this.apply(ctx, |machine| machine.dry_run(&owner, &name, checked))?;
            Ok::<_, Refusal>((owner, planned))
        });
        Box::pin(planning.and_then(|(owner, (steps, refusal)), _, _| {
            fut::wrap_future(async move {
                let tools = steps.iter().map(|planned| planned.step.tool.clone()).collect();
                let asks = gate.send(WouldAsk { owner, tools }).await?;
                let steps = steps.into_iter().zip(asks).map(dry_run_step).collect();
                Ok(DryRun { refusal: refusal.map(|it| it.to_string()), steps })
            })
        }))
    }
}

fn dry_run_step((planned, asks): (PlannedStep, Result<bool, Refusal>)) -> DryRunStep {
    DryRunStep {
        id: planned.step.id.clone(),
        tool: planned.step.tool.clone(),
        would: match asks {
            Ok(false) => Would::Run,
            Ok(true) => Would::Ask,
            Err(_) => Would::BeRefused,
        },
        reason: asks.err().map(|refusal| refusal.to_string()),
        max_runs: planned.max_runs,
    }
}

impl Handler<GetJob> for Scheduler {
    type Result = JobResponse;

    fn handle(&mut self, GetJob { id, by }: GetJob, ctx: &mut Context<Self>) -> JobResponse {
        self.get(id, by, Detail::Whole, ctx)
    }
}

impl Handler<GetJobPart> for Scheduler {
    type Result = JobResponse;

    fn handle(
        &mut self,
        GetJobPart { id, by, step }: GetJobPart,
        ctx: &mut Context<Self>,
    ) -> JobResponse {
        self.get(id, by, step.map_or(Detail::Summary, Detail::Step), ctx)
    }
}

impl Handler<ListJobs> for Scheduler {
    type Result = ResponseFuture<Vec<JobView>>;

    fn handle(&mut self, ListJobs { by }: ListJobs, ctx: &mut Context<Self>) -> Self::Result {
        let jobs = self.apply(ctx, |machine| machine.list(&by));
        self.when_all_stored_within(BRIEF_WAIT, jobs)
    }
}

impl Handler<ControlJob> for Scheduler {
    type Result = JobResponse;

    fn handle(&mut self, request: ControlJob, ctx: &mut Context<Self>) -> JobResponse {
        let ControlJob { id, by, control } = request;
        let stopped = match control {
            JobControl::Resume => return self.change(id, by, JobChange::Resume, None),
            JobControl::Retry => return self.change(id, by, JobChange::Retry, None),
            JobControl::Skip => return self.change(id, by, JobChange::Skip, None),
            JobControl::Pause => self.apply(ctx, |machine| machine.pause(&id, &by)),
            JobControl::Cancel => self.apply(ctx, |machine| machine.cancel(&id, &by)),
        };
        match stopped {
            Ok(()) => self.show_changed(id, by),
            Err(refusal) => Box::pin(fut::err(refusal)),
        }
    }
}

impl Handler<UpdateJob> for Scheduler {
    type Result = JobResponse;

    fn handle(&mut self, request: UpdateJob, _: &mut Context<Self>) -> JobResponse {
        let change = match request.update {
            JobUpdate::Retry => JobChange::Retry,
            JobUpdate::Skip => JobChange::Skip,
            JobUpdate::Append(steps) => JobChange::Append(steps),
            JobUpdate::ReplaceRemaining(steps) => JobChange::ReplaceRemaining(steps),
        };
        self.change(request.id, Controller::Assistant, change, request.resume)
    }
}

impl Handler<AwaitJob> for Scheduler {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, request: AwaitJob, _: &mut Context<Self>) -> Self::Result {
        let AwaitJob { id, at_most } = request;
        let (watcher, stopped) = oneshot::channel::<()>();
        if let Some(channels) = self.channels.get_mut(&id).filter(|_| self.machine.is_active(&id)) {
            channels.watchers.retain(|watcher| !watcher.is_closed());
            channels.watchers.push(watcher);
        }
        Box::pin(tokio::time::timeout(at_most, stopped).map(drop))
    }
}

impl Handler<BeginInvoke> for Scheduler {
    type Result = ResponseFuture<Result<(), Refusal>>;

    fn handle(
        &mut self,
        BeginInvoke { job }: BeginInvoke,
        ctx: &mut Context<Self>,
    ) -> Self::Result {
        match self.apply(ctx, |machine| machine.begin_invoke(&job)) {
            Ok(()) => Box::pin(self.stored(&job)),
            Err(refusal) => Box::pin(fut::err(refusal)),
        }
    }
}

impl Handler<KeepDeadline> for Scheduler {
    type Result = ResponseFuture<Timestamp>;

    fn handle(&mut self, request: KeepDeadline, ctx: &mut Context<Self>) -> Self::Result {
        let KeepDeadline { job, deadline } = request;
        let deadline = self.apply(ctx, |machine| machine.keep_deadline(&job, deadline));
        Box::pin(self.stored(&job).map(move |_| deadline))
    }
}

impl Handler<PauseJobs> for Scheduler {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, request: PauseJobs, ctx: &mut Context<Self>) -> Self::Result {
        self.apply(ctx, |machine| machine.pause_many(&request.cause, &request.reason));
        self.when_all_stored(())
    }
}

impl Handler<ResumeAfterLift> for Scheduler {
    type Result = ResponseActFuture<Self, ()>;

    fn handle(&mut self, request: ResumeAfterLift, _: &mut Context<Self>) -> Self::Result {
        let jobs = futures_util::stream::iter(self.machine.paused_by_suspension(&request.plugin));
        let owner = Asker::Plugin(request.plugin);
        // One after the other, so that the oldest is first to ask for the turn.
        let each = fut::wrap_stream(jobs).then(move |job, this: &mut Self, _| {
            this.resume_by_itself(job, owner.clone(), PauseKind::Suspension)
        });
        Box::pin(each.finish())
    }
}

impl Handler<DisownJobs> for Scheduler {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, request: DisownJobs, ctx: &mut Context<Self>) -> Self::Result {
        self.apply(ctx, |machine| machine.disown(request.plugin));
        self.when_all_stored(())
    }
}
