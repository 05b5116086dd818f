//! Writes traces and log lines to the trace files, from a thread of its own.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::Level;

use super::files::TraceFiles;
use super::queue::{Batch, BatchWriter, Queue};
use super::record::{Fields, LogLine, Trace};

/// A trace that has not changed for this long is written as it is, to show where it waits.
const STALLED: Duration = Duration::from_millis(500);

pub type Recorder = Queue<TraceFileItem>;

#[derive(Clone)]
pub enum TraceFileItem {
    /// A trace that has changed since it was last written.
    Trace(Arc<OpenTrace>),
    Log(Box<LogLine>),
}

pub fn start(files: TraceFiles) -> io::Result<Recorder> {
    Queue::start("traces", 4096, FileWriter { files, pending: Vec::new(), lost: 0 })
}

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
    pub fn begin(trace: Trace, recorder: &Recorder) -> Arc<Self> {
        let began = Instant::now();
        let state = Mutex::new(OpenTraceState { trace, changed: Some(began) });
        let open_trace = Arc::new(Self { began, state });
        recorder.send(TraceFileItem::Trace(open_trace.clone()));
        open_trace
    }

    /// `change` is also given the microseconds since the trace began.
    pub fn change<T>(
        self: &Arc<Self>,
        recorder: &Recorder,
        change: impl FnOnce(&mut Trace, u64) -> T,
    ) -> T {
        let now = Instant::now();
        let mut state = self.state.lock();
        if state.changed.replace(now).is_none() {
            recorder.send(TraceFileItem::Trace(self.clone()));
        }
        change(&mut state.trace, (now - self.began).as_micros() as u64)
    }

    /// Adds the trace's ids to a log line. It never waits: the line may be of a panic that this
    /// thread raised while it held the lock.
    pub fn copy_ids_to(&self, fields: &mut Fields) {
        if let Some(state) = self.state.try_lock() {
            fields.inherit_ids(&state.trace.fields);
        }
    }

    /// The trace to write, once it has ended or stalled.
    fn take_if_due(&self, is_flush: bool) -> Option<Trace> {
        let mut state = self.state.lock();
        let is_open = state.trace.open;
        state.changed.take_if(|changed| !is_open || is_flush || changed.elapsed() >= STALLED)?;
        let mut trace = state.trace.clone();
        if is_open {
            trace.duration_us = self.began.elapsed().as_micros() as u64;
        }
        Some(trace)
    }
}

struct FileWriter {
    files: TraceFiles,
    /// At most one for each call and job under way. The actors bound their number.
    pending: Vec<Arc<OpenTrace>>,
    /// Lines that were dropped or that the disk refused, and that no line has reported yet.
    lost: u64,
}

impl BatchWriter<TraceFileItem> for FileWriter {
    fn write(&mut self, batch: Batch<TraceFileItem>) {
        let mut lines = Vec::new();
        for item in batch.items {
            match item {
                TraceFileItem::Trace(open_trace) => self.pending.push(open_trace),
                TraceFileItem::Log(mut line) => {
                    line.fields.clean();
                    lines.extend(serde_json::to_string(&line));
                }
            }
        }
        self.pending.retain(|open_trace| {
            let Some(mut trace) = open_trace.take_if_due(batch.is_flush) else { return true };
            trace.fields.clean();
            trace.stages.iter_mut().for_each(|stage| stage.fields.clean());
            lines.extend(serde_json::to_string(&trace));
            false
        });
        self.lost += batch.dropped;
        if !lines.is_empty() {
            self.append(lines);
        }
    }

    fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }
}

impl FileWriter {
    /// Lines that the disk refuses are only counted. It is the audit log that must lose none.
    fn append(&mut self, mut lines: Vec<String>) {
        let count = lines.len() as u64;
        if self.lost > 0 {
            let mut fields = Fields::default();
            fields.set("message", "trace lines were dropped: the disk was full or slow");
            fields.set("dropped", self.lost);
            lines.extend(serde_json::to_string(&LogLine::now(Level::WARN, module_path!(), fields)));
        }
        match self.files.append((lines.join("\n") + "\n").as_bytes()) {
            Ok(()) => self.lost = 0,
            Err(_) => self.lost += count,
        }
    }
}
