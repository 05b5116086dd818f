//! Turns spans into traces, and events into log lines.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::levels::Levels;
use super::record::{Event, Fields, Stage, Trace, VERSION};
use super::recorder::{Live, Recorder};
use super::terminal::Terminal;

const STAGES_PER_TRACE: usize = 32;

pub struct TraceLayer {
    levels: Levels,
    recorder: Recorder,
    terminal: Terminal,
}

/// A span's place in a trace.
struct Place {
    live: Arc<Live>,
    /// `None` for the call or job itself.
    stage: Option<usize>,
}

impl TraceLayer {
    pub fn new(levels: Levels, recorder: &Recorder, terminal: &Terminal) -> Self {
        Self { levels, recorder: recorder.clone(), terminal: terminal.clone() }
    }

    fn begin_trace(&self, name: &'static str, fields: Fields) -> Place {
        let trace = Trace {
            v: VERSION,
            time: Timestamp::now(),
            span: name.into(),
            fields,
            duration_us: 0,
            open: true,
            stages: Vec::with_capacity(8),
        };
        Place { live: self.recorder.follow(trace, Instant::now()), stage: None }
    }

    fn begin_stage(&self, live: Arc<Live>, name: &'static str, fields: Fields) -> Option<Place> {
        let stage = self.recorder.change(&live, |trace, at_us| {
            let index = trace.stages.len();
            (index < STAGES_PER_TRACE).then(|| {
                trace.stages.push(Stage { stage: name.into(), at_us, duration_us: None, fields });
                index
            })
        })?;
        Some(Place { live, stage: Some(stage) })
    }
}

/// The trace that a span is in.
fn trace_of<S: for<'a> LookupSpan<'a>>(span: &SpanRef<S>) -> Option<Arc<Live>> {
    span.scope().find_map(|span| Some(Arc::clone(&span.extensions().get::<Place>()?.live)))
}

fn event(what: &'static Metadata<'static>, fields: Fields) -> Event {
    let (level, target) = (what.level().as_str().into(), what.target().into());
    Event { v: VERSION, time: Timestamp::now(), level, target, fields }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TraceLayer {
    fn register_callsite(&self, what: &'static Metadata<'static>) -> Interest {
        if self.levels.records(what) { Interest::always() } else { Interest::never() }
    }

    fn enabled(&self, what: &Metadata, _: Context<S>) -> bool {
        self.levels.records(what)
    }

    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        let place = match span.name() {
            name @ ("call" | "job") => Some(self.begin_trace(name, fields)),
            name => span
                .parent()
                .as_ref()
                .and_then(trace_of)
                .and_then(|live| self.begin_stage(live, name, fields)),
        };
        if let Some(place) = place {
            span.extensions_mut().insert(place);
        }
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        if let Some(Place { live, stage }) = span.extensions().get() {
            self.recorder.change(live, |trace, _| match stage {
                Some(index) => values.record(&mut trace.stages[*index].fields),
                None => values.record(&mut trace.fields),
            });
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let Some(span) = context.span(&id) else { return };
        let extensions = span.extensions();
        let Some(Place { live, stage }) = extensions.get() else { return };
        self.recorder.change(live, |trace, now_us| match stage {
            Some(index) => {
                let stage = &mut trace.stages[*index];
                stage.duration_us = Some(now_us.saturating_sub(stage.at_us));
            }
            None => {
                (trace.duration_us, trace.open) = (now_us, false);
                if self.levels.prints(span.metadata()) {
                    let mut fields = trace.fields.clone();
                    let took = crate::cli::show::micros(now_us);
                    fields.set("message", format!("{} ended after {took}", trace.span));
                    self.terminal.print(event(span.metadata(), fields));
                }
            }
        });
    }

    fn on_event(&self, happened: &tracing::Event, context: Context<S>) {
        let mut fields = Fields::default();
        happened.record(&mut fields);
        if let Some(live) = context.event_span(happened).as_ref().and_then(trace_of) {
            live.lend_ids(&mut fields);
        }
        let event = event(happened.metadata(), fields);
        if self.levels.prints(happened.metadata()) {
            self.terminal.print(event.clone());
        }
        self.recorder.log(event);
    }
}
