//! The bound on connections, which never keeps out the player's Stop everything.

use std::cell::RefCell;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;

use super::connection::ARRIVAL_DEADLINE;

pub const MAX_CONNECTIONS: usize = 512;
/// For connections that come while all others are in use. Each is closed after a moment.
const SPARE_CONNECTIONS: usize = 64;

/// Dropping it asks every connection to close.
pub struct Slots {
    regular: Arc<Semaphore>,
    spare: Arc<Semaphore>,
    wanted: watch::Sender<()>,
}

/// One connection's place.
pub struct Slot {
    permit: RefCell<Option<OwnedSemaphorePermit>>,
    regular: Arc<Semaphore>,
    wanted: watch::Receiver<()>,
}

impl Default for Slots {
    fn default() -> Self {
        Self {
            regular: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            spare: Arc::new(Semaphore::new(SPARE_CONNECTIONS)),
            wanted: watch::Sender::new(()),
        }
    }
}

impl Slots {
    /// If no regular slot is free, every connection is asked to close, and a spare one will do.
    pub async fn take(&self) -> Slot {
        if self.regular.available_permits() == 0 {
            self.wanted.send_replace(());
        }
        let permit = tokio::select! {
            biased;
            permit = self.regular.clone().acquire_owned() => permit.ok(),
            permit = self.spare.clone().acquire_owned() => permit.ok(),
        };
        Slot {
            permit: permit.into(),
            regular: self.regular.clone(),
            wanted: self.wanted.subscribe(),
        }
    }
}

impl Slot {
    fn is_spare(&self) -> bool {
        self.permit.borrow().as_ref().is_none_or(|it| !Arc::ptr_eq(it.semaphore(), &self.regular))
    }

    /// Resolves when the connection is to close, which in a spare slot is from the start.
    pub async fn wanted(&self) {
        if !self.is_spare() {
            self.wanted.clone().changed().await.ok();
        }
    }

    /// A spare slot serves only the player's API. Any other request needs a regular one, and waits
    /// for as long as stalled connections may keep theirs.
    pub async fn admits(&self, path: &str) -> bool {
        if !self.is_spare() || path.starts_with("/api/") {
            return true;
        }
        let regular = timeout(2 * ARRIVAL_DEADLINE, self.regular.clone().acquire_owned()).await;
        let Ok(Ok(permit)) = regular else { return false };
        self.permit.replace(Some(permit));
        true
    }
}
