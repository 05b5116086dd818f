//! Pages, filters and following.

use super::*;

fn seqs(lines: &[AuditLine]) -> Vec<u64> {
    lines.iter().map(|line| line.seq).collect()
}

#[test]
fn pages_lead_through_every_line_newest_first_across_blocks_and_files() {
    let folder = Folder::within(SizeLimits { file_bytes: 300_000, ..SizeLimits::default() });
    let paged = folder.run(async |writer| {
        refusals(3000).for_each(|entry| writer.note(entry));
        let (mut paged, mut before) = (Vec::new(), None);
        loop {
            let page =
                writer.page(AuditQuery { before, limit: 700, ..AuditQuery::default() }).await;
            paged.extend(seqs(&page.lines));
            before = page.older;
            if before.is_none() {
                return paged;
            }
        }
    });
    let all: Vec<_> = (1..=folder.assert_intact().last_seq).collect();
    assert!(all.len() > 3000);
    assert_eq!(seqs(&folder.lines()), all);
    assert!(paged.iter().rev().eq(&all));
}

#[test]
fn each_filter_matches_its_field_and_not_the_same_words_elsewhere() {
    let folder = Folder::within(SizeLimits { whole_bytes: u64::MAX, ..SMALL });
    let decoy =
        json!({"plugin": "Rare", "flagged": true, "is": ["lift", "rare_tool", "job-1", "mine"]});
    let wanted = [
        AuditEntry { plugin: Some("Rare".parse().unwrap()), ..ended("a", "ok") },
        AuditEntry { asker: Some("plugin:RARE".parse().unwrap()), ..ended("b", "ok") },
        AuditEntry { tool: Some("rare_tool".to_owned()), ..ended("c", "ok") },
        AuditEntry { job_id: Some("job-1".into()), ..ended("d", "ok") },
        AuditEntry::new(AuditKind::Lift, "Lifted."),
        ended("mine", "ok"),
        flagged("e"),
        AuditEntry { args: Some(decoy), ..ended("decoy", "ok") },
    ];
    folder.write(wanted.into_iter().chain(refusals(40)));
    let any = AuditQuery { limit: 50, ..AuditQuery::default() };
    let cases = [
        (AuditQuery { plugin: Some("rare".parse().unwrap()), ..any.clone() }, vec![1, 2]),
        (AuditQuery { tool: Some("rare_tool".to_owned()), ..any.clone() }, vec![3]),
        (AuditQuery { job: Some("job-1".into()), ..any.clone() }, vec![4]),
        (AuditQuery { kind: Some(AuditKind::Lift), ..any.clone() }, vec![5]),
        (AuditQuery { call: Some("mine".into()), ..any.clone() }, vec![6]),
        (AuditQuery { flagged_only: true, ..any.clone() }, vec![7]),
        (AuditQuery { flagged_only: true, call: Some("mine".into()), ..any }, vec![]),
    ];
    folder.run(async |writer| {
        // The second round meets what the first remembered of the archives.
        for (query, expected) in cases.iter().chain(&cases) {
            let page = writer.page(query.clone()).await;
            assert!(seqs(&page.lines).iter().rev().eq(expected), "{query:?}");
            let mut follower = Follower::new(folder.path(), query.clone()).unwrap();
            assert_eq!(&seqs(&read_new(&mut follower)), expected, "{query:?}");
        }
    });
}

#[test]
fn a_follower_starts_at_the_newest_lines_and_sees_each_later_one_once() {
    let folder = Folder::within(SMALL);
    folder.write(refusals(5));
    let newest_two = AuditQuery { limit: 2, ..AuditQuery::default() };
    let mut follower = Follower::new(folder.path(), newest_two).unwrap();
    let mut seen = seqs(&read_new(&mut follower));
    for count in [0, 1, 25, 0, 3] {
        folder.write(refusals(count));
        seen.extend(seqs(&read_new(&mut follower)));
    }
    assert_eq!(seen, Vec::from_iter(4..=folder.assert_intact().last_seq));
}

#[test]
fn a_follower_counts_what_it_cannot_read_and_goes_on_in_a_new_file() {
    let folder = Folder::new();
    folder.write(refusals(5));
    edit_lines(&folder.live(), |lines| lines[1].truncate(5));
    let mut follower = Follower::new(folder.path(), AuditQuery::default()).unwrap();
    assert_eq!((seqs(&read_new(&mut follower)), follower.unreadable), (vec![1, 3, 4, 5], 1));
    folder.write(refusals(1));
    assert_eq!(seqs(&read_new(&mut follower)), [1, 2]);
}
