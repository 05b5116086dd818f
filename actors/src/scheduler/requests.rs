//! Starting, reading and controlling jobs. An answer never tells of more than is on the disk.

use std::cmp::Reverse;
use std::future::ready;
use std::sync::Arc;

use actix::prelude::*;
use tokio::sync::oneshot;
use xivmcp_messages::actor::gate::{CheckSteps, DropJobApproval, MayRunJobs};
use xivmcp_messages::actor::scheduler::{
    AwaitJob, ControlJob, GetJob, JobUpdate, ListJobs, StartJob, UpdateJob,
};
use xivmcp_messages::ids::{Asker, JobId};
use xivmcp_messages::job::{Controller, JobControl, JobView, Step, StepSpec};
use xivmcp_messages::limits::{FINISHED_JOBS, UNFINISHED_JOBS_PER_OWNER};
use xivmcp_messages::{Refusal, refusal, refuse, text};

use super::control::{self, Change, Leave};
use super::event::{Charter, Event};
use super::slot::Slot;
use super::{Scheduler, audit_line, plan, store, view};
use crate::port::Port;

const NAME_CHARS: usize = 120;
/// So many finished jobs fit one message to a plugin.
const LISTED_TO_A_PLUGIN: usize = 1000;

type Answer = Result<JobView, Refusal>;

