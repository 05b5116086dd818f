//! Retries, time limits, `on_error` and `finally`, and all that they must never get round.

use super::*;

/// A step that would get past any failure that a job may handle by itself.
fn stubborn(tool: &str) -> Value {
    let options = json!({"retry": {"times": 3}, "on_error": "continue", "timeout_seconds": 600});
    json!([
        with(json!({"steps": [with(json!({"tool": tool}), options.clone())]}), options),
        look("after")
    ])
}

async fn assert_waits_for_somebody(rig: &Rig, farm: &Peer, job: &Job) {
    pass(3600.0).await;
    assert!(farm.try_invoked().is_none());
    assert!(rig.questions().await.iter().all(|question| question["kind"] != "call"));
    assert_eq!(job.outline(rig).await, "pending: failed queued");
}

#[test]
fn a_failed_trip_is_tried_twice_more_and_then_the_player_is_told() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let trip = json!({"id": "trip", "tool": "farm_dig", "retry": {"times": 2, "delay_seconds": 30}, "on_error": "continue"});
        let job =
            Job::start(rig, json!([trip, with(look("tell"), json!({"if": "failed('trip')"}))]))
                .await;
        for _ in 0..2 {
            fail_next(&farm).await;
            pass(29.0).await;
            assert!(farm.try_invoked().is_none());
            assert_says(job.reason(rig).await, "is tried again at 2030-01-01T00:");
            pass(1.0).await;
        }
        fail_next(&farm).await;
        assert_eq!(looks(&farm).await, json!(["tell"]));
        assert_eq!(job.outline(rig).await, "completed: failed done");
        assert_eq!(job.get(rig).await["steps"][0]["attempts"], 3);
    });
}

#[test]
fn a_retry_in_a_loop_repeats_only_its_round_and_a_groups_retry_all_its_steps() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let group = json!({"repeat": {"times": 2}, "retry": {"times": 1}, "steps": [look("a{{index}}"), look("b{{index}}")]});
        Job::start(rig, json!([group])).await;
        for round in 0..2 {
            assert_eq!(farm.serve(json!(1)).await.args["at"], format!("a{round}"));
            fail_next(&farm).await;
            assert_eq!(farm.serve(json!(1)).await.args["at"], format!("a{round}"));
            assert_eq!(farm.serve(json!(1)).await.args["at"], format!("b{round}"));
        }
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn finally_runs_when_a_job_completes_or_cancels_itself_and_never_after_a_cancel() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps = json!([with(look("first"), json!({"on_error": "cancel"})), look("second")]);
        let start = async || {
            Job::start_with_finally(rig, steps.clone(), json!([look("{{failed('s1')}}")])).await
        };

        let job = start().await;
        assert_eq!(looks(&farm).await, json!(["first", "second", false]));
        assert_eq!(job.get(rig).await["finally"][0]["state"], "done");

        let job = start().await;
        fail_next(&farm).await;
        assert_eq!(looks(&farm).await, json!([true]));
        assert_eq!(job.outline(rig).await, "cancelled: failed queued");
        assert_says(job.reason(rig).await, "Step s1 (farm_look) failed, and that cancels the job");

        let job = start().await;
        let call = farm.pending().await;
        job.by_player(rig, "cancel").await;
        farm.fail(&call, "Stopped.").await;
        assert_eq!(looks(&farm).await, json!([]));

        start().await;
        let call = farm.pending().await;
        rig.act(json!({"action": "stop_all"})).await;
        farm.fail(&call, "Stopped.").await;
        rig.act(json!({"action": "release"})).await;
        assert_eq!(looks(&farm).await, json!([]));
    });
}

#[test]
fn a_time_limit_cancels_the_step_and_each_attempt_has_all_of_it() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, json!([{"tool": "farm_dig", "timeout_seconds": 60, "retry": {"times": 1, "delay_seconds": 90}}])).await;
        for _ in 0..2 {
            let call = farm.next_invocation().await;
            farm.reply(&call, json!({"pending": true})).await;
            pass(59.0).await;
            assert!(!farm.was_told_to_cancel(&call));
            pass(1.0).await;
            assert!(farm.was_told_to_cancel(&call));
            farm.fail(&call, "Stopped.").await;
        }
        assert_eq!(job.outline(rig).await, "pending: failed");
        assert_says(job.reason(rig).await, "time limit of 60 seconds");
    });
}

