//! How steps run, one after the other.

use xivmcp_messages::limits::JOB_LOG_LINES;

use super::*;

#[test]
fn steps_run_in_order_and_pass_results_on() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps = json!([
            {"id": "mine", "tool": "farm_dig"},
            {"tool": "farm_buy", "args": {"count": "{{MINE.count}}", "say": "Got {{mine.Count}}"}},
        ]);
        let job = Job::start(rig, steps).await;
        let first = farm.pending().await;
        pass(3600.0).await;
        assert_eq!(job.outline(rig).await, "running: running queued");
        assert!(farm.try_invoked().is_none());
        farm.complete(&first, json!({"count": 12})).await;
        assert_eq!(farm.serve(json!("bought")).await.args, json!({"count": 12, "say": "Got 12"}));

        let done = job.get(rig).await;
        assert_eq!([&done["state"], &done["progress"]], ["completed", "2/2"]);
        assert!(done["currentStep"].is_null() && done["reason"].is_null());
        assert_eq!(done["steps"][1]["result"], "bought");
        assert_eq!(done["steps"][1]["attempts"], 1);
        assert!(rig.audit("intent").iter().all(|line| line["jobId"] == job.id));
        assert_eq!(farm.heard("JobChanged"), [] as [Value; 0], "it is not the plugin's job");
    });
}

#[test]
fn a_missing_path_fails_the_step_and_says_what_the_result_holds() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let steps =
            json!([{"tool": "farm_look"}, {"tool": "farm_dig", "args": {"n": "{{s1.ore}}"}}]);
        let job = Job::start(rig, steps).await;
        farm.serve(json!({"fish": 1})).await;
        assert_eq!(job.outline(rig).await, "pending: done failed");
        let error = &job.get(rig).await["currentStep"]["error"];
        assert_says(error, MARK);
        assert_says(error, "fish");
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn a_failed_refused_or_declined_step_leaves_the_job_pending() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig", "farm_buy", "farm_look"])).await;
        rig.set("Farm", "spend_gil", "deny").await;
        farm.fail(&farm.pending().await, "No pickaxe.").await;
        assert_eq!(job.outline(rig).await, "pending: failed queued queued");
        assert_says(job.reason(rig).await, "No pickaxe.");

        job.by_player(rig, "skip").await;
        assert_eq!(job.outline(rig).await, "pending: skipped failed queued");
        assert_says(job.reason(rig).await, "Deny");

        rig.set("Farm", "spend_gil", "ask").await;
        job.by_player(rig, "retry").await;
        rig.answer("decline").await;
        assert_eq!(job.outline(rig).await, "pending: skipped failed queued");
        assert_eq!(job.get(rig).await["steps"][1]["attempts"], 2);
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn the_question_before_a_step_waits_and_can_approve_the_later_ones() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let job = Job::start(rig, steps(&["farm_buy", "farm_dig", "farm_buy"])).await;
        pass(86_400.0).await;
        assert_says(job.reason(rig).await, "waits for the player's answer");
        assert_eq!(rig.question().await["job"]["laterSteps"].as_array().unwrap().len(), 1);
        rig.answer("job").await;
        job.update(rig, json!({"action": "append", "steps": steps(&["farm_buy"])}))
            .await
            .result()
            .await;
        for _ in 0..3 {
            farm.serve(json!(null)).await;
        }
        assert_eq!(job.outline(rig).await, "running: done done done running");
        assert_eq!(rig.question().await["tool"], "farm_buy", "it was not listed");
    });
}

#[test]
fn a_job_answer_covers_one_run_of_a_step_however_that_ends() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        rig.set("Farm", "spend_gil", "ask").await;
        let job = Job::start(rig, steps(&["farm_buy"])).await;
        rig.answer("job").await;
        let paused = farm.pending().await;
        rig.call("pause_job", json!({"id": job.id})).await.result().await;
        farm.fail(&paused, "Stopped.").await;
        rig.call("resume_job", json!({"id": job.id})).await.result().await;
        assert!(farm.try_invoked().is_none());

        rig.answer("job").await;
        farm.fail(&farm.pending().await, "Sold out.").await;
        job.update(rig, json!({"action": "retry"})).await.result().await;
        assert_eq!(rig.question().await["tool"], "farm_buy");
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn a_step_of_anothers_tool_needs_the_owners_permission_too() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let boss = rig.enabled_plugin("Boss", &[("boss_look", &[])]).await;
        let job = Job::start_as(&boss, steps(&["farm_buy"])).await;
        assert_eq!(rig.question().await["asker"], "plugin:Boss");
        rig.set("Boss", "spend_gil", "deny").await;
        assert_eq!(job.outline(rig).await, "pending: failed");
        assert!(farm.try_invoked().is_none());
    });
}

#[test]
fn a_step_whose_plugin_goes_away_fails_and_is_not_run_again_by_itself() {
    scenario(async |rig| {
        let (_game, first) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig"])).await;
        first.pending().await;
        first.disconnect().await;
        let back = rig.plugin("Farm", &[("farm_dig", &["game_ui"])]).await;
        pass(600.0).await;
        assert_eq!(job.outline(rig).await, "pending: failed");
        assert!(back.try_invoked().is_none());
    });
}

#[test]
fn the_log_keeps_the_last_progress_lines_also_over_a_restart() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig"])).await;
        let digging = farm.pending().await;
        for n in 1..=500 {
            let line = json!({"callId": digging.id, "text": format!("ore {n}")});
            farm.ask("ReportProgress", line).await.unwrap();
        }
        farm.complete(&digging, json!(null)).await;
        rig.kill_and_restart().await;
        let log = job.get(rig).await["log"].take();
        assert_eq!(log.as_array().unwrap().len(), JOB_LOG_LINES);
        assert_says(&log[0], "ore 303");
        assert_says(&log[JOB_LOG_LINES - 3], "ore 500");
    });
}

#[test]
fn get_job_waits_until_the_job_ends_or_needs_attention_but_never_to_the_handover() {
    scenario(async |rig| {
        let (_game, farm) = farm(rig).await;
        let job = Job::start(rig, steps(&["farm_dig", "farm_dig"])).await;
        let patiently = json!({"id": job.id, "wait_seconds": 1e30});
        let first = farm.pending().await;
        let waiting = rig.call("get_job", patiently.clone()).await;
        farm.complete(&first, json!(null)).await;
        let second = farm.pending().await;
        pass(39.0).await;
        assert!(!waiting.is_answered());
        pass(2.0).await;
        assert_eq!(waiting.result().await["job"]["id"], job.id);

        let waiting = rig.call("get_job", patiently.clone()).await;
        farm.fail(&second, "No.").await;
        assert_eq!(waiting.result().await["job"]["state"], "pending");
        assert!(rig.call("get_job", patiently.clone()).await.is_answered());

        job.by_player(rig, "retry").await;
        let waiting = rig.call("get_job", patiently).await;
        farm.serve(json!(null)).await;
        assert_eq!(waiting.result().await["job"]["state"], "completed");
    });
}
