//! The check before a job starts.

use super::*;

#[test]
fn a_bad_job_is_refused_whole_with_every_problem() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let _shy = rig.plugin("Shy", &[("shy_look", &[])]).await;
        rig.set("Farm", "spend_gil", "deny").await;
        let steps = json!([
            {"id": "a", "tool": "farm_look"},
            {"id": "a", "tool": "no_such_tool"},
            {"tool": "shy_look"},
            {"tool": "farm_buy"},
            {"tool": "cancel_job", "args": {"id": "x"}},
            {"id": "me", "tool": "farm_look", "args": {"x": ["{{me.x}}", "{{later}}", "{{A.ok}}"]}},
            {"id": "later", "tool": "wait", "args": {"seconds": "soon"}},
            {"id": "x.y", "tool": "wait", "args": {"seconds": "{{a.seconds}}"}},
        ]);
        let refusal = Job::try_start(rig, steps).await.error().await;
        let expected = [
            ("2 (a)", "duplicate"),
            ("2 (a)", "no_such_tool"),
            ("3 (s3)", "Shy"),
            ("4 (s4)", "Deny"),
            ("5 (s5)", "cannot be a step"),
            ("6 (me)", r#"{{me.x}}, column 1: "me" names no earlier step"#),
            ("6 (me)", r#"{{later}}, column 1: "later" names no earlier step"#),
            ("7 (later)", "seconds"),
            ("8 (x.y)", "without dots"),
        ];
        assert_eq!(refusal.lines().count(), 1 + expected.len(), "{refusal}");
        for (line, (step, problem)) in refusal.lines().skip(1).zip(expected) {
            assert_says(line, &format!("- Step {step}: "));
            assert_says(line, problem);
        }
        assert!(farm.try_invoked().is_none());
        assert_eq!(rig.state().await["jobs"], json!([]));
    });
}

#[test]
fn a_job_needs_a_name_and_a_step() {
    scenario(async |rig| {
        assert_says(Job::try_start(rig, json!([])).await.error().await, "no steps");
        let nameless = json!({"name": " \n", "steps": [{"tool": "wait", "args": {"seconds": 1}}]});
        assert_says(rig.call("start_job", nameless).await.error().await, "no name");
    });
}

#[test]
fn steps_without_an_id_are_numbered_around_those_with_one() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let look = |id: Value| json!({"id": id, "tool": "farm_look", "args": null, "note": null});
        let steps = [json!(null), json!("mine"), json!(null), json!("s3")].map(look);
        let job = Job::start_as(&farm, json!(steps)).await.get(rig).await;
        assert_eq!(
            [0, 1, 2, 3].map(|at| job["steps"][at]["id"].clone()),
            ["s1", "mine", "s4", "s3"]
        );
    });
}

#[test]
fn job_tools_and_plugin_tools_are_no_steps() {
    scenario(async |rig| {
        let tools = "start_job list_jobs get_job update_job pause_job resume_job cancel_job list_plugin_tools call_plugin_tool";
        for tool in tools.split(' ') {
            let refusal = Job::try_start(rig, json!([{"tool": tool}])).await.error().await;
            assert_says(refusal, &format!("{tool} cannot be a step"));
        }
    });
}

#[test]
fn a_plugins_job_may_use_just_the_own_tools_that_are_open_to_it() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let mut open = Vec::new();
        for tool in crate::own_tool_listing().unwrap() {
            let steps = json!([{"tool": tool.name}, {"tool": "no_such_tool"}]);
            let refusal =
                farm.ask("StartJob", json!({"name": "Try", "steps": steps})).await.unwrap_err();
            if !refusal.contains("not open to") && !refusal.contains("cannot be a step") {
                open.push(tool.name);
            }
        }
        open.sort();
        assert_eq!(
            open.join(" "),
            "find_item get_character get_currencies get_game_status get_inventory get_limits get_party get_position get_quests get_report get_retainers get_weather lookup_item navigate_to notify sell_item set_map_flag stop_navigation wait wait_for wait_until_arrived"
        );
    });
}

#[test]
fn a_plugin_starts_no_job_until_it_is_enabled() {
    scenario(async |rig| {
        let shy = rig.plugin("Shy", &[("shy_look", &[])]).await;
        let start = json!({"name": "Nap", "steps": [{"tool": "wait", "args": {"seconds": 1}}]});
        assert_says(shy.ask("StartJob", start.clone()).await.unwrap_err(), "enable");
        rig.enable("Shy").await;
        assert_eq!(shy.ask("StartJob", start).await.unwrap()["job"]["owner"], "plugin:Shy");
    });
}

fn naps(count: usize) -> Value {
    json!(vec![nap()[0].take(); count])
}

#[test]
fn a_job_has_at_most_a_thousand_steps_also_by_appending() {
    scenario(async |rig| {
        assert_says(Job::try_start(rig, naps(1001)).await.error().await, "1,000 steps");
        assert_eq!(Job::start(rig, naps(1000)).await.get(rig).await["progress"], "0/1000");
        let job = Job::start(rig, naps(999)).await;
        let append = json!({"action": "append", "steps": naps(1)});
        job.update(rig, append.clone()).await.result().await;
        assert_says(job.update(rig, append).await.error().await, "1,000 steps");
    });
}

#[test]
fn each_owner_has_at_most_a_hundred_unfinished_jobs() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let first = Job::start(rig, naps(1)).await;
        for _ in 1..100 {
            Job::start(rig, naps(1)).await;
        }
        assert_says(Job::try_start(rig, naps(1)).await.error().await, "100 unfinished jobs");
        assert_eq!(Job::start_as(&farm, naps(1)).await.state(rig).await, "running");
        first.by_assistant(rig, "cancel_job").await;
        assert_eq!(Job::start(rig, naps(1)).await.state(rig).await, "running");
    });
}

#[test]
fn the_job_tools_cost_the_assistant_little() {
    let listing = crate::own_tool_listing().unwrap();
    let of_jobs =
        listing.iter().filter(|it| it.name.contains("_job") || it.name.starts_with("wait"));
    let listed: Vec<_> = of_jobs
        .map(|it| json!({"name": it.name, "description": it.description, "inputSchema": it.input_schema}))
        .collect();
    let bytes = json!(listed).to_string().len();
    assert!(listed.len() >= 10 && bytes < 7600, "{bytes} bytes");
}
