//! The audit writer, on real files.

mod chain;
mod disk;
mod properties;
mod reading;
mod retention;
mod starting;

use std::fs;
use std::path::{Path, PathBuf};

use actix::{Actor, Context};
use serde_json::json;
use tempfile::TempDir;
use xivmcp_messages::Refusal;
use xivmcp_messages::actor::audit_writer::{Durability, FlushAudit, ReadAudit, Record};
use xivmcp_messages::audit::{AuditEntry, AuditKind, AuditLine, AuditPage, AuditQuery};
use xivmcp_messages::ids::Asker;

use super::log::AuditLog;
use super::read::Follower;
use super::retention::SizeLimits;
use super::verify::{BreakKind, Verification, verify};
use super::{AuditWriter, Disk, FILE_NAME, Store, files};
use crate::clock::Clock;
use crate::scenarios::harness::paused_system;
use crate::warnings::Warnings;

/// Rotates about every ten lines, and thins after forty.
const SMALL: SizeLimits = SizeLimits { file_bytes: 3000, whole_bytes: 12_000, kept_bytes: 9000 };

struct Folder {
    temporary: TempDir,
    limits: SizeLimits,
    warnings: Warnings,
}

struct Writer(actix::Addr<AuditWriter>);

impl Folder {
    fn new() -> Self {
        Self::within(SizeLimits::default())
    }

    fn within(limits: SizeLimits) -> Self {
        Self { temporary: TempDir::new().unwrap(), limits, warnings: Warnings::default() }
    }

    fn path(&self) -> &Path {
        self.temporary.path()
    }

    fn live(&self) -> PathBuf {
        self.path().join(FILE_NAME)
    }

    /// One run of the host. It ends without a flush, as a kill would end it.
    fn run<T>(&self, work: impl AsyncFnOnce(Writer) -> T) -> T {
        // The same bytes in every run, which the seeded properties need.
        let clock = Clock::new(|| "2030-01-01T00:00:00.123Z".parse().unwrap());
        let warnings = self.warnings.clone();
        let disk =
            Disk::new(Default::default(), warnings.clone(), Default::default(), Store::AuditLog);
        let log = AuditLog::open(self.path(), self.limits, clock, warnings).unwrap();
        let writer = AuditWriter::new(log.unknown_ends(), log, disk);
        paused_system().block_on(async {
            work(Writer(AuditWriter::create(|_: &mut Context<_>| writer))).await
        })
    }

    fn write(&self, entries: impl IntoIterator<Item = AuditEntry>) {
        self.run(async |writer| {
            for entry in entries {
                writer.record(entry).await.unwrap();
            }
        });
    }

    fn restart(&self) {
        self.write([]);
    }

    fn lines(&self) -> Vec<AuditLine> {
        read_new(&mut Follower::new(self.path(), AuditQuery::default()).unwrap())
    }

    fn calls(&self, kind: AuditKind) -> Vec<String> {
        let lines = self.lines().into_iter().filter(|line| line.entry.kind == kind);
        lines.map(|line| line.entry.call_id.unwrap().to_string()).collect()
    }

    fn says(&self, words: &str) -> bool {
        let mut details = self.lines().into_iter().filter_map(|line| line.entry.detail);
        details.any(|detail| detail.contains(words))
    }

    fn warns(&self, words: &str) -> bool {
        self.warnings.list().iter().any(|warning| warning.contains(words))
    }

    #[track_caller]
    fn assert_intact(&self) -> Verification {
        let report = verify(self.path()).unwrap();
        assert_eq!(report.broken, None);
        report
    }

    fn first_break(&self) -> Option<(BreakKind, u64)> {
        verify(self.path()).unwrap().broken.map(|broken| (broken.kind, broken.seq))
    }

    fn archives(&self, kept: bool) -> Vec<PathBuf> {
        let archives = files::archives(self.path()).unwrap().into_iter();
        archives
            .filter(|archive| archive.kept == kept)
            .map(|archive| archive.path(self.path()))
            .collect()
    }
}

impl Writer {
    async fn record(&self, entry: AuditEntry) -> Result<(), Refusal> {
        let is_intent = entry.kind == AuditKind::Intent;
        let durability = if is_intent { Durability::Synced } else { Durability::Written };
        self.0.send(Record { entry, durability }).await.unwrap()
    }

    fn note(&self, entry: AuditEntry) {
        self.0.do_send(Record { entry, durability: Durability::Written });
    }

    async fn flush(&self) -> Result<(), Refusal> {
        self.0.send(FlushAudit {}).await.unwrap()
    }

    async fn page(&self, query: AuditQuery) -> AuditPage {
        self.0.send(ReadAudit { query }).await.unwrap().unwrap()
    }
}

fn read_new(follower: &mut Follower) -> Vec<AuditLine> {
    let mut lines = Vec::new();
    let keep = |found: super::read::MatchedLine| {
        lines.push(found.line);
        Ok(())
    };
    follower.read_new(keep).unwrap();
    lines
}

fn edit_lines(path: &Path, edit: impl FnOnce(&mut Vec<String>)) {
    let mut lines = fs::read_to_string(path).unwrap().lines().map(String::from).collect();
    edit(&mut lines);
    fs::write(path, lines.iter().flat_map(|line| [line, "\n"]).collect::<String>()).unwrap();
}

fn intent(call: &str) -> AuditEntry {
    AuditEntry {
        kind: AuditKind::Intent,
        plugin: Some("HelloMcp".parse().unwrap()),
        tool: Some("hello_buy".to_owned()),
        asker: Some(Asker::Assistant),
        call_id: Some(call.into()),
        args: Some(json!({"item": "Potion"})),
        ..AuditEntry::default()
    }
}

fn ended(call: &str, outcome: &str) -> AuditEntry {
    AuditEntry { kind: AuditKind::Call, outcome: Some(outcome.to_owned()), ..intent(call) }
}

fn flagged(call: &str) -> AuditEntry {
    AuditEntry { flagged: Some(true), ..ended(call, "ok") }
}

fn refusals(count: usize) -> impl Iterator<Item = AuditEntry> {
    (0..count).map(|number| ended(&format!("refusal-{number}"), "refused"))
}
