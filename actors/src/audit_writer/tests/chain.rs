//! What is written, and what `verify` makes of changes to it.

use sha2::{Digest, Sha256};
use xivmcp_messages::effect::{Effect, EffectKind};

use super::*;

#[test]
fn a_first_line_renumbered_to_zero_is_the_one_blamed() {
    let folder = Folder::new();
    folder.write(refusals(4));
    let text = fs::read_to_string(folder.live()).unwrap();
    fs::write(folder.live(), text.replacen(r#""seq":1,"#, r#""seq":0,"#, 1)).unwrap();
    assert_eq!(verify(folder.path()).unwrap().broken.unwrap().line, 1);
}

#[test]
fn each_line_holds_the_hash_of_the_one_before_across_files_and_restarts() {
    let folder = Folder::within(SMALL);
    folder.write(refusals(15));
    folder.write(refusals(15));
    let files = [folder.archives(false), vec![folder.live()]].concat();
    assert!(files.len() > 2);
    let text: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let mut prev = "0".repeat(64);
    for (line, seq) in text.lines().zip(1..) {
        let fields: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            [&fields["v"], &fields["seq"], &fields["prev"]],
            [&json!(1), &json!(seq), &json!(prev)]
        );
        prev = hex::encode(Sha256::digest(line));
    }
    assert_eq!(folder.assert_intact().last_hash, prev);
}

#[test]
fn a_line_is_in_the_file_and_announced_when_its_record_is_answered() {
    let folder = Folder::new();
    let changes = folder.warnings.redraw.subscribe();
    folder.run(async |writer| {
        assert!(!changes.has_changed().unwrap());
        writer.note(ended("first", "ok"));
        writer.record(ended("second", "ok")).await.unwrap();
        assert_eq!(folder.calls(AuditKind::Call), ["first", "second"]);
        assert!(changes.has_changed().unwrap());
    });
}

#[test]
fn arguments_are_cut_cleaned_and_rid_of_secrets() {
    let folder = Folder::new();
    let args = json!({
        "say\u{202e}": "a\u{1b}[2J\nb", "say": 1, "api_key": "hunter2", "long": "鉄".repeat(9000), "n": 5,
    });
    let detail = Some("x\u{202e}y\r\nz".to_owned());
    folder.write([AuditEntry { args: Some(args), detail, ..ended("call", "ok") }]);
    let entry = folder.lines().remove(0).entry;
    let long = format!("{}…", "鉄".repeat(333));
    let args = json!({"say": "a[2J b", "say…": 1, "api_key": "(not logged)", "long": long, "n": 5});
    assert_eq!((entry.args.unwrap(), entry.detail.unwrap().as_str()), (args, "xy z"));
}

#[test]
fn the_largest_entry_still_fits_a_line_and_keeps_its_undeclared_change() {
    let folder = Folder::new();
    let huge = || "𠮷".repeat(5000);
    let effect = |declared| Effect {
        effect: EffectKind::ItemsRemoved,
        detail: huge(),
        declared,
        explained_by: Some(xivmcp_messages::ids::CallId::random()),
        by_player: true,
        amount: Some(u64::MAX),
        of: Some(xivmcp_messages::ledger::Asset::Item(huge())),
        change: Some(xivmcp_messages::ids::ChangeId::random()),
    };
    folder.write([AuditEntry {
        tool: Some(huge()),
        detail: Some(huge()),
        args: Some(json!(vec![vec!["\""; 300]; 300])),
        effects: Some((0..500).map(|number| effect(number < 499)).collect()),
        ..flagged(&huge())
    }]);
    assert_eq!(folder.assert_intact().lines, 1);
    assert!(!folder.lines()[0].entry.effects.as_ref().unwrap()[0].declared);
    assert!(folder.says("452 more changes are not listed"));
}

#[test]
fn verify_names_the_first_edited_removed_or_reordered_line() {
    type Edit = fn(&mut Vec<String>);
    let cases: [(Edit, BreakKind, u64); 11] = [
        (|lines| lines[2] = lines[2].replace("Potion", "Elixir"), BreakKind::Edited, 3),
        (|lines| lines[0].push(' '), BreakKind::Edited, 1),
        (|lines| lines[2] = lines[2].replace(r#""prev":""#, r#""prev":"f"#), BreakKind::Edited, 3),
        (|lines| lines[2] = lines[2].replace(r#""seq":3"#, r#""seq":9"#), BreakKind::Edited, 3),
        (|lines| lines[1..3].iter_mut().for_each(|line| line.push(' ')), BreakKind::Edited, 2),
        (|lines| drop(lines.remove(3)), BreakKind::Removed, 4),
        (|lines| drop(lines.drain(..2)), BreakKind::Removed, 1),
        (|lines| lines.swap(1, 4), BreakKind::Reordered, 2),
        (|lines| lines.swap(0, 1), BreakKind::Reordered, 1),
        (|lines| lines.insert(3, lines[1].clone()), BreakKind::Inserted, 4),
        (|lines| lines[5] = "{}".to_owned(), BreakKind::Unreadable, 6),
    ];
    for (case, (edit, fault, seq)) in cases.into_iter().enumerate() {
        let folder = Folder::new();
        folder.write(refusals(6));
        edit_lines(&folder.live(), edit);
        assert_eq!(folder.first_break(), Some((fault, seq)), "case {case}");
    }
}

#[test]
fn verify_misses_no_file_and_no_archives_last_line() {
    for missing in 0..3 {
        let folder = Folder::within(SMALL);
        folder.write(refusals(25));
        let files = [folder.archives(false), vec![folder.live()]].concat();
        assert_eq!(files.len(), 3);
        let first = files::seq_of(
            fs::read_to_string(&files[missing]).unwrap().lines().next().unwrap().as_bytes(),
        );
        fs::remove_file(&files[missing]).unwrap();
        assert_eq!(folder.first_break(), Some((BreakKind::Removed, first.unwrap())));
    }
    let folder = Folder::within(SMALL);
    folder.write(refusals(25));
    let archive = folder.archives(false).remove(0);
    edit_lines(&archive, |lines| lines.last_mut().unwrap().push(' '));
    let broken = verify(folder.path()).unwrap().broken.unwrap();
    assert_eq!((broken.kind, broken.file), (BreakKind::Edited, files::name(&archive)));
}

#[test]
fn a_prev_that_was_edited_into_an_escape_is_blamed_on_its_own_line() {
    let folder = Folder::new();
    folder.write(refusals(4));
    let mut log = fs::read_to_string(folder.live()).unwrap();
    let (at, key) = log.match_indices(r#""prev":""#).nth(2).unwrap();
    let hash = at + key.len();
    log.replace_range(hash..hash + 2, r"\b");
    fs::write(folder.live(), log).unwrap();
    assert_eq!(verify(folder.path()).unwrap().broken.unwrap().line, 3);
}
