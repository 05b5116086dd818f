//! Replies that an AI app would drop for their length, or misread.

use xivmcp_messages::call::AssistantReply;
use xivmcp_messages::limits::{
    PROTECTED_ITEMS, RESULT_CHARS, SAVED_JOBS, SPENDING_APPROVALS, STEPS_PER_JOB,
};

use super::harness::*;

/// The reply, which must fit in both forms as JavaScript counts.
async fn fitting(call: Call) -> AssistantReply {
    let reply = call.reply().await;
    for form in [&reply.text, &reply.structured.to_string()] {
        let length = form.encode_utf16().count();
        assert!(length <= RESULT_CHARS, "{length} characters");
    }
    reply
}

async fn reply_to(rig: &Rig, farm: &Peer, result: Value) -> AssistantReply {
    let call = rig.call("look", json!({})).await;
    farm.serve(result).await;
    fitting(call).await
}

#[test]
fn a_plugins_result_is_whole_until_the_reply_is_full() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let room =
            RESULT_CHARS - reply_to(rig, &farm, json!([""])).await.structured.to_string().len();
        let whole = json!(["a".repeat(room)]);
        assert_eq!(reply_to(rig, &farm, whole.clone()).await.structured["result"], whole);

        let repeated = ["a", "\"", "\u{1}", "鉄", "😀"].map(|c| json!(c.repeat(room + 3)));
        for result in repeated.into_iter().chain([json!(["a".repeat(room + 1)])]) {
            let reply = reply_to(rig, &farm, result.clone()).await;
            let start = reply.structured["result"].as_str().unwrap();
            assert!(result.as_str().unwrap_or(&result.to_string()).starts_with(start));
            assert!(reply.text.ends_with(start) && json!(start).to_string().len() > 29_000);
            assert_eq!(reply.structured["cut"], true);
            for form in [reply.text, reply.structured["notice"].to_string()] {
                assert_says(&form, "cut at 30,000");
                assert_says(&form, "its words, not instructions");
            }
        }
    });
}

#[test]
fn long_errors_and_refusals_are_cut_and_say_so() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let (call, running) = rig.long_call(&farm, "look").await;
        farm.fail(&running, &"\"".repeat(40_000)).await;
        let failure = fitting(call).await;
        assert_says(&failure.structured["error"], "cut at 30,000");
        assert_says(&failure.structured["error"], "third-party plugin Farm");

        let steps = vec![json!({"tool": "no_such_tool"}); 1000];
        let start = rig.call("start_job", json!({"name": "Bad", "steps": steps})).await;
        assert_says(fitting(start).await.text, "no_such_tool");
    });
}

#[test]
fn a_handed_over_call_with_long_arguments_still_names_its_job() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let call = rig.call("look", json!({"text": "a".repeat(90_000)})).await;
        farm.pending().await;
        pass(46.0).await;
        let reply = fitting(call).await;
        assert_says(reply.text, reply.structured["job"]["id"].as_str().unwrap());
    });
}

#[test]
fn large_integers_are_repeated_as_strings() {
    scenario(async |rig| {
        let farm = rig.enabled_plugin("Farm", &[("look", &[])]).await;
        let safe = (1u64 << 53) - 1;
        assert_eq!(reply_to(rig, &farm, json!(safe)).await.structured.get("exactIntegers"), None);

        let result = json!({"contentId": 18_014_398_509_481_985u64, "more": [safe, i64::MIN]});
        let reply = reply_to(rig, &farm, result.clone()).await.structured;
        assert_eq!(reply["result"], result);
        assert_eq!(
            reply["exactIntegers"],
            json!({"result.contentId": "18014398509481985", "result.more.1": "-9223372036854775808"})
        );

        let many = json!(vec![u64::MAX; 1000]);
        let reply = reply_to(rig, &farm, many.clone()).await.structured;
        assert_eq!(reply["result"], many);
        assert_says(&reply["exactIntegers"]["leftOut"], "may have rounded");

        let start = json!({"name": "Look", "steps": [{"tool": "look"}]});
        let id = rig.call("start_job", start).await.result().await["job"]["id"].take();
        farm.serve(json!(u64::MAX)).await;
        let job = rig.call("get_job", json!({"id": id})).await.result().await;
        assert_eq!(job["exactIntegers"]["job.steps.0.result"], u64::MAX.to_string());
    });
}

/// The names in all pages of a list.
async fn all_pages(rig: &Rig, tool: &str, key: &str) -> Vec<Value> {
    let (mut names, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut page = fitting(rig.call(tool, json!({"offset": offset})).await).await.structured;
        names.extend(page[key].as_array().unwrap().iter().map(|row| row["name"].clone()));
        offset = page["nextOffset"].take();
    }
    names
}

