//! The tool `notify`, by which the assistant or a plugin's job tells the player something.

use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use xivmcp_messages::ids::Asker;
use xivmcp_messages::limits::{NOTIFY_BURST, NOTIFY_CHARS, NOTIFY_INTERVAL};
use xivmcp_messages::tool::{ToolKind, UsableIn};
use xivmcp_messages::{Refusal, refuse, text};

use super::spec;
use crate::own_tools::{OwnCall, OwnTool, ToolSpec};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Notify {
    text: String,
}

impl OwnTool for Notify {
    const SPEC: ToolSpec = spec(
        "notify",
        ToolKind::Manages,
        UsableIn::AnyJob,
        "Shows the player a short notification and a chat line that nobody else sees.",
    );

    fn check(&self) -> Result<(), Refusal> {
        if text::line(&self.text, NOTIFY_CHARS).is_empty() {
            refuse!("The text is empty. Say what the player should know.");
        }
        Ok(())
    }

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        while let Err(wait) = call.notify_rate.take(&call.asker, Instant::now()) {
            // A job is not stopped for talking too much.
            if call.step.is_none() {
                refuse!(
                    "After {NOTIFY_BURST} notifications in a row, one is shown every {}. Try again later.",
                    text::duration(NOTIFY_INTERVAL)
                );
            }
            call.cancel.unless(tokio::time::sleep(wait)).await?;
        }
        let speaker = match &call.asker {
            Asker::Assistant => "The assistant".to_owned(),
            Asker::Plugin(plugin) => format!("The plugin {plugin}"),
        };
        let words = text::line(&self.text, usize::MAX);
        let shown = text::shorten(&words, NOTIFY_CHARS);
        call.ports.game.notify_player(&format!("{speaker} says: {shown}"));
        Ok(json!({"shownInGame": call.ports.game.is_linked(), "shortened": shown != words}))
    }
}

/// For each asker, when its notifications so far would have ended at the steady rate.
#[derive(Clone, Default)]
pub(in crate::own_tools) struct NotifyRate(Arc<DashMap<Asker, Instant>>);

impl NotifyRate {
    /// Counts a notification, or says how long it has to wait.
    fn take(&self, asker: &Asker, now: Instant) -> Result<(), Duration> {
        self.0.retain(|_, end| *end > now);
        let mut end = self.0.entry(asker.clone()).or_insert(now);
        let wait = (*end - now).saturating_sub(NOTIFY_INTERVAL * (NOTIFY_BURST - 1));
        if !wait.is_zero() {
            return Err(wait);
        }
        *end += NOTIFY_INTERVAL;
        Ok(())
    }
}
