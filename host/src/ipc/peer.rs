//! One connection: lines in to the actors, frames out to the peer.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::StreamCommon;
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{Instant, timeout, timeout_at};
use xivmcp_actors::{Connection, Core, Incoming, Outgoing, Reader, large_work};
use xivmcp_messages::limits;
use xivmcp_messages::wire::{Frame, RpcError};

use super::game_window::GameWindow;
use super::newcomers::Newcomer;
use super::{MAX_CONNECTIONS, system};
use crate::lines::{self, Line};
use crate::window::Window;

const HELLO_DEADLINE: Duration = Duration::from_secs(10);
/// A peer that takes none of its output for this long has stopped reading.
const WRITE_DEADLINE: Duration = Duration::from_secs(10);
/// How long a closing connection has for its last lines.
const DRAIN_DEADLINE: Duration = Duration::from_secs(1);
const BATCH_BYTES: usize = 64 * 1024;

/// Every peer shares one thread, so each yields after this much input. A line counts for more
/// than its length, since handling it costs more than reading it.
const YIELD_AFTER_BYTES: usize = 16 * 1024;
const LINE_COST: usize = 1024;
/// A longer line is parsed on another thread. For a shorter one, getting there would cost more.
const PARSED_IN_PLACE_BYTES: usize = 16 * 1024;
/// The bytes that plugins may have on other threads at once. Parsed, they can take fifty times that.
static PARSING_BYTES: Semaphore = Semaphore::const_new(3 * limits::MESSAGE_BYTES);

pub async fn serve(stream: Stream, core: Core, window: Window, newcomer: Rc<Newcomer>) {
    let program = stream.peer_creds().ok().and_then(|peer| system::executable_path(peer.pid()?));
    let (connection, mut frames) = core.connection(program);
    let link = connection.link().clone();
    let writing = async {
        match write(&stream, &mut frames).await {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                tracing::warn!("a peer stopped reading, and was dropped");
            }
            // The peer has left, but what it sent before that may be unread, and still counts.
            Err(_) => {
                let discard = async { while frames.recv().await.is_some() {} };
                let _ = timeout(DRAIN_DEADLINE, discard).await;
            }
        }
        link.close();
    };
    let talking = async { tokio::join!(read(&stream, connection, window, &newcomer), writing) };
    let Some(((), ())) = newcomer.must_leave.run_until_cancelled(talking).await else {
        return refuse(stream, MAX_CONNECTIONS).await;
    };
    #[cfg(windows)]
    system::hang_up(stream, DRAIN_DEADLINE).await;
}

pub async fn refuse(stream: Stream, limit: usize) {
    let message =
        format!("The host has its limit of {limit} connections. Close some, then try again.");
    let mut line = Vec::new();
    encode(&error_response(Value::Null, RpcError::REFUSED, message), &mut line);
    // A new connection's buffer has room for one line, so this does not hold up the next.
    let _ = timeout(Duration::from_millis(50), (&stream).write_all(&line)).await;
    #[cfg(windows)]
    tokio::task::spawn_local(system::hang_up(stream, DRAIN_DEADLINE));
}

async fn read(
    input: impl AsyncRead + Unpin,
    mut connection: Connection,
    window: Window,
    newcomer: &Newcomer,
) {
    let link = connection.link().clone();
    let mut lines =
        std::pin::pin!(lines::read(input, limits::MESSAGE_BYTES).take_until(link.closed()));
    let hello_deadline = Instant::now() + HELLO_DEADLINE;
    let mut game_window = None;
    let mut bytes_since_yield = 0;
    loop {
        let next = if connection.greeted() {
            newcomer.greeted.set(true);
            lines.next().await
        } else if let Ok(next) = timeout_at(hello_deadline, lines.next()).await
            && Instant::now() < hello_deadline
        {
            next
        } else {
            let seconds = HELLO_DEADLINE.as_secs();
            let message = format!(
                "No Hello was accepted within {seconds} s. Connect again, and send it first."
            );
            return link.respond(Value::Null, Err(RpcError::new(RpcError::REFUSED, message))).await;
        };
        let Some(Ok(line)) = next else { return };

        let (Line::Whole(bytes) | Line::TooLong(bytes)) = &line;
        bytes_since_yield += LINE_COST + bytes.len();
        // The next line waits for this one, which keeps the order.
        if let Some(mut incoming) = parse(connection.reader(), line).await {
            match game_window.as_ref().zip(incoming.take_window_request()) {
                Some((window, (id, params))) => GameWindow::request(window, id, params).await,
                None => connection.handle(incoming).await,
            }
        }
        if game_window.is_none() && connection.is_game() {
            game_window = Some(GameWindow::open(window.clone(), link.clone()));
        }
        if bytes_since_yield >= YIELD_AFTER_BYTES {
            bytes_since_yield = 0;
            tokio::task::yield_now().await;
        }
    }
}

/// `None` for a blank line.
async fn parse(reader: Reader, line: Line) -> Option<Incoming> {
    let (Line::Whole(bytes) | Line::TooLong(bytes)) = &line;
    let size = bytes.len();
    let parse = move || match line {
        Line::Whole(json) => reader.line(&json),
        Line::TooLong(start) => Some(Reader::overlong_line(&start)),
    };
    if size <= PARSED_IN_PLACE_BYTES {
        return parse();
    }
    // Every call waits for the game link, so that never waits for a plugin.
    let share = if reader == Reader::Game { 0 } else { size as u32 };
    let _share = PARSING_BYTES.acquire_many(share).await;
    large_work::run_at_once(parse).await
}

fn error_response(id: Value, code: i64, message: String) -> Frame {
    Frame::Response { id, outcome: Err(RpcError::new(code, message)) }
}

/// Ends when the link is closed and all is written.
async fn write(
    mut output: impl AsyncWrite + Unpin,
    frames: &mut mpsc::Receiver<Outgoing>,
) -> io::Result<()> {
    let mut is_busy = false;
    while let Some(first) = frames.recv().await {
        // Concurrent calls then add their frames first, which serves a tenth more of them.
        if std::mem::take(&mut is_busy) {
            tokio::task::yield_now().await;
        }
        let mut batch = Vec::with_capacity(512);
        encode(&first, &mut batch);
        while batch.len() < BATCH_BYTES
            && let Ok(next) = frames.try_recv()
        {
            encode(&next, &mut batch);
            is_busy = true;
        }
        for part in batch.chunks(BATCH_BYTES) {
            timeout(WRITE_DEADLINE, output.write_all(part)).await??;
        }
    }
    Ok(())
}

fn encode(frame: &impl Serialize, batch: &mut Vec<u8>) {
    // A frame holds only JSON values, and a `Vec` takes any bytes.
    let _ = serde_json::to_writer(&mut *batch, frame);
    batch.push(b'\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_peer_that_stops_reading_is_given_up() {
        let (output, _unread) = tokio::io::duplex(8);
        let (link, mut frames) = mpsc::channel(1);
        link.send(Outgoing::Frame(error_response(Value::Null, 0, "more than fits".into())))
            .await
            .unwrap();
        assert_eq!(write(output, &mut frames).await.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
