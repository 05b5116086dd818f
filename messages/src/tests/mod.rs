//! Keeps the files that repeat this crate's declarations in step with it.
//!
//! A test fails while a generated file is out of date. With `UPDATE_DOCS=1` it rewrites the file.

mod limits;
mod tree;

use std::path::{Path, PathBuf};

use strum::VariantNames;

use crate::audit::AuditKind;

const UPDATE: &str = "UPDATE_DOCS=1 cargo test -p xivmcp-messages";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap().replace("\r\n", "\n")
}

#[track_caller]
fn check_file(path: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(in_repository(path), expected).unwrap();
    }
    assert!(read(path) == expected, "{path} is out of date. Run: {UPDATE}");
}

/// Checks a source file that is generated whole from `source`.
#[track_caller]
fn check_generated(path: &str, source: &str, lines: &[String]) {
    let header = format!("// Generated from {source} by: {UPDATE}");
    check_file(path, &format!("{header}\n{}\n", lines.join("\n")));
}

/// `leftMs` and `LEFT_MS` both become `LeftMs`.
fn pascal_case(name: &str) -> String {
    let is_constant = !name.contains(char::is_lowercase);
    let name = if is_constant { name.to_lowercase() } else { name.to_owned() };
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

#[test]
fn the_manual_explains_every_audit_kind() {
    let page = read("docs/audit.md");
    let (_, table) = page.split_once("| `kind` | Written when |").unwrap();
    let (table, _) = table.split_once("\n\n").unwrap();
    for kind in AuditKind::VARIANTS {
        assert!(table.contains(&format!("`{kind}`")), "docs/audit.md leaves out {kind}");
    }
}

#[test]
fn an_audit_kind_has_the_same_name_in_the_log_and_on_the_command_line() {
    for name in AuditKind::VARIANTS {
        assert_eq!(serde_json::to_value(name.parse::<AuditKind>().unwrap()).unwrap(), *name);
    }
}
