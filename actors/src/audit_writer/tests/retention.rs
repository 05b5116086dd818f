//! Bounded disk use, and what outlasts a flood.

use super::*;

fn bytes_used(folder: &Folder) -> u64 {
    fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
}

/// Each budget can be passed by a file, and each file by a line or two.
const MOST_BYTES: u64 = SMALL.whole_bytes + SMALL.kept_bytes + 4 * SMALL.file_bytes;

#[test]
fn no_flood_of_routine_lines_pushes_evidence_out() {
    let folder = Folder::within(SMALL);
    let plugin = "HelloMcp".parse().unwrap();
    let suspension = AuditEntry::about(AuditKind::Suspension, &plugin, "It spent gil.");
    let evidence = [flagged("theft"), ended("bought", "ok"), suspension];
    folder.write([intent("bought")].into_iter().chain(evidence.clone()));
    let own = |entry| AuditEntry { plugin: None, ..entry };
    folder.write((0..100).flat_map(|_| {
        [
            ended("refused", "refused"),
            ended("read only", "ok"),
            AuditEntry::about(AuditKind::Registration, &plugin, "It registered."),
            AuditEntry::about(AuditKind::Job, &plugin, "It paused its job."),
            AuditEntry::about(AuditKind::Answer, &plugin, "May I?")
                .decided(xivmcp_messages::capability::Mode::Deny),
            own(intent("started a job")),
            own(ended("started a job", "ok")),
        ]
    }));
    let oldest: Vec<_> = folder.lines().into_iter().take(3).map(|line| line.entry).collect();
    assert_eq!(oldest, evidence);
    let removed = folder.assert_intact().removed;
    assert!(removed.thinned_through > 500 && removed.dropped_through == 0);
    assert!(folder.says(&format!("routine lines up to {} were removed", removed.thinned_through)));
    assert!(bytes_used(&folder) < MOST_BYTES);
}

#[test]
fn newer_evidence_pushes_out_the_oldest_and_a_line_says_so() {
    let folder = Folder::within(SMALL);
    folder.write((0..200).map(|number| flagged(&number.to_string())));
    let dropped = folder.assert_intact().removed.dropped_through;
    assert_eq!(folder.lines()[0].seq, dropped + 1);
    assert!(folder.says(&format!("all lines up to {dropped}.")));
    assert!(bytes_used(&folder) < MOST_BYTES);
}

#[test]
fn evidence_is_still_protected_once_the_lines_around_it_are_gone() {
    type Edit<'a> = dyn Fn(&mut Vec<String>) + 'a;
    let folder = Folder::within(SMALL);
    folder.write((0..4).flat_map(|_| refusals(2).chain([flagged("theft")])).chain(refusals(80)));
    let [kept] = &folder.archives(true)[..] else { panic!("one kept file") };
    let original = fs::read(kept).unwrap();
    for index in 0..4 {
        let edits: [&Edit; 3] = [
            &|lines| lines[index] = lines[index].replace("theft", "gift"),
            &|lines| drop(lines.remove(index)),
            &|lines| lines.swap(index, (index + 1) % 4),
        ];
        for edit in edits {
            edit_lines(kept, edit);
            assert_eq!(
                folder.first_break().map(|(fault, _)| fault),
                Some(BreakKind::EvidenceChanged)
            );
            fs::write(kept, &original).unwrap();
        }
    }
    folder.assert_intact();
    fs::remove_file(kept).unwrap();
    assert!(folder.first_break().is_some());
}

#[test]
fn a_thinning_that_was_cut_short_shows_and_keeps_no_line_twice() {
    let folder = Folder::within(SMALL);
    folder.write([flagged("theft")].into_iter().chain(refusals(15)));
    let oldest = folder.archives(false).remove(0);
    let bytes = fs::read(&oldest).unwrap();
    while oldest.exists() {
        folder.write(refusals(1));
    }
    fs::write(&oldest, bytes).unwrap();
    for _ in 0..2 {
        folder.assert_intact();
        assert_eq!(folder.calls(AuditKind::Call).iter().filter(|call| *call == "theft").count(), 1);
        let query = AuditQuery { flagged_only: true, limit: 9, ..AuditQuery::default() };
        assert_eq!(folder.run(async |writer| writer.page(query).await).lines.len(), 1);
        folder.write(refusals(20));
    }
    assert!(!oldest.exists());
}

#[test]
fn the_default_budget_holds_a_million_ordinary_lines() {
    let folder = Folder::new();
    folder.write([AuditEntry {
        decision: Some("allow".to_owned()),
        duration_ms: Some(12),
        observed: Some(true),
        flagged: Some(false),
        effects: Some(Vec::new()),
        ..ended(xivmcp_messages::ids::CallId::random().as_str(), "ok")
    }]);
    assert!(bytes_used(&folder) * 1_000_000 < SizeLimits::default().whole_bytes);
}
