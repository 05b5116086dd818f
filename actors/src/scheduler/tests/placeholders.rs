use proptest::prelude::*;
use serde_json::{Value, json};

use super::seeded;
use crate::scheduler::placeholder::{Piece, PlaceholderError, expand, parse};

fn fill(args: Value, result: &Value) -> Result<Value, PlaceholderError> {
    expand(&args, &|step| (step == "scan").then_some(result))
}

fn scan() -> Value {
    json!({
        "count": 12, "none": null, "Name": "upper", "name": "lower", "ÄPFEL": 3, "7": "key",
        "rows": [{"name": "Iron Ore", "hq": true}], "trap": "{{scan.count}}",
    })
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
    let args =
        json!({"{{scan.count}}": ["{{}}", "{{ }}", "{{scan", "{scan}}", r#"{"a":{"b":1}}"#]});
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
        ("{{other.x}}", "gave no result"),
    ];
    for (text, expected) in table {
        let problem = fill(json!(text), &scan()).unwrap_err().to_string();
        assert!(problem.starts_with(text) && problem.contains(expected), "{problem}");
    }
}

#[test]
fn expansion_is_bounded_in_size_and_depth() {
    let large = json!("x".repeat(250_000));
    assert!(fill(json!(vec!["{{scan}}"; 4]), &large).is_ok());
    assert_eq!(fill(json!(vec!["{{scan}}"; 5]), &large), Err(PlaceholderError::TooLarge));
    assert_eq!(fill(json!("{{scan}}".repeat(100_000)), &large), Err(PlaceholderError::TooLarge));
    let deep = (0..61).fold(json!(1), |inner, _| json!([inner]));
    assert!(fill(json!(["{{scan}}"]), &deep).is_ok());
    assert_eq!(fill(json!([["{{scan}}"]]), &deep), Err(PlaceholderError::TooDeep));
}

#[test]
fn the_search_for_keys_in_another_case_is_bounded() {
    let wide: Value = (0..15_000).map(|n| (format!("k{n}"), n)).collect();
    assert!(fill(json!(vec!["{{scan.k14999}}"; 1500]), &wide).is_ok());
    assert_eq!(fill(json!("{{scan.K14999}}"), &wide), Ok(json!(14_999)));
    assert_eq!(
        fill(json!(vec!["{{scan.K14999}}"; 1500]), &wide),
        Err(PlaceholderError::TooManyCaseMismatches)
    );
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
    fn the_pieces_of_any_text_add_up_to_it(text in r"(\{\{|\}\}|[{}.a0鉄]){0,24}") {
        let joined: String = parse(&text).into_iter().map(|piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Placeholder(placeholder) => placeholder.to_string(),
        }).collect();
        prop_assert_eq!(joined, text);
    }

    #[test]
    fn any_result_comes_through_untouched(result in any_json()) {
        let filled = fill(json!({"deep": ["{{scan.inner}}"]}), &json!({"INNER": result}));
        prop_assert_eq!(filled, Ok(json!({"deep": [result]})));
    }
}
