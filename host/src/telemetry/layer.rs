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
use super::recorder::{OpenTrace, Recorder, TraceFileItem};
use super::terminal::Terminal;

const STAGES_PER_TRACE: usize = 32;

pub struct TraceLayer {
    filter: LogFilter,
    recorder: Recorder,
    terminal: Terminal,
}

/// Where a span's values and times go: a trace, or one of its stages.
struct TraceSlot {
    open_trace: Arc<OpenTrace>,
    /// `None` for the call or job itself.
    stage: Option<usize>,
}

impl TraceLayer {
    pub fn new(filter: LogFilter, recorder: &Recorder, terminal: &Terminal) -> Self {
        Self { filter, recorder: recorder.clone(), terminal: terminal.clone() }
    }

    fn begin_trace(&self, name: &'static str, fields: Fields) -> TraceSlot {
        let trace = Trace {
            v: VERSION,
            time: Timestamp::now(),
            span: name.into(),
            fields,
            duration_us: 0,
            open: true,
            stages: Vec::with_capacity(8),
        };
        TraceSlot { open_trace: OpenTrace::begin(trace, &self.recorder), stage: None }
    }

    fn begin_stage(
        &self,
        trace: Arc<OpenTrace>,
        name: &'static str,
        fields: Fields,
    ) -> Option<TraceSlot> {
        let index = trace.change(&self.recorder, |Trace { stages, .. }, at_us| {
            (stages.len() < STAGES_PER_TRACE).then(|| {
                stages.push(StageRecord { stage: name.into(), at_us, duration_us: None, fields });
                stages.len() - 1
            })
        })?;
        Some(TraceSlot { open_trace: trace, stage: Some(index) })
    }
}

/// The trace that a span is in.
fn trace_of<S: for<'a> LookupSpan<'a>>(span: &SpanRef<S>) -> Option<Arc<OpenTrace>> {
    span.scope().find_map(|span| Some(span.extensions().get::<TraceSlot>()?.open_trace.clone()))
}

fn log_line(metadata: &'static Metadata<'static>, fields: Fields) -> Box<LogLine> {
    LogLine::now(*metadata.level(), metadata.target(), fields).into()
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
        let mut fields = Fields::with_capacity(attributes.fields().len());
        attributes.record(&mut fields);
        let slot = match span.name() {
            name @ ("call" | "job") => Some(self.begin_trace(name, fields)),
            name => span
                .parent()
                .as_ref()
                .and_then(trace_of)
                .and_then(|open_trace| self.begin_stage(open_trace, name, fields)),
        };
        if let Some(slot) = slot {
            span.extensions_mut().insert(slot);
        }
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        if let Some(TraceSlot { open_trace, stage }) = span.extensions().get() {
            open_trace.change(&self.recorder, |trace, _| match stage {
                Some(index) => values.record(&mut trace.stages[*index].fields),
                None => values.record(&mut trace.fields),
            });
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let Some(span) = context.span(&id) else { return };
        let extensions = span.extensions();
        let Some(TraceSlot { open_trace, stage }) = extensions.get() else { return };
        open_trace.change(&self.recorder, |trace, now_us| match stage {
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
                    self.terminal.send(log_line(span.metadata(), fields));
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
            self.terminal.send(line.clone());
        }
        self.recorder.send(TraceFileItem::Log(line));
    }
}
