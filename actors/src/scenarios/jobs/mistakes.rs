//! A mistake refuses the whole job at its start, with its place and the corrected form.

use super::*;

#[test]
fn each_mistake_is_named_with_its_place_and_its_corrected_form() {
    let nested = (0..9).fold(look(1), |inner, _| json!({"steps": [inner]}));
    let table = [
        (json!({"unless": "game.gil > 5"}), r#"Write "if":"not (game.gil > 5)"."#),
        (json!({"timeout": 5}), r#"Write "timeout_seconds" in its place."#),
        (json!({"while": "true"}), r#""repeat":{"while":"true"}"#),
        (json!({"repeat": 3}), r#"Write "repeat":{"times":3}"#),
        (json!({"repeat": {"max": 5}}), "does not say when it ends"),
        (json!({"repeat": {"times": 2, "until": "true"}}), "just one of"),
        (json!({"repeat": {"while": "true", "max": 10_001}}), "from 1 to 10,000"),
        (json!({"repeat": {"times": 0}}), "from 1 to 10,000"),
        (json!({"repeat": {"times": 5, "max": 2}}), "times is above max"),
        (json!({"repeat": {"foreach": "[1]"}}), r#"Write "for_each""#),
        (json!({"retry": {"delay_seconds": 1}}), r#""retry":{"times":2"#),
        (json!({"timeout_seconds": -1}), r#""timeout_seconds":60"#),
        (json!({"on_error": "ignore"}), r#""wait", "continue" or "cancel""#),
        (json!({"else": [look(2)]}), "needs a group with an if"),
        (json!({"steps": [look(2)]}), "both a tool and steps"),
        (json!({"if": "game.gil >"}), "In if:"),
        (json!({"if": "item > 1", "repeat": {"for_each": "[1]"}}), "In if:"),
        (json!({"if": "later.count"}), "In if:"),
        (json!({"args": {"at": "{{index}}"}}), "In args.at:"),
        (
            json!({"args": format!("{{\"a\":{}1{}}}", "[".repeat(99), "]".repeat(99))}),
            "nest deeper",
        ),
        (json!({"id": "first"}), "duplicate id"),
    ];
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        for (options, advice) in table {
            let group =
                json!({"if": "true", "steps": [look(0)], "else": [with(look(1), options.clone())]});
            let steps = json!([{"id": "first", "tool": "farm_look"}, group, {"id": "later", "tool": "farm_look"}]);
            let refusal = Job::try_start(rig, steps).await.error().await;
            assert_says(&refusal, "Step 2.else.1 (");
            assert_says(refusal, advice);
            let at_the_top = json!([{"id": "first", "tool": "farm_look"}, with(look(1), options)]);
            assert_says(Job::try_start(rig, at_the_top).await.error().await, advice);
        }
        assert_says(Job::try_start(rig, json!([nested])).await.error().await, "at most 8 deep");
        let job = json!({"name": "End", "steps": [look(1)], "finally": [{"tool": "nothing"}]});
        assert_says(rig.call("start_job", job).await.error().await, "Step finally.1 (s2)");
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn what_models_send_for_keys_that_they_do_not_use_counts_as_absent() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let unused = json!({"id": "", "if": "", "else": [], "steps": [], "retry": {}, "on_error": null, "timeout_seconds": ""});
        let as_text = json!({"repeat": r#"{"times":2.0,"while":""}"#, "args": r#"{"at":5}"#, "on_error": "Wait"});
        Job::start(rig, json!([with(look(1), unused), {"steps": [with(look(2), as_text)]}])).await;
        assert_eq!(looks(&farm).await, json!([1, 5, 5]));
    });
}

#[test]
fn the_example_in_the_description_is_a_job_that_would_start() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let _miner = rig.allowed_plugin("Miner", &[("miner_mine", &["game_ui"])]).await;
        let tools = rig.core.list_tools().await.unwrap();
        let description = &tools.iter().find(|tool| tool.name == "start_job").unwrap().description;
        let (_, example) = description.split_once("Example steps: ").unwrap();
        let steps = serde_json::Deserializer::from_str(example).into_iter::<Value>().next();
        let job = json!({"name": "Example", "steps": steps.unwrap().unwrap(), "dry_run": true});
        assert_eq!(
            rig.call("start_job", job).await.result().await["dryRun"]["refusal"],
            Value::Null
        );
    });
}