impl Scheduler {
    /// Asks the gate about an owner and some steps' tools, and goes on while its word still holds.
    pub(super) fn with_leave<T: 'static>(
        &mut self,
        owner: Asker,
        tools: Vec<String>,
        then: impl FnOnce(&mut Self, Leave, &mut Context<Self>) -> ResponseFuture<T> + 'static,
    ) -> ResponseActFuture<Self, T> {
        let (gate, halts) = (self.ports.gate.clone(), self.halts);
        let steps = CheckSteps { owner: owner.clone(), tools: tools.clone() };
        let may_run = MayRunJobs { owner: owner.clone() };
        let count = tools.len();
        let asking = async move {
            let tools = gate.send(steps).await.unwrap_or_else(|gone| vec![Err(gone.into()); count]);
            Leave {
                tools,
                to_run: gate.send(may_run).await.unwrap_or_else(|gone| Err(gone.into())),
            }
        };
        Box::pin(asking.into_actor(self).then(move |mut leave, this, ctx| {
            if this.halts != halts {
                return this.with_leave(owner, tools, then);
            }
            if this.stopping {
                leave.to_run = Err(MailboxError::Closed.into());
            }
            this.follow_game(ctx);
            Box::pin(then(this, leave, ctx).into_actor(this))
        }))
    }

    /// Another plugin's job answers exactly like one that does not exist.
    fn find(&self, id: &JobId, by: &Controller) -> Result<&Slot, Refusal> {
        let slot = self.slots.get(id).filter(|slot| slot.job.is_visible_to(by));
        slot.ok_or_else(|| {
            refusal!("There is no job with that id. List the jobs to see their ids.")
        })
    }

    pub(super) fn create(
        &mut self,
        owner: Asker,
        name: Arc<str>,
        steps: Vec<Arc<Step>>,
        handed_over: bool,
    ) -> &mut Slot {
        let (id, order) = (JobId::random(), self.next_order);
        self.next_order += 1;
        let charter = Charter { id: id.clone(), name, owner, order, handed_over, steps };
        let slot = Slot::create(charter, self.env.clock.now());
        let detail = match handed_over {
            true => "A slow call goes on as this job.".to_owned(),
            false => format!("Started, with {}.", text::count(slot.job.total, "step")),
        };
        self.ports.audit.note(audit_line(&slot.job, "start", &detail));
        self.slots.entry(id).or_insert(slot)
    }

    fn start(
        &mut self,
        start: StartJob,
        leave: Leave,
        ctx: &mut Context<Self>,
    ) -> Result<JobId, Refusal> {
        let StartJob { owner, name, steps } = start;
        leave.to_run?;
        let unfinished =
            self.select(|slot| slot.job.end.is_none() && slot.job.ticket.owner == owner);
        if unfinished.len() >= UNFINISHED_JOBS_PER_OWNER {
            refuse!(
                "One owner may have {UNFINISHED_JOBS_PER_OWNER} unfinished jobs, and that limit is reached. Let one finish, or cancel one."
            );
        }
        if steps.is_empty() {
            refuse!("The job has no steps. Give it at least one.");
        }
        let steps = plan::check(&[], steps, &leave.tools)?;
        let name = text::line(&name, NAME_CHARS);
        if name.is_empty() {
            refuse!("The job has no name. Give it one that tells the player what it is for.");
        }
        let id = self.create(owner, name.into(), steps, false).job.ticket.id.clone();
        let bound = self.sight.character.clone().map(|character| Event::Bound(Some(character)));
        self.commit(&id, bound, ctx);
        Ok(id)
    }

    fn change(
        &mut self,
        id: JobId,
        by: Controller,
        change: Change,
        resume: Option<bool>,
    ) -> ResponseActFuture<Self, Answer> {
        let (decision, verb, specs) = match &change {
            Change::Resume => ("resume", "resumed it", &[][..]),
            Change::Retry => ("retry", "retried a step", &[][..]),
            Change::Skip => ("skip", "skipped a step", &[][..]),
            Change::Append(specs) => ("append", "appended steps", &specs[..]),
            Change::ReplaceRemaining(specs) => ("replace_remaining", "replaced steps", &specs[..]),
        };
        let found = self.find(&id, &by).and_then(|slot| {
            let owner = slot.job.ticket.owner.clone();
            // Steps for a plugin's job are refused, and must not leave sections on its card.
            let tools = if owner == Asker::Assistant { tools_of(specs)? } else { Vec::new() };
            Ok((owner, tools))
        });
        let (owner, tools) = match found {
            Ok(found) => found,
            Err(refusal) => return Box::pin(fut::ready(Err(refusal))),
        };
        self.with_leave(owner, tools, move |this, mut leave, ctx| {
            let replaces = matches!(change, Change::ReplaceRemaining(_));
            let changed = this.find(&id, &by).and_then(|Slot { job, journal, attempt, .. }| {
                let winds_down = attempt.as_ref().is_some_and(|attempt| attempt.stopped);
                leave.to_run = leave.to_run.and(this.sight.check(job.character.as_ref()));
                let events = control::change(job, winds_down, &by, change, resume, leave)?;
                journal.check_room().map(|()| events)
            });
            let changed = changed.map(|events| {
                if replaces {
                    // The answer `job` was given for the steps as they were.
                    this.ports.gate.do_send(DropJobApproval { job: id.clone() });
                }
                let detail = format!("{} {verb}.", control::name_of(&by));
                this.commit_control(&id, events, (decision, &detail), ctx);
            });
            this.answer_change(changed, &id, by, ctx)
        })
    }

    fn answer_change(
        &mut self,
        changed: Result<(), Refusal>,
        id: &JobId,
        by: Controller,
        ctx: &mut Context<Self>,
    ) -> ResponseFuture<Answer> {
        if let Err(refusal) = changed {
            return Box::pin(ready(Err(refusal)));
        }
        let saved = self.slots.get_mut(id).map(|slot| slot.journal.saved());
        let shown = self.show(id, by, ctx);
        Box::pin(async move {
            if let Some(saved) = saved {
                saved.await.map_err(|trouble| {
                    refusal!("That is in force, but a restart would lose it. {trouble}")
                })?;
            }
            shown.await
        })
    }

    /// The job as it is now. A finished one is read back from its journal.
    fn show(&self, id: &JobId, by: Controller, ctx: &Context<Self>) -> ResponseFuture<Answer> {
        let slot = match self.find(id, &by) {
            Ok(slot) if slot.job.is_shed() => slot,
            found => {
                let shown = found.map(|slot| view::whole(&slot.job, slot.activity(), &by));
                return Box::pin(ready(shown));
            }
        };
        let id = slot.job.ticket.id.clone();
        let (path, warnings) = (store::path_of(&self.folder, &id), self.env.warnings.clone());
        let scheduler = ctx.address();
        let reading = self.disk.spawn_blocking(move || match store::read(&path) {
            Ok((job, _)) => Ok(view::whole(&job, None, &by)),
            Err(error) => {
                if error.is_damage() {
                    store::report(&[store::give_up(&path, &error)], &warnings);
                    scheduler.do_send(SetAside(id));
                }
                refuse!("The job's journal cannot be read: {error}. The audit log still lists its calls.")
            }
        });
        Box::pin(async { reading.await.map_err(|_| MailboxError::Closed)? })
    }
}

fn tools_of(specs: &[StepSpec]) -> Result<Vec<String>, Refusal> {
    plan::check_count(specs.len())?;
    Ok(specs.iter().map(|spec| spec.tool.clone()).collect())
}

impl Handler<StartJob> for Scheduler {
    type Result = ResponseActFuture<Self, Answer>;

