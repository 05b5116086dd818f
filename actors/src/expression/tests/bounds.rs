//! Each of these would take minutes or gigabytes if it were not stopped.

use proptest::prelude::*;
use serde_json::json;

use super::{scan, scope_of, seeded};
use crate::expression::{check, check_args, evaluate, expand, has_placeholder};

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
