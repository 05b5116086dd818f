//! The thread that writes the trace files. It sleeps while nothing happens.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;

use super::files::TraceFiles;
use super::record::{Event, Fields, Trace, VERSION};

const QUEUED: usize = 4096;
/// Lines gather for this long, so that a busy host wakes the thread seldom.
const GATHER: Duration = Duration::from_millis(20);
/// A trace that has stood still for this long is written as it is, to show where it waits.
const STALLED: Duration = Duration::from_millis(500);

/// A trace that spans are still adding to.
pub struct Live {
    began: Instant,
    state: Mutex<LiveState>,
}

struct LiveState {
    trace: Trace,
    /// When it last changed, unless it has been written since.
    changed: Option<Instant>,
}

impl Live {
    fn lock(&self) -> MutexGuard<'_, LiveState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Never waits: the event may be a panic's, raised while this very thread holds the lock.
    pub fn lend_ids(&self, fields: &mut Fields) {
        if let Ok(state) = self.state.try_lock() {
            fields.inherit_ids(&state.trace.fields);
        }
    }
}

enum Item {
    Trace(Arc<Live>),
    Event(Box<Event>),
    Flush(SyncSender<()>),
}

#[derive(Default)]
struct Signals {
    awake: AtomicBool,
    dropped: AtomicU64,
}

#[derive(Clone)]
pub struct Recorder {
    queue: SyncSender<Item>,
    signals: Arc<Signals>,
    thread: Thread,
}

impl Recorder {
    pub fn start(files: TraceFiles) -> io::Result<Self> {
        let (queue, items) = mpsc::sync_channel(QUEUED);
        let signals = Arc::<Signals>::default();
        let writer = Writer { files, items, signals: signals.clone(), open: Vec::new() };
        let thread = thread::Builder::new().name("traces".into()).spawn(|| writer.run())?;
        Ok(Self { queue, signals, thread: thread.thread().clone() })
    }

    pub fn follow(&self, trace: Trace, began: Instant) -> Arc<Live> {
        let state = Mutex::new(LiveState { trace, changed: Some(began) });
        let live = Arc::new(Live { began, state });
        self.send(Item::Trace(live.clone()));
        live
    }

    /// `change` is also given the microseconds since the trace began.
    pub fn change<T>(&self, live: &Live, change: impl FnOnce(&mut Trace, u64) -> T) -> T {
        let now = Instant::now();
        let mut state = live.lock();
        state.changed = Some(now);
        let outcome = change(&mut state.trace, micros(now - live.began));
        drop(state);
        self.wake();
        outcome
    }

    pub fn log(&self, event: Event) {
        self.send(Item::Event(Box::new(event)));
    }

    /// Waits until all so far is written, open traces too.
    pub fn flush(&self, patience: Duration) {
        let (done, written) = mpsc::sync_channel(1);
        self.send(Item::Flush(done));
        let _ = written.recv_timeout(patience);
    }

    fn send(&self, item: Item) {
        if self.queue.try_send(item).is_err() {
            self.signals.dropped.fetch_add(1, Ordering::Relaxed);
        }
        self.wake();
    }

    fn wake(&self) {
        if !self.signals.awake.swap(true, Ordering::AcqRel) {
            self.thread.unpark();
        }
    }
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

struct Writer {
    files: TraceFiles,
    items: Receiver<Item>,
    signals: Arc<Signals>,
    /// As many as there are calls and jobs under way, which the actors bound.
    open: Vec<Arc<Live>>,
}

impl Writer {
    fn run(mut self) {
        loop {
            self.signals.awake.swap(false, Ordering::AcqRel);
            if self.write_what_is_due() {
                thread::park_timeout(STALLED);
            } else {
                thread::park();
            }
            thread::sleep(GATHER);
        }
    }

    /// Returns whether an open trace has changes that are not yet written.
    fn write_what_is_due(&mut self) -> bool {
        let (mut lines, mut flushes) = (Lines::default(), Vec::new());
        for item in self.items.try_iter().take(QUEUED) {
            match item {
                Item::Trace(live) => self.open.push(live),
                Item::Event(mut event) => {
                    event.fields.clean();
                    lines.push(&event);
                }
                Item::Flush(done) => flushes.push(done),
            }
        }
        let mut has_unwritten = false;
        self.open.retain(|live| {
            let mut state = live.lock();
            let stalled = |changed: Instant| changed.elapsed() >= STALLED || !flushes.is_empty();
            if !state.trace.open {
                lines.push_trace(&mut state.trace);
            } else if state.changed.take_if(|changed| stalled(*changed)).is_some() {
                let mut trace =
                    Trace { duration_us: micros(live.began.elapsed()), ..state.trace.clone() };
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
    fn write(&mut self, mut lines: Lines) {
        if lines.count == 0 {
            return;
        }
        let at_stake = lines.count;
        let dropped = self.signals.dropped.swap(0, Ordering::Relaxed);
        if dropped > 0 {
            let mut fields = Fields::default();
            fields.set("message", "trace lines were dropped: the disk was full or slow");
            fields.set("dropped", dropped);
            let (level, target) = ("WARN".into(), module_path!().into());
            lines.push(&Event { v: VERSION, time: Timestamp::now(), level, target, fields });
        }
        if self.files.append(&lines.bytes).is_err() {
            self.signals.dropped.fetch_add(dropped + at_stake, Ordering::Relaxed);
        }
    }
}

#[derive(Default)]
struct Lines {
    bytes: Vec<u8>,
    count: u64,
}

impl Lines {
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