#[test]
fn a_tool_that_gives_a_result_past_its_time_limit_fails_and_is_not_run_again() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let step = json!({"id": "buy", "tool": "farm_buy", "timeout_seconds": 5, "retry": {"times": 3}, "on_error": "continue"});
        let job = Job::start(rig, json!([step, look("{{buy}}")])).await;
        let call = farm.pending().await;
        pass(6.0).await;
        farm.complete(&call, json!("bought")).await;
        assert_eq!(looks(&farm).await, json!(["bought"]));
        assert_eq!(job.outline(rig).await, "completed: failed done");
    });
}

#[test]
fn a_groups_time_limit_is_for_all_its_rounds_and_outlives_a_kill() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let nap = json!({"tool": "wait", "args": {"seconds": 1000}});
        let group = json!({"repeat": {"times": 9}, "timeout_seconds": 3600, "steps": [look("{{index}}"), nap]});
        let job = Job::start(rig, json!([group, look("after")])).await;
        for _ in 0..2 {
            farm.serve(json!(1)).await;
            pass(1000.0).await;
        }
        rig.kill_and_restart().await;
        let (_game, farm) = super::farm(rig).await;
        pass(9000.0).await;
        job.by_player(rig, "resume").await;
        for _ in 0..2 {
            farm.serve(json!(1)).await;
            pass(1000.0).await;
        }
        assert_says(job.reason(rig).await, "Group s1 passed its time limit of 3600 seconds.");
        job.by_player(rig, "retry").await;
        assert_eq!(looks(&farm).await, json!([4]), "it goes on at the same place");
        pass(9000.0).await;
    });
}

#[test]
fn time_limits_stand_still_while_the_player_is_asked_and_a_decline_is_final() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let job = Job::start(rig, stubborn("farm_buy")).await;
        pass(9000.0).await;
        rig.answer("decline").await;
        assert_waits_for_somebody(rig, &farm, &job).await;
        assert_says(job.reason(rig).await, "Ask them before");
        assert_says(&rig.state().await["jobs"][0]["reason"], "You declined farm_buy.");
    });
}

#[test]
fn a_failure_after_a_no_in_mid_call_is_not_retried() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let job = Job::start(rig, stubborn("farm_buy")).await;
        rig.answer("once").await;
        let call = farm.pending().await;
        pass(590.0).await;
        farm.request_approval(&call, "spend_gil").await;
        pass(100.0).await;
        assert!(!farm.was_told_to_cancel(&call), "the time limit stands still");
        assert_says(job.reason(rig).await, "waits for the player's answer");
        rig.answer("decline").await;
        farm.fail(&call, "The player said no.").await;
        assert_waits_for_somebody(rig, &farm, &job).await;
    });
}

#[test]
fn a_group_is_not_retried_once_one_of_its_steps_was_declined() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let group = json!([{"retry": {"times": 3}, "steps": steps(&["farm_buy", "farm_look"])}]);
        for in_mid_call in [false, true] {
            let job = Job::start(rig, group.clone()).await;
            if in_mid_call {
                rig.answer("once").await;
                let call = farm.pending().await;
                farm.request_approval(&call, "spend_gil").await;
                rig.answer("decline").await;
                farm.complete(&call, json!({"bought": false})).await;
            } else {
                rig.answer("decline").await;
                job.by_player(rig, "skip").await;
            }
            fail_next(&farm).await;
            assert_eq!(job.state(rig).await, "pending");
        }
    });
}

#[test]
fn a_step_that_ran_out_of_time_has_no_result_of_an_earlier_round() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let prices = json!({"timeout_seconds": 5, "on_error": "continue", "steps": [
            {"id": "first", "tool": "farm_look"}, {"id": "second", "tool": "farm_look"},
        ]});
        let sell = look("{{[first | default(0), second | default(0)]}}");
        Job::start(rig, json!([{"repeat": {"times": 2}, "steps": [prices, sell]}])).await;
        farm.serve(json!(7)).await;
        farm.serve(json!(8)).await;
        assert_eq!(farm.serve(json!(1)).await.args["at"], json!([7, 8]));
        let slow = farm.pending().await;
        pass(6.0).await;
        farm.fail(&slow, "Stopped.").await;
        assert_eq!(looks(&farm).await, json!([[0, 0]]));
    });
}

