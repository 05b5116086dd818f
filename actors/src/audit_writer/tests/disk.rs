//! A log that cannot be written, or that is changed under the writer.

use super::super::pending::{ALL_LINES, ROUTINE_LINES};
use super::*;

/// Puts a folder in the live file's place, which stops root too, until it is dropped.
struct Outage<'a>(&'a Folder);

impl<'a> Outage<'a> {
    async fn begin(folder: &'a Folder, writer: &Writer) -> Self {
        writer.flush().await.unwrap();
        fs::rename(folder.live(), folder.path().join("away")).unwrap();
        fs::create_dir(folder.live()).unwrap();
        Self(folder)
    }
}

impl Drop for Outage<'_> {
    fn drop(&mut self) {
        fs::remove_dir(self.0.live()).unwrap();
        fs::rename(self.0.path().join("away"), self.0.live()).unwrap();
    }
}

#[test]
fn an_outage_refuses_intents_keeps_other_lines_and_ends_by_itself() {
    let folder = Folder::new();
    folder.run(async |writer| {
        writer.record(intent("under way")).await.unwrap();
        let outage = Outage::begin(&folder, &writer).await;
        let refusal = writer.record(intent("refused")).await.unwrap_err();
        assert!(refusal.to_string().starts_with("The audit log cannot be written"), "{refusal}");
        assert!(folder.warns("Acting calls are refused"));
        writer.record(ended("under way", "ok")).await.unwrap_err();
        writer.flush().await.unwrap_err();

        let mut changes = folder.warnings.redraw.subscribe();
        drop(outage);
        while !folder.warnings.list().is_empty() {
            changes.changed().await.unwrap();
        }
    });
    assert_eq!(folder.calls(AuditKind::Intent), ["under way"]);
    assert_eq!(folder.calls(AuditKind::Call), ["under way"]);
    assert!(folder.says("could not be written"));
    folder.assert_intact();
}

#[test]
fn a_flood_during_an_outage_is_bounded_counted_and_leaves_room_for_evidence() {
    let folder = Folder::new();
    folder.run(async |writer| {
        let outage = Outage::begin(&folder, &writer).await;
        writer.record(intent("refused")).await.unwrap_err();
        refusals(ALL_LINES).for_each(|entry| writer.note(entry));
        writer.record(flagged("theft")).await.unwrap_err();
        drop(outage);
        writer.flush().await.unwrap();
    });
    let calls = folder.calls(AuditKind::Call);
    assert_eq!(calls.last().unwrap(), "theft");
    assert!(calls.len() < ROUTINE_LINES + 1000);
    let lost = xivmcp_messages::text::grouped((ALL_LINES + 1 - calls.len()) as u64);
    assert!(folder.says(&format!("{lost} lines were lost")));
    folder.assert_intact();
}

#[test]
fn a_log_that_is_deleted_or_added_to_under_the_host_is_reported_and_goes_on() {
    let meddlings: [fn(&Path); 2] = [
        |live| fs::remove_file(live).unwrap(),
        |live| edit_lines(live, |lines| lines.push("not ours".to_owned())),
    ];
    for meddle in meddlings {
        let folder = Folder::new();
        folder.run(async |writer| {
            writer.record(ended("before", "ok")).await.unwrap();
            meddle(&folder.live());
            writer.record(intent("after")).await.unwrap();
        });
        assert_eq!(folder.calls(AuditKind::Intent), ["after"]);
        assert!(folder.says("Another program changed") && folder.warns("Another program changed"));
        folder.assert_intact();
    }
}

#[test]
fn a_rotation_that_cannot_begin_its_new_file_leaves_the_log_as_it_was() {
    let folder = Folder::within(SMALL);
    let obstacle = folder.path().join("audit.next");
    fs::create_dir(&obstacle).unwrap();
    folder.run(async |writer| {
        while writer.record(ended("filler", "ok")).await.is_ok() {}
        assert_eq!(folder.assert_intact().files, 1);
        fs::remove_dir(&obstacle).unwrap();
        writer.record(intent("after")).await.unwrap();
    });
    assert_eq!(folder.assert_intact().files, 2);
}
