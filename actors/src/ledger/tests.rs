use std::fs;

use serde_json::json;
use tempfile::TempDir;
use xivmcp_messages::ids::CurrencyId;

use super::tally::{MAX_GIL_POINTS, Tally};
use super::*;
use crate::storage::write_behind::Pending;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_900_000_000 + second).unwrap()
}

/// Line `seq` is at that many hours, and in it the assistant spends that many gil.
fn spending(seq: u64) -> Line {
    let change = json!({"change": {
        "id": format!("change-{seq}"), "character": "alice", "asset": {"currency": "gil"}, "name": "gil",
        "amount": -(seq as i64), "balance": 1_000_000 - seq, "who": "assistant",
    }});
    Line { seq, time: at(seq as i64 * 3600), entry: serde_json::from_value(change).unwrap() }
}

fn writer(folder: &TempDir, retention: Retention) -> LedgerFiles {
    LedgerFiles {
        data_dir: folder.path().to_owned(),
        retention,
        first: 1,
        newest: None,
        warnings: Default::default(),
    }
}

/// The gil spent, and the warnings.
fn read(folder: &TempDir, since: Timestamp, unwritten: Option<Vec<Line>>) -> (u64, String) {
    let period = Period { since, until: at(1_000_000) };
    let report = report::sums(folder.path(), period, unwritten).unwrap();
    (report.totals.spent.get(&CurrencyId::gil()).copied().unwrap_or(0), report.warnings.join(" "))
}

#[test]
fn what_an_editor_or_a_kill_does_is_read_and_all_else_is_reported() {
    #[track_caller]
    fn check(edit: impl Fn(&str) -> String, spent: u64, warning: &str) {
        let folder = tempfile::tempdir().unwrap();
        writer(&folder, Retention::DEFAULT).append(&[1, 2, 3].map(spending)).unwrap();
        let path = files::Segment::new(folder.path(), 1).path;
        fs::write(&path, edit(&fs::read_to_string(&path).unwrap())).unwrap();
        let (found, warnings) = read(&folder, at(0), None);
        assert_eq!((found, warnings.is_empty()), (spent, warning.is_empty()), "{warnings}");
        assert!(warnings.contains(warning), "{warnings}");
    }
    let lines = |text: &str, order: &[usize]| -> String {
        order.iter().map(|index| text.split_inclusive('\n').nth(*index).unwrap()).collect()
    };
    check(|text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")), 6, "");
    check(|text| text.trim_end().to_owned(), 6, "");
    check(|text| format!("{text}{{\"v\":1,\"se"), 6, "");
    check(|text| lines(text, &[0, 1, 1, 2]), 6, "");
    check(|text| text.replace("-2,", "-1,"), 4, "line 2 of 000000000001.jsonl is damaged");
    check(|text| format!("{text}nonsense\n"), 6, "at its end: line 4");
    check(|text| lines(text, &[0, 2]), 4, "lines are missing");
    check(|text| text[..text.len() - 9].to_owned(), 3, "at its end: lines are missing");
    check(|_| String::new(), 0, "at its end: lines are missing");
}

#[test]
fn the_oldest_files_go_and_a_report_that_reaches_past_them_says_so() {
    for retention in [
        Retention { segment_bytes: 1, segments: 3, ..Retention::DEFAULT },
        Retention { segment_bytes: 1, total_bytes: 800, ..Retention::DEFAULT },
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut files = writer(&folder, retention);
        (1..=6).for_each(|seq| files.append(&[spending(seq)]).unwrap());
        assert_eq!(files::segments(folder.path()).unwrap().len(), 3);
        let (spent, warnings) = read(&folder, at(0), None);
        assert!(spent == 15 && warnings.contains("no longer keeps"), "{spent} {warnings}");
        assert_eq!(read(&folder, spending(6).time, None), (6, String::new()));
        assert_eq!(Health::check(folder.path()).unwrap().damage, None);
    }
}

#[test]
fn a_write_that_failed_halfway_counts_once() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = writer(&folder, Retention::DEFAULT);
    files.append(&[spending(1)]).unwrap();
    let half = [1, 2, 3].map(|seq| format::encode(&spending(seq)).unwrap()).concat();
    fs::write(files::Segment::new(folder.path(), 1).path, &half[..half.len() - 40]).unwrap();
    files.append(&[2, 3].map(spending)).unwrap();
    assert_eq!(read(&folder, at(0), None), (6, String::new()));
}

#[test]
fn lines_on_their_way_to_the_disk_count_once() {
    let folder = tempfile::tempdir().unwrap();
    let mut unwritten = UnwrittenLines::default();
    unwritten.push(spending(1));
    let batch = unwritten.take().unwrap();
    unwritten.push(spending(2));
    assert_eq!(read(&folder, at(0), Some(unwritten.to_vec())), (3, String::new()));
    writer(&folder, Retention::DEFAULT).append(&batch).unwrap();
    assert_eq!(read(&folder, at(0), Some(unwritten.to_vec())), (3, String::new()));
    unwritten.put_back(batch);
    assert_eq!(unwritten.to_vec(), [1, 2].map(spending));
}

#[test]
fn gil_over_time_is_thinned_and_keeps_both_ends() {
    let period = Period { since: at(0), until: spending(5000).time };
    let mut tally = Tally::new(period, Default::default());
    (1..=5000).for_each(|seq| tally.add(Found::Line(spending(seq))));
    let points = tally.finish().gil.remove(0).points;
    assert!((MAX_GIL_POINTS / 4..=MAX_GIL_POINTS).contains(&points.len()) && points.is_sorted());
    assert_eq!([points[0].1, points[points.len() - 1].1], [Some(999_999), Some(995_000)]);
}