#[test]
fn a_sale_that_the_game_did_not_answer_is_not_made_again() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        rig.act(json!({"action": "set_tool", "tool": "sell_item", "mode": "allow"})).await;
        let bell = json!({"id": "1", "name": "Bell", "kind": "summoning_bell", "distance": 1, "position": {"x": 9.5, "y": 11.2}});
        game.answer_always("GetNearby", Some(json!({"objects": [bell]})));
        game.answer_always("GetRetainer", Some(json!({"retainer": null})));
        game.answer_always("ListItem", None);
        let mut steps = stubborn("sell_item");
        steps[0]["steps"][0]["args"] = json!({"retainer": "Pip", "item": "Iron Ore"});
        let job = Job::start(rig, steps).await;
        assert_waits_for_somebody(rig, &farm, &job).await;
        assert_eq!(job.get(rig).await["steps"][0]["steps"][0]["attempts"], 1);
    });
}

#[test]
fn a_declined_spending_approval_is_not_asked_for_again() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let mut steps = stubborn("request_spending_approval");
        steps[0]["steps"][0]["args"] = json!({"currency": "gil", "amount": 5, "minutes": 5});
        let job = Job::start(rig, steps).await;
        rig.answer("decline").await;
        assert_eq!(rig.questions().await, [Value::Null; 0]);
        assert_waits_for_somebody(rig, &farm, &job).await;
    });
}

#[test]
fn a_limit_is_not_got_round_before_or_during_a_call() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set_limits(json!({"gilFloor": 100_000})).await;
        assert_waits_for_somebody(rig, &farm, &Job::start(rig, stubborn("farm_buy")).await).await;

        rig.set_limits(json!({"gilFloor": 99_000})).await;
        let job = Job::start(rig, stubborn("farm_buy")).await;
        let call = farm.pending().await;
        assert_eq!(farm.request(&call, json!({"amount": 5000})).await, "denied");
        farm.fail(&call, "Too dear.").await;
        assert_waits_for_somebody(rig, &farm, &job).await;
    });
}

#[test]
fn an_unknown_outcome_or_a_flagged_call_is_not_retried() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        let job = Job::start(rig, stubborn("farm_buy")).await;
        farm.invoked();
        assert_waits_for_somebody(rig, &farm, &job).await;

        let job = Job::start(rig, stubborn("farm_dig")).await;
        let call = farm.pending().await;
        game.state(json!({"gil": 5})).await;
        farm.fail(&call, "Oops.").await;
        assert_waits_for_somebody(rig, &farm, &job).await;
    });
}

#[test]
fn a_step_that_returns_after_a_pause_may_have_ended_early_and_can_be_retried() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig"])).await;
        for then in ["retry", "resume"] {
            let call = farm.pending().await;
            job.by_player(rig, "pause").await;
            farm.complete(&call, json!("some")).await;
            assert_eq!(job.outline(rig).await, "paused: done");
            assert_says(job.reason(rig).await, "may have ended early");
            job.by_player(rig, then).await;
        }
        assert_eq!(job.outline(rig).await, "completed: done");
        assert_eq!(job.get(rig).await["steps"][0]["endedEarly"], true);
    });
}

#[test]
fn stop_everything_leaves_paused_and_pending_jobs_to_the_player_too() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let pending = Job::start(rig, steps(&["farm_look"])).await;
        fail_next(&farm).await;
        let paused = Job::start(rig, nap()).await;
        paused.by_assistant(rig, "pause_job").await;
        rig.act(json!({"action": "stop_all"})).await;
        rig.act(json!({"action": "release"})).await;

        assert_says(paused.call(rig, "resume_job").await.error().await, "only the player");
        assert_says(
            pending.update(rig, json!({"action": "retry"})).await.error().await,
            "only the player",
        );
        assert!(!paused.reason(rig).await.to_string().contains("release"));
        pending.by_player(rig, "retry").await;
        farm.serve(json!(1)).await;
    });
}
