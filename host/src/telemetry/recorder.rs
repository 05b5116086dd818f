//! The thread that writes the trace files. It sleeps while nothing happens.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use tracing::Level;

use super::files::TraceFiles;
use super::record::{Fields, LogLine, Trace};

const QUEUE_LENGTH: usize = 4096;
/// Lines gather for this long, so that a busy host wakes the thread seldom.
const BATCH_DELAY: Duration = Duration::from_millis(20);
/// A trace that has stood still for this long is written as it is, to show where it waits.
const STALLED: Duration = Duration::from_millis(500);

/// A trace that spans are still adding to.
pub struct OpenTrace {
    began: Instant,
    state: Mutex<OpenTraceState>,
}

struct OpenTraceState {
    trace: Trace,
    /// When it last changed, unless it has been written since.
    changed: Option<Instant>,
}

impl OpenTrace {
    /// Adds the trace's ids to a log line. It never waits: the line may be of a panic
    /// that this thread raised while it held the lock.
    pub fn copy_ids_to(&self, fields: &mut Fields) {
        if let Some(state) = self.state.try_lock() {
            fields.inherit_ids(&state.trace.fields);
        }
    }
}

enum Queued {
    Trace(Arc<OpenTrace>),
    Event(Box<LogLine>),
    Flush(SyncSender<()>),
}

#[derive(Default)]
struct WriterFlags {
    awake: AtomicBool,
    dropped: AtomicU64,
}

#[derive(Clone)]
pub struct Recorder {
    queue: SyncSender<Queued>,
    flags: Arc<WriterFlags>,
    thread: Thread,
}

impl Recorder {
    pub fn start(files: TraceFiles) -> io::Result<Self> {
        let (queue, items) = mpsc::sync_channel(QUEUE_LENGTH);
        let flags = Arc::<WriterFlags>::default();
        let writer = WriterThread { files, items, flags: flags.clone(), open: Vec::new() };
        let thread = thread::Builder::new().name("traces".into()).spawn(|| writer.run())?;
        Ok(Self { queue, flags, thread: thread.thread().clone() })
    }

    pub fn open(&self, trace: Trace) -> Arc<OpenTrace> {
        let began = Instant::now();
        let state = Mutex::new(OpenTraceState { trace, changed: Some(began) });
        let open_trace = Arc::new(OpenTrace { began, state });
        self.send(Queued::Trace(open_trace.clone()));
        open_trace
    }

    /// `change` is also given the microseconds since the trace began.
    pub fn change<T>(
        &self,
        open_trace: &OpenTrace,
        change: impl FnOnce(&mut Trace, u64) -> T,
    ) -> T {
        let now = Instant::now();
        let mut state = open_trace.state.lock();
        state.changed = Some(now);
        let outcome = change(&mut state.trace, micros(now - open_trace.began));
        drop(state);
        self.wake();
        outcome
    }

    pub fn log(&self, event: LogLine) {
        self.send(Queued::Event(Box::new(event)));
    }

    /// Waits until all so far is written, open traces too.
    pub fn flush(&self, deadline: Duration) {
        let (done, written) = mpsc::sync_channel(1);
        self.send(Queued::Flush(done));
        let _ = written.recv_timeout(deadline);
    }

    fn send(&self, item: Queued) {
        if self.queue.try_send(item).is_err() {
            self.flags.dropped.fetch_add(1, Ordering::Relaxed);
        }
        self.wake();
    }

    fn wake(&self) {
        if !self.flags.awake.swap(true, Ordering::AcqRel) {
            self.thread.unpark();
        }
    }
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

struct WriterThread {
    files: TraceFiles,
    items: Receiver<Queued>,
    flags: Arc<WriterFlags>,
    /// One for each call and job under way. The actors bound their number.
    open: Vec<Arc<OpenTrace>>,
}

impl WriterThread {
    fn run(mut self) {
        loop {
            self.flags.awake.swap(false, Ordering::AcqRel);
            if self.write_what_is_due() {
                thread::park_timeout(STALLED);
            } else {
                thread::park();
            }
            thread::sleep(BATCH_DELAY);
        }
    }

    /// Returns whether an open trace has changes that are not yet written.
    fn write_what_is_due(&mut self) -> bool {
        let mut lines = Batch::default();
        let mut flushes = Vec::new();
        for item in self.items.try_iter().take(QUEUE_LENGTH) {
            match item {
                Queued::Trace(open_trace) => self.open.push(open_trace),
                Queued::Event(mut event) => {
                    event.fields.clean();
                    lines.push(&event);
                }
                Queued::Flush(done) => flushes.push(done),
            }
        }
        let mut has_unwritten = false;
        self.open.retain(|open_trace| {
            let mut state = open_trace.state.lock();
            let stalled = |changed: Instant| changed.elapsed() >= STALLED || !flushes.is_empty();
            if !state.trace.open {
                lines.push_trace(&mut state.trace);
            } else if state.changed.take_if(|changed| stalled(*changed)).is_some() {
                let mut trace = Trace {
                    duration_us: micros(open_trace.began.elapsed()),
                    ..state.trace.clone()
                };
                // The actor thread may want the lock back.
                drop(state);
                lines.push_trace(&mut trace);
                return true;
            }
            has_unwritten |= state.trace.open && state.changed.is_some();
            state.trace.open
        });
        self.write(lines);
        flushes.iter().for_each(|done| done.send(()).unwrap_or_default());
        has_unwritten
    }

    /// Lines that the disk refuses are only counted. The audit log is what must not lose any.
    fn write(&mut self, mut lines: Batch) {
        if lines.count == 0 {
            return;
        }
        let batched = lines.count;
        let dropped = self.flags.dropped.swap(0, Ordering::Relaxed);
        if dropped > 0 {
            let mut fields = Fields::default();
            fields.set("message", "trace lines were dropped: the disk was full or slow");
            fields.set("dropped", dropped);
            lines.push(&LogLine::now(Level::WARN, module_path!(), fields));
        }
        if self.files.append(&lines.bytes).is_err() {
            self.flags.dropped.fetch_add(dropped + batched, Ordering::Relaxed);
        }
    }
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    count: u64,
}

impl Batch {
    fn push(&mut self, line: &impl Serialize) {
        let start = self.bytes.len();
        match serde_json::to_writer(&mut self.bytes, line) {
            Ok(()) => self.bytes.push(b'\n'),
            Err(_) => self.bytes.truncate(start),
        }
        self.count += 1;
    }

    fn push_trace(&mut self, trace: &mut Trace) {
        trace.fields.clean();
        trace.stages.iter_mut().for_each(|stage| stage.fields.clean());
        self.push(trace);
    }
}
