//! The plugins of `xivmcp demo`. They are made with the plugin crate and reach the host over the
//! IPC like any other; where a real plugin would call the game, they call the practice game.

pub(crate) mod hello;
pub(crate) mod lucky;
pub mod market;
pub(crate) mod miner;
pub mod tour;

use xivmcp_plugin::ToolResult;

use crate::data_dir::Secret;
use crate::practice::{Doer, Practice, PracticeAction};

const VERSION: &str = "1.0.0";

/// Starts each in a task of its own, and returns once each has registered or been refused.
pub async fn start(game: &Practice, ipc: &str, secret: &Secret) {
    for plugin in [hello::plugin(game), lucky::plugin(game), miner::plugin(game)] {
        let host = plugin.host();
        let running = tokio::spawn(plugin.ipc(ipc).secret(secret.expose()).run());
        tokio::select! {
            () = host.until_connected() => {}
            Ok(refusal) = running => tracing::warn!("The demo goes on without a sample. {refusal}"),
        }
    }
}

/// Does the action, and waits until the game shows it.
async fn perform(game: &Practice, action: PracticeAction) -> ToolResult<()> {
    game.act(action, Doer::Plugin)?;
    game.confirmed().await;
    Ok(())
}