    fn handle(&mut self, start: StartJob, _: &mut Context<Self>) -> Self::Result {
        let tools = match tools_of(&start.steps) {
            Ok(tools) => tools,
            Err(refusal) => return Box::pin(fut::ready(Err(refusal))),
        };
        let by = Controller::from(start.owner.clone());
        self.with_leave(start.owner.clone(), tools, move |this, leave, ctx| {
            let started = this.start(start, leave, ctx).and_then(|id| {
                let slot = this.slots.get_mut(&id).ok_or(MailboxError::Closed)?;
                Ok((view::whole(&slot.job, None, &by), slot.journal.saved()))
            });
            Box::pin(async {
                let (job, saved) = started?;
                saved.await.map(|()| job)
            })
        })
    }
}

impl Handler<GetJob> for Scheduler {
    type Result = ResponseFuture<Answer>;

    fn handle(&mut self, GetJob { id, by }: GetJob, ctx: &mut Context<Self>) -> Self::Result {
        let (shown, saved) = (self.show(&id, by, ctx), self.saved(&[id]));
        Box::pin(async { futures_util::join!(shown, saved).0 })
    }
}

impl Handler<ListJobs> for Scheduler {
    type Result = ResponseFuture<Vec<JobView>>;

    fn handle(&mut self, ListJobs { by }: ListJobs, _: &mut Context<Self>) -> Self::Result {
        let mut slots: Vec<_> =
            self.slots.values().filter(|it| it.job.is_visible_to(&by)).collect();
        slots.sort_by_key(|slot| Reverse(slot.job.ticket.order));
        let most = if let Controller::Plugin(_) = by { LISTED_TO_A_PLUGIN } else { FINISHED_JOBS };
        let mut finished = 0..most;
        slots.retain(|slot| slot.job.end.is_none() || finished.next().is_some());
        let jobs = slots.into_iter().map(|slot| slot.summary(&by)).collect();
        let saved =
            self.saved(&self.select(|it| !it.journal.is_saved() && it.job.is_visible_to(&by)));
        Box::pin(async {
            saved.await;
            jobs
        })
    }
}

impl Handler<ControlJob> for Scheduler {
    type Result = ResponseActFuture<Self, Answer>;

    fn handle(&mut self, request: ControlJob, ctx: &mut Context<Self>) -> Self::Result {
        let ControlJob { id, by, control } = request;
        let (decision, verb) = match control {
            JobControl::Resume => return self.change(id, by, Change::Resume, None),
            JobControl::Retry => return self.change(id, by, Change::Retry, None),
            JobControl::Skip => return self.change(id, by, Change::Skip, None),
            JobControl::Pause => ("pause", "paused"),
            JobControl::Cancel => ("cancel", "cancelled"),
        };
        let detail = format!("{} {verb} it.", control::name_of(&by));
        let changed = self.find(&id, &by).and_then(|slot| control::stop(&slot.job, &by, control));
        let changed =
            changed.map(|events| self.commit_control(&id, events, (decision, &detail), ctx));
        Box::pin(self.answer_change(changed, &id, by, ctx).into_actor(self))
    }
}

impl Handler<UpdateJob> for Scheduler {
    type Result = ResponseActFuture<Self, Answer>;

    fn handle(&mut self, request: UpdateJob, _: &mut Context<Self>) -> Self::Result {
        let change = match request.update {
            JobUpdate::Retry => Change::Retry,
            JobUpdate::Skip => Change::Skip,
            JobUpdate::Append(steps) => Change::Append(steps),
            JobUpdate::ReplaceRemaining(steps) => Change::ReplaceRemaining(steps),
        };
        self.change(request.id, Controller::Assistant, change, request.resume)
    }
}

impl Handler<AwaitJob> for Scheduler {
    type Result = ResponseFuture<()>;

    fn handle(
        &mut self,
        AwaitJob { id, at_most }: AwaitJob,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let (watcher, stopped) = oneshot::channel::<()>();
        if let Some(slot) = self.slots.get_mut(&id).filter(|slot| slot.job.is_active()) {
            slot.watchers.retain(|watcher| !watcher.is_closed());
            slot.watchers.push(watcher);
        }
        Box::pin(async move { drop(tokio::time::timeout(at_most, stopped).await) })
    }
}

/// A finished job's journal was found damaged.
struct SetAside(JobId);

impl Message for SetAside {
    type Result = ();
}

impl Handler<SetAside> for Scheduler {
    type Result = ();

    fn handle(&mut self, SetAside(id): SetAside, _: &mut Context<Self>) {
        self.slots.remove(&id);
        self.env.redraw.request();
    }
}
