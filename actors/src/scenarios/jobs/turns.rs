//! One acting step at a time.

use super::*;

#[test]
fn while_a_step_acts_other_acting_calls_are_refused_and_the_rest_pass() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.act(json!({"action": "set_module", "module": "navigation", "access": "changes", "mode": "allow"})).await;
        let job = Job::start(rig, steps(&["farm_dig"])).await;
        let dig = farm.pending().await;
        assert_says(rig.refusal("farm_buy").await, job.id.as_str().unwrap());

        let look = rig.call("farm_look", json!({})).await;
        farm.serve(json!(null)).await;
        look.result().await;
        let free = [
            ("wait", json!({"seconds": 0})),
            ("wait_until_arrived", json!({"zone": "Limsa"})),
            ("stop_navigation", json!({})),
            ("list_approvals", json!({})),
        ];
        for (tool, args) in free {
            rig.call(tool, args).await.result().await;
        }
        farm.complete(&dig, json!(null)).await;
        assert!(!rig.asks(&farm, "farm_buy").await);
    });
}

#[test]
fn a_step_waits_for_direct_calls_which_do_not_wait_for_each_other() {
    scenario_with(patient(), async |rig| {
        let (_game, farm) = farm(rig).await;
        let (_follow, following) = rig.long_call(&farm, "farm_dig").await;
        let job = Job::start(rig, steps(&["farm_buy"])).await;
        let (_stop, stopping) = rig.long_call(&farm, "farm_dig").await;
        farm.complete(&following, json!(null)).await;
        assert_eq!(job.outline(rig).await, "queued: queued");
        assert_says(job.reason(rig).await, "waits for its turn");
        assert!(farm.try_invoked().is_none());
        farm.complete(&stopping, json!(null)).await;
        assert_eq!(farm.invoked().tool, "farm_buy");
    });
}

#[test]
fn the_oldest_job_goes_first_and_keeps_the_turn_between_acting_steps() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let named = |tool: &str, name: &str| json!({"tool": tool, "args": {"name": name}});
        let nap = json!({"tool": "wait", "args": {"seconds": 5}});
        Job::start(rig, json!([nap, named("farm_dig", "oldest")])).await;
        Job::start(rig, json!([named("farm_dig", "first"), named("farm_dig", "kept")])).await;
        Job::start(rig, json!([named("farm_dig", "youngest")])).await;
        let first = farm.pending().await;
        pass(10.0).await;
        farm.complete(&first, json!(null)).await;
        for name in ["kept", "oldest", "youngest"] {
            let invocation = farm.pending().await;
            assert!(invocation.args["name"] == name && farm.try_invoked().is_none(), "{name}");
            farm.complete(&invocation, json!(null)).await;
        }
    });
}

#[test]
fn a_job_holds_no_turn_during_a_question_or_a_step_that_does_not_act() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        Job::start(rig, steps(&["farm_dig", "farm_look", "farm_dig", "farm_buy"])).await;
        farm.serve(json!(null)).await;
        let look = farm.pending().await;
        assert!(!rig.asks(&farm, "farm_dig").await);
        farm.complete(&look, json!(null)).await;
        farm.serve(json!(null)).await;
        rig.question().await;
        assert!(!rig.asks(&farm, "farm_dig").await);
    });
}

#[test]
fn the_turn_passes_on_after_a_failure_and_after_a_cancelled_step_has_wound_down() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        Job::start(rig, steps(&["farm_dig"])).await;
        let second = Job::start(rig, steps(&["farm_dig"])).await;
        Job::start(rig, steps(&["farm_buy"])).await;
        farm.fail(&farm.pending().await, "No.").await;
        let dig = farm.pending().await;
        second.by_player(rig, "cancel").await;
        pass(100.0).await;
        assert!(farm.try_invoked().is_none());
        farm.fail(&dig, "Stopped.").await;
        assert_eq!(farm.invoked().tool, "farm_buy");
    });
}

#[test]
fn an_ignored_cancel_frees_the_turn_but_pauses_the_jobs_that_waited_for_it() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let stubborn = Job::start(rig, steps(&["farm_dig"])).await;
        let waiting = Job::start(rig, steps(&["farm_buy"])).await;
        let napping = Job::start(rig, json!([{"tool": "wait", "args": {"seconds": 3600}}])).await;
        farm.pending().await;
        stubborn.by_player(rig, "pause").await;
        stubborn.by_player(rig, "resume").await;
        pass(130.0).await;
        assert!(farm.try_invoked().is_none());
        for job in [&stubborn, &waiting] {
            assert_eq!(job.outline(rig).await, "paused: interrupted");
            assert_says(job.reason(rig).await, "may still be acting");
        }
        assert_eq!(napping.state(rig).await, "running");
        assert!(!rig.asks(&farm, "farm_dig").await);
    });
}
