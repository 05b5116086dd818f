//! The plugins of `xivmcp demo`. They are made with the plugin crate and reach the host over the
//! IPC like any other; where a real plugin would call the game, they call the practice game.

mod hello;
mod lucky;
mod miner;

use futures_util::future::select_all;
use xivmcp_plugin::{Error, ToolResult};

use crate::practice::{Deed, Practice};

const VERSION: &str = "1.0.0";

/// Runs them all. It returns only if the host refuses one.
pub async fn run(game: &Practice, ipc: &str, secret: &str) -> Error {
    let plugins = [hello::plugin(game), lucky::plugin(game), miner::plugin(game)];
    select_all(plugins.map(|plugin| Box::pin(plugin.ipc(ipc).secret(secret).run()))).await.0
}

/// Does the deed, and waits until the game shows it.
async fn perform(game: &Practice, deed: Deed) -> ToolResult<()> {
    game.act(deed)?;
    game.answered().await;
    Ok(())
}
