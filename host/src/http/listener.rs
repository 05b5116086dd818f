//! Accepts connections on both loopbacks, a bounded number at a time.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use axum::Router;
use futures_util::future::select_all;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};

use crate::tasks::{TaskGroup, accept_with_retries};

const MAX_CONNECTIONS: usize = 512;
/// How long a connection may take to bring its next request's headers.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a connection has to finish once it is asked to close. An app may never read its answer.
const CLOSE_DEADLINE: Duration = Duration::from_secs(60);

pub struct Listener {
    sockets: Vec<TcpListener>,
    port: u16,
}

impl Listener {
    /// Port 0 is any that is free.
    pub async fn bind(port: u16) -> anyhow::Result<Self> {
        let mut bound = Self::bind_both(port).await;
        // The system picks a port that is free on IPv4, and it may be taken on IPv6.
        for _ in 0..8 {
            if port == 0 && bound.is_err() {
                bound = Self::bind_both(port).await;
            }
        }
        bound.map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::AddrInUse => {
                    "is in use by another program. Close that program, or".into()
                }
                _ => format!("cannot be opened ({error}). Please"),
            };
            anyhow!("Port {port} {cause} choose another port with --port or `port` in config.ron.")
        })
    }

    pub async fn bind_both(port: u16) -> io::Result<Self> {
        let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let port = v4.local_addr()?.port();
        let sockets = match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
            Ok(v6) => vec![v4, v6],
            // Whoever holds it would get the token of an app whose `localhost` is `::1`.
            Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(error),
            Err(_no_ipv6) => vec![v4],
        };
        Ok(Self { sockets, port })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Serves until `tasks` stop. Requests that are under way then may still be answered.
    pub fn serve(self, router: Router, tasks: &TaskGroup) {
        let connections = tasks.clone();
        tasks.spawn_until_stop(async move {
            let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
            let close_idle = watch::Sender::new(());
            loop {
                let stream = accept_with_retries(|| self.accept()).await;
                // With Nagle's algorithm, each streamed answer waits 40 ms for a delayed ACK.
                if let Err(error) = stream.set_nodelay(true) {
                    tracing::debug!(%error, "TCP_NODELAY was not set");
                }
                if slots.available_permits() == 0 {
                    close_idle.send_replace(());
                }
                let Ok(slot) = slots.clone().acquire_owned().await else { return };
                let served = serve(stream, router.clone(), close_idle.subscribe());
                connections.spawn(async move {
                    served.await;
                    drop(slot);
                });
            }
        });
    }

    async fn accept(&self) -> io::Result<TcpStream> {
        let accepts = self.sockets.iter().map(|socket| Box::pin(socket.accept()));
        select_all(accepts).await.0.map(|(stream, _)| stream)
    }
}

/// When `close` changes or ends, the connection closes as soon as it is idle.
async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    mut close: watch::Receiver<()>,
) {
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIMEOUT)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
    );
    let outcome = tokio::select! {
        biased;
        outcome = connection.as_mut() => outcome,
        _ = close.changed() => {
            connection.as_mut().graceful_shutdown();
            tokio::time::timeout(CLOSE_DEADLINE, connection).await.unwrap_or(Ok(()))
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "an HTTP connection broke");
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;
    use tokio::time::Instant;

    use super::*;

    /// How long a connection lasts that sends this, and then neither sends nor reads.
    async fn lasts(sent: &str, is_asked_to_close: bool) -> Duration {
        let (mut app, stream) = tokio::io::duplex(1024);
        app.write_all(sent.as_bytes()).await.unwrap();
        let close = watch::Sender::new(());
        let started = Instant::now();
        let router = Router::new().fallback(async || "x".repeat(1 << 16));
        let served = serve(stream, router, close.subscribe());
        if is_asked_to_close {
            close.send_replace(());
        }
        tokio::time::timeout(10 * IDLE_TIMEOUT, served)
            .await
            .expect("the connection stays for good");
        started.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_that_stalls_is_closed() {
        assert_eq!(lasts("GET / HT", false).await.as_secs(), IDLE_TIMEOUT.as_secs());
        assert_eq!(lasts("GET / HTTP/1.1\r\n\r\n", true).await, CLOSE_DEADLINE);
    }
}
