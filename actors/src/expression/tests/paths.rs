//! Plain paths, which mean what they meant before there were expressions.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{scan, scope_of, seeded, step};
use crate::expression::placeholder::{Piece, split};
use crate::expression::{Reads, Scope, check_args, expand};

fn fill(args: Value, result: &Value) -> Result<Value, String> {
    let scope = scope_of(result);
    assert_eq!(check_args(&args, &scope), (Reads::default(), vec![]));
    expand(&args, &scope).map_err(|error| error.text)
}

#[test]
fn placeholders_bring_values_or_text() {
    let table = [
        (json!("{{scan.count}}"), json!(12)),
        (json!("{{ scan.none }}"), json!(null)),
        (json!("{{scan}}"), scan()),
        (json!("{{scan.rows.0.name}}"), json!("Iron Ore")),
        (json!("{{scan.ROWS.0.Hq}}"), json!(true)),
        (json!(["{{scan.Name}}", "{{scan.name}}"]), json!(["upper", "lower"])),
        (json!(["{{scan.äpfel}}", "{{scan.7}}"]), json!([3, "key"])),
        (json!("{{SCAN.iron ore}} {{scan.hq-count}} {{scan.price (gil)}}"), json!("4 5 7")),
        (json!("{{scan.Bob's}} and {{scan.Bob's}}"), json!("6 and 6")),
        (json!(["{{scan.Potion +1}}", "{{scan.length}}", "{{scan.id}}"]), json!([8, 9, u64::MAX])),
        (json!("{{ {{scan.count}} }}"), json!("{{ 12 }}")),
        (json!({"a": [{"b": "{{scan.count}}"}]}), json!({"a": [{"b": 12}]})),
        (json!("{{scan.count}} {{scan.rows.0.name}}, {{scan.none}}"), json!("12 Iron Ore, null")),
        (json!("{{scan.count}}{{scan.count}}"), json!("1212")),
        (json!(" {{scan.count}}"), json!(" 12")),
        (json!("{{{scan.count}}}"), json!("{12}")),
        (json!("row {{scan.rows.0}}"), json!(r#"row {"name":"Iron Ore","hq":true}"#)),
        (
            json!(["{{scan.trap}}", "a {{scan.trap}}"]),
            json!(["{{scan.count}}", "a {{scan.count}}"]),
        ),
    ];
    for (args, expected) in table {
        assert_eq!(fill(args.clone(), &scan()), Ok(expected), "{args}");
    }
}

#[test]
fn what_is_no_placeholder_stays() {
    let args = json!({"{{scan.count}}": ["{{}}", "{{ }}", "{{scan", "{scan}}", r#"{"a":{"b":1}}"#, r#"{{"a":{"b":1}}}"#, "{% if a %}"]});
    assert_eq!(fill(args.clone(), &scan()), Ok(args));
}

#[test]
fn a_missing_path_says_what_is_there() {
    let table = [
        ("{{scan.rows.0.price}}", r#"scan.rows.0 holds "name", "hq""#),
        ("{{scan.rows.1}}", "scan.rows is a list with the indexes 0 to 0"),
        ("{{scan.rows.-1}}", "scan.rows is a list"),
        ("{{scan.count.x}}", "scan.count is 12"),
        ("{{scan.none.x}}", "scan.none is null"),
        ("{{scan.nq-count}}", "is missing from the result: scan holds"),
        ("{{scan.rows.length}}", "write `scan.rows | length`"),
        ("{{trip.x}}", "gave no result"),
    ];
    for (text, expected) in table {
        let problem = fill(json!(text), &scan()).unwrap_err();
        assert!(problem.starts_with(text) && problem.contains(expected), "{problem}");
    }
}

#[test]
fn expansion_is_bounded_in_size_and_depth() {
    let large = json!("x".repeat(250_000));
    assert!(fill(json!(vec!["{{scan}}"; 4]), &large).is_ok());
    assert!(fill(json!(vec!["{{scan}}"; 5]), &large).unwrap_err().contains("limit of 1 MiB"));
    assert!(
        fill(json!("{{scan}}".repeat(100_000)), &large).unwrap_err().contains("limit of 1 MiB")
    );
    let deep = (0..61).fold(json!(1), |inner, _| json!([inner]));
    assert!(fill(json!(["{{scan}}"]), &deep).is_ok());
    assert!(fill(json!([["{{scan}}"]]), &deep).unwrap_err().contains("nest deeper"));
}

#[test]
fn the_search_for_keys_in_another_case_is_bounded() {
    let wide: Value = (0..15_000).map(|n| (format!("k{n}"), n)).collect();
    assert!(fill(json!(vec!["{{scan.k14999}}"; 1500]), &wide).is_ok());
    assert_eq!(fill(json!("{{scan.K14999}}"), &wide), Ok(json!(14_999)));
    assert!(fill(json!(vec!["{{scan.K14999}}"; 1500]), &wide).unwrap_err().contains("letter case"));
}

#[test]
fn any_id_starts_a_path_and_wins_over_other_names() {
    for id in ["my-scan", "1", "game", "count", "failed", "item", "Inputs", "my scan", "true", "鉄"]
    {
        let values = json!({"item": 1, "inputs": {}}).as_object().unwrap().clone();
        let scope = Scope { steps: vec![step(id, &json!([7]))], values, ..Scope::default() };
        let args = json!([format!("{{{{{id}}}}}"), format!("{{{{ {}.0 }}}}", id.to_lowercase())]);
        assert_eq!(check_args(&args, &scope), (Reads::default(), vec![]), "{id}");
        assert_eq!(expand(&args, &scope), Ok(json!([[7], 7])), "{id}");
        let error = expand(&json!(format!("{{{{{id}.5}}}}")), &scope).unwrap_err();
        assert_eq!(error.by, Some("Scanner".parse().unwrap()), "{id}");
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        r"(\{\{scan\}\}|[{}.a鉄]){0,6}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("[a-c]", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_pieces_of_any_text_add_up_to_it(text in r"(\{\{|\}\}|[{}.a0鉄':]){0,24}") {
        let joined: String = split(&text).into_iter().map(|piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Placeholder(source) => ["{{", source, "}}"].concat(),
        }).collect();
        prop_assert_eq!(joined, text);
    }

    #[test]
    fn any_result_comes_through_untouched(result in any_json()) {
        let filled = fill(json!({"deep": ["{{scan.inner}}"]}), &json!({"INNER": result}));
        prop_assert_eq!(filled, Ok(json!({"deep": [result]})));
    }

    #[test]
    fn a_key_that_is_there_is_read_whatever_it_looks_like(
        id in "[a-c1鉄][a-c1 +|('-]{0,4}[a-c1]",
        key in r#"[a-c0-9 +*/|<=~()'"-]{1,8}"#,
        value in any_json(),
    ) {
        let scope = Scope { steps: vec![step(&id, &json!({key.trim(): value}))], ..Scope::default() };
        let path = format!("{{{{{id}.{}}}}}", key.to_uppercase());
        prop_assert_eq!(expand(&json!(path), &scope), Ok(value));
    }
}
