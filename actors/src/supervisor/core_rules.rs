//! The rules for the core actors: what follows from the death of each.

use std::time::Duration;

use enumset::{EnumSet, EnumSetType};
use tokio::time::Instant;
use xivmcp_messages::overview::{ActorState, ActorStatus};

use super::fault_budget::FaultBudget;

#[derive(Debug, EnumSetType, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum CoreActor {
    #[strum(to_string = "audit writer")]
    AuditWriter,
    Observer,
    #[strum(to_string = "acting mutex")]
    ActingMutex,
    Gate,
    Supervisor,
    Scheduler,
    #[strum(to_string = "saved jobs")]
    SavedJobs,
}

/// What is to be done about a death.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Recovery {
    /// The living actors whose state rests on the dead one's, which are rebuilt with it.
    pub dependents: EnumSet<CoreActor>,
    /// The calls under way can no longer be checked, so they are cancelled and jobs pause.
    pub stops_calls: bool,
    pub backoff: Duration,
}

#[derive(Default)]
pub(super) struct CoreRules {
    faults: FaultBudget,
    restarting: EnumSet<CoreActor>,
    restarts: [u32; EnumSet::<CoreActor>::variant_count() as usize],
}

impl CoreRules {
    /// `None` if the core actors have died too often, and the host must stop.
    pub fn died(&mut self, actor: CoreActor, now: Instant) -> Option<Recovery> {
        let dependents = match actor {
            // The gate's "Was that you?" and what it knows of spending come from the watches.
            CoreActor::Observer => CoreActor::Gate.into(),
            _ => EnumSet::empty(),
        } - self.restarting;
        // Lines wait for the next audit writer, and the scheduler's steps are cancelled with it.
        let stops_calls =
            !matches!(actor, CoreActor::AuditWriter | CoreActor::Scheduler | CoreActor::SavedJobs);
        self.restarting |= dependents | actor;
        self.faults.charge(now);
        let backoff = self.faults.backoff();
        (!self.faults.is_exhausted()).then_some(Recovery { dependents, stops_calls, backoff })
    }

    pub fn rebuilt(&mut self, actor: CoreActor) {
        self.restarting.remove(actor);
        self.restarts[actor as usize] += 1;
    }

    pub fn statuses(&self) -> Vec<ActorStatus> {
        let status = |actor: CoreActor| ActorStatus {
            name: actor.to_string(),
            plugin: None,
            state: ActorState::restarting_if(self.restarting.contains(actor)),
            restarts: self.restarts[actor as usize],
            calls_in_flight: 0,
        };
        EnumSet::all().iter().map(status).collect()
    }
}
