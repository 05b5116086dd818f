//! What the readers share in making a reply: asking the link, and saying how old data is.

use serde_json::{Value, json};
use xivmcp_messages::text::count;
use xivmcp_messages::wire::game::GameRequest;
use xivmcp_messages::wire::readings::Age;
use xivmcp_messages::{Refusal, refusal};

use crate::game_link::{GameError, GameLink};
use crate::own_tools::game_access::query;

/// Sends a request that the tool cannot do without.
pub async fn read<R: GameRequest>(
    link: &GameLink,
    request: &R,
    what: &str,
) -> Result<R::Reply, Refusal> {
    query(link, request).await?.ok_or_else(|| {
        refusal!("The game link cannot read {what}. The player can update the xivmcp plugin.")
    })
}

/// Sends a request that only adds to a result. If it fails, the result says so and stands.
pub async fn read_extra<R: GameRequest>(
    link: &GameLink,
    request: &R,
    what: &str,
    result: &mut Value,
) -> Option<R::Reply> {
    let outcome = link.request(request).await;
    if let Some(error) = outcome.as_ref().err().filter(|error| **error != GameError::Unable) {
        result["leftOut"] = json!(format!("The game did not tell {what}. {error}"));
    }
    outcome.ok()
}

pub fn as_of(age: Age) -> String {
    match age {
        Age::Seconds(0) => "now".into(),
        Age::Seconds(seconds @ ..120) => format!("{} ago", count(seconds, "second")),
        Age::Seconds(seconds @ ..7200) => format!("{} ago", count(seconds / 60, "minute")),
        Age::Seconds(seconds) => format!("{} ago", count(seconds / 3600, "hour")),
        Age::ThisLogin => "earlier in this login".into(),
        Age::Unknown => "when last opened, perhaps before this login".into(),
    }
}
