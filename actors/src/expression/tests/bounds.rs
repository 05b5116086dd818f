//! Each of these would take minutes or gigabytes if it were not stopped.

use proptest::prelude::*;
use serde_json::{Value, json};
use xivmcp_messages::game::Game;
use xivmcp_messages::limits::RESULT_BYTES;

use super::{scan, scope_of, seeded, step};
use crate::expression::{Scope, check, check_args, evaluate, expand, has_placeholder};

#[test]
fn what_would_be_huge_or_slow_fails() {
    let scope =
        scope_of(&json!({"text": "a".repeat(100_000), "rows": vec![[1]; 20_000], "n": 1e9}));
    let table = [
        ("'a' * 10**9".into(), "only numbers"),
        ("10**8 * ('a')".into(), "only numbers"),
        ("1 in [0] * 10**8".into(), "only numbers"),
        ("2 * 2 * scan.rows".into(), "only numbers"),
        ("9 ** 9 ** 9 ** 9".into(), "unable to calculate"),
        ("range(10**9) | list".into(), "no function"),
        ("'a' | indent(10**9)".into(), "no filter"),
        ("'%999999999d' | format(1)".into(), "no filter"),
        ("scan.rows | map('default', scan.text)".into(), "only a key"),
        ("scan.rows | map(attribute=scan.text)".into(), "Write each option out"),
        ("scan.text | replace('a', scan.text)".into(), "builds too much"),
        ("scan.rows | join(scan.text)".into(), "builds too much"),
        ("scan.text | list | select('in', scan.rows)".into(), "takes too long"),
        ("scan.rows[19999:] in scan.rows".into(), "cannot be compared"),
        ("scan.rows | select('eq', scan.rows[19999:])".into(), "cannot be compared"),
        ("scan.rows | max".into(), "cannot be compared"),
        (["scan.text"; 40].join("~"), "builds too much"),
        (format!("'\\\\'{}", "|list|string".repeat(40)), "builds too much"),
        (format!("{}1{}", "(".repeat(13), ")".repeat(13)), "levels of brackets"),
        (format!("{}1", "-".repeat(900)), "200 words"),
        ("1".repeat(1_000_000), "1,000 characters"),
    ];
    for (source, expected) in table {
        let error = evaluate(&source, &scope).unwrap_err().text;
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_longest_and_deepest_expressions_fit_the_stack() {
    let scope = scope_of(&scan());
    assert_eq!(evaluate(&format!("{}index", "-".repeat(199)), &scope).ok(), None);
    assert_eq!(evaluate(&format!("{}scan.in", "-".repeat(196)), &scope), Ok(json!(2)));
    assert_eq!(evaluate(&["1"; 100].join("*"), &scope), Ok(json!(1)));
    assert_eq!(evaluate(&format!("{}1{}", "(".repeat(12), ")".repeat(12)), &scope), Ok(json!(1)));
}

#[test]
fn the_placeholders_of_one_step_share_one_budget() {
    let scope = scope_of(&json!("a".repeat(1000)));
    let costly = "{{ scan | replace('a', scan) | length }}";
    assert_eq!(expand(&json!(costly), &scope), Ok(json!(1_000_000)));
    assert!(expand(&json!(vec![costly; 50]), &scope).unwrap_err().text.contains("too much"));
}

#[test]
fn counting_at_the_largest_sizes_gives_an_answer_or_meets_the_budget() {
    let mut scope = scope_of(&json!(vec![1; RESULT_BYTES / 2 - 1]));
    scope.steps.push(step("text", &json!("a".repeat(RESULT_BYTES - 2))));
    let held = |id: u32| (id.to_string(), json!({"name": "Ore", "count": u64::MAX}));
    let items = serde_json::from_value(Value::Object((0..20_000).map(held).collect())).unwrap();
    scope.game = Some(Game { items, ..Game::default() });
    let table = [
        ("scan | count", json!(RESULT_BYTES / 2 - 1)),
        ("count('ore')", json!(u64::MAX)),
        ("count(text)", json!(0)),
    ];
    for (source, expected) in table {
        assert_eq!(evaluate(source, &scope), Ok(expected), "{source}");
    }
    for repeated in ["{{ count(text) }}", "{{ scan | unique | length }}"] {
        let error = expand(&json!(vec![repeated; 10_000]), &scope).unwrap_err().text;
        assert!(error.contains("too long"), "{error}");
    }
}

#[test]
fn many_large_results_can_be_read_in_order_but_not_back_and_forth_for_ever() {
    let result = json!({"n": 1, "text": "a".repeat(RESULT_BYTES - 100)});
    let steps = (0..8).map(|at| step(&format!("s{at}"), &result)).collect();
    let scope = Scope { steps, ..Scope::default() };
    let reading = |step: fn(usize) -> usize| -> Value {
        (0..800).map(|at| format!("{{{{s{}.n}}}}", step(at))).collect()
    };
    assert_eq!(expand(&reading(|at| at / 100), &scope), Ok(json!(vec![1; 800])));
    assert!(expand(&reading(|at| at % 8), &scope).unwrap_err().text.contains("back and forth"));
}

#[test]
fn a_flood_of_braces_or_mistakes_is_read_once() {
    for flood in ["{", "{{ '", "{{ \"\\", "{{ { "] {
        assert!(!has_placeholder(&flood.repeat(100_000)));
    }
    assert_eq!(check_args(&json!("{{a}}".repeat(100_000)), &scope_of(&scan())).1.len(), 20);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn what_passes_the_check_is_well_formed_when_it_runs(
        source in r"(scan|\.in|\.not|\.is|\.0|\.rows| in | not | is | odd|\|d|count\(|failed\('trip'\)|\}\}|'é'|[12*()\[\],:é&!-]){1,7}",
    ) {
        let scope = scope_of(&scan());
        if let (Ok(_), Err(error)) = (check(&source, &scope), evaluate(&source, &scope)) {
            prop_assert!(!error.text.contains("unexpected"), "{}", error);
        }
    }
}
