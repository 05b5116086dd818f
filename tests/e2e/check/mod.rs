//! `xivmcp check`, on the example plugins and on one that makes mistakes.

use std::fs;
use std::process::Output;

use serde_json::{Value, json};

use crate::harness::{assert_contains, within, xivmcp};
use crate::operator::printed;

const MOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/check/plugin.py");
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/host/sdk/python");

/// Runs a check, and makes sure that it leaves nothing behind.
async fn check(flags: &[&str], calls: Option<Value>, program: &[&str]) -> Output {
    let [folder, temporary] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut command = xivmcp();
    command.arg("check").args(flags).arg("--data-dir").arg(temporary.path());
    if let Some(calls) = calls {
        fs::write(folder.path().join("calls.json"), calls.to_string()).unwrap();
        command.args(["--calls", "calls.json"]);
    }
    command.arg("--").args(program).current_dir(&folder).env("TMPDIR", temporary.path());
    let output = within("the check", command.output()).await.unwrap();
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    output
}

async fn check_mock(flags: &[&str], calls: Option<Value>, tools: &[&str], code: i32) -> Value {
    let program = [&["python3", MOCK], tools].concat();
    let output = check(&[&["--json"], flags].concat(), calls, &program).await;
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["ok"], code == 0);
    report
}

/// Each finding as `severity rule tool`, sorted.
fn findings(report: &Value) -> Vec<String> {
    let words = |it: &Value| {
        ["severity", "rule", "tool"].map(|key| it[key].as_str().unwrap_or("-")).join(" ")
    };
    let mut findings: Vec<_> = report["findings"].as_array().unwrap().iter().map(words).collect();
    findings.sort();
    findings
}

