//! What must hold for any input to each parser, beyond not panicking.

mod messages;
mod settings;

use serde_json::Value;
use sha2::{Digest, Sha256};
use xivmcp::window::description as layout;
use xivmcp_actors::audit_writer::{self, AuditWriter};
use xivmcp_actors::expression::{self, Scope, StepValue};
use xivmcp_actors::scheduler::journal;
use xivmcp_actors::schema::{self, Schema};
use xivmcp_actors::warnings::Warnings;
use xivmcp_actors::{Clock, Version};
use xivmcp_messages::report::Period;
use xivmcp_messages::tool::ArgumentRules;
use xivmcp_messages::ui::Block;
use xivmcp_messages::{limits, text};

pub use self::messages::{action, ipc_line, mcp_lines, server_result, step, window};
pub use self::settings::{app_settings, bridge, config, decisions};

/// The input is an expression, or `[arguments, result]`. Expanding stays within bounds, and touches
/// only placeholders.
pub fn placeholder(input: &str) {
    let (args, result) = serde_json::from_str::<(Value, Value)>(input)
        .unwrap_or_else(|_| (input.into(), serde_json::json!({"rows": [{"n": 1}], "name": "a"})));
    let result = Some(result.into());
    let step = |id: &str, result| StepValue { id: id.into(), result, failed: false, by: None };
    let steps = vec![step("scan", result), step("no-result", None)];
    let scope = Scope { steps, ..Scope::default() };
    if expression::check(input, &scope).is_ok() {
        expression::is_true(input, &scope).ok();
    }
    expression::check_args(&args, &scope);
    if let Ok(expanded) = expression::expand(&args, &scope) {
        assert!(expanded == args || expanded.to_string().len() <= limits::MESSAGE_BYTES);
        assert!(expanded == args || args.to_string().contains("{{"));
    }
}

pub fn version(text: &str) {
    let reported = Version::reported(text);
    if let Ok(version) = text.parse::<Version>() {
        assert_eq!(version, reported);
    }
}

/// Nothing visible is lost or added, and nothing unsafe gets through.
pub fn description(description: &str) {
    let words =
        |(Block::Paragraph(words) | Block::Bullet(words) | Block::Precondition(words))| words;
    let laid_out: String = layout::lay_out(description).into_iter().map(words).collect();
    let visible = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '-', "");
    assert!(!laid_out.contains(text::is_unsafe));
    assert_eq!(visible(&laid_out), visible(&text::plain(description)));
}

/// The input is `[schema, arguments]`. Arguments that were accepted are accepted again, unchanged.
pub fn schema(input: &str) {
    let Ok((schema, args)) = serde_json::from_str::<(Value, Value)>(input) else { return };
    let Ok(schema) = Schema::compile(Some(schema)) else { return };
    schema::for_assistant(&schema.text(), Some(&"Fuzz".parse().unwrap()));
    schema.problems(args.clone(), &expression::has_placeholder);
    if let Ok(accepted) = schema.accept(args) {
        assert_eq!(schema.accept(accepted.clone().into()), Ok(accepted));
    }
}

/// Tried as it is, and with its checksums made right, so that changed events reach the replay.
pub fn journal(bytes: &[u8]) {
    const SUM: std::ops::Range<usize> = 8..24;
    const ENTRY_AT: usize = 34;
    let mut sealed = bytes.to_vec();
    let mut sum = [0; 16];
    let lines = sealed.split_inclusive_mut(|byte| *byte == b'\n').skip(1);
    for line in lines.filter(|line| line.len() > ENTRY_AT + 2) {
        let digest = Sha256::new().chain_update(sum).chain_update(&line[ENTRY_AT..line.len() - 2]);
        hex::encode_to_slice(&digest.finalize()[..8], &mut sum).unwrap();
        line[SUM].copy_from_slice(&sum);
    }
    for job in [journal::parse(bytes), journal::parse(&sealed)].into_iter().flatten() {
        assert!(job.steps_done <= job.steps_total);
    }
}

/// The host starts on any log, and a log that verified before it started still does.
pub fn audit_log(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(audit_writer::FILE_NAME), bytes).unwrap();
    let is_whole = || audit_writer::verify::verify(folder.path()).unwrap().broken.is_none();
    let was_whole = is_whole();
    let tasks = Default::default();
    drop(AuditWriter::open(folder.path(), Clock::system(), Warnings::default(), tasks).unwrap());
    assert!(is_whole() || !was_whole);
}

/// Each line is given its checksum. Any ledger makes a report, whose times are in its period.
pub fn ledger(bytes: &[u8]) {
    let sealed = bytes.split(|byte| *byte == b'\n').flat_map(|line| {
        let ending = format!(",\"sum\":\"{}\"}}\n", hex::encode(&Sha256::digest(line)[..4]));
        [line, ending.as_bytes()].concat()
    });
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ledger/000000000001.jsonl");
    std::fs::create_dir(folder.path().join("ledger")).unwrap();
    std::fs::write(file, sealed.collect::<Vec<_>>()).unwrap();
    let [since, until] = ["2026-01-01T00:00Z", "2027-01-01T00:00Z"].map(|it| it.parse().unwrap());
    let report = xivmcp_actors::stored_report(folder.path(), Period { since, until }).unwrap();
    let gaps = report.not_linked.iter().flat_map(|period| [period.since, period.until]);
    assert!([since].into_iter().chain(gaps).chain([until]).is_sorted());
}
