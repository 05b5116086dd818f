//! The practice game: a small world to try plugins in without risking a character.
//!
//! It reaches the host only as a game link over the IPC, so the host treats it like the real game.

mod action;
pub(crate) mod content;
mod link;
mod reporter;
mod routes;
mod store;
mod view;
mod world;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{SetOnce, broadcast, watch};
use tokio::time::Instant;
use xivmcp_messages::{Refusal, refuse};

pub use self::action::{Doer, InstallState, PracticeAction};
pub use self::routes::routes;
pub use self::view::{ChatLine, MarketListing, PracticePlugin, View};
use self::world::{Snapshot, World};
use crate::data_dir::Secret;

/// The built-in bridges whose targets the game imitates.
pub const BRIDGES: [&str; 3] = ["ArtisanBridge", "GatherBuddyRebornBridge", "LifestreamBridge"];

const TICK: Duration = Duration::from_millis(50);
const UNSENT_SNAPSHOTS: usize = 1024;

type JobStarter = Box<dyn Fn() -> BoxFuture<'static, Result<(), Refusal>> + Send + Sync>;

/// Something that the demo's tour has the player do.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumCount,
)]
#[serde(rename_all = "snake_case")]
pub enum Milestone {
    EnabledHello,
    EnabledLucky,
    EnabledMiner,
    ApprovedPurchase,
    CaughtCheat,
    CompletedJob,
}

/// A handle on the practice game. Its clones share one world, which lives in memory alone until
/// [`store_in`](Self::store_in).
#[derive(Clone)]
pub struct Practice(Arc<Shared>);

struct Shared {
    world: Mutex<World>,
    history: broadcast::Sender<Snapshot>,
    milestones: Mutex<BTreeSet<Milestone>>,
    /// Counts the changes.
    revision: watch::Sender<u64>,
    /// Nobody needs to wait for the disk about the changes up to this one.
    stored_revision: watch::Sender<u64>,
    linked: SetOnce<()>,
    sample_job: OnceLock<JobStarter>,
}

impl Default for Practice {
    fn default() -> Self {
        Self(Arc::new(Shared {
            world: Mutex::new(World::new(Instant::now())),
            history: broadcast::Sender::new(UNSENT_SNAPSHOTS),
            milestones: Mutex::default(),
            revision: watch::Sender::new(0),
            stored_revision: watch::Sender::new(store::NO_WAITING),
            linked: SetOnce::new(),
            sample_job: OnceLock::new(),
        }))
    }
}

impl Practice {
    /// Makes time pass in the world, and keeps it linked to the host at `ipc`.
    pub async fn run(self, ipc: String, player_key: Secret) -> Infallible {
        tokio::select! {
            never = self.tick() => never,
            never = link::maintain(&self, &ipc, player_key.expose()) => never,
        }
    }

    /// Waits until the host has accepted the link for the first time.
    pub async fn linked(&self) {
        self.0.linked.wait().await;
    }

    pub fn view(&self) -> View {
        self.0.world.lock().view()
    }

    /// Signals whenever the view may have changed.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.0.revision.subscribe()
    }

    pub fn milestones(&self) -> BTreeSet<Milestone> {
        self.0.milestones.lock().clone()
    }

    /// A milestone stays reached, also when the world starts afresh.
    pub fn reach(&self, milestone: Milestone) {
        if self.0.milestones.lock().insert(milestone) {
            self.note_change();
        }
    }

    /// Does the action. As in the real game, its effect shows a moment later.
    pub fn act(&self, action: PracticeAction, doer: Doer) -> Result<(), Refusal> {
        self.change(|world| world.act(action, doer))
    }

    /// Waits until the server has confirmed every action.
    pub async fn confirmed(&self) {
        self.until(World::is_confirmed).await;
    }

    /// Waits until every action has had its effect and the character stands idle.
    pub async fn settled(&self) {
        self.until(World::is_settled).await;
    }

    /// Has the sample plugin start its job.
    pub async fn start_sample_job(&self) -> Result<(), Refusal> {
        match self.0.sample_job.get() {
            Some(start) => start().await,
            None => refuse!("The sample plugins have not started yet. Try again in a moment."),
        }
    }

    /// Sets how the sample job is started. Later calls change nothing.
    pub fn set_sample_job<F>(&self, start: impl Fn() -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<(), Refusal>> + Send + 'static,
    {
        self.0.sample_job.get_or_init(|| Box::new(move || start().boxed()));
    }

    /// Ticks only while something is going on, so that an idle demo costs nothing.
    async fn tick(&self) -> Infallible {
        loop {
            self.until(|world| !world.is_settled()).await;
            tokio::time::sleep(TICK).await;
            self.change(|_| ());
        }
    }

    async fn until(&self, holds: impl Fn(&World) -> bool) {
        let mut changes = self.changes();
        while !holds(&self.0.world.lock()) && changes.changed().await.is_ok() {}
    }

    /// The world as it is now, and every change from then on.
    fn subscribe(&self) -> (Snapshot, broadcast::Receiver<Snapshot>) {
        let world = self.0.world.lock();
        (world.snapshot(), self.0.history.subscribe())
    }

    fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        let mut world = self.0.world.lock();
        world.advance(Instant::now());
        let outcome = change(&mut world);
        let history = world.take_history();
        // First, so that whoever gets a snapshot can wait until it is stored.
        if !history.is_empty() {
            self.note_change();
        }
        for snapshot in history {
            // Nobody listens while the link is down, and the next one starts from a full report.
            let _ = self.0.history.send(snapshot);
        }
        outcome
    }

    fn note_change(&self) {
        self.0.revision.send_modify(|revision| *revision += 1);
    }
}
