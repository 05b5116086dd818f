//! One connection, and how it gives way when there are too many.

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::body::{Body, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, sleep_until, timeout};

use super::slots::{MAX_CONNECTIONS, Slot};
use super::{ApiError, origin};

/// How long a connection may take to bring its next request's headers.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a request may take to arrive whole while its connection is asked to close.
pub const ARRIVAL_DEADLINE: Duration = Duration::from_millis(200);
/// How long a connection has to finish once it is asked to close. An app may never read its answer.
const CLOSE_DEADLINE: Duration = Duration::from_secs(60);

/// Since when a request has been on its way, until its body has been read or is not wanted.
type ArrivingSince = Arc<Mutex<Option<Instant>>>;

/// Once its slot is wanted, the connection closes as soon as no request is being answered.
pub async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    port: u16,
    answer: Rc<impl AsyncFn(axum::extract::Request) -> Response>,
    slot: Slot,
) {
    let arriving_since = ArrivingSince::new(Mutex::new(Some(Instant::now())));
    let service = |request: Request<Incoming>| {
        let (answer, slot, arriving_since) = (&answer, &slot, &arriving_since);
        async move {
            *arriving_since.lock() = None;
            if !slot.admits(request.uri().path()).await {
                let message = format!(
                    "{MAX_CONNECTIONS} requests are under way, which is the limit. Wait for one to end."
                );
                return Ok(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, message).into_response());
            }
            if let Err(foreign) = origin::check(request.headers(), port) {
                return Ok(foreign.into_response());
            }
            let arriving = |body| axum::body::Body::new(ArrivingBody::new(body, arriving_since));
            Ok::<_, Infallible>(answer(request.map(arriving)).await)
        }
    };
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIMEOUT)
            .serve_connection(TokioIo::new(stream), service_fn(service))
    );
    let has_whole_request = async {
        slot.wanted().await;
        loop {
            let Some(since) = *arriving_since.lock() else { return true };
            if since.elapsed() >= ARRIVAL_DEADLINE {
                return false;
            }
            sleep_until(since + ARRIVAL_DEADLINE).await;
        }
    };
    let outcome = tokio::select! {
        biased;
        outcome = connection.as_mut() => outcome,
        has_whole_request = has_whole_request => {
            if !has_whole_request {
                return;
            }
            // This closes at once if the last request has had its answer.
            connection.as_mut().graceful_shutdown();
            timeout(CLOSE_DEADLINE, connection).await.unwrap_or(Ok(()))
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "an HTTP connection broke");
    }
}

/// A request's body. The request counts as on its way for as long as this is held.
struct ArrivingBody(Incoming, ArrivingSince);

impl ArrivingBody {
    fn new(body: Incoming, since: &ArrivingSince) -> Self {
        *since.lock() = (!body.is_end_stream()).then(Instant::now);
        Self(body, since.clone())
    }
}

impl Drop for ArrivingBody {
    fn drop(&mut self) {
        *self.1.lock() = None;
    }
}

impl Body for ArrivingBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;
    use crate::http::slots::Slots;

    /// How long a connection lasts that sends this, and then neither sends nor reads.
    async fn lasts(sent: &str, is_asked_to_close: bool) -> Duration {
        let (mut app, stream) = tokio::io::duplex(1024);
        app.write_all(sent.as_bytes()).await.unwrap();
        let slots = Slots::default();
        let started = Instant::now();
        let answer = async |request: axum::extract::Request| {
            axum::body::to_bytes(request.into_body(), usize::MAX).await.ok();
            "x".repeat(1 << 16).into_response()
        };
        let served = serve(stream, 80, Rc::new(answer), slots.take().await);
        let _kept = (!is_asked_to_close).then_some(slots);
        timeout(10 * IDLE_TIMEOUT, served).await.expect("the connection stays for good");
        started.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_that_stalls_is_closed() {
        assert_eq!(lasts("GET / HT", false).await.as_secs(), IDLE_TIMEOUT.as_secs());
        assert_eq!(lasts("GET / HTTP/1.1\r\nhost: localhost\r\n\r\n", true).await, CLOSE_DEADLINE);
        for half in
            ["", "GET / HT", "POST / HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{"]
        {
            assert_eq!(lasts(half, true).await, ARRIVAL_DEADLINE, "{half}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn the_player_is_served_while_every_slot_is_busy_and_others_are_told_the_limit() {
        let slots = Slots::default();
        let _busy = join_all((0..MAX_CONNECTIONS).map(|_| slots.take())).await;
        for (path, expected) in [("/api/action", "served"), ("/mcp", "512 requests")] {
            let (mut app, stream) = tokio::io::duplex(1024);
            app.write_all(format!("GET {path} HTTP/1.1\r\nhost: localhost\r\n\r\n").as_bytes())
                .await
                .unwrap();
            let started = Instant::now();
            serve(stream, 80, Rc::new(async |_| "served".into_response()), slots.take().await)
                .await;
            let mut answer = String::new();
            app.read_to_string(&mut answer).await.unwrap();
            assert!(answer.contains(expected) && started.elapsed().as_secs() == 0, "{answer}");
        }
    }
}
