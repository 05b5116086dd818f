//! Plain lines on stderr, from a thread of their own: nobody may be reading the pipe.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::record::LogLine;

const QUEUE_LENGTH: usize = 1024;

enum Queued {
    Event(Box<LogLine>),
    Flush(SyncSender<()>),
}

#[derive(Clone)]
pub struct Terminal {
    queue: SyncSender<Queued>,
    dropped: Arc<AtomicU64>,
}

impl Terminal {
    pub fn start(mut out: impl Write + Send + 'static) -> io::Result<Self> {
        let (queue, items) = mpsc::sync_channel(QUEUE_LENGTH);
        let terminal = Self { queue, dropped: Arc::default() };
        let dropped = terminal.dropped.clone();
        thread::Builder::new().name("stderr".into()).spawn(move || {
            for item in items {
                match item {
                    Queued::Event(event) => {
                        let text = lines(*event, dropped.swap(0, Ordering::Relaxed));
                        // A closed stderr is no reason to stop, and there is nobody to tell.
                        let _ = out.write_all(text.as_bytes());
                    }
                    Queued::Flush(done) => done.send(()).unwrap_or_default(),
                }
            }
        })?;
        Ok(terminal)
    }

    pub fn print(&self, event: LogLine) {
        if self.queue.try_send(Queued::Event(Box::new(event))).is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub fn flush(&self, deadline: Duration) {
        let (done, printed) = mpsc::sync_channel(1);
        if self.queue.try_send(Queued::Flush(done)).is_ok() {
            let _ = printed.recv_timeout(deadline);
        }
    }
}

fn lines(mut event: LogLine, dropped: u64) -> String {
    event.fields.clean();
    let time = event.time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S");
    let mut text =
        format!("{time} {:<5} {}", event.level, event.fields.text("message").unwrap_or(""));
    for (name, value) in event.fields.iter().filter(|(name, _)| *name != "message") {
        let quote = if value.contains(' ') { "\"" } else { "" };
        let _ = write!(text, " {name}={quote}{value}{quote}");
    }
    if dropped > 0 {
        let _ =
            write!(text, "\n{time} WARN  {dropped} lines were not printed; see the trace files");
    }
    text + "\n"
}
