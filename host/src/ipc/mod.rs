//! The socket or named pipe on which plugins and the game link reach the host.

mod game_window;
mod newcomers;
mod peer;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::Path;
use std::sync::Arc;

use anyhow::anyhow;
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use xivmcp_actors::Core;
use xivmcp_messages::limits;

use self::newcomers::Newcomers;
use crate::tasks::{TaskGroup, accept_with_retries};
use crate::window::Window;

/// With room for the game link, and for peers that are about to be told why they are refused.
const MAX_CONNECTIONS: usize = limits::CONNECTED_PLUGINS + 64;

pub struct Listener {
    socket: interprocess::local_socket::tokio::Listener,
    address: String,
}

impl Listener {
    /// The caller holds the data folder, so whatever is at its address is left from a dead host.
    pub fn bind(data_dir: &Path) -> anyhow::Result<Self> {
        let (socket, address) = system::bind(data_dir).map_err(|error| {
            anyhow!(
                "Plugins cannot be listened for ({error}). Name another folder with --data-dir."
            )
        })?;
        Ok(Self { socket, address })
    }

    /// The same at every start on one data folder, so that plugins can reconnect.
    pub fn address(&self) -> &str {
        &self.address
    }

    pub async fn accept(&self) -> Stream {
        accept_with_retries(|| self.socket.accept()).await
    }

    /// Like [`accept`](Self::accept), also after another program has deleted the socket.
    async fn accept_or_rebind(&mut self) -> Stream {
        loop {
            let socket = tokio::select! {
                stream = self.accept() => return stream,
                socket = system::rebind_once_deleted(&self.address) => socket,
            };
            // The name is now the new socket's.
            std::mem::replace(&mut self.socket, socket).do_not_reclaim_name_on_drop();
        }
    }

    /// Accepts until `tasks` stop. The connections end when the actors close their links.
    pub fn serve(mut self, core: Core, window: Window, tasks: &TaskGroup) {
        let peers = tasks.clone();
        tasks.spawn_until_stop(async move {
            let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
            let mut newcomers = Newcomers::default();
            loop {
                let stream = self.accept_or_rebind().await;
                // A connection that ends meanwhile makes room too, and nobody is then dismissed.
                let slot = tokio::select! {
                    biased;
                    slot = slots.clone().acquire_owned() => slot,
                    false = newcomers.dismiss_oldest(), if slots.available_permits() == 0 => {
                        peer::refuse(stream, MAX_CONNECTIONS).await;
                        continue;
                    }
                };
                let Ok(slot) = slot else { return };
                let served = peer::serve(stream, core.clone(), window.clone(), newcomers.add());
                peers.spawn(async move {
                    served.await;
                    drop(slot);
                });
            }
        });
    }
}

/// A short name for a data folder, the same however its path is spelled.
fn fingerprint(data_dir: &Path) -> std::io::Result<String> {
    let digest = Sha256::digest(data_dir.canonicalize()?.as_os_str().as_encoded_bytes());
    Ok(hex::encode(&digest[..12]))
}
