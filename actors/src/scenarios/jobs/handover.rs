//! A slow direct call goes on as a job.

use super::*;

async fn handed_over(call: Call) -> Job {
    pass(44.0).await;
    assert!(!call.is_answered());
    pass(1.0).await;
    Job::of(&call.result().await)
}

#[test]
fn a_slow_call_becomes_a_job_without_starting_again_and_stays_a_direct_call() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let (call, dig) = rig.long_call(&farm, "farm_dig").await;
        let job = handed_over(call).await;
        assert!(farm.try_invoked().is_none() && !farm.was_told_to_cancel(&dig));
        assert!(!rig.asks(&farm, "farm_buy").await, "it blocks no other direct call");
        assert_says(job.call(rig, "pause_job").await.error().await, "handed over");

        farm.ask("ReportProgress", json!({"callId": dig.id, "text": "Nearly."})).await.unwrap();
        farm.complete(&dig, json!({"ore": 3})).await;
        let done = job.get(rig).await;
        assert_eq!([&done["state"], &done["owner"]], ["completed", "assistant"]);
        assert_eq!(done["steps"][0]["result"], json!({"ore": 3}));
        assert_eq!(done["steps"][0]["callId"], dig.id);
        assert_says(&done["log"], "Nearly.");
    });
}

#[test]
fn its_question_keeps_its_time_limit_and_silence_fails_it() {
    scenario(async |rig| {
        let (_game, _farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let job = handed_over(rig.call("farm_buy", json!({})).await).await;
        assert_says(job.reason(rig).await, "waits for the player's answer");
        pass(76.0).await;
        assert_eq!(job.outline(rig).await, "failed: failed");
    });
}

#[test]
fn it_is_cancelled_by_cancel_job_and_by_stop_everything() {
    for action in [json!({"action": "job", "do": "cancel"}), json!({"action": "stop_all"})] {
        scenario(async move |rig| {
            let (_game, farm) = farm(rig).await;
            let (call, dig) = rig.long_call(&farm, "farm_dig").await;
            let (job, mut action) = (handed_over(call).await, action);
            if action["action"] == "job" {
                action["id"] = job.id.clone();
            }
            rig.act(action).await;
            assert!(farm.was_told_to_cancel(&dig));
            farm.fail(&dig, "Stopped.").await;
            assert_eq!(job.outline(rig).await, "cancelled: interrupted");
        });
    }
}

#[test]
fn a_kill_fails_it_with_an_unknown_outcome() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = handed_over(rig.long_call(&farm, "farm_dig").await.0).await;
        rig.kill_and_restart().await;
        assert_eq!(job.outline(rig).await, "failed: interrupted");
        assert_says(job.reason(rig).await, "outcome is unknown");
    });
}

#[test]
fn it_works_while_nothing_can_be_stored() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let (call, dig) = rig.long_call(&farm, "farm_dig").await;
        let outage = super::storage::Outage::begin(rig);
        let job = handed_over(call).await;
        farm.complete(&dig, json!("ore")).await;
        assert_eq!(job.get(rig).await["steps"][0]["result"], "ore");
        outage.end().await;
        rig.kill_and_restart().await;
        assert_eq!(job.get(rig).await["steps"][0]["result"], "ore");
    });
}

#[test]
fn it_never_runs_on_another_character_unless_it_declared_login() {
    scenario(async |rig| {
        let (game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let swap = handed_over(rig.long_call(&farm, "farm_swap").await.0).await;
        let buy = handed_over(rig.call("farm_buy", json!({})).await).await;
        game.state(json!({"loggedIn": true, "character": "bob"})).await;
        assert_eq!([swap.state(rig).await, buy.state(rig).await], ["running", "cancelled"]);
        assert!(rig.questions().await.is_empty());
    });
}

#[test]
fn with_the_jobs_module_off_it_can_be_read_and_cancelled_and_no_other_job_can() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let other = Job::start(rig, steps(&["farm_look"])).await;
        farm.serve(json!(1)).await;
        rig.act(json!({"action": "switch_module", "module": "jobs", "on": false})).await;
        assert!(rig.is_listed("get_job").await && !rig.is_listed("start_job").await);
        for tool in ["get_job", "cancel_job", "pause_job"] {
            assert_says(other.call(rig, tool).await.error().await, "Jobs module is");
        }

        let (call, dig) = rig.long_call(&farm, "farm_dig").await;
        let read = handed_over(call).await;
        farm.complete(&dig, json!({"ore": 3})).await;
        let (call, dig) = rig.long_call(&farm, "farm_dig").await;
        handed_over(call).await.by_assistant(rig, "cancel_job").await;
        assert!(farm.was_told_to_cancel(&dig));
        rig.kill_and_restart().await;
        assert_eq!(read.get(rig).await["steps"][0]["result"], json!({"ore": 3}));
    });
}
