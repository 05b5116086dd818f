//! Values so large that they are kept as text, and worked on away from the actors' thread.

use xivmcp_messages::Refusal;

use super::*;
use crate::large_work::{LARGE_BYTES, hold_turn};

/// Larger than anything that is worked on in place, with a fraction that must not drift.
fn large_list() -> Value {
    (0..LARGE_BYTES).map(|n| if n == 1 { json!(0.1 + 0.2) } else { json!(n % 10) }).collect()
}

#[test]
fn large_arguments_inputs_items_and_results_come_back_whole_after_a_restart() {
    scenario(async |rig| {
        let (_game, plugin) = farm(rig).await;
        let list = large_list();
        let each = json!({"repeat": {"for_each": [list, "{{s1.1}}"]}});
        let steps =
            json!([look(list.clone()), with(look("{{item}}"), each), look("{{inputs.list}}")]);
        let start = json!({"name": "Large", "steps": steps, "inputs": {"list": list}});
        let job = Job::of(&rig.call("start_job", start).await.result().await);
        assert_eq!(plugin.serve(list.clone()).await.args["at"], list);
        plugin.pending().await;

        rig.kill_and_restart().await;
        let (_game, plugin) = (rig.game().await, rig.plugin("Farm", &[("farm_look", &[])]).await);
        job.by_player(rig, "resume").await;
        assert_eq!(looks(&plugin).await, json!([list, 0.1 + 0.2, list]));
        assert_eq!(job.state(rig).await, "completed");
    });
}

#[test]
fn large_arguments_are_checked_and_coerced_like_small_ones() {
    scenario(async |rig| {
        let (_game, plugin) = farm(rig).await;
        let list = large_list();
        let misfit = json!([{"tool": "wait", "args": {"seconds": list}}]);
        assert_says(Job::try_start(rig, misfit).await.error().await, "seconds");
        assert_says(rig.call("wait", json!({"seconds": list})).await.error().await, "seconds");

        let args = json!({"at": list});
        let carried = json!({"tool": "farm_look", "args": args.to_string()});
        let call = rig.call("call_plugin_tool", carried).await;
        assert_eq!(plugin.serve(list).await.args, args);
        assert_eq!(call.result().await["cut"], true);
    });
}

#[test]
fn arguments_that_would_become_others_after_their_check_are_refused() {
    scenario(async |rig| {
        let plugin = rig.plugin("Farm", &[]).await;
        let schema =
            json!({"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}}});
        let tool = json!({"name": "farm_look", "description": "Looks.", "readOnly": true, "inputSchema": schema});
        plugin.ask("RegisterTool", tool).await.unwrap();
        rig.enable("Farm").await;
        // Without the null, which means "left out", the other key comes first.
        let args = json!({"n": null, "$serde_json::private::RawValue": r#"{"n":99}"#});
        assert_says(rig.call("farm_look", args).await.error().await, "is reserved");
        let job =
            Job::start(rig, json!([look("{{ {'$serde_json::private::RawValue': '7'} }}")])).await;
        assert_says(job.reason(rig).await, "is reserved");
    });
}

#[test]
fn steps_that_fill_a_plugin_leave_room_for_its_stop_tool() {
    scenario(async |rig| {
        let (_game, plugin) = farm(rig).await;
        for _ in 0..64 {
            Job::start(rig, steps(&["farm_look"])).await;
            plugin.pending().await;
        }
        let one_more = Job::start(rig, steps(&["farm_look"])).await;
        assert_says(one_more.reason(rig).await, "64 calls in flight");
        let stop = rig.call("farm_dig", json!({})).await;
        plugin.serve(json!("stopped")).await;
        assert_eq!(stop.result().await["result"], "stopped");
    });
}

async fn stop_and_release(rig: &Rig) {
    for action in ["stop_all", "release"] {
        rig.act(json!({"action": action})).await;
    }
}

#[test]
fn calls_that_wait_for_their_check_are_counted_and_stopped() {
    scenario(async |rig| {
        let (_game, plugin) = farm(rig).await;
        let (turn, args) = (hold_turn(), json!({"at": "a".repeat(LARGE_BYTES)}));
        let mut calls = Vec::new();
        for _ in 0..64 {
            calls.push(rig.call("farm_look", args.clone()).await);
        }
        assert_says(rig.refusal("farm_look").await, "64 calls in flight");
        stop_and_release(rig).await;
        drop(turn);
        settle().await;
        assert!(plugin.try_invoked().is_none());
        for call in calls {
            assert_says(call.error().await, Refusal::Stopped.to_string().as_str());
        }
    });
}

#[test]
fn a_job_that_is_being_checked_does_not_outlast_stop_everything() {
    scenario(async |rig| {
        let (_game, plugin) = farm(rig).await;
        let turn = hold_turn();
        let start = plugin.ask("StartJob", json!({"name": "Large", "steps": [look(large_list())]}));
        let stop = async {
            settle().await;
            stop_and_release(rig).await;
            drop(turn);
        };
        assert_says(tokio::join!(start, stop).0.unwrap_err(), "Stop everything came");
    });
}

#[test]
fn many_new_steps_are_refused_if_the_job_moves_on_during_their_check() {
    scenario(async |rig| {
        let (_game, plugin) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_look"; 3])).await;
        let turn = hold_turn();
        let replace = json!({"action": "replace_remaining", "steps": steps(&["farm_look"; 120])});
        let replacing = job.update(rig, replace).await;
        plugin.serve(json!(1)).await;
        drop(turn);
        settle().await;
        assert_says(replacing.error().await, "Pause it, then replace the steps");
    });
}
