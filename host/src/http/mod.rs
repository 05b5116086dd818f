//! HTTP on loopback: what MCP, the player's API and the window share.

mod connection;
mod listener;
mod origin;
mod slots;

use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde_json::json;
use xivmcp_messages::{Refusal, limits, wire};

pub use listener::Listener;

const BODY_DEADLINE: Duration = Duration::from_secs(30);

/// Answers `{"error":"…"}`.
#[derive(Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        Self::new(StatusCode::CONFLICT, refusal.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(json!({ "error": self.message }))).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            let scheme = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, scheme);
        }
        response
    }
}

/// What follows `Authorization: Bearer`.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("Bearer").then(|| token.trim())
}

/// A request's whole body, within the limits of size and time.
pub async fn read_body(body: Body) -> Result<Bytes, ApiError> {
    let read = async {
        let mut chunks = body.into_data_stream();
        let mut bytes = Vec::new();
        let mut size = 0;
        // A client that is cut off while it sends sees a reset, not the reason. So read on a while.
        while size <= 16 * limits::MESSAGE_BYTES
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|error| {
                let message = format!("The request broke off ({error}). Send it again.");
                ApiError::new(StatusCode::BAD_REQUEST, message)
            })?;
            size += chunk.len();
            if size <= limits::MESSAGE_BYTES {
                bytes.extend_from_slice(&chunk);
            }
        }
        if size > limits::MESSAGE_BYTES {
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, wire::too_large()));
        }
        Ok(bytes.into())
    };
    tokio::time::timeout(BODY_DEADLINE, read).await.unwrap_or_else(|_| {
        let message = "The request's body did not arrive in time. Send it again.";
        Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, message))
    })
}

#[cfg(test)]
mod tests {
    use futures_util::stream;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_body_that_never_ends_is_given_up() {
        let start = stream::iter([std::io::Result::Ok("{")]);
        let refused = read_body(Body::from_stream(start.chain(stream::pending()))).await;
        assert_eq!(refused.unwrap_err().status, StatusCode::REQUEST_TIMEOUT);
    }
}
