//! Reads and writes the AI apps' settings for the window, off the actors' thread.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use xivmcp_messages::{Refusal, refusal, refuse};

use super::HostHandles;
use crate::connect::{App, Server, Setup, SetupReader, SetupState, Staleness, relay_copy};

#[derive(Clone)]
pub struct AppSetup {
    host: Arc<HostHandles>,
    reader: Arc<Mutex<SetupReader>>,
}

impl AppSetup {
    pub fn new(host: Arc<HostHandles>) -> Self {
        Self { host, reader: Arc::default() }
    }

    pub async fn read(&self) -> Vec<Setup> {
        let Self { host, reader } = self.clone();
        let token = host.assistant.token().expose().into();
        let http = Server::Http { url: host.mcp_url.clone(), token };
        let read = move || reader.lock().read(&host.data_dir, Some(&http));
        spawn_blocking(read).await.unwrap_or_default()
    }

    pub async fn is_for_another_host(&self, app: App) -> bool {
        let other = SetupState::Stale(Staleness::OtherHost);
        self.read().await.iter().any(|setup| setup.app == app && setup.state == other)
    }

    /// Puts the relay in place, for settings that the player may copy from the screen by hand.
    pub async fn ensure_relay(&self) {
        let copy = relay_copy::path(self.host.data_dir.path());
        if !tokio::fs::try_exists(copy).await.unwrap_or(false) {
            // The buttons beside the settings report a failure.
            let _ = self.with_relay(|_| Ok(())).await;
        }
    }

    pub async fn snippet(&self, app: App) -> Result<String, Refusal> {
        self.with_relay(move |relay| Ok(app.snippet(relay))).await
    }

    pub async fn write(&self, app: App) -> Result<(), Refusal> {
        self.with_relay(move |relay| {
            // A file that cannot be changed does not stop the others from being changed.
            let outcomes: Vec<_> = app.files().iter().map(|file| app.add(file, relay)).collect();
            if outcomes.is_empty() {
                let title = app.title();
                refuse!("The settings of {title} were not found. Copy ours into them yourself.");
            }
            outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))
        })
        .await
    }

    async fn with_relay<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Server) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let data_dir = self.host.data_dir.clone();
        let done = spawn_blocking(move || work(&Server::installed_relay(&data_dir)?)).await;
        done.map_err(|error| refusal!("That did not finish ({error}). Try again."))?
    }
}
