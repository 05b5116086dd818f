//! Every file and folder that a host keeps in its data folder, and what its loss may cost.

use super::Harm::{self, Cut, Deleted, Emptied, Garbled, Unreadable};

pub struct Row {
    /// `PAUSED` and `FINISHED` stand for the ids of two jobs.
    pub path: &'static str,
    /// The parts of [`kept`](super::kept) that may differ once it is lost.
    pub costs: &'static [&'static str],
    /// What a warning calls it, if not by its file's name.
    pub named_as: Option<&'static str>,
    /// The harms that cost nothing and need no warning.
    pub harmless: &'static [Harm],
    /// A replacement that leaves it well formed.
    pub edit: Option<(&'static str, &'static str)>,
    /// A running host writes it again from memory.
    pub is_restored: bool,
}

const fn row(path: &'static str, costs: &'static [&'static str]) -> Row {
    Row { path, costs, named_as: None, harmless: &[], edit: None, is_restored: false }
}

const fn restored(path: &'static str, costs: &'static [&'static str]) -> Row {
    Row { is_restored: true, ..row(path, costs) }
}

const ANY_CONTENT: &[Harm] = &[Emptied, Cut, Garbled, Deleted];
const DENY_TO_ALLOW: Option<(&str, &str)> = Some((r#""deny""#, r#""allow""#));
const LEDGER: Option<&str> = Some("ledger");

pub const TABLE: &[Row] = &[
    restored("player.key", &["playerKey"]),
    restored("assistant.token", &["token"]),
    Row { edit: DENY_TO_ALLOW, ..restored("decisions/host.json", &["stopped", "modules"]) },
    Row { edit: Some(("1000", "9000")), ..restored("decisions/limits.json", &[]) },
    Row { edit: DENY_TO_ALLOW, ..restored("decisions/plugin-thief.json", &["Thief"]) },
    restored("decisions/plugin-shop.json", &["Shop"]),
    restored("decisions", &["stopped", "modules", "limits", "Thief", "Shop"]),
    Row { edit: Some(("3600", "1")), ..restored("saved-jobs.json", &["savedJobs"]) },
    Row { edit: Some(("3600", "1")), ..restored("jobs/PAUSED.jsonl", &["PAUSED"]) },
    row("jobs/FINISHED.jsonl", &["FINISHED"]),
    row("jobs", &["PAUSED", "FINISHED"]),
    Row { edit: Some(("Nap", "Nip")), ..row("audit.jsonl", &[]) },
    row("audit-end.json", &[]),
    Row { named_as: LEDGER, ..row("ledger.json", &["spentToday"]) },
    Row {
        named_as: LEDGER,
        edit: Some(("-1000", "-1")),
        ..row("ledger/000000000001.jsonl", &["spentToday"])
    },
    row("ledger", &["spentToday"]),
    row("files.json", &[]),
    Row { harmless: ANY_CONTENT, ..row("unsaved", &[]) },
    Row { harmless: ANY_CONTENT, ..row("host.lock", &[]) },
    Row { harmless: ANY_CONTENT, ..row("audit.lock", &[]) },
    Row {
        harmless: &[Emptied, Cut, Garbled, Deleted, Unreadable],
        ..row("traces/trace.jsonl", &[])
    },
    // The player's own files, which they may take away.
    Row { harmless: &[Emptied, Deleted], ..row("config.ron", &[]) },
    Row { harmless: &[Deleted], ..row("bridges/farm.ron", &[]) },
];

/// The files that are there only while a host runs, or that have tests of their own.
pub const TESTED_ELSEWHERE: &[&str] = &["host.json", "practice.json"];
