//! `xivmcp demo`: the host, with the practice game and the sample plugins as its clients.

use std::time::Duration;

use anyhow::Context;
use futures_util::future::join_all;

use super::block_on;
use crate::data_dir::DataDir;
use crate::practice::{self, Practice};
use crate::samples;
use crate::serve::{Host, Options};

const CONNECT_DEADLINE: Duration = Duration::from_secs(30);
const BRIDGES_DEADLINE: Duration = Duration::from_secs(10);

/// Try it out, with a practice game and sample plugins in a data folder of their own
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,

    /// Do not open the window in the browser
    #[arg(long)]
    no_open: bool,
}

impl Args {
    pub fn run(self, data_dir: &DataDir) -> anyhow::Result<()> {
        block_on(async {
            let game = Practice::default();
            let data_dir = data_dir.for_demo();
            let host = Host::start(&self.options, &data_dir, Some(game.clone())).await?;
            game.store_in(data_dir.path(), host.core().files(), host.core().warnings());
            tokio::spawn(samples::tour::follow(host.core().clone(), game.clone()));
            tokio::time::timeout(CONNECT_DEADLINE, connect_clients(&host, game))
                .await
                .context("The practice game and the samples did not connect. Run with RUST_LOG=debug to see why")?;
            host.print_ready();
            // The error is not shown, since it repeats the link.
            if !self.no_open && open::that_detached(host.sign_in_url()).is_err() {
                tracing::warn!("No browser could be opened. Open the link by hand.");
            }
            host.run().await
        })
    }
}

/// Starts the practice game and the samples. They outlive the host, so that they see it stop.
async fn connect_clients(host: &Host, game: Practice) {
    let (ipc, key) = (&host.addresses.ipc, host.player_key());
    tokio::spawn(game.clone().run(ipc.clone(), key.clone()));
    game.linked().await;
    // A bridge stays away if a plugin under test has its name or its target's.
    let bridges = join_all(practice::BRIDGES.map(|bridge| host.until_offering(bridge)));
    tokio::time::timeout(BRIDGES_DEADLINE, bridges).await.ok();
    samples::start(&game, ipc, &key.derive("sample plugins")).await;
    host.until_offering(samples::market::PLUGIN).await;
}
