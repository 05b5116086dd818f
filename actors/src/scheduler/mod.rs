//! The job scheduler.
//!
//! [`control`] and [`plan`] decide what may happen to a job, [`job`] applies the resulting events,
//! and [`journal`] stores them. The actor only carries that out: every change goes through
//! [`Scheduler::commit`], and nothing is run or answered before it is on the disk.

mod backlog;
mod character;
mod control;
mod event;
mod job;
pub mod journal;
mod pausing;
pub mod placeholder;
mod plan;
mod requests;
mod retention;
mod runner;
mod saving;
mod slot;
mod store;
#[cfg(test)]
mod tests;
mod view;

use std::collections::HashMap;
use std::path::PathBuf;

use actix::prelude::*;
use tokio_util::task::TaskTracker;
use xivmcp_messages::actor::gate::{CheckSteps, DropJobApproval, MayRunJobs};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::call::JobTicket;
use xivmcp_messages::ids::JobId;
use xivmcp_messages::job::JobState;
use xivmcp_messages::refusal;

use self::character::Sight;
use self::event::Event;
use self::job::Job;
pub(crate) use self::runner::{Advance, Heard, News, Next, RunJob, RunnerPort};
use self::slot::Slot;
pub(crate) use self::store::{Stored, check, load};
use crate::alarm::Alarm;
use crate::connected_plugins::ConnectedPlugins;
use crate::environment::Environment;
use crate::port::{AuditPort, Port, port};

pub(crate) struct Ports {
    pub gate: GatePort,
    pub audit: AuditPort,
    pub game: tokio::sync::watch::Receiver<xivmcp_messages::game::Game>,
    pub plugins: ConnectedPlugins,
    pub start_runner: Box<dyn Fn(RunJob)>,
}

port!(GatePort: CheckSteps, MayRunJobs, DropJobApproval);

pub(crate) struct Scheduler {
    ports: Ports,
    env: Environment,
    disk: TaskTracker,
    folder: PathBuf,
    slots: HashMap<JobId, Slot>,
    next_order: u64,
    /// The game, as the jobs last had it.
    sight: Sight,
    /// Counts the orders to halt jobs. What the gate said before the last of them is stale.
    halts: u64,
    /// The host is stopping, so nothing starts any more.
    stopping: bool,
    alarm: Alarm,
}

impl Scheduler {
    pub fn new(
        Stored { folder, slots }: Stored,
        ports: Ports,
        env: Environment,
        disk: TaskTracker,
    ) -> Self {
        let sight = Sight::before(&ports.game.borrow());
        Self {
            folder,
            next_order: slots.iter().map(|slot| slot.job.ticket.order).max().unwrap_or(0) + 1,
            slots: slots.into_iter().map(|slot| (slot.job.ticket.id.clone(), slot)).collect(),
            sight,
            halts: 0,
            stopping: false,
            alarm: Alarm::default(),
            ports,
            env,
            disk,
        }
    }

    /// The jobs that `wanted` picks, oldest first.
    fn select(&self, wanted: impl Fn(&Slot) -> bool) -> Vec<JobId> {
        let mut found: Vec<_> = self.slots.values().filter(|slot| wanted(slot)).collect();
        found.sort_by_key(|slot| slot.job.ticket.order);
        found.into_iter().map(|slot| slot.job.ticket.id.clone()).collect()
    }

    /// Applies events to a job, and sets going whatever its new state calls for.
    fn commit(
        &mut self,
        id: &JobId,
        events: impl IntoIterator<Item = Event>,
        ctx: &mut Context<Self>,
    ) {
        let Some(slot) = self.slots.get_mut(id) else { return };
        let was_open = slot.job.end.is_none();
        let at = self.env.clock.now();
        events.into_iter().for_each(|event| slot.record(at, event));
        self.reconcile(id, was_open, ctx);
    }

    /// Brings the job's step, the gate and the disk in line with its state.
    fn reconcile(&mut self, id: &JobId, was_open: bool, ctx: &mut Context<Self>) {
        let Some(slot) = self.slots.get_mut(id) else { return };
        let job = &slot.job;
        if let Some(replaced) = slot.attempt.take_if(|_| !job.step_runs()) {
            replaced.cancel.cancel(refusal!("Its step was replaced."));
        }
        if !job.is_active() {
            slot.watchers.clear();
            if let Some(attempt) = slot.attempt.as_mut().filter(|attempt| !attempt.stopped) {
                attempt.stopped = true;
                attempt.cancel.cancel(refusal!("Its job was {}.", job.state().id()));
            }
        } else if !slot.has_runner {
            slot.has_runner = true;
            let scheduler = (&ctx.address()).into();
            (self.ports.start_runner)(RunJob { job: job.ticket.clone(), scheduler, adopted: None });
        }
        if was_open && job.end.is_some() {
            self.ports.gate.do_send(DropJobApproval { job: id.clone() });
            if job.state() != JobState::Cancelled {
                let outcome = if job.state() == JobState::Completed { "ok" } else { "failed" };
                let entry = audit_line(job, "end", &format!("It ended as {}.", job.state().id()));
                self.ports.audit.note(AuditEntry { outcome: Some(outcome.to_owned()), ..entry });
            }
        }
        self.env.redraw.request();
        self.save(id, ctx);
    }

    /// Commits what somebody did to a job, with its audit line.
    fn commit_control(
        &mut self,
        id: &JobId,
        events: Vec<Event>,
        (decision, detail): (&str, &str),
        ctx: &mut Context<Self>,
    ) {
        if let Some(slot) = self.slots.get(id).filter(|_| !events.is_empty()) {
            self.ports.audit.note(audit_line(&slot.job, decision, detail));
            self.commit(id, events, ctx);
        }
    }
}

fn audit_line(job: &Job, decision: &str, detail: &str) -> AuditEntry {
    let JobTicket { id, name, owner, .. } = &job.ticket;
    tracing::debug!(job = %id, asker = %owner, decision, "{detail}");
    AuditEntry {
        job_id: Some(id.clone()),
        plugin: owner.plugin().cloned(),
        asker: Some(owner.clone()),
        ..AuditEntry::new(AuditKind::Job, format!("Job \"{name}\": {detail}")).decided(decision)
    }
}

impl Actor for Scheduler {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        character::watch(self, ctx);
        self.keep_house(ctx);
    }
}

/// No step goes on without the scheduler that would store its end.
impl Drop for Scheduler {
    fn drop(&mut self) {
        for attempt in self.slots.values().filter_map(|slot| slot.attempt.as_ref()) {
            attempt.cancel.cancel(xivmcp_messages::Refusal::HostRestarted);
        }
    }
}
