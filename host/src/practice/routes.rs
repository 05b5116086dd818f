//! The practice game's HTTP routes, for plugins in any language. They need the player key.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;
use xivmcp_messages::text::line;

use super::{Doer, Practice, PracticeAction, View};
use crate::http::ApiError;

const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActionRequest {
    #[serde(flatten)]
    action: PracticeAction,
    /// The player does it, and not the plugin that sends this.
    #[serde(default)]
    by_hand: bool,
}

pub fn routes(practice: Practice) -> Router {
    Router::new()
        .route("/api/practice", get(view).post(act))
        .route("/api/practice/sample-job", post(start_sample_job))
        .with_state(practice)
}

async fn view(State(practice): State<Practice>) -> Json<View> {
    Json(practice.view())
}

async fn act(
    State(practice): State<Practice>,
    RawQuery(query): RawQuery,
    body: Bytes,
) -> Result<Json<View>, ApiError> {
    if query.as_ref().is_some_and(|query| query != "wait") {
        return Err(bad_request("The only query is ?wait. Use that, or none."));
    }
    let ActionRequest { action, by_hand } = serde_json::from_slice(&body).map_err(|error| {
        let error = line(&error.to_string(), 400);
        bad_request(format!("That is no deed: {error}. See docs/practice.md."))
    })?;
    let doer = if by_hand { Doer::Player } else { Doer::Plugin };
    practice.act(action, doer).map_err(bad_request)?;
    if query.is_some() && timeout(LONGEST_WAIT, practice.settled()).await.is_err() {
        return Err(bad_request("The deed was done, but others keep the game busy. Stop those."));
    }
    Ok(Json(practice.view()))
}

async fn start_sample_job(State(practice): State<Practice>) -> Result<Json<Value>, ApiError> {
    practice.start_sample_job().await.map_err(bad_request)?;
    Ok(Json(json!({})))
}

fn bad_request(message: impl ToString) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, message.to_string())
}
