//! A bounded queue to a thread that writes in batches. When it is full it drops, and never waits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;
use std::{io, thread};

/// Items gather for this long, so that a busy host seldom wakes the thread.
const BATCH_DELAY: Duration = Duration::from_millis(20);

/// The work of a queue's thread.
pub trait BatchWriter<T>: Send + 'static {
    fn write(&mut self, batch: Batch<T>);

    /// Whether it holds items back, and so needs the next batch even if that is empty.
    fn has_pending(&self) -> bool {
        false
    }
}

pub struct Batch<T> {
    pub items: Vec<T>,
    /// How many items were dropped since the last batch.
    pub dropped: u64,
    /// Whether someone waits for everything to be written.
    pub is_flush: bool,
}

enum Message<T> {
    Item(T),
    Flush(SyncSender<()>),
}

#[derive(Clone)]
pub struct Queue<T> {
    sender: SyncSender<Message<T>>,
    dropped: Arc<AtomicU64>,
}

impl<T: Send + 'static> Queue<T> {
    pub fn start(name: &str, capacity: usize, mut writer: impl BatchWriter<T>) -> io::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(capacity);
        let queue = Self { sender, dropped: Arc::default() };
        let dropped = queue.dropped.clone();
        thread::Builder::new().name(name.into()).spawn(move || {
            loop {
                // With nothing pending, the thread sleeps until there is work.
                let first = if writer.has_pending() {
                    None
                } else {
                    let Ok(message) = receiver.recv() else { return };
                    Some(message)
                };
                thread::sleep(BATCH_DELAY);
                let mut items = Vec::new();
                let mut flushes = Vec::new();
                for message in first.into_iter().chain(receiver.try_iter().take(capacity)) {
                    match message {
                        Message::Item(item) => items.push(item),
                        Message::Flush(done) => flushes.push(done),
                    }
                }
                let dropped = dropped.swap(0, Ordering::Relaxed);
                writer.write(Batch { items, dropped, is_flush: !flushes.is_empty() });
                flushes.iter().for_each(|done| done.send(()).unwrap_or_default());
            }
        })?;
        Ok(queue)
    }

    pub fn send(&self, item: T) {
        if self.sender.try_send(Message::Item(item)).is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Waits until all that was sent is written, but no longer than `deadline`.
    pub fn flush(&self, deadline: Duration) {
        let (done, written) = mpsc::sync_channel(1);
        if self.sender.try_send(Message::Flush(done)).is_ok() {
            let _ = written.recv_timeout(deadline);
        }
    }
}
