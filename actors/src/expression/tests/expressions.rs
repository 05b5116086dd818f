use serde_json::{Value, json};
use xivmcp_messages::game::{Game, Place};

use super::{scan, scope_of, step};
use crate::expression::{Scope, check, check_args, evaluate, expand, is_true};

fn scope() -> Scope {
    let mut scope = scope_of(&scan());
    scope.steps.extend(["my-scan", "1"].map(|id| step(id, &json!({"count": 4}))));
    let values = json!({"item": {"Name": "iron ore"}, "index": 1, "inputs": {"keep": 99}});
    scope.values = values.as_object().unwrap().clone();
    let holdings = |held: Value| serde_json::from_value(held).unwrap();
    scope.game = Some(Game {
        gil: Some(500),
        zone: Some(Place { id: 129, name: "Limsa".into() }),
        items: holdings(json!({
            "5111": {"name": "Iron Ore", "count": 200}, "1005111": {"name": "Iron Ore", "count": 3},
        })),
        currencies: holdings(json!({"28": {"name": "Poetics", "count": 800}})),
        ..Game::default()
    });
    scope
}

#[test]
fn expressions_give_json_values() {
    let table = [
        ("count('Iron Ore') - inputs.keep", json!(104)),
        ("{{ count(item.name) }}", json!(203)),
        ("[count(5111), count('GIL'), count('poetics'), count('28')]", json!([200, 500, 800, 800])),
        ("count('Gold Ore')", json!(0)),
        ("game.zone.name ~ '!'", json!("Limsa!")),
        ("game.items[5111].count + game.items['5111'].count", json!(400)),
        ("SCAN.Count * 2 * (index + 1)", json!(48)),
        ("scan.count-1", json!(11)),
        ("[scan.count / 2, scan.count / 8, scan.count // 5, 2 * 2 ** 3]", json!([6, 1.5, 2, 16])),
        ("scan.id - 1", json!(u64::MAX - 1)),
        ("scan['Iron Ore'] + steps['my-scan'].count + steps['1'].count", json!(12)),
        ("scan.stock[index].name", json!("A")),
        ("scan.stock[-1].n", json!(150)),
        ("scan.stock | selectattr('N', 'gt', 99) | map(attribute='name') | list", json!(["A"])),
        ("scan.stock | selectattr('name', 'in', ['b']) | length", json!(1)),
        ("scan.stock | sort(attribute='name') | first", json!({"Name": "A", "n": 150})),
        ("(scan.stock | min(attribute='n')).name", json!("b")),
        ("scan.stock | sum(attribute='n')", json!(155)),
        ("[3, 1, 3] | unique | sort(reverse=true) | join('-')", json!("3-1")),
        ("scan.stock[1:]", json!([{"Name": "A", "n": 150}])),
        ("scan.in in [2] and 1 not in [2] and 2 is in [2] and 'Ore' in 'Iron Ore'", json!(true)),
        ("'many' if scan.count > 9 else 'few'", json!("many")),
        ("scan.a.b | default(3)", json!(3)),
        (
            "[trip.cost is defined, scan.none is none, game.world is defined]",
            json!([false, true, false]),
        ),
        ("failed('trip') or trip.cost > 1", json!(true)),
        ("failed(\"SCAN\")", json!(false)),
        ("{{ {'a': {'b': scan.count}} }}", json!({"a": {"b": 12}})),
        ("scan.trap ~ ''", json!("{{scan.count}}")),
    ];
    for (source, expected) in table {
        assert_eq!(check(source, &scope()).err(), None, "{source}");
        assert_eq!(evaluate(source, &scope()), Ok(expected), "{source}");
    }
}

#[test]
fn braces_can_be_written() {
    let args = json!(["{{ '{{' }}x{{ '}}' }}", "a {{ '{{scan.count}}' }} {{ scan.count > 1 }}"]);
    assert_eq!(expand(&args, &scope()), Ok(json!(["{{x}}", "a {{scan.count}} true"])));
}

#[test]
fn a_condition_is_false_for_what_is_empty() {
    let table = [("scan.rows", true), ("scan.none", false), ("index - 1", false), ("[]", false)];
    for (source, expected) in table {
        assert_eq!(is_true(source, &scope()), Ok(expected), "{source}");
    }
}

