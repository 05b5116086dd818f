use std::fs;
use std::io::{self, BufRead, BufReader, PipeReader};

use serde_json::{Value, json};
use tempfile::TempDir;
use tracing::field::Empty;
use tracing::{info, info_span, warn};

use super::*;

const PATIENCE: Duration = Duration::from_secs(60);

struct Traced {
    folder: TempDir,
    recorder: Recorder,
    stderr: BufReader<PipeReader>,
}

fn traced(rust_log: Option<&str>, work: impl FnOnce()) -> Traced {
    let folder = TempDir::new().unwrap();
    let (stderr, pipe) = io::pipe().unwrap();
    let recorder = recorder::start(TraceFiles::new(folder.path())).unwrap();
    let layer =
        TraceLayer::new(LogFilter::new(rust_log).0, &recorder, &terminal::start(pipe).unwrap());
    tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), work);
    Traced { folder, recorder, stderr: BufReader::new(stderr) }
}

impl Traced {
    fn lines(&self) -> Vec<Value> {
        self.recorder.flush(PATIENCE);
        let text = fs::read_to_string(self.folder.path().join("traces/trace.jsonl")).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The next line, after its time of day.
    fn printed(&mut self) -> String {
        let mut line = String::new();
        self.stderr.read_line(&mut line).unwrap();
        line.trim_end().split_once(' ').unwrap().1.to_owned()
    }
}

#[test]
fn a_call_is_one_line_with_its_ids_and_stages_even_with_logging_off() {
    let traced = traced(Some("off"), || {
        let _job = info_span!("job", job = "job-1").entered();
        let call = info_span!("call", call = "call-1", job = "job-1", plugin = Empty).entered();
        info_span!("admit", decision = Empty).record("decision", "allow");
        call.record("plugin", "HelloMcp");
        info_span!("invoke").in_scope(|| info!(attempt = 2, "going"));
    });
    let lines = traced.lines();
    let event = lines.iter().rfind(|line| line.get("level").is_some()).unwrap();
    let call = lines.iter().rfind(|line| line["span"] == "call").unwrap();
    assert_eq!(
        [&event["call"], &event["plugin"], &event["attempt"]],
        [&json!("call-1"), &json!("HelloMcp"), &json!(2)]
    );
    assert_eq!([&call["span"], &call["job"]], ["call", "job-1"]);
    let stages = &call["stages"];
    assert_eq!(
        [&stages[0]["stage"], &stages[0]["decision"], &stages[1]["stage"]],
        ["admit", "allow", "invoke"]
    );

    let found = TraceFiles::new(traced.folder.path()).find("job-1").unwrap();
    assert_eq!((found.traces.len(), found.events.len()), (2, 1));
}

#[test]
fn a_call_under_way_is_shown_and_then_replaced() {
    let mut spans = None;
    let traced = traced(None, || {
        let call = info_span!("call", call = "call-1");
        spans = Some((info_span!(parent: &call, "ask"), call));
    });
    let state = || {
        traced.recorder.flush(PATIENCE);
        let found = TraceFiles::new(traced.folder.path()).find("call-1").unwrap().traces;
        found
            .iter()
            .map(|trace| (trace.open, trace.stages[0].duration_us.is_some()))
            .collect::<Vec<_>>()
    };
    assert_eq!(state(), [(true, false)]);
    let (ask, call) = spans.unwrap();
    let dispatch = call.with_subscriber(|(_, dispatch)| dispatch.clone()).unwrap();
    tracing::dispatcher::with_default(&dispatch, || drop((ask, call)));
    assert_eq!(state(), [(false, true)]);
}

#[test]
fn the_terminal_is_quiet_unless_rust_log_asks_for_more() {
    let work = || {
        warn!(target: "rmcp::service", "a client's mistake");
        info!("routine");
        warn!(path = "a b", "trouble");
    };
    assert_eq!(traced(None, work).printed(), "WARN  trouble path=\"a b\"");
    assert_eq!(traced(Some("info"), work).printed(), "INFO  routine");
    assert_eq!(traced(Some("rmcp=warn"), work).printed(), "WARN  a client's mistake");
    assert!(LogFilter::new(Some("xivmcp=loud")).1.unwrap().contains("RUST_LOG"));
}

#[test]
fn lines_are_plain_bounded_and_free_of_keys() {
    let key = "c0ffee12".repeat(8);
    let mut traced = traced(None, || {
        warn!("a\u{1b}[2J\u{202e}\nb SECRET={key}.");
        warn!("{}{key}", "é".repeat(980));
    });
    let expected = ["a[2J b SECRET=(hidden).".to_owned(), format!("{}…", "é".repeat(980))];
    assert_eq!(traced.printed(), format!("WARN  {}", expected[0]));
    assert!(traced.lines().iter().map(|line| &line["message"]).eq(&expected));
}

#[test]
fn a_terminal_that_nobody_reads_holds_up_nothing_and_tells_what_it_missed() {
    let words = "x".repeat(500);
    let mut traced = traced(None, || (0..3000).for_each(|_| warn!("{words}")));
    assert_eq!(traced.lines().len(), 3000);
    while !traced.printed().contains("lines were not printed") {}
}

#[test]
fn the_files_are_bounded_and_get_over_a_torn_line_and_a_deleted_folder() {
    let folder = TempDir::new().unwrap();
    let (files, traces) = (TraceFiles::of_size(folder.path(), 20), folder.path().join("traces"));
    (0..50).for_each(|number| files.append(format!("line {number:04}\n").as_bytes()).unwrap());
    assert_eq!(fs::read_dir(&traces).unwrap().count(), 4);
    assert_eq!(fs::read_to_string(traces.join("trace.3.jsonl")).unwrap(), "line 0042\nline 0043\n");

    fs::remove_dir_all(&traces).unwrap();
    files.append(b"torn").unwrap();
    files.append(b"whole\n").unwrap();
    assert_eq!(fs::read_to_string(traces.join("trace.jsonl")).unwrap(), "torn\nwhole\n");
}
