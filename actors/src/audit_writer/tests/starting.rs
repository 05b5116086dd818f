//! What a start makes of the files that it finds.

use super::*;

fn unknown_calls(folder: &Folder) -> Vec<AuditEntry> {
    let entries = folder.lines().into_iter().map(|line| line.entry);
    entries.filter(|entry| entry.outcome.as_deref() == Some("unknown")).collect()
}

#[test]
fn an_intent_with_no_end_is_closed_as_unknown_once() {
    let folder = Folder::new();
    folder.write([intent("finished"), intent("cut short"), ended("finished", "ok")]);
    folder.restart();
    folder.restart();
    let [closed] = &unknown_calls(&folder)[..] else { panic!("{:?}", folder.lines()) };
    let expected = ended("cut short", "unknown");
    assert_eq!(AuditEntry { detail: None, observed: None, ..closed.clone() }, expected);
    folder.assert_intact();
}

#[test]
fn an_intent_in_an_older_file_is_closed_without_reading_that_file() {
    let folder = Folder::within(SMALL);
    folder.write([intent("long")].into_iter().chain(refusals(100)));
    folder.archives(false).iter().for_each(|archive| fs::write(archive, "").unwrap());
    folder.restart();
    assert_eq!(unknown_calls(&folder)[0].call_id, Some("long".into()));
}

#[test]
fn a_torn_last_line_is_dropped_and_a_line_says_so() {
    for whole_lines in [0, 2] {
        let folder = Folder::new();
        folder.write(refusals(whole_lines + 1));
        let bytes = fs::read(folder.live()).unwrap();
        fs::write(folder.live(), &bytes[..bytes.len() - 20]).unwrap();
        assert!(folder.assert_intact().torn);
        folder.restart();
        let report = folder.assert_intact();
        assert_eq!((report.lines, report.torn), (whole_lines as u64 + 1, false));
        assert!(folder.says("unfinished last line") && report.set_aside.is_empty());
    }
}

#[test]
fn another_programs_file_is_set_aside_whole() {
    let later_version = br#"{"v":2,"seq":1,"time":"2026-01-01T00:00:00Z","prev":"","kind":"call"}
"#;
    for foreign in
        [&b"{\"tool\":\"x\"}\n{\"tool\":\"y\"}\n"[..], b"no line end", b"\xff\xfe\n", later_version]
    {
        let folder = Folder::new();
        fs::write(folder.live(), foreign).unwrap();
        folder.write(refusals(1));
        assert_eq!(fs::read(folder.path().join("audit.jsonl.foreign")).unwrap(), foreign);
        assert_eq!(folder.assert_intact().set_aside, ["audit.jsonl.foreign"]);
        assert!(folder.says("audit.jsonl.foreign") && folder.warns("audit.jsonl.foreign"));
    }
}

#[test]
fn a_damaged_file_is_set_aside_and_the_chain_goes_on_from_the_archives() {
    let edits: [fn(&mut Vec<String>); 3] =
        [|lines| lines[1].truncate(9), |lines| lines[1].push(' '), |lines| drop(lines.remove(0))];
    for edit in edits {
        let folder = Folder::within(SizeLimits { file_bytes: 4000, ..SMALL });
        folder.run(async |writer| {
            writer.record(flagged("early")).await.unwrap();
            while folder.archives(true).is_empty() {
                writer.record(ended("filler", "refused")).await.unwrap();
            }
            writer.record(intent("open")).await.unwrap();
        });
        edit_lines(&folder.live(), edit);
        let damaged = fs::read(folder.live()).unwrap();
        folder.restart();
        assert_eq!(fs::read(folder.path().join("audit.jsonl.damaged")).unwrap(), damaged);
        assert_eq!(unknown_calls(&folder)[0].call_id, Some("open".into()));
        assert!(folder.warns("is damaged"));
        folder.assert_intact();
    }
}

#[test]
fn a_kill_in_the_middle_of_a_rotation_loses_nothing() {
    let folder = Folder::new();
    folder.write([intent("open"), flagged("seen")]);
    fs::rename(folder.live(), folder.path().join("audit-000000000001.jsonl")).unwrap();
    folder.restart();
    assert_eq!(folder.calls(AuditKind::Call), ["seen", "open"]);
    folder.assert_intact();
}
