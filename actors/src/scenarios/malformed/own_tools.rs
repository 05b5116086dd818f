//! The arguments of every own tool.

use super::*;

/// Between them, a tool's samples hold each of its arguments.
fn samples(job: &Value) -> Vec<(&'static str, Value)> {
    let here = json!({"zone": "129", "x": 9.5, "y": 11.2});
    let page = json!({"search": "o", "offset": 0});
    let bare = [
        "get_game_status",
        "get_position",
        "get_currencies",
        "get_character",
        "get_retainers",
        "get_party",
        "stop_navigation",
    ];
    let others = [
        ("get_inventory", page.clone()),
        ("list_plugins", page.clone()),
        ("list_plugin_tools", page),
        ("find_item", json!({"item": "Iron Ore"})),
        ("lookup_item", json!({"item": "Iron Ore", "quantity": 2})),
        ("get_weather", json!({"zone": "Limsa"})),
        ("get_quests", json!({"quest": "Close to Home"})),
        ("get_limits", json!({"offset": 0})),
        ("get_report", json!({"hours": 1})),
        ("navigate_to", here.clone()),
        ("navigate_to", json!({"destination": "npc", "name": "Momo"})),
        ("set_map_flag", here),
        (
            "sell_item",
            json!({"retainer": "Momo", "item": "Iron Ore", "quantity": 1, "price": 5, "hq": false}),
        ),
        (
            "request_spending_approval",
            json!({"currency": "gil", "amount": 5, "minutes": 5, "tools": ["farm_look"]}),
        ),
        ("list_approvals", json!({"offset": 0})),
        ("revoke_approval", json!({"id": "grant-1"})),
        (
            "save_job",
            json!({"name": "Rest", "steps": one_step(), "finally": one_step(), "inputs": {"n": 1}}),
        ),
        (
            "start_job",
            json!({"name": "Rest", "steps": every_step_key(), "finally": one_step(), "dry_run": true}),
        ),
        ("start_job", json!({"saved": "Rest", "inputs": {"n": 2}})),
        ("list_saved_jobs", json!({"name": "Rest", "offset": 0})),
        ("delete_saved_job", json!({"name": "Rest"})),
        ("list_jobs", json!({"finished": 1, "offset": 0})),
        ("get_job", json!({"id": job, "wait_seconds": 0, "brief": false, "step": "s1"})),
        ("update_job", json!({"id": job, "action": "append", "steps": one_step(), "resume": true})),
        ("pause_job", json!({"id": job})),
        ("resume_job", json!({"id": job})),
        ("cancel_job", json!({"id": job})),
        ("notify", json!({"text": "Done."})),
        ("wait", json!({"seconds": 0})),
        ("wait", json!({"until": "2030-01-01T00:00:00Z"})),
        ("wait_for", json!({"condition": "true"})),
        ("wait_until_arrived", json!({"zone": "129", "x": 9.5, "y": 11.2, "radius": 1})),
        ("call_plugin_tool", json!({"tool": "farm_look", "args": {}})),
    ];
    bare.into_iter().map(|tool| (tool, json!({}))).chain(others).collect()
}

#[test]
fn every_argument_of_every_tool_has_a_sample() {
    let (samples, tools) = (samples(&json!("job-1")), crate::own_tool_listing().unwrap());
    assert_covers(samples.iter().map(|(tool, _)| *tool), tools.iter().map(|it| it.name.as_str()));
    for tool in &tools {
        let own = samples.iter().filter(|(name, _)| tool.name == *name);
        let sampled = own.flat_map(|(_, args)| args.as_object().unwrap().keys());
        let all = tool.input_schema["properties"].as_object().unwrap().keys();
        assert_covers(sampled.map(String::as_str), all.map(String::as_str));
    }
}

#[test]
fn a_call_gets_a_reply_that_fits_and_leaves_nothing_behind() {
    scenario(async |rig| {
        let _game = rig.game().await;
        allow_own_tools(rig).await;
        let started = rig.call("start_job", json!({"name": "Rest", "steps": one_step()})).await;
        let job = started.result().await["job"]["id"].take();
        let tools = crate::own_tool_listing().unwrap();
        for (tool, sample) in samples(&job) {
            let only_reads = tools.iter().any(|it| it.name == tool && it.read_only);
            for variant in variants(tool, &sample, &[]) {
                let label = &variant.label;
                let reply = reply_in_time(rig, tool, variant.value.clone(), label).await;
                assert!(variant.misspelt.is_none() || only_reads || reply.is_error, "{label}");
                variant.assert_named_in(&reply.text, reply.is_error);
                if reply.structured["job"]["id"] != job {
                    cancel_job_in(rig, &reply.structured).await;
                }
            }
        }
        cancel_job_in(rig, &json!({"job": {"id": job}})).await;
        let state = rig.state().await;
        assert_eq!([&state["activeCalls"], &state["questions"]], [&json!([]); 2]);
        assert_no_actor_broke(rig).await;
        rig.kill_and_restart().await;
        assert_eq!(rig.state().await["warnings"], json!([]));
    });
}
