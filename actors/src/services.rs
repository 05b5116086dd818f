//! What every actor and every call can reach.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use actix::Addr;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::audit_writer::{Durability, Record};
use xivmcp_messages::audit::AuditEntry;
use xivmcp_messages::settings::Settings;

use crate::acting_mutex::ActingMutex;
use crate::audit_writer::AuditWriter;
use crate::bulletin::Bulletin;
use crate::clock::Clock;
use crate::game_link::GameLink;
use crate::gate::Gate;
use crate::observer::Observer;
use crate::own_tools::OwnTools;
use crate::scheduler::Scheduler;
use crate::supervisor::{Directory, Supervisor};

const DISK_PATIENCE: Duration = Duration::from_secs(10);

/// One generation of core actors. If any of them dies, a new generation takes the place of all.
#[derive(Clone)]
pub(crate) struct Services(pub Arc<Generation>);

/// What outlives a generation.
#[derive(Clone)]
pub(crate) struct Foundation {
    pub data_dir: PathBuf,
    pub settings: Settings,
    pub clock: Clock,
    pub bulletin: Bulletin,
    pub tool_changes: watch::Sender<()>,
    pub own_tools: Arc<OwnTools>,
    pub game: GameLink,
}

pub(crate) struct Generation {
    pub foundation: Foundation,
    pub plugins: Directory,
    pub audit: Addr<AuditWriter>,
    pub gate: Addr<Gate>,
    pub mutex: Addr<ActingMutex>,
    pub observer: Addr<Observer>,
    pub scheduler: Addr<Scheduler>,
    pub supervisor: Addr<Supervisor>,
    /// The calls and steps under way, which a stopping host waits for.
    pub calls: TaskTracker,
    /// Blocking writes, which must end before the next generation reads the files.
    pub disk: TaskTracker,
    pub ended: CancellationToken,
    /// How many generations came before.
    pub rebuilds: u32,
}

impl Deref for Services {
    type Target = Generation;

    fn deref(&self) -> &Generation {
        &self.0
    }
}

impl Deref for Generation {
    type Target = Foundation;

    fn deref(&self) -> &Foundation {
        &self.foundation
    }
}

impl Services {
    /// Runs a task that ends with this generation, at the latest.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<Option<()>> {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(task))
    }

    /// Appends an audit line without waiting for it.
    pub fn note(&self, entry: AuditEntry) {
        self.audit.do_send(Record { entry, durability: Durability::Written });
    }

    pub async fn record(&self, entry: AuditEntry, durability: Durability) -> Result<(), Refusal> {
        within_disk_patience(self.audit.send(Record { entry, durability })).await
    }
}

/// The reply of an actor that waits for the disk, unless the disk hangs.
pub(crate) async fn within_disk_patience(
    reply: impl Future<Output = Result<Result<(), Refusal>, actix::MailboxError>>,
) -> Result<(), Refusal> {
    let hung =
        |_| Refusal::new("The disk has not answered for 10 seconds. Try again once it does.");
    tokio::time::timeout(DISK_PATIENCE, reply).await.map_err(hung)??
}

/// What an event set going in other actors. It goes on whether or not anybody waits for it.
#[derive(Default)]
pub(crate) struct Consequences(Vec<JoinHandle<()>>);

impl Consequences {
    /// Takes the reply to a `send`, whose message actix would drop if nobody held the reply.
    pub fn add(&mut self, reply: impl Future + Send + 'static) {
        self.0.push(tokio::spawn(async move { drop(reply.await) }));
    }

    pub async fn done(self) {
        futures_util::future::join_all(self.0).await;
    }

    /// A handler's response: `reply`, once all of them are done.
    pub fn then<T: 'static>(self, reply: T) -> actix::ResponseFuture<T> {
        Box::pin(async move {
            self.done().await;
            reply
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_disk_that_hangs_is_given_up() {
        let started = tokio::time::Instant::now();
        let refusal = within_disk_patience(std::future::pending()).await.unwrap_err();
        assert!(refusal.message().contains("has not answered for 10 seconds"));
        assert_eq!(started.elapsed(), Duration::from_secs(10));
    }
}
