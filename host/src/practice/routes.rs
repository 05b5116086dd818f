//! The way into the practice game for plugins in any language. The host puts it behind the
//! player key.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;
use xivmcp_messages::text::line;
use xivmcp_messages::{Refusal, refusal};

use super::Practice;

const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub fn routes(practice: Practice) -> Router {
    Router::new()
        .route("/api/practice", get(view).post(act))
        .route("/api/practice/sample-job", post(start_sample_job))
        .with_state(practice)
}

async fn view(State(practice): State<Practice>) -> Response {
    Json(practice.view()).into_response()
}

async fn act(State(practice): State<Practice>, RawQuery(query): RawQuery, body: Bytes) -> Response {
    let wait = match query.as_deref() {
        None => false,
        Some("wait") => true,
        Some(_) => return refused(&refusal!("The only query is ?wait. Use that, or none.")),
    };
    let deed = serde_json::from_slice(&body).map_err(|error| {
        refusal!("That is no deed: {}. See docs/practice.md.", line(&error.to_string(), 400))
    });
    if let Err(refusal) = deed.and_then(|deed| practice.act(deed)) {
        return refused(&refusal);
    }
    if wait && tokio::time::timeout(LONGEST_WAIT, practice.settled()).await.is_err() {
        return refused(&refusal!("The deed was done, but others keep the game busy. Stop those."));
    }
    view(State(practice)).await
}

async fn start_sample_job(State(practice): State<Practice>) -> Response {
    match practice.start_sample_job().await {
        Ok(()) => Json(json!({})).into_response(),
        Err(refusal) => refused(&refusal),
    }
}

fn refused(refusal: &Refusal) -> Response {
    (StatusCode::BAD_REQUEST, Json(json!({ "error": refusal.message() }))).into_response()
}
