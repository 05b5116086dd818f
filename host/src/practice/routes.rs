//! The practice game's HTTP routes, for plugins in any language. They need the player key.

use std::time::Duration;

use anyhow::bail;
use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use tokio::time::timeout;
use xivmcp_messages::text::{line, quoted};

use super::{Doer, Practice, PracticeAction, View};
use crate::http::ApiError;

const LONGEST_WAIT: Duration = Duration::from_secs(30);
const BY_HAND: &str = "byHand";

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
    let (action, doer) = read_deed(&body).map_err(|error| {
        let error = line(&error.to_string(), 600);
        bad_request(format!("That is no deed: {error}. See docs/practice.md."))
    })?;
    practice.act(action, doer).map_err(bad_request)?;
    if query.is_some() && timeout(LONGEST_WAIT, practice.settled()).await.is_err() {
        return Err(bad_request("The deed was done, but others keep the game busy. Stop those."));
    }
    let view = practice.view();
    practice.stored().await;
    Ok(Json(view))
}

/// With `byHand` the player does it, and not the plugin that sends this.
fn read_deed(body: &[u8]) -> anyhow::Result<(PracticeAction, Doer)> {
    let mut fields: Map<String, Value> = serde_json::from_slice(body)?;
    let by_hand: Option<bool> = serde_json::from_value(fields.remove(BY_HAND).unwrap_or_default())?;
    let action: PracticeAction = serde_json::from_value(Value::Object(fields.clone()))?;
    // Serde would let an unknown key pass in a deed that has no fields.
    let known: Map<String, Value> = serde_json::from_value(json!(action))?;
    if let Some(unknown) = fields.keys().find(|key| !known.contains_key(*key)) {
        let known: Vec<_> = known.keys().map(String::as_str).chain([BY_HAND]).collect();
        bail!("it has no key {}, only {}", quoted(unknown), known.join(", "));
    }
    Ok((action, if by_hand == Some(true) { Doer::Player } else { Doer::Plugin }))
}

async fn start_sample_job(State(practice): State<Practice>) -> Result<Json<Value>, ApiError> {
    practice.start_sample_job().await.map_err(bad_request)?;
    Ok(Json(json!({})))
}

fn bad_request(message: impl ToString) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, message.to_string())
}
