//! Odd schemas: how each is listed, what is still checked, and what its author is told.

use super::*;

fn warning(schema: &Value) -> Option<String> {
    Schema::compile(Some(schema.clone())).unwrap().warning().map(str::to_owned)
}

/// The tool takes `good` as it is, and refuses `bad`.
#[track_caller]
fn assert_checks(schema: &Value, good: Value, bad: Value) {
    assert_eq!(accept(schema, good.clone()), Ok(good), "{schema}");
    assert!(accept(schema, bad).is_err(), "{schema}");
}

#[test]
fn a_form_that_some_apps_refuse_is_listed_in_one_that_means_the_same() {
    let int = json!({"type": "integer"});
    let any = r"([^\n]|\n)*";
    let pattern = |pattern: &str| json!({"pattern": pattern});
    for (written, portable, good, bad) in [
        (
            json!({"items": [int]}),
            json!({"prefixItems": [int], "items": {}}),
            json!([1, "a"]),
            json!(["a"]),
        ),
        (
            json!({"items": [int], "additionalItems": false}),
            json!({"prefixItems": [int], "items": int, "maxItems": 1}),
            json!([1]),
            json!([1, 2]),
        ),
        (
            json!({"minimum": 1, "exclusiveMinimum": true}),
            json!({"exclusiveMinimum": 1}),
            json!(2),
            json!(1),
        ),
        (
            json!({"maximum": 1, "exclusiveMaximum": false}),
            json!({"maximum": 1}),
            json!(1),
            json!(2),
        ),
        (
            json!({"dependencies": {"a": ["b"]}}),
            json!({"dependentRequired": {"a": ["b"]}}),
            json!({"b": 1}),
            json!({"a": 1}),
        ),
        (
            json!({"type": ["array", "null"], "items": int}),
            json!({"anyOf": [{"type": "array", "items": int}, {"type": "null"}]}),
            json!(null),
            json!(["a"]),
        ),
        (json!({"type": ["integer"], "enum": null}), int.clone(), json!(1), json!("a")),
        (json!({"type": "integer", "x-mcp-header": "a b"}), int.clone(), json!(1), json!("a")),
        (
            json!({"type": "object", "additionalProperties": {}}),
            json!({"type": "object", "properties": {}, "additionalProperties": true}),
            json!({"a": 1}),
            json!(1),
        ),
        (pattern("[a-z]+"), pattern(&format!("^{any}[a-z]+{any}$")), json!("1\n2a3"), json!("12")),
        (pattern(r"^a\$"), pattern(&format!(r"^a\${any}$")), json!("a$b"), json!("a")),
        (pattern("^a|b"), pattern(&format!("^{any}(^a|b){any}$")), json!("cb"), json!("ca")),
        (pattern("^(?:[(?=]|b)$"), pattern("^(?:[(?=]|b)$"), json!("?"), json!("c")),
    ] {
        let schema = field(written);
        let listed = listed(schema.clone());
        assert_eq!(listed["properties"]["x"], portable);
        assert_eq!(warning(&schema), None);
        for schema in [schema, listed] {
            assert_checks(&schema, json!({"x": good}), json!({"x": bad}));
        }
    }
}

