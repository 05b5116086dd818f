mod portable_forms;

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::JsonSchema;
use xivmcp_messages::ids::PluginId;

use super::*;

/// The schema of a tool with the one optional field `x`.
fn field(schema: Value) -> Value {
    json!({"type": "object", "properties": {"x": schema}})
}

fn with_defs(schema: Value, defs: Value) -> Value {
    let mut root = field(schema);
    root["$defs"] = defs;
    root
}

fn to(name: impl std::fmt::Display) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}

fn accept(schema: &Value, args: Value) -> Result<Value, String> {
    let schema = Schema::compile(Some(schema.clone())).unwrap();
    schema.accept(args).map(Value::Object).map_err(|refusal| refusal.to_string())
}

#[track_caller]
fn assert_refused(schema: Value, words: &str) {
    let refusal = Schema::compile(Some(schema)).unwrap_err();
    assert!(refusal.to_string().contains(words), "{refusal}");
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

#[test]
fn values_are_converted_only_where_the_schema_leaves_no_doubt() {
    let int = json!({"type": "integer"});
    let row = json!({"type": "object", "properties": {"n": int}});
    let tagged = |tag, n| json!({"properties": {"kind": {"const": tag}, "n": {"type": n}}});
    let union = json!({"oneOf": [tagged("a", "integer"), tagged("b", "string")]});
    for (schema, given, meant) in [
        (int.clone(), json!("90"), json!(90)),
        (int.clone(), json!(90.0), json!(90)),
        (int.clone(), json!(" -90.0 "), json!(-90)),
        (int.clone(), json!("18446744073709551615"), json!(u64::MAX)),
        (json!({"type": "number"}), json!("1.5"), json!(1.5)),
        (json!({"type": "number"}), json!(90.0), json!(90.0)),
        (json!({"type": "boolean"}), json!("true"), json!(true)),
        (json!({"type": "boolean"}), json!("False"), json!(false)),
        (json!({"enum": [1, 2]}), json!("2"), json!(2)),
        (json!({"type": ["integer", "null"]}), json!("7"), json!(7)),
        (json!({"type": ["integer", "null"]}), json!(null), json!(null)),
        (json!({"anyOf": [row, {"type": "null"}]}), json!({"n": "7"}), json!({"n": 7})),
        (json!({"allOf": [to("int")]}), json!("7"), json!(7)),
        (json!({"$ref": "#/$defs/a%20b~1c"}), json!("7"), json!(7)),
        (json!({"type": "array", "items": row}), json!(r#"[{"n":"7"}]"#), json!([{"n": 7}])),
        (json!({"prefixItems": [{}], "items": int}), json!(["1", "2"]), json!(["1", 2])),
        (json!({"additionalProperties": int}), json!({"a": "1"}), json!({"a": 1})),
        (row.clone(), json!({"n": null, "other": null}), json!({"other": null})),
        (union.clone(), json!({"kind": "a", "n": "1"}), json!({"kind": "a", "n": 1})),
        (union.clone(), json!({"kind": "b", "n": "1"}), json!({"kind": "b", "n": "1"})),
        (json!({"type": "string"}), json!("90"), json!("90")),
        (json!({"type": ["integer", "string"]}), json!("90"), json!("90")),
        (json!({}), json!("[1]"), json!("[1]")),
        (json!({"type": "string"}), json!(5111), json!("5111")),
        (json!({"type": "string"}), json!(5111.0), json!("5111")),
        (json!({"type": ["string", "null"]}), json!(1.5), json!("1.5")),
        (json!({"enum": ["true", "no"]}), json!(true), json!("true")),
        (json!({"type": ["string", "integer"]}), json!(7), json!(7)),
        (row.clone(), json!({"n": "", "other": ""}), json!({"other": ""})),
        (json!({"type": "string"}), json!(""), json!("")),
        (json!({"type": "array"}), json!(r#"["\ud83d"]"#), json!(["\u{fffd}"])),
    ] {
        let schema = with_defs(schema, json!({"int": int, "a b/c": int}));
        assert_eq!(accept(&schema, json!({"x": given})), Ok(json!({"x": meant})), "{schema}");
    }
}

#[test]
fn absent_null_and_quoted_arguments_are_understood() {
    assert_eq!(Schema::compile(None).unwrap().accept(Value::Null), Ok(Args::new()));
    let schema = field(json!({"type": "integer"}));
    for nothing in [json!({"x": null}), json!({"x": ""}), json!("")] {
        assert_eq!(accept(&schema, nothing), Ok(json!({})));
    }
    assert_eq!(accept(&schema, json!(r#"{"x":"1"}"#)), Ok(json!({"x": 1})));
    assert!(accept(&json!({}), json!([1])).unwrap_err().contains("must be an object, not [1]"));
}

#[test]
fn a_misfit_names_the_field_and_what_it_takes() {
    let int = json!({"type": "integer"});
    let row = json!({"type": "object", "properties": {"n": int}, "required": ["n"],
        "additionalProperties": false});
    for (schema, given, words) in [
        (int.clone(), json!("soon"), r#"`x` takes an integer, not "soon""#),
        (int.clone(), json!("1.5"), r#"`x` takes an integer, not "1.5""#),
        (int.clone(), json!("123456789012345678901"), "`x` takes an integer"),
        (json!({"type": "string"}), json!([90]), "`x` takes a string, not [90]"),
        (json!({"type": "string"}), json!(1e30), "`x` takes a string"),
        (row.clone(), json!({"n": ""}), r#"`x.n` takes an integer, not """#),
        (row.clone(), json!({"n": 1, "m": ""}), r#"`x` cannot have "m""#),
        (json!({"type": "number", "minimum": 1}), json!("0"), "a number of at least 1, not 0"),
        (json!({"enum": ["a", "b"]}), json!("c"), r#"`x` takes one of "a", "b", not "c""#),
        (json!({"oneOf": [{"const": 1}, {"const": 2}]}), json!(3), "takes one of 1, 2, not 3"),
        (json!({"anyOf": [int, {"type": "null"}]}), json!(true), "an integer or null, not true"),
        (json!({"pattern": "^a+$"}), json!("b\u{202e}"), r#"matches "^a+$", not "b""#),
        (json!({"items": row}), json!([{"n": 1}, {}]), "`x[1].n` is missing (it takes an integer)"),
        (json!({"anyOf": [row, {"type": "null"}]}), json!({"n": []}), "`x.n` takes an integer"),
        (row.clone(), json!({"n": null}), "`x.n` takes an integer, not null"),
        (row.clone(), json!({"n": 1, "m": 1}), r#"`x` cannot have "m" (the fields are "n")"#),
        (json!({"items": int}), json!(vec![true; 25]), "; and 15 more."),
        (json!({"items": int}), json!(vec![true; 60_000]), "`x[0]` takes an integer, not true."),
    ] {
        let refusal = accept(&field(schema), json!({"x": given})).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn what_a_string_becomes_obeys_the_nesting_limit() {
    let schema = field(json!({"type": "array"}));
    // With the message, its params and the arguments, 61 levels make 64.
    assert!(accept(&schema, json!({"x": nested(61)})).is_ok());
    assert!(accept(&schema, json!({"x": nested(62)})).unwrap_err().contains("64 levels"));
    assert!(accept(&schema, json!({"x": nested(100_000)})).is_err());
}

#[test]
fn a_wide_schema_takes_fewer_values() {
    let schema = field(json!({"items": {"allOf": vec![json!({}); 999]}}));
    assert!(accept(&schema, json!({"x": vec![0; 998]})).is_ok());
    assert!(accept(&schema, json!({"x": vec![0; 999]})).unwrap_err().contains("1,000 values"));
    let schema = field(json!({"items": {"enum": Vec::from_iter(0..8000)}}));
    assert!(accept(&schema, json!({"x": vec![0; 2000]})).unwrap_err().contains("1,996 values"));
}

#[test]
fn a_step_is_faulted_only_for_what_no_placeholder_can_cure() {
    let schema = json!({
        "type": "object", "required": ["n"], "additionalProperties": false,
        "properties": {"n": {"type": "integer"}, "m": {"type": "integer"},
            "list": {"type": "array", "items": {"enum": [1]}, "uniqueItems": true}},
        "if": {"properties": {"n": {"type": "integer"}}}, "else": {"required": ["m"]},
    });
    let schema = Schema::compile(Some(schema)).unwrap();
    for (args, expected) in [
        (json!("{{a}}"), &[][..]),
        (json!({"n": "{{a}}", "m": "5"}), &[]),
        (json!({"n": "{{a}}", "list": ["{{a}}", "{{a}}"]}), &[]),
        (json!({"n": "{{a}}", "m": "soon"}), &[r#"`m` takes an integer, not "soon""#]),
        (json!({"n": ["{{a}}"], "m": 1}), &[r#"`n` takes an integer, not ["{{a}}"]"#]),
        (json!({"m": "{{a}}"}), &["`n` is missing (it takes an integer)"]),
        (json!(null), &["`n` is missing (it takes an integer)"]),
    ] {
        assert_eq!(schema.problems(args.clone(), &|text| text.contains("{{")), expected, "{args}");
    }
}

#[test]
fn a_schema_with_no_usable_form_is_refused_with_the_fix() {
    for (schema, words) in [
        (json!("{}"), "not an object schema"),
        (json!(true), "not an object schema"),
        (json!({"type": "string"}), "not an object schema"),
        (json!({"oneOf": [{"type": "string"}]}), "not an object schema"),
        (field(json!({"$ref": "other.json"})), "nothing is ever fetched"),
        (with_defs(json!({}), json!({"unused": {"$ref": "other.json"}})), "outside itself"),
        (json!({"$schema": "urn:example:dialect"}), "nothing is ever fetched"),
        (field(to("missing")), "holds no schema"),
        (field(json!({"$ref": "#/properties/x/default", "default": {}})), "holds no schema"),
        (field(json!({"$dynamicRef": "#a"})), "$dynamicRef"),
        (field(json!({"$id": "urn:a", "items": {"$ref": "#"}})), "Remove that $id"),
        (field(json!({"minimum": "low"})), "at #/properties/x/minimum"),
        (field(json!({"patternProperties": {"(?!a)": {}}})), "linear time"),
        (field(json!({"pattern": "(([a-z]|.b){1000}c){1000}"})), "linear time"),
        (
            field(
                json!({"anyOf": Vec::from_iter((0..65).map(|n| json!({"pattern": n.to_string()})))}),
            ),
            "64 different",
        ),
    ] {
        assert_refused(schema, words);
    }
}

#[test]
fn what_common_generators_write_is_accepted() {
    let children = json!({"type": "array", "items": to("tree")});
    let tree = json!({"properties": {"left": to("tree"), "right": to("tree"), "all": children}});
    let any_json = json!({"anyOf": [{"type": "string"}, {"type": "array", "items": to("any")},
        {"type": "object", "additionalProperties": to("any")}]});
    for schema in [
        json!({}),
        json!({"type": ["object", "null"]}),
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "object",
            "properties": {"pair": {"items": [{}, {}]}, "again": {"$ref": "#/properties/pair"}}}),
        json!({"properties": {"$ref": {"type": "string"}, "anyOf": {"const": {"$ref": "a"}}}}),
        with_defs(to("tree"), json!({"tree": tree})),
        with_defs(to("any"), json!({"any": any_json})),
    ] {
        assert_eq!(accept(&schema, json!({})), Ok(json!({})), "{schema}");
    }
}

#[test]
fn a_schema_is_refused_just_past_its_size_limit() {
    let sized = |bytes: usize| json!({"title": "a".repeat(bytes - r#"{"title":""}"#.len())});
    assert!(Schema::compile(Some(sized(limits::SCHEMA_BYTES))).is_ok());
    assert_refused(sized(limits::SCHEMA_BYTES + 1), "64 KiB");
    assert_refused((0..64).fold(json!({}), |inner, _| json!({"items": inner})), "64 levels");
}

/// A schema whose definition `n` is `link(reference to n + 1)`.
fn chain(links: usize, link: impl Fn(Value) -> Value) -> Value {
    let mut defs: Args = (0..links).map(|n| (n.to_string(), link(to(n + 1)))).collect();
    defs.insert(links.to_string(), json!({"type": "integer"}));
    with_defs(to(0), defs.into())
}

#[test]
fn a_schema_that_could_loop_or_explode_is_refused() {
    let twice = |inner: Value| json!({"anyOf": [{"items": inner}, {"items": inner}]});
    for (schema, words) in [
        (json!({"type": "object", "$ref": "#"}), "never end"),
        (with_defs(to("a"), json!({"a": {"not": to("b")}, "b": {"if": to("a")}})), "never end"),
        (chain(100, |next| next), "chains more than"),
        (chain(1, |next| (0..15).fold(next, |inner, _| json!({"items": inner}))), "16 levels"),
        (chain(5, |next| json!({"allOf": vec![next; 10]})), "over 1024 subschemas"),
        (chain(40, twice), "over 1024 subschemas"),
        (with_defs(to("a"), json!({"a": twice(to("a"))})), "over 1024 subschemas"),
        (field(json!({"items": {"$ref": "#"}, "contains": {"$ref": "#"}})), "over 1024 subschemas"),
    ] {
        assert_refused(schema, words);
    }
}

#[test]
fn the_deepest_schemas_and_arguments_fit_the_stack_of_a_windows_main_thread() {
    let check = || {
        let wrap = |inner, _| json!({"anyOf": [inner, {"type": "null"}]});
        let deepest = (0..11).fold(json!({"type": "array", "items": to("a")}), wrap);
        let args: Value = serde_json::from_str(&nested(61).replace("[]", "[1]")).unwrap();
        assert!(accept(&with_defs(to("a"), json!({"a": deepest})), json!({"x": args})).is_err());

        let deep = |next| (0..14).fold(next, |inner, _| json!({"items": inner}));
        for schema in [chain(1400, |next| json!({"items": next})), chain(300, deep)] {
            assert!(accept(&schema, json!({"x": args})).is_ok());
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

fn listed(schema: Value) -> Value {
    let plugin = PluginId::try_from("Farm".to_owned()).unwrap();
    for_assistant(&Schema::compile(Some(schema)).unwrap().text(), Some(&plugin)).into()
}

#[test]
fn loose_schemas_are_filled_in_on_the_way_out() {
    assert_eq!(
        listed(json!({"properties": {"a": {"type": "array"}, "o": {"type": "object"}, "t": true}})),
        json!({"type": "object", "properties": {"a": {"type": "array", "items": {}},
            "o": {"type": "object", "properties": {}, "additionalProperties": true}, "t": {}}})
    );
}

#[test]
fn prose_is_plain_and_marked_as_the_plugins_words() {
    let schema = listed(field(json!({"description": "a\u{202e}\u{1b}b", "default": "c"})));
    assert_eq!(schema["properties"]["x"], json!({"description": "ab", "default": "c"}));
    assert!(schema.to_string().starts_with(r#"{"description":"[From the third-party plugin Farm"#));
}

#[test]
fn prose_is_cut_just_past_its_limit_wherever_it_is_put_and_says_so() {
    let prose = |chars: usize| "鉄".repeat(chars);
    let with = |keyword: &str, chars| {
        let inner = json!({"items": {keyword: prose(chars)}});
        listed(json!({"description": prose(1000), "properties": {"title": inner}})).to_string()
    };
    for (keyword, chars, kept, was_cut) in [
        ("description", 3000, 4000, false),
        ("description", 3001, 4000, true),
        ("title", 9000, 4000, true),
        ("default", 3001, 1000, true),
        ("x-note", 3001, 1000, true),
    ] {
        let text = with(keyword, chars);
        assert_eq!((text.matches('鉄').count(), text.contains("cut at 4,000")), (kept, was_cut));
    }
}

#[test]
#[expect(dead_code)]
fn own_schemas_are_compact_with_one_type_a_field() {
    #[derive(JsonSchema)]
    enum Action {
        /// Again.
        Retry,
        Skip,
    }
    #[derive(JsonSchema)]
    struct Step {
        args: Option<BTreeMap<String, Value>>,
    }
    /// For programmers.
    #[derive(JsonSchema)]
    struct Arguments {
        /// How
        /// many.
        title: u32,
        action: Option<Action>,
        steps: Option<Vec<Step>>,
    }
    #[derive(JsonSchema)]
    struct Nothing {}

    let step = json!({"type": "object",
        "properties": {"args": {"type": "object", "properties": {}, "additionalProperties": true}}});
    assert_eq!(
        of::<Arguments>(),
        json!({"type": "object", "required": ["title"], "properties": {
            "title": {"type": "integer", "minimum": 0, "description": "How many."},
            "action": {"type": "string", "enum": ["Skip", "Retry"]},
            "steps": {"type": "array", "items": step},
        }})
    );
    assert_eq!(of::<Nothing>(), json!({"type": "object", "properties": {}}));
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaves = json!([null, true, 0, 7, 1.5, "", "7", "true", "null", "[7]", "{\"a\":\"7\"}"]);
    let leaf = prop::sample::select(leaves.as_array().unwrap().clone());
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("[abx]", inner, 0..3).prop_map(|fields| json!(fields)),
        ]
    })
}

fn any_schema() -> impl Strategy<Value = Value> {
    let leaves = json!([true, false, {"$ref": "#"}, {"$ref": "#/properties/x"}, {"const": "7"},
        {"enum": [7, null]}, {"type": "integer"}, {"type": "string"}, {"type": "boolean"},
        {"type": ["number", "null"]}, {"type": "object", "required": ["a"]}]);
    let leaf = prop::sample::select(leaves.as_array().unwrap().clone());
    leaf.prop_recursive(4, 16, 2, |inner| {
        (0..10, inner.clone(), inner).prop_map(|(form, a, b)| match form {
            0 => json!({"anyOf": [a, b]}),
            1 => json!({"oneOf": [a, b]}),
            2 => json!({"allOf": [a, b]}),
            3 => json!({"if": a, "else": b}),
            4 => json!({"type": "array", "items": a}),
            5 => json!({"prefixItems": [a], "items": b}),
            6 => json!({"type": "object", "properties": {"a": a, "b": b}}),
            7 => json!({"type": ["array", "object", "null"], "items": a, "properties": {"a": b}}),
            8 => json!({"type": ["string", "integer"], "pattern": "7|r", "anyOf": [a, b]}),
            _ => json!({"properties": {"a": a}, "additionalProperties": b}),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn valid_arguments_stay_as_they_are_and_coerced_ones_are_valid(
        schema in any_schema(),
        x in any_value(),
    ) {
        let (root, args) = (field(schema), json!({"x": x}));
        let Ok(schema) = Schema::compile(Some(root.clone())) else { return Ok(()) };
        let outcome = schema.accept(args.clone()).map(Value::Object);
        prop_assert_eq!(schema.problems(args.clone(), &|_| false).is_empty(), outcome.is_ok());
        let is_valid = jsonschema::is_valid(&root, &args);
        prop_assert_eq!(jsonschema::is_valid(&listed(root.clone()), &args), is_valid);
        if is_valid {
            prop_assert_eq!(outcome, Ok(args));
        } else if let Ok(coerced) = outcome {
            prop_assert!(jsonschema::is_valid(&root, &coerced));
            prop_assert!(jsonschema::is_valid(&listed(root), &coerced));
        }
    }
}
