//! The page, its sign-in and its data. `api::require_player` guards the paths under `/api/`.

use std::convert::Infallible;

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;
use xivmcp_messages::player::Surface;
use xivmcp_messages::wire::RpcError;

use super::{WarnedReply, Window};
use crate::http::ApiError;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 14] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/assets/layout.css", "text/css; charset=utf-8", include_str!("page/layout.css")),
    ("/assets/parts.css", "text/css; charset=utf-8", include_str!("page/parts.css")),
    ("/assets/main.js", SCRIPT, include_str!("page/main.js")),
    ("/assets/focus.js", SCRIPT, include_str!("page/focus.js")),
    ("/assets/guards.js", SCRIPT, include_str!("page/guards.js")),
    ("/assets/history.js", SCRIPT, include_str!("page/history.js")),
    ("/assets/stop.js", SCRIPT, include_str!("page/stop.js")),
    ("/assets/host.js", SCRIPT, include_str!("page/host.js")),
    ("/assets/layout.js", SCRIPT, include_str!("page/layout.js")),
    ("/assets/limits.js", SCRIPT, include_str!("page/limits.js")),
    ("/assets/parts.js", SCRIPT, include_str!("page/parts.js")),
    ("/assets/patch.js", SCRIPT, include_str!("page/patch.js")),
];

/// Forbids outside resources, inline code, text used as markup, and framing by another page.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";
const SECURITY_HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", CONTENT_POLICY),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub fn routes(window: Window) -> Router {
    let files = FILES.into_iter().fold(Router::new(), |router, (path, kind, text)| {
        router.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    });
    files
        .route("/sign-in", post(sign_in))
        .route("/api/window", post(serve))
        .route("/api/window/changes", get(changes))
        .route_layer(middleware::map_response(async |reply: Response| (SECURITY_HEADERS, reply)))
        .with_state(window)
}

async fn sign_in(State(window): State<Window>, ticket: String) -> Result<Response, ApiError> {
    let Some(cookie) = window.host.sign_in.redeem(&ticket, Timestamp::now()) else {
        let cause =
            if ticket.is_empty() { "" } else { "This link has run out, or is for another host. " };
        let command = window.host.data_dir.command("window");
        let why = format!("{cause}Type /xivmcp in the game, or get a new link with: {command}");
        return Err(ApiError::new(StatusCode::UNAUTHORIZED, why));
    };
    let proof = window.host.sign_in.proof().expose().to_owned();
    Ok(([(header::SET_COOKIE, cookie)], proof).into_response())
}

async fn serve(
    State(window): State<Window>,
    request: Result<Json<Value>, JsonRejection>,
) -> Result<Json<WarnedReply>, ApiError> {
    let Json(request) = request.map_err(|bad| ApiError::new(bad.status(), bad.body_text()))?;
    window.answer(&request, Surface::Browser).await.map(Json).map_err(|error| {
        let status = match error.code {
            RpcError::INVALID_PARAMS => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        ApiError::new(status, error.message)
    })
}

/// The first event comes at once, for whatever changed while the page was not listening.
async fn changes(State(window): State<Window>) -> impl IntoResponse {
    let changes = stream::iter([()]).chain(window.changes());
    let events = changes.map(|()| Ok::<_, Infallible>(Event::default().data("changed")));
    Sse::new(events).keep_alive(KeepAlive::default())
}