#[test]
fn a_mistake_is_read_as_it_was_meant_with_a_warning() {
    let schema = json!({"type": "Object", "properties": {
        "n": {"type": "int", "required": true},
        "hq": {"type": "bool", "required": false},
        "at": {"type": "Vector3"},
    }});
    assert_eq!(
        listed(schema.clone()),
        json!({"type": "object", "required": ["n"],
            "properties": {"n": {"type": "integer"}, "hq": {"type": "boolean"}, "at": {}}})
    );
    assert_eq!(accept(&schema, json!({"n": "5"})), Ok(json!({"n": 5})));
    assert!(accept(&schema, json!({})).unwrap_err().contains("`n` is missing"));
    let warning = warning(&schema).unwrap();
    for words in
        [r#""int" is none of JSON Schema's, and is read as "integer""#, "any value", "\"required\""]
    {
        assert!(warning.contains(words), "{warning}");
    }
}

#[test]
fn a_pattern_with_no_portable_form_is_described_and_checked_if_it_can_be() {
    for (pattern, good, bad) in [
        (r"^(?!admin)(?=.*(\d|[)]))\w+$", "user1", &["admin1", "user", "user 1"][..]),
        (r"^\p{L}+$", "鉄", &["1"]),
        (r"^(?<digit>\d)$", "1", &["a"]),
        (r"^(a+)\1$", "anything", &[]),
        (r"^(?!a)b|c", "anything", &[]),
        (r"(?<!a)b", "anything", &[]),
    ] {
        let schema = field(json!({"pattern": pattern, "description": "A name."}));
        let described = format!("A name. Must match the regular expression {pattern}");
        assert_eq!(listed(schema.clone())["properties"]["x"], json!({"description": described}));
        assert!(
            accept(&schema, json!({"x": good})).is_ok() && accept(&schema, json!({"x": 1})).is_ok()
        );
        assert!(bad.iter().all(|bad| accept(&schema, json!({"x": bad})).is_err()), "{pattern}");
        assert_eq!(
            warning(&schema).unwrap().contains("must check that value itself"),
            bad.is_empty()
        );
    }
}

#[test]
fn a_union_at_the_root_is_listed_as_one_object_and_checked_as_written() {
    let by = |kind: &str, field: &str| json!({"properties": {"kind": {"const": kind}, field: {"type": "integer"}}, "required": ["kind", field]});
    for keyword in ["oneOf", "anyOf"] {
        let schema = json!({keyword: [by("a", "id"), to("b")], "$defs": {"b": by("b", "row no")}});
        let mut listed = listed(schema.clone());
        let description = listed.as_object_mut().unwrap().shift_remove("description").unwrap();
        assert!(description.to_string().contains("(kind, id) or (kind, row_no)"), "{description}");
        assert_eq!(
            listed,
            json!({"type": "object", "required": ["kind"], "properties": {
                "kind": {"anyOf": [{"const": "a"}, {"const": "b"}]},
                "id": {"type": "integer"},
                "row_no": {"type": "integer", "title": "row no"},
            }})
        );
        assert_checks(&schema, json!({"kind": "a", "id": 1}), json!({"kind": "b", "id": 1}));
        assert_eq!(
            accept(&schema, json!({"kind": "b", "row_no": "2"})),
            Ok(json!({"kind": "b", "row no": 2}))
        );
        assert!(warning(&schema).unwrap().contains(keyword));
    }
    let both = json!({"allOf": [{"required": ["a"]}, field(json!({"type": "integer"}))]});
    assert_eq!(listed(both.clone())["required"], json!(["a"]));
    assert_checks(&both, json!({"a": 1, "x": 1}), json!({"x": 1}));
}

#[test]
fn odd_field_names_are_listed_under_aliases_and_given_back() {
    let long = "n".repeat(65);
    let row = json!({"properties": {"数量": {"type": "integer"}, "品": {}}, "required": ["数量"]});
    let schema = json!({"required": ["item name"], "properties": {
        "item name": {"type": "string"}, "item_name": {}, &long: {},
        "rows": {"items": row}, "again": {"$ref": "#/properties/item%20name"}, "free": {"type": "object"},
    }});
    let listed = listed(schema.clone());
    let names = Vec::from_iter(tree::property_names(&listed).cloned());
    assert_eq!(names, ["item_name_2", "item_name", &long[..56], "rows", "again", "free"]);
    let sent = json!({"item_name_2": 5111, "item_name": 1, "rows": [{"field": "2"}], "free": {"field": 1}});
    let meant =
        json!({"item name": "5111", "item_name": 1, "rows": [{"数量": 2}], "free": {"field": 1}});
    assert!(accept(&listed, sent.clone()).is_ok());
    assert_eq!(accept(&schema, sent), Ok(meant.clone()));
    assert_checks(&schema, meant, json!({"item name": "a", "item_name_2": "b"}));
    assert_eq!(warning(&schema), None);
}

#[test]
fn what_zod_and_pydantic_write_keeps_its_meaning() {
    let zod = json!({
        "$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/definitions/Trip",
        "definitions": {"Trip": {"type": "object", "required": ["from"], "additionalProperties": false, "properties": {
            "from": {"type": "array", "items": [{"type": "number"}, {"type": "number"}]},
            "to": {"$ref": "#/definitions/Trip/properties/from", "maxItems": 0},
            "height": {"$ref": "#/definitions/Trip/properties/from/items/1"},
        }}},
    });
    let point = json!({"type": "array", "prefixItems": [{"type": "number"}, {"type": "number"}], "items": {}});
    assert_eq!(
        listed(zod.clone()),
        json!({"type": "object", "required": ["from"],
            "properties": {"from": point, "to": to("from"), "height": to(1)},
            "$defs": {"from": point, "1": {"type": "number"}}})
    );
    assert_checks(&zod, json!({"from": [1, 2], "to": [3, 4]}), json!({"from": [1, 2], "other": 1}));

    let pydantic = with_defs(
        json!({"anyOf": [to("Row"), {"type": "null"}], "default": null}),
        json!({"Row": {"type": "object", "properties": {"next": to("Row"), "n": {"type": "integer"}}}}),
    );
    assert_eq!(listed(pydantic.clone()), pydantic);
    assert_eq!(
        accept(&pydantic, json!({"x": r#"{"next":{"n":"1"}}"#})),
        Ok(json!({"x": {"next": {"n": 1}}}))
    );
    assert_eq!([warning(&zod), warning(&pydantic)], [None, None]);
}

#[test]
fn a_listed_schema_nests_no_deeper_than_apps_read() {
    let nullable = |inner, _| json!({"type": ["array", "null"], "items": inner});
    let schema = field((0..60).fold(json!({}), nullable));
    assert!(!xivmcp_messages::wire::exceeds_nesting(listed(schema.clone()).to_string().as_bytes()));
    assert!(warning(&schema).unwrap().contains("too deep"));
}
