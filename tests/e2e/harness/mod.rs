//! The real binary in a temporary folder, and everything that talks to it.
//!
//! ```ignore
//! let host = Host::start().await;
//! let _game = host.game().await;
//! let plugin = host.enabled_plugin("Shop", &[acting("shop_buy", &["spend_gil"])]).await;
//! let call = host.mcp().start_call("shop_buy", json!({}));
//! host.answer("once").await;
//! plugin.invoked().await.finish(json!("bought")).await;
//! assert_eq!(call.await.unwrap().ok()["result"], "bought");
//! ```

mod host;
mod mcp;
mod peer;
mod player;
mod practice;

use std::time::Duration;

pub use host::{Host, Launch, xivmcp};
pub use mcp::{Era, Mcp, Messages, Reply};
pub use peer::{Peer, acting, reading};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// The work's outcome. Panics, saying what it waited for, if that never comes.
pub async fn within<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work)
        .await
        .unwrap_or_else(|_| panic!("waited in vain for {what}"))
}

/// Looks again and again until `look` finds something.
pub async fn wait_for<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let mut ticks = tokio::time::interval(Duration::from_millis(10));
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    within(what, async {
        loop {
            ticks.tick().await;
            if let Some(found) = look().await {
                return found;
            }
        }
    })
    .await
}

pub async fn wait_until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    wait_for(what, async || holds().await.then_some(())).await;
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in: {text}");
}
