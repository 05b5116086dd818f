//! `xivmcp stdio`: an MCP server on stdin and stdout, whose tools are the running host's.
//!
//! It makes the handshake itself, so the app neither waits for the host nor notices a restart.

mod relay;
pub mod requests;
mod transport;

use std::time::Duration;

use futures_util::StreamExt;
use tokio_util::sync::CancellationToken;

use crate::data_dir::DataDir;
use crate::mcp::handler::{McpServer, ToolSource};
pub use relay::Relay;

/// How long the requests at the end of the input have to be answered. The rest are cancelled.
const DRAIN_DEADLINE: Duration = Duration::from_secs(2);

pub async fn run(data_dir: DataDir) -> anyhow::Result<()> {
    let input_ended = CancellationToken::new();
    let relay = Relay::new(data_dir, input_ended.clone())?;
    let (transport, written) = transport::open(input_ended.clone());
    let mut changes = relay.list_changes();
    let service = rmcp::service::serve_directly(McpServer(relay.clone()), transport, None);

    let notify_changes = async {
        while changes.next().await.is_some() {
            // An app that sent no `initialize` hears of changes through its subscription.
            if service.peer_info().is_some() && service.notify_tool_list_changed().await.is_err() {
                break;
            }
        }
    };
    let relaying = async { tokio::join!(relay.follow_host(), notify_changes) };
    let overdue = async {
        input_ended.run_until_cancelled(relaying).await;
        tokio::time::sleep(DRAIN_DEADLINE).await;
    };
    tokio::select! {
        () = written => {}
        () = overdue => {}
    }
    Ok(())
}
