//! Turns spans into traces, and events into log lines.

use std::sync::Arc;

use jiff::Timestamp;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::filter::LogFilter;
use super::record::{Fields, LogLine, StageRecord, Trace, VERSION};
use super::recorder::{OpenTrace, Recorder};
use super::terminal::Terminal;

const STAGES_PER_TRACE: usize = 32;

pub struct TraceLayer {
    filter: LogFilter,
    recorder: Recorder,
    terminal: Terminal,
}

/// A span's position in a trace.
struct SpanPosition {
    open_trace: Arc<OpenTrace>,
    /// `None` for the call or job itself.
    stage: Option<usize>,
}

impl TraceLayer {
    pub fn new(filter: LogFilter, recorder: &Recorder, terminal: &Terminal) -> Self {
        Self { filter, recorder: recorder.clone(), terminal: terminal.clone() }
    }

    fn begin_trace(&self, name: &'static str, fields: Fields) -> SpanPosition {
        let trace = Trace {
            v: VERSION,
            time: Timestamp::now(),
            span: name.into(),
            fields,
            duration_us: 0,
            open: true,
            stages: Vec::with_capacity(8),
        };
        SpanPosition { open_trace: self.recorder.open(trace), stage: None }
    }

    fn begin_stage(
        &self,
        open_trace: Arc<OpenTrace>,
        name: &'static str,
        fields: Fields,
    ) -> Option<SpanPosition> {
        let stage = self.recorder.change(&open_trace, |trace, at_us| {
            let index = trace.stages.len();
            (index < STAGES_PER_TRACE).then(|| {
                trace.stages.push(StageRecord {
                    stage: name.into(),
                    at_us,
                    duration_us: None,
                    fields,
                });
                index
            })
        })?;
        Some(SpanPosition { open_trace, stage: Some(stage) })
    }
}

/// The trace that a span is in.
fn trace_of<S: for<'a> LookupSpan<'a>>(span: &SpanRef<S>) -> Option<Arc<OpenTrace>> {
    span.scope()
        .find_map(|span| Some(Arc::clone(&span.extensions().get::<SpanPosition>()?.open_trace)))
}

fn log_line(metadata: &'static Metadata<'static>, fields: Fields) -> LogLine {
    LogLine::now(*metadata.level(), metadata.target(), fields)
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TraceLayer {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.filter.records(metadata) { Interest::always() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        self.filter.records(metadata)
    }

    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        let position = match span.name() {
            name @ ("call" | "job") => Some(self.begin_trace(name, fields)),
            name => span
                .parent()
                .as_ref()
                .and_then(trace_of)
                .and_then(|open_trace| self.begin_stage(open_trace, name, fields)),
        };
        if let Some(position) = position {
            span.extensions_mut().insert(position);
        }
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        if let Some(SpanPosition { open_trace, stage }) = span.extensions().get() {
            self.recorder.change(open_trace, |trace, _| match stage {
                Some(index) => values.record(&mut trace.stages[*index].fields),
                None => values.record(&mut trace.fields),
            });
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let Some(span) = context.span(&id) else { return };
        let extensions = span.extensions();
        let Some(SpanPosition { open_trace, stage }) = extensions.get() else { return };
        self.recorder.change(open_trace, |trace, now_us| match stage {
            Some(index) => {
                let stage = &mut trace.stages[*index];
                stage.duration_us = Some(now_us.saturating_sub(stage.at_us));
            }
            None => {
                trace.duration_us = now_us;
                trace.open = false;
                if self.filter.prints(span.metadata()) {
                    let mut fields = trace.fields.clone();
                    let took = crate::cli::show::micros(now_us);
                    fields.set("message", format!("{} ended after {took}", trace.span));
                    self.terminal.print(log_line(span.metadata(), fields));
                }
            }
        });
    }

    fn on_event(&self, event: &tracing::Event, context: Context<S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        if let Some(open_trace) = context.event_span(event).as_ref().and_then(trace_of) {
            open_trace.copy_ids_to(&mut fields);
        }
        let line = log_line(event.metadata(), fields);
        if self.filter.prints(event.metadata()) {
            self.terminal.print(line.clone());
        }
        self.recorder.log(line);
    }
}
