//! The player's API, and the check that guards everything under `/api/`.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xivmcp_actors::{Core, GameError, clock};
use xivmcp_messages::audit::{AuditKind, AuditQuery};
use xivmcp_messages::ids::{CallId, JobId, PluginId};
use xivmcp_messages::job::JobView;
use xivmcp_messages::overview::Overview;
use xivmcp_messages::player::{Action, Surface};
use xivmcp_messages::report::{DEFAULT_HOURS, Report, Totals};
use xivmcp_messages::text;
use xivmcp_messages::wire::game::SyncAtOnce;

use crate::data_dir::Secret;
use crate::http::{self, ApiError};
use crate::window::SignIn;

/// What identifies the player: the key as a bearer token, or a signed-in browser.
#[derive(Clone)]
pub struct Credentials {
    pub key: Secret,
    pub sign_in: SignIn,
    /// The command that opens this host's window, signed in.
    pub window_command: Arc<str>,
}

/// Middleware. It goes by the path, so that no route under `/api/` can be left out by mistake.
pub async fn require_player(
    State(player): State<Credentials>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if !request.uri().path().starts_with("/api/") {
        return Ok(next.run(request).await);
    }
    let headers = request.headers();
    if !http::bearer(headers).is_some_and(|key| player.key.matches(key)) {
        if !player.sign_in.admits(request.method(), headers) {
            let message = format!(
                "This needs the player's key. Run `{}` to sign the browser in, or send player.key as a bearer token.",
                player.window_command
            );
            return Err(ApiError::new(StatusCode::UNAUTHORIZED, message));
        }
        // The browser adds the cookie by itself, also for a page on another port of this machine.
        // An Origin that is there has been checked, and a post must have one.
        let fetched_by = headers.get("sec-fetch-site");
        if fetched_by.is_some_and(|site| site != "same-origin" && site != "none")
            || !(request.method().is_safe() || headers.contains_key(header::ORIGIN))
        {
            let message = "The cookie counts only on requests from the window itself. Use the window, or send player.key as a bearer token.";
            return Err(ApiError::new(StatusCode::FORBIDDEN, message));
        }
    }
    Ok(([(header::CACHE_CONTROL, "no-store")], next.run(request).await).into_response())
}

pub fn routes(core: Core) -> Router {
    Router::new()
        .route("/api/state", get(state))
        .route("/api/action", post(action))
        .route("/api/jobs/{id}", get(job))
        .route("/api/audit", get(audit))
        .route("/api/report", get(report))
        .route("/api/ping", get(ping))
        .with_state(core)
}

async fn state(State(core): State<Core>) -> Result<Json<Overview>, ApiError> {
    Ok(Json(core.overview().await?))
}

/// Asks the game, since one that hangs stays linked.
async fn ping(State(core): State<Core>) -> Json<Value> {
    let answer = core.game().request(&SyncAtOnce).await;
    let answers = !matches!(answer, Err(GameError::NoAnswer | GameError::NotLinked));
    Json(json!({ "gameAnswers": answers }))
}

async fn action(State(core): State<Core>, body: Body) -> Result<Json<Value>, ApiError> {
    let (action, warnings) = Action::read(&http::read_body(body).await?)
        .map_err(|problem| bad_request("action", &problem))?;
    // Only the game link is the game. Whoever has the key over HTTP may be an assistant's shell.
    core.act(action, Surface::Browser).await?;
    Ok(Json(if warnings.is_empty() { json!({}) } else { json!({ "warnings": warnings }) }))
}

/// Not a `Value`, which would parse the job's results and arguments.
#[derive(Serialize)]
struct JobAndCost {
    job: JobView,
    cost: Option<Value>,
}

async fn job(
    State(core): State<Core>,
    Path(id): Path<JobId>,
) -> Result<Json<JobAndCost>, ApiError> {
    let missing = |refusal| ApiError { status: StatusCode::NOT_FOUND, ..ApiError::from(refusal) };
    let job = core.job(id).await.map_err(missing)?;
    let cost = core.job_costs(job.created).await.ok().map(|mut costs| {
        let Totals { spent, gained } = costs.jobs.remove(&job.id).unwrap_or_default();
        json!({ "spent": spent, "gained": gained, "currencies": costs.currencies })
    });
    Ok(Json(JobAndCost { job, cost }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuditFilters {
    plugin: Option<PluginId>,
    tool: Option<String>,
    kind: Option<AuditKind>,
    call_id: Option<CallId>,
    job_id: Option<JobId>,
    #[serde(default)]
    flagged: bool,
    before: Option<u64>,
    limit: Option<usize>,
}

async fn audit(
    State(core): State<Core>,
    filters: Result<Query<AuditFilters>, QueryRejection>,
) -> Result<Json<Value>, ApiError> {
    let Query(filters) = filters.map_err(|error| bad_request("query", &error.body_text()))?;
    let query = AuditQuery {
        plugin: filters.plugin,
        tool: filters.tool,
        kind: filters.kind,
        call: filters.call_id,
        job: filters.job_id,
        flagged_only: filters.flagged,
        before: filters.before,
        limit: filters.limit.unwrap_or(100).clamp(1, 1000),
    };
    let page = core.audit(query).await?;
    Ok(Json(json!({ "lines": page.lines, "older": page.older })))
}

#[derive(Deserialize)]
struct ReportPeriod {
    since: Option<Timestamp>,
}

async fn report(
    State(core): State<Core>,
    period: Result<Query<ReportPeriod>, QueryRejection>,
) -> Result<Json<Report>, ApiError> {
    let Query(period) = period.map_err(|error| bad_request("query", &error.body_text()))?;
    let by_default = || clock::before(Timestamp::now(), Duration::from_hours(DEFAULT_HOURS));
    Ok(Json(core.report(period.since.unwrap_or_else(by_default)).await?))
}

fn bad_request(what: &str, problem: &str) -> ApiError {
    let problem = text::line(problem.trim_end_matches('.'), 600);
    let stop = if problem.ends_with('?') { "" } else { "." };
    let message = format!("The {what} cannot be read: {problem}{stop} See docs/api.md.");
    ApiError::new(StatusCode::BAD_REQUEST, message)
}