fn outcomes(report: &Value) -> Vec<&str> {
    let calls = report["calls"].as_array().unwrap();
    calls.iter().map(|call| call["outcome"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_examples_pass_and_show_what_was_declared_beside_what_was_seen() {
    let [dice, shopper] = ["dice", "shopper"].map(|name| format!("{EXAMPLES}/{name}.py"));
    let (dice, shopper) = (["python3", &dice], ["python3", &shopper]);
    let rolls = json!([
        { "tool": "dice_roll", "args": { "sides": 6 } },
        { "tool": "dice_roll", "args": { "sides": 1 }, "expect": "error" },
    ]);
    let restock = json!({ "tool": "shopper_restock", "args": { "item": "Potion", "target": 6 } });
    let (dice, shopper) =
        tokio::join!(check(&["--strict"], Some(rolls), &dice), check(&[], Some(restock), &shopper));
    assert_contains(printed(dice, 0), "Passed: 0 faults, 0 warnings.");
    let shopper = printed(shopper, 0);
    assert_contains(&shopper, "spend_gil  spend_gil (");
    assert_contains(&shopper, "shopper_wares");
}

#[tokio::test]
async fn what_a_tool_did_not_declare_is_a_fault_and_hides_no_later_one() {
    let tools = ["mock_peek", "mock_travel", "mock_buy"];
    let mut calls = vec![json!({ "deed": "spend", "gil": 7 })];
    calls.extend(tools.map(|tool| json!({ "tool": tool })));
    let report = check_mock(&[], Some(json!(calls)), &tools, 1).await;
    assert_eq!(
        findings(&report),
        [
            "fault undeclared mock_peek",
            "fault undeclared mock_travel",
            "warning unasked_spending mock_buy"
        ]
    );
    assert_contains(&report["findings"][0]["message"], "500 gil spent. Declare spend_gil.");
    let sides = |call: &Value| {
        json!([call["declared"], call["seen"], call["effects"].as_array().unwrap().len()])
    };
    assert_eq!(
        report["calls"].as_array().unwrap().iter().map(sides).collect::<Value>(),
        json!([
            [["read_game"], ["spend_gil"], 1],
            [["game_ui"], ["chat_send"], 1],
            [["game_ui", "spend_gil"], ["spend_gil"], 1],
        ])
    );
}

#[tokio::test]
async fn a_broken_guideline_is_a_warning_that_fails_only_a_strict_check() {
    let tools = ["roll", "mock_slow", "mock_dump", "mock_grow"];
    let (report, _) = tokio::join!(
        check_mock(&[], None, &tools, 0),
        check_mock(&["--strict"], None, &["roll"], 1)
    );
    assert_eq!(
        findings(&report),
        [
            "warning description roll",
            "warning large_result mock_dump",
            "warning late_registration mock_late",
            "warning name roll",
            "warning slow_answer mock_slow",
        ]
    );
    assert_eq!(outcomes(&report), ["ok"; 4]);
}

#[tokio::test]
async fn an_unknown_key_in_a_notification_is_a_warning() {
    let report = check_mock(&["--strict"], None, &["mock_typo"], 1).await;
    assert_contains(&report["findings"][0]["message"], "txet");
}

#[tokio::test]
async fn a_long_call_is_made_again_to_see_how_it_takes_a_cancel() {
    let deaf = json!([{ "tool": "mock_deaf", "timeout_seconds": 0.1 }, { "tool": "mock_look" }]);
    let (long, deaf) = tokio::join!(
        check_mock(&[], None, &["mock_patient", "mock_stubborn"], 0),
        check_mock(&["--cancel-grace", "1"], Some(deaf), &["mock_deaf", "mock_look"], 1),
    );
    assert_eq!(findings(&long), ["warning ignored_cancel mock_stubborn"]);
    assert_eq!(outcomes(&long), ["ok", "ok", "cancelled", "cancelled"]);
    assert_eq!(findings(&deaf), ["fault ignored_cancel mock_deaf"]);
    assert_eq!(outcomes(&deaf), ["cancelled", "ok"]);
}

#[tokio::test]
async fn refusals_failures_and_a_crash_are_faults() {
    let calls = json!([
        { "tool": "mock_fail" },
        { "tool": "mock_look", "expect": "error" },
        { "tool": "mock_lok" },
        { "tool": "mock_crash", "expect": "error" },
        { "tool": "mock_look" },
    ]);
    let tools = ["mock_wrong", "mock_fail", "mock_look", "mock_crash"];
    let report = check_mock(&[], Some(calls), &tools, 1).await;
    assert_eq!(
        findings(&report),
        [
            "fault outcome mock_crash",
            "fault outcome mock_fail",
            "fault outcome mock_look",
            "fault program -",
            "fault refused mock_lok",
            "fault refused mock_wrong",
        ]
    );
    assert_eq!(outcomes(&report), ["failed", "ok", "refused", "aborted", "not_run"]);
    assert_eq!(report["calls"][0]["error"], "No ore.");
    assert_contains(&report["findings"][0]["message"], "is not a capability");
    assert_eq!(report["stderr"], json!(["The pick broke."]));
}

#[tokio::test]
async fn an_answer_that_cannot_be_read_is_a_fault_and_no_ignored_cancel() {
    let report = check_mock(&["--cancel-grace", "1"], None, &["mock_nan"], 1).await;
    assert_eq!(findings(&report), ["fault outcome mock_nan", "fault refused -"]);
}

#[tokio::test]
async fn the_calls_of_a_plugins_own_job_are_judged_too() {
    let report = check_mock(&[], None, &["mock_start", "mock_travel"], 1).await;
    assert!(findings(&report).contains(&"fault undeclared mock_travel".into()), "{report}");
    assert_eq!(
        report["tools"][1],
        json!({ "name": "mock_travel", "declared": ["game_ui"], "calls": 1, "seen": ["chat_send"] })
    );
}

#[tokio::test]
async fn a_fight_is_seen_as_combat_though_the_host_does_not_flag_it() {
    let calls =
        json!([{ "deed": "teleport", "zone": "Western Thanalan" }, { "tool": "mock_fight" }]);
    let report = check_mock(&[], Some(calls), &["mock_fight"], 0).await;
    assert_eq!(report["calls"][0]["seen"], json!(["combat"]));
    assert!(findings(&report).contains(&"warning undeclared mock_fight".into()), "{report}");
}

#[tokio::test]
async fn a_check_that_cannot_begin_says_why() {
    let silent = check(&["--start-timeout", "1"], None, &["cat"]).await;
    assert_contains(printed(silent, 1), "said no Hello within 1 second");
    let missing = check(&[], None, &["python3 plugin.py"]).await;
    assert_contains(printed(missing, 1), "each argument as a word of its own");
    let misspelt = check(&[], Some(json!([{ "tool": "a", "arg": {} }])), &["cat"]).await;
    assert_contains(printed(misspelt, 1), "calls.json:1: \"arg\" is not a key. Did you mean args?");
}