#[test]
fn a_mistake_is_named_with_its_column_and_a_way_out() {
    let table = [
        ("scna.count > 1", "column 1: \"scna\" names no earlier step. Did you mean \"scan\"?"),
        ("{{ scan.count + nope }}", "column 14: \"nope\" names no earlier step. Known here: item"),
        ("scan.count > > 1", "column 14: Syntax error: unexpected `>`"),
        ("scan.count +", "column 13: Syntax error: unexpected end of input"),
        (
            "scan.rows | lenght",
            "column 13: There is no filter named \"lenght\". Did you mean \"length\"?",
        ),
        ("scan.count is defind", "Did you mean \"defined\"?"),
        ("scan.rows | select('nope')", "no test named \"nope\""),
        ("cuont('a') > 1", "Did you mean \"count\"?"),
        ("failed('trap')", "Did you mean \"trip\"?"),
        ("failed(trip)", "in quotes"),
        ("inputs.kep", "Did you mean \"keep\"?"),
        ("game.gill > 1", "Did you mean \"gil\"?"),
        ("scan.count > 1 && !scan.none", "Write `scan.count > 1 and not scan.none`."),
        ("scan.count === 1||scan.name !== '&&'", "Write `scan.count == 1 or scan.name != '&&'`."),
        ("scan.none = null", "Write `scan.none == none`."),
        ("scan.rows.length > 0", "Write `scan.rows | length > 0`."),
        ("len(scan.rows) > min(1, 2)", "Write `(scan.rows) | length > (1, 2) | min`."),
        ("my-scan.count > 1", "Write `steps[\"my-scan\"].count > 1`."),
        ("1.count > 1", "Write `steps[\"1\"].count > 1`."),
        ("{{scan.count}} > 1", "Write `scan.count > 1`."),
        ("count('{{item}}') > 1", "Write `count(item) > 1`."),
        ("scan.name.upper() == 'A'", "no methods"),
        ("1 if scan.count", "needs an `else`"),
        ("{% if scan %}", "no statements"),
        ("scan }} x", "close nothing"),
        ("", "unexpected end of input"),
    ];
    for (source, expected) in table {
        let problem = check(source, &scope()).unwrap_err();
        assert!(problem.contains(expected), "{problem}");
        assert_eq!(evaluate(source, &scope()).ok(), None, "{source}");
    }
}

#[test]
fn a_problem_in_the_arguments_names_its_place() {
    let args = json!({"rows": [1, {"n": "{{ nope }} {{ count('a') }}"}]});
    let (reads, problems) = check_args(&args, &scope());
    assert!(reads.game && problems.len() == 1);
    assert!(problems[0].starts_with("In args.rows[1].n: {{nope}}, column 1"), "{problems:?}");
}

#[test]
fn only_game_and_count_read_the_game() {
    let table = [
        ("game", true),
        ("game.gil > 1", true),
        ("scan.count-count(1)", true),
        ("scan.count", false),
        ("'game'", false),
    ];
    for (source, expected) in table {
        assert_eq!(check(source, &scope()).unwrap().game, expected, "{source}");
    }
}

#[test]
fn what_is_undefined_fails_and_says_whose_words_it_repeats() {
    let table = [
        ("scan.cuont > 1", "scan.cuont is missing from the result: scan holds \"count\"", true),
        ("item.nope", "item holds \"Name\"", true),
        ("scan.nope is none", "is missing from the result", true),
        ("[trip.cost] | length", "gave no result", false),
        ("scan.stock[index + 1]", "not there", false),
        ("scan.stock | sum(attribute='m')", "an item has no \"m\"", true),
        ("scan.stock | selectattr('m', 'lt', 1)", "not there", false),
        ("scan.count / 0", "unable to calculate", true),
        ("scan.id + 1", "too large", true),
        ("game.freeSlots < 1", "game.freeSlots is unknown", false),
    ];
    for (source, expected, is_plugins) in table {
        let error = evaluate(source, &scope()).unwrap_err();
        assert!(error.text.contains(expected) && error.by.is_some() == is_plugins, "{error}");
    }
}

#[test]
fn an_unknown_count_is_not_zero() {
    let mut unreadable = scope().game.unwrap();
    unreadable.gil = None;
    unreadable.items.as_mut().unwrap().get_mut("5111").unwrap().outdated = true;
    for game in [None, Some(Game::default()), Some(unreadable)] {
        let scope = Scope { game, ..Scope::default() };
        for source in ["count('Iron Ore') < 1", "count('gil') < 1"] {
            assert!(is_true(source, &scope).unwrap_err().text.contains("has not said"));
        }
    }
}
