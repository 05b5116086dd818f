//! The root of the supervision tree: it starts the core actors, and rebuilds them if one dies.
//!
//! They depend on each other too closely for one to come back alone, so all are ended and built
//! again from the disk, just as after a kill. Nothing is checked in between, so nothing runs.

use std::sync::Arc;

use actix::AsyncContext;
use futures_util::future::select_all;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use xivmcp_messages::audit::{AuditEntry, AuditKind};
use xivmcp_messages::{Refusal, refusal, refuse};

use crate::acting_mutex::ActingMutex;
use crate::audit_writer::AuditWriter;
use crate::gate::{self, Gate};
use crate::observer::Observer;
use crate::scheduler::{self, Scheduler};
use crate::services::{Foundation, Generation, Services};
use crate::supervisor::budget::FaultBudget;
use crate::supervisor::child::{self, Exit};
use crate::supervisor::{Directory, Supervisor};

/// In the order in which they start.
pub(crate) const CORE_ACTORS: [&str; 6] =
    ["audit writer", "observer", "acting mutex", "gate", "supervisor", "scheduler"];

pub(crate) struct Living {
    pub services: Services,
    tasks: [AbortOnDropHandle<()>; CORE_ACTORS.len()],
}

pub(crate) async fn build(foundation: &Foundation, rebuilds: u32) -> Result<Living, Refusal> {
    let loading = {
        let Foundation { data_dir, clock, bulletin, .. } = foundation.clone();
        tokio::task::spawn_blocking(move || {
            let log = AuditWriter::open(&data_dir, clock.clone(), bulletin.clone())?;
            let decisions = gate::store::load(&data_dir, &bulletin)?;
            std::io::Result::Ok((log, decisions, scheduler::load(&data_dir, &clock, &bulletin)?))
        })
    };
    let (log, decisions, jobs) = loading.await.unwrap_or_else(|panic| Err(panic.into())).map_err(|error| {
        refusal!(
            "The data folder {} cannot be used: {error}. Make it writable and free some space, or pass another with --data-dir.",
            foundation.data_dir.display()
        )
    })?;

    let (audit, observer, mutex) = (child::context(), child::context(), child::context());
    let (gate, supervisor, scheduler) = (child::context(), child::context(), child::context());
    let services = Services(Arc::new(Generation {
        foundation: foundation.clone(),
        plugins: Directory::default(),
        audit: audit.address(),
        gate: gate.address(),
        mutex: mutex.address(),
        observer: observer.address(),
        scheduler: scheduler.address(),
        supervisor: supervisor.address(),
        calls: TaskTracker::new(),
        disk: TaskTracker::new(),
        ended: CancellationToken::new(),
        rebuilds,
    }));
    let tasks = [
        child::run(audit, log),
        child::run(observer, Observer::new(services.clone())),
        child::run(mutex, ActingMutex::default()),
        child::run(gate, Gate::new(decisions, services.clone())),
        child::run(supervisor, Supervisor::new(services.clone())),
        child::run(scheduler, Scheduler::new(jobs, services.clone())),
    ];
    Ok(Living { services, tasks })
}

/// Keeps a generation alive in `current` until one is ended on purpose, or none can be built.
pub(crate) async fn supervise(
    foundation: Foundation,
    mut living: Living,
    current: watch::Sender<Services>,
) -> Result<(), Refusal> {
    let mut faults = FaultBudget::default();
    loop {
        let Living { services, mut tasks } = living;
        let death = services.ended.run_until_cancelled(select_all(&mut tasks)).await;
        let death = death
            .map(|(joined, index, _)| format!("The {} {}", CORE_ACTORS[index], Exit::from(joined)));
        services.ended.cancel();
        tasks.into_iter().rev().for_each(drop);
        services.disk.close();
        services.disk.wait().await;
        let Some(death) = death else { return Ok(()) };

        tracing::error!("{death}, so the core actors are rebuilt");
        let charge = faults.charge(Instant::now());
        if charge.exhausted {
            refuse!(
                "{death}, the fifth such fault in five minutes, so xivmcp stops. Please report this, with the traces in the data folder."
            );
        }
        tokio::time::sleep(charge.backoff).await;
        living = build(&foundation, services.rebuilds + 1).await?;
        let notice =
            format!("{death}. xivmcp restarted itself from what was stored, and jobs are paused.");
        living.services.note(AuditEntry::new(AuditKind::Restart, &notice));
        foundation.bulletin.warn("rebuilt", notice);
        current.send_replace(living.services.clone());
        foundation.tool_changes.send_replace(());
    }
}