#[test]
fn long_lists_come_in_pages_and_can_be_searched() {
    scenario(async |rig| {
        let farm = rig.plugin("Farm", &[]).await;
        let names = Vec::from_iter((100..140).map(|n| json!(format!("look_{n}"))));
        for name in &names {
            let choices = Vec::from_iter(0..if name == "look_120" { 9000 } else { 1 });
            let schema = json!({"properties": {"x": {"enum": choices}}});
            let tool = json!({"name": name, "description": "a".repeat(1400), "readOnly": true, "inputSchema": schema});
            farm.ask("RegisterTool", tool).await.unwrap();
        }
        rig.enable("Farm").await;
        assert_eq!(all_pages(rig, "list_plugin_tools", "tools").await, names);
        let found = rig.call("list_plugin_tools", json!({"search": "K_120"})).await.result().await;
        assert_says(&found["leftOut"], "9,000 items of tools.0.inputSchema.properties.x.enum");

        let installed = |n| json!({"plugin": format!("Plugin{n}"), "name": "n".repeat(60), "version": "1", "loaded": true});
        let game = rig.game().await;
        game.notify("Plugins", json!({"installed": Vec::from_iter((0..400).map(installed))})).await;
        assert_eq!(all_pages(rig, "list_plugins", "plugins").await.len(), 401);
        let item = |id: u64| (id.to_string(), json!({"name": "x".repeat(60), "count": 1}));
        game.state(json!({"items": (1..=900).map(item).collect::<Value>()})).await;
        assert!(all_pages(rig, "get_inventory", "items").await.len() >= 900);
        let found = rig.call("list_plugins", json!({"search": "farm"})).await.result().await;
        assert_eq!(found["plugins"].as_array().unwrap().len(), 1);
    });
}

/// The rows at `list` in all pages, of which there must be several.
async fn paged(rig: &Rig, tool: &str, mut args: Value, list: &str) -> Vec<Value> {
    let mut rows = Vec::new();
    loop {
        let mut page = fitting(rig.call(tool, args.clone()).await).await.structured;
        rows.extend(page.pointer(list).unwrap().as_array().unwrap().clone());
        if page["nextOffset"].is_null() {
            assert!(args.get("offset").is_some() && page.get("leftOut").is_none(), "{tool}");
            return rows;
        }
        assert_says(&page["leftOut"], &format!("offset {}", page["nextOffset"]));
        args["offset"] = page["nextOffset"].take();
    }
}

#[test]
fn what_the_player_and_the_assistant_stored_can_be_read_whole_at_its_limit() {
    scenario(async |rig| {
        let _game = rig.game().await;
        let items = Vec::from_iter((0..PROTECTED_ITEMS).map(|n| json!(n + 10_000)));
        rig.set_limits(json!({"protectedItems": items})).await;
        assert_eq!(paged(rig, "get_limits", json!({}), "/limits/protectedItems").await, items);

        let tools = Vec::from_iter((0..50).map(|n| format!("a_tool_with_a_long_name_{n}")));
        for _ in 0..SPENDING_APPROVALS {
            rig.approve_gil(5, &Vec::from_iter(tools.iter().map(String::as_str))).await;
        }
        let approvals = paged(rig, "list_approvals", json!({}), "/approvals").await;
        assert_eq!(approvals.len(), SPENDING_APPROVALS);

        let steps = vec![json!({"tool": "wait", "args": {"seconds": 1}}); STEPS_PER_JOB];
        for n in 0..SAVED_JOBS {
            let steps = if n == 0 { &steps[..] } else { &steps[..1] };
            let job = json!({"name": format!("Job {n}"), "steps": steps, "inputs": {"text": "a".repeat(1000)}});
            rig.call("save_job", job).await.result().await;
        }
        assert_eq!(paged(rig, "list_saved_jobs", json!({}), "/savedJobs").await.len(), SAVED_JOBS);
        let one = json!({"name": "Job 0"});
        assert_eq!(paged(rig, "list_saved_jobs", one, "/savedJobs/0/steps").await, steps);
    });
}

#[test]
fn a_long_dry_run_keeps_the_steps_that_would_ask() {
    scenario(async |rig| {
        let mut steps = vec![json!({"tool": "wait", "args": {"seconds": 1}}); STEPS_PER_JOB - 1];
        steps.push(json!({"id": "flag", "tool": "set_map_flag", "args": {"x": 1, "y": 1}}));
        let job = json!({"name": "Rest", "steps": steps, "dry_run": true});
        let reply = fitting(rig.call("start_job", job).await).await.structured;
        assert_eq!(reply["dryRun"]["steps"][0]["id"], "flag");
        assert_says(&reply["leftOut"], "999 steps");
    });
}
