//! Accepts connections on both loopbacks, a bounded number at a time.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::rc::Rc;

use anyhow::anyhow;
use axum::extract::Request;
use axum::response::Response;
use futures_util::future::select_all;
use tokio::net::{TcpListener, TcpStream};

use super::connection;
use super::slots::Slots;
use crate::tasks::{TaskGroup, accept_with_retries};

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
    pub fn serve(self, answer: impl AsyncFn(Request) -> Response + 'static, tasks: &TaskGroup) {
        let connections = tasks.clone();
        tasks.spawn_until_stop(async move {
            let (slots, answer) = (Slots::default(), Rc::new(answer));
            loop {
                let stream = accept_with_retries(|| self.accept()).await;
                // With Nagle's algorithm, each streamed answer waits 40 ms for a delayed ACK.
                if let Err(error) = stream.set_nodelay(true) {
                    tracing::debug!(%error, "TCP_NODELAY was not set");
                }
                connections.spawn(connection::serve(
                    stream,
                    self.port,
                    answer.clone(),
                    slots.take().await,
                ));
            }
        });
    }

    async fn accept(&self) -> io::Result<TcpStream> {
        let accepts = self.sockets.iter().map(|socket| Box::pin(socket.accept()));
        select_all(accepts).await.0.map(|(stream, _)| stream)
    }
}
